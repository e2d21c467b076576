//! The cuckoo filter: a short fingerprint of each key, in one of two buckets of four.
//!
//! A lookup compares the fingerprint with both buckets. An insert takes the emptier one, and if both
//! are full it moves other fingerprints to their own second buckets, which it can work out from the
//! fingerprint alone. A remove takes one copy out.

mod bucket;
mod chunks;
mod eviction;
mod sizing;
pub(super) mod stamped;

use self::bucket::{Bucket, SLOTS};
use super::{Inserts, Layout, Params, Removes, Simd, Target, contains_each, vectors};
use crate::kernel::mix::{low_bits, reduce};
use crate::kernel::packed;
use crate::model::with_hash_floor;
use crate::{Error, Full, Inserted, Usage};

/// With fewer bits, nine keys too often share a fingerprint and both buckets, and cannot all fit.
/// With more, two slots no longer fit in one unaligned word.
const FINGERPRINT_BITS: std::ops::RangeInclusive<u32> = 7..=30;
/// Up to this width a whole bucket fits in one unaligned word.
const NARROW_BITS: u32 = 16;

crate::options! {
    /// The settings of a [`Cuckoo`](crate::Cuckoo) filter.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct CuckooOptions {
        /// From 7 to 30; by default the width that needs the least memory.
        pub fingerprint_bits: Option<u32> = None,
        /// The most that the table is filled at capacity, up to the default of 0.95. An emptier table
        /// inserts faster.
        pub max_load: f64 = sizing::MAX_LOAD,
    }
}

/// The layout of a [`Cuckoo`](crate::Cuckoo) filter.
#[derive(Clone, Copy, Debug)]
pub struct Cuckoo {
    buckets: u32,
    /// A slot's bits.
    width: u32,
    /// Those of them that hold the fingerprint: all, unless the table is `Stamped`.
    fingerprint_mask: u32,
    /// The lowest bit of each slot that one word holds.
    slot_ones: u64,
}

/// Where a key may be.
#[derive(Clone, Copy)]
struct Home {
    fingerprint: u32,
    first: u32,
    second: u32,
}

/// Runs `$body` with `$word` the narrowest integer that holds a bucket.
macro_rules! with_word {
    ($layout:expr, $word:ident => $body:expr) => {
        if $layout.width == 8 {
            type $word = u32;
            $body
        } else if $layout.width <= NARROW_BITS {
            type $word = u64;
            $body
        } else {
            type $word = u128;
            $body
        }
    };
}
use with_word;

impl Cuckoo {
    fn new(buckets: u32, width: u32) -> Self {
        let slots_a_word = if width <= NARROW_BITS { 4 } else { 2 };
        let slot_ones = (0..slots_a_word).map(|slot| 1 << (slot * width)).sum();
        Self {
            buckets,
            width,
            slot_ones,
            fingerprint_mask: low_bits(width) as u32,
        }
    }

    /// A table whose slots have `stamp_bits` above each fingerprint.
    fn with_stamps(buckets: u32, fingerprint_bits: u32, stamp_bits: u32) -> Self {
        let fingerprint_mask = low_bits(fingerprint_bits) as u32;
        Self {
            fingerprint_mask,
            ..Self::new(buckets, fingerprint_bits + stamp_bits)
        }
    }

    /// The same layout. If `W` is a bucket of four whole bytes, the compiler then knows its width.
    #[inline(always)]
    fn for_word<W: bucket::Word>(self) -> Self {
        match W::BITS {
            32 => Self {
                width: 8,
                slot_ones: 0x0101_0101,
                fingerprint_mask: 0xff,
                ..self
            },
            _ => self,
        }
    }

    #[inline(always)]
    fn home_from(self, digest: u64, first: u64) -> Home {
        // Zero marks an empty slot, so fingerprints run from 1.
        let values = self.fingerprint_mask;
        let fingerprint = ((u64::from(digest as u32) * u64::from(values)) >> 32) as u32 + 1;
        let first = first as u32;
        Home {
            fingerprint,
            first,
            second: self.alternate(first, fingerprint),
        }
    }

