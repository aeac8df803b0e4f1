//! Spring bones on one character: their motion, colliders, time steps and saved state.

use std::f32::consts::TAU;

use flexor::graph::{GraphBuilder, SpringInputs};
use flexor::spring::{
    Collider, JointSettings, SpringChain, SpringDescription, SpringState, Springs, Step,
};
use flexor::{Bone, InstructionSet, ModelPose, Pose, Quat, Skeleton, Transform, Vec3};

use crate::harness::{Random, assert_near, bits, chain, figure, seven_ways};

const HEAD: Bone = Bone::new(0);
const END: Bone = Bone::new(6);
const FRAME: f32 = 1.0 / 60.0;

/// Six joints 0.05 apart, hanging behind a head.
fn hair() -> Skeleton {
    let joints = (0..6).map(|joint| [0.0, 1.6 - 0.05 * joint as f32, -0.1]);
    chain(&std::iter::once([0.0, 1.5, 0.0]).chain(joints).collect::<Vec<_>>())
}

fn soft() -> JointSettings {
    JointSettings::default().with_drag(0.4).with_hit_radius(0.01)
}

fn springs(chain: SpringChain, colliders: &[Collider]) -> Springs {
    let mut description = SpringDescription::default();
    let group = description.add_collider_group(colliders.iter().copied());
    Springs::new(&hair(), description.with_chain(chain.with_collider_groups([group]))).unwrap()
}

fn plain() -> Springs {
    springs(SpringChain::new(1..7, soft()), &[])
}

fn skull() -> Collider {
    Collider::sphere(HEAD, [0.0, -0.05, 0.0], 0.08)
}

struct Player {
    springs: Springs,
    state: SpringState,
    pose: Pose,
}

impl Player {
    fn new(springs: Springs) -> Self {
        Self { state: springs.state(), pose: springs.skeleton().rest_pose(), springs }
    }

    /// Gives the hair's end, in model space.
    fn play(&mut self, step: Step) -> Vec3 {
        self.springs.step(&mut self.state, &self.pose, step);
        self.springs.apply(&self.state, &mut self.pose);
        self.model().position(END)
    }

    fn steps(&mut self, seconds: f32) -> u32 {
        self.springs.step(&mut self.state, &self.pose, Step::new(seconds)).steps
    }

    fn hold(&mut self, frames: usize, step: Step) -> Vec3 {
        (0..frames).map(|_| self.play(step)).last().unwrap()
    }

    fn shake(&mut self, time: f32, hertz: f32) {
        let wave = 1.0 - (TAU * hertz * time).cos();
        let turn = Quat::from_rotation_y(0.4 * wave) * Quat::from_rotation_x(0.1 * wave);
        self.pose[HEAD] = Transform::at([0.05 * wave, 1.5, 0.03 * wave]).with_rotation(turn);
    }

    fn model(&self) -> ModelPose {
        ModelPose::new(self.springs.skeleton(), &self.pose)
    }

    /// The hair's end in the head's space, from where it rests.
    fn sway(&self) -> Vec3 {
        let model = self.model();
        model[HEAD].inverse().transform_point3(model.position(END)) - Vec3::new(0.0, -0.15, -0.1)
    }
}

fn sway_at(springs: &Springs, times: &[f32], hertz: f32) -> Vec<Vec3> {
    let mut player = Player::new(springs.clone());
    let mut last = 0.0;
    let frame = |&time: &f32| {
        player.shake(time, hertz);
        player.play(Step::new(time - std::mem::replace(&mut last, time)));
        player.sway()
    };
    times.iter().map(frame).collect()
}

fn frames(rate: u16) -> Vec<f32> {
    (0..=3 * rate).map(|frame| f32::from(frame) / f32::from(rate)).collect()
}

#[test]
fn the_motion_is_the_same_at_any_frame_rate() {
    let mut random = Random::new(1);
    let uneven = std::iter::successors(Some(0.0), |time| Some(time + random.between(0.002, 0.033)));
    let uneven: Vec<f32> = uneven.take_while(|&time| time < 3.0).collect();
    let springs = plain();
    for hertz in [0.5, 1.0, 2.0] {
        let steady = sway_at(&springs, &frames(60), hertz);
        let sway = steady.iter().map(|sway| sway.length()).fold(0.0, f32::max);
        assert!(sway > 0.02, "{sway}");
        for times in [frames(30), frames(144), frames(165), uneven.clone()] {
            let off = |(&time, found): (&f32, Vec3)| {
                let frame = ((time * 60.0) as usize).min(179);
                found.distance(steady[frame].lerp(steady[frame + 1], time * 60.0 - frame as f32))
            };
            let worst =
                times.iter().zip(sway_at(&springs, &times, hertz)).map(off).fold(0.0, f32::max);
            println!(
                "{hertz} Hz in {} frames: {:.2}% of the sway",
                times.len(),
                100.0 * worst / sway
            );
            assert!(
                worst <= 0.05 * sway,
                "{hertz} Hz in {} frames: {worst} of {sway}",
                times.len()
            );
        }
    }
}

