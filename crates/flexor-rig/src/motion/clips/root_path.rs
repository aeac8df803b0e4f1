//! The way that a body goes over the floor in a clip, and the way that it faces, without its sway.
//!
//! Positions are level and in the scene. A *yaw* is the radians about the vertical from the way that
//! the figure faces at rest. Constants give lengths as shares of the rig's largest component.

use std::f64::consts::{PI, TAU};

use flexor::anatomy::Role;
use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::{Bone, Clip};

use super::cycle::is_loop;
use crate::Rig;
use crate::motion::curves::{Frames, scene_at};
use crate::motion::fit::{BodyBones, heading};
use crate::motion::lead_in::lead_in;
use crate::motion::series::moving_mean;
use crate::motion::travel::{largest_size, root_motion};
use crate::rotation::{from_axis_angle, twist_about};
use crate::scene::SceneTransform;

/// A body goes steadily if it keeps this near to a path of even speed and turn: in a loop, and in any
/// other clip.
const LOOP_SWAY: f64 = 0.3;
const SWAY: f64 = 0.12;
/// It turns steadily if its yaw keeps this near to an even turn. The first is for a loop, and for a clip
/// that ends facing as it starts, such as a blow that twists the hips.
const TWIST: f64 = PI / 3.0;
const YAW_SWAY: f64 = PI / 15.0;
/// The largest turn that is made along an arc. That of a whole circle cannot be told from its ends.
const MAX_ARC: f64 = 1.6 * PI;
/// The radius of the filter that takes the sway out of any other path, in seconds.
const SMOOTHING_SECONDS: f64 = 0.35;
/// A path that starts this near to where the figure rests starts right there.
const NEAR_REST: f64 = 0.25;
/// A body that travels within this angle of the way that it faces goes straight ahead.
const AHEAD: f64 = PI / 7.0;
/// Otherwise one that faces within this angle of its rest direction counts as facing that way.
const ROUGHLY_AHEAD: f64 = PI / 4.0;
/// A root bone that moves this far has root motion of its own, if the hips sway about it by this much.
const ROOT_MOVES: f64 = 0.05;
const HIPS_SWAY: f64 = 0.01;
/// A bone that rests within this share of the figure's size of height 0 is on the scene's floor.
const AT_ZERO: f64 = 1e-4;
/// The most poses that are read.
const MOST_SAMPLES: usize = 200_000;

/// The bone that can take a clip's root motion: the rig's root, if that is above the hips in the
/// hierarchy and rests on the floor, or nearer to it than to the hips.
pub fn floor_root(rig: &Rig) -> Option<Bone> {
    root_bone(rig).filter(|&root| rests_low(rig, root))
}

/// Internal: it may change in any release.
///
/// The bone that an added root goes right above, so that it carries the figure and rests on the floor.
#[doc(hidden)]
pub fn place_for_root(rig: &Rig) -> Bone {
    let top = root_bone(rig).unwrap_or(BodyBones::of(rig).top);
    rig.skeleton().ancestors(top).take_while(|&above| !rests_low(rig, above)).last().unwrap_or(top)
}

/// `RootNode` is FBX's name for the scene itself, which is no bone and cannot be animated there.
fn root_bone(rig: &Rig) -> Option<Bone> {
    BodyBones::of(rig).root.filter(|&root| rig.skeleton().given_name(root) != "RootNode")
}

fn rests_low(rig: &Rig, bone: Bone) -> bool {
    let figure = rig.figure();
    let height = |bone| figure.position(bone).dot(figure.up());
    let halfway = height(BodyBones::of(rig).hips).midpoint(rig.anatomy().floor.into());
    let has_legs = rig.components_of(Role::Leg).next().is_some();
    !has_legs || height(bone) < halfway || height(bone).abs() < AT_ZERO * figure.size
}

/// Where a root bone is through a clip.
pub(super) struct RootPath {
    up: DVec3,
    /// The times of the first and the last sample, which are evenly spaced. A lead-in comes before them.
    pub(super) from: f32,
    pub(super) until: f32,
    pub(super) positions: Vec<DVec3>,
    pub(super) yaws: Vec<f64>,
    /// The point under the figure at rest.
    pub(super) rest: DVec3,
}

/// Where a bone is on each sample, and its yaw, which counts whole turns.
struct Trail {
    positions: Vec<DVec3>,
    yaws: Vec<f64>,
}

impl Trail {
    fn add(&mut self, rig: &Rig, bone: Bone, placed: SceneTransform) {
        let up = rig.figure().up();
        let facing = heading(rig, placed.rotation * rig.figure().rest(bone).rotation.inverse());
        let yaw = twist_about(facing, up).to_radians();
        self.yaws.push(wound_near(yaw, self.yaws.last().copied().unwrap_or(0.0)));
        self.positions.push(placed.position().reject_from_normalized(up));
    }
}

