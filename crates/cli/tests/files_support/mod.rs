//! Runs the binary in a scratch folder.
#![allow(dead_code)]

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use bloomlab_cli::Registry;
use bloomlab_runner::registry::Capabilities;
use serde_json::Value;
use tempfile::TempDir;

/// The variants that can be saved, and are `wanted`.
pub fn variants(wanted: fn(Capabilities) -> bool) -> Vec<&'static str> {
    let registry = Registry::builtin();
    let variants = registry.variants().iter();
    let variants =
        variants.filter(|variant| variant.capabilities.save && wanted(variant.capabilities));
    variants.map(|variant| variant.name).collect()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write_keys(&self, name: &str, keys: impl IntoIterator<Item = impl Display>) {
        self.write(
            name,
            String::from_iter(keys.into_iter().map(|key| format!("{key}\n"))),
        );
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bloomlab"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    /// The standard output of a command that succeeds silently.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && errors.is_empty(),
            "{line}: {errors}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn count(&self, query: &str) -> u64 {
        self.run(&format!("query {query} --count"))
            .trim()
            .parse()
            .unwrap()
    }

    /// The message of a command that fails for `reason`, without a panic.
    #[track_caller]
    pub fn fails(&self, line: &str, reason: &str) -> String {
        let output = self.command(line).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(1), "{line}: {errors}");
        assert!(errors.contains(reason), "{line}: {errors}");
        errors
    }
}
