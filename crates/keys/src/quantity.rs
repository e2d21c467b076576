//! Numbers as people type them, in flags and specs alike.
//!
//! Each type parses from text, deserializes from a number or from text, serializes as a plain
//! value and displays for people. Text with two readings is refused, never guessed.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;
use std::time::Duration;

use bloomlab::options::{OptionKind, OptionSpec, OptionValue};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

/// Text that is not the quantity asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} {problem}")]
pub struct QuantityError {
    text: String,
    problem: String,
}

/// A whole number: `10M`, `1e7`, `10_000_000`, `10,000,000`, `1B`, `64Ki` or `2^20`.
///
/// It displays exactly: `10M`, or `95,850,584` where no suffix fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Count(pub u64);

/// A size in bytes: `256MB` or `1.5GiB`. It displays in decimal units, to three digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ByteSize(pub u64);

/// An error rate, above 0 and below 1: `0.01`, `1%`, `1e-6` or `1/1000`.
///
/// It displays to three digits.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Rate(pub f64);

/// A part of a whole, from 0 to 1 inclusive: `0.8` or `80%`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Share(pub f64);

/// A finite number above 0, such as bits per key or a load: `9.6` or `150%`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub struct Ratio(pub f64);

/// A length of time with its unit: `20ms`, `1.5h` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeSpan(pub Duration);

/// What a quantity adds to the shared parsing and deserializing.
trait Quantity: Sized {
    /// Completes "expected ...".
    const EXPECTED: &str;

    /// Reads trimmed text. An error completes a sentence whose subject is that text.
    fn read(text: &str) -> Result<Self, String>;

    fn unreadable() -> String {
        format!("is not {}", Self::EXPECTED)
    }
}

impl Quantity for Count {
    const EXPECTED: &str = "a count, such as 5000, 10M or 1e7";

    fn read(text: &str) -> Result<Self, String> {
        let too_large = || "is too large: the largest count is about 1.8e19".to_owned();
        if let Some((base, exponent)) = text.split_once('^') {
            let (Ok(base), Ok(exponent)) = (base.trim().parse::<u64>(), exponent.trim().parse())
            else {
                return Err(Self::unreadable());
            };
            return base.checked_pow(exponent).map(Self).ok_or_else(too_large);
        }
        let (number, suffix) = split_unit(text)?;
        // parse-size would read `1B` as one byte.
        let prefix = match suffix.as_str() {
            "thousand" => "k",
            "million" => "m",
            "b" | "bn" | "billion" => "g",
            "trillion" => "t",
            known @ ("" | "k" | "m" | "g" | "t" | "ki" | "mi" | "gi" | "ti") => known,
            _ => return Err(Self::unreadable()),
        };
        let count = match parse_size::parse_size(format!("{number}{prefix}")) {
            Err(parse_size::Error::PosOverflow) => return Err(too_large()),
            count => count.map_err(|_| Self::unreadable())?,
        };
        // parse-size rounds, which would turn a mistyped `1.5` into 2.
        let factor = parse_size::parse_size(format!("1{prefix}")).unwrap_or(1) as f64;
        let unrounded = number.parse::<f64>().map_err(|_| Self::unreadable())? * factor;
        if (unrounded - count as f64).abs() > unrounded * 1e-14 {
            return Err("is not a whole number; write a count such as 1500 or 1.5k".to_owned());
        }
        Ok(Self(count))
    }
}

impl Quantity for ByteSize {
    const EXPECTED: &str = "a size in bytes, such as 256MB or 1.5GiB";

    fn read(text: &str) -> Result<Self, String> {
        let (number, unit) = split_unit(text)?;
        let unit = match unit.as_str() {
            "byte" | "bytes" => "b",
            unit => unit,
        };
        if unit.is_empty() && number.parse::<f64>().is_ok_and(|size| size.fract() != 0.0) {
            return Err(format!("has no unit; write {number}MB or {number}GB"));
        }
        match parse_size::parse_size(format!("{number}{unit}")) {
            Err(parse_size::Error::PosOverflow) => Err("is too large for a size".to_owned()),
            size => size.map(Self).map_err(|_| Self::unreadable()),
        }
    }
}

impl Quantity for Rate {
    const EXPECTED: &str = "a rate above 0 and below 1, such as 0.01 or 1%";

