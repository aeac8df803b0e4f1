//! Every call on a batch, against the same call on one character. Those have their own tests
//! against geometry.

use flexor::crowd::{Batch, Crowd, Outcomes};
use flexor::ik::{
    Aim, AimAxes, FoldShape, Goal, Grounding, GroundingFrame, GroundingState, Hit, Leg, Outcome,
    Probe, Status,
};
use flexor::{
    Affine3A, Bone, BoneMask, Clip, Curve, InstructionSet, Interpolation, ModelPose, Pose,
    PoseRead, PoseWrite, Quat, Skeleton, Track, Transform, Vec3,
};

use crate::figures::*;
use crate::harness::*;

/// Nine batches and part of a tenth.
const COUNT: usize = 9 * Batch::CAPACITY + 5;

#[derive(Clone)]
struct Character<T> {
    pose: Pose,
    input: T,
    outcome: Option<Outcome>,
}

/// Poses from rest to well bent. A few are scaled, mirrored, uneven or broken.
fn cast<T>(
    skeleton: &Skeleton,
    mut input: impl FnMut(&mut Random, &Pose) -> T,
) -> Vec<Character<T>> {
    let mut random = Random::new(11);
    let character = |index: usize| {
        let mut pose = skeleton.rest_pose();
        let largest = [0.0, 0.05, 0.9][index % 3];
        let bone = index / 3 % 4;
        pose.iter_mut().for_each(|local| local.rotation *= random.rotation(largest));
        match index % 19 {
            3 => pose[bone].scale *= 1.3,
            7 => pose[bone].scale.x *= -1.0,
            11 => pose[bone].scale.y *= 1.2,
            13 => pose[bone].scale.z *= 1.000_002,
            17 => pose[bone].translation.x = f32::NAN,
            _ => {}
        }
        Character { input: input(&mut random, &pose), pose, outcome: None }
    };
    (0..COUNT).map(character).collect()
}

fn crowd_of<T>(skeleton: &Skeleton, characters: &[Character<T>], set: InstructionSet) -> Crowd {
    let mut crowd = Crowd::new(skeleton, characters.len()).with_instruction_set(set);
    for (index, character) in characters.iter().enumerate() {
        crowd.pose_mut(index).unwrap().copy_pose(&character.pose);
    }
    crowd
}

/// Runs `together` with every instruction set and at other places in the batch, with no allocation.
/// All must give the same bits, and agree with `alone`. Returns the statuses that were seen.
fn agree<T: Clone>(
    skeleton: &Skeleton,
    characters: &[Character<T>],
    alone: impl Fn(&mut Pose, &mut T) -> Option<Outcome>,
    together: impl Fn(&mut Batch, &mut [Character<T>]),
) -> Vec<Status> {
    let mut first = None;
    for (set, shift) in InstructionSet::available().flat_map(|set| [(set, 0), (set, 7)]) {
        let mut shifted = characters.to_vec();
        shifted.rotate_left(shift);
        if shift > 0 {
            shifted.reverse();
        }
        let mut crowd = crowd_of(skeleton, &shifted, set);
        let counted = allocation_counter::measure(|| crowd.update(&mut shifted, &together));
        assert_eq!(counted.count_total, 0, "{set} allocates");
        for (index, character) in shifted.iter_mut().enumerate() {
            character.pose = crowd.pose(index).unwrap().to_pose();
        }
        if shift > 0 {
            shifted.reverse();
        }
        shifted.rotate_right(shift);
        let first = first.get_or_insert_with(|| shifted.clone());
        for (index, (found, first)) in shifted.iter().zip(first).enumerate() {
            assert!(
                bits(&found.pose) == bits(&first.pose),
                "character {index} differs with {set}, shifted by {shift}"
            );
            assert_eq!(found.outcome, first.outcome, "character {index} with {set}");
        }
    }
    let mut statuses = Vec::new();
    for (index, (mut expected, found)) in characters.iter().cloned().zip(first.unwrap()).enumerate()
    {
        let outcome = alone(&mut expected.pose, &mut expected.input);
        for (found, expected) in bits(&found.pose).into_iter().zip(bits(&expected.pose)) {
            let off = (f32::from_bits(found) - f32::from_bits(expected)).abs();
            assert!(
                found == expected || off < 1e-6,
                "character {index} is {off} from its own call"
            );
        }
        assert_eq!(found.outcome, outcome, "character {index}");
        statuses.extend(outcome.map(|outcome| outcome.status));
    }
    statuses
}

