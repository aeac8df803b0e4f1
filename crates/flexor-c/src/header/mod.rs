//! Writes `include/flexor.h` from the declarations, and checks that the committed one is current.

mod sections;

use std::fs;
use std::path::{Path, PathBuf};

use crate::boundary::Status;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn header() -> String {
    let opening = include_str!("opening.h")
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@MAJOR@", env!("CARGO_PKG_VERSION_MAJOR"))
        .replace("@MINOR@", env!("CARGO_PKG_VERSION_MINOR"))
        .replace("@PATCH@", env!("CARGO_PKG_VERSION_PATCH"));
    let closing = "#undef FLEXOR_DEFAULTS\n\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
    format!("{opening}{}{closing}", sections::all())
}

#[test]
fn the_committed_header_is_current() {
    let path = in_crate("include/flexor.h");
    if std::env::var_os("FLEXOR_WRITE_HEADER").is_some() {
        fs::write(&path, header()).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == header(), "run `FLEXOR_WRITE_HEADER=1 cargo test -p flexor-c`");
}

#[test]
fn the_header_gives_each_status_its_number() {
    for (name, status) in [
        ("OK", Status::Ok),
        ("ERROR_NULL", Status::Null),
        ("ERROR_NOT_FINITE", Status::NotFinite),
        ("ERROR_OUT_OF_RANGE", Status::OutOfRange),
        ("ERROR_MISMATCH", Status::Mismatch),
        ("ERROR_INVALID", Status::Invalid),
        ("ERROR_STRUCT_SIZE", Status::StructSize),
        ("ERROR_CAPACITY", Status::Capacity),
        ("ERROR_NOT_FOUND", Status::NotFound),
        ("ERROR_BUSY", Status::Busy),
        ("ERROR_FILE", Status::File),
        ("ERROR_INTERNAL", Status::Internal),
    ] {
        assert!(header().contains(&format!("#define FLEXOR_{name} {}\n", status as i32)), "{name}");
    }
}
