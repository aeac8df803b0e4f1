//! Each kind of node against the call that it wraps, and the graph's errors and state.

use flexor::graph::{
    FoldShapeInputs, GoalInputs, Graph, GraphBuilder, GroundingInputs, Instance, Node, Playback,
};
use flexor::ik::{
    Aim, AimAxes, Body, BodyScratch, Ccd, Chain, DampedChain, Fabrik, Fold, FoldShape, Goal,
    Grounding, GroundingFrame, GroundingState, Hit, Outcome, Probe, TwoBone,
};
use flexor::{
    Bone, BoneMask, Clip, Curve, InterleavedPose, Interpolation, Layout, ModelPose, Pose,
    PoseWrite, Quat, Skeleton, Track, TurnLimit, TurnLimitState, Vec3, add_layer, add_layer_masked,
    blend, blend_masked, make_additive,
};

use crate::figures::*;
use crate::harness::*;

const FRAME: f32 = 1.0 / 64.0;
const SPINE: Bone = Bone::new(9);
const HEAD: Bone = Bone::new(11);

/// Turns the spine about X, by one radian a second for one second.
fn bow() -> Clip {
    let mut track = Track::new(SPINE);
    let keys = vec![Quat::IDENTITY, Quat::from_rotation_x(1.0)];
    track.rotation = Curve::new(Interpolation::Linear, [0.0, 1.0], keys).ok();
    Clip::new("bow", vec![track])
}

fn ground(probe: Probe) -> Option<Hit> {
    Some(Hit::new(probe.origin.with_y(probe.origin.x - probe.origin.z * 0.2), [0.1, 1.0, 0.2]))
}

/// One of everything, to run directly and as a graph.
struct Parts {
    skeleton: Skeleton,
    clip: Clip,
    mask: BoneMask,
    two_bone: TwoBone,
    fold: Fold,
    aim: Aim,
    chains: (Ccd, Fabrik, DampedChain),
    body: Body,
    grounding: Grounding,
    limit: TurnLimit,
}

/// What the program gives on one frame.
struct Inputs {
    weight: f32,
    points: [Vec3; 3],
    rotation: Quat,
    pose: Pose,
}

impl Inputs {
    fn random(skeleton: &Skeleton, random: &mut Random) -> Self {
        let mut pose = skeleton.rest_pose();
        pose.iter_mut().for_each(|local| local.rotation = random.rotation(0.3));
        let centres = [[0.1, 0.3, 0.1], [-0.1, 0.3, 0.2], [0.0, 1.5, 0.2]];
        let points = centres.map(|centre| Vec3::from(centre) + random.direction() * 0.15);
        Self { weight: random.between(-0.2, 1.2), points, rotation: random.rotation(1.0), pose }
    }

    fn give(&self, instance: &mut Instance) {
        let graph = instance.graph().clone();
        instance.set(graph.parameter("weight").unwrap(), self.weight).unwrap();
        instance.set(graph.parameter("rotation").unwrap(), self.rotation).unwrap();
        instance.set_pose(graph.parameter("pose").unwrap(), &self.pose).unwrap();
        for (name, point) in ["left", "right", "top"].into_iter().zip(self.points) {
            instance.set(graph.parameter(name).unwrap(), point).unwrap();
        }
    }
}

type Kept = (Pose, BodyScratch, GroundingState, TurnLimitState);

impl Parts {
    fn new() -> Self {
        let skeleton = biped();
        let chain = Chain::new(&skeleton, [9, 10, 11].map(Bone::new)).unwrap();
        let body = Body::builder(&skeleton, Bone::new(0)).effector(Bone::new(3)).effector(HEAD);
        Self {
            clip: bow(),
            mask: BoneMask::none(&skeleton).with_subtree(SPINE, 0.7).unwrap(),
            two_bone: biped_leg(&skeleton, 1),
            fold: quadruped_leg(&skeleton, 5),
            aim: Aim::new(&skeleton, HEAD, AimAxes::local(Vec3::Z, Vec3::Y)).unwrap(),
            chains: (Ccd::new(chain.clone()), Fabrik::new(chain.clone()), DampedChain::new(chain)),
            body: body.build().unwrap(),
            grounding: biped_grounding(&skeleton),
            limit: TurnLimit::new(&skeleton, &[SPINE, HEAD], 9.0).unwrap(),
            skeleton,
        }
    }

