//! Between two copies of one skeleton, whatever their axes and units, every bone is carried exactly.

use flexor::glam::{DAffine3, DMat3, DVec3};
use flexor::{Bone, Pose};

use super::matching::{counterpart, fitted_components, source_to_target};
use crate::Rig;
use crate::motion::body_plan::BodyPlan;
use crate::motion::sole::rest_scene;
use crate::scene::{ScenePose, SceneTransform};

/// Joints within this many leg lengths of each other are in the same place.
const SAME_PLACE: f64 = 1e-3;
/// A bone keeps its rest translation unless it is further than this many leg lengths from its place,
const TRANSLATION_ROUNDING: f64 = 2e-6;
/// and its rest scale unless that is out by more than this.
const SCALE_ROUNDING: f64 = 1e-4;

/// Two rigs whose joints rest in the same places, once one is rotated, scaled and moved.
pub(super) struct SameSkeleton<'a> {
    source: &'a Rig,
    target: &'a Rig,
    /// The target's size over the source's.
    pub(super) scale: f64,
    target_leg_length: f64,
    /// From the source's scene to the target's.
    to_target: SceneTransform,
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
    /// There is none unless all the components that correspond have their joints in the same places.
    pub(super) fn find(source: &'a Rig, target: &'a Rig, plan: BodyPlan) -> Option<Self> {
        let mut source_rest = rest_scene(source);
        let mut target_rest = rest_scene(target);
        let target_leg_length = plan.mean_leg_length(target);
        let scale = target_leg_length / plan.mean_leg_length(source);
        let rotation = source_to_target(source, target);
        let translation = plan.hip_center(target, &mut target_rest)
            - rotation * plan.hip_center(source, &mut source_rest) * scale;
        let matrix =
            DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, translation);
        let to_target = SceneTransform { matrix, rotation };

        let matches = match_bones(source, target, &mut |source_bone, target_bone| {
            let expected = (to_target * source_rest.get(source_bone)).position();
            let actual = target_rest.get(target_bone).position();
            expected.distance(actual) < SAME_PLACE * target_leg_length
        })?;
        let pair = |&target: &Bone| {
            let source = matches[target.index()]?;
            let offset = (to_target * source_rest.get(source)).inverse() * target_rest.get(target);
            Some(CopiedBone { source, target, offset })
        };
        let pairs = target.skeleton().order().iter().filter_map(pair).collect();
        Some(Self { source, target, scale, target_leg_length, to_target, pairs })
    }

    /// The source's bones whose motion is read.
    pub(super) fn source_bones(&self) -> Vec<Bone> {
        self.pairs.iter().map(|pair| pair.source).collect()
    }

    pub(super) fn target_pose(&self, source_pose: Pose) -> Pose {
        let mut source = ScenePose::new(self.source.skeleton(), source_pose);
        let mut target = rest_scene(self.target);
        let slack = TRANSLATION_ROUNDING * self.target_leg_length;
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

/// For each of the target's bones, the source's that is its copy. `coincide` says whether a bone of
/// the source rests where one of the target does. There is no result if some joints do not.
fn match_bones(
    source: &Rig,
    target: &Rig,
    coincide: &mut dyn FnMut(Bone, Bone) -> bool,
) -> Option<Vec<Option<Bone>>> {
    let skeleton = target.skeleton();
    let mut matches: Vec<Option<Bone>> = vec![None; skeleton.bone_count()];
    for component in fitted_components(target) {
        let Some(source_component) = counterpart(component, source) else { continue };
        if component.bones().len() != source_component.bones().len() {
            return None;
        }
        for (&source_bone, &bone) in source_component.bones().iter().zip(component.bones()) {
            if !coincide(source_bone, bone) {
                return None;
            }
            matches[bone.index()] = Some(source_bone);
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
        matches[bone.index()] =
            candidates.find(|&other| coincide(other, bone) && !matches.contains(&Some(other)));
    }
    Some(matches)
}
