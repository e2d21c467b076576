//! Estimating the keys in a Bloom layout from the cells still empty.

use crate::Usage;

/// Where one key's probes fall: in one block, of which they miss most cells.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    /// The cells of the whole table.
    pub cells: u64,
    /// The cells of a block.
    pub block_cells: u64,
    /// The chance that a key of this block hits a given cell.
    pub hits_one: f64,
    /// The chance that it hits at least one of two given cells.
    pub hits_either: f64,
}

impl Occupancy {
    /// `k` independent probes within a block.
    pub fn uniform(cells: u64, block_cells: u64, k: u32) -> Self {
        let hits = |targets: f64| {
            let share = (targets / block_cells as f64).min(1.0);
            -(f64::from(k) * (-share).ln_1p()).exp_m1()
        };
        Self {
            cells,
            block_cells,
            hits_one: hits(1.0),
            hits_either: hits(2.0),
        }
    }

    /// The usage of a table with `filled` cells set, after `inserts` inserts.
    pub fn usage(&self, filled: u64, current_fpr: f64, inserts: u64, capacity: u64) -> Usage {
        let fill_ratio = filled as f64 / self.cells as f64;
        // A full table estimates infinity, and the inserts are then the better bound.
        let estimated_keys = ((-fill_ratio).ln_1p() / self.log_miss(self.hits_one))
            .abs()
            .min(inserts as f64);
        let standard_error = self.standard_error(capacity as f64);
        let limit = capacity as f64 + 4.0 * standard_error;
        Usage {
            fill_ratio,
            estimated_keys,
            standard_error,
            current_fpr,
            over_capacity: estimated_keys > limit || (filled == self.cells && inserts > capacity),
        }
    }

    /// The log of the chance that a key misses what a key of the right block `hits`.
    fn log_miss(&self, hits: f64) -> f64 {
        (-hits * self.block_cells as f64 / self.cells as f64).ln_1p()
    }

    /// By the delta method, from the exact variance of the count of empty cells.
    fn standard_error(&self, keys: f64) -> f64 {
        let (cells, block) = (self.cells as f64, self.block_cells as f64);
        let alone = self.log_miss(self.hits_one);
        // Covariance of two cells' emptiness, over the square of the chance of being empty.
        let covariance = |hits| (keys * (self.log_miss(hits) - 2.0 * alone)).exp_m1();
        let mut relative = (-keys * alone).exp_m1() + (block - 1.0) * covariance(self.hits_either);
        if cells > block {
            relative += (cells - block) * covariance(2.0 * self.hits_one);
        }
        (relative.max(0.0) / cells).sqrt() / -alone
    }
}

/// The usage of equal tables that each hold some of the keys, and are all asked.
pub fn combined(parts: &[Usage]) -> Usage {
    parts
        .iter()
        .fold(Usage::counted(0.0, 0, 0.0, 0), |whole, part| Usage {
            fill_ratio: whole.fill_ratio + part.fill_ratio / parts.len() as f64,
            estimated_keys: whole.estimated_keys + part.estimated_keys,
            standard_error: whole.standard_error.hypot(part.standard_error),
            current_fpr: super::either(whole.current_fpr, part.current_fpr),
            over_capacity: whole.over_capacity || part.over_capacity,
        })
}