impl RootPath {
    pub(super) fn of(rig: &Rig, clip: &Clip) -> Self {
        let up = rig.figure().up();
        let size = largest_size(rig);
        let hips_bone = BodyBones::of(rig).hips;
        let root_bone = floor_root(rig);
        let from = lead_in(rig, clip).min(clip.seconds());
        let seconds = f64::from(clip.seconds() - from);
        let steps = Frames::of(clip).count_in(seconds).clamp(1, MOST_SAMPLES);
        let [mut hips, mut root] = [(); 2].map(|()| Trail { positions: vec![], yaws: vec![] });
        for step in 0..=steps {
            let mut pose =
                scene_at(rig, clip, from + (seconds * step as f64 / steps as f64) as f32);
            hips.add(rig, hips_bone, pose.get(hips_bone));
            root_bone.inspect(|&bone| root.add(rig, bone, pose.get(bone)));
        }

        let mut start = scene_at(rig, clip, from);
        let travel =
            root_motion(rig, hips_bone, &mut start, &mut scene_at(rig, clip, clip.seconds()));
        let whole_turn = hips.yaws[steps] - hips.yaws[0];
        let turn = travel.map_or(0.0, |travel| twist_about(travel.rotation, up).to_radians());
        let filter = Filter {
            up,
            shift: travel.map_or(DVec3::ZERO, |_| hips.positions[steps] - hips.positions[0]),
            turn: wound_near(turn, whole_turn),
            loops: is_loop(rig, clip),
            radius: ((SMOOTHING_SECONDS * steps as f64 / seconds.max(1e-3)) as usize)
                .min(steps / 2),
        };
        let (mut yaws, turns_steadily) = filter.yaws(&hips.yaws);
        let most_sway = size * if filter.loops { LOOP_SWAY } else { SWAY };
        let steady = turns_steadily.then(|| filter.steady(&hips.positions, most_sway)).flatten();

        let rest = rest_spot(rig, hips_bone, root_bone);
        let path =
            |positions, yaws| Self { up, from, until: clip.seconds(), positions, yaws, rest };
        let is_authored =
            has_root_motion(&root, &hips, size) && !(filter.loops && steady.is_some());
        if is_authored && (filter.turn == 0.0 || spread(&root.yaws) > YAW_SWAY) {
            return path(root.positions, root.yaws);
        }

        // The root starts facing the way that it goes, or else as it does at rest, if the hips nearly do.
        let forward = rig.figure().forward();
        let course = up.dot(forward.cross(filter.shift)).atan2(forward.dot(filter.shift));
        let off_course = wound_near(course - yaws[0] - 0.5 * filter.turn, 0.0);
        let goes_ahead = filter.shift.length() > NEAR_REST * size && off_course.abs() < AHEAD;
        let change = match turns_steadily && goes_ahead {
            true => off_course,
            false if yaws[0].abs() < ROUGHLY_AHEAD => -yaws[0],
            false => 0.0,
        };
        yaws.iter_mut().for_each(|yaw| *yaw += change);
        if is_authored {
            return path(root.positions, yaws);
        }

        // The root keeps its place beside the hips, which for an animal is well ahead of them.
        let mut positions = steady.unwrap_or_else(|| filter.smooth(&hips.positions));
        let hips_at_rest = rig.figure().position(hips_bone).reject_from_normalized(up);
        let mut lever = filter.rotation(yaws[0]) * (rest - hips_at_rest);
        if (positions[0] + lever).distance(rest) < NEAR_REST * size {
            lever = rest - positions[0];
        }
        for (position, yaw) in positions.iter_mut().zip(&yaws) {
            *position += filter.rotation(yaw - yaws[0]) * lever;
        }
        path(positions, yaws)
    }

    /// From the scene's origin and the figure's rest direction to the path, at a time in seconds.
    pub(super) fn at(&self, time: f32) -> SceneTransform {
        let steps = self.positions.len() - 1;
        let share = f64::from(time - self.from) / f64::from(self.until - self.from).max(1e-9);
        let place = share.clamp(0.0, 1.0) * steps as f64;
        let step = (place as usize).min(steps - 1);
        let fraction = place - step as f64;
        let position = self.positions[step].lerp(self.positions[step + 1], fraction);
        let yaw = self.yaws[step] + (self.yaws[step + 1] - self.yaws[step]) * fraction;
        let rotation = from_axis_angle(self.up, yaw);
        SceneTransform { matrix: DAffine3::from_rotation_translation(rotation, position), rotation }
    }
}

/// Where the root bone rests, if that is under the body, and else the point under the hips.
fn rest_spot(rig: &Rig, hips: Bone, root: Option<Bone>) -> DVec3 {
    let figure = rig.figure();
    let near = NEAR_REST * largest_size(rig);
    let is_under_body = |&root: &Bone| {
        let from_root = |bone: Bone| figure.position(bone) - figure.position(root);
        let parts =
            rig.components().iter().filter(|part| !matches!(part.role(), Role::Root | Role::Other));
        let ahead =
            parts.flat_map(|part| part.bones()).map(|&bone| from_root(bone).dot(figure.forward()));
        let (back, front) =
            ahead.fold((f64::MAX, f64::MIN), |(back, front), one| (back.min(one), front.max(one)));
        from_root(hips).dot(figure.left()).abs() < near && back < near && front > -near
    };
    figure.position(root.filter(is_under_body).unwrap_or(hips)).reject_from_normalized(figure.up())
}

