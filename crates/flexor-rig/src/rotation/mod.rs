//! Rotations, and the Euler channels that store them.
//!
//! Euler channels are degrees about a joint's own X, then Y, then Z. X runs along the bone, so it is
//! the twist, and it may hold whole turns, which a quaternion cannot.

mod arithmetic;

use flexor::Vec3;
use flexor::glam::{DMat3, DQuat, DVec2, DVec3};

pub(crate) use arithmetic::{Arithmetic, EulerFactors, InDoubles, InLanes, lerp_to_end};

use crate::trigonometry::{atan2, round, sin_cos};

/// Rotations nearer than this many radians are the same, as far as `f32` channels can tell.
pub(crate) const SAME_ROTATION: f64 = 5e-7;

/// Past 150 degrees of swing, twist cannot be told from swing. This is cos²(150 / 2 degrees), which
/// is `w² + x²` of such a rotation.
pub(crate) const CLEAR_TWIST: f64 = 0.067;

/// Twists that differ by fewer degrees than this are surely in the same turn. It is half a turn, less
/// some room for rounding.
pub(crate) const WITHIN_HALF_A_TURN: f64 = 179.0;

/// Euler degrees, with the rotation and the twist that they give.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EulerRotation {
    pub(crate) degrees: Vec3,
    pub(crate) rotation: DQuat,
    /// Degrees about the bone, whole turns included.
    pub(crate) twist: f64,
}

impl EulerRotation {
    #[inline(always)]
    pub(crate) fn new(degrees: Vec3) -> Self {
        let factors = EulerFactors::new(InDoubles, degrees.as_dvec3());
        Self { degrees, rotation: factors.rotation(), twist: factors.total_twist() }
    }

    /// How many whole turns about the bone lie between these angles and `to`, beyond the short way
    /// round. It is 0 where the swing is too large to tell.
    pub(crate) fn whole_turns_to(&self, to: &Self) -> f64 {
        let change = self.rotation.inverse() * to.rotation;
        let ends_are_clear =
            clear_twist(self.rotation).is_some() && clear_twist(to.rotation).is_some();
        match clear_twist(change) {
            Some(short) if ends_are_clear => round((to.twist - self.twist - short) / 360.0),
            _ => 0.0,
        }
    }
}

pub(crate) fn from_euler(degrees: Vec3) -> DQuat {
    if degrees == Vec3::ZERO {
        return DQuat::IDENTITY;
    }
    renormalized(EulerFactors::new(InDoubles, degrees.as_dvec3()).rotation())
}

/// The Euler degrees for `rotation` that are nearest to `last`. With `spin`, the bone has twisted by
/// about that many degrees since `last`; without, it gets there the short way.
pub(crate) fn to_euler(rotation: DQuat, last: Vec3, spin: Option<f64>) -> Vec3 {
    let change = from_euler(last).inverse() * rotation;
    if spin.is_none() && !exceeds_rounding(change) {
        return last;
    }
    let degrees = nearest_euler(rotation, last);
    match spin.or_else(|| clear_twist(change)) {
        Some(added) => with_twist_near(degrees, total_twist(last) + added),
        None => degrees,
    }
}

/// Adds whole turns to X, so that the total twist is nearest to `twist`.
fn with_twist_near(degrees: Vec3, twist: f64) -> Vec3 {
    if clear_twist(from_euler(degrees)).is_none() {
        return degrees;
    }
    let turns = ((twist - total_twist(degrees)) / 360.0).round();
    degrees + Vec3::X * (360.0 * turns) as f32
}

/// Adds whole turns to X, so that the total twist is nearest to `twist` plus the twist of `moved`.
#[inline]
pub(crate) fn with_twist_of(degrees: Vec3, twist: f64, moved: DQuat) -> Vec3 {
    // Usually no turn is added, and bounds show that with no trigonometry: the twist of `moved` is
    // 2 atan(x / w), which is under 2 x / w radians.
    let room = WITHIN_HALF_A_TURN - twist_spread(degrees) - (twist - f64::from(degrees.x)).abs();
    if (2.0 * moved.x.abs()).to_degrees() < room * moved.w.abs() {
        return degrees;
    }
    with_twist_near(degrees, twist + twist_about(moved, DVec3::X))
}

