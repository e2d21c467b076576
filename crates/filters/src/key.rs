//! Keys, and the bytes that each is hashed as.

use std::fmt;
use std::hash::{Hash, Hasher};

/// Something that a filter can hold.
///
/// The encoding is the same on every platform:
///
/// | Key | Hashed as |
/// |---|---|
/// | `str`, `String` | its UTF-8 bytes, with no length or terminator |
/// | `[u8]`, `[u8; N]`, `Vec<u8>` | its bytes |
/// | an integer of up to 64 bits | 8 little-endian bytes, sign-extended: `5i32` and `5u64` are one key |
/// | `u128` | as `u64` where it fits, and otherwise 16 little-endian bytes |
/// | [`Prehashed`] | not hashed again |
/// | [`ByHash`] | what its [`Hash`] writes, which is not portable |
pub trait Key {
    /// What a filter records about keys of this type.
    const TYPE: KeyType;

    /// Calls `with` on the key's encoding.
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R;

    /// The batch as the words that `encode` would give, if it is stored that way.
    #[doc(hidden)]
    #[inline]
    fn as_words(_keys: &[Self]) -> Option<&[u64]>
    where
        Self: Sized,
    {
        None
    }

    /// The batch as the bytes that `encode` would give, if it is stored that way.
    #[doc(hidden)]
    #[inline]
    fn as_slices(_keys: &[Self]) -> Option<&[&[u8]]>
    where
        Self: Sized,
    {
        None
    }

    /// [`as_slices`](Self::as_slices) of a batch of references.
    #[doc(hidden)]
    #[inline]
    fn refs_as_slices<'a>(_keys: &'a [&'a Self]) -> Option<&'a [&'a [u8]]> {
        None
    }
}

/// A key as a hash function sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded<'a> {
    /// An integer, which stands for its 8 little-endian bytes.
    Int(u64),
    /// A string or bytes.
    Bytes(&'a [u8]),
    /// A ready-made hash.
    Digest(u64),
}

/// The kind of key that went into a filter. It is saved, and must agree for a merge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyType {
    /// No key has gone in, and none was declared.
    #[default]
    Unknown = 0,
    /// Bytes.
    Bytes = 0b1,
    /// Strings, or strings and bytes.
    Text = 0b11,
    /// Integers.
    Integer = 0b100,
    /// Ready-made hashes.
    Prehashed = 0b1000,
    /// More than one of the above.
    Mixed = 0b1111,
    /// At least one key went in through [`ByHash`].
    StdHash = 0b1_1111,
}

impl KeyType {
    /// The narrowest type that covers every type whose code was ORed into `bits`.
    pub(crate) fn covering(bits: u8) -> Self {
        use KeyType::*;
        [Unknown, Bytes, Text, Integer, Prehashed, Mixed]
            .into_iter()
            .find(|&candidate| bits & !(candidate as u8) == 0)
            .unwrap_or(StdHash)
    }
}

impl fmt::Display for KeyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unknown => "unknown",
            Self::Bytes => "bytes",
            Self::Text => "string",
            Self::Integer => "integer",
            Self::Prehashed => "ready-made hash",
            Self::Mixed => "mixed",
            Self::StdHash => "std::hash::Hash",
        })
    }
}

/// How lines of text were turned into a filter's keys. It is saved, so that a lookup can read its
/// text in the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// A program made the keys, or the file is of format version 1.
    #[default]
    Unrecorded = 0,
    /// The text is the key.
    Verbatim = 1,
    /// The text is the key, less the spaces and tabs around it.
    Trimmed = 2,
    /// The text is the key's bytes in hex digits.
    Hex = 3,
    /// The text is an integer in decimal digits.
    Decimal = 4,
}

impl Spelling {
    /// In the order of their codes.
    pub(crate) const ALL: [Self; 5] = [
        Self::Unrecorded,
        Self::Verbatim,
        Self::Trimmed,
        Self::Hex,
        Self::Decimal,
    ];
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unrecorded => "unrecorded",
            Self::Verbatim => "verbatim",
            Self::Trimmed => "trimmed",
            Self::Hex => "hex",
            Self::Decimal => "decimal",
        })
    }
}

