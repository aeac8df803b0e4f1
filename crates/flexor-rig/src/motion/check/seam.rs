//! Loops that jump or stall where they start again.
//!
//! Constants give lengths as shares of the rig's largest component. Vectors are in the scene.

use flexor::glam::DVec3;
use flexor::{Bone, Clip, Interpolation, Track};

use super::fault::{Fault, FaultKind};
use super::feet::with_unit;
use crate::motion::repeat::Plays;
use crate::motion::sole::is_limb;
use crate::motion::travel::{largest_size, main_bone, root_motion};
use crate::rotation::angle_of;
use crate::scene::{ScenePose, SceneTransform};
use crate::{Component, Ease, Rig, Shot};

/// The least gap between the two sides of a seam that is a jump.
const JUMP: f64 = 0.02;
/// A fast bone may be off by this share of its step from frame to frame.
const STEP_SHARE: f64 = 0.25;
/// A rotation counts by how far it moves a point this far from the joint. So 4.6 degrees is a jump.
const LEVER: f64 = 0.25;
/// Each side is sampled this many frames short of the seam, so that rounding cannot cross it.
const MARGIN_FRAMES: f64 = 0.02;
/// How long the motion is watched on each side, and the fewest steps that this may be.
const WINDOW_SECONDS: f64 = 0.2;
const MIN_WINDOW_STEPS: usize = 4;
/// A body whose bones are slower than this, in sizes a second, is at rest and cannot stall.
const MIN_PACE: f64 = 0.1;
/// A step is still below the first share of the body's pace, and under way above the second.
const STILL_SHARE: f64 = 0.1;
const UNDER_WAY_SHARE: f64 = 0.4;

/// Where a motion starts again.
#[derive(Clone, Copy)]
pub(super) struct Seam {
    /// Where the first cycle ends, in frames.
    frame: f64,
    /// How many frames each later cycle lasts.
    period: f64,
    /// Whether frame 0 comes next. Otherwise the shot itself goes on into the next cycle.
    wraps: bool,
}

impl Seam {
    /// The end of a looping shot, if that is no later than `last_frame`.
    pub(super) fn of_loop(shot: &Shot, last_frame: u32) -> Option<Self> {
        Self::at_end(shot, last_frame).filter(|_| shot.is_looping())
    }

    /// The same, whether or not the shot's keys are read as a loop.
    pub(super) fn at_end(shot: &Shot, last_frame: u32) -> Option<Self> {
        let frame = f64::from(shot.seconds()) * f64::from(shot.fps());
        let is_played = (1.0..=f64::from(last_frame)).contains(&frame.round());
        is_played.then_some(Self { frame, period: frame, wraps: true })
    }

    /// The end of the first of the base clip's `plays`, if that is before `last_frame`.
    pub(super) fn of_repeat(shot: &Shot, plays: Plays, last_frame: u32) -> Option<Self> {
        let fps = f64::from(shot.fps());
        let lead_in = f64::from(plays.later_from - plays.first_from) * fps;
        let gap = f64::from(plays.gap) * fps;
        let period =
            (f64::from(shot.base()?.seconds()) * fps - lead_in + gap) / f64::from(plays.count);
        let frame = lead_in + period - gap;
        let is_played = (1.0..f64::from(last_frame)).contains(&frame.round());
        (plays.count > 1 && is_played).then_some(Self { frame, period, wraps: false })
    }

    /// Whether a fault is a pop within a frame of this seam, in any cycle.
    pub(super) fn has_pop(self, fault: &Fault) -> bool {
        let cycles = (f64::from(fault.frame.unwrap_or(0)) - self.frame) / self.period;
        let frames_off = (cycles - cycles.round().max(0.0)).abs() * self.period;
        fault.kind == FaultKind::Pop && frames_off <= 1.0
    }

    /// One fault for the whole seam, since a body that jumps does so in most of its parts.
    pub(super) fn worst_fault(self, shot: &Shot) -> Option<Fault> {
        worst(self.faults(shot, 1.0))
    }

    /// A fault for each component that jumps by `tolerance` times the limit, or else one for a stall.
    pub(super) fn faults(self, shot: &Shot, tolerance: f64) -> Vec<Fault> {
        // Stepped motion jumps and stands still on purpose. It can only fail to end as it began.
        let is_stepped = is_stepped(shot);
        if is_stepped && !self.wraps {
            return Vec::new();
        }
        let rig = shot.rig();
        let sides = SeamSides::sample(shot, self, is_stepped);
        let jump = |component| sides.jump(rig, component, tolerance);
        let mut faults: Vec<Fault> = rig.components().iter().filter_map(jump).collect();
        if faults.is_empty() && !is_stepped {
            faults.extend(sides.stall(rig, shot.fps().into()));
        }
        let frame = self.frame.round() as usize;
        faults.into_iter().map(|fault| fault.during(frame..=frame)).collect()
    }
}

