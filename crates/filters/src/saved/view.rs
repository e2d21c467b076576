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
        let filter = super::load(bytes, hash, |table| Ok(unsafe { Table::on_loan(table) }))?;
        let bytes = PhantomData;
        Ok(Self { filter, bytes })
    }
}

impl<F> Deref for View<'_, F> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        &self.filter
    }
}
