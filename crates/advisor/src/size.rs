//! From any two of keys, rate and memory to the third, for every variant, by formula alone.

use std::f64::consts::LN_2;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use bloomlab::{MAX_BITS, MAX_CAPACITY, MAX_K, Plan, Size};
use bloomlab_keys::quantity::{ByteSize, Count};
use bloomlab_runner::registry::{Registry, Request, Variant};
use serde::Serialize;

use crate::fit;
use crate::overload::Overload;

/// The multiples of the planned keys at which the rate is given.
pub const OVERLOADS: [f64; 3] = [1.25, 1.5, 2.0];

/// A window's length does not change a filter's size. Given one, an expiring filter takes the
/// keys that come, where without one it would forget sooner.
const ANY_WINDOW: Duration = Duration::from_hours(24);

const LINE_BYTES: u64 = 64;

/// What is known. Two of the first four must be set.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Known {
    pub n: Option<u64>,
    pub fpr: Option<f64>,
    pub memory: Option<u64>,
    pub bits_per_key: Option<f64>,
    /// Probes a key, for the variants that have a choice.
    pub k: Option<u32>,
    /// The mean length of a key, for the variants that store keys; `None` for integers.
    pub key_bytes: Option<f64>,
}

/// Every variant, sized.
#[derive(Debug, Serialize)]
pub struct Sizes {
    pub given: Known,
    pub variants: Vec<Sized>,
    pub left_out: Vec<Unsized>,
    /// A classic filter as textbooks size it, if n and the rate are given.
    pub textbook: Option<Textbook>,
}

#[derive(Debug, Serialize)]
pub struct Sized {
    pub variant: &'static str,
    pub n: u64,
    /// `None` for a variant with no formula.
    pub fpr: Option<f64>,
    pub bytes: u64,
    /// The table's size in bits.
    pub m: u64,
    pub k: Option<u32>,
    pub bits_per_key: f64,
    pub peak_build_bytes: u64,
    pub overloads: [Overload; OVERLOADS.len()],
}

#[derive(Debug, Serialize)]
pub struct Unsized {
    pub variant: &'static str,
    pub reason: String,
}

/// `m = ceil(-n ln p / (ln 2)^2)` and `k = round(m/n ln 2)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Textbook {
    pub m: u64,
    pub k: u32,
    pub bytes: u64,
    /// Rounding k leaves it a little above the target.
    pub fpr: f64,
}

impl Textbook {
    pub fn new(n: u64, rate: f64) -> Self {
        let m = (n as f64 * -rate.ln() / (LN_2 * LN_2)).ceil();
        let k = (m / n as f64 * LN_2).round().max(1.0);
        Self {
            m: m as u64,
            k: k as u32,
            bytes: (m as u64).div_ceil(8),
            fpr: (1.0 - (-k * n as f64 / m).exp()).powf(k),
        }
    }
}

/// What is to be found.
#[derive(Clone, Copy)]
enum Unknown {
    Memory { n: u64, size: Size },
    Rate { n: u64, bytes: u64 },
    Keys { rate: f64, bytes: u64 },
}

impl Known {
    fn unknown(self) -> Result<Unknown> {
        ensure!(
            self.n.is_none_or(|n| (1..=MAX_CAPACITY).contains(&n)),
            "--n must be from 1 to {}",
            Count(MAX_CAPACITY)
        );
        ensure!(
            (self.memory).is_none_or(|bytes| (1..=MAX_BITS / 8).contains(&bytes)),
            "--memory must be from 1 byte to 1 TiB"
        );
        ensure!(
            self.k.is_none_or(|k| (1..=MAX_K).contains(&k)),
            "--k must be from 1 to {MAX_K}"
        );
        Ok(match (self.n, self.fpr, self.memory, self.bits_per_key) {
            (Some(n), Some(rate), None, None) => Unknown::Memory {
                n,
                size: Size::Rate(rate),
            },
            (Some(n), None, None, Some(bits)) => Unknown::Memory {
                n,
                size: Size::BitsPerKey(bits),
            },
            (Some(n), None, Some(bytes), None) => Unknown::Rate { n, bytes },
            (None, None, Some(bytes), Some(bits)) => Unknown::Rate {
                n: (((8 * bytes) as f64 / bits) as u64).max(1),
                bytes,
            },
            (None, Some(rate), Some(bytes), None) => Unknown::Keys { rate, bytes },
            (Some(_), Some(_), Some(_), None) => bail!(
                "give two of --n, --fpr and --memory, and the third follows; to find what meets \
                 all three, use `bloomlab advise`"
            ),
            _ => bail!(
                "give two of --n, --fpr and --memory, as in `bloomlab size --n 10M --fpr 1%`; \
                 --bits-per-key can stand for --fpr"
            ),
        })
    }

    fn request(self, variant: &Variant, n: u64, size: Size) -> Request {
        Request {
            k: self.k,
            mean_key_bytes: self.key_bytes,
            ..fit::request(variant, n, size, Some(ANY_WINDOW))
        }
    }

    fn solve(self, variant: &Variant, unknown: Unknown) -> Result<Sized> {
        let request = match unknown {
            Unknown::Memory { n, size } => self.request(variant, n, size),
            Unknown::Rate { n, bytes } => {
                // A table is rounded up to whole cache lines, and may have a few bytes after it.
                let requests = [0, 1, 2].map(|lines| {
                    let bits = 8 * bytes.saturating_sub(lines * LINE_BYTES);
                    self.request(variant, n, Size::Bits(bits))
                });
                let fits = |it: &&Request| variant.plan(it).is_ok_and(|it| it.bytes <= bytes);
                requests.iter().find(fits).unwrap_or(&requests[0]).clone()
            }
            Unknown::Keys { rate, bytes } => {
                let request = |n| self.request(variant, n, Size::Rate(rate));
                let least = variant.plan(&request(1))?.bytes;
                let fits = |n| variant.plan(&request(n)).is_ok_and(|it| it.bytes <= bytes);
                let most = fit::most_keys(fits);
                request(most.ok_or_else(|| anyhow!("one key needs {}", ByteSize(least)))?)
            }
        };
        let plan = variant.plan(&request)?;
        Ok(Sized::new(variant, &request, &plan))
    }
}

impl Sized {
    fn new(variant: &Variant, request: &Request, plan: &Plan) -> Self {
        let n = request.capacity;
        Self {
            variant: variant.name,
            n,
            fpr: plan.rate(n),
            bytes: plan.bytes,
            m: plan.bits,
            k: plan.k,
            bits_per_key: 8.0 * plan.bytes as f64 / n as f64,
            peak_build_bytes: plan.peak_build_bytes,
            overloads: OVERLOADS.map(|factor| Overload::of(variant, request, plan, factor)),
        }
    }
}

/// Sizes every variant of `registry`.
pub fn size(registry: &Registry, given: Known) -> Result<Sizes> {
    let unknown = given.unknown()?;
    let (mut variants, mut left_out) = (Vec::new(), Vec::new());
    for variant in registry.variants() {
        match given.solve(variant, unknown) {
            Ok(sized) => variants.push(sized),
            Err(error) => left_out.push(Unsized {
                variant: variant.name,
                reason: error.to_string(),
            }),
        }
    }
    let textbook = given.n.zip(given.fpr);
    Ok(Sizes {
        given,
        variants,
        left_out,
        textbook: textbook.map(|(n, rate)| Textbook::new(n, rate)),
    })
}
