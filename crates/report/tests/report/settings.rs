//! Mistakes in `[[chart]]` tables.

use bloomlab_report::check_charts;
use bloomlab_results::column::Unit;

use crate::fixture::{RATES, Results, chart, columns, spec};

fn mistake(spec: &str) -> String {
    format!("{:#}", check_charts(spec, &columns(RATES)).unwrap_err())
}

#[test]
fn a_mistake_names_its_line_and_what_to_try() {
    for (setting, message) in [
        ("titel = 'x'", "did you mean `title`?"),
        ("series = 'varaint'", "did you mean `variant`?"),
        ("where = { kk = 1 }", "did you mean `k`?"),
        ("where.kk = 1", "did you mean `k`?"),
        ("kind = 'bar'", "did you mean `bars`?"),
        ("y_scale = 'lgo'", "did you mean `log`?"),
        ("where = 'n'", "expected a table"),
        ("where = { n = [] }", "at least one value"),
        ("y_range = [0, 1]", "a log scale cannot reach 0"),
        ("x_range = [4, 2]", "must be below"),
        ("x_range = [nan, 2]", "not a number"),
        ("x_range = 4", "expected two values"),
        ("size = [10, 500]", "from 200 to 10000"),
        ("name = '../up'", "cannot name a file"),
        ("lowest = 'fpr'", "needs kind = \"map\""),
        ("baseline = 'variant'", "holds names"),
        ("title = [", "array"),
    ] {
        let found = mistake(&spec(&format!("x = 'k'; y = 'fpr'; {setting}")));
        assert!(
            found.starts_with("line 4: ") && found.contains(message),
            "{found}"
        );
    }
    let found = mistake("seed = 1\n\n[[chart]]\nx = 'k'");
    assert!(found.starts_with("line 3: a chart needs y"), "{found}");
    let found = mistake(&spec("x = 'k'; y = 'variant'"));
    assert!(
        found.starts_with("line 3: y: this column holds names"),
        "{found}"
    );
}

#[test]
fn a_value_that_no_row_has_is_a_mistake() {
    let error = |filter| {
        Results::new(RATES, &spec(&format!("x = 'k'; y = 'fpr'; {filter}"))).render_error()
    };
    let found = error("where = { variant = 'blokced' }");
    assert!(found.contains("spec.toml: line 4: where: "), "{found}");
    assert!(found.contains("did you mean `blocked`?"), "{found}");
    assert!(error("where = { n = '1M' }").contains("1k, 10M"));
}

#[test]
fn settings_are_read_as_people_type_them() {
    let plain = chart(
        RATES,
        "x = 'k'; y = 'fpr'; where = { n = 10000000, variant = 'classic' }",
    );
    for settings in [
        "X = 'K'; y = ['FPR']; where = { N = '10M', variant = 'Classic' }",
        "x = 'k'; y = 'fpr'; [chart.where]; n = 10_000_000; variant = ['classic']",
        "x = 'k'; y = 'fpr'; except = { n = 1e3, variant = ['blocked', 'absent'] }",
    ] {
        assert_eq!(chart(RATES, settings), plain, "{settings}");
    }
}

#[test]
fn charts_never_overwrite_each_other() {
    let spec =
        spec("x = 'k'; y = 'fpr'").repeat(2) + &spec("x = 'n'; y = 'fpr'; name = 'FPR-by-k.svg'");
    let names: Vec<_> = Results::new(RATES, &spec)
        .render()
        .into_iter()
        .map(|it| it.file_name)
        .collect();
    assert_eq!(names, ["fpr-by-k.svg", "fpr-by-k-2.svg", "FPR-by-k-3.svg"]);
}

#[test]
fn the_best_simd_level_is_that_of_the_runs_machine() {
    let csv = "variant,simd,k,miss_ns\nclassic,scalar,1,2\nclassic,neon,1,1\n";
    let results = Results::new(
        csv,
        &spec("x = 'k'; y = 'miss_ns'; where = { simd = 'best' }"),
    );
    results.edit_manifest(|manifest| manifest.machine.simd = "neon".into());
    assert!(results.render()[0].says("simd = neon"));
}

#[test]
fn a_column_is_written_in_its_declared_unit_whatever_its_name() {
    let results = Results::new(
        "variant,rate\nclassic,0.123\n",
        &spec("x = 'variant'; y = 'rate'"),
    );
    for (unit, written) in [
        (Unit::Plain, "0.123"),
        (Unit::Share, "12.3%"),
        (Unit::Bytes, "0.123 B"),
    ] {
        results.edit_manifest(|manifest| manifest.columns[1].unit = unit);
        assert_eq!(results.render()[0].count(written), 1, "{unit:?}");
    }
}

#[test]
fn a_column_of_seconds_is_written_and_chosen_as_a_time() {
    let csv = "variant,n,k,miss_ns\nclassic,0.02,1,2\nclassic,300,1,1\n";
    for (typed, shown) in [
        ("'20ms'", "n = 20ms"),
        ("0.02", "n = 20ms"),
        ("'5m'", "n = 5m"),
    ] {
        let settings = format!("x = 'k'; y = 'miss_ns'; where.n = {typed}");
        let results = Results::new(csv, &spec(&settings));
        results.edit_manifest(|manifest| manifest.columns[1].unit = Unit::Seconds);
        assert_eq!(results.render()[0].count(shown), 1, "{typed}");
    }
}
