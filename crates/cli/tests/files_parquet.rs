//! Keys as people write them, against the filters in files that pyarrow and DuckDB wrote.

mod files_support;

use std::fs::{self, File};
use std::sync::Arc;

use files_support::Folder;
use parquet::data_type::ByteArrayType;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

const PYARROW: &str = "pyarrow.parquet";
/// Decimals stored as integers, and timestamps as `INT96`.
const AS_SPARK: &str = "pyarrow-as-spark.parquet";
const DUCKDB: &str = "duckdb.parquet";

fn folder() -> Folder {
    let folder = Folder::new();
    for name in [PYARROW, AS_SPARK, DUCKDB] {
        let source = format!("{}/tests/files_parquet/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(source, folder.path(name)).unwrap();
    }
    folder
}

/// `columns` are split at spaces.
#[track_caller]
fn finds(files: &[&str], columns: &str, present: &[&str], absent: &[&str]) {
    let folder = folder();
    folder.write_keys("keys", absent.iter().chain(present));
    for file in files {
        for column in columns.split(' ') {
            let found = folder.run(&format!("query {file} keys --parquet-column {column}"));
            assert_eq!(Vec::from_iter(found.lines()), present, "{column} of {file}");
        }
    }
}

#[test]
fn integers_of_every_width_and_sign() {
    let both = [PYARROW, DUCKDB];
    finds(
        &both,
        "i8 i16 i64",
        &["-128", "127", "0127"],
        &["-127", "0"],
    );
    finds(&both, "u8", &["0", "-0", "255"], &["254"]);
    finds(&both, "u32", &["0", "4294967295"], &["1"]);
    finds(&both, "u64", &["0", "18446744073709551615"], &["1"]);
}

#[test]
fn equal_decimals_match_in_every_physical_form() {
    let present = [
        "1.05", "1.050", " +1.05 ", "-1.28", "0", "-0.00", "0E-8", "12", "12.0",
    ];
    let absent = ["1.5", "1.28", "-1.05", "0.12"];
    finds(
        &[PYARROW, AS_SPARK, DUCKDB],
        "dec4 dec18",
        &present,
        &absent,
    );
    finds(&[PYARROW], "dec38 dec76", &present, &absent);
}

#[test]
fn a_decimal_of_no_fixed_width_takes_the_fewest_bytes() {
    let folder = Folder::new();
    let schema = parse_message_type("message m { required binary price (DECIMAL(9, 2)); }");
    let properties = WriterProperties::builder().set_bloom_filter_enabled(true);
    let (schema, properties) = (Arc::new(schema.unwrap()), Arc::new(properties.build()));
    let file = File::create(folder.path("t.parquet")).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema, properties).unwrap();
    let mut row_group = writer.next_row_group().unwrap();
    let mut column = row_group.next_column().unwrap().unwrap();
    let values = [vec![0], vec![0x80], vec![0, 0x80]].map(Into::into);
    (column
        .typed::<ByteArrayType>()
        .write_batch(&values, None, None))
    .unwrap();
    column.close().unwrap();
    row_group.close().unwrap();
    writer.close().unwrap();

    folder.write_keys("keys", ["0", "-1.28", "1.28", "1.27"]);
    let found = folder.run("query t.parquet keys --parquet-column price");
    assert_eq!(found, "0\n-1.28\n1.28\n");
}

#[test]
fn equal_floats_match_and_nan_is_never_ruled_out() {
    let present = ["0.1", "1e-1", "0", "-0.0", "inf", "Infinity", "NaN", "-nan"];
    let absent = ["0.2", "-0.1", "-inf"];
    finds(&[PYARROW, DUCKDB], "f32 f64", &present, &absent);
    finds(&[PYARROW], "f16", &present, &absent);
}

#[test]
fn dates_times_and_timestamps() {
    let both = [PYARROW, DUCKDB];
    let dates = [
        "2026-03-01",
        "20260301",
        "2026-03-01 00:00:00",
        "1969-12-31",
    ];
    finds(&both, "date", &dates, &["2026-01-03", "1970-01-01"]);

    let times = ["12:30", "12:30:00.000000", "23:59:59.125"];
    finds(&both, "time_us", &times, &["23:59:59"]);
    finds(&[PYARROW], "time_ms", &times, &["23:59:59"]);

    let stamps = [
        "2026-03-01 12:30",
        "2026-03-01T12:30:00Z",
        "1969-12-31 23:59:59.125",
    ];
    finds(&both, "local_ms local_ns utc_us", &stamps, &["2026-03-01"]);
    finds(&[AS_SPARK], "utc_us", &stamps, &["2026-03-01"]);
    let zoned = ["2026-03-01 13:30:00+01", "2026-03-01T07:00:00-05:30"];
    let other_instant = ["2026-03-01 12:30:00+01"];
    finds(
        &[PYARROW, AS_SPARK, DUCKDB],
        "utc_us",
        &zoned,
        &other_instant,
    );
}

