use flexor::ik::{Fold, TwoBone};

use super::solver::{AnySolver, Solver};
use crate::boundary::{Array, Bone, New, Result, Vec3, Weight, nonzero};
use crate::skeleton::Skeleton;

growable! {
    /// How an arm or a leg of two bones behaves.
    struct TwoBoneSettings as "two_bone_settings" {
        /// Eases into full reach, from 0 to 1. With 0.05 the end starts to trail the goal at 95% of
        /// the limb's length, and the limb is straight at 105%.
        softness: Weight = Weight(0.0),
        /// How much of what it falls short by the limb makes up by lengthening, from 0 to 1.
        stretch: Weight = Weight(0.0),
        /// The way that the knee or elbow points as it bends, in model space at rest. If it is
        /// zero, it comes from the bend at rest, or failing that from a figure that faces +Z with Y
        /// up.
        bend_direction: Vec3 = Vec3::ZERO,
    }
}

growable! {
    /// How a folding leg behaves.
    struct FoldSettings as "fold_settings" {
        /// As for two bones.
        softness: Weight = Weight(0.0),
        /// As for two bones.
        stretch: Weight = Weight(0.0),
        /// NULL, or a bend direction for each of the leg's joints. Those of the first and the last
        /// must be zero, and any other may be.
        bend_directions: Array<Vec3> = Array::NONE,
    }
}

export!(
    /// A solver for a hip, knee and ankle, or a shoulder, elbow and wrist. Other bones may lie
    /// between them. `settings` may be NULL.
    fn flexor_solver_new_two_bone(
        skeleton: &Skeleton,
        top: Bone,
        middle: Bone,
        end: Bone,
        settings: Option<TwoBoneSettings>,
        solver: New<Solver>,
    ) -> Result {
        let settings = settings.unwrap_or_default();
        let joints = [
            skeleton.bone(top, &"top")?,
            skeleton.bone(middle, &"middle")?,
            skeleton.bone(end, &"end")?,
        ];
        let mut limb = TwoBone::new(skeleton, joints)?
            .with_softness(settings.softness.0)?
            .with_stretch(settings.stretch.0)?;
        if let Some(direction) = nonzero(settings.bend_direction) {
            limb = limb.with_bend_direction(direction)?;
        }
        AnySolver::TwoBone(limb).hand_over(skeleton, solver)
    }

    /// A solver for a leg whose joints all fold together, as a dog's or a horse's do. It takes from
    /// 3 to 33 joints, from the hip down to the foot. `settings` may be NULL.
    fn flexor_solver_new_fold(
        skeleton: &Skeleton,
        joints: Array<Bone>,
        count: u32,
        settings: Option<FoldSettings>,
        solver: New<Solver>,
    ) -> Result {
        let FoldSettings { softness, stretch, bend_directions, .. } = settings.unwrap_or_default();
        let joints = skeleton.bone_list(joints, count, &"joints")?;
        let mut leg =
            Fold::new(skeleton, &joints)?.with_softness(softness.0)?.with_stretch(stretch.0)?;
        if !bend_directions.is_null() {
            let directions = bend_directions.items(&"settings.bend_directions", count)?;
            for (&joint, &direction) in joints.iter().zip(directions) {
                if let Some(direction) = nonzero(direction) {
                    leg = leg.with_bend_direction(joint, direction)?;
                }
            }
        }
        AnySolver::Fold(leg).hand_over(skeleton, solver)
    }
);
