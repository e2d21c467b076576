//! The `bloomlab` command with the peers registered, so that any spec can sweep them.

fn main() -> std::process::ExitCode {
    bloomlab_cli::run(bloomlab_benches::peers::registry())
}
