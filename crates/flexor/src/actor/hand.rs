//! Putting a hand on a point or a prop.
//!
//! A hand's *grip* is a frame in the hollow of its palm. Y runs through the fist and out on the
//! thumb's side, as a sword's blade does, and Z points along the fingers.

use glam::{Mat3, Quat, Vec3};

use super::world::{Placement, is_usable_point};
use crate::anatomy::{Anatomy, LimbAnatomy, Place, Role, Side};
use crate::easing::Fader;
use crate::ik::{Goal, LimbSolver, Outcome, Status};
use crate::model::rotation_of;
use crate::transform::unit_rotation;
use crate::{Bone, Error, ModelPose, PoseRead, PoseWrite, Refused, Skeleton, Transform};

/// Moving the wrist turns the hand, which moves the palm. This many solves settle that.
const PASSES: usize = 3;
/// A hand that follows the other straightens its arm to at most this fraction of its length.
const FOLLOWING_REACH: f32 = 0.97;
/// A held prop is brought nearer at most this many times in a frame.
const PULLS: usize = 4;
/// It is near enough within this fraction of the arm's length.
const NEAR_ENOUGH: f32 = 1e-3;
/// With no fingers to measure, the grip is this far along the hand, as fractions of the forearm.
const PALM_LENGTHS: [f32; 2] = [0.3, 0.65];
/// The grip is this far off the hand's bone, as a fraction of its distance from the wrist.
const PALM_DEPTH: f32 = 0.3;

/// Where a hand is to be. Each kind places its [grip](super::Actor::grip). Lengths are the world's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    target: Target,
    weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Point(Vec3),
    Grip(Transform),
    Handle(f32),
    HeldProp(Transform),
}

impl Reach {
    /// The palm on a point of the world. The wrist keeps the bend that the animation gives it.
    pub fn at(point: impl Into<Vec3>) -> Self {
        Self { target: Target::Point(point.into()), weight: 1.0 }
    }

    /// The grip on a frame of the world, such as a lever's or a rail's. Its scale is not used.
    pub fn on(grip: Transform) -> Self {
        Self { target: Target::Grip(grip), weight: 1.0 }
    }

    /// The fist round the handle that the other hand holds, this far along it. A sword's pommel is
    /// on the negative side. The hand is free to turn about the handle.
    ///
    /// Where that is too far to reach, the other hand brings the handle nearer.
    pub fn on_handle(distance: f32) -> Self {
        Self { target: Target::Handle(distance), weight: 1.0 }
    }

    /// The grip on a frame that is given in the other hand's grip, such as a rifle's fore-end.
    ///
    /// Where that is too far to reach, the other hand brings the prop nearer.
    pub fn on_held_prop(grip: Transform) -> Self {
        Self { target: Target::HeldProp(grip), weight: 1.0 }
    }

    /// How far the hand goes from where the animation has it, from 0 to 1 (the default).
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// The same with a unit rotation, and a weight within its range.
    pub(super) fn checked(self) -> Result<Self, Refused> {
        let frame = |given: Transform| {
            let rotation = unit_rotation(given.rotation)?;
            is_usable_point(given.translation).then(|| given.with_rotation(rotation))
        };
        let target = match self.target {
            Target::Point(point) => is_usable_point(point).then_some(self.target),
            Target::Handle(distance) => is_usable_point(Vec3::Y * distance).then_some(self.target),
            Target::Grip(grip) => frame(grip).map(Target::Grip),
            Target::HeldProp(grip) => frame(grip).map(Target::HeldProp),
        };
        let target = target.filter(|_| self.weight.is_finite()).ok_or(Refused::BadNumber)?;
        Ok(Self { target, weight: self.weight.clamp(0.0, 1.0) })
    }

    pub(super) fn follows_other_hand(&self) -> bool {
        matches!(self.target, Target::Handle(_) | Target::HeldProp(_))
    }
}

/// What one hand of one actor is doing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HandState {
    pub(super) wanted: Option<Reach>,
    /// The reach that shows. It fades out before one of another kind fades in.
    shown: Option<Reach>,
    fader: Fader,
    pub(super) outcome: Option<Outcome>,
}

impl HandState {
    pub(super) fn advance(&mut self, seconds: f32, fade: f32) {
        let kind = |reach: Option<Reach>| reach.map(|reach| std::mem::discriminant(&reach.target));
        if kind(self.wanted) == kind(self.shown) || self.fader.weight() <= 0.0 || fade <= 0.0 {
            self.shown = self.wanted;
        }
        self.fader.advance(self.wanted.is_some() && self.shown == self.wanted, seconds, fade);
    }

