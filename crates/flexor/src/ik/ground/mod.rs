//! Carrying an animation that was made on a flat floor over uneven ground.
//!
//! A solve measures the legs ([`leg`], [`sole`]) and how the model has moved ([`travel`]). It places
//! each foot ([`foot`]) on the ground that rays find ([`terrain`]), where its [`stride`] is expected to
//! end, and slows its [`roll`] through the floor. It then moves the pelvis ([`body`]) and runs each
//! leg's own solver. [`place`] has the order.

mod body;
mod foot;
pub(super) mod leg;
mod place;
mod query;
mod roll;
mod settings;
mod smoothing;
mod sole;
mod state;
mod stride;
mod terrain;
mod travel;

pub use leg::Leg;
use leg::LegPose;
pub use query::{GroundingFrame, Hit, Probe};
pub use settings::GroundingSettings;
use sole::Sole;
pub use state::GroundingState;
use terrain::Rays;

use super::riders::{Riders, body_hierarchy};
use super::space::Ancestry;
use super::{Outcome, Status};
use crate::anatomy::{Anatomy, BodyPart, Role};
use crate::sort::CompactSort;
use crate::{Bone, Error, PoseRead, PoseWrite, Skeleton};

/// A solve works in arrays on the stack, which have this length if that is enough.
pub(super) const FEW_LEGS: usize = 4;

/// Places and tilts the feet on the ground, and moves the pelvis so that they can reach it.
///
/// Each foot keeps the height that the animation gives it over its flat floor, so a swinging foot
/// keeps its lift, and on that floor no bit changes. The result is an offset from the animation:
/// give it a fresh pose on each frame, not its own result.
#[derive(Clone, Debug)]
pub struct Grounding {
    pelvis: Bone,
    ancestry: Ancestry,
    /// The bones that must be moved too when the pelvis is.
    riders: Riders,
    /// Two or four are in pairs, left and right.
    pub(super) legs: Box<[Leg]>,
    rest_legs: Box<[LegPose]>,
    /// Each leg's [`Leg::shortest_span`].
    shortest_spans: Box<[f32]>,
    soles: Box<[Sole]>,
    settings: GroundingSettings,
}

impl Grounding {
    /// The most legs that it takes.
    pub const MAX_LEGS: usize = 32;

    /// For any number of legs that hang from `body`. Two are a [`biped`](Self::biped)'s, and four a
    /// [`quadruped`](Self::quadruped)'s. On any other number, the body pitches and rolls to the plane
    /// that best fits the feet.
    ///
    /// # Errors
    /// There are none or more than [`MAX_LEGS`](Self::MAX_LEGS), or as [`biped`](Self::biped).
    pub fn new(
        skeleton: &Skeleton,
        body: Bone,
        legs: impl IntoIterator<Item = impl Into<Leg>>,
    ) -> Result<Self, Error> {
        Self::in_hierarchy(skeleton, skeleton, body, legs.into_iter().map(Into::into).collect())
    }

    /// For all the legs of an anatomy, whatever their build, with its up, floor and soles. They are
    /// numbered in the order of their parts: fore before hind, by number, and left before right.
    ///
    /// It moves the hips, or if those do not carry every leg, the nearest bone that does.
    ///
    /// # Errors
    /// No bone carries all the legs, one cannot be [solved](super::AnyLimb::from_anatomy), or as
    /// [`new`](Self::new).
    pub fn from_anatomy(skeleton: &Skeleton, anatomy: &Anatomy) -> Result<Self, Error> {
        let mut limbs: Vec<_> = anatomy.limbs_of(Role::Leg).collect();
        limbs.order_by_key(|limb| limb.part);
        let legs = limbs.iter().map(|limb| Leg::from_anatomy(skeleton, anatomy, limb));
        let legs: Box<[Leg]> = legs.collect::<Result<_, _>>()?;
        check_count(&legs)?;

        let body = body_hierarchy(skeleton, anatomy)?;
        let carries_all = |&bone: &Bone| legs.iter().all(|leg| body.is_below(leg.hip(), bone));
        let pelvis =
            anatomy.hips.into_iter().chain(body.ancestors(legs[0].hip())).find(carries_all);
        let pelvis = pelvis.ok_or_else(|| Error::invalid("the legs", "hang from no one bone"))?;
        let settings = GroundingSettings::default().with_up(anatomy.up).with_floor(anatomy.floor);
        Self::in_hierarchy(skeleton, &body, pelvis, legs)?.with_settings(settings)
    }

    /// For two legs that hang from `pelvis`.
    ///
    /// # Errors
    /// A leg is not below the pelvis, shares a bone with another, or is of another skeleton.
    pub fn biped(
        skeleton: &Skeleton,
        pelvis: Bone,
        legs: [impl Into<Leg>; 2],
    ) -> Result<Self, Error> {
        Self::new(skeleton, pelvis, legs)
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
        let hind: [Leg; 2] = hind.map(Into::into);
        Self::new(skeleton, body, hind.into_iter().chain(fore.map(Into::into)))
    }

