use std::f32::consts::PI;

use flexor::ik::{Aim, AimAxes};

use super::solver::{AnySolver, Solver};
use crate::boundary::{Array, Bone, Bool, New, Result, Vec3};
use crate::skeleton::Skeleton;

growable! {
    /// Which way an aim's last bone faces, and how far it may turn.
    struct AimSettings as "aim_settings" {
        /// The way that the bone faces. The default is +Z.
        forward: Vec3 = Vec3::Z,
        /// What a pole draws. The default is +Y.
        up: Vec3 = Vec3::Y,
        /// From the bone's origin to the eyes or the barrel.
        offset: Vec3 = Vec3::ZERO,
        /// Those three are in the bone's own space. Otherwise they are in model space at rest.
        in_bone_space: Bool = Bool::FALSE,
        /// How far the aim may stray from its rest direction. The default, pi, is no limit.
        cone_angle: f32 = PI,
        /// Each bone's part of the turn, in proportion. If it is NULL they share it evenly.
        shares: Array<f32> = Array::NONE,
    }
}

export!(
    /// A solver that points the last of these bones at the goal. They are listed from the top down,
    /// and share the turn. `settings` may be NULL.
    fn flexor_solver_new_aim(
        skeleton: &Skeleton,
        bones: Array<Bone>,
        count: u32,
        settings: Option<AimSettings>,
        solver: New<Solver>,
    ) -> Result {
        let AimSettings { forward, up, offset, in_bone_space, cone_angle, shares, .. } =
            settings.unwrap_or_default();
        let bones = skeleton.bone_list(bones, count, &"bones")?;
        if bones.is_empty() {
            refuse!(Invalid, "an aim needs at least one bone");
        }
        let even = vec![1.0; bones.len()];
        let shares =
            if shares.is_null() { &even } else { shares.items(&"settings.shares", count)? };
        let bones: Vec<_> = bones.into_iter().zip(shares.iter().copied()).collect();
        let axes = if in_bone_space.get() {
            AimAxes::local(forward, up)
        } else {
            AimAxes::at_rest(forward, up)
        };
        let aim = Aim::chain(skeleton, &bones, axes.with_offset(offset))?.with_cone(cone_angle)?;
        AnySolver::Aim(aim).hand_over(skeleton, solver)
    }
);