    fn graph(&self) -> Graph {
        let mut it = GraphBuilder::new(&self.skeleton);
        let weight = it.float("weight", 1.0);
        let rotation = it.rotation("rotation", Quat::IDENTITY);
        let [left, right, top] = ["left", "right", "top"].map(|name| it.vector(name, Vec3::ZERO));
        let given = it.pose("pose");
        let given = it.input("input", given);
        let rest = it.rest("rest");
        let clip = it.clip("clip", self.clip.clone(), Playback::looping());
        let layer = it.difference("difference", given, rest);
        let pose = it.blend("blend", clip, given, weight);
        let pose = it.blend_masked("mask", pose, clip, weight, self.mask.clone());
        let pose = it.additive("additive", pose, layer, 0.5);
        let pose = it.additive_masked("masked additive", pose, layer, weight, self.mask.clone());

        let [to_left, to_right, to_top] = [left, right, top].map(GoalInputs::at);
        let full = to_left.with_rotation(rotation).with_pole(top).with_twist(0.2);
        let full = full.with_weight(0.9).with_rotation_weight(0.8).with_pole_weight(weight);
        let pose = it.body("body", pose, self.body.clone(), &[to_left, to_top]);
        let pose = it.two_bone("two-bone", pose, self.two_bone.clone(), full);
        let pose = it.fold("fold", pose, self.fold.clone(), to_left);
        let shape = FoldShapeInputs::default().with_pitch(weight).with_bow(0.1).with_twist(0.3);
        let pose = it.fold_shaped("shaped", pose, self.fold.clone(), to_right, shape);
        let pose = it.ccd("ccd", pose, self.chains.0.clone(), to_left.with_weight(0.2));
        let pose = it.fabrik("fabrik", pose, self.chains.1.clone(), to_right.with_weight(0.2));
        let pose = it.damped_chain("damped", pose, self.chains.2.clone(), to_top);
        let pose = it.aim("aim", pose, self.aim.clone(), to_left);
        let inputs = GroundingInputs::default().with_elevation(weight).with_weight(0.9);
        let pose = it.grounding("grounding", pose, self.grounding.clone(), inputs);
        let pose = it.turn_limit("limit", pose, self.limit.clone(), weight);
        it.build(pose).unwrap()
    }

    fn kept(&self) -> Kept {
        (
            self.skeleton.rest_pose(),
            self.body.scratch(),
            GroundingState::default(),
            self.limit.state(),
        )
    }

    /// The graph's work by direct calls. Returns the two-bone solver's outcome.
    fn run(
        &self,
        pose: &mut impl PoseWrite,
        time: f32,
        inputs: &Inputs,
        kept: &mut Kept,
    ) -> Outcome {
        let &Inputs { weight, points, rotation, .. } = inputs;
        let (other, scratch, feet, shown) = kept;
        other.copy_pose(self.skeleton.rest());
        self.clip.sample(time, other);
        pose.copy_pose(other);
        blend(pose, &inputs.pose, weight);
        blend_masked(pose, other, weight, &self.mask);
        other.copy_pose(&inputs.pose);
        make_additive(other, self.skeleton.rest());
        add_layer(pose, other, 0.5);
        add_layer_masked(pose, other, weight, &self.mask);

        let [to_left, to_right, to_top] = points.map(Goal::at);
        let full = to_left.with_rotation(rotation).with_pole(points[2]).with_twist(0.2);
        let full = full.with_weight(0.9).with_rotation_weight(0.8).with_pole_weight(weight);
        self.body.solve(pose, &[to_left, to_top], scratch);
        let outcome = self.two_bone.solve(pose, full);
        self.fold.solve(pose, to_left);
        let shape = FoldShape::default().with_pitch(weight).with_bow(0.1).with_twist(0.3);
        self.fold.solve_shaped(pose, to_right, shape);
        self.chains.0.solve(pose, to_left.with_weight(0.2));
        self.chains.1.solve(pose, to_right.with_weight(0.2));
        self.chains.2.solve(pose, to_top);
        self.aim.solve(pose, to_left);
        let frame = GroundingFrame::after(FRAME).with_elevation(weight).with_weight(0.9);
        self.grounding.solve(pose, feet, frame, ground);
        self.limit.apply(pose, shown, FRAME, weight);
        outcome
    }
}

