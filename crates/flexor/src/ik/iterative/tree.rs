use std::ops::Range;

use glam::{Quat, Vec3, Vec3A};

use super::limb::Limb;
use crate::ik::limits::{BoundLimits, Limits, into_parent};
use crate::{Bone, Error, ModelPose, Skeleton};

/// A resting joint straighter than this sine, of 2 degrees, does not show which way it bends.
const STRAIGHT: f32 = 0.035;

/// What the program said about one joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JointSpec {
    pub(crate) bone: Bone,
    pub(crate) limits: Limits,
    pub(crate) stiffness: f32,
    pub(crate) bend: Option<Vec3>,
    pub(crate) stretch: f32,
}

impl JointSpec {
    pub(crate) fn new(bone: Bone) -> Self {
        Self { bone, limits: Limits::FREE, stiffness: 0.0, bend: None, stretch: 0.0 }
    }

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let (field, problem) = if !(0.0..=1.0).contains(&self.stiffness) {
            ("stiffness", format!("is {}, but must be from 0 to 1", self.stiffness))
        } else if !(0.0..f32::INFINITY).contains(&self.stretch) {
            ("stretch", format!("is {}, but must be finite and not negative", self.stretch))
        } else if let Some(axis) = self.bend.filter(|axis| axis.try_normalize().is_none()) {
            ("preferred bend", format!("{axis} is not a direction"))
        } else if let Some(fault) = self.limits.fault() {
            fault
        } else {
            return Ok(());
        };
        Err(skeleton.invalid(self.bone, field, &problem))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Joint {
    pub(crate) bone: Bone,
    /// The joint above. The top joint, number 0, names itself.
    pub(crate) parent: usize,
    /// The part of [`Tree::between`] that leads down from the joint above.
    between: Range<usize>,
    pub(crate) limits: BoundLimits,
    pub(crate) rest_turn: Quat,
    /// How readily it turns: the root of an inverse inertia. At 0 it keeps the input's rotation.
    pub(crate) give: f32,
    /// One less its stiffness.
    pub(crate) suppleness: f32,
    /// The axis in the socket about which it bends when straight.
    pub(crate) bend: Vec3A,
    /// The program chose that axis, or a hinge did.
    pub(crate) bend_is_chosen: bool,
    /// How long the translations from the joint above may become in all, or 0 without stretch.
    pub(crate) longest: f32,
}

/// The joints that a solver turns, parents first.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub(crate) skeleton: Skeleton,
    pub(crate) joints: Vec<Joint>,
    /// Bones that lie between joints and are only carried along.
    pub(crate) between: Vec<Bone>,
    pub(crate) limbs: Vec<Limb>,
    /// The longest way from the top to a joint, at rest in model space.
    pub(crate) length: f32,
    /// How many bones a pose must have.
    pub(crate) bones_needed: usize,
    pub(crate) free_top: bool,
    /// The top's give before its stiffness, which does not hinder its travel.
    pub(crate) top_give: f32,
    /// A joint that the input holds beyond its limits is not pulled back.
    pub(crate) lenient: bool,
}

