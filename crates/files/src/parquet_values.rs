//! From a key as people write it to the bytes that a Parquet writer hashes: the value's plain
//! encoding, which the column's schema decides.

use anyhow::{Context, Result, bail, ensure};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::Sign;
use bloomlab::Keys;
use bloomlab_keys::{FileBatch, KeyType};
use half::f16;
use jiff::civil::{Date, Time, date};
use jiff::fmt::temporal::Pieces;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

const UNIX_EPOCH: Date = date(1970, 1, 1);
const JULIAN_DAY_OF_UNIX_EPOCH: i128 = 2_440_588;
const NANOS_A_DAY: i128 = 86_400_000_000_000;
/// Far past the 76 digits of the widest decimal. Parsing a longer one would take quadratic time.
const MAX_DECIMAL_TEXT: usize = 1000;

/// What a column's values are, and so how its keys are written.
#[derive(Clone, Copy, Debug)]
pub struct ValueType {
    kind: Kind,
    physical: Type,
    /// The bytes in a value, unless that varies.
    width: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Text,
    Hex,
    Integer { bits: u32, signed: bool },
    Decimal { precision: i32, scale: i32 },
    Float,
    Date,
    Time(Clock),
    Timestamp(Clock),
}

#[derive(Clone, Copy, Debug)]
struct Clock {
    nanos_a_tick: i128,
    /// Otherwise the times are a wall clock's, in no known zone.
    is_utc: bool,
}

/// The bytes that a column may hold for one key.
pub enum Stored {
    As(Vec<u8>),
    /// Equal values with different bytes, such as 0.0 and -0.0.
    Either([Vec<u8>; 2]),
    /// NaN has too many forms to look up, so it cannot be ruled out.
    Anything,
}

impl ValueType {
    /// An integer or hex `asked` means that keys are the values as Parquet stores them.
    pub fn of(column: &ColumnDescriptor, asked: Option<KeyType>) -> Result<Self> {
        let physical = column.physical_type();
        let width = match physical {
            Type::INT32 | Type::FLOAT => Some(4),
            Type::INT64 | Type::DOUBLE => Some(8),
            Type::INT96 => Some(12),
            Type::FIXED_LEN_BYTE_ARRAY => Some(column.type_length().try_into()?),
            Type::BYTE_ARRAY => None,
            Type::BOOLEAN => bail!("it holds booleans, for which Parquet keeps no filters"),
        };
        let is_integer = matches!(physical, Type::INT32 | Type::INT64);
        let kind = match (Kind::by_schema(column), asked) {
            (Some(kind), None | Some(KeyType::String)) => kind,
            (_, Some(KeyType::Hex)) if !is_integer => Kind::Hex,
            (None, Some(KeyType::String)) if !is_integer => Kind::Text,
            (Some(Kind::Decimal { scale: 1.., .. }), Some(_)) => bail!(
                "it holds decimals, so 105 could mean 105 or the stored digits of 1.05; write the \
                 keys as decimals, and leave out --key-type"
            ),
            (kind, Some(KeyType::Int32 | KeyType::Int64)) if is_integer => match kind {
                Some(kind @ Kind::Integer { .. }) => kind,
                _ => Kind::signed(physical),
            },
            (_, Some(asked)) => bail!(
                "it is stored as {physical}, which a key of type {asked} never matches; check \
                 --key-type"
            ),
            (None, None) => bail!(
                "the schema does not tell how its values are written; give them as Parquet stores \
                 them ({physical}), and say how with --key-type"
            ),
        };
        Ok(Self {
            kind,
            physical,
            width,
        })
    }

    /// How far the key file parses each line. [`Self::encode`] does the rest.
    pub fn key_type(&self) -> KeyType {
        match self.kind {
            Kind::Integer { .. } => KeyType::Int64,
            Kind::Hex => KeyType::Hex,
            _ => KeyType::String,
        }
    }

    pub fn ignores_padding(&self) -> bool {
        !matches!(self.kind, Kind::Text)
    }

