//! A batch of keys that can pass through a trait object.

use std::ops::Range;

use crate::{Encoded, Key, KeyType, Prehashed};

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

/// Evaluates `$body` with `$slice` bound to the batch as a slice of [`Key`]s.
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

/// Keys that are copied to make one [`Keys`].
const COPIED: usize = 1024;

/// Calls `visit` with `keys` in runs, until it returns less than a run's length. Returns the sum of
/// what it returned. Keys that are not stored as a [`Keys`] holds them are copied.
pub(super) fn in_runs<K: Key>(keys: &[K], mut visit: impl FnMut(Keys<'_>) -> usize) -> usize {
    fn words<K: Key>(words: &[u64]) -> Keys<'_> {
        match K::TYPE {
            KeyType::Prehashed => Keys::Hashes(bytemuck::cast_slice(words)),
            _ => Keys::Ints(words),
        }
    }
    if let Some(whole) = (K::as_words(keys).map(words::<K>)).or(K::as_slices(keys).map(Keys::Bytes))
    {
        return visit(whole);
    }
    if let [key] = keys {
        return key.encode(|encoded| match encoded {
            Encoded::Int(word) | Encoded::Digest(word) => visit(words::<K>(&[word])),
            Encoded::Bytes(bytes) => visit(Keys::Bytes(&[bytes])),
        });
    }
    let (mut ints, mut bytes, mut spans, mut done) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while done < keys.len() {
        // A `u128` is an integer or bytes by its value, and a run ends where that changes.
        for key in keys[done..].iter().take(COPIED) {
            let joined = key.encode(|encoded| match encoded {
                Encoded::Int(word) | Encoded::Digest(word) => {
                    spans.is_empty().then(|| ints.push(word))
                }
                Encoded::Bytes(key) => ints.is_empty().then(|| {
                    spans.push(bytes.len()..bytes.len() + key.len());
                    bytes.extend_from_slice(key);
                }),
            });
            if joined.is_none() {
                break;
            }
        }
        let slices = Vec::from_iter(spans.drain(..).map(|span| &bytes[span]));
        let run = if ints.is_empty() {
            Keys::Bytes(&slices)
        } else {
            words::<K>(&ints)
        };
        let handled = visit(run);
        done += handled;
        if handled < run.len() {
            break;
        }
        ints.clear();
        bytes.clear();
    }
    done
}
