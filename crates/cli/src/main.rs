fn main() -> std::process::ExitCode {
    bloomlab_cli::run(bloomlab_cli::Registry::builtin())
}
