//! The path along which a game moves a character while a clip plays.
//!
//! Unlike a root bone's path, it leaves small moves and the clip's own facing in the poses, so that clips
//! which were made to follow one another still do.
//!
//! It is that of the clip's own root bone, if one travels. Otherwise it is under the hips: an even line
//! or arc where they only sway about one, and else their own way along the floor. Constants give lengths
//! in limb lengths.

use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::pack::RootMotion;
use flexor::{Bone, Clip, Curve, Interpolation, Vec3};

use crate::Rig;
use crate::motion::curves::scene_at;
use crate::motion::sole::limbs;
use crate::rotation::twist_about;
use crate::scene::{ScenePose, SceneTransform};

/// A loop or a root bone that goes less far than this stays in place.
const IN_PLACE: f64 = 0.03;
/// Hips that keep this near to where they rest are only posed, as in sitting down.
const NEAR: f64 = 0.5;
/// Hips that keep this near to an even path only sway about it.
const SWAY: f64 = 0.2;
/// A root bone that keeps this near to an even line is on it.
const ROUNDING: f64 = 1e-4;
/// A root bone rests this near the floor.
const ON_FLOOR: f64 = 0.2;
/// Less than this many degrees is a sway and no turn: in a loop or on a root bone, and otherwise. A
/// fighter's stance turns the hips by up to about 45.
const LOOP_TURN: f64 = 10.0;
const TURN: f64 = 60.0;
/// Hips that keep within this many degrees of an even turn only sway about it.
const TURN_SWAY: f64 = 25.0;
/// The cosine of the tilt from rest beyond which hips have no heading, and a bone is no root.
const UPRIGHT: f64 = 0.5;
const LEVEL: f64 = 0.99;

/// Where a point of the in-place pose goes, and how far the figure has turned about it, on each frame.
pub(super) struct GamePath {
    up: DVec3,
    times: Vec<f32>,
    /// That point, in the in-place pose.
    anchor: DVec3,
    points: Vec<DVec3>,
    degrees: Vec<f64>,
    /// Whether the clip holds each place until the next.
    pub(super) is_stepped: bool,
}

/// One bone on each frame, in the scene.
struct Trail {
    points: Vec<DVec3>,
    /// Its turn about the vertical since the first frame, through any angle.
    degrees: Vec<f64>,
    /// The cosine of its tilt from rest.
    uprightness: Vec<f64>,
}

impl GamePath {
    /// `None` if the clip stays near the origin.
    pub(super) fn of(rig: &Rig, hips: Bone, clip: &Clip, is_looping: bool) -> Option<Self> {
        let up = rig.up().as_dvec3();
        let size = body_size(rig);
        let times = frame_times(clip);
        let bones: Vec<Bone> = [hips].into_iter().chain(rig.skeleton().ancestors(hips)).collect();
        let mut tracks = clip.tracks().to_vec();
        tracks.retain(|track| bones.contains(&track.bone));
        let mut moves = tracks.iter().filter_map(|track| track.translation.as_ref());
        let is_stepped = moves.any(|curve| {
            curve.interpolation() == Interpolation::Step
                && curve.values().iter().any(|value| *value != curve.values()[0])
        });
        let trails = Trail::all(rig, &bones, &Clip::new("", tracks), &times);
        let (of_hips, above) = trails.split_first()?;

        let floor = f64::from(rig.anatomy().floor);
        let mut path = Self {
            up,
            anchor: of_hips.points[0],
            points: vec![of_hips.points[0]; times.len()],
            degrees: vec![0.0; times.len()],
            times,
            is_stepped,
        };
        let travels = match above.iter().find(|trail| trail.is_root(up, floor, size)) {
            Some(root) => path.follow_root(root, size),
            None => path.follow_hips(of_hips, size, is_looping),
        };

        // Centre the poses. Of their two ends, the one that is nearer to the rest pose decides.
        let rest = ScenePose::new(rig.skeleton(), rig.skeleton().rest_pose()).get(hips).position();
        let [first, last] = [0, path.times.len() - 1].map(|frame| {
            let in_place = path.at(frame).inverse().matrix.transform_point3(of_hips.points[frame]);
            path.level(in_place - rest)
        });
        let at_end = path.level(of_hips.points[path.times.len() - 1] - rest);
        let is_off_center = first.length().min(last.length()) > NEAR * size;
        if is_off_center {
            // A clip that ends at home, as one that gets up does, keeps the pose that it has there.
            let home = if at_end.length() < NEAR * size { at_end } else { DVec3::ZERO };
            path.anchor += home - last;
        }
        (travels || is_off_center).then_some(path)
    }