fn record<T>(characters: &mut [Character<T>], outcomes: &Outcomes) {
    assert_eq!(characters.len(), outcomes.iter().len());
    characters
        .iter_mut()
        .zip(outcomes.iter())
        .for_each(|(character, outcome)| character.outcome = Some(outcome));
}

/// Every option in some mixture, with goals that are met already, out of reach, weightless and broken.
fn any_goal(random: &mut Random, at: Vec3) -> Goal {
    let mut chance = Random::new(random.between(0.0, 1e6) as u64);
    let mut one_in = |count: f32| chance.between(0.0, count) < 1.0;
    let offset =
        if one_in(8.0) { Vec3::ZERO } else { random.direction() * random.between(0.0, 1.2) };
    let mut goal = Goal::at(if at.is_finite() { at + offset } else { offset });
    if one_in(2.0) {
        goal = goal.with_pole(random.direction()).with_pole_weight(random.between(0.5, 2.0));
    }
    if one_in(3.0) {
        let size = if one_in(5.0) { 2.0 } else { 1.0 };
        goal = goal
            .with_rotation(random.rotation(3.0) * size)
            .with_rotation_weight(random.between(0.5, 2.0));
    }
    if one_in(4.0) {
        goal = goal.with_twist(random.between(-4.0, 4.0));
    }
    if one_in(3.0) {
        goal = goal.with_weight(random.between(-0.3, 1.0));
    }
    if one_in(25.0) { goal.with_twist(f32::INFINITY) } else { goal }
}

fn goals_near(skeleton: &Skeleton, bone: usize) -> Vec<Character<Goal>> {
    cast(skeleton, |random, pose| {
        any_goal(random, ModelPose::new(skeleton, pose).position(Bone::new(bone)))
    })
}

#[track_caller]
fn assert_saw(seen: &[Status], held: Status) {
    use Status::{InvalidGoal, InvalidPose, Reached, Skipped};
    for status in [Reached, held, Skipped, InvalidGoal, InvalidPose] {
        assert!(seen.contains(&status), "no character was {status}");
    }
}

fn plain_and_disguised(plain: &Skeleton) -> impl Iterator<Item = Skeleton> {
    let names = ["plain", "random axes 1", "parent scaled by 100", "helper bones"];
    variants(plain)
        .into_iter()
        .filter(move |it| names.contains(&it.name.as_str()))
        .map(|it| it.skeleton)
}

#[test]
fn two_bone_limbs_agree() {
    let mut seen = Vec::new();
    for skeleton in plain_and_disguised(&biped()) {
        for (softness, stretch) in [(0.0, 0.0), (0.1, 0.0), (0.1, 0.6)] {
            let leg = biped_leg(&skeleton, 1)
                .with_softness(softness)
                .unwrap()
                .with_stretch(stretch)
                .unwrap();
            seen.extend(agree(
                &skeleton,
                &goals_near(&skeleton, 3),
                |pose, goal| Some(leg.solve(pose, *goal)),
                |batch, all| {
                    let outcomes = leg.solve_batch(batch, all.iter().map(|it| it.input));
                    record(all, &outcomes);
                },
            ));
        }
    }
    assert_saw(&seen, Status::Softened);
}

#[test]
fn a_joint_whose_rotation_overflows_is_never_given_nan() {
    let skeleton = biped();
    let leg = biped_leg(&skeleton, 1);
    let mut crowd = Crowd::new(&skeleton, 2);
    let batch = &mut crowd.batches_mut()[0];
    for (place, joint) in leg.joints()[..2].iter().enumerate() {
        batch.pose_mut(place).unwrap().set_rotation(*joint, Quat::IDENTITY * f32::MAX);
    }
    leg.solve_batch(batch, [Goal::at([0.1, 0.3, 0.1]); 2]);
    for place in 0..2 {
        assert!(batch.pose(place).unwrap().to_pose().iter().all(Transform::is_finite));
    }
}

