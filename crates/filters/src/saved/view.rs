//! Querying saved bytes in place.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use super::Persist;
use crate::Error;
use crate::table::Table;

/// A read-only filter whose table is saved bytes that it borrows. Clone the filter behind it to
/// get one that can be changed.
#[derive(Debug)]
pub struct View<'a, F> {
    filter: F,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a, F: Persist> View<'a, F> {
    pub(super) fn new(bytes: &'a [u8], hash: F::Hash) -> Result<Self, Error> {
        // SAFETY: the tables lie within `bytes`, and go only into `filter`, as no other crate can
        // implement `Persist`. The view lends `filter` out by shared reference alone, so they
        // cannot be moved out of it, and a clone copies them.
        let filter: F = super::load(bytes, hash, |table| Ok(unsafe { Table::on_loan(table) }))?;
        Ok(filter.into())
    }
}

impl<'a, F> View<'a, F> {
    /// The same view through a wrapper. `wrap` must only move the filter into what it returns.
    #[cfg(feature = "any")]
    pub(crate) fn wrapped<W>(self, wrap: impl FnOnce(F) -> W) -> View<'a, W> {
        wrap(self.filter).into()
    }
}

/// A filter that owns its table needs no bytes to borrow.
impl<F> From<F> for View<'_, F> {
    fn from(filter: F) -> Self {
        let bytes = PhantomData;
        Self { filter, bytes }
    }
}

impl<F> Deref for View<'_, F> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        &self.filter
    }
}
