//! A limb's base pose, measured in *limb space*.
//!
//! Limb space is the space of the limb's parent, made right-handed, with the first joint at the origin
//! and the limb's length as the unit. So the solve sees the same numbers whatever the file's units,
//! handedness or distance from the origin, and `f32` is enough for it.

use std::sync::Arc;

use flexor::even_scale::{EVEN_TO_ROUNDING, is_even, unevenness};
use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::ik::kernel::{Segment, end_of};
use flexor::{Bone, Quat, Transform, Vec3};

use super::kernel::{SHORTEST_SEGMENT, TOLERANCE, length_of, resting_pole, unsoftened};
use super::limb_bones::LimbPlacement;
use super::space::ScenePoses;
use crate::rig::{Component, RigLimb};
use crate::scene::{SceneTransform, is_finite};
use crate::values::{ComponentChannels, Setting};

/// Points are brought within this many limb lengths, so that their squares are finite in `f32`.
const FARTHEST_POINT: f64 = 1e12;

/// Volumes within this share of each other differ only by what exporters leave in their scales.
const SAME_VOLUME: f64 = 3e-6;

/// A limb's [`LimbGeometry`], and where its limb space is in the scene.
#[derive(Clone, Debug)]
pub(crate) struct LimbBase {
    to_scene: SceneTransform,
    from_scene: DAffine3,
    pub(crate) geometry: Arc<LimbGeometry>,
}

impl LimbBase {
    /// `None` if the limb or its parent is scaled to nothing.
    #[inline(always)]
    pub(super) fn new(geometry: Arc<LimbGeometry>, parent: &SceneTransform) -> Option<Self> {
        let matrix = DAffine3::from_mat3_translation(
            parent.matrix.matrix3 * geometry.unit,
            parent.matrix.transform_point3(geometry.origin),
        );
        let to_scene = SceneTransform { matrix, rotation: parent.rotation };
        let from_scene = matrix.inverse();
        is_finite(&from_scene).then_some(Self { to_scene, from_scene, geometry })
    }

    #[inline]
    pub(crate) fn point_in_scene(&self, point: DVec3) -> DVec3 {
        self.to_scene.matrix.transform_point3(point)
    }

    #[inline]
    pub(crate) fn frame_in_scene(&self, frame: DQuat) -> DQuat {
        self.to_scene.rotation * frame
    }

    #[inline]
    pub(crate) fn point_from_scene(&self, point: DVec3) -> Vec3 {
        self.from_scene.transform_point3(point).clamp_length_max(FARTHEST_POINT).as_vec3()
    }

    #[inline]
    pub(crate) fn frame_from_scene(&self, frame: DQuat) -> Quat {
        (self.to_scene.rotation.inverse() * frame).as_quat()
    }

    /// The limb's length in the scene. Under an uneven scale it is the geometric mean over the axes.
    pub(crate) fn length_in_scene(&self) -> f64 {
        let axes = self.to_scene.matrix.matrix3;
        let volume = axes.determinant().abs();
        let side = axes.x_axis.length();
        // The cube root is slow, and usually this side is already the answer.
        if (side.powi(3) - volume).abs() <= SAME_VOLUME * volume { side } else { volume.cbrt() }
    }

    /// A joint's own frame, in limb space.
    pub(crate) fn frame(&self, joint: usize) -> Quat {
        self.geometry.frame(joint)
    }

    /// The goal and its frame at offset zero, in the scene.
    #[inline]
    pub(super) fn neutral_end(&self, values: &ComponentChannels) -> LimbPlacement {
        let goal = self.geometry.neutral_goal(values.settings[Setting::Softness]);
        LimbPlacement {
            position: self.point_in_scene(goal.position),
            rotation: self.frame_in_scene(goal.rotation),
        }
    }

    /// The pole at offset zero, in the scene.
    pub(super) fn neutral_pole(&self, limb: &RigLimb) -> DVec3 {
        let segments = &self.geometry.segments;
        let pole = if limb.is_chain() { Vec3::ZERO } else { resting_pole(limb, segments).into() };
        self.point_in_scene(pole.as_dvec3())
    }
}

