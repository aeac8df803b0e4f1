//! Dropping keys.

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Transform, Vec3};
use flexor_io::{Asset, reduce_keys};
use flexor_rig::Character;

use crate::real_files::every_character;
use crate::support::{open, posed, read, repository, split_glb};

/// The furthest that a joint, or a point 10 cm from it, strays, on each frame and halfway between.
fn stray(character: &Character, exact: &Clip, reduced: &Clip) -> f32 {
    let rate = 2.0 * exact.frame_rate().unwrap_or(30.0);
    let ways = (0..27_i8)
        .map(|n| Vec3::from_array([n % 3, n / 3 % 3, n / 9].map(|step| f32::from(step - 1))));
    let ways: Vec<Vec3> = ways.map(|way| 0.1 * way.normalize_or_zero()).collect();
    let mut worst = 0.0_f32;
    for time in (0..=(exact.seconds() * rate) as usize).map(|step| step as f32 / rate) {
        let [exact, reduced] = [exact, reduced].map(|clip| posed(character, clip, time));
        for bone in character.skeleton.bones() {
            let change = reduced[bone].as_daffine3() * exact[bone].as_daffine3().inverse();
            for point in ways.iter().map(|way| (exact.position(bone) + *way).as_dvec3()) {
                worst = worst.max(change.transform_point3(point).distance(point) as f32);
            }
        }
    }
    worst
}

fn key_count(clip: &Clip) -> usize {
    clip.tracks().iter().flat_map(Track::key_times).map(<[f32]>::len).sum()
}

/// A branching chain of 24 bones that sways for two seconds. Some bones also slide, grow unevenly, or step.
fn swaying() -> Character {
    let parents: Vec<_> =
        (0..24_usize).map(|bone| bone.checked_sub(if bone % 6 == 0 { 4 } else { 1 })).collect();
    let skeleton = Skeleton::new(&parents, &[Transform::at([0.02, 0.15, 0.0]); 24]).unwrap();
    let times: Vec<f32> = (0..=240_u8).map(|frame| f32::from(frame) / 120.0).collect();
    let track = |bone: Bone| {
        let index = bone.index();
        let waves = || {
            let wave =
                move |time: &f32| [1.0, 1.7, 2.3].map(|speed| (speed * time + index as f32).sin());
            times.iter().map(wave).map(Vec3::from)
        };
        let interpolation = if index == 9 { Interpolation::Step } else { Interpolation::Linear };
        let turns = waves().map(|wave| Quat::from_scaled_axis(0.2 * wave)).collect();
        let mut track = Track::new(bone)
            .with_rotation(Curve::new(interpolation, times.clone(), turns).unwrap());
        let vectors = |middle: Vec3| {
            Curve::new(
                interpolation,
                times.clone(),
                waves().map(|wave| middle + 0.1 * wave).collect(),
            )
        };
        track.translation = vectors(Vec3::Y * 0.15).ok().filter(|_| index.is_multiple_of(7));
        track.scale = vectors(Vec3::ONE).ok().filter(|_| index == 15);
        track
    };
    let clip = Clip::new("sway", skeleton.bones().map(track).collect()).with_frame_rate(120.0);
    Character::new(skeleton).with_clip(clip)
}

#[test]
fn a_reduced_clip_stays_within_its_distance_through_a_file() {
    let character = swaying();
    let exact = &character.clips[0];
    let mut last_count = key_count(exact) + 1;
    for metres in [1e-4, 1e-3, 1e-2] {
        let glb = Asset::from_character(character.clone())
            .export_reduced(metres)
            .unwrap()
            .to_glb()
            .unwrap();
        let written = read(glb);
        let reduced = &written.character().clips[0];
        let stray = stray(&character, exact, reduced);
        assert!((0.5 * metres..=metres).contains(&stray), "{stray} for {metres}");
        assert!(key_count(reduced) < last_count);
        assert_eq!(reduced.seconds(), exact.seconds());
        assert_eq!(
            reduced.tracks()[9].rotation.as_ref().unwrap().interpolation(),
            Interpolation::Step
        );
        last_count = key_count(reduced);
    }
    assert!(last_count < key_count(exact) / 5);
}

#[test]
fn a_straight_line_keeps_its_ends_and_a_still_curve_one_key() {
    let skeleton = Skeleton::new(&[None], &[Transform::IDENTITY]).unwrap();
    let times: Vec<f32> = (0..=100_u8).map(f32::from).collect();
    let line = times.iter().map(|time| Vec3::X * *time / 100.0).collect();
    let track = Track::new(Bone::new(0))
        .with_translation(Curve::new(Interpolation::Linear, times.clone(), line).unwrap())
        .with_scale(Curve::new(Interpolation::Linear, times, vec![Vec3::ONE; 101]).unwrap());
    let reduced = reduce_keys(&skeleton, &Clip::new("", vec![track]), 1e-5);
    assert_eq!(reduced.tracks()[0].key_times().collect::<Vec<_>>(), [&[0.0, 100.0][..], &[0.0]]);
}

#[test]
#[ignore = "needs the shared characters"]
fn real_clips_stay_within_a_millimetre() {
    for path in every_character() {
        let asset = open(&path);
        let character = asset.character();
        for clip in character.clips.iter().take(3) {
            let stray = stray(character, clip, &reduce_keys(&character.skeleton, clip, 1e-3));
            assert!(stray <= 1e-3, "{}: {}: {stray}", path.display(), clip.name());
        }
    }
}

#[test]
#[ignore = "needs the shared characters"]
fn the_cmu_walk_takes_a_third_of_the_bytes_at_a_millimetre() {
    let asset = open(repository().join("../shared/characters/bvh/cmu_walk.bvh"));
    let mut bare = asset.character().clone();
    bare.clips.clear();
    let exports =
        [Asset::from_character(bare).export(), asset.export(), asset.export_reduced(1e-3)];
    let [bare, whole, reduced] =
        exports.map(|export| split_glb(&export.unwrap().to_glb().unwrap()).1.len());
    println!("{} bytes of keys become {}", whole - bare, reduced - bare);
    assert!(3 * (reduced - bare) <= whole - bare);
}
