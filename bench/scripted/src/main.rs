//! The cases whose peers run in JavaScript or Python.

fn main() -> std::process::ExitCode {
    harness::run(&[])
}
