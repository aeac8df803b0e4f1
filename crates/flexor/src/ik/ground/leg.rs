//! One leg of a grounding: its solver, and where the animation has it.

use glam::{Affine3A, Quat, Vec3};

use crate::anatomy::{Anatomy, BodyPart, LimbAnatomy, SoleAnatomy};
use crate::ik::{AnyLimb, Fold, LimbSolver, TwoBone};
use crate::model::rotation_of;
use crate::wide::{Lane, LaneMatrix, LanePose, OneLanePose, V3};
use crate::{Bone, Error, PoseRead, Skeleton};

/// A leg is counted on to reach this share of its length, or as far as it is animated to.
const LONGEST_SPAN: f32 = 0.95;
/// A leg is kept this share of its length from being shut.
const NOT_SHUT: f32 = 0.08;
/// The joints of a longer leg keep their proportions, so one is shut before the others.
const FOLD_NOT_SHUT: f32 = 0.12;
/// A foot is not moved further from under its hip than this share of the leg's length.
const WIDEST_STANCE: f32 = 0.75;

/// A leg for [`Grounding`](super::Grounding), made from a [`LimbSolver`], a [`TwoBone`], a [`Fold`]
/// or an [`AnyLimb`]. Leave the solver's own softness at 0, since grounding has its own.
#[derive(Clone, Debug)]
pub struct Leg {
    pub(in crate::ik) solver: LimbSolver,
    /// From below the ankle down to the toe, if it has one.
    to_toe: Box<[Bone]>,
    /// What an anatomy says of it.
    pub(super) part: Option<BodyPart>,
    pub(super) sole: Option<SoleAnatomy>,
}

impl From<LimbSolver> for Leg {
    fn from(solver: LimbSolver) -> Self {
        Self { solver, to_toe: Box::default(), part: None, sole: None }
    }
}

impl From<TwoBone> for Leg {
    fn from(solver: TwoBone) -> Self {
        LimbSolver::TwoBone(solver).into()
    }
}

impl From<Fold> for Leg {
    fn from(solver: Fold) -> Self {
        LimbSolver::Fold(solver).into()
    }
}

impl From<AnyLimb> for Leg {
    fn from(solver: AnyLimb) -> Self {
        LimbSolver::Any(solver).into()
    }
}

/// A leg as the animation has it, in model space.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::ik) struct LegPose {
    pub(super) hip: Vec3,
    pub(super) ankle: Vec3,
    pub(super) toe: Option<Vec3>,
    pub(super) ankle_rotation: Quat,
    /// The last bone's axes at the ankle, and the toe's matrix, which is the same if it has none.
    pub(super) ankle_matrix: Affine3A,
    pub(super) toe_matrix: Affine3A,
    /// Along its segments, from the hip to the ankle.
    pub(super) length: f32,
}

impl LegPose {
    /// The same leg, with its foot turned about the ankle.
    pub(super) fn with_foot_turned(&self, turn: Quat) -> Self {
        let about_ankle = Affine3A::from_rotation_translation(turn, self.ankle - turn * self.ankle);
        Self {
            toe: self.toe.map(|toe| about_ankle.transform_point3(toe)),
            ankle_rotation: turn * self.ankle_rotation,
            ankle_matrix: about_ankle * self.ankle_matrix,
            toe_matrix: about_ankle * self.toe_matrix,
            ..*self
        }
    }

    /// As much of a level shift of the ankle as leaves the leg pointing well downward, or no further
    /// out than it is animated.
    pub(super) fn within_reach(&self, shift: Vec3, up: Vec3) -> Vec3 {
        let animated = (self.ankle - self.hip).reject_from_normalized(up);
        let widest = animated.length().max(WIDEST_STANCE * self.length);
        let shifted = animated + shift;
        if shifted.length() <= widest { shift } else { shifted.clamp_length_max(widest) - animated }
    }

    /// How far below its hip the ankle can be, when it is `level` to one side and at most `span` away.
    ///
    /// That is a circle, which falls ever more steeply toward the side. So past the widest stance its
    /// tangent is taken, and a small move of a foot never lifts it far.
    pub(super) fn depth_at(&self, level: f32, span: f32, up: Vec3) -> f32 {
        let animated = (self.ankle - self.hip).reject_from_normalized(up).length();
        let on_circle = level.min(animated.max(WIDEST_STANCE * span));
        let depth = (span * span - on_circle * on_circle).max(0.0).sqrt();
        depth - (level - on_circle) * (on_circle / depth.max(0.5 * span))
    }

    /// How far a hip at `hip` could rise and still reach the ankle, moved by `offset`. It is negative
    /// if the hip must come down.
    pub(super) fn spare_height(&self, hip: Vec3, offset: Vec3, up: Vec3) -> f32 {
        let to_hip = hip - (self.ankle + offset);
        let span = self.hip.distance(self.ankle).max(LONGEST_SPAN * self.length);
        let level = to_hip.reject_from_normalized(up).length();
        self.depth_at(level, span, up) - to_hip.dot(up)
    }
}

/// What a [`LegPose`] is made from, in each lane. Nothing in it has been checked.
#[derive(Clone, Copy)]
pub(in crate::ik) struct LaneLegPose<L: Lane> {
    pub(in crate::ik) hip: V3<L>,
    pub(in crate::ik) ankle: LaneMatrix<L>,
    /// The ankle again, in a leg that has no toe.
    pub(in crate::ik) toe: LaneMatrix<L>,
    pub(in crate::ik) length: L,
}