impl Tree {
    /// `specs` must be in range, parents first, and all below the first. `ends` index them.
    pub(crate) fn new(
        skeleton: &Skeleton,
        specs: &[JointSpec],
        ends: &[usize],
    ) -> Result<Self, Error> {
        let rest = ModelPose::rest(skeleton);
        let (parents, between, spans) = connect(skeleton, specs);
        let at = |joint: usize| rest.position(specs[joint].bone);
        let (mut reach, mut mass) = (vec![0.0f32; specs.len()], vec![0.0; specs.len()]);
        for joint in (1..specs.len()).rev() {
            let (parent, length) = (parents[joint], at(joint).distance(at(parents[joint])));
            reach[parent] = reach[parent].max(reach[joint] + length);
            mass[parent] += mass[joint] + length;
        }
        let length = reach[0];
        if !(length > 0.0 && length.is_finite()) {
            let problem = "is 0: every joint to be solved rests on this one";
            return Err(skeleton.invalid(specs[0].bone, "length", problem));
        }

        let mut joints = Vec::with_capacity(specs.len());
        for (index, spec) in specs.iter().enumerate() {
            spec.check(skeleton)?;
            let mut children = (index + 1..specs.len()).filter(|&child| parents[child] == index);
            let only_child = children.next().filter(|_| children.next().is_none());
            let toward = only_child.map(|child| specs[child].bone);
            let limits = BoundLimits::new(&spec.limits, skeleton, &rest, spec.bone, toward)?;
            let axis = bend_axis(spec, at(index) - at(parents[index]), limits.bone_direction());
            let axis = limits.socket.conjugate() * (into_parent(skeleton, &rest, spec.bone) * axis);
            let path = between[spans[index].clone()].iter().chain([&spec.bone]);
            let span: f32 =
                path.map(|bone| skeleton.rest()[bone.index()].translation.length()).sum();
            let stretch = if index == 0 { 0.0 } else { specs[parents[index]].stretch };
            // Joints that carry more turn less, so an arm reaches before the trunk leans.
            let inertia = (mass[index] / length).max(0.25) * (reach[index] / length).max(0.25);
            joints.push(Joint {
                bone: spec.bone,
                parent: parents[index],
                between: spans[index].clone(),
                limits,
                rest_turn: limits.turn(skeleton.rest()[spec.bone.index()].rotation),
                give: (1.0 - spec.stiffness) / inertia.sqrt(),
                suppleness: 1.0 - spec.stiffness,
                bend: axis.normalize_or(Vec3::Z).into(),
                bend_is_chosen: spec.bend.is_some() || spec.limits.hinge_axis().is_some(),
                longest: if stretch > 0.0 { span * (1.0 + stretch) } else { 0.0 },
            });
        }
        let used = specs.iter().map(|spec| spec.bone).chain(between.iter().copied());
        let used = used.chain(skeleton.ancestors(specs[0].bone));
        Ok(Self {
            skeleton: skeleton.clone(),
            limbs: ends.iter().filter_map(|&end| Limb::ending_at(&joints, ends, end)).collect(),
            bones_needed: used.map(|bone| bone.index() + 1).max().unwrap_or(0),
            joints,
            between,
            length,
            free_top: false,
            top_give: (length / mass[0]).sqrt(),
            lenient: false,
        })
    }

    /// The bones between a joint and the one above, from the top down.
    #[inline]
    pub(crate) fn between(&self, joint: &Joint) -> &[Bone] {
        &self.between[joint.between.clone()]
    }

    /// A joint, then each one above it.
    pub(crate) fn path_up(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&at| (at > 0).then(|| self.joints[at].parent))
    }
}

/// Each joint's parent joint, and the bones between them as one list with a span for each.
fn connect(skeleton: &Skeleton, specs: &[JointSpec]) -> (Vec<usize>, Vec<Bone>, Vec<Range<usize>>) {
    let (mut parents, mut between, mut spans) = (Vec::new(), Vec::new(), Vec::new());
    let mut joint_of = vec![None; skeleton.bone_count()];
    for (index, spec) in specs.iter().enumerate() {
        let start = between.len();
        let above = || skeleton.ancestors(spec.bone);
        if index > 0 {
            between.extend(above().take_while(|bone| joint_of[bone.index()].is_none()));
            between[start..].reverse();
        }
        parents.push(above().find_map(|bone| joint_of[bone.index()]).unwrap_or(0));
        spans.push(start..between.len());
        joint_of[spec.bone.index()] = Some(index);
    }
    (parents, between, spans)
}

/// The model-space axis that folds a joint, given the resting bones that arrive and leave.
fn bend_axis(spec: &JointSpec, arriving: Vec3, leaving: Vec3) -> Vec3 {
    let arriving = arriving.normalize_or(leaving);
    let resting = Some(arriving.cross(leaving)).filter(|axis| axis.length() > STRAIGHT);
    let knee_forward = Some(Vec3::Z.cross(leaving)).filter(|axis| axis.length() > STRAIGHT);
    let natural = spec.bend.or(resting).or(knee_forward).unwrap_or(Vec3::Y.cross(leaving));
    let (Some(hinge), Some([min, max])) = (spec.limits.hinge_axis(), spec.limits.hinge_range())
    else {
        return natural.normalize();
    };
    let hinge = hinge.normalize();
    let rest_bend = hinge.dot(arriving.cross(leaving)).atan2(arriving.dot(leaving));
    let middle = rest_bend + (min + max) / 2.0;
    let lopsided = spec.bend.is_none() && middle.abs() > STRAIGHT;
    let side = if lopsided { middle } else { hinge.dot(natural.normalize()) + 1e-3 };
    hinge * side.signum()
}
