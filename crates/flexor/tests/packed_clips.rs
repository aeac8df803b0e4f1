//! Packed clips: their error against the clip, their bytes, and their bits in a crowd.

use flexor::crowd::Crowd;
use flexor::glam::{DAffine3, DVec3};
use flexor::{
    Bone, Clip, Curve, InstructionSet, Interpolation, Keyable, PackedClip, Pose, PoseWrite,
    Precision, Quat, Skeleton, Track, Transform, Vec3,
};

use crate::harness::{Random, bits};

/// Chains of eight bones that branch from one another, with children listed before their parents.
fn tree(count: usize, unit: f32) -> Skeleton {
    let mut random = Random::new(count as u64);
    let parent = |depth: usize| if depth.is_multiple_of(8) { depth / 8 } else { depth };
    let parents: Vec<_> =
        (0..count).rev().map(|depth| (depth > 0).then(|| count - parent(depth))).collect();
    let local =
        |_| Transform::at(random.direction() * 0.15 * unit).with_rotation(random.rotation(6.3));
    Skeleton::new(&parents, &(0..count).map(local).collect::<Vec<_>>()).unwrap()
}

/// A curve whose keys are at times of its own.
fn curve<T: Keyable>(
    random: &mut Random,
    interpolation: Interpolation,
    keys: usize,
    mut value: impl FnMut(&mut Random) -> T,
) -> Curve<T> {
    let mut times: Vec<f32> = (0..keys).map(|_| random.between(0.0, 1.0)).collect();
    times.sort_by(f32::total_cmp);
    let per_key = if interpolation == Interpolation::Cubic { 3 } else { 1 };
    Curve::new(interpolation, times, (0..keys * per_key).map(|_| value(random)).collect()).unwrap()
}

/// Most bones turn by up to `angle`, and some move or scale unevenly. Some have no track.
fn clip(skeleton: &Skeleton, interpolation: Interpolation, angle: f32, seed: u64) -> Clip {
    let mut random = Random::new(seed);
    let mut tracks = Vec::new();
    for (bone, rest) in skeleton.bones().zip(skeleton.rest()) {
        let mut track = Track::new(bone);
        let keys = random.between(1.0, 5.0) as usize;
        if random.between(0.0, 1.0) < 0.8 {
            let turned = |random: &mut Random| rest.rotation * random.rotation(angle);
            track.rotation = Some(curve(&mut random, interpolation, keys, turned));
        }
        if random.between(0.0, 1.0) < 0.2 {
            let moved = |random: &mut Random| random.rotation(1.0) * rest.translation;
            track.translation = Some(curve(&mut random, interpolation, keys, moved));
        }
        if random.between(0.0, 1.0) < 0.1 {
            let scaled = |random: &mut Random| Vec3::ONE + random.direction() * 0.3;
            track.scale = Some(curve(&mut random, interpolation, keys, scaled));
        }
        tracks.push(track);
    }
    Clip::new("dance", tracks)
}

fn exact_model(skeleton: &Skeleton, pose: &[Transform]) -> Vec<DAffine3> {
    let mut model = vec![DAffine3::IDENTITY; pose.len()];
    for &bone in skeleton.order() {
        let Transform { translation, rotation, scale } = pose[bone.index()];
        let local = DAffine3::from_scale_rotation_translation(
            scale.into(),
            rotation.as_dquat(),
            translation.into(),
        );
        model[bone.index()] =
            skeleton.parent(bone).map_or(local, |parent| model[parent.index()] * local);
    }
    model
}

/// Packs the clip, and checks joints and skin at random times and on both sides of keys.
fn assert_within(clip: &Clip, skeleton: &Skeleton, precision: Precision) -> PackedClip {
    let packed = PackedClip::with_precision(clip, skeleton, precision).unwrap();
    let mut random = Random::new(9);
    let keys = clip.tracks().iter().flat_map(Track::key_times).flatten().take(300);
    let mut times: Vec<f32> =
        keys.flat_map(|&time| [time.next_down(), time, time + 1e-4]).collect();
    times.extend((0..1000).map(|_| random.between(-0.1, 1.1) * clip.seconds()));
    let rest = exact_model(skeleton, skeleton.rest());
    let mut found = Pose::from(vec![Transform::at([9.0; 3]); skeleton.bone_count()]);
    for time in times {
        let mut expected = skeleton.rest_pose();
        clip.sample(time, &mut expected);
        packed.sample(time, &mut found);
        let models =
            exact_model(skeleton, &expected).into_iter().zip(exact_model(skeleton, &found));
        for ((expected, found), rest) in models.zip(&rest) {
            let skin =
                rest.inverse().transform_vector3((random.direction() * precision.distance).into());
            for point in [DVec3::ZERO, skin, -skin] {
                let error =
                    expected.transform_point3(point).distance(found.transform_point3(point));
                assert!(error <= precision.error.into(), "{error} off at {time} s");
            }
        }
    }
    packed
}

