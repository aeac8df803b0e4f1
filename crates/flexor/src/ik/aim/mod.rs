//! Pointing a bone at a target: the solver, and its walk down the bones that share the rotation.
//! One bone's geometry is in [`kernel`].

mod kernel;

use std::f32::consts::PI;

use glam::{Affine3A, Vec3};
use kernel::{AimCone, AimShare, Sight};

use super::goal::{GoalPoints, LaneGoal, MAX_DISTANCE, weighted_lane_rotation};
use super::outcome::LaneOutcome;
use super::space::{Ancestry, NestedSpace, bones_through};
use super::{Goal, Outcome, Status};
use crate::wide::{Lane, LaneMask, LanePose, LanePoseMut, LaneTransform, OneLanePose, Q};
use crate::{Bone, Error, PoseWrite, Skeleton};

/// A rotation of fewer radians than this is rounding error, and is not made.
const MIN_ROTATION: f32 = 4e-6;

/// Which way an [`Aim`]'s last bone faces, and where it looks from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AimAxes {
    forward: Vec3,
    up: Vec3,
    offset: Vec3,
    in_model_space: bool,
}

impl AimAxes {
    /// Axes in the bone's own space.
    pub fn local(forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        Self { forward: forward.into(), up: up.into(), offset: Vec3::ZERO, in_model_space: false }
    }

    /// The directions in model space that the bone faces in the rest pose. These work whatever
    /// axes and units the file gave its bones.
    pub fn at_rest(forward: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        Self { in_model_space: true, ..Self::local(forward, up) }
    }

    /// From the bone's origin to the eyes or the barrel, in the same space as the axes.
    #[must_use]
    pub fn with_offset(self, offset: impl Into<Vec3>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// The sight in the bone's own space.
    fn sight(self, skeleton: &Skeleton, bone: Bone) -> Result<Sight<f32>, Error> {
        let invalid = |field, problem| skeleton.invalid(bone, field, problem);
        let forward = self.forward.try_normalize();
        let forward = forward.ok_or_else(|| invalid("forward axis", "is zero or not finite"))?;
        if forward.cross(self.up.normalize_or_zero()).length() < 1e-3 {
            return Err(invalid("up axis", "is zero, not finite or along the forward axis"));
        }
        if !self.offset.is_finite() {
            return Err(invalid("aim offset", "is not finite"));
        }
        let space = NestedSpace::new(skeleton.model_matrix(skeleton.rest(), bone));
        let space = space.ok_or_else(|| invalid("rest scale", "is 0"))?;
        let mut to_bone = Affine3A::IDENTITY;
        if self.in_model_space {
            to_bone.matrix3 = space.to_inner;
        }
        let forward = to_bone.transform_vector3(forward).normalize();
        let up = to_bone.transform_vector3(self.up).reject_from_normalized(forward).normalize();
        let eye = to_bone.transform_point3(self.offset);
        Ok(Sight::new(eye.into(), forward.into(), up.into()))
    }
}

/// Points a head, an eye or a gun at a target, alone or with bones above it that share the
/// rotation.
///
/// The [`Goal`]'s position is the target. Its pole draws the up axis, and its twist rolls the bone
/// about the line to the target. Its rotation is not used. The [`Outcome`]'s miss is in radians.
#[derive(Clone, Debug)]
pub struct Aim {
    ancestry: Ancestry,
    /// Every bone from the top one to the one that aims, with its share. The shares total 1.
    bones: Box<[(Bone, f32)]>,
    /// The index in `bones` of the last one that has a share. It makes the aim exact.
    last_sharer: usize,
    /// In the space of the bone that aims.
    sight: Sight<f32>,
    /// In the space of the top bone's parent.
    cone: Option<AimCone<f32>>,
}

impl Aim {
    /// Aims one bone.
    ///
    /// # Errors
    /// The bone is out of range, or the axes are zero, parallel or not finite.
    pub fn new(skeleton: &Skeleton, bone: Bone, axes: AimAxes) -> Result<Self, Error> {
        Self::chain(skeleton, &[(bone, 1.0)], axes)
    }

