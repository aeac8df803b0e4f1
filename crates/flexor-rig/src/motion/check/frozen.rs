//! A figure that does not move, and limbs that keep still though the clip's source moves them.

use flexor::anatomy::{Role, Side};
use flexor::{Affine3A, Bone, Pose, Vec3};

use super::fault::{Fault, FaultKind};
use super::subject::{Sample, Subject};
use crate::motion::moved::extent;
use crate::motion::sides::counterpart_as_seen;
use crate::motion::sole::{last_bone, limbs};
use crate::{Component, Shot};

/// A point that moves by less than this share of the body's size is still.
const STILL: f32 = 1e-4;
/// A still clip is a pose if it is shorter than this, and is this share of that size from the rest pose.
const POSE_SECONDS: f32 = 0.5;
const POSED: f32 = 0.05;
/// A limb swings if its end moves by this many of its lengths, against the bone that it hangs from.
const SWINGS: f32 = 0.15;
/// A wing is beaten hard if its end moves by this many.
const BEATS: f32 = 0.5;
/// A limb is frozen if it moves by less than this.
const FROZEN: f32 = 0.005;
/// A branch of the trunk may be an arm that was not found if it is this share of the body's size.
const ARM_SIZE: f32 = 0.12;

/// How much a figure and each of its limbs move.
pub(super) struct Movement<'a> {
    subject: &'a Subject,
    first: Option<(Pose, Vec<Vec3>)>,
    last_frame: usize,
    /// The furthest that any point of the body has been from where it started.
    furthest: f32,
    limbs: Vec<LimbSwing<'a>>,
    /// By bone, whether its own rotation has changed.
    has_rotated: Vec<bool>,
}

struct LimbSwing<'a> {
    limb: &'a Component,
    /// Its end, in the space of its last bone.
    end: Vec3,
    /// Where that end started, with the bone that the limb hangs from put back to rest.
    start: Option<Vec3>,
    /// The furthest that it has been from there, in the limb's lengths.
    swing: f32,
}