/// A limb's bones in limb space. It does not depend on where the parent is, so frames in which the
/// limb's own bones are the same share one.
#[derive(Clone, Debug, Default)]
pub(crate) struct LimbGeometry {
    /// Each joint with its own frame (X along the bone, Z the hinge), and then a chain's tip.
    pub(crate) joints: Vec<LimbPlacement>,
    /// The rotation of each joint's bone.
    pub(super) bone_rotations: Vec<DQuat>,
    pub(super) in_between: Vec<LimbPlacement>,
    pub(super) followers: Vec<LimbPlacement>,
    pub(super) blade: Option<LimbPlacement>,
    /// The direction of each segment, or zero if it has no length.
    pub(super) directions: Vec<DVec3>,
    /// Whether the limb's bones are so evenly scaled that rotating them takes no joint further from its
    /// place than the kernel's tolerance. It only picks a quicker way to write the same pose.
    pub(super) is_exactly_even: bool,
    /// From each joint to the next, as the kernel takes them.
    segments: Vec<Segment<f32>>,
    /// The sum of the segments, and of their lengths.
    end: Vec3,
    length: f32,
    /// Limb space's origin and unit, in the parent's space. The unit is negative under a mirror.
    origin: DVec3,
    unit: f64,
    /// The local transforms that it was measured from.
    measured_from: Vec<(Bone, Transform)>,
    /// Whether it depends on those alone, and not on a bone that hangs elsewhere.
    is_self_contained: bool,
}

impl LimbGeometry {
    /// A joint's own frame.
    #[inline]
    pub(crate) fn frame(&self, joint: usize) -> Quat {
        self.joints[joint].rotation.as_quat()
    }

    /// From a joint to the next.
    #[inline]
    pub(super) fn vector(&self, segment: usize) -> DVec3 {
        self.joints[segment + 1].position - self.joints[segment].position
    }

    /// The segments, each lengthened by the factor that `length` gives for its index.
    #[inline]
    pub(crate) fn segments(
        &self,
        length: impl Fn(usize) -> f32,
    ) -> impl Iterator<Item = Segment<f32>> {
        self.segments.iter().enumerate().map(move |(index, segment)| {
            Segment::new(segment.vector * length(index), segment.hinge, segment.rest_bend)
        })
    }

    /// The goal that leaves the end where it is. A soft limb stops short of its goal, so this lies a
    /// little beyond the end; otherwise softness would move a limb that nobody has touched.
    #[inline]
    fn neutral_goal(&self, softness: f32) -> LimbPlacement {
        let end = self.joints[self.segments.len()];
        if softness == 0.0 {
            return end;
        }
        let beyond = Vec3::from(unsoftened(self.end.into(), self.length, softness)) - self.end;
        LimbPlacement { position: end.position + beyond.as_dvec3(), ..end }
    }

    /// Whether measuring this pose would give the same again.
    fn fits(&self, pose: &[Transform], handedness: f64) -> bool {
        self.is_self_contained
            && self.unit.signum() == handedness
            && self.measured_from.iter().all(|(bone, local)| pose[bone.index()] == *local)
    }

    /// Measures a limb afresh, in the memory of the last measurement.
    fn measure(&mut self, limb: &RigLimb, handedness: f64, bones: &mut BonesInParent<'_>) {
        self.find_bones(limb, bones);
        self.move_into_limb_space(handedness);
        self.find_segments(limb);
    }