impl Leg {
    /// With the limb's sole, and its ball as its toe.
    pub(super) fn from_anatomy(
        skeleton: &Skeleton,
        anatomy: &Anatomy,
        limb: &LimbAnatomy,
    ) -> Result<Self, Error> {
        let leg = Self::from(LimbSolver::from_anatomy(skeleton, anatomy, limb)?);
        let leg = Self { part: Some(limb.part), sole: limb.sole, ..leg };
        match limb.sole.and_then(|sole| sole.ball_bone) {
            Some(ball) if skeleton.is_below(ball, leg.last_bone()) => leg.with_toe(ball),
            // This solver reads the toe's own matrix, so the toe may hang anywhere.
            Some(ball) if leg.solver.plain_limb().is_none() => {
                Ok(Self { to_toe: [skeleton.check(ball, "the leg's toe")?].into(), ..leg })
            }
            _ => Ok(leg),
        }
    }

    /// The bone that the front of the foot goes with. It has a [probe](super::Grounding::probes) of
    /// its own.
    ///
    /// # Errors
    /// The bone is out of range, or not below the ankle.
    pub fn with_toe(self, toe: Bone) -> Result<Self, Error> {
        let skeleton = self.skeleton();
        let ankle = self.last_bone();
        if !skeleton.is_below(skeleton.check(toe, "the leg's toe")?, ankle) {
            return Err(skeleton.not_a_chain(toe, ankle));
        }
        let above = skeleton.ancestors(toe).take_while(|&bone| bone != ankle);
        let mut to_toe: Box<[Bone]> = std::iter::once(toe).chain(above).collect();
        to_toe.reverse();
        Ok(Self { to_toe, ..self })
    }

    /// How near to its hip the ankle may be brought, as a share of the leg's length. A leg that is
    /// shut lies in a zigzag.
    pub(super) fn shortest_span(&self) -> f32 {
        let lengths = self.solver.rest_lengths();
        let shut = lengths.iter().fold(0.0, |above, length| length - above);
        let margin = if lengths.len() > 2 { FOLD_NOT_SHUT } else { NOT_SHUT };
        (shut.abs() / lengths.iter().sum::<f32>() + margin).min(1.0)
    }

    pub(super) fn skeleton(&self) -> &Skeleton {
        self.solver.skeleton()
    }

    pub(super) fn hip(&self) -> Bone {
        self.solver.first_bone()
    }

    pub(super) fn last_bone(&self) -> Bone {
        self.solver.last_bone()
    }

    /// `None` if the pose has too few bones, or the leg in it is not finite or has no length.
    pub(super) fn measure(&self, pose: &(impl PoseRead + ?Sized)) -> Option<LegPose> {
        if pose.bone_count() < self.skeleton().bone_count() {
            return None;
        }
        let LimbSolver::Any(solver) = &self.solver else {
            return self.checked_pose(self.measure_lanes(&OneLanePose(pose), ())?);
        };
        let limb = solver.measure(pose)?;
        let toe = self.to_toe.last().map(|&toe| self.skeleton().model_matrix(pose, toe));
        let ankle = Affine3A { translation: limb.end.into(), ..limb.end_matrix };
        self.checked_pose(LaneLegPose {
            hip: limb.start.into(),
            ankle: LaneMatrix::splat((), ankle),
            toe: LaneMatrix::splat((), toe.unwrap_or(ankle)),
            length: limb.length,
        })
    }

    /// Multiplies the local matrices from the root down to the toe, noting the joints on the way.
    /// `None` if the leg is no plain chain.
    #[inline(always)]
    pub(in crate::ik) fn measure_lanes<L: Lane>(
        &self,
        pose: &impl LanePose<L>,
        token: L::Token,
    ) -> Option<LaneLegPose<L>> {
        let limb = self.solver.plain_limb()?;
        let mut model = LaneMatrix::splat(token, Affine3A::IDENTITY);
        let mut hip = model.translation;
        let mut last_joint = model;
        let mut next_joint = 0;
        let mut length = L::splat(token, 0.0);
        for &bone in limb.ancestry.ancestors().iter().chain(&limb.bones).chain(&self.to_toe) {
            model = model * LaneMatrix::from_transform(pose.local(bone));
            if limb.joints.get(next_joint) == Some(&bone) {
                if next_joint == 0 {
                    hip = model.translation;
                } else {
                    length = length + (model.translation - last_joint.translation).length();
                }
                last_joint = model;
                next_joint += 1;
            }
        }
        Some(LaneLegPose { hip, ankle: last_joint, toe: model, length })
    }

    /// `None` where the leg is not finite or has no length.
    pub(in crate::ik) fn checked_pose(&self, measured: LaneLegPose<f32>) -> Option<LegPose> {
        let [ankle, toe] = [measured.ankle, measured.toe].map(|matrix| {
            let [x, y, z] = matrix.axes.map(|axis| Vec3::from(axis).into());
            Affine3A::from_cols(x, y, z, Vec3::from(matrix.translation).into())
        });
        let is_usable = ankle.is_finite() && toe.is_finite() && measured.length.is_normal();
        is_usable.then_some(LegPose {
            hip: measured.hip.into(),
            ankle: ankle.translation.into(),
            toe: (!self.to_toe.is_empty()).then_some(toe.translation.into()),
            ankle_rotation: rotation_of(ankle.matrix3),
            ankle_matrix: ankle,
            toe_matrix: toe,
            length: measured.length,
        })
    }
}
