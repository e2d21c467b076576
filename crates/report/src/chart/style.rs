//! Colours, markers and dashes. A variant's depend on its name alone.

use std::f64::consts::TAU;

use plotters::style::{RGBColor, WHITE};

pub const INK: RGBColor = rgb(0x1A1A1A);
pub const GREY: RGBColor = rgb(0x666666);
pub const PALE: RGBColor = rgb(0xE6E6E6);
pub const FAINT: RGBColor = rgb(0xF6F6F6);

/// The built-in variants, with colours from the colour-blind-safe sets of Okabe and Ito and of Paul
/// Tol. No fifteen colours are distinct to every eye, so markers tell the series apart too.
#[rustfmt::skip]
const VARIANT_COLOURS: [(&str, u32); 15] = [
    ("classic", 0x0072B2), ("blocked", 0xD55E00), ("split-block", 0x009E73),
    ("counting", 0xCC79A7), ("cuckoo", 0x882255), ("scalable", 0xE69F00),
    ("fuse", 0x56B4E9), ("ribbon", 0x999933), ("rotating", 0x332288),
    ("counting-blocked", 0x117733), ("exact", 0x222222), ("parquet", 0xEE3377),
    ("guava", 0x44AA99), ("spark-v1", 0xAA4499), ("spark-v2", 0x997700),
];

/// For any other variant, so that none passes for a built-in one.
const OUTSIDE_COLOURS: [u32; 7] = [
    0x004488, 0xDDAA33, 0xBB5566, 0x225555, 0x663333, 0x77AADD, 0x6F4C9B,
];

/// Viridis, for series that are not variants. It is ordered by lightness.
const RAMP: [u32; 5] = [0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xD8C219];

const MARKERS: [Marker; 13] = [
    Marker::Circle,
    polygon(4, 0.125, [1.2, 1.2]),
    polygon(3, 0.0, [1.35, 1.35]),
    polygon(4, 0.0, [1.3, 1.3]),
    polygon(8, 0.0, [1.5, 0.63]),
    polygon(3, 0.5, [1.35, 1.35]),
    polygon(10, 0.0, [1.5, 0.72]),
    polygon(5, 0.0, [1.15, 1.15]),
    polygon(3, 0.25, [1.35, 1.35]),
    polygon(3, 0.75, [1.35, 1.35]),
    polygon(8, 0.125, [1.5, 0.63]),
    polygon(6, 0.25, [1.1, 1.1]),
    polygon(12, 0.0, [1.5, 0.83]),
];

/// The lengths of a dash and of the gap after it. `None` is a solid line.
type Dash = Option<[f64; 2]>;
const DASHED: Dash = Some([6.0, 3.5]);
const DOTTED: Dash = Some([2.0, 2.2]);
const DASHES: [Dash; 5] = [None, DASHED, DOTTED, Some([14.0, 4.0]), Some([3.0, 6.0])];

/// How many series of one colour and marker are easy to tell apart by their fill and dash.
pub const TREATMENTS: usize = 4;

/// How a line is drawn. Lengths are in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub colour: RGBColor,
    pub width: f64,
    pub dash: Dash,
}

impl Stroke {
    pub const BOUND: Self = Self::solid(INK, 1.5).dashed(DOTTED);
    pub const FRONTIER: Self = Self::solid(PALE, 7.0);
    pub const REFERENCE: Self = Self::thin(INK).dashed(DASHED);

    pub const fn solid(colour: RGBColor, width: f64) -> Self {
        let dash = None;
        Self {
            colour,
            width,
            dash,
        }
    }

    pub const fn thin(colour: RGBColor) -> Self {
        Self::solid(colour, 1.0)
    }

