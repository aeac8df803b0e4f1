//! What must hold after any edits at all, tried on seeded ones.

use flexor::{InstructionSet, Quat, Vec3};
use flexor_rig::{BakeOptions, Channels, Ease, Edit, Mix, Operation, Pin, Shot, Side, Space};

use super::fixture::*;
use crate::harness::{Random, bits};

const FRAMES: [u32; 4] = [0, 7, 15, 24];

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[(random.between(0.0, items.len() as f32) as usize).min(items.len() - 1)]
}

fn random_edit(
    random: &mut Random,
    shot: &Shot,
    components: &[&str],
    changes_lengths: bool,
) -> Edit {
    let component = shot.rig().component(pick(random, components)).unwrap();
    let frame = pick(random, &FRAMES);
    let handle = pick(random, &component.handles().iter().collect::<Vec<_>>());
    let settings: Vec<_> = component
        .channels()
        .iter()
        .filter(|one| one.is_setting() && (changes_lengths || one.name() != "stretch"))
        .collect();
    let edit = if !settings.is_empty() && random.between(0.0, 1.0) < 0.3 {
        let setting = pick(random, &settings);
        let value = match setting.name() {
            "softness" => random.between(0.0, 0.15),
            "pitch" => random.between(-0.7, 0.7),
            "path" | "pole_hold" | "stretch" | "look" => pick(random, &[0.0, 1.0, 0.5]),
            _ => random.between(-30.0, 40.0),
        };
        Edit::new(frame, component.name(), Operation::set(setting.name(), value))
    } else if handle.allows().moves && (!handle.allows().rotates || random.between(0.0, 1.0) < 0.7)
    {
        Edit::new(
            frame,
            handle.path(),
            Operation::MoveBy(random.direction() * random.between(0.0, 0.25) * component.size()),
        )
    } else {
        Edit::new(
            frame,
            handle.path(),
            Operation::rotate_by(random.direction(), random.between(0.0, 35.0)),
        )
    };
    edit.with_ease(pick(random, &[Ease::Smooth, Ease::Spline, Ease::Linear]))
}

/// A person or a dog, over rest or a clip, after 40 edits; with its limbs' names.
fn edited(seed: u64, mix: Mix, changes_lengths: bool) -> (Puppet, Vec<&'static str>) {
    let (plan, limbs) = match seed % 2 {
        0 => (person(), vec!["arm.L", "leg.R", "spine", "index.L"]),
        _ => (dog(), vec!["hind.L", "fore.R"]),
    };
    let mut puppet = plan.with_mix(mix).plain();
    let mut random = Random::new(seed);
    if seed % 4 >= 2 {
        puppet.play_noise(seed);
    }
    let components = [&limbs[..], &["hips"]].concat();
    for _ in 0..40 {
        let edit = random_edit(&mut random, &puppet.shot, &components, changes_lengths);
        puppet.shot.apply(&edit).unwrap();
    }
    eprintln!("seed {seed}, {mix:?}");
    (puppet, limbs)
}

#[test]
fn settings_that_say_how_to_move_move_nothing() {
    for seed in 0..60 {
        let (mut puppet, limbs) = edited(seed, Mix::Synced, true);
        for (limb, frame) in limbs.iter().flat_map(|limb| FRAMES.map(|frame| (limb, frame))) {
            let changes = [
                ("path", 0.0),
                ("path", 1.0),
                ("pole_hold", 1.0),
                ("softness", 0.2),
                ("stretch", 1.0),
                ("stretch", 0.0),
                ("path", 0.3),
            ];
            for (setting, value) in changes.into_iter().filter(|(setting, _)| {
                limb.contains('.') && !limb.starts_with("index") || *setting == "path"
            }) {
                let before = puppet.joints(frame as f32);
                puppet.set(frame, limb, setting, value);
                let moved = before
                    .iter()
                    .zip(puppet.joints(frame as f32))
                    .map(|(was, is)| was.distance(is))
                    .fold(0.0, f32::max);
                assert!(
                    moved < 5e-5,
                    "{limb} {setting} = {value} at {frame} moved a joint by {moved}"
                );
            }
        }
    }
}

