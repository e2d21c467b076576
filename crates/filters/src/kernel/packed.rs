//! Reading packed cells that start at any bit of a table.

/// The bytes that a table needs past its last cell, so that a word can be read there.
pub const SLACK: u64 = 7;

/// The eight bytes at `offset`.
#[inline(always)]
pub fn word_at(table: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(table[offset..offset + 8].try_into().expect("eight bytes"))
}

#[inline(always)]
pub fn set_word_at(table: &mut [u8], offset: usize, word: u64) {
    table[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
}

/// At least 57 bits, starting at `bit`.
#[inline(always)]
pub fn bits_at(table: &[u8], bit: u64) -> u64 {
    word_at(table, (bit / 8) as usize) >> (bit % 8)
}

#[inline(always)]
pub fn prefetch(table: &[u8], offset: u64) {
    prefetch_index::prefetch_index(table, offset as usize);
}

/// Sets each of `bits`, and tells whether all were set already.
#[inline(always)]
pub fn set_all(table: &mut [u8], bits: impl Iterator<Item = u64>) -> bool {
    let words = table.as_chunks_mut::<8>().0;
    let mut changed = 0;
    for bit in bits {
        let word = &mut words[(bit / 64) as usize];
        let (old, mask) = (u64::from_le_bytes(*word), 1 << (bit % 64));
        changed |= mask & !old;
        *word = (old | mask).to_le_bytes();
    }
    changed == 0
}
