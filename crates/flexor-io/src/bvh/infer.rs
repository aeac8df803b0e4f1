//! What a BVH file does not declare: its unit, its up axis, and what its positions mean.

use flexor::Vec3;

use super::figure::{Figure, extent};
use super::parse::Capture;
use super::pose::Added;
use crate::options::UNITS;
use crate::{RootPositions, UpAxis};

/// The unit of the CMU motion capture library: inches divided by 0.45.
const CMU_UNIT: f64 = 0.0254 / 0.45;

/// The unit, in metres, in which a figure of this height is the size of a person.
pub(super) fn unit(height: f32) -> f64 {
    let metres = |unit: f64| f64::from(height) * unit;
    let misfit = |unit: &f64| (metres(*unit) / 1.7).ln().abs();
    let best = |units: &[f64]| units.iter().copied().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    let [m, cm, mm, inch, dm, foot] = UNITS.map(|unit| unit.2);
    let metric = best(&[m, cm, mm]).filter(|_| height > 0.0).unwrap_or(m);
    if (0.9..2.6).contains(&metres(metric)) {
        return metric;
    }
    // The rarer units must fit closely, or any animal would be taken for a person in one of them.
    best(&[inch, dm, foot, CMU_UNIT]).filter(|unit| misfit(unit) < 0.25).unwrap_or(metric)
}

/// Whether the position channels below the roots are measured from the offsets: they then start
/// nearer to zero than to the offsets.
pub(super) fn joints_add(capture: &Capture) -> bool {
    let moved =
        capture.joints.iter().filter(|joint| joint.parent.is_some() && joint.has_position());
    let leaning = moved.filter(|_| capture.frames > 0).map(|joint| {
        let at = |others| capture.local(joint, 0, Added { roots: false, others }).translation;
        at(false).distance(joint.offset) - at(true).distance(joint.offset)
    });
    leaning.sum::<f32>() > 0.0
}

/// A capture's poses, with its roots' positions taken in each of the two ways.
#[derive(Debug)]
pub(super) struct Evidence<'a> {
    pub(super) figure: &'a Figure,
    pub(super) zero_pose: Vec<Vec3>,
    pub(super) replaced: Vec<Vec<Vec3>>,
    pub(super) added: Vec<Vec<Vec3>>,
}

impl Evidence<'_> {
    /// Y or Z. No one sign is safe, since figures lie down, climb, float or have four legs, so
    /// several vote, each from -1 for Y to 1 for Z.
    pub(super) fn up(&self) -> UpAxis {
        let on_floor =
            |up| f32::from(self.on_floor(&self.replaced, up) || self.on_floor(&self.added, up));
        let floor = on_floor(Vec3::Z) - on_floor(Vec3::Y);
        let stances = self.replaced.iter().map(|positions| self.stance(positions));
        let stance = stances.sum::<f32>() / self.replaced.len().max(1) as f32;
        let range = extent(self.replaced.iter().map(|positions| positions[self.figure.hips]));
        let travel = ((range.y - range.z) / self.figure.height).clamp(-1.0, 1.0);
        let vote = 2.5 * floor + 2.0 * stance + 1.5 * travel + self.stance(&self.zero_pose);
        if vote > 0.25 { UpAxis::Z } else { UpAxis::Y }
    }

    /// Whether the figure keeps to a floor at zero, with its hips clear of it.
    fn on_floor(&self, samples: &[Vec<Vec3>], up: Vec3) -> bool {
        let figure = self.figure;
        let lows = || samples.iter().map(|sample| figure.lowest(sample, up) / figure.height);
        let clear = |sample: &Vec<Vec3>| sample[figure.hips].dot(up) > 0.03 * figure.height;
        // A figure that stands at the origin is near zero along its thin axis too, but lies across it.
        let rests_on_it = |sample: &&Vec<Vec3>| {
            let lowest = figure.lowest(sample, up);
            lowest < 0.12 * figure.height && -lowest < sample[figure.hips].dot(up)
        };
        let touching = samples.iter().filter(rests_on_it).count();
        2 * touching > samples.len() && lows().all(|low| low > -0.1) && samples.iter().all(clear)
    }

    /// The vote of a pose: by where its feet are, or more weakly by its longer side.
    fn stance(&self, positions: &[Vec3]) -> f32 {
        let (hips, feet) = (positions[self.figure.hips], &self.figure.feet);
        if feet.is_empty() {
            let size = extent(self.figure.body(positions)).normalize_or_zero();
            return 0.7 * (size.z - size.y);
        }
        let rise =
            feet.iter().map(|&foot| hips - positions[foot]).sum::<Vec3>().normalize_or_zero();
        rise.z.max(0.0) - rise.y.max(0.0)
    }

    /// Positions are added only if that clearly brings the figure to the floor.
    pub(super) fn root_positions(&self, up: Vec3) -> RootPositions {
        let off_floor = |samples| self.figure.ground(samples, up).abs();
        match off_floor(&self.added) + 0.15 * self.figure.height < off_floor(&self.replaced) {
            true => RootPositions::Add,
            false => RootPositions::Replace,
        }
    }
}

/// Frames a second. Files round the frame time, so 0.0083333 means 120.
pub(super) fn frame_rate(frame_time: f32) -> f64 {
    // By way of its digits, so that 0.4 is not taken as 0.4000000059.
    let rate = 1.0 / frame_time.to_string().parse().unwrap_or(f64::from(frame_time));
    let near =
        |usual: f64, tolerance: f64| ((rate / usual - 1.0).abs() < tolerance).then_some(usual);
    near((rate * 1.001).round() / 1.001, 5e-5)
        .or_else(|| near(rate.round(), 1.1e-3))
        .unwrap_or(rate)
}
