//! The benches of `cargo bench`, over any registry.

use std::hint::black_box;
use std::time::Duration;

use bloomlab::Size;
use bloomlab::hash::{Digester, HashFunction};
use bloomlab_keys::{KeyShape, KeySource, Side};
use bloomlab_runner::registry::{Call, Registry, Request, Variant};
use bloomlab_runner::timing::timed;
use bloomlab_runner::trial::Trial;
use bloomlab_runner::with_keys;
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};

/// One size that fits in L2, and one that does not.
const SIZES: [(&str, u64); 2] = [("100k", 100_000), ("2M", 2_000_000)];
const RATE: f64 = 0.01;
/// Too many for the branch predictor to learn.
const LOOKUPS: usize = 1 << 18;

/// Runs the benches that the command line selects, over every variant and hash of `registry`.
/// They are named `OPERATION/SIZE/VARIANT/CALL` and `hash/KEYS/HASH`.
pub fn run(registry: &Registry) {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .nresamples(10_000)
        .configure_from_args();
    for (size, keys) in SIZES {
        let request = Request::new(keys, Size::Rate(RATE));
        let trials =
            |variant| [Call::Batch, Call::Single].map(|call| trial(variant, &request, call));
        let trials: Vec<_> = registry.variants().iter().flat_map(trials).collect();
        inserts(&mut criterion, size, &trials);
        lookups(&mut criterion, &format!("miss/{size}"), 0.0, &trials);
        lookups(&mut criterion, &format!("mixed/{size}"), 0.5, &trials);
    }
    hashes(&mut criterion, registry);
    criterion.final_summary();
}

fn trial<'a>(variant: &'a Variant, request: &Request, call: Call) -> Trial<'a> {
    Trial {
        call,
        ..Trial::new(
            variant,
            request.clone(),
            KeySource::Generated(KeyShape::Random),
        )
    }
}

fn id(trial: &Trial) -> BenchmarkId {
    BenchmarkId::new(trial.variant.name, trial.call.name())
}

fn inserts(criterion: &mut Criterion, size: &str, trials: &[Trial]) {
    let mut group = criterion.benchmark_group(format!("insert/{size}"));
    group.sampling_mode(SamplingMode::Flat);
    for trial in trials {
        group.throughput(Throughput::Elements(trial.members));
        let mut members = None;
        group.bench_function(id(trial), |bencher| {
            // Made here, so that a bench that the filter leaves out costs nothing.
            let members = members.get_or_insert_with(|| {
                let replica = trial.replica(0).expect("the variant builds");
                replica.keys.keys(Side::Members, 0..trial.members)
            });
            let members = members.batch();
            bencher.iter_custom(|builds| {
                let mut elapsed = Duration::ZERO;
                for _ in 0..builds {
                    let mut filter = trial.replica(0).expect("the variant builds").filter;
                    filter.clear();
                    let accepted =
                        timed(&mut elapsed, || filter.insert(members.keys(), trial.call));
                    timed(&mut elapsed, || filter.finish()).expect("the variant builds");
                    assert_eq!(accepted as u64, trial.members);
                }
                elapsed
            });
        });
    }
}

fn lookups(criterion: &mut Criterion, name: &str, hit_share: f64, trials: &[Trial]) {
    let mut group = criterion.benchmark_group(name);
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(LOOKUPS as u64));
    for trial in trials {
        let mut prepared = None;
        group.bench_function(id(trial), |bencher| {
            let (filter, (keys, is_member)) = prepared.get_or_insert_with(|| {
                let replica = trial.filled_replica(0).expect("the variant builds");
                (
                    replica.filter,
                    replica.keys.sample(trial.members, hit_share, LOOKUPS, 0),
                )
            });
            let (keys, mut answers) = (keys.batch(), vec![false; LOOKUPS]);
            bencher.iter(|| filter.contains(keys.keys(), trial.call, black_box(&mut answers)));
            assert!(
                is_member
                    .iter()
                    .zip(answers)
                    .all(|(&member, found)| found || !member)
            );
        });
    }
}

fn hashes(criterion: &mut Criterion, registry: &Registry) {
    const KEYS: u64 = 4096;
    for shape in [KeyShape::Random, KeyShape::Decimal, KeyShape::Url] {
        let mut group = criterion.benchmark_group(format!("hash/{}", shape.name()));
        group.throughput(Throughput::Elements(KEYS));
        let keys = shape.generate(0, 0..KEYS);
        let keys = keys.batch();
        for &hash in registry.hashes() {
            let digester = Digester::new(&Request::new(KEYS, Size::Rate(RATE)).config_with(hash));
            group.bench_function(hash.name(), |bencher| {
                bencher.iter(|| {
                    with_keys!(keys.keys(), keys => digester.for_each_chunk(keys, |_, digests| {
                        black_box(digests);
                    }))
                });
            });
        }
    }
}
