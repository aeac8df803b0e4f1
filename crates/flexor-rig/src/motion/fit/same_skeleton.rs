//! Between two copies of one skeleton, whatever their axes and units, every bone is carried exactly.

use flexor::anatomy::JointAnatomy;
use flexor::glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};
use flexor::{Bone, Pose};

use super::matching::{matched_components, source_to_target};
use super::neutral::{NeutralPose, SAME_FLOOR};
use crate::motion::sole::rest_scene;
use crate::scene::{ScenePose, SceneTransform};
use crate::{Component, Rig};

/// Joints within this many leg lengths of each other are in the same place.
const SAME_PLACE: f64 = 1e-3;
/// In different poses, two bones are the same if their offsets from their parents are this near: along
/// a limb, and elsewhere, since some rigs shift the hip and collar joints as the body moves,
const SAME_SEGMENT: f64 = 5e-3;
const SAME_OFFSET: f64 = 0.04;
/// and the cosine between their hinges is above this.
const SAME_HINGE: f64 = 0.7;
/// A bone keeps its rest translation unless it is further than this many leg lengths from its place,
const TRANSLATION_ROUNDING: f64 = 2e-6;
/// and its rest scale unless that is out by more than this.
const SCALE_ROUNDING: f64 = 1e-4;

/// Two rigs whose joints rest in the same places, once one is rotated, scaled and moved; or which have
/// the same names, bone axes and bone lengths, and differ only in the pose that they are stored in.
pub(super) struct SameSkeleton<'a> {
    source: &'a Rig,
    target: &'a Rig,
    /// The target's size over the source's.
    pub(super) scale: f64,
    /// The length of the target's legs.
    size: f64,
    /// From the source's scene to the target's.
    pub(super) to_target: SceneTransform,
    /// Parents first.
    pairs: Vec<CopiedBone>,
}

struct CopiedBone {
    source: Bone,
    target: Bone,
    /// The target's bone in the space of the source's, at rest. It makes up for other bone axes.
    offset: SceneTransform,
}

impl<'a> SameSkeleton<'a> {
    /// There is none unless they are copies. Each rig comes with its character's neutral pose.
    pub(super) fn find(
        (source, source_neutral): (&'a Rig, &NeutralPose<'_>),
        (target, target_neutral): (&'a Rig, &NeutralPose<'_>),
    ) -> Option<Self> {
        let pairs = matched_components(source, target);
        let has_length = |(part, _): &&(&Component, &Component)| part.bones().len() > 1;
        let lengths = pairs.iter().filter(has_length).map(|(source_part, target_part)| {
            DVec2::new(joint_length(source, source_part), joint_length(target, target_part))
        });
        let [source_length, target_length] = lengths.sum::<DVec2>().to_array();
        let scale = Some(target_length / source_length).filter(|scale| scale.is_normal());
        let scale = scale.unwrap_or(target.figure().size / source.figure().size);
        let size = target_neutral.leg_length();
        let center =
            |rig: &Rig, neutral: &NeutralPose<'_>| neutral.puppet.hip_center(&mut rest_scene(rig));
        let source_center = center(source, source_neutral);
        let target_center = center(target, target_neutral);
        let placement = |rotation: DQuat, translation: DVec3| {
            let matrix = DAffine3::from_scale_rotation_translation(
                DVec3::splat(scale),
                rotation,
                translation,
            );
            SceneTransform { matrix, rotation }
        };
        let copy = |to_target, pairs| Self { source, target, scale, size, to_target, pairs };

        let rotation = source_to_target(source, target);
        let to_target = placement(rotation, target_center - rotation * source_center * scale);
        let placed = |bone| to_target * source.figure().rest(bone);
        let in_same_place = |source_bone, bone| {
            placed(source_bone).position().distance(target.figure().position(bone))
                < SAME_PLACE * size
        };
        if let Some(matches) = match_bones(source, target_neutral, &in_same_place) {
            let offset =
                |source_bone, bone| placed(source_bone).inverse() * target.figure().rest(bone);
            return Some(copy(to_target, copied_bones(target, &matches, &offset)));
        }

        // The two may be stored in different poses, if they have the same bone axes.
        let lies_alike = |source_bone, bone| {
            let [source_offset, offset] =
                [(source, source_bone), (target, bone)].map(offset_in_parent);
            let mut limbs = target.anatomy().limbs.iter();
            let ends_segment = limbs.any(|limb| limb.bones().skip(1).any(|joint| joint == bone));
            let allowed = if ends_segment { SAME_SEGMENT } else { SAME_OFFSET };
            source.skeleton().name(source_bone) == target.skeleton().name(bone)
                && (bone == target_neutral.puppet.body.top
                    || !target.skeleton().is_below(bone, target_neutral.puppet.body.top)
                    || (source_offset * scale).distance(offset) < allowed * size)
        };
        let matches = match_bones(source, target_neutral, &lies_alike)?;
        if !hinges_agree(source, target) {
            return None;
        }
        let rotation = source_to_target(&source_neutral.rig, &target_neutral.rig);
        let up = target.figure().up();
        let level = (target_center - rotation * source_center * scale).reject_from_normalized(up);
        let rise = target_neutral.floor() - scale * source_neutral.floor();
        let rise = if rise.abs() < SAME_FLOOR * size { 0.0 } else { rise };
        let to_target = placement(rotation, level + up * rise);
        let offset = |source_bone, bone| {
            let lengths = |rig: &Rig, bone| rig.figure().rest(bone).matrix.matrix3.x_axis.length();
            let factor = lengths(&target_neutral.rig, bone)
                / (scale * lengths(&source_neutral.rig, source_bone));
            SceneTransform {
                matrix: DAffine3::from_scale(DVec3::splat(factor)),
                rotation: DQuat::IDENTITY,
            }
        };
        Some(copy(to_target, copied_bones(target, &matches, &offset)))
    }

