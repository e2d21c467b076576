//! `bloomlab query` and `inspect`: reading a saved filter without changing it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab_keys::{KeyFile, KeyType};
use bloomlab_runner::registry::{Call, Keys, Registry};

use crate::filter::Filter;
use crate::key_types::{self, IntWidth};
use crate::parquet_file::ParquetColumn;
use crate::saved::Saved;
use crate::{Format, Summary};

/// Where the filter is.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Filter {
        path: &'a Path,
        format: Format,
    },
    /// The filters that a Parquet file keeps for one column, one for each row group.
    ParquetColumn {
        path: &'a Path,
        column: &'a str,
    },
}

/// The facts of each filter in `source`.
pub fn inspect(registry: &Registry, source: &Source) -> Result<Vec<Summary>> {
    match *source {
        Source::Filter {
            path,
            format: format @ Format::Bloomlab,
        } => {
            let saved = Saved::open(path)?;
            let view = saved.view(registry)?;
            Ok(vec![Summary::new(format, &view.info(), &view.usage())])
        }
        Source::Filter { path, format } => {
            let filter = Saved::open(path)?.load(registry, format, None)?;
            Ok(vec![Summary::of(format, &filter)?])
        }
        Source::ParquetColumn { path, column } => ParquetColumn::open(path, column)?.summaries(),
    }
}

/// Streams `keys` past the filter, and gives `answered` each batch's texts and whether each may be
/// present. Keys are read as the filter's own type; `key_type` is for a filter that stores none.
pub fn query(
    registry: &Registry,
    source: &Source,
    keys: &KeyFile,
    key_type: Option<KeyType>,
    mut answered: impl FnMut(&[&[u8]], &[bool]) -> Result<()>,
) -> Result<()> {
    let mut stream = |key_type, width: IntWidth, contains: &dyn Fn(Keys, &mut [bool])| {
        let mut answers = Vec::new();
        KeyFile {
            key_type,
            ..keys.clone()
        }
        .stream(|batch| {
            answers.resize(batch.texts.len(), false);
            width.apply(batch.keys, |keys| contains(keys, &mut answers));
            answered(batch.texts, &answers)
        })
    };
    match *source {
        Source::Filter { path, format } => {
            ensure!(
                !(keys.is_stdin() && path == keys.path),
                "the filter and the keys cannot both come from standard input"
            );
            let saved = Saved::open(path)?;
            if format.foreign().is_none() {
                let view = saved.view(registry)?;
                let key_type = key_types::reading(view.info().key_type, key_type)
                    .with_context(|| path.display().to_string())?;
                return stream(key_type, IntWidth::Eight, &|keys, answers| {
                    view.contains(keys, answers)
                });
            }
            let filters = [saved.load(registry, format, None)?];
            drop(saved);
            let key_type = key_type.with_context(|| {
                format!(
                    "a {format} filter does not store its key type, and the wrong one would make \
                     every key look absent; give --key-type string, int32, int64 or hex"
                )
            })?;
            stream(
                key_type,
                IntWidth::of(format, key_type),
                &|keys, answers| in_any(&filters, keys, answers),
            )
        }
        Source::ParquetColumn { path, column } => {
            let column = ParquetColumn::open(path, column)?;
            let (key_type, width) = column.reading(key_type)?;
            let filters = column.filters_of_every_row_group()?;
            stream(key_type, width, &|keys, answers| {
                in_any(&filters, keys, answers)
            })
        }
    }
}

fn in_any(filters: &[Filter], keys: Keys, answers: &mut [bool]) {
    answers.fill(false);
    let mut in_one = vec![false; answers.len()];
    for filter in filters {
        filter.subject().contains(keys, Call::Batch, &mut in_one);
        answers
            .iter_mut()
            .zip(&in_one)
            .for_each(|(any, one)| *any |= one);
    }
}
