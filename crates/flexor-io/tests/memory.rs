//! Models in several files, with no disk.

use flexor_io::{Asset, ErrorKind, MemoryFiles, ReadOptions, dog};
use serde_json::Value;

/// The dog as `models/dog.gltf`, whose buffer has this URI and is stored under this name.
fn dog_with_buffer(uri: &str, stored: &str) -> MemoryFiles {
    let export = Asset::from_character(dog()).export().unwrap();
    let glb = export.to_glb().unwrap();
    let json_length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let mut json: Value = serde_json::from_str(&export.to_gltf()).unwrap();
    json["buffers"][0]["uri"] = uri.into();
    MemoryFiles::new()
        .with_file("models/dog.gltf", json.to_string().into_bytes())
        .with_file(stored, &glb[28 + json_length..])
}

fn open(files: &MemoryFiles) -> Result<Asset, flexor_io::Error> {
    Asset::open("models/dog.gltf", &ReadOptions::default().with_files(files.clone()))
}

#[test]
fn a_buffer_is_found_as_it_is_on_a_disk() {
    for (uri, stored) in [
        ("dog.bin", "models/dog.bin"),
        ("./data/../my%20dog.bin", "models/my dog.bin"),
        ("data\\DOG.BIN", "models/Data/dog.bin"),
    ] {
        let asset = open(&dog_with_buffer(uri, stored)).expect(uri);
        assert_eq!(asset.character().meshes[0].positions, dog().meshes[0].positions);
    }
}

#[test]
fn a_model_is_kept_to_its_folder_and_never_reaches_the_disk() {
    let outside = open(&dog_with_buffer("../dog.bin", "dog.bin")).unwrap_err();
    assert_eq!(outside.kind(), ErrorKind::OutsideFolder);
    let missing = open(&dog_with_buffer("dog.bin", "other.bin")).unwrap_err().to_string();
    assert_eq!(missing, "models/dog.gltf: buffers[0] `dog.bin`: is missing");
    let options = ReadOptions::default().with_files(MemoryFiles::new());
    let on_disk = Asset::open(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"), &options);
    assert_eq!(on_disk.unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
}

#[test]
fn an_export_is_saved_where_its_source_was_read() {
    let files = dog_with_buffer("dog.bin", "models/dog.bin");
    let export = open(&files).unwrap().export().unwrap();
    for name in ["out/dog.glb", "out/dog.GLTF"] {
        export.save(name).unwrap();
        assert_eq!(*files.get(name).unwrap(), *export.to_bytes(name).unwrap());
    }
    assert_eq!(export.to_bytes("dog.glb").unwrap(), export.to_glb().unwrap());
    assert_eq!(export.to_bytes("dog.gltf").unwrap(), export.to_gltf().as_bytes());
    let buffer = files.get("models/dog.bin");
    assert!(export.save("models/./dog.bin").unwrap_err().to_string().contains("made from"));
    assert_eq!(files.get("models/dog.bin"), buffer);
}
