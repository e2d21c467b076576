//! The error formulas and sizing, against published and independently computed figures.

use bloomlab::Plan;
use bloomlab::prelude::*;

/// So many keys that a formula is at its limit for large tables.
const MANY: u64 = 1 << 30;

/// Asserts that `value` rounds to `figure`, to as many digits as that shows.
#[track_caller]
fn assert_rounds_to(value: f64, figure: &str) {
    let (digits, scale) = figure
        .strip_suffix('%')
        .map_or((figure, 1.0), |digits| (digits, 100.0));
    let decimals = digits
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    assert_eq!(format!("{:.decimals$}", value * scale), digits, "{value}");
}

fn plan<F: Build<Hash = Xxh3>>(keys: u64, size: Size, k: impl Into<Option<u32>>) -> Plan {
    F::plan(&Config::new(keys, size).k(k), &F::Options::default()).unwrap()
}

fn limit<F: Build<Hash = Xxh3>>(bits_per_key: f64, k: impl Into<Option<u32>>) -> f64 {
    plan::<F>(MANY, Size::BitsPerKey(bits_per_key), k)
        .rate(MANY)
        .unwrap()
}

fn config_of(keys: u64, bits_per_key: f64, k: u32) -> Config {
    Config::new(keys, Size::BitsPerKey(bits_per_key)).k(k)
}

/// Asserts that filters from `build` measure `expected`, within four standard errors and 1% for
/// the variation between filters.
#[track_caller]
fn assert_measures<F: Filter + TryInsert>(mut filter: F, keys: u64, expected: f64) {
    let probes = (2_000.0 / expected).min(4e6) as u64;
    filter.try_insert_batch(&Vec::from_iter(0..keys)).unwrap();
    let mut answers = vec![false; probes as usize];
    filter.contains_batch(&Vec::from_iter(keys..keys + probes), &mut answers);
    let measured = answers.iter().filter(|found| **found).count() as f64 / probes as f64;
    let tolerance = 4.0 * (expected / probes as f64).sqrt() + 0.01 * expected;
    assert!(
        (measured - expected).abs() < tolerance,
        "{measured} against {expected}"
    );
}

#[test]
fn a_tiny_classic_filter_has_the_exact_rate_and_not_the_textbook_one() {
    let rate = plan::<ClassicBloom>(4, Size::Bits(64), 11).rate(4).unwrap();
    assert_rounds_to(rate, "0.000625");
}

/// From the table that accompanies Fan, Cao, Almeida and Broder's "Summary Cache".
#[test]
fn classic_reproduces_the_summary_cache_table() {
    let by_k = [
        "0.0952", "0.0329", "0.0174", "0.0118", "0.00943", "0.00844", "0.00819", "0.00846",
    ];
    let ten_bits = (1..).zip(by_k).map(|(k, figure)| (10.0, k, figure));
    for (bits, k, figure) in ten_bits.chain([
        (8.0, 6, "0.0216"),
        (16.0, 11, "0.000459"),
        (20.0, 14, "0.0000671"),
    ]) {
        assert_rounds_to(limit::<ClassicBloom>(bits, k), figure);
        let filter = ClassicBloom::with_config(&config_of(200_000, bits, k)).unwrap();
        assert_measures(filter, 200_000, figure.parse().unwrap());
    }
}

#[test]
fn classic_reproduces_the_textbook_sizes_and_their_overload() {
    let rate = |keys, bits, k, held| {
        plan::<ClassicBloom>(keys, Size::Bits(bits), k)
            .rate(held)
            .unwrap()
    };
    assert_rounds_to(rate(10_000_000, 95_850_584, 7, 10_000_000), "1.0039%");
    assert_rounds_to(rate(10_000_000, 191_701_168, 13, 10_000_000), "0.01001%");
    assert_rounds_to(rate(5_000_000, 55_138_768, 8, 5_000_000), "0.5017%");
    assert_rounds_to(
        rate(1_000_000_000, 9_585_058_378, 7, 1_000_000_000),
        "1.0039%",
    );
    assert_rounds_to(rate(1_000_000, 8_000_000, 5, 1_000_000), "2.168%");
    for (held, figure) in [
        (100, "0.1000%"),
        (125, "0.437%"),
        (150, "1.300%"),
        (200, "5.721%"),
    ] {
        assert_rounds_to(
            rate(100_000_000, 1_437_758_757, 10, held * 1_000_000),
            figure,
        );
    }
    assert_rounds_to(limit::<ClassicBloom>(9.6, 7), "0.997%");
    assert_rounds_to(limit::<ClassicBloom>(9.6, 12), "1.741%");
    assert_eq!(
        plan::<ClassicBloom>(MANY, Size::BitsPerKey(16.0), None).k,
        Some(11)
    );
}

/// The cases of "Sizing an SBBF" in the Parquet specification.
#[test]
fn split_block_reproduces_the_parquet_table() {
    let in_1024_blocks = |keys: f64| 1024.0 * 256.0 / keys;
    for (bits, figure) in [
        (in_1024_blocks(26_214.0), "1.265%"),
        (in_1024_blocks(52_428.0), "17.92%"),
        (in_1024_blocks(13_107.0), "0.0420%"),
        (6.0, "9.93%"),
        (10.5, "1.013%"),
        (16.9, "0.0997%"),
        (26.4, "0.00988%"),
        (41.0, "0.000998%"),
    ] {
        let rate = limit::<SplitBlockBloom>(bits, None);
        assert_rounds_to(rate, figure);
        let config = Config::new(400_000, Size::BitsPerKey(bits));
        assert_measures(
            SplitBlockBloom::with_config(&config).unwrap(),
            400_000,
            rate,
        );
    }
}