    fn read(text: &str) -> Result<Self, String> {
        match real::<Self>(text)? {
            rate if rate > 0.0 && rate < 1.0 => Ok(Self(rate)),
            rate => Err(out_of_range::<Self>(text, rate)),
        }
    }
}

impl Quantity for Share {
    const EXPECTED: &str = "a share from 0 to 1, such as 0.8 or 80%";

    fn read(text: &str) -> Result<Self, String> {
        match real::<Self>(text)? {
            share @ 0.0..=1.0 => Ok(Self(share.abs())),
            share => Err(out_of_range::<Self>(text, share)),
        }
    }
}

impl Quantity for Ratio {
    const EXPECTED: &str = "a number above 0, such as 10 or 1.5";

    fn read(text: &str) -> Result<Self, String> {
        match real::<Self>(text)? {
            ratio if ratio > 0.0 => Ok(Self(ratio)),
            _ => Err(Self::unreadable()),
        }
    }
}

impl Quantity for TimeSpan {
    const EXPECTED: &str = "a length of time with its unit, such as 20ms, 90s or 24h";

    fn read(text: &str) -> Result<Self, String> {
        refuse_comma(text)?;
        // humantime reads `M` as months, which is rarely what `30M` was meant to say.
        if text.split(|c: char| !c.is_alphabetic()).any(|u| u == "M") {
            return Err("could be minutes or months; write min or months".to_owned());
        }
        // Keyboards give the Greek letter, and humantime wants the micro sign.
        humantime::parse_duration(&text.to_lowercase().replace('\u{3bc}', "u"))
            .map(Self)
            .map_err(|_| Self::unreadable())
    }
}

/// Splits `10,000` or `1.5 GiB` into a plain number and a lower-case unit.
fn split_unit(text: &str) -> Result<(String, String), String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_lowercase();
    let number = number.trim_end().replace('_', "");

    let is_grouped_by = |separators: &[char]| {
        let mut groups = number.split(separators);
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = |g: &str| (1..=3).contains(&g.len()) && digits(g) && !g.starts_with('0');
        number.contains(separators)
            && groups.next().is_some_and(leads)
            && groups.all(|group| group.len() == 3 && digits(group))
    };
    // Before a unit, `1,500` may as well be one and a half.
    let plain_commas = unit.is_empty() && is_grouped_by(&[',']);
    if plain_commas || is_grouped_by(&[' ', '\u{a0}', '\u{202f}', '\'']) {
        return Ok((number.replace(|c: char| !c.is_ascii_digit(), ""), unit));
    }
    if unit.is_empty() && is_grouped_by(&['.']) {
        let digits = number.replace('.', "");
        return Err(format!(
            "could hold a decimal point or a thousands separator; write {digits} if that is meant"
        ));
    }
    refuse_comma(&number)?;
    if number.contains(' ') {
        return Err("has a space inside its number; give one value".to_owned());
    }
    Ok((number, unit))
}

fn refuse_comma(text: &str) -> Result<(), String> {
    if text.contains(',') {
        return Err(
            "has an ambiguous comma; write decimals with a point (1.5) and leave out \
             thousands separators (1500)"
                .to_owned(),
        );
    }
    Ok(())
}

/// Reads `0.01`, `1%`, `1/100` or `1 in 100`.
fn real<Q: Quantity>(text: &str) -> Result<f64, String> {
    let decimal = |text: &str| {
        refuse_comma(text)?;
        let number = text.trim().replace('_', "").parse::<f64>();
        number.map_err(|_| Q::unreadable())
    };
    let value = if let Some((part, whole)) = text.split_once('/').or(text.split_once(" in ")) {
        let whole = Count::read(whole.trim()).map_err(|_| Q::unreadable())?;
        decimal(part)? / whole.0 as f64
    } else if let Some(percent) = text.strip_suffix('%') {
        // Moving the exponent, unlike dividing, makes `0.7%` the very same number as `0.007`.
        let value = decimal(percent)?;
        decimal(&format!("{value}e-2"))?
    } else {
        decimal(text)?
    };
    value.is_finite().then_some(value).ok_or_else(Q::unreadable)
}

fn out_of_range<Q: Quantity>(text: &str, value: f64) -> String {
    if (1.0..100.0).contains(&value) && text.parse::<f64>().is_ok() {
        return format!("{}; for {value} percent write {value}%", Q::unreadable());
    }
    Q::unreadable()
}

