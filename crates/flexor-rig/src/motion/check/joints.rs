//! Joints that jump, bend the wrong way, spin or come apart. Angles are degrees.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::{Fault, FaultKind};
use crate::motion::sole::rest_scene;
use crate::motion::take::{Take, quantile, runs};
use crate::rotation::twist_about;
use crate::scene::ScenePose;
use crate::{Component, Kind, Rig, Shot};

/// The least jump in one frame that is a pop, and how many times its neighbours' it must be.
const POP: f64 = 15.0;
const SUDDEN: f64 = 3.5;
const CALM_SECONDS: f64 = 0.1;
/// A limb bent less than this is locked straight.
const STRAIGHT: f64 = 2.0;
const BACKWARD: f64 = 15.0;
const FLIP: f64 = 100.0;
/// A fraction of the bone's length.
const STRETCH: f64 = 0.03;

/// A bone from one joint of a limb or chain to the next, or the end of a limb.
struct Segment {
    bone: Bone,
    next: Option<Bone>,
    /// What its twist is measured from.
    above: Option<Bone>,
    /// Its own frame (X along it, Z the hinge), from the bone's rotation.
    frame: DQuat,
    in_limb: bool,
    /// Whether keys lengthen it on purpose.
    is_stretched: bool,
    rest_length: f64,
    samples: Vec<Sample>,
}

#[derive(Clone, Copy)]
struct Sample {
    /// The own frame, in the scene and in the axes of the bone above.
    frame: DQuat,
    local: DQuat,
    /// To the next joint, in the scene.
    span: DVec3,
    /// The same length, at the scale of the hips.
    length: f64,
}

pub(super) struct Joints {
    rig: Rig,
    /// Each component's segments.
    parts: Vec<Vec<Segment>>,
}

impl Joints {
    pub(super) fn new(shot: &Shot) -> Self {
        let rig = shot.rig();
        let (posed, mut rest) = (Shot::new(rig.clone()).evaluate(0.0), rest_scene(rig));
        let rest_scale = scale_of_hips(rig, &mut rest);
        let segments = |component: &Component| {
            let (bones, is_stretched) = (component.bones(), is_stretched(shot, component));
            let segment = |(index, &bone): (usize, &Bone)| {
                let handle = component.handles().iter().find(|handle| handle.bone() == Some(bone));
                let own = handle
                    .and_then(|handle| posed.handle(handle.path()))
                    .map(|handle| handle.rest_rotation);
                let next = bones.get(index + 1).copied();
                let end = rest.get(next.unwrap_or(bone)).position();
                Segment {
                    bone,
                    next,
                    rest_length: end.distance(rest.get(bone).position()) / rest_scale,
                    above: index
                        .checked_sub(1)
                        .map(|above| bones[above])
                        .or(rig.skeleton().parent(bone)),
                    frame: rest.get(bone).rotation.inverse() * own.unwrap_or_default().as_dquat(),
                    in_limb: component.kind() != Kind::Chain,
                    is_stretched,
                    samples: Vec::new(),
                }
            };
            bones.iter().enumerate().map(segment).collect()
        };
        let is_jointed =
            |one: &&Component| matches!(one.kind(), Kind::Limb | Kind::Fold | Kind::Chain);
        Self {
            rig: rig.clone(),
            parts: rig.components().iter().filter(is_jointed).map(segments).collect(),
        }
    }

    pub(super) fn record(&mut self, scene: &mut ScenePose) {
        let scale = scale_of_hips(&self.rig, scene);
        for segment in self.parts.iter_mut().flatten() {
            let placed = scene.get(segment.bone);
            let frame = placed.rotation * segment.frame;
            let above = segment.above.map_or(DQuat::IDENTITY, |above| scene.get(above).rotation);
            let span = segment
                .next
                .map_or(DVec3::ZERO, |next| scene.get(next).position() - placed.position());
            segment.samples.push(Sample {
                frame,
                local: above.inverse() * frame,
                span,
                length: span.length() / scale,
            });
        }
    }

    pub(super) fn faults(&self, take: &Take) -> Vec<Fault> {
        let mut faults = Vec::new();
        for segments in &self.parts {
            for segment in segments {
                faults.extend(self.flips(segment, take));
                faults.extend(self.stretching(segment));
            }
            if let [upper, lower, ..] = &segments[..]
                && upper.in_limb
            {
                faults.extend(self.backward(upper, lower));
            }
            for pair in segments.windows(2).filter(|pair| pair[1].in_limb && pair[1].next.is_some())
            {
                faults.extend(self.pops(&pair[0], &pair[1], take));
            }
        }
        faults
    }

    fn fault(&self, kind: FaultKind, segment: &Segment, amount: f64, message: String) -> Fault {
        Fault::new(kind, &self.rig, segment.bone, amount, message)
    }

