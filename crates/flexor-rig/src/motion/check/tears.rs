//! Skin that is stretched far past its size, and parts that come away from the body.
//!
//! Constants give lengths as shares of the body's size.

use flexor::anatomy::Role;
use flexor::sort::CompactSort;
use flexor::{Bone, Pose, Vec3};

use super::fault::{Fault, FaultKind};
use super::feet::with_unit;
use super::joints::is_stretched;
use super::subject::{Excess, Sample, Subject};
use super::surface::Patch;
use crate::Shot;
use crate::motion::moved::extent;

/// An edge is torn if it gains this much, and is then this many times as long as at rest. The crease of
/// an elbow gains little, and a skirt or a wing's membrane is long to begin with.
const TEAR: f32 = 0.15;
const TEAR_RATIO: f32 = 4.0;
/// A part has come away once it is this far from where the body would have it.
const APART: f32 = 0.2;
/// A joint that hangs from its holder can leave it only by its own keys, as a cartoon's loose hand does.
/// It may go this much further.
const SLIDE: f32 = 0.25;
/// A tear or a gap must reach this to count on a single frame.
const FLASH: f32 = 0.4;
/// A loose piece is worn if its centre is this near the box round some of the body's skin,
const WORN_GAP: f32 = 0.02;
/// and it is no larger than this, and reaches this far above the soles. Anything else is scenery.
const WORN_SIZE: f32 = 0.6;
const WORN_HEIGHT: f32 = 0.03;

/// A point that two bones should both carry to about the same place.
struct Attachment {
    bone: Bone,
    holder: Bone,
    /// The point in the space of each.
    in_bone: Vec3,
    in_holder: Vec3,
    /// How far the two can part by the rotation of the bones between them, and by design.
    slack: f32,
    /// For a piece that is no part of the rig: it, and the bones above it that do not carry the body. If
    /// a clip moves one of them, the piece is a prop, and may go anywhere.
    own_bones: Vec<Bone>,
    excess: Option<Excess>,
}

pub(super) struct TearChecker<'a> {
    subject: &'a Subject,
    /// What each limit is multiplied by.
    tolerance: f32,
    /// By bone, whether the shot's keys change its length on purpose.
    is_stretched: Vec<bool>,
    /// By edge of the surface.
    stretches: Vec<Option<Excess>>,
    attachments: Vec<Attachment>,
    first_pose: Option<Pose>,
    last_frame: usize,
}

impl<'a> TearChecker<'a> {
    pub(super) fn new(subject: &'a Subject, shot: &Shot, tolerance: f32) -> Self {
        let rig = &subject.rig;
        let mut stretched = vec![false; rig.skeleton().bone_count()];
        for component in rig.components().iter().filter(|one| is_stretched(shot, one)) {
            component.bones().iter().for_each(|bone| stretched[bone.index()] = true);
        }
        let mut attachments = joints(subject);
        // A joint that carries nothing to be seen may go anywhere.
        let mut is_seen = vec![false; stretched.len()];
        let owners =
            subject.surface.patches.iter().filter_map(|patch| subject.body.owner(patch.bone));
        owners.for_each(|joint| is_seen[joint.index()] = true);
        attachments.retain(|joint| is_seen[joint.bone.index()] && !stretched[joint.holder.index()]);
        attachments.extend(worn_pieces(subject));
        Self {
            subject,
            tolerance,
            is_stretched: stretched,
            stretches: vec![None; subject.surface.edges.len()],
            attachments,
            first_pose: None,
            last_frame: 0,
        }
    }

    pub(super) fn add(&mut self, sample: &Sample<'_>) {
        let surface = &self.subject.surface;
        let previous = std::mem::replace(&mut self.last_frame, sample.frame);
        let size = self.tolerance * surface.size;
        for (edge, excess) in surface.edges.iter().zip(&mut self.stretches) {
            let [a, b] = edge.points;
            let length = sample.points[a].distance(sample.points[b]);
            let bones = || surface.bones_of(a).chain(surface.bones_of(b));
            if length < TEAR * size
                || bones().any(|bone| sample.hides(bone) || self.is_stretched[bone.index()])
            {
                continue;
            }
            // Squash and stretch by scale is meant.
            let scale = bones().map(|bone| sample.scale(bone)).fold(1.0, f32::max);
            let usual = scale * surface.rest[a].distance(surface.rest[b]);
            if length - usual > TEAR * size * scale && length > self.tolerance * TEAR_RATIO * usual
            {
                Excess::note(excess, previous, sample.frame, length - usual);
            }
        }

        let first_pose = self.first_pose.get_or_insert_with(|| sample.pose.clone());
        let keeps_still = |&bone: &Bone| {
            sample.pose[bone].to_matrix().abs_diff_eq(first_pose[bone].to_matrix(), 1e-3)
        };
        self.attachments.retain(|attachment| attachment.own_bones.iter().all(keeps_still));
        for Attachment { bone, holder, in_bone, in_holder, slack, excess, .. } in
            &mut self.attachments
        {
            let held = sample.model[*holder].transform_point3(*in_holder);
            let gap = sample.model[*bone].transform_point3(*in_bone).distance(held);
            let scale = sample.scale(*bone).max(sample.scale(*holder)).max(1.0);
            if gap > scale * (*slack + APART * size)
                && !sample.hides(*bone)
                && !sample.hides(*holder)
            {
                Excess::note(excess, previous, sample.frame, gap);
            }
        }
    }

