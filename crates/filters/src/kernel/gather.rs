//! Loading from many places of a table into a buffer.
//!
//! One vector pass checks the bounds, which leaves two loads and a store for each place. The loops
//! are compiled without wide SIMD, or they would become gather instructions, which are slower than
//! plain loads on AMD.
#![allow(unsafe_code)]

use crate::scratch::Scratch;

/// The word at the byte of each of `bits`, not yet shifted: a vector does that in one step.
#[inline(always)]
pub fn words<'a>(table: &[u8], bits: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
    #[inline(never)]
    unsafe fn load<'a>(table: &[u8], bits: &[u64], room: Scratch<'a, u64>) -> &'a [u64] {
        room.map(bits, |&bit| {
            // SAFETY: the caller checked that eight bytes follow each place.
            let bytes = unsafe {
                table
                    .as_ptr()
                    .add((bit / 8) as usize)
                    .cast::<u64>()
                    .read_unaligned()
            };
            u64::from_le(bytes)
        })
    }
    let last_word = (table.len() - 8) as u64;
    // Both numbers are under 2^63, so the difference is negative just for a place past the end.
    let signs = bits
        .iter()
        .fold(0, |signs, bit| signs | last_word.wrapping_sub(bit / 8));
    assert!(table.len() >= 8 && signs >> 63 == 0);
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
