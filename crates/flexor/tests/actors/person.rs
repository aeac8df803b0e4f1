//! A pack whose clips are made from geometry, so that what they should give is known.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::actor::Actor;
use flexor::anatomy::{Anatomy, BodyPart, ChainAnatomy, Role, Side, SoleAnatomy};
use flexor::ik::{Goal, Hit, Limits, Probe, TwoBone};
use flexor::pack::{Animation, Contact, Event, Morph, Pack, RootMotion};
use flexor::ragdoll::{BodyState, RagdollBody, RagdollDescription, RagdollJoint, Shape};
use flexor::spring::{JointSettings, SpringChain, SpringDescription};
use flexor::{
    Bone, Curve, Interpolation, ModelPose, PackedClip, Pose, PoseRecorder, Quat, Skeleton, Skin,
    Transform, Vec3,
};

use crate::harness::figure;

pub(super) const FRAME: f32 = 1.0 / 64.0;
pub(super) const PELVIS: Bone = Bone::new(1);
pub(super) const ANKLES: [Bone; 2] = [Bone::new(4), Bone::new(7)];
pub(super) const SPINE: Bone = Bone::new(8);
pub(super) const CHEST: Bone = Bone::new(9);
pub(super) const HEAD: Bone = Bone::new(11);
pub(super) const WRISTS: [Bone; 2] = [Bone::new(14), Bone::new(17)];
pub(super) const HAIR: Bone = Bone::new(18);
pub(super) const ANKLE_HEIGHT: f32 = 0.08;
pub(super) const WALK_SPEED: f32 = 1.0;
pub(super) const RUN_SPEED: f32 = 2.0;
/// How high the pelvis is when the figure lies on its back.
pub(super) const LYING_HEIGHT: f32 = 0.1;

pub(super) fn skeleton() -> Skeleton {
    figure(&[
        ("root", None, [0.0, 0.0, 0.0]),
        ("pelvis", Some(0), [0.0, 0.9, 0.0]),
        ("hip.L", Some(1), [0.1, 0.85, 0.0]),
        ("knee.L", Some(2), [0.1, 0.47, 0.22]),
        ("ankle.L", Some(3), [0.1, ANKLE_HEIGHT, 0.0]),
        ("hip.R", Some(1), [-0.1, 0.85, 0.0]),
        ("knee.R", Some(5), [-0.1, 0.47, 0.22]),
        ("ankle.R", Some(6), [-0.1, ANKLE_HEIGHT, 0.0]),
        ("spine", Some(1), [0.0, 1.05, 0.0]),
        ("chest", Some(8), [0.0, 1.25, 0.0]),
        ("neck", Some(9), [0.0, 1.45, 0.0]),
        ("head", Some(10), [0.0, 1.55, 0.0]),
        ("shoulder.L", Some(9), [0.2, 1.4, 0.0]),
        ("elbow.L", Some(12), [0.45, 1.4, -0.05]),
        ("wrist.L", Some(13), [0.7, 1.4, 0.0]),
        ("shoulder.R", Some(9), [-0.2, 1.4, 0.0]),
        ("elbow.R", Some(15), [-0.45, 1.4, -0.05]),
        ("wrist.R", Some(16), [-0.7, 1.4, 0.0]),
        ("hair", Some(11), [0.0, 1.65, -0.1]),
        ("hair tip", Some(18), [0.0, 1.5, -0.15]),
    ])
}

/// `point` takes a point of the plain figure into this skeleton's model space.
pub(super) fn anatomy(skeleton: &Skeleton, point: impl Fn([f32; 3]) -> Vec3) -> Anatomy {
    let origin = point([0.0; 3]);
    let up = (point([0.0, 1.0, 0.0]) - origin).normalize();
    let mut anatomy = Anatomy::new(up, point([0.0, 0.0, 1.0]) - origin)
        .unwrap()
        .with_floor(origin.dot(up))
        .with_hips(PELVIS)
        .with_head(HEAD)
        .with_chain(ChainAnatomy::new(BodyPart::new(Role::Spine), &[SPINE, CHEST]))
        .with_chain(ChainAnatomy::new(BodyPart::new(Role::Neck), &[Bone::new(10)]));
    for (side, x, hip, shoulder) in [(Side::Left, 0.1, 2, 12), (Side::Right, -0.1, 5, 15)] {
        let measure = |role, top: usize| {
            let bones = [top, top + 1, top + 2].map(Bone::new);
            anatomy.measure_limb(skeleton, BodyPart::new(role).with_side(side), &bones).unwrap()
        };
        let sole = SoleAnatomy::new(point([x, 0.0, -0.05]), point([x, 0.0, 0.15]));
        let leg = measure(Role::Leg, hip).with_sole(sole);
        let arm = measure(Role::Arm, shoulder);
        anatomy = anatomy.with_limb(leg).with_limb(arm);
    }
    anatomy
}

