//! Which way each of the target's bones points, from the way the source's do.
//!
//! Rotations are in the scene, and "rest" is each character's [`NeutralPose`]. A source bone's *delta*
//! is its rotation times the inverse of its rest rotation. A target bone gets
//!
//! ```text
//! delta * alignment * its own rest rotation
//! ```
//!
//! with the delta taken into the target's scene. The *alignment* is what makes the bone lie as the
//! source's does at rest, so that a T-pose can take the motion of an A-pose. Nothing here depends on
//! either skeleton's bone axes.

use flexor::Bone;
use flexor::anatomy::{BodyPart, LimbAnatomy, Place, Role};
use flexor::glam::{DQuat, DVec3};
use flexor::sort::CompactSort;

use super::matching::{counterpart, fitted_components, source_to_target};
use super::neutral::{NeutralPose, rotate_to};
use crate::motion::body_plan::{BodyPlan, first_joints};
use crate::motion::sole::{is_limb, last_bone, rest_frame, rest_scene};
use crate::rotation::{frame_along, slerp, twist_about};
use crate::scene::ScenePose;
use crate::{Component, Rig};

/// How all the target's bones follow the source's.
pub(super) struct RotationMap {
    /// From the source's scene to the target's.
    pub(super) to_target: DQuat,
    /// The length of the target's legs over that of the source's.
    pub(super) scale: f64,
    source_rest: ScenePose,
    target_rest: ScenePose,
    /// By bone of the source.
    source_rest_rotations: Vec<DQuat>,
    /// Parents first, as are the twist bones.
    mapped_bones: Vec<MappedBone>,
    twist_bones: Vec<MappedTwistBone>,
    detached_bones: Vec<DetachedBone>,
}

/// A bone of the target that takes a blend of the deltas of two bones of the source.
struct MappedBone {
    bone: Bone,
    sources: [Bone; 2],
    /// 0 for the first of them, and 1 for the second.
    blend: f64,
    /// Its aligned rest rotation, in the source's scene.
    aligned_rest: DQuat,
}

/// A bone of the target that lies along a forearm or a shin, and shares the twist of the hand or foot.
struct MappedTwistBone {
    bone: Bone,
    /// The limb's last segment.
    segment: Bone,
    /// The hand or foot.
    end: Bone,
    share: f64,
    /// The direction of the segment at rest.
    axis: DVec3,
    rest_rotation: DQuat,
    segment_rest_rotation: DQuat,
    end_rest_rotation: DQuat,
}

/// A bone that belongs to a limb but hangs elsewhere, as a foot does that was an IK control.
struct DetachedBone {
    bone: Bone,
    goes_with: Bone,
}

/// A component of the source, and the target's that corresponds to it.
#[derive(Clone, Copy)]
struct ComponentPair<'a> {
    source: &'a Component,
    target: &'a Component,
}

impl RotationMap {
    pub(super) fn new(source: &NeutralPose, target: &NeutralPose) -> Self {
        let plan = target.plan;
        let mut source_rest = rest_scene(&source.rig);
        let source_bones = source.rig.skeleton().bones();
        let mut map = Self {
            to_target: source_to_target(&source.rig, &target.rig),
            scale: plan.mean_leg_length(&target.rig) / plan.mean_leg_length(&source.rig),
            source_rest_rotations: source_bones
                .map(|bone| source_rest.get(bone).rotation)
                .collect(),
            source_rest,
            target_rest: rest_scene(&target.rig),
            mapped_bones: Vec::new(),
            twist_bones: Vec::new(),
            detached_bones: Vec::new(),
        };
        for component in fitted_components(&target.rig) {
            if let Some(source_component) = counterpart(component, &source.rig) {
                let pair = ComponentPair { source: source_component, target: component };
                if is_limb(pair.source) && is_limb(pair.target) {
                    map.map_limb(source, target, pair);
                } else if !map.is_mapped(component.bones()[0]) {
                    // A finger has been mapped already, with its hand.
                    map.map_chain(pair, DQuat::IDENTITY);
                }
            }
            if let Some(limb) = target.rig.anatomy().limb(component.part()) {
                map.add_helper_bones(limb);
            }
        }
        let depth = |bone: Bone| target.rig.skeleton().ancestors(bone).count();
        map.mapped_bones.order_by_key(|mapped| depth(mapped.bone));
        map.twist_bones.order_by_key(|twist| depth(twist.bone));
        map
    }

    /// The source's bones whose motion is read.
    pub(super) fn source_bones(&self) -> Vec<Bone> {
        self.mapped_bones.iter().flat_map(|mapped| mapped.sources).collect()
    }

    fn is_mapped(&self, bone: Bone) -> bool {
        self.mapped_bones.iter().any(|mapped| mapped.bone == bone)
    }

