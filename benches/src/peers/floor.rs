//! The floor: hash, prefetch, and touch one word of a table. It is a plain scalar loop, so a
//! vector kernel can dip slightly under it.

use bloomlab::{Error, Plan};
use bloomlab_runner::registry::{Call, Request, Variant};
use memmap2::MmapMut;

use bloomlab_runner::peer::{Peer, variant};

const AHEAD: usize = 64;
const CACHED_BYTES: usize = 512 << 10;

/// It is a Bloom filter with k = 1, so that its answers can be checked like any other's.
pub fn floor() -> Variant {
    variant::<Floor>("floor", "One bit a key: the least that a filter can cost")
}

/// On huge pages, like our tables.
struct Floor(MmapMut);

impl Floor {
    #[inline(always)]
    fn words(&self) -> &[u64] {
        bytemuck::cast_slice(&self.0)
    }
}

#[inline(always)]
fn word_of(hash: u64, words: usize) -> usize {
    ((u128::from(hash) * words as u128) >> 64) as usize
}

/// Calls `touch` on each hash and its index, prefetching if the table is large.
#[inline(always)]
fn prefetching<T: AsRef<[u64]>>(
    mut table: T,
    hashes: &[u64],
    mut touch: impl FnMut(&mut T, usize, u64),
) {
    let words = table.as_ref().len();
    let prefetch = |table: &T, &hash: &u64| {
        prefetch_index::prefetch_index(table.as_ref(), word_of(hash, words))
    };
    let mut done = 0;
    if 8 * words > CACHED_BYTES {
        let (first, later) = hashes.split_at(AHEAD.min(hashes.len()));
        first.iter().for_each(|hash| prefetch(&table, hash));
        for (index, (&hash, ahead)) in hashes.iter().zip(later).enumerate() {
            prefetch(&table, ahead);
            touch(&mut table, index, hash);
        }
        done = later.len();
    }
    for (index, &hash) in hashes.iter().enumerate().skip(done) {
        touch(&mut table, index, hash);
    }
}

impl Peer for Floor {
    fn plan(request: &Request) -> Result<Plan, Error> {
        let bloomlab::Size::Bits(bits) = request.size else {
            return Err(Error::Unreachable("the floor is sized in bits".into()));
        };
        let words = bits.div_ceil(64).max(1);
        Ok(Plan::new(64 * words, Some(1), 8 * words))
    }

    fn new(request: &Request) -> Result<Self, Error> {
        let table = MmapMut::map_anon(Self::plan(request)?.bytes as usize)?;
        #[cfg(target_os = "linux")]
        let _ = table.advise(memmap2::Advice::HugePage);
        Ok(Self(table))
    }

    fn bytes(&self) -> u64 {
        self.0.len() as u64
    }

    #[inline(always)]
    fn insert(&mut self, hash: u64) -> bool {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.0);
        words[word_of(hash, words.len())] |= 1 << (hash % 64);
        true
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        self.words()[word_of(hash, self.words().len())] >> (hash % 64) & 1 != 0
    }

    fn insert_chunk(&mut self, hashes: &[u64], _: Call) -> usize {
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut self.0);
        prefetching(words, hashes, |words, _, hash| {
            words[word_of(hash, words.len())] |= 1 << (hash % 64)
        });
        hashes.len()
    }

    fn contains_chunk(&self, hashes: &[u64], _: Call, answers: &mut [bool]) {
        let (words, answers) = (self.words(), &mut answers[..hashes.len()]);
        if self.0.len() <= CACHED_BYTES {
            for (answer, &hash) in answers.iter_mut().zip(hashes) {
                *answer = words[word_of(hash, words.len())] >> (hash % 64) & 1 != 0;
            }
            return;
        }
        prefetching(words, hashes, |words, index, hash| {
            answers[index] = words[word_of(hash, words.len())] >> (hash % 64) & 1 != 0;
        });
    }

    fn clear(&mut self) -> bool {
        self.0.fill(0);
        true
    }
}