    /// Aims the last of these bones, listed from the top down. Each takes a part of the rotation in
    /// proportion to its weight. Other bones may lie between them.
    ///
    /// # Errors
    /// As [`new`](Self::new), or the bones are not a chain, a weight is negative, or all are 0.
    pub fn chain(skeleton: &Skeleton, bones: &[(Bone, f32)], axes: AimAxes) -> Result<Self, Error> {
        let joints: Vec<Bone> = bones.iter().map(|&(bone, _)| bone).collect();
        let all_bones = bones_through(skeleton, &joints, "a bone of the aim")?;
        for &(bone, weight) in bones {
            skeleton.check_range(bone, "aim weight", weight, 0.0..=1e6)?;
        }
        let top = all_bones[0];
        let end = all_bones[all_bones.len() - 1];
        let total: f32 = bones.iter().map(|&(_, weight)| weight).sum();
        let with_share = |bone: Bone| {
            let given = bones.iter().find(|&&(given, _)| given == bone);
            (bone, given.map_or(0.0, |&(_, weight)| weight / total))
        };
        let bones: Box<[_]> = all_bones.into_iter().map(with_share).collect();
        let last_sharer = bones
            .iter()
            .rposition(|&(_, share)| share > 0.0)
            .ok_or_else(|| skeleton.invalid(end, "aim weight", "is 0 on every bone"))?;
        let sight = axes.sight(skeleton, end)?;
        Ok(Self { ancestry: Ancestry::new(skeleton, top), bones, last_sharer, sight, cone: None })
    }

    /// Keeps the aim within this many radians of its rest direction, which the top bone's parent
    /// carries. For a target right behind, it holds steady on one side of the cone.
    ///
    /// # Errors
    /// The angle is not from 0 to pi.
    pub fn with_cone(self, half_angle: f32) -> Result<Self, Error> {
        let skeleton = self.skeleton();
        let (top, _) = self.bones[0];
        let (end, _) = self.bones[self.bones.len() - 1];
        skeleton.check_range(end, "aim cone", half_angle, 0.0..=PI)?;
        let rest = skeleton.rest();
        let in_top = self.sight_in(&OneLanePose(rest), 0, ());
        let Sight { forward, up, .. } = in_top.rotated_and_translated(&rest[top.index()].into());
        let handedness = self.ancestry.parent_space(rest).map_or(1.0, |space| space.handedness);
        let (sin, cos) = half_angle.sin_cos();
        let cone = AimCone { forward, up, side: up.cross(forward) * handedness, sin, cos };
        Ok(Self { cone: (half_angle < PI).then_some(cone), ..self })
    }

    /// Rotates the bones toward the goal.
    #[inline]
    pub fn solve(&self, pose: &mut (impl PoseWrite + ?Sized), goal: Goal) -> Outcome {
        let goal = LaneGoal::from(goal);
        if pose.bone_count() >= self.skeleton().bone_count() {
            let in_lane = self.solve_lanes(&mut OneLanePose(pose), &goal);
            if let Some(outcome) = in_lane.outcome(Status::Limited) {
                return outcome;
            }
        }
        Self::why_unsolved(goal.to_goal())
    }

    /// The outcome for a character that [`solve_lanes`](Self::solve_lanes) left untouched.
    #[cold]
    pub(super) fn why_unsolved(goal: Goal) -> Outcome {
        goal.checked().err().unwrap_or(Status::InvalidPose).into()
    }

