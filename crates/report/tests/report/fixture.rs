//! Run folders with chosen rows.

use std::fs;
use std::path::{Path, PathBuf};

use bloomlab_results::column::{Column, Interval, Role, Scale, Unit};
use bloomlab_results::manifest::{Manifest, RESULTS_FILE, SPEC_FILE};
use tempfile::TempDir;

use crate::svg::Svg;

pub const RATES: &str = "\
variant,n,k,fpr_model,fpr,fpr_low,fpr_high
classic,1000,2,0.1,0.1,0.05,0.2
classic,1000,4,0.01,0.01,0.005,0.02
classic,10000000,2,0.1,0.1,0.05,0.2
classic,10000000,4,0.01,0.001,0.0005,0.002
blocked,1000,2,0.2,0.2,0.1,0.3
blocked,1000,4,0.02,0.02,0.01,0.03
blocked,10000000,2,0.2,0.2,0.1,0.3
blocked,10000000,4,0.02,0.02,0.01,0.03
";

/// The columns that a CSV header names.
pub fn columns(csv: &str) -> Vec<Column> {
    let names: Vec<_> = csv.lines().next().unwrap().split(',').collect();
    let column = |&name: &&str| {
        let (role, scale) = match name {
            "variant" | "options" | "hash" | "simd" => (Role::Axis, Scale::Category),
            "n" | "fpr_target" => (Role::Axis, Scale::Log),
            "k" | "seed" | "growth" | "ratio" => (Role::Axis, Scale::Linear),
            "status" | "verdict" => (Role::Detail, Scale::Category),
            _ if name.starts_with("fpr") => (Role::Figure, Scale::Log),
            _ if name.contains("_ns") => (Role::Timing, Scale::Linear),
            _ => (Role::Figure, Scale::Linear),
        };
        let part = |part| Some(format!("{name}_{part}")).filter(|it| names.contains(&it.as_str()));
        Column {
            name: name.into(),
            label: format!("Title of {name}"),
            role,
            scale,
            unit: if name.starts_with("fpr") {
                Unit::Share
            } else {
                Unit::Plain
            },
            interval: part("low")
                .zip(part("high"))
                .map(|(low, high)| Interval { low, high }),
            model: part("model"),
        }
    };
    names.iter().map(column).collect()
}

/// A results folder.
pub struct Results(TempDir);

impl Results {
    /// With one run, called `run`.
    pub fn new(csv: &str, spec: &str) -> Self {
        let results = Self(TempDir::new().unwrap());
        results.add("run", csv, spec);
        results
    }

    pub fn add(&self, name: &str, csv: &str, spec: &str) {
        let folder = self.root().join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(RESULTS_FILE), csv).unwrap();
        fs::write(folder.join(SPEC_FILE), spec).unwrap();
        let manifest = Manifest {
            name: name.into(),
            question: format!("What of {name}?"),
            spec_path: "../original.toml".into(),
            spec_text: spec.into(),
            columns: columns(csv),
            ..Manifest::default()
        };
        manifest.write(&folder).unwrap();
    }

    pub fn edit_manifest(&self, edit: impl FnOnce(&mut Manifest)) {
        let mut manifest = Manifest::read(&self.run()).unwrap();
        edit(&mut manifest);
        manifest.write(&self.run()).unwrap();
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn run(&self) -> PathBuf {
        self.root().join("run")
    }

    /// Draws the charts of `run`.
    pub fn render(&self) -> Vec<Svg> {
        let paths = bloomlab_report::render(&self.run()).unwrap();
        paths.iter().map(|path| Svg::read(path)).collect()
    }

    pub fn render_error(&self) -> String {
        format!("{:#}", bloomlab_report::render(&self.run()).unwrap_err())
    }
}

/// One chart of `csv`, from settings separated by semicolons.
pub fn chart(csv: &str, settings: &str) -> Svg {
    Results::new(csv, &spec(settings)).render().remove(0)
}

pub fn spec(settings: &str) -> String {
    format!("[[chart]]\n{}\n", settings.replace("; ", "\n"))
}