    /// The source's bones whose motion is read.
    pub(super) fn source_bones(&self) -> Vec<Bone> {
        self.pairs.iter().map(|pair| pair.source).collect()
    }

    pub(super) fn target_pose(&self, source_pose: Pose) -> Pose {
        let mut source = ScenePose::new(self.source.skeleton(), source_pose);
        let mut target = rest_scene(self.target);
        let slack = TRANSLATION_ROUNDING * self.size;
        for pair in &self.pairs {
            let wanted = self.to_target * source.get(pair.source) * pair.offset;
            target.place(pair.target, wanted.position(), wanted.rotation, slack);
            let stretch = wanted.matrix.matrix3 * target.get(pair.target).matrix.matrix3.inverse();
            if !stretch.abs_diff_eq(DMat3::IDENTITY, SCALE_ROUNDING) {
                target.stretch(pair.target, stretch);
            }
        }
        target.into_pose()
    }
}

/// The length of the path through a component's joints.
fn joint_length(rig: &Rig, component: &Component) -> f64 {
    let position = |bone| rig.figure().position(bone);
    component.bones().windows(2).map(|pair| position(pair[0]).distance(position(pair[1]))).sum()
}

/// From a bone's parent to it at rest, in the parent's axes and the scene's units.
fn offset_in_parent((rig, bone): (&Rig, Bone)) -> DVec3 {
    let Some(parent) = rig.skeleton().parent(bone) else { return DVec3::ZERO };
    let parent = rig.figure().rest(parent);
    parent.rotation.inverse() * (rig.figure().position(bone) - parent.position())
}

/// Whether each limb's hinges lie alike in its bones' axes. Offsets alone do not show a bone's roll.
fn hinges_agree(source: &Rig, target: &Rig) -> bool {
    let hinges = |rig: &Rig, part| {
        let joints = rig.anatomy().limb(part).map_or(&[][..], |limb| &limb.joints);
        let in_bone = |pair: &[JointAnatomy]| {
            Some(rig.figure().rest(pair[0].bone).rotation.inverse() * pair[1].hinge?.as_dvec3())
        };
        joints.windows(2).filter_map(in_bone).collect::<Vec<_>>()
    };
    target.anatomy().limbs.iter().all(|limb| {
        let pairs = hinges(source, limb.part).into_iter().zip(hinges(target, limb.part));
        pairs.map(|(one, other)| one.dot(other)).all(|cosine| cosine > SAME_HINGE)
    })
}

/// `offset` is given a bone of the source and its copy, and returns [`CopiedBone::offset`].
fn copied_bones(
    target: &Rig,
    matches: &[Option<Bone>],
    offset: &dyn Fn(Bone, Bone) -> SceneTransform,
) -> Vec<CopiedBone> {
    let pair = |&target: &Bone| {
        let source = matches[target.index()]?;
        Some(CopiedBone { source, target, offset: offset(source, target) })
    };
    target.skeleton().order().iter().filter_map(pair).collect()
}

/// For each of the target's bones, the source's that is its copy. `coincide` says whether a bone of
/// the source may be the copy of one of the target. There is no result if some joints are not, or if
/// a part of the target that hangs outside its body would be left behind.
fn match_bones(
    source: &Rig,
    target: &NeutralPose<'_>,
    coincide: &dyn Fn(Bone, Bone) -> bool,
) -> Option<Vec<Option<Bone>>> {
    let skeleton = target.rig.skeleton();
    let mut matches: Vec<Option<Bone>> = vec![None; skeleton.bone_count()];
    let mut is_taken = vec![false; source.skeleton().bone_count()];
    for (source_component, component) in matched_components(source, &target.rig) {
        if component.bones().len() != source_component.bones().len() {
            return None;
        }
        for (&source_bone, &bone) in source_component.bones().iter().zip(component.bones()) {
            if !coincide(source_bone, bone) {
                return None;
            }
            matches[bone.index()] = Some(source_bone);
            is_taken[source_bone.index()] = true;
        }
    }

    // Any other bone takes one in the same place that has its name, or that hangs from its parent's copy.
    for &bone in skeleton.order() {
        if matches[bone.index()].is_some() {
            continue;
        }
        let source_parent = skeleton.parent(bone).and_then(|parent| matches[parent.index()]);
        let children = source_parent.map_or(&[][..], |parent| source.skeleton().children(parent));
        let same_name = source.skeleton().find(skeleton.name(bone));
        let mut candidates = same_name.into_iter().chain(children.iter().copied());
        let found = candidates.find(|&other| !is_taken[other.index()] && coincide(other, bone));
        if let Some(found) = found {
            matches[bone.index()] = Some(found);
            is_taken[found.index()] = true;
        }
    }
    let mut needed =
        target.rig.anatomy().riders.iter().map(|rider| rider.bone).chain([target.puppet.body.top]);
    needed.all(|bone| matches[bone.index()].is_some()).then_some(matches)
}
