//! The file commands on the formats of Parquet, Guava and Spark.

mod files_support;

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use bloomlab_files::Format;
use bloomlab_files::Source;
use bloomlab_runner::registry::Registry;
use files_support::Folder;
use parquet::data_type::Int32Type;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[test]
fn partitions_merge_into_the_filter_of_all_keys() {
    let folder = Folder::new();
    folder.write_keys("low", 0..9000);
    folder.write_keys("high", 8000..10_000);
    folder.write_keys("all", 0..10_000);
    folder.write("empty", "");
    folder.write_keys("absent", 10_000..110_000);
    for format in Format::ALL[1..].iter().map(|format| format.name()) {
        let flags = format!("--format {format} --key-type int32");
        folder.run(&format!("build low -o a --n 10k {flags}"));
        folder.run(&format!("build high -o b --like a {flags}"));
        folder.run(&format!("build empty -o c --like a {flags}"));
        folder.fails(
            &format!("build high -o f --like a --format {format}"),
            "give --key-type",
        );
        folder.run(&format!("merge c a b -o merged --format {format} --fpr 1%"));
        folder.run(&format!("merge c a b -o merged --format {format} --n 10k"));
        folder.run(&format!("build all -o whole {flags}"));
        assert!(folder.read("merged") == folder.read("whole"), "{format}");
        assert_eq!(folder.count(&format!("merged all {flags}")), 10_000);
        assert!((850..1150).contains(&folder.count(&format!("merged absent {flags}"))));

        folder.fails(
            &format!("merge a b -o f --format {format} --n 9k"),
            "sized for 9,000",
        );
        folder.fails(&format!("query merged all --format {format}"), "--key-type");
        folder.fails("query merged all", &format!("give --format {format}"));
        assert!(folder.json(&format!("inspect merged --format {format}"))["count"].is_null());
    }
}

#[test]
fn parts_sized_for_their_own_keys_do_not_merge() {
    let folder = Folder::new();
    folder.write_keys("low", 0..5000);
    folder.write_keys("high", 5000..10_000);
    for format in Format::ALL[1..].iter().map(|format| format.name()) {
        let flags = format!("--format {format} --key-type int64 --fpr 0.01%");
        let merge = format!("merge a b -o {format} --format {format}");
        for sized_for in ["--n 5k", "--fpr 0.01%", "--n 10k --fpr 0.01%"] {
            folder.run(&format!("build low -o a {flags}"));
            folder.run(&format!("build high -o b {flags}"));
            folder.fails(&merge, "give the --n or the --fpr");
            let message = folder.fails(&format!("{merge} {sized_for}"), "nothing was written");

            let (_, advised) = message.rsplit_once("bloomlab ").unwrap();
            assert!(advised.contains("--key-type TYPE"), "{advised}");
            let advised = advised.replace("TYPE", "int64");
            folder.run(&advised.replace("KEYS", "low").replace("PART", "a"));
            folder.run(&advised.replace("KEYS", "high").replace("PART", "b"));
            folder.run(&format!("{merge} --fpr 0.01%"));
        }
    }
}

#[test]
fn writer_sizing_prints_the_true_rate() {
    let folder = Folder::new();
    folder.write("keys", "a\n");
    let printed = folder.run("build keys -o f --format parquet --n 108k --fpr 1% --sizing writer");
    assert!(printed.contains("rate at capacity  1.4"), "{printed}");
    folder.fails("build keys -o f --format guava --seed 1", "seed");
    folder.fails("build keys -o f --format guava --hash xxh3", "--hash");
    folder.fails(
        "build keys -o f --format guava --variant blocked",
        "cannot hold",
    );
}

/// Two row groups of INT32 columns, of which `bare` has no filter.
fn write_parquet(path: PathBuf) {
    let schema = "message m { required int32 id; required int32 day (DATE); required int32 bare; }";
    let properties = WriterProperties::builder()
        .set_column_bloom_filter_enabled("id".into(), true)
        .set_column_bloom_filter_enabled("day".into(), true);
    let (schema, properties) = (parse_message_type(schema).unwrap(), properties.build());
    let file = File::create(path).unwrap();
    let mut writer =
        SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties)).unwrap();
    for values in [-50..0, 0..50].map(Vec::from_iter) {
        let mut row_group = writer.next_row_group().unwrap();
        while let Some(mut column) = row_group.next_column().unwrap() {
            column
                .typed::<Int32Type>()
                .write_batch(&values, None, None)
                .unwrap();
            column.close().unwrap();
        }
        row_group.close().unwrap();
    }
    writer.close().unwrap();
}

#[test]
fn a_parquet_file_is_queried_across_row_groups_by_its_schema() {
    let folder = Folder::new();
    write_parquet(folder.path("t.parquet"));
    folder.write_keys("keys", -50..50);
    folder.write_keys("absent", 50..1050);
    assert_eq!(folder.count("t.parquet keys --parquet-column id"), 100);
    assert!(folder.count("t.parquet absent --parquet-column ID") < 200);
    assert_eq!(
        folder.json("inspect t.parquet --parquet-column id")[1]["row_group"],
        1
    );

    folder.fails("query t.parquet keys --parquet-column day", "--key-type");
    assert_eq!(
        folder.count("t.parquet keys --parquet-column day --key-type int32"),
        100
    );
    folder.fails(
        "query t.parquet keys --parquet-column id --key-type hex",
        "never matches",
    );
    folder.fails(
        "query t.parquet keys --parquet-column bare",
        "no filter in row group 0",
    );
    folder.fails("query t.parquet keys --parquet-column idd", "`id`");
    folder.fails("query t.parquet keys --format parquet", "--parquet-column");
    folder.fails(
        "query keys keys --parquet-column id",
        "not a whole Parquet file",
    );
}

