//! The bytes of a saved filter.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use anyhow::{Context, Result};
use bloomlab::any::Registry;
use bloomlab::{AnyFilter, Error, View};
use memmap2::Mmap;

use crate::Format;
use crate::parquet_file;

/// How a filter's file is brought into memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Copied, so that nothing done to the file later can change an answer.
    #[default]
    Read,
    /// Shared with other processes. The file must not be rewritten in place while it is open.
    Map,
}

/// A file that should hold a filter.
pub struct Saved<'a> {
    pub path: &'a Path,
    pub bytes: Box<dyn Deref<Target = [u8]>>,
}

impl<'a> Saved<'a> {
    /// `-` is standard input. A pipe is always read.
    pub fn open(path: &'a Path, access: Access) -> Result<Self> {
        let bytes =
            (bytes_of(path, access)).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, bytes })
    }

    /// The filter, queried in place if its format allows.
    pub fn view(&self, registry: &Registry, format: Format) -> Result<View<'_, AnyFilter>> {
        if format.is_foreign() {
            return self.load(registry, format, None).map(View::from);
        }
        (registry.view(&self.bytes)).map_err(|cause| self.explain(registry, format, cause))
    }

    /// A copy that can be changed. `capacity` is for the formats that store none.
    pub fn load(
        &self,
        registry: &Registry,
        format: Format,
        capacity: Option<u64>,
    ) -> Result<AnyFilter> {
        format
            .load(registry, &self.bytes, capacity)
            .map_err(|cause| self.explain(registry, format, cause))
    }

    /// The filter, in whichever format it reads as.
    pub fn load_any(&self, registry: &Registry) -> Option<(Format, AnyFilter)> {
        let load = |format: Format| format.load(registry, &self.bytes, None).ok();
        Format::ALL
            .into_iter()
            .find_map(|format| Some((format, load(format)?)))
    }

    /// The other formats have no signature to go by, so a file is never read as one unasked. It is
    /// only tried, to tell what to ask for.
    pub fn explain(&self, registry: &Registry, asked: Format, cause: Error) -> anyhow::Error {
        let path = self.path.display();
        let advice = if matches!(cause, Error::OutOfMemory { .. }) {
            "Free some memory".to_owned()
        } else if self.bytes.starts_with(parquet_file::MAGIC) {
            "It is a Parquet file: query or inspect it with --parquet-column NAME".to_owned()
        } else if let Some((format, _)) = self.load_any(registry)
            && format != asked
        {
            format!("It reads as a {format} filter: give --format {format}")
        } else {
            "Check the order of the arguments, or copy or build the filter again".to_owned()
        };
        anyhow::anyhow!("{path}: {cause}. {advice}")
    }
}

fn bytes_of(path: &Path, access: Access) -> io::Result<Box<dyn Deref<Target = [u8]>>> {
    if path == "-" {
        return Ok(Box::new(read_if_filter(io::stdin())?));
    }
    let file = File::open(path)?;
    if access == Access::Map && file.metadata()?.is_file() {
        // SAFETY: the map is sound while no program writes to the file in place. bloomlab never
        // does, as it replaces a file by renaming, and `Access::Map` asks the same of others.
        #[allow(unsafe_code)]
        return Ok(Box::new(unsafe { Mmap::map(&file) }?));
    }
    Ok(Box::new(read_if_filter(file)?))
}

/// Reads only the start of text or of a Parquet data file, which is enough to refuse it. Given in
/// place of a filter by mistake, either may be far larger than memory.
fn read_if_filter(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.by_ref().take(64).read_to_end(&mut bytes)?;
    // Every other system's header starts with a control character.
    if bytes.starts_with(b"BLOOMLAB") || bytes.first().is_some_and(u8::is_ascii_control) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
