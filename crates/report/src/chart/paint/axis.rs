//! A numeric axis: its range, where a figure falls on it, and its ticks.

use std::collections::BTreeSet;

use bloomlab_results::column::{Column, Role, Scale};
use ordered_float::OrderedFloat;

use crate::chart::settings::AxisSettings;
use crate::notation::Notation;
use crate::run::{Reading, Value};

/// An axis's ends are held within this and its inverse, so that no arithmetic on them overflows.
const LARGEST: f64 = 1e150;
/// The share of the range left free at each end, so that no marker sits on the frame.
const MARGIN: f64 = 0.04;
/// A wider one below upper bounds, for their arrows.
const ARROW_MARGIN: f64 = 0.12;
/// A log scale has no zero, so zeros get a place of their own, apart from the least value.
const ZERO_SHARE: f64 = 0.08;
const ZERO_MARGIN: f64 = 0.25;
const MOST_SWEPT_TICKS: usize = 9;
const LONGEST_SWEPT_TICK: usize = 6;

/// Places on it are shares of its length, from 0 at its start to 1 at its end.
pub struct NumberAxis {
    log: bool,
    /// The ends, as logarithms on a log scale.
    start: f64,
    end: f64,
    notation: Notation,
    whole_numbers: bool,
    /// Whether any figure is [`Place::BelowScale`].
    has_zeros: bool,
    /// The values of a short sweep, which make the best ticks.
    swept: Vec<f64>,
}

/// How a figure shows on an axis, at a share of its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    At(f64),
    /// Nothing was seen, so the figure is no more than this.
    AtMost(f64),
    /// Zero or less, on a log scale.
    BelowScale,
}

impl Place {
    pub fn share(self) -> f64 {
        match self {
            Self::At(share) | Self::AtMost(share) => share,
            Self::BelowScale => ZERO_SHARE,
        }
    }

    pub fn is_exact(self) -> bool {
        matches!(self, Self::At(_))
    }

    pub fn is_bound(self) -> bool {
        matches!(self, Self::AtMost(_))
    }

    pub fn is_visible(self) -> bool {
        (-1e-9..=1.0 + 1e-9).contains(&self.share())
    }
}

/// Whether a linear axis reaches to zero.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It spans the figures alone.
    Fitted,
    /// It does for timings, and where the least figure is at most half the largest.
    ZeroIfNear,
    Zero,
}

#[derive(Clone)]
pub struct Tick {
    pub share: f64,
    pub label: String,
}

impl NumberAxis {
    pub fn new(
        column: &Column,
        settings: &AxisSettings,
        readings: &[Reading],
        origin: Origin,
    ) -> Self {
        let log = settings.scale.unwrap_or(column.scale) == Scale::Log;
        let mut axis = Self {
            log,
            start: 0.0,
            end: 1.0,
            notation: settings.notation.unwrap_or(Notation::of(column)),
            whole_numbers: false,
            has_zeros: false,
            swept: Vec::new(),
        };
        let numbers = readings.iter().flat_map(|reading| reading.numbers());
        let numbers: BTreeSet<_> = numbers
            .filter(|&it| axis.admits(it))
            .map(OrderedFloat)
            .collect();
        axis.whole_numbers = numbers.iter().all(|number| number.0.fract() == 0.0);
        if column.role == Role::Axis && numbers.len() <= MOST_SWEPT_TICKS {
            axis.swept = numbers.iter().map(|number| number.0).collect();
        }

        let [least, most] = [numbers.first(), numbers.last()]
            .map(|end| end.map_or(0.0, |number| axis.end_at(number.0)));
        let near_zero = match origin {
            Origin::Fitted => false,
            // Noise between timings would fill an axis that started at the least of them.
            Origin::ZeroIfNear => {
                column.role == Role::Timing || (0.0..=most / 2.0).contains(&least)
            }
            Origin::Zero => true,
        };
        let (least, most) = match !log && near_zero {
            true => (least.min(0.0), most.max(0.0)),
            false => (least, most),
        };
        let [min, max] = [settings.min, settings.max].map(|end| end.map(|it| axis.end_at(it)));
        let least = min.unwrap_or(least.min(max.unwrap_or(least)));
        let most = max.unwrap_or(most.max(least));

        let mut places = readings.iter().filter_map(|&it| axis.place(it));
        let arrows = places.clone().any(|it| !it.is_exact());
        axis.has_zeros = places.any(|it| it == Place::BelowScale);
        let low_margin = match arrows {
            _ if axis.has_zeros => ZERO_MARGIN,
            true => ARROW_MARGIN,
            false => MARGIN,
        };
        let span = most - least;
        let (below, above) = if span <= 1e-9 * most.abs().max(1.0 / LARGEST) {
            let sizeless = log || most.abs() < 1.0 / LARGEST;
            let around = if sizeless { 1.0 } else { most.abs() / 2.0 };
            (around, around)
        } else {
            (span * low_margin, span * MARGIN)
        };
        let rests_on_zero = !log && near_zero && least == 0.0 && !arrows;
        axis.start = min.unwrap_or(if rests_on_zero { 0.0 } else { least - below });
        axis.end = max.filter(|&max| max > axis.start).unwrap_or(most + above);
        axis
    }

