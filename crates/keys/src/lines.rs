//! Splits text into lines that end in LF, CRLF or CR, without copying them.

use std::io::{ErrorKind, Read};

use anyhow::{Context, Result, ensure};
use memchr::memchr3_iter;

use super::encoding::BOM;
use super::file::Records;
use super::{CHUNK_KEYS, KeyFile, MAX_LINE_BYTES};

/// Small enough to stay in the second-level cache beside a filter.
const READ_BYTES: usize = 64 << 10;

/// Hands `emit` the lines that each read completes, so a slow pipe is answered as it arrives.
/// Blank lines and comments are left out.
pub(super) fn read(
    file: &KeyFile,
    text: impl Read,
    mut emit: impl FnMut(&Records) -> Result<()>,
) -> Result<()> {
    let Some(marker) = &file.comments else {
        return split(file, text, &mut emit);
    };
    // A delimited cell may hold the marker, as in `Flat #4`.
    let is_delimited = file.column.is_some() || file.field_delimiter().is_some();
    split(file, text, &mut |lines| {
        let kept = lines.numbered().filter(|(line, _)| !marker.starts(line));
        let cut =
            kept.map(|(line, number)| (if is_delimited { line } else { marker.cut(line) }, number));
        let (texts, line_numbers) = cut.unzip();
        emit(&Records {
            texts,
            line_numbers,
            span: lines.span,
            times: Vec::new(),
        })
    })
}

fn split(
    file: &KeyFile,
    mut text: impl Read,
    emit: &mut dyn FnMut(&Records) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    // The buffer starts with this many bytes of a line that has not ended yet.
    let mut unfinished = 0;
    let mut line_number = 1;
    let mut after_carriage_return = false;
    loop {
        if buffer.len() < unfinished + READ_BYTES {
            buffer.resize(unfinished + READ_BYTES, 0);
        }
        let fresh = match text.read(&mut buffer[unfinished..]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            fresh => fresh.with_context(|| file.unreadable())?,
        };
        let at_end = fresh == 0;
        if at_end {
            buffer[unfinished] = b'\n';
        }
        let filled = unfinished + fresh.max(1);

        let mut records = Records::default();
        records.texts.reserve(CHUNK_KEYS);
        records.line_numbers.reserve(CHUNK_KEYS);
        let (mut start, mut batch_start) = (0, 0);
        for offset in memchr3_iter(b'\n', b'\r', 0, &buffer[unfinished..filled]) {
            let end = unfinished + offset;
            let (line, ending) = (&buffer[start..end], buffer[end]);
            ensure!(
                ending != 0,
                "{}: a zero byte, so this is not a text file; unpack or export it, or if it is UTF-16 give --encoding utf-16le",
                file.at_line(line_number)
            );
            let ends_crlf = after_carriage_return && line.is_empty() && ending == b'\n';
            after_carriage_return = ending == b'\r';
            start = end + 1;

            // Joining files with `cat` leaves marks at the start of later lines too.
            let key = line.trim_prefix(BOM);
            if !file.is_blank(key) {
                records.texts.push(key);
                records.line_numbers.push(line_number);
                if records.texts.len() == CHUNK_KEYS {
                    records.span = &buffer[batch_start..end];
                    batch_start = start;
                    emit(&records)?;
                    records.texts.clear();
                    records.line_numbers.clear();
                }
            }
            line_number += u64::from(!ends_crlf);
        }
        if !records.texts.is_empty() {
            records.span = &buffer[batch_start..start];
            emit(&records)?;
        }
        if at_end {
            return Ok(());
        }

        unfinished = filled - start;
        ensure!(
            unfinished <= MAX_LINE_BYTES,
            "{}: longer than the limit of {} MiB; put one key on each line",
            file.at_line(line_number),
            MAX_LINE_BYTES >> 20
        );
        if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
    }
}
