//! Text sizes, estimated without a font library. The estimates err on the wide side for
//! Helvetica and for the fonts that share its metrics.

use plotters::style::RGBColor;

use super::style::{GREY, INK};

pub const FAMILY: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

#[derive(Clone, Copy)]
pub struct Font {
    /// In pixels.
    pub size: f64,
    pub bold: bool,
    pub colour: RGBColor,
}

impl Font {
    pub const TITLE: Self = Self::new(16.0, true, INK);
    pub const HEADING: Self = Self::new(13.0, true, INK);
    pub const LABEL: Self = Self::new(13.0, false, INK);
    pub const TICK: Self = Self::new(12.0, false, INK);
    pub const NOTE: Self = Self::new(11.5, false, GREY);

    const fn new(size: f64, bold: bool, colour: RGBColor) -> Self {
        Self { size, bold, colour }
    }

    pub fn line_height(self) -> f64 {
        (self.size * 1.3).round()
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        texts
            .into_iter()
            .map(|text| self.width(text.as_ref()))
            .fold(0.0, f64::max)
    }

    fn advance(self, letter: char) -> f64 {
        let ems = match letter {
            'i' | 'j' | 'l' | '\'' | '|' => 0.24,
            ' ' | 'f' | 't' | 'I' | '.' | ',' | ':' | ';' | '!' | '/' => 0.29,
            'r' | '(' | ')' | '-' => 0.34,
            'm' | 'M' | '%' => 0.89,
            'W' | '@' => 1.02,
            'w' | 'A'..='Z' | '&' => 0.76,
            '\0'..='\x7f' => 0.57,
            '\u{80}'..='\u{52f}' => 0.76,
            _ => 1.25,
        };
        ems * self.size * if self.bold { 1.09 } else { 1.0 }
    }

    /// Breaks `text` into at most `most` lines no wider than `width`, ending in "…" if cut short.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        let mut lines = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() && lines.len() < most {
            let mut end = self.fitting(rest, width);
            if end < rest.len() && lines.len() + 1 == most {
                end = self.fitting(rest, width - self.advance('…'));
                lines.push(format!("{}…", rest[..end].trim_end()));
                break;
            }
            if end < rest.len() && !rest[end..].starts_with(char::is_whitespace) {
                // A list of settings reads best when broken between two of them.
                let comma = rest[..end].rfind(", ").filter(|&comma| comma > end * 3 / 4);
                let space = rest[..end].rfind(char::is_whitespace);
                end = comma.map(|comma| comma + 1).or(space).unwrap_or(end);
            }
            lines.push(rest[..end].trim_end().to_owned());
            rest = rest[end..].trim_start();
        }
        lines
    }

    /// The length in bytes of the longest start of `text` that fits, one letter at least.
    fn fitting(self, text: &str, width: f64) -> usize {
        let mut used = 0.0;
        let overflow = text.char_indices().find(|&(index, letter)| {
            used += self.advance(letter);
            index > 0 && used > width + 0.01
        });
        overflow.map_or(text.len(), |(index, _)| index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_lines_fit_and_lose_nothing() {
        let text =
            "Does adding hash functions keep lowering the error? 布隆过滤器 Wwwwwwwwwwwwwwwww";
        for width in [30.0, 75.0, 200.0, 2000.0] {
            let lines = Font::TITLE.wrap(text, width, 99);
            assert!(Font::TITLE.widest(&lines) <= width);
            assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }

    #[test]
    fn text_past_the_last_line_is_marked_as_cut() {
        assert_eq!(
            Font::TICK.wrap("one two three four", 45.0, 2),
            ["one two", "three…"]
        );
    }
}
