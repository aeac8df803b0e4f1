//! Describing a [`Body`], and checking the description.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::Body;
use crate::ik::iterative::{JointTree, LinearSystem, StopRule, TreeJointSettings};
use crate::ik::{Limits, Method, Restarts};
use crate::{Bone, Error, Skeleton};

/// A bone of a [`Body`] that is given a goal in each solve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effector {
    pub(super) bone: Bone,
    pub(super) strength: f32,
    pub(super) position_weight: f32,
}

impl Effector {
    /// An effector of strength 1 at the bone's origin.
    pub fn new(bone: Bone) -> Self {
        Self { bone, strength: 1.0, position_weight: 1.0 }
    }

    /// Says who wins when goals conflict: a stronger effector is served first, and equals share the
    /// miss. Give planted feet 1 and a dragged hand less. It must be above 0.
    #[must_use]
    pub fn with_strength(self, strength: f32) -> Self {
        Self { strength, ..self }
    }

    /// How much of the way to its goal's position it goes, from 0 to 1 (the default). At 0 only the
    /// goal's rotation counts, as for a head that looks.
    #[must_use]
    pub fn with_position_weight(self, position_weight: f32) -> Self {
        Self { position_weight, ..self }
    }

    /// Its bone.
    pub fn bone(&self) -> Bone {
        self.bone
    }
}

impl From<Bone> for Effector {
    fn from(bone: Bone) -> Self {
        Self::new(bone)
    }
}

/// Describes a [`Body`]. Nothing is checked until [`build`](Self::build).
///
/// Settings for a bone that is not on the way to an effector have no effect, so one list of limits
/// can serve many bodies.
#[derive(Clone, Debug)]
#[must_use]
pub struct BodyBuilder {
    skeleton: Skeleton,
    top: Bone,
    effectors: Vec<Effector>,
    settings: BTreeMap<Bone, TreeJointSettings>,
    /// The bones that may rotate. `None` is all of them.
    joints: Option<BTreeSet<Bone>>,
    free_top: bool,
    lenient_limits: bool,
    method: Method,
    restarts: Restarts,
    stop: StopRule,
}

impl BodyBuilder {
    pub(super) fn new(skeleton: &Skeleton, top: Bone) -> Self {
        Self {
            skeleton: skeleton.clone(),
            top,
            effectors: Vec::new(),
            settings: BTreeMap::new(),
            joints: None,
            free_top: false,
            lenient_limits: false,
            method: Method::default(),
            restarts: Restarts::default(),
            stop: StopRule { tolerance: 5e-4, max_passes: 256 },
        }
    }

    /// Adds an effector, on the top bone or below it. Goals are given in the order of these calls.
    pub fn effector(mut self, effector: impl Into<Effector>) -> Self {
        self.effectors.push(effector.into());
        self
    }

    /// Lets the top bone move. Otherwise it rotates, but stays where the input has it.
    pub fn free_top(self) -> Self {
        Self { free_top: true, ..self }
    }

    /// Rotates only these bones, the top and the effectors. Others, such as twist bones, are
    /// carried along. Otherwise every bone on the way to an effector rotates.
    pub fn joints(mut self, bones: impl IntoIterator<Item = Bone>) -> Self {
        self.joints.get_or_insert_default().extend(bones);
        self
    }

    /// Limits one bone.
    pub fn limits(self, bone: Bone, limits: Limits) -> Self {
        self.change_joint(bone, |joint| joint.limits = limits)
    }

    /// Limits several bones, such as those of [`HumanoidLimits`](crate::ik::HumanoidLimits).
    pub fn all_limits(self, limits: impl IntoIterator<Item = (Bone, Limits)>) -> Self {
        limits.into_iter().fold(self, |builder, (bone, limits)| builder.limits(bone, limits))
    }

    /// Lets a bone that the input holds beyond its limits stay that far beyond them, so that a
    /// small correction to captured motion stays small. Otherwise any solve first pulls it back.
    pub fn lenient_limits(self) -> Self {
        Self { lenient_limits: true, ..self }
    }

    /// How much a bone leaves the work to the others, from 0 (the default) to 1, at which it keeps
    /// the input's rotation. Bones that carry more of the body rotate less in any case.
    pub fn stiffness(self, bone: Bone, stiffness: f32) -> Self {
        self.change_joint(bone, |joint| joint.stiffness = stiffness)
    }

    /// Says which way a bone rotates when its limb is straight and must fold, as
    /// [`Chain::with_preferred_bend`](crate::ik::Chain::with_preferred_bend) does.
    pub fn preferred_bend(self, bone: Bone, axis: impl Into<Vec3>) -> Self {
        self.change_joint(bone, |joint| joint.preferred_bend = Some(axis.into()))
    }

    /// Lets a bone grow by this fraction of its rest length, when rotating alone cannot reach. The
    /// joints below it are moved; nothing is scaled.
    pub fn stretch(self, bone: Bone, stretch: f32) -> Self {
        self.change_joint(bone, |joint| joint.stretch = stretch)
    }

