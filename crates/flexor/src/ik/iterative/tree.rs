//! The joints that an iterative solver rotates, and all that is worked out about them when it is
//! built.

use std::ops::Range;

use glam::{Quat, Vec3, Vec3A};

use crate::ik::limits::{BoundLimits, Limits, model_to_parent};
use crate::{Bone, Error, ModelPose, Skeleton};

/// A resting joint straighter than this sine, of 2 degrees, does not show which way it bends.
const STRAIGHT: f32 = 0.035;

/// A joint counts as carrying at least this fraction of the tree, so that a tip is not infinitely
/// light.
const MIN_LOAD: f32 = 0.25;

/// What the program said about one joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeJointSettings {
    pub(crate) bone: Bone,
    pub(crate) limits: Limits,
    pub(crate) stiffness: f32,
    /// An axis in model space at rest.
    pub(crate) preferred_bend: Option<Vec3>,
    pub(crate) stretch: f32,
}

impl TreeJointSettings {
    pub(crate) fn new(bone: Bone) -> Self {
        Self { bone, limits: Limits::FREE, stiffness: 0.0, preferred_bend: None, stretch: 0.0 }
    }

    pub(crate) fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let invalid = |field, problem: String| Err(skeleton.invalid(self.bone, field, &problem));
        let Self { stiffness, stretch, .. } = *self;
        if !(0.0..=1.0).contains(&stiffness) {
            return invalid("stiffness", format!("is {stiffness}, but must be from 0 to 1"));
        }
        if !(0.0..f32::INFINITY).contains(&stretch) {
            return invalid(
                "stretch",
                format!("is {stretch}, but must be finite and not negative"),
            );
        }
        if let Some(axis) = self.preferred_bend.filter(|axis| axis.try_normalize().is_none()) {
            return invalid("preferred bend", format!("{axis} is not a direction"));
        }
        self.limits.fault().map_or(Ok(()), |(field, problem)| invalid(field, problem))
    }
}

/// One joint of a [`JointTree`].
#[derive(Clone, Debug)]
pub(crate) struct TreeJoint {
    pub(crate) bone: Bone,
    /// The index of the joint above. The top joint, number 0, names itself.
    pub(super) parent: usize,
    /// The part of [`JointTree::between`] that leads down from the joint above.
    between: Range<usize>,
    pub(crate) limits: BoundLimits,
    /// The joint rotation in the rest pose.
    pub(super) rest_rotation: Quat,
    /// One less its stiffness.
    pub(super) flexibility: f32,
    /// How readily it rotates: its flexibility over the square root of its inertia. At 0 it keeps
    /// the input's rotation.
    pub(super) mobility: f32,
    /// The axis in its parent frame about which it bends when straight.
    pub(crate) bend_axis: Vec3A,
    /// The program chose that axis, or a hinge did.
    pub(super) bend_is_chosen: bool,
    /// How long the local translations from the joint above may become in all, or 0 without
    /// stretch.
    pub(super) max_translation: f32,
}

/// The joints above an effector that serve it alone. All are indices of joints.
#[derive(Clone, Debug)]
pub(super) struct TreeLimb {
    pub(super) effector: usize,
    /// The joints whose bending shortens it, such as a knee, from the effector upward.
    pub(super) benders: Vec<usize>,
    /// The joint just above those, such as a hip.
    pub(super) root: usize,
    /// The joint just below them, such as an ankle.
    pub(super) tip: usize,
}

impl TreeLimb {
    /// `None` if no joint can shorten the way to this effector alone.
    fn ending_at(joints: &[TreeJoint], effectors: &[usize], effector: usize) -> Option<Self> {
        let forks = |joint| joints[1..].iter().filter(|child| child.parent == joint).count() > 1;
        let is_shared = |joint| joint == 0 || forks(joint) || effectors.contains(&joint);
        let upward = std::iter::successors(Some(effector), |&joint| Some(joints[joint].parent));
        let own = upward.clone().skip(1).take_while(|&joint| !is_shared(joint));
        let mut benders: Vec<_> = own.filter(|&joint| joints[joint].mobility > 0.0).collect();
        if benders.iter().any(|&joint| joints[joint].bend_is_chosen) {
            benders.retain(|&joint| joints[joint].bend_is_chosen);
        }
        let lowest = *benders.first()?;
        let highest = *benders.last()?;
        let tip = upward.take_while(|&joint| joint != lowest).last()?;
        Some(Self { effector, root: joints[highest].parent, tip, benders })
    }
}

