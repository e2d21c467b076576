//! The plain sweep: a filter's error rate, speed and memory.

use anyhow::{Result, ensure};

use super::{ProbeBudget, Trials, false_negatives_column, model_column};
use crate::accuracy::{self, Accuracy};
use crate::kind::{Cell, Experiment, Forecast, Kind};
use crate::memory;
use crate::spec::{Axis, Level, Reader};
use crate::timing::{self, Sample};
use crate::trial::Trial;
use bloomlab_keys::quantity::Count;
use bloomlab_results::column::{Column, FALSE_NEGATIVES, Scale, Unit};
use bloomlab_results::figures::Figures;

pub const KIND: Kind = Kind {
    name: "filters",
    summary: "Error rate, speed and memory of a filter by itself (the default)",
    read,
};

const MOST_THREADS: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Rate,
    Speed,
    /// The process's peak memory while the rate is measured.
    Memory,
}

const MEASURES: [(&str, Measure); 3] = [
    ("fpr", Measure::Rate),
    ("speed", Measure::Speed),
    ("memory", Measure::Memory),
];

struct Operation {
    name: &'static str,
    label: &'static str,
    nanoseconds: fn(&Sample) -> Option<f64>,
}

#[rustfmt::skip]
const OPERATIONS: [Operation; 5] = [
    Operation { name: "insert", label: "Insert", nanoseconds: |it| Some(it.insert) },
    Operation { name: "hit", label: "Lookup, all hits", nanoseconds: |it| Some(it.hit) },
    Operation { name: "miss", label: "Lookup, all misses", nanoseconds: |it| Some(it.miss) },
    Operation { name: "mixed", label: "Lookup, half hits", nanoseconds: |it| Some(it.mixed) },
    Operation { name: "remove", label: "Remove", nanoseconds: |it| it.remove },
];

impl Operation {
    fn time_column(&self) -> String {
        format!("{}_ns", self.name)
    }

    fn speed_column(&self) -> String {
        format!("{}_mkeys_s", self.name)
    }
}

struct Filters<'a> {
    measures: Vec<Measure>,
    probes: ProbeBudget,
    trials: Trials<'a>,
    /// If given, timings go through the filter's shared form.
    threads: Option<Axis<usize>>,
}

fn read<'a>(spec: &mut Reader<'a>) -> Result<Box<dyn Experiment + 'a>> {
    let measures = spec.setting_choices("measure", &MEASURES)?;
    let measures = measures.unwrap_or_else(|| vec![Measure::Rate, Measure::Speed]);
    let probes = ProbeBudget::read(spec)?;
    let trials = Trials::read(spec, |_| true)?;
    let column = Column::axis("threads", "Threads", Scale::Linear);
    let threads = spec.list("threads", |threads| {
        let is_timed = measures.contains(&Measure::Speed);
        ensure!(is_timed, "only changes timings; add \"speed\" to `measure`");
        Level::new(&column, threads, |it: Count| {
            Ok(it.up_to(MOST_THREADS)? as usize)
        })
    })?;
    let threads = threads.map(|levels| spec.add_axis(vec![column], levels));
    Ok(Box::new(Filters {
        measures,
        probes,
        trials,
        threads: threads.transpose()?,
    }))
}

impl Experiment for Filters<'_> {
    fn columns(&self) -> Vec<Column> {
        let building = "Peak memory while building (bytes)";
        let mut columns = vec![
            Column::figure("bits_per_key", "Memory (bits per key)", Scale::Linear),
            Column::figure("bytes", "Memory (bytes)", Scale::Log).of(Unit::Bytes),
            Column::figure("peak_build_bytes", building, Scale::Log).of(Unit::Bytes),
            model_column(),
        ];
        if self.is_counted() {
            columns.extend(Accuracy::columns());
        }
        columns.push(false_negatives_column());
        if self.counts_alone() {
            let label = "Peak memory of the process (bytes)";
            columns.push(Column::detail("peak_memory_bytes", label, Scale::Log).of(Unit::Bytes));
        }
        if self.measures.contains(&Measure::Speed) {
            for operation in &OPERATIONS {
                let [time, speed] = ["ns per key", "million keys/s"]
                    .map(|unit| format!("{} ({unit})", operation.label));
                columns.extend([
                    Column::timing(&operation.time_column(), &time, Scale::Linear)
                        .of(Unit::Nanoseconds),
                    Column::timing(&operation.speed_column(), &speed, Scale::Linear)
                        .of(Unit::MillionKeysPerSecond),
                ]);
            }
        }
        columns
    }

    fn forecast(&self, cell: &Cell) -> Result<Forecast> {
        let trial = self.trials.of(cell);
        let plan = trial.plan()?;
        ensure!(
            self.threads.is_none() || trial.variant.capabilities.concurrent,
            "this variant cannot be shared between threads"
        );
        let mut forecast = Forecast::of_filter(&plan, 0);
        if self.is_counted() {
            let effort = self.probes.effort(cell);
            forecast.count_seconds = accuracy::rough_seconds(&trial, &plan, effort);
        }
        forecast.round_seconds = timing::rough_seconds(&trial, &plan);
        forecast.figures = (forecast.figures)
            .with("peak_build_bytes", plan.peak_build_bytes)
            .with("fpr_model", plan.rate(trial.members));
        Ok(forecast)
    }

    fn count(&self, cell: &Cell) -> Result<Figures> {
        if !self.is_counted() {
            return Ok(Figures::new());
        }
        let trial = self.trials.of(cell);
        let measure = || accuracy::measure(&trial, self.probes.effort(cell));
        let (accuracy, peak) = match self.counts_alone() {
            true => memory::peak_during(measure),
            false => (measure(), None),
        };
        let accuracy = accuracy?;
        Ok(memory_figures(&trial, accuracy.bytes)
            .and(accuracy.figures())
            .with(FALSE_NEGATIVES, accuracy.false_negatives)
            .with("peak_memory_bytes", peak))
    }

    fn time(&self, cell: &Cell, round: u64) -> Result<Figures> {
        let trial = self.trials.of(cell);
        let sample = match &self.threads {
            Some(threads) => timing::sample_shared(&trial, *threads.of(cell), round)?,
            None => timing::sample(&trial, round)?,
        };
        // A sample that lost a key would have been an error.
        let mut figures = memory_figures(&trial, sample.bytes as f64).with(FALSE_NEGATIVES, 0u64);
        for operation in &OPERATIONS {
            let nanoseconds = (operation.nanoseconds)(&sample);
            figures = figures
                .with(&operation.time_column(), nanoseconds)
                .with(&operation.speed_column(), nanoseconds.map(|it| 1e3 / it));
        }
        Ok(figures)
    }

    fn is_counted(&self) -> bool {
        self.measures.iter().any(|&it| it != Measure::Speed)
    }

    fn counts_alone(&self) -> bool {
        self.measures.contains(&Measure::Memory)
    }
}

fn memory_figures(trial: &Trial, bytes: f64) -> Figures {
    Figures::new()
        .with("bytes", bytes.round() as u64)
        .with("bits_per_key", 8.0 * bytes / trial.request.capacity as f64)
}
