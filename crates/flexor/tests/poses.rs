//! Skeletons, model matrices, views, blending and the turn limit.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::ik::{Goal, Status};
use flexor::{
    Bone, BoneMask, InterleavedPose, Layout, ModelPose, Pose, PoseRead, PoseWrite, Quat,
    SeparatePose, Skeleton, Transform, TurnLimit, Vec3, add_layer, add_layer_masked, blend,
    blend_masked, make_additive,
};

use crate::figures::{biped, biped_leg};
use crate::harness::*;

fn random_pose(skeleton: &Skeleton, seed: u64) -> Pose {
    let mut random = Random::new(seed);
    let local = |rest: &Transform| Transform {
        translation: rest.translation + random.direction() * 0.05,
        rotation: random.rotation(PI),
        scale: Vec3::splat(random.between(0.8, 1.2)),
    };
    skeleton.rest().iter().map(local).collect::<Vec<_>>().into()
}

#[test]
fn parents_may_come_in_any_order_and_indices_are_kept() {
    let turned = Transform::at(Vec3::Y).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
    let rest = [
        Transform::at(Vec3::X),
        Transform::at(Vec3::Z),
        turned.with_scale([2.0; 3]),
        Transform::at(Vec3::X),
    ];
    let skeleton =
        Skeleton::named(&[Some(3), None, None, Some(2)], &rest, &["a", "", "a", "#0"]).unwrap();
    let model = ModelPose::rest(&skeleton);
    assert_near(model.position(Bone::new(0)), [0.0, 5.0, 0.0], 1e-6);
    assert!(model.rotation(Bone::new(0)).abs_diff_eq(turned.rotation, 1e-6));
    for bone in skeleton.bones() {
        assert!(skeleton.model_matrix(skeleton.rest(), bone).abs_diff_eq(model[bone], 1e-6));
        assert_eq!(skeleton.find(skeleton.name(bone)), Some(bone));
    }
    assert_eq!(skeleton.subtree(Bone::new(2)), [2, 3, 0].map(Bone::new));
    assert!(
        skeleton.is_below(Bone::new(0), Bone::new(2))
            && !skeleton.is_below(Bone::new(0), Bone::new(1))
    );
    assert_eq!(ModelPose::new(&skeleton, &rest[..1]), model);
}

#[test]
fn a_bad_skeleton_is_refused_by_name() {
    let build = |parents: &[Option<usize>], last: Transform| {
        let rest = [Transform::IDENTITY, Transform::IDENTITY, last];
        Skeleton::named(parents, &rest, &["a", "b", "c"]).unwrap_err().to_string()
    };
    let good = Transform::IDENTITY;
    let tree = [None, Some(0), Some(1)];
    assert_eq!(build(&[Some(2), None, Some(2)], good), "bone `c` is its own ancestor");
    assert_eq!(
        build(&[None, Some(7), None], good),
        "the parent of `b` is bone 7, but the skeleton has 3 bones"
    );
    assert_eq!(build(&tree, Transform::at(Vec3::NAN)), "bone `c`: rest transform is not finite");
    assert_eq!(
        build(&tree, good.with_rotation(Quat::from_array([0.0; 4]))),
        "bone `c`: rest rotation has length 0"
    );
}

#[test]
fn a_solver_gives_the_same_bits_through_every_view() {
    fn solved(mut view: impl PoseWrite) -> Vec<u32> {
        let figure = biped();
        let mut result = biped().rest_pose();
        view.copy_pose(&random_pose(&figure, 1));
        let leg = biped_leg(&figure, 1).with_stretch(1.0).unwrap();
        assert!(
            leg.solve(&mut view, Goal::at([1.0, -1.0, 0.5]).with_rotation(Quat::IDENTITY))
                .reached()
        );
        result.copy_pose(&view);
        bits(&result)
    }
    let expected = solved(biped().rest_pose());
    let count = biped().bone_count();
    let floats = |each: usize| vec![9.0; count * each];
    assert_eq!(solved(InterleavedPose::new(&mut floats(10)[..], Layout::TRS).unwrap()), expected);

    let mut records = floats(9);
    let layout = Layout::new(9, 5, 0).with_uniform_scale(8).with_w_first();
    assert_eq!(solved(InterleavedPose::new(&mut records[..], layout).unwrap()), expected);
    assert!(records.chunks(9).all(|record| record[4] == 9.0), "padding was written");
    assert_eq!(records[0].to_bits(), expected[6], "w comes first");

    for (translation, scale) in [(3, 3), (4, 1), (3, 4)] {
        let mut translations = floats(translation);
        let mut rotations = floats(4);
        let mut scales = floats(scale);
        let view = SeparatePose::new(&mut translations[..], &mut rotations[..]).unwrap();
        assert_eq!(solved(view.with_scales(&mut scales[..]).unwrap()), expected);
    }
}

