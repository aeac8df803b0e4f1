//! The `face` component, and named curves through a repeat, a bake and a fit.

use flexor::{Bone, Clip, Curve, Interpolation, ModelPose, Vec3};
use flexor_rig::{
    BakeOptions, Character, Ease, Edit, Expression, Face, Morph, Operation, Rig, Shot, Side,
    find_rig, fit_clip, repeat_clip,
};

/// The mannequin with these morphs, and an expression for each pair of a name and one morph's weight.
fn with_face(morphs: &[&str], expressions: &[(&str, (usize, f32))]) -> (Character, Rig) {
    let mut face = Face::default();
    face.morphs.extend(morphs.iter().map(|&name| Morph::new(Bone::new(0), name)));
    face.expressions
        .extend(expressions.iter().map(|&(name, bind)| Expression::new(name, vec![bind])));
    let character = flexor_io::mannequin().with_face(face);
    let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
    (character, rig)
}

fn shot() -> Shot {
    Shot::new(with_face(&["smile", "wink.L", "wink.R"], &[("blink", (1, 1.0))]).1)
}

/// In a second, each of these goes from 0 to its value.
fn ramps(ends: &[(&str, f32)]) -> Clip {
    let ramp = |end| Curve::new(Interpolation::Linear, [0.0, 1.0], vec![0.0, end]).unwrap();
    let curves = ends.iter().map(|&(name, end)| (name.to_owned(), ramp(end)));
    Clip::new("ramps", Vec::new()).with_named_curves(curves)
}

fn set(frame: u32, name: &str, value: f32) -> Edit {
    Edit::new(frame, Edit::FACE, Operation::set(name, value))
}

#[track_caller]
fn assert_values(shot: &Shot, name: &str, expected: &[(f32, f32)]) {
    let options = BakeOptions::default().with_seconds(3.0);
    let baked = shot.bake(&options).unwrap().clip;
    for &(frame, value) in expected {
        for values in [shot.named_values(frame), baked.sample_named(frame / shot.fps())] {
            let found = values.get(name).copied().unwrap_or(0.0);
            assert!((found - value).abs() < 1e-4, "{name} is {found} at {frame}, not {value}");
        }
    }
}

#[test]
fn keys_ease_and_an_edit_leaves_the_other_keyed_frames() {
    let mut shot = shot();
    shot.apply(&Edit::new(0, Edit::WHOLE_POSE, Operation::Key)).unwrap();
    shot.apply(&set(20, "Blink", 1.0).with_ease(Ease::Linear)).unwrap();
    shot.apply(&set(30, "blink", 0.5).with_ease(Ease::Step)).unwrap();
    shot.apply(&set(40, "blink", 0.0)).unwrap();
    // 3t² - 2t³ is 5/32 at a quarter.
    let expected = [(0.0, 0.0), (5.0, 0.15625), (20.0, 1.0), (22.0, 0.9), (39.5, 0.5), (40.0, 0.0)];
    assert_values(&shot, "blink", &expected);
    shot.apply(&set(30, "smile", 1.0)).unwrap();
    assert_values(&shot, "blink", &expected);
    assert_values(&shot, "smile", &[(20.0, 0.0), (25.0, 0.5), (40.0, 0.0)]);

    shot.apply(&Edit::new(40, Edit::WHOLE_POSE, Operation::MoveKey(45))).unwrap();
    shot.set_fps(60.0).unwrap();
    assert_eq!(shot.last_key(), Some(90));
    let mut reloaded = Shot::new(shot.rig().clone());
    reloaded.set_keys(&shot.keys()).unwrap();
    assert_eq!(reloaded.named_values(51.0), shot.named_values(51.0));
}

#[test]
fn keys_ride_on_a_repeated_clip_and_stay_from_0_to_1() {
    let mut shot = shot();
    let clip = repeat_clip(shot.rig(), &ramps(&[("smile", 1.0), ("wink.L", 1.5)]), 2).unwrap();
    shot.set_base(Some(clip));
    shot.apply(&set(15, "smile", 0.75)).unwrap();
    assert_values(&shot, "smile", &[(0.0, 0.25), (15.0, 0.75), (27.0, 1.0), (45.0, 0.75)]);
    assert_values(&shot, "wink.L", &[(27.0, 1.35), (45.0, 0.75)]);
}