/// The fault of the greatest amount.
pub(super) fn worst(faults: Vec<Fault>) -> Option<Fault> {
    faults.into_iter().reduce(|worst, next| if next.amount > worst.amount { next } else { worst })
}

fn is_stepped(shot: &Shot) -> bool {
    let has_stepped_key = |name| shot.key_marks(name).iter().any(|key| key.ease == Ease::Step);
    // Exporters also use steps for curves that never change.
    let snaps = |track: &Track| {
        track.rotation.as_ref().is_some_and(|curve| {
            let changes =
                curve.values().iter().any(|value| !value.abs_diff_eq(curve.values()[0], 1e-3));
            curve.interpolation() == Interpolation::Step && changes
        })
    };
    shot.keyed_components().any(has_stepped_key)
        || shot.base().map_or(&[][..], Clip::tracks).iter().any(snaps)
}

/// The poses on both sides of a seam. Each list starts at the seam, and goes away from it by frames.
struct SeamSides {
    before: Vec<Vec<SceneTransform>>,
    /// Placed where the next cycle plays.
    after: Vec<Vec<SceneTransform>>,
    /// The length of the rig's largest component.
    size: f64,
}

/// How a bone's position and rotation change. The rotation is an axis times its radians.
#[derive(Clone, Copy)]
struct BoneChange {
    shift: DVec3,
    turn: DVec3,
}

impl BoneChange {
    fn between(from: SceneTransform, to: SceneTransform) -> Self {
        let rotation = to.rotation * from.rotation.inverse();
        let axis = rotation.xyz().normalize_or_zero() * rotation.w.signum();
        Self { shift: to.position() - from.position(), turn: axis * angle_of(rotation) }
    }

    fn mean(self, other: Self) -> Self {
        Self { shift: self.shift.midpoint(other.shift), turn: self.turn.midpoint(other.turn) }
    }

    /// What is left once as much of `step` as helps is taken away, up to the whole of it.
    fn beyond(self, step: Self) -> Self {
        let rest = |own: DVec3, step: DVec3| {
            let share = own.dot(step) / step.length_squared().max(f64::MIN_POSITIVE);
            own - step * share.clamp(0.0, 1.0)
        };
        Self { shift: rest(self.shift, step.shift), turn: rest(self.turn, step.turn) }
    }

    fn length(self, size: f64) -> f64 {
        self.shift.length().max(self.turn.length() * LEVER * size)
    }
}

impl SeamSides {
    fn sample(shot: &Shot, seam: Seam, is_stepped: bool) -> Self {
        let rig = shot.rig();
        let skeleton = rig.skeleton();
        let wanted = (WINDOW_SECONDS * f64::from(shot.fps())).round() as usize;
        let steps = wanted.max(MIN_WINDOW_STEPS).min(seam.frame as usize / 2).max(1);
        let rounding = 4.0 * f64::from(f32::EPSILON) * seam.frame;
        let margin = if is_stepped { 0.0 } else { MARGIN_FRAMES.max(rounding) };
        let side = |start: f64, direction: f64| -> Vec<Vec<SceneTransform>> {
            let frame = |step: usize| (start + direction * (step as f64).max(margin)) as f32;
            let placed = |pose| {
                let mut scene = ScenePose::new(skeleton, pose);
                skeleton.bones().map(|bone| scene.get(bone)).collect()
            };
            let frames: Vec<f32> = (0..=steps).map(frame).collect();
            shot.poses(&frames).into_iter().map(placed).collect()
        };
        // A stepped key changes on its very frame, which a length in seconds may just miss.
        let end = if is_stepped { seam.frame.round() } else { seam.frame };
        let before = side(end, -1.0);
        let mut after = side(if seam.wraps { 0.0 } else { end }, 1.0);
        if let Some(travel) = seam.wraps.then(|| travel_of(shot, end)).flatten() {
            let size = largest_size(rig);
            for bone in skeleton.bones() {
                let index = bone.index();
                let gap = |start| BoneChange::between(before[0][index], start).length(size);
                // A prop or a root bone may stay behind while the body travels.
                let stays = gap(after[0][index]) < gap(travel * after[0][index]);
                if is_of_body(rig, bone) || !stays {
                    after.iter_mut().for_each(|pose| pose[index] = travel * pose[index]);
                }
            }
        }
        Self { before, after, size: largest_size(rig) }
    }

