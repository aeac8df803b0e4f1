//! What is fixed about an arm, a leg or a chain: its joints' frames, its hinges and its twist bones.
//!
//! Each joint has a frame of its own, whatever the axes of its bone: X along the segment, Z the hinge.

use std::cmp::Reverse;

use flexor::anatomy::{CLEARLY_BENT_DEGREES, RestHinge, Rider, rest_hinges};
use flexor::glam::{DQuat, DVec3, Vec2};
use flexor::ik::kernel::{Folding, HINGE_ZONE};
use flexor::sort::CompactSort;
use flexor::wide::{Lane, Q, V3};
use flexor::{Bone, Vec3};

use super::figure::RestFigure;
use super::foot::{Foot, FootRoll};
use crate::rotation::frame_along;
use crate::values::ComponentChannels;
use crate::{Mix, Pivot};

/// Segments that can be rotated and whose end can be dragged: an arm, a leg or a chain.
#[derive(Clone, Debug)]
pub(crate) struct RigLimb {
    pub(crate) solver: LimbSolver,
    pub(crate) mix: Mix,
    /// From the body outward. The last is the end, except in a chain, which ends at its `tip`.
    /// A limb that [ends at a point](Self::ends_at_point) has its last bone twice: as a joint, and as
    /// what the end is measured from.
    pub(crate) joints: Vec<LimbJoint>,
    /// Where it ends if no bone starts there, in its last bone's space.
    pub(crate) tip: Option<DVec3>,
    /// While the sine of half a joint's bend is below this, its hinge alone decides the bend's plane.
    pub(crate) hinge_zone: f32,
    /// The bones between the joints, and the twist bones, parents first.
    pub(crate) in_between: Vec<InBetweenBone>,
    /// Those of them that share twist, as the description lists them.
    pub(super) twist_bones: Vec<Bone>,
    /// Bones that hang elsewhere and go with the end. The first gives an end bone its orientation.
    pub(crate) followers: Vec<Bone>,
    /// A foreleg's shoulder blade.
    pub(crate) blade: Option<Bone>,
    pub(crate) foot: Option<Foot>,
    /// 1 or -1: makes `bow` and `twist` move the second joint outward on both sides of the body.
    pub(crate) outward: f32,
}

/// What brings a limb's end to its goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LimbSolver {
    /// One segment, which can only point at its goal.
    OneBone,
    TwoBone,
    Fold,
    Chain(Folding),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LimbJoint {
    pub(crate) bone: Bone,
    /// The joint's frame in the bone's own axes. A limb's end has the frame that the last segment has
    /// at rest, so that its X is what twist bones rotate about.
    pub(crate) frame: DQuat,
    /// Whether it hangs from the joint before it.
    pub(crate) attached: bool,
    /// Whether it or a joint before it hangs elsewhere, so that the limb's parent does not move it.
    pub(crate) is_carried: bool,
    /// The next joint's hinge, in this joint's frame.
    pub(crate) next_hinge: Vec3,
    /// The next joint's `tan(bend / 2)` about that hinge, at rest.
    pub(crate) next_bend: f32,
    /// The cosine of the next joint's whole bend at rest, with any sideways kink.
    pub(crate) next_cos: f32,
}

/// A bone that goes with one segment without being a joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InBetweenBone {
    pub(crate) bone: Bone,
    pub(crate) segment: usize,
    /// The share that it takes of the twist of the joint at the segment's far end.
    pub(crate) far_twist: f64,
    /// The share that it undoes of the segment's own twist, so that the shoulder does not pinch.
    pub(crate) own_twist: f64,
}

