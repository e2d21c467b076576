//! `bloomlab build`: keys in, a saved filter out.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomlab::any::{Call, Keys, Registry, Request, Variant};
use bloomlab::hash::{AnyHash, HashFunction};
use bloomlab::options::Options;
use bloomlab::{AnyFilter, Filter, Size, Spelling};
use bloomlab_keys::quantity::{Count, Rate};
use bloomlab_keys::{KeyFile, KeyType};

use crate::advice::{about, roomy_capacity};
use crate::distinct::{DistinctCount, SeenKeys};
use crate::reading::Reading;
use crate::saved::{Access, Saved};
use crate::{Format, Output, Summary};

/// What the new filter is to be.
pub enum Blueprint<'a> {
    New(Design<'a>),
    /// The same as a saved filter in everything but its keys, so that the two can be merged.
    Like {
        path: &'a Path,
        /// Only checked against the saved filter's, as is `rate`.
        variant: Option<&'a Variant>,
        rate: Option<f64>,
    },
}

pub struct Design<'a> {
    pub variant: &'a Variant,
    /// By default, the distinct keys of the file.
    pub capacity: Option<u64>,
    pub size: Size,
    pub options: Options,
    pub hash: Option<AnyHash>,
    pub seed: u64,
}

/// Builds a filter of `keys`, read as `key_type` if given, and writes it only if they fit.
pub fn build(
    registry: &Registry,
    keys: &KeyFile,
    key_type: Option<KeyType>,
    blueprint: Blueprint,
    format: Format,
    output: &Output,
) -> Result<Summary> {
    ensure!(
        keys.is_stdin() || !keys.path.is_dir(),
        "{keys} is a folder; give one file of keys, or pipe several in: cat FILE... | bloomlab build -"
    );
    output.refuse_to_replace(keys)?;
    output.check(registry)?;
    let (filter, summary) = match blueprint {
        Blueprint::New(design) => design.build(keys, format)?,
        Blueprint::Like {
            path,
            variant,
            rate,
        } => {
            let mut job = Job::like(registry, path, keys, key_type, format)?;
            if let Some(asked) = variant.filter(|asked| asked.name != job.variant.name) {
                let (path, found) = (path.display(), job.variant.name);
                bail!(
                    "{path} is a {found} filter, not {}; leave out --variant",
                    asked.name
                );
            }
            let summary = job.fill(keys.open()?)?;
            // Chance and a writer's own sizing stay within this.
            if let Some(rate) = rate.filter(|rate| summary.fpr > 2.0 * rate) {
                bail!(
                    "at the size of {} these keys give a rate of {}, not {}; give --n in place of --like",
                    path.display(),
                    Rate(summary.fpr),
                    Rate(rate)
                );
            }
            (job.filter, summary)
        }
    };
    output.write(registry, format, &filter)?;
    Ok(summary)
}

impl Design<'_> {
    fn build(self, keys: &KeyFile, format: Format) -> Result<(AnyFilter, Summary)> {
        let reading = Reading::new(keys.clone(), format);
        let (key_type, spelling) = reading.recorded();
        let mut request = Request {
            options: self.options.clone(),
            hash: self.hash.unwrap_or_default(),
            seed: self.seed,
            key_type,
            spelling,
            ..Request::new(1, self.size)
        };
        self.rehearse(format, &request)?;

        let (capacity, bytes) = match self.capacity {
            Some(capacity) => (capacity, keys.open()?),
            None => count_distinct(keys)?,
        };
        request.capacity = capacity.max(1);
        let mut job = Job {
            filter: AnyFilter::holding(self.variant, self.variant.build(&request)?),
            variant: self.variant,
            capacity: request.capacity,
            reading,
            format,
        };
        let mut summary = job.fill(bytes)?;
        if !self.variant.capabilities.built_once {
            summary.fpr_at_capacity = self.variant.plan(&request)?.rate(request.capacity);
        }
        summary.capacity.get_or_insert(request.capacity);
        Ok((job.filter, summary))
    }

    /// Saves an empty filter to nowhere, to learn before reading any key what cannot be saved.
    fn rehearse(&self, format: Format, request: &Request) -> Result<()> {
        let name = self.variant.name;
        ensure!(
            !format.is_foreign() || format.name() == name,
            "the {format} format cannot hold a {name} filter; leave out --variant or --format"
        );
        ensure!(
            self.variant.capabilities.save,
            "a {name} filter cannot be saved; choose another --variant"
        );
        if let (Some(own), Some(asked)) = (self.variant.capabilities.own_hash, self.hash) {
            ensure!(
                own == asked.name(),
                "{name} always hashes with {own}; leave out --hash"
            );
        }
        let tiny = Request {
            size: Size::Rate(0.5),
            ..request.clone()
        };
        let mut filter = AnyFilter::holding(self.variant, self.variant.build(&tiny)?);
        filter.finish()?;
        ensure!(
            filter.subject().usage().is_some(),
            "a {name} filter cannot tell whether its keys fit"
        );
        Ok(format.write(&filter, &mut io::sink())?)
    }
}

