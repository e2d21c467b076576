//! An experiment's TOML file. Every mistake is reported with its line before anything runs.

mod axis;
mod design;
mod population;
mod reader;

pub use bloomlab_results::spec::{Field, Spec};

pub(crate) use self::axis::SweepAxes;
pub use self::axis::{Axis, Level, MOST_CELLS};
pub use self::design::Design;
pub use self::population::Population;
pub(crate) use self::reader::Contents;
pub use self::reader::Reader;

/// The commented spec that `bloomlab new` writes.
pub const TEMPLATE: &str = include_str!("template.toml");
