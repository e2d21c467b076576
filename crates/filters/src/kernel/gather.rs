//! Reading or updating many places of a table.
//!
//! One vector pass checks the bounds, which leaves two loads and a store for each place. The loads
//! are compiled without wide SIMD, or they would become gather instructions, which are slower than
//! plain loads on AMD.
#![allow(unsafe_code)]

use super::batch::outgrows_cache;
use super::packed::prefetch;
use crate::scratch::Scratch;

/// Panics unless `bytes` bytes of the table start at the byte of each of `bits`.
#[inline(always)]
fn assert_within(table: &[u8], bits: &[u64], bytes: usize) {
    let last = table.len().wrapping_sub(bytes) as u64;
    // Both numbers are under 2^63, so the difference is negative just for a place past the end.
    let signs = bits
        .iter()
        .fold(0, |signs, bit| signs | last.wrapping_sub(bit / 8));
    assert!(table.len() >= bytes && signs >> 63 == 0);
}

/// Calls `update` on the byte of each of `bits`, with the low byte of that place's operand.
/// Narrowing the operands first would cost more than it saves.
#[inline(always)]
pub fn update_bytes(
    table: &mut [u8],
    bits: &[u64],
    operands: &[u64],
    update: impl Fn(&mut u8, u8),
) {
    const AHEAD: usize = 64;
    assert_within(table, bits, 1);
    let apply = |table: &mut [u8], (bit, &operand): (&u64, &u64)| {
        // SAFETY: every place was checked above.
        update(
            unsafe { table.get_unchecked_mut((bit / 8) as usize) },
            operand as u8,
        );
    };
    let mut done = 0;
    if outgrows_cache(table) {
        let (first, later) = bits.split_at(bits.len().min(AHEAD));
        first.iter().for_each(|bit| prefetch(table, bit / 8));
        for (place, ahead) in bits.iter().zip(operands).zip(later) {
            prefetch(table, ahead / 8);
            apply(table, place);
        }
        done = later.len();
    }
    bits[done..]
        .iter()
        .zip(&operands[done..])
        .for_each(|place| apply(table, place));
}

/// The word at the byte of each of `bits`, not yet shifted: a vector does that in one step.
#[inline(always)]
pub fn words<'a>(table: &[u8], bits: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
    #[inline(never)]
    unsafe fn load<'a>(table: &[u8], bits: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
        // Prefetches keep more lines in flight than loads do.
        if outgrows_cache(table) {
            bits.iter().for_each(|bit| prefetch(table, bit / 8));
        }
        room.map(bits, |&bit| {
            // SAFETY: the caller checked that eight bytes follow each place.
            u64::from_le(unsafe {
                table
                    .as_ptr()
                    .add((bit / 8) as usize)
                    .cast::<u64>()
                    .read_unaligned()
            })
        })
    }
    assert_within(table, bits, 8);
    // SAFETY: just checked.
    unsafe { load(table, bits, room) }
}

/// The XOR of the three bytes that each key names.
#[inline(always)]
pub fn xor_of_bytes<'a>(table: &[u8], places: [&[u32]; 3], room: Scratch<'a, u8>) -> &'a [u8] {
    #[inline(never)]
    unsafe fn load<'a>(table: &[u8], [a, b, c]: [&[u32]; 3], room: Scratch<'a, u8>) -> &'a [u8] {
        // SAFETY: the caller checked every place.
        let byte = |place: u32| unsafe { *table.get_unchecked(place as usize) };
        let (b, c) = (&b[..a.len()], &c[..a.len()]);
        room.generate(a.len(), |key| byte(a[key]) ^ byte(b[key]) ^ byte(c[key]))
    }
    for places in places {
        assert!((places.iter().fold(0, |last, &place| place.max(last)) as usize) < table.len());
    }
    // SAFETY: just checked.
    unsafe { load(table, places, room) }
}