#[test]
fn every_node_gives_the_bits_of_its_direct_call_and_no_frame_allocates() {
    let parts = Parts::new();
    let mut random = Random::new(6);
    let graph = parts.graph();
    let mut kept = parts.kept();
    let mut direct = parts.skeleton.rest_pose();
    let mut instance = graph.instance().clone();
    let mut model = ModelPose::rest(&parts.skeleton);
    let mut floats = vec![0.0; 10 * direct.len()];
    for frame in 1..100 {
        let inputs = Inputs::random(&parts.skeleton, &mut random);
        let counted = allocation_counter::measure(|| {
            inputs.give(&mut instance);
            model.update(&parts.skeleton, instance.update_with_ground(FRAME, ground));
            let mut view = InterleavedPose::new(&mut floats[..], Layout::TRS).unwrap();
            let outcome = parts.run(&mut view, (frame % 64) as f32 * FRAME, &inputs, &mut kept);
            assert_eq!(instance.outcome(graph.node("two-bone").unwrap()), Some(outcome));
            direct.copy_pose(&view);
        });
        assert_eq!(counted.count_total, 0, "frame {frame} allocated");
        assert_eq!(bits(instance.pose()), bits(&direct), "frame {frame}");
    }
}

#[test]
fn a_cloned_instance_carries_on_alike_on_another_thread() {
    let parts = Parts::new();
    let play = |instance: &mut Instance, seed| {
        let mut random = Random::new(seed);
        for _ in 0..5 {
            Inputs::random(&parts.skeleton, &mut random).give(instance);
            instance.update_with_ground(FRAME, ground);
        }
        bits(instance.pose())
    };
    let mut instance = parts.graph().instance();
    play(&mut instance, 1);
    let mut saved = instance.clone();
    let mut forgetful = instance.clone();
    forgetful.reset();
    let expected = play(&mut instance, 2);
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| play(&mut saved, 2)).join().unwrap()),
        expected
    );
    assert_ne!(play(&mut forgetful, 2), expected);
}

#[test]
fn no_input_however_wild_puts_nan_in_the_pose() {
    let parts = Parts::new();
    let mut random = Random::new(7);
    let wild = [0.0, -0.0, 1e-30, 1e-12, -1.0, 1e6, 1e14, -1e25, f32::MAX, f32::INFINITY, f32::NAN];
    let graph = parts.graph();
    let mut kept = parts.kept();
    let mut direct = parts.skeleton.rest_pose();
    let mut instance = graph.instance();
    for case in 0..3000 {
        let mut inputs = Inputs::random(&parts.skeleton, &mut random);
        let mut pick = |count: usize| random.between(0.0, count as f32) as usize % count;
        let value = wild[pick(wild.len())];
        let local = &mut inputs.pose[pick(direct.len())];
        match pick(8) {
            0 => inputs.weight = value,
            1 => inputs.points[pick(3)][pick(3)] = value,
            2 => inputs.points[pick(3)] = Vec3::splat(value),
            3 => inputs.rotation *= value,
            4 => local.translation *= value,
            5 => local.rotation *= value,
            6 => local.scale[pick(3)] = value,
            _ => local.scale *= value,
        }
        _ = instance.set(graph.parameter("weight").unwrap(), inputs.weight);
        _ = instance.set(graph.parameter("left").unwrap(), inputs.points[0]);
        _ = instance.set_pose(graph.parameter("pose").unwrap(), &inputs.pose);
        let pose = instance.update_with_ground(wild[pick(wild.len())], ground);
        assert!(pose.iter().all(|local| local.is_finite()), "case {case}, {value}: {pose:?}");
        parts.run(&mut direct, value, &inputs, &mut kept);
        assert!(direct.iter().all(|local| local.is_finite()), "case {case}, {value}: {direct:?}");
    }
}

