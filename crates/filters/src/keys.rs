//! A batch of keys that can pass through a trait object.

use std::ops::Range;

use crate::Prehashed;

/// A batch of keys whose type is known only at run time.
#[derive(Clone, Copy, Debug)]
pub enum Keys<'a> {
    /// Integers.
    Ints(&'a [u64]),
    /// Ready-made hashes.
    Hashes(&'a [Prehashed]),
    /// Strings or bytes.
    Bytes(&'a [&'a [u8]]),
}

/// Evaluates `$body` with `$slice` bound to the batch as a slice of [`Key`](crate::Key)s.
#[macro_export]
macro_rules! with_keys {
    ($keys:expr, $slice:ident => $body:expr) => {
        match $keys {
            $crate::Keys::Ints($slice) => $body,
            $crate::Keys::Hashes($slice) => $body,
            $crate::Keys::Bytes($slice) => $body,
        }
    };
}

impl Keys<'_> {
    /// How many keys there are.
    pub fn len(self) -> usize {
        with_keys!(self, keys => keys.len())
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The keys at `range`.
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Ints(keys) => Self::Ints(&keys[range]),
            Self::Hashes(keys) => Self::Hashes(&keys[range]),
            Self::Bytes(keys) => Self::Bytes(&keys[range]),
        }
    }
}
