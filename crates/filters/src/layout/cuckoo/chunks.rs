//! The cuckoo filter's kernels for a chunk of keys, whose homes are worked out in vectors.

use super::{Cuckoo, Home, NARROW_BITS};
use crate::kernel::batch::{CHUNK, outgrows_cache};
use crate::kernel::gather;
use crate::kernel::mix::reduce_in_lanes;
use crate::scratch::Buffer;

impl Cuckoo {
    /// In stages, so that all but the loads are vector work.
    #[inline(always)]
    pub(super) fn contains_in_lanes(self, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let mut homes = Homes::new();
        let (fingerprints, [firsts, seconds]) = homes.of(self, digests);
        let [mut bit_room, mut word_room] = [const { Buffer::<u64, CHUNK>::new() }; 2];
        answers.fill(false);
        for half in 0..self.width.div_ceil(NARROW_BITS) {
            let offset = u64::from(half * 2 * self.width);
            for buckets in [firsts, seconds] {
                let bits = &*bit_room
                    .scratch()
                    .map(buckets, |&bucket| self.first_bit(bucket) + offset);
                let words = gather::words(table, bits, word_room.scratch());
                let keys = fingerprints.iter().zip(words.iter().zip(bits));
                for (answer, (&fingerprint, (word, bit))) in answers.iter_mut().zip(keys) {
                    *answer |= self.matches(word >> (bit % 8), fingerprint) != 0;
                }
            }
        }
    }

    /// Counts the keys for which `update` holds, up to the first for which it does not if `STOP`.
    #[inline(always)]
    pub(super) fn update_chunk<const STOP: bool>(
        self,
        table: &mut [u8],
        digests: &[u64],
        update: impl Fn(&mut [u8], Home) -> bool,
    ) -> usize {
        const AHEAD: usize = 32;
        let mut homes = Homes::new();
        let (fingerprints, [firsts, seconds]) = homes.of(self, digests);
        let mut ahead =
            firsts
                .iter()
                .zip(seconds)
                .take(if outgrows_cache(table) { CHUNK } else { 0 });
        for (&first, &second) in ahead.by_ref().take(AHEAD) {
            self.prefetch_buckets(table, first, second);
        }
        let mut count = 0;
        for ((&fingerprint, &first), &second) in fingerprints.iter().zip(firsts).zip(seconds) {
            if let Some((&first, &second)) = ahead.next() {
                self.prefetch_buckets(table, first, second);
            }
            if update(
                table,
                Home {
                    fingerprint,
                    first,
                    second,
                },
            ) {
                count += 1;
            } else if STOP {
                break;
            }
        }
        count
    }
}

/// Room for the homes of a chunk, one array for each field.
struct Homes([Buffer<u32, CHUNK>; 3]);

impl Homes {
    #[inline(always)]
    fn new() -> Self {
        Self([const { Buffer::new() }; 3])
    }

    /// The fingerprints, and the two buckets, of `digests`.
    #[inline(always)]
    fn of(&mut self, layout: Cuckoo, digests: &[u64]) -> (&[u32], [&[u32]; 2]) {
        let home =
            move |&digest: &u64| layout.home_from(digest, reduce_in_lanes(digest, layout.buckets));
        let [fingerprints, firsts, seconds] = &mut self.0;
        let fingerprints = &*fingerprints
            .scratch()
            .map(digests, |digest| home(digest).fingerprint);
        let firsts = &*firsts.scratch().map(digests, |digest| home(digest).first);
        let seconds = seconds
            .scratch()
            .zip(firsts, fingerprints, |&first, &fingerprint| {
                layout.alternate(first, fingerprint)
            });
        (fingerprints, [firsts, seconds])
    }
}
