//! A filter's times, and how they carry over from a trial's size to the question's.

use bloomlab::SimdLevel;
use bloomlab_results::machine::Machine;

/// Nanoseconds a key, hashing included.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    /// At the question's share of hits.
    pub lookup_ns: f64,
    /// From empty to full, with the build of a filter that is built once.
    pub insert_ns: f64,
    /// Zero unless keys are to be removed.
    pub remove_ns: f64,
}

impl Times {
    pub fn zip_with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            lookup_ns: combine(self.lookup_ns, other.lookup_ns),
            insert_ns: combine(self.insert_ns, other.insert_ns),
            remove_ns: combine(self.remove_ns, other.remove_ns),
        }
    }

    /// The filter's time for each lookup, when `keys_a_lookup` keys go in, and perhaps out again.
    pub fn for_each_lookup(self, keys_a_lookup: f64) -> f64 {
        self.lookup_ns + (self.insert_ns + self.remove_ns) * keys_a_lookup
    }
}

/// The last cache before memory.
#[derive(Clone, Copy, Debug)]
pub struct LastCache {
    pub bytes: u64,
}

impl LastCache {
    /// Where the system does not tell.
    const USUAL_BYTES: u64 = 32 << 20;
    /// A larger cache is shared by dozens of cores, and one of them does not get it all.
    const MOST_BYTES: u64 = 64 << 20;
    /// Below this share of misses, a trial says too little about memory to be scaled up from.
    const LEAST_TELLING_SHARE: f64 = 0.5;

    pub fn detect() -> Self {
        let caches = Machine::detect(SimdLevel::best()).caches;
        let bytes = caches.last().map_or(Self::USUAL_BYTES, |cache| cache.bytes);
        Self {
            bytes: bytes.min(Self::MOST_BYTES),
        }
    }

    /// The share of random probes into a table of `bytes` that go to memory.
    fn miss_share(self, bytes: u64) -> f64 {
        (1.0 - self.bytes as f64 / bytes as f64).max(0.0)
    }

    /// The time in a table of `real_bytes`, from that in a cached table and in one of
    /// `trial_bytes`: what the trial added is put down to its misses, and grows with their share.
    pub fn scale_up(self, cached_ns: f64, trial_ns: f64, trial_bytes: u64, real_bytes: u64) -> f64 {
        let seen = self.miss_share(trial_bytes).max(Self::LEAST_TELLING_SHARE);
        let more_misses = (self.miss_share(real_bytes) / seen - 1.0).max(0.0);
        trial_ns + (trial_ns - cached_ns).max(0.0) * more_misses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CACHE: LastCache = LastCache { bytes: 100 };

    #[test]
    fn time_grows_with_the_share_of_misses() {
        // 2 ns and 16 for each miss: 75% of probes miss in the trial, and 99% at full size.
        let scaled = CACHE.scale_up(2.0, 14.0, 400, 10_000);
        assert!((scaled - (2.0 + 0.99 * 16.0)).abs() < 1e-9, "{scaled}");
    }

    #[test]
    fn a_trial_at_full_size_is_left_as_it_is() {
        for bytes in [50, 120, 400] {
            assert_eq!(CACHE.scale_up(2.0, 14.0, bytes, bytes), 14.0);
        }
    }
}
