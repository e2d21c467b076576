//! What a chart shows, and where.

use std::collections::BTreeSet;

use crate::fixture::{RATES, Results, chart};

#[test]
fn points_intervals_and_the_formula_stand_at_their_values() {
    let svg = chart(RATES, "x = 'k'; y = 'fpr'; where = { n = '10M' }");
    let measured = [svg.crossing("2", "10%"), svg.crossing("4", "0.1%")];
    assert_eq!(svg.classic_points(), measured);

    let lines = svg.marks_of("classic", "polyline");
    assert_eq!(lines[0].points, [measured[0], svg.crossing("4", "1%")]);
    let whisker = &lines[2].points;
    let decade = svg.at("0.1%")[1] - svg.at("1%")[1];
    for (end, factor) in [(whisker[0], 0.5), (whisker[4], 2.0)] {
        let drawn = 10f64.powf((measured[1][1] - end[1]) / decade);
        assert!((drawn / factor - 1.0).abs() < 0.01, "{drawn}");
    }
    assert!(svg.says("n = 10M") && svg.says("Title of k") && svg.says("Title of fpr"));
}

#[test]
fn an_unassigned_axis_becomes_panels_and_no_row_is_averaged() {
    let svg = chart(RATES, "x = 'k'; y = 'fpr'");
    assert_eq!(
        [svg.count("Title of n: 1k"), svg.count("Title of n: 10M")],
        [1, 1]
    );
    assert_eq!(svg.classic_points().len(), 4);

    let svg = chart(RATES, "x = 'k'; y = 'fpr'; series = []");
    assert_eq!(svg.count("blocked, n = 10M"), 1);
    assert_eq!(svg.count("Title of k"), 4);
}

#[test]
fn an_axis_that_only_follows_the_variant_makes_no_panels() {
    let csv = "variant,simd,n,miss_ns\nclassic,avx2,10,1\nexact,scalar,10,2\n";
    assert_eq!(chart(csv, "x = 'n'; y = 'miss_ns'").count("Title of n"), 1);
}

#[test]
fn options_stay_with_their_variant() {
    let csv = "variant,options,n,miss_ns\nclassic,,10,1\nblocked,b=64,10,2\nblocked,b=512,10,3\n";
    for settings in ["x = 'n'; y = 'miss_ns'", "x = 'variant'; y = 'miss_ns'"] {
        let svg = chart(csv, settings);
        for text in [
            "classic",
            "blocked, b=64",
            "blocked, b=512",
            "Title of miss_ns",
        ] {
            assert_eq!(svg.count(text), 1, "{text}");
        }
    }
}

#[test]
fn a_row_without_an_axis_stands_for_all_its_values() {
    let csv = "variant,n,k,miss_ns\nblocked,10,2,50\nblocked,10,4,60\nclassic,10,,70\n";
    assert_eq!(
        chart(csv, "x = 'n'; y = 'miss_ns'").classic_points().len(),
        2
    );
    let svg = chart(csv, "x = 'n'; y = 'miss_ns'; where = { k = 4 }");
    assert_eq!(svg.classic_points().len(), 1);

    let svg = chart(csv, "x = 'k'; y = 'miss_ns'");
    let level = &svg.marks_of("classic", "polyline")[0].points;
    assert!(level[0][0] < svg.at("2")[0] && level[0][1] == level[1][1]);
}

#[test]
fn a_result_on_x_follows_the_axis_that_moves_it() {
    let csv = "variant,n,fpr_target,bits_per_key,fpr\n\
        classic,10,0.1,5.1,0.1\nclassic,10,0.01,10.1,0.01\n\
        classic,100,0.1,5,0.1\nclassic,100,0.01,10,0.01\n";
    let svg = chart(csv, "x = 'bits_per_key'; y = 'fpr'");
    assert!(svg.says("Title of n: 100") && !svg.says("fpr_target"));
    let svg = chart(csv, "x = 'bits_per_key'; y = 'fpr'; along = 'n'");
    assert!(svg.says("Title of fpr_target: 1%") && !svg.says("Title of n: 100"));
}