#[test]
fn every_key_is_arrived_at_without_a_jump() {
    for seed in 0..60 {
        let (puppet, _) = edited(seed, Mix::Synced, true);
        for frame in FRAMES.map(|frame| frame as f32) {
            // Near full reach a knee moves as the square root of the foot.
            assert_same(&puppet.joints(frame - 2e-6 * frame), &puppet.joints(frame), 3e-3);
        }
    }
}

#[test]
fn an_edit_that_asks_for_no_change_changes_no_bit() {
    for (seed, mix) in (0..24).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let (mut puppet, limbs) = edited(seed, mix, true);
        puppet.key(7, "pose", Ease::Smooth);
        let keys = puppet.shot.keys();
        let pose = bits(&puppet.shot.pose(7.0));
        let rig = puppet.shot.rig().clone();
        for handle in
            limbs.iter().chain(&["hips"]).flat_map(|limb| rig.component(limb).unwrap().handles())
        {
            let posed = puppet.shot.evaluate(7.0).handle(handle.path()).unwrap();
            let allows = handle.allows();
            let nothings = [
                (allows.moves, Operation::MoveBy(Vec3::ZERO)),
                (allows.moves, Operation::MoveTo(posed.position)),
                (allows.rotates, Operation::rotate_by(Vec3::Y, 0.0)),
                (allows.rotates, Operation::RotateTo(posed.rotation)),
                (allows.scales, Operation::ScaleBy(Vec3::ONE)),
            ];
            for (_, operation) in nothings.into_iter().filter(|(allowed, _)| *allowed) {
                puppet.exactly(7, handle.path(), operation.clone());
                assert!(
                    puppet.shot.keys() == keys && bits(&puppet.shot.pose(7.0)) == pose,
                    "{operation:?} on {}",
                    handle.path()
                );
            }
        }
    }
}

#[test]
fn a_thousand_edits_there_and_back_do_not_drift() {
    let setups: [&dyn Fn(&mut Puppet); 5] = [
        &|puppet| {
            drop(puppet.apply(0, "leg.L.ankle", Operation::MoveTo(Vec3::new(0.1, -0.1, 0.2))))
        },
        &|puppet| {
            puppet.set(0, "leg.L", "stretch", 1.0);
            puppet.move_to(0, "leg.L.ankle", [0.1, -0.3, 0.2]);
        },
        &|puppet| {
            puppet.set(0, "leg.L", "softness", 0.1);
            puppet.move_to(0, "leg.L.ankle", [0.1, 0.02, 0.0]);
        },
        &|puppet| puppet.set(0, "leg.L", "roll", 35.0),
        &|puppet| puppet.turn(0, "leg.L.knee", Vec3::Z, 50.0),
    ];
    for setup in setups {
        let mut puppet = person().plain();
        setup(&mut puppet);
        let before = puppet.joints(0.0);
        let thigh = puppet.turn_of(0.0, "Thigh.L");
        for _ in 0..334 {
            puppet.turn(0, "leg.L.hip", [1.0, 0.3, 0.2], 25.0);
            puppet.turn(0, "leg.L.hip", [1.0, 0.3, 0.2], -25.0);
            puppet.move_to(0, "leg.L.ankle", before[puppet.bone("Foot.L").index()]);
        }
        assert_same(&puppet.joints(0.0), &before, 1e-4);
        assert!(degrees_between(puppet.turn_of(0.0, "Thigh.L"), thigh) < 0.02);
    }
}

#[test]
fn bone_lengths_hold_and_only_the_hips_are_translated() {
    for (seed, mix) in (0..24).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let (puppet, _) = edited(seed, mix, false);
        let baked = puppet.shot.bake(&BakeOptions::default()).unwrap();
        for track in baked.clip.tracks().iter().filter(|track| track.bone != puppet.bone("Hips")) {
            assert!(
                track.translation.is_none() && track.scale.is_none(),
                "{}",
                puppet.variant.skeleton.name(track.bone)
            );
        }
    }
}

