//! `bloomlab query` and `inspect`: reading a saved filter without changing it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bloomlab::any::{Call, Registry};
use bloomlab::{Filter, Keys};
use bloomlab_keys::{KeyFile, KeyType};

use crate::parquet_file::ParquetColumn;
use crate::parquet_values::Stored;
use crate::reading::Reading;
use crate::saved::{Access, Saved};
use crate::{Format, Summary};

/// Where the filter is.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Filter {
        path: &'a Path,
        format: Format,
        access: Access,
    },
    /// The filters that a Parquet file keeps for one column, one for each row group.
    ParquetColumn { path: &'a Path, column: &'a str },
}

/// The facts of each filter in `source`.
pub fn inspect(registry: &Registry, source: &Source) -> Result<Vec<Summary>> {
    match *source {
        Source::Filter {
            path,
            format,
            access,
        } => {
            let saved = Saved::open(path, access)?;
            Ok(vec![Summary::of(format, &*saved.view(registry, format)?)])
        }
        Source::ParquetColumn { path, column } => ParquetColumn::open(path, column)?.summaries(),
    }
}

/// Streams `keys` past the filter, and gives `answered` each batch's texts and whether each may be
/// present. Keys are read as the filter's were; `key_type` is for a filter that does not say how.
pub fn query(
    registry: &Registry,
    source: &Source,
    keys: &KeyFile,
    key_type: Option<KeyType>,
    mut answered: impl FnMut(&[&[u8]], &[bool]) -> Result<()>,
) -> Result<()> {
    let (path, format, access) = match *source {
        Source::Filter {
            path,
            format,
            access,
        } => (path, format, access),
        Source::ParquetColumn { path, column } => {
            return query_column(
                &ParquetColumn::open(path, column)?,
                keys,
                key_type,
                answered,
            );
        }
    };
    ensure!(
        !(keys.is_stdin() && path == keys.path),
        "the filter and the keys cannot both come from standard input"
    );
    let saved = Saved::open(path, access)?;
    let filter = saved.view(registry, format)?;
    let reading = Reading::of_saved(keys, key_type, format, &filter.info())
        .with_context(|| path.display().to_string())?;
    let contains =
        |keys: Keys, answers: &mut [bool]| filter.subject().contains(keys, Call::Batch, answers);
    let mut answers = Vec::new();
    reading.keys.stream(|batch| {
        answers.resize(batch.texts.len(), false);
        reading.hashed(batch.keys, |keys| contains(keys, &mut answers));
        if reading.padding_unknown {
            for (text, maybe) in batch.texts.iter().zip(&mut answers) {
                let trimmed = text.trim_ascii();
                if trimmed.len() < text.len() {
                    let mut either = [false; 2];
                    contains(Keys::Bytes(&[text, trimmed]), &mut either);
                    *maybe = either.contains(&true);
                }
            }
        }
        answered(batch.texts, &answers)
    })
}

fn query_column(
    column: &ParquetColumn,
    keys: &KeyFile,
    key_type: Option<KeyType>,
    mut answered: impl FnMut(&[&[u8]], &[bool]) -> Result<()>,
) -> Result<()> {
    let value_type = column.value_type(key_type)?;
    let filters = column.filters_of_every_row_group()?;
    let keys = KeyFile {
        key_type: value_type.key_type(),
        trim: keys.trim || value_type.ignores_padding(),
        ..keys.clone()
    };
    keys.stream(|batch| {
        let mut answers = vec![false; batch.texts.len()];
        // Each form to look up, and the index of the key that it is a form of.
        let (mut forms, mut owners) = (Vec::new(), Vec::new());
        for (index, text) in batch.texts.iter().enumerate() {
            let stored = value_type.encode(&batch, index).with_context(|| {
                let line = keys.at_line(batch.line_numbers[index]);
                let text = String::from_utf8_lossy(&text[..text.len().min(200)]);
                format!("{line}: {text:?} is not a value of {column}")
            })?;
            match stored {
                Stored::As(form) => forms.push(form),
                Stored::Either(both) => forms.extend(both),
                Stored::Anything => answers[index] = true,
            }
            owners.resize(forms.len(), index);
        }
        let forms = Vec::from_iter(forms.iter().map(Vec::as_slice));
        let mut found = vec![false; forms.len()];
        for filter in &filters {
            (filter.subject()).contains(Keys::Bytes(&forms), Call::Batch, &mut found);
            for (owner, found) in owners.iter().zip(&found) {
                answers[*owner] |= found;
            }
        }
        answered(batch.texts, &answers)
    })
}
