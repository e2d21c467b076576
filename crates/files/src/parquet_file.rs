//! The filters inside a Parquet file.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bloomlab_keys::KeyType;
use bloomlab_runner::registry::ForeignFormat;
use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};

use crate::filter::Filter;
use crate::key_types::IntWidth;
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
    /// A nested column is named by its path, with dots.
    pub fn open(path: &Path, column: &str) -> Result<Self> {
        let name = path.display();
        let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
        let metadata = (ParquetMetaDataReader::new().parse_and_finish(&file))
            .with_context(|| format!("{name} is not a whole Parquet file"))?;
        let columns = metadata.file_metadata().schema_descr().columns();
        let names = Vec::from_iter(columns.iter().map(|column| column.path().string()));
        let wanted = match names.iter().find(|name| *name == column) {
            Some(exact) => exact,
            None => bloomlab::names::find("Parquet column", column, &names, |name| name)?,
        };
        Ok(Self {
            index: names.iter().take_while(|name| *name != wanted).count(),
            title: format!("column {wanted:?} of {name}"),
            file,
            metadata,
        })
    }

    /// How to read keys so that they hash as the column's values do.
    pub fn reading(&self, asked: Option<KeyType>) -> Result<(KeyType, IntWidth)> {
        use ConvertedType::*;
        let column = self
            .metadata
            .file_metadata()
            .schema_descr()
            .column(self.index);
        let (physical, converted) = (column.physical_type(), column.converted_type());
        let logical = column.logical_type_ref();
        let is_integer = matches!(physical, Type::INT32 | Type::INT64);
        let usual = match (converted, logical) {
            (UTF8 | ENUM | JSON, _) => Some(KeyType::String),
            (NONE, Some(LogicalType::Uuid)) => Some(KeyType::Hex),
            (INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64, _)
            | (NONE, None)
                if is_integer =>
            {
                Some(KeyType::Int64)
            }
            _ => None,
        };
        // A date, a decimal or a float is stored as something other than the text that shows it.
        let key_type = asked.or(usual).with_context(|| {
            format!(
                "{} is neither text nor plain integers; give its values as Parquet stores them \
                 ({physical}), and say how with --key-type",
                self.title
            )
        })?;
        let fits = match key_type {
            KeyType::String => {
                matches!(physical, Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY)
                    && usual != Some(KeyType::Hex)
            }
            KeyType::Int32 | KeyType::Int64 => is_integer,
            KeyType::Hex => !is_integer,
        };
        ensure!(
            fits,
            "{} is stored as {physical}, which a key of type {key_type} never matches; check --key-type",
            self.title
        );
        Ok((
            key_type,
            if physical == Type::INT32 {
                IntWidth::Four
            } else {
                IntWidth::Eight
            },
        ))
    }

    /// Fails if a row group has values but no filter, since any key may then be there.
    pub fn filters_of_every_row_group(&self) -> Result<Vec<Filter>> {
        let mut filters = Vec::new();
        for (row_group, chunk) in self.chunks().enumerate() {
            let nulls = chunk
                .statistics()
                .and_then(|statistics| statistics.null_count_opt());
            match self.filter(row_group, chunk)? {
                Some(filter) => filters.push(filter),
                None if chunk.num_values() as u64 == nulls.unwrap_or(0) => {}
                None => bail!(
                    "{} has no filter in row group {row_group}, so no key can be ruled out; write \
                     the file with Bloom filters on for this column",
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
                let summary = Summary::of(Format::Foreign(ForeignFormat::PARQUET), &filter)?;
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

    fn filter(&self, row_group: usize, chunk: &ColumnChunkMetaData) -> Result<Option<Filter>> {
        let read = || {
            let Some(filter) = Sbbf::read_from_column_chunk(chunk, &self.file)? else {
                return anyhow::Ok(None);
            };
            let mut stored = Vec::new();
            filter.write(&mut stored)?;
            Ok(Some(Filter::Foreign(
                ForeignFormat::PARQUET.import(&stored, None)?,
            )))
        };
        read().with_context(|| {
            format!(
                "the filter of {} in row group {row_group} is damaged",
                self.title
            )
        })
    }
}
