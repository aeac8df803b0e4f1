//! The skeletons and poses that the cases share.

use flexor::crowd::Crowd;
use flexor::glam::DAffine3;
use flexor::{Bone, Pose, PoseRead, PoseWrite, Quat, Skeleton, Transform, Vec3};
use harness::{Random, Result};

/// An arm or a leg. At rest it is a little bent, by a right-handed turn about `hinge`.
#[derive(Clone, Copy)]
pub struct Limb {
    pub joints: [Bone; 3],
    pub hinge: Vec3,
}

/// Bones in depth-first order, which ozz needs, with no rotation at rest.
pub struct Figure {
    pub skeleton: Skeleton,
    pub limbs: Vec<Limb>,
    pub head: Bone,
}

#[derive(Default)]
struct Builder {
    parents: Vec<Option<usize>>,
    rest: Vec<Transform>,
    limbs: Vec<Limb>,
}

impl Builder {
    /// Adds bones that each hang from the one before, and returns the last.
    fn chain(&mut self, mut parent: Option<usize>, offsets: &[[f32; 3]]) -> usize {
        for &offset in offsets {
            self.parents.push(parent.replace(self.rest.len()));
            self.rest.push(Transform::at(offset));
        }
        self.rest.len() - 1
    }

    fn limb(&mut self, parent: usize, offsets: [[f32; 3]; 3]) -> usize {
        let end = self.chain(Some(parent), &offsets);
        let hinge = Vec3::from(offsets[1]).cross(offsets[2].into()).normalize();
        self.limbs.push(Limb { joints: [end - 2, end - 1, end].map(Bone::new), hinge });
        end
    }

    fn leg(&mut self, parent: usize, side: f32) -> usize {
        self.limb(parent, [[0.1 * side, -0.05, 0.0], [0.0, -0.44, 0.01], [0.0, -0.41, -0.01]])
    }

    fn finish(self, head: usize) -> Result<Figure> {
        let skeleton = Skeleton::new(&self.parents, &self.rest)?;
        Ok(Figure { skeleton, limbs: self.limbs, head: Bone::new(head) })
    }
}

impl Figure {
    /// A pelvis with one leg: the least that a solve from a local pose has to read.
    pub fn leg() -> Result<Self> {
        let mut builder = Builder::default();
        let pelvis = builder.chain(None, &[[0.0, 0.95, 0.0]]);
        builder.leg(pelvis, 1.0);
        builder.finish(pelvis)
    }

    /// A neck with a head.
    pub fn head() -> Result<Self> {
        let mut builder = Builder::default();
        let head = builder.chain(None, &[[0.0, 1.5, 0.0], [0.0, 0.1, 0.0]]);
        builder.finish(head)
    }

    /// 64 bones, with fingers.
    pub fn person() -> Result<Self> {
        let mut builder = Builder::default();
        let hips = builder.chain(None, &[[0.0; 3], [0.0, 0.95, 0.0]]);
        let chest = builder.chain(Some(hips), &[[0.0, 0.14, 0.0]; 3]);
        let head = builder.chain(Some(chest), &[[0.0, 0.12, 0.0]; 2]);
        for feature in [[0.03, 0.08, 0.08], [-0.03, 0.08, 0.08], [0.0, 0.01, 0.04]] {
            builder.chain(Some(head), &[feature]);
        }
        for side in [1.0, -1.0] {
            let clavicle = builder.chain(Some(chest), &[[0.04 * side, 0.08, 0.0]]);
            let arm =
                [[0.14 * side, 0.0, 0.0], [0.29 * side, 0.0, -0.01], [0.26 * side, 0.0, 0.01]];
            let hand = builder.limb(clavicle, arm);
            for (finger, joints) in [3, 4, 4, 4, 4].into_iter().enumerate() {
                let offset = [0.03 * side, 0.0, 0.01 - 0.005 * finger as f32];
                builder.chain(Some(hand), &vec![offset; joints]);
            }
        }
        for side in [1.0, -1.0] {
            let ankle = builder.leg(hips, side);
            builder.chain(Some(ankle), &[[0.0, -0.05, 0.13]]);
        }
        builder.finish(head)
    }

    /// Every bone turned and the root moved, with knees and elbows anywhere from straight to 130 degrees.
    pub fn pose(&self, random: &mut Random) -> Pose {
        let mut pose = self.skeleton.rest_pose();
        pose.iter_mut().for_each(|local| local.rotation = random.rotation(0.6));
        pose[0] = Transform::at(pose[0].translation + random.point(0.5))
            .with_rotation(random.rotation(3.1));
        for limb in &self.limbs {
            pose[limb.joints[1]].rotation =
                Quat::from_axis_angle(limb.hinge, random.between(0.0, 2.2));
        }
        pose
    }

    /// Poses in which each bone also has a length of its own, so that a crowd has nothing to skip.
    pub fn moved_poses(&self, random: &mut Random, count: usize) -> Vec<Pose> {
        let mut poses = self.poses(random, count);
        for local in poses.iter_mut().flat_map(|pose| pose.iter_mut()) {
            local.translation *= random.between(0.99, 1.01);
        }
        poses
    }

    pub fn poses(&self, random: &mut Random, count: usize) -> Vec<Pose> {
        (0..count).map(|_| self.pose(random)).collect()
    }

    /// Model matrices in double precision, against which both sides are measured.
    pub fn exact_model(&self, pose: &(impl PoseRead + ?Sized)) -> Vec<DAffine3> {
        let mut model: Vec<DAffine3> = Vec::new();
        for bone in self.skeleton.bones() {
            let Transform { translation, rotation, scale } = pose.local(bone);
            let rotation = rotation.as_dquat().normalize();
            let local = DAffine3::from_scale_rotation_translation(
                scale.into(),
                rotation,
                translation.into(),
            );
            model.push(
                self.skeleton.parent(bone).map_or(local, |parent| model[parent.index()] * local),
            );
        }
        model
    }
}

/// A crowd that holds these poses.
pub fn crowd_of(skeleton: &Skeleton, poses: &[Pose]) -> Crowd {
    let mut crowd = Crowd::new(skeleton, poses.len());
    for (index, pose) in poses.iter().enumerate() {
        if let Some(mut member) = crowd.pose_mut(index) {
            member.copy_pose(pose);
        }
    }
    crowd
}

pub fn poses_of(crowd: &Crowd) -> Vec<Pose> {
    (0..crowd.len()).filter_map(|index| Some(crowd.pose(index)?.to_pose())).collect()
}
