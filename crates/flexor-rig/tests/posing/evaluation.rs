//! One character, evaluated in place.

use flexor::{InstructionSet, ModelPose, Pose, Quat, Vec3};
use flexor_rig::{
    BakeOptions, Channels, Character, Edit, EditError, Hold, Kind, Mix, Operation, Rig, Scratch,
    Shot, ShotSampler, Space,
};

use super::crowds::{MIXES, leftovers, mannequin, rig_of};
use super::fixture::{Plan, dog, person};
use super::throng::Throng;
use crate::harness::{Random, bits, figure};

/// The rest pose with every bone swaying, as a clip would have it at this frame.
fn swaying(rig: &Rig, frame: f32) -> Pose {
    let mut pose = rig.skeleton().rest_pose();
    for (index, local) in pose.iter_mut().enumerate() {
        let (sin, cos) = (0.3 * frame + index as f32).sin_cos();
        local.rotation *= Quat::from_scaled_axis(Vec3::new(sin, cos, sin * cos) * 0.1);
    }
    pose
}

/// The same as a clip of 30 frames, under keys that move every component's end.
fn busy_shot(character: &Character, mix: Mix) -> Shot {
    let rig = rig_of(character, mix);
    let mut recorder = flexor::PoseRecorder::new(rig.skeleton());
    for frame in 0..=30 {
        recorder.record(&swaying(&rig, frame as f32));
    }
    let mut shot = Shot::new(rig.clone());
    shot.set_base(Some(recorder.into_clip("sway", 30.0).unwrap()));

    let mut random = Random::new(1);
    for component in rig.components() {
        let end = component.end_handle();
        shot.apply(&Edit::new(0, component.name(), Operation::Key)).unwrap();
        if end.allows().moves {
            let by = random.direction() * 0.05 * component.size();
            shot.apply(&Edit::new(20, end.path(), Operation::MoveBy(by))).unwrap();
        }
        if component.has_foot() {
            shot.apply(&Edit::new(22, component.name(), Operation::pin_until(28))).unwrap();
        }
    }
    shot
}

/// A scratch that has met the rig, with channels that ask for nothing.
fn warm_scratch(rig: &Rig) -> Scratch {
    let mut scratch = Scratch::new();
    Channels::new(rig).evaluate_in_place(&mut rig.skeleton().rest_pose(), &mut scratch).unwrap();
    scratch
}

/// Evaluates in place, with no allocation and with the bits that [`Channels::evaluate`] gives.
#[track_caller]
fn evaluate_checked(channels: &Channels, base: &Pose, scratch: &mut Scratch) -> Pose {
    let mut pose = base.clone();
    let allocations =
        allocation_counter::measure(|| channels.evaluate_in_place(&mut pose, scratch).unwrap());
    assert_eq!(allocations.count_total, 0);
    assert!(bits(&pose) == bits(channels.evaluate(base).unwrap().pose()));
    pose
}

#[test]
fn a_frame_over_a_moving_clip_allocates_nothing() {
    for character in [flexor_io::mannequin(), flexor_io::dog()] {
        for mix in MIXES {
            let shot = busy_shot(&character, mix);
            let clip = shot.base().unwrap();
            let sampler = ShotSampler::new(&shot);
            let mut channels = Channels::new(shot.rig());
            let mut pose = shot.rig().skeleton().rest_pose();
            let mut scratch = Scratch::new();
            let mut play = |frame: u32, pose: &mut Pose| {
                sampler.sample(frame as f32, &mut channels);
                pose.copy_from_slice(shot.rig().skeleton().rest());
                clip.sample((f64::from(frame) / 30.0) as f32, pose);
                channels.evaluate_in_place(pose, &mut scratch).unwrap();
            };
            play(0, &mut pose);
            for frame in 1..=30 {
                assert_eq!(allocation_counter::measure(|| play(frame, &mut pose)).count_total, 0);
                // A sampler's channels are exactly the shot's on a key.
                if frame == 20 {
                    assert!(bits(&pose) == bits(&shot.pose(20.0)));
                }
            }
        }
    }
}

#[test]
fn no_space_pin_mirror_or_uneven_scale_allocates_or_changes_a_bit() {
    let plans = [person(), dog(), leftovers("Foot", &[]), leftovers("Shin_end", &["Foot"])];
    for (plan, mix) in plans.into_iter().zip(MIXES.into_iter().cycle()) {
        for (seed, puppet) in (0..).zip(plan.with_mix(mix).every_way()) {
            let rig = puppet.shot.rig();
            let hips = rig.component("hips").unwrap().bones()[0];
            let mut scratch = warm_scratch(rig);
            for (mut base, mut channels) in Throng::at_rest(rig, 6, seed).characters {
                evaluate_checked(&channels, &base, &mut scratch);

                base[hips].scale *= Vec3::new(0.8, 1.3, 1.0);
                for component in rig.components() {
                    let mut names = component.channels().iter().map(|channel| channel.name());
                    if let Some(thickness) = names.find(|name| name.contains("thickness")) {
                        channels.set(component.name(), thickness, 1.4).unwrap();
                    }
                }
                evaluate_checked(&channels, &base, &mut scratch);
            }
        }
    }
}