/// A clip whose pose at each fraction of its length is what `pose_at` makes of the rest pose.
fn animation(name: &str, seconds: f32, pose_at: impl Fn(f32, &mut Pose)) -> Animation {
    let skeleton = skeleton();
    let frames = (seconds * 80.0).round() as usize;
    let mut recorder = PoseRecorder::new(&skeleton);
    for frame in 0..=frames {
        let mut pose = skeleton.rest_pose();
        pose_at(frame as f32 / frames as f32, &mut pose);
        recorder.record(&pose);
    }
    Animation::new(PackedClip::new(&recorder.into_clip(name, 80.0).unwrap(), &skeleton).unwrap())
}

/// Each foot is down for half of a stride. The left one lands `landing` of the way into each.
fn gait(name: &str, speed: f32, stride_seconds: f32, strides: usize, landing: f32) -> Animation {
    let seconds = stride_seconds * strides as f32;
    let step = 0.5 * speed * stride_seconds;
    let skeleton = skeleton();
    let legs = [2, 5].map(|hip| TwoBone::new(&skeleton, [hip, hip + 1, hip + 2].map(Bone::new)));
    let mut animation = animation(name, seconds, |fraction, pose| {
        for (leg, (x, delay)) in legs.iter().zip([(0.1, 0.0), (-0.1, 0.5)]) {
            let phase = (fraction * strides as f32 - landing - delay).rem_euclid(1.0);
            let ahead = step * ((2.0 * phase - 1.0).abs() - 0.5);
            let lift = 0.1 * (-(2.0 * PI * phase).sin()).max(0.0);
            let goal = Goal::at([x, ANKLE_HEIGHT + lift, ahead]).with_rotation(Quat::IDENTITY);
            assert!(leg.as_ref().unwrap().solve(pose, goal).reached());
        }
    });
    for half_stride in 0..2 * strides {
        let start = ((landing + 0.5 * half_stride as f32) * stride_seconds) % seconds;
        let is_left = half_stride % 2 == 0;
        let limb = if is_left { 0 } else { 2 };
        animation = animation
            .with_contact(Contact::new(limb, start, start + 0.5 * stride_seconds))
            .with_event(Event::new(start, if is_left { "left" } else { "right" }));
    }
    animation
        .with_looping(true)
        .with_root_motion(RootMotion::steady(Vec3::Z * speed, seconds).unwrap())
}

fn ragdoll() -> RagdollDescription {
    let rest = ModelPose::rest(&skeleton());
    let mut description = RagdollDescription::default();
    for (bone, end, parent) in [(1, 9, None), (9, 11, Some(1)), (2, 4, Some(1)), (5, 7, Some(1))] {
        let [start, end] = [bone, end].map(|index| rest.position(Bone::new(index)));
        let shape = Shape::capsule(start, end, LYING_HEIGHT);
        description = description.with_body(RagdollBody::new(bone, 15.0).with_shape(shape));
        if let Some(parent) = parent {
            let limits = Limits::hinge([1.0, 0.0, 0.0], -2.0, 2.0);
            description = description.with_joint(RagdollJoint::new(parent, bone, limits));
        }
    }
    description
}

