//! The cuckoo filter's kernels for a chunk of keys, whose homes are worked out in vectors.

use super::bucket::{Bucket, SLOTS, Word};
use super::{Cuckoo, Home, NARROW_BITS};
use crate::kernel::batch::{CHUNK, outgrows_cache};
use crate::kernel::gather;
use crate::kernel::mix::reduce_in_lanes;
use crate::scratch::Buffer;

/// A table above this size is mostly in memory, where an eviction waits longest.
const MEMORY_BYTES: usize = 4 << 20;

impl Cuckoo {
    /// If both of a key's buckets are full, starts loading those that their keys could move to.
    #[inline(always)]
    fn prefetch_evictions<W: Word>(self, table: &[u8], indices: [u32; 2]) {
        let buckets = indices.map(
            #[inline(always)]
            |index| Bucket::<W>::read(self, table, index),
        );
        if buckets[0].is_full() & buckets[1].is_full() {
            for slot in 0..SLOTS {
                let alternate =
                    |side: usize| self.alternate(indices[side], buckets[side].fingerprint(slot));
                self.prefetch_buckets(table, alternate(0), alternate(1));
            }
        }
    }

    /// In stages, so that all but the loads are vector work.
    #[inline(always)]
    pub(super) fn contains_in_lanes(self, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let mut homes = Homes::new();
        let (fingerprints, [firsts, seconds]) = homes.of(self, digests);
        if self.width == 8 {
            let [mut first_room, mut second_room] = [const { Buffer::<u32, CHUNK>::new() }; 2];
            let [firsts, seconds] = gather::quads(
                table,
                [firsts, seconds],
                [first_room.scratch(), second_room.scratch()],
            );
            for ((answer, fingerprint), (&first, &second)) in answers
                .iter_mut()
                .zip(fingerprints)
                .zip(firsts.iter().zip(seconds))
            {
                let zero_bytes = |word: u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080;
                let wanted = fingerprint * 0x0101_0101;
                *answer = zero_bytes(first ^ wanted) | zero_bytes(second ^ wanted) != 0;
            }
            return;
        }
        let [mut bit_room, mut word_room] = [const { Buffer::<u64, CHUNK>::new() }; 2];
        answers.fill(false);
        for half in 0..self.width.div_ceil(NARROW_BITS) {
            let offset = u64::from(half * 2 * self.width);
            for buckets in [firsts, seconds] {
                let bits = &*bit_room
                    .scratch()
                    .map(buckets, |&bucket| self.first_bit(bucket) + offset);
                let words = gather::words::<8>(table, bits, word_room.scratch());
                let keys = fingerprints.iter().zip(words.iter().zip(bits));
                for (answer, (&fingerprint, (word, bit))) in answers.iter_mut().zip(keys) {
                    *answer |= self.matches(word >> (bit % 8), fingerprint) != 0;
                }
            }
        }
    }

    /// Counts the keys for which `update` holds, up to the first for which it does not if `STOP`.
    #[inline(always)]
    pub(super) fn update_chunk<W: Word, const STOP: bool>(
        self,
        table: &mut [u8],
        digests: &[u64],
        update: impl Fn(&mut [u8], Home) -> bool,
    ) -> usize {
        const AHEAD: usize = 48;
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
        let mut halfway = firsts.iter().zip(seconds).skip(AHEAD / 2).take(
            if STOP && table.len() > MEMORY_BYTES {
                CHUNK
            } else {
                0
            },
        );
        for ((&fingerprint, &first), &second) in fingerprints.iter().zip(firsts).zip(seconds) {
            if let Some((&first, &second)) = halfway.next() {
                self.prefetch_evictions::<W>(table, [first, second]);
            }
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