#[test]
fn the_parquet_crate_finds_our_int32_keys() {
    let folder = Folder::new();
    folder.write_keys("keys", -50..50);
    folder.run("build keys -o f --format parquet --key-type int32");
    let filter = parquet::bloom_filter::Sbbf::from_bytes(&folder.read("f")).unwrap();
    assert!((-50..50i32).all(|key| filter.check(&key)));
}

#[test]
fn a_damaged_parquet_file_never_panics() {
    let folder = Folder::new();
    let path = &folder.path("t.parquet");
    write_parquet(path.clone());
    let (good, registry) = (folder.read("t.parquet"), Registry::builtin());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut refused = 0;
    for _ in 0..5000 {
        let mut damaged = good.clone();
        for _ in 0..random.random_range(1..4) {
            damaged[random.random_range(good.len() / 2..good.len())] = random.random();
        }
        folder.write("t.parquet", damaged);
        let source = Source::ParquetColumn { path, column: "id" };
        refused += usize::from(bloomlab_files::inspect(&registry, &source).is_err());
    }
    assert!(refused > 1000, "{refused}");
}

/// Checks a file that another system wrote, given as a row of `manifest.tsv`.
fn check_golden(folder: &Folder, golden: Vec<u8>, row: &[&str]) {
    let [name, format, key_type, n, fpr, key_set, maybe_count] = row[..] else {
        panic!("unexpected row {row:?}")
    };
    let key_type = key_type.replace("long", "int64");
    let (members, absent) = (format!("{key_set}-members"), format!("{key_set}-absent"));
    let written_as = if format.starts_with("parquet") {
        "parquet"
    } else {
        format
    };
    let seed = if name.contains("seed42") { 42 } else { 0 };
    folder.run(&format!(
        "build {members} -o rebuilt --format {written_as} --key-type {key_type} --n {n} --fpr {fpr} \
         --sizing writer --seed {seed}"
    ));
    let rebuilt = folder.read("rebuilt");
    folder.write("golden", &golden);
    let flags = match format {
        "parquet-file" => {
            assert!(
                golden.windows(rebuilt.len()).any(|bytes| bytes == rebuilt),
                "{name}"
            );
            "--parquet-column key".to_owned()
        }
        // A bare bitset is read by putting the header back.
        "parquet-bitset" => {
            assert!(
                rebuilt.ends_with(&golden) && rebuilt.len() < golden.len() + 20,
                "{name}"
            );
            folder.write("golden", &rebuilt);
            format!("--format parquet --key-type {key_type}")
        }
        _ => {
            assert!(golden == rebuilt, "{name}");
            format!("--format {written_as} --key-type {key_type}")
        }
    };
    assert_eq!(
        folder
            .count(&format!("golden {members} {flags}"))
            .to_string(),
        n,
        "{name}"
    );
    assert_eq!(
        folder
            .count(&format!("golden {absent} {flags}"))
            .to_string(),
        maybe_count,
        "{name}"
    );
}

#[test]
#[ignore = "needs the golden files in $BLOOMLAB_DATA/interop"]
fn every_golden_file_loads_answers_and_is_rebuilt_identically() {
    let interop = PathBuf::from(std::env::var_os("BLOOMLAB_DATA").unwrap()).join("interop");
    let folder = Folder::new();
    folder.write_keys("string-members", (0..10_000).map(|n| format!("member:{n}")));
    folder.write_keys("string-absent", (0..200_000).map(|n| format!("absent:{n}")));
    folder.write_keys("long-members", -5000..5000);
    folder.write_keys("long-absent", 1_000_000..1_200_000);
    folder.write_keys("utf8-members", (0..2000).map(|n| format!("clé:{n}:日本")));
    folder.write_keys(
        "utf8-absent",
        (0..200_000).map(|n| format!("absent:{n}:日本")),
    );
    let manifest = fs::read_to_string(interop.join("manifest.tsv")).unwrap();
    assert!(manifest.lines().count() > 25);
    for row in manifest
        .lines()
        .skip(1)
        .map(|row| Vec::from_iter(row.split('\t')))
    {
        check_golden(&folder, fs::read(interop.join(row[0])).unwrap(), &row);
    }

    // From apache/parquet-testing, written by parquet-mr.
    folder.write_keys("words", ["hello", "parquet", "bloom", "filter"]);
    folder.write(
        "golden",
        fs::read(interop.join("bloom_filter.xxhash.bin")).unwrap(),
    );
    folder.run("build words -o rebuilt --format parquet --like golden --key-type string");
    assert!(folder.read("rebuilt") == folder.read("golden"));
    assert_eq!(
        folder.count("golden words --format parquet --key-type string"),
        4
    );
}