impl RigLimb {
    /// An arm or a leg through these joints and on to `tip`, none of them in the same place as the
    /// next. `expected_bend` is the way that its end should move as it first bends.
    pub(super) fn jointed(
        figure: &RestFigure,
        bones: &[Bone],
        tip: Option<DVec3>,
        followers: Vec<Bone>,
        expected_bend: DVec3,
    ) -> Self {
        let segments = figure.segments_through(bones, tip);
        // One segment takes the hinge that it would have if it went straight on.
        let hinges = match segments[..] {
            [only] => rest_hinges(&[only; 2], expected_bend),
            _ => rest_hinges(&segments, expected_bend),
        };
        let axes: Vec<DVec3> = hinges.iter().map(|hinge| hinge.axis).collect();
        // The first joint has no hinge and the end no segment, so each borrows its neighbour's.
        let last = segments.len() - 1;
        let frame = |joint: usize| {
            frame_along(segments[joint.min(last)], axes[joint.clamp(1, axes.len()) - 1])
        };
        let frames: Vec<DQuat> = (0..=segments.len()).map(frame).collect();

        let mut limb = Self::new(figure, bones, &segments, &frames, &axes);
        if let Some(tip) = tip {
            limb.joints.push(LimbJoint { attached: true, ..limb.joints[last] });
            limb.set_tip(figure, tip);
        } else if let Some(&foot) = followers.first() {
            limb.joints[last + 1].frame = figure.rest(foot).rotation.inverse() * frames[last + 1];
        }
        limb.solver = match segments.len() {
            1 => LimbSolver::OneBone,
            2 => LimbSolver::TwoBone,
            _ => LimbSolver::Fold,
        };
        limb.hinge_zone = hinge_zone(hinges[0]);
        limb.followers = followers;
        limb
    }

    /// A chain through these joints to `tip`. With `curl`, the way that its tip first moves, its
    /// joints are hinges, as in a finger.
    pub(super) fn chain(
        figure: &RestFigure,
        bones: &[Bone],
        tip: DVec3,
        curl: Option<DVec3>,
    ) -> Self {
        let mut segments = figure.segments_through(bones, Some(tip));
        // A segment of no length points the way of the next that has some.
        let mut onward = segments.iter().sum::<DVec3>().normalize_or(figure.up());
        for segment in segments.iter_mut().rev() {
            if segment.length() <= 1e-6 * figure.size {
                *segment = onward;
            }
            onward = *segment;
        }
        let axis = curl_axis(figure, &segments, curl);
        let frames: Vec<DQuat> = segments.iter().map(|&along| frame_along(along, axis)).collect();

        let mut chain = Self::new(figure, bones, &segments, &frames, &vec![axis; segments.len()]);
        let folding = if curl.is_some() { Folding::Hinged } else { Folding::Curved };
        chain.solver = LimbSolver::Chain(folding);
        chain.set_tip(figure, tip);
        chain
    }

    /// `tip` is in the scene.
    fn set_tip(&mut self, figure: &RestFigure, tip: DVec3) {
        let last_bone = figure.rest(self.last_bone()).matrix;
        self.tip = Some(last_bone.inverse().transform_point3(tip));
    }

    /// `segments`, `frames` and `hinges` are in the scene. `hinges[i]` is at the end of `segments[i]`.
    fn new(
        figure: &RestFigure,
        bones: &[Bone],
        segments: &[DVec3],
        frames: &[DQuat],
        hinges: &[DVec3],
    ) -> Self {
        let skeleton = &figure.skeleton;
        let mut joints = Vec::with_capacity(bones.len());
        let mut is_carried = false;
        for (index, (&bone, &frame)) in bones.iter().zip(frames).enumerate() {
            // In this joint's frame, where its own segment is X.
            let hinge = hinges.get(index).map_or(DVec3::Z, |&hinge| frame.inverse() * hinge);
            let next =
                segments.get(index + 1).map_or(DVec3::X, |next| frame.inverse() * next.normalize());
            // tan(bend / 2) = sin(bend) / (1 + cos(bend))
            let half_bend_tan = DVec3::X.cross(next).dot(hinge) / (1.0 + next.x).max(1e-3);
            let attached = index == 0 || skeleton.is_below(bone, bones[index - 1]);
            is_carried |= !attached;
            joints.push(LimbJoint {
                bone,
                frame: figure.rest(bone).rotation.inverse() * frame,
                attached,
                is_carried,
                next_hinge: hinge.with_x(0.0).normalize_or(DVec3::Z).as_vec3(),
                next_bend: half_bend_tan as f32,
                next_cos: next.x as f32,
            });
        }
        let mut between = Vec::new();
        for (segment, ends) in joints.windows(2).enumerate().filter(|(_, ends)| ends[1].attached) {
            for bone in skeleton.ancestors(ends[1].bone).take_while(|&bone| bone != ends[0].bone) {
                between.push(InBetweenBone { bone, segment, far_twist: 0.0, own_twist: 0.0 });
            }
        }
        let mut limb = Self {
            solver: LimbSolver::TwoBone,
            mix: Mix::Synced,
            joints,
            tip: None,
            hinge_zone: HINGE_ZONE,
            in_between: between,
            twist_bones: Vec::new(),
            followers: Vec::new(),
            blade: None,
            foot: None,
            outward: 1.0,
        };
        limb.sort_in_between(figure);
        limb
    }

