use flexor::ik;

use super::limits::Limits;
use super::solver::{AnySolver, Solver};
use crate::boundary::{Array, Bone, Bool, New, Result, Vec3, nonzero};
use crate::skeleton::Skeleton;

enumeration! {
    /// When a solver that limits have trapped may try again from other poses, which can snap.
    enum Restarts as "RESTARTS" {
        /// Only when the input is the rest pose.
        FROM_REST = 0,
        /// It stays near the input, even if that misses.
        NEVER = 1,
        /// Whenever the first try misses.
        ALWAYS = 2,
    }
}

impl From<Restarts> for ik::Restarts {
    fn from(restarts: Restarts) -> Self {
        match restarts {
            Restarts::FROM_REST => Self::FromRest,
            Restarts::NEVER => Self::Never,
            _ => Self::Always,
        }
    }
}

growable! {
    /// Bones that each hang from the one before. The last one's origin goes to the goal.
    struct Chain as "chain" {
        /// From 2 to 64.
        bone_count: u32 = 0,
        /// How many `limits` there are.
        limit_count: u32 = 0,
        /// A bone that the input holds beyond its limits may stay that far beyond them.
        lenient_limits: Bool = Bool::FALSE,
        /// The miss that counts as reached, as a part of the chain's length. The default is 1e-4.
        tolerance: f32 = 1e-4,
        /// The most passes in one solve. The default is 256.
        max_passes: u32 = 256,
        /// From the top down. Bones that lie between them keep their local transforms.
        bones: Array<Bone> = Array::NONE,
        /// For any of those bones.
        limits: Array<Limits> = Array::NONE,
        /// NULL, or for each bone the axis that it turns about when the chain is straight and must
        /// fold, in model space at rest. Any may be zero.
        bend_axes: Array<Vec3> = Array::NONE,
    }
}

growable! {
    /// How cyclic coordinate descent behaves.
    struct CcdSettings as "ccd_settings" {
        /// The most that a joint turns in one pass. A small step spreads the bend. The default is
        /// 0.5.
        max_step: f32 = 0.5,
    }
}

growable! {
    /// How a damped chain behaves.
    struct DampedChainSettings as "damped_chain_settings" {
        /// The default is from rest.
        restarts: Restarts = Restarts::FROM_REST,
    }
}

impl Chain {
    fn build(&self, skeleton: &Skeleton) -> Result<ik::Chain> {
        let bones = skeleton.bone_list(self.bones, self.bone_count, &"chain.bones")?;
        let mut chain = ik::Chain::new(skeleton, &bones)?
            .with_tolerance(self.tolerance)?
            .with_max_passes(self.max_passes)?;
        for (bone, limits) in
            Limits::list(skeleton, self.limits, self.limit_count, &"chain.limits")?
        {
            chain = chain.with_limits(bone, limits)?;
        }
        if !self.bend_axes.is_null() {
            let axes = self.bend_axes.items(&"chain.bend_axes", self.bone_count)?;
            for (&bone, &axis) in bones.iter().zip(axes) {
                if let Some(axis) = nonzero(axis) {
                    chain = chain.with_preferred_bend(bone, axis)?;
                }
            }
        }
        Ok(if self.lenient_limits.get() { chain.with_lenient_limits() } else { chain })
    }
}

export!(
    /// A solver for a chain that curls from its tip. `settings` may be NULL.
    fn flexor_solver_new_ccd(
        skeleton: &Skeleton,
        chain: Chain,
        settings: Option<CcdSettings>,
        solver: New<Solver>,
    ) -> Result {
        let ccd = ik::Ccd::new(chain.build(skeleton)?);
        let ccd = ccd.with_max_step(settings.unwrap_or_default().max_step)?;
        AnySolver::Ccd(ccd).hand_over(skeleton, solver)
    }

    /// A solver for a chain that has no limits, such as a tail. Limits hold, but often trap it.
    fn flexor_solver_new_fabrik(skeleton: &Skeleton, chain: Chain, solver: New<Solver>) -> Result {
        AnySolver::Fabrik(ik::Fabrik::new(chain.build(skeleton)?)).hand_over(skeleton, solver)
    }

    /// A solver for a chain that has limits or hinges, by damped least squares. `settings` may be
    /// NULL.
    fn flexor_solver_new_damped_chain(
        skeleton: &Skeleton,
        chain: Chain,
        settings: Option<DampedChainSettings>,
        solver: New<Solver>,
    ) -> Result {
        let restarts = settings.unwrap_or_default().restarts.into();
        let damped = ik::DampedChain::new(chain.build(skeleton)?).with_restarts(restarts);
        AnySolver::Damped(damped).hand_over(skeleton, solver)
    }
);
