//! Timing one family, at one size and on one kind of key.

use anyhow::{Result, ensure};
use bloomlab::Size;
use bloomlab_keys::{KeyShape, KeySource, Side};
use bloomlab_runner::registry::{Call, Registry, Request};
use bloomlab_runner::timing::LookupBatch;

use super::entrant::{CALLS, Entrant, Feed, Operation, Timed};
use super::{Family, Tier};

/// Passes of lookups, spread over the rounds.
const LOOKUP_PASSES: u64 = 3;
/// As integers, 16 MiB: far more than the second-level cache.
const LOOKUPS: usize = 1 << 21;
/// URLs are some ten times as long.
const URL_LOOKUPS: usize = 1 << 19;
/// On a level field, our rate and memory are at most this many times the peer's.
const RATE_ALLOWANCE: f64 = 1.05;
const MEMORY_ALLOWANCE: f64 = 1.03;

#[derive(Clone, Copy, Debug)]
pub struct Contest {
    pub family: Family,
    pub peers: &'static [&'static str],
    pub tier: Tier,
    pub shape: KeyShape,
    /// Cells take turns at the two feeds, like the squares of a chessboard.
    pub parity: usize,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub contest: Contest,
    /// By operation.
    pub feeds: [Feed; 3],
    pub ours: Vec<Timed>,
    pub peers: Vec<Timed>,
    pub floor: Timed,
}

/// A filter, and its nanoseconds a key in one cell.
#[derive(Clone, Copy)]
pub struct Lap<'a> {
    pub filter: &'a Timed,
    pub nanoseconds: f64,
}

/// One cell of the grid.
pub struct Cell<'a> {
    pub outcome: &'a Outcome,
    pub operation: Operation,
    pub call: Call,
    pub ours: Lap<'a>,
    pub peer: Lap<'a>,
    pub floor: Lap<'a>,
}

impl Cell<'_> {
    pub fn ratio(&self) -> f64 {
        self.peer.nanoseconds / self.ours.nanoseconds
    }

    /// Whether our speed is not bought with errors or memory.
    pub fn is_level(&self) -> bool {
        is_level(self.ours.filter, self.peer.filter)
    }
}

fn is_level(ours: &Timed, peer: &Timed) -> bool {
    ours.rate <= RATE_ALLOWANCE * peer.rate
        && ours.bits_per_key <= MEMORY_ALLOWANCE * peer.bits_per_key
}

impl Outcome {
    /// Our batch calls meet each peer's faster call, and our one-key calls its one-key call.
    pub fn cell(&self, operation: Operation, call: Call) -> Cell<'_> {
        let lap = |filter, call| Lap {
            filter,
            nanoseconds: Timed::nanoseconds(filter, call, operation).median,
        };
        let quicker = |a: &Lap, b: &Lap| a.nanoseconds.total_cmp(&b.nanoseconds);
        // A C++ peer that is given our hash has its integers hashed ahead, a vector at a time.
        let is_one_key = |peer: &Timed| {
            !(peer.name.ends_with("-xxh3") && self.contest.shape == KeyShape::Random)
        };
        let peers = self
            .peers
            .iter()
            .flat_map(|peer| CALLS.map(|its_call| (peer, its_call)));
        let peers = peers.filter(|&(peer, its_call)| {
            call == Call::Batch || its_call == call && is_one_key(peer)
        });
        let peer = peers
            .map(|(peer, call)| lap(peer, call))
            .min_by(quicker)
            .expect("a peer");
        let level = self.ours.iter().filter(|ours| is_level(ours, peer.filter));
        let ours = level
            .map(|ours| lap(ours, call))
            .min_by(quicker)
            .unwrap_or(lap(&self.ours[0], call));
        Cell {
            outcome: self,
            operation,
            call,
            ours,
            peer,
            floor: lap(&self.floor, call),
        }
    }
}

impl Contest {
    /// `None` if none of its peers is registered.
    pub fn run(self, registry: &Registry) -> Result<Option<Outcome>> {
        let Tier {
            keys: count,
            rounds,
        } = self.tier;
        let request = Request::new(count, Size::Rate(self.family.rate));
        let peers = self
            .peers
            .iter()
            .filter_map(|name| registry.variant(name).ok());
        let mut entrants =
            Vec::from_iter(peers.map(|peer| Entrant::new(peer, request.clone(), false)));
        let peer_count = entrants.len();
        if peer_count == 0 {
            return Ok(None);
        }
        let (mut bits, mut is_built_once) = (0, false);
        for fielded in (self.family.ours)() {
            let variant = registry.variant(fielded.variant)?;
            let request = Request {
                options: fielded.options,
                size: fielded.rate.map_or(request.size, Size::Rate),
                ..request.clone()
            };
            (bits, is_built_once) = (
                variant.plan(&request)?.bits,
                variant.capabilities.built_once,
            );
            entrants.push(Entrant::new(variant, request, fielded.is_shared));
        }
        let floor = crate::peers::floor();
        entrants.push(Entrant::new(
            &floor,
            Request::new(count, Size::Bits(bits)),
            false,
        ));

        let mut feeds =
            [0, 1, 2].map(|operation| [Feed::Array, Feed::Cache][(self.parity + operation) % 2]);
        if is_built_once {
            // The peers can then build straight from the array.
            feeds[Operation::Insert as usize] = Feed::Array;
        }
        let lookups = if self.shape == KeyShape::Random {
            LOOKUPS
        } else {
            URL_LOOKUPS
        };
        let calls = if rounds == 1 {
            vec![None]
        } else {
            CALLS.map(Some).to_vec()
        };
        for round in 0..rounds {
            let keys = KeySource::Generated(self.shape).split(count, round)?;
            let members = keys.keys(Side::Members, 0..count);
            for &call in &calls {
                for entrant in &mut entrants {
                    entrant.build(&members, feeds[Operation::Insert as usize], call, round)?;
                }
            }
            drop(members);
            for pass in 0..LOOKUP_PASSES.div_ceil(rounds) {
                for (operation, hit_share) in [(Operation::Miss, 0.0), (Operation::Mixed, 0.5)] {
                    let (keys, is_member) =
                        keys.sample(count, hit_share, lookups, 2 * pass + operation as u64);
                    let mut batch = LookupBatch {
                        keys,
                        is_member,
                        call: Call::Batch,
                    };
                    for entrant in &mut entrants {
                        entrant.look_up(operation, &mut batch, feeds[operation as usize])?;
                    }
                }
            }
        }

        let mut peers = Vec::from_iter(entrants.into_iter().map(|entrant| entrant.timed));
        let floor = peers.pop().expect("just added");
        for timed in &peers {
            let shares = timed.huge_share.zip(floor.huge_share);
            ensure!(
                shares.is_none_or(|(its, ours)| (its - ours).abs() < 0.25),
                "{} did not get the same pages as the others ({shares:?} huge); run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                timed.name
            );
        }
        let ours = peers.split_off(peer_count);
        Ok(Some(Outcome {
            contest: self,
            feeds,
            ours,
            peers,
            floor,
        }))
    }
}