    /// Makes a bone share the twist of the segment that it hangs from, by how far along it lies.
    /// Returns false if it hangs from none.
    pub(super) fn add_twist_bone(&mut self, figure: &RestFigure, bone: Bone) -> bool {
        let skeleton = &figure.skeleton;
        if self.joints.iter().any(|joint| joint.bone == bone) {
            return false;
        }
        let segment =
            self.bone_joints().iter().rposition(|joint| skeleton.is_below(bone, joint.bone));
        let Some(segment) = segment else { return false };
        let Some(far_joint) = self.joints.get(segment + 1) else { return false };

        let start = figure.position(self.joints[segment].bone);
        let vector = self.rest_position(figure, segment + 1) - start;
        let along = (figure.position(bone) - start).dot(vector) / vector.length_squared();
        let along = along.clamp(0.0, 1.0);
        // A twist bone inside the chain carries the far half of the segment, which must keep its twist.
        let undoes_twist = segment == 0 && !skeleton.is_below(far_joint.bone, bone);
        let own_twist = if undoes_twist { 1.0 - along } else { 0.0 };
        // Some rigs stack the forearm's twist bone on the elbow; it stands for the middle.
        let far_twist = if segment > 0 && along < 0.05 { 0.5 } else { along };

        self.twist_bones.push(bone);
        self.in_between.retain(|other| other.bone != bone);
        self.in_between.push(InBetweenBone { bone, segment, far_twist, own_twist });
        self.sort_in_between(figure);
        true
    }

    fn sort_in_between(&mut self, figure: &RestFigure) {
        // A parent has more bones below it than its child has.
        let size = |bone| Reverse(figure.skeleton.subtree(bone).len());
        self.in_between.order_by_key(|one| (one.segment, size(one.bone), one.bone));
    }

    /// Which is also the index of a limb's end among its joints.
    pub(crate) fn segment_count(&self) -> usize {
        self.joints.len() - usize::from(!self.is_chain())
    }

    /// The joints between its segments. A chain's are not kept on one side, so it has none.
    pub(crate) fn hinge_joints(&self) -> std::ops::Range<usize> {
        1..if self.is_chain() { 1 } else { self.segment_count() }
    }

    pub(crate) fn is_chain(&self) -> bool {
        matches!(self.solver, LimbSolver::Chain(_))
    }

    /// Whether it is a limb with no hand or foot bone. Its end moves, and has no rotation of its own.
    pub(crate) fn ends_at_point(&self) -> bool {
        self.tip.is_some() && !self.is_chain()
    }

    /// Whether it ends in a hand or a foot, which `orient` rotates.
    pub(crate) fn has_end_bone(&self) -> bool {
        self.tip.is_none()
    }

    /// The joints that have a bone of their own.
    pub(crate) fn bone_joints(&self) -> &[LimbJoint] {
        &self.joints[..self.joints.len() - usize::from(self.ends_at_point())]
    }

    pub(crate) fn last_bone(&self) -> Bone {
        self.joints[self.joints.len() - 1].bone
    }

    /// The last joint that the limb's parent moves. Later joints and followers are measured as if
    /// they hung from this one.
    #[inline(always)]
    pub(crate) fn last_attached_bone(&self) -> Bone {
        self.joints.iter().rfind(|joint| !joint.is_carried).unwrap_or(&self.joints[0]).bone
    }

