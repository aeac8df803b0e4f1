//! Bones that follow others, such as twist bones and sleeves, with the meanings of
//! `VRMC_node_constraint`. Apply them after any IK, and before springs.
//!
//! ```
//! use flexor::constraint::{Constraint, Constraints};
//! use flexor::{Bone, Quat, Skeleton, Transform, Vec3};
//!
//! // A forearm, its hand, and a cuff that takes half of the hand's roll.
//! let along = Transform::at([0.2, 0.0, 0.0]);
//! let skeleton = Skeleton::new(&[None, Some(0), Some(0)], &[along; 3])?;
//! let [hand, cuff] = [1, 2].map(Bone::new);
//! let constraints = Constraints::new(&skeleton, &[Constraint::roll(cuff, hand, Vec3::X).with_weight(0.5)])?;
//!
//! let mut pose = skeleton.rest_pose();
//! pose[hand].rotation = Quat::from_rotation_x(1.0);
//! constraints.apply(&mut pose);
//! assert!(pose[cuff].rotation.abs_diff_eq(Quat::from_rotation_x(0.5), 1e-6));
//! # Ok::<(), flexor::Error>(())
//! ```

use glam::{Affine3A, Quat, Vec3};

use crate::checks::BoneChecks;
use crate::wide::Q;
use crate::{Bone, Error, PoseWrite, Skeleton};

/// How one bone's rotation follows another bone. It replaces the rotation that the pose gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constraint {
    /// The bone that turns.
    pub bone: Bone,
    /// The bone that it follows.
    pub source: Bone,
    /// How it follows.
    pub kind: ConstraintKind,
    /// From 0, which holds the bone at its rest rotation, to 1, the default.
    pub weight: f32,
}

/// What a [`Constraint`] takes from its source. An axis is in the constrained bone's own space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstraintKind {
    /// The twist about this axis, out of the source's turn from rest.
    Roll(Vec3),
    /// The source's position, at which this axis points by the shortest turn from rest.
    Aim(Vec3),
    /// The source's whole turn from rest, from its own axes to the bone's.
    Rotation,
}

impl Constraint {
    /// A [`Roll`](ConstraintKind::Roll) constraint.
    pub fn roll(bone: impl Into<Bone>, source: impl Into<Bone>, axis: impl Into<Vec3>) -> Self {
        Self { kind: ConstraintKind::Roll(axis.into()), ..Self::rotation(bone, source) }
    }

    /// An [`Aim`](ConstraintKind::Aim) constraint.
    pub fn aim(bone: impl Into<Bone>, source: impl Into<Bone>, axis: impl Into<Vec3>) -> Self {
        Self { kind: ConstraintKind::Aim(axis.into()), ..Self::rotation(bone, source) }
    }

    /// A [`Rotation`](ConstraintKind::Rotation) constraint.
    pub fn rotation(bone: impl Into<Bone>, source: impl Into<Bone>) -> Self {
        let kind = ConstraintKind::Rotation;
        Self { bone: bone.into(), source: source.into(), kind, weight: 1.0 }
    }

    /// The same with another [`weight`](Self::weight).
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    fn check(&self, skeleton: &Skeleton) -> Result<(), Error> {
        let checks = BoneChecks::new(skeleton, self.bone, "a constrained bone")?;
        skeleton.check(self.source, "a constraint's source")?;
        if let ConstraintKind::Roll(axis) | ConstraintKind::Aim(axis) = self.kind {
            checks.direction("constraint axis", axis)?;
        }
        if (0.0..=1.0).contains(&self.weight) {
            return Ok(());
        }
        let problem = format!("is {}, but must be from 0 to 1", self.weight);
        Err(checks.invalid("constraint weight", problem))
    }
}

/// Constraints that have been checked against a skeleton. Many characters can share them.
#[derive(Clone, Debug)]
pub struct Constraints {
    skeleton: Skeleton,
    /// Each comes after those whose results it reads.
    in_order: Vec<Constraint>,
}

impl Constraints {
    /// Checks constraints, which may be in any order.
    ///
    /// # Errors
    /// They form a cycle, a bone has two or is out of range, an axis has length 0, or a weight is not
    /// from 0 to 1. The error names the bone.
    pub fn new(skeleton: &Skeleton, constraints: &[Constraint]) -> Result<Self, Error> {
        let mut by_bone = vec![None; skeleton.bone_count()];
        for constraint in constraints {
            constraint.check(skeleton)?;
            if by_bone[constraint.bone.index()].replace(*constraint).is_some() {
                return Err(skeleton.invalid(constraint.bone, "constraint", "is given twice"));
            }
        }
        Ok(Self { skeleton: skeleton.clone(), in_order: in_order(skeleton, &by_bone)? })
    }

