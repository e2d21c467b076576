//! Splits text into lines that end in LF, CRLF or CR, without copying them.

use std::io::{ErrorKind, Read};

use anyhow::{Context, Result, ensure};
use memchr::memchr3_iter;

use super::file::Records;
use super::{CHUNK_KEYS, KeyFile, MAX_LINE_BYTES};

/// The UTF-8 byte-order mark. Joining files with `cat` leaves one at the start of later lines.
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Small enough to stay in the second-level cache beside a filter.
const READ_BYTES: usize = 64 << 10;

/// Hands `emit` the lines that each read completes, so a slow pipe is answered as it arrives.
/// It is never handed none.
pub(super) fn read(
    file: &KeyFile,
    mut text: impl Read,
    mut emit: impl FnMut(&Records) -> Result<()>,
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
        let mut start = 0;
        for offset in memchr3_iter(b'\n', b'\r', 0, &buffer[unfinished..filled]) {
            let end = unfinished + offset;
            let (line, ending) = (&buffer[start..end], buffer[end]);
            ensure!(
                ending != 0,
                "{}: a zero byte, so this is not a text file; unpack or export it, or save it as UTF-8",
                file.at_line(line_number)
            );
            let ends_crlf = after_carriage_return && line.is_empty() && ending == b'\n';
            after_carriage_return = ending == b'\r';
            start = end + 1;

            let key = line.strip_prefix(BOM).unwrap_or(line);
            if !file.is_blank(key) {
                records.texts.push(key);
                records.line_numbers.push(line_number);
                if records.texts.len() == CHUNK_KEYS {
                    emit(&records)?;
                    records.texts.clear();
                    records.line_numbers.clear();
                }
            }
            line_number += u64::from(!ends_crlf);
        }
        if !records.texts.is_empty() {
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