/// The joints that a solver rotates, parents first.
#[derive(Clone, Debug)]
pub(crate) struct JointTree {
    pub(crate) skeleton: Skeleton,
    pub(crate) joints: Vec<TreeJoint>,
    /// Bones that lie between joints and are only carried along.
    between: Vec<Bone>,
    pub(super) limbs: Vec<TreeLimb>,
    /// The longest way from the top to a joint, at rest in model space.
    pub(crate) length: f32,
    /// How many bones a pose must have.
    pub(super) bones_needed: usize,
    /// The top joint may move, as well as rotate.
    pub(crate) free_top: bool,
    /// The top's mobility before its stiffness, which does not hinder its travel.
    pub(super) top_mobility: f32,
    /// A joint that the input holds beyond its limits is not pulled back.
    pub(crate) lenient_limits: bool,
    /// Several joints move the effectors and one of them has limits, so that the poses which reach
    /// a goal may lie apart.
    pub(super) can_be_trapped: bool,
}

impl JointTree {
    /// The bones of `settings` must be in range, parents first, and all below the first.
    /// `effectors` are indices into `settings`.
    pub(crate) fn new(
        skeleton: &Skeleton,
        settings: &[TreeJointSettings],
        effectors: &[usize],
    ) -> Result<Self, Error> {
        let rest = ModelPose::rest(skeleton);
        let count = settings.len();
        let JointConnections { parents, between, ranges } = connect(skeleton, settings);
        let position = |joint: usize| rest.position(settings[joint].bone);

        // Below each joint: the longest way to a tip, and the length of all the bones, for their
        // mass.
        let mut reach = vec![0.0f32; count];
        let mut mass = vec![0.0; count];
        for joint in (1..count).rev() {
            let parent = parents[joint];
            let bone_length = position(joint).distance(position(parent));
            reach[parent] = reach[parent].max(reach[joint] + bone_length);
            mass[parent] += mass[joint] + bone_length;
        }
        let length = reach[0];
        if !(length > 0.0 && length.is_finite()) {
            let problem = "is 0: every joint to be solved rests on this one";
            return Err(skeleton.invalid(settings[0].bone, "length", problem));
        }

        let mut joints = Vec::with_capacity(count);
        for (index, given) in settings.iter().enumerate() {
            given.check(skeleton)?;
            let bone = given.bone;
            let parent = parents[index];

            let mut children = (index + 1..count).filter(|&child| parents[child] == index);
            let only_child = children.next().filter(|_| children.next().is_none());
            let toward = only_child.map(|child| settings[child].bone);
            let limits = BoundLimits::new(&given.limits, skeleton, &rest, bone, toward)?;

            let arriving = position(index) - position(parent);
            let axis_in_model = model_bend_axis(given, arriving, limits.bone_direction());
            let axis_in_parent = model_to_parent(skeleton, &rest, bone) * axis_in_model;
            let bend_axis =
                (limits.parent_frame.conjugate() * axis_in_parent).normalize_or(Vec3::Z);

            // The joint above stretches by moving this one.
            let from_parent = between[ranges[index].clone()].iter().chain([&bone]);
            let translation: f32 =
                from_parent.map(|bone| skeleton.rest()[bone.index()].translation.length()).sum();
            let stretch = if index == 0 { 0.0 } else { settings[parent].stretch };

            // Joints that carry more rotate less, so an arm reaches before the trunk leans.
            let inertia =
                (mass[index] / length).max(MIN_LOAD) * (reach[index] / length).max(MIN_LOAD);
            let flexibility = 1.0 - given.stiffness;
            joints.push(TreeJoint {
                bone,
                parent,
                between: ranges[index].clone(),
                limits,
                rest_rotation: limits.joint_rotation(skeleton.rest()[bone.index()].rotation),
                flexibility,
                mobility: flexibility / inertia.sqrt(),
                bend_axis: bend_axis.into(),
                bend_is_chosen: given.preferred_bend.is_some()
                    || given.limits.hinge_axis().is_some(),
                max_translation: if stretch > 0.0 { translation * (1.0 + stretch) } else { 0.0 },
            });
        }

        let used = settings.iter().map(|given| given.bone).chain(between.iter().copied());
        let used = used.chain(skeleton.ancestors(settings[0].bone));
        let limb_of = |&effector: &usize| TreeLimb::ending_at(&joints, effectors, effector);
        let movers = (0..count).filter(|&joint| mass[joint] > 0.0 && joints[joint].mobility > 0.0);
        let ranges = movers.map(|joint| joints[joint].limits.range);
        let can_be_trapped = ranges.clone().any(|range| !range.is_free())
            && ranges.filter(|range| !range.is_locked()).count() > 1;
        Ok(Self {
            can_be_trapped,
            skeleton: skeleton.clone(),
            limbs: effectors.iter().filter_map(limb_of).collect(),
            bones_needed: used.map(|bone| bone.index() + 1).max().unwrap_or(0),
            joints,
            between,
            length,
            free_top: false,
            top_mobility: (length / mass[0]).sqrt(),
            lenient_limits: false,
        })
    }

