//! Nothing that the user has is lost: files, clips, or the meaning of a shot's keys.

use flexor_document::{
    BakeSettings, Base, Document, Error, MemoryFiles, ReadOptions, RigFile, Script,
};
use flexor_io::Asset;

const BENT_ARM: &str = "[rest.'Forearm.L']\nposition = [0.4, 1.2, 0.1]";

fn open(files: &MemoryFiles, name: &str) -> Document {
    Document::open(name, &ReadOptions::default().with_files(files.clone())).unwrap()
}

/// Files with `hero.glb`: the mannequin, with still clips of these names, 1, 2, 3… seconds long.
fn hero_with(names: &[&str]) -> MemoryFiles {
    let mut export = Asset::from_character(flexor_io::mannequin()).export().unwrap();
    for (index, name) in names.iter().enumerate() {
        export.add_clip(&flexor::Clip::new(*name, Vec::new()).lasting(index as f32 + 1.0)).unwrap();
    }
    MemoryFiles::new().with_file("hero.glb", export.to_glb().unwrap())
}

fn named(name: &str) -> BakeSettings {
    BakeSettings::default().with_name(name)
}

/// Bakes in place, and gives the warnings.
fn bake(document: &mut Document, settings: BakeSettings) -> Result<Vec<String>, Error> {
    document.set_bake_settings(settings)?;
    let baked = document.bake()?;
    document.export(&baked, "hero.glb")?;
    Ok(baked.warnings)
}

