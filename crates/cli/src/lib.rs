//! The `bloomlab` command: arguments and printing only.
//!
//! A crate with variants of its own gets every command by passing its registry to [`run`], and
//! one with scenarios of its own by passing them to [`run_with`].

mod advice;
mod files;
pub mod key_args;
mod report;
mod sweep;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

pub use bloomlab_runner::kind::Kind;
pub use bloomlab_runner::registry::Registry;
use clap::Parser;

/// Compare membership filters, pick one, and build it.
#[derive(Parser)]
#[command(name = "bloomlab", version)]
enum Command {
    #[command(flatten)]
    Advice(Box<advice::Command>),
    #[command(flatten)]
    Sweep(sweep::Command),
    #[command(flatten)]
    Report(report::Command),
    #[command(flatten)]
    Files(files::Command),
}

/// Runs the command that the process's arguments name, over the variants of `registry`.
pub fn run(registry: Registry) -> ExitCode {
    run_with(registry, &[], std::env::args_os())
}

/// [`run`], where a spec may also name one of `scenarios`. The first of `arguments` is the program.
pub fn run_with(
    registry: Registry,
    scenarios: &[Kind],
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> ExitCode {
    let outcome = match Command::parse_from(arguments) {
        Command::Advice(command) => command.run(&registry),
        Command::Sweep(command) => command.run(&registry, scenarios),
        Command::Report(command) => command.run(&registry),
        Command::Files(command) => command.run(&registry),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if reader_left(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn print_json(out: &mut impl Write, value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?)
}

/// A closed pipe, as after `| head`, is not a failure.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
