//! A filter in memory, whichever format it is saved in.

use std::io::Write;

use anyhow::{Context, Result};
use bloomlab::{Error, Info, Usage};
use bloomlab_runner::registry::{Exportable, Registry, Request, Subject, Variant};

use crate::Format;

pub enum Filter {
    Bloomlab(Box<dyn Subject>),
    Foreign(Box<dyn Exportable>),
}

impl Filter {
    /// A foreign format brings its own variant.
    pub fn empty(format: Format, variant: &Variant, request: &Request) -> Result<Self, Error> {
        match format {
            Format::Bloomlab => variant.build(request).map(Self::Bloomlab),
            Format::Foreign(format) => format.build(request).map(Self::Foreign),
        }
    }

    pub fn load(
        registry: &Registry,
        format: Format,
        bytes: &[u8],
        capacity: Option<u64>,
    ) -> Result<Self, Error> {
        match format {
            Format::Bloomlab => {
                let (variant, hash) = registry.identify(bytes)?;
                variant.load(bytes, hash).map(Self::Bloomlab)
            }
            Format::Foreign(format) => format.import(bytes, capacity).map(Self::Foreign),
        }
    }

    pub fn subject(&self) -> &dyn Subject {
        match self {
            Self::Bloomlab(subject) => &**subject,
            Self::Foreign(subject) => &**subject,
        }
    }

    pub fn subject_mut(&mut self) -> &mut dyn Subject {
        match self {
            Self::Bloomlab(subject) => &mut **subject,
            Self::Foreign(subject) => &mut **subject,
        }
    }

    pub fn info(&self) -> Result<Info> {
        self.subject()
            .info()
            .context("this variant does not describe its filters")
    }

    pub fn usage(&self) -> Result<Usage> {
        self.subject()
            .usage()
            .context("this variant does not tell how full it is")
    }

    pub fn is_empty(&self) -> Result<bool> {
        // Another system's filter has no count, only an estimate that may round to zero.
        Ok(self.info()?.count == 0 && self.usage()?.estimated_keys == 0.0)
    }

    /// Adds the keys of a filter that is saved in the same format.
    pub fn merge(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match self {
            Self::Bloomlab(subject) => subject.merge_saved(bytes),
            Self::Foreign(subject) => subject.merge_exported(bytes),
        }
    }

    pub fn write(&self, writer: &mut dyn Write) -> Result<(), Error> {
        match self {
            Self::Bloomlab(subject) => subject.save(writer),
            Self::Foreign(subject) => subject.export(writer),
        }
    }
}
