//! Drives, verbatim prefixes and shares in a shot. The files are in memory, so any system can run these.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use flexor_document::{Document, MemoryFiles, ReadOptions, front_end};
use flexor_io::{Asset, FileSystem};

fn dog() -> Vec<u8> {
    Asset::from_character(flexor_io::dog()).export().unwrap().to_glb().unwrap()
}

/// Opens a shot that calls its character `written`, where there is only `D:/cast/dog.glb`.
fn open_shot_on(written: &str) -> Result<Document, flexor_document::Error> {
    let files = MemoryFiles::new().with_file("dog.glb", dog());
    let options = ReadOptions::default().with_files(files.clone());
    let text = Document::open("dog.glb", &options).unwrap().shot_text("walk.shot").unwrap();
    files.insert("D:/cast/dog.glb", files.remove("dog.glb").unwrap());
    files.insert("walk.shot", text.replace("\"dog.glb\"", &format!("'{written}'")).into_bytes());
    Document::open("walk.shot", &options)
}

#[test]
fn a_shot_may_name_another_drive_in_any_of_its_forms() {
    for written in [
        "D:/cast/dog.glb",
        "D://cast/dog.glb",
        r"D:\cast\dog.glb",
        "//?/D:/cast/dog.glb",
        r"\\?\D:\cast\dog.glb",
        r"\\.\D:\cast\dog.glb",
    ] {
        assert!(open_shot_on(written).is_ok(), "{written}");
    }
    let missing = open_shot_on("//?/E:/cast/dog.glb").unwrap_err().to_string();
    assert!(missing.contains("there is no file \"E:/cast/dog.glb\""), "{missing}");
}

#[test]
fn no_prefix_lets_a_shot_name_a_share() {
    for written in [
        "//studio/cast/dog.glb",
        r"\\?\UNC\studio\cast\dog.glb",
        "/??/unc/studio/cast/dog.glb",
        "//./pipe/dog",
    ] {
        let error = open_shot_on(written).unwrap_err().to_string();
        assert!(error.contains("network address"), "{error}");
    }
}

/// Files in which the folder `cast` is a share, and shots are on a drive that has no way to it.
#[derive(Debug)]
struct Studio(MemoryFiles);

impl FileSystem for Studio {
    fn file_length(&self, path: &Path) -> io::Result<Option<u64>> {
        self.0.file_length(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        self.0.read(path, limit)
    }

    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        self.0.write(path, parts)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let is_shared = path.to_string_lossy().contains("cast");
        Ok(if is_shared { path.to_owned() } else { Path::new("C:/").join(path) })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.0.list(folder)
    }
}

#[test]
fn only_a_recovery_copy_may_name_a_share() {
    let files = MemoryFiles::new().with_file("//studio/cast/dog.glb", dog());
    let options = ReadOptions::default().with_files(Studio(files));
    let mut document = Document::open("//studio/cast/dog.glb", &options).unwrap();
    assert!(document.save("walk.shot").unwrap_err().to_string().contains("network share"));
    document.save("//studio/cast/walk.shot").unwrap();
    Document::open("//studio/cast/walk.shot", &options).unwrap();

    front_end::save_recovery_copy(&document, Path::new("copy.shot")).unwrap();
    assert!(Document::open("copy.shot", &options).is_err());
    Document::open("copy.shot", &options.with_shares()).unwrap();
}
