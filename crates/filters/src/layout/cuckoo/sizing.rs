//! Choosing a cuckoo filter's fingerprint width and bucket count.

use super::bucket::SLOTS;
use super::{Cuckoo, CuckooOptions, FINGERPRINT_BITS};
use crate::Error;
use crate::config::{Goal, Target};
use crate::error::require;
use crate::layout::Layout;
use crate::model::sizing::{smallest, unreachable_rate};

/// Inserts start to fail near 0.97, and slow sharply before that.
pub const MAX_LOAD: f64 = 0.95;
/// Tables are sized in pairs of buckets, since in an even table a key's two buckets always differ.
const SLOTS_A_PAIR: u64 = 2 * SLOTS as u64;
const MAX_PAIRS: u64 = u32::MAX as u64 / 2;

/// The pairs of buckets that are sure to accept `keys` keys. A small table fills unevenly, so it
/// keeps spare slots to hold the chance of a refusal near 1e-7.
fn pairs_to_hold(keys: u64, max_load: f64) -> u64 {
    let keys = keys as f64;
    let small_table = keys / 0.965 + 3.0 * keys.sqrt() + 8.0;
    ((keys / max_load).max(small_table) / SLOTS_A_PAIR as f64).ceil() as u64
}

pub fn layout(
    Target { keys, goal, .. }: Target,
    options: &CuckooOptions,
    stamp_bits: u32,
) -> Result<Cuckoo, Error> {
    let &CuckooOptions {
        fingerprint_bits,
        max_load,
    } = options;
    let valid = max_load > 0.0 && max_load <= MAX_LOAD;
    require(valid, "max_load", max_load, "above 0 and at most 0.95")?;
    let widths = match fingerprint_bits {
        Some(bits) => {
            let valid = FINGERPRINT_BITS.contains(&bits);
            require(valid, "fingerprint_bits", bits, "from 7 to 30")?;
            bits..=bits
        }
        None => *FINGERPRINT_BITS.start()..=FINGERPRINT_BITS.end() - stamp_bits,
    };
    let least = pairs_to_hold(keys, max_load);
    require(
        least <= MAX_PAIRS,
        "the capacity",
        keys,
        "small enough for 2^32 buckets",
    )?;
    let table = |pairs: u64, width| Cuckoo::with_stamps(2 * pairs as u32, width, stamp_bits);

    match goal {
        Goal::Bits(bits) => {
            let room = (bits / (least * SLOTS_A_PAIR)).saturating_sub(stamp_bits.into());
            let width = room.min((*widths.end()).into()) as u32;
            if width < *widths.start() {
                let needed = table(least, *widths.start()).bits();
                return Err(Error::Unreachable(format!(
                    "a cuckoo filter for {keys} keys needs at least {needed} bits, {:.1} a key",
                    needed as f64 / keys as f64
                )));
            }
            let pairs = bits / (SLOTS_A_PAIR * u64::from(width + stamp_bits));
            Ok(table(pairs.min(MAX_PAIRS), width))
        }
        Goal::Rate(limit) => {
            let meets = |&width: &u32| table(least, width).rate(keys) <= limit;
            let enough = widths.clone().find(meets);
            // One bit fewer in a slightly emptier table can be smaller still.
            let fewer = enough.map_or(*widths.end(), |width| width - 1);
            // Left to choose, a table mostly empty is not what anyone asked for.
            let most = if fingerprint_bits.is_some() {
                MAX_PAIRS
            } else {
                MAX_PAIRS.min(2 * least)
            };
            let emptier = widths
                .contains(&fewer)
                .then(|| smallest(least, most, limit, |pairs| table(pairs, fewer).rate(keys)))
                .flatten()
                .map(|pairs| table(pairs.max(least), fewer));
            (enough
                .map(|width| table(least, width))
                .into_iter()
                .chain(emptier))
            .min_by_key(Cuckoo::bits)
            .ok_or_else(|| unreachable_rate(limit, keys, table(most, fewer).rate(keys)))
        }
    }
}