    /// The bones between a joint and the one above, from the top down.
    #[inline]
    pub(super) fn between(&self, joint: &TreeJoint) -> &[Bone] {
        &self.between[joint.between.clone()]
    }

    /// A joint, then each one above it.
    pub(crate) fn path_up(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&at| (at > 0).then(|| self.joints[at].parent))
    }

    /// The joint that swivels an effector's limb, if there is one that moves no other effector.
    pub(crate) fn swivel_joint(&self, effectors: &[usize], effector: usize) -> Option<usize> {
        let limb = self.limbs.iter().find(|limb| limb.effector == effector)?;
        let moves_another = |joint| {
            let mut others = effectors.iter().filter(|&&other| other != effector);
            others.any(|&other| self.path_up(other).any(|above| above == joint))
        };
        // The lowest bender cannot swivel the limb: nothing bends below it.
        let highest_bender = limb.benders[1..].last().copied();
        std::iter::once(limb.root).chain(highest_bender).find(|&joint| !moves_another(joint))
    }
}

/// How the joints hang from each other.
#[derive(Default)]
struct JointConnections {
    /// Each joint's parent joint.
    parents: Vec<usize>,
    /// All the bones between joints, and each joint's range of them.
    between: Vec<Bone>,
    ranges: Vec<Range<usize>>,
}

fn connect(skeleton: &Skeleton, settings: &[TreeJointSettings]) -> JointConnections {
    let mut found = JointConnections::default();
    let mut joint_of = vec![None; skeleton.bone_count()];
    for (index, given) in settings.iter().enumerate() {
        let start = found.between.len();
        let above = || skeleton.ancestors(given.bone);
        if index > 0 {
            found.between.extend(above().take_while(|bone| joint_of[bone.index()].is_none()));
            found.between[start..].reverse();
        }
        found.parents.push(above().find_map(|bone| joint_of[bone.index()]).unwrap_or(0));
        found.ranges.push(start..found.between.len());
        joint_of[given.bone.index()] = Some(index);
    }
    found
}

/// The unit axis in model space about which a straight joint bends, given the resting bones that
/// arrive at it and leave it.
fn model_bend_axis(given: &TreeJointSettings, arriving: Vec3, leaving: Vec3) -> Vec3 {
    // The program's choice comes first, then the bend at rest, then a knee that points toward +Z.
    let arriving = arriving.normalize_or(leaving);
    let at_rest = Some(arriving.cross(leaving)).filter(|axis| axis.length() > STRAIGHT);
    let knee_forward = Some(Vec3::Z.cross(leaving)).filter(|axis| axis.length() > STRAIGHT);
    let natural = given.preferred_bend.or(at_rest).or(knee_forward);
    let natural = natural.unwrap_or(Vec3::Y.cross(leaving)).normalize();
    let Some((hinge, [min, max])) = given.limits.hinge_axis().zip(given.limits.hinge_range())
    else {
        return natural;
    };

    // A hinge bends toward the middle of its range, unless that is straight or the program chose.
    let hinge = hinge.normalize();
    let rest_bend = hinge.dot(arriving.cross(leaving)).atan2(arriving.dot(leaving));
    let middle = rest_bend + (min + max) / 2.0;
    let range_decides = given.preferred_bend.is_none() && middle.abs() > STRAIGHT;
    let side = if range_decides { middle } else { hinge.dot(natural) + 1e-3 };
    hinge * side.signum()
}
