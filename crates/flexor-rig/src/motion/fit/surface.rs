//! The outermost points of the skin on each bone, which are enough to tell how low a body reaches.

use flexor::glam::{DVec3, Vec3A};
use flexor::{Bone, ModelPose};

use super::puppet::{Puppet, PuppetLimb};
use crate::body_shape::{main_bones, outermost};
use crate::scene::ScenePose;
use crate::{Character, Rig};

pub(super) struct Surface {
    /// By bone, in its own space. Each vertex goes with the bone that has most of its weight.
    points: Vec<Vec<DVec3>>,
    pub(super) has_skin: bool,
    up: DVec3,
}

impl Surface {
    /// That of a character at rest, for poses of its puppet. With no skin, the joints of the body's
    /// parts stand for it.
    pub(super) fn new(character: &Character, puppet: &Puppet) -> Self {
        let figure = puppet.rig.figure();
        let mut points = outermost_vertices(character);
        for (index, of_bone) in points.iter_mut().enumerate() {
            of_bone.iter_mut().for_each(|point| *point -= figure.position(Bone::new(index)));
        }
        let has_skin = puppet.body_bones().any(|bone| !points[bone.index()].is_empty());
        if !has_skin {
            for &bone in puppet.rig.components().iter().flat_map(|part| part.bones()) {
                points[bone.index()] = vec![DVec3::ZERO];
            }
        }
        Self { points, has_skin, up: figure.up() }
    }

    /// Drops the points that rest below this height.
    pub(super) fn cut_below(&mut self, rig: &Rig, height: f64) {
        for (index, of_bone) in self.points.iter_mut().enumerate() {
            let origin = rig.figure().position(Bone::new(index));
            of_bone.retain(|&point| (origin + point).dot(self.up) > height);
        }
    }

    /// The same surface for poses of the character itself, whose bones have axes of their own.
    pub(super) fn with_bone_axes(&self, rig: &Rig) -> Self {
        let in_bone = |(index, of_bone): (usize, &Vec<DVec3>)| {
            let to_bone = rig.figure().rest(Bone::new(index)).matrix.matrix3.inverse();
            of_bone.iter().map(|&point| to_bone * point).filter(|point| point.is_finite()).collect()
        };
        Self { points: self.points.iter().enumerate().map(in_bone).collect(), ..*self }
    }

    /// The bones from a leg's last segment on, if it has no foot to stand on but that segment's end.
    pub(super) fn stump<'a>(&self, puppet: &'a Puppet, leg: &PuppetLimb) -> &'a [Bone] {
        let has_foot = self.covers(puppet.skeleton.subtree(leg.end()));
        if has_foot || !self.has_skin { &[] } else { puppet.skeleton.subtree(leg.last_segment()) }
    }

    /// Whether any of these bones has a point.
    fn covers(&self, bones: &[Bone]) -> bool {
        bones
            .iter()
            .filter_map(|bone| self.points.get(bone.index()))
            .any(|points| !points.is_empty())
    }

    /// The points on these bones, in the scene.
    pub(super) fn points_on(&self, pose: &mut ScenePose, bones: &[Bone]) -> Vec<DVec3> {
        let mut points = Vec::new();
        for &bone in bones {
            let Some(of_bone) = self.points.get(bone.index()) else { continue };
            let matrix = pose.get(bone).matrix;
            points.extend(of_bone.iter().map(|&point| matrix.transform_point3(point)));
        }
        points
    }

    /// The height of the lowest point on these bones. It is infinite if they have none.
    pub(super) fn lowest(&self, pose: &mut ScenePose, bones: &[Bone]) -> f64 {
        let mut lowest = f64::INFINITY;
        for &bone in bones {
            let Some(of_bone) = self.points.get(bone.index()) else { continue };
            let matrix = pose.get(bone).matrix;
            let up_in_bone = matrix.matrix3.transpose() * self.up;
            let origin = matrix.translation.dot(self.up);
            lowest =
                of_bone.iter().fold(lowest, |low, point| low.min(origin + point.dot(up_in_bone)));
        }
        lowest
    }
}

/// By bone, in the scene at rest.
fn outermost_vertices(character: &Character) -> Vec<Vec<DVec3>> {
    let rest = ModelPose::rest(&character.skeleton);
    let mut vertices: Vec<Vec<Vec3A>> = vec![Vec::new(); character.skeleton.bone_count()];
    for mesh in &character.meshes {
        let positions = character.posed_positions(mesh, &rest);
        for (position, bone) in positions.into_iter().zip(main_bones(character, mesh)) {
            if let Some(of_bone) = bone.and_then(|bone| vertices.get_mut(bone.index())) {
                of_bone.extend(Some(Vec3A::from(position)).filter(|point| point.is_finite()));
            }
        }
    }
    let in_scene =
        |of_bone: &Vec<Vec3A>| outermost(of_bone).iter().map(|point| point.as_dvec3()).collect();
    vertices.iter().map(in_scene).collect()
}
