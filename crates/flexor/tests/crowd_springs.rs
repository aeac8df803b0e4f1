//! Springs on a batch, against the same springs on one character.

use flexor::crowd::Crowd;
use flexor::spring::{
    Collider, CrowdSpringState, JointSettings, SpringChain, SpringDescription, SpringState,
    Springs, Step, Stepped,
};
use flexor::{Bone, InstructionSet, Pose, PoseWrite, Quat, Skeleton, Transform, Vec3};

use crate::harness::bits;

const HEAD: Bone = Bone::new(1);
const FRAMES: usize = 40;

/// A head with a strand that skips a bone, another that hangs from that one, and a limited one with a
/// centre. They hit every kind of collider, and more of them than a pass keeps on the stack.
fn springs() -> Springs {
    let parents = [0, 1, 2, 3, 4, 5, 4, 7, 8, 1, 10, 11].map(Some);
    let parents: Vec<_> = [None].into_iter().chain(parents).collect();
    let mut rest = vec![Transform::at([0.0, -0.05, -0.01]); parents.len()];
    rest[1] = Transform::at(Vec3::Y * 1.5);
    rest[2] = Transform::at([0.0, 0.1, -0.1]).with_rotation(Quat::from_rotation_z(0.2));
    rest[10] = Transform::at([0.1, 0.1, 0.0]).with_scale([1.0, 1.2, 1.0]);
    let mut description = SpringDescription::default();
    let far = (0..32).map(|index| Collider::sphere(0, [index as f32, -5.0, 0.0], 0.1));
    let far = description.add_collider_group(far);
    let near = description.add_collider_group([
        Collider::sphere(HEAD, [0.0, -0.03, -0.02], 0.08),
        Collider::capsule(HEAD, [-0.1, -0.1, -0.07], [0.1, -0.1, -0.07], 0.04),
        Collider::plane(HEAD, [0.0, 0.0, -0.17], [0.0, 0.2, 1.0]),
        Collider::sphere(HEAD, Vec3::ZERO, 0.2).keeping_inside(),
    ]);
    let soft = JointSettings::default().with_gravity([0.0, -0.3, 0.0]).with_hit_radius(0.01);
    let limited = soft.with_max_angle(0.3).with_hinge(Vec3::Z);
    let description = description
        .with_chain(SpringChain::new([2, 3, 5, 6], soft).with_collider_groups([near]))
        .with_chain(SpringChain::new(7..10, soft).with_collider_groups([far, near]))
        .with_chain(SpringChain::new(10..13, limited).with_center(0));
    Springs::new(&Skeleton::new(&parents, &rest).unwrap(), description).unwrap()
}

/// Each character has its own motion, frame rate, place, size and wind.
fn frame_of(character: usize, frame: usize, pose: &mut impl PoseWrite) -> Step {
    let own = character as f32;
    let seconds = [60.0f32, 144.0, 25.0][character % 3].recip();
    let wave = (frame as f32 * seconds * 5.0 + own).sin();
    pose.set_rotation(Bone::new(0), Quat::from_rotation_z(0.1 * wave));
    pose.set_rotation(HEAD, Quat::from_rotation_y(0.5 * wave));
    let placement = Transform::at([own * 10.0, 0.0, 0.2 * wave])
        .with_rotation(Quat::from_rotation_y(own))
        .with_scale(Vec3::splat(1.0 + 0.05 * own));
    let step = Step::new(seconds).with_placement(placement).with_force([own.cos(), 0.0, own.sin()]);
    match (character, frame) {
        (1, 10) => step.with_force(Vec3::NAN),
        (2, 12) => Step::new(3.0).with_placement(placement),
        (3, 14) => {
            pose.set_rotation(HEAD, Quat::NAN);
            step
        }
        (4, 16) => step.with_placement(placement.with_scale(Vec3::splat(1e30))),
        _ => step,
    }
}

fn resets(character: usize, frame: usize) -> bool {
    frame == 20 + character
}

type Played = Vec<(Pose, Stepped)>;

fn alone(springs: &Springs, character: usize) -> Played {
    let mut state = SpringState::default();
    let mut pose = springs.skeleton().rest_pose();
    let frame = |frame| {
        if resets(character, frame) {
            state.reset();
        }
        let step = frame_of(character, frame, &mut pose);
        let stepped = springs.step(&mut state, &pose, step);
        springs.apply(&state, &mut pose);
        (pose.clone(), stepped)
    };
    (0..FRAMES).map(frame).collect()
}