    #[inline(always)]
    fn home(self, digest: u64) -> Home {
        self.home_from(digest, reduce(digest, self.buckets.into()))
    }

    /// A key's other bucket. Its two buckets sum to a hash of the fingerprint, which, unlike the
    /// usual XOR, leads back at any table size. In an even table the sum is odd, so they differ.
    #[inline(always)]
    fn alternate(self, bucket: u32, fingerprint: u32) -> u32 {
        let scrambled = fingerprint.wrapping_mul(0x9e37_79b1);
        let scrambled = (scrambled ^ scrambled >> 15).wrapping_mul(0x85eb_ca77);
        let sum =
            ((u64::from(scrambled) * u64::from(self.buckets)) >> 32) as u32 | !self.buckets & 1;
        let wrap = std::hint::select_unpredictable(sum < bucket, self.buckets, 0);
        sum.wrapping_sub(bucket).wrapping_add(wrap)
    }

    #[inline(always)]
    fn first_bit(self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(SLOTS * self.width)
    }

    /// Non-zero if a slot of `word` holds `fingerprint`. The bits set above a true match may be
    /// false, so this cannot tell which slot.
    #[inline(always)]
    fn matches(self, word: u64, fingerprint: u32) -> u64 {
        let difference = word ^ self.slot_ones.wrapping_mul(fingerprint.into());
        difference.wrapping_sub(self.slot_ones) & !difference & self.slot_ones << (self.width - 1)
    }

    /// Only the bits of `compared` count, in each word of slots.
    #[inline(always)]
    fn holds(self, table: &[u8], home: Home, compared: u64) -> bool {
        let (first, second) = (self.first_bit(home.first), self.first_bit(home.second));
        let matches = |bit| self.matches(packed::bits_at(table, bit) & compared, home.fingerprint);
        let mut found = matches(first) | matches(second);
        if self.width > NARROW_BITS {
            let half = u64::from(2 * self.width);
            found |= matches(first + half) | matches(second + half);
        }
        found != 0
    }

    /// Puts a key in the emptier of its buckets, which puts off evictions.
    #[inline(always)]
    fn place<W: bucket::Word>(self, table: &mut [u8], home: Home) -> bool {
        let (first, second) = Bucket::<W>::of(self, table, home);
        if first.is_full() & second.is_full() {
            return eviction::make_room::<W>(self, table, home.fingerprint, home.first);
        }
        first.push_to_emptier(second, table, home.fingerprint);
        true
    }

    #[inline(always)]
    fn unplace<W: bucket::Word>(self, table: &mut [u8], home: Home) -> bool {
        let (first, second) = Bucket::<W>::of(self, table, home);
        first.remove_from_either(second, table, home.fingerprint)
    }

    #[inline(always)]
    fn prefetch_buckets(self, table: &[u8], first: u32, second: u32) {
        self.lines_of([first, second], |offset| packed::prefetch(table, offset));
    }

    /// A bucket that is not four whole bytes may reach into the next line.
    #[inline(always)]
    fn lines_of(self, buckets: [u32; 2], mut visit: impl FnMut(u64)) {
        for start in buckets.map(
            #[inline(always)]
            |bucket| self.first_bit(bucket) / 8,
        ) {
            visit(start);
            if self.width != 8 {
                visit(start + if self.width <= NARROW_BITS { 7 } else { 15 });
            }
        }
    }
}

impl Layout for Cuckoo {
    const NAME: &'static str = "cuckoo";
    const STAGED: bool = true;
    type Options = CuckooOptions;
    type Digest = u64;

    fn sized(target: Target, options: &CuckooOptions) -> Result<Self, Error> {
        sizing::layout(target, options, 0)
    }

    fn bits(&self) -> u64 {
        self.first_bit(self.buckets)
    }

    fn table_bytes(&self) -> u64 {
        self.bits().div_ceil(8) + size_of::<u128>() as u64
    }

