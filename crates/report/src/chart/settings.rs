//! What one chart is to show, with its column names resolved.

use bloomlab_results::column::{Column, Scale};

use crate::notation::Notation;

#[derive(Clone, Debug)]
pub struct Chart<'a> {
    /// The file name, without `.svg`.
    pub name: String,
    pub title: Option<String>,
    pub kind: Option<ChartKind>,
    pub x: &'a Column,
    /// Never empty.
    pub y: Vec<&'a Column>,
    pub y_as: YLayout,
    pub y_shared: YSharing,
    pub x_axis: AxisSettings,
    pub y_axis: AxisSettings,
    pub series: Option<Vec<&'a Column>>,
    pub panels: Vec<&'a Column>,
    pub along: Option<&'a Column>,
    pub conditions: Vec<Condition<'a>>,
    pub model: bool,
    pub baseline: Option<&'a Column>,
    pub reference: Option<f64>,
    pub bound: bool,
    pub lowest: Option<&'a Column>,
    pub size: Option<PixelSize>,
    pub panels_per_row: Option<usize>,
}

impl<'a> Chart<'a> {
    pub fn new(x: &'a Column, y: Vec<&'a Column>) -> Self {
        Self {
            name: file_stem(&format!("{}-by-{}", y[0].name, x.name)),
            title: None,
            kind: None,
            x,
            y,
            y_as: YLayout::Panels,
            y_shared: YSharing::Column,
            x_axis: AxisSettings::default(),
            y_axis: AxisSettings::default(),
            series: None,
            panels: Vec::new(),
            along: None,
            conditions: Vec::new(),
            model: true,
            baseline: None,
            reference: None,
            bound: false,
            lowest: None,
            size: None,
            panels_per_row: None,
        }
    }

    pub fn figures_per_panel(&self) -> usize {
        match self.y_as {
            YLayout::Series => self.y.len(),
            YLayout::Panels => 1,
        }
    }

    pub fn x_scale(&self) -> Scale {
        self.x_axis.scale.unwrap_or(self.x.scale)
    }

    pub fn y_scale(&self, y: &Column) -> Scale {
        self.y_axis.scale.unwrap_or(y.scale)
    }
}

/// `text` with all but letters, digits, `-` and `_` replaced, so that it names a file anywhere.
pub fn file_stem(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric() && c != '_', "-")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartKind {
    Lines,
    Points,
    Frontier,
    Bars,
    Dots,
    Map,
}

impl ChartKind {
    /// Whether x names things rather than measures them.
    pub fn has_categories(self) -> bool {
        matches!(self, Self::Bars | Self::Dots | Self::Map)
    }
}

/// How several `y` columns share a chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YLayout {
    Panels,
    Series,
}

/// Which panels share the range of their y axis.
#[derive(Clone, Copy, Debug)]
pub enum YSharing {
    Column,
    All,
    None,
}

/// What a spec says of one axis. The rest follows from the column and its values.
#[derive(Clone, Debug, Default)]
pub struct AxisSettings {
    pub label: Option<String>,
    pub scale: Option<Scale>,
    pub notation: Option<Notation>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// One entry of `where` or `except`.
#[derive(Clone, Debug)]
pub struct Condition<'a> {
    pub column: &'a Column,
    pub values: Vec<String>,
    pub keep: bool,
    pub line: usize,
}

/// In pixels.
#[derive(Clone, Copy, Debug)]
pub struct PixelSize {
    pub width: f64,
    pub height: f64,
}
