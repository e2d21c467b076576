//! About how much memory one key takes in a list, for a cell's forecast.

use bloomlab_keys::{KeyBuffer, KeySet, Side};

/// Enough to tell the mean length.
pub const SAMPLE_KEYS: u64 = 64;

/// A string has its end and a slice beside its bytes.
pub fn of_sample(sample: &KeyBuffer) -> u64 {
    let each = match sample {
        KeyBuffer::Ints(_) | KeyBuffer::Hashes(_) => size_of::<u64>(),
        KeyBuffer::Bytes { bytes, ends } => {
            bytes.len().div_ceil(ends.len().max(1)) + size_of::<usize>() + size_of::<&[u8]>()
        }
    };
    each as u64
}

pub fn of_set(keys: &KeySet) -> u64 {
    let sample = 0..keys.count(Side::Members).min(SAMPLE_KEYS);
    of_sample(&keys.keys(Side::Members, sample))
}
