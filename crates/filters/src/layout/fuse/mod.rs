//! The binary fuse filter (Graf and Lemire, 2022): a key's fingerprint is the XOR of three slots
//! in three neighbouring segments.
//!
//! A lookup XORs those slots and compares. The build must find values that make this hold for every
//! key at once, which `peel` does. For any other key the XOR is random.

mod peel;

use super::solved::{self, Equations, Solves};
use super::{Layout, Params, Simd, Target, contains_each, vectors};
use crate::error::require;
use crate::kernel::batch::CHUNK;
use crate::kernel::mix::{reduce, reduce_in_lanes};
use crate::kernel::{gather, packed};
use crate::scratch::Buffer;
use crate::{Error, Usage};

const MAX_SEGMENT_BITS: u32 = 18;

/// The layout of a [`BinaryFuse`](crate::BinaryFuse) filter.
#[derive(Clone, Copy, Debug)]
pub struct Fuse {
    equations: Equations,
    /// The segments in which a key's first slot may lie. The table has two more.
    segments: u32,
    /// The log2 of a segment's slots.
    segment_bits: u32,
}

impl Fuse {
    fn checked(equations: Equations, segments: u64, segment_bits: u32) -> Result<Self, Error> {
        let slots = (segments + 2) << segment_bits;
        let expected = "under 2^32, which is about 3.8 billion keys";
        require(slots <= u32::MAX.into(), "the slot count", slots, expected)?;
        let segments = segments as u32;
        Ok(Self {
            equations,
            segments,
            segment_bits,
        })
    }

    fn slots(self) -> u32 {
        (self.segments + 2) << self.segment_bits
    }

    /// The three slots of a rehashed digest. The first rises with the hash.
    #[inline(always)]
    fn slots_of(self, hash: u64) -> [u32; 3] {
        self.slots_from(
            reduce(hash, (self.segments << self.segment_bits).into()) as u32,
            hash,
        )
    }

    /// The first of [`slots_of`](Self::slots_of), for a loop that is vectorised.
    #[inline(always)]
    fn first_slot(self, hash: u64) -> u32 {
        reduce_in_lanes(hash, self.segments << self.segment_bits) as u32
    }

    #[inline(always)]
    fn slots_from(self, first: u32, hash: u64) -> [u32; 3] {
        let length = 1 << self.segment_bits;
        [
            first,
            (first + length) ^ ((hash >> MAX_SEGMENT_BITS) as u32 & (length - 1)),
            (first + 2 * length) ^ (hash as u32 & (length - 1)),
        ]
    }

    #[inline(always)]
    fn first_bit(self, slot: u32) -> u64 {
        u64::from(slot) * u64::from(self.equations.width)
    }

    /// The XOR of three slots, in the low bits.
    #[inline(always)]
    fn sum(self, table: &[u8], [a, b, c]: [u32; 3]) -> u64 {
        if self.equations.width == 8 {
            return (table[a as usize] ^ table[b as usize] ^ table[c as usize]).into();
        }
        let slot = |slot| packed::bits_at(table, self.first_bit(slot));
        slot(a) ^ slot(b) ^ slot(c)
    }

    /// `body` of this layout, compiled apart for the common width of one byte.
    #[inline(always)]
    fn by_width<R>(mut self, body: impl FnOnce(Self) -> R + Copy) -> R {
        if self.equations.width != 8 {
            return body(self);
        }
        self.equations.width = 8;
        body(self)
    }

