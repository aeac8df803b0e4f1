//! A limb's base pose in *limb space*: its parent's space made right-handed, with the first joint at
//! the origin and the limb's length as the unit. Whatever the file's units, handedness or distance from
//! the origin, the solve sees the same numbers.

use flexor::glam::{DQuat, DVec3};
use flexor::ik::kernel::{Segment, end_of};
use flexor::{Bone, Quat, Skeleton, Transform, Vec3};

use super::ScenePoses;
use super::kernel::{length_of, resting_pole, unsoftened};
use crate::rig::{LimbJoint, RigLimb};
use crate::scene::SceneTransform;

/// It does not depend on where the parent is, so instants in which the limb's own bones are the same
/// can share one.
#[derive(Clone, Debug)]
pub(crate) struct LimbGeometry {
    /// Each joint with its own frame, and then a chain's tip.
    pub(crate) joints: Vec<Spot>,
    /// These have their bones' rotations.
    pub(super) riders: Vec<Spot>,
    pub(super) followers: Vec<Spot>,
    /// Those of the joints' bones.
    pub(super) bone_rotations: Vec<DQuat>,
    /// Each segment's, at length 1 or 0.
    pub(super) directions: Vec<DVec3>,
    /// No bone of the limb is scaled more along one axis than another.
    pub(super) is_even: bool,
    pub(super) blade: Option<Spot>,
    /// Limb space's origin and unit, in the parent's space. The unit is negative under a mirror.
    pub(super) origin: DVec3,
    pub(super) unit: f64,
    /// From each joint to the next.
    segments: Vec<Segment<f32>>,
    /// Their sum, and the sum of their lengths.
    reach: (Vec3, f32),
    /// Where the pole is when its offset is zero.
    pub(super) pole: Vec3,
    /// The local transforms that it was made from, if those are all that it depends on.
    source: Option<Vec<(Bone, Transform)>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
}

impl LimbGeometry {
    /// `handedness` is -1 under a parent that mirrors, and otherwise 1.
    pub(super) fn new(limb: &RigLimb, handedness: f64, mut bones: InParent<'_>) -> Self {
        let last = limb.joints.len() - 1;
        let carrier = limb.joints[last - usize::from(!limb.joints[last].attached)].bone;
        let hangs_elsewhere = |bone| {
            limb.followers.contains(&bone) || (bone == limb.joints[last].bone && bone != carrier)
        };
        let mut spot_of = |bone: Bone| {
            let placed =
                if hangs_elsewhere(bone) { bones.carried(bone, carrier) } else { bones.get(bone) };
            Spot { position: placed.position(), rotation: placed.rotation }
        };
        let mut blade = limb.blade.map(&mut spot_of);
        let mut joints: Vec<Spot> = limb.joints.iter().map(|joint| spot_of(joint.bone)).collect();
        let bone_rotations: Vec<DQuat> = joints.iter().map(|spot| spot.rotation).collect();
        let mut riders: Vec<Spot> = limb.riders.iter().map(|rider| spot_of(rider.bone)).collect();
        let mut followers: Vec<Spot> = limb.followers.iter().map(|&bone| spot_of(bone)).collect();
        joints[last].rotation = followers.first().unwrap_or(&joints[last]).rotation;
        joints.iter_mut().zip(&limb.joints).for_each(|(spot, joint)| spot.rotation *= joint.frame);
        let tip = limb.tip.map(|tip| bones.get(carrier).matrix.transform_point3(tip));
        joints.extend(tip.map(|position| Spot { position, ..joints[last] }));

        let origin = joints[0].position;
        let length: f64 =
            joints.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum();
        let unit = length * handedness;
        let spots = joints.iter_mut().chain(&mut riders).chain(&mut followers).chain(&mut blade);
        spots.for_each(|spot| spot.position = (spot.position - origin) / unit);

        let segment = |(pair, joint): (&[Spot], &LimbJoint)| {
            let vector = pair[1].position - pair[0].position;
            // A segment of no length is given a very little, so that it has a direction.
            let vector =
                if vector.length() < 1e-7 { pair[0].rotation * DVec3::X * 1e-7 } else { vector };
            let hinge = pair[0].rotation.as_quat() * joint.next_hinge;
            Segment::new(vector.as_vec3().into(), hinge.into(), joint.next_bend)
        };
        let segments: Vec<_> = joints.windows(2).zip(&limb.joints).map(segment).collect();
        let reach = (end_of(&segments).into(), length_of(&segments));
        let pole = if limb.is_chain() { Vec3::ZERO } else { resting_pole(limb, &segments).into() };
        let direction = |pair: &[Spot]| (pair[1].position - pair[0].position).normalize_or_zero();
        let directions = joints.windows(2).map(direction).collect();
        let InParent { source, is_even, .. } = bones;
        Self {
            joints,
            riders,
            followers,
            bone_rotations,
            directions,
            is_even,
            blade,
            origin,
            unit,
            segments,
            reach,
            pole,
            source,
        }
    }