/// Counts the keys in a first pass, and gives their bytes for a second.
fn count_distinct(keys: &KeyFile) -> Result<(u64, Box<dyn Read>)> {
    let mut count = DistinctCount::precise();
    let mut first_pass = |bytes: &mut dyn Read| {
        keys.stream_from(bytes, |batch| {
            count.add(batch.keys);
            Ok(())
        })
    };
    let second_pass = if !keys.is_stdin() && keys.path.is_file() {
        first_pass(&mut keys.open()?)?;
        keys.open()?
    } else {
        let mut copy = copy_to_disk(keys)?;
        first_pass(&mut copy)?;
        copy.rewind()?;
        Box::new(copy)
    };
    Ok((count.upper_bound(), second_pass))
}

fn copy_to_disk(keys: &KeyFile) -> Result<File> {
    let mut pipe = keys.open()?;
    let copy = tempfile::tempfile().and_then(|mut copy| {
        io::copy(&mut pipe, &mut copy)?;
        copy.rewind().map(|()| copy)
    });
    copy.with_context(|| {
        format!("cannot copy {keys} to a temporary file to count its keys (--n needs no copy)")
    })
}

/// An empty filter and the keys to go in.
struct Job<'a> {
    filter: AnyFilter,
    variant: &'a Variant,
    capacity: u64,
    reading: Reading,
    format: Format,
}

impl<'a> Job<'a> {
    fn like(
        registry: &'a Registry,
        path: &Path,
        keys: &KeyFile,
        key_type: Option<KeyType>,
        format: Format,
    ) -> Result<Self> {
        let mut filter = Saved::open(path, Access::Read)?.load(registry, format, None)?;
        let (info, path) = (filter.info(), path.display());
        ensure!(
            filter.subject_mut().clear(),
            "{path} is a {} filter, which is sized by its own keys; leave out --like",
            info.variant
        );
        ensure!(
            format.is_foreign() || info.key_type != bloomlab::KeyType::Unknown,
            "{path} records no key type for the new filter to take; give --n in place of --like"
        );
        ensure!(
            !(keys.trim && info.spelling == Spelling::Verbatim),
            "{path} was built without --trim, and so must every part like it be; leave out --trim, \
             or build {path} again with it"
        );
        let reading = Reading::of_saved(keys, key_type, format, &info).context(path.to_string())?;
        Ok(Self {
            filter,
            variant: registry.variant(info.variant)?,
            capacity: info.capacity,
            reading,
            format,
        })
    }

    fn fill(&mut self, bytes: impl Read) -> Result<Summary> {
        let can = self.variant.capabilities;
        // A repeat would take a slot or a counter of its own, or push an earlier key out.
        let drops_repeats = (can.remove || can.refuses || can.expire) && !can.exact;
        let mut seen = drops_repeats.then(SeenKeys::default);
        // A full filter cannot tell how many keys it was given.
        let mut distinct = DistinctCount::rough();
        let (mut inserted, mut refused) = (0, false);

        let subject = self.filter.subject_mut();
        self.reading.keys.stream_from(bytes, |batch| {
            distinct.add(batch.keys);
            if refused || (drops_repeats && !can.grow && inserted > 2 * self.capacity + 100) {
                refused = true;
                return Ok(());
            }
            let mut insert = |keys: Keys| {
                inserted += keys.len() as u64;
                refused = self
                    .reading
                    .hashed(keys, |keys| subject.insert(keys, Call::Batch))
                    < keys.len();
            };
            match &mut seen {
                Some(seen) => seen.with_new(batch.keys, insert)?,
                None => insert(batch.keys),
            }
            Ok(())
        })?;
        drop(seen);
        // These have no capacity to run out of.
        ensure!(
            !(refused && (can.built_once || can.grow)),
            "out of memory while collecting the keys; free some, or choose another --variant"
        );
        subject.finish()?;

        let usage = self.filter.usage();
        if refused || usage.over_capacity || (can.expire && inserted > self.capacity) {
            let keys = match drops_repeats && !refused {
                true => inserted,
                false => distinct.estimate(),
            };
            return Err(self.overfull(keys));
        }
        Ok(Summary::new(self.format, &self.filter.info(), &usage))
    }

    fn overfull(&self, keys: u64) -> anyhow::Error {
        anyhow::anyhow!(
            "{} has about {} distinct keys, too many for a filter sized for {}, so nothing was \
             written; give --n {}, or leave out --n and --like to size the filter from the keys",
            self.reading.keys,
            about(keys as f64),
            Count(self.capacity).grouped(),
            roomy_capacity(keys.max(self.capacity) as f64)
        )
    }
}
