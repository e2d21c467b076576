//! The envelope of a saved filter: header, parameters, tables and checksum.

use std::io::Write;

use bytemuck::{Pod, Zeroable};

use super::{Adopt, Loaded, MAX_COUNT, Params, Parts};
use crate::hash::HashFunction;
use crate::keying::Keying;
use crate::table::LINE;
use crate::{Error, KeyType, MAX_CAPACITY, SimdLevel, Spelling};

/// The newest version of the saved format. A filter that has nothing for its extra fields is
/// written as version 1, which earlier releases read too.
pub const FORMAT_VERSION: u32 = 2;

const MAGIC: [u8; 8] = *b"BLOOMLAB";
const CHECKSUM_BYTES: usize = 4;

/// ASCII, padded with zeros.
type Name = [u8; 24];

/// Every number is little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawHeader {
    magic: [u8; 8],
    version: [u8; 4],
    key_type: [u8; 4],
    file_bytes: [u8; 8],
    variant: Name,
    hash: Name,
    seed: [u8; 8],
    capacity: [u8; 8],
    count: [u8; 8],
    param_count: [u8; 8],
}

/// What a saved filter is, which tells the type to load it as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header<'a> {
    /// The variant's name.
    pub variant: &'a str,
    /// The hash function's name.
    pub hash: &'a str,
}

impl<'a> Header<'a> {
    /// Reads the start of a whole saved filter. The checksum is left to loading.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let raw = RawHeader::of(bytes)?;
        Ok(Self {
            variant: read_name(&raw.variant)?,
            hash: read_name(&raw.hash)?,
        })
    }
}

fn corrupt(cause: impl Into<String>) -> Error {
    Error::Corrupt(cause.into())
}

impl RawHeader {
    fn of(bytes: &[u8]) -> Result<&Self, Error> {
        if !bytes.starts_with(&MAGIC) {
            return Err(corrupt(
                "this is not a bloomlab filter: it does not start with BLOOMLAB",
            ));
        }
        let raw: &Self = (bytes.get(..size_of::<Self>()).map(bytemuck::from_bytes))
            .ok_or_else(|| corrupt("the file is cut short within its header"))?;
        let version = u32::from_le_bytes(raw.version);
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(corrupt(format!(
                "the file has format version {version}, and this release reads up to version {FORMAT_VERSION}"
            )));
        }
        let (expected, found) = (u64::from_le_bytes(raw.file_bytes), bytes.len() as u64);
        if found != expected {
            let cause = if found < expected {
                "is cut short"
            } else {
                "has extra bytes"
            };
            return Err(corrupt(format!(
                "the file {cause}: {found} bytes, where its header says {expected}"
            )));
        }
        Ok(raw)
    }
}

/// Takes off the front of `bytes` as many as the header there says, or all if it says nothing sound.
pub fn split_off_file<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let header = bytes
        .get(..size_of::<RawHeader>())
        .map(bytemuck::from_bytes::<RawHeader>);
    let length = header.and_then(|raw| usize::try_from(u64::from_le_bytes(raw.file_bytes)).ok());
    length
        .and_then(|length| bytes.split_off(..length))
        .unwrap_or_else(|| std::mem::take(bytes))
}

fn read_name(name: &Name) -> Result<&str, Error> {
    str::from_utf8(name)
        .ok()
        .map(|name| name.trim_end_matches('\0'))
        .filter(|name| name.bytes().all(|byte| byte.is_ascii_graphic()))
        .ok_or_else(|| corrupt("a name in the header is damaged"))
}

fn write_name(name: &'static str) -> Result<Name, Error> {
    let mut padded = Name::default();
    let valid = name.len() <= padded.len() && name.bytes().all(|byte| byte.is_ascii_graphic());
    crate::error::require(
        valid,
        "the name",
        name,
        "at most 24 ASCII characters, without spaces",
    )?;
    padded[..name.len()].copy_from_slice(name.as_bytes());
    Ok(padded)
}