#[test]
fn turning_a_joint_turns_what_is_below_it_rigidly() {
    for seed in 0..60 {
        let (mut puppet, limbs) = edited(seed, Mix::Synced, true);
        let mut random = Random::new(seed);
        let rig = puppet.shot.rig().clone();
        for limb in limbs.iter().map(|limb| rig.component(limb).unwrap()) {
            let joint = random.between(0.0, limb.bones().len() as f32) as usize;
            let before = puppet.joints(10.0);
            let axis = random.direction();
            puppet.apply(10, limb.handles()[joint].path(), Operation::rotate_by(axis, 20.0));
            let after = puppet.joints(10.0);
            let pivot = before[limb.bones()[joint].index()];
            for (index, bone) in limb.bones().iter().map(|bone| bone.index()).enumerate() {
                let turn = if index > joint {
                    Quat::from_axis_angle(axis, 20f32.to_radians())
                } else {
                    Quat::IDENTITY
                };
                let off = after[bone].distance(pivot + turn * (before[bone] - pivot));
                assert!(off < 5e-5, "{} joint {joint}: joint {index} is off by {off}", limb.name());
            }
        }
    }
}

#[test]
fn every_lane_width_and_every_way_in_gives_the_same_pose() {
    for (seed, mix) in (0..12).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let (mut puppet, limbs) = edited(seed, mix, true);
        puppet.exactly(7, limbs[0], Operation::pin_until(15));
        let shot = &puppet.shot;
        let mut options = BakeOptions::default();
        let expected = shot.bake(&options).unwrap().clip;
        for instructions in InstructionSet::available() {
            options.instruction_set = instructions;
            assert!(shot.bake(&options).unwrap().clip == expected, "{instructions}");
        }
        let frames: Vec<f32> = (0..50).map(|step| step as f32 * 0.53).collect();
        let mut unkeyed = Shot::new(shot.rig().clone());
        unkeyed.set_base(shot.base().cloned());
        let bases = unkeyed.poses(&frames);
        let mut layered = unkeyed.poses(&frames);
        shot.pose_over(&frames, &mut layered);
        assert!(layered == shot.poses(&frames));
        for ((frame, pose), base) in frames.iter().zip(&layered).zip(&bases) {
            assert!(*pose == shot.pose(*frame) && pose == shot.evaluate(*frame).pose());
            assert!(pose == shot.channels(*frame).evaluate(base).unwrap().pose());
        }
        let handle = shot.rig().component(limbs[1]).unwrap().end_handle().path();
        assert_eq!(
            shot.trail(handle, &frames).unwrap()[20],
            shot.evaluate(frames[20]).handle(handle).unwrap().position
        );
    }
}

#[test]
fn stored_keys_give_the_same_bits() {
    for (seed, mix) in (0..6).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let (mut puppet, limbs) = edited(seed, mix, true);
        puppet.space(15, limbs[0], "hips");
        puppet.apply(7, limbs[1], Operation::pin_until(20));
        let mut reopened = Shot::new(puppet.shot.rig().clone());
        reopened.set_base(puppet.shot.base().cloned());
        reopened
            .set_keys(&toml::from_str(&toml::to_string(&puppet.shot.keys()).unwrap()).unwrap())
            .unwrap();
        let [one, other] =
            [&reopened, &puppet.shot].map(|shot| shot.bake(&BakeOptions::default()).unwrap().clip);
        assert!(one == other);
    }
}

#[test]
fn outside_its_keys_a_corrected_clip_is_its_source() {
    for mut puppet in person().every_way() {
        let clip = puppet.play_noise(3);
        puppet.set(8, "leg.L", "softness", 0.1);
        for (frame, component) in
            [8, 22].into_iter().flat_map(|frame| ["hips", "leg.L", "arm.L"].map(|one| (frame, one)))
        {
            puppet.exactly(frame, component, Operation::Reset);
        }
        puppet.move_by(15, "hips", [0.0, -0.05, 0.0]);
        puppet.move_by(12, "leg.L.ankle", [0.0, 0.05, 0.0]);
        puppet.turn(16, "arm.L.elbow", Vec3::Y, -30.0);
        for frame in (0..=8).chain(22..=30) {
            let mut source = puppet.variant.skeleton.rest_pose();
            clip.sample((f64::from(frame) / 30.0) as f32, &mut source);
            assert!(
                bits(&puppet.shot.pose(frame as f32)) == bits(&source),
                "{} at {frame}",
                puppet.variant.name
            );
        }
    }
}

#[test]
fn a_small_correction_of_a_clip_moves_the_knee_a_little() {
    for seed in 0..20 {
        let mut puppet = person().plain();
        puppet.play_noise(seed);
        let source: Vec<Vec3> = (0..=30).map(|frame| puppet.at(frame as f32, "Shin.L")).collect();
        puppet.move_by(0, "leg.L.ankle", Random::new(seed).direction() * 0.01);
        for (frame, source) in source.into_iter().enumerate() {
            assert!(puppet.at(frame as f32, "Shin.L").distance(source) < 0.015);
        }
    }
}

