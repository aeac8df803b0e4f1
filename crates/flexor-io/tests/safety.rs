use std::fs;

use flexor_io::{Asset, Disk, ErrorKind, FileSystem, Fingerprint, Output, ReadOptions};
use image::ImageFormat;
use serde_json::json;

use crate::samples::gltf::{Sample, picture};
use crate::support::{assert_refused, open, read};

#[test]
fn files_outside_the_folder_need_the_flag() {
    let (top, arm, png) = (tempfile::tempdir().unwrap(), Sample::arm(), picture(ImageFormat::Png));
    let (folder, private) = (top.path().join("model"), top.path().join("model-private"));
    [&folder, &private].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    fs::write(private.join("a.bin"), &arm.binary).unwrap();
    fs::write(private.join("a.png"), &png).unwrap();
    let absolute = private.to_str().unwrap();
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix adds a link"))]
    let mut ways = vec!["../model-private", "%2E%2E/model-private", "..\\model-private", absolute];
    #[cfg(unix)]
    ways.extend(std::os::unix::fs::symlink(&private, folder.join("link")).map(|()| "link"));
    let (model, trusting) =
        (folder.join("arm.gltf"), ReadOptions::default().with_outside_files(true));
    let has_picture = |asset: Asset| {
        asset.export().unwrap().to_glb().unwrap().windows(png.len()).any(|bytes| bytes == png)
    };
    for way in ways {
        fs::write(&model, arm.text_with_uri(&format!("{way}/a.bin"))).unwrap();
        let error = Asset::open(&model, &ReadOptions::default()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutsideFolder, "{way}");
        assert!(Asset::open(&model, &trusting).is_ok(), "{way}");
        fs::write(
            &model,
            arm.clone().with("/images", json!([{ "uri": format!("{way}/a.png") }])).text(),
        )
        .unwrap();
        assert!(open(&model).warnings()[0].contains("allow outside files"), "{way}");
        assert!(
            !has_picture(open(&model)) && has_picture(Asset::open(&model, &trusting).unwrap()),
            "{way}"
        );
    }
}

#[test]
fn a_neighbour_that_is_no_picture_is_not_copied() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("diary.png"), "dear diary").unwrap();
    let arm = Sample::arm().with("/images", json!([{ "uri": "diary.png" }]));
    fs::write(folder.path().join("arm.gltf"), arm.text()).unwrap();
    let asset = open(folder.path().join("arm.gltf"));
    assert!(asset.warnings()[0].contains("is not a picture"));
    assert!(!String::from_utf8_lossy(&asset.export().unwrap().to_glb().unwrap()).contains("dear"));
}

#[test]
fn a_neighbour_that_poses_as_a_buffer_is_not_copied() {
    const SECRET: &str = "PASSWORD=swordfish";
    let folder = tempfile::tempdir().unwrap();
    let (model, at) = (folder.path().join("arm.gltf"), |name: &str| folder.path().join(name));
    let copies = |asset: Asset| {
        String::from_utf8_lossy(&asset.export().unwrap().to_glb().unwrap()).contains(SECRET)
    };
    let write_model = |uri: &str, is_used: bool| {
        let mut arm = Sample::arm();
        arm.push("buffers", json!({ "uri": uri, "byteLength": SECRET.len() }));
        if is_used {
            arm.push("bufferViews", json!({ "buffer": 1, "byteLength": SECRET.len() }));
        }
        fs::write(&model, arm.text()).unwrap();
    };
    fs::create_dir(at(".git")).unwrap();
    let mut names = vec![".env", ".git/keys.bin", "notes.txt", "id_rsa"];
    names.iter().for_each(|name| fs::write(at(name), SECRET).unwrap());
    fs::write(at("mail.db"), format!("{SECRET}\0\0\0 and more")).unwrap();
    names.push("mail.db");
    #[cfg(unix)]
    names.extend(std::os::unix::fs::symlink(at("id_rsa"), at("link.bin")).map(|()| "link.bin"));
    for name in names {
        write_model(name, true);
        let error = Asset::open(&model, &ReadOptions::default()).unwrap_err();
        assert!(error.kind() == ErrorKind::OutsideFolder && error.to_string().contains(name));
        assert!(copies(
            Asset::open(&model, &ReadOptions::default().with_outside_files(true)).unwrap()
        ));
    }
    fs::write(at("unused.bin"), SECRET).unwrap();
    write_model("unused.bin", false);
    assert!(open(&model).warnings()[0].contains("unused.bin") && !copies(open(&model)));
}

#[test]
fn a_buffer_of_any_name_is_read_if_it_fits_and_is_never_written_over() {
    let (folder, arm) = (tempfile::tempdir().unwrap(), Sample::arm());
    let (model, buffer) = (folder.path().join("arm.gltf"), folder.path().join("arm.data"));
    fs::write(&buffer, &arm.binary).unwrap();
    fs::write(&model, arm.text_with_uri("arm.data")).unwrap();
    let export = open(&model).export().unwrap();
    assert!(export.save(&buffer).unwrap_err().to_string().contains("would be lost"));
    assert_eq!(fs::read(&buffer).unwrap(), arm.binary);
    assert!(export.save(folder.path().join("arm.PNG")).unwrap_err().to_string().contains(".glb"));
    export.save(&model).unwrap();
}