#[test]
fn a_chain_of_forty_bones_reaches_its_goal_with_no_allocation() {
    let names: Vec<String> = (0..40).map(|index| format!("Link{index}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let link = |index: usize| (names[index], index.checked_sub(1), [0.0, 0.1 * index as f32, 0.0]);
    let skeleton = figure(&(0..40).map(link).collect::<Vec<_>>());
    let mut plan = Plan { skeleton, description: Default::default() };
    plan.add("rope", Kind::Chain, &names, |rope, _| rope.tip = Some([0.0, 4.0, 0.0]));
    let rig = plan.plain().shot.rig().clone();

    let mut channels = Channels::new(&rig);
    for (channel, value) in [("path", 1.0), ("goal.y", -1.0), ("goal.z", 1.5)] {
        channels.set("rope", channel, value).unwrap();
    }
    let pose = evaluate_checked(&channels, &rig.skeleton().rest_pose(), &mut warm_scratch(&rig));

    let last = rig.skeleton().find("Link39").unwrap();
    let tip_in_bone =
        ModelPose::rest(rig.skeleton())[last].inverse().transform_point3(Vec3::Y * 4.0);
    let tip = ModelPose::new(rig.skeleton(), &pose)[last].transform_point3(tip_in_bone);
    assert!(tip.distance(Vec3::new(0.0, 3.0, 1.5)) < 1e-3, "the tip is at {tip}");
}

#[test]
fn the_hips_crouch_over_planted_feet_and_a_pinned_wrist() {
    let rig = person().plain().shot.rig().clone();
    let target = Vec3::new(0.4, 1.2, 0.3);
    let mut channels = Channels::new(&rig);
    channels.set("hips", "move.y", -0.2).unwrap();
    channels.set_hold("arm.L", Some(Hold::new(target, Quat::IDENTITY).with_turns(true))).unwrap();
    let pose = evaluate_checked(&channels, &rig.skeleton().rest_pose(), &mut warm_scratch(&rig));

    let model = ModelPose::new(rig.skeleton(), &pose);
    let expected = [
        ("Hips", Vec3::new(0.0, 0.85, 0.0)),
        ("Foot.L", Vec3::new(0.1, 0.2, 0.0)),
        // Two segments of 0.5 span 0.6, so the knee is 0.4 in front.
        ("Shin.L", Vec3::new(0.1, 0.5, 0.4)),
        ("Hand.L", target),
    ];
    for (bone, position) in expected {
        let found = model.position(rig.skeleton().find(bone).unwrap());
        assert!(found.distance(position) < 1e-5, "{bone} is at {found}");
    }
}

#[test]
fn one_scratch_serves_two_rigs_in_turn() {
    let rigs = [mannequin(), rig_of(&flexor_io::dog(), Mix::Synced)];
    let mut scratch = warm_scratch(&rigs[0]);
    let mut rest = rigs[1].skeleton().rest_pose();
    Channels::new(&rigs[1]).evaluate_in_place(&mut rest, &mut scratch).unwrap();
    for seed in 0..3 {
        for rig in &rigs {
            let (base, channels) = &Throng::at_rest(rig, 1, seed).characters[0];
            evaluate_checked(channels, base, &mut scratch);
        }
    }
}

#[test]
fn a_refused_pose_is_left_as_it_was() {
    let rig = person().plain().shot.rig().clone();
    let mut scratch = Scratch::new();
    let mut channels = Channels::new(&rig);
    channels.set("hips", "move.y", -0.1).unwrap();

    let mut foreign = dog().skeleton.rest_pose();
    let error = channels.evaluate_in_place(&mut foreign, &mut scratch);
    assert!(matches!(error, Err(EditError::Invalid { field, .. }) if field == "pose"));

    // The sword waits for the cycle, but is no part of it.
    for (component, bone) in [("arm.L", "Hand.R"), ("arm.R", "Hand.L"), ("bone:Sword", "Hand.L")] {
        channels.set_space(component, &Space::Bone(bone.to_owned())).unwrap();
    }
    let mut pose = rig.skeleton().rest_pose();
    let Err(EditError::Cycle { mut components, .. }) =
        channels.evaluate_in_place(&mut pose, &mut scratch)
    else {
        unreachable!("the arms follow each other");
    };
    components.sort();
    assert_eq!(components, ["arm.L", "arm.R"]);
    assert_eq!(pose, rig.skeleton().rest_pose());
}

#[test]
fn frames_whose_components_act_in_opposite_orders_share_a_block() {
    let mut shot = person().plain().shot;
    let hand = |side: &str| Operation::Space(Space::Bone(format!("Hand.{side}")));
    let edits = [
        Edit::new(0, "arm.R.wrist", Operation::MoveTo(Vec3::new(-0.4, 1.4, 0.3))),
        Edit::new(0, "arm.L.wrist", Operation::MoveTo(Vec3::new(0.4, 1.4, 0.3))),
        Edit::new(0, "arm.L", hand("R")),
        Edit::new(5, "arm.R.wrist", Operation::MoveBy(Vec3::Y * 0.1)),
        Edit::new(6, "arm.L", Operation::Space(Space::Parent)),
        Edit::new(8, "arm.R", hand("L")),
        Edit::new(14, "arm.L.wrist", Operation::MoveBy(Vec3::Y * -0.1)),
    ];
    for edit in &edits {
        shot.apply(edit).unwrap();
    }
    let frames: Vec<f32> = (0..15u8).map(f32::from).collect();
    for (pose, &frame) in shot.poses(&frames).iter().zip(&frames) {
        assert!(bits(pose) == bits(shot.evaluate(frame).pose()), "at frame {frame}");
    }
}

#[test]
fn bake_options_set_the_name_the_rate_and_the_length() {
    let options = BakeOptions::default()
        .with_name("wave")
        .with_fps(60.0)
        .with_seconds(0.5)
        .with_instruction_set(InstructionSet::ONE_LANE);
    let baked = Shot::new(mannequin()).bake(&options).unwrap();
    assert_eq!(baked.clip.name(), "wave");
    assert_eq!(baked.frames, 31);
    assert_eq!(baked.instruction_set.width(), 1);
}
