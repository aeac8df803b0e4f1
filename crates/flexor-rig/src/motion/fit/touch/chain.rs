//! How a limb is corrected: by a few small rotations of its joints, called its *angles*.
//!
//! The first joint and the hand or foot have three each, which make a rotation vector. Any joint between
//! has one, about its hinge. Their axes move with the body, so steady angles look steady.

use std::ops::Range;

use flexor::anatomy::LimbAnatomy;
use flexor::glam::{Mat3A, Vec3A};
use flexor::{Affine3A, Bone, ModelPose, Quat};

use crate::Rig;
use crate::motion::fit::puppet::rotate_to;
use crate::scene::ScenePose;

/// In radians: the bends that a knee or an elbow may be given, and the most that a shoulder or a hip, and
/// a wrist or an ankle, is rotated. A bend that the plain fit has is always allowed.
const BENDS: [f32; 2] = [0.05, 2.6];
const MAX_ROTATIONS: [f32; 2] = [1.7, 1.1];
/// A joint's own plane counts for nothing at the first of these bends, and for all at the second.
const CLEAR_BEND: [f32; 2] = [0.2, 0.5];

pub(super) struct Chain {
    pub(super) joints: Vec<Joint>,
    /// The index of the joint that starts the last segment, and where that ends, in the space of its bone.
    pub(super) last_segment: usize,
    tip: Vec3A,
    /// In the skeleton's order, the bones whose local transforms change.
    moved: Vec<Moved>,
}

pub(super) struct Joint {
    bone: Bone,
    /// Its share of the limb's angles.
    pub(super) angles: Range<usize>,
    /// The bone that its axes are fixed to, and those axes in that bone's space.
    carrier: Bone,
    axes: Vec<Vec3A>,
}

struct Moved {
    bone: Bone,
    /// The joint that carries it, if one of this limb's does.
    joint: Option<usize>,
    is_rider: bool,
}

impl Chain {
    pub(super) fn new(rig: &Rig, limb: &LimbAnatomy, rest: &ModelPose) -> Self {
        let skeleton = rig.skeleton();
        let parents = rig.anatomy().parents(skeleton);
        let mut joints: Vec<Joint> = Vec::new();
        for (index, bone) in limb.bones().enumerate() {
            let carrier =
                joints.last().map(|joint| joint.bone).or(parents[bone.index()]).unwrap_or(bone);
            let hinge = limb.joints.get(index).and_then(|joint| joint.hinge).filter(|_| index > 0);
            let axes = hinge
                .map_or([rig.left(), rig.up(), rig.forward()].map(Vec3A::from).to_vec(), |hinge| {
                    vec![hinge.into()]
                });
            let to_carrier = rest[carrier].matrix3.inverse();
            let first = joints.last().map_or(0, |joint| joint.angles.end);
            let angles = first..first + axes.len();
            joints.push(Joint {
                bone,
                angles,
                carrier,
                axes: axes.into_iter().map(|axis| to_carrier * axis).collect(),
            });
        }

        let mut carrying: Vec<Option<usize>> = vec![None; skeleton.bone_count()];
        let mut children = vec![Vec::new(); carrying.len()];
        for (bone, parent) in skeleton.bones().zip(&parents) {
            parent.inspect(|parent| children[parent.index()].push(bone));
        }
        for (index, joint) in joints.iter().enumerate() {
            let mut pending = vec![joint.bone];
            while let Some(bone) = pending.pop() {
                carrying[bone.index()] = Some(index);
                pending.extend(&children[bone.index()]);
            }
        }
        let moved = |&bone: &Bone| {
            let parent = skeleton.parent(bone);
            let joint = carrying[bone.index()];
            let goes_with_parent = joint == parent.and_then(|parent| carrying[parent.index()]);
            (!goes_with_parent).then(|| Moved {
                bone,
                joint,
                is_rider: parents[bone.index()] != parent,
            })
        };
        let last_segment = limb.joints.len() - 1;
        Self {
            last_segment,
            tip: rest[joints[last_segment].bone].inverse().transform_point3a(limb.end.into()),
            moved: skeleton.order().iter().filter_map(moved).collect(),
            joints,
        }
    }

    pub(super) fn angle_count(&self) -> usize {
        self.joints.last().map_or(0, |joint| joint.angles.end)
    }

    /// `convert` takes a point from the scene to the space that is wanted, which has the same axes.
    pub(super) fn placed(&self, model: &ModelPose, convert: impl Fn(Vec3A) -> Vec3A) -> Placed {
        let mut axes = Vec::with_capacity(self.angle_count());
        for joint in &self.joints {
            axes.extend(
                joint
                    .axes
                    .iter()
                    .map(|&axis| (model[joint.carrier].matrix3 * axis).normalize_or_zero()),
            );
        }
        let mut placed = Placed {
            pivots: self
                .joints
                .iter()
                .map(|joint| convert(model[joint.bone].translation))
                .collect(),
            axes,
            end: convert(model[self.joints[self.last_segment].bone].transform_point3a(self.tip)),
        };
        // Clips hold elbows far off their hinges, so a joint that is clearly bent bends in its own plane.
        for (index, joint) in
            self.joints.iter().enumerate().filter(|(_, joint)| joint.angles.len() == 1)
        {
            let [above, below] = placed.segments_at(index);
            let [slight, clear] = CLEAR_BEND;
            let share = ((above.angle_between(below) - slight) / (clear - slight)).clamp(0.0, 1.0);
            let hinge = placed.axes[joint.angles.start];
            placed.axes[joint.angles.start] =
                hinge.lerp(above.cross(below).normalize_or(hinge), share).normalize_or(hinge);
        }
        placed
    }