    /// Each bone that hangs elsewhere, with the joint that it goes with.
    pub(crate) fn riders(&self) -> impl Iterator<Item = Rider> {
        let detached = self.bone_joints().windows(2).filter(|pair| !pair[1].attached);
        let joints = detached.map(|pair| Rider::new(pair[1].bone, pair[0].bone));
        joints.chain(self.followers.iter().map(|&bone| Rider::new(bone, self.last_bone())))
    }

    /// Where a joint is in the scene, at rest. One past the last segment is the end.
    pub(crate) fn rest_position(&self, figure: &RestFigure, joint: usize) -> DVec3 {
        match self.tip.filter(|_| joint == self.segment_count()) {
            Some(tip) => figure.rest(self.last_bone()).matrix.transform_point3(tip),
            None => figure.position(self.joints[joint].bone),
        }
    }

    /// The bone whose rotation a joint's frame is measured from.
    pub(crate) fn oriented_by(&self, joint: usize) -> Bone {
        let follower =
            self.followers.first().filter(|_| joint == self.segment_count() && self.has_end_bone());
        follower.copied().unwrap_or(self.joints[joint].bone)
    }

    /// A joint's frame in the scene, at rest.
    pub(crate) fn rest_frame(&self, figure: &RestFigure, joint: usize) -> DQuat {
        figure.rest(self.oriented_by(joint)).rotation * self.joints[joint].frame
    }

    /// What the channels' own `roll` and `bank` do to the end.
    pub(crate) fn roll(&self, channels: &ComponentChannels) -> FootRoll {
        self.roll_by(channels.roll_and_bank(), channels)
    }

    /// What a roll (X) and a bank (Y) of so many degrees do to the end, scaled as the channels have it.
    pub(crate) fn roll_by(&self, degrees: Vec2, channels: &ComponentChannels) -> FootRoll {
        match &self.foot {
            Some(foot) if degrees != Vec2::ZERO => {
                foot.rolled(degrees.x, degrees.y, self.end_scale(channels))
            }
            _ => FootRoll::NONE,
        }
    }

    /// The shift and the rotation of [`roll_by`](Self::roll_by) in each lane, at a scale of 1.
    #[inline(always)]
    pub(crate) fn roll_in_lanes<L: Lane>(&self, roll: L, bank: L) -> (V3<L>, Q<L>) {
        match &self.foot {
            Some(foot) => foot.rolled_in_lanes(roll, bank),
            None => (V3::splat(roll.token(), Vec3::ZERO), Q::identity(roll.token())),
        }
    }

    /// Where a pivot is in the end's frame, in lengths of the limb, scaled as the channels have it.
    pub(crate) fn pivot(&self, pivot: Pivot, channels: &ComponentChannels) -> Vec3 {
        self.unscaled_pivot(pivot) * self.end_scale(channels)
    }

    pub(crate) fn unscaled_pivot(&self, pivot: Pivot) -> Vec3 {
        self.foot.as_ref().map_or(Vec3::ZERO, |foot| foot.pivot(pivot))
    }

    fn end_scale(&self, channels: &ComponentChannels) -> Vec3 {
        channels.joints.get(self.segment_count()).map_or(Vec3::ONE, |end| end.scale)
    }
}

/// The usual zone, widened to take in a slight rest bend that the first hinge does not follow, and a
/// tenth more.
fn hinge_zone(first: RestHinge) -> f32 {
    if first.follows_rest || first.rest_degrees > CLEARLY_BENT_DEGREES {
        return HINGE_ZONE;
    }
    HINGE_ZONE.max(1.1 * (first.rest_degrees / 2.0).to_radians().sin() as f32)
}

/// The axis that a chain curls about. By default a level chain curls down, and any other forward.
fn curl_axis(figure: &RestFigure, segments: &[DVec3], curl: Option<DVec3>) -> DVec3 {
    let along = segments.iter().sum::<DVec3>().normalize_or(figure.up());
    let lies_level = along.dot(figure.forward()).abs() > along.dot(figure.up()).abs()
        || along.dot(figure.left()).abs() > 0.7;
    let curl = curl.unwrap_or(if lies_level { -figure.up() } else { figure.forward() });
    along.cross(curl).normalize_or(figure.left())
}
