//! Takes the comments out of lines.

use std::str::FromStr;

use memchr::memmem;
use serde::Deserialize;

/// The text that starts a comment, such as `#` or `//`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct CommentMarker(String);

impl CommentMarker {
    pub(super) fn starts(&self, line: &[u8]) -> bool {
        line.trim_ascii_start().starts_with(self.0.as_bytes())
    }

    /// `line` up to a comment that follows white space. The `#` in `page#top` starts none.
    pub(super) fn cut<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let mut marks = memmem::find_iter(line, &self.0).map(|at| &line[..at]);
        let before = marks.find(|before| before.last().is_some_and(u8::is_ascii_whitespace));
        before.map_or(line, <[u8]>::trim_ascii_end)
    }
}

impl FromStr for CommentMarker {
    type Err = &'static str;

    fn from_str(marker: &str) -> Result<Self, Self::Err> {
        match marker.trim() {
            "" => Err("give the text that starts a comment, in quotes, such as '#'"),
            marker => Ok(Self(marker.to_owned())),
        }
    }
}

impl TryFrom<String> for CommentMarker {
    type Error = &'static str;

    fn try_from(marker: String) -> Result<Self, Self::Error> {
        marker.parse()
    }
}
