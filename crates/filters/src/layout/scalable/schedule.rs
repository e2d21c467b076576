//! The capacity and rate of each layer of a scalable filter.

use super::Layer;
use crate::config::{Goal, Target};
use crate::error::require;
use crate::layout::Layout;
use crate::layout::blocked::{Blocked, BlockedOptions};
use crate::model::either;
use crate::model::sizing::last_holding;
use crate::{Error, MAX_CAPACITY};

crate::options! {
    /// The settings of a [`ScalableBloom`](crate::ScalableBloom).
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct ScalableOptions {
        /// The first layer's capacity, if it is to be under the filter's. Sweeps and commands start
        /// at 1000 by default.
        pub initial: Option<u64> = None,
        /// Each layer's capacity over the last one's, from 1.25 to 16; 2 by default. A larger factor
        /// gives fewer layers to probe, and more unused memory after each step.
        pub growth: f64 = 2.0,
        /// Each layer's rate over the last one's, from 0.5 to 0.99; 0.85 by default. A higher ratio
        /// spends more on the first layers and less on the later, larger ones.
        pub tightening: f64 = 0.85,
    }
}

/// The capacity and rate of every layer to come.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub initial: u64,
    pub growth: f64,
    pub tightening: f64,
    /// For all layers together.
    pub rate: f64,
}

impl Schedule {
    pub fn checked(self) -> Result<Self, Error> {
        let Self {
            initial,
            growth,
            tightening,
            rate,
        } = self;
        require(
            (1..=MAX_CAPACITY).contains(&initial),
            "initial",
            initial,
            "from 1 to 2^40",
        )?;
        require(
            (1.25..=16.0).contains(&growth),
            "growth",
            growth,
            "from 1.25 to 16",
        )?;
        require(
            (0.5..=0.99).contains(&tightening),
            "tightening",
            tightening,
            "from 0.5 to 0.99",
        )?;
        require(
            rate > 0.0 && rate < 1.0,
            "the rate",
            rate,
            "above 0 and below 1",
        )?;
        Ok(self)
    }

    pub fn new(target: Target, options: &ScalableOptions) -> Result<Self, Error> {
        let with_rate = |rate| Self {
            initial: options
                .initial
                .map_or(target.keys, |initial| initial.min(target.keys)),
            growth: options.growth,
            tightening: options.tightening,
            rate,
        };
        let budget = match target.goal {
            Goal::Rate(rate) => return with_rate(rate).checked(),
            Goal::Bits(bits) => bits,
        };
        // Rates from 0.999 down to 1e-12, in equal ratios.
        const STEPS: u64 = 1 << 20;
        let rate = |step: u64| 0.999 * (1e-12f64 / 0.999).powf(step as f64 / STEPS as f64);
        with_rate(rate(0)).checked()?;
        let fits = |step| {
            let bits = |layers: Vec<Layer>| layers.iter().map(|it| it.layout.bits()).sum::<u64>();
            with_rate(rate(step))
                .layers_for(target.keys)
                .is_ok_and(|layers| bits(layers) <= budget)
        };
        let strictest = last_holding(0, STEPS - 1, fits).ok_or_else(|| {
            Error::Unreachable(format!(
                "{budget} bits cannot hold the layers for {} keys",
                target.keys
            ))
        })?;
        Ok(with_rate(rate(strictest)))
    }

    /// The layers' rates are a geometric series that sums to the whole filter's.
    pub fn layer(self, index: usize) -> Result<Layer, Error> {
        let keys = (self.initial as f64 * self.growth.powi(index as i32)).ceil() as u64;
        let keys = keys.min(MAX_CAPACITY);
        let rate = self.rate * (1.0 - self.tightening) * self.tightening.powi(index as i32);
        let target = Target {
            keys,
            goal: Goal::Rate(rate),
            k: None,
        };
        let layout = Blocked::sized(target, &BlockedOptions::default())?;
        Ok(Layer {
            layout,
            capacity: keys,
            keys: 0,
        })
    }

    pub fn layers_for(self, keys: u64) -> Result<Vec<Layer>, Error> {
        let (mut layers, mut capacity) = (Vec::new(), 0);
        while capacity < keys {
            let layer = self.layer(layers.len())?;
            capacity += layer.capacity;
            layers.push(layer);
        }
        Ok(layers)
    }

    /// The rate once `keys` keys have gone in; 1 if the layers cannot grow that far.
    pub fn rate_with(self, keys: u64) -> f64 {
        let mut left = keys;
        self.layers_for(keys).map_or(1.0, |layers| {
            layers.iter().fold(0.0, |rate, layer| {
                // Keys that already look present are not stored again.
                let offered = (layer.capacity as f64 / (1.0 - rate)) as u64;
                let taken = offered.min(left);
                left -= taken;
                either(
                    rate,
                    layer
                        .layout
                        .rate((taken as f64 * (1.0 - rate)).round() as u64),
                )
            })
        })
    }
}
