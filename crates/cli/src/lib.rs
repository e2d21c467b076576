//! The `bloomlab` command: arguments and printing only.
//!
//! A crate with variants of its own gets every command by passing its registry to [`run`].

mod advice;
mod files;
pub mod key_args;
mod report;
mod sweep;

use std::io::ErrorKind;
use std::process::ExitCode;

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
    let outcome = match Command::parse() {
        Command::Advice(command) => command.run(&registry),
        Command::Sweep(command) => command.run(&registry),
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

/// A closed pipe, as after `| head`, is not a failure.
fn reader_left(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
