//! A cuckoo table whose slots carry a small number, the stamp, above each fingerprint. A time
//! window stamps a key with the slice in which it was last seen.

use super::bucket::{Bucket, SLOTS};
use super::{Cuckoo, CuckooOptions, FINGERPRINT_BITS, Home, NARROW_BITS, sizing, with_word};
use crate::Error;
use crate::kernel::packed;
use crate::layout::{Goal, Layout, Params, Target};

/// It holds a fingerprint at most once, so a repeat takes no room.
#[derive(Clone, Copy, Debug)]
pub struct Stamped {
    pub cuckoo: Cuckoo,
    pub capacity: u64,
    pub keys: u64,
}

/// The slot that holds a key.
#[derive(Clone, Copy)]
pub struct Slot {
    bucket: u32,
    index: u32,
    fingerprint: u32,
    pub stamp: u32,
}

impl Stamped {
    pub fn sized(target: Target, stamp_bits: u32) -> Result<Self, Error> {
        let cuckoo = sizing::layout(target, &CuckooOptions::default(), stamp_bits)?;
        Ok(Self {
            cuckoo,
            capacity: target.keys,
            keys: 0,
        })
    }

    /// An empty table for `keys` keys, at half this one's rate if fingerprints can be that long.
    pub fn stricter(&self, keys: u64) -> Result<Self, Error> {
        let rate = self.cuckoo.rate(self.capacity);
        let stamp_bits = self.cuckoo.width - self.fingerprint_bits();
        let sized = |rate| {
            Self::sized(
                Target {
                    keys,
                    goal: Goal::Rate(rate),
                    k: None,
                },
                stamp_bits,
            )
        };
        sized(rate / 2.0).or_else(|_| sized(rate * 2.0))
    }

    pub fn params(&self) -> [u64; 4] {
        [
            self.cuckoo.buckets.into(),
            self.fingerprint_bits().into(),
            self.capacity,
            self.keys,
        ]
    }

    pub fn from_params(params: &mut Params<'_>, stamp_bits: u32) -> Result<Self, Error> {
        let buckets = params.take("bucket count", 1..=u32::MAX)?;
        let widths = *FINGERPRINT_BITS.start()..=FINGERPRINT_BITS.end() - stamp_bits;
        let cuckoo = Cuckoo::with_stamps(
            buckets,
            params.take("fingerprint width", widths)?,
            stamp_bits,
        );
        let capacity = params.take("table capacity", 1..=u64::from(buckets) * u64::from(SLOTS))?;
        let keys = params.take("table's count", 0..=capacity)?;
        Ok(Self {
            cuckoo,
            capacity,
            keys,
        })
    }

    #[inline(always)]
    fn fingerprint_bits(&self) -> u32 {
        self.cuckoo.fingerprint_mask.bit_width()
    }

    #[inline(always)]
    pub fn contains(&self, table: &[u8], digest: u64) -> bool {
        let cuckoo = self.cuckoo;
        let fingerprints = cuckoo.slot_ones * u64::from(cuckoo.fingerprint_mask);
        cuckoo.holds(table, cuckoo.home(digest), fingerprints)
    }

    #[inline(always)]
    pub fn find(&self, table: &[u8], digest: u64) -> Option<Slot> {
        if !self.contains(table, digest) {
            return None;
        }
        let Home {
            fingerprint,
            first,
            second,
        } = self.cuckoo.home(digest);
        let mut places = [first, second]
            .into_iter()
            .flat_map(|bucket| (0..SLOTS).map(move |index| (bucket, index)));
        places.find_map(|(bucket, index)| {
            let value = with_word!(self.cuckoo, Word => Bucket::<Word>::read(self.cuckoo, table, bucket).fingerprint(index));
            let stamp = value >> self.fingerprint_bits();
            (value & self.cuckoo.fingerprint_mask == fingerprint).then_some(Slot { bucket, index, fingerprint, stamp })
        })
    }

    #[inline(always)]
    pub fn restamp(&self, table: &mut [u8], slot: Slot, stamp: u32) {
        let value = slot.fingerprint | stamp << self.fingerprint_bits();
        with_word!(self.cuckoo, Word => Bucket::<Word>::read(self.cuckoo, table, slot.bucket).replace(table, slot.index, value));
    }

    /// Adds a key that is not in, if there is room.
    #[inline(always)]
    pub fn insert(&mut self, table: &mut [u8], digest: u64, stamp: u32) -> bool {
        let mut home = self.cuckoo.home(digest);
        home.fingerprint |= stamp << self.fingerprint_bits();
        let placed = self.keys < self.capacity
            && with_word!(self.cuckoo, Word => self.cuckoo.place::<Word>(table, home));
        self.keys += u64::from(placed);
        placed
    }

    /// Drops every key that has `stamp`.
    pub fn erase(&mut self, table: &mut [u8], stamp: u32) {
        let (cuckoo, shift) = (self.cuckoo, self.fingerprint_bits());
        let stamps =
            cuckoo.slot_ones * u64::from((1u32 << cuckoo.width) - 1 - cuckoo.fingerprint_mask);
        let second_half = if cuckoo.width > NARROW_BITS {
            2 * cuckoo.width
        } else {
            0
        };
        for bucket in 0..if self.keys > 0 { cuckoo.buckets } else { 0 } {
            // Most buckets have no such key, and are passed over a word at a time.
            let matches = |offset: u32| {
                let word = packed::bits_at(table, cuckoo.first_bit(bucket) + u64::from(offset));
                cuckoo.matches(word & stamps, stamp << shift)
            };
            if matches(0) | matches(second_half) != 0 {
                let dropped = with_word!(cuckoo, Word => Bucket::<Word>::read(cuckoo, table, bucket).retain(table, |value| value >> shift != stamp));
                self.keys = self.keys.saturating_sub(dropped);
            }
        }
    }
}
