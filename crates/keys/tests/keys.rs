use std::collections::HashSet;
use std::time::Duration;

use bloomlab::Keys;
use bloomlab_keys::{
    KeyBuffer, KeyFile, KeyShape, KeySource, KeySpec, KeyType, MAX_LINE_BYTES, Side, Trace,
};
use tempfile::TempDir;

fn owned(keys: Keys) -> Vec<Vec<u8>> {
    let decimal = |number: u64| (number as i64).to_string().into_bytes();
    match keys {
        Keys::Ints(ints) => ints.iter().copied().map(decimal).collect(),
        Keys::Hashes(hashes) => hashes.iter().map(|hash| decimal(hash.0)).collect(),
        Keys::Bytes(slices) => slices.iter().map(|key| key.to_vec()).collect(),
    }
}

fn texts(keys: &KeyBuffer) -> Vec<String> {
    let keys = owned(keys.batch().keys()).into_iter();
    keys.map(|key| String::from_utf8(key).unwrap()).collect()
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, content) in files {
        std::fs::write(dir.path().join(name), content).unwrap();
    }
    dir
}

/// The keys joined by `|`, or the error.
fn read(name: &str, content: &[u8], settings: KeyFile) -> String {
    let dir = folder(&[(name, content)]);
    let file = KeyFile {
        path: dir.path().join(name),
        ..settings
    };
    let mut keys = Vec::new();
    let outcome = file.stream(|batch| {
        keys.extend(owned(batch.keys));
        Ok(())
    });
    match outcome {
        Ok(()) => keys.join(&b'|').escape_ascii().to_string(),
        Err(error) => format!("error: {error:#}"),
    }
}

fn lines(content: &[u8], key_type: KeyType) -> String {
    read(
        "keys.txt",
        content,
        KeyFile {
            key_type,
            ..KeyFile::default()
        },
    )
}

fn column(name: &str, content: &str) -> String {
    read(
        name,
        content.as_bytes(),
        KeyFile {
            column: Some("id".into()),
            ..KeyFile::default()
        },
    )
}

#[track_caller]
fn assert_fails(outcome: String, reason: &str) {
    assert!(
        outcome.starts_with("error") && outcome.contains(reason),
        "{outcome}"
    );
}

fn spec(value: &str) -> Result<KeySpec, toml::de::Error> {
    let table = toml::from_str::<std::collections::HashMap<String, _>>(&format!("keys = {value}"));
    Ok(table?.remove("keys").unwrap())
}

#[test]
fn generated_members_and_absent_keys_are_all_distinct_and_replayable() {
    for shape in KeyShape::ALL {
        let set = KeySource::Generated(shape).split(10_000, 7).unwrap();
        let mut all = Vec::new();
        set.for_each(Side::Members, 0..u64::MAX, |keys| all.extend(owned(keys)));
        set.for_each(Side::Absent, 0..10_000, |keys| all.extend(owned(keys)));
        assert_eq!(HashSet::<_>::from_iter(&all).len(), 20_000, "{shape}");
        assert_eq!(
            owned(set.keys(Side::Absent, [5000]).batch().keys())[0],
            all[15_000]
        );
        assert_eq!(shape.name().to_uppercase().parse(), Ok(shape));
    }
}

#[test]
fn shapes_look_like_their_names() {
    let second = |shape: KeyShape| texts(&shape.generate(1, [2])).remove(0);
    assert_eq!(second(KeyShape::SequentialStrided), "131072");
    assert_eq!(
        second(KeyShape::SequentialSwapped),
        (2u64 << 56).to_string()
    );
    let uuid = second(KeyShape::Uuid);
    assert_eq!(
        Vec::from_iter(uuid.split('-').map(str::len)),
        [8, 4, 4, 4, 12]
    );
    assert_eq!(&uuid[14..15], "4");
    let urls = texts(&KeyShape::Url.generate(1, 0..1000));
    assert!(urls.iter().all(|url| url[..42] == urls[0][..42]));
    assert!(HashSet::<_>::from_iter(urls.iter().map(String::len)).len() > 30);
    assert_ne!(
        KeyShape::Random.generate(1, [0]),
        KeyShape::Random.generate(2, [0])
    );
}