#[test]
fn views_read_shared_arrays_and_refuse_wrong_ones() {
    let view =
        SeparatePose::new(&[1.0, 2.0, 3.0][..], &[1.0, 0.0, 0.0, 0.0][..]).unwrap().with_w_first();
    assert_eq!(view.local(Bone::new(0)), Transform::at([1.0, 2.0, 3.0]));
    let interleaved = |length, layout| InterleavedPose::new(vec![0.0; length], layout).unwrap_err();
    for (error, expected) in [
        (
            interleaved(25, Layout::TRS),
            "the pose array has 25 floats, which is not a multiple of 10",
        ),
        (interleaved(14, Layout::new(7, 0, 2)), "the layout's rotation overlaps its translation"),
        (
            interleaved(0, Layout::new(0, 0, 3)),
            "the layout's translation ends at 3, past the stride of 0",
        ),
        (view.with_scales(&[1.0; 2][..]).unwrap_err(), "the scale array has 2 floats"),
    ] {
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn a_blend_goes_the_short_way_and_is_exact_at_its_ends() {
    let far = Transform::at([2.0, 0.0, 0.0])
        .with_rotation(-Quat::from_rotation_y(1.0))
        .with_scale([3.0; 3]);
    let mut pose = vec![Transform::IDENTITY];
    blend(&mut pose, &vec![far], 0.5);
    assert_eq!((pose[0].translation, pose[0].scale), (Vec3::X, Vec3::splat(2.0)));
    assert!(pose[0].rotation.abs_diff_eq(Quat::from_rotation_y(0.5), 1e-6));

    let from = random_pose(&biped(), 1);
    let to = random_pose(&biped(), 2);
    for (weight, expected) in
        [(0.0, &from), (f32::NAN, &from), (-1.0, &from), (1.0, &to), (2.0, &to)]
    {
        let mut pose = from.clone();
        blend(&mut pose, &to, weight);
        assert_eq!(bits(&pose), bits(expected), "{weight}");
    }
    blend(&mut pose, &vec![Transform::at(Vec3::NAN)], 0.5);
    assert_eq!(pose[0].translation, Vec3::X);
}

#[test]
fn a_mask_weighs_each_bone() {
    let figure = biped();
    let [spine, neck, head] = [9, 10, 11].map(Bone::new);
    let mask =
        BoneMask::none(&figure).with_subtree(spine, 1.0).unwrap().with_bone(neck, 0.5).unwrap();
    let from = random_pose(&figure, 1);
    let to = random_pose(&figure, 2);
    let mut masked = from.clone();
    let mut half = from.clone();
    let mut added = from.clone();
    blend_masked(&mut masked, &to, 1.0, &mask);
    blend(&mut half, &to, 0.5);
    assert_eq!([masked[0], masked[neck], masked[head]], [from[0], half[neck], to[head]]);
    add_layer_masked(&mut added, &to, 1.0, &mask);
    assert!(added[0] == from[0] && added[head] != from[head]);
    let error = mask.with_bone(head, 2.0).unwrap_err();
    assert_eq!(error.to_string(), "bone `head`: mask weight is 2, but must be from 0 to 1");
}

#[test]
fn an_additive_layer_gives_its_source_back_and_scales_with_its_weight() {
    let source = random_pose(&biped(), 1);
    let reference = random_pose(&biped(), 2);
    let mut difference = source.clone();
    let mut pose = reference.clone();
    make_additive(&mut difference, &reference);
    add_layer(&mut pose, &difference, 1.0);
    for (found, expected) in pose.iter().zip(source.iter()) {
        assert!(found.to_matrix().abs_diff_eq(expected.to_matrix(), 2e-6));
    }
    let turned = |angle| Transform::IDENTITY.with_rotation(Quat::from_rotation_x(angle));
    let mut pose = vec![turned(0.3)];
    add_layer(&mut pose, &vec![turned(0.8).with_scale([2.0; 3])], 0.5);
    assert!(pose[0].to_matrix().abs_diff_eq(turned(0.7).with_scale([1.5; 3]).to_matrix(), 1e-6));
}

#[test]
fn a_turn_limit_catches_up_at_its_speed_and_then_changes_no_bit() {
    let figure = leg();
    let knee = Bone::new(1);
    let limit = TurnLimit::new(&figure, &[knee], 3.0).unwrap();
    let mut state = limit.state();
    let mut jumped = figure.rest_pose();
    assert!(limit.apply(&mut figure.rest_pose(), &mut state, 0.1, 1.0).reached());
    jumped[knee].rotation = -Quat::from_rotation_x(1.0);
    for (seconds, angle) in [(0.1, 0.3), (f32::NAN, 0.3), (0.2, 0.9)] {
        let mut pose = jumped.clone();
        let outcome = limit.apply(&mut pose, &mut state, seconds, 1.0);
        assert!(outcome.status == Status::Limited && (outcome.miss - (1.0 - angle)).abs() < 1e-5);
        assert_near(pose[knee].rotation * Vec3::Y, Quat::from_rotation_x(angle) * Vec3::Y, 1e-5);
    }
    let mut pose = jumped.clone();
    assert!(limit.apply(&mut pose, &mut state, 0.1, 1.0).reached());
    assert_eq!(bits(&pose), bits(&jumped));
    state.reset();
    assert!(limit.apply(&mut figure.rest_pose(), &mut state, 0.0, 1.0).reached());
}