    /// The worst of each component, and of each bone that is in none.
    pub(super) fn faults(&self) -> Vec<Fault> {
        let Subject { rig, body, surface, .. } = self.subject;
        let fault = |bone: Bone, excess: Excess, message: String| {
            let fault = Fault::new(FaultKind::SkinTear, rig, bone, excess.worst.into(), message);
            fault.during(excess.first..=excess.last)
        };
        // A loose foot may trail a little for one frame of a leap.
        let shows = |excess: &Excess| {
            excess.lasts || excess.last == self.last_frame || excess.worst > FLASH * surface.size
        };
        let mut faults = Vec::new();
        for (edge, excess) in surface.edges.iter().zip(&self.stretches) {
            let Some(excess) = excess.filter(shows) else { continue };
            // A bone that is no joint of the body is the likelier cause.
            let mut bones = edge.bones;
            bones.order_by_key(|&bone| (body.has(bone), body.role(bone).is_some()));
            let distance = with_unit(excess.worst.into());
            let other = rig.skeleton().name(bones[1]);
            let message = format!("stretches the skin that it shares with {other:?} by {distance}");
            faults.push(fault(bones[0], excess, message));
        }
        for attachment in &self.attachments {
            let Some(excess) = attachment.excess.filter(shows) else { continue };
            let distance = with_unit(excess.worst.into());
            let holder = rig.skeleton().name(attachment.holder);
            faults.push(fault(
                attachment.bone,
                excess,
                format!("comes {distance} away from {holder:?}"),
            ));
        }
        let part = |fault: &Fault| fault.component.clone().ok_or_else(|| fault.bone.clone());
        faults.order_by(|a, b| part(a).cmp(&part(b)).then(b.amount.total_cmp(&a.amount)));
        faults.dedup_by_key(|fault| part(fault));
        faults
    }
}

impl Attachment {
    /// `point` is in the scene at rest.
    fn new(subject: &Subject, bone: Bone, holder: Bone, point: Vec3) -> Self {
        let in_space_of = |bone: Bone| subject.rest[bone].inverse().transform_point3(point);
        Self {
            bone,
            holder,
            in_bone: in_space_of(bone),
            in_holder: in_space_of(holder),
            slack: 0.0,
            own_bones: Vec::new(),
            excess: None,
        }
    }
}

/// Each joint of the body, held by the joint before it. The first of a part is held by the joint that it
/// hangs from, or else by the nearest of the trunk.
fn joints(subject: &Subject) -> Vec<Attachment> {
    let Subject { rig, body, surface, rest } = subject;
    let skeleton = rig.skeleton();
    let parents = rig.anatomy().parents(skeleton);
    let trunk: Vec<Bone> = rig.anatomy().trunk().collect();
    let mut attachments = Vec::new();
    for component in
        rig.components().iter().filter(|one| !matches!(one.role(), Role::Root | Role::Other))
    {
        let bones = component.bones();
        let first = bones[0];
        let distance = |bone: &Bone| rest.position(*bone).distance(rest.position(first));
        let nearest = || {
            let others = trunk.iter().filter(|bone| !bones.contains(bone));
            let is_main = body.main == Some(first);
            others.filter(|_| !is_main).min_by(|a, b| distance(a).total_cmp(&distance(b))).copied()
        };
        let above = parents[first.index()].and_then(|parent| body.owner(parent));
        let holders = [above.or_else(nearest)].into_iter().chain(bones.iter().copied().map(Some));
        for (&bone, holder) in bones.iter().zip(holders) {
            let Some(holder) = holder else { continue };
            let point = rest.position(bone);
            // The highest bone between the two can swing the point right round itself.
            let between = skeleton.ancestors(bone).take_while(|&above| above != holder);
            let between = between.filter(|_| skeleton.is_below(bone, holder));
            let swing =
                between.map(|above| rest.position(above).distance(point)).fold(0.0, f32::max);
            let slide = if skeleton.is_below(bone, holder) { SLIDE * surface.size } else { 0.0 };
            attachments.push(Attachment {
                slack: 2.0 * swing + slide,
                ..Attachment::new(subject, bone, holder, point)
            });
        }
    }
    attachments
}

/// The skin and rigid meshes that lie on the body at rest, and hang from none of its bones.
fn worn_pieces(subject: &Subject) -> Vec<Attachment> {
    let Subject { rig, body, surface, .. } = subject;
    let Some(main) = body.main else { return Vec::new() };
    let skeleton = rig.skeleton();
    let bounds = |patch: &Patch| {
        let points = || patch.of(&surface.rest);
        (points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max))
    };
    let (own, loose): (Vec<&Patch>, Vec<&Patch>) =
        surface.patches.iter().partition(|patch| body.holds(patch.bone));
    let boxes: Vec<_> = own.iter().map(|patch| (patch.bone, bounds(patch))).collect();
    let heights = |patch: &Patch| patch.of(&surface.rest).map(|point| point.dot(rig.up()));
    let soles = own.iter().flat_map(|patch| heights(patch)).fold(f32::MAX, f32::min);

    let attach = |patch: &Patch| {
        let is_scenery = extent(patch.of(&surface.rest)) > WORN_SIZE * surface.size
            || heights(patch).all(|height| height < soles + WORN_HEIGHT * surface.size);
        if is_scenery {
            return None;
        }
        let (min, max) = bounds(patch);
        let centre = min.midpoint(max);
        let gaps = boxes
            .iter()
            .map(|&(bone, (min, max))| (bone, centre.distance(centre.max(min).min(max))));
        let (holder, gap) = gaps.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let upward = [patch.bone].into_iter().chain(skeleton.ancestors(patch.bone));
        let own_bones = upward.take_while(|&bone| !skeleton.is_below(main, bone)).collect();
        (gap < WORN_GAP * surface.size).then(|| Attachment {
            own_bones,
            ..Attachment::new(subject, patch.bone, holder, centre)
        })
    };
    loose.into_iter().filter_map(attach).collect()
}
