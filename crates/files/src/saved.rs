//! The bytes of a saved filter.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use anyhow::{Context, Result};
use bloomlab::Error;
use bloomlab_runner::registry::{Registry, SavedView};
use memmap2::Mmap;

use crate::Format;
use crate::filter::Filter;
use crate::parquet_file;

/// A file that should hold a filter.
pub struct Saved<'a> {
    pub path: &'a Path,
    pub bytes: Box<dyn Deref<Target = [u8]>>,
}

impl<'a> Saved<'a> {
    /// Maps a file, so that a large filter is not copied, or reads a pipe. `-` is standard input.
    pub fn open(path: &'a Path) -> Result<Self> {
        let bytes = map_or_read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, bytes })
    }

    /// A filter in our own format, queried in place.
    pub fn view(&self, registry: &Registry) -> Result<Box<dyn SavedView + '_>> {
        let view = (registry.identify(&self.bytes))
            .and_then(|(variant, hash)| variant.view(&self.bytes, hash));
        view.map_err(|cause| self.explain(registry, Format::Bloomlab, cause))
    }

    /// A copy that can be changed. `capacity` is for the formats that store none.
    pub fn load(
        &self,
        registry: &Registry,
        format: Format,
        capacity: Option<u64>,
    ) -> Result<Filter> {
        Filter::load(registry, format, &self.bytes, capacity)
            .map_err(|cause| self.explain(registry, format, cause))
    }

    /// The other formats have no signature to go by, so a file is never read as one unasked. It is
    /// only tried, to tell what to ask for.
    pub fn explain(&self, registry: &Registry, asked: Format, cause: Error) -> anyhow::Error {
        let path = self.path.display();
        let reads = |format: &Format| {
            format.name() != asked.name()
                && Filter::load(registry, *format, &self.bytes, None).is_ok()
        };
        let advice = if matches!(cause, Error::OutOfMemory { .. }) {
            "Free some memory".to_owned()
        } else if self.bytes.starts_with(parquet_file::MAGIC) {
            "It is a Parquet file: query or inspect it with --parquet-column NAME".to_owned()
        } else if let Some(format) = Format::all().find(reads) {
            format!("It reads as a {format} filter: give --format {format}")
        } else {
            "Check the order of the arguments, or copy or build the filter again".to_owned()
        };
        anyhow::anyhow!("{path}: {cause}. {advice}")
    }
}

fn map_or_read(path: &Path) -> io::Result<Box<dyn Deref<Target = [u8]>>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Box::new(bytes));
    }
    let mut file = File::open(path)?;
    if file.metadata()?.is_file() {
        // SAFETY: the map is sound while no program writes to the file in place. bloomlab never
        // does, as it replaces a file by renaming, and the manual asks the same of others.
        #[allow(unsafe_code)]
        return Ok(Box::new(unsafe { Mmap::map(&file) }?));
    }
    file.read_to_end(&mut bytes)?;
    Ok(Box::new(bytes))
}
