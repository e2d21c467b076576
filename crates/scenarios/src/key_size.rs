//! About how much memory one key takes in a list, for a cell's forecast.

use bloomlab_keys::KeySource;
use bloomlab_runner::trial::mean_key_bytes;

/// A string has its end and a slice beside its bytes.
pub fn of(source: &KeySource) -> u64 {
    let string = |bytes: f64| bytes.ceil() as usize + size_of::<usize>() + size_of::<&[u8]>();
    mean_key_bytes(source).map_or(size_of::<u64>(), string) as u64
}