    fn admits(&self, number: f64) -> bool {
        !self.log || number > 0.0
    }

    fn forward(&self, number: f64) -> f64 {
        if self.log { number.log10() } else { number }
    }

    /// Where an end of the axis stands if it is to reach `number`.
    fn end_at(&self, number: f64) -> f64 {
        let least = if self.log { 1.0 / LARGEST } else { -LARGEST };
        self.forward(number.clamp(least, LARGEST))
    }

    /// The value at a share of the axis's length.
    pub fn value(&self, share: f64) -> f64 {
        let position = self.start + share * (self.end - self.start);
        match self.log {
            true => 10f64.powf(position),
            false => position,
        }
    }

    /// The share of the axis's length at which `number` falls, which may be outside 0 to 1.
    pub fn share(&self, number: f64) -> Option<f64> {
        let share = (self.forward(number) - self.start) / (self.end - self.start);
        self.admits(number).then_some(share.clamp(-1e3, 1e3))
    }

    /// [`Self::share`], if that is within the axis.
    pub fn visible_share(&self, number: f64) -> Option<f64> {
        self.share(number).filter(|&it| Place::At(it).is_visible())
    }

    pub fn place(&self, reading: Reading) -> Option<Place> {
        let high = reading.high.filter(|&high| high > 0.0);
        let bound = high.and_then(|high| self.share(high));
        match reading.value {
            Some(value) if self.admits(value) => self.share(value).map(Place::At),
            Some(_) => Some(bound.map_or(Place::BelowScale, Place::AtMost)),
            None => bound.map(Place::AtMost),
        }
    }

    /// The ends of the interval around an exact figure, cut off at the ends of the axis.
    pub fn interval(&self, reading: Reading) -> Option<[f64; 2]> {
        self.place(reading).filter(|place| place.is_exact())?;
        let ends = [reading.low?, reading.high?];
        Some(ends.map(|end| self.share(end).unwrap_or(0.0).clamp(0.0, 1.0)))
    }

    /// A figure in the axis's notation.
    pub fn write(&self, number: f64) -> String {
        self.notation.write(number, 3)
    }