#[test]
fn the_error_holds_for_every_interpolation() {
    let skeleton = tree(20, 1.0);
    for interpolation in [Interpolation::Step, Interpolation::Linear, Interpolation::Cubic] {
        for (seed, angle) in [0.01, 0.5, 6.3].into_iter().enumerate() {
            assert_within(
                &clip(&skeleton, interpolation, angle, seed as u64),
                &skeleton,
                Precision::default(),
            );
        }
    }
}

#[test]
fn the_error_holds_in_any_units_and_under_any_scale() {
    let centimetres = tree(12, 100.0);
    let dance = clip(&centimetres, Interpolation::Linear, 1.0, 1);
    let coarse = assert_within(&dance, &centimetres, Precision { error: 0.1, distance: 10.0 });
    let fine = assert_within(&dance, &centimetres, Precision::default());
    assert!(coarse.memory_size() < fine.memory_size());

    for scale in [Vec3::splat(0.01), Vec3::new(-0.01, 0.02, 0.005)] {
        let mut rest = centimetres.rest_pose();
        rest[11].scale = scale;
        let tracks = dance.tracks()[..11].to_vec();
        assert_within(
            &Clip::new("", tracks),
            &centimetres.with_rest(&rest).unwrap(),
            Precision::default(),
        );
    }
}

#[test]
fn a_bone_can_jump_and_shrink_to_nothing() {
    let skeleton = tree(6, 1.0);
    let mut tracks = clip(&skeleton, Interpolation::Linear, 1.0, 4).tracks().to_vec();
    let sizes = [1.0, 0.0, 0.0, 2.0].map(Vec3::splat).to_vec();
    tracks[4].scale = Curve::new(Interpolation::Linear, [0.1, 0.3, 0.6, 0.7], sizes).ok();
    let places = vec![Vec3::ZERO, Vec3::X, Vec3::Y * 5.0, Vec3::Z];
    tracks[5].translation = Curve::new(Interpolation::Linear, [0.0, 0.5, 0.5, 1.0], places).ok();
    assert_within(&Clip::new("", tracks), &skeleton, Precision::default());
}

#[test]
fn a_long_clip_that_travels_and_spins_keeps_the_error() {
    let skeleton = tree(4, 1.0);
    let times: Vec<f32> = (0..6000).map(|key| key as f32 / 10.0).collect();
    let places = times.iter().map(|&time| Vec3::new(time * 1.5, time.sin(), 0.0)).collect();
    let turns = times.iter().map(|&time| Quat::from_rotation_y(time + time.sin())).collect();
    let track = Track::new(Bone::new(3))
        .with_translation(Curve::new(Interpolation::Linear, times.clone(), places).unwrap())
        .with_rotation(Curve::new(Interpolation::Linear, times, turns).unwrap());
    assert_within(&Clip::new("", vec![track]), &skeleton, Precision::default());
}

#[test]
fn keys_that_add_nothing_take_no_room() {
    let skeleton = tree(8, 1.0);
    let size = |keys: usize| {
        let times: Vec<f32> = (0..=keys).map(|key| key as f32 / keys as f32).collect();
        let turns = times.iter().map(|&time| Quat::from_rotation_x(time * 0.1)).collect();
        let turn = Curve::new(Interpolation::Linear, times, turns).unwrap();
        let clip = Clip::new("", vec![Track::new(Bone::new(7)).with_rotation(turn)]);
        PackedClip::new(&clip, &skeleton).unwrap().memory_size()
    };
    assert_eq!(size(500), size(1));
}