#[test]
fn a_joint_settles_along_the_sum_of_its_forces() {
    let settings = soft().with_stiffness(2.0).with_gravity([0.0, 0.0, 1.0]);
    let mut player = Player::new(springs(SpringChain::new([5, 6], settings), &[]));
    let end = player.hold(200, Step::new(FRAME).with_force([3.0, 0.0, 0.0]));
    assert_near(
        end,
        Vec3::new(0.0, 1.4, -0.1) + Vec3::new(3.0, -2.0, 1.0).normalize() * 0.05,
        1e-5,
    );
}

#[test]
fn the_reference_rate_sets_the_step() {
    let end = |rate: f32| {
        let mut description = plain().description().clone();
        description.reference_rate = rate;
        let mut player = Player::new(Springs::new(&hair(), description).unwrap());
        player.play(Step::new(1.0 / rate).with_force([1.0, 0.0, 0.0]));
        player.model().position(Bone::new(2)) - player.model().position(Bone::new(1))
    };
    for rate in [30.0, 90.0] {
        assert_near(
            end(rate),
            Vec3::new(1.0 / rate, -0.05 - 1.0 / rate, 0.0).normalize() * 0.05,
            1e-6,
        );
    }
}

#[test]
fn no_way_of_building_the_figure_matters() {
    let moved = seven_ways(&hair(), 3e-4, |variant, pose| {
        let rest = ModelPose::rest(&variant.skeleton);
        let settings = soft()
            .with_stiffness(variant.length(1.0))
            .with_hit_radius(variant.length(0.01))
            .with_max_angle(0.5);
        let center = rest[HEAD].inverse().transform_point3(variant.point([0.0, 1.45, 0.0]));
        let mut description = SpringDescription::default();
        description.add_collider_group([Collider::sphere(HEAD, center, variant.length(0.08))]);
        let description =
            description.with_chain(SpringChain::new(1..7, settings).with_collider_groups([0]));
        let springs = Springs::new(&variant.skeleton, description).unwrap();
        let mut state = SpringState::default();
        let wind = variant.direction([0.3, 0.0, 0.5]) * variant.length(1.0);
        for _ in 0..8 {
            springs.step(&mut state, pose, Step::new(0.02).with_force(wind));
            springs.apply(&state, pose);
        }
        false
    });
    assert!(moved[6].x > 0.03);
}

fn shaken(springs: Springs, placement: impl Fn(f32) -> Transform) -> Vec<Vec3> {
    let mut player = Player::new(springs);
    let frame = |time: f32| {
        player.shake(time, 1.0);
        player.play(Step::new(FRAME).with_placement(placement(time)))
    };
    frames(60).into_iter().map(frame).collect()
}

#[test]
fn a_scaled_character_keeps_its_shape() {
    let springs = springs(SpringChain::new(1..7, soft().with_gravity([0.0, 0.0, 0.5])), &[skull()]);
    let at = |size: f32| shaken(springs.clone(), |_| Transform::IDENTITY.with_scale([size; 3]));
    for size in [0.2, 8.0] {
        at(size)
            .into_iter()
            .zip(at(1.0))
            .for_each(|(found, plain)| assert_near(found, plain, 1e-4));
    }
}

#[test]
fn a_centre_takes_out_its_own_motion_far_from_the_origin() {
    let centred = springs(
        SpringChain::new(1..7, soft().with_gravity([0.0, -1.0, 0.0])).with_center(HEAD),
        &[skull()],
    );
    let flying = |time: f32| {
        Transform::at([100.0 + 30.0 * time, 0.0, 0.0])
            .with_rotation(Quat::from_rotation_y(150.0 * time))
    };
    let still = shaken(centred.clone(), |_| Transform::IDENTITY);
    shaken(centred, flying)
        .into_iter()
        .zip(still)
        .for_each(|(far, near)| assert_near(far, near, 1e-4));
    let running = shaken(plain(), |time| Transform::at([3.0 * time, 0.0, 0.0]));
    assert!(running[60].x < -0.1, "with no centre the hair trails: {}", running[60]);
}

