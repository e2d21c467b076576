//! Each library variant's options, as specs give them and as Rust source writes them.

use bloomlab::prelude::*;

use crate::registry::{OptionKind, OptionSpec, Request, WINDOW};

/// A variant's options struct.
pub trait Settings: Default + PartialEq {
    const SPECS: &'static [OptionSpec];

    fn read(request: &Request) -> Self;

    /// An expression that makes these options.
    fn expression(&self) -> String;

    /// The expression, unless these are the defaults.
    fn source(&self) -> Option<String> {
        (*self != Self::default()).then(|| self.expression())
    }
}

/// An out-of-range count stays out of range, so that the library names the valid ones.
fn narrow(request: &Request, name: &str) -> Option<u32> {
    let count = request.options.count(name)?;
    Some(u32::try_from(count).unwrap_or(u32::MAX))
}

const fn spec(name: &'static str, kind: OptionKind, help: &'static str) -> OptionSpec {
    OptionSpec { name, help, kind }
}

impl Settings for () {
    const SPECS: &'static [OptionSpec] = &[];

    fn read(_: &Request) {}

    fn expression(&self) -> String {
        "()".into()
    }
}

impl Settings for ClassicOptions {
    const SPECS: &'static [OptionSpec] = &[spec(
        "index",
        OptionKind::Choice(&["default", "double", "independent"]),
        "default (one stepped 64-bit hash), double (one 128-bit hash) or independent (k hashes)",
    )];

    fn read(request: &Request) -> Self {
        let index = match request.options.choice("index") {
            Some("double") => IndexScheme::Double,
            Some("independent") => IndexScheme::Independent,
            _ => IndexScheme::default(),
        };
        Self { index }
    }

    fn expression(&self) -> String {
        format!("ClassicOptions {{ index: IndexScheme::{:?} }}", self.index)
    }
}

impl Settings for BlockedOptions {
    const SPECS: &'static [OptionSpec] = &[spec(
        "block_bits",
        OptionKind::Count,
        "64, 128, 256 or 512 (the default)",
    )];

    fn read(request: &Request) -> Self {
        let block_bits = narrow(request, "block_bits").unwrap_or(Self::default().block_bits);
        Self { block_bits }
    }

    fn expression(&self) -> String {
        format!("{self:?}")
    }
}

impl Settings for CuckooOptions {
    const SPECS: &'static [OptionSpec] = &[
        spec(
            "fingerprint_bits",
            OptionKind::Count,
            "7 to 30; by default the width that needs the least memory",
        ),
        spec(
            "max_load",
            OptionKind::Number,
            "the most that the table is filled at capacity; up to 0.95, the default",
        ),
    ];

    fn read(request: &Request) -> Self {
        Self {
            fingerprint_bits: narrow(request, "fingerprint_bits"),
            max_load: request
                .options
                .number("max_load")
                .unwrap_or(Self::default().max_load),
        }
    }

    fn expression(&self) -> String {
        format!("{self:?}")
    }
}

impl Settings for ScalableOptions {
    const SPECS: &'static [OptionSpec] = &[
        spec(
            "initial",
            OptionKind::Count,
            "the first layer's capacity, at most n; 1000 by default",
        ),
        spec(
            "growth",
            OptionKind::Number,
            "each layer's capacity over the last one's; 1.25 to 16, 2 by default",
        ),
        spec(
            "tightening",
            OptionKind::Number,
            "each layer's rate over the last one's; 0.5 to 0.99, 0.85 by default",
        ),
    ];

    /// Started at n, the filter would never grow, and a sweep would show only a blocked filter.
    fn read(request: &Request) -> Self {
        let (options, default) = (&request.options, Self::default());
        Self {
            initial: options.count("initial").or(Some(1000)),
            growth: options.number("growth").unwrap_or(default.growth),
            tightening: options.number("tightening").unwrap_or(default.tightening),
        }
    }

    fn expression(&self) -> String {
        format!("{self:?}")
    }
}

impl Settings for RotatingOptions {
    const SPECS: &'static [OptionSpec] = &[
        spec(
            "slices",
            OptionKind::Count,
            "the slices in a window; 1 to 63, 8 by default",
        ),
        spec(
            WINDOW,
            OptionKind::Duration,
            "the least time that a key is kept; by default the last n inserts",
        ),
        spec(
            "peak_per_slice",
            OptionKind::Count,
            "the most keys that one slice gets; by default an even share",
        ),
    ];

    fn read(request: &Request) -> Self {
        Self {
            slices: narrow(request, "slices").unwrap_or(Self::default().slices),
            window: request.options.duration(WINDOW),
            peak_per_slice: request.options.count("peak_per_slice"),
        }
    }

    fn expression(&self) -> String {
        let Self {
            slices,
            window,
            peak_per_slice,
        } = self;
        let window = match window {
            None => "None".to_owned(),
            Some(window) if window.subsec_nanos() == 0 => {
                format!("Some(std::time::Duration::from_secs({}))", window.as_secs())
            }
            Some(window) => format!(
                "Some(std::time::Duration::from_nanos({}))",
                window.as_nanos()
            ),
        };
        format!(
            "RotatingOptions {{ slices: {slices}, window: {window}, peak_per_slice: {peak_per_slice:?} }}"
        )
    }
}

impl Settings for ExactOptions {
    const SPECS: &'static [OptionSpec] = &[];

    fn read(request: &Request) -> Self {
        Self {
            mean_key_bytes: request.mean_key_bytes,
        }
    }

    fn expression(&self) -> String {
        format!("{self:?}")
    }
}
