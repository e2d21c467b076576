//! Arithmetic on words of 4-bit counters that freeze at 15.
//!
//! A frozen counter has lost track of its keys, so it must never count down again.

/// The lowest bit of every counter.
pub const ONES: u64 = 0x1111_1111_1111_1111;
const EVEN: u64 = 0x0f0f_0f0f_0f0f_0f0f;
const CARRIES: u64 = 0x1010_1010_1010_1010;

/// A one in each counter that is not zero.
#[inline(always)]
pub fn in_use(word: u64) -> u64 {
    let pairs = word | word >> 2;
    (pairs | pairs >> 1) & ONES
}

/// A one in each counter that is frozen.
#[inline(always)]
pub fn frozen(word: u64) -> u64 {
    let pairs = word & word >> 2;
    pairs & pairs >> 1 & ONES
}

/// Applies `op` to the even counters and to the odd ones, with a byte's room for each.
#[inline(always)]
fn by_halves(a: u64, b: u64, op: impl Fn(u64, u64) -> u64) -> u64 {
    op(a & EVEN, b & EVEN) & EVEN | (op(a >> 4 & EVEN, b >> 4 & EVEN) & EVEN) << 4
}

/// 15 in each byte whose bit 4 is set.
#[inline(always)]
fn where_carried(bytes: u64) -> u64 {
    ((bytes & CARRIES) >> 4) * 15
}

#[inline(always)]
pub fn saturating_add(a: u64, b: u64) -> u64 {
    by_halves(a, b, |a, b| (a + b) | where_carried(a + b))
}

#[inline(always)]
pub fn min(a: u64, b: u64) -> u64 {
    by_halves(a, b, |a, b| {
        let a_at_least_b = where_carried((a | CARRIES) - b);
        b & a_at_least_b | a & !a_at_least_b
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pair_of_counters_matches_plain_arithmetic() {
        let every = 0xfedc_ba98_7654_3210_u64;
        for shift in (0..64).step_by(4) {
            let other = every.rotate_left(shift);
            for at in (0..64).step_by(4) {
                let counter = |word: u64| word >> at & 15;
                let (a, b) = (counter(every), counter(other));
                assert_eq!(counter(saturating_add(every, other)), (a + b).min(15));
                assert_eq!(counter(min(every, other)), a.min(b));
                assert_eq!(counter(in_use(other)), u64::from(b != 0));
                assert_eq!(counter(frozen(other)), u64::from(b == 15));
            }
        }
    }
}