#[test]
fn folding_legs_agree() {
    let mut seen = Vec::new();
    for skeleton in plain_and_disguised(&quadruped()) {
        let leg = quadruped_leg(&skeleton, 1);
        let characters = cast(&skeleton, |random, pose| {
            let [pitch, bow, twist] = [(); 3].map(|()| random.between(-1.0, 0.7).max(0.0));
            let goal = any_goal(random, ModelPose::new(&skeleton, pose).position(Bone::new(4)));
            (goal, FoldShape::default().with_pitch(pitch).with_bow(bow).with_twist(-twist))
        });
        let alone = |pose: &mut Pose, input: &mut (Goal, FoldShape)| {
            Some(leg.solve_shaped(pose, input.0, input.1))
        };
        seen.extend(agree(&skeleton, &characters, alone, |batch, all| {
            let outcomes = leg.solve_batch_shaped(batch, all.iter().map(|it| it.input));
            record(all, &outcomes);
        }));
    }
    assert_saw(&seen, Status::OutOfReach);
}

#[test]
fn aims_agree() {
    let mut seen = Vec::new();
    for skeleton in plain_and_disguised(&biped()) {
        let axes = AimAxes::at_rest(Vec3::Z, Vec3::Y).with_offset([0.0, 0.1, 0.1]);
        let shares = [(9, 1.0), (10, 2.0), (11, 3.0)].map(|(bone, share)| (Bone::new(bone), share));
        let head = Aim::new(&skeleton, Bone::new(11), axes);
        let chain = Aim::chain(&skeleton, &shares, axes);
        for aim in [head.unwrap(), chain.clone().unwrap(), chain.unwrap().with_cone(1.0).unwrap()] {
            seen.extend(agree(
                &skeleton,
                &goals_near(&skeleton, 11),
                |pose, goal| Some(aim.solve(pose, *goal)),
                |batch, all| {
                    let outcomes = aim.solve_batch(batch, all.iter().map(|it| it.input));
                    record(all, &outcomes);
                },
            ));
        }
    }
    assert_saw(&seen, Status::Limited);
}

#[test]
fn grounding_agrees_from_frame_to_frame() {
    let toed = |hip| Leg::from(biped_leg(&biped(), hip)).with_toe(Bone::new(hip + 3)).unwrap();
    let on_toes = Grounding::biped(&biped(), Bone::new(0), [toed(1), toed(5)]).unwrap();
    for (skeleton, grounding) in
        [(biped(), on_toes), (quadruped(), quadruped_grounding(&quadruped()))]
    {
        let ramp = |tilt: Vec3| {
            move |_: Probe| (tilt.y < 0.2).then(|| Hit::new(tilt * 0.3, Vec3::Y + tilt))
        };
        let characters = cast(&skeleton, |random, pose| {
            // One frame has gone before, on other ground, so the smoothing has something to do.
            let mut state = GroundingState::default();
            let frame = GroundingFrame::after(0.02);
            grounding.solve(&mut pose.clone(), &mut state, frame, ramp(random.direction() * 0.3));
            (state, frame.with_weight(random.between(-0.2, 2.0)), random.direction() * 0.3)
        });
        let seen = agree(
            &skeleton,
            &characters,
            |pose, (state, frame, tilt)| {
                let worst = grounding.solve(pose, state, *frame, ramp(*tilt));
                Some(state.outcome(1).filter(|_| worst.reached()).unwrap_or(worst))
            },
            |batch, all| {
                let each =
                    all.iter_mut().map(|Character { input: (state, frame, tilt), .. }| {
                        (state, *frame, ramp(*tilt))
                    });
                for (worst, it) in grounding.solve_batch(batch, each).iter().zip(all) {
                    it.outcome =
                        Some(it.input.0.outcome(1).filter(|_| worst.reached()).unwrap_or(worst));
                }
            },
        );
        assert!(
            [Status::Reached, Status::Skipped, Status::InvalidPose]
                .iter()
                .all(|it| seen.contains(it))
        );
    }
}

/// Every kind of curve, on times that some share and some do not.
fn clip(skeleton: &Skeleton, seed: u64) -> Clip {
    let mut random = Random::new(seed);
    let track = |bone: Bone| {
        let kinds = [
            Interpolation::Linear,
            Interpolation::Linear,
            Interpolation::Step,
            Interpolation::Cubic,
        ];
        let kind = kinds[bone.index() % 4];
        let spacing = [0.25, 0.3][bone.index() / 8];
        let times: Vec<f32> = (0..5).map(|key| key as f32 * spacing).collect();
        let count = if kind == Interpolation::Cubic { 15 } else { 5 };
        let size = [0.2, 3.0][bone.index() % 2];
        let mut track = Track::new(bone);
        track.rotation =
            Curve::new(kind, times.clone(), (0..count).map(|_| random.rotation(size)).collect())
                .ok();
        track.translation =
            Curve::new(kind, times.clone(), (0..count).map(|_| random.direction()).collect()).ok();
        track.scale = Curve::new(kind, times, vec![Vec3::splat(1.5); count]).ok();
        track
    };
    Clip::new("", skeleton.bones().take(10).map(track).collect())
}