    const fn dashed(self, dash: Dash) -> Self {
        Self { dash, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub colour: RGBColor,
    pub fill: RGBColor,
    pub marker: Marker,
    pub stroke: Stroke,
    /// Which fill and dash tell it from the other series of its variant.
    treatment: usize,
}

impl Style {
    /// For a legend's entry that stands for several variants.
    pub const NEUTRAL: Self = Self::new(GREY, Marker::Circle);
    pub const BASELINE: Self = Self::line(Stroke::solid(rgb(0x999999), 1.5).dashed(DASHED));

    const fn new(colour: RGBColor, marker: Marker) -> Self {
        Self {
            colour,
            fill: colour,
            marker,
            stroke: Stroke::solid(colour, 1.5),
            treatment: 0,
        }
    }

    /// A line with no marker.
    pub const fn line(stroke: Stroke) -> Self {
        let plain = Self::new(stroke.colour, Marker::None);
        Self { stroke, ..plain }
    }

    /// An outside variant hashes its name. The lists of colours and markers have coprime lengths,
    /// so every pairing can come up.
    pub fn of_variant(name: &str) -> Self {
        let hash = (name.bytes()).fold(0, |hash, byte| (hash * 257 + usize::from(byte)) % 65_521);
        let (colour, marker) = match VARIANT_COLOURS.iter().position(|it| it.0 == name) {
            Some(position) => (VARIANT_COLOURS[position].1, position),
            None => (OUTSIDE_COLOURS[hash % OUTSIDE_COLOURS.len()], hash),
        };
        Self::new(rgb(colour), MARKERS[marker % MARKERS.len()])
    }

    /// The style of series `index` of `count` that are not variants.
    pub fn on_ramp(index: usize, count: usize) -> Self {
        let at = (index * (RAMP.len() - 1)) as f64 / (count.max(2) - 1) as f64;
        let (from, to) = (RAMP[at.floor() as usize], RAMP[at.ceil() as usize]);
        let colour = mix(rgb(from), rgb(to), at.fract());
        Self::new(colour, MARKERS[index % MARKERS.len()])
    }

    /// The same colour and marker with the fill and dash numbered `treatment`.
    pub fn treated(self, treatment: usize) -> Self {
        let (light, dark) = (mix(self.colour, WHITE, 0.55), mix(self.colour, INK, 0.75));
        let fills: [_; TREATMENTS] = [self.colour, WHITE, light, dark];
        Self {
            fill: fills[treatment % TREATMENTS],
            stroke: self.stroke.dashed(DASHES[treatment % DASHES.len()]),
            treatment,
            ..self
        }
    }

    /// The same fill and dash with no variant's colour or marker.
    pub fn neutral(self) -> Self {
        Self::NEUTRAL.treated(self.treatment)
    }

    /// A baseline is a bare line, but among dots it needs one too.
    pub fn with_marker(mut self) -> Self {
        if self.marker == Marker::None {
            self.marker = Marker::Circle;
        }
        self
    }

    /// The colour of a map's tile, pale enough to write on.
    pub fn tile(self) -> RGBColor {
        mix(self.colour, WHITE, 0.7)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    None,
    Circle,
    Polygon(Corners),
}

/// Corners spread evenly round a centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corners {
    count: usize,
    /// The share of a full turn from straight up to the first.
    turn: f64,
    /// The distances of the even and the odd corners, which differ in a star. They are chosen to
    /// make all shapes look as large as a circle of radius 1.
    radii: [f64; 2],
}

const fn polygon(count: usize, turn: f64, radii: [f64; 2]) -> Marker {
    Marker::Polygon(Corners { count, turn, radii })
}

impl Corners {
    /// Offsets right and down from the centre, ending on the first again.
    pub fn path(self) -> impl Iterator<Item = (f64, f64)> {
        (0..=self.count).map(move |index| {
            let (sin, cos) = (TAU * (self.turn + index as f64 / self.count as f64)).sin_cos();
            (self.radii[index % 2] * sin, -self.radii[index % 2] * cos)
        })
    }
}

const fn rgb(hex: u32) -> RGBColor {
    let [_, red, green, blue] = hex.to_be_bytes();
    RGBColor(red, green, blue)
}

fn mix(from: RGBColor, to: RGBColor, share: f64) -> RGBColor {
    let mix = |from, to| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}