    /// Sets `turned` to the limb after these angles.
    pub(super) fn turn(&self, plain: &Placed, angles: &[f32], turned: &mut Turned) {
        turned.motions.clear();
        turned.pivots.clear();
        turned.axes.clear();
        let mut motion = Affine3A::IDENTITY;
        for (joint, &pivot) in self.joints.iter().zip(&plain.pivots) {
            let axes = &plain.axes[joint.angles.clone()];
            let vector: Vec3A = axes
                .iter()
                .zip(&angles[joint.angles.clone()])
                .map(|(&axis, &angle)| axis * angle)
                .sum();
            // A change of a rotation vector rotates about an axis that has come half way with it.
            let half = Mat3A::from_quat(Quat::from_scaled_axis((0.5 * vector).into()));
            let half_way = motion.matrix3 * half;
            turned.axes.extend(axes.iter().map(|&axis| half_way * axis));
            let moved_pivot = motion.transform_point3a(pivot);
            let matrix3 = half_way * half;
            motion = Affine3A { matrix3, translation: moved_pivot - matrix3 * pivot };
            turned.pivots.push(moved_pivot);
            turned.motions.push(motion);
        }
    }

    pub(super) fn end(&self, plain: &Placed, turned: &Turned) -> Vec3A {
        turned.motions[self.last_segment].transform_point3a(plain.end)
    }

    /// How far a joint is beyond its limit, which is negative if it is within it. With that comes the unit
    /// direction, among the joint's own angles, that leads further out.
    pub(super) fn beyond_limit(
        &self,
        plain: &Placed,
        joint: usize,
        angles: &[f32],
    ) -> ([f32; 3], f32) {
        let own = self.joints[joint].angles.clone();
        if let [x, y, z] = angles[own.clone()] {
            let (outward, radians) = Vec3A::new(x, y, z).normalize_and_length();
            return (outward.to_array(), radians - MAX_ROTATIONS[joint.min(1)]);
        }
        let bend = plain.bend(joint, plain.axes[own.start]);
        let too_straight = (BENDS[0] - bend).min(0.0) - angles[own.start];
        let too_bent = angles[own.start] - (BENDS[1] - bend).max(0.0);
        if too_straight > too_bent {
            ([-1.0, 0.0, 0.0], too_straight)
        } else {
            ([1.0, 0.0, 0.0], too_bent)
        }
    }

    pub(super) fn clamp(&self, plain: &Placed, angles: &mut [f32]) {
        for (index, joint) in self.joints.iter().enumerate() {
            let (outward, excess) = self.beyond_limit(plain, index, angles);
            for (angle, rate) in angles[joint.angles.clone()].iter_mut().zip(outward) {
                *angle -= rate * excess.max(0.0);
            }
        }
    }

    /// Adds to `row`, for each angle, how fast it moves a point on one joint along `direction`.
    pub(super) fn add_rates(
        &self,
        turned: &Turned,
        joint: usize,
        point: Vec3A,
        direction: Vec3A,
        row: &mut [f32],
    ) {
        for (joint, &pivot) in self.joints[..=joint].iter().zip(&turned.pivots) {
            let moment = (point - pivot).cross(direction);
            for angle in joint.angles.clone() {
                row[angle] += moment.dot(turned.axes[angle]);
            }
        }
    }

    /// Corrects a pose of the character. `plain` is the limb in the scene in that pose.
    pub(super) fn apply(&self, plain: &Placed, angles: &[f32], scene: &mut ScenePose) {
        let mut turned = Turned::default();
        self.turn(plain, angles, &mut turned);
        let before: Vec<_> = self.moved.iter().map(|moved| scene.get(moved.bone)).collect();
        for (moved, before) in self.moved.iter().zip(before) {
            let motion = moved.joint.map_or(Affine3A::IDENTITY, |joint| turned.motions[joint]);
            let rotation =
                Quat::from_mat3a(&motion.matrix3).as_dquat().normalize() * before.rotation;
            if moved.is_rider {
                let position = motion.transform_point3(before.position().as_vec3());
                scene.place(moved.bone, position.as_dvec3(), rotation, 0.0);
            } else {
                rotate_to(scene, moved.bone, rotation);
            }
        }
    }
}

/// A limb in one pose, before any correction.
pub(super) struct Placed {
    /// By joint.
    pub(super) pivots: Vec<Vec3A>,
    /// By angle.
    pub(super) axes: Vec<Vec3A>,
    /// The wrist or the ankle.
    pub(super) end: Vec3A,
}

impl Placed {
    pub(super) fn length(&self) -> f32 {
        let next = self.pivots[1..].iter().chain([&self.end]);
        self.pivots.iter().zip(next).map(|(from, to)| from.distance(*to)).sum()
    }

    /// The segments before and after a joint, which is not the first.
    fn segments_at(&self, joint: usize) -> [Vec3A; 2] {
        let next = self.pivots.get(joint + 1).unwrap_or(&self.end);
        [self.pivots[joint] - self.pivots[joint - 1], next - self.pivots[joint]]
    }

    /// The radians that such a joint is bent by, about an axis.
    fn bend(&self, joint: usize, axis: Vec3A) -> f32 {
        let [above, below] = self.segments_at(joint);
        above.cross(below).dot(axis).atan2(above.dot(below))
    }
}

/// The same after its angles.
#[derive(Default)]
pub(super) struct Turned {
    /// By joint, the rigid motion of all that it carries.
    pub(super) motions: Vec<Affine3A>,
    pivots: Vec<Vec3A>,
    axes: Vec<Vec3A>,
}