    /// `alignment` is in the target's scene.
    fn map_blend(&mut self, bone: Bone, sources: [Bone; 2], blend: f64, alignment: DQuat) {
        let aligned_rest =
            self.to_target.inverse() * alignment * self.target_rest.get(bone).rotation;
        self.mapped_bones.push(MappedBone { bone, sources, blend, aligned_rest });
    }

    fn map_bone(&mut self, bone: Bone, source: Bone, alignment: DQuat) {
        self.map_blend(bone, [source; 2], 0.0, alignment);
    }

    /// A biped's limbs are aligned with the source's. Feet, and all of a quadruped's legs, are not:
    /// they keep their own shape. Legs with unlike numbers of segments are left to the leg's solver.
    fn map_limb(&mut self, source: &NeutralPose, target: &NeutralPose, limb: ComponentPair<'_>) {
        let to_target = self.to_target;
        let align = |source_frame: DQuat, target_frame: DQuat| match target.plan {
            BodyPlan::Biped => to_target * source_frame * target_frame.inverse(),
            BodyPlan::Quadruped => DQuat::IDENTITY,
        };
        let align_joints = |source_joint: usize, target_joint: usize| {
            let source_frame = rest_frame(limb.source, source_joint).normalize();
            let target_frame = rest_frame(limb.target, target_joint).normalize();
            align(source_frame, target_frame)
        };
        let source_end = limb.source.bones().len() - 1;
        let target_end = limb.target.bones().len() - 1;
        if source_end == target_end {
            for joint in 0..target_end {
                let alignment = align_joints(joint, joint);
                self.map_bone(limb.target.bones()[joint], limb.source.bones()[joint], alignment);
            }
        }

        // A hand is aligned by its palm if both have one, and else as its forearm is.
        let source_palm = palm_frame(&source.rig, &mut self.source_rest, limb.source);
        let target_palm = palm_frame(&target.rig, &mut self.target_rest, limb.target);
        let end_alignment = match source_palm.zip(target_palm) {
            _ if limb.target.has_foot() => DQuat::IDENTITY,
            Some((source_palm, target_palm)) => align(source_palm, target_palm),
            None => align_joints(source_end, target_end),
        };
        self.map_bone(last_bone(limb.target), last_bone(limb.source), end_alignment);
        for finger in Place::FINGERS.into_iter().filter_map(|place| finger_of(limb.target, place)) {
            if let Some(source) = source.rig.component_for(finger)
                && let Some(target) = target.rig.component_for(finger)
            {
                self.map_chain(ComponentPair { source, target }, end_alignment);
            }
        }

        let blade = |rig: &Rig, limb: &Component| rig.anatomy().limb(limb.part())?.blade;
        if let Some(source_blade) = blade(&source.rig, limb.source)
            && let Some(target_blade) = blade(&target.rig, limb.target)
        {
            self.map_bone(target_blade, source_blade, DQuat::IDENTITY);
        }
    }

    /// Each bone takes the delta that the source's chain has built up by the same share of its length,
    /// so the two may have any numbers of bones. With equal numbers they go one to one.
    fn map_chain(&mut self, chain: ComponentPair<'_>, alignment: DQuat) {
        let source_bones = chain.source.bones();
        let source_ends = ends_along(&mut self.source_rest, chain.source);
        let target_ends = if source_bones.len() == chain.target.bones().len() {
            source_ends.clone()
        } else {
            ends_along(&mut self.target_rest, chain.target)
        };
        let source_parent = self.source_rest.skeleton().parent(source_bones[0]);
        for (&bone, end) in chain.target.bones().iter().zip(target_ends) {
            // The source's bone in which this one ends, and the bone before that.
            let index =
                source_ends.partition_point(|&other| other < end).min(source_ends.len() - 1);
            let before = source_bones[..index].last().copied().or(source_parent);
            let before = before.unwrap_or(source_bones[0]);
            let start = source_ends[..index].last().copied().unwrap_or(0.0);
            let length = source_ends[index] - start;
            let blend = if length > 0.0 { (end - start) / length } else { 1.0 };
            self.map_blend(bone, [before, source_bones[index]], blend, alignment);
        }
    }

