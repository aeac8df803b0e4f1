//! How a character's feet meet the ground in a clip: where the ground is, and whether they step.
//!
//! Constants give lengths in leg lengths.

use flexor::glam::DVec3;

use super::facing::heading;
use super::puppet::Puppet;
use crate::motion::gait::Gait;
use crate::motion::leg_motion::LegMotion;
use crate::motion::series::quantile;
use crate::motion::sole::TrackedLeg;
use crate::scene::ScenePose;

/// A foot's ground is the height that it is below on this share of the frames.
const GROUND_QUANTILE: f64 = 0.1;
/// A hip's standing height is the one that it is below on this share of the frames.
const HIP_QUANTILE: f64 = 0.9;
/// A sole this near its ground is down.
const DOWN: f64 = 0.08;

/// A foot steps if it passes this far under its hip while it is down.
const MIN_STEP: f64 = 0.15;
/// So does one that swings this far in all, as a stiff leg does whose foot is hardly ever down.
const MIN_SWING: f64 = 0.6;

/// A foot that rises and falls by less than this is still.
const STILL: f64 = 0.01;
/// A leg bears the body if its hip is this share as high as at rest, and is extended at this share.
const BEARING: f64 = 0.5;
const EXTENDED: f64 = 0.9;
/// In a gait the hips stay above this share of their standing height.
const MIN_GAIT_HEIGHT: f64 = 0.65;
/// A gait is a run if all its feet are this far up on this share of its frames.
const FLIGHT_HEIGHT: f64 = 0.05;
const FLIGHT_SHARE: f64 = 0.2;
/// And each foot must pass under its hip this high, within this share of its swing from the middle.
/// A stiff walk also leaves the ground, but only with its legs apart.
const PASSING_HEIGHT: f64 = 0.18;
const PASSING: f64 = 0.25;
/// A walk that winds or pauses is known by this many swings of each foot, one way or the other, and by
/// hips that get this far from where they start.
const MIN_SWINGS: usize = 4;
const MIN_ROUTE: f64 = 2.0;
/// A foot is flat on its ground if its toe or heel dips by less than this.
const FLAT: f64 = 0.06;
/// A figure is up on its feet while its hips are this share as high above them as at rest,
const UP_ON_FEET: f64 = 0.7;
/// and they tilt by less than this many degrees.
const MAX_TILT: f64 = 45.0;
/// A toe may dip this far under the ground that the foot is flat on.
const MAX_TOE_DIP: f64 = 0.2;

/// What all the feet do in one clip.
pub(super) struct Footing {
    /// In the order that the legs were given in.
    pub(super) feet: Vec<FootPath>,
    /// The height of the lowest foot's ground.
    pub(super) ground: f64,
    /// The height of the lowest sole on the first and on the last frame, if it is up on its feet there.
    pub(super) end_grounds: Vec<f64>,
    /// Whether the feet are flat and under the body while they are at their lowest.
    pub(super) bears_body: bool,
    /// Whether it is a walk or a run, and no kick, dodge or other action that moves the feet.
    pub(super) is_gait: bool,
    pub(super) is_run: bool,
    /// Whether it is a gait, and not one on the spot.
    pub(super) travels: bool,
    /// Whether the feet are surely on the ground: they step, or are still under extended legs.
    pub(super) stands: bool,
}

/// One foot through a clip.
pub(super) struct FootPath {
    /// The height of its ground.
    pub(super) ground: f64,
    /// The same, going by the ankle. A toe that dips does not lower it, but a tiptoe raises it.
    pub(super) ground_by_ankle: f64,
    /// The height of its hip when that is high, and how far the hip sinks from there.
    pub(super) hip_height: f64,
    pub(super) bob: f64,
    /// How high the sole gets above its ground.
    pub(super) lift: f64,
    /// The mean vector from hip to ankle, as if the body had not turned.
    pub(super) mean_offset: DVec3,
    /// How far it goes back and forth under the hip.
    pub(super) stride: f64,
    /// By frame, whether the sole is well clear of the ground.
    is_in_air: Vec<bool>,
    bears_body: bool,
    is_flat: bool,
    steps: bool,
    /// How often it swings from behind its hip to ahead of it, or back.
    swings: usize,
    passes_high: bool,
    is_planted: bool,
}

impl Footing {
    /// `frames` are poses of the puppet's character, `fps` to the second. There is none without frames
    /// or legs.
    pub(super) fn new(
        puppet: &Puppet,
        legs: &[TrackedLeg],
        frames: &mut [ScenePose],
        fps: f32,
    ) -> Option<Self> {
        let feet = legs.iter().map(|leg| FootPath::new(puppet, leg, frames));
        let feet: Vec<FootPath> = feet.collect::<Option<_>>()?;
        let ground = feet.iter().map(|foot| foot.ground).reduce(f64::min)?;
        let is_flight = |&frame: &usize| feet.iter().all(|foot| foot.is_in_air[frame]);
        let flight = (0..frames.len()).filter(is_flight).count() as f64 / frames.len() as f64;
        let most = |passes: fn(&FootPath) -> bool| {
            3 * feet.iter().filter(|foot| passes(foot)).count() > 2 * feet.len()
        };
        let mut motion = LegMotion::new(&puppet.rig, fps);
        for frame in &*frames {
            motion.add_frame(&puppet.rig, frame.pose().clone());
        }
        let steps = most(|foot| foot.bears_body && foot.steps);
        let wanders = steps
            && most(|foot| foot.swings >= MIN_SWINGS)
            && furthest_from_start(puppet, frames) > MIN_ROUTE * legs[0].length;
        let gait = Gait::of(&motion);
        let is_gait = wanders || gait.is_some();
        let travels = wanders || gait.is_some_and(|gait| !gait.is_in_place);
        let bears_body = most(|foot| foot.bears_body && foot.is_flat);
        let stands = is_gait || (bears_body && (steps || most(|foot| foot.is_planted)));
        let is_run = flight > FLIGHT_SHARE && most(|foot| foot.passes_high);
        let ends = [0, frames.len() - 1].into_iter();
        let end_grounds =
            ends.filter_map(|end| standing_ground(puppet, legs, &mut frames[end])).collect();
        Some(Self { ground, end_grounds, bears_body, is_gait, is_run, travels, stands, feet })
    }
}

