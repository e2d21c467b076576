//! Key lists, tables and traces, as people save them.

use std::cell::Cell;
use std::io::Read;

use bloomlab::Keys;
use bloomlab_keys::{FileSpec, KeyFile, MAX_LINE_BYTES, Trace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn trace(name: &str, content: impl AsRef<[u8]>, settings: &str) -> Result<Trace, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let settings = format!("file = '{name}'\n{}", settings.replace(", ", "\n"));
    let spec: FileSpec = toml::from_str(&settings).unwrap();
    let trace = spec.trace(folder.path());
    trace.map_err(|error| format!("error: {error:#}"))
}

/// The keys joined by `|`, or the error. `settings` are a spec's.
fn read_named(name: &str, content: impl AsRef<[u8]>, settings: &str) -> String {
    let joined = trace(name, content, settings).map(|trace| {
        let keys = trace
            .keys
            .gather(trace.requests.iter().map(|&it| it as usize));
        let texts: Vec<_> = match keys.batch().keys() {
            Keys::Ints(ints) => ints.iter().map(|&it| (it as i64).to_string()).collect(),
            Keys::Bytes(keys) => keys
                .iter()
                .map(|it| it.escape_ascii().to_string())
                .collect(),
            Keys::Hashes(_) => unreachable!("files hold no hashes"),
        };
        texts.join("|")
    });
    joined.unwrap_or_else(|error| error)
}

fn read(content: impl AsRef<[u8]>, settings: &str) -> String {
    read_named("keys.txt", content, settings)
}

#[track_caller]
fn assert_fails(outcome: String, reasons: &[&str]) {
    let has_all = reasons.iter().all(|reason| outcome.contains(reason));
    assert!(outcome.starts_with("error") && has_all, "{outcome}");
}

const ID: &str = "column = 'id'";
const INT64: &str = "key_type = 'int64'";
const HEX: &str = "key_type = 'hex'";

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn line_endings_marks_and_blank_lines_are_not_part_of_a_key() {
    for content in [
        "a\nb c",
        "a\r\n\r\n \t\r\nb c\r\n",
        "\ra\rb c\r",
        "\u{feff}a\n\u{feff}b c\n",
    ] {
        assert_eq!(read(content, ""), "a|b c");
    }
    assert_eq!(read(utf16("\u{feff}a\r\nb c\r\n"), ""), "a|b c");
    assert_eq!(read(" a\t\n b\t\n", "trim = true"), "a|b");
    assert_fails(read("a\nb\0\n", ""), &["line 2: a zero byte"]);
}

#[test]
fn lines_and_their_numbers_survive_buffer_boundaries() {
    let mut keys = Vec::from_iter((0..100_000).map(|number| number.to_string()));
    let content = keys.join("\r\n");
    assert_fails(
        read(content.clone() + "\r\nx", INT64),
        &["line 100001: \"x\""],
    );
    for last in [&b"\n# end"[..], b"\ncaf\xe9", b"\nx "] {
        assert_fails(
            read([content.as_bytes(), last].concat(), ""),
            &["line 100001"],
        );
    }
    keys[500] = "é".repeat(300_000);
    assert!(read(keys.join("\r\n"), "") == keys.join("|").as_bytes().escape_ascii().to_string());
    assert_fails(
        read(vec![b'k'; MAX_LINE_BYTES + 1], ""),
        &["limit of 16 MiB"],
    );
}

