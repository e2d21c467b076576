//! Solving a Ribbon filter: Gaussian elimination as the keys arrive, then back-substitution.

use bytemuck::cast_slice_mut;

use super::{BLOCK, LANES, Ribbon};
use crate::Error;
use crate::kernel::packed;
use crate::layout::solved::group;
use crate::table::Table;

/// A group's rows fit in L1, and within it keys come at random, which keeps eliminations short.
const SLOTS_A_GROUP: u64 = 1 << 10;

pub fn working_bytes(layout: Ribbon, keys: u64) -> u64 {
    keys * 8 + layout.slots() * (16 + 4)
}

#[inline(always)]
pub fn solve(layout: Ribbon, digests: &[u64], table: &mut [u8]) -> Result<bool, Error> {
    let slots = layout.slots();
    let mut hashes = Table::working(8 * digests.len() as u64)?;
    let mut rows = Table::working(16 * slots)?;
    let mut sums = Table::working(4 * slots)?;
    let hashes: &mut [u64] = &mut cast_slice_mut(&mut hashes)[..digests.len()];
    // Row i is the equation whose first slot is i, or zero.
    let rows: &mut [u128] = cast_slice_mut(&mut rows);
    let sums: &mut [u32] = cast_slice_mut(&mut sums);

    group(
        layout.equations,
        digests,
        slots.div_ceil(SLOTS_A_GROUP),
        hashes,
    );
    for &hash in &*hashes {
        let mut slot = layout.start(hash) as usize;
        let mut row = Ribbon::coefficients(hash);
        let mut sum = layout.equations.fingerprint(hash) as u32;
        while rows[slot] != 0 {
            row ^= rows[slot];
            sum ^= sums[slot];
            if row == 0 {
                return Ok(false);
            }
            // The low word is nearly never zero, and a shift under 64 is much cheaper.
            let skipped = match row as u64 {
                0 => row.trailing_zeros(),
                low => low.trailing_zeros() % 64,
            };
            row >>= skipped;
            slot += skipped as usize;
        }
        (rows[slot], sums[slot]) = (row, sum);
    }

    let width = layout.equations.width as usize;
    for first_bit in (0..width).step_by(LANES) {
        // For eight fingerprint bits at once, the values of the 128 slots last solved.
        let (mut near, mut far) = ([0u64; LANES], [0u64; LANES]);
        let blocks = std::iter::zip(
            rows.as_chunks::<{ BLOCK as usize }>().0,
            sums.as_chunks::<{ BLOCK as usize }>().0,
        );
        for (block, (rows, sums)) in blocks.enumerate().rev() {
            for (&row, &sum) in rows.iter().zip(sums).rev() {
                for lane in 0..LANES {
                    far[lane] = far[lane] << 1 | near[lane] >> 63;
                    near[lane] <<= 1;
                    let picked = near[lane] & row as u64 ^ far[lane] & (row >> 64) as u64;
                    near[lane] |=
                        (u64::from(picked.count_ones()) ^ u64::from(sum) >> (first_bit + lane)) & 1;
                }
            }
            for (bit, word) in (first_bit..width).zip(near) {
                packed::set_word_at(table, block * layout.block_bytes() + 8 * bit, word);
            }
        }
    }
    // The hash 0 has the fingerprint 0 and reads the first slot alone. If no key starts there it
    // would always be found, and no other key reads that slot.
    table[0] |= u8::from(rows[0] == 0);
    Ok(true)
}