    /// Fills the lists of bones and joints, in the parent's space.
    fn find_bones(&mut self, limb: &RigLimb, bones: &mut BonesInParent<'_>) {
        let last = limb.joints.len() - 1;
        let carrier = limb.last_attached_bone();
        let mut in_parent = |bone: Bone, is_carried: bool| {
            if is_carried { bones.carried_by(bone, carrier) } else { bones.get(bone) }
        };
        let mut placement_of = |bone: Bone, is_carried: bool| {
            let in_parent = in_parent(bone, is_carried);
            LimbPlacement { position: in_parent.position(), rotation: in_parent.rotation }
        };
        self.blade = limb.blade.map(|blade| placement_of(blade, false));
        self.joints.reserve_exact((limb.segment_count() + 1).saturating_sub(self.joints.len()));
        let joints = limb.joints.iter().map(|joint| placement_of(joint.bone, joint.is_carried));
        refill(&mut self.joints, joints);
        let in_between = limb.in_between.iter();
        refill(
            &mut self.in_between,
            in_between.map(|one| placement_of(one.bone, limb.joints[one.segment].is_carried)),
        );
        refill(&mut self.followers, limb.followers.iter().map(|&bone| placement_of(bone, true)));
        refill(&mut self.bone_rotations, self.joints.iter().map(|joint| joint.rotation));

        // From the bones' rotations to the joints' own frames. The first follower orients an end bone.
        if let Some(follower) = self.followers.first().filter(|_| limb.has_end_bone()) {
            self.joints[last].rotation = follower.rotation;
        }
        for (placement, joint) in self.joints.iter_mut().zip(&limb.joints) {
            placement.rotation *= joint.frame;
        }
        if let Some(tip) = limb.tip {
            let last_bone = in_parent(limb.last_bone(), limb.joints[last].is_carried);
            let end = LimbPlacement {
                position: last_bone.matrix.transform_point3(tip),
                ..self.joints[last]
            };
            self.joints.truncate(limb.segment_count());
            self.joints.push(end);
        }
    }

    fn move_into_limb_space(&mut self, handedness: f64) {
        let lengths =
            self.joints.windows(2).map(|pair| pair[0].position.distance(pair[1].position));
        self.unit = lengths.sum::<f64>() * handedness;
        self.origin = self.joints[0].position;
        let others = self.in_between.iter_mut().chain(&mut self.followers).chain(&mut self.blade);
        for placement in self.joints.iter_mut().chain(others) {
            placement.position = (placement.position - self.origin) / self.unit;
        }
    }

    fn find_segments(&mut self, limb: &RigLimb) {
        let segments = self.joints.windows(2).zip(&limb.joints).map(|(pair, joint)| {
            let frame = pair[0].rotation;
            let mut vector = pair[1].position - pair[0].position;
            if vector.length() < SHORTEST_SEGMENT {
                vector = frame * DVec3::X * SHORTEST_SEGMENT;
            }
            let hinge = frame.as_quat() * joint.next_hinge;
            Segment::new(vector.as_vec3().into(), hinge.into(), joint.next_bend)
        });
        refill(&mut self.segments, segments);
        let vectors = self.joints.windows(2).map(|pair| pair[1].position - pair[0].position);
        refill(&mut self.directions, vectors.map(DVec3::normalize_or_zero));
        self.end = end_of(&self.segments).into();
        self.length = length_of(&self.segments);
    }
}

/// Replaces a list's items, and keeps its memory.
#[inline]
fn refill<T>(list: &mut Vec<T>, items: impl Iterator<Item = T>) {
    list.clear();
    list.extend(items);
}

/// The geometries of one rig's limbs, kept so that measuring a limb allocates nothing.
#[derive(Debug, Default)]
pub(super) struct GeometryPool {
    /// By component id.
    limbs: Vec<PooledLimb>,
    /// Room for [`BonesInParent::known`].
    known: Vec<(Bone, SceneTransform)>,
}

/// As many geometries of one limb as have been in use at once: one for each frame of a block, at most.
#[derive(Debug, Default)]
struct PooledLimb {
    geometries: Vec<Arc<LimbGeometry>>,
    /// The one that was measured last.
    latest: usize,
}

