//! Numbers as a spreadsheet saves them in any country: `1.234,5` or `1,234.5`.

use anyhow::{Result, bail};

/// Rewrites the numbers among `cells` with a decimal point and no thousands separator. Alone,
/// `1,234` could be either, so the file's other numbers decide.
pub fn to_decimal_points<'a>(cells: impl Iterator<Item = &'a mut String>) -> Result<()> {
    let is_numeral = |it: char| it.is_ascii_digit() || ".,+-eE% ".contains(it);
    let mut numbers = Vec::from_iter(cells.filter(|cell| cell.chars().all(is_numeral)));
    let showing = |mark| numbers.iter().find(|it| decimal_mark(it) == Some(mark));
    let thousands = match (showing(','), showing('.')) {
        (Some(comma), Some(point)) => {
            bail!("{comma:?} has a decimal comma and {point:?} a decimal point; save them alike")
        }
        (Some(_), None) => '.',
        (None, Some(_)) => ',',
        (None, None) => match numbers.iter().find(|number| number.contains(',')) {
            Some(number) => bail!(
                "{number:?} could hold a decimal comma or a thousands separator; \
                 save numbers with a decimal point and no separators"
            ),
            None => return Ok(()),
        },
    };
    for number in &mut numbers {
        **number = number.replace(thousands, "").replace(',', ".");
    }
    Ok(())
}

/// The last point or comma of `number`, unless it could as well separate thousands.
fn decimal_mark(number: &str) -> Option<char> {
    let mark = number.chars().rfind(|it| ['.', ','].contains(it))?;
    let mut groups = number.trim_prefix('-').trim_suffix('%').split(mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads = |it: &str| (1..=3).contains(&it.len()) && is_digits(it) && !it.starts_with('0');
    let is_grouped =
        groups.next().is_some_and(leads) && groups.all(|it| it.len() == 3 && is_digits(it));
    (!is_grouped).then_some(mark)
}
