//! One bucket: four packed slots, filled from the lowest up, so that the emptier of two buckets
//! is the smaller number.

use std::hint::select_unpredictable;
use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use super::Cuckoo;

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
}

macro_rules! words {
    ($($word:ty),*) => {$(
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("slack after the last bucket"))
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn low_u32(self) -> u32 {
                self as u32
            }
        }
    )*};
}
words!(u64, u128);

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
    pub fn read(layout: Cuckoo, table: &[u8], index: u32) -> Self {
        let (first_bit, width) = (layout.first_bit(index), layout.width);
        let window = W::read(&table[(first_bit / 8) as usize..]);
        let slots = window >> (first_bit % 8) as u32 & low(SLOTS * width);
        Self {
            first_bit,
            slots,
            width,
        }
    }

    #[inline(always)]
    fn write(self, table: &mut [u8], slots: W) {
        let bytes = &mut table[(self.first_bit / 8) as usize..];
        (W::read(bytes) ^ (self.slots ^ slots) << (self.first_bit % 8) as u32).write(bytes);
    }

    /// Adds a fingerprint to the emptier of two buckets, which must not be full.
    ///
    /// Both are written, one unchanged: were the address to depend on what was read, the next
    /// key's loads would wait for it.
    #[inline(always)]
    pub fn push_to_emptier(self, other: Self, table: &mut [u8], fingerprint: u32) {
        let here = self.slots <= other.slots;
        let pushed = self.slots.min(other.slots) << self.width | fingerprint.into();
        self.write(table, select_unpredictable(here, pushed, self.slots));
        other.write(table, select_unpredictable(here, other.slots, pushed));
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.slots > low((SLOTS - 1) * self.width)
    }

    #[inline(always)]
    pub fn fingerprint(self, slot: u32) -> u32 {
        (self.slots >> (slot * self.width) & low(self.width)).low_u32()
    }

    /// A bit for each slot that holds `fingerprint`.
    #[inline(always)]
    pub fn slots_holding(self, fingerprint: u32) -> u32 {
        (0..SLOTS).fold(0, |found, slot| {
            found | u32::from(self.fingerprint(slot) == fingerprint) << slot
        })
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

    /// Takes out one copy of `fingerprint` and closes the gap. Returns whether there was one.
    #[inline(always)]
    pub fn remove(self, table: &mut [u8], fingerprint: u32) -> bool {
        let holding = self.slots_holding(fingerprint);
        if holding != 0 {
            let from_gap = !W::from(0) << (holding.trailing_zeros() * self.width);
            self.write(
                table,
                self.slots & !from_gap | self.slots >> self.width & from_gap,
            );
        }
        holding != 0
    }
}