impl GeometryPool {
    /// A limb's geometry in the pose so far. `handedness` is -1 under a parent that mirrors, and
    /// otherwise 1.
    pub(super) fn measure(
        &mut self,
        component: &Component,
        limb: &RigLimb,
        handedness: f64,
        scenes: &mut ScenePoses,
    ) -> Arc<LimbGeometry> {
        if self.limbs.len() <= component.id {
            self.limbs.resize_with(component.id + 1, PooledLimb::default);
        }
        let pooled = &mut self.limbs[component.id];
        if let Some(latest) = pooled.geometries.get(pooled.latest)
            && latest.fits(scenes.posed.pose(), handedness)
        {
            return Arc::clone(latest);
        }

        let shared = pooled.take_unused();
        let geometry = Arc::make_mut(shared);
        self.known.clear();
        geometry.measured_from.clear();
        geometry.measured_from.reserve(limb.joints.len() + limb.in_between.len() + 1);
        let mut bones = BonesInParent {
            scenes,
            top: component.tops[0],
            known: &mut self.known,
            read: std::mem::take(&mut geometry.measured_from),
            is_self_contained: true,
        };
        geometry.measure(limb, handedness, &mut bones);
        let past_rounding =
            bones.read.iter().filter(|(_, local)| !is_even(local.scale, EVEN_TO_ROUNDING));
        let unevenness = past_rounding.map(|(_, local)| unevenness(local.scale));
        geometry.is_exactly_even = unevenness.sum::<f32>() <= TOLERANCE;
        geometry.is_self_contained = bones.is_self_contained;
        geometry.measured_from = bones.read;
        Arc::clone(shared)
    }
}

impl PooledLimb {
    /// A geometry that no context holds, which becomes the latest.
    fn take_unused(&mut self) -> &mut Arc<LimbGeometry> {
        let count = self.geometries.len();
        let mut from_latest = (self.latest..count).chain(0..self.latest);
        let unused = from_latest.find(|&index| Arc::strong_count(&self.geometries[index]) == 1);
        if unused.is_none() {
            self.geometries.push(Arc::default());
        }
        self.latest = unused.unwrap_or(count);
        &mut self.geometries[self.latest]
    }
}

/// Finds a limb's bones in the space of its parent, and notes what that depended on.
struct BonesInParent<'a> {
    scenes: &'a mut ScenePoses,
    /// The limb's first bone.
    top: Bone,
    /// The bones that have been found so far.
    known: &'a mut Vec<(Bone, SceneTransform)>,
    /// The local transforms that have been read.
    read: Vec<(Bone, Transform)>,
    /// False once anything else has been read.
    is_self_contained: bool,
}

impl BonesInParent<'_> {
    fn get(&mut self, bone: Bone) -> SceneTransform {
        let posed = &mut self.scenes.posed;
        if bone != self.top && !posed.skeleton().is_below(bone, self.top) {
            self.is_self_contained = false;
            return posed.parent_of(self.top).inverse() * posed.get(bone);
        }

        // Multiply local transforms upward, as far as the top or a bone that is already known.
        let mut read_local = |bone: Bone| {
            let local = posed.pose()[bone];
            self.read.push((bone, local));
            SceneTransform::from_local(&local)
        };
        let parent = posed.skeleton().parent(self.top);
        let mut in_parent = read_local(bone);
        for above in posed.skeleton().ancestors(bone).take_while(|&above| Some(above) != parent) {
            if let Some(&(_, known)) = self.known.iter().rfind(|(known, _)| *known == above) {
                in_parent = known * in_parent;
                break;
            }
            in_parent = read_local(above) * in_parent;
        }
        self.known.push((bone, in_parent));
        in_parent
    }

    /// A bone that hangs elsewhere, as if it hung from `carrier`.
    fn carried_by(&mut self, bone: Bone, carrier: Bone) -> SceneTransform {
        self.is_self_contained = false;
        let in_carrier = self.scenes.base.get(carrier).inverse() * self.scenes.base.get(bone);
        self.get(carrier) * in_carrier
    }
}