/// Whether a root bone takes the hips along a path of its own. One that only copies them has none.
fn has_root_motion(root: &Trail, hips: &Trail, size: f64) -> bool {
    let Some(&start) = root.positions.first() else { return false };
    let gaps: Vec<f64> = root
        .positions
        .iter()
        .zip(&hips.positions)
        .map(|(root, hips)| root.distance(*hips))
        .collect();
    root.positions.iter().any(|position| position.distance(start) > ROOT_MOVES * size)
        && (HIPS_SWAY * size..size).contains(&spread(&gaps))
}

/// Takes the sway out of what the hips do.
struct Filter {
    up: DVec3,
    /// How far they travel and turn from the first sample to the last.
    shift: DVec3,
    turn: f64,
    loops: bool,
    /// In samples.
    radius: usize,
}

impl Filter {
    fn rotation(&self, yaw: f64) -> DQuat {
        from_axis_angle(self.up, yaw)
    }

    /// The yaws without their sway, and whether they turn at an even rate.
    fn yaws(&self, yaws: &[f64]) -> (Vec<f64>, bool) {
        let steps = yaws.len() - 1;
        let even = |step: usize| self.turn * step as f64 / steps as f64;
        let left_over: Vec<f64> = (0..=steps).map(|step| yaws[step] - even(step)).collect();
        let smooth = self.smooth_values(&left_over, |step| left_over[step], |step| left_over[step]);
        let mean = smooth.iter().sum::<f64>() / smooth.len() as f64;
        let most = if self.loops || self.turn == 0.0 { TWIST } else { YAW_SWAY };
        let is_steady = smooth.iter().all(|yaw| (yaw - mean).abs() < most);
        let yaw = |step: usize| even(step) + if is_steady { mean } else { smooth[step] };
        ((0..=steps).map(yaw).collect(), is_steady)
    }

    /// The line or the arc that is nearest to the positions, unless they stray too far from it.
    fn steady(&self, positions: &[DVec3], most_sway: f64) -> Option<Vec<DVec3>> {
        if self.turn.abs() > MAX_ARC && self.shift != DVec3::ZERO {
            return None;
        }
        let steps = positions.len() - 1;
        let share = |step: usize| step as f64 / steps as f64;
        // A chord of an arc is as long as the sine of half its turn, and points halfway round that turn.
        let on_arc = |step: usize| {
            let half = 0.5 * self.turn;
            let is_straight = half.sin().abs() < 1e-6;
            let length =
                if is_straight { share(step) } else { (half * share(step)).sin() / half.sin() };
            positions[0] + self.rotation(half * (share(step) - 1.0)) * self.shift * length
        };
        let turned = |step: usize| self.rotation(self.turn * share(step));
        let sway = |step: usize| turned(step).inverse() * (positions[step] - on_arc(step));
        let mean = (0..steps).map(sway).sum::<DVec3>() / steps as f64;
        let is_steady = (0..=steps).all(|step| sway(step).distance(mean) < most_sway);
        is_steady.then(|| (0..=steps).map(|step| on_arc(step) + turned(step) * mean).collect())
    }

    fn smooth(&self, positions: &[DVec3]) -> Vec<DVec3> {
        let first = positions[0];
        let last = positions[positions.len() - 1];
        let earlier = |step: usize| first + self.rotation(-self.turn) * (positions[step] - last);
        let later = |step: usize| last + self.rotation(self.turn) * (positions[step] - first);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let values: Vec<f64> = positions.iter().map(|position| position[axis]).collect();
            self.smooth_values(&values, |step| earlier(step)[axis], |step| later(step)[axis])
        });
        (0..positions.len()).map(|step| DVec3::new(x[step], y[step], z[step])).collect()
    }

    /// `earlier` and `later` give a loop's values in the cycles on either side. Any other clip goes on
    /// as its own image through each end, which leaves both ends where they are.
    fn smooth_values(
        &self,
        values: &[f64],
        earlier: impl Fn(usize) -> f64,
        later: impl Fn(usize) -> f64,
    ) -> Vec<f64> {
        let last = values.len() - 1;
        let margin = 2 * self.radius;
        let before = |away: usize| {
            if self.loops { earlier(last - away) } else { 2.0 * values[0] - values[away] }
        };
        let after = |away: usize| {
            if self.loops { later(away) } else { 2.0 * values[last] - values[last - away] }
        };
        let padded: Vec<f64> = ((1..=margin).rev().map(before))
            .chain(values.iter().copied())
            .chain((1..=margin).map(after))
            .collect();
        moving_mean(&moving_mean(&padded, self.radius), self.radius)[margin..=margin + last]
            .to_vec()
    }
}

/// The angle plus as many whole turns as bring it nearest to another.
fn wound_near(radians: f64, other: f64) -> f64 {
    radians + TAU * ((other - radians) / TAU).round()
}

/// From the least of some values to the greatest.
fn spread(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min)
}
