//! Drops the repeats from a stream with a filter, counting what is lost and what gets through.
//!
//! A record is a repeat if its key was last new less than a window ago, or ever if there is no
//! window. A repeat does not extend the window.

mod memory;
mod pipeline;

use std::time::Duration;

use anyhow::{Result, ensure};
use bloomlab_keys::quantity::{Share, TimeSpan};
use bloomlab_keys::{KeyShape, Trace};
use bloomlab_results::column::{Column, Scale, Unit};
use bloomlab_results::figures::Figures;
use bloomlab_runner::kind::{Cell, Experiment, Forecast, Kind};
use bloomlab_runner::registry::{OptionValue, Request, WINDOW};
use bloomlab_runner::spec::{Axis, Design, Reader};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use self::memory::Memory;
use self::pipeline::{Counts, Pipeline};
use crate::axes::checked_span;
use crate::columns::{Compared, FalsePositives, Footprint};
use crate::stream::{self, Source, Stream, generator_axis};

pub const KIND: Kind = Kind {
    name: "dedup",
    summary: "New records lost and repeats let through when a filter deduplicates a stream",
    read,
};

const LOST: Compared = Compared::new("lost", "New records wrongly dropped", Scale::Log);
const REPEATS_THROUGH: Compared =
    Compared::new("repeats_through", "Repeats let through", Scale::Log);
const STORE_LOOKUPS: Compared =
    Compared::new("store_lookups", "Lookups in the exact store", Scale::Linear);

/// A key's place in four ledgers.
const BYTES_PER_KEY: u64 = 32;
const SECONDS_PER_RECORD: f64 = 150e-9;
/// The rate is counted over the last of this many parts of the stream, to show where it has got to.
const RATE_PARTS: usize = 10;

struct Dedup<'a> {
    design: Axis<Design<'a>>,
    stream: Axis<Stream>,
    repeat_share: Axis<f64>,
    interval: Axis<Duration>,
    window: Axis<Option<Duration>>,
    confirm: Axis<bool>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let design = spec.designs_where(stream::takes_a_stream)?;
    let stream = stream::streams(spec, Column::axis("records", "Records", Scale::Linear))?;
    let repeats = Column::axis(
        "repeat_share",
        "Records that copy an earlier one",
        Scale::Linear,
    )
    .of(Unit::Share);
    let interval =
        Column::axis("interval", "Time between records (s)", Scale::Log).of(Unit::Seconds);
    let window = Column::axis(window_column(&design), "Window (s)", Scale::Log).of(Unit::Seconds);
    let confirm = Column::axis("confirm", "Each \"maybe\" confirmed", Scale::Category);
    let second = TimeSpan(Duration::from_secs(1));
    Ok(Box::new(Dedup {
        repeat_share: generator_axis(spec, &stream, repeats, Share(0.2), |it| Ok(it.0))?,
        interval: generator_axis(spec, &stream, interval, second, checked_span)?,
        window: spec.optional_axis("window", window, checked_span)?,
        confirm: spec.axis(confirm, Some(false))?,
        design,
        stream,
    }))
}

/// A variant's own `window` option takes that name if it is swept.
fn window_column(designs: &Axis<Design>) -> &'static str {
    let designs = designs.values().iter();
    let mut windows = designs.filter_map(|it| it.request(0, 0).options.duration(WINDOW));
    let first = windows.next();
    match windows.all(|window| Some(window) == first) {
        true => WINDOW,
        false => "dedup_window",
    }
}

impl Dedup<'_> {
    /// An expiring variant takes the spec's window, unless its options give another.
    fn request(&self, cell: &Cell) -> Request {
        let design = self.design.of(cell);
        let mut request = design.request(self.stream.of(cell).n, cell.seed);
        let takes_window =
            design.variant.capabilities.expire && design.variant.option(WINDOW).is_ok();
        let window = request.options.duration(WINDOW).or(*self.window.of(cell));
        if let Some(window) = window.filter(|_| takes_window) {
            request.options = request.options.with(WINDOW, OptionValue::Duration(window));
        }
        request
    }

    /// A copy's distance from its original is log-uniform: most come soon, and a few very late.
    fn generate(&self, cell: &Cell, shape: KeyShape) -> Trace {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(cell.seed);
        let records = self.stream.of(cell).records as usize;
        let &repeat_share = self.repeat_share.of(cell);
        let (mut requests, mut distinct) = (Vec::with_capacity(records), 0);
        for place in 0..records {
            if place > 0 && random.random_bool(repeat_share) {
                let shortest = 1 << random.random_range(0..=place.ilog2());
                let distance = random.random_range(shortest..=place.min(2 * shortest - 1));
                requests.push(requests[place - distance]);
            } else {
                requests.push(distinct);
                distinct += 1;
            }
        }
        Trace {
            keys: shape.generate(cell.seed, 0..distinct.into()),
            requests,
            times: None,
        }
    }
}

