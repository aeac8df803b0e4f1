//! Choosing and averaging: the best of some items, the mean of some points, the nearest axis.

use flexor::Vec3;

/// The item that scores highest: the first, of equals. A score of NaN rules an item out.
pub(super) fn best<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    let mut leader: Option<(f32, T)> = None;
    for item in items {
        let own = score(&item);
        if !own.is_nan() && leader.as_ref().is_none_or(|(top, _)| own.total_cmp(top).is_gt()) {
            leader = Some((own, item));
        }
    }
    leader.map(|(_, item)| item)
}

pub(super) fn mean(points: impl IntoIterator<Item = Vec3>) -> Option<Vec3> {
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    for point in points {
        sum += point;
        count += 1.0;
    }
    (count > 0.0).then(|| sum / count)
}

/// The nearest scene axis if that is within so many degrees, else the unit direction itself.
pub(super) fn snapped(direction: Vec3, degrees: f32) -> Vec3 {
    let axes = [Vec3::Y, Vec3::Z, Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z, Vec3::NEG_X];
    let nearest = best(axes, |axis| axis.dot(direction));
    nearest.filter(|axis| axis.dot(direction) >= degrees.to_radians().cos()).unwrap_or(direction)
}

/// Whether a unit direction is exactly along a scene axis.
pub(super) fn is_scene_axis(direction: Vec3) -> bool {
    direction.abs().max_element() == 1.0
}