    /// The bones of a target's limb that follow the limb itself, and nothing of the source's.
    fn add_helper_bones(&mut self, limb: &LimbAnatomy) {
        let Some(end) = limb.end_bone else { return };
        let Some(segment) = limb.joints.last().map(|joint| joint.bone) else { return };
        let skeleton = self.target_rest.skeleton().clone();
        if !skeleton.is_below(end, segment) {
            self.detached_bones.push(DetachedBone { bone: end, goes_with: segment });
        }
        for &bone in &limb.followers {
            self.detached_bones.push(DetachedBone { bone, goes_with: end });
        }

        let segment_rest = self.target_rest.get(segment);
        let end_rest = self.target_rest.get(end);
        let span = end_rest.position() - segment_rest.position();
        for &bone in limb.twist_bones.iter().filter(|&&bone| skeleton.is_below(bone, segment)) {
            let rest = self.target_rest.get(bone);
            let offset = rest.position() - segment_rest.position();
            let along = (offset.dot(span) / span.length_squared()).clamp(0.0, 1.0);
            self.twist_bones.push(MappedTwistBone {
                bone,
                segment,
                end,
                // Some rigs stack the forearm's twist bone on the elbow; it stands for the middle.
                share: if along < 0.05 { 0.5 } else { along },
                axis: span.normalize_or(DVec3::X),
                rest_rotation: rest.rotation,
                segment_rest_rotation: segment_rest.rotation,
                end_rest_rotation: end_rest.rotation,
            });
        }
    }

    /// The delta of a bone of the source, in the target's scene.
    pub(super) fn delta(&self, source: &mut ScenePose, bone: Bone) -> DQuat {
        self.to_target
            * source.get(bone).rotation
            * self.source_rest_rotations[bone.index()].inverse()
            * self.to_target.inverse()
    }

    /// The target with its bones rotated as the source's are, and its hips still where they rest.
    pub(super) fn target_pose(&self, source: &mut ScenePose) -> ScenePose {
        let mut target = self.target_rest.clone();
        for mapped in &self.mapped_bones {
            let [first, second] = mapped.sources.map(|bone| self.delta(source, bone));
            let delta = slerp(first, second, mapped.blend);
            rotate_to(&mut target, mapped.bone, delta * self.to_target * mapped.aligned_rest);
        }
        for twist_bone in &self.twist_bones {
            twist_bone.apply(&mut target);
        }
        target
    }

    /// Brings each hand or foot that hangs elsewhere to the end of its limb.
    pub(super) fn attach_detached_bones(&self, target: &mut ScenePose) {
        let mut rest = self.target_rest.clone();
        for &DetachedBone { bone, goes_with } in &self.detached_bones {
            let carried = target.get(goes_with) * rest.get(goes_with).inverse() * rest.get(bone);
            let rotation =
                if self.is_mapped(bone) { target.get(bone).rotation } else { carried.rotation };
            target.place(bone, carried.position(), rotation, 0.0);
        }
    }
}

impl MappedTwistBone {
    fn apply(&self, pose: &mut ScenePose) {
        let end_rotation = pose.get(self.end).rotation;
        let segment_delta = pose.get(self.segment).rotation * self.segment_rest_rotation.inverse();
        let end_delta = end_rotation * self.end_rest_rotation.inverse();
        let degrees = self.share * twist_about(segment_delta.inverse() * end_delta, self.axis);
        let twist = DQuat::from_axis_angle(self.axis, degrees.to_radians());
        rotate_to(pose, self.bone, segment_delta * twist * self.rest_rotation);
        // The hand may hang from the twist bone, and must not get the twist twice.
        rotate_to(pose, self.end, end_rotation);
    }
}

/// One finger of a limb's hand, if the limb is an arm.
fn finger_of(limb: &Component, place: Place) -> Option<BodyPart> {
    let arm = limb.part();
    let finger = BodyPart::new(Role::Finger).with_place(place);
    (arm.role == Role::Arm).then(|| finger.with_side(arm.side).with_number(arm.number))
}

/// A hand's frame at rest: X toward the knuckles, and Z across them from little finger to index.
/// There is none without those two fingers, or if they are in line with the wrist.
fn palm_frame(rig: &Rig, rest: &mut ScenePose, arm: &Component) -> Option<DQuat> {
    let fingers = [finger_of(arm, Place::Index)?, finger_of(arm, Place::Little)?];
    let [index, little] = first_joints(rig, rest, fingers)?;
    let along = index.midpoint(little) - rest.get(last_bone(arm)).position();
    let across = index - little;
    let has_area = along.cross(across).length() > 1e-3 * f64::from(arm.size()).powi(2);
    has_area.then(|| frame_along(along, across))
}

/// How far along a chain each of its bones ends, from 0 to 1.
fn ends_along(rest: &mut ScenePose, chain: &Component) -> Vec<f64> {
    let mut ends = Vec::new();
    let mut length = 0.0;
    for pair in chain.bones().windows(2) {
        length += rest.get(pair[0]).position().distance(rest.get(pair[1]).position());
        ends.push(length / f64::from(chain.size()));
    }
    ends.push(1.0);
    ends
}
