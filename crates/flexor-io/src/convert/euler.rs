//! Rotations as Euler angles that do not jump.

use flexor::glam::{DQuat, DVec3, EulerRot};

/// The axes of three rotations, in the order that they are applied. X is 0.
pub(super) type Order = [usize; 3];

/// Degrees about X, Y and Z that make a rotation. Of all such angles they are the nearest to `near`.
pub(super) fn degrees_near(rotation: DQuat, order: Order, near: DVec3) -> DVec3 {
    let sequence = match order {
        [0, 1, _] => EulerRot::XYZEx,
        [0, ..] => EulerRot::XZYEx,
        [1, 0, _] => EulerRot::YXZEx,
        [1, ..] => EulerRot::YZXEx,
        [_, 0, _] => EulerRot::ZXYEx,
        _ => EulerRot::ZYXEx,
    };
    let angles = <[f64; 3]>::from(rotation.normalize().to_euler(sequence));
    let [first, second, third] = angles.map(f64::to_degrees);
    // Each rotation has two triples, and each angle may also gain whole turns.
    let triples = [[first, second, third], [first + 180.0, 180.0 - second, third + 180.0]];
    let [one, other] = triples.map(|triple| {
        let mut degrees = DVec3::ZERO;
        for (axis, angle) in order.into_iter().zip(triple) {
            degrees[axis] = angle + 360.0 * ((near[axis] - angle) / 360.0).round();
        }
        degrees
    });
    if one.distance_squared(near) <= other.distance_squared(near) { one } else { other }
}

/// The rotation that these degrees about X, Y and Z make.
#[cfg(any(test, feature = "fbx"))]
pub(super) fn rotation(degrees: DVec3, order: Order) -> DQuat {
    let about = |axis: usize| DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians());
    about(order[2]) * about(order[1]) * about(order[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_follow_a_tumble_through_every_pole_and_whole_turn() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let mut last = DVec3::ZERO;
            for step in 0..400 {
                let expected = DVec3::new(1.7, -2.3, 3.1) * f64::from(step);
                last = degrees_near(rotation(expected, order), order, last);
                assert!(last.distance(expected) < 1e-6, "{order:?}: {last} for {expected}");
            }
        }
    }
}
