//! Turning a digest into positions.

/// 2^64 over the golden ratio, made odd.
pub const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
#[inline(always)]
pub const fn mix(mut x: u64) -> u64 {
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Maps a digest evenly onto `0..range`, keeping its order.
#[inline(always)]
pub fn reduce(digest: u64, range: u64) -> u64 {
    ((u128::from(digest) * u128::from(range)) >> 64) as u64
}

/// [`reduce`] from 32-bit products, which vectors have. They lack the high half of a 64-bit one.
#[inline(always)]
pub fn reduce_in_lanes(digest: u64, range: u32) -> u64 {
    let range = u64::from(range);
    ((digest >> 32) * range + ((u64::from(digest as u32) * range) >> 32)) >> 32
}

/// The high half of a 128-bit product, from 32-bit products. The cross terms are summed in a way
/// that the compiler does not turn back into one scalar multiply.
#[inline(always)]
pub fn high_product_in_lanes(a: u64, b: u64) -> u64 {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|word| (word >> 32, word & 0xffff_ffff));
    let (cross, overflowed) =
        (a_high * b_low + ((a_low * b_low) >> 32)).overflowing_add(a_low * b_high);
    a_high * b_high + (cross >> 32) + (u64::from(overflowed) << 32)
}

/// A word whose lowest `bits` bits are set, for 1 to 64.
#[inline(always)]
pub const fn low_bits(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}