    /// The reach that shows, with all its weights multiplied, unless they come to nothing.
    fn showing(&self, strength: f32) -> Option<Reach> {
        let reach = self.shown?;
        let weight = reach.weight * self.fader.weight() * strength;
        (weight > 0.0).then_some(reach.with_weight(weight))
    }
}

/// An arm's solver, and where its grip is.
#[derive(Clone, Debug)]
pub(super) struct Arm {
    solver: LimbSolver,
    shoulder: Bone,
    /// The hand, or the last joint of an arm that has none.
    hand: Bone,
    /// The end that the solver places, in that bone's space.
    wrist: Vec3,
    /// The bone that the grip moves with: the hand, or one below it.
    palm_bone: Bone,
    /// The grip's position and rotation in that bone's space.
    palm: Vec3,
    grip_rotation: Quat,
    length: f32,
}

/// Where a grip is to be, in model space.
#[derive(Clone, Copy)]
struct GripGoal {
    position: Vec3,
    facing: Facing,
}

/// A hand as the animation has it. Every solve of a frame starts from this.
#[derive(Clone, Copy)]
struct AnimatedHand {
    /// In model space.
    grip: Transform,
    /// The hand's local rotation.
    wrist: Quat,
}

#[derive(Clone, Copy)]
enum Facing {
    Free,
    /// Its Y axis is along this.
    Along(Vec3),
    Fixed(Quat),
}

impl Arm {
    pub(super) fn new(
        skeleton: &Skeleton,
        anatomy: &Anatomy,
        limb: &LimbAnatomy,
    ) -> Result<Self, Error> {
        let solver = LimbSolver::from_anatomy(skeleton, anatomy, limb)?;
        let rest = ModelPose::rest(skeleton);
        let hand = solver.last_bone();
        let joints = limb.joints.iter().map(|joint| rest.position(joint.bone));
        let points: Vec<Vec3> = joints.chain([limb.end]).collect();
        let grip = measure_grip(skeleton, &rest, anatomy, limb);
        let arm = Self {
            solver,
            shoulder: limb.bones().next().unwrap_or(hand),
            hand,
            wrist: match limb.end_bone {
                Some(_) => Vec3::ZERO,
                None => rest[hand].inverse().transform_point3(limb.end),
            },
            palm_bone: palm_bone(skeleton, &rest, anatomy, hand, grip),
            palm: Vec3::ZERO,
            grip_rotation: Quat::IDENTITY,
            length: points.windows(2).map(|pair| pair[0].distance(pair[1])).sum(),
        };
        arm.with_grip(skeleton, grip)
    }

    /// `grip` is in model space at rest.
    pub(super) fn with_grip(self, skeleton: &Skeleton, grip: Transform) -> Result<Self, Error> {
        let at_rest = skeleton.model_matrix(skeleton.rest(), self.palm_bone);
        let palm = at_rest.inverse().transform_point3(grip.translation);
        let rotation = unit_rotation(grip.rotation).filter(|_| is_usable_point(palm));
        let rotation =
            rotation.ok_or_else(|| skeleton.invalid(self.hand, "grip", "is not finite"))?;
        Ok(Self { palm, grip_rotation: rotation_of(at_rest.matrix3).inverse() * rotation, ..self })
    }

    /// The grip in model space.
    pub(super) fn grip(&self, skeleton: &Skeleton, pose: &(impl PoseRead + ?Sized)) -> Transform {
        let palm = skeleton.model_matrix(pose, self.palm_bone);
        let rotation = (rotation_of(palm.matrix3) * self.grip_rotation).normalize();
        Transform::at(palm.transform_point3(self.palm)).with_rotation(rotation)
    }

    /// The solver's goal that puts the grip there, given how the hand is turned now.
    fn wrist_goal(
        &self,
        skeleton: &Skeleton,
        pose: &dyn PoseWrite,
        goal: GripGoal,
        weight: f32,
    ) -> Goal {
        let grip = self.grip(skeleton, pose);
        let rotation = match goal.facing {
            Facing::Free => grip.rotation,
            Facing::Fixed(rotation) => rotation,
            Facing::Along(axis) => {
                Quat::from_rotation_arc(grip.rotation * Vec3::Y, axis) * grip.rotation
            }
        };
        let turn = (grip.rotation.slerp(rotation, weight) * grip.rotation.inverse()).normalize();
        let hand = skeleton.model_matrix(pose, self.hand);
        let to_palm = turn * (grip.translation - hand.transform_point3(self.wrist));
        Goal::at(goal.position - to_palm).with_rotation(turn * rotation_of(hand.matrix3))
    }