impl<'a> Movement<'a> {
    pub(super) fn new(subject: &'a Subject) -> Self {
        let rig = &subject.rig;
        let swing = |limb: &'a Component| {
            let last = subject.rest[last_bone(limb)];
            let end = rig
                .anatomy()
                .limb(limb.part())
                .map(|limb| last.inverse().transform_point3(limb.end));
            LimbSwing { limb, end: end.unwrap_or_default(), start: None, swing: 0.0 }
        };
        Self {
            subject,
            first: None,
            last_frame: 0,
            furthest: 0.0,
            limbs: limbs(rig).map(swing).collect(),
            has_rotated: vec![false; rig.skeleton().bone_count()],
        }
    }

    pub(super) fn add(&mut self, sample: &Sample<'_>) {
        let Subject { rig, body, surface, rest } = self.subject;
        self.last_frame = sample.frame;
        let (pose, points) =
            self.first.get_or_insert_with(|| (sample.pose.clone(), sample.points.to_vec()));
        let of_body = surface.patches.iter().filter(|patch| body.has(patch.bone));
        let edges =
            surface.edges.iter().filter(|edge| edge.bones.iter().any(|&bone| body.has(bone)));
        let all = of_body
            .flat_map(|patch| patch.points.clone())
            .chain(edges.flat_map(|edge| edge.points));
        self.furthest = all
            .map(|point| points[point].distance(sample.points[point]))
            .fold(self.furthest, f32::max);
        for (bone, has_rotated) in rig.skeleton().bones().zip(&mut self.has_rotated) {
            *has_rotated |= !pose[bone].rotation.abs_diff_eq(sample.pose[bone].rotation, FROZEN);
        }
        for LimbSwing { limb, end, start, swing } in &mut self.limbs {
            let parent = rig.skeleton().parent(limb.bones()[0]);
            let to_rest =
                parent.map_or(Affine3A::IDENTITY, |bone| rest[bone] * sample.model[bone].inverse());
            let end = (to_rest * sample.model[last_bone(limb)]).transform_point3(*end);
            *swing = swing.max(start.get_or_insert(end).distance(end) / limb.size());
        }
    }

    /// Whether it has fins, or wings that beat.
    pub(super) fn flies(&self) -> bool {
        let beats = |one: &LimbSwing<'_>| one.limb.role() == Role::Wing && one.swing > SWINGS;
        let beats_as_chain =
            |wing: &Component| wing.bones().iter().any(|bone| self.has_rotated[bone.index()]);
        let rig = &self.subject.rig;
        let mut chains =
            rig.components_of(Role::Wing).filter(|wing| rig.anatomy().limb(wing.part()).is_none());
        self.limbs.iter().any(beats)
            || chains.any(beats_as_chain)
            || rig.components_of(Role::Fin).next().is_some()
    }

    /// The fault of a figure of which nothing moves.
    pub(super) fn of_whole(&self) -> Option<Fault> {
        let Subject { body, surface, .. } = self.subject;
        let is_still = self.furthest <= STILL * surface.size && surface.size > 0.0;
        is_still.then_some(
            self.fault(
                body.main?,
                "does not move in this clip, nor does any other part".to_owned(),
            ),
        )
    }

    /// Whether the shot holds one pose that someone made, as a game's aim or a seat does: a brief one,
    /// and other than the rest pose.
    pub(super) fn is_a_pose(&self, shot: &Shot) -> bool {
        let Subject { body, surface, .. } = self.subject;
        let Some((_, points)) = &self.first else { return false };
        // Each point is measured from one of them, since a clip may stand the figure anywhere.
        let mut of_body = surface
            .patches
            .iter()
            .filter(|patch| body.has(patch.bone))
            .flat_map(|patch| patch.points.clone());
        let moved = |point: usize| points[point] - surface.rest[point];
        let shift = of_body.next().map(moved).unwrap_or_default();
        self.of_whole().is_some()
            && shot.base().is_some_and(|clip| clip.seconds() < POSE_SECONDS)
            && of_body.any(|point| moved(point).distance(shift) > POSED * surface.size)
    }

    /// The faults of limbs that keep still, where they swing in the motion that this was fitted from.
    pub(super) fn against(&self, source: &Movement<'_>) -> Vec<Fault> {
        let rig = &self.subject.rig;
        let frozen = |theirs: &LimbSwing<'_>| {
            let name = theirs.limb.name();
            let Some(own) = counterpart_as_seen(theirs.limb, &source.subject.rig, rig) else {
                if theirs.limb.role() == Role::Wing {
                    return self.arm_for_wing(theirs);
                }
                let bone = self.unrigged_arm(
                    theirs.limb.side().filter(|_| theirs.limb.role() == Role::Arm)?,
                )?;
                let message = format!(
                    "does not move, and may be the {name} that the clip moves and the rig lacks"
                );
                return Some(self.fault(bone, message));
            };
            let swing = self.limbs.iter().find(|one| one.limb.name() == own.name())?.swing;
            let message = format!("does not move, though the clip's own {name} does");
            (swing < FROZEN).then(|| self.fault(own.bones()[0], message))
        };
        source.limbs.iter().filter(|theirs| theirs.swing > SWINGS).filter_map(frozen).collect()
    }

    /// The fault of an arm that keeps still on a figure with no wings, while the source beats its own.
    fn arm_for_wing(&self, wing: &LimbSwing<'_>) -> Option<Fault> {
        let has_wings = self.subject.rig.components_of(Role::Wing).next().is_some();
        let is_beside = |own: &&LimbSwing<'_>| {
            own.limb.role() == Role::Arm && own.limb.side() == wing.limb.side()
        };
        let arm = self.limbs.iter().find(is_beside)?;
        let message = format!(
            "does not move, and may be the {} that the clip beats and the rig takes for an arm",
            wing.limb.name()
        );
        (!has_wings && wing.swing > BEATS && arm.swing < FROZEN)
            .then(|| self.fault(arm.limb.bones()[0], message))
    }

    /// The top of the largest branch of the trunk that has skin only on this side, and keeps still.
    fn unrigged_arm(&self, side: Side) -> Option<Bone> {
        let Subject { rig, body, surface, rest } = self.subject;
        if rig.components_of(Role::Wing).next().is_some() {
            return None;
        }
        let skeleton = rig.skeleton();
        let outward = if side == Side::Left { rig.left() } else { -rig.left() };
        let middle = rest.position(body.main?).dot(outward);
        let hangs_from_trunk = |&top: &Bone| {
            let above = skeleton.parent(top).and_then(|parent| body.role(parent));
            body.role(top).is_none()
                && matches!(above, Some(Role::Hips | Role::Spine | Role::Neck | Role::Clavicle))
        };
        let size_of = |top: Bone| {
            let patches = surface
                .patches
                .iter()
                .filter(|patch| patch.bone == top || skeleton.is_below(patch.bone, top));
            let points: Vec<Vec3> = patches.flat_map(|patch| patch.of(&surface.rest)).collect();
            let is_unused =
                |bone: &Bone| body.role(*bone).is_none() && !self.has_rotated[bone.index()];
            // One node with a mesh is a bag or a shoulder plate.
            let is_arm = skeleton.subtree(top).len() > 1
                && skeleton.subtree(top).iter().all(is_unused)
                && points.iter().all(|point| point.dot(outward) > middle);
            (top, if is_arm { extent(points.into_iter()) } else { 0.0 })
        };
        let sizes = skeleton.bones().filter(hangs_from_trunk).map(size_of);
        let (top, size) = sizes.max_by(|a, b| a.1.total_cmp(&b.1))?;
        (size > ARM_SIZE * surface.size).then_some(top)
    }

    fn fault(&self, bone: Bone, message: String) -> Fault {
        let frames = self.last_frame + 1;
        Fault::new(FaultKind::Frozen, &self.subject.rig, bone, frames as f64, message)
            .during(0..=self.last_frame)
    }
}