#[test]
fn a_rate_never_seen_is_an_upper_bound() {
    for unseen in ["", "0"] {
        let csv = format!(
            "variant,k,fpr,fpr_low,fpr_high\nclassic,2,0.1,0.1,0.1\nclassic,4,{unseen},0,0.0001\n"
        );
        let svg = chart(&csv, "x = 'k'; y = 'fpr'");
        let bound = svg.crossing("4", "0.01%");
        assert_eq!(svg.classic_points()[1], bound);
        let arrow = &svg.marks_of("classic", "polyline")[0].points;
        assert!(arrow[0] == bound && arrow[1][1] > bound[1]);
        assert!(svg.says("upper bound"));
        assert_eq!(chart(&csv, "x = 'variant'; y = 'fpr'").count("< 0.01%"), 1);
    }
}

#[test]
fn zero_on_a_log_axis_is_marked_as_below_resolution() {
    let draw = |values: &[&str]| {
        let rows = values
            .iter()
            .zip(2..)
            .map(|(fpr, k)| format!("classic,{k},{fpr}\n"));
        let csv = format!("variant,k,fpr\n{}", String::from_iter(rows));
        chart(&csv, "x = 'k'; y = 'fpr'")
    };
    let one_zero = draw(&["0.1", "0.001", "0"]);
    assert!(one_zero.says("below the log scale's resolution"));
    assert_eq!(one_zero.classic_points()[2], one_zero.crossing("4", "0"));
    assert!(one_zero.at("0")[1] > one_zero.at("0.1%")[1]);

    let all_zero = draw(&["0", "0"]);
    assert!(all_zero.says("below the log scale's resolution"));
    assert_eq!(all_zero.classic_points().len(), 2);

    let not_numbers = draw(&["0.1", "NaN", "inf"]);
    assert_eq!(not_numbers.classic_points().len(), 1);
    assert!(not_numbers.says("lack of a value: 2 rows"));
    assert!(draw(&["NaN"]).says("No rows to draw"));

    let single = draw(&["0.01"]);
    assert_eq!(single.classic_points(), [single.crossing("2", "1%")]);
}

#[test]
fn points_outside_a_range_are_counted_and_not_moved_to_its_edge() {
    let svg = chart(
        RATES,
        "x = 'k'; y = 'fpr'; where = { n = 1e7 }; y_range = ['1%', 'auto']",
    );
    assert_eq!(svg.classic_points(), [svg.crossing("2", "10%")]);
    assert!(svg.says("Outside the range shown: 1 value."));
}

#[test]
fn a_line_that_leaves_the_range_keeps_its_slope() {
    let csv = "variant,k,reads\nclassic,100,2\nclassic,300,18\nclassic,500,2\n";
    let svg = chart(csv, "x = 'k'; y = 'reads'; y_range = [0, 10]");
    let parts = svg.marks_of("classic", "polyline");
    assert_eq!(
        parts[0].points,
        [svg.crossing("100", "2"), svg.crossing("200", "10")]
    );
    assert_eq!(
        parts[1].points,
        [svg.crossing("400", "10"), svg.crossing("500", "2")]
    );
}

#[test]
fn each_variant_has_one_look_in_every_run() {
    let looks = |names: &[&str]| {
        let rows = names.iter().map(|name| format!("{name},1,1\n"));
        let csv = format!("variant,k,miss_ns\n{}", String::from_iter(rows));
        let svg = chart(&csv, "x = 'k'; y = 'miss_ns'");
        let keys = names.iter().map(|name| svg.key(name));
        keys.map(|key| (key.colour.clone(), key.points.len()))
            .collect::<Vec<_>>()
    };
    let names = "classic blocked split-block counting cuckoo scalable fuse ribbon rotating \
        counting-blocked exact parquet guava spark-v1 spark-v2 my-filter";
    let names: Vec<_> = names.split(' ').collect();
    let together = looks(&names);
    let colours: BTreeSet<_> = together.iter().map(|(colour, _)| colour).collect();
    assert_eq!(colours.len(), names.len());
    for (name, look) in names.iter().zip(together) {
        assert_eq!(looks(&[name]), [look], "{name}");
    }
}

