//! Euler channels: degrees about a joint's own X, then Y, then Z. X runs along the bone and may hold
//! whole turns.

use flexor::Vec3;
use flexor::glam::{DMat3, DQuat, DVec3};

/// Rotations nearer than this many radians are the same, as far as `f32` channels can tell.
pub(crate) const SAME_ROTATION: f64 = 5e-7;

/// Past 150 degrees of swing there is no telling twist from swing. This is cos²(75 degrees).
const CLEAR_TWIST: f64 = 0.067;

pub(crate) fn from_euler(degrees: Vec3) -> DQuat {
    if degrees == Vec3::ZERO {
        return DQuat::IDENTITY;
    }
    let [x, y, z] = degrees.as_dvec3().to_array().map(f64::to_radians);
    DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x)
}

/// The triple for `rotation` that is nearest to `last`. With `spin`, it has turned about the bone by
/// about that many degrees since `last`; without, it gets there the short way.
pub(crate) fn to_euler(rotation: DQuat, last: Vec3, spin: Option<f64>) -> Vec3 {
    let change = from_euler(last).inverse() * rotation;
    if spin.is_none() && angle_of(change) <= SAME_ROTATION {
        return last;
    }
    let twist = spin.or_else(|| clear_twist(change));
    with_twist_near(nearest_triple(rotation, last), twist.map(|by| total_twist(last) + by))
}

/// The triple with whole turns added to X, so that its total twist is nearest to `twist`.
pub(crate) fn with_twist_near(triple: Vec3, twist: Option<f64>) -> Vec3 {
    match twist {
        Some(twist) if clear_twist(from_euler(triple)).is_some() => {
            triple + Vec3::X * (360.0 * ((twist - total_twist(triple)) / 360.0).round()) as f32
        }
        _ => triple,
    }
}

pub(crate) fn nearest_triple(rotation: DQuat, last: Vec3) -> Vec3 {
    // These half-angle sums stay accurate at gimbal lock, where one of them is free.
    let DQuat { x, y, z, w } = rotation;
    let last = last.as_dvec3();
    let (up, down) = ((w + y).hypot(z - x), (w - y).hypot(z + x));
    let half_difference = if up < 1e-9 { (last.z - last.x) / 2.0 } else { degrees(z - x, w + y) };
    let half_sum = if down < 1e-9 { (last.z + last.x) / 2.0 } else { degrees(z + x, w - y) };
    let pitch = 2.0 * degrees(up, down) - 90.0;
    let first = DVec3::new(half_sum - half_difference, pitch, half_sum + half_difference);
    let second = DVec3::new(first.x + 180.0, 180.0 - first.y, first.z + 180.0);
    let [first, second] =
        [first, second].map(|triple| triple + ((last - triple) / 360.0).round() * 360.0);
    let nearest = if first.distance(last) <= second.distance(last) { first } else { second };
    nearest.map(|angle| if angle.abs() < 1e-6 { 0.0 } else { angle }).as_vec3()
}

fn degrees(y: f64, x: f64) -> f64 {
    y.atan2(x).to_degrees()
}

/// Degrees turned about the bone, whole turns included.
pub(crate) fn total_twist(triple: Vec3) -> f64 {
    f64::from(triple.x) + twist_about(from_euler(triple.with_x(0.0)), DVec3::X)
}

/// How many whole turns about the bone lie between two triples, beyond the short way round.
pub(crate) fn turns_between(from: Vec3, to: Vec3) -> f64 {
    let (start, finish) = (from_euler(from), from_euler(to));
    match [start, finish, start.inverse() * finish].map(clear_twist) {
        [Some(_), Some(_), Some(short)] => {
            ((total_twist(to) - total_twist(from) - short) / 360.0).round()
        }
        _ => 0.0,
    }
}

/// The part of a rotation that is about a unit axis, in degrees from -180 to 180.
pub(crate) fn twist_about(rotation: DQuat, axis: DVec3) -> f64 {
    let rotation = short_way(rotation);
    2.0 * degrees(rotation.xyz().dot(axis), rotation.w)
}

fn clear_twist(rotation: DQuat) -> Option<f64> {
    (rotation.w * rotation.w + rotation.x * rotation.x > CLEAR_TWIST)
        .then(|| twist_about(rotation, DVec3::X))
}

fn short_way(rotation: DQuat) -> DQuat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// Radians, from 0 to pi.
pub(crate) fn angle_of(rotation: DQuat) -> f64 {
    2.0 * rotation.xyz().length().atan2(rotation.w.abs())
}

/// The axis times the angle in radians, the short way round.
pub(crate) fn scaled_axis(rotation: DQuat) -> DVec3 {
    short_way(rotation).xyz().normalize_or_zero() * angle_of(rotation)
}

pub(crate) fn slerp(from: DQuat, to: DQuat, fraction: f64) -> DQuat {
    from * DQuat::from_scaled_axis(scaled_axis(from.inverse() * to) * fraction)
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
    fn only_a_spin_adds_whole_turns() {
        let turn = DQuat::from_rotation_x(350f64.to_radians());
        assert!((to_euler(turn, Vec3::ZERO, Some(350.0)).x - 350.0).abs() < 1e-4);
        assert!((to_euler(turn, Vec3::ZERO, None).x + 10.0).abs() < 1e-4);
        assert_eq!(turns_between(Vec3::ZERO, Vec3::new(350.0, 20.0, 0.0)), 1.0);
        assert_eq!(turns_between(Vec3::new(0.0, 85.0, 0.0), Vec3::new(170.0, 88.0, 170.0)), 0.0);
    }
}
