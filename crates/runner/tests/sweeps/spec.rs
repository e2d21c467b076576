use bloomlab_runner::spec::TEMPLATE;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Lab, texts};

const QUICK: &str = "measure = 'fpr'\nmax_probes = 100\n[sweep]\n";

#[test]
fn a_mistake_is_named_with_its_line_before_anything_runs() {
    #[rustfmt::skip]
    let cases = [
        ("[sweep]\nn = 5\nvarient = 'x'", "line 3: unknown key `varient`; did you mean `variant`?"),
        ("[sweep]\nn = 5\nvariant = [\n'classic',\n'blokced']", "line 5: variant: unknown variant `blokced`; did you mean `blocked`?"),
        ("[sweep]\nn = 5\nhash = 'xxh'", "line 3: hash: unknown hash `xxh`; did you mean `xxh3`?"),
        ("[sweep]\nn = 5\nkeys = 'urls'", "line 3: keys: unknown key shape `urls`; did you mean `url`?"),
        ("[sweep]\nn = 5\ncall = 'singel'", "did you mean `single`?"),
        ("[sweep]\nn = 5\nsimd = 'scaler'", "did you mean `scalar`?"),
        ("measure = ['sped']", "line 1: measure: unknown value `sped`; did you mean `speed`?"),
        ("scenario = 'chrun'", "did you mean `churn`?"),
        ("[sweep]\nn = 5\noptions.blocked.blok_bits = 64", "line 3: blok_bits: unknown option of blocked `blok_bits`; did you mean `block_bits`?"),
        ("[sweep]\nn = 5\noptions.block_bits = 64", "line 3: block_bits: write it as options.VARIANT.OPTION"),
        ("[sweep]\nn = 5\nvariant = 'fuse'\noptions.blocked.block_bits = 64", "line 4: blocked: has options, but is not in `variant`"),
        ("[sweep]\nn = 5\nfpr = 0.01\nm = 64", "line 4: fpr, bits_per_key and m each set the size"),
        ("[sweep]\nn = 5\nfpr = 1", "for 1 percent write 1%"),
        ("[sweep]\nn = 5\nfpr = nan", "line 3: fpr"),
        ("[sweep]\nn = 0", "line 2: n: must be at least 1"),
        ("[sweep]\nn = -5", "line 2: n"),
        ("[sweep]\nn = []", "line 2: n: the list is empty"),
        ("[sweep]\nn = 5\nk = 0", "line 3: k: must be from 1 to 64"),
        ("[sweep]\nn = 5\nN = 6", "line 3: N is given twice"),
        ("[sweep]\nn = 10M", "line 2: "),
        ("[sweep]\nn = 5\nmeasure = 'fpr'", "line 3: measure belongs above [sweep]"),
        ("n = 5\n[sweep]", "line 1: n belongs under [sweep]"),
        ("[swep]\nn = 5", "line 1: [sweep] needs n; is \"swep\" misspelt?"),
        ("[sweep]\nkeys = { file = 'gone.txt' }", "line 2: keys: cannot read"),
        ("measure = 'fpr'\n[sweep]\nn = 5\nthreads = 2", "line 4: threads: only changes timings"),
        ("[sweep]\nn =\u{a0}5", r"`n =\u{a0}5`"),
        ("", "[sweep] needs n"),
    ];
    let lab = Lab::new();
    for (spec, expected) in cases {
        let error = lab.error(spec);
        assert!(error.contains(expected), "{spec:?} gave {error:?}");
    }
    assert!(!lab.path("out").exists());
}

#[test]
fn a_sweep_past_the_cell_limit_is_refused_without_being_laid_out() {
    let many: Vec<_> = (1..=5000).collect();
    let lists = ["n", "load", "bits_per_key", "seed"].map(|key| format!("{key} = {many:?}"));
    let error = Lab::new().error(&format!("[sweep]\n{}", lists.join("\n")));
    assert!(error.contains("the limit is 100,000"), "{error}");
}

