use std::fmt::Debug;
use std::str::FromStr;
use std::time::Duration;

use bloomlab_keys::quantity::{ByteSize, Count, QuantityError, Rate, Ratio, Share, TimeSpan};

#[track_caller]
fn reads<Q: FromStr<Err = QuantityError> + PartialEq + Debug>(texts: &[&str], value: Q) {
    for text in texts {
        assert_eq!(text.parse::<Q>().as_ref(), Ok(&value), "{text}");
    }
}

#[track_caller]
fn refuses<Q: FromStr<Err = QuantityError> + Debug>(texts: &[&str], reason: &str) {
    for text in texts {
        let message = text.parse::<Q>().expect_err(text).to_string();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn counts_are_read_as_people_type_them() {
    let spellings = "10M|10m|1e7|1E7|10_000_000|10,000,000|10 000 000| 10 million |0.01B|10^7";
    reads(&Vec::from_iter(spellings.split('|')), Count(10_000_000));
    reads(&["1B", "1b", "1G", "1bn"], Count(1_000_000_000));
    reads(&["2^20", "1Mi"], Count(1 << 20));
    reads(&["1.1k", "1100.0", "1,100"], Count(1100));
    reads(&["18446744073709551615"], Count(u64::MAX));
}

#[test]
fn doubtful_counts_are_refused() {
    refuses::<Count>(&["1,5", "1,5M", "1,500M", "10,20", "0,100"], "comma");
    refuses::<Count>(&["1.000", "10.000.000"], "thousands separator");
    refuses::<Count>(&["1.5", "0.4", "1e-3", "1.0001k"], "whole number");
    refuses::<Count>(&["", "-5", "ten", "10MB", "1e", "5%", "2^x"], "not a count");
    refuses::<Count>(&["2^64", "1e20"], "too large");
    refuses::<Count>(&["10 20"], "space");
}

#[test]
fn byte_sizes_know_decimal_from_binary_units() {
    reads(
        &["256MB", "256 mb", "256M", "2.56e8"],
        ByteSize(256_000_000),
    );
    reads(&["1.5GiB"], ByteSize(3 << 29));
    reads(&["1B", "1 byte"], ByteSize(1));
    refuses::<ByteSize>(&["1,5GB"], "comma");
    refuses::<ByteSize>(&["1.5"], "no unit");
    refuses::<ByteSize>(&["8Mbit", "-1MB", "MB"], "not a size");
}

#[test]
fn rates_and_shares_stay_in_range() {
    reads(
        &["0.001", "0.1%", "0.1 %", "1e-3", "1/1000", "1 in 1k"],
        Rate(0.001),
    );
    reads(&["0.7%"], Rate(0.007));
    refuses::<Rate>(&["5"], "write 5%");
    refuses::<Rate>(&["0,01", "0,1%"], "comma");
    refuses::<Rate>(
        &["0", "1", "100%", "-0.1", "NaN", "inf%", "1/0"],
        "not a rate",
    );
    reads(&["1", "100%"], Share(1.0));
    refuses::<Share>(&["80"], "write 80%");
    reads(&["1.5", "150%"], Ratio(1.5));
    refuses::<Ratio>(&["0", "inf"], "above 0");
}

#[test]
fn time_spans_need_a_clear_unit() {
    reads(
        &["20ms", "20 MS", "0.02s"],
        TimeSpan(Duration::from_millis(20)),
    );
    reads(
        &["5us", "5\u{b5}s", "5\u{3bc}s"],
        TimeSpan(Duration::from_micros(5)),
    );
    reads(&["1.5h", "1h 30m"], TimeSpan(Duration::from_secs(5400)));
    refuses::<TimeSpan>(&["20"], "with its unit");
    refuses::<TimeSpan>(&["30M"], "minutes or months");
}

#[test]
fn specs_give_numbers_or_text() {
    #[derive(serde::Deserialize, Debug)]
    struct Spec {
        n: Vec<Count>,
        fpr: Vec<Rate>,
    }
    let spec: Spec = toml::from_str("n = [1000, 1e3, '1k']\nfpr = [0.01, '1%']").unwrap();
    assert_eq!(spec.n, [Count(1000); 3]);
    assert_eq!(spec.fpr, [Rate(0.01); 2]);
    let error = toml::from_str::<Spec>("n = []\nfpr = [5]").unwrap_err();
    assert!(error.to_string().contains("write 5%"), "{error}");
}

#[test]
fn quantities_display_for_people() {
    let counts = [0, 999, 1500, 10_000_000, 95_850_584, u64::MAX].map(Count);
    let texts = counts.map(|count| count.to_string());
    assert_eq!(texts[..5], ["0", "999", "1.5k", "10M", "95,850,584"]);
    assert_eq!(texts.map(|text| text.parse::<Count>().unwrap()), counts);

    let sizes = [0, 999_999, 179_719_845, u64::MAX].map(|size| ByteSize(size).to_string());
    assert_eq!(sizes, ["0 B", "1 MB", "180 MB", "18.4 EB"]);
    let rates = [0.01, 0.021_449, 0.000_01, 1.234e-9].map(|rate| Rate(rate).to_string());
    assert_eq!(rates, ["1%", "2.14%", "0.001%", "1.23e-9"]);
}

#[test]
fn rounding_errs_on_the_side_that_is_asked_for() {
    use bloomlab_keys::quantity::{round_down, round_up};
    assert_eq!(round_up(171_052_672, 3), 172_000_000);
    assert_eq!(round_up(64, 3), 64);
    assert_eq!(round_up(u64::MAX, 2), u64::MAX);
    assert_eq!(round_down(55_699_999, 3), 55_600_000);
}