#[test]
fn uuids_bytes_and_stored_values() {
    let uuids = [
        "123e4567-e89b-12d3-a456-426614174000",
        "123E4567E89B12D3A456426614174000",
    ];
    let other = ["123e4567-e89b-12d3-a456-426614174001"];
    finds(&[PYARROW, DUCKDB], "uuid", &uuids, &other);

    let folder = folder();
    for (flags, key) in [
        ("blob --key-type string", "abcd"),
        ("fixed --key-type string", "abcd"),
        ("fixed --key-type hex", "61626364"),
        ("dec4 --key-type string", "1.05"),
        ("dec4 --key-type hex", "0069"),
        ("date --key-type int32", "20513"),
        ("utc_us --key-type int64", "-875000"),
        ("text --trim", " alice"),
        ("text --trim", " bob "),
    ] {
        folder.write("keys", key);
        let query = format!("{PYARROW} keys --parquet-column {flags}");
        assert_eq!(folder.count(&query), 1, "{flags}");
    }
}

#[test]
fn a_key_that_cannot_be_encoded_is_an_error_with_its_line() {
    let folder = folder();
    for (flags, key, reason) in [
        ("i8", "128", "only -128 to 127"),
        ("u8", "-1", "only 0 to 255"),
        ("u32", "4294967296", "only 0 to 4294967295"),
        ("u64", "-1", "only 0 to"),
        (
            "i64",
            "18446744073709551615",
            "only -9223372036854775808 to",
        ),
        ("dec4", "1.055", "2 digits after"),
        ("dec4", "1e-999999999999", "2 digits after"),
        ("dec4", "100", "2 digits before"),
        ("dec18", "1.23457E+11", "plain digits"),
        ("dec18", "$1.05", "plain digits"),
        ("f32", "1e39", "too large"),
        ("f64", "1.5x", "write a number"),
        ("date", "03/01/2026", "2026-03-01"),
        ("date", "26-03-01", "2026-03-01"),
        ("date", "2026-02-30", "2026-03-01"),
        ("date", "2026-03-01 12:30", "no time of day"),
        ("time_ms", "123000", "12:30:00"),
        ("time_ms", "12:30:00.0001", "3 digits of a second"),
        ("local_ms", "2026-03-01 13:30+01:00", "no known zone"),
        ("local_ns", "9999-01-01", "stores only"),
        ("utc_us", "1772368200", "--key-type int64"),
        ("utc_us", "2026-03-01T13:30[Europe/Paris]", "as an offset"),
        ("uuid", "123e4567", "4 bytes, and every value has 16"),
        (
            "fixed --key-type hex",
            "616263",
            "3 bytes, and every value has 4",
        ),
        ("fixed --key-type string", "abcde", "5 bytes"),
        ("f64 --key-type hex", "00000000", "every value has 8"),
    ] {
        folder.write("keys", format!("\n{key}\n"));
        let query = format!("query {PYARROW} keys --parquet-column {flags}");
        assert!(
            folder.fails(&query, reason).contains("keys, line 2"),
            "{flags}"
        );
    }
}

#[test]
fn a_key_type_that_could_be_misread_is_refused() {
    let folder = folder();
    folder.write("keys", "12\n");
    for (flags, reason) in [
        ("dec4 --key-type int64", "leave out --key-type"),
        ("f64 --key-type int64", "never matches"),
        ("i64 --key-type hex", "never matches"),
        ("blob", "say how with --key-type"),
        ("dec38", "no filter in row group 0"),
    ] {
        let query = format!("query {DUCKDB} keys --parquet-column {flags}");
        folder.fails(&query, reason);
    }
}

#[test]
fn a_struct_and_a_column_of_one_dotted_name_are_told_apart_by_quotes() {
    let folder = folder();
    for command in [format!("inspect {PYARROW}"), format!("query {PYARROW} -")] {
        for name in ["s.a", "S.A"] {
            let both = r#"'"s"."a"' or '"s.a"'"#;
            folder.fails(&format!("{command} --parquet-column {name}"), both);
        }
    }
    finds(&[PYARROW], r#""s"."a""#, &["1"], &["2"]);
    finds(&[PYARROW], r#""s.a""#, &["2"], &["1"]);
}
