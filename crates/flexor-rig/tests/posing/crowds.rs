//! A rig on a crowd, beside the same rig on one character at a time.

use std::path::Path;

use flexor::crowd::Crowd;
use flexor::{InstructionSet, ModelPose, Pose, Quat, Vec3};
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{
    Channels, Character, Ease, Edit, EditError, Hold, Kind, Mix, Operation, Rig, Scratch, Shot,
    ShotSampler, Space, find_rig,
};

use super::creatures::{bird, blocks, control_rig, snake, spider};
use super::fixture::{Plan, assert_close, dog, person};
use super::throng::Throng;
use crate::harness::{Random, bits, figure};

const KEYS: [u32; 5] = [2, 8, 15, 20, 30];
pub(super) const MIXES: [Mix; 3] = [Mix::Synced, Mix::FkOnIk, Mix::IkOnFk];

pub(super) fn rig_of(character: &Character, mix: Mix) -> Rig {
    let mut description = find_rig(character).description;
    let components = description.components.values_mut();
    for limb in components.filter(|one| matches!(one.kind, Some(Kind::Limb | Kind::Fold))) {
        limb.mix = Some(mix);
    }
    Rig::new(character, &description).unwrap()
}

pub(super) fn mannequin() -> Rig {
    rig_of(&flexor_io::mannequin(), Mix::Synced)
}