/// An operation on a whole component, or a pull.
fn random_other_edit(random: &mut Random, components: &[&str]) -> Edit {
    let on = pick(random, components);
    let edits = [
        Edit::new(0, on, Operation::Space(Space::World)),
        Edit::new(0, on, Operation::Space(Space::Hips)),
        Edit::new(0, on, Operation::Space(Space::Bone("Sword".into()))),
        Edit::new(0, "bone:Sword", Operation::Space(Space::Bone("Hand.L".into()))),
        Edit::new(0, on, Operation::pin_until(0)),
        Edit::new(0, on, Operation::Pin(Pin::until(0).with_bone("Chest"))),
        Edit::new(0, on, Operation::Unpin),
        Edit::new(0, on, Operation::Reset).with_mirror(true),
        Edit::new(0, on, Operation::DeleteKey),
        Edit::new(0, on, Operation::MirrorFrom(Side::Left)),
        Edit::new(0, "pose", Operation::Key),
        Edit::new(0, "pose", Operation::Flip),
        Edit::new(0, "pose", Operation::CopyFrom(0)),
        Edit::new(0, "arm.L.wrist", Operation::MoveBy(random.direction() * 0.3)).with_pull(true),
    ];
    pick(random, &edits.each_ref()).clone()
}

#[test]
fn a_host_edits_channels_as_a_shot_does() {
    let components = ["hips", "arm.L", "leg.R", "head"];
    for (seed, mix) in (4..10).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let mut puppet = person().with_mix(mix).plain();
        let mut channels = Channels::new(puppet.shot.rig());
        let mut random = Random::new(seed);
        let base = puppet.variant.skeleton.rest_pose();
        for _ in 0..30 {
            let mut on_handle = random_edit(&mut random, &puppet.shot, &components, true);
            on_handle.frame = 0;
            let warnings = channels.apply(&base, &on_handle).unwrap();
            assert_eq!(warnings, puppet.shot.apply(&on_handle).unwrap(), "{on_handle:?}");

            let other = random_other_edit(&mut random, &components);
            assert_eq!(channels.apply(&base, &other), puppet.shot.apply(&other), "{other:?}");
            let pose = channels.evaluate(&base).unwrap().pose().clone();
            assert!(bits(&pose) == bits(&puppet.shot.pose(0.0)), "{other:?}");
        }
    }
}

#[test]
fn a_refused_edit_leaves_every_key_and_pin_as_it_was() {
    let components = ["hips", "arm.L", "leg.R"];
    let mut refusals = 0;
    for (seed, mix) in (0..9).zip([Mix::Synced, Mix::FkOnIk, Mix::IkOnFk].into_iter().cycle()) {
        let mut shot = person().with_mix(mix).plain().shot;
        let mut random = Random::new(seed);
        for _ in 0..250 {
            let frame = random.between(0.0, 40.0) as u32;
            let later = frame + random.between(0.0, 12.0) as u32;
            let on = pick(&mut random, &components);
            let edits = [
                random_edit(&mut random, &shot, &components, true),
                random_other_edit(&mut random, &components),
                Edit::new(0, on, Operation::pin_until(later)),
                Edit::new(0, "arm.L", Operation::Pin(Pin::until(later).with_bone("Sword"))),
                Edit::new(0, "bone:Sword", Operation::Pin(Pin::until(later).with_bone("Hand.L"))),
                Edit::new(0, "pose", Operation::MoveKey(later)),
                Edit::new(0, "pose", Operation::DeleteKey),
            ];
            let mut edit = pick(&mut random, &edits.each_ref()).clone();
            edit.frame = frame;
            let before = shot.keys();
            if let Err(error) = shot.apply(&edit) {
                refusals += usize::from(matches!(error, flexor_rig::EditError::Cycle { .. }));
                assert!(shot.keys() == before, "seed {seed}: {edit:?}: {error}");
            }
        }
        // Loading looks for cycles over the whole shot, where an edit looks only around itself.
        let keys = shot.keys();
        shot.set_keys(&keys).unwrap();
    }
    assert!(refusals > 50, "only {refusals} edits were refused after they had written keys");
}