    /// Whether [`new`](Self::new) would give the same for this pose.
    pub(super) fn fits(&self, pose: &[Transform], handedness: f64) -> bool {
        let same = |&(bone, local): &(Bone, Transform)| pose[bone.index()] == local;
        self.unit.signum() == handedness
            && self.source.as_ref().is_some_and(|source| source.iter().all(same))
    }

    #[inline]
    pub(crate) fn frame(&self, joint: usize) -> Quat {
        self.joints[joint].rotation.as_quat()
    }

    #[inline]
    pub(super) fn vector(&self, segment: usize) -> DVec3 {
        self.joints[segment + 1].position - self.joints[segment].position
    }

    /// The segments, each as many times as long as `length` says.
    #[inline]
    pub(crate) fn segments(
        &self,
        length: impl Fn(usize) -> f32,
    ) -> impl Iterator<Item = Segment<f32>> {
        self.segments.iter().enumerate().map(move |(index, segment)| {
            Segment::new(segment.vector * length(index), segment.hinge, segment.rest_bend)
        })
    }

    /// A zero goal is the *unsoftened* end, or softness would move a limb that nobody touched.
    #[inline]
    pub(super) fn zero_goal(&self, softness: f32) -> Spot {
        let (end, (vector, length)) = (self.joints[self.segments.len()], self.reach);
        if softness == 0.0 {
            return end;
        }
        let beyond = Vec3::from(unsoftened(vector.into(), length, softness)) - vector;
        Spot { position: end.position + beyond.as_dvec3(), ..end }
    }
}

/// Places a limb's bones in its parent's space, and notes what that took.
pub(super) struct InParent<'a> {
    skeleton: &'a Skeleton,
    scenes: &'a mut ScenePoses,
    top: Bone,
    placed: Vec<(Bone, SceneTransform)>,
    is_even: bool,
    source: Option<Vec<(Bone, Transform)>>,
}

impl<'a> InParent<'a> {
    pub(super) fn new(skeleton: &'a Skeleton, scenes: &'a mut ScenePoses, top: Bone) -> Self {
        let (placed, source) = (Vec::with_capacity(8), Some(Vec::with_capacity(8)));
        Self { skeleton, scenes, top, placed, is_even: true, source }
    }

    fn get(&mut self, bone: Bone) -> SceneTransform {
        if bone != self.top && !self.skeleton.is_below(bone, self.top) {
            self.source = None;
            return self.scenes.posed.parent_of(self.top).inverse() * self.scenes.posed.get(bone);
        }
        let mut placed = self.local(bone);
        let parent = self.skeleton.parent(self.top);
        for above in self.skeleton.ancestors(bone).take_while(|&above| Some(above) != parent) {
            if let Some(&(_, known)) = self.placed.iter().rfind(|(known, _)| *known == above) {
                placed = known * placed;
                break;
            }
            placed = self.local(above) * placed;
        }
        self.placed.push((bone, placed));
        placed
    }

    /// A bone that hangs elsewhere, as if it hung from `carrier`.
    fn carried(&mut self, bone: Bone, carrier: Bone) -> SceneTransform {
        self.source = None;
        let within = self.scenes.base.get(carrier).inverse() * self.scenes.base.get(bone);
        self.get(carrier) * within
    }

    fn local(&mut self, bone: Bone) -> SceneTransform {
        let local = self.scenes.posed.pose()[bone];
        self.source.iter_mut().for_each(|source| source.push((bone, local)));
        let [least, most] = [local.scale.min_element(), local.scale.max_element()];
        self.is_even &= most - least <= 5e-7 * most.abs();
        SceneTransform::from_local(&local)
    }
}
