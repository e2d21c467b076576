use crate::support::Lab;

fn trace(requests: &str) -> Lab {
    Lab::new().with_file("trace.txt", &requests.replace(' ', "\n"))
}

#[test]
fn keys_seen_once_no_longer_push_out_a_popular_one() {
    let sweep = "variant = 'exact'; keys = { file = 'trace.txt' }; cache_size = 1";
    let [row] = trace("a a b a c a d a").run("cache-admission", sweep);
    assert_eq!(
        row.counts(["writes", "writes_model", "writes_no_filter"]),
        [1, 1, 7]
    );
    assert_eq!(row.number("hit_ratio"), 3.0 / 8.0);
    assert_eq!(row.number("hit_ratio_no_filter"), 1.0 / 8.0);
}

#[test]
fn a_full_filter_is_emptied_and_forgets_the_first_request() {
    let sweep = "variant = 'exact'; keys = { file = 'trace.txt' }; cache_size = 9; n = [2, 3]";
    let [small, large] = trace("a b c a").run("cache-admission", sweep);
    assert_eq!((small.number("writes"), large.number("writes")), (0.0, 1.0));
}

#[test]
fn on_zipf_requests_a_small_cache_hits_more_and_writes_less_as_predicted() {
    let sweep = "variant = ['blocked', 'cuckoo', 'rotating']; n = '5k'; cache_size = 500;
        requests = '100k'; items = '100k'";
    for row in Lab::new().run::<3>("cache-admission", sweep) {
        row.follows_model("hit_ratio", 0.01);
        row.follows_model("writes", 0.06);
        assert!(row.number("hit_ratio") > 1.2 * row.number("hit_ratio_no_filter"));
        assert!(row.number("writes") < 0.25 * row.number("writes_no_filter"));
    }
}

#[test]
fn a_generators_settings_do_not_multiply_a_traces_rows() {
    let sweep = "variant = 'exact'; keys = { file = 'trace.txt' }; cache_size = 1; skew = [0.5, 1];
        requests = ['1M', '2M']";
    let [row] = trace("a b a").run("cache-admission", sweep);
    assert_eq!((row.text("skew"), row.text("requests")), ("", "3"));
}
