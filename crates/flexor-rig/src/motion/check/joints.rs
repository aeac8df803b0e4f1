//! Joints that jump, bend the wrong way, spin or come apart. Angles are degrees.

use flexor::anatomy::Role;
use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Vec3};

use super::fault::{Fault, FaultKind};
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::{quantile, runs};
use crate::motion::sole::{is_limb, rest_frame, rest_scene};
use crate::rotation::twist_about;
use crate::scene::ScenePose;
use crate::values::{ChannelSlot, Setting};
use crate::{Channel, Component, Kind, Rig, Shot};

/// The least jump in one frame that is a pop.
const POP_DEGREES: f64 = 15.0;
/// A pop is this many times as large as any step within `CALM_SECONDS` of it.
const POP_RATIO: f64 = 3.5;
const CALM_SECONDS: f64 = 0.1;
/// A limb that is bent less than this is locked straight.
const STRAIGHT_DEGREES: f64 = 2.0;
/// The most that a knee or an elbow may bend against its hinge.
const BACKWARD_DEGREES: f64 = 15.0;
/// Past this, a bend is measured from shut and not from straight.
const NEARLY_SHUT_DEGREES: f64 = 135.0;
/// A joint that is this far against its hinge got there by folding too far.
const SHUT_DEGREES: f64 = 165.0;
/// A bend is against the hinge if the cosine between their axes is below this.
const BACKWARD_COSINE: f64 = -0.8;
/// The most that a bone may spin about its length in one frame.
const FLIP_DEGREES: f64 = 100.0;
/// The most that a bone's length may change, as a fraction.
const MAX_STRETCH: f64 = 0.03;
/// A joint that does not hang from the one before it is keyed by itself, and never quite keeps up. It may
/// stray by this share of its limb's length.
const MAX_STRAY: f64 = 0.1;

/// Measures every limb and chain frame by frame, then judges them.
pub(super) struct JointChecker {
    rig: Rig,
    /// What each limit above is multiplied by. Below 1, near misses count as faults.
    tolerance: f64,
    chains: Vec<CheckedChain>,
}

/// A limb or a chain.
struct CheckedChain {
    is_limb: bool,
    /// Whether its second joint is a knee, an elbow or a carpus. A wing or a fin flexes both ways.
    has_one_way_hinge: bool,
    /// Whether its keys change its length on purpose.
    is_stretched: bool,
    /// From the body outward.
    bones: Vec<CheckedBone>,
}

struct CheckedBone {
    bone: Bone,
    /// Where it ends. A hand, a foot and a chain's last bone have no length.
    end: Option<BoneEnd>,
    /// The joint before it, or the first one's parent. Twist is measured from there.
    previous: Option<Bone>,
    /// The joint's own frame (X along the bone, Z the hinge), in the bone's axes.
    frame_in_bone: DQuat,
    /// At the scale of the hips.
    rest_length: f64,
    /// The fraction by which that may change.
    max_stretch: f64,
    /// By frame.
    samples: Vec<BoneSample>,
    /// On the last frame that was added.
    latest: Option<JointFrame>,
}

/// A point in the space of a bone: the next joint, or the tip of a limb that has no hand or foot.
#[derive(Clone, Copy)]
struct BoneEnd {
    bone: Bone,
    point: DVec3,
}

impl BoneEnd {
    fn position(self, scene: &mut ScenePose) -> DVec3 {
        scene.get(self.bone).matrix.transform_point3(self.point)
    }
}

/// The rotation of a joint's own frame.
#[derive(Clone, Copy)]
struct JointFrame {
    in_scene: DQuat,
    in_previous: DQuat,
}

impl JointFrame {
    /// How far it has spun about X since `earlier`. It must spin in both spaces. A bone that only goes
    /// with the one before it is not at fault, and nor is one that keeps still while that one spins.
    fn spin_since(self, earlier: Self) -> f64 {
        let twist = |from: DQuat, to: DQuat| twist_about(from.inverse() * to, DVec3::X).abs();
        twist(earlier.in_previous, self.in_previous).min(twist(earlier.in_scene, self.in_scene))
    }
}

