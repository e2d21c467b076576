//! Timing one family, at one size and on one kind of key.

use anyhow::{Result, ensure};
use bloomlab::Size;
use bloomlab_keys::{KeyShape, KeySource, Side};
use bloomlab_runner::registry::{Call, OptionValue, Registry, Request, Variant};
use bloomlab_runner::timing::{self, Spread};
use bloomlab_runner::trial::{Replica, Trial};

use super::{Family, Scale};

const TARGET_RATE: f64 = 0.01;
/// A peer whose rate is this close to the target has met it.
const RATE_TOLERANCE: f64 = 0.05;
/// Speed bought with more memory than this does not count.
const MEMORY_ALLOWANCE: f64 = 1.03;
const RATE_PROBES: u64 = 4_000_000;
/// Passes of about 260,000 lookups each, spread over the rounds.
const LOOKUP_PASSES: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Contest {
    pub family: Family,
    pub scale: Scale,
    pub shape: KeyShape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Insert,
    Miss,
    Mixed,
}

impl Operation {
    pub const ALL: [Self; 3] = [Self::Insert, Self::Miss, Self::Mixed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Miss => "all misses",
            Self::Mixed => "half hits",
        }
    }
}

/// The measurements of one filter through one interface.
#[derive(Clone, Debug)]
pub struct Timed {
    pub name: &'static str,
    pub call: Call,
    pub rate: f64,
    pub bits_per_key: f64,
    samples: [Vec<f64>; 3],
}

impl Timed {
    pub fn nanoseconds(&self, operation: Operation) -> Spread {
        Spread::of(self.samples[operation as usize].iter().copied()).expect("at least one round")
    }
}

/// A peer, and our filter at the peer's rate, each through both interfaces.
#[derive(Clone, Debug)]
pub struct Pairing {
    pub peer: Vec<Timed>,
    pub ours: Vec<Timed>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub contest: Contest,
    pub pairings: Vec<Pairing>,
    pub floor: Vec<Timed>,
}

/// One cell of the grid.
pub struct Comparison<'a> {
    pub ours: &'a Timed,
    pub peer: &'a Timed,
    pub floor: &'a Timed,
}

impl Outcome {
    /// Our batch calls meet each peer's fastest interface. Our one-key calls meet those of the
    /// Rust peers, or Boost's where there is no other.
    pub fn compare(&self, operation: Operation, call: Call) -> Option<Comparison<'_>> {
        let is_rust = |timed: &Timed| !timed.name.starts_with("boost");
        let any_rust = self
            .pairings
            .iter()
            .any(|pairing| is_rust(&pairing.peer[0]));
        let competes =
            |peer: &Timed| call == Call::Batch || peer.call == call && (is_rust(peer) || !any_rust);
        let time = |timed: &Timed| timed.nanoseconds(operation).median;
        let (pairing, peer) = (self.pairings.iter())
            .flat_map(|pairing| pairing.peer.iter().map(move |peer| (pairing, peer)))
            .filter(|(_, peer)| competes(peer))
            .min_by(|(_, a), (_, b)| time(a).total_cmp(&time(b)))?;
        let through = |timed: &&Timed| timed.call == call;
        Some(Comparison {
            ours: pairing.ours.iter().find(through)?,
            peer,
            floor: self.floor.iter().find(through)?,
        })
    }
}

struct Entrant<'a> {
    trial: Trial<'a>,
    replica: Option<Replica>,
    timed: Timed,
}

impl<'a> Entrant<'a> {
    /// Builds the filter afresh, timing its inserts. The first build gives its rate and memory.
    fn build(&mut self, round: u64) -> Result<()> {
        self.replica = None;
        let (replica, nanoseconds) = timing::time_inserts(&self.trial, round)?;
        self.timed.samples[Operation::Insert as usize].push(nanoseconds);
        if round == 0 {
            let false_positives = replica.count_present(Side::Absent, 0..RATE_PROBES, Call::Batch);
            self.timed.rate = false_positives as f64 / RATE_PROBES as f64;
            self.timed.bits_per_key = bits_per_key(&self.trial, replica.filter.bytes())?;
        }
        self.replica = Some(replica);
        Ok(())
    }

    fn look_up(&mut self, pass: u64) -> Result<()> {
        let replica = self.replica.as_ref().expect("built first");
        for (operation, hit_share) in [(Operation::Miss, 0.0), (Operation::Mixed, 0.5)] {
            let nanoseconds = timing::time_lookup_pass(&self.trial, replica, hit_share, pass)?;
            self.timed.samples[operation as usize].push(nanoseconds);
        }
        Ok(())
    }
}