    /// The solve, for one character or for one in each SIMD lane. It takes any scale.
    #[inline(always)]
    pub(super) fn solve_lanes<L: Lane>(
        &self,
        pose: &mut impl LanePoseMut<L>,
        goal: &LaneGoal<L>,
    ) -> LaneOutcome<L> {
        // 1. Take the goal from model space down into the top bone's parent.
        let twist = kernel::wrap_angle(goal.twist);
        let mut in_parent = AimGoal { points: goal.points(), twist };
        for &bone in self.ancestry.ancestors() {
            in_parent = in_parent.in_child(&pose.local(bone));
        }
        let usable = goal.is_usable();
        if self.bones.len() > 1 || self.cone.is_some() {
            return self.solve_chain(pose, in_parent, goal.weight, goal.pole_weight, usable);
        }

        // 2. In the usual case one bone makes the whole rotation.
        let (bone, _) = self.bones[0];
        let local = pose.local(bone);
        let sight = self.sight.splat(twist.token()).scaled(local.scale);
        let (change, outcome) =
            aim_bone(&local, sight, in_parent, goal.pole_weight, None, AimShare::WHOLE);

        // 3. Write it, blended by the goal's weight.
        let solved = outcome.solved & usable;
        let moves = solved & change.angle_exceeds(twist.constant(MIN_ROTATION));
        let rotation = weighted_lane_rotation(local.rotation, local.rotation * change, goal.weight);
        pose.set_rotation(bone, moves, rotation);
        LaneOutcome { solved, ..outcome }
    }

    /// Any aim: from the top down, each bone makes its share of the rotation that is still needed.
    /// The outcome is the last one's.
    ///
    /// It walks the bones twice. The dry run finds what the last bone would have to do alone, which
    /// shows whether the pose can be used and whether there is anything to do. If the top bone is
    /// the only one with a share, that is the whole solve.
    #[inline(never)]
    fn solve_chain<L: Lane>(
        &self,
        pose: &mut impl LanePoseMut<L>,
        in_top_parent: AimGoal<L>,
        weight: L,
        pole_weight: L,
        usable: L::Mask,
    ) -> LaneOutcome<L> {
        let token = weight.token();
        let last = self.last_sharer;
        L::enabled(
            token,
            #[inline(always)]
            || {
                // The dry run replaces both of these.
                let mut outcome =
                    LaneOutcome { solved: usable, reached: usable, held: usable, miss: weight };
                let mut moves = usable;
                for is_dry_run in [true, false] {
                    // The goal and the cone are in the space of the present bone's parent.
                    let mut goal = in_top_parent;
                    let mut cone = self.cone.as_ref().map(
                        #[inline(always)]
                        |cone| cone.splat(token),
                    );
                    let mut done_above = 0.0;
                    for (index, &(bone, given_share)) in self.bones[..=last].iter().enumerate() {
                        let mut local = pose.local(bone);
                        let own = if index == last {
                            1.0 - done_above
                        } else if is_dry_run {
                            0.0
                        } else {
                            given_share
                        };
                        if own > 0.0 {
                            let sight = self.sight_in(pose, index, token);
                            let share = AimShare { done_above, own };
                            let (change, step) =
                                aim_bone(&local, sight, goal, pole_weight, cone, share);
                            if is_dry_run {
                                let eye_squared = sight.eye.length_squared();
                                let has_eye = eye_squared.below(MAX_DISTANCE * MAX_DISTANCE);
                                let solved = step.solved & usable & has_eye;
                                outcome = LaneOutcome { solved, ..step };
                                moves =
                                    solved & change.angle_exceeds(weight.constant(MIN_ROTATION));
                            } else {
                                outcome = updated_in(moves, outcome, step);
                            }
                            let aimed = local.rotation * change;
                            if !is_dry_run || last == 0 {
                                let rotation =
                                    weighted_lane_rotation(local.rotation, aimed, weight);
                                pose.set_rotation(bone, moves & step.solved, rotation);
                            }
                            // The bones below go on from the rotation at full weight.
                            local.rotation = aimed.normalize();
                            done_above += own;
                        }
                        if index < last {
                            goal = goal.in_child(&local);
                            cone = cone.map(
                                #[inline(always)]
                                |cone| cone.undo_rotation(local.rotation).undo_scale(local.scale),
                            );
                        }
                    }
                    if last == 0 || !moves.any() {
                        break;
                    }
                }
                outcome
            },
        )
    }

    /// The sight in the space of `bones[index]`, with that bone's scale applied.
    #[inline(always)]
    fn sight_in<L: Lane>(
        &self,
        pose: &impl LanePose<L>,
        index: usize,
        token: L::Token,
    ) -> Sight<L> {
        let mut sight = self.sight.splat(token);
        for &(bone, _) in self.bones[index + 1..].iter().rev() {
            let local = pose.local(bone);
            sight = sight.scaled(local.scale).rotated_and_translated(&local);
        }
        let (bone, _) = self.bones[index];
        sight.scaled(pose.local(bone).scale)
    }