/// The name and the seconds of each clip of `hero.glb`.
fn clips(files: &MemoryFiles) -> Vec<String> {
    let hero = open(files, "hero.glb");
    hero.base_clips().iter().map(|clip| format!("{} {}", clip.name(), clip.seconds())).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn no_output_replaces_a_file_that_was_read_as_something_else() {
    let files = hero_with(&["Walk"]).with_file("rate.toml", *b"fps = 24");
    files.insert("other.toml", BENT_ARM.as_bytes());
    let mut source = open(&files, "hero.glb");
    source.apply_rig_file(&RigFile::read_from(&files, "other.toml").unwrap()).unwrap();
    let mut document = open(&files, "demo:mannequin");
    document.apply_script(&Script::read_from(&files, "rate.toml").unwrap()).unwrap();
    document.fit_clip_from(&source, 0).unwrap();
    document.save("a.shot").unwrap();

    let baked = document.bake().unwrap();
    assert_refused(document.export(&baked, "x/../hero.glb"), "the clip is taken from");
    assert_refused(open(&files, "a.shot").export(&baked, "hero.glb"), "the clip is taken from");
    assert_refused(document.save_rig("other.toml"), "the clip is taken from");
    assert_refused(document.save("rate.toml"), "an edit script");
    assert_eq!(clips(&files), ["Walk 1"]);
}

#[test]
fn a_file_that_was_never_read_is_replaced_only_by_one_of_its_kind() {
    let files = MemoryFiles::new()
        .with_file("broken.toml", *b"[[ Edit ]]\nframe = ")
        .with_file("inline.toml", *b"edit = [{ frame = 0, on = 'hips', key = true }]");
    open(&files, "demo:dog").save("dog.shot").unwrap();
    open(&files, "demo:dog").save_rig("dog.toml").unwrap();

    let mut document = open(&files, "demo:mannequin");
    let baked = document.bake().unwrap();
    for script in ["broken.toml", "inline.toml"] {
        assert_refused(document.export(&baked, script), "an edit script");
        assert_refused(document.save(script), "an edit script");
        assert_refused(document.save_rig(script), "an edit script");
    }
    assert_refused(document.export(&baked, "dog.shot"), "a shot");
    assert_refused(document.save_rig("dog.shot"), "a shot");
    assert_refused(document.save("dog.toml"), "a rig file");
    document.save("dog.shot").unwrap();
    document.save_rig("dog.toml").unwrap();
}

#[test]
fn an_export_in_place_drops_no_clip_that_came_since_the_file_was_read() {
    let files = hero_with(&["Walk"]);
    let [mut first, mut second] = [(); 2].map(|()| open(&files, "hero.glb"));
    bake(&mut first, named("Wave")).unwrap();
    assert_refused(bake(&mut second, named("Bow")), "hero.glb: cannot be written: it has changed");
    assert_refused(bake(&mut first.clone(), named("Bow")), "has gained the clip \"Wave\"");
    bake(&mut first, named("Wave").with_seconds(2.0)).unwrap();
    assert_eq!(clips(&files), ["Walk 1", "Wave 2"]);
}

#[test]
fn a_shot_is_not_saved_over_another_programs_changes() {
    let files = MemoryFiles::new();
    let mut first = open(&files, "demo:mannequin");
    first.save("a.shot").unwrap();
    first.set_fps(24.0).unwrap();
    first.save("a.shot").unwrap();
    let mut second = open(&files, "a.shot");
    second.set_fps(12.0).unwrap();
    second.save("a.shot").unwrap();
    assert_refused(first.save("a.shot"), "has changed");
    assert_eq!(open(&files, "a.shot").shot().fps(), 12.0);
}

#[test]
fn the_default_name_takes_a_number_and_a_given_one_replaces() {
    let files = hero_with(&["Walk", "flexor", "Walk", "Flexor-2"]);
    let bake = |settings| bake(&mut open(&files, "hero.glb"), settings).unwrap();
    assert_eq!(bake(BakeSettings::default()), [""; 0]);
    assert_eq!(clips(&files), ["Walk 1", "flexor 2", "Walk 3", "Flexor-2 4", "flexor-3 0"]);

    let said = bake(named("Walk")).concat();
    assert!(said.contains("replaces the clip \"Walk\"") && said.contains("\"Walk-2\""), "{said}");
    assert_eq!(clips(&files), ["Walk-2 1", "flexor 2", "Flexor-2 4", "flexor-3 0", "Walk 0"]);

    assert_eq!(bake(BakeSettings::default().with_replace(true)).len(), 1);
    assert_eq!(clips(&files), ["Walk-2 1", "Flexor-2 4", "flexor-3 0", "Walk 0", "flexor 0"]);
}

#[test]
fn replacing_the_base_clip_is_said() {
    let files = hero_with(&["Walk"]);
    let mut document = open(&files, "hero.glb");
    document.set_base(Base::clip(0).with_repeat(2)).unwrap();
    assert!(bake(&mut document, named("Walk")).unwrap()[0].contains("the base clip"));
    assert_eq!(clips(&files), ["Walk 2"]);
}

#[test]
fn a_shot_says_where_a_rest_pose_has_changed() {
    let files = hero_with(&["Walk"]);
    let mut hero = open(&files, "hero.glb");
    hero.save("own.shot").unwrap();
    let mut fitted = open(&files, "demo:mannequin");
    fitted.fit_clip_from(&hero, 0).unwrap();
    fitted.save("fitted.shot").unwrap();
    bake(&mut hero, named("Wave")).unwrap();
    for shot in ["own.shot", "fitted.shot"] {
        assert_eq!(open(&files, shot).warnings(), [""; 0]);
    }

    hero.apply_rig_file(&RigFile::parse("rig.toml", BENT_ARM).unwrap()).unwrap();
    hero.save("bent.shot").unwrap();
    bake(&mut hero, named("Wave")).unwrap();
    assert_eq!(open(&files, "bent.shot").warnings(), [""; 0]);
    for shot in ["own.shot", "fitted.shot"] {
        let mut document = open(&files, shot);
        let said = document.warnings().concat();
        assert!(said.contains("hero.glb has changed") && said.contains("arm.L\" ("), "{said}");
        assert!(!said.contains(".R"), "{said}");
        document.save(shot).unwrap();
        assert_eq!(open(&files, shot).warnings(), [""; 0]);
    }
}