    /// A jump, or a jump there and back, amid much slower motion. It may be in the bend or in its plane.
    fn pops(&self, upper: &Segment, lower: &Segment, take: &Take) -> Vec<Fault> {
        let bend = |(upper, lower): (&Sample, &Sample)| {
            upper.span.cross(lower.span).normalize_or_zero()
                * upper.span.angle_between(lower.span).to_degrees()
        };
        let bends: Vec<DVec3> = upper.samples.iter().zip(&lower.samples).map(bend).collect();
        let steps: Vec<DVec3> = bends.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let size = |frame: usize| steps.get(frame).map_or(0.0, |step| step.length());
        let brisk = quantile((0..steps.len()).map(size), 0.75).unwrap_or(0.0);
        let reach = |frame: usize| upper.samples[frame].span + lower.samples[frame].span;
        let end_step = |frame: usize| {
            if frame < steps.len() { reach(frame).distance(reach(frame + 1)) } else { 0.0 }
        };
        let is_pop = |frame: usize| {
            let returns = steps
                .get(frame + 1)
                .is_some_and(|next| (*next + steps[frame]).length() < 0.5 * size(frame));
            // A jump that stays may be the start of a quick move, so it needs calm for longer.
            let (after, calm) =
                if returns { (frame + 2, 1) } else { (frame + 1, take.frames_in(CALM_SECONDS)) };
            let is_sudden = |step: &dyn Fn(usize) -> f64| {
                let around = (frame.saturating_sub(calm)..frame).chain(after..after + calm);
                step(frame) > SUDDEN * around.map(step).fold(0.0, f64::max)
            };
            // A straight limb must bend fast for its end to move at all, so there the end decides.
            let unlocks = !returns && bends[frame].length() < STRAIGHT;
            size(frame) > POP.max(brisk)
                && is_sudden(&size)
                && (!unlocks || is_sudden(&end_step))
                && !take.cuts_after(frame)
        };
        let fault = |frame: usize| {
            let message = format!("jumps {:.0} degrees in one frame", size(frame));
            self.fault(FaultKind::Pop, lower, size(frame), message).during(frame + 1..=frame + 1)
        };
        // Nothing shows that the first or last step is sudden.
        (1..steps.len().saturating_sub(1)).filter(|&frame| is_pop(frame)).map(fault).collect()
    }

    fn backward(&self, upper: &Segment, lower: &Segment) -> Vec<Fault> {
        let wrong_way = |frame: usize| {
            let (above, below) = (upper.samples[frame], lower.samples[frame]);
            let axis = above.span.cross(below.span).normalize_or_zero();
            let is_reversed = axis.dot(above.frame * DVec3::Z) < -0.8;
            if is_reversed { above.span.angle_between(below.span).to_degrees() } else { 0.0 }
        };
        let fault = |run: std::ops::Range<usize>| {
            let most = run.clone().map(wrong_way).fold(0.0, f64::max);
            let message = format!("bends {most:.0} degrees the wrong way");
            self.fault(FaultKind::BendsBackward, lower, most, message)
                .during(run.start..=run.end - 1)
        };
        runs(upper.samples.len(), |frame| wrong_way(frame) > BACKWARD)
            .into_iter()
            .map(fault)
            .collect()
    }

    fn flips(&self, segment: &Segment, take: &Take) -> Vec<Fault> {
        let flip = |(frame, pair): (usize, &[Sample])| {
            let spin = |from: DQuat, to: DQuat| twist_about(from.inverse() * to, DVec3::X).abs();
            // A bone that only keeps still while the one above it spins is not at fault.
            let degrees =
                spin(pair[0].local, pair[1].local).min(spin(pair[0].frame, pair[1].frame));
            (degrees > FLIP && !take.cuts_after(frame)).then(|| {
                let message = format!("spins {degrees:.0} degrees about its length in one frame");
                self.fault(FaultKind::TwistFlip, segment, degrees, message)
                    .during(frame + 1..=frame + 1)
            })
        };
        segment.samples.windows(2).enumerate().filter_map(flip).collect()
    }

    fn stretching(&self, segment: &Segment) -> Vec<Fault> {
        let lengths = || segment.samples.iter().map(|sample| sample.length);
        // A clip that never has the rest length has other proportions, and is measured by its own.
        let is_at_rest = |length: f64| (length / segment.rest_length - 1.0).abs() <= STRETCH;
        let (usual, than) = if lengths().any(is_at_rest) {
            (Some(segment.rest_length), "at rest")
        } else {
            (quantile(lengths(), 0.5), "usual")
        };
        let usual = usual.filter(|usual| *usual > 1e-6 && !segment.is_stretched);
        let Some(usual) = usual else { return Vec::new() };
        let change = |frame: usize| segment.samples[frame].length / usual - 1.0;
        let fault = |run: std::ops::Range<usize>| {
            let most =
                run.clone().map(change).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
            let way = if most > 0.0 { "longer" } else { "shorter" };
            let message = format!("is {:.0}% {way} than {than}", 100.0 * most.abs());
            self.fault(FaultKind::BoneLength, segment, most.abs(), message)
                .during(run.start..=run.end - 1)
        };
        runs(segment.samples.len(), |frame| change(frame).abs() > STRETCH)
            .into_iter()
            .map(fault)
            .collect()
    }
}

fn scale_of_hips(rig: &Rig, scene: &mut ScenePose) -> f64 {
    let hips = rig.component("hips").map(|hips| scene.get(hips.bones()[0]));
    hips.map_or(1.0, |hips| hips.matrix.matrix3.determinant().abs().cbrt())
}

/// Whether any of a component's keys has `stretch` on or a length changed.
fn is_stretched(shot: &Shot, component: &Component) -> bool {
    let name = component.name();
    let unkeyed = Shot::new(shot.rig().clone()).channels(0.0);
    let lengthens = |channel: &&str| *channel == "stretch" || channel.ends_with("length");
    shot.key_marks(name).iter().any(|key| {
        let keyed = shot.channels(key.frame as f32);
        let mut channels =
            component.channels().iter().map(|channel| channel.name()).filter(lengthens);
        channels.any(|channel| keyed.get(name, channel) != unkeyed.get(name, channel))
    })
}