/// A filter that grows does so in jumps, so its memory is averaged over a doubling.
fn bits_per_key(trial: &Trial, bytes: u64) -> Result<f64> {
    const POINTS: u32 = 32;
    if !trial.variant.capabilities.grow {
        return Ok(8.0 * bytes as f64 / trial.members as f64);
    }
    let at = |point: u32| {
        let keys = trial.members as f64 * (f64::from(point) / f64::from(POINTS)).exp2();
        let request = Request {
            capacity: keys as u64,
            ..trial.request.clone()
        };
        anyhow::Ok(trial.variant.plan(&request)?.bits as f64 / keys / f64::from(POINTS))
    };
    (0..POINTS).map(at).sum()
}

impl Contest {
    /// `None` if no peer of the family is registered.
    pub fn run(self, registry: &Registry) -> Result<Option<Outcome>> {
        let ours = registry.variant(self.family.ours)?;
        let floor = crate::peers::floor();
        let at_target = Request::new(self.scale.keys, Size::Rate(TARGET_RATE));

        // Groups of entrants: each peer followed by our match for it, and last the floor.
        let mut groups = Vec::new();
        for peer in self
            .family
            .peers
            .iter()
            .filter_map(|name| registry.variant(name).ok())
        {
            let entrants = self.enter(peer, &at_target)?;
            let matched = matching(ours, &at_target, &entrants[0].timed)?;
            groups.extend([entrants, self.enter(ours, &matched)?]);
        }
        let Some(first_of_ours) = groups.get(1).map(|group| &group[0].trial) else {
            return Ok(None);
        };
        let equal_table = Request::new(self.scale.keys, Size::Bits(first_of_ours.plan()?.bits));
        groups.push(self.enter(&floor, &equal_table)?);

        let passes_a_round = LOOKUP_PASSES.div_ceil(self.scale.rounds);
        for round in 0..self.scale.rounds {
            if round > 0 {
                groups
                    .iter_mut()
                    .flatten()
                    .try_for_each(|entrant| entrant.build(round))?;
            }
            for pass in round * passes_a_round..(round + 1) * passes_a_round {
                groups
                    .iter_mut()
                    .flatten()
                    .try_for_each(|entrant| entrant.look_up(pass))?;
            }
        }

        let timed =
            |group: &Vec<Entrant>| group.iter().map(|entrant| entrant.timed.clone()).collect();
        let (pairs, floor) = groups.as_chunks::<2>();
        let pairings = pairs.iter().map(|[peer, ours]| Pairing {
            peer: timed(peer),
            ours: timed(ours),
        });
        Ok(Some(Outcome {
            contest: self,
            pairings: pairings.collect(),
            floor: timed(&floor[0]),
        }))
    }

    /// The variant through each interface, built once.
    fn enter<'a>(self, variant: &'a Variant, request: &Request) -> Result<Vec<Entrant<'a>>> {
        // A peer that hashes for itself has only its one-key calls.
        let calls = match variant.capabilities.own_hash {
            Some(_) => &[Call::Single][..],
            None => &[Call::Batch, Call::Single],
        };
        let enter = |&call| {
            let trial = Trial {
                call,
                ..Trial::new(variant, request.clone(), KeySource::Generated(self.shape))
            };
            let timed = Timed {
                name: variant.name,
                call,
                rate: 0.0,
                bits_per_key: 0.0,
                samples: Default::default(),
            };
            let mut entrant = Entrant {
                trial,
                replica: None,
                timed,
            };
            entrant.build(0).map(|()| entrant)
        };
        calls.iter().map(enter).collect()
    }
}

/// The request that gives our filter the rate that `peer` measured.
fn matching(ours: &Variant, at_target: &Request, peer: &Timed) -> Result<Request> {
    let mut request = at_target.clone();
    let keys = request.capacity;
    if (peer.rate / TARGET_RATE - 1.0).abs() > RATE_TOLERANCE {
        ensure!(peer.rate > 0.0, "{} gave no false positive", peer.name);
        // The allowance keeps sampling error from costing a whole fingerprint bit.
        let mut target = peer.rate * 1.02;
        // A filter that grows is below its target until it has very many layers.
        for _ in 0..if ours.capabilities.grow { 4 } else { 0 } {
            let plan = ours.plan(&Request {
                size: Size::Rate(target),
                ..request.clone()
            })?;
            target *= plan.rate(keys).map_or(1.0, |rate| peer.rate / rate);
        }
        request.size = Size::Rate(target);
    }
    // A peer that rounds its table up to a power of two inserts into an emptier one, so ours is
    // given the same memory.
    if let Ok(option) = ours.option("max_load") {
        let budget = MEMORY_ALLOWANCE * peer.bits_per_key * keys as f64;
        let at_load = |percent: u32| Request {
            options: request
                .options
                .clone()
                .with(option.name, OptionValue::Number(f64::from(percent) / 100.0)),
            ..request.clone()
        };
        let fits = |request: &Request| {
            ours.plan(request)
                .is_ok_and(|plan| plan.bits as f64 <= budget)
        };
        request = (50..95).map(at_load).find(fits).unwrap_or(request);
    }
    Ok(request)
}
