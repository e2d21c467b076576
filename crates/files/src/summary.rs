//! The facts of a saved filter, as `build`, `merge` and `inspect` report them.

use bloomlab::{AnyFilter, Filter, Info, KeyType, Spelling, Usage};
use serde::{Serialize, Serializer};

use crate::Format;

/// A figure is `None` where the format does not store it.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// Counted from 0, for a filter inside a Parquet file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row_group: Option<usize>,
    pub format: &'static str,
    pub variant: &'static str,
    pub hash: &'static str,
    pub seed: u64,
    #[serde(serialize_with = "by_name")]
    pub key_type: Option<KeyType>,
    /// How text was turned into those keys.
    #[serde(serialize_with = "by_name")]
    pub spelling: Option<Spelling>,
    pub capacity: Option<u64>,
    /// The inserts, which for most variants include repeats.
    pub count: Option<u64>,
    pub bits: u64,
    pub k: Option<u32>,
    /// The memory that the filter holds when loaded.
    pub bytes: u64,
    pub fill_ratio: f64,
    pub estimated_keys: f64,
    pub standard_error: f64,
    /// The rate that follows from the contents.
    pub fpr: f64,
    /// The formula's rate at capacity. Only `build` knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fpr_at_capacity: Option<f64>,
    pub over_capacity: Option<bool>,
}

impl Summary {
    pub(crate) fn new(format: Format, info: &Info, usage: &Usage) -> Self {
        let stored = !format.is_foreign();
        let typed = stored && info.key_type != KeyType::Unknown;
        Self {
            row_group: None,
            format: format.name(),
            variant: info.variant,
            hash: info.hash,
            seed: info.seed,
            key_type: typed.then_some(info.key_type),
            spelling: (stored && info.spelling != Spelling::Unrecorded).then_some(info.spelling),
            capacity: stored.then_some(info.capacity),
            count: stored.then_some(info.count),
            bits: info.bits,
            k: info.k,
            bytes: info.bytes,
            fill_ratio: usage.fill_ratio,
            estimated_keys: usage.estimated_keys,
            standard_error: usage.standard_error,
            fpr: usage.current_fpr,
            fpr_at_capacity: None,
            over_capacity: stored.then_some(usage.over_capacity),
        }
    }

    pub(crate) fn of(format: Format, filter: &AnyFilter) -> Self {
        Self::new(format, &filter.info(), &filter.usage())
    }
}

fn by_name<S: Serializer>(value: &Option<impl ToString>, serializer: S) -> Result<S::Ok, S::Error> {
    (value.as_ref().map(ToString::to_string)).serialize(serializer)
}