impl Experiment for Dedup<'_> {
    fn columns(&self) -> Vec<Column> {
        let returning = "Lost records whose key was last new over a window before";
        let overrun_rate = "The filter's own rate when it reported overrun";
        let own = vec![
            Column::figure("lost_returning", returning, Scale::Log),
            Column::figure("new_records", "New records", Scale::Linear),
            Column::figure("distinct_keys", "Distinct keys so far", Scale::Linear),
            Column::figure("refused", "Inserts that the filter refused", Scale::Linear),
            Column::figure(
                "overrun_record",
                "Records when overrun was detected",
                Scale::Linear,
            ),
            Column::figure(
                "overrun_load",
                "Distinct keys over n, when overrun was detected",
                Scale::Linear,
            ),
            Column::figure("overrun_fpr", overrun_rate, Scale::Log).of(Unit::Share),
        ];
        let compared = [LOST, REPEATS_THROUGH, STORE_LOOKUPS].map(|it| it.columns());
        let rate = FalsePositives::columns("False-positive rate, in the last tenth of the stream");
        [compared.concat(), own, rate, Footprint::columns()].concat()
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let (design, stream) = (self.design.of(cell), self.stream.of(cell));
        stream::check_suitable(design)?;
        let request = self.request(cell);
        let needs_times = self
            .window
            .of(cell)
            .or(request.options.duration(WINDOW))
            .is_some();
        ensure!(
            !(needs_times && matches!(&stream.source, Source::File(it) if it.times.is_none())),
            "a window needs the records' times; give the file's time_column, or leave out window"
        );
        let keys = stream.distinct_keys(stream.records);
        let mut forecast = Forecast::of_filter(&design.variant.plan(&request)?, stream.records);
        if design.variant.capabilities.grow && keys > stream.n {
            forecast.bytes = design.plan(keys)?.peak_build_bytes;
        }
        forecast.bytes += stream.bytes(keys, BYTES_PER_KEY);
        forecast.count_seconds += stream.records as f64 * SECONDS_PER_RECORD;
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        let (stream, &confirm) = (self.stream.of(cell), self.confirm.of(cell));
        let trace = stream.trace(|shape| Ok(self.generate(cell, shape)))?;
        let (keys, requests) = (
            trace.keys.batch(),
            &trace.requests[..stream.records as usize],
        );
        let memory = Memory::new(
            self.design.of(cell).variant,
            &self.request(cell),
            keys.keys(),
        )?;
        let mut pipeline = Pipeline::new(memory, *self.window.of(cell), confirm);
        let &interval = self.interval.of(cell);
        for (place, &key) in requests.iter().enumerate() {
            if place == requests.len() - requests.len().div_ceil(RATE_PARTS) {
                pipeline.counts.false_positives = FalsePositives::default();
            }
            let since_start = match &trace.times {
                Some(times) => times[place] - times[0],
                None => interval.saturating_mul(place as u32),
            };
            pipeline.offer(key, since_start);
        }

        let (counts, memory) = pipeline.finish();
        let overrun = counts.overrun;
        let figures = compared_figures(&counts, confirm)
            .with("lost_returning", counts.lost_returning)
            .with("new_records", counts.new_records)
            .with("distinct_keys", counts.distinct_keys)
            .with("refused", memory.refused)
            .with("overrun_record", overrun.map(|it| it.record))
            .with(
                "overrun_load",
                overrun.map(|it| it.distinct_keys as f64 / stream.n as f64),
            )
            .with("overrun_fpr", overrun.map(|it| it.rate));
        Ok(figures
            .and(counts.false_positives.figures())
            .and(memory.footprint().figures(stream.n)))
    }
}

/// With no filter, the store is asked about every record, or else nothing is dropped.
fn compared_figures(counts: &Counts, confirm: bool) -> Figures {
    let repeats = counts.records - counts.new_records;
    let (new_maybes, repeats_through) = (counts.expected_new_maybes.0, counts.expected_through.0);
    if !confirm {
        let through = REPEATS_THROUGH.figures(counts.repeats_through, repeats_through, repeats);
        return LOST.figures(counts.lost, new_maybes, 0).and(through);
    }
    let maybes = new_maybes.zip(repeats_through);
    let maybes = maybes.map(|(new, through)| new + repeats as f64 - through);
    LOST.figures(counts.lost, Some(0.0), 0)
        .and(REPEATS_THROUGH.figures(counts.repeats_through, repeats_through, 0))
        .and(STORE_LOOKUPS.figures(counts.store_lookups, maybes, counts.records))
}