    /// How a bone moves in the step that is this many steps before the seam, from 0.
    fn step_before(&self, bone: Bone, step: usize) -> BoneChange {
        BoneChange::between(self.before[step + 1][bone.index()], self.before[step][bone.index()])
    }

    fn step_after(&self, bone: Bone, step: usize) -> BoneChange {
        BoneChange::between(self.after[step][bone.index()], self.after[step + 1][bone.index()])
    }

    /// The jump of whichever of a component's bones jumps farthest.
    fn jump(&self, rig: &Rig, component: &Component, tolerance: f64) -> Option<Fault> {
        let limit = tolerance * JUMP * self.size;
        let of_bone = |&bone: &Bone| {
            let gap =
                BoneChange::between(self.before[0][bone.index()], self.after[0][bone.index()]);
            // Many loops end up to a frame short of their first pose. Their gap is more of the motion.
            let arriving = self.step_before(bone, 0);
            let leaving = self.step_after(bone, 0);
            let least_step = arriving.length(self.size).min(leaving.length(self.size));
            let allowed = limit.max(STEP_SHARE * least_step);
            let is_more_of = |step| gap.beyond(step).length(self.size) <= allowed;
            let distance = gap.length(self.size);
            if [arriving, leaving, arriving.mean(leaving)].into_iter().any(is_more_of) {
                return None;
            }
            let shift = with_unit(gap.shift.length());
            let degrees = gap.turn.length().to_degrees();
            let message = format!("jumps {shift} and {degrees:.0} degrees at the loop's seam");
            Some(Fault::new(FaultKind::Seam, rig, bone, distance, message))
        };
        worst(component.bones().iter().filter_map(of_bone).collect())
    }

    /// A body that stops dead at the seam, and then goes on as it was going. One that slows to a stop
    /// or turns back there has not stalled.
    fn stall(&self, rig: &Rig, fps: f64) -> Option<Fault> {
        let all_bones = rig.components().iter().flat_map(Component::bones).copied();
        let bones: Vec<Bone> = all_bones.filter(|&bone| is_of_body(rig, bone)).collect();
        let mean_steps = |step_of: fn(&Self, Bone, usize) -> BoneChange| -> Vec<f64> {
            let total = |step: usize| -> f64 {
                bones.iter().map(|&bone| step_of(self, bone, step).shift.length()).sum()
            };
            (0..self.before.len() - 1).map(|step| total(step) / bones.len() as f64).collect()
        };
        let before = mean_steps(Self::step_before);
        let after = mean_steps(Self::step_after);
        let fastest = |steps: &[f64]| steps.iter().copied().fold(0.0, f64::max);
        let pace = fastest(&before).min(fastest(&after));
        // Two steps must be under way, since motion that is drawn on twos is still on every other.
        let still_steps = |steps: &[f64]| {
            let count = steps.iter().position(|&step| step > STILL_SHARE * pace)?;
            let next_two = steps.get(count..count + 2)?;
            next_two.iter().all(|&step| step > UNDER_WAY_SHARE * pace).then_some(count)
        };
        let still_before = still_steps(&before)?;
        let still_after = still_steps(&after)?;
        let frames = still_before + still_after;
        let arriving = |bone: Bone| self.step_before(bone, still_before).shift;
        let leaving = |bone: Bone| self.step_after(bone, still_after).shift;
        let onward: f64 = bones.iter().map(|&bone| arriving(bone).dot(leaving(bone))).sum();
        if frames == 0 || onward <= 0.0 || pace * fps < MIN_PACE * self.size {
            return None;
        }
        let plural = if frames == 1 { "" } else { "s" };
        let message = format!("stalls for {frames} frame{plural} at the loop's seam");
        let bone = main_bone(rig).unwrap_or(bones[0]);
        Some(Fault::new(FaultKind::Seam, rig, bone, pace * frames as f64, message))
    }
}

/// Whether a bone must travel with the hips. A foot does, even if it does not hang from them.
fn is_of_body(rig: &Rig, bone: Bone) -> bool {
    let hangs_from = |hips: Bone| bone == hips || rig.skeleton().is_below(bone, hips);
    let is_its_limb = |limb: &Component| is_limb(limb) && limb.bones().contains(&bone);
    main_bone(rig).is_none_or(hangs_from)
        || rig.anatomy().riders.iter().any(|rider| hangs_from(rider.bone))
        || rig.components().iter().any(is_its_limb)
}

/// How far the body has gone by the frame `end`, if it travels.
fn travel_of(shot: &Shot, end: f64) -> Option<SceneTransform> {
    let rig = shot.rig();
    let scene = |frame: f64| ScenePose::new(rig.skeleton(), shot.pose(frame as f32));
    root_motion(rig, main_bone(rig)?, &mut scene(0.0), &mut scene(end))
}
