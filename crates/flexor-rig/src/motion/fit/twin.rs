//! Between two copies of one skeleton, whatever their axes and units, every bone is carried exactly.

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Bone, Pose};

use super::figure::{Build, facing};
use crate::Rig;
use crate::motion::sole::rest_scene;
use crate::scene::{ScenePose, SceneTransform};

/// Joints within this many leg lengths of each other are in the same place.
const SAME_PLACE: f64 = 1e-3;

pub(super) struct Twin<'a> {
    source: &'a Rig,
    target: &'a Rig,
    pub(super) scale: f64,
    length: f64,
    /// From the source's scene to the target's.
    between: SceneTransform,
    /// Parents first: the target's bone, the source's, and the first as seen from the second.
    pairs: Vec<(Bone, Bone, SceneTransform)>,
}

impl<'a> Twin<'a> {
    pub(super) fn of(source: &'a Rig, target: &'a Rig, build: Build) -> Option<Self> {
        let (mut from, mut to) = (rest_scene(source), rest_scene(target));
        let length = build.leg_length(target);
        let scale = length / build.leg_length(source);
        let rotation: DQuat = facing(target) * facing(source).inverse();
        let shift =
            build.centre(target, &mut to) - rotation * build.centre(source, &mut from) * scale;
        let matrix =
            DAffine3::from_scale_rotation_translation(DVec3::splat(scale), rotation, shift);
        let between = SceneTransform { matrix, rotation };
        let mut coincide = |own: Bone, other: Bone| {
            (between * from.get(other)).position().distance(to.get(own).position())
                < SAME_PLACE * length
        };

        let (ours, theirs) = (target.skeleton(), source.skeleton());
        let mut matches: Vec<Option<Bone>> = vec![None; ours.bone_count()];
        for own in target.components().iter().filter(|own| own.name() != "root") {
            let Some(other) = source.component(own.name()) else { continue };
            let mut pairs = own.bones().iter().zip(other.bones());
            if own.bones().len() != other.bones().len()
                || !pairs.all(|(&own, &other)| coincide(own, other))
            {
                return None;
            }
            own.bones()
                .iter()
                .zip(other.bones())
                .for_each(|(own, &other)| matches[own.index()] = Some(other));
        }
        for &bone in ours.order() {
            let siblings = ours.parent(bone).and_then(|parent| matches[parent.index()]);
            let siblings = siblings.map_or(&[][..], |parent| theirs.children(parent));
            let mut candidates =
                theirs.find(ours.name(bone)).into_iter().chain(siblings.iter().copied());
            let found =
                candidates.find(|&other| coincide(bone, other) && !matches.contains(&Some(other)));
            matches[bone.index()] = matches[bone.index()].or(found);
        }
        let pair = |&own: &Bone| {
            let other = matches[own.index()]?;
            Some((own, other, (between * from.get(other)).inverse() * to.get(own)))
        };
        let pairs = ours.order().iter().filter_map(pair).collect();
        Some(Self { source, target, scale, length, between, pairs })
    }

    pub(super) fn used(&self) -> Vec<Bone> {
        self.pairs.iter().map(|(_, other, _)| *other).collect()
    }

    pub(super) fn pose(&self, pose: Pose) -> Pose {
        let (mut from, mut to) =
            (ScenePose::new(self.source.skeleton(), pose), rest_scene(self.target));
        for &(own, other, offset) in &self.pairs {
            let wanted = self.between * from.get(other) * offset;
            to.place(own, wanted.position(), wanted.rotation, 2e-6 * self.length);
            let stretch = wanted.matrix.matrix3 * to.get(own).matrix.matrix3.inverse();
            if !stretch.abs_diff_eq(DMat3::IDENTITY, 1e-4) {
                to.stretch(own, stretch);
            }
        }
        to.into_pose()
    }
}