    /// The key at `index` of a batch that was read as [`Self::key_type`].
    pub fn encode(&self, batch: &FileBatch, index: usize) -> Result<Stored> {
        let written = batch.texts[index];
        let key = match batch.keys {
            Keys::Bytes(keys) => keys[index],
            Keys::Ints(keys) => {
                // The 64 bits alone do not tell -1 from the largest unsigned value.
                return self.integer(match written.trim_ascii().starts_with(b"-") {
                    true => (keys[index] as i64).into(),
                    false => keys[index].into(),
                });
            }
            _ => bail!("it is a ready-made hash"),
        };
        let text = || str::from_utf8(key);
        match self.kind {
            // `--trim` says that spaces do not matter, but the column may well hold them.
            Kind::Text if key != written => Ok(Stored::Either([key.into(), written.into()])),
            Kind::Text | Kind::Hex | Kind::Integer { .. } => self.bytes(key.to_vec()),
            Kind::Decimal { precision, scale } => self.decimal(text()?, precision, scale),
            Kind::Float => self.float(text()?),
            Kind::Date => {
                let nanos = Clock::LOCAL_NANOS.nanos_since_epoch(text()?)?;
                ensure!(nanos % NANOS_A_DAY == 0, "a date has no time of day");
                self.integer(nanos / NANOS_A_DAY)
            }
            Kind::Time(clock) => {
                let expected = "write a time as 12:30:00";
                // Without a colon, a stored number such as 123000 would pass for a time.
                ensure!(key.contains(&b':'), expected);
                let pieces = format!("{UNIX_EPOCH}T{}", text()?);
                ensure!(Pieces::parse(&pieces).is_ok(), expected);
                let nanos = clock.nanos_since_epoch(&pieces)?;
                self.integer(clock.ticks(nanos.rem_euclid(NANOS_A_DAY))?)
            }
            Kind::Timestamp(clock) if self.physical == Type::INT96 => {
                let nanos = clock.nanos_since_epoch(text()?)?;
                let day = nanos.div_euclid(NANOS_A_DAY) + JULIAN_DAY_OF_UNIX_EPOCH;
                let stored = day << 64 | nanos.rem_euclid(NANOS_A_DAY);
                self.bytes(stored.to_le_bytes()[..12].to_vec())
            }
            Kind::Timestamp(clock) => self.integer(clock.ticks(clock.nanos_since_epoch(text()?)?)?),
        }
    }

    fn bytes(&self, bytes: Vec<u8>) -> Result<Stored> {
        let (length, width) = (bytes.len(), self.width.unwrap_or(bytes.len()));
        ensure!(
            length == width,
            "it has {length} bytes, and every value has {width}"
        );
        Ok(Stored::As(bytes))
    }

    fn integer(&self, value: i128) -> Result<Stored> {
        let stored_bits = bits_of(self.physical);
        let range = match self.kind {
            Kind::Integer {
                bits,
                signed: false,
            } => 0..1 << bits,
            Kind::Integer { bits, .. } => -1 << (bits - 1)..1 << (bits - 1),
            _ => -1 << (stored_bits - 1)..1 << (stored_bits - 1),
        };
        let (least, most) = (range.start, range.end - 1);
        ensure!(
            range.contains(&value),
            "the column stores only {least} to {most}, not {value}"
        );
        self.bytes(value.to_le_bytes()[..stored_bits as usize / 8].to_vec())
    }

    fn decimal(&self, text: &str, precision: i32, scale: i32) -> Result<Stored> {
        let short = (text.len() <= MAX_DECIMAL_TEXT).then_some(text);
        let value = short.and_then(|text| text.parse::<BigDecimal>().ok());
        // A spreadsheet's 1.23457E+11 has lost its last digits.
        let value = value.filter(|value| value.fractional_digit_count() >= 0);
        let value = (value.context("write a decimal in plain digits, as 1234.05")?).normalized();
        ensure!(
            value.fractional_digit_count() <= scale.into(),
            "the column keeps {scale} digits after the point"
        );
        let value = value.with_scale(scale.into());
        ensure!(
            value.digits() <= precision as u64,
            "the column keeps {} digits before the point",
            precision - scale
        );
        let (unscaled, _) = value.into_bigint_and_scale();
        if matches!(self.physical, Type::INT32 | Type::INT64) {
            return self.integer(unscaled.try_into()?);
        }
        // Big-endian two's complement, in the fewest bytes unless the width is fixed.
        let mut bytes = unscaled.to_signed_bytes_le();
        let sign = if unscaled.sign() == Sign::Minus {
            0xff
        } else {
            0
        };
        bytes.resize(bytes.len().max(self.width.unwrap_or(0)), sign);
        bytes.reverse();
        self.bytes(bytes)
    }