pub fn write<H: HashFunction>(
    variant: &'static str,
    parts: &Parts<'_, H>,
    writer: &mut dyn Write,
) -> Result<(), Error> {
    let Keying { hash, seed, .. } = parts.keying;
    if !hash.is_portable() {
        return Err(Error::NotPortable(hash.name()));
    }
    if parts.keying.key_type() == KeyType::StdHash {
        return Err(Error::NotPortable("std::hash::Hash"));
    }
    let extras = [parts.keying.spelling as u64, parts.phantom_keys];
    let (version, params) = match extras {
        [0, 0] if parts.version == 1 => (1, parts.params.clone()),
        _ => (FORMAT_VERSION, [&extras[..], &parts.params].concat()),
    };
    let head_bytes = size_of::<RawHeader>() + 8 * params.len();
    let sections = parts
        .tables
        .iter()
        .map(|table| table.len())
        .chain([head_bytes]);
    let file_bytes = sections
        .map(|len| len.next_multiple_of(LINE))
        .sum::<usize>()
        + CHECKSUM_BYTES;
    let raw = RawHeader {
        magic: MAGIC,
        version: version.to_le_bytes(),
        key_type: (parts.keying.key_type() as u32).to_le_bytes(),
        file_bytes: (file_bytes as u64).to_le_bytes(),
        variant: write_name(variant)?,
        hash: write_name(hash.name())?,
        seed: seed.to_le_bytes(),
        capacity: parts.capacity.to_le_bytes(),
        count: parts.count.to_le_bytes(),
        param_count: (params.len() as u64).to_le_bytes(),
    };
    let mut head = bytemuck::bytes_of(&raw).to_vec();
    head.extend(params.iter().flat_map(|param| param.to_le_bytes()));

    let mut checksum = crc32fast::Hasher::new();
    for section in [&head[..]]
        .into_iter()
        .chain(parts.tables.iter().map(|table| &**table))
    {
        let padding = &[0; LINE][..section.len().next_multiple_of(LINE) - section.len()];
        for bytes in [section, padding] {
            checksum.update(bytes);
            writer.write_all(bytes)?;
        }
    }
    writer.write_all(&checksum.finalize().to_le_bytes())?;
    Ok(writer.flush()?)
}

pub fn read<'a, H: HashFunction>(
    bytes: &'a [u8],
    variant: &'static str,
    hash: H,
    adopt: Adopt,
) -> Result<Loaded<'a, H>, Error> {
    let raw = RawHeader::of(bytes)?;
    let (body, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(body).to_le_bytes() != checksum {
        return Err(corrupt("the file is damaged: its checksum does not match"));
    }
    let header = Header::read(bytes)?;
    for (what, found, expected) in [
        ("variant", header.variant, variant),
        ("hash", header.hash, hash.name()),
    ] {
        if found != expected {
            let found = found.to_owned();
            return Err(Error::Mismatch {
                what,
                found,
                expected,
            });
        }
    }
    if !hash.is_portable() {
        return Err(Error::NotPortable(hash.name()));
    }
    let key_type = u64::from(u32::from_le_bytes(raw.key_type)).to_le_bytes();
    let numbers = [key_type, raw.capacity, raw.count, raw.param_count];
    let mut numbers = Params(&numbers);
    let seen = numbers.take("key type", 0..=KeyType::Mixed as u8)?;
    let capacity = numbers.take("capacity", 1..=MAX_CAPACITY)?;
    let count = numbers.take("count", 0..=MAX_COUNT)?;
    let head_bytes =
        size_of::<RawHeader>() + 8 * numbers.take("parameter count", 0..=body.len() / 8)?;
    let (head, tables) = (body.split_at_checked(head_bytes.next_multiple_of(LINE)))
        .ok_or_else(|| corrupt("the file is too short for its parameters"))?;
    let mut params = Params(head[size_of::<RawHeader>()..head_bytes].as_chunks().0);
    let mut extra = |what, most| match u32::from_le_bytes(raw.version) {
        1 => Ok(0),
        _ => params.take(what, 0..=most),
    };
    let spelling = Spelling::ALL[extra("spelling", Spelling::ALL.len() as u64 - 1)? as usize];
    let phantom_keys = extra("count of phantom keys", MAX_COUNT)?;
    Ok(Loaded {
        phantom_keys,
        keying: Keying {
            hash,
            seed: u64::from_le_bytes(raw.seed),
            simd: SimdLevel::best(),
            seen,
            spelling,
        },
        capacity,
        count,
        params,
        tables,
        adopt,
    })
}