#[test]
fn the_first_good_frame_after_a_bad_one_is_calm() {
    let far = Transform::at([500.0, 0.0, 0.0]).with_rotation(Quat::from_rotation_y(2.0));
    let upsets: [fn(&mut Player, Transform); 9] = [
        |player, _| player.state.reset(),
        |player, _| player.state.teleport(),
        |player, _| _ = player.play(Step::new(f32::NAN)),
        |player, _| _ = player.play(Step::new(-1.0)),
        |player, _| _ = player.play(Step::new(FRAME).with_force(Vec3::NAN)),
        |player, _| {
            _ = player.play(
                Step::new(FRAME)
                    .with_force(Vec3::splat(f32::MAX))
                    .with_placement(Transform::at([3e38; 3])),
            )
        },
        |player, far| _ = player.play(Step::new(f32::MAX).with_placement(far)),
        |player, _| {
            let broken = vec![Transform::at(Vec3::NAN); 7];
            let stepped = player.springs.step(&mut player.state, &broken, Step::new(FRAME));
            assert_eq!(stepped.refused, Some(flexor::Refused::BadNumber));
        },
        |player, _| {
            let stepped = player.springs.step(
                &mut player.state,
                &vec![Transform::IDENTITY; 3],
                Step::new(FRAME),
            );
            assert_eq!(stepped.refused, Some(flexor::Refused::TooShort));
        },
    ];
    for (index, upset) in upsets.into_iter().enumerate() {
        let mut player = Player::new(plain());
        player.hold(5, Step::new(FRAME));
        upset(&mut player, far);
        assert!(player.pose.iter().all(Transform::is_finite), "upset {index}");
        player.play(Step::new(FRAME).with_placement(far));
        assert!(player.sway().length() < 1e-4, "upset {index}: {}", player.sway());
    }
}

#[test]
fn a_long_frame_is_bounded_and_an_empty_one_changes_nothing() {
    let mut paused = Player::new(plain());
    let mut steady = Player::new(plain());
    for time in frames(60) {
        for player in [&mut paused, &mut steady] {
            player.shake(time, 1.0);
            player.play(Step::new(FRAME));
        }
        assert_near(paused.play(Step::new(0.0)), steady.model().position(END), 1e-5);
    }
    paused.shake(0.25, 1.0);
    assert_eq!(paused.steps(10.0), 16);
    paused.play(Step::new(FRAME));
    assert!(paused.sway().length() < 0.01, "{}", paused.sway());
}

#[test]
fn each_collider_holds_the_tail_at_its_surface() {
    let rest_at = |collider: Collider| {
        let mut player = Player::new(springs(
            SpringChain::new([5, 6], soft().with_stiffness(0.01)),
            &[collider],
        ));
        player.hold(600, Step::new(FRAME).with_force([0.01, 0.0, 0.0])) - Vec3::new(0.0, 1.5, 0.0)
    };
    let ball = Vec3::new(0.07, -0.15, -0.1);
    let cage = Vec3::new(-0.02, -0.15, -0.1);
    let along = Vec3::Z * 0.3;
    let gaps = [
        rest_at(Collider::sphere(HEAD, ball, 0.04)).distance(ball) - 0.05,
        rest_at(Collider::capsule(HEAD, ball - along, ball + along * 2.0, 0.04)).distance(ball)
            - 0.05,
        rest_at(Collider::sphere(HEAD, cage, 0.05).keeping_inside()).distance(cage) - 0.04,
        rest_at(Collider::capsule(HEAD, cage - along, cage + along, 0.05).keeping_inside())
            .distance(cage)
            - 0.04,
        rest_at(Collider::plane(HEAD, [0.03, 0.0, 0.0], [-2.0, 0.0, 0.0])).x - 0.02,
    ];
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-4), "{gaps:?}");
}

#[test]
fn hair_at_rest_on_a_collider_does_not_tremble_between_steps() {
    let mut player = Player::new(springs(
        SpringChain::new(1..7, soft()),
        &[Collider::sphere(HEAD, [0.01, -0.05, -0.05], 0.08)],
    ));
    let settled = player.hold(1500, Step::new(1.0 / 144.0));
    (0..30).for_each(|_| assert_near(player.play(Step::new(1.0 / 144.0)), settled, 1e-4));
}