    /// Chooses how each pass finds its step.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Says when the solver may try again from other poses.
    pub fn restarts(self, restarts: Restarts) -> Self {
        Self { restarts, ..self }
    }

    /// Sets the miss that counts as reached, as a fraction of the body's [`length`](Body::length).
    /// The default, 5e-4, is about half a millimetre on a person. For a rotation it is four times
    /// as many radians.
    pub fn tolerance(self, tolerance: f32) -> Self {
        Self { stop: StopRule { tolerance, ..self.stop }, ..self }
    }

    /// Caps the passes of one solve. The default is 256.
    pub fn max_passes(self, max_passes: u32) -> Self {
        Self { stop: StopRule { max_passes, ..self.stop }, ..self }
    }

    /// Checks the description and builds the solver.
    ///
    /// # Errors
    /// A bone is out of range; there are no effectors or too many; one is repeated or not below the
    /// top; or a setting is outside its range.
    pub fn build(&self) -> Result<Body, Error> {
        self.check()?;
        let joints = self.solved_joints();
        let joint_of =
            |effector: &Effector| joints.iter().position(|joint| joint.bone == effector.bone);
        let effector_joints: Vec<_> = self.effectors.iter().filter_map(joint_of).collect();
        let mut tree = JointTree::new(&self.skeleton, &joints, &effector_joints)?;
        tree.free_top = self.free_top;
        tree.lenient_limits = self.lenient_limits;

        // An effector has up to two targets, and each is moved by the columns of the joints above
        // it.
        let entries_of =
            |&joint: &usize| 2 * LinearSystem::columns_for(tree.path_up(joint).count());
        let swivel_joint_of = |&joint: &usize| tree.swivel_joint(&effector_joints, joint);
        Ok(Body {
            max_entries: effector_joints.iter().map(entries_of).sum(),
            swivel_joints: effector_joints.iter().map(swivel_joint_of).collect(),
            tree,
            effectors: self.effectors.clone(),
            effector_joints,
            method: self.method,
            restarts: self.restarts,
            stop: self.stop.checked()?,
        })
    }

    fn change_joint(mut self, bone: Bone, change: impl FnOnce(&mut TreeJointSettings)) -> Self {
        change(self.settings.entry(bone).or_insert(TreeJointSettings::new(bone)));
        self
    }

    fn check(&self) -> Result<(), Error> {
        self.skeleton.check(self.top, "the top of the body")?;
        for &bone in self.settings.keys().chain(self.joints.iter().flatten()) {
            self.skeleton.check(bone, "a joint of the body")?;
        }
        self.settings.values().try_for_each(|joint| joint.check(&self.skeleton))?;
        let count = self.effectors.len();
        if !(1..=Body::MAX_EFFECTORS).contains(&count) {
            let problem = format!("needs from 1 to {} effectors, not {count}", Body::MAX_EFFECTORS);
            return Err(Error::Invalid { what: "a body".to_owned(), problem });
        }
        (0..count).try_for_each(|index| self.check_effector(index))
    }

    fn check_effector(&self, index: usize) -> Result<(), Error> {
        let Effector { bone, strength, position_weight } = self.effectors[index];
        let invalid = |field, problem: &str| Err(self.skeleton.invalid(bone, field, problem));
        self.skeleton.check(bone, &format!("effector {index}"))?;
        if bone != self.top && !self.skeleton.is_below(bone, self.top) {
            return Err(self.skeleton.not_a_chain(bone, self.top));
        }
        if self.effectors[..index].iter().any(|earlier| earlier.bone == bone) {
            return invalid("effector", "is given twice");
        }
        if !(strength > 0.0 && strength.is_finite()) {
            return invalid("strength", &format!("is {strength}, but must be finite and above 0"));
        }
        if !(0.0..=1.0).contains(&position_weight) {
            let problem = format!("is {position_weight}, but must be from 0 to 1");
            return invalid("position weight", &problem);
        }
        Ok(())
    }

    /// The top, the effectors, and the bones between them that rotate or stretch, parents first.
    fn solved_joints(&self) -> Vec<TreeJointSettings> {
        let effectors = || self.effectors.iter().map(Effector::bone);
        let if_solved = |&bone: &Bone| {
            let mut joint =
                self.settings.get(&bone).copied().unwrap_or(TreeJointSettings::new(bone));
            if bone == self.top || effectors().any(|effector| effector == bone) {
                return Some(joint);
            }
            if self.joints.as_ref().is_some_and(|joints| !joints.contains(&bone)) {
                joint.stiffness = 1.0;
            }
            let can_move = joint.stiffness < 1.0 || joint.stretch > 0.0;
            let carries_effector =
                effectors().any(|effector| self.skeleton.is_below(effector, bone));
            (can_move && carries_effector).then_some(joint)
        };
        self.skeleton.subtree(self.top).iter().filter_map(if_solved).collect()
    }
}