#[derive(Clone, Copy)]
struct BoneSample {
    /// In the scene.
    hinge: Vec3,
    /// About its own length, since the frame before.
    spin: f32,
    /// To the next joint, in the scene.
    span: DVec3,
    /// The length of that, at the scale of the hips, so that a figure may grow as a whole.
    length: f64,
}

impl JointChecker {
    /// With room for frames 0 to `last_frame`.
    pub(super) fn new(shot: &Shot, last_frame: u32) -> Self {
        let rig = shot.rig();
        let mut rest = rest_scene(rig);
        let rest_scale = scale_of_hips(rig, &mut rest);
        let mut chains = Vec::new();
        for component in rig.components() {
            if !is_limb(component) && component.kind() != Kind::Chain {
                continue;
            }
            let joints = component.bones();
            let limb = rig.anatomy().limb(component.part()).filter(|_| is_limb(component));
            let tip = limb.filter(|limb| limb.end_bone.is_none()).map(|limb| limb.end.as_dvec3());
            let checked_bone = |(index, &bone): (usize, &Bone)| {
                let start = rest.get(bone);
                let next = joints.get(index + 1).map(|&bone| BoneEnd { bone, point: DVec3::ZERO });
                let at_tip =
                    |tip| BoneEnd { bone, point: start.matrix.inverse().transform_point3(tip) };
                let end = next.or(tip.map(at_tip));
                let length =
                    end.map_or(0.0, |end| end.position(&mut rest).distance(start.position()));
                let is_loose = next.is_some_and(|next| !rig.skeleton().is_below(next.bone, bone));
                let stray =
                    if is_loose { MAX_STRAY * f64::from(component.size()) / length } else { 0.0 };
                CheckedBone {
                    bone,
                    end,
                    previous: joints[..index].last().copied().or(rig.skeleton().parent(bone)),
                    frame_in_bone: start.rotation.inverse() * rest_frame(component, index),
                    rest_length: length / rest_scale,
                    max_stretch: MAX_STRETCH.max(stray),
                    samples: Vec::with_capacity(last_frame.min(Shot::MAX_FRAME) as usize + 1),
                    latest: None,
                }
            };
            chains.push(CheckedChain {
                is_limb: is_limb(component),
                has_one_way_hinge: !matches!(component.role(), Role::Wing | Role::Fin),
                is_stretched: is_stretched(shot, component),
                bones: joints.iter().enumerate().map(checked_bone).collect(),
            });
        }
        Self { rig: rig.clone(), tolerance: 1.0, chains }
    }

    pub(super) fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    pub(super) fn add_frame(&mut self, scene: &mut ScenePose) {
        let scale = scale_of_hips(&self.rig, scene);
        for checked in self.chains.iter_mut().flat_map(|chain| &mut chain.bones) {
            let placed = scene.get(checked.bone);
            let in_scene = placed.rotation * checked.frame_in_bone;
            let previous =
                checked.previous.map_or(DQuat::IDENTITY, |bone| scene.get(bone).rotation);
            let span =
                checked.end.map_or(DVec3::ZERO, |end| end.position(scene) - placed.position());
            let frame = JointFrame { in_scene, in_previous: previous.inverse() * in_scene };
            let earlier = checked.latest.replace(frame);
            checked.samples.push(BoneSample {
                hinge: (in_scene * DVec3::Z).as_vec3(),
                spin: earlier.map_or(0.0, |earlier| frame.spin_since(earlier)) as f32,
                span,
                length: span.length() / scale,
            });
        }
    }

    pub(super) fn faults(&self, motion: &LegMotion) -> Vec<Fault> {
        let mut faults = Vec::new();
        for chain in &self.chains {
            for bone in &chain.bones {
                faults.extend(self.twist_flips(bone, motion));
                if !chain.is_stretched {
                    faults.extend(self.length_changes(bone));
                }
            }
            if !chain.is_limb {
                continue;
            }
            if let [upper, lower, ..] = &chain.bones[..]
                && chain.has_one_way_hinge
            {
                faults.extend(self.backward_bends(upper, lower));
            }
            for pair in chain.bones.windows(2).filter(|pair| pair[1].end.is_some()) {
                faults.extend(self.pops(&pair[0], &pair[1], motion));
            }
        }
        faults
    }

