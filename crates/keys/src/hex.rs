//! Keys written as hex digits.

use super::KeyBuffer;

/// The lengths of a UUID's groups of digits.
const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// The keys that `texts` spell, or the index of the first that spells none.
pub(super) fn decode_all(texts: &[&[u8]]) -> Result<KeyBuffer, usize> {
    let plain = |digits: &[u8], out: &mut Vec<u8>| {
        out.extend_from_slice(digits);
        Some(())
    };
    // Most files have no separators, and their keys need not be searched for any.
    let is_plain = texts.first().is_some_and(|it| separator(it).is_none());
    (is_plain.then(|| decode(texts, plain)).flatten())
        .or_else(|| decode(texts, ungroup))
        .ok_or_else(|| {
            let valid = texts
                .chunks(1)
                .take_while(|it| decode(it, ungroup).is_some());
            valid.count()
        })
}

/// Gathers the digits of all the keys, so that one long vectorised pass decodes them.
fn decode(
    texts: &[&[u8]],
    gather: impl Fn(&[u8], &mut Vec<u8>) -> Option<()>,
) -> Option<KeyBuffer> {
    let mut digits = Vec::with_capacity(texts.iter().map(|text| text.len()).sum());
    let mut ends = Vec::with_capacity(texts.len());
    for text in texts {
        let ([b'0', b'x' | b'X', key @ ..] | key) = text.trim_ascii();
        gather(key, &mut digits)?;
        if key.is_empty() || digits.len() % 2 != 0 {
            return None;
        }
        ends.push(digits.len() / 2);
    }
    // const-hex would strip a second `0x` from the first key.
    if matches!(digits[..], [_, b'x' | b'X', ..]) {
        return None;
    }
    let bytes = const_hex::decode(digits).ok()?;
    Some(KeyBuffer::Bytes { bytes, ends })
}

fn separator(key: &[u8]) -> Option<usize> {
    key.iter().position(|byte| matches!(byte, b'-' | b':'))
}

/// Appends the digits of a key whose separators fall regularly: as in a UUID, after each byte, or
/// between three or more equal groups. Any others part fields, as in `HASH:12` and `HASH:SALT`.
fn ungroup(key: &[u8], out: &mut Vec<u8>) -> Option<()> {
    if key.len() == 36 && [8, 13, 18, 23].iter().all(|&at| key[at] == b'-') {
        let mut start = 0;
        for length in UUID_GROUPS {
            out.extend_from_slice(&key[start..start + length]);
            start += length + 1;
        }
        return Some(());
    }
    let Some(length) = separator(key) else {
        out.extend_from_slice(key);
        return Some(());
    };
    let groups = key.split(|byte| *byte == key[length]);
    let is_regular = length > 0 && length % 2 == 0 && (length == 2 || key.len() > 3 * length);
    for group in groups {
        out.extend_from_slice((is_regular && group.len() == length).then_some(group)?);
    }
    Some(())
}
