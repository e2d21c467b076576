//! A stream of records, repeats included: a trace from a file, or a generated one.

mod ledger;
mod rate_curve;

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bloomlab_keys::{FileSpec, KeyShape, KeySource, KeySpec, Trace};
use bloomlab_results::column::{Column, Scale};
use bloomlab_results::figures::{Figures, Value};
use bloomlab_runner::registry::Variant;
use bloomlab_runner::spec::{Axis, Design, Level, MOST_CELLS, Reader};
use bloomlab_runner::with_keys;
use serde::de::DeserializeOwned;

pub use self::ledger::Ledger;
pub use self::rate_curve::RateCurve;
use crate::axes::checked_count;
use crate::key_size;

const DEFAULT_RECORDS: u64 = 1_000_000;

#[derive(Clone)]
pub enum Source {
    Generated(KeyShape),
    /// In order of time, if it has times.
    File(Arc<Trace>),
}

pub struct Stream {
    pub source: Source,
    /// How many leading records are used.
    pub records: u64,
    /// The keys that the filter is sized for.
    pub n: u64,
}

impl Stream {
    /// The file's trace, or the one that `generate` makes. Use only its first [`Self::records`].
    pub fn trace(&self, generate: impl FnOnce(KeyShape) -> Result<Trace>) -> Result<Arc<Trace>> {
        match &self.source {
            Source::Generated(shape) => generate(*shape).map(Arc::new),
            Source::File(trace) => Ok(Arc::clone(trace)),
        }
    }

    /// The memory that a cell needs for `keys` distinct keys, with `extra` bytes for each.
    pub fn bytes(&self, keys: u64, extra: u64) -> u64 {
        match &self.source {
            Source::Generated(shape) => {
                let each = key_size::of(&KeySource::Generated(*shape));
                keys * (each + extra) + self.records * size_of::<u32>() as u64
            }
            // The cells share the trace itself.
            Source::File(_) => keys * (size_of::<&[u8]>() as u64 + extra),
        }
    }

    /// The distinct keys of the file, or else `generated`.
    pub fn distinct_keys(&self, generated: u64) -> u64 {
        match &self.source {
            Source::Generated(_) => generated,
            Source::File(trace) => trace.keys.len() as u64,
        }
    }
}

/// Reads `keys`, `n` and `length`. For a file, `n` is by default its distinct keys.
pub fn streams(spec: &mut Reader, length: Column) -> Result<Axis<Stream>> {
    let folder = spec.folder();
    let open = |keys: KeySpec| {
        let source = match &keys {
            KeySpec::Generated(shape) => Source::Generated(*shape),
            KeySpec::File(file) => {
                Source::File(Arc::new(in_order_of_time(checked(file)?.trace(folder)?)))
            }
        };
        Ok((keys.to_string(), source))
    };
    let sources = match spec.list("keys", open)? {
        Some(sources) => sources,
        None => vec![open(KeySpec::default())?],
    };
    let capacities = spec.list("n", checked_count)?;
    let lengths = spec.list(&length.name, checked_count)?;

    let mut levels = Vec::new();
    for (name, source) in sources {
        let (available, distinct) = match &source {
            Source::Generated(_) => (None, None),
            Source::File(trace) => {
                with_keys!(trace.keys.batch().keys(), keys => spec.depends_on(keys));
                spec.depends_on((&trace.requests, &trace.times));
                (
                    Some(trace.requests.len() as u64),
                    Some(trace.keys.len() as u64),
                )
            }
        };
        let capacities = capacities.clone().or(distinct.map(|n| vec![n]));
        let all = vec![available.unwrap_or(DEFAULT_RECORDS)];
        for n in capacities.ok_or_else(|| spec.missing("n"))? {
            for &wanted in lengths.as_ref().unwrap_or(&all) {
                let records = wanted.min(available.unwrap_or(wanted));
                let shown = Figures::new().with("keys", &*name).with("n", n);
                let source = source.clone();
                levels.push(Level {
                    value: Stream { source, records, n },
                    shown: shown.with(&length.name, records),
                });
            }
            ensure!(
                levels.len() <= MOST_CELLS,
                "keys, n and {} make too many cells",
                length.name
            );
        }
    }
    let columns = vec![
        Column::axis("keys", "Keys", Scale::Category),
        Column::axis("n", "Capacity n (keys)", Scale::Log),
        length,
    ];
    spec.add_axis(columns, levels)
}

fn checked(file: &FileSpec) -> Result<&FileSpec> {
    ensure!(
        file.file.as_os_str() != "-",
        "a spec cannot read standard input; name a file"
    );
    ensure!(
        file.absent_keys.is_none(),
        "a trace has no absent_keys; leave them out"
    );
    Ok(file)
}

/// Logs are often newest first, or merged from several machines.
fn in_order_of_time(mut trace: Trace) -> Trace {
    if let Some(times) = trace.times.as_mut().filter(|times| !times.is_sorted()) {
        let mut records: Vec<_> = times.iter().copied().zip(trace.requests).collect();
        records.sort_by_key(|&(time, _)| time);
        (*times, trace.requests) = records.into_iter().unzip();
    }
    trace
}

/// An axis that shapes generated streams. If all are files, it gives one cell and an empty column.
pub fn generator_axis<T: DeserializeOwned + Clone + Into<Value>, U>(
    spec: &mut Reader,
    streams: &Axis<Stream>,
    column: Column,
    default: T,
    convert: fn(T) -> Result<U>,
) -> Result<Axis<U>> {
    let is_generated = |it: &Stream| matches!(it.source, Source::Generated(_));
    if streams.values().iter().any(is_generated) {
        return spec.axis_with(column, Some(default), convert);
    }
    // Any values are still checked.
    spec.list(&column.name, convert)?;
    spec.add_axis(vec![column], vec![Level::blank(convert(default)?)])
}

pub fn takes_a_stream(variant: &Variant) -> bool {
    !variant.capabilities.built_once
}

pub fn check_suitable(design: &Design) -> Result<()> {
    if !takes_a_stream(design.variant) {
        bail!("this variant is built once, and a stream needs inserts between lookups");
    }
    Ok(())
}