#[test]
fn a_sample_is_shuffled_and_labels_its_members() {
    let set = KeySource::Generated(KeyShape::Sequential)
        .split(1_000_000, 0)
        .unwrap();
    let (KeyBuffer::Ints(keys), is_member) = set.sample(500_000, 0.5, 10_000, 3) else {
        panic!("counters are integers")
    };
    for (key, member) in keys.iter().zip(&is_member) {
        assert!(if *member {
            *key < 500_000
        } else {
            *key >= 1_000_000
        });
    }
    assert!((4800..5200).contains(&is_member.iter().filter(|hit| **hit).count()));
    assert!(!keys.is_sorted() && HashSet::<_>::from_iter(&keys).len() > 9900);
}

#[test]
fn line_endings_marks_and_empty_lines_are_not_part_of_a_key() {
    let utf16 = Vec::from_iter(
        "\u{feff}a\r\nb c\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let marked = "\u{feff}a\n\u{feff}b c\n".as_bytes();
    for content in [
        b"a\nb c",
        &b"a\r\n\r\nb c\r\n"[..],
        b"\ra\rb c\r",
        marked,
        &utf16,
    ] {
        assert_eq!(lines(content, KeyType::String), "a|b c");
    }
    assert_eq!(lines(b"caf\xe9\n x \n", KeyType::String), r"caf\xe9| x ");
    assert_eq!(lines(b"", KeyType::String), "");
    assert_fails(lines(b"a\nb\0\n", KeyType::String), "line 2: a zero byte");
}

#[test]
fn lines_and_their_numbers_survive_buffer_boundaries() {
    let mut keys = Vec::from_iter((0..100_000).map(|number| number.to_string()));
    let content = keys.join("\r\n") + "\r\nx";
    assert_fails(
        lines(content.as_bytes(), KeyType::Int64),
        "line 100001: \"x\"",
    );
    keys[500] = "k".repeat(300_000);
    assert!(lines(keys.join("\r\n").as_bytes(), KeyType::String) == keys.join("|"));
    assert_fails(
        lines(&vec![b'k'; MAX_LINE_BYTES + 1], KeyType::String),
        "limit of 16 MiB",
    );
}

#[test]
fn typed_keys_are_parsed_strictly() {
    assert_eq!(lines(b"007\n -5 \n  \n+3", KeyType::Int32), "7|-5|3");
    assert_eq!(lines(b"18446744073709551615", KeyType::Int64), "-1");
    assert_eq!(lines(b"0x6162\n63-6A", KeyType::Hex), "ab|cj");
    assert_fails(lines(b"1\n\n2147483648", KeyType::Int32), "line 3");
    assert_fails(lines(b"1.5E+11", KeyType::Int64), "not a key of type int64");
    for text in [
        "-",
        "-9223372036854775809",
        "18446744073709551616",
        "1 2",
        "1_0",
    ] {
        assert_fails(lines(text.as_bytes(), KeyType::Int64), "line 1");
    }
    assert_fails(lines(b"0x", KeyType::Hex), "even number");
    assert_fails(lines(b"abc", KeyType::Hex), "even number");
}

#[test]
fn a_column_is_found_however_the_table_was_saved() {
    for content in [
        "n,id\n1,a\n2,b",
        "\u{feff}\"ID\",n\r\n\"a\",1\r\n,\r\n,3\r\nb,\"two\r\n\r\nlines\"\r\n",
        "n, id\r1, a\r2, b\r",
        ",,\nid,n,\na,1\nb,2,,\n",
        "Id,id\n1,a\n2,b",
    ] {
        assert_eq!(column("t.csv", content), "a|b", "{content:?}");
    }
    assert_eq!(column("t.TSV", "n\tid\n1\ta,b\n"), "a,b");
    let wide = format!(
        "{0}id\n{1},a",
        "c,".repeat(100),
        "x".repeat(5000) + &",".repeat(99)
    );
    assert_eq!(column("t.csv", &wide), "a");
}

#[test]
fn a_doubtful_table_is_refused_with_its_line() {
    assert_fails(
        column("padded.csv", "n, id\n1, \"bob\"\n"),
        "a space before its opening quote",
    );
    assert_fails(column("t.csv", "n;id\n1;a"), "--delimiter");
    assert_fails(column("t.csv", "id,id\na,b"), "several columns");
    assert_fails(
        column("t.csv", "n,id\r\n\r\n1,a\r\n1,5,b\r\n"),
        "line 4: the row has 3",
    );
    assert_fails(column("t.csv", "id,n\na,\"1\nb,2\n"), "line 2: a quote");
    assert_fails(column("t.csv", "id\n\"a\nb\"\n"), "spans lines");
    assert_fails(
        read("t.csv", b"id,n\na,1", KeyFile::default()),
        "header \"id,n\"",
    );
    let whole_lines = KeyFile {
        lines: true,
        ..KeyFile::default()
    };
    assert_eq!(read("t.csv", b"a,1\nb,2", whole_lines), "a,1|b,2");
}

#[test]
fn a_loaded_file_splits_its_distinct_keys() {
    let content = Vec::from_iter((0..200).map(|n| (n % 100).to_string())).join("\n");
    let dir = folder(&[
        ("keys.txt", content.as_bytes()),
        ("other.txt", b"5\nx\nx\n"),
    ]);
    let open = |value, seed| spec(value).unwrap().open(dir.path(), seed).unwrap();

    let source = open("{ file = 'keys.txt' }", 1);
    assert_eq!(source.loaded().unwrap().default_members(), 50);
    let set = source.split(50, 0).unwrap();
    let both = [Side::Members, Side::Absent].map(|side| texts(&set.keys(side, 0..50)));
    assert_eq!(HashSet::<_>::from_iter(both.concat()).len(), 100);
    assert!(source.split(101, 0).is_err());
    let fingerprint = |seed| {
        open("{ file = 'keys.txt' }", seed)
            .loaded()
            .unwrap()
            .fingerprint()
    };
    assert_eq!(fingerprint(1), fingerprint(1));
    assert_ne!(fingerprint(1), fingerprint(2));

    let source = open("{ file = 'keys.txt', absent_keys = 'other.txt' }", 1);
    assert_eq!(source.loaded().unwrap().default_members(), 100);
    let set = source.split(10, 0).unwrap();
    assert_eq!(
        texts(&set.keys(Side::Absent, 0..set.count(Side::Absent))),
        ["x"]
    );
}

#[test]
fn a_mistaken_spec_names_what_is_valid() {
    let message = |value| spec(value).unwrap_err().to_string();
    assert!(message("'sequental'").contains("did you mean `sequential`"));
    assert!(message("{ file = 'k', colum = 'a' }").contains("`column`"));
    assert!(message("{ file = 'k', key_type = 'int' }").contains("int32"));
}

#[test]
fn a_trace_keeps_order_repeats_and_times() {
    let rows = "id,at\na,86400\nb,1970-01-02 00:00:01\na,1970-01-02T02:00:02+02:00\nc,1970-01-03\nb,100000000000";
    let dir = folder(&[("t.csv", rows.as_bytes())]);
    let file = KeyFile {
        column: Some("id".into()),
        ..KeyFile::new(dir.path().join("t.csv"))
    };
    let trace = Trace::load(&file, Some("at")).unwrap();
    assert_eq!(texts(&trace.keys), ["a", "b", "c"]);
    assert_eq!(trace.requests, [0, 1, 0, 2, 1]);
    let seconds = [86_400, 86_401, 86_402, 172_800, 100_000_000];
    assert_eq!(trace.times.unwrap(), seconds.map(Duration::from_secs));
    assert!(Trace::load(&file, Some("id")).is_err());
}
