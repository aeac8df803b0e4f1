//! The cases against ozz-animation-rs, and the figures that have no peer.

fn main() -> std::process::ExitCode {
    harness::run(&[])
}