    #[inline]
    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.ancestry.skeleton
    }
}

/// An aim's goal in the space of some bone.
#[derive(Clone, Copy)]
struct AimGoal<L: Lane> {
    points: GoalPoints<L>,
    /// In radians, right-handed in that space.
    twist: L,
}

impl<L: Lane> AimGoal<L> {
    /// From a parent's space into its child's.
    #[inline(always)]
    fn in_child(self, child: &LaneTransform<L>) -> Self {
        let points = self.points.undo_translation_and_rotation(child);
        if child.scale.is_one().all() {
            return Self { points, ..self };
        }
        // A mirror reverses angles. Undoing an infinite scale would leave the points finite, so the
        // twist is made NaN, which marks the lane as one that cannot be solved.
        let [x, y, z] = child.scale.to_array();
        let volume = x * y * z;
        let twist = L::select(volume.below(0.0), -self.twist, self.twist) + volume.zero_if_finite();
        Self { points: points.undo_scale(child.scale), twist }
    }
}

/// One bone's share of an aim: the rotation in its own axes, not normalised, and what that
/// achieves. The goal and the cone are given in its parent's space.
#[inline(always)]
fn aim_bone<L: Lane>(
    local: &LaneTransform<L>,
    sight: Sight<L>,
    goal: AimGoal<L>,
    pole_weight: L,
    cone: Option<AimCone<L>>,
    share: AimShare,
) -> (Q<L>, LaneOutcome<L>) {
    // 1. Take the goal and the cone into the bone's axes. Its scale is in the sight already.
    let GoalPoints { target, pole } = goal.points.undo_translation_and_rotation(local);
    let cone = cone.map(
        #[inline(always)]
        |cone| cone.undo_rotation(local.rotation),
    );

    // 2. Swing toward the target, by this bone's part of what is left.
    let swing = kernel::swing(sight, target, cone);
    let mut change = swing.rotation;
    let left = 1.0 - share.done_above;
    if share.own < left {
        change = change.partial(goal.twist.constant(share.own / left.max(1e-6)));
    }

    // 3. Roll about the line to the target, for the pole and the twist.
    let pole_weight = pole_weight.at_least(0.0).at_most(1.0);
    let rolls = pole_weight.above(0.0) | !goal.twist.is(0.0);
    if rolls.any() {
        let roll = kernel::roll(&swing, sight.up, pole, pole_weight, goal.twist, share);
        change = Q::select(rolls, roll * change, change);
    }

    // 4. Measure the angle by which the sight misses.
    let reached = !(swing.limited | swing.too_near);
    let mut miss = goal.twist.constant(0.0);
    if !reached.all() {
        let unit_change = change.normalize();
        let forward = unit_change * sight.forward;
        let eye_to_target = target - unit_change * sight.eye;
        let angle = forward.cross(eye_to_target).length().atan2(forward.dot(eye_to_target));
        miss = L::select(reached, miss, angle);
    }

    // A lane is solved if all is finite, neither quaternion is zero, and no scale flattened the
    // sight.
    let size = change.dot(change) * local.rotation.dot(local.rotation);
    let zero_if_finite = target.length_squared().zero_if_finite() + size.zero_if_finite();
    let solved = zero_if_finite.lt(size) & sight.forward.length_squared().above(0.5);
    (change, LaneOutcome { solved, reached, held: swing.limited, miss })
}

/// `new` in the given lanes, and `old` in the rest. `old` still says which lanes were solved.
#[inline(always)]
fn updated_in<L: Lane>(lanes: L::Mask, old: LaneOutcome<L>, new: LaneOutcome<L>) -> LaneOutcome<L> {
    LaneOutcome {
        solved: old.solved,
        reached: lanes & new.reached | !lanes & old.reached,
        held: lanes & new.held | !lanes & old.held,
        miss: L::select(lanes, new.miss, old.miss),
    }
}