/// A leg whose foot hangs from the root, with a twist bone on the thigh, and a prop that it carries.
pub(super) fn leftovers(end: &'static str, followers: &'static [&'static str]) -> Plan {
    let skeleton = figure(&[
        ("Root", None, [0.0; 3]),
        ("Hips", Some(0), [0.0, 1.0, 0.0]),
        ("Thigh", Some(1), [0.1, 1.0, 0.0]),
        ("Shin", Some(2), [0.1, 0.6, 0.2]),
        ("Shin_end", Some(3), [0.1, 0.2, 0.0]),
        ("Foot", Some(0), [0.1, 0.2, 0.0]),
        ("Toe", Some(5), [0.1, 0.0, 0.2]),
        ("ThighTwist", Some(2), [0.1, 0.9, 0.05]),
        ("Spur", None, [0.2, 0.4, 0.0]),
    ]);
    let mut plan = Plan { skeleton, description: Default::default() };
    plan.add("root", Kind::Bone, &["Root"], |_, _| {});
    plan.add("hips", Kind::Bone, &["Hips"], |_, _| {});
    plan.add("spur", Kind::Bone, &["Spur"], |spur, _| spur.carried_by = Some("Shin".into()));
    plan.add("leg", Kind::Limb, &["Thigh", "Shin", end], |leg, _| {
        leg.followers = Some(followers.iter().map(|&name| name.into()).collect());
        leg.twist_bones = Some(vec!["ThighTwist".into()]);
        leg.ball = Some("Toe".into());
    });
    plan
}

/// `rounding` is the usual error. Near full reach a joint moves as the square root of its goal, so a
/// few characters may be off by the square root of that. Returns how many were evaluated alone.
#[track_caller]
fn assert_agrees(name: &str, throng: &Throng, rounding: f32) -> u64 {
    let (poses, alone) = throng.poses(InstructionSet::best());
    let errors = throng.errors(&poses);
    let [median, most, worst] = [50, 90, 100].map(|share| errors[(errors.len() - 1) * share / 100]);
    eprintln!("{name}: median {median:.1e}, 90% {most:.1e}, worst {worst:.1e}, {alone} alone");
    assert!(median <= rounding && most <= 10.0 * rounding && worst <= rounding.sqrt(), "{name}");
    alone
}

#[test]
fn the_mannequin_and_the_dog_agree_with_one_character_in_every_mix() {
    for (name, character) in [("mannequin", flexor_io::mannequin()), ("dog", flexor_io::dog())] {
        for (seed, mix) in (0..).zip(MIXES) {
            let throng = Throng::at_rest(&rig_of(&character, mix), 100, seed);
            assert_eq!(assert_agrees(&format!("{name} {mix:?}"), &throng, 2e-5), 0);
        }
    }
}

#[test]
fn every_disguise_agrees_and_only_a_mirrored_one_is_evaluated_alone() {
    let plans = || [person(), dog(), leftovers("Foot", &[]), leftovers("Shin_end", &["Foot"])];
    for (index, plan) in plans().into_iter().enumerate() {
        for (seed, puppet) in (0..).zip(plan.with_mix(MIXES[index % 3]).every_way()) {
            let name = puppet.variant.name.as_str();
            let throng = Throng::at_rest(puppet.shot.rig(), 20, seed);
            let alone = assert_agrees(&format!("{index} {name}"), &throng, 2e-5);
            assert_eq!(alone > 0, name == "mirrored parent", "{name}");
        }
    }
}

#[test]
fn limbs_of_every_build_agree_with_one_character() {
    let plans = || [spider(), blocks(), bird(), snake(), control_rig(true)];
    for (seed, mix) in (0..).zip(MIXES) {
        for (index, plan) in plans().into_iter().enumerate() {
            let rig = plan.with_mix(mix).plain().shot.rig().clone();
            let mut throng = Throng::at_rest(&rig, 60, seed);
            assert_agrees(&format!("{index} {mix:?}, stretching"), &throng, 2e-5);

            // Only a bone that grows to reach its tip needs an uneven scale.
            for component in rig.components() {
                let grows = |name: &str| name == "stretch" || name.ends_with(".length");
                for channel in component.channels().iter().filter(|one| grows(one.name())) {
                    for (_, channels) in &mut throng.characters {
                        channels
                            .set(component.name(), channel.name(), channel.default_value())
                            .unwrap();
                    }
                }
            }
            assert_eq!(assert_agrees(&format!("{index} {mix:?}"), &throng, 2e-5), 0);
        }
    }
}

#[test]
fn no_bit_depends_on_the_instructions_the_place_or_the_neighbours() {
    let figures = [flexor_io::mannequin(), flexor_io::dog()];
    let found = figures.iter().flat_map(|figure| MIXES.map(|mix| rig_of(figure, mix)));
    let plans = [person(), leftovers("Foot", &[])];
    for rig in found.chain(plans.map(|plan| plan.plain().shot.rig().clone())) {
        let mut throng = Throng::at_rest(&rig, 45, 7);
        let hips = rig.component("hips").unwrap().bones()[0];
        throng.characters[3].0[hips].scale.y = 1.5;
        throng.characters[9].0[hips].translation.x = f32::NAN;
        throng.characters[20].1 = Channels::new(&rig);
        let bits_of = |throng: &Throng, instructions| -> Vec<_> {
            throng.poses(instructions).0.iter().map(|pose| bits(pose)).collect()
        };
        let mut expected = bits_of(&throng, InstructionSet::ONE_LANE);
        for instructions in InstructionSet::available() {
            throng.characters.rotate_left(5);
            throng.characters.swap(0, 30);
            expected.rotate_left(5);
            expected.swap(0, 30);
            assert!(bits_of(&throng, instructions) == expected, "{instructions}");
        }
        for (character, expected) in throng.characters.iter().zip(expected) {
            let alone = Throng { rig: rig.clone(), characters: vec![character.clone()] };
            assert!(bits_of(&alone, InstructionSet::best()) == [expected]);
        }
    }
}

#[test]
fn channels_that_ask_for_nothing_change_no_bit() {
    let mut throng = Throng::at_rest(&mannequin(), 20, 1);
    throng.characters.iter_mut().step_by(2).for_each(|one| one.1 = Channels::new(&throng.rig));
    let (poses, _) = throng.poses(InstructionSet::best());
    for (pose, (base, _)) in poses.iter().zip(&throng.characters).step_by(2) {
        assert!(bits(pose) == bits(base));
    }
}

#[test]
fn a_straight_leg_stays_straight_however_far_the_root_goes() {
    let rig = super::fixture::person_with_knee([0.1, 0.6, 0.0]).plain().shot.rig().clone();
    let mut random = Random::new(3);
    let shin = rig.skeleton().find("Shin.L").unwrap();
    let character = |_| {
        let mut channels = Channels::new(&rig);
        for channel in ["move.x", "move.z", "rotate.x"] {
            channels.set("root", channel, random.between(-2000.0, 2000.0)).unwrap();
        }
        channels.set("leg.L", "orient.y", 10.0).unwrap();
        (rig.skeleton().rest_pose(), channels)
    };
    let throng = Throng { characters: (0..32).map(character).collect(), rig: rig.clone() };
    for pose in throng.poses(InstructionSet::best()).0 {
        assert_eq!(pose[shin], rig.skeleton().rest()[shin.index()]);
    }
}

#[test]
fn a_held_wrist_is_where_it_is_held() {
    let rig = mannequin();
    let arm = rig.component_key("arm.L").unwrap();
    let crouch = rig.channel_key("hips", "move.y").unwrap();
    let target = Vec3::new(0.3, 1.1, 0.3);
    let mut channels = Channels::new(&rig);
    channels.set_at(crouch, -0.2).unwrap();
    channels.set_hold_at(arm, Some(Hold::new(target, Quat::IDENTITY))).unwrap();
    assert_eq!([channels.get_at(crouch), channels.get("hips", "move.y")], [Some(-0.2); 2]);
    assert!(channels.set_at(crouch, f32::NAN).is_err());

    let throng =
        Throng { characters: vec![(rig.skeleton().rest_pose(), channels)], rig: rig.clone() };
    let model = ModelPose::new(rig.skeleton(), &throng.poses(InstructionSet::best()).0[0]);
    let end = |limb| rig.component(limb).unwrap().bones()[2];
    let planted = ModelPose::rest(rig.skeleton()).position(end("leg.R"));
    assert!(model.position(end("arm.L")).distance(target) < 2e-6);
    assert!(model.position(end("leg.R")).distance(planted) < 2e-6);
}

#[test]
fn an_uneven_scale_is_evaluated_alone_and_exactly() {
    let rig = mannequin();
    let mut throng = Throng::at_rest(&rig, 5, 2);
    let changes = [("arm.L", "elbow.thickness.y"), ("leg.R", "ankle.length"), ("hips", "scale.z")];
    for ((_, channels), (component, channel)) in throng.characters.iter_mut().zip(changes) {
        channels.set(component, channel, 1.3).unwrap();
    }
    let (base, channels) = &mut throng.characters[3];
    base[rig.component("hips").unwrap().bones()[0]].scale = Vec3::ZERO;
    channels.set("arm.R", "goal.x", 0.1).unwrap();
    let (poses, alone) = throng.poses(InstructionSet::best());
    assert_eq!(alone, 4);
    for (pose, (base, channels)) in poses.iter().zip(&throng.characters).take(4) {
        assert_eq!(pose, channels.evaluate(base).unwrap().pose());
    }
}

#[test]
fn a_refused_character_keeps_its_base_pose_and_the_rest_are_posed() {
    let rig = mannequin();
    let mut scratch = Scratch::new();
    let mut sound = Channels::new(&rig);
    sound.set("hips", "move.y", -0.1).unwrap();
    let mut cycle = sound.clone();
    for (arm, other) in [("arm.L", "arm.R"), ("arm.R", "arm.L")] {
        let hand = rig.skeleton().name(rig.component(other).unwrap().bones()[2]);
        cycle.set_space(arm, &Space::Bone(hand.to_owned())).unwrap();
    }
    let foreign = Channels::new(&rig_of(&flexor_io::dog(), Mix::Synced));
    for (refused, words) in [(&cycle, "a cycle"), (&foreign, "character 0 are another rig's")] {
        let mut crowd = Crowd::new(rig.skeleton(), 3);
        let error =
            rig.evaluate_batch(&mut crowd.batches_mut()[0], [refused, &sound], &mut scratch);
        assert!(error.unwrap_err().to_string().contains(words));
        let rests = |index| crowd.pose(index).unwrap().to_pose() == rig.skeleton().rest_pose();
        assert_eq!([0, 1, 2].map(rests), [true, false, true]);
    }
    let mut crowd = Crowd::new(&person().skeleton, 1);
    let error = rig.evaluate_batch(&mut crowd.batches_mut()[0], [&sound], &mut scratch);
    assert!(matches!(error, Err(EditError::Invalid { field, .. }) if field == "batch"));
}

fn keyed_shot(mix: Mix) -> Shot {
    let mut shot = Shot::new(rig_of(&flexor_io::mannequin(), mix));
    let mut random = Random::new(4);
    let eases = [Ease::Spline, Ease::Linear, Ease::Step, Ease::Spline, Ease::Smooth];
    for (frame, ease) in KEYS.into_iter().zip(eases) {
        let turn = Operation::rotate_by(random.direction(), 20.0);
        let moves = ["hips", "arm.L.wrist", "leg.R.ankle"]
            .map(|on| (on, Operation::MoveBy(random.direction() * 0.05)));
        for (on, operation) in moves.into_iter().chain([("arm.L.shoulder", turn)]) {
            shot.apply(&Edit::new(frame, on, operation).with_ease(ease)).unwrap();
        }
    }
    shot.apply(&Edit::new(15, "arm.L", Operation::Space(Space::World))).unwrap();
    shot.apply(&Edit::new(8, "leg.R", Operation::pin_until(15))).unwrap();
    shot
}

#[test]
fn a_sampler_gives_the_channels_of_its_shot_whatever_they_were() {
    for shot in MIXES.map(keyed_shot) {
        let sampler = ShotSampler::new(&shot);
        let mut channels = Channels::new(&mannequin());
        for frame in (-4..140).map(|step| (step * 37 % 140) as f32 / 4.0).chain([f32::NAN]) {
            channels.set("head", "look", 1.0).unwrap();
            sampler.sample(frame, &mut channels);
            let expected = shot.channels(frame);
            for name in shot.rig().components().iter().map(|component| component.name()) {
                let is_key = KEYS.iter().any(|&key| key as f32 == frame);
                let pairs = channels.values(name).unwrap().zip(expected.values(name).unwrap());
                for (found, expected) in pairs {
                    assert_close(found, expected, if is_key { 0.0 } else { 1e-4 });
                }
                assert_eq!(channels.space(name), expected.space(name));
                assert_eq!(channels.hold(name), expected.hold(name));
            }
        }
    }
}

#[test]
fn only_the_first_frame_allocates() {
    let shot = keyed_shot(Mix::FkOnIk);
    let rig = shot.rig();
    let sampler = ShotSampler::new(&shot);
    let curl = rig.channel_key("spine", "curl").unwrap();
    let mut scratch = Scratch::new();
    let mut throng = Throng::at_rest(rig, 20, 5);
    // This character is evaluated alone.
    throng.characters[0].1.set("arm.L", "elbow.thickness.y", 1.3).unwrap();
    let mut crowd = throng.crowd();
    let mut play = |frame: f32| {
        for (index, (_, channels)) in throng.characters.iter_mut().enumerate().skip(10) {
            sampler.sample(frame + index as f32, channels);
            channels.set_at(curl, 5.0).unwrap();
        }
        throng.evaluate(&mut crowd, &mut scratch);
    };
    play(0.0);
    assert_eq!(allocation_counter::measure(|| play(3.5)).count_total, 0);
}

#[test]
#[ignore = "needs the shared characters"]
fn real_characters_agree_and_share_lanes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/characters");
    let list = |folder: &Path| folder.read_dir().into_iter().flatten().map(|at| at.unwrap().path());
    let mut files: Vec<_> = list(&folder).flat_map(|folder| list(&folder)).collect();
    files.sort();
    let mut tried = 0;
    for file in files {
        let Ok(asset) = Asset::open(&file, &ReadOptions::default()) else { continue };
        let character = asset.character();
        let rig = rig_of(character, Mix::Synced);
        if !rig.components().iter().any(|component| component.has_foot()) {
            continue;
        }
        let base = |index: usize| -> Pose {
            let mut pose = rig.skeleton().rest_pose();
            if let Some(clip) = character.clips.get(index % (character.clips.len() + 1)) {
                clip.sample(clip.seconds() * index as f32 / 32.0, &mut pose);
            }
            pose
        };
        let name = file.display().to_string();
        let throng = Throng::new(&rig, 32, tried, base);
        // A clip may squash and stretch its bones in earnest.
        let squashes = |(base, _): &&(Pose, Channels)| {
            base.iter().any(|local| local.scale.max_element() > 1.0001 * local.scale.min_element())
        };
        let squashed = throng.characters.iter().filter(squashes).count() as u64;
        assert!(assert_agrees(&name, &throng, 1e-4) <= squashed, "{name}");
        assert_eq!(Throng::at_rest(&rig, 16, tried).poses(InstructionSet::best()).1, 0, "{name}");
        tried += 1;
    }
    assert!(tried > 10, "the characters are missing");
}