    /// The chance that some key has the query's fingerprint and pair of buckets.
    fn rate(&self, keys: u64) -> f64 {
        let keys = keys.min(u64::from(self.buckets) * u64::from(SLOTS));
        let homes = (f64::from(self.buckets) / 2.0).max(1.0) * f64::from(self.fingerprint_mask);
        with_hash_floor(-(keys as f64 * (-1.0 / homes).ln_1p()).exp_m1(), keys)
    }

    fn usage(&self, _: &[u8], inserts: u64, capacity: u64) -> Usage {
        let load = inserts as f64 / (f64::from(self.buckets) * f64::from(SLOTS));
        Usage::counted(load, inserts, self.rate(inserts), capacity)
    }

    fn params(&self) -> Vec<u64> {
        vec![self.buckets.into(), self.width.into()]
    }

    fn from_params(params: &mut Params<'_>) -> Result<Self, Error> {
        let buckets = params.take("bucket count", 1..=u32::MAX)?;
        Ok(Self::new(
            buckets,
            params.take("fingerprint width", FINGERPRINT_BITS)?,
        ))
    }

    #[inline(always)]
    fn lines(&self, digest: u64, visit: impl FnMut(u64)) {
        let home = self.home(digest);
        self.lines_of([home.first, home.second], visit);
    }

    #[inline(always)]
    fn contains(&self, _: impl Simd, table: &[u8], digest: u64) -> bool {
        if self.width == 8 {
            let home = self.for_word::<u32>().home(digest);
            let bucket =
                |index: u32| u64::from(u32::from_le_bytes(table.as_chunks().0[index as usize]));
            let both = Self {
                width: 8,
                slot_ones: u64::MAX / 0xff,
                ..*self
            };
            return both.matches(
                bucket(home.first) << 32 | bucket(home.second),
                home.fingerprint,
            ) != 0;
        }
        self.holds(table, self.home(digest), !0)
    }

    #[inline(always)]
    fn contains_chunk(&self, simd: impl Simd, table: &[u8], digests: &[u64], answers: &mut [bool]) {
        match vectors(simd) {
            Some(_) => self.contains_in_lanes(table, digests, answers),
            None => contains_each(self, simd, table, digests, answers),
        }
    }
}

impl Inserts for Cuckoo {
    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, table: &mut [u8], digest: u64) -> Result<Inserted, Full> {
        let before = Inserted::after(self.contains(simd, table, digest));
        let placed = with_word!(self, Word => self.place::<Word>(table, self.for_word::<Word>().home(digest)));
        placed.then_some(before).ok_or(Full { accepted: 0 })
    }

    #[inline(always)]
    fn insert_chunk(&mut self, _: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let layout = *self;
        with_word!(layout, Word => layout.for_word::<Word>().update_chunk::<Word, true>(table, digests, #[inline(always)] |table, home| layout.place::<Word>(table, home)))
    }
}

impl Removes for Cuckoo {
    #[inline(always)]
    fn remove(&self, _: impl Simd, table: &mut [u8], digest: u64) -> bool {
        with_word!(self, Word => self.unplace::<Word>(table, self.home(digest)))
    }

    #[inline(always)]
    fn remove_chunk(&self, _: impl Simd, table: &mut [u8], digests: &[u64]) -> usize {
        let layout = *self;
        with_word!(layout, Word => layout.for_word::<Word>().update_chunk::<Word, false>(table, digests, #[inline(always)] |table, home| layout.unplace::<Word>(table, home)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alternate_of_the_alternate_is_the_start() {
        for buckets in [1, 2, 3, 100, 128] {
            let layout = Cuckoo::new(buckets, 8);
            for (bucket, fingerprint) in (0..buckets).flat_map(|b| (1..256).map(move |f| (b, f))) {
                let other = layout.alternate(bucket, fingerprint);
                assert!(other < buckets && (buckets % 2 == 1 || other != bucket));
                assert_eq!(layout.alternate(other, fingerprint), bucket);
            }
        }
    }
}