#[test]
fn a_capture_whose_count_was_never_written_is_read_and_is_never_written_over() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("take.txt");
    let text = "\u{FEFF}\u{FEFF}HIERARCHY\nROOT a\n{ OFFSET 0 0 0 CHANNELS 1 Xrotation }\n\
                MOTION\nFrames: 0\nFrame Time: 0.5\n0\n10\n20\n";
    fs::write(&path, text).unwrap();
    let asset = open(&path);
    assert_eq!(asset.character().clips[0].seconds(), 1.0);
    assert!(asset.export().unwrap().save(&path).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    assert_refused(text.replace("10", "-nan(ind)"), &["line 8", "not a finite number"]);
}

#[test]
fn an_address_is_never_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = format!("http://{}/a", listener.local_addr().unwrap());
    assert_refused(Sample::arm().text_with_uri(&address), &[&address, "never fetches"]);
    let asset = read(Sample::arm().with("/images", json!([{ "uri": address }])).text());
    assert!(asset.warnings()[0].contains("never fetches"));
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn names_cannot_act_on_a_terminal() {
    let name = "a\u{1b}[2J\n\u{202E}b";
    let arm = Sample::arm().with("/nodes/1/name", name).with("/images", json!([{ "uri": name }]));
    let escaped = r"a\u{1b}[2J\n\u{202e}b";
    assert!(read(arm.glb()).warnings()[0].contains(escaped));
    assert_refused(arm.with("/nodes/1/children", json!([0])).glb(), &[escaped]);
}

#[test]
fn a_write_replaces_the_whole_file_or_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.glb");
    Disk.write(&path, &[b"first"]).unwrap();
    // A second name for the old file shows that it is never written into.
    fs::hard_link(&path, folder.path().join("old")).unwrap();
    Disk.write(&path, &[b"second"]).unwrap();
    assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"first");
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert!(Disk.write(&path, &[b"third"]).unwrap_err().to_string().contains("read-only"));
    assert!(
        Disk.write(&path.join("none/out.glb"), &[b""]).unwrap_err().to_string().contains("folder")
    );
    assert!(Disk.write(folder.path(), &[b""]).is_err());
    assert_eq!(
        (fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()),
        (b"second".into(), 2)
    );
}

#[test]
fn files_that_are_written_together_are_all_replaced_or_none() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["old", "new", "last"].map(|name| folder.path().join(name));
    let outputs = paths.each_ref().map(|path| Output { path, parts: &[b"after"], replaces: None });
    let count = || fs::read_dir(folder.path()).unwrap().count();
    fs::write(&paths[0], "before").unwrap();

    let interrupted = Disk.write_together_unless(&outputs, &|| true).unwrap_err();
    assert_eq!(interrupted.io_kind(), Some(std::io::ErrorKind::Interrupted));
    assert_eq!((fs::read(&paths[0]).unwrap(), count()), (b"before".into(), 1));

    // A folder appears in the last file's place, so only its rename fails.
    let block_the_last = || fs::create_dir(&paths[2]).is_err();
    let blocked = Disk.write_together_unless(&outputs, &block_the_last).unwrap_err();
    assert_eq!(blocked.file(), Some(&*paths[2]));
    assert_eq!((fs::read(&paths[0]).unwrap(), count()), (b"before".into(), 2));

    fs::remove_dir(&paths[2]).unwrap();
    Disk.write_together(&outputs).unwrap();
    assert!(paths.iter().all(|path| fs::read(path).unwrap() == b"after") && count() == 3);
}

#[test]
fn of_two_writers_that_read_one_file_the_second_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    let first =
        Output { path: &path, parts: &[b"one"], replaces: Some(Fingerprint::of(&[b"old"])) };
    let second = || Disk.write_together(&[Output { parts: &[b"two"], ..first }]).unwrap_err();
    let meanwhile = || {
        assert!(second().to_string().contains("locked"));
        false
    };
    Disk.write_together_unless(&[first], &meanwhile).unwrap();
    assert!(second().to_string().contains("has changed"));
    assert_eq!(fs::read(&path).unwrap(), b"one");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_write_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    Disk.write(&link, &[b"new"]).unwrap();
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"new");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

/// Runs itself again under a file size limit, which stops a write part of the way as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_loses_nothing_even_of_the_input() {
    const TARGET: &str = "FLEXOR_TEST_OVERWRITE";
    if let Some(path) = std::env::var_os(TARGET) {
        let error = open(&path).export().unwrap().save(&path).unwrap_err();
        return assert!(error.to_string().contains("hero.glb: cannot be written"));
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hero.glb");
    let mut arm = Sample::arm();
    arm.view(&[7; 50_000]);
    fs::write(&path, arm.glb()).unwrap();
    for (signal, survives) in [("trap '' XFSZ", true), ("ulimit -c 0", false)] {
        let script = format!("{signal}; ulimit -f 8; exec \"$0\" a_full_disk_or_a_kill");
        let mut command = std::process::Command::new("sh");
        command.arg("-c").arg(script).arg(std::env::current_exe().unwrap()).env(TARGET, &path);
        assert_eq!(command.output().unwrap().status.success(), survives);
        assert_eq!(fs::read(&path).unwrap(), arm.glb());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count() == 1, survives);
    }
}
