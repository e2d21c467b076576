//! A chart read back as its reader sees it. Reading one checks that it is well-formed XML.

use std::path::Path;

use roxmltree::{Document, Node};

#[derive(Debug, PartialEq)]
pub struct Svg {
    pub file_name: String,
    pub size: [f64; 2],
    pub texts: Vec<Text>,
    pub marks: Vec<Mark>,
}

#[derive(Debug, PartialEq)]
pub struct Text {
    pub text: String,
    pub at: [f64; 2],
}

#[derive(Debug, PartialEq)]
pub struct Mark {
    pub tag: String,
    pub colour: String,
    /// A circle's centre, or the corners of anything else.
    pub points: Vec<[f64; 2]>,
}

fn pair(node: Node, names: [&str; 2]) -> [f64; 2] {
    names.map(|name| node.attribute(name).unwrap().parse().unwrap())
}

impl Svg {
    pub fn read(path: &Path) -> Self {
        let source = std::fs::read_to_string(path).unwrap();
        let document = Document::parse(&source).unwrap();
        let mut svg = Self {
            file_name: path.file_name().unwrap().to_str().unwrap().into(),
            size: pair(document.root_element(), ["width", "height"]),
            texts: Vec::new(),
            marks: Vec::new(),
        };
        for node in document.descendants().filter(Node::is_element) {
            let tag = node.tag_name().name();
            let points = match tag {
                "svg" => continue,
                "rect" => {
                    let [[x, y], [width, height]] =
                        [["x", "y"], ["width", "height"]].map(|it| pair(node, it));
                    vec![[x, y], [x + width, y + height]]
                }
                "line" => vec![pair(node, ["x1", "y1"]), pair(node, ["x2", "y2"])],
                "text" => {
                    let text = node.text().unwrap_or("").trim().into();
                    svg.texts.push(Text {
                        text,
                        at: pair(node, ["x", "y"]),
                    });
                    continue;
                }
                "circle" => vec![pair(node, ["cx", "cy"])],
                "polygon" | "polyline" => {
                    let corners = node.attribute("points").unwrap().split_whitespace();
                    let corners = corners.map(|it| <[_; 2]>::from(it.split_once(',').unwrap()));
                    corners.map(|it| it.map(|it| it.parse().unwrap())).collect()
                }
                other => panic!("a chart has no use for <{other}>"),
            };
            let paints = ["fill", "stroke"].map(|paint| node.attribute(paint));
            let colour = paints
                .into_iter()
                .flatten()
                .find(|&it| it != "none")
                .unwrap();
            svg.marks.push(Mark {
                tag: tag.into(),
                colour: colour.into(),
                points,
            });
        }
        svg
    }

    pub fn count(&self, text: &str) -> usize {
        self.texts.iter().filter(|it| it.text == text).count()
    }

    /// Whether `phrase` appears, even across lines.
    pub fn says(&self, phrase: &str) -> bool {
        let lines: Vec<_> = self.texts.iter().map(|it| it.text.as_str()).collect();
        lines.join(" ").contains(phrase)
    }

    /// Where `text` first stands.
    pub fn at(&self, text: &str) -> [f64; 2] {
        let found = self.texts.iter().find(|it| it.text == text);
        found
            .unwrap_or_else(|| panic!("no {text:?} in {:?}", self.texts))
            .at
    }

    /// The marker left of a legend's entry.
    pub fn key(&self, label: &str) -> &Mark {
        let [x, y] = self.at(label);
        let beside = |[px, py]: &[f64; 2]| (x - 350.0..x).contains(px) && (py - y).abs() < 80.0;
        self.marks
            .iter()
            .rfind(|it| it.points.iter().all(beside))
            .unwrap()
    }

    /// The marks below the legend that have this entry's colour.
    pub fn marks_of(&self, label: &str, tag: &str) -> Vec<&Mark> {
        let (colour, below) = (&self.key(label).colour, self.at(label)[1] + 90.0);
        let marks = self
            .marks
            .iter()
            .filter(|it| it.tag == tag && it.colour == *colour);
        marks.filter(|it| it.points[0][1] > below).collect()
    }

    /// Where the ticks with these labels cross.
    pub fn crossing(&self, x: &str, y: &str) -> [f64; 2] {
        [self.at(x)[0], self.at(y)[1]]
    }

    /// The centres of the markers of `classic`, which are circles.
    pub fn classic_points(&self) -> Vec<[f64; 2]> {
        self.marks_of("classic", "circle")
            .iter()
            .map(|it| it.points[0])
            .collect()
    }
}