/// A ready-made hash, used as it is. All 64 bits must look random, or the rate suffers.
///
/// It stands for the key that it was made from, in a filter of the same hash and seed. An exact set,
/// Guava's and Spark's filters, and a classic filter with another index scheme need more of a key.
/// They take either keys or these, and panic if given the other kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Prehashed(pub u64);

impl Key for Prehashed {
    const TYPE: KeyType = KeyType::Prehashed;

    #[inline(always)]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        with(Encoded::Digest(self.0))
    }

    #[inline(always)]
    fn as_words(keys: &[Self]) -> Option<&[u64]> {
        Some(bytemuck::cast_slice(keys))
    }
}

/// Makes a key of any `T: Hash`. A filter that holds one cannot be saved, because what `Hash`
/// writes may differ between platforms and compiler versions.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut visited = BlockedBloom::new(100, 0.01)?;
/// visited.insert(ByHash((3, "north")));
/// assert!(visited.contains(ByHash((3, "north"))));
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByHash<T>(pub T);

impl<T: Hash> Key for ByHash<T> {
    const TYPE: KeyType = KeyType::StdHash;

    #[inline]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        let mut written = Recorder::default();
        self.0.hash(&mut written);
        with(Encoded::Bytes(&written.0))
    }
}

/// Collects what `Hash` writes, so that it is hashed in one call: some streaming hashers drop
/// the bytes of an earlier write.
#[derive(Default)]
struct Recorder(smallvec::SmallVec<u8, 64>);

impl Hasher for Recorder {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}

impl<K: Key + ?Sized> Key for &K {
    const TYPE: KeyType = K::TYPE;

    #[inline(always)]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        (**self).encode(with)
    }

    #[inline(always)]
    fn as_slices(keys: &[Self]) -> Option<&[&[u8]]> {
        K::refs_as_slices(keys)
    }
}

impl Key for u64 {
    const TYPE: KeyType = KeyType::Integer;

    #[inline(always)]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        with(Encoded::Int(*self))
    }

    #[inline(always)]
    fn as_words(keys: &[Self]) -> Option<&[u64]> {
        Some(keys)
    }
}

impl Key for [u8] {
    const TYPE: KeyType = KeyType::Bytes;

    #[inline(always)]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        with(Encoded::Bytes(self))
    }

    #[inline(always)]
    fn refs_as_slices<'a>(keys: &'a [&'a Self]) -> Option<&'a [&'a [u8]]> {
        Some(keys)
    }
}

impl Key for u128 {
    const TYPE: KeyType = KeyType::Integer;

    #[inline]
    fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
        match u64::try_from(*self) {
            Ok(narrow) => with(Encoded::Int(narrow)),
            Err(_) => with(Encoded::Bytes(&self.to_le_bytes())),
        }
    }
}

macro_rules! integer_keys {
    ($($int:ty),*) => {$(
        impl Key for $int {
            const TYPE: KeyType = KeyType::Integer;

            #[inline(always)]
            fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
                with(Encoded::Int(*self as u64))
            }
        }
    )*};
}
integer_keys!(u8, u16, u32, usize, i8, i16, i32, i64, isize);

macro_rules! byte_keys {
    ($($kind:ident: $([$($generics:tt)*])? for $key:ty;)*) => {$(
        impl $(<$($generics)*>)? Key for $key {
            const TYPE: KeyType = KeyType::$kind;

            #[inline(always)]
            fn encode<R>(&self, with: impl FnOnce(Encoded<'_>) -> R) -> R {
                with(Encoded::Bytes(self[..].as_ref()))
            }
        }
    )*};
}
byte_keys! {
    Text: for str;
    Text: for String;
    Text: for Box<str>;
    Text: for std::sync::Arc<str>;
    Text: for std::borrow::Cow<'_, str>;
    Bytes: for Vec<u8>;
    Bytes: for Box<[u8]>;
    Bytes: [const N: usize] for [u8; N];
}