    fn fault(&self, kind: FaultKind, bone: &CheckedBone, amount: f64, message: String) -> Fault {
        Fault::new(kind, &self.rig, bone.bone, amount, message)
    }

    /// Whether the step after this frame is a cut. A jump in one is no fault, but is a near miss.
    fn is_excused(&self, motion: &LegMotion, frame: usize) -> bool {
        self.tolerance >= 1.0 && motion.cuts_after(frame)
    }

    /// A jump, or a jump there and back, amid much slower motion. The bend is taken as its axis times
    /// its angle, so a jump of its plane counts too. A *step* is from a frame to the next.
    fn pops(&self, upper: &CheckedBone, lower: &CheckedBone, motion: &LegMotion) -> Vec<Fault> {
        let bend = |(upper, lower): (&BoneSample, &BoneSample)| {
            let axis = upper.span.cross(lower.span).normalize_or_zero();
            axis * upper.span.angle_between(lower.span).to_degrees()
        };
        let bends: Vec<DVec3> = upper.samples.iter().zip(&lower.samples).map(bend).collect();
        // A joint that is nearly shut is measured from there, since its plane then means little.
        let step = |pair: &[DVec3]| {
            let from_shut = |bend: DVec3| bend - bend.normalize_or_zero() * 180.0;
            let is_nearly_shut = pair.iter().all(|bend| bend.length() > NEARLY_SHUT_DEGREES);
            if is_nearly_shut { from_shut(pair[1]) - from_shut(pair[0]) } else { pair[1] - pair[0] }
        };
        let steps: Vec<DVec3> = bends.windows(2).map(step).collect();
        let bend_step = |frame: usize| steps.get(frame).map_or(0.0, |step| step.length());
        let reach = |frame: usize| upper.samples[frame].span + lower.samples[frame].span;
        let end_step = |frame: usize| {
            if frame < steps.len() { reach(frame).distance(reach(frame + 1)) } else { 0.0 }
        };
        // A joint that often moves fast is not popping when it does.
        let usual_step = quantile((0..steps.len()).map(bend_step).collect(), 0.75).unwrap_or(0.0);

        let is_pop = |frame: usize| {
            let returns = (steps[frame + 1] + steps[frame]).length() < 0.5 * bend_step(frame);
            let after = if returns { frame + 2 } else { frame + 1 };
            // A jump that stays may be the start of a quick move, so it needs calm for longer.
            let calm = if returns { 1 } else { motion.frames_in(CALM_SECONDS) };
            let is_sudden = |step: &dyn Fn(usize) -> f64| {
                let around = (frame.saturating_sub(calm)..frame).chain(after..after + calm);
                step(frame) > self.tolerance * POP_RATIO * around.map(step).fold(0.0, f64::max)
            };
            // A straight limb must bend fast for its end to move at all, so there the end decides.
            let unlocks =
                self.tolerance >= 1.0 && !returns && bends[frame].length() < STRAIGHT_DEGREES;
            bend_step(frame) > self.tolerance * POP_DEGREES.max(usual_step)
                && is_sudden(&bend_step)
                && (!unlocks || is_sudden(&end_step))
                && !self.is_excused(motion, frame)
        };
        let fault = |frame: usize| {
            let degrees = bend_step(frame);
            let message = format!("jumps {degrees:.0} degrees in one frame");
            self.fault(FaultKind::Pop, lower, degrees, message).during(frame + 1..=frame + 1)
        };
        // Nothing shows that the first or last step is sudden.
        (1..steps.len().saturating_sub(1)).filter(|&frame| is_pop(frame)).map(fault).collect()
    }