#[test]
fn a_collider_that_crosses_in_one_frame_pushes_the_hair() {
    let skeleton = figure(&[
        ("head", None, [0.0; 3]),
        ("hair", Some(0), [0.0; 3]),
        ("end", Some(1), [0.0, -0.2, 0.0]),
        ("bat", None, [-0.1, -0.2, 0.0]),
    ]);
    for bat in
        [Collider::sphere(3, Vec3::ZERO, 0.03), Collider::capsule(3, -Vec3::Z, Vec3::Z, 0.03)]
    {
        let mut description = SpringDescription::default();
        description.add_collider_group([bat]);
        let description =
            description.with_chain(SpringChain::new([1, 2], soft()).with_collider_groups([0]));
        let springs = Springs::new(&skeleton, description).unwrap();
        let mut state = SpringState::default();
        let mut pose = skeleton.rest_pose();
        springs.step(&mut state, &pose, Step::new(FRAME));
        pose[Bone::new(3)].translation.x = 0.1;
        springs.step(&mut state, &pose, Step::new(FRAME));
        springs.apply(&state, &mut pose);
        let end = ModelPose::new(&skeleton, &pose).position(Bone::new(2));
        assert_near(end, Vec3::new(0.14, -0.2, 0.0).normalize() * 0.2, 1e-5);
    }
}

#[test]
fn a_changed_setting_acts_on_the_next_step_and_limits_hold() {
    let gale = Step::new(FRAME).with_force([30.0, 0.0, 30.0]);
    let mut player = Player::new(springs(SpringChain::new([5, 6], soft()), &[]));
    player.hold(30, gale);
    player.springs.set_joint(Bone::new(5), soft().with_max_angle(0.3).with_hinge(Vec3::Z)).unwrap();
    assert_near(player.play(gale), [0.05 * 0.3f32.sin(), 1.4 - 0.05 * 0.3f32.cos(), -0.1], 1e-5);
    assert!(player.springs.set_joint(HEAD, soft()).is_err());
}

#[test]
fn chains_swing_about_an_animated_pose_and_never_about_their_own_output() {
    let mut kept = Player::new(plain());
    let mut fresh = Player::new(plain());
    for time in frames(144) {
        fresh.pose = hair().rest_pose();
        for player in [&mut kept, &mut fresh] {
            player.shake(time, 1.0);
            player.play(Step::new(1.0 / 144.0));
        }
        assert_near(kept.sway(), fresh.sway(), 1e-4);
    }
    kept.shake(0.0, 1.0);
    kept.pose[Bone::new(1)].rotation = Quat::from_rotation_z(TAU / 4.0);
    assert_near(kept.hold(300, Step::new(FRAME)), [0.25, 1.6, -0.1], 1e-4);
}

/// Strands of several lengths, some hanging from others, with a collider that itself swings.
fn mane() -> Springs {
    let mut random = Random::new(3);
    let mut parents = vec![None];
    let mut rest = vec![Transform::IDENTITY];
    let mut description = SpringDescription::default();
    description
        .add_collider_group([skull(), Collider::capsule(2, Vec3::ZERO, Vec3::X * 0.1, 0.02)]);
    for strand in 0..21 {
        let first = parents.len();
        for joint in 0..3 + strand % 4 {
            parents.push(Some(if joint > 0 {
                first + joint - 1
            } else {
                usize::from(strand > 18)
            }));
            rest.push(Transform::at(random.direction() * 0.06).with_rotation(random.rotation(1.0)));
        }
        let settings = if strand % 3 == 0 { soft().with_max_angle(0.4) } else { soft() };
        description
            .chains
            .push(SpringChain::new(first..parents.len(), settings).with_collider_groups([0]));
    }
    Springs::new(&Skeleton::new(&parents, &rest).unwrap(), description).unwrap()
}

fn shake_for(player: &mut Player, frames: std::ops::Range<u16>) -> Vec<u32> {
    for frame in frames {
        player.shake(f32::from(frame) * 0.021, 2.0);
        player.play(Step::new(0.021));
    }
    bits(&player.pose)
}

#[test]
fn every_instruction_set_gives_the_same_bits() {
    let with = |set| shake_for(&mut Player::new(mane().with_instruction_set(set)), 0..40);
    for set in InstructionSet::available() {
        assert!(with(set) == with(InstructionSet::ONE_LANE), "{set}");
    }
}

#[test]
fn a_chain_that_hangs_from_another_moves_as_one_chain_would() {
    let halves = SpringDescription::default()
        .with_chain(SpringChain::new(4..7, soft()))
        .with_chain(SpringChain::new(1..4, soft()).with_tip([0.0, -0.05, 0.0]));
    let halves = sway_at(&Springs::new(&hair(), halves).unwrap(), &frames(45), 1.0);
    sway_at(&plain(), &frames(45), 1.0)
        .into_iter()
        .zip(halves)
        .for_each(|(a, b)| assert_near(a, b, 1e-4));
}