/// Of all the Euler degrees that give `rotation`, those nearest to `last`.
///
/// Multiplying out `q = qz qy qx` for angles (a, b, c), with C = cos(b / 2) and S = sin(b / 2), gives
///
/// ```text
/// (w + y, z - x) = (C + S) (cos, sin)((c - a) / 2)
/// (w - y, z + x) = (C - S) (cos, sin)((c + a) / 2)
/// ```
///
/// At gimbal lock one of the two is zero, so its angle is free and is taken from `last`. The other
/// stays accurate.
#[inline(always)]
pub(crate) fn nearest_euler(rotation: DQuat, last: Vec3) -> Vec3 {
    const LOCKED: f64 = 1e-18;
    const NEGLIGIBLE_DEGREES: f64 = 1e-6;

    let DQuat { x, y, z, w } = rotation;
    let last = last.as_dvec3();
    let difference = DVec2::new(w + y, z - x);
    let sum = DVec2::new(w - y, z + x);
    let sin_y = 2.0 * (w * y - x * z);
    let cos_y = (difference.length_squared() * sum.length_squared()).sqrt();
    let y_degrees = atan2(sin_y, cos_y).to_degrees();
    let half_difference = atan2(difference.y, difference.x).to_degrees();
    let half_sum = atan2(sum.y, sum.x).to_degrees();
    let half_difference = if difference.length_squared() < LOCKED {
        (last.z - last.x) / 2.0
    } else {
        half_difference
    };
    let half_sum = if sum.length_squared() < LOCKED { (last.z + last.x) / 2.0 } else { half_sum };
    let first = DVec3::new(half_sum - half_difference, y_degrees, half_sum + half_difference);

    // Each rotation has a second solution, more than 180 degrees from the first. Either may also
    // take whole turns on any axis.
    let wound_near =
        |degrees: DVec3| degrees + (last - degrees).map(|by| round(by / 360.0) * 360.0);
    let nearest = if first.distance_squared(last) <= 90.0 * 90.0 {
        first
    } else {
        let second = wound_near(DVec3::new(first.x + 180.0, 180.0 - first.y, first.z + 180.0));
        let first = wound_near(first);
        if first.distance_squared(last) <= second.distance_squared(last) { first } else { second }
    };
    nearest.map(|angle| if angle.abs() < NEGLIGIBLE_DEGREES { 0.0 } else { angle }).as_vec3()
}

/// The degrees of twist about the bone that Euler degrees give, whole turns included.
pub(crate) fn total_twist(degrees: Vec3) -> f64 {
    EulerFactors::new(InDoubles, degrees.as_dvec3()).total_twist()
}

/// A bound on how far [`total_twist`] is from the X angle.
#[inline]
pub(crate) fn twist_spread(degrees: Vec3) -> f64 {
    // The difference is 2 atan(tan(y / 2) tan(z / 2)).
    let spread = f64::from(degrees.y.abs() + degrees.z.abs()) / 2.0;
    if spread <= 90.0 { spread } else { 180.0 }
}

/// The twist of a rotation about a unit axis, in degrees from -180 to 180.
#[inline(always)]
pub(crate) fn twist_about(rotation: DQuat, axis: DVec3) -> f64 {
    InDoubles.twist_about(rotation, axis)
}

/// The twist about X, unless the swing is too large for it to mean anything.
#[inline(always)]
fn clear_twist(rotation: DQuat) -> Option<f64> {
    (rotation.w * rotation.w + rotation.x * rotation.x > CLEAR_TWIST)
        .then(|| twist_about(rotation, DVec3::X))
}

/// Of a rotation's two quaternions, the one whose angle is at most half a turn.
fn short_way(rotation: DQuat) -> DQuat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// Radians, from 0 to pi.
pub(crate) fn angle_of(rotation: DQuat) -> f64 {
    2.0 * atan2(rotation.xyz().length(), rotation.w.abs())
}

/// Whether a rotation's angle is above [`SAME_ROTATION`].
#[inline]
pub(crate) fn exceeds_rounding(rotation: DQuat) -> bool {
    rotation.xyz().length_squared() > (rotation.w * (SAME_ROTATION / 2.0)).powi(2)
}

/// The quaternion at length 1. If it is already near that, one step of Newton's method for
/// `1 / sqrt(x)` from 1 is exact enough, and needs no root or division.
#[inline]
pub(crate) fn renormalized(rotation: DQuat) -> DQuat {
    let squared = rotation.length_squared();
    if (squared - 1.0).abs() < 1e-6 {
        rotation * (1.5 - 0.5 * squared)
    } else {
        rotation.normalize()
    }
}