#[test]
fn what_is_not_moved_is_exactly_at_rest() {
    let skeleton = tree(70, 1.0);
    let stray = Curve::new(Interpolation::Step, [0.0], vec![Vec3::X]).unwrap();
    let clip = Clip::new("", vec![Track::new(Bone::new(70)).with_scale(stray)]).lasting(2.0);
    let packed = PackedClip::new(&clip, &skeleton).unwrap();
    assert_eq!(packed.seconds(), 2.0);
    for time in [f32::NAN, f32::NEG_INFINITY, 1.0, f32::INFINITY] {
        for count in [0, 3, 70, 75] {
            let mut pose = vec![Transform::at([9.0; 3]); count];
            packed.sample(time, &mut pose);
            let shared = count.min(70);
            assert_eq!(pose[..shared], skeleton.rest()[..shared]);
            assert!(pose[shared..].iter().all(|local| local.translation.x == 9.0));
        }
    }
}

#[test]
fn one_character_and_a_crowd_get_the_same_bits_at_every_width() {
    let skeleton = tree(70, 1.0);
    let pack = |skeleton: &Skeleton, angle, error| {
        let clip = clip(skeleton, Interpolation::Linear, angle, (angle * 100.0) as u64);
        PackedClip::with_precision(&clip, skeleton, Precision { error, distance: 0.1 }).unwrap()
    };
    // The three encodings, and a clip of another skeleton.
    let clips = [
        pack(&skeleton, 0.1, 0.02),
        pack(&skeleton, 0.3, 1e-3),
        pack(&skeleton, 0.02, 2e-5),
        pack(&tree(9, 1.0), 1.0, 1e-3),
    ];
    let mut random = Random::new(3);
    let mut layer = |character: usize| {
        let clip = &clips[random.between(0.0, 3.2) as usize];
        let weight = if character == 20 { f32::NAN } else { random.between(-0.3, 1.3) };
        (clip, random.between(-0.1, 1.1), weight)
    };
    let layers: Vec<[_; 3]> = (0..37).map(|character| [character; 3].map(&mut layer)).collect();
    let expected = layers.iter().map(|[(clip, time, _), others @ ..]| {
        let mut pose = skeleton.rest_pose();
        clip.sample(*time, &mut pose);
        for (clip, time, weight) in others {
            let mut other = clip.skeleton().rest_pose();
            clip.sample(*time, &mut other);
            flexor::blend(&mut pose, &other, *weight);
        }
        bits(&pose)
    });
    let expected: Vec<_> = expected.collect();

    for instructions in InstructionSet::available() {
        let mut crowd = Crowd::new(&skeleton, layers.len()).with_instruction_set(instructions);
        let mut layers = layers.clone();
        let allocations = allocation_counter::measure(|| {
            crowd.update(&mut layers, |batch, layers| {
                batch.sample_packed(layers.iter().map(|[(clip, time, _), ..]| (*clip, *time)));
                batch.blend_packed(layers.iter().map(|layers| layers[1]));
                batch.blend_packed(layers.iter().map(|layers| layers[2]));
            });
        });
        assert_eq!(allocations.count_total, 0);
        let mut copies = vec![vec![Transform::IDENTITY; 70]; layers.len()];
        crowd.update(&mut copies, |batch, copies| {
            batch.write_poses(copies.iter_mut().map(Vec::as_mut_slice))
        });
        assert_eq!(copies.iter().map(|copy| bits(copy)).collect::<Vec<_>>(), expected);
        for (character, layers) in layers.iter().enumerate() {
            assert_eq!(
                bits(&crowd.pose(character).unwrap().to_pose()),
                expected[character],
                "{instructions}"
            );
            let mut pose = skeleton.rest_pose();
            for (index, &(clip, time, weight)) in layers.iter().enumerate() {
                let weight = if index == 0 { 1.0 } else { weight };
                clip.clone().with_instruction_set(instructions).blend_into(time, weight, &mut pose);
            }
            assert_eq!(bits(&pose), expected[character], "{instructions}");
        }
    }
}