#[test]
fn a_goal_that_follows_a_bone_has_no_lag() {
    let grip = Vec3::new(0.1, -0.6, 0.2);
    for variant in variants(&biped()) {
        let skeleton = &variant.skeleton;
        let held = ModelPose::rest(skeleton)[SPINE].inverse();
        let held = held.transform_point3(variant.point(Vec3::new(0.0, 1.2, 0.0) + grip));
        let mut builder = GraphBuilder::new(skeleton);
        let rest = builder.rest("rest");
        let target = builder.vector("target", Vec3::ZERO);
        let axes = AimAxes::at_rest(variant.direction(Vec3::Z), variant.direction(Vec3::Y));
        let turned = builder.aim(
            "turn",
            rest,
            Aim::new(skeleton, SPINE, axes).unwrap(),
            GoalInputs::at(target),
        );
        let goal = GoalInputs::at(held).relative_to(SPINE);
        let output = builder.two_bone("hold", turned, biped_leg(skeleton, 1), goal);
        let mut instance = builder.build(output).unwrap().instance();
        for angle in [0.5, -0.8] {
            let turn = Quat::from_rotation_y(angle);
            let spine = Vec3::new(0.0, 1.2, 0.0);
            instance.set(target, variant.point(spine + turn * Vec3::Z)).unwrap();
            assert_near(variant.positions(instance.update(FRAME))[3], spine + turn * grip, 1e-4);
        }
    }
}

#[test]
fn clips_loop_hold_reverse_and_seek() {
    let angles = |playback: fn(Playback) -> Playback, start: Playback, steps: &[(f32, f32)]| {
        let mut builder = GraphBuilder::new(&biped());
        let speed = builder.float("speed", 1.0);
        let node = builder.clip("bow", bow(), playback(start.with_speed(speed)));
        let mut instance = builder.build(node).unwrap().instance();
        instance.seek(node, 0.1).unwrap();
        assert_eq!(instance.seek(node, f32::NAN), Err(flexor::Refused::BadNumber));
        let tenths = |&(now, seconds): &(f32, f32)| {
            instance.set(speed, now).unwrap();
            (instance.update(seconds)[SPINE].rotation.to_scaled_axis().x * 10.0).round()
        };
        steps.iter().map(tenths).collect::<Vec<_>>()
    };
    let steps = [(1.0, 0.4), (2.0, 0.4), (1.0, f32::NAN), (-1.0, 0.4)];
    assert_eq!(angles(|it| it, Playback::looping(), &steps), [5.0, 3.0, 3.0, 9.0]);
    assert_eq!(angles(|it| it, Playback::once(), &steps), [5.0, 10.0, 10.0, 6.0]);
    assert_eq!(angles(|it| it.with_offset(0.2), Playback::looping(), &steps), [7.0, 5.0, 5.0, 1.0]);
    assert_eq!(angles(|_| Playback::at(0.3), Playback::once(), &steps), [4.0; 4]);
}

#[test]
fn a_node_may_be_read_many_times_or_never() {
    let figure = biped();
    let mut random = Random::new(8);
    for _ in 0..50 {
        let mut builder = GraphBuilder::new(&figure);
        let mut nodes = Vec::<(Node, Pose)>::new();
        for index in 0..14 {
            let name = index.to_string();
            let value = random.between(0.0, 1.0);
            if index < 2 || value < 0.2 {
                let mut pose = figure.rest_pose();
                bow().sample(value, &mut pose);
                nodes.push((builder.clip(&name, bow(), Playback::at(value)), pose));
            } else {
                let mut any = || nodes[random.between(0.0, index as f32) as usize % index].clone();
                let (from, mut pose) = any();
                let (to, other) = any();
                blend(&mut pose, &other, value);
                nodes.push((builder.blend(&name, from, to, value), pose));
            }
        }
        let (output, expected) = &nodes[12];
        assert_eq!(builder.build(*output).unwrap().instance().update(FRAME), expected);
    }
}