    fn float(&self, text: &str) -> Result<Stored> {
        let written: f64 = text.parse().context("write a number, as 1.5 or 2e-9")?;
        let (value, bytes) = match self.physical {
            Type::DOUBLE => (written, written.to_le_bytes().to_vec()),
            Type::FLOAT => {
                // Parsed afresh, as rounding twice can give the neighbouring value.
                let value: f32 = text.parse()?;
                (value.into(), value.to_le_bytes().to_vec())
            }
            _ => {
                let value = f16::from_f64(written);
                (value.into(), value.to_le_bytes().to_vec())
            }
        };
        let is_numeral = text.contains(|c: char| c.is_ascii_digit());
        ensure!(value.is_finite() || !is_numeral, "it is too large");
        if value.is_nan() {
            return Ok(Stored::Anything);
        }
        if value != 0.0 {
            return self.bytes(bytes);
        }
        let zero = vec![0; bytes.len()];
        let negative_zero = [&zero[1..], &[0x80]].concat();
        Ok(Stored::Either([zero, negative_zero]))
    }
}

fn bits_of(integer: Type) -> u32 {
    if integer == Type::INT32 { 32 } else { 64 }
}

impl Kind {
    fn signed(physical: Type) -> Self {
        let bits = bits_of(physical);
        Self::Integer { bits, signed: true }
    }

    fn by_schema(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType::*;
        let integer = |bits, signed| Self::Integer { bits, signed };
        let physical = column.physical_type();
        // The older converted types say as much as the logical ones, but for the first four here.
        Some(match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => {
                Self::Time(Clock::new(time.unit, time.is_adjusted_to_u_t_c))
            }
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp(Clock::new(time.unit, time.is_adjusted_to_u_t_c))
            }
            (Some(LogicalType::Uuid), _) => Self::Hex,
            (Some(LogicalType::Float16), _) => Self::Float,
            (_, UTF8 | ENUM | JSON) => Self::Text,
            (_, DECIMAL) => Self::Decimal {
                precision: column.type_precision(),
                scale: column.type_scale(),
            },
            (_, DATE) => Self::Date,
            (_, TIME_MILLIS) => Self::Time(Clock::new(TimeUnit::MILLIS, true)),
            (_, TIME_MICROS) => Self::Time(Clock::new(TimeUnit::MICROS, true)),
            (_, TIMESTAMP_MILLIS) => Self::Timestamp(Clock::new(TimeUnit::MILLIS, true)),
            (_, TIMESTAMP_MICROS) => Self::Timestamp(Clock::new(TimeUnit::MICROS, true)),
            (_, INT_8) => integer(8, true),
            (_, INT_16) => integer(16, true),
            (_, INT_32 | INT_64) => Self::signed(physical),
            (_, UINT_8) => integer(8, false),
            (_, UINT_16) => integer(16, false),
            (_, UINT_32 | UINT_64) => integer(bits_of(physical), false),
            (None, NONE) => match physical {
                Type::INT32 | Type::INT64 => Self::signed(physical),
                Type::FLOAT | Type::DOUBLE => Self::Float,
                Type::INT96 => Self::Timestamp(Clock::new(TimeUnit::NANOS, true)),
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl Clock {
    const LOCAL_NANOS: Self = Self::new(TimeUnit::NANOS, false);

    const fn new(unit: TimeUnit, is_utc: bool) -> Self {
        let nanos_a_tick = match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        Self {
            nanos_a_tick,
            is_utc,
        }
    }

    /// Reads ISO 8601. A time with no offset is on this clock already.
    fn nanos_since_epoch(self, text: &str) -> Result<i128> {
        let pieces = Pieces::parse(text).ok().context(
            "write a date as 2026-03-01 and a timestamp as 2026-03-01 12:30:00Z, or give stored \
             numbers with --key-type int64",
        )?;
        let offset = pieces.to_numeric_offset().map(|offset| offset.seconds());
        ensure!(
            offset.is_some() || pieces.time_zone_annotation().is_none(),
            "give the zone as an offset, such as +01:00"
        );
        let offset = i128::from(offset.unwrap_or(0));
        ensure!(
            self.is_utc || offset == 0,
            "the column's times are in no known zone; leave out the offset"
        );
        let time = pieces
            .date()
            .to_datetime(pieces.time().unwrap_or(Time::MIN));
        let since_epoch = time.duration_since(UNIX_EPOCH.to_datetime(Time::MIN));
        Ok(since_epoch.as_nanos() - offset * 1_000_000_000)
    }

    fn ticks(self, nanos: i128) -> Result<i128> {
        ensure!(
            nanos % self.nanos_a_tick == 0,
            "the column keeps {} digits of a second",
            9 - self.nanos_a_tick.ilog10()
        );
        Ok(nanos / self.nanos_a_tick)
    }
}