    fn animated(&self, skeleton: &Skeleton, pose: &dyn PoseWrite) -> AnimatedHand {
        AnimatedHand { grip: self.grip(skeleton, pose), wrist: pose.local(self.hand).rotation }
    }

    /// The weight blends the goal and not the joints, so that the hand travels in a straight line.
    fn solve(
        &self,
        skeleton: &Skeleton,
        pose: &mut dyn PoseWrite,
        animated: AnimatedHand,
        goal: GripGoal,
        weight: f32,
    ) -> Outcome {
        let position = animated.grip.translation.lerp(goal.position, weight);
        let goal = GripGoal { position, ..goal };
        let has_hand = self.wrist == Vec3::ZERO;
        let mut solve_once = || {
            if has_hand {
                pose.set_rotation(self.hand, animated.wrist);
            }
            let wrist_goal = self.wrist_goal(skeleton, pose, goal, weight);
            self.solver.solve(pose, wrist_goal)
        };
        (1..PASSES).fold(solve_once(), |_, _| solve_once())
    }

    /// Puts the grip on a prop that `leader` holds, and has that arm bring the prop within reach.
    ///
    /// A hand that is free to turn about a handle does so as its arm swings there, and that moves the
    /// wrist. So the pull is measured again after each solve.
    fn follow(
        &self,
        skeleton: &Skeleton,
        pose: &mut dyn PoseWrite,
        leader: &Self,
        goal_on: impl Fn(Transform) -> GripGoal,
        weight: f32,
    ) -> Outcome {
        let animated = self.animated(skeleton, pose);
        let leading = leader.animated(skeleton, pose);
        let shoulder = Vec3::from(skeleton.model_matrix(pose, self.shoulder).translation);
        let mut goal = goal_on(leading.grip);
        // How far the prop moves at full weight.
        let mut pull = Vec3::ZERO;
        let mut shortfall = Vec3::ZERO;
        let mut outcome = Outcome::from(Status::Skipped);
        for round in 0..PULLS {
            let wrist = self.wrist_goal(skeleton, pose, goal, 1.0).position;
            let to_shoulder = shoulder - (wrist + pull * (1.0 - weight));
            let excess = to_shoulder - to_shoulder.clamp_length_max(FOLLOWING_REACH * self.length);
            // An arm also falls short if a clip has shrunk it, or if it cannot fold far enough.
            let step = if shortfall.length() > excess.length() { shortfall } else { excess };
            if round > 0 && step.length() <= NEAR_ENOUGH * self.length {
                break;
            }
            if step != Vec3::ZERO {
                pull += step;
                let position = leading.grip.translation + pull;
                let nearer = GripGoal { position, facing: Facing::Fixed(leading.grip.rotation) };
                leader.solve(skeleton, pose, leading, nearer, weight);
                goal = goal_on(leader.grip(skeleton, pose));
            }
            outcome = self.solve(skeleton, pose, animated, goal, weight);
            let wanted = animated.grip.translation.lerp(goal.position, weight);
            shortfall = self.grip(skeleton, pose).translation - wanted;
        }
        outcome
    }
}

/// Solves both arms, left then right, but a hand that follows the other goes last.
pub(super) fn solve_hands(
    skeleton: &Skeleton,
    arms: &[Option<Arm>; 2],
    hands: &mut [HandState; 2],
    pose: &mut dyn PoseWrite,
    placement: Placement,
    strength: f32,
) {
    let left_follows = hands[0].shown.is_some_and(|reach| reach.follows_other_hand());
    for side in if left_follows { [1, 0] } else { [0, 1] } {
        hands[side].outcome = None;
        let Some((arm, reach)) = arms[side].as_ref().zip(hands[side].showing(strength)) else {
            continue;
        };
        let leader = arms[1 - side].as_ref().filter(|_| reach.follows_other_hand());
        let goal_on = |held| grip_goal(reach.target, held, placement);
        let outcome = if let Some(leader) = leader {
            arm.follow(skeleton, pose, leader, goal_on, reach.weight)
        } else {
            let animated = arm.animated(skeleton, pose);
            arm.solve(skeleton, pose, animated, goal_on(Transform::IDENTITY), reach.weight)
        };
        hands[side].outcome = Some(Outcome { miss: outcome.miss * placement.scale, ..outcome });
    }
}