    /// Takes a root bone's motion. Its height counts only if it ends at another, as in a climb.
    fn follow_root(&mut self, root: &Trail, size: f64) -> bool {
        let start = root.points[0];
        let climbs = root.shift().dot(self.up).abs() > IN_PLACE * size;
        let way = |point: DVec3| if climbs { point } else { start + self.level(point - start) };
        let points: Vec<DVec3> = root.points.iter().copied().map(way).collect();
        let even = self.even_path(start, points[points.len() - 1] - start, 0.0);
        let turns = root.degrees.iter().any(|degrees| degrees.abs() > ROUNDING.to_degrees());
        let is_even = !turns && furthest(&points, &even) < ROUNDING * size;
        self.anchor = start;
        self.points = if is_even { even } else { points };
        if turns {
            self.degrees.clone_from(&root.degrees);
        }
        true
    }

    /// Takes the hips' travel, and says whether they have any.
    fn follow_hips(&mut self, hips: &Trail, size: f64, is_looping: bool) -> bool {
        let last = self.times.len() - 1;
        let stays_upright = hips.uprightness.iter().all(|&cosine| cosine > UPRIGHT);
        let whole_turn = hips.degrees[last];
        let facing = (whole_turn + 180.0).rem_euclid(360.0) - 180.0;
        let turns = stays_upright && facing.abs() > if is_looping { LOOP_TURN } else { TURN };
        let turn = if turns { whole_turn } else { 0.0 };
        let rise = hips.shift().dot(self.up);
        let rise = if is_looping && rise.abs() > IN_PLACE * size { rise } else { 0.0 };
        let shift = self.level(hips.shift()) + self.up * rise;
        if !turns && shift.length() < size * if is_looping { IN_PLACE } else { NEAR } {
            return false;
        }

        let even = self.even_path(hips.points[0], shift, turn);
        let beneath = |(even, point): (&DVec3, &DVec3)| even + self.level(point - even);
        let own: Vec<DVec3> = even.iter().zip(&hips.points).map(beneath).collect();
        let even_degrees: Vec<f64> = self.fractions().map(|fraction| turn * fraction).collect();
        let mut pairs = even_degrees.iter().zip(&hips.degrees);
        let turns_unevenly = turns && pairs.any(|(even, own)| (even - own).abs() > TURN_SWAY);
        let only_sways = !self.is_stepped && furthest(&own, &even) < SWAY * size;
        self.points = if only_sways { even } else { own };
        self.degrees = if turns_unevenly { hips.degrees.clone() } else { even_degrees };
        true
    }

    /// A line, or the arc that turns by these degrees, at one speed.
    ///
    /// By the fraction f of an arc of angle θ, the chord so far is the whole chord rotated by
    /// (f - 1) θ / 2, and scaled by sin(f θ / 2) / sin(θ / 2).
    fn even_path(&self, start: DVec3, shift: DVec3, degrees: f64) -> Vec<DVec3> {
        let half = degrees.to_radians() / 2.0;
        let point = |fraction: f64| {
            if degrees == 0.0 {
                return start + shift * fraction;
            }
            let chord =
                DQuat::from_axis_angle(self.up, (fraction - 1.0) * half) * self.level(shift);
            let rise = self.up * shift.dot(self.up) * fraction;
            start + chord * ((fraction * half).sin() / half.sin()) + rise
        };
        self.fractions().map(point).collect()
    }

    /// How far through the clip each frame is.
    fn fractions(&self) -> impl Iterator<Item = f64> {
        let seconds = f64::from(self.times[self.times.len() - 1]).max(f64::MIN_POSITIVE);
        self.times.iter().map(move |&time| f64::from(time) / seconds)
    }

    fn level(&self, vector: DVec3) -> DVec3 {
        vector.reject_from_normalized(self.up)
    }

    fn at(&self, frame: usize) -> SceneTransform {
        Self::placement(self.anchor, self.points[frame], self.up, self.degrees[frame])
    }

    /// Turns about the vertical through the point `from`, and takes that point to `to`.
    pub(super) fn placement(from: DVec3, to: DVec3, up: DVec3, degrees: f64) -> SceneTransform {
        let rotation = DQuat::from_axis_angle(up, degrees.to_radians());
        let matrix = DAffine3::from_rotation_translation(rotation, to - rotation * from);
        SceneTransform { matrix, rotation }
    }