    fn backward_bends(&self, upper: &CheckedBone, lower: &CheckedBone) -> Vec<Fault> {
        let degrees_backward = |frame: usize| {
            let upper = upper.samples[frame];
            let lower = lower.samples[frame];
            let bend_axis = upper.span.cross(lower.span).normalize_or_zero();
            let is_backward =
                bend_axis.dot(upper.hinge.as_dvec3()) < self.tolerance * BACKWARD_COSINE;
            if is_backward { upper.span.angle_between(lower.span).to_degrees() } else { 0.0 }
        };
        let mut faults = Vec::new();
        let limit = self.tolerance * BACKWARD_DEGREES;
        for run in runs(upper.samples.len(), &|frame| degrees_backward(frame) > limit) {
            let worst = run.clone().map(degrees_backward).fold(0.0, f64::max);
            let is_shut = run.clone().all(|frame| degrees_backward(frame) > SHUT_DEGREES);
            let message = if is_shut {
                "folds right through shut".to_owned()
            } else {
                format!("bends {worst:.0} degrees the wrong way")
            };
            let fault = self.fault(FaultKind::BendsBackward, lower, worst, message);
            faults.push(fault.during(run.start..=run.end - 1));
        }
        faults
    }

    fn twist_flips(&self, bone: &CheckedBone, motion: &LegMotion) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (frame, next) in bone.samples.iter().skip(1).enumerate() {
            let degrees = f64::from(next.spin);
            if degrees > self.tolerance * FLIP_DEGREES && !self.is_excused(motion, frame) {
                let message = format!("spins {degrees:.0} degrees about its length in one frame");
                let fault = self.fault(FaultKind::TwistFlip, bone, degrees, message);
                faults.push(fault.during(frame + 1..=frame + 1));
            }
        }
        faults
    }

    fn length_changes(&self, bone: &CheckedBone) -> Vec<Fault> {
        let lengths = || bone.samples.iter().map(|sample| sample.length);
        // A clip that never has the rest length has other proportions, and is measured by its own.
        let has_rest_length =
            lengths().any(|length| (length / bone.rest_length - 1.0).abs() <= MAX_STRETCH);
        let reference = if has_rest_length {
            Some(bone.rest_length)
        } else {
            quantile(lengths().collect(), 0.5)
        };
        let Some(reference) = reference.filter(|length| *length > 1e-6) else { return Vec::new() };

        let change = |frame: usize| bone.samples[frame].length / reference - 1.0;
        let mut faults = Vec::new();
        let limit = self.tolerance * bone.max_stretch;
        for run in runs(bone.samples.len(), &|frame| change(frame).abs() > limit) {
            let changes = run.clone().map(change);
            let worst = changes.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
            let way = if worst > 0.0 { "longer" } else { "shorter" };
            let than = if has_rest_length { "at rest" } else { "usual" };
            let message = format!("is {:.0}% {way} than {than}", 100.0 * worst.abs());
            let fault = self.fault(FaultKind::BoneLength, bone, worst.abs(), message);
            faults.push(fault.during(run.start..=run.end - 1));
        }
        faults
    }
}

/// The even scale that changes volume as much as the hips' matrix does.
fn scale_of_hips(rig: &Rig, scene: &mut ScenePose) -> f64 {
    let hips = rig.hips().map(|hips| scene.get(hips.bones()[0]));
    hips.map_or(1.0, |hips| hips.matrix.matrix3.determinant().abs().cbrt())
}

/// Whether any of a component's keys has `stretch` on or a length changed.
pub(super) fn is_stretched(shot: &Shot, component: &Component) -> bool {
    let Some(track) = shot.tracks.get(&component.id) else { return false };
    let is_changed = |channel: &Channel| {
        let is_on_fk_layer = component.is_layered() && channel.is_fk();
        let keys = if is_on_fk_layer { &track.fk_keys } else { &track.keys };
        keys.iter().any(|key| key.values[channel.slot] != component.defaults[channel.slot])
    };
    // A joint's scale along X is its length.
    let sets_length = |channel: &&Channel| {
        matches!(channel.slot, ChannelSlot::Setting(Setting::Stretch) | ChannelSlot::Scale(_, 0))
    };
    component.channels().iter().filter(sets_length).any(is_changed)
}
