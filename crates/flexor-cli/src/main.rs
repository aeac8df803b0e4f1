//! The `flexor` command.

fn main() {}
