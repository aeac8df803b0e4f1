//! Euler channels: degrees about a joint's own X, then Y, then Z. X runs along the bone and may hold
//! whole turns.

use flexor::Vec3;
use flexor::glam::{DMat3, DQuat, DVec2, DVec3};

use crate::trigonometry::{atan2, round, sin_cos};

/// Rotations nearer than this many radians are the same, as far as `f32` channels can tell.
pub(crate) const SAME_ROTATION: f64 = 5e-7;

/// Past 150 degrees of swing there is no telling twist from swing. This is cos²(75 degrees).
const CLEAR_TWIST: f64 = 0.067;

/// Euler degrees, with what follows from them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Triple {
    pub(crate) degrees: Vec3,
    pub(crate) rotation: DQuat,
    /// Degrees turned about the bone, whole turns included.
    pub(crate) twist: f64,
}

impl Triple {
    #[inline(always)]
    pub(crate) fn new(degrees: Vec3) -> Self {
        let half = |degrees: f32| sin_cos(f64::from(degrees).to_radians() / 2.0);
        let ((sx, cx), (sy, cy), (sz, cz)) = (half(degrees.x), half(degrees.y), half(degrees.z));
        let DQuat { x, y, z, w } = DQuat::from_xyzw(-sz * sy, cz * sy, sz * cy, cz * cy);
        Self {
            degrees,
            rotation: DQuat::from_xyzw(
                x * cx + w * sx,
                y * cx + z * sx,
                z * cx - y * sx,
                w * cx - x * sx,
            ),
            twist: f64::from(degrees.x) + twist_about(DQuat::from_xyzw(x, y, z, w), DVec3::X),
        }
    }

    /// How many whole turns about the bone lie between two triples, beyond the short way round.
    pub(crate) fn turns_to(&self, to: &Self) -> f64 {
        let change = self.rotation.inverse() * to.rotation;
        match [clear_twist(self.rotation), clear_twist(to.rotation), clear_twist(change)] {
            [Some(_), Some(_), Some(short)] => round((to.twist - self.twist - short) / 360.0),
            _ => 0.0,
        }
    }
}

pub(crate) fn from_euler(degrees: Vec3) -> DQuat {
    if degrees == Vec3::ZERO { DQuat::IDENTITY } else { unit(Triple::new(degrees).rotation) }
}

/// The triple for `rotation` that is nearest to `last`. With `spin`, it has turned about the bone by
/// about that many degrees since `last`; without, it gets there the short way.
pub(crate) fn to_euler(rotation: DQuat, last: Vec3, spin: Option<f64>) -> Vec3 {
    let change = from_euler(last).inverse() * rotation;
    if spin.is_none() && !is_a_turn(change) {
        return last;
    }
    let twist = spin.or_else(|| clear_twist(change));
    with_twist_near(nearest_triple(rotation, last), twist.map(|by| total_twist(last) + by))
}

/// The triple with whole turns added to X, so that its total twist is nearest to `twist`.
fn with_twist_near(triple: Vec3, twist: Option<f64>) -> Vec3 {
    match twist {
        Some(twist) if clear_twist(from_euler(triple)).is_some() => {
            triple + Vec3::X * (360.0 * ((twist - total_twist(triple)) / 360.0).round()) as f32
        }
        _ => triple,
    }
}

/// [`with_twist_near`] `twist` degrees and the twist of `moved`, sparing the work where it is plain
/// that no turn will be added.
#[inline]
pub(crate) fn with_twist_of(triple: Vec3, twist: f64, moved: DQuat) -> Vec3 {
    // The twist of `moved` is under 2 x / w radians.
    let room = 179.0 - twist_spread(triple) - (twist - f64::from(triple.x)).abs();
    if (2.0 * moved.x.abs()).to_degrees() < room * moved.w.abs() {
        return triple;
    }
    with_twist_near(triple, Some(twist + twist_about(moved, DVec3::X)))
}

#[inline(always)]
pub(crate) fn nearest_triple(rotation: DQuat, last: Vec3) -> Vec3 {
    // These half-angle sums stay accurate at gimbal lock, where one of them is free.
    let DQuat { x, y, z, w } = rotation;
    let last = last.as_dvec3();
    let (up, down) =
        (DVec2::new(w + y, z - x).length_squared(), DVec2::new(w - y, z + x).length_squared());
    let pitch = atan2(2.0 * (w * y - x * z), (up * down).sqrt()).to_degrees();
    let (minus, plus) = (atan2(z - x, w + y).to_degrees(), atan2(z + x, w - y).to_degrees());
    let half_difference = if up < 1e-18 { (last.z - last.x) / 2.0 } else { minus };
    let half_sum = if down < 1e-18 { (last.z + last.x) / 2.0 } else { plus };
    let first = DVec3::new(half_sum - half_difference, pitch, half_sum + half_difference);
    let near = |triple: DVec3| triple + (last - triple).map(|by| round(by / 360.0) * 360.0);
    // The other triple for a rotation is always more than 180 degrees from the first.
    let nearest = if first.distance_squared(last) <= 90.0 * 90.0 {
        first
    } else {
        let second = near(DVec3::new(first.x + 180.0, 180.0 - first.y, first.z + 180.0));
        let first = near(first);
        if first.distance_squared(last) <= second.distance_squared(last) { first } else { second }
    };
    nearest.map(|angle| if angle.abs() < 1e-6 { 0.0 } else { angle }).as_vec3()
}