#[test]
fn clips_agree_whole_and_blended() {
    let skeleton = biped();
    let clips = [1, 2, 3].map(|seed| clip(&skeleton, seed));
    let mut characters = cast(&skeleton, |random, _| {
        let time = if random.between(0.0, 1.0) < 0.2 { 0.5 } else { random.between(-0.2, 1.4) };
        (random.between(0.0, 1.7).powi(2) as usize, time, random.between(-0.3, 1.6))
    });
    characters[5].input.1 = f32::NAN;
    characters[6].input.2 = f32::NAN;
    characters.retain(|it| it.pose.iter().all(Transform::is_finite));
    let whole = |pose: &mut Pose, &mut (clip, time, _): &mut (usize, f32, f32)| {
        clips[clip].sample(time, pose);
        None
    };
    agree(&skeleton, &characters, whole, |batch, all| {
        batch.sample(all.iter().map(|it| (&clips[it.input.0], it.input.1)))
    });
    let blended = |pose: &mut Pose, input: &mut (usize, f32, f32)| {
        let mut other = skeleton.rest_pose();
        whole(&mut other, input);
        flexor::blend(pose, &other, input.2);
        None
    };
    agree(&skeleton, &characters, blended, |batch, all| {
        batch.blend_clips(all.iter().map(|it| (&clips[it.input.0], it.input.1, it.input.2)));
    });
}

#[test]
fn blends_and_layers_agree() {
    let skeleton = biped();
    let mask = BoneMask::none(&skeleton).with_subtree(Bone::new(1), 0.7).unwrap();
    let mut characters = cast(&skeleton, |random, _| {
        let local = |_| {
            Transform::at(random.direction())
                .with_rotation(random.rotation(6.0))
                .with_scale([1.0, 2.0, 0.5])
        };
        (Pose::from(skeleton.bones().map(local).collect::<Vec<_>>()), 0.0)
    });
    // Whole batches of weights between 0 and 1 have a path of their own.
    let mut random = Random::new(2);
    for (index, character) in characters.iter_mut().enumerate() {
        let beyond = if index < COUNT / 2 { 0.0 } else { 0.3 };
        character.input.1 = random.between(0.01 - beyond, 0.99 + beyond);
    }
    let other = std::cell::RefCell::new(Crowd::new(&skeleton, Batch::CAPACITY));
    let copies = other.clone();
    for way in 0..6 {
        let alone = |pose: &mut Pose, (other, weight): &mut (Pose, f32)| {
            match way {
                0 | 5 => flexor::blend(pose, other, *weight),
                1 => flexor::blend_masked(pose, other, *weight, &mask),
                2 => flexor::make_additive(pose, other),
                3 => flexor::add_layer(pose, other, *weight),
                _ => flexor::add_layer_masked(pose, other, *weight, &mask),
            }
            None
        };
        agree(&skeleton, &characters, alone, |batch, all| {
            let mut other = other.borrow_mut();
            for (place, it) in all.iter().enumerate() {
                other.pose_mut(place).unwrap().copy_pose(&it.input.0);
            }
            let other = &other.batches()[0];
            let weights = all.iter().map(|it| it.input.1);
            match way {
                0 => batch.blend(other, weights),
                5 => {
                    let mut copies = copies.borrow_mut();
                    copies.batches_mut()[0].copy_poses(batch);
                    batch.rest();
                    batch.set_to_blend(&copies.batches()[0], other, weights);
                }
                1 => batch.blend_masked(other, weights, &mask),
                2 => batch.make_additive(other),
                3 => batch.add_layer(other, weights),
                _ => batch.add_layer_masked(other, weights, &mask),
            }
        });
    }
}