    /// `body` has the skeleton's bones, each hung from the one that it goes with.
    fn in_hierarchy(
        skeleton: &Skeleton,
        body: &Skeleton,
        pelvis: Bone,
        legs: Box<[Leg]>,
    ) -> Result<Self, Error> {
        check_count(&legs)?;
        skeleton.check(pelvis, "the pelvis")?;
        let mut rest_legs = Vec::new();
        for (index, leg) in legs.iter().enumerate() {
            let leg_skeleton = leg.skeleton();
            let hip = leg.hip();
            if !leg_skeleton.has_bones_of(skeleton) {
                return Err(leg_skeleton.invalid(hip, "leg", "was built for another skeleton"));
            }
            if !body.is_below(hip, pelvis) {
                return Err(skeleton.not_a_chain(hip, pelvis));
            }
            let overlaps = |other: &Leg| {
                let other = other.hip();
                other == hip || body.is_below(other, hip) || body.is_below(hip, other)
            };
            if legs[..index].iter().any(overlaps) {
                return Err(skeleton.invalid(hip, "leg", "moves the same bones as another leg"));
            }
            let at_rest = leg.measure(skeleton.rest());
            rest_legs.push(at_rest.ok_or_else(|| skeleton.invalid(hip, "leg", "has no length"))?);
        }
        let without_soles = Self {
            pelvis,
            ancestry: Ancestry::new(skeleton, pelvis),
            riders: Riders::of(skeleton, body, pelvis),
            shortest_spans: legs.iter().map(Leg::shortest_span).collect(),
            legs,
            rest_legs: rest_legs.into(),
            soles: Box::default(),
            settings: GroundingSettings::default(),
        };
        without_soles.with_settings(GroundingSettings::default())
    }

    /// The same legs with other settings.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn with_settings(self, settings: GroundingSettings) -> Result<Self, Error> {
        let settings = settings.checked()?;
        let legs = self.legs.iter().zip(&self.rest_legs);
        let soles = legs.map(|(leg, rest)| Sole::of(leg, rest, &settings)).collect();
        Ok(Self { settings, soles, ..self })
    }

    /// The number of the leg that is this part, if it was made [from an anatomy](Self::from_anatomy).
    pub fn leg_of(&self, part: BodyPart) -> Option<usize> {
        self.legs.iter().position(|leg| leg.part == Some(part))
    }

    /// Its settings, from which to make others.
    pub fn settings(&self) -> GroundingSettings {
        self.settings
    }

    /// The state for one character.
    pub fn state(&self) -> GroundingState {
        GroundingState::default()
    }

    /// One ray under each ankle and toe, to cast in a batch for
    /// [`solve_with_hits`](Self::solve_with_hits). There are none if the pose cannot be used.
    pub fn probes(&self, pose: &(impl PoseRead + ?Sized)) -> impl Iterator<Item = Probe> {
        let count = self.legs.len();
        self.measure_legs::<{ Self::MAX_LEGS }>(pose).into_iter().flat_map(move |legs| {
            (0..2 * count).filter_map(move |index| {
                let leg = index % count;
                let is_toe = index >= count;
                let point = if is_toe { legs[leg].toe? } else { legs[leg].ankle };
                Some(Rays::new(&self.settings, &legs[..count], leg).probe(point, is_toe, None))
            })
        })
    }

    /// Asks `ground` for hits under each foot and ahead of it, and moves the pose onto them. A foot
    /// with no ground stays on the animation's floor.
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
        if self.legs.len() <= FEW_LEGS {
            self.solve_up_to::<FEW_LEGS>(pose, state, frame, ground)
        } else {
            self.solve_up_to::<{ Self::MAX_LEGS }>(pose, state, frame, ground)
        }
    }

    /// There must be no more than `N` legs.
    fn solve_up_to<const N: usize>(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut GroundingState,
        frame: GroundingFrame,
        ground: impl FnMut(Probe) -> Option<Hit>,
    ) -> Outcome {
        let legs = self.measure_legs::<N>(pose);
        match self.place_pelvis(pose, legs, state, frame, ground) {
            Ok(goals) => self
                .record_outcomes(state, |leg| Some(self.legs[leg].solver.solve(pose, goals[leg]?))),
            Err(status) => status.into(),
        }
    }

    /// As [`solve`](Self::solve), with hits that the program already has, in the order of
    /// [`Probe::index`]. Those that are left out count as no hit. These few do not show where a step
    /// begins: a foot climbs one only once it is there, so on stairs `solve` does better.
    pub fn solve_with_hits(
        &self,
        pose: &mut (impl PoseWrite + ?Sized),
        state: &mut GroundingState,
        frame: GroundingFrame,
        hits: &[Option<Hit>],
    ) -> Outcome {
        self.solve(pose, state, frame.with_few_hits(), |probe| {
            hits.get(probe.index).copied().flatten()
        })
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.ancestry.skeleton
    }

    fn measure_legs<const N: usize>(
        &self,
        pose: &(impl PoseRead + ?Sized),
    ) -> Option<[LegPose; N]> {
        self.collect_legs(|_, leg| leg.measure(pose))
    }

    /// What `pose_of` gives for each leg and its index, unless it fails for any.
    pub(super) fn collect_legs<const N: usize>(
        &self,
        pose_of: impl Fn(usize, &Leg) -> Option<LegPose>,
    ) -> Option<[LegPose; N]> {
        let mut poses = [LegPose::default(); N];
        for (index, leg) in self.legs.iter().enumerate() {
            poses[index] = pose_of(index, leg)?;
        }
        Some(poses)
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
            let if_unmoved = if foot.ground.is_some() { Status::Reached } else { Status::Skipped };
            let outcome = solve_leg(leg).unwrap_or(if_unmoved.into());
            let outcome = foot.miss.map_or(outcome, |miss| Outcome::new(Status::OutOfReach, miss));
            foot.outcome = Some(outcome);
            if badness(&outcome) > badness(&worst) {
                worst = outcome;
            }
        }
        worst
    }
}

fn check_count(legs: &[Leg]) -> Result<(), Error> {
    if (1..=Grounding::MAX_LEGS).contains(&legs.len()) {
        return Ok(());
    }
    let problem = format!("takes from 1 to {} legs, but has {}", Grounding::MAX_LEGS, legs.len());
    Err(Error::invalid("grounding", problem))
}