/// Degrees turned about the bone, whole turns included.
pub(crate) fn total_twist(triple: Vec3) -> f64 {
    Triple::new(triple).twist
}

/// A bound on how far [`total_twist`] is from the triple's X.
#[inline]
pub(crate) fn twist_spread(triple: Vec3) -> f64 {
    // The difference is 2 atan(tan(y / 2) tan(z / 2)).
    let spread = f64::from(triple.y.abs() + triple.z.abs()) / 2.0;
    if spread <= 90.0 { spread } else { 180.0 }
}

/// The part of a rotation that is about a unit axis, in degrees from -180 to 180.
#[inline(always)]
pub(crate) fn twist_about(rotation: DQuat, axis: DVec3) -> f64 {
    let rotation = short_way(rotation);
    2.0 * atan2(rotation.xyz().dot(axis), rotation.w).to_degrees()
}

#[inline(always)]
fn clear_twist(rotation: DQuat) -> Option<f64> {
    (rotation.w * rotation.w + rotation.x * rotation.x > CLEAR_TWIST)
        .then(|| twist_about(rotation, DVec3::X))
}

fn short_way(rotation: DQuat) -> DQuat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// Radians, from 0 to pi.
pub(crate) fn angle_of(rotation: DQuat) -> f64 {
    2.0 * atan2(rotation.xyz().length(), rotation.w.abs())
}

/// Whether its angle is above [`SAME_ROTATION`].
#[inline]
pub(crate) fn is_a_turn(rotation: DQuat) -> bool {
    rotation.xyz().length_squared() > (rotation.w * (SAME_ROTATION / 2.0)).powi(2)
}

/// At length 1. One that only rounding has taken from there needs no root: Newton's step will do.
#[inline]
pub(crate) fn unit(rotation: DQuat) -> DQuat {
    let squared = rotation.length_squared();
    if (squared - 1.0).abs() < 1e-6 {
        rotation * (1.5 - 0.5 * squared)
    } else {
        rotation.normalize()
    }
}

/// About a unit axis, in radians.
#[inline(always)]
pub(crate) fn from_axis_angle(axis: DVec3, angle: f64) -> DQuat {
    let (sin, cos) = sin_cos(angle / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}

pub(crate) fn from_scaled_axis(scaled_axis: DVec3) -> DQuat {
    let (axis, angle) = scaled_axis.normalize_and_length();
    from_axis_angle(axis, angle)
}

/// The axis times the angle in radians, the short way round.
pub(crate) fn scaled_axis(rotation: DQuat) -> DVec3 {
    short_way(rotation).xyz().normalize_or_zero() * angle_of(rotation)
}

pub(crate) fn slerp(from: DQuat, to: DQuat, fraction: f64) -> DQuat {
    let change = short_way(from.inverse() * to);
    let (axis, sin) = change.xyz().normalize_and_length();
    from * from_axis_angle(axis, 2.0 * atan2(sin, change.w) * fraction)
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
    use super::*;

    #[test]
    fn a_triple_gives_its_rotation_back_even_at_gimbal_lock() {
        for y in [-170.0, -90.0, -89.999, -30.0, 0.0, 45.0, 90.0, 135.0] {
            for (x, z) in [(0.0, 0.0), (25.0, -160.0), (400.0, 70.0), (-179.0, 181.0)] {
                let triple = Vec3::new(x, y, z);
                let found = nearest_triple(from_euler(triple), triple + 1.0);
                assert!(angle_of(from_euler(found).inverse() * from_euler(triple)) < 1e-6);
                assert!(found.abs_diff_eq(triple, 1.001), "{triple} came back as {found}");
            }
        }
    }

    #[test]
    fn the_short_cut_never_passes_over_a_whole_turn() {
        let angles = || (-8..=8).map(|step| step as f32 * 23.0);
        for (y, z) in angles().flat_map(|y| angles().map(move |z| (y, z))) {
            for (twist, more) in angles().flat_map(|a| angles().map(move |b| (a, b))) {
                let (triple, twist) = (Vec3::new(10.0, y, z), f64::from(twist));
                let moved = from_euler(Vec3::new(more, 20.0, -30.0));
                let wanted = Some(twist + twist_about(moved, DVec3::X));
                assert_eq!(with_twist_of(triple, twist, moved), with_twist_near(triple, wanted));
            }
        }
    }

    #[test]
    fn only_a_spin_adds_whole_turns() {
        let turn = DQuat::from_rotation_x(350f64.to_radians());
        assert!((to_euler(turn, Vec3::ZERO, Some(350.0)).x - 350.0).abs() < 1e-4);
        assert!((to_euler(turn, Vec3::ZERO, None).x + 10.0).abs() < 1e-4);
        let turns_between = |from, to| Triple::new(from).turns_to(&Triple::new(to));
        assert_eq!(turns_between(Vec3::ZERO, Vec3::new(350.0, 20.0, 0.0)), 1.0);
        assert_eq!(turns_between(Vec3::new(0.0, 85.0, 0.0), Vec3::new(170.0, 88.0, 170.0)), 0.0);
    }
}