    /// The path as curves, with a steady velocity added to it. An even line takes two keys.
    pub(super) fn root_motion(&self, velocity: Vec3) -> Result<RootMotion, flexor::Error> {
        let last = self.times.len() - 1;
        let line = self.even_path(self.points[0], self.points[last] - self.points[0], 0.0);
        let length = self.points[0].distance(self.points[last]);
        let is_line = !self.is_stepped
            && self.degrees.iter().all(|&degrees| degrees == 0.0)
            && furthest(&self.points, &line) <= crate::scene::NEGLIGIBLE * length;
        let frames: Vec<usize> = if is_line { vec![0, last] } else { (0..=last).collect() };

        let times: Vec<f32> = frames.iter().map(|&frame| self.times[frame]).collect();
        let translation =
            |&frame: &usize| self.at(frame).position().as_vec3() + velocity * self.times[frame];
        let rotation = |&frame: &usize| self.at(frame).rotation.as_quat();
        let between = if self.is_stepped { Interpolation::Step } else { Interpolation::Linear };
        let translations =
            Curve::new(between, &times[..], frames.iter().map(translation).collect())?;
        let rotations = if self.degrees.iter().all(|&degrees| degrees == 0.0) {
            Curve::new(between, [0.0], vec![flexor::Quat::IDENTITY])?
        } else {
            Curve::new(between, times, frames.iter().map(rotation).collect())?
        };
        Ok(RootMotion::new(translations, rotations))
    }
}

impl Trail {
    fn all(rig: &Rig, bones: &[Bone], clip: &Clip, times: &[f32]) -> Vec<Self> {
        let up = rig.up().as_dvec3();
        let mut rest = ScenePose::new(rig.skeleton(), rig.skeleton().rest_pose());
        let mut start = scene_at(rig, clip, 0.0);
        let empty = |_| Self { points: Vec::new(), degrees: Vec::new(), uprightness: Vec::new() };
        let mut trails: Vec<Self> = bones.iter().map(empty).collect();
        for &time in times {
            let mut scene = scene_at(rig, clip, time);
            for (trail, &bone) in trails.iter_mut().zip(bones) {
                let now = scene.get(bone);
                let heading = twist_about(now.rotation * start.get(bone).rotation.inverse(), up);
                let before = trail.degrees.last().copied().unwrap_or(0.0);
                trail.degrees.push(heading + 360.0 * ((before - heading) / 360.0).round());
                trail.points.push(now.position());
                trail
                    .uprightness
                    .push(up.dot(now.rotation * rest.get(bone).rotation.inverse() * up));
            }
        }
        trails
    }

    fn shift(&self) -> DVec3 {
        self.points[self.points.len() - 1] - self.points[0]
    }

    /// Whether it starts on the floor, stays level, and travels or turns.
    fn is_root(&self, up: DVec3, floor: f64, size: f64) -> bool {
        let whole_turn = self.degrees[self.degrees.len() - 1];
        (self.points[0].dot(up) - floor).abs() < ON_FLOOR * size
            && self.uprightness.iter().all(|&cosine| cosine > LEVEL)
            && (self.shift().length() > IN_PLACE * size || whole_turn.abs() > LOOP_TURN)
    }
}

fn furthest(points: &[DVec3], others: &[DVec3]) -> f64 {
    points.iter().zip(others).map(|(point, other)| point.distance(*other)).fold(0.0, f64::max)
}

/// The longest limb, or the largest component of a figure that has none.
pub(super) fn body_size(rig: &Rig) -> f64 {
    let of_limbs = limbs(rig).map(|limb| limb.size()).reduce(f32::max);
    let of_any = || rig.components().iter().map(|one| one.size()).reduce(f32::max);
    of_limbs.or_else(of_any).filter(|&size| size > 0.0).map_or(1.0, f64::from)
}

pub(super) fn frame_rate(clip: &Clip) -> f32 {
    clip.frame_rate().unwrap_or(30.0)
}

/// Even times from 0 to the clip's end, which are its frames if it lasts a whole number of them.
pub(super) fn frame_times(clip: &Clip) -> Vec<f32> {
    let seconds = f64::from(clip.seconds());
    let steps = (seconds * f64::from(frame_rate(clip))).round().max(1.0);
    (0..=steps as usize).map(|step| (seconds * (step as f64 / steps)) as f32).collect()
}
