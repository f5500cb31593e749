//! The `tfcheck` command.

fn main() -> std::process::ExitCode {
    tfcheck::run()
}