/// With `saving`, every state goes through bytes on every frame.
fn together(
    springs: &Springs,
    characters: &[usize],
    set: InstructionSet,
    saving: bool,
) -> Vec<Played> {
    let mut crowd = Crowd::new(springs.skeleton(), characters.len()).with_instruction_set(set);
    let member = |&character| (character, CrowdSpringState::default(), Played::new());
    let mut members: Vec<_> = characters.iter().map(member).collect();
    for frame in 0..FRAMES {
        crowd.update(&mut members, |batch, members| {
            let mut steps = Vec::new();
            for (place, (character, state, _)) in members.iter_mut().enumerate() {
                if resets(*character, frame) {
                    state.reset();
                }
                if saving {
                    let bytes = springs.save(&springs.leave_crowd(state));
                    *state = springs.join_crowd(&springs.restore(&bytes).unwrap());
                }
                steps.push(frame_of(*character, frame, &mut batch.pose_mut(place).unwrap()));
            }
            let states = members.iter_mut().map(|member| &mut member.1);
            let stepped = springs.step_batch(batch, states.zip(steps));
            springs.apply_batch(batch, members.iter().map(|member| &member.1));
            for (place, member) in members.iter_mut().enumerate() {
                let mut pose = springs.skeleton().rest_pose();
                pose.copy_pose(&batch.pose(place).unwrap());
                member.2.push((pose, stepped[place]));
            }
        });
    }
    members.into_iter().map(|member| member.2).collect()
}

fn all_bits(played: &Played) -> Vec<u32> {
    played.iter().flat_map(|(pose, _)| bits(pose)).collect()
}

#[test]
fn a_crowd_swings_as_each_character_does_alone() {
    let springs = springs();
    let characters = Vec::from_iter(0..19);
    let crowd = together(&springs, &characters, InstructionSet::best(), false);
    let mut widest = 0.0f32;
    let mut rejected = 0;
    for (character, found) in crowd.iter().enumerate() {
        for (frame, (found, expected)) in found.iter().zip(alone(&springs, character)).enumerate() {
            assert_eq!(found.1, expected.1, "character {character}, frame {frame}");
            rejected += usize::from(found.1.refused.is_some());
            for bone in springs.bones() {
                let found = found.0[bone].rotation;
                let expected = expected.0[bone].rotation;
                let off = (found - expected).length();
                assert!(off < 1e-4, "character {character}, frame {frame}, {bone:?}: {off}");
                widest = widest.max(found.xyz().length());
            }
        }
    }
    assert!(widest > 0.2, "{widest}");
    assert_eq!(rejected, 3);
}

#[test]
fn the_bits_depend_on_no_instruction_set_place_or_neighbour() {
    let springs = springs();
    let characters = Vec::from_iter(0..18);
    let expected = together(&springs, &characters, InstructionSet::best(), false);
    let shuffled = [17, 4, 9, 0, 3, 12, 2, 16, 1];
    for set in InstructionSet::available() {
        for (found, character) in together(&springs, &shuffled, set, false).iter().zip(shuffled) {
            assert_eq!(all_bits(found), all_bits(&expected[character]), "{set}, {character}");
        }
    }
}

#[test]
fn a_saved_state_carries_on_bit_for_bit() {
    let springs = springs();
    let set = InstructionSet::best();
    let [kept, saved] =
        [false, true].map(|saving| together(&springs, &[0, 1, 2, 3, 4], set, saving));
    for (kept, saved) in kept.iter().zip(&saved) {
        assert_eq!(all_bits(kept), all_bits(saved));
    }
}

#[test]
fn a_frame_allocates_nothing_and_leaves_alone_those_without_a_state() {
    let springs = springs();
    let mut crowd = Crowd::new(springs.skeleton(), 5);
    let mut states = vec![springs.crowd_state(); 3];
    let batch = &mut crowd.batches_mut()[0];
    let step = Step::new(0.04).with_force(Vec3::X);
    let allocations = allocation_counter::measure(|| {
        let stepped = springs.step_batch(batch, states.iter_mut().map(|state| (state, step)));
        assert_eq!(stepped.len(), 3);
        springs.apply_batch(batch, &states);
    });
    assert_eq!(allocations.count_total, 0);
    for character in 0..5 {
        let mut pose = springs.skeleton().rest_pose();
        pose.copy_pose(&crowd.pose(character).unwrap());
        assert_eq!(*pose == *springs.skeleton().rest(), character >= 3);
    }
}

#[test]
fn a_crowd_with_too_few_bones_is_rejected() {
    let springs = springs();
    let mut state = CrowdSpringState::default();
    let mut crowd = Crowd::new(&Skeleton::new(&[None], &[Transform::IDENTITY]).unwrap(), 1);
    let batch = &mut crowd.batches_mut()[0];
    let stepped = springs.step_batch(batch, [(&mut state, Step::new(0.1))]);
    assert_eq!(stepped[0].refused, Some(flexor::Refused::TooShort));
    springs.apply_batch(batch, [&state]);
}
