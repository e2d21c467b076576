//! The filters inside a Parquet file.

use std::fmt::{self, Display};
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomlab::AnyFilter;
use bloomlab::any::Registry;
use bloomlab_keys::KeyType;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::ColumnDescPtr;

use crate::parquet_values::ValueType;
use crate::{Format, Summary};

pub const MAGIC: &[u8; 4] = b"PAR1";

pub struct ParquetColumn {
    file: File,
    metadata: ParquetMetaData,
    index: usize,
    /// The column and its file, for messages.
    title: String,
}

impl ParquetColumn {
    pub fn open(path: &Path, column: &str) -> Result<Self> {
        let name = path.display();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let metadata = (ParquetMetaDataReader::new().parse_and_finish(&file))
            .with_context(|| format!("{name} is not a whole Parquet file"))?;
        let columns = metadata.file_metadata().schema_descr().columns();
        let index = find_column(columns, column)?;
        Ok(Self {
            index,
            title: format!("column {:?} of {name}", columns[index].path().string()),
            file,
            metadata,
        })
    }

    pub fn value_type(&self, asked: Option<KeyType>) -> Result<ValueType> {
        let schema = self.metadata.file_metadata().schema_descr();
        ValueType::of(&schema.column(self.index), asked).with_context(|| self.title.clone())
    }

    /// Fails if a row group has values but no filter, since any key may then be there.
    pub fn filters_of_every_row_group(&self) -> Result<Vec<AnyFilter>> {
        let mut filters = Vec::new();
        for (row_group, chunk) in self.chunks().enumerate() {
            let nulls = chunk
                .statistics()
                .and_then(|statistics| statistics.null_count_opt());
            match self.filter(row_group, chunk)? {
                Some(filter) => filters.push(filter),
                None if chunk.num_values() as u64 == nulls.unwrap_or(0) => {}
                None => bail!(
                    "{} has no filter in row group {row_group}, so no key can be ruled out. Writers \
                     add filters only when asked, and even then Spark and DuckDB leave them out of \
                     some columns (see docs/interop.md); build a filter from the column's values \
                     instead",
                    self.title
                ),
            }
        }
        Ok(filters)
    }

    pub fn summaries(&self) -> Result<Vec<Summary>> {
        let mut summaries = Vec::new();
        for (row_group, chunk) in self.chunks().enumerate() {
            if let Some(filter) = self.filter(row_group, chunk)? {
                let summary = Summary::of(Format::Parquet, &filter);
                summaries.push(Summary {
                    row_group: Some(row_group),
                    ..summary
                });
            }
        }
        ensure!(
            !summaries.is_empty(),
            "{} has no filters; check --parquet-column",
            self.title
        );
        Ok(summaries)
    }

    fn chunks(&self) -> impl Iterator<Item = &ColumnChunkMetaData> {
        self.metadata
            .row_groups()
            .iter()
            .map(|row_group| row_group.column(self.index))
    }

    fn filter(&self, row_group: usize, chunk: &ColumnChunkMetaData) -> Result<Option<AnyFilter>> {
        let read = || {
            let Some(filter) = Sbbf::read_from_column_chunk(chunk, &self.file)? else {
                return anyhow::Ok(None);
            };
            let mut stored = Vec::new();
            filter.write(&mut stored)?;
            Ok(Some(Format::Parquet.load(
                &Registry::builtin(),
                &stored,
                None,
            )?))
        };
        read().with_context(|| {
            format!(
                "the filter of {} in row group {row_group} is damaged",
                self.title
            )
        })
    }
}

impl Display for ParquetColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

/// A nested column is named by its path, with dots. As a name may itself hold a dot, each part may
/// be put in double quotes, as in SQL.
fn find_column(columns: &[ColumnDescPtr], typed: &str) -> Result<usize> {
    let quoted = |column: &ColumnDescPtr| format!("\"{}\"", column.path().parts().join("\".\""));
    let quoted = Vec::from_iter(columns.iter().map(quoted));
    let dotted = Vec::from_iter(columns.iter().map(|column| column.path().string()));
    let like = |names| bloomlab::names::find("Parquet column", typed, names, String::as_str);

    let all = 0..columns.len();
    let is_exact = |index: &usize| quoted[*index] == typed || dotted[*index] == typed;
    let mut matches = Vec::from_iter(all.clone().filter(is_exact));
    if matches.is_empty() {
        like(&dotted)?;
        matches.extend(all.filter(|&index| like(&dotted[index..=index]).is_ok()));
    }
    let [index] = matches[..] else {
        let names = matches.iter().map(|&index| format!("'{}'", quoted[index]));
        bail!(
            "--parquet-column {typed} could mean {}; give one of these, with its quotes",
            Vec::from_iter(names).join(" or ")
        );
    };
    Ok(index)
}