/// `held` is the other hand's grip, in model space.
fn grip_goal(target: Target, held: Transform, placement: Placement) -> GripGoal {
    let on_held = |offset: Vec3| held.translation + held.rotation * offset / placement.scale;
    match target {
        Target::Point(point) => {
            GripGoal { position: placement.model_point(point), facing: Facing::Free }
        }
        Target::Grip(grip) => GripGoal {
            position: placement.model_point(grip.translation),
            facing: Facing::Fixed(placement.rotation.inverse() * grip.rotation),
        },
        Target::Handle(distance) => GripGoal {
            position: on_held(Vec3::Y * distance),
            facing: Facing::Along(held.rotation * Vec3::Y),
        },
        Target::HeldProp(grip) => GripGoal {
            position: on_held(grip.translation),
            facing: Facing::Fixed(held.rotation * grip.rotation),
        },
    }
}

/// Some rigs have a wrist, then a hand, and then a socket for props. The grip goes with the last such
/// bone that is an only child, is no finger, and starts no further out than the grip.
fn palm_bone(
    skeleton: &Skeleton,
    rest: &ModelPose,
    anatomy: &Anatomy,
    hand: Bone,
    grip: Transform,
) -> Bone {
    let along = |point: Vec3| (point - rest.position(hand)).dot(grip.rotation * Vec3::Z);
    let is_in_palm = |child: Bone| {
        let is_finger = anatomy.chains_of(Role::Finger).any(|chain| chain.bones.contains(&child));
        !is_finger && along(rest.position(child)) < 1.1 * along(grip.translation)
    };
    let only_child = |&bone: &Bone| match *skeleton.children(bone) {
        [child] if is_in_palm(child) => Some(child),
        _ => None,
    };
    std::iter::successors(Some(hand), only_child).last().unwrap_or(hand)
}

/// The grip in model space at rest. Knuckles show it best. Without them, the hand is taken to go on
/// from the forearm with its thumb forward, as it does in a T-pose or an A-pose.
fn measure_grip(
    skeleton: &Skeleton,
    rest: &ModelPose,
    anatomy: &Anatomy,
    limb: &LimbAnatomy,
) -> Transform {
    let wrist = limb.end;
    let forearm = limb.joints.last().map_or(Vec3::ZERO, |joint| wrist - rest.position(joint.bone));
    let knuckle = |place: Place| {
        let mut fingers = anatomy.chains_of(Role::Finger);
        let finger =
            fingers.find(|chain| chain.limb == Some(limb.part) && chain.part.place == Some(place));
        Some(rest.position(*finger?.bones.first()?))
    };
    let knuckles: Vec<Vec3> = Place::FINGERS[1..].iter().filter_map(|&at| knuckle(at)).collect();

    let to_knuckles = match (limb.end_bone, knuckles.len()) {
        (None, _) => Vec3::ZERO,
        (Some(hand), 0) => {
            let along = |&bone: &Bone| (rest.position(bone) - wrist).dot(forearm);
            let furthest = skeleton.subtree(hand).iter().map(along).fold(0.0, f32::max);
            forearm * (furthest / forearm.length_squared()).clamp(PALM_LENGTHS[0], PALM_LENGTHS[1])
        }
        (Some(_), count) => knuckles.iter().sum::<Vec3>() / count as f32 - wrist,
    };
    let fingers = to_knuckles.normalize_or(forearm.normalize_or(anatomy.forward));

    let across_knuckles = knuckles.first().zip(knuckles.last()).map(|(index, last)| index - last);
    let to_thumb = knuckle(Place::Thumb).map(|thumb| thumb - wrist);
    let hints = [across_knuckles, to_thumb, Some(anatomy.forward), Some(anatomy.up)];
    let across = |hint: Vec3| {
        let across = hint.normalize_or_zero().reject_from_normalized(fingers);
        (across.length() > 0.1).then(|| across.normalize())
    };
    let thumb = hints.into_iter().flatten().find_map(across).unwrap_or(anatomy.left());

    let x_axis = thumb.cross(fingers);
    let out_of_palm = if limb.part.side == Some(Side::Left) { -x_axis } else { x_axis };
    let position = wrist + to_knuckles + out_of_palm * (PALM_DEPTH * to_knuckles.length());
    Transform::at(position).with_rotation(Quat::from_mat3(&Mat3::from_cols(x_axis, thumb, fingers)))
}
