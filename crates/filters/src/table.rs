//! The memory under a filter.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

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
    pub fn zeroed(bytes: u64) -> Result<Self, Error> {
        Self::allocate(bytes, HUGE_PAGE)
    }

    /// Memory for the length of a build. The heap has it ready from the last build, whereas a
    /// new mapping must be faulted in.
    pub fn working(bytes: u64) -> Result<Self, Error> {
        Self::allocate(bytes, 8 * HUGE_PAGE)
    }

    fn allocate(bytes: u64, map_from: usize) -> Result<Self, Error> {
        let bytes = Self::size_for(bytes);
        let refused = || Error::OutOfMemory { bytes };
        let len = usize::try_from(bytes).map_err(|_| refused())?;
        if len < map_from || cfg!(not(any(unix, windows))) {
            let mut lines = Vec::new();
            lines.try_reserve_exact(len / LINE).map_err(|_| refused())?;
            lines.resize(len / LINE, Line([0; LINE]));
            let bytes = NonNull::from(bytemuck::cast_slice_mut(&mut lines));
            let owner = Owner::Heap { _lines: lines };
            return Ok(Self { bytes, owner });
        }
        let mut mapping = MmapMut::map_anon(len).map_err(|_| refused())?;
        // Only advice: a kernel without huge pages refuses it, and the table works as it is.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        let bytes = NonNull::from(&mut mapping[..]);
        let owner = Owner::Pages { _mapping: mapping };
        Ok(Self { bytes, owner })
    }

    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self, Error> {
        Self::starting_with(bytes, bytes.len() as u64)
    }

    /// A table of `bytes` bytes that starts with `start`.
    pub(crate) fn starting_with(start: &[u8], bytes: u64) -> Result<Self, Error> {
        let mut table = Self::zeroed(bytes.max(start.len() as u64))?;
        table[..start.len()].copy_from_slice(start);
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
        Self::copy_of(self).unwrap_or_else(|error| panic!("{error}"))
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

    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        let bytes = self.0.bytes;
        // SAFETY: owned bytes are writable and aligned to a line, and while this wrapper exists
        // nothing reads or writes them but these atomics.
        unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len() / 8) }
    }
}