#[test]
fn model_matrices_agree_on_any_tree() {
    let mut random = Random::new(3);
    let bushy: Vec<_> = (0..255_usize).map(|bone| bone.checked_sub(1).map(|it| it / 2)).collect();
    let backward = (0..80)
        .map(|bone| Some(bone + 1 + random.between(0.0, 5.0) as usize).filter(|&it| it < 80));
    for parents in [bushy, backward.collect(), vec![None]] {
        let skeleton =
            Skeleton::new(&parents, &vec![Transform::at([0.0, 0.1, 0.0]); parents.len()]).unwrap();
        let pose = |_| {
            let local = |_| {
                Transform::at(random.direction())
                    .with_rotation(random.rotation(3.0))
                    .with_scale([1.0, -1.1, 0.9])
            };
            Character {
                pose: skeleton.bones().map(local).collect::<Vec<_>>().into(),
                input: (),
                outcome: None,
            }
        };
        let characters: Vec<_> = (0..21).map(pose).collect();
        let mut first = None;
        for set in InstructionSet::available() {
            let mut models = vec![ModelPose::default(); characters.len()];
            crowd_of(&skeleton, &characters, set)
                .update(&mut models, |batch, models| batch.update_models(models));
            for (found, character) in models.iter().zip(&characters) {
                let expected = ModelPose::new(&skeleton, &character.pose);
                assert_eq!(found.matrices().len(), parents.len());
                assert!(
                    found
                        .matrices()
                        .iter()
                        .zip(expected.matrices())
                        .all(|(a, b)| a.abs_diff_eq(*b, 1e-5))
                );
            }
            assert!(*first.get_or_insert_with(|| models.clone()) == models, "{set} differs");
        }
    }
}

#[test]
fn a_crowd_grows_at_rest_and_takes_short_or_ill_fitting_input() {
    let skeleton = biped();
    let mut crowd = Crowd::new(&skeleton, 20);
    let turn = Quat::from_rotation_x(1.0);
    (0..20).for_each(|index| crowd.pose_mut(index).unwrap().set_rotation(Bone::new(0), turn));
    crowd.resize(3);
    crowd.resize(40);
    let turned: Vec<_> = (0..50)
        .filter_map(|index| Some(crowd.pose(index)?.local(Bone::new(0)).rotation == turn))
        .collect();
    assert_eq!(turned, (0..40).map(|index| index < 3).collect::<Vec<_>>());
    assert_eq!(crowd.batches()[2].characters(), 32..40);
    let mut fewer = crowd.clone();
    fewer.pose_mut(39).unwrap().set_rotation(Bone::new(5), turn);
    [40, 1].into_iter().for_each(|character| fewer.swap_remove(character));
    let moved = [0, 5].map(|bone| fewer.pose(1).unwrap().local(Bone::new(bone)).rotation);
    assert_eq!((fewer.len(), moved), (39, [Quat::IDENTITY, turn]));

    let batch = &mut crowd.batches_mut()[2];
    let goal = Goal::at([0.1, 0.3, 0.1]);
    let outcomes = biped_leg(&skeleton, 1).solve_batch(batch, [goal]);
    assert!(
        outcomes.get(0).unwrap().reached()
            && outcomes.iter().skip(1).all(|it| it.status == Status::Skipped)
    );
    assert_eq!(bits(&batch.pose(1).unwrap().to_pose()), bits(skeleton.rest()));
    let outcomes = quadruped_leg(&quadruped(), 13).solve_batch(batch, std::iter::repeat(goal));
    assert!(
        outcomes.iter().len() == 8 && outcomes.iter().all(|it| it.status == Status::InvalidPose)
    );

    let mut flat = [Affine3A::ZERO; 15];
    batch.rest();
    batch.write_matrices(flat.chunks_mut(12));
    assert_eq!(flat[12..], ModelPose::rest(&skeleton).matrices()[..3]);
    crowd.resize(0);
    assert!(crowd.is_empty() && crowd.pose(0).is_none());
}

#[cfg(feature = "rayon")]
#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let skeleton = biped();
    let leg = biped_leg(&skeleton, 1);
    let characters = goals_near(&skeleton, 3);
    let frame = |batch: &mut Batch, all: &mut [Character<Goal>]| {
        leg.solve_batch(batch, all.iter().map(|it| it.input));
    };
    let poses = |crowd: &Crowd| {
        (0..COUNT).map(|index| bits(&crowd.pose(index).unwrap().to_pose())).collect::<Vec<_>>()
    };
    let start = crowd_of(&skeleton, &characters, InstructionSet::best());
    let mut serial = start.clone();
    serial.update(&mut characters.clone(), frame);
    assert!(poses(&serial) != poses(&start));
    for threads in [1, 2, 5] {
        let mut crowd = start.clone();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| crowd.update_in_parallel(&mut characters.clone(), frame));
        assert!(poses(&crowd) == poses(&serial), "{threads} threads");
    }
}
