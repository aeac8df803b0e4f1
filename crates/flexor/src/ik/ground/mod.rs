//! Carrying an animation that was made on a flat floor over uneven ground.

mod batch;
pub(crate) mod kernel;
mod leg;
mod place;
mod query;
mod settings;
mod state;

pub use leg::Leg;
pub use query::{GroundingFrame, Hit, Probe};
pub use settings::GroundingSettings;
pub use state::GroundingState;

use super::Outcome;
use super::mount::Mount;
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};
use leg::Stance;

const MOST_LEGS: usize = 4;

/// Places and tilts the feet on the ground, and moves the pelvis so that they can reach it.
///
/// Each foot keeps the height that the animation gives it over its flat floor, so a swinging foot
/// keeps its lift, and on that floor no bit changes. The result is an offset from the animation:
/// give it a fresh pose on each frame, not its own result.
#[derive(Clone, Debug)]
pub struct Grounding {
    pelvis: Bone,
    mount: Mount,
    /// In pairs: the hind legs, then any fore legs.
    legs: Box<[Leg]>,
    /// Each leg at rest.
    rest: Box<[Stance]>,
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
        let mut rest = Vec::new();
        for (index, leg) in legs.iter().enumerate() {
            let (own, hip) = (&leg.limb().mount.skeleton, leg.limb().joints[0]);
            if !own.has_bones_of(skeleton) {
                return Err(own.invalid(hip, "leg", "was built for another skeleton"));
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
            let stance = leg.stance(skeleton.rest());
            rest.push(stance.ok_or_else(|| skeleton.invalid(hip, "leg", "has no length"))?);
        }
        let (mount, settings) = (Mount::new(skeleton, pelvis), GroundingSettings::default());
        Ok(Self { pelvis, mount, legs, rest: rest.into(), settings })
    }

    /// The same legs with other settings.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn with_settings(self, settings: GroundingSettings) -> Result<Self, Error> {
        Ok(Self { settings: settings.checked()?, ..self })
    }

    /// The rays that a solve of this pose would ask for, to cast them in a batch beforehand. There
    /// are none if the pose cannot be used.
    pub fn probes(&self, pose: &(impl PoseRead + ?Sized)) -> impl Iterator<Item = Probe> {
        let stances = self.stances(pose).into_iter();
        stances.flat_map(|stances| self.probes_under(stances).map(|(_, probe)| probe))
    }

    /// Asks `ground` for a hit under each foot, and moves the pose onto them. A foot with no ground
    /// stays on the animation's floor.
    ///
    /// The outcome is that of the foot that missed by most, or [`Status::Skipped`](super::Status::Skipped) if there was no
    /// ground at all and nothing was changed. The state has each foot's own.
    pub fn solve(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut GroundingState,
        frame: GroundingFrame,
        ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> Outcome {
        let stances = self.stances(pose);
        match self.plan(pose, stances, state, frame, ground) {
            Ok(goals) => self.conclude(state, |leg| Some(self.legs[leg].solve(pose, goals[leg]?))),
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
        &self.mount.skeleton
    }

    fn stances(&self, pose: &(impl PoseRead + ?Sized)) -> Option<[Stance; MOST_LEGS]> {
        self.each_stance(|_, leg| leg.stance(pose))
    }

    fn each_stance(
        &self,
        stance_of: impl Fn(usize, &Leg) -> Option<Stance>,
    ) -> Option<[Stance; MOST_LEGS]> {
        let mut stances = [Stance::default(); MOST_LEGS];
        for (index, leg) in self.legs.iter().enumerate() {
            stances[index] = stance_of(index, leg)?;
        }
        Some(stances)
    }

    /// Each probe, with the leg that it is for.
    fn probes_under(&self, stances: [Stance; MOST_LEGS]) -> impl Iterator<Item = (usize, Probe)> {
        let GroundingSettings { up, floor, max_step, .. } = self.settings;
        let ankles = (0..self.legs.len()).map(move |leg| (leg, stances[leg].ankle));
        let toes = (0..self.legs.len()).filter_map(move |leg| Some((leg, stances[leg].toe?)));
        ankles.chain(toes).enumerate().map(move |(index, (leg, point))| {
            let step = max_step * stances[leg].length;
            let origin = point + up * (floor + step - point.dot(up));
            (leg, Probe { index, origin, direction: -up, length: 2.0 * step })
        })
    }
}