#[test]
fn several_figures_become_panels_or_series_beside_one_baseline() {
    let csv = "variant,k,reads,guess,unfiltered\nclassic,2,10,20,100\nclassic,4,10,20,100\n\
        blocked,2,30,40,100\nblocked,4,30,40,100\n";
    assert_eq!(
        chart(csv, "x = 'k'; y = ['reads', 'guess']").count("Title of k"),
        2
    );

    let svg = chart(
        csv,
        "x = 'k'; y = ['reads', 'guess']; y_as = 'series'; baseline = 'unfiltered'",
    );
    assert_eq!(
        [
            svg.count("Title of k"),
            svg.count("blocked, Title of guess")
        ],
        [1, 1]
    );
    let dashes = svg.marks_of("Title of unfiltered", "polyline");
    let [start, end] = [svg.crossing("2", "100"), svg.crossing("4", "100")];
    let starts: Vec<_> = dashes.iter().map(|dash| dash.points[0]).collect();
    assert_eq!(starts[0], start);
    assert!(starts.is_sorted_by(|a, b| a[0] < b[0] && a[1] == b[1]));
    assert!((0.0..100.0).contains(&(end[0] - starts.last().unwrap()[0])));
}

#[test]
fn bars_start_at_zero_and_cross_the_reference() {
    let svg = chart(
        "variant,hash,speedup\nclassic,xxh3,2.5\nclassic,ahash,3\n",
        "x = 'hash'; y = 'speedup'; reference = 1",
    );
    let bar = &svg.marks_of("classic", "rect")[0].points;
    assert_eq!([bar[0][0], bar[1][0]], [svg.at("0")[0], svg.at("2.5")[0]]);
    let reference = &svg.marks.iter().nth_back(1).unwrap().points;
    assert_eq!([reference[0][0], reference[1][0]], [svg.at("1")[0]; 2]);
}

#[test]
fn a_frontier_skips_beaten_points_and_shows_the_bound() {
    let csv =
        "variant,k,fpr,bits_per_key\nclassic,1,0.001,14\nclassic,2,0.01,16\nclassic,3,0.1,6\n";
    let svg = chart(
        csv,
        "kind = 'frontier'; x = 'fpr'; y = 'bits_per_key'; bound = true",
    );
    let steps = &svg.marks_of("frontier", "polyline").pop().unwrap().points;
    let corners = [("0.1%", "14"), ("10%", "14"), ("10%", "6")];
    assert_eq!(steps[..3], corners.map(|(x, y)| svg.crossing(x, y)));

    // The rate's axis is centred on 1%, which takes 6.64 bits.
    let middle = svg.at("1%")[0];
    let dots = svg.marks_of("lower bound, log2(1/p)", "polyline");
    let bound = dots
        .iter()
        .flat_map(|dot| &dot.points)
        .rfind(|it| (it[0] - middle).abs() < 15.0);
    let (six, eight) = (svg.at("6")[1], svg.at("8")[1]);
    let bits = 6.0 + 2.0 * (bound.unwrap()[1] - six) / (eight - six);
    assert!((bits - 6.644).abs() < 0.03, "{bits}");
}

#[test]
fn a_map_names_the_lowest_in_each_tile() {
    let csv = "variant,n,k,miss_ns\nclassic,10,3,1\nblocked,10,3,2\nfuse,10,3,3\n\
        classic,100,3,5\nblocked,100,3,4\nfuse,100,3,\n";
    let svg = chart(csv, "kind = 'map'; x = 'n'; y = 'k'; lowest = 'miss_ns'");
    let tile = |name| svg.texts.iter().rfind(|it| it.text == name).unwrap().at[0];
    assert_eq!(
        [tile("classic"), tile("blocked")],
        [svg.at("10")[0], svg.at("100")[0]]
    );
    assert_eq!(svg.count("fuse"), 0);
}