#[test]
fn a_fade_in_a_crowd_ends_on_the_clip_alone() {
    let skeleton = tree(20, 1.0);
    let [from, to] = [1, 2].map(|seed| clip(&skeleton, Interpolation::Linear, 1.0, seed));
    let mut expected = skeleton.rest_pose();
    to.sample(0.5, &mut expected);
    let mut crowd = Crowd::new(&skeleton, 5);
    let batch = &mut crowd.batches_mut()[0];
    batch.sample([(&from, 0.5); 5]);
    batch.blend_clips([(&to, 0.5, 1.0); 5]);
    assert_eq!(batch.pose(4).unwrap().to_pose(), expected);

    let packed = PackedClip::new(&to, &skeleton).unwrap();
    packed.sample(0.5, &mut expected);
    batch.sample([(&from, 0.5); 5]);
    batch.pose_mut(0).unwrap().set_scale(Bone::new(0), Vec3::NAN);
    batch.blend_packed([(&packed, 0.5, 1.0); 4]);
    assert_eq!(batch.pose(0).unwrap().to_pose(), expected);
    assert_ne!(batch.pose(4).unwrap().to_pose(), expected);
}

#[test]
fn bytes_give_the_same_clip_back() {
    for count in [0, 1, 70] {
        let skeleton = tree(count, 1.0);
        let packed =
            PackedClip::new(&clip(&skeleton, Interpolation::Linear, 0.3, 5), &skeleton).unwrap();
        assert_eq!(PackedClip::from_bytes(&packed.to_bytes(), &tree(count, 1.0)), Ok(packed));
    }
}

#[test]
fn another_skeleton_is_refused_by_the_clips_name() {
    let skeleton = tree(5, 1.0);
    let packed =
        PackedClip::new(&clip(&skeleton, Interpolation::Linear, 1.0, 5), &skeleton).unwrap();
    let loose = Skeleton::new(&[None; 5], skeleton.rest()).unwrap();
    for other in [tree(6, 1.0), tree(5, 1.01), loose] {
        let error = packed.check_skeleton(&other).unwrap_err();
        assert!(
            error.to_string().starts_with("clip `dance` was packed for another skeleton"),
            "{error}"
        );
        assert_eq!(PackedClip::from_bytes(&packed.to_bytes(), &other), Err(error));
    }
}

#[test]
fn damaged_bytes_are_an_error_and_forged_ones_are_harmless() {
    let skeleton = tree(10, 1.0);
    let dance = clip(&skeleton, Interpolation::Linear, 0.05, 7);
    for error in [0.01, 1e-5] {
        let precision = Precision { error, distance: 0.1 };
        let bytes = PackedClip::with_precision(&dance, &skeleton, precision).unwrap().to_bytes();
        for place in 0..bytes.len().min(1500) {
            assert!(PackedClip::from_bytes(&bytes[..place], &skeleton).is_err());
            for value in [0, 0x7f, 0xff].into_iter().filter(|&value| value != bytes[place]) {
                let mut changed = bytes.clone();
                changed[place] = value;
                assert!(PackedClip::from_bytes(&changed, &skeleton).is_err());

                let (checked, checksum) = changed.split_last_chunk_mut().unwrap();
                let fnv =
                    |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
                *checksum = checked.iter().fold(0xcbf2_9ce4_8422_2325, fnv).to_le_bytes();
                let Ok(forged) = PackedClip::from_bytes(&changed, &skeleton) else { continue };
                let mut pose = skeleton.rest_pose();
                for time in [0.0, 0.3, 0.7, 9.0] {
                    forged.sample(time, &mut pose);
                    assert!(
                        pose.iter()
                            .all(|local| local.is_finite() && local.rotation.is_normalized())
                    );
                }
            }
        }
    }
}

#[test]
fn bad_settings_and_values_are_errors() {
    let skeleton = tree(2, 1.0);
    let empty = Clip::new("", Vec::new());
    for bad in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        for precision in
            [Precision { error: bad, distance: 0.1 }, Precision { error: 0.1, distance: bad }]
        {
            assert!(PackedClip::with_precision(&empty, &skeleton, precision).is_err());
        }
    }
    let far = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![Vec3::MAX, Vec3::MIN]).unwrap();
    let clip = Clip::new("far", vec![Track::new(Bone::new(1)).with_translation(far)]);
    let message = PackedClip::new(&clip, &skeleton).unwrap_err().to_string();
    assert!(message.contains("`#1`") && message.contains("`far`"), "{message}");
}