#[test]
fn an_axis_that_a_variant_lacks_gives_one_cell() {
    let rows = Lab::new().rows(&format!(
        "{QUICK}variant = ['blocked', 'cuckoo', 'exact']
         n = 100
         bits_per_key = [12, 16]
         k = [2, 3]
         options.blocked.block_bits = [64, 512]"
    ));
    let variants = [vec!["blocked"; 8], vec!["cuckoo"; 2], vec!["exact"]].concat();
    assert_eq!(texts(&rows, "variant"), variants);
    assert_eq!(texts(&rows, "k")[6..], ["2", "3", "", "", ""]);
    assert_eq!(
        texts(&rows, "options")[3..5],
        ["block_bits=64", "block_bits=512"]
    );
    assert_eq!(texts(&rows, "block_bits")[7..9], ["512", ""]);
}

#[test]
fn names_and_numbers_are_read_as_people_type_them() {
    let clean = "variant = 'split-block'\nn = 1000\nbits_per_key = 10\ncall = 'single'";
    let typed =
        "Variant = ['Split_Block']\nN = ['1k', 1e3, 1_000]\nbits-per-key = '10'\ncall = 'SINGLE'";
    let [clean, typed] = [clean, typed].map(|axes| Lab::new().rows(&format!("{QUICK}{axes}")));
    assert_eq!(clean, typed);
}

#[test]
fn a_file_name_that_looks_like_a_formula_stays_text() {
    let lab = Lab::new();
    lab.write_keys("=cmd.txt", 0..100);
    let rows = lab.rows(&format!(
        "{QUICK}variant = 'classic'\nkeys.file = '=cmd.txt'"
    ));
    assert_eq!(texts(&rows, "keys"), ["=cmd.txt"]);
    let csv = std::fs::read_to_string(lab.path("out/test/results.csv")).unwrap();
    assert!(csv.contains(",'=cmd.txt,"));
}

#[test]
fn a_mutated_spec_is_planned_or_refused_and_never_panics() {
    #[rustfmt::skip]
    const VALUES: [&str; 24] = [
        "0", "-1", "1", "0.5", "1e-300", "1e300", "inf", "nan", "9223372036854775807", "'1e19'",
        "18446744073709551616", "'2^40'", "''", "'all'", "'é'", "[]", "[[1]]", "{}", "{ file = '' }",
        "true", "1979-05-27", "[1, 'x']", "'churn'", "'fill'",
    ];
    #[rustfmt::skip]
    const KEYS: [&str; 12] = [
        "scenario", "rounds", "max_probes", "m", "fpr", "turnover", "options", "sweep",
        "options.scalable.growth", "options.scalable.initial", "options.rotating.window",
        "options.cuckoo.max_load",
    ];
    let complete = TEMPLATE
        .replace("\n# hash", "\nhash")
        .replace("\n# load", "\nload");
    let complete = complete.replace(r#"["classic", "blocked", "split-block"]"#, "'all'");
    let (lab, mut planned) = (Lab::new(), 0);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..600 {
        let mut lines: Vec<_> = complete.lines().map(str::to_owned).collect();
        for _ in 0..random.random_range(1..=3) {
            let line = &mut lines[random.random_range(3..19)];
            let [key, value] = [&KEYS[..], &VALUES].map(|it| it.choose(&mut random).unwrap());
            let own_key = line.trim_start_matches("# ").split(' ').next().unwrap();
            *line = match random.random_range(0..6) {
                0 => line[..random.random_range(0..=line.len())].to_owned(),
                1 => format!("{key} = {value}"),
                2 => line.trim_start_matches("# ").to_owned(),
                _ => format!("{own_key} = {value}"),
            };
        }
        let text = lines.join("\n");
        match lab.open(&text, |sweep| Ok(sweep.estimate(&lab.settings()))) {
            Ok(estimate) => planned += usize::from(estimate.cells > estimate.skipped),
            Err(error) => {
                let error = format!("{error:#}");
                assert!(
                    error.contains("line ") || error.contains("needs n"),
                    "{error}"
                );
            }
        }
    }
    assert!(planned > 50, "{planned}");
}
