//! Where a pose puts its bones, in double precision and with none of Flexor's arithmetic. Both
//! sides' results are judged by it.

use flexor::{Skeleton, Transform};
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

/// A bone's place in its parent, or in the scene.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Place {
    pub translation: DVec3,
    pub rotation: DQuat,
}

impl Place {
    pub fn point(self, point: DVec3) -> DVec3 {
        self.translation + self.rotation * point
    }

    pub fn child(self, local: Self) -> Self {
        let rotation = (self.rotation * local.rotation).normalize();
        Self { translation: self.point(local.translation), rotation }
    }
}

impl From<&Transform> for Place {
    fn from(local: &Transform) -> Self {
        Self { translation: local.translation.as_dvec3(), rotation: local.rotation.as_dquat() }
    }
}

pub fn places(pose: &[Transform]) -> Vec<Place> {
    pose.iter().map(Place::from).collect()
}

/// Each bone's place in the scene.
pub fn in_scene(skeleton: &Skeleton, locals: &[Place]) -> Vec<Place> {
    let mut scene = locals.to_vec();
    for &bone in skeleton.order() {
        let parent = skeleton.parent(bone).map(|parent| scene[parent.index()]);
        scene[bone.index()] = parent.unwrap_or_default().child(locals[bone.index()]);
    }
    scene
}
