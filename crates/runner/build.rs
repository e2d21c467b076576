//! Records the compiler and the optimisation level, which `run.json` cites.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").expect("Cargo sets RUSTC");
    let output = Command::new(rustc).arg("--version").output();
    let version = output.expect("the compiler runs").stdout;
    let version = String::from_utf8_lossy(&version);
    let opt_level = env::var("OPT_LEVEL").expect("Cargo sets OPT_LEVEL");
    println!(
        "cargo::rustc-env=BLOOMLAB_COMPILER={}, opt-level {opt_level}",
        version.trim()
    );
    println!("cargo::rerun-if-changed=build.rs");
}