#[test]
fn a_loop_returns_to_its_first_face_and_changes_no_key() {
    let mut shot = shot();
    shot.apply(&Edit::new(30, "hips", Operation::Key)).unwrap();
    shot.apply(&set(0, "smile", 0.2)).unwrap();
    shot.apply(&set(10, "smile", 1.0)).unwrap();
    let keys = shot.keys();
    shot.set_looping(true).unwrap();
    assert_values(&shot, "smile", &[(20.0, 0.6), (30.0, 0.2), (70.0, 1.0)]);
    assert_eq!(shot.keys(), keys);
    shot.apply(&set(30, "smile", 0.4)).unwrap();
    assert_values(&shot, "smile", &[(0.0, 0.4), (30.0, 0.4)]);
}

#[test]
fn the_sides_mirror_and_a_wrong_edit_is_refused() {
    let mut shot = shot();
    shot.apply(&set(0, "wink.L", 0.5).mirrored()).unwrap();
    shot.apply(&set(0, "wink.L", 1.0)).unwrap();
    shot.apply(&Edit::new(10, Edit::FACE, Operation::Flip)).unwrap();
    shot.apply(&Edit::new(20, Edit::FACE, Operation::MirrorFrom(Side::Left))).unwrap();
    assert_values(&shot, "wink.R", &[(0.0, 0.5), (10.0, 1.0), (20.0, 0.5)]);

    let keys = shot.keys();
    for (edit, words) in [
        (set(0, "smiel", 1.0), "did you mean \"smile\""),
        (set(0, "smile", 1.5), "runs from 0 to 1"),
        (set(0, "smile", f32::NAN), "runs from 0 to 1"),
        (Edit::new(0, Edit::FACE, Operation::MoveBy(Vec3::X)), "does not take `move_by`"),
        (Edit::new(0, Edit::FACE, Operation::MoveKey(10)), "would replace another key"),
        (Edit::new(5, Edit::FACE, Operation::DeleteKey), "finds no key"),
    ] {
        let message = shot.apply(&edit).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(shot.keys(), keys);
    let faceless = Shot::new(with_face(&[], &[]).1).apply(&set(0, "smile", 1.0));
    assert!(faceless.unwrap_err().to_string().contains("has no morph targets"));
}

#[test]
fn a_fit_carries_curves_by_name_and_names_the_rest() {
    let morphs = ["blendShape1.Jaw_Open", "Joy", "MTH_A", "Frown", "Idle"];
    let source = with_face(&morphs, &[("aa", (2, 0.5))]);
    let target = with_face(
        &["Face/jawOpen", "Teeth/jawOpen", "x"],
        &[("happy", (2, 1.0)), ("aa", (2, 1.0))],
    );
    let clip = ramps(&morphs.into_iter().zip([0.1, 0.2, 0.3, 0.4, 0.0]).collect::<Vec<_>>());
    let fitted = fit_clip(&clip, (&source.0, &source.1), (&target.0, &target.1)).unwrap();
    let expected =
        ramps(&[("Face/jawOpen", 0.1), ("Teeth/jawOpen", 0.1), ("happy", 0.2), ("aa", 0.6)]);
    assert_eq!(fitted.clip.named_curves(), expected.named_curves());
    assert_eq!(fitted.unused, ["morph \"Frown\""]);
}

#[test]
fn a_gaze_turns_the_eye_bones_or_is_named() {
    let (source, rig) = with_face(&[], &[]);
    let clip = ramps(&[(Face::GAZE_YAW, 45.0)]);
    assert_eq!(fit_clip(&clip, (&source, &rig), (&source, &rig)).unwrap().unused, ["gaze"]);

    // Any bone serves for an eye.
    let eye = rig.head().unwrap().bones()[0];
    let target = source.clone().with_humanoid([("leftEye".to_owned(), eye)].into());
    let fitted = fit_clip(&clip, (&source, &rig), (&target, &rig)).unwrap();
    let mut pose = target.skeleton.rest_pose();
    fitted.clip.sample(1.0, &mut pose);
    let turn = ModelPose::new(&target.skeleton, &pose).rotation(eye)
        * ModelPose::rest(&target.skeleton).rotation(eye).inverse();
    // VRM's usual range takes 90 degrees of gaze to 10.
    let (sine, cosine) = 5_f32.to_radians().sin_cos();
    assert!((turn * rig.forward()).distance(rig.forward() * cosine + rig.left() * sine) < 1e-4);
    assert!(fitted.unused.is_empty());
}