#[test]
fn each_line_is_handed_on_before_the_next_is_read() {
    /// Gives a line at each read, once every key so far has been handed on.
    struct Typist<'a> {
        lines: std::vec::IntoIter<&'a str>,
        unanswered: &'a Cell<bool>,
    }
    impl Read for Typist<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            assert!(!self.unanswered.get(), "read past a key");
            let line = self.lines.next().unwrap_or_default();
            self.unanswered.set(line.starts_with('7'));
            line.as_bytes().read(buffer)
        }
    }
    let plain = KeyFile::default;
    let encoding = "latin1".parse().ok();
    let id = || KeyFile {
        column: Some("id".into()),
        ..plain()
    };
    for (file, lines) in [
        (plain(), vec!["7\n", "7\r", "7\n"]),
        (
            KeyFile {
                encoding,
                ..plain()
            },
            vec!["7\n", "7\n"],
        ),
        (
            KeyFile {
                field: 1.try_into().ok(),
                ..plain()
            },
            vec!["7\n", "7 8\n"],
        ),
        (id(), vec!["id\n", "7\n", "7\n"]),
        (id(), vec!["id;n\n", "7;1\n", "7;2\n"]),
    ] {
        let unanswered = &Cell::new(false);
        let lines = lines.into_iter();
        let outcome = file.stream_from(Typist { lines, unanswered }, |batch| {
            assert_eq!(batch.texts, [b"7"]);
            unanswered.set(false);
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn integers_are_read_only_if_all_their_digits_are_there() {
    assert_eq!(read("007\n -5 \n  \n+3", "key_type = 'int32'"), "7|-5|3");
    assert_fails(read("1\n\n2147483648", "key_type = 'int32'"), &["line 3"]);
    assert_eq!(read("18446744073709551615", INT64), "-1");
    assert_eq!(
        read("1001.0\n-2.00\n1001.000\n9007199254740991.0", INT64),
        "1001|-2|1001|9007199254740991"
    );
    for text in [
        "-",
        "-9223372036854775809",
        "18446744073709551616",
        "1 2",
        "1_0",
        "1.23457E+11",
        "1.5",
        "12.000",
        ".0",
        "9007199254740992.0",
    ] {
        assert_fails(read(text, INT64), &["line 1", "not a key of type int64"]);
    }
}

#[test]
fn separators_in_hex_count_only_where_they_fall_regularly() {
    assert_eq!(
        read("0x6162\n63-6A\n61:62:63\n6162-6364-6566", HEX),
        "ab|cj|abc|abcdef"
    );
    assert_eq!(
        read("61626364-6566-6768-696a-6b6c6d6e6f70", HEX),
        "abcdefghijklmnop"
    );
    for text in [
        "0x",
        "abc",
        "0x0x61",
        "61:62-63",
        "61:",
        ":61",
        "6:1",
        "6162:6364",
        "6g",
    ] {
        assert_fails(read(format!("61\n\n{text}\n62"), HEX), &["line 3"]);
        assert_fails(read(text, HEX), &["line 1"]);
    }
    let counted = "6162636465:10\n666768696A:1300\n";
    assert_fails(read(counted, HEX), &["line 1", "--field 1 --delimiter ':'"]);
    assert_eq!(
        read(counted, "key_type = 'hex', field = 1, delimiter = ':'"),
        "abcde|fghij"
    );
}

#[test]
fn what_is_probably_not_a_key_is_refused_unless_lines_are_taken_as_they_are() {
    for (content, line, flag) in [
        (
            &b"id,name\n1,\"Lee, Ann\"\n2,Bob\n"[..],
            "line 1",
            "--column",
        ),
        (
            b"Users\n\n1;Ann\n2;Bob\n3;Cy\n",
            "line 3",
            "--delimiter ';'",
        ),
        (b"1\tAnn\n2\tBob\n", "line 1", "--delimiter tab"),
        (b"\"a\"\n\"b\"\n", "line 1", "--field 1"),
        (b"# made up\na.example\n", "line 1", "--comments '#'"),
        (
            b"a.example\nb.example # tracker\n",
            "line 2",
            "--comments '#'",
        ),
        (b"a.example\n#b.example\n", "line 2", "--comments '#'"),
        (b"// made up\na.example\n", "line 1", "--comments '//'"),
        (b"a.example\n0.0.0.0 c.example\n", "line 2", "--field 2"),
        (b"tea\ncaf\xe9\n", "line 2", "--encoding windows-1252"),
        (b"a\nb \n", "line 2", "--trim"),
        (b"a\nb\xc2\xa0\n", "line 2", "invisible"),
    ] {
        assert_fails(read(content, ""), &[line, flag, "--lines"]);
        let lines = content.split(|&it| it == b'\n').filter(|it| !it.is_empty());
        let expected = Vec::from_iter(lines).join(&b'|').escape_ascii().to_string();
        assert_eq!(read(content, "lines = true"), expected);
    }
    assert_fails(read_named("t.csv", "id\na", ""), &["header \"id\""]);
    assert_eq!(read_named("t.csv", "a,1\nb,2", "lines = true"), "a,1|b,2");
}

#[test]
fn ordinary_lists_need_no_flag() {
    for keys in [
        "#rust|#bloom|#1",
        "http://a/1,2|http://a/#top|http://a/x;y|http://a/3,4,5",
        "Ann Lee|Flat #4|C# notes|Lee, Ann",
        "one, alone",
    ] {
        assert_eq!(read(keys.replace('|', "\n"), ""), keys);
    }
}

#[test]
fn comments_fields_and_encodings_are_read_when_named() {
    let list = "# made up\n  #off\na.example\nb.example # tracker\nc/#top\n";
    assert_eq!(read(list, "comments = '#'"), "a.example|b.example|c/#top");
    let table = "# id,x\nn,id\n#1,a\n2,Flat #4\n";
    assert_eq!(read(table, "comments = '#', column = 'id'"), "Flat #4");

    let hosts = "# made up\n0.0.0.0  a # ad\n 0.0.0.0\tb\n";
    assert_eq!(read(hosts, "field = 2, comments = '#'"), "a|b");
    assert_fails(read(hosts, "field = 2"), &["line 1", "--comments"]);
    assert_fails(read("1 a\n2\n", "field = 2"), &["line 2", "no field 2"]);
    assert_fails(read("a,1\nb,2\n", "field = 1"), &["--delimiter ','"]);
    assert_eq!(
        read_named("t.csv", "1,\"a, b\"\n2,c d\n", "field = 2"),
        "a, b|c d"
    );

    let cafe = read("café", "");
    assert_eq!(read(b"caf\xe9", "encoding = 'Windows-1252'"), cafe);
    assert_eq!(read("\u{feff}café", "encoding = 'latin1'"), cafe);
    assert_eq!(read(utf16("café"), "encoding = 'utf-16le'"), cafe);
    assert_fails(read(b"a\n\x81\n", "encoding = 'shift_jis'"), &["line 2"]);
    assert_eq!(read(b"id,name\na,caf\xe9", ID), "a");
    assert_fails(read(b"id\ncaf\xe9", ID), &["line 2", "--encoding", "--raw"]);
    assert_eq!(
        read(b"id\ncaf\xe9 ", "column = 'id', raw = true"),
        r"caf\xe9 "
    );
}

#[test]
fn a_column_is_found_however_the_table_was_saved() {
    for content in [
        "n,id\n1,a\n2,b",
        "\u{feff}\"ID\",n\r\n\"a\",1\r\n,\r\n,3\r\nb,\"two\r\n\r\nlines\"\r\n",
        "n, id\r1, a\r2, \"b\"\r",
        ",,\nid,n,\na,1\nb,2,,\n",
        "Id,id\n1,a\n2,b",
        "price, net;id\n1,5;a\n2,5;b",
        "n\tid\n1,5\ta\n2\tb",
        "n|id\n1|a\n2|b",
        "sep=^\nn^id\n1^a\n2^b",
        "\"Users, by id\n;\n \nn;id\n1;a\n2;b",
        "ID;\nn;id\n1;a\n2;b",
        "Users\nid\na\nb",
        "n,\"Full\nname\",id\n1,x,a\n2,y,b",
        "n,id\n1,a\nn,id\n2,b",
        "id,address\na,\"1 Main St\nLeeds, UK\"\nb,",
    ] {
        assert_eq!(read_named("t.csv", content, ID), "a|b", "{content:?}");
    }
    assert_eq!(read_named("t.TSV", "id\na,b\n", ID), "a,b");
    assert_eq!(read("sep=;\nid\na,b\n", ID), "a,b");
}

#[test]
fn a_quote_that_does_not_enclose_its_cell_is_text() {
    for last_title in [
        "The 12\" Single",
        "12\"",
        "\"Heroes\" live",
        "\"Open",
        "None",
    ] {
        let films = format!("title\tid\n\"Giliap\ta\nFilm\tb\n{last_title}\tc\nEnd\td\n");
        assert_eq!(read(&films, ID), "a|b|c|d", "{last_title}");
        let titles = read(&films, "column = 'title'").replace('\\', "");
        assert_eq!(titles, format!("\"Giliap|Film|{last_title}|End"));
    }
    let doubtful = "id,title\na,\"Giliap\nb,Film\nc,12\"\n";
    assert_fails(read(doubtful, ID), &["line 2", "to line 4", "--raw"]);
    assert_eq!(read(doubtful, "column = 'id', raw = true"), "a");
}

#[test]
fn a_doubtful_table_is_refused_with_its_line() {
    assert_fails(
        read("Users\nn;key\n1;a", ID),
        &["line 2", "no column \"id\" in \"n;key\""],
    );
    assert_fails(
        read("n;id\n1;a", "column = 'id', delimiter = ','"),
        &["--delimiter"],
    );
    assert_fails(read("id,id\na,b", ID), &["several columns"]);
    assert_fails(
        read("n,id\r\n\r\n1,a\r\n1,5,b\r\n", ID),
        &["line 4: the row has 3"],
    );
    assert_fails(read("id\n\"a\nb\"\n", ID), &["line 2", "spans lines"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_table_from_the_csv_crate_gives_back_its_keys(
        rows in prop::collection::vec(("[a\",; \n]{0,6}", "a[a\",; ]{0,6}", "[a\", \n]{0,6}"), 1..6),
        delimiter in prop::sample::select(&b",;\t|"[..]),
    ) {
        let mut table = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        table.write_record(["before", "id", "after"]).unwrap();
        rows.iter().for_each(|row| table.serialize(row).unwrap());
        let keys = Vec::from_iter(rows.iter().map(|row| row.1.escape_default().to_string()));
        let table = table.into_inner().unwrap();
        prop_assert_eq!(read(table, "column = 'id', raw = true"), keys.join("|"));
    }
}

/// The Unix seconds of `times`, or the error. Both are joined by `|`.
fn seconds(times: &str, settings: &str) -> String {
    let rows = format!("id,at\nk,{}", times.replace('|', "\nk,"));
    let settings = format!("column = 'id', time_column = 'at', {settings}");
    let joined = trace("t.csv", rows, &settings).map(|trace| {
        let times = trace.times.unwrap().into_iter();
        Vec::from_iter(times.map(|it| it.as_secs().to_string())).join("|")
    });
    joined.unwrap_or_else(|error| error)
}

#[test]
fn times_are_read_as_dates_wherever_they_are_dates() {
    for first_two_of_march in [
        "2026-03-01|2026-03-02 00:00:00",
        "2026-03-01T02:00:00+02:00|2026/03/02 00:00",
        "1 Mar 2026|2-March-2026 12:00 AM",
        "20260301|20260302.0",
        "2026030100|202603020000",
        "20260301000000|20260302T000000Z",
        "1772323200|1772409600000",
        "1.772323200e+09|1772409600000000000",
    ] {
        assert_eq!(seconds(first_two_of_march, ""), "1772323200|1772409600");
    }
    for march_1_and_14 in ["01/03/2026|14.03.2026 00:00", "3/1/2026 0:00|3/14/2026"] {
        assert_eq!(seconds(march_1_and_14, ""), "1772323200|1773446400");
    }
    assert_fails(seconds("14/03/2026|03/15/2026", ""), &["line 3"]);
    assert_eq!(seconds("0|46082|46083", ""), "0|46082|46083");
    assert_eq!(seconds("20260301", "time_unit = 'seconds'"), "20260301");
    for bad in ["20260231", "01/03/2026", "01/03/26", "1.77237E+09", ""] {
        assert_fails(
            seconds(&format!("20260301|20260302|{bad}"), ""),
            &["line 4"],
        );
    }
}

#[test]
fn spreadsheet_days_need_their_unit() {
    let days = "46082|46082.3333333333";
    assert_fails(seconds(days, ""), &["line 2", "excel-days"]);
    assert_eq!(
        seconds(days, "time_unit = 'excel-days'"),
        "1772323200|1772352000"
    );
    assert_eq!(seconds(days, "time_unit = 'seconds'"), "46082|46082");
}
