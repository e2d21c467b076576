//! Reads a trace's column of times.
//!
//! One cell can be several times: 20260301 is a date or seconds in August 1970, and 01/03/2026 is
//! in March or January. So the whole column decides how its cells are read.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use serde::Deserialize;

use super::KeyFile;
use super::parse::excerpt;

/// What the numbers in a column of times count, where that is not plain from the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimeUnit {
    /// Seconds since 1970, or smaller units if the number is too large for that.
    Seconds,
    /// Days since 30 December 1899, as spreadsheets store a date.
    ExcelDays,
}

/// The spreadsheet day of 1 January 1970.
const EXCEL_EPOCH: f64 = 25_569.0;
/// The spreadsheet days from 1982 to 2064.
const LIKELY_EXCEL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;

/// The times since 1970 UTC of `cells`, which come from the lines `line_numbers` of `file`.
pub(super) fn read_column(
    file: &KeyFile,
    cells: &csv::ByteRecord,
    line_numbers: &[u64],
    unit: Option<TimeUnit>,
) -> Result<Vec<Duration>> {
    let texts = || {
        cells
            .iter()
            .map(|it| str::from_utf8(it).map_or("", str::trim))
    };
    let numbers = || texts().filter(|text| number(text).is_some());
    let most_numbers = |test: fn(&str) -> bool| {
        unit.is_none() && numbers().filter(|text| test(text)).count() * 2 > numbers().count()
    };
    let is_compact = most_numbers(|text| compact_date(text).is_some());
    let may_be_days = |text: &str| number(text).is_some_and(|it| LIKELY_EXCEL_DAYS.contains(&it));
    // Seconds from the start of a trace pass through that range, but do not stay near it.
    if most_numbers(may_be_days) && numbers().all(|text| number(text) >= Some(EXCEL_EPOCH)) {
        let index = texts().position(may_be_days).unwrap_or_default();
        bail!(
            "{}: {} may count a spreadsheet's days or seconds; give time_unit = \"excel-days\" or \
             time_unit = \"seconds\"",
            file.at_line(line_numbers[index]),
            excerpt(&cells[index])
        );
    }
    // One date such as 14/03/2026 shows the order for all.
    let order = texts()
        .filter(|text| number(text).is_none())
        .find_map(order_shown_by);
    let read = |text: &str| match number(text) {
        None => since_1970(written_date(text, order.unwrap_or_default())?),
        Some(_) if is_compact => since_1970(compact_date(text)?),
        Some(days) if unit == Some(TimeUnit::ExcelDays) => {
            // A spreadsheet keeps milliseconds, and the rest is rounding error.
            let milliseconds = ((days - EXCEL_EPOCH) * 86_400e3).round();
            Duration::try_from_secs_f64(milliseconds / 1e3).ok()
        }
        Some(number) => {
            // 1e11 seconds is the year 5138, so a larger number counts milli-, micro- or nanoseconds.
            let units = [1.0, 1e3, 1e6, 1e9].map(|per_second| number / per_second);
            Duration::try_from_secs_f64(units.into_iter().find(|seconds| *seconds < 1e11)?).ok()
        }
    };
    let times = texts().enumerate().map(|(index, text)| {
        read(text).with_context(|| {
            format!(
                "{}: {} is not one clear time since 1970; write it as 2026-03-01T12:00:00Z or in \
                 Unix seconds",
                file.at_line(line_numbers[index]),
                excerpt(&cells[index])
            )
        })
    });
    times.collect()
}

/// Spreadsheets write long numbers as `1.77237E+09`, which has lost hours, so that is refused.
fn number(text: &str) -> Option<f64> {
    let is_shortened = text.contains("E+") && text.len() <= "1.77237E+09".len();
    text.parse().ok().filter(|_| !is_shortened)
}

/// `20260301`, with up to three more pairs of digits for the time of day.
fn compact_date(text: &str) -> Option<NaiveDateTime> {
    let digits = text.trim_suffix(".0");
    let fits = matches!(digits.len(), 8 | 10 | 12 | 14) && ("1970".."2100").contains(&digits);
    fits.then(|| NaiveDateTime::parse_from_str(&format!("{digits:0<14}"), "%Y%m%d%H%M%S").ok())?
}

const PLAIN_DATES: [&str; 8] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"];
const TIMES_OF_DAY: [&str; 5] = [
    "%H:%M:%S%.f",
    "%H:%M",
    "%H%M%S%.f",
    "%I:%M:%S %p",
    "%I:%M %p",
];

/// [`DAY_FIRST`] or [`MONTH_FIRST`], if `text` is a date in only one of them.
fn order_shown_by(text: &str) -> Option<&'static [&'static str]> {
    match [DAY_FIRST, MONTH_FIRST].map(|order| leading_date(text, order).is_some()) {
        [true, false] => Some(DAY_FIRST),
        [false, true] => Some(MONTH_FIRST),
        _ => None,
    }
}

/// A date, and perhaps a time. It is UTC unless it has an offset.
fn written_date(text: &str, order: &[&str]) -> Option<NaiveDateTime> {
    if let Ok(time) = text.parse::<DateTime<Utc>>() {
        return Some(time.naive_utc());
    }
    let (date, rest) = leading_date(text, &PLAIN_DATES).or_else(|| leading_date(text, order))?;
    if rest.is_empty() {
        return Some(date.into());
    }
    let time = rest.strip_prefix(['T', ' '])?.trim_suffix('Z');
    let mut times = TIMES_OF_DAY
        .iter()
        .map(|it| NaiveTime::parse_from_str(time, it));
    Some(date.and_time(times.find_map(Result::ok)?))
}

/// The date at the start of `text`, and what follows it.
fn leading_date<'a>(text: &'a str, formats: &[&str]) -> Option<(NaiveDate, &'a str)> {
    let mut dates = formats
        .iter()
        .flat_map(|it| NaiveDate::parse_and_remainder(text, it));
    // chrono takes a year of any length, and so finds the year 1 in 01/03/2026.
    dates.find(|(date, _)| date.year() >= 1000)
}

fn since_1970(time: NaiveDateTime) -> Option<Duration> {
    let time = SystemTime::from(time.and_utc());
    time.duration_since(SystemTime::UNIX_EPOCH).ok()
}