/// `value` to `digits` significant digits, which then display without trailing zeros.
pub fn round(value: f64, digits: usize) -> f64 {
    let rounded = format!("{value:.*e}", digits - 1).parse();
    rounded
        .ok()
        .filter(|it: &f64| it.is_finite())
        .unwrap_or(value)
}

/// Rounds up to `digits` significant digits, so that a size is still enough when typed as printed.
pub fn round_up(number: u64, digits: u32) -> u64 {
    let unit = last_digit_unit(number, digits);
    number.div_ceil(unit).saturating_mul(unit)
}

/// Rounds down to `digits` significant digits.
pub fn round_down(number: u64, digits: u32) -> u64 {
    number - number % last_digit_unit(number, digits)
}

fn last_digit_unit(number: u64, digits: u32) -> u64 {
    10u64.pow((number.max(1).ilog10() + 1).saturating_sub(digits))
}

/// The suffixes of a count, for each power of 1000.
pub const COUNT_SUFFIXES: &[&str] = &["", "k", "M", "B", "T"];
/// The suffixes of a size in bytes, for each power of 1000.
pub const BYTE_SUFFIXES: &[&str] = &[" B", " kB", " MB", " GB", " TB", " PB", " EB"];

/// `value` to `digits` significant digits, with the largest of `suffixes` that it reaches.
pub fn with_suffix(value: f64, digits: usize, suffixes: &[&str]) -> String {
    // Rounding comes first, so that 999,999 is 1M and not 1000k.
    let value = round(value, digits);
    let powers = (1..suffixes.len() as i32).take_while(|&power| value.abs() >= 1e3f64.powi(power));
    let power = powers.count();
    let mantissa = round(value / 1e3f64.powi(power as i32), digits);
    format!("{mantissa}{}", suffixes[power])
}

impl Count {
    /// The number, if it is from 1 to `most`.
    pub fn up_to(self, most: u64) -> anyhow::Result<u64> {
        let valid = (1..=most).contains(&self.0);
        anyhow::ensure!(valid, "must be from 1 to {}", Self(most));
        Ok(self.0)
    }

    /// Every digit, in groups of three: `10,000,000`.
    pub fn grouped(self) -> String {
        indicatif::HumanCount(self.0).to_string()
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog(1000)).min(COUNT_SUFFIXES.len() as u32 - 1);
        // A suffix is used only where one decimal place keeps the count exact.
        if power > 0 && self.0.is_multiple_of(1000u64.pow(power) / 10) {
            return f.pad(&with_suffix(self.0 as f64, 15, COUNT_SUFFIXES));
        }
        f.pad(&self.grouped())
    }
}

impl Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&with_suffix(self.0 as f64, 3, BYTE_SUFFIXES))
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 > 0.0 && self.0 < 1e-5 {
            return f.pad(&format!("{:e}", round(self.0, 3)));
        }
        Share(self.0).fmt(f)
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}%", round(self.0 * 100.0, 3)))
    }
}

impl Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&humantime::format_duration(self.0).to_string())
    }
}

impl Serialize for TimeSpan {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Sends a spec's bare numbers through the same rules as text.
struct NumberOrText<Q>(PhantomData<Q>);

impl<Q: Quantity + FromStr<Err = QuantityError>> Visitor<'_> for NumberOrText<Q> {
    type Value = Q;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Q::EXPECTED)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Q, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Q, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Q, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Q, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! read_from_text_and_specs {
    ($($quantity:ty),*) => {$(
        impl FromStr for $quantity {
            type Err = QuantityError;

            fn from_str(text: &str) -> Result<Self, QuantityError> {
                Self::read(text.trim()).map_err(|problem| QuantityError {
                    text: text.to_owned(),
                    problem,
                })
            }
        }

        impl<'de> Deserialize<'de> for $quantity {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(NumberOrText(PhantomData))
            }
        }
    )*};
}

read_from_text_and_specs!(Count, ByteSize, Rate, Share, Ratio, TimeSpan);

/// Reads the value of a variant's option as it was typed. The variant checks its range.
pub fn option_value(option: &OptionSpec, text: &str) -> anyhow::Result<OptionValue> {
    Ok(match option.kind {
        OptionKind::Count => text.parse::<Count>()?.0.into(),
        OptionKind::Number => text.parse::<Ratio>()?.0.into(),
        OptionKind::Duration => text.parse::<TimeSpan>()?.0.into(),
        OptionKind::Choice(choices) => {
            (*bloomlab::names::find(option.name, text, choices, |name| name)?).into()
        }
    })
}
