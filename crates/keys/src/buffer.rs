//! Owned keys, and the borrowed form that filters take.

use std::ops::Range;

use bloomlab::Prehashed;

use bloomlab::Keys;

/// Keys of one kind, stored back to back.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyBuffer {
    Ints(Vec<u64>),
    Hashes(Vec<Prehashed>),
    /// Key `i` ends at `ends[i]` in `bytes`, and starts where the one before it ends.
    Bytes {
        bytes: Vec<u8>,
        ends: Vec<usize>,
    },
}

impl KeyBuffer {
    pub(super) fn empty_bytes() -> Self {
        Self::Bytes {
            bytes: Vec::new(),
            ends: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Ints(ints) => ints.len(),
            Self::Hashes(hashes) => hashes.len(),
            Self::Bytes { ends, .. } => ends.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The mean length of a key, or `None` for integers.
    pub fn mean_bytes(&self) -> Option<f64> {
        match self {
            Self::Bytes { bytes, ends } => Some(bytes.len() as f64 / ends.len() as f64),
            Self::Ints(_) | Self::Hashes(_) => None,
        }
    }

    /// All the keys. For strings this allocates a list of slices, so do it before timing.
    pub fn batch(&self) -> Batch<'_> {
        self.slice(0..self.len())
    }

    /// The keys at `range`.
    pub fn slice(&self, range: Range<usize>) -> Batch<'_> {
        match self {
            Self::Ints(ints) => Batch::Ints(&ints[range]),
            Self::Hashes(hashes) => Batch::Hashes(&hashes[range]),
            Self::Bytes { bytes, ends } => {
                Batch::Bytes(range.map(|index| &bytes[span(ends, index)]).collect())
            }
        }
    }

    /// A copy of the keys at `indexes`, in that order.
    pub fn gather(&self, indexes: impl IntoIterator<Item = usize>) -> Self {
        let indexes = indexes.into_iter();
        match self {
            Self::Ints(ints) => Self::Ints(indexes.map(|index| ints[index]).collect()),
            Self::Hashes(hashes) => Self::Hashes(indexes.map(|index| hashes[index]).collect()),
            Self::Bytes { bytes, ends } => Self::write_each(indexes, |index, out| {
                out.extend_from_slice(&bytes[span(ends, index)]);
            }),
        }
    }

    /// One key of bytes for each item.
    pub fn write_each<T>(
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(T, &mut Vec<u8>),
    ) -> Self {
        let mut bytes = Vec::new();
        let ends = items.map(|item| {
            write(item, &mut bytes);
            bytes.len()
        });
        let ends = ends.collect();
        Self::Bytes { bytes, ends }
    }

    /// The bytes that tell key `index` from others of its kind.
    pub fn identity(&self, index: usize) -> &[u8] {
        match self {
            Self::Ints(ints) => bytemuck::bytes_of(&ints[index]),
            Self::Hashes(hashes) => bytemuck::bytes_of(&hashes[index].0),
            Self::Bytes { bytes, ends } => &bytes[span(ends, index)],
        }
    }

    /// Appends the key that has this [`Self::identity`].
    pub(super) fn push(&mut self, identity: &[u8]) {
        match self {
            Self::Ints(ints) => ints.push(bytemuck::pod_read_unaligned(identity)),
            Self::Hashes(hashes) => hashes.push(Prehashed(bytemuck::pod_read_unaligned(identity))),
            Self::Bytes { bytes, ends } => {
                bytes.extend_from_slice(identity);
                ends.push(bytes.len());
            }
        }
    }
}

pub(super) fn span(ends: &[usize], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before])..ends[index]
}

/// Keys borrowed from a [`KeyBuffer`].
#[derive(Clone, Debug)]
pub enum Batch<'a> {
    Ints(&'a [u64]),
    Hashes(&'a [Prehashed]),
    Bytes(Vec<&'a [u8]>),
}

impl Batch<'_> {
    pub fn keys(&self) -> Keys<'_> {
        match self {
            Self::Ints(ints) => Keys::Ints(ints),
            Self::Hashes(hashes) => Keys::Hashes(hashes),
            Self::Bytes(slices) => Keys::Bytes(slices),
        }
    }
}
