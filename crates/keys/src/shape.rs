//! Generated keys. Key `i` is a one-to-one function of `i`, so keys are distinct by construction
//! and any of them can be made without the others.

use core::fmt::NumBuffer;
use std::fmt::{self, Display};
use std::str::FromStr;

use bloomlab::Prehashed;
use bloomlab::layout::mix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::KeyBuffer;
use bloomlab::names::{self, UnknownName};

/// What generated keys look like.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyShape {
    /// Random 64-bit integers.
    #[default]
    Random,
    /// Random ready-made hashes, which leave hashing out of a timing.
    Hashes,
    /// The integers 0, 1, 2, ...
    Sequential,
    /// The same counter with its bytes in the other order.
    SequentialSwapped,
    /// The integers 0, 65536, 131072, ...
    SequentialStrided,
    /// The strings "0", "1", "2", ...
    Decimal,
    /// Random version 4 UUIDs as 36 characters.
    Uuid,
    /// URLs of about 60 to 120 bytes that share their first 42.
    Url,
}

impl KeyShape {
    pub const ALL: [Self; 8] = [
        Self::Random,
        Self::Hashes,
        Self::Sequential,
        Self::SequentialSwapped,
        Self::SequentialStrided,
        Self::Decimal,
        Self::Uuid,
        Self::Url,
    ];

    /// Every shape has at least this many distinct keys.
    pub const DISTINCT_KEYS: u64 = 1 << 48;

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Hashes => "hashes",
            Self::Sequential => "sequential",
            Self::SequentialSwapped => "sequential-swapped",
            Self::SequentialStrided => "sequential-strided",
            Self::Decimal => "decimal",
            Self::Uuid => "uuid",
            Self::Url => "url",
        }
    }

    /// The keys at `indexes`. The counters and decimal strings are the same for every seed.
    pub fn generate(self, seed: u64, indexes: impl IntoIterator<Item = u64>) -> KeyBuffer {
        let indexes = indexes.into_iter();
        let order = Permutation::new(seed);
        match self {
            Self::Random => KeyBuffer::Ints(indexes.map(|i| order.at(i)).collect()),
            Self::Hashes => KeyBuffer::Hashes(indexes.map(|i| Prehashed(order.at(i))).collect()),
            Self::Sequential => KeyBuffer::Ints(indexes.collect()),
            Self::SequentialSwapped => KeyBuffer::Ints(indexes.map(u64::swap_bytes).collect()),
            Self::SequentialStrided => KeyBuffer::Ints(indexes.map(|i| i << 16).collect()),
            Self::Decimal => KeyBuffer::write_each(indexes, write_decimal),
            Self::Uuid => KeyBuffer::write_each(indexes, |i, out| write_uuid(order.at(i), out)),
            Self::Url => KeyBuffer::write_each(indexes, |i, out| write_url(i, order.at(i), out)),
        }
    }
}

impl Display for KeyShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for KeyShape {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        names::find("key shape", name, &Self::ALL, |choice| choice.name()).copied()
    }
}

/// A random order of all 64-bit integers. A generator's own output would repeat a key now and
/// then, and could not be entered in the middle.
#[derive(Clone, Copy)]
struct Permutation {
    round_keys: [u64; 2],
}

impl Permutation {
    fn new(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            round_keys: [random.next_u64(), random.next_u64()],
        }
    }

    fn at(self, index: u64) -> u64 {
        let rounds = self.round_keys.iter();
        rounds.fold(index, |state, key| mix(state ^ key))
    }
}

fn write_decimal(number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
}

/// All of `unique` lands clear of the version and variant bits, so the UUIDs stay distinct.
fn write_uuid(unique: u64, out: &mut Vec<u8>) {
    let unique_bytes = unique.to_be_bytes();
    let mut uuid = [0; 16];
    uuid[..4].copy_from_slice(&unique_bytes[..4]);
    uuid[4..12].copy_from_slice(&mix(unique).to_be_bytes());
    uuid[12..].copy_from_slice(&unique_bytes[4..]);
    uuid[6] = 0x40 | (uuid[6] & 0x0f);
    uuid[8] = 0x80 | (uuid[8] & 0x3f);

    let mut digits = [0; 32];
    const_hex::encode_to_slice(uuid, &mut digits).expect("16 bytes are 32 digits");
    for group in [0..8, 8..12, 12..16, 16..20] {
        out.extend_from_slice(&digits[group]);
        out.push(b'-');
    }
    out.extend_from_slice(&digits[20..]);
}

/// The page number at the end keeps the URLs distinct; `choices` picks the words before it.
fn write_url(page: u64, choices: u64, out: &mut Vec<u8>) {
    const WORDS: [&str; 16] = [
        "oak",
        "lamp",
        "steel",
        "garden",
        "kitchen",
        "portable",
        "red",
        "desk",
        "linen",
        "winter",
        "outdoor",
        "wireless",
        "adjustable",
        "set",
        "pro",
        "waterproof",
    ];
    out.extend_from_slice(b"https://www.example.com/catalogue/product/");
    let word_count = 3 + choices % 6;
    for word in 0..word_count {
        let choice = (choices >> (60 - 4 * word)) as usize % WORDS.len();
        out.extend_from_slice(WORDS[choice].as_bytes());
        out.push(if word == 0 { b'/' } else { b'-' });
    }
    write_decimal(page, out);
}