/// How far the hips get along the floor.
fn furthest_from_start(puppet: &Puppet, frames: &mut [ScenePose]) -> f64 {
    let up = puppet.rig.figure().up();
    let start = puppet.hip_center(&mut frames[0]);
    let distance = |frame| (puppet.hip_center(frame) - start).reject_from_normalized(up).length();
    frames.iter_mut().map(distance).fold(0.0, f64::max)
}

/// The height of the lowest sole in one pose, if the figure is up on its feet.
fn standing_ground(puppet: &Puppet, legs: &[TrackedLeg], pose: &mut ScenePose) -> Option<f64> {
    let up = puppet.rig.figure().up();
    let samples = legs.iter().map(|leg| (leg, leg.sample(pose)));
    let soles = samples.map(|(leg, sample)| (leg, sample, leg.sole_height(&sample, up)));
    let (leg, sample, sole) = soles.min_by(|one, other| one.2.total_cmp(&other.2))?;
    let rest_height = leg.rest.hip.dot(up) - leg.sole_height(&leg.rest, up);
    let tilt = (puppet.delta(pose, puppet.body.hips) * up).angle_between(up);
    let is_up = sample.hip.dot(up) - sole > UP_ON_FEET * rest_height;
    (is_up && tilt < MAX_TILT.to_radians()).then_some(sole)
}

impl FootPath {
    fn new(puppet: &Puppet, leg: &TrackedLeg, frames: &mut [ScenePose]) -> Option<Self> {
        let figure = puppet.rig.figure();
        let up = figure.up();
        let mut soles = Vec::new();
        let mut ankles = Vec::new();
        let mut hips = Vec::new();
        let mut offsets = Vec::new();
        for frame in frames {
            let sample = leg.sample(frame);
            let turn = heading(&puppet.rig, puppet.delta(frame, puppet.body.hips));
            soles.push(leg.sole_height(&sample, up));
            ankles.push(sample.ankle.dot(up));
            hips.push(sample.hip.dot(up));
            offsets.push(turn.inverse() * sample.hip_to_ankle());
        }
        let ground = quantile(soles.clone(), GROUND_QUANTILE)?;
        let lifts: Vec<f64> = soles.iter().map(|sole| (sole - ground) / leg.length).collect();
        let frames_below = |lift: f64| (0..lifts.len()).filter(|&at| lifts[at] < lift).collect();
        let down: Vec<usize> = frames_below(DOWN);
        let range = |frames: &[usize], axis: DVec3| {
            let along = || frames.iter().map(|&frame| offsets[frame].dot(axis));
            along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
        };
        let step = range(&down, figure.forward()).max(range(&down, figure.left()));

        let swing = range(&frames_below(f64::INFINITY), figure.forward());

        let rest_sole = leg.sole_height(&leg.rest, up);
        let rest_height = leg.rest.hip.dot(up) - rest_sole;
        let usual_height = quantile(down.iter().map(|&frame| hips[frame]).collect(), 0.5)? - ground;
        let hip_height = quantile(hips.clone(), HIP_QUANTILE)?;
        let lowest_hip = quantile(hips, 0.0)?;
        let stays_up = lowest_hip - ground > MIN_GAIT_HEIGHT * rest_height.min(hip_height - ground);
        let ground_by_ankle =
            quantile(ankles, GROUND_QUANTILE)? - (leg.rest.ankle.dot(up) - rest_sole);
        let toe_dip = ((ground_by_ankle - ground) / leg.length).clamp(0.0, MAX_TOE_DIP);
        let mean_offset = offsets.iter().sum::<DVec3>() / offsets.len() as f64;
        let passes_high = offsets.iter().zip(&lifts).any(|(offset, lift)| {
            (*offset - mean_offset).dot(figure.forward()).abs() < PASSING * swing
                && lift - toe_dip > PASSING_HEIGHT
        });
        let ahead = offsets.iter().map(|offset| (*offset - mean_offset).dot(figure.forward()));
        let mut sides: Vec<bool> =
            ahead.filter(|ahead| ahead.abs() > PASSING * swing).map(|ahead| ahead > 0.0).collect();
        sides.dedup();
        Some(Self {
            passes_high,
            swings: sides.len().saturating_sub(1),
            is_flat: toe_dip < FLAT,
            is_in_air: lifts.iter().map(|lift| lift - toe_dip > FLIGHT_HEIGHT).collect(),
            ground,
            ground_by_ankle,
            hip_height,
            bob: hip_height - lowest_hip,
            lift: quantile(soles, 1.0)? - ground,
            mean_offset,
            stride: swing,
            bears_body: usual_height >= BEARING * rest_height,
            steps: stays_up && (step > MIN_STEP * leg.length || swing > MIN_SWING * leg.length),
            is_planted: usual_height >= EXTENDED * rest_height && quantile(lifts, 0.5)? < STILL,
        })
    }
}
