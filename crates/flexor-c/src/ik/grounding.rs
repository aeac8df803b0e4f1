use std::cell::Cell;

use flexor::{PoseRead, PoseWrite, ik};

use super::goal::{Outcome, report};
use super::ground_query::{GroundQuery, Hit, MOST_PROBES, Probe, cast, checked};
use super::solver::{AnySolver, Solver};
use crate::boundary::{
    Array, Bone, Bool, Identity, Name, New, Out, OutArray, Read, Ref, Report, Result, Seconds,
    UserData, Vec3, Weight, Write,
};
use crate::pose::Pose;
use crate::skeleton::Skeleton;

handle! {
    /// Places and tilts the feet on uneven ground, and moves the pelvis so that they can reach it.
    /// It never changes.
    constant struct Grounding as "grounding" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: ik::Grounding,
        pub(crate) identity: Identity,
        leg_count: u32,
        probe_count: u32,
    }
}

handle! {
    /// One character's smoothing, and what its last grounding did.
    #[derive(Clone)]
    locked struct GroundingState as "grounding_state" {
        pub(crate) inner: ik::GroundingState,
        pub(crate) owner: Identity,
        leg_count: u32,
    }
}

growable! {
    /// A leg to be grounded.
    struct Leg as "leg" {
        /// A bone below the ankle to probe under too, which keeps the toes out of the next stair.
        toe: Bone = Bone::NONE,
        /// A two-bone limb or a folding leg, best with no softness of its own.
        solver: Ref<Solver> = Ref::NONE,
    }
}

growable! {
    /// How grounding behaves. Lengths but for `floor` are fractions of the leg's length.
    struct GroundingSettings as "grounding_settings" {
        /// Up, in model space. The default is +Y.
        up: Vec3 = Vec3::Y,
        /// The height in model space of the flat floor that the clips were made on.
        floor: f32 = 0.0,
        /// How far above or below that floor a foot may go. The default is 0.6.
        max_step: f32 = 0.6,
        /// The most that a foot tilts. The default is pi / 4.
        max_tilt: f32 = std::f32::consts::FRAC_PI_4,
        /// The lift at which a foot no longer tilts with the ground. The default is 0.15.
        swing_height: f32 = 0.15,
        /// The seconds in which nine tenths of a sudden change is made. The default is 0.25.
        smoothing: Seconds = Seconds(0.25),
        /// Keeps a nearly straight knee from popping. The default is 0.05.
        softness: Weight = Weight(0.05),
        /// How far softness may leave a planted foot in the ground.
        max_sink: Weight = Weight(0.0),
        /// How much of the slope a quadruped's body takes, from 0 to 1 (the default).
        body_tilt: Weight = Weight(1.0),
    }
}

growable! {
    /// What grounding needs to know about one frame.
    struct GroundingFrame as "grounding_frame" {
        /// The time since the last frame.
        seconds: Seconds = Seconds(0.0),
        /// How high the model's origin is in the world, so that smoothing hides a climbed step.
        elevation: f32 = 0.0,
        /// Scales every offset and tilt, from 0 to 1 (the default). Fade it out for a jump.
        weight: Weight = Weight(1.0),
    }
}

impl Leg {
    fn build(&self, skeleton: &Skeleton, name: Name<'_>) -> Result<ik::Leg> {
        let name_of_solver = format!("{name}.solver");
        let solver = self.solver.get(&name_of_solver)?;
        skeleton.fits(&solver.skeleton, &name_of_solver)?;
        let leg: ik::Leg = match &solver.inner {
            AnySolver::TwoBone(limb) => limb.clone().into(),
            AnySolver::Fold(limb) => limb.clone().into(),
            _ => refuse!(Mismatch, "{name_of_solver} is no two-bone limb or folding leg"),
        };
        match skeleton.optional_bone(self.toe, &format_args!("{name}.toe"))? {
            Some(toe) => Ok(leg.with_toe(toe)?),
            None => Ok(leg),
        }
    }
}

impl From<GroundingSettings> for ik::GroundingSettings {
    fn from(given: GroundingSettings) -> Self {
        let mut settings = Self::default();
        settings.up = given.up;
        settings.floor = given.floor;
        settings.max_step = given.max_step;
        settings.max_tilt = given.max_tilt;
        settings.swing_height = given.swing_height;
        settings.smoothing = given.smoothing.0;
        settings.softness = given.softness.0;
        settings.max_sink = given.max_sink.0;
        settings.body_tilt = given.body_tilt.0;
        settings
    }
}

impl From<GroundingFrame> for ik::GroundingFrame {
    fn from(frame: GroundingFrame) -> Self {
        Self::after(frame.seconds.0).with_elevation(frame.elevation).with_weight(frame.weight.0)
    }
}

/// A pose that takes no more changes once the query has given a hit that cannot be used. A solve
/// casts all of its rays before it writes, so the pose is then untouched.
struct GuardedPose<'a> {
    pose: &'a mut Pose,
    unusable: &'a Cell<Option<Hit>>,
}

impl GuardedPose<'_> {
    fn write(&mut self, change: impl FnOnce(&mut Pose)) {
        if self.unusable.get().is_none() {
            change(self.pose);
        }
    }
}

impl PoseRead for GuardedPose<'_> {
    fn bone_count(&self) -> usize {
        self.pose.bone_count()
    }

    fn local(&self, bone: flexor::Bone) -> flexor::Transform {
        self.pose.local(bone)
    }
}