#[test]
fn a_saved_state_carries_on_bit_for_bit() {
    let mut player = Player::new(mane());
    shake_for(&mut player, 0..17);
    let bytes = player.springs.save(&player.state);
    let state = mane().restore(&bytes).unwrap();
    let mut restored = Player { springs: mane(), state, pose: player.pose.clone() };
    assert!(shake_for(&mut restored, 17..40) == shake_for(&mut player, 17..40));

    let refusal = |springs: Springs, bytes: &[u8]| springs.restore(bytes).unwrap_err().to_string();
    assert!(refusal(plain(), &bytes).contains("other chains"));
    assert!(refusal(mane(), &bytes[..100]).contains("cut short"));
    assert!(refusal(mane(), b"FXSP\x02\0\0\0").contains("version 2"));
}

#[test]
fn a_state_saved_by_version_1_opens() {
    // The hair had settled in a wind as strong as its stiffness, which holds its first bone at 45°.
    let mut player = Player::new(springs(
        SpringChain::new(1..7, soft()),
        &[Collider::sphere(HEAD, Vec3::Z, 0.1)],
    ));
    player.state = player.springs.restore(include_bytes!("samples/springs-v1.bin")).unwrap();
    player.play(Step::new(0.02).with_force(Vec3::X));
    let bone = player.model().position(Bone::new(2)) - player.model().position(Bone::new(1));
    assert_near(bone, Vec3::new(1.0, -1.0, 0.0).normalize() * 0.05, 1e-5);
}

#[test]
fn stepping_allocates_nothing() {
    let mut player = Player::new(mane());
    let counted = allocation_counter::measure(|| {
        player.steps(0.05);
        player.springs.apply(&player.state, &mut player.pose);
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn faults_name_their_bone() {
    let fault = |chains: &[SpringChain], colliders: &[Collider]| {
        let mut description = SpringDescription::default();
        description.add_collider_group(colliders.iter().copied());
        description.chains = chains.to_vec();
        Springs::new(&hair(), description).unwrap_err().to_string()
    };
    let one = |chain: SpringChain| fault(&[chain], &[]);
    for (message, expected) in [
        (
            one(SpringChain::new([1, 2, 1], soft())),
            "`#1`: spring chain comes back to it, which is a cycle",
        ),
        (one(SpringChain::new([3, 2], soft())), "`#2` is not below `#3`"),
        (one(SpringChain::new([1, 9], soft())), "bone 9"),
        (
            one(SpringChain::new([2, 3], soft().with_hit_radius(-1.0))),
            "`#2`: spring hit radius is negative",
        ),
        (
            one(SpringChain::new([2, 3], soft().with_stiffness(f32::NAN))),
            "`#2`: spring stiffness is not finite",
        ),
        (
            one(SpringChain::new([2, 3], soft()).with_collider_groups([4])),
            "`#2`: spring chain lists collider group 4",
        ),
        (
            fault(&[SpringChain::new([1, 4, 5], soft()), SpringChain::new([2, 3], soft())], &[]),
            "`#2`: one spring chain overlaps",
        ),
        (
            fault(&[], &[Collider::sphere(4, Vec3::ZERO, f32::INFINITY)]),
            "`#4`: collider radius is not finite",
        ),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_graph_node_gives_the_bits_of_the_direct_calls() {
    let mut builder = GraphBuilder::new(&hair());
    let position = builder.vector("position", Vec3::ZERO);
    let weight = builder.float("weight", 1.0);
    let inputs =
        SpringInputs::default().with_placement(position, Quat::IDENTITY).with_force(Vec3::Z);
    let rest = builder.rest("rest");
    let sway = builder.springs("sway", rest, plain(), inputs.with_weight(weight));
    let mut instance = builder.build(sway).unwrap().instance();
    let mut player = Player::new(plain());
    for time in frames(50) {
        let placement = Transform::at([time * time, 0.0, 0.0]);
        instance.set(position, placement.translation).unwrap();
        player.play(Step::new(0.02).with_placement(placement).with_force(Vec3::Z));
        assert!(bits(instance.update(0.02)) == bits(&player.pose), "at {time}");
    }
    instance.set(weight, 0.0).unwrap();
    assert_eq!(*instance.update(0.02), hair().rest_pose());
}
