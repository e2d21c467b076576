//! Keys that do not come as one slice: iterators, and the string columns of query engines.

use std::iter;
use std::ops::Range;

use crate::error::require;
use crate::hash::HashFunction;
use crate::layout::NeverFull;
use crate::{Error, ExactSet, Filter, Key, TableFilter, TryInsert};

/// Keys taken from an iterator at a time. With their answers they stay in the first-level cache.
const STREAMED: usize = 1024;
/// Keys of a column asked at a time: a whole number of mask words.
const ASKED: usize = 2048;

/// The items that `answer` gives for each batch of `keys`.
#[inline]
pub fn in_batches<K, I: IntoIterator>(
    keys: impl IntoIterator<Item = K>,
    answer: impl FnMut(Vec<K>) -> I,
) -> impl Iterator<Item = I::Item> {
    let mut keys = keys.into_iter().fuse();
    let batches = iter::repeat_with(move || Vec::from_iter(keys.by_ref().take(STREAMED)));
    batches
        .take_while(|batch| !batch.is_empty())
        .flat_map(answer)
}

#[inline]
pub fn try_for_each_batch<K, E>(
    keys: impl IntoIterator<Item = K>,
    mut visit: impl FnMut(&[K]) -> Result<(), E>,
) -> Result<(), E> {
    in_batches(keys, |batch| [visit(&batch)]).collect()
}

/// Those of `keys` whose answer is `wanted`.
#[inline]
pub fn with_answer<K: Key>(
    filter: &(impl Filter + ?Sized),
    mut keys: Vec<K>,
    wanted: bool,
) -> Vec<K> {
    let mut mask = [0; STREAMED / 64];
    let mask = &mut mask[..keys.len().div_ceil(64)];
    filter.contains_mask(&keys, mask);
    // Going by set bits costs nothing for a key that is dropped, and mispredicts no branch for it.
    let (mut kept, total) = (0, keys.len());
    for (first, &word) in (0..).step_by(64).zip(&*mask) {
        let present = u64::MAX >> (64 - (total - first).min(64));
        for bit in set_bits(if wanted { word } else { !word & present }) {
            keys.swap(kept, first + bit);
            kept += 1;
        }
    }
    keys.truncate(kept);
    keys
}

/// Calls `visit` with the index of a chunk's first key, and the chunk's answers as bits.
#[inline]
pub fn for_each_mask(
    filter: &(impl Filter + ?Sized),
    keys: &(impl KeyColumn + ?Sized),
    mut visit: impl FnMut(usize, &[u64]),
) {
    let (mut answers, mut words) = ([false; ASKED], [0; ASKED / 64]);
    for first in (0..keys.len()).step_by(ASKED) {
        let count = ASKED.min(keys.len() - first);
        keys.ask(filter, first..first + count, &mut answers[..count]);
        answers[count..count.next_multiple_of(64)].fill(false);
        let words = &mut words[..count.div_ceil(64)];
        for (word, answers) in words.iter_mut().zip(answers.as_chunks::<64>().0) {
            // The multiply moves the lowest bit of each byte into the top byte.
            let gather = |eight: [u8; 8]| {
                (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
            };
            *word = u64::from_le_bytes(
                bytemuck::cast::<_, [[u8; 8]; 8]>(answers.map(u8::from)).map(gather),
            );
        }
        visit(first, words);
    }
}

#[inline]
pub fn push_set_bits(first: usize, words: &[u64], indices: &mut Vec<usize>) {
    for (first, &word) in (first..).step_by(64).zip(words) {
        indices.extend(set_bits(word).map(|bit| first + bit));
    }
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let bit = word.trailing_zeros();
        word &= word - 1;
        bit as usize
    })
}

/// Keys that can be read by position: a slice, an array, a vector or [`Strings`].
pub trait KeyColumn {
    /// How many keys there are.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Sets `answers` to those of `filter` for the keys at `range`.
    fn ask(&self, filter: &(impl Filter + ?Sized), range: Range<usize>, answers: &mut [bool]);
}

macro_rules! slice_columns {
    ($([$($generics:tt)*] $column:ty;)*) => {$(
        impl<K: Key, $($generics)*> KeyColumn for $column {
            fn len(&self) -> usize {
                <[K]>::len(self)
            }

            #[inline]
            fn ask(&self, filter: &(impl Filter + ?Sized), range: Range<usize>, answers: &mut [bool]) {
                filter.contains_batch(&self[range], answers);
            }
        }
    )*};
}
slice_columns! {
    [] [K];
    [] Vec<K>;
    [const N: usize] [K; N];
}

/// Strings as Arrow stores them: end to end in one buffer, with the offset at which each starts
/// and then that of the end.
///
/// ```
/// use bloomlab::Strings;
/// use bloomlab::prelude::*;
///
/// let mut seen = BlockedBloom::new(1_000, 1e-6)?;
/// seen.extend(Strings::new(b"alicebob", &[0, 5, 8])?.iter());
/// let mut rows = Vec::new();
/// seen.select(&Strings::new(b"carolbob", &[0, 5, 8])?, &mut rows);
/// assert_eq!(rows, [1]);
/// # Ok::<(), bloomlab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Strings<'a, O> {
    bytes: &'a [u8],
    offsets: &'a [O],
}

impl<'a, O: Copy + Ord + TryInto<usize>> Strings<'a, O> {
    /// Fails unless the offsets rise, and lie within `bytes`.
    pub fn new(bytes: &'a [u8], offsets: &'a [O]) -> Result<Self, Error> {
        let is_within = |&offset: &O| offset.try_into().is_ok_and(|offset| offset <= bytes.len());
        let valid = offsets.is_sorted()
            && offsets
                .first()
                .into_iter()
                .chain(offsets.last())
                .all(is_within);
        require(
            valid,
            "an offset",
            "out of place",
            "no less than the last, and within the bytes",
        )?;
        Ok(Self { bytes, offsets })
    }

    /// Each string, as a key.
    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u8]> {
        let place = |offset: O| offset.try_into().unwrap_or(0);
        self.offsets
            .array_windows()
            .map(move |&[start, end]| &self.bytes[place(start)..place(end)])
    }
}

impl<O: Copy + Ord + TryInto<usize>> KeyColumn for Strings<'_, O> {
    fn len(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    #[inline]
    fn ask(&self, filter: &(impl Filter + ?Sized), range: Range<usize>, answers: &mut [bool]) {
        let part = Self {
            offsets: &self.offsets[range.start..=range.end],
            ..*self
        };
        filter.contains_batch(&Vec::from_iter(part.iter()), answers);
    }
}

/// Like `Vec`'s, it panics if a filter that grows cannot.
impl<L: NeverFull, H: HashFunction, K: Key> Extend<K> for TableFilter<L, H> {
    #[inline]
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.try_extend(keys).expect("the filter cannot grow");
    }
}

impl<H: HashFunction, K: Key> Extend<K> for ExactSet<H> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.try_extend(keys).expect("the set cannot grow");
    }
}

/// Only an exact set can be collected, as every other filter needs to be told its rate.
impl<K: Key> FromIterator<K> for ExactSet {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::new(1, 0.5).expect("room for one key");
        set.extend(keys);
        set
    }
}
