//! Carrying an animation that was made on a flat floor over uneven ground.
//!
//! A solve measures the legs ([`leg`]), moves the pelvis and finds each foot's goal ([`place`]),
//! and then runs each leg's own solver.

pub(super) mod leg;
mod place;
mod query;
mod settings;
mod smoothing;
mod state;

pub use leg::Leg;
use leg::LegPose;
pub use query::{GroundingFrame, Hit, Probe};
pub use settings::GroundingSettings;
pub use state::GroundingState;

use super::space::Ancestry;
use super::{Outcome, Status};
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};

/// A biped uses the first two places of each array of this length.
pub(super) const MAX_LEGS: usize = 4;

/// Places and tilts the feet on the ground, and moves the pelvis so that they can reach it.
///
/// Each foot keeps the height that the animation gives it over its flat floor, so a swinging foot
/// keeps its lift, and on that floor no bit changes. The result is an offset from the animation:
/// give it a fresh pose on each frame, not its own result.
#[derive(Clone, Debug)]
pub struct Grounding {
    pelvis: Bone,
    ancestry: Ancestry,
    /// In pairs: the hind legs, then any fore legs.
    pub(super) legs: Box<[Leg]>,
    rest_legs: Box<[LegPose]>,
    settings: GroundingSettings,
}

impl Grounding {
    /// For two legs that hang from `pelvis`.
    ///
    /// # Errors
    /// A leg is not below the pelvis, shares a bone with another, or is of another skeleton.
    pub fn biped(
        skeleton: &Skeleton,
        pelvis: Bone,
        legs: [impl Into<Leg>; 2],
    ) -> Result<Self, Error> {
        Self::new(skeleton, pelvis, legs.map(Into::into).into())
    }

    /// For four legs that all hang from `body`, which also pitches to follow the slope. The hind
    /// legs are numbered 0 and 1, and the fore legs 2 and 3.
    ///
    /// # Errors
    /// As [`biped`](Self::biped).
    pub fn quadruped(
        skeleton: &Skeleton,
        body: Bone,
        hind: [impl Into<Leg>; 2],
        fore: [impl Into<Leg>; 2],
    ) -> Result<Self, Error> {
        let legs = hind.map(Into::into).into_iter().chain(fore.map(Into::into));
        Self::new(skeleton, body, legs.collect())
    }

    fn new(skeleton: &Skeleton, pelvis: Bone, legs: Box<[Leg]>) -> Result<Self, Error> {
        skeleton.check(pelvis, "the pelvis")?;
        let mut rest_legs = Vec::new();
        for (index, leg) in legs.iter().enumerate() {
            let leg_skeleton = leg.limb().skeleton();
            let hip = leg.limb().joints[0];
            if !leg_skeleton.has_bones_of(skeleton) {
                return Err(leg_skeleton.invalid(hip, "leg", "was built for another skeleton"));
            }
            if !skeleton.is_below(hip, pelvis) {
                return Err(skeleton.not_a_chain(hip, pelvis));
            }
            let overlaps = |other: &Leg| {
                let other = other.limb().joints[0];
                other == hip || skeleton.is_below(other, hip) || skeleton.is_below(hip, other)
            };
            if legs[..index].iter().any(overlaps) {
                return Err(skeleton.invalid(hip, "leg", "moves the same bones as another leg"));
            }
            let at_rest = leg.measure(skeleton.rest());
            rest_legs.push(at_rest.ok_or_else(|| skeleton.invalid(hip, "leg", "has no length"))?);
        }
        Ok(Self {
            pelvis,
            ancestry: Ancestry::new(skeleton, pelvis),
            legs,
            rest_legs: rest_legs.into(),
            settings: GroundingSettings::default(),
        })
    }

