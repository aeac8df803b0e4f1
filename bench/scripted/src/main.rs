//! The cases whose peers run in JavaScript or Python.

mod bake;
mod body;
mod ccd;
mod peer;
mod springs;
mod truth;

fn main() -> std::process::ExitCode {
    harness::run(&[
        ("springs", springs::run),
        ("ccd", ccd::run),
        ("body", body::run),
        ("bake", bake::run),
    ])
}
