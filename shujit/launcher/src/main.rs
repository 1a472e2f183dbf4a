//! The `shujit` program.

fn main() -> std::process::ExitCode {
    shujit::main()
}
