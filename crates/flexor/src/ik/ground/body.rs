//! How far the body rises and tilts, given the ground under its feet. All is in model space.

use glam::{Mat2, Quat, Vec2, Vec3};

use super::GroundingSettings;
use super::leg::LegPose;
use crate::wide::{Lane, Q};

/// An offset below this fraction of a leg's length, or a slope below this, is rounding error.
pub(super) const NEGLIGIBLE: f32 = 1e-6;

/// Added to the feet's spread in every direction, as a share of the whole. Feet that stand in one
/// line then give no slope across it.
const LEAST_SPREAD: f32 = 1e-4;

/// A tilt about a pivot, and then a rise.
#[derive(Clone, Copy)]
pub(super) struct BodyPlacement {
    pub(super) pivot: Vec3,
    pub(super) tilt: Option<Quat>,
    pub(super) rise: f32,
}

impl BodyPlacement {
    pub(super) fn tilted(&self, point: Vec3) -> Vec3 {
        self.tilt.map_or(point, |tilt| self.pivot + tilt * (point - self.pivot))
    }
}

/// Raises a biped or a quadruped onto its supports, and pitches the quadruped about the middle of
/// its hips. `slopes` are those of the ground under each leg. Also returns how far the body must
/// then come down for every leg to reach.
pub(super) fn body_over_pairs(
    settings: &GroundingSettings,
    legs: &[LegPose],
    slopes: &[Vec3],
    supports: [f32; 2],
) -> (BodyPlacement, f32) {
    let up = settings.up;
    let pivot = legs.iter().map(|leg| leg.hip).sum::<Vec3>() / legs.len() as f32;
    let mut body = BodyPlacement { pivot, tilt: body_pitch(settings, legs, supports), rise: 0.0 };
    // It takes the mean of what keeps each hip at its animated height.
    let mut highest = f32::MAX;
    for (index, (leg, slope)) in legs.iter().zip(slopes).enumerate() {
        let hip = body.tilted(leg.hip);
        let support = supports[index / 2];
        body.rise +=
            (support + slope.dot(leg.hip - hip) - (hip - leg.hip).dot(up)) / legs.len() as f32;
        let foot_rise = support + slope.dot(leg.hip - leg.ankle);
        let is_level = body.tilt.is_none() && *slope == Vec3::ZERO;
        highest =
            highest.min(if is_level { support } else { leg.spare_height(hip, up * foot_rise, up) });
    }
    (body, (body.rise - highest).max(0.0))
}

/// The rotation that tilts a quadruped's back to the line between its two supports, if any is
/// needed.
fn body_pitch(settings: &GroundingSettings, legs: &[LegPose], supports: [f32; 2]) -> Option<Quat> {
    let [hind_a, hind_b, fore_a, fore_b] = legs else { return None };
    let hind_to_fore = (fore_a.hip + fore_b.hip - hind_a.hip - hind_b.hip) * 0.5;
    let level = hind_to_fore.reject_from(settings.up);
    let axis = level.cross(settings.up).try_normalize()?;
    let angle = Lane::atan2(supports[1] - supports[0], level.length()) * settings.body_tilt;
    let angle = angle.clamp(-settings.max_tilt, settings.max_tilt);
    (angle.abs() > NEGLIGIBLE).then(|| Q::from_axis_angle(axis.into(), angle).into())
}

/// Tilts the body about `pivot` to the plane that best fits the feet's `rises`, and raises it by
/// their mean, as far as every leg can reach.
pub(super) fn body_over_many(
    settings: &GroundingSettings,
    legs: &[LegPose],
    rises: &[f32],
    pivot: Vec3,
) -> BodyPlacement {
    let up = settings.up;
    let uphill = best_gradient(legs, rises, up);
    let angle = (Lane::atan2(uphill.length(), 1.0) * settings.body_tilt).min(settings.max_tilt);
    let axis = uphill.cross(up).try_normalize().filter(|_| angle > NEGLIGIBLE);
    let tilt = axis.map(|axis| Q::from_axis_angle(axis.into(), angle).into());
    let mut body = BodyPlacement { pivot, tilt, rise: 0.0 };

    let mut mean = 0.0;
    let mut highest = f32::MAX;
    for (leg, &rise) in legs.iter().zip(rises) {
        // With this rise of the body, the foot is as far below it as it was animated.
        let as_animated = rise - (body.tilted(leg.ankle) - leg.ankle).dot(up);
        let at_full_span = leg.spare_height(body.tilted(leg.hip), up * rise, up);
        mean += as_animated / legs.len() as f32;
        highest = highest.min(at_full_span.max(as_animated));
    }
    body.rise = mean.min(highest);
    body
}

/// The level vector `g` for which `g · foot` best gives the feet's rises, by least squares.
fn best_gradient(legs: &[LegPose], rises: &[f32], up: Vec3) -> Vec3 {
    let (one, other) = up.any_orthonormal_pair();
    let middle = legs.iter().map(|leg| leg.ankle).sum::<Vec3>() / legs.len() as f32;
    let mean_rise = rises[..legs.len()].iter().sum::<f32>() / legs.len() as f32;
    // Lengths are in those of the first leg, so that their fourth powers are finite in any unit.
    let unit = legs[0].length;
    let mut spread = Mat2::ZERO;
    let mut moment = Vec2::ZERO;
    for (leg, rise) in legs.iter().zip(rises) {
        let from_middle = (leg.ankle - middle) / unit;
        let foot = Vec2::new(from_middle.dot(one), from_middle.dot(other));
        spread += Mat2::from_cols(foot * foot.x, foot * foot.y);
        moment += foot * ((rise - mean_rise) / unit);
    }
    spread += Mat2::IDENTITY * (LEAST_SPREAD * (spread.x_axis.x + spread.y_axis.y));
    if !spread.determinant().is_normal() {
        return Vec3::ZERO;
    }
    let gradient = spread.inverse() * moment;
    one * gradient.x + other * gradient.y
}