/// The configurations of Boost.Bloom's benchmarks, and those of RocksDB at 10 and 16 bits.
#[test]
fn blocked_reproduces_the_boost_and_rocksdb_tables() {
    for (block_bits, bits, k, figure) in [
        (64, 8.0, 4, "3.3541%"),
        (64, 12.0, 5, "1.0352%"),
        (64, 16.0, 6, "0.4052%"),
        (64, 20.0, 7, "0.1894%"),
        (512, 8.0, 5, "2.3263%"),
        (512, 12.0, 7, "0.4145%"),
        (512, 16.0, 9, "0.0844%"),
        (512, 20.0, 12, "0.0201%"),
        (512, 10.0, 6, "0.966%"),
    ] {
        let options = BlockedOptions { block_bits };
        let plan = BlockedBloom::plan(&config_of(MANY, bits, k), &options).unwrap();
        let rate = plan.rate(MANY).unwrap();
        assert_rounds_to(rate, figure);
        let filter = BlockedBloom::with_options(&config_of(400_000, bits, k), &options);
        assert_measures(filter.unwrap(), 400_000, rate);
    }
}

#[test]
fn cuckoo_reproduces_the_published_rates_at_95_percent_load() {
    for (width, figure) in [(8, "2.94%"), (12, "0.185%"), (16, "0.0116%")] {
        let options = CuckooOptions {
            fingerprint_bits: Some(width),
            ..Default::default()
        };
        let config = Config::new(380_000, Size::Bits(400_000 * u64::from(width)));
        let rate = Cuckoo::plan(&config, &options)
            .unwrap()
            .rate(380_000)
            .unwrap();
        assert_rounds_to(rate, figure);
        assert_measures(
            Cuckoo::with_options(&config, &options).unwrap(),
            380_000,
            rate,
        );
    }
    let bits = plan::<Cuckoo>(127_820_000, Size::Rate(0.0019), None).bits;
    assert_rounds_to(bits as f64 / 127.82e6, "12.6");
}

#[test]
fn fuse_has_the_published_sizes_and_ribbon_is_near_the_bound() {
    fn bits_per_key<F: BuildOnce<Hash = Xxh3>>(keys: u64) -> f64 {
        F::plan(&Config::new(keys, Size::Rate(1.0 / 256.0)))
            .unwrap()
            .bits as f64
            / keys as f64
    }
    for (power, figure) in (3..).zip(["11.26", "10.24", "9.50", "9.04", "9.02"]) {
        assert_rounds_to(bits_per_key::<BinaryFuse>(10u64.pow(power)), figure);
    }
    assert!(bits_per_key::<BinaryFuse>(10_000_000) < 8.0 * 1.13);
    assert!(bits_per_key::<Ribbon>(10_000_000) < 8.0 * 1.07);
}

#[test]
fn a_ring_and_a_stack_of_layers_keep_the_rate_asked_for() {
    let ring = plan::<RotatingBloom>(1_000_000, Size::Rate(0.0394), None).rate(1_000_000);
    assert_rounds_to(ring.unwrap(), "3.94%");
    let stack = plan::<ScalableBloom>(100, Size::Rate(0.1), None)
        .rate(1 << 32)
        .unwrap();
    assert!((0.08..0.1).contains(&stack), "{stack}");
}

#[test]
fn sizing_gives_the_smallest_table_that_meets_the_rate() {
    fn check<F: Build<Hash = Xxh3>>(unit: u64) {
        for keys in [1, 3, 50, 1_000, 123_457, 10_000_000, 10_000_000_000] {
            for rate in [0.999, 0.5, 0.1, 0.01, 1e-3, 1e-5] {
                let sized = plan::<F>(keys, Size::Rate(rate), None);
                assert!(sized.rate(keys).unwrap() <= rate, "{keys} {rate}");
                if sized.bits > unit {
                    let smaller = plan::<F>(keys, Size::Bits(sized.bits - unit), None);
                    assert!(smaller.rate(keys).unwrap() > rate, "{keys} {rate}");
                }
            }
        }
    }
    check::<ClassicBloom>(1);
    check::<CountingBloom>(4);
    check::<BlockedBloom>(512);
    check::<CountingBlockedBloom>(512);
    check::<SplitBlockBloom>(256);
}

#[test]
fn the_docs_memory_figures_hold() {
    fn bits<F: Build<Hash = Xxh3>>(rate: f64) -> f64 {
        plan::<F>(MANY, Size::Rate(rate), None).bits as f64 / MANY as f64
    }
    assert_rounds_to(bits::<ClassicBloom>(0.01), "9.6");
    assert_rounds_to(bits::<BlockedBloom>(0.01), "9.9");
    assert_rounds_to(bits::<SplitBlockBloom>(0.01), "10.53");
    assert_rounds_to(
        bits::<BlockedBloom>(1e-4) / bits::<ClassicBloom>(1e-4) - 1.0,
        "15%",
    );
    assert_rounds_to(
        bits::<CountingBlockedBloom>(0.01) / bits::<CountingBloom>(0.01) - 1.0,
        "13%",
    );
}

#[test]
fn a_few_keys_in_one_block_get_no_more_probes_than_the_rate_needs() {
    assert_eq!(plan::<BlockedBloom>(9, Size::Rate(0.01), None).k, Some(8));
}
