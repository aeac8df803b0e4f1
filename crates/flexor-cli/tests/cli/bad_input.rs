use crate::commands::REACH;
use crate::harness::Folder;

#[test]
fn a_bake_says_which_character_a_shot_names() {
    let folder = Folder::with_hero();
    folder.ok(&["bake", "hero.glb", "-o", "out.glb", "--save", "out.shot"]);
    let (_, messages) = folder.run(0, &["bake", "out.shot", "-o", "out.glb"]);
    assert!(messages.contains("hero.glb"), "{messages}");
}

#[test]
fn bad_input_is_named_and_leaves_the_outputs_alone() {
    let folder = Folder::with_hero();
    folder.write("empty.glb", "");
    folder.write("cut.glb", &folder.read("hero.glb")[..5000]);
    folder.write(
        "pointer.glb",
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    );
    folder.write("reach.toml", REACH);
    folder.write("handle.toml", REACH.replace("wrist", "wirst"));
    folder.write("shoulder.toml", REACH.replace("wrist", "shoulder"));
    folder.write(
        "rig.toml",
        "[components.\"arm.L\"]\nkind = 'limb'\nbones = ['UpperArm.L', 'Forarm.L', 'Hand.L']",
    );
    folder.write("out.glb", "an earlier clip");
    folder.write("out.shot", "an earlier shot");
    let cases: &[(&[&str], &[&str])] = &[
        (&["missing.glb"], &["missing.glb", "cannot be read"]),
        (&["empty.glb"], &["empty.glb", "is empty"]),
        (&["cut.glb"], &["cut.glb", "cut off"]),
        (&["pointer.glb"], &["pointer.glb", "Git LFS"]),
        (&["demo:manequin"], &["demo:mannequin"]),
        (&["reach.toml"], &["reach.toml", "--edits"]),
        (&["hero.glb", "--edits", "missing.toml"], &["missing.toml"]),
        (&["hero.glb", "--edits", "hero.glb"], &["hero.glb", "text"]),
        (&["hero.glb", "--edits", "handle.toml"], &["handle.toml:8", "arm.L.wirst", "arm.L.wrist"]),
        (&["hero.glb", "--edits", "shoulder.toml"], &["shoulder.toml:9", "move_to", "arm.L.wrist"]),
        (&["hero.glb", "--rig", "rig.toml"], &["rig.toml:3", "Forarm.L", "Forearm.L"]),
        (&["hero.glb", "--clip", "Wlak"], &["hero.glb", "Wlak", "Walk"]),
        (&["hero.glb", "--clip", "1"], &["hero.glb", "number 0"]),
        (&["hero.glb", "--repeat", "2"], &["--clip"]),
        (&["hero.glb", "--clip", "0", "--repeat", "4000000000"], &["limit"]),
        (&["hero.glb", "--seconds", "1e30"], &["limit"]),
        (&["hero.glb", "--seconds", "100", "--fps", "1e9"], &["fps"]),
    ];
    for (args, words) in cases {
        folder.refuses(&[&["bake", "-o", "out.glb", "--save", "out.shot"], *args].concat(), words);
        assert_eq!(
            [folder.text("out.glb"), folder.text("out.shot")],
            ["an earlier clip", "an earlier shot"]
        );
    }
}

#[test]
fn no_output_replaces_a_file_of_another_kind_or_is_written_alone() {
    let folder = Folder::with_hero();
    folder.write("reach.toml", REACH);
    folder.write("other.glb", folder.read("hero.glb"));
    folder.write("out.glb", "an earlier clip");
    folder.ok(&["bake", "hero.glb", "-o", "first.glb", "--save", "a.shot"]);
    let files = || {
        ["hero.glb", "other.glb", "reach.toml", "out.glb", "a.shot"].map(|name| folder.read(name))
    };
    let before = files();
    for args in [
        &["bake", "hero.glb", "--edits", "reach.toml", "-o", "./reach.toml"][..],
        &["bake", "hero.glb", "--edits", "reach.toml", "-o", "out.glb", "--save", "reach.toml"],
        &["bake", "hero.glb", "-o", "out.glb", "--save", "hero.glb"],
        &["bake", "hero.glb", "-o", "out.glb", "--save", "other.glb"],
        &["bake", "hero.glb", "-o", "out.glb", "--save", "out.glb"],
        &["bake", "hero.glb", "-o", "out.glb", "--save", "nowhere/a.shot"],
        &["bake", "hero.glb", "--name", "other", "--save", "a.shot", "-o", "out.obj"],
        &["bake", "a.shot", "-o", "a.shot"],
        &["rig", "hero.glb", "-o", "other.glb"],
        &["demo", "-o", "hero.glb"],
    ] {
        folder.refuses(args, &[args[args.len() - 1]]);
        assert!(files() == before, "{args:?}");
    }
}

#[test]
fn bad_usage_has_status_2() {
    let folder = Folder::new();
    for args in [
        &[][..],
        &["dance"],
        &["bake", "demo:dog"],
        &["inspect"],
        &["inspect", "demo:dog", "--frames"],
    ] {
        assert_eq!(folder.run(2, args).0, "");
    }
    for [option, value] in [
        ["--fps", "0"],
        ["--fps", "nan"],
        ["--seconds", "-1"],
        ["--seconds", "1,5"],
        ["--repeat", "0"],
        ["--unit", "ell"],
    ] {
        assert!(
            folder.run(2, &["bake", "demo:dog", "-o", "out.glb", option, value]).1.contains(option)
        );
    }
}