    /// In stages, so that all but the loads are vector work.
    #[inline(always)]
    fn contains_in_lanes(self, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        let mut hashes = Buffer::<u64, CHUNK>::new();
        let [mut a, mut b, mut c] = [const { Buffer::<u32, CHUNK>::new() }; 3];
        let hashes = &*hashes
            .scratch()
            .map(digests, |&digest| self.equations.rehash(digest));
        let a = &*a.scratch().map(hashes, |&hash| self.first_slot(hash));
        let b = &*b
            .scratch()
            .zip(a, hashes, |&first, &hash| self.slots_from(first, hash)[1]);
        let c = &*c
            .scratch()
            .zip(a, hashes, |&first, &hash| self.slots_from(first, hash)[2]);
        if self.equations.width == 8 {
            let mut room = Buffer::<u8, CHUNK>::new();
            let sums = gather::xor_of_bytes(table, [a, b, c], room.scratch());
            for ((answer, &hash), &sum) in answers.iter_mut().zip(hashes).zip(sums) {
                *answer = self.equations.agrees(hash, sum.into());
            }
            return;
        }
        let [mut sums, mut bits, mut words] = [const { Buffer::<u64, CHUNK>::new() }; 3];
        let sums = sums.scratch().generate(hashes.len(), |_| 0);
        for slots in [a, b, c] {
            let bits = &*bits.scratch().map(slots, |&slot| self.first_bit(slot));
            let words = gather::words::<8>(table, bits, words.scratch());
            for (sum, (word, bit)) in sums.iter_mut().zip(words.iter().zip(bits)) {
                *sum ^= word >> (bit % 8);
            }
        }
        for ((answer, &hash), &sum) in answers.iter_mut().zip(hashes).zip(&*sums) {
            *answer = self.equations.agrees(hash, sum);
        }
    }
}

impl Layout for Fuse {
    const NAME: &'static str = "fuse";
    const STAGED: bool = true;
    type Options = ();
    type Digest = u64;

    fn sized(target: Target, (): &()) -> Result<Self, Error> {
        solved::sized(target)
    }

    fn bits(&self) -> u64 {
        self.first_bit(self.slots())
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + packed::SLACK
    }

    fn rate(&self, keys: u64) -> f64 {
        self.equations.rate(keys)
    }

    fn usage(&self, _: &[u8], keys: u64, capacity: u64) -> Usage {
        Usage::counted(
            keys as f64 / f64::from(self.slots()),
            keys,
            self.rate(keys),
            capacity,
        )
    }

    fn params(&self) -> Vec<u64> {
        [
            &self.equations.params()[..],
            &[self.segments.into(), self.segment_bits.into()],
        ]
        .concat()
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        Self::checked(
            Equations::from_params(params)?,
            params.take("segment count", 1..=u32::MAX.into())?,
            params.take("segment size", 0..=MAX_SEGMENT_BITS)?,
        )
    }

    #[inline(always)]
    fn lines(&self, digest: u64, mut visit: impl FnMut(u64)) {
        for slot in self.slots_of(self.equations.rehash(digest)) {
            visit(self.first_bit(slot) / 8);
        }
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        let hash = self.equations.rehash(digest);
        self.by_width(
            #[inline(always)]
            |layout| {
                layout
                    .equations
                    .agrees(hash, layout.sum(table, layout.slots_of(hash)))
            },
        )
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        match vectors(simd) {
            Some(_) => self.contains_in_lanes(table, digests, answers),
            None => contains_each(self, simd, table, digests, answers),
        }
    }
}

impl Solves for Fuse {
    /// The constants are the paper's fit for three slots a key.
    fn attempt(keys: u64, width: u32, attempt: u32) -> Result<Self, Error> {
        let log = (keys.max(2) as f64).ln();
        let segment_bits = ((log / 3.33f64.ln() + 2.25) as u32).min(MAX_SEGMENT_BITS);
        let slots_a_key = (0.875 + 0.25 * 1e6f64.ln() / log).max(1.125) * solved::growth(attempt);
        let slots = (keys as f64 * slots_a_key).round() as u64;
        let segments = slots.div_ceil(1 << segment_bits).max(3) - 2;
        Self::checked(Equations::new(keys, width, attempt), segments, segment_bits)
    }

    fn width(&self) -> u32 {
        self.equations.width
    }

    fn working_bytes(&self, keys: u64) -> u64 {
        peel::working_bytes(*self, keys)
    }

    #[inline(always)]
    fn solve(&self, _: impl Simd, digests: &mut [u64], table: &mut [u8]) -> Result<bool, Error> {
        peel::solve(*self, digests, table)
    }
}
