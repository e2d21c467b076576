//! The memory under a filter.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapMut;

use crate::Error;

/// The bytes in a cache line. Tables are whole lines.
pub const LINE: usize = 64;

/// From this size on, a table asks for huge pages: random probes into it would otherwise miss the
/// TLB as often as the cache.
const HUGE_PAGE: usize = 2 << 20;

/// Zeroed, cache-line-aligned bytes, or bytes on loan from a saved file.
pub struct Table {
    /// Points into `owner`, or at the bytes on loan.
    bytes: NonNull<[u8]>,
    owner: Owner,
    /// Whether it, or a larger table that replaces it, is to be on huge pages.
    huge_pages: bool,
}

enum Owner {
    Heap { _lines: Vec<Line> },
    Pages { _mapping: MmapMut },
    Lender,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

// SAFETY: a table is a `Box<[u8]>` or a `&[u8]` in all but name, and both are `Send` and `Sync`.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    /// The size of a table that holds `bytes`.
    pub fn size_for(bytes: u64) -> u64 {
        bytes.next_multiple_of(LINE as u64)
    }

    /// At least `bytes` zeros.
    pub(crate) fn zeroed(bytes: u64, huge_pages: bool) -> Result<Self, Error> {
        Self::allocate(bytes, HUGE_PAGE, huge_pages)
    }

    /// Memory for the length of a build. The heap has it ready from the last build, whereas a
    /// new mapping must be faulted in.
    pub fn working(bytes: u64) -> Result<Self, Error> {
        Self::allocate(bytes, 8 * HUGE_PAGE, true)
    }

    fn allocate(bytes: u64, map_from: usize, huge_pages: bool) -> Result<Self, Error> {
        let bytes = Self::size_for(bytes);
        let refused = || Error::OutOfMemory { bytes };
        let len = usize::try_from(bytes).map_err(|_| refused())?;
        if len < map_from || cfg!(not(any(unix, windows))) {
            let mut lines = Vec::new();
            lines.try_reserve_exact(len / LINE).map_err(|_| refused())?;
            lines.resize(len / LINE, Line([0; LINE]));
            let bytes = NonNull::from(bytemuck::cast_slice_mut(&mut lines));
            let owner = Owner::Heap { _lines: lines };
            return Ok(Self {
                bytes,
                owner,
                huge_pages,
            });
        }
        let mut mapping = MmapMut::map_anon(len).map_err(|_| refused())?;
        // Only advice: a kernel without huge pages refuses it, and the table works as it is.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(match huge_pages {
            true => memmap2::Advice::HugePage,
            false => memmap2::Advice::NoHugePage,
        });
        let bytes = NonNull::from(&mut mapping[..]);
        let owner = Owner::Pages { _mapping: mapping };
        Ok(Self {
            bytes,
            owner,
            huge_pages,
        })
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        let mut table = Self::zeroed(bytes.len() as u64, true)?;
        table[..bytes.len()].copy_from_slice(bytes);
        Ok(table)
    }

    /// A copy, cut short or filled out with zeros to `bytes` bytes.
    pub(crate) fn resized(&self, bytes: u64) -> Result<Self, Error> {
        let mut table = Self::zeroed(bytes, self.huge_pages)?;
        let common = table.len().min(self.len());
        table[..common].copy_from_slice(&self[..common]);
        Ok(table)
    }

    /// A read-only table over `bytes`, at any alignment.
    ///
    /// # Safety
    ///
    /// The table must be dropped before the borrow of `bytes` ends.
    pub(crate) unsafe fn on_loan(bytes: &[u8]) -> Self {
        Self {
            bytes: NonNull::from(bytes),
            owner: Owner::Lender,
            huge_pages: true,
        }
    }

    /// The table's little-endian words.
    pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
    }

    /// How many bits of `bytes` are set.
    pub fn count_ones(bytes: &[u8]) -> u64 {
        Self::words(bytes)
            .map(|word| u64::from(word.count_ones()))
            .sum()
    }

    #[inline(always)]
    fn assert_owned(&self) {
        assert!(!matches!(self.owner, Owner::Lender), "a view is read-only");
    }
}

impl Deref for Table {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes live as long as `owner`, or by the contract of `on_loan`.
        unsafe { self.bytes.as_ref() }
    }
}

impl DerefMut for Table {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        self.assert_owned();
        // SAFETY: the table owns the bytes, and `&mut self` is the only way to them.
        unsafe { self.bytes.as_mut() }
    }
}

/// A clone always owns its bytes, so it may outlive a loan.
impl Clone for Table {
    fn clone(&self) -> Self {
        self.resized(self.len() as u64)
            .unwrap_or_else(|error| panic!("{error}"))
    }
}

/// A table that threads share, reachable only as atomic words.
pub struct AtomicTable(Table);

impl AtomicTable {
    pub fn new(table: Table) -> Self {
        table.assert_owned();
        Self(table)
    }

    pub fn into_inner(self) -> Table {
        self.0
    }

    pub fn zeroed_like(&self) -> Result<Table, Error> {
        Table::zeroed(size_of_val(self.words()) as u64, self.0.huge_pages)
    }

    /// A plain table with every bit that was set before this call.
    pub fn copy(&self) -> Result<Table, Error> {
        let mut table = self.zeroed_like()?;
        for (bytes, word) in table.as_chunks_mut().0.iter_mut().zip(self.words()) {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
        Ok(table)
    }

    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        let bytes = self.0.bytes;
        // SAFETY: owned bytes are writable and aligned to a line, and while this wrapper exists
        // nothing reads or writes them but these atomics.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / 8) }
    }
}