#[test]
fn faults_are_reported_by_name() {
    let mut other = GraphBuilder::new(&biped());
    let foreign_node = other.rest("rest");
    let foreign_float = other.float("weight", 1.0);
    let goal = GoalInputs::at(Vec3::ZERO);
    let fault = |add: &dyn Fn(&mut GraphBuilder, Node) -> Node| {
        let mut builder = GraphBuilder::new(&leg());
        let rest = builder.rest("rest");
        let output = add(&mut builder, rest);
        builder.build(output).unwrap_err().to_string()
    };
    let solver = || biped_leg(&leg(), 0);
    let body = || Body::builder(&leg(), Bone::new(0)).effector(Bone::new(2)).build().unwrap();
    for (message, expected) in [
        (fault(&|it, _| it.rest("rest")), "node `rest` is declared twice"),
        (fault(&|_, _| foreign_node), "the output node belongs to another graph"),
        (
            fault(&|it, rest| it.blend("a", rest, foreign_node, 0.5)),
            "node `a`: an input belongs to",
        ),
        (
            fault(&|it, rest| it.blend("a", rest, rest, foreign_float)),
            "node `a`: the weight belongs",
        ),
        (
            fault(&|it, rest| it.blend("a", rest, rest, f32::NAN)),
            "node `a`: the weight is not finite",
        ),
        (
            fault(&|it, _| it.clip("a", bow(), Playback::once())),
            "node `a`: a bone of clip `bow` is bone 9",
        ),
        (
            fault(&|it, rest| it.two_bone("a", rest, biped_leg(&biped(), 1), goal)),
            "node `a`: the solver was",
        ),
        (
            fault(&|it, rest| it.two_bone("a", rest, solver(), goal.relative_to(HEAD))),
            "node `a`: the goal's space",
        ),
        (
            fault(&|it, rest| it.body("a", rest, body(), &[])),
            "node `a`: the body has 0 goals, but needs 1",
        ),
    ] {
        assert!(message.starts_with(expected), "{message}");
    }

    let graph = Parts::new().graph();
    let wrong_type = graph.parameter::<Vec3>("weight").unwrap_err();
    assert_eq!(wrong_type.to_string(), "parameter `weight` is a float, not a vector");
    let mut instance = graph.instance();
    let weight = graph.parameter("weight").unwrap();
    assert_eq!(instance.set(foreign_float, 0.5), Err(flexor::Refused::Mismatch));
    assert_eq!(instance.set(weight, f32::NAN), Err(flexor::Refused::BadNumber));
    assert_eq!((instance.get(weight), instance.outcome(foreign_node)), (Some(1.0), None));
}

#[test]
fn an_instance_tells_each_effectors_miss_and_where_the_pelvis_went() {
    let figure = biped();
    let rest = ModelPose::rest(&figure);
    let ankles = [3, 7].map(Bone::new);
    let body = Body::builder(&figure, Bone::new(0)).stiffness(Bone::new(0), 1.0);
    let body = body.effector(ankles[0]).effector(ankles[1]).build().unwrap();
    let mut builder = GraphBuilder::new(&figure);
    let goal = builder.vector("goal", Vec3::ZERO);
    let input = builder.rest("rest");
    let feet = builder.grounding("feet", input, biped_grounding(&figure), Default::default());
    let goals = [GoalInputs::at(rest.position(ankles[0])), GoalInputs::at(goal)];
    let reach = builder.body("reach", feet, body, &goals);
    let mut instance = builder.build(reach).unwrap().instance();

    instance.set(goal, [-0.1, -1.0, 0.0]).unwrap();
    let sunken = |probe: Probe| Some(Hit::new(probe.origin.with_y(-0.1), Vec3::Y));
    let model = ModelPose::new(&figure, instance.update_with_ground(FRAME, sunken));
    let expected = [rest.position(ankles[0]), Vec3::new(-0.1, -1.0, 0.0)];
    let misses = instance.misses(reach).unwrap();
    for foot in 0..2 {
        assert!(
            (misses[foot] - model.position(ankles[foot]).distance(expected[foot])).abs() < 1e-5
        );
    }
    assert!(misses[0] < 0.05 && misses[1] > 0.9, "{misses:?}");
    assert!((instance.grounding_state(feet).unwrap().pelvis_offset() + 0.1).abs() < 1e-6);
    assert!(instance.misses(feet).is_none() && instance.grounding_state(reach).is_none());
}
