//! Saving and loading. `docs/formats.md` describes the bytes.

mod format;
#[cfg(feature = "serde")]
mod serde;
mod view;

use std::borrow::Cow;
use std::io::Write;
use std::ops::RangeInclusive;

pub use self::format::{FORMAT_VERSION, Header, split_off_file};
pub use self::view::View;
use crate::hash::{HashFunction, Xxh3};
use crate::keying::Keying;
use crate::layout::Layout;
use crate::table::Table;
use crate::{Error, ExactSet, Filter, Info, TableFilter};

/// Leaves room to go on counting without overflow.
pub const MAX_COUNT: u64 = 1 << 62;

/// A filter that can be written to bytes and read back, on any platform.
///
/// ```
/// use bloomlab::prelude::*;
///
/// let mut filter = BlockedBloom::new(1_000, 0.01)?;
/// filter.insert("alice");
/// let bytes = filter.to_bytes()?;
///
/// assert!(BlockedBloom::from_bytes(&bytes)?.contains("alice"));
/// assert!(BlockedBloom::view(&bytes)?.contains("alice")); // the table is not copied
/// # Ok::<(), bloomlab::Error>(())
/// ```
pub trait Save: Persist {
    /// Writes the filter. Fails, writing nothing, if its hashes are not portable.
    fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        format::write(Self::VARIANT, &self.parts(), &mut writer)
    }

    /// The bytes that [`write_to`](Self::write_to) writes.
    fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads a filter that was saved with `hash`.
    fn from_bytes_with(bytes: &[u8], hash: Self::Hash) -> Result<Self, Error> {
        load(bytes, hash, Table::copy_of)
    }

    /// A read-only filter over `bytes`, such as a memory map, that was saved with `hash`. The
    /// bytes are read once for the checksum, and only an [`ExactSet`] copies them.
    fn view_with(bytes: &[u8], hash: Self::Hash) -> Result<View<'_, Self>, Error> {
        View::new(bytes, hash)
    }
}

impl<F: Persist> Save for F {}

/// Gives the filters that hash with xxh3 the loading calls that need no hash named.
macro_rules! load_with_xxh3 {
    ($(impl $(<$layout:ident>)? for $filter:ty;)*) => {$(
        impl $(<$layout: Layout>)? $filter {
            /// Reads a filter that [`Save`] wrote.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
                Self::from_bytes_with(bytes, Xxh3)
            }

            /// A read-only filter over saved bytes; see [`Save::view_with`].
            pub fn view(bytes: &[u8]) -> Result<View<'_, Self>, Error> {
                Self::view_with(bytes, Xxh3)
            }
        }
    )*};
}
load_with_xxh3! {
    impl<L> for TableFilter<L>;
    impl for ExactSet;
}

/// A filter as parameters and tables.
pub trait Persist: Sized {
    type Hash: HashFunction;
    const VARIANT: &'static str;

    fn parts(&self) -> Parts<'_, Self::Hash>;

    fn keying_mut(&mut self) -> &mut Keying<Self::Hash>;

    fn from_loaded(loaded: &mut Loaded<'_, Self::Hash>) -> Result<Self, Error>;
}

pub struct Parts<'a, H> {
    /// The oldest version of the format that has these parameters.
    pub version: u32,
    pub phantom_keys: u64,
    pub keying: Keying<H>,
    pub capacity: u64,
    pub count: u64,
    pub params: Vec<u64>,
    pub tables: Vec<Cow<'a, [u8]>>,
}

/// A file whose checksum holds, from which a filter takes its parameters and tables in order.
pub struct Loaded<'a, H> {
    pub phantom_keys: u64,
    pub keying: Keying<H>,
    pub capacity: u64,
    pub count: u64,
    pub params: Params<'a>,
    tables: &'a [u8],
    adopt: Adopt,
}

/// Makes a table of a file's bytes, by copying or by borrowing them.
type Adopt = fn(&[u8]) -> Result<Table, Error>;

impl<'a, H> Loaded<'a, H> {
    /// The next table, which holds `len` bytes and is padded to whole lines.
    pub fn bytes(&mut self, len: u64) -> Result<&'a [u8], Error> {
        usize::try_from(Table::size_for(len))
            .ok()
            .and_then(|len| self.tables.split_off(..len))
            .ok_or_else(|| {
                Error::Corrupt("the file is too short for the table that it describes".into())
            })
    }

    pub fn table(&mut self, len: u64) -> Result<Table, Error> {
        (self.adopt)(self.bytes(len)?)
    }
}

/// The parameters of a saved filter that are still to be read.
pub struct Params<'a>(&'a [[u8; 8]]);

impl Params<'_> {
    /// Whether all have been read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next parameter, which must be in `range`.
    pub fn take<T: TryFrom<u64> + PartialOrd>(
        &mut self,
        what: &str,
        range: RangeInclusive<T>,
    ) -> Result<T, Error> {
        let word = self
            .0
            .split_off_first()
            .map(|word| u64::from_le_bytes(*word));
        word.and_then(|word| T::try_from(word).ok())
            .filter(|value| range.contains(value))
            .ok_or_else(|| Error::Corrupt(format!("the saved {what} is missing or out of range")))
    }
}

fn load<F: Persist>(bytes: &[u8], hash: F::Hash, adopt: Adopt) -> Result<F, Error> {
    let mut loaded = format::read(bytes, F::VARIANT, hash, adopt)?;
    let filter = F::from_loaded(&mut loaded)?;
    if !loaded.params.is_empty() || !loaded.tables.is_empty() {
        return Err(Error::Corrupt(
            "the file holds more than the filter that it describes".into(),
        ));
    }
    Ok(filter)
}

impl<L: Layout, H: HashFunction> Persist for TableFilter<L, H> {
    type Hash = H;
    const VARIANT: &'static str = L::NAME;

    fn parts(&self) -> Parts<'_, H> {
        let Info {
            capacity, count, ..
        } = self.info();
        Parts {
            version: self.layout.format_version(),
            phantom_keys: self.phantom_keys,
            keying: self.keying,
            capacity,
            count,
            params: self.layout.params(),
            tables: vec![self.table[..].into()],
        }
    }

    fn keying_mut(&mut self) -> &mut Keying<H> {
        &mut self.keying
    }

    fn from_loaded(loaded: &mut Loaded<'_, H>) -> Result<Self, Error> {
        let layout = L::from_params(&mut loaded.params)?;
        Ok(Self {
            table: loaded.table(layout.table_bytes())?,
            layout,
            keying: loaded.keying,
            capacity: loaded.capacity,
            inserts: loaded.count,
            phantom_keys: loaded.phantom_keys,
        })
    }
}