/// `Bow` and `Arch` hold the spine at 1 and -1 radians about X. `Twist` turns the chest about Y, at a
/// radian a second, and `Circle` goes round a quarter of a circle of radius 1 in a second.
pub(super) fn pack() -> Pack {
    let skeleton = skeleton();
    let bend = |name, angle: f32| {
        animation(name, 1.0, move |_, pose| pose[SPINE].rotation = Quat::from_rotation_x(angle))
    };
    let smile = Curve::new(Interpolation::Linear, [0.0, 1.0], vec![0.2, 1.0]).unwrap();
    let twist =
        animation("Twist", 1.0, |at, pose| pose[CHEST].rotation = Quat::from_rotation_y(at));
    let events = [(0.0, "start"), (0.5, "middle"), (1.0, "end")];
    let twist =
        events.into_iter().fold(twist, |clip, (at, name)| clip.with_event(Event::new(at, name)));

    let times: Vec<f32> = (0..=64).map(|key| key as f32 / 64.0).collect();
    let turns: Vec<Quat> = times.iter().map(|at| Quat::from_rotation_y(at * FRAC_PI_2)).collect();
    let points = turns.iter().map(|&turn| Vec3::X - turn * Vec3::X).collect();
    let circle = RootMotion::new(
        Curve::new(Interpolation::Linear, times.clone(), points).unwrap(),
        Curve::new(Interpolation::Linear, times, turns).unwrap(),
    );

    // It lies on its back for a second, and then rises stiffly about its heels.
    let rise = animation("Rise", 2.0, |fraction, pose| {
        let lying = 1.0 - (2.0 * fraction - 1.0).max(0.0);
        let lean = Quat::from_rotation_x(-FRAC_PI_2 * lying);
        pose[PELVIS].rotation = lean;
        pose[PELVIS].translation = lean * pose[PELVIS].translation + Vec3::Y * LYING_HEIGHT * lying;
    });

    let joints: Vec<Bone> = skeleton.bones().rev().collect();
    let rest = ModelPose::rest(&skeleton);
    let inverse_binds = joints.iter().map(|&joint| rest[joint].inverse()).collect();
    let hair = SpringChain::new([18, 19], JointSettings::default());
    let pack = Pack::new(skeleton.clone(), anatomy(&skeleton, Vec3::from)).unwrap();
    let pack = pack.with_skin(Skin::new(&skeleton, joints, inverse_binds).unwrap()).unwrap();
    let pack = pack.with_springs(SpringDescription::default().with_chain(hair)).unwrap();
    let pack = pack.with_ragdoll(ragdoll()).unwrap();
    let pack = pack.with_morph(Morph::new("smile", HEAD, 0).with_weight(0.1)).unwrap();
    let animations = [
        animation("Idle", 1.0, |_, _| ()).with_looping(true),
        gait("Walk", WALK_SPEED, 1.0, 1, 0.0),
        // Its feet are out of step with the walk's, and it has two strides.
        gait("Run", RUN_SPEED, 0.6, 2, 0.4),
        bend("Bow", 1.0).with_looping(true),
        bend("Arch", -1.0).with_looping(true),
        twist.with_morph_curve(0, smile),
        animation("Circle", 1.0, |_, _| ()).with_looping(true).with_root_motion(circle),
        rise,
    ];
    animations.into_iter().fold(pack, |pack, animation| pack.with_animation(animation).unwrap())
}

pub(super) fn walker() -> Actor {
    Actor::new(&pack()).with_gaits("move", &["Run", "Idle", "Walk"]).unwrap()
}

pub(super) fn no_ground(_: Probe) -> Option<Hit> {
    None
}

/// The plane through the origin that has this normal.
pub(super) fn plane(normal: Vec3) -> impl Fn(Probe) -> Option<Hit> + Copy {
    move |ray| {
        let distance = -ray.origin.dot(normal) / ray.direction.dot(normal);
        let hit = Hit::new(ray.origin + ray.direction * distance, normal);
        (0.0..=ray.length).contains(&distance).then_some(hit)
    }
}

pub(super) fn run_for(actor: &mut Actor, seconds: f32, ground: impl Fn(Probe) -> Option<Hit>) {
    (0..(seconds / FRAME).round() as usize).for_each(|_| actor.update(FRAME, &ground));
}

pub(super) fn in_world(actor: &Actor, bone: Bone) -> Vec3 {
    actor.placement().to_matrix().transform_point3(actor.model().position(bone))
}

/// A bone's local rotation, as its axis times its angle.
pub(super) fn bend(pose: &Pose, bone: Bone) -> Vec3 {
    let rotation = pose[bone].rotation;
    (rotation * rotation.w.signum()).to_scaled_axis()
}

/// The bodies of the rest pose, moved as one.
pub(super) fn rigid_bodies(pack: &Pack, moved: Transform) -> Vec<BodyState> {
    let origins = pack.ragdoll().unwrap().origins();
    let body = |origin| BodyState::new(moved.to_matrix().transform_point3(origin), moved.rotation);
    origins.map(body).collect()
}
