//! The `maybeset` binary.

fn main() -> std::process::ExitCode {
    maybeset_cli::main()
}