    /// The bones that [`apply`](Self::apply) rotates.
    pub fn bones(&self) -> impl Iterator<Item = Bone> + '_ {
        self.in_order.iter().map(|constraint| constraint.bone)
    }

    /// The constraints, each after those whose results it reads.
    pub(crate) fn in_order(&self) -> &[Constraint] {
        &self.in_order
    }

    /// Writes the local rotation of each constrained bone. It does not allocate or write a NaN, and
    /// leaves alone a pose with too few bones.
    pub fn apply(&self, pose: &mut (impl PoseWrite + ?Sized)) {
        if pose.bone_count() < self.skeleton.bone_count() {
            return;
        }
        for &Constraint { bone, source, kind, weight } in &self.in_order {
            let rest = self.skeleton.rest()[bone.index()].rotation;
            let source_rest = self.skeleton.rest()[source.index()].rotation;
            let source_now = pose.local(source).rotation;
            // From the bone's rest rotation, in its own space.
            let turn = match kind {
                ConstraintKind::Rotation => source_rest.conjugate() * source_now,
                ConstraintKind::Roll(axis) => {
                    let axis = axis.normalize();
                    let whole = rest.conjugate() * source_now * source_rest.conjugate() * rest;
                    shortest_arc(whole * axis, axis) * whole
                }
                ConstraintKind::Aim(axis) => {
                    let axis = axis.normalize();
                    let toward = rest.conjugate() * self.offset_in_parent(pose, bone, source);
                    shortest_arc(axis, toward.normalize_or(axis))
                }
            };
            let rotation = (rest * Quat::IDENTITY.slerp(turn, weight)).normalize();
            if rotation.is_finite() {
                pose.set_rotation(bone, rotation);
            }
        }
    }

    /// From `bone` to `source`, in the space of `bone`'s parent.
    fn offset_in_parent(&self, pose: &(impl PoseWrite + ?Sized), bone: Bone, source: Bone) -> Vec3 {
        // Leaving out the ancestors that both share keeps it precise however far out the figure stands.
        let is_shared = |above: Bone| {
            self.skeleton.is_below(bone, above) && self.skeleton.is_below(source, above)
        };
        let parent_matrix = |of: Bone| {
            let upward = self.skeleton.ancestors(of).take_while(|&above| !is_shared(above));
            upward.fold(Affine3A::IDENTITY, |below, above| pose.local(above).to_matrix() * below)
        };
        let target = parent_matrix(source).transform_point3(pose.local(source).translation);
        parent_matrix(bone).inverse().transform_point3(target) - pose.local(bone).translation
    }
}

/// Between unit vectors.
fn shortest_arc(from: Vec3, to: Vec3) -> Quat {
    Q::shortest_arc(from.into(), to.into(), from.any_orthogonal_vector().into()).into()
}

/// Something about a bone that a constraint may have to wait for.
#[derive(Clone, Copy, PartialEq)]
enum Needed {
    LocalRotation(Bone),
    ModelMatrix(Bone),
}

impl Needed {
    fn index(self) -> usize {
        match self {
            Self::LocalRotation(bone) => 2 * bone.index(),
            Self::ModelMatrix(bone) => 2 * bone.index() + 1,
        }
    }

    fn inputs(self, skeleton: &Skeleton, by_bone: &[Option<Constraint>]) -> [Option<Self>; 2] {
        let parent_matrix = |bone: Bone| skeleton.parent(bone).map(Self::ModelMatrix);
        match self {
            Self::ModelMatrix(bone) => [Some(Self::LocalRotation(bone)), parent_matrix(bone)],
            Self::LocalRotation(bone) => match by_bone[bone.index()] {
                Some(Constraint { source, kind: ConstraintKind::Aim(_), .. }) => {
                    [Some(Self::ModelMatrix(source)), parent_matrix(bone)]
                }
                Some(Constraint { source, .. }) => [Some(Self::LocalRotation(source)), None],
                None => [None; 2],
            },
        }
    }
}

/// A depth-first search, with a stack of its own since a hierarchy may be very deep.
fn in_order(skeleton: &Skeleton, by_bone: &[Option<Constraint>]) -> Result<Vec<Constraint>, Error> {
    let constraint_of = |needed: &Needed| match needed {
        Needed::LocalRotation(bone) => by_bone[bone.index()],
        Needed::ModelMatrix(_) => None,
    };
    let mut is_started = vec![false; 2 * by_bone.len()];
    let mut is_done = is_started.clone();
    let mut order = Vec::new();
    for constraint in by_bone.iter().flatten() {
        let mut path = vec![Needed::LocalRotation(constraint.bone)];
        while let Some(&needed) = path.last() {
            is_started[needed.index()] = true;
            let mut inputs = needed.inputs(skeleton, by_bone).into_iter().flatten();
            match inputs.find(|input| !is_done[input.index()]) {
                Some(input) if is_started[input.index()] => {
                    let cycle = path.iter().skip_while(|&&earlier| earlier != input);
                    let first = cycle.filter_map(constraint_of).next().unwrap_or(*constraint);
                    return Err(cycle_error(skeleton, &first));
                }
                Some(input) => path.push(input),
                None => {
                    if !std::mem::replace(&mut is_done[needed.index()], true) {
                        order.extend(constraint_of(&needed));
                    }
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}

fn cycle_error(skeleton: &Skeleton, constraint: &Constraint) -> Error {
    let source = skeleton.name(constraint.source);
    let problem = format!("follows `{source}`, and depends on its own result, which is a cycle");
    skeleton.invalid(constraint.bone, "constraint", &problem)
}
