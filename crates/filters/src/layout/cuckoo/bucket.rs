//! One bucket: four packed slots, filled from the lowest up, so that the emptier of two buckets
//! is the smaller number.

use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitOr, BitXor, Not, Range, Shl, Shr};

use super::{Cuckoo, Home};

pub const SLOTS: u32 = 4;

/// An integer that holds a bucket wherever in a byte it starts.
pub trait Word:
    Copy
    + Ord
    + From<u32>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    fn low_u32(self) -> u32;
    fn minus(self, other: Self) -> Self;
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().expect("one word"))
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn low_u32(self) -> u32 {
                self as u32
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}
words!(u32, u64, u128);

/// A bucket as it was read. Writing one makes any earlier copy of it stale.
#[derive(Clone, Copy)]
pub struct Bucket<W> {
    first_bit: u64,
    slots: W,
    width: u32,
}

#[inline(always)]
fn low<W: Word>(bits: u32) -> W {
    !W::from(0) >> (W::BITS - bits)
}

impl<W: Word> Bucket<W> {
    #[inline(always)]
    fn window(first_bit: u64) -> Range<usize> {
        let start = (first_bit / 8) as usize;
        start..start + size_of::<W>()
    }

    #[inline(always)]
    pub fn read(layout: Cuckoo, table: &[u8], index: u32) -> Self {
        let layout = layout.for_word::<W>();
        let (first_bit, width) = (layout.first_bit(index), layout.width);
        let window = W::read(&table[Self::window(first_bit)]);
        let slots = window >> (first_bit % 8) as u32 & low(SLOTS * width);
        Self {
            first_bit,
            slots,
            width,
        }
    }

    #[inline(always)]
    pub fn of(layout: Cuckoo, table: &[u8], home: Home) -> (Self, Self) {
        (
            Self::read(layout, table, home.first),
            Self::read(layout, table, home.second),
        )
    }

    #[inline(always)]
    fn write(self, table: &mut [u8], slots: W) {
        let bytes = &mut table[Self::window(self.first_bit)];
        (W::read(bytes) ^ (self.slots ^ slots) << (self.first_bit % 8) as u32).write(bytes);
    }

    /// Gives `slots` to this bucket if `here`, and otherwise to `other`.
    ///
    /// Both are written, one unchanged: were the address to depend on what was read, the next
    /// key's loads would wait for it.
    #[inline(always)]
    fn write_either(self, other: Self, table: &mut [u8], here: bool, slots: W) {
        self.write(table, select_unpredictable(here, slots, self.slots));
        other.write(table, select_unpredictable(here, other.slots, slots));
    }

    /// Adds a fingerprint to the emptier of two buckets, which must not be full.
    #[inline(always)]
    pub fn push_to_emptier(self, other: Self, table: &mut [u8], fingerprint: u32) {
        let pushed = self.slots.min(other.slots) << self.width | fingerprint.into();
        self.write_either(other, table, self.slots <= other.slots, pushed);
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.slots > low((SLOTS - 1) * self.width)
    }

    #[inline(always)]
    pub fn fingerprint(self, slot: u32) -> u32 {
        (self.slots >> (slot * self.width) & low(self.width)).low_u32()
    }

    /// The lowest bit of the lowest slot that holds `fingerprint`, or zero.
    #[inline(always)]
    fn first_holding(self, fingerprint: u32) -> W {
        let in_each_slot = |value: W| {
            let twice = value | value << self.width;
            twice | twice << (2 * self.width)
        };
        let (ones, difference) = (
            in_each_slot(1.into()),
            self.slots ^ in_each_slot(fingerprint.into()),
        );
        // A borrow can flag slots above a true match, but the lowest flag is always true.
        let flags = (difference.minus(ones) & !difference) >> (self.width - 1) & ones;
        flags & W::from(0).minus(flags)
    }

    /// Adds a fingerprint to a bucket that is not full.
    #[inline(always)]
    pub fn push(self, table: &mut [u8], fingerprint: u32) {
        self.write(table, self.slots << self.width | fingerprint.into());
    }

    #[inline(always)]
    pub fn replace(self, table: &mut [u8], slot: u32, fingerprint: u32) {
        let change = W::from(self.fingerprint(slot) ^ fingerprint);
        self.write(table, self.slots ^ change << (slot * self.width));
    }

    /// Empties the slots that `keep` rejects, closes the gaps, and returns how many there were.
    #[inline(always)]
    pub fn retain(self, table: &mut [u8], keep: impl Fn(u32) -> bool) -> u64 {
        let (mut kept, mut dropped) = (W::from(0), 0);
        for value in (0..SLOTS).rev().map(|slot| self.fingerprint(slot)) {
            let drops = (value != 0) & !keep(value);
            kept = select_unpredictable(drops, kept, kept << self.width | value.into());
            dropped += u64::from(drops);
        }
        self.write(table, kept);
        dropped
    }

    /// Takes one copy of `fingerprint` out of one of two buckets, and closes the gap. Returns
    /// whether there was one.
    #[inline(always)]
    pub fn remove_from_either(self, other: Self, table: &mut [u8], fingerprint: u32) -> bool {
        let (none, own) = (W::from(0), self.first_holding(fingerprint));
        let here = own != none;
        let gap = select_unpredictable(here, own, other.first_holding(fingerprint));
        if gap == none {
            return false;
        }
        let (slots, from_gap) = (
            select_unpredictable(here, self.slots, other.slots),
            none.minus(gap),
        );
        self.write_either(
            other,
            table,
            here,
            slots & !from_gap | slots >> self.width & from_gap,
        );
        true
    }
}