impl PoseWrite for GuardedPose<'_> {
    fn set_translation(&mut self, bone: flexor::Bone, translation: Vec3) {
        self.write(|pose| pose.set_translation(bone, translation));
    }

    fn set_rotation(&mut self, bone: flexor::Bone, rotation: flexor::Quat) {
        self.write(|pose| pose.set_rotation(bone, rotation));
    }

    fn set_scale(&mut self, bone: flexor::Bone, scale: Vec3) {
        self.write(|pose| pose.set_scale(bone, scale));
    }
}

export!(
    /// Grounding for 1 to 32 legs that hang from `pelvis`. Of four, the hind legs come first.
    /// `settings` may be NULL.
    fn flexor_grounding_new(
        skeleton: &Skeleton,
        pelvis: Bone,
        legs: Array<Leg>,
        count: u32,
        settings: Option<GroundingSettings>,
        grounding: New<Grounding>,
    ) -> Result {
        let pelvis = skeleton.bone(pelvis, &"pelvis")?;
        let mut probe_count = 0;
        let legs = legs.convert(&"legs", count, |leg, name| {
            probe_count += if leg.toe == Bone::NONE { 1 } else { 2 };
            leg.build(skeleton, name)
        })?;
        let inner = ik::Grounding::new(skeleton, pelvis, legs)?;
        grounding.set(Grounding {
            skeleton: skeleton.clone(),
            inner: inner.with_settings(settings.unwrap_or_default().into())?,
            identity: Identity::unique(),
            leg_count: count,
            probe_count,
        })
    }

    /// The state for one character. Its first frame goes straight to the ground.
    fn flexor_grounding_state_new(grounding: &Grounding, state: New<GroundingState>) -> Result {
        let Grounding { identity: owner, leg_count, .. } = *grounding;
        state.set(GroundingState { inner: ik::GroundingState::default(), owner, leg_count })
    }

    /// A copy that goes on to give the same bits.
    fn flexor_grounding_state_clone(
        state: Read<GroundingState>,
        clone: New<GroundingState>,
    ) -> Result {
        clone.set(state.clone())
    }

    /// Forgets all smoothing, as after a teleport.
    fn flexor_grounding_state_reset(state: Write<GroundingState>) -> Result {
        state.inner.reset();
        Ok(())
    }

    /// How far the pelvis was raised, in model space. A camera can follow it.
    fn flexor_grounding_state_pelvis_offset(
        state: Read<GroundingState>,
        offset: Out<f32>,
    ) -> Result {
        offset.set(state.inner.pelvis_offset())
    }

    /// Whether there was ground within reach under a leg, and what its solver did. Either may be
    /// NULL.
    fn flexor_grounding_state_leg(
        state: Read<GroundingState>,
        leg: u32,
        has_ground: Option<Out<Bool>>,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        if leg >= state.leg_count {
            refuse!(OutOfRange, "leg is {leg}, but there are {}", state.leg_count);
        }
        report(state.inner.outcome(leg as usize).unwrap_or(ik::Status::Skipped.into()), outcome)?;
        has_ground.map_or(Ok(()), |out| out.set(state.inner.has_ground(leg as usize)))
    }

    /// Asks `query` for the ground under each foot, and moves the pose onto it. Give it a fresh
    /// pose on each frame, not its own result. `outcome` may be NULL; it is that of the worst foot.
    fn flexor_grounding_solve(
        grounding: &Grounding,
        state: Write<GroundingState>,
        pose: Write<Pose>,
        frame: GroundingFrame,
        query: GroundQuery,
        user: UserData,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        if query.is_null() {
            refuse!(Null, "query is NULL");
        }
        let pose = pose.of(&grounding.skeleton)?;
        grounding.identity.owns(state.owner, "state", "grounding")?;
        let unusable = Cell::new(None);
        let mut pose = GuardedPose { pose, unusable: &unusable };
        let mut next = state.inner;
        let solved = grounding.inner.solve(&mut pose, &mut next, frame.into(), |probe| {
            let hit = unusable.get().unwrap_or_else(|| cast(&query, user, probe));
            checked(hit).inspect_err(|_| unusable.set(Some(hit))).ok()?
        });
        unusable.get().map(checked).transpose()?;
        state.inner = next;
        report(solved, outcome)
    }

    /// Rays to cast in a batch: one for each leg, then each toe. A query is better on stairs.
    fn flexor_grounding_probes(
        grounding: &Grounding,
        pose: Read<Pose>,
        probes: OutArray<Probe>,
        capacity: u32,
    ) -> Result {
        grounding.skeleton.fits(&pose.skeleton, "pose")?;
        let mut all = [Probe::default(); MOST_PROBES];
        let mut count = 0;
        for (slot, probe) in all.iter_mut().zip(grounding.inner.probes(&*pose)) {
            (*slot, count) = (probe.into(), count + 1);
        }
        if count == 0 {
            return report(ik::Status::InvalidPose.into(), None);
        }
        probes.report(capacity, &all[..count])
    }

    /// As flexor_grounding_solve, with one hit for each of those probes.
    fn flexor_grounding_solve_with_hits(
        grounding: &Grounding,
        state: Write<GroundingState>,
        pose: Write<Pose>,
        frame: GroundingFrame,
        hits: Array<Hit>,
        count: u32,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        if count != grounding.probe_count {
            refuse!(Mismatch, "there are {count} hits for {} probes", grounding.probe_count);
        }
        let mut found = [None; MOST_PROBES];
        hits.each(&"hits", count, |index, hit| {
            found[index] = hit.into();
            Ok(())
        })?;
        grounding.identity.owns(state.owner, "state", "grounding")?;
        let pose = pose.of(&grounding.skeleton)?;
        let frame = frame.into();
        report(grounding.inner.solve_with_hits(pose, &mut state.inner, frame, &found), outcome)
    }
);
