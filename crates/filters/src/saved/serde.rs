//! Serde support: a filter is the bytes of its saved form.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Save;
use crate::hash::HashFunction;
use crate::layout::Layout;
use crate::{ExactSet, TableFilter};

macro_rules! as_saved_bytes {
    ($(impl $(<$layout:ident>)? for $filter:ty;)*) => {$(
        impl<$($layout: Layout,)? H: HashFunction> Serialize for $filter {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes().map_err(ser::Error::custom)?)
            }
        }

        impl<'de, $($layout: Layout,)? H: HashFunction + Default> Deserialize<'de> for $filter {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let bytes: std::borrow::Cow<'de, [u8]> = serde_bytes::deserialize(deserializer)?;
                Self::from_bytes_with(&bytes, H::default()).map_err(de::Error::custom)
            }
        }
    )*};
}
as_saved_bytes! {
    impl<L> for TableFilter<L, H>;
    impl for ExactSet<H>;
}
