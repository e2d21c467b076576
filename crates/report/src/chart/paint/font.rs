//! Text: measured, wrapped and drawn. Without a font library plotters takes all letters to be of
//! one width, so widths are estimated here, on the wide side for Helvetica and its look-alikes.

use anyhow::Result;
use plotters::prelude::{FontStyle, FontTransform, IntoFont, RGBColor, TextStyle};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Area, UNITS_PER_PIXEL, units};
use crate::chart::style::{GREY, INK};

const FAMILY: &str = "Helvetica, Arial, Liberation Sans, sans-serif";
/// plotters divides a font's size by this before writing it.
const PLOTTERS_FONT_RATIO: f64 = 1.24;

#[derive(Clone, Copy)]
pub struct Font {
    /// In pixels.
    size: f64,
    bold: bool,
    colour: RGBColor,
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

    /// Centred on the height that it is drawn at.
    pub fn style(self, align: HPos) -> TextStyle<'static> {
        let size = self.size * UNITS_PER_PIXEL * PLOTTERS_FONT_RATIO;
        let font = (FAMILY, size).into_font();
        let font = if self.bold {
            font.style(FontStyle::Bold)
        } else {
            font
        };
        font.color(&self.colour).pos(Pos::new(align, VPos::Center))
    }

    /// Draws `lines` from `top` down.
    pub fn paint(
        self,
        area: &Area,
        lines: &[String],
        (x, top): (f64, f64),
        align: HPos,
    ) -> Result<()> {
        for (index, line) in lines.iter().enumerate() {
            let y = top + (index as f64 + 0.5) * self.line_height();
            area.draw_text(line, &self.style(align), (units(x), units(y)))?;
        }
        Ok(())
    }

    /// Draws `lines` to read upwards, at the left edge and centred on the height `y`.
    pub fn paint_upright(self, area: &Area, lines: &[String], y: f64) -> Result<()> {
        let style = self.style(HPos::Center).transform(FontTransform::Rotate270);
        for (index, line) in lines.iter().enumerate() {
            let x = (index as f64 + 0.5) * self.line_height();
            area.draw_text(line, &style, (units(x), units(y)))?;
        }
        Ok(())
    }

    pub fn height(self, lines: &[String]) -> f64 {
        lines.len() as f64 * self.line_height()
    }

    pub fn line_height(self) -> f64 {
        (self.size * 1.3).round()
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    pub fn widest(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        let widths = texts.into_iter().map(|text| self.width(text.as_ref()));
        widths.fold(0.0, f64::max)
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

    pub fn shorten(self, text: &str, width: f64) -> String {
        self.wrap(text, width, 1).concat()
    }

    /// Breaks `text` into at most `most` lines no wider than `width`, ending in "…" if cut short.
    /// All of a user's text must pass through here.
    pub fn wrap(self, text: &str, width: f64, most: usize) -> Vec<String> {
        // plotters escapes markup, but not the characters that XML forbids outright.
        let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let text = text.replace(forbidden, " ");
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
