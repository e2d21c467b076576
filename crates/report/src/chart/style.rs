//! Colours, markers and dashes. A variant's depend on its name alone.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use bloomlab_runner::registry::Registry;
use plotters::style::RGBColor;

pub const INK: RGBColor = rgb(0x1A1A1A);
pub const GREY: RGBColor = rgb(0x666666);
pub const GRID: RGBColor = rgb(0xE6E6E6);
pub const WHITE: RGBColor = rgb(0xFFFFFF);

/// From the colour-blind-safe sets of Okabe and Ito and of Paul Tol, less their palest. No
/// sixteen colours are distinct to every eye, so markers tell the series apart too.
const COLOURS: [u32; 16] = [
    0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0x882255, 0xE69F00, 0x56B4E9, 0x999933, 0x332288,
    0x117733, 0x222222, 0xEE3377, 0x44AA99, 0xAA4499, 0x997700, 0x6699CC,
];

/// For outside variants, so that none passes for a built-in one.
const OUTSIDE_COLOURS: [u32; 7] = [
    0x004488, 0xDDAA33, 0xBB5566, 0x225555, 0x663333, 0x77AADD, 0x6F4C9B,
];

/// Viridis, for series that are not variants. It is ordered by lightness.
const RAMP: [u32; 5] = [0x440154, 0x3B528B, 0x21918C, 0x5EC962, 0xD8C219];

const MARKERS: [Marker; 13] = [
    Marker::Circle,
    Marker::regular(4, 0.125, 1.2),
    Marker::regular(3, 0.0, 1.35),
    Marker::regular(4, 0.0, 1.3),
    Marker::star(4, 0.0, 0.42),
    Marker::regular(3, 0.5, 1.35),
    Marker::star(5, 0.0, 0.48),
    Marker::regular(5, 0.0, 1.15),
    Marker::regular(3, 0.25, 1.35),
    Marker::regular(3, 0.75, 1.35),
    Marker::star(4, 0.125, 0.42),
    Marker::regular(6, 0.25, 1.1),
    Marker::star(6, 0.0, 0.55),
];

/// Lengths of dash and gap in pixels. Empty is a solid line.
pub type Dash = &'static [f64];
pub const SOLID: Dash = &[];
pub const DASHED: Dash = &[6.0, 3.5];
pub const DOTTED: Dash = &[2.0, 2.2];
const DASHES: [Dash; 5] = [SOLID, DASHED, DOTTED, &[9.0, 3.0, 1.5, 3.0], &[14.0, 4.0]];

/// How many series of one colour and marker are easy to tell apart by their fill and dash.
pub const TREATMENTS: usize = 4;

static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::builtin);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Style {
    pub colour: RGBColor,
    pub fill: RGBColor,
    pub marker: Marker,
    pub dash: Dash,
    treatment: usize,
}

impl Style {
    /// For a legend's entry that stands for several variants.
    pub const NEUTRAL: Self = Self::new(GREY, Marker::Circle);
    pub const BASELINE: Self = Self {
        dash: DASHED,
        ..Self::new(rgb(0x999999), Marker::None)
    };

    const fn new(colour: RGBColor, marker: Marker) -> Self {
        Self {
            colour,
            fill: colour,
            marker,
            dash: SOLID,
            treatment: 0,
        }
    }

    /// A line with no marker.
    pub const fn line(colour: RGBColor, dash: Dash) -> Self {
        Self {
            dash,
            ..Self::new(colour, Marker::None)
        }
    }

    /// Built-in variants take the colours and markers in the registry's order, and an outside
    /// variant hashes its name. The lists have coprime lengths, so every pairing can come up.
    pub fn of_variant(name: &str) -> Self {
        let hash = |hash: usize, byte| (hash * 257 + usize::from(byte)) % 65_521;
        let (colours, pairing) = match BUILT_IN.variants().iter().position(|it| it.name == name) {
            Some(position) => (&COLOURS[..], position),
            None => (&OUTSIDE_COLOURS[..], name.bytes().fold(0, hash)),
        };
        Self::new(
            rgb(colours[pairing % colours.len()]),
            MARKERS[pairing % MARKERS.len()],
        )
    }

    /// The style of series `index` of `count` that are not variants.
    pub fn of_step(index: usize, count: usize) -> Self {
        let at = (index * (RAMP.len() - 1)) as f64 / (count.max(2) - 1) as f64;
        let (from, to) = (RAMP[at.floor() as usize], RAMP[at.ceil() as usize]);
        Self::new(
            mix(rgb(from), rgb(to), at.fract()),
            MARKERS[index % MARKERS.len()],
        )
    }

    /// The same colour and marker with the fill and dash numbered `treatment`.
    pub fn treated(self, treatment: usize) -> Self {
        let fills: [_; TREATMENTS] = [
            self.colour,
            WHITE,
            self.tint(0.55),
            mix(self.colour, INK, 0.75),
        ];
        Self {
            fill: fills[treatment % TREATMENTS],
            dash: DASHES[treatment % DASHES.len()],
            treatment,
            ..self
        }
    }

    /// The same fill and dash with no variant's colour or marker.
    pub fn neutral(self) -> Self {
        Self::NEUTRAL.treated(self.treatment)
    }

    /// The colour with a share of white.
    pub fn tint(self, white: f64) -> RGBColor {
        mix(self.colour, WHITE, white)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    None,
    Circle,
    /// Corners on a circle, every second one pulled in to `waist`.
    Polygon {
        corners: usize,
        turn: f64,
        reach: f64,
        waist: f64,
    },
}

impl Marker {
    /// `reach` evens out how large the shapes look.
    const fn regular(corners: usize, turn: f64, reach: f64) -> Self {
        Self::Polygon {
            corners,
            turn,
            reach,
            waist: 1.0,
        }
    }

    const fn star(tips: usize, turn: f64, waist: f64) -> Self {
        Self::Polygon {
            corners: 2 * tips,
            turn,
            reach: 1.5,
            waist,
        }
    }

    /// A polygon's corners as offsets from its centre, for a radius of 1.
    pub fn corners(self) -> Vec<[f64; 2]> {
        let Self::Polygon {
            corners,
            turn,
            reach,
            waist,
        } = self
        else {
            return Vec::new();
        };
        let corner = |index: usize| {
            let (sin, cos) = (TAU * (turn + index as f64 / corners as f64)).sin_cos();
            let radius = if index % 2 == 1 { reach * waist } else { reach };
            [radius * sin, -radius * cos]
        };
        (0..corners).map(corner).collect()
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