    /// The most ticks for which each label has the `room` that it needs on an axis `length` long.
    pub fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let fit = |ticks: &Vec<Tick>| {
            ticks.windows(2).all(|pair| {
                let needed = (room(&pair[0].label) + room(&pair[1].label)) / 2.0;
                (pair[1].share - pair[0].share) * length >= needed
            })
        };
        let first_fit = |sets: Vec<Vec<f64>>| sets.iter().map(|set| self.label(set)).find(fit);
        let between_decades = self.swept.iter().any(|value| value.log10().fract() != 0.0);
        let swept = Some(self.swept_ticks()).filter(fit);
        let swept = swept.filter(|it| it.len() == 1 || self.log && between_decades && it.len() > 2);
        let decades = || self.log.then(|| self.log_sets()).and_then(first_fit);
        let mut ticks = swept
            .or_else(|| decades().filter(|ticks| ticks.len() > 2 || self.end - self.start > 1.0))
            .or_else(|| first_fit(self.linear_sets()))
            .unwrap_or_default();
        if self.has_zeros {
            ticks.retain(|tick| (tick.share - ZERO_SHARE) * length >= room(&tick.label) * 0.75);
            let (share, label) = (ZERO_SHARE, "0".into());
            ticks.push(Tick { share, label });
        }
        ticks
    }

    /// None, unless every swept value is short to write.
    fn swept_ticks(&self) -> Vec<Tick> {
        let tick = |&value: &f64| {
            let share = self.visible_share(value)?;
            let label = self
                .notation
                .write_setting(Value::Number(OrderedFloat(value)));
            (label.len() <= LONGEST_SWEPT_TICK).then_some(Tick { share, label })
        };
        Option::from_iter(self.swept.iter().map(tick)).unwrap_or_default()
    }

    /// Faint grid lines at 2 to 9 times each power of ten, where there is room for them.
    pub fn minor_ticks(&self, length: f64) -> Vec<f64> {
        if !self.log || length / (self.end - self.start) < 36.0 {
            return Vec::new();
        }
        let values = self.decades(1, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
        let shares = values.iter().filter_map(|&it| self.visible_share(it));
        Vec::from_iter(shares.filter(|&it| !self.has_zeros || it > 2.0 * ZERO_SHARE))
    }

    fn label(&self, values: &[f64]) -> Vec<Tick> {
        let shown = |&value| Some((value, self.visible_share(value)?));
        let shown: Vec<_> = values.iter().filter_map(shown).collect();
        let notation = (shown.iter()).fold(self.notation, |it, &(value, _)| it.down_to(value));
        let tick = |&(value, share)| Tick {
            share,
            label: notation.write(value, 12),
        };
        shown.iter().map(tick).collect()
    }

    fn decades(&self, stride: i32, multiples: &[f64]) -> Vec<f64> {
        let powers = self.start.floor() as i32..=self.end.ceil() as i32;
        let powers = powers.filter(|power| power % stride == 0);
        let decade = |power| multiples.iter().map(move |it| it * 10f64.powi(power));
        powers.flat_map(decade).collect()
    }

    /// From dense to sparse.
    fn log_sets(&self) -> Vec<Vec<f64>> {
        let fine: &[&[f64]] = match self.end - self.start {
            ..1.5 => &[&[1.0, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0]],
            ..3.0 => &[&[1.0, 2.0, 5.0], &[1.0, 3.0]],
            _ => &[],
        };
        let fine = fine.iter().map(|multiples| self.decades(1, multiples));
        let coarse = [1, 2, 3, 6, 10, 20, 50, 100].map(|stride| self.decades(stride, &[1.0]));
        fine.chain(coarse).collect()
    }

    /// From dense to sparse.
    fn linear_sets(&self) -> Vec<Vec<f64>> {
        let (least, most) = (self.value(0.0), self.value(1.0));
        let unit = 10f64.powf(((most - least) / 12.0).log10().floor());
        let mut steps = Vec::from([1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|it| it * unit));
        steps.retain(|&it| (most - least) / it <= 12.0 && (it > 0.99 || !self.whole_numbers));
        let multiple = |step: f64, index| ((least / step).floor() + f64::from(index)) * step;
        let multiples = |step| (0..=14).map(|index| multiple(step, index)).collect();
        steps.into_iter().map(multiples).collect()
    }
}

#[cfg(test)]
mod tests {
    use bloomlab_results::column::Unit;
    use itertools::iproduct;

    use super::*;

    fn labels(unit: Unit, scale: Scale, values: &[f64]) -> String {
        let column = Column::figure("y", "", scale).of(unit);
        let readings: Vec<_> = values.iter().copied().map(Reading::exactly).collect();
        let settings = AxisSettings::default();
        let axis = NumberAxis::new(&column, &settings, &readings, Origin::ZeroIfNear);
        let ticks = axis.ticks(300.0, |_| 36.0).into_iter();
        ticks.map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_in_the_readers_units() {
        use {Scale::*, Unit::*};
        #[rustfmt::skip]
        let cases = [
            (Plain, Log, [1e3, 1e7], "1k 10k 100k 1M 10M"),
            (Share, Log, [1e-4, 0.1], "0.01% 0.1% 1% 10%"),
            (Share, Log, [1e-9, 1e-5], "1e-9 1e-8 1e-7 1e-6 1e-5"),
            (Share, Log, [0.009, 0.012], "0.9% 0.95% 1% 1.05% 1.1% 1.15% 1.2%"),
            (Plain, Linear, [1.5, 31.0], "0 5 10 15 20 25 30"),
            (Plain, Linear, [0.0, 4e12], "0 500B 1T 1.5T 2T 2.5T 3T 3.5T 4T"),
            (Plain, Linear, [1.0, 3.0], "0 1 2 3"),
        ];
        for (unit, scale, ends, expected) in cases {
            assert_eq!(labels(unit, scale, &ends), expected);
        }
    }

    #[test]
    fn any_values_give_an_axis_with_ticks() {
        let (least, most) = (f64::MIN, f64::MAX);
        let extremes = [least, -1.0, 0.0, 5e-324, 1e-300, 1.0, 1.0 + 1e-15, most];
        for (scale, low, high) in iproduct!([Scale::Linear, Scale::Log], extremes, extremes) {
            let labels = labels(Unit::Plain, scale, &[low, high]);
            let sound = !labels.is_empty() && !labels.contains("NaN");
            assert!(sound, "{scale:?} {low:e} {high:e}");
        }
    }
}