    /// The same legs with other settings.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn with_settings(self, settings: GroundingSettings) -> Result<Self, Error> {
        Ok(Self { settings: settings.checked()?, ..self })
    }

    /// The state for one character.
    pub fn state(&self) -> GroundingState {
        GroundingState::default()
    }

    /// The rays that a solve of this pose would ask for, to cast them in a batch beforehand. There
    /// are none if the pose cannot be used.
    pub fn probes(&self, pose: &(impl PoseRead + ?Sized)) -> impl Iterator<Item = Probe> {
        let legs = self.measure_legs(pose);
        legs.into_iter().flat_map(|legs| self.probes_under(legs).map(|(_, probe)| probe))
    }

    /// Asks `ground` for a hit under each foot, and moves the pose onto them. A foot with no ground
    /// stays on the animation's floor.
    ///
    /// The outcome is that of the foot that missed by most, or [`Status::Skipped`] if there was
    /// no ground at all and nothing was changed. The state has each foot's own.
    pub fn solve(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut GroundingState,
        frame: GroundingFrame,
        ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> Outcome {
        let legs = self.measure_legs(pose);
        match self.place_pelvis(pose, legs, state, frame, ground) {
            Ok(goals) => {
                self.record_outcomes(state, |leg| Some(self.legs[leg].solve(pose, goals[leg]?)))
            }
            Err(status) => status.into(),
        }
    }

    /// As [`solve`](Self::solve), with hits that the program already has, in the order of
    /// [`Probe::index`]. Those that are left out count as no hit.
    pub fn solve_with_hits(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut GroundingState,
        frame: GroundingFrame,
        hits: &[Option<Hit>],
    ) -> Outcome {
        self.solve(pose, state, frame, |probe| hits.get(probe.index).copied().flatten())
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.ancestry.skeleton
    }

    fn measure_legs(&self, pose: &(impl PoseRead + ?Sized)) -> Option<[LegPose; MAX_LEGS]> {
        self.collect_legs(|_, leg| leg.measure(pose))
    }

    /// What `pose_of` gives for each leg and its index, unless it fails for any.
    pub(super) fn collect_legs(
        &self,
        pose_of: impl Fn(usize, &Leg) -> Option<LegPose>,
    ) -> Option<[LegPose; MAX_LEGS]> {
        let mut poses = [LegPose::default(); MAX_LEGS];
        for (index, leg) in self.legs.iter().enumerate() {
            poses[index] = pose_of(index, leg)?;
        }
        Some(poses)
    }

    /// Each probe, after the index of the leg that it is for.
    fn probes_under(&self, legs: [LegPose; MAX_LEGS]) -> impl Iterator<Item = (usize, Probe)> {
        let GroundingSettings { up, floor, max_step, .. } = self.settings;
        let ankles = (0..self.legs.len()).map(move |leg| (leg, legs[leg].ankle));
        let toes = (0..self.legs.len()).filter_map(move |leg| Some((leg, legs[leg].toe?)));
        ankles.chain(toes).enumerate().map(move |(index, (leg, point))| {
            let step = max_step * legs[leg].length;
            let origin = point + up * (floor + step - point.dot(up));
            (leg, Probe { index, origin, direction: -up, length: 2.0 * step })
        })
    }

    /// Puts each leg's outcome in the state, and returns the worst. `solve_leg` gives `None` for a
    /// leg with no goal.
    pub(super) fn record_outcomes(
        &self,
        state: &mut GroundingState,
        mut solve_leg: impl FnMut(usize) -> Option<Outcome>,
    ) -> Outcome {
        let badness = |outcome: &Outcome| {
            (outcome.status != Status::Skipped, !outcome.reached(), outcome.miss)
        };
        let mut worst = Outcome::from(Status::Skipped);
        for (leg, foot) in state.feet.iter_mut().enumerate().take(self.legs.len()) {
            let if_unmoved = if foot.has_ground { Status::Reached } else { Status::Skipped };
            let outcome = solve_leg(leg).unwrap_or(if_unmoved.into());
            foot.outcome = Some(outcome);
            if badness(&outcome) > badness(&worst) {
                worst = outcome;
            }
        }
        worst
    }
}