/// A rotation about a unit axis, in radians.
#[inline(always)]
pub(crate) fn from_axis_angle(axis: DVec3, angle: f64) -> DQuat {
    let (sin, cos) = sin_cos(angle / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

/// The inverse of [`scaled_axis`].
pub(crate) fn from_scaled_axis(scaled_axis: DVec3) -> DQuat {
    let (axis, angle) = scaled_axis.normalize_and_length();
    from_axis_angle(axis, angle)
}

/// The axis times the angle in radians, the short way round.
pub(crate) fn scaled_axis(rotation: DQuat) -> DVec3 {
    short_way(rotation).xyz().normalize_or_zero() * angle_of(rotation)
}

/// Along the shorter arc, at an even speed.
pub(crate) fn slerp(from: DQuat, to: DQuat, fraction: f64) -> DQuat {
    let change = short_way(from.inverse() * to);
    let (axis, sin) = change.xyz().normalize_and_length();
    from * from_axis_angle(axis, 2.0 * atan2(sin, change.w) * fraction)
}

/// From 0 to 1, starting and ending at rest.
#[inline]
pub(crate) fn smoothstep(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

/// The frame whose X is `along`, and whose Z is as near to `z` as it can be.
pub(crate) fn frame_along(along: DVec3, z: DVec3) -> DQuat {
    let x = along.normalize_or(DVec3::X);
    let z =
        z.reject_from_normalized(x).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize()
}

#[cfg(test)]
mod tests {
    use flexor::Quat;

    use super::*;

    #[test]
    fn euler_degrees_give_their_rotation_back_even_at_gimbal_lock() {
        for y in [-170.0, -90.0, -89.999, -30.0, 0.0, 45.0, 90.0, 135.0] {
            for (x, z) in [(0.0, 0.0), (25.0, -160.0), (400.0, 70.0), (-179.0, 181.0)] {
                let degrees = Vec3::new(x, y, z);
                let found = nearest_euler(from_euler(degrees), degrees + 1.0);
                assert!(angle_of(from_euler(found).inverse() * from_euler(degrees)) < 1e-6);
                assert!(found.abs_diff_eq(degrees, 1.001), "{degrees} came back as {found}");
            }
        }
    }

    #[test]
    fn both_kinds_of_arithmetic_rotate_about_x_then_y_then_z() {
        let degrees = Vec3::new(400.0, 90.0, 90.0);
        let expected = DQuat::from_rotation_z(90f64.to_radians())
            * DQuat::from_rotation_y(90f64.to_radians())
            * DQuat::from_rotation_x(400f64.to_radians());
        assert!(from_euler(degrees).abs_diff_eq(expected, 1e-9));
        let in_lanes = EulerFactors::new(InLanes::<f32>(()), degrees.into());
        assert!(Quat::from(in_lanes.rotation()).abs_diff_eq(expected.as_quat(), 1e-6));

        // A quarter turn about Y and then about Z takes back a quarter turn of twist.
        assert!((total_twist(degrees) - 310.0).abs() < 1e-6);
        assert!((in_lanes.total_twist() - 310.0).abs() < 1e-3);
    }

    #[test]
    fn the_short_cut_never_passes_over_a_whole_turn() {
        let angles = || (-8..=8).map(|step| step as f32 * 23.0);
        let pairs = || angles().flat_map(|one| angles().map(move |other| (one, other)));
        for (y, z) in pairs() {
            for (twist, more) in pairs() {
                let degrees = Vec3::new(10.0, y, z);
                let twist = f64::from(twist);
                let moved = from_euler(Vec3::new(more, 20.0, -30.0));
                let wanted = twist + twist_about(moved, DVec3::X);
                assert_eq!(with_twist_of(degrees, twist, moved), with_twist_near(degrees, wanted));
            }
        }
    }

    #[test]
    fn only_a_spin_adds_whole_turns() {
        let rotation = DQuat::from_rotation_x(350f64.to_radians());
        assert!((to_euler(rotation, Vec3::ZERO, Some(350.0)).x - 350.0).abs() < 1e-4);
        assert!((to_euler(rotation, Vec3::ZERO, None).x + 10.0).abs() < 1e-4);
        let turns_between =
            |from, to| EulerRotation::new(from).whole_turns_to(&EulerRotation::new(to));
        assert_eq!(turns_between(Vec3::ZERO, Vec3::new(350.0, 20.0, 0.0)), 1.0);
        assert_eq!(turns_between(Vec3::new(0.0, 85.0, 0.0), Vec3::new(170.0, 88.0, 170.0)), 0.0);
    }
}