#[test]
fn a_spec_without_charts_gets_rate_and_time_against_its_longest_sweep() {
    let names = |axis: &str, first: &str, second: &str| {
        let csv = format!(
            "variant,{axis},bits_per_key,fpr,fpr_model,miss_ns\n\
             classic,{first},5,0.1,0.1,1\nguava,{second},10,0.01,0.01,1\n"
        );
        let charts = Results::new(&csv, "").render().into_iter();
        charts.map(|it| it.file_name).collect::<Vec<_>>()
    };
    assert_eq!(names("k", "1", "2"), ["fpr-by-k.svg", "miss_ns-by-k.svg"]);
    assert_eq!(names("hash", "xxh3", "murmur3")[0], "fpr-by-variant.svg");
    assert_eq!(
        names("fpr_target", "0.1", "0.01")[0],
        "fpr-by-bits_per_key.svg"
    );
}

#[test]
fn a_chart_has_the_size_asked_for_unless_its_text_would_collide() {
    assert_eq!(
        chart(RATES, "x = 'k'; y = 'fpr'; size = [900, 500]").size,
        [900.0, 500.0]
    );
    let [width, height] = chart(RATES, "x = 'k'; y = 'fpr'; size = [300, 200]").size;
    assert!(width == 300.0 && height > 400.0);
}

#[test]
fn a_label_at_the_very_end_of_an_axis_stays_in_the_picture() {
    let csv = "variant,k,reads\nclassic,1000001,1\nclassic,1000005,2\n";
    let svg = chart(csv, "x = 'k'; y = 'reads'; x_range = [1000001, 1000005]");
    // The label is 57 pixels wide, and a pixel is ten units.
    assert!(svg.size[0] * 10.0 - svg.at("1.000005M")[0] > 285.0);
}

#[test]
fn panels_past_the_limit_are_left_out_with_a_note() {
    let rows = (1..=100).map(|n| format!("classic,{n},1,1\n"));
    let csv = format!("variant,n,k,miss_ns\n{}", String::from_iter(rows));
    let svg = chart(&csv, "x = 'k'; y = 'miss_ns'");
    assert_eq!(svg.count("Title of k"), 48);
    assert!(svg.says("Only the first 48 panels"));
}

#[test]
fn names_and_titles_stay_text() {
    let name = "</text><script>a&b</script>";
    let csv = format!("variant,k,miss_ns\n{name},1,1\n");
    let svg = chart(
        &csv,
        r#"x = 'k'; y = 'miss_ns'; title = "<b>\u0000]]>\uFFFF'""#,
    );
    assert_eq!([svg.count(name), svg.count("<b> ]]> '")], [1, 1]);
}

#[test]
fn a_swept_option_can_be_an_axis_or_panels_and_the_rest_stay_with_the_variant() {
    let csv = "variant,options,growth,ratio,n,miss_ns\n\
        scalable,g=2 r=1,2,1,10,1\nscalable,g=2 r=3,2,3,10,2\n\
        scalable,g=4 r=1,4,1,10,3\nscalable,g=4 r=3,4,3,10,4\n";
    let counts = |settings: &str, texts: [&str; 2]| {
        let svg = chart(csv, &format!("y = 'miss_ns'; {settings}"));
        texts.map(|text| svg.count(text))
    };
    assert_eq!(
        counts("x = 'n'", ["scalable, g=4 r=3", "Title of n"]),
        [1, 1]
    );
    assert_eq!(
        counts("x = 'growth'", ["scalable, ratio = 3", "Title of growth"]),
        [1, 1]
    );
    assert_eq!(
        counts(
            "x = 'n'; panels = 'growth'",
            ["scalable, ratio = 3", "Title of n"]
        ),
        [1, 2]
    );
}

#[test]
fn a_figure_with_no_formula_is_joined_up_beside_one_that_has() {
    let csv = "variant,k,fpr,fpr_model,miss_ns\nclassic,1,0.1,0.1,1\nclassic,2,0.2,0.2,2\n";
    let svg = chart(csv, "x = 'k'; y = ['fpr', 'miss_ns']");
    assert_eq!(svg.marks_of("classic", "polyline").len(), 2);
    assert!(svg.says("lines are the formula for: Title of fpr."));
}
