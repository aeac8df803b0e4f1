//! The one rule for which way a limb's joints bend. The solvers, the rig and ragdolls all use it.
//!
//! A rest pose is good evidence only where it is clearly bent. Modellers leave knees a few degrees
//! backward or sideways, so a slight bend counts only if it agrees with what is expected of the limb.

use glam::{DVec3, Vec3};

use super::part::{BodyPart, Role};

/// A rest bend of no more than this says nothing of which way the joint bends.
pub const STRAIGHT_DEGREES: f64 = 2.0;
/// A rest bend of more than this is believed, whatever is expected of the limb.
pub const CLEARLY_BENT_DEGREES: f64 = 15.0;
/// Two hinge axes agree if the cosine between them is above this: about 45 degrees.
const AGREEING: f64 = 0.7;
/// A segment hangs if its cosine with straight down is above this.
const HANGING: f64 = 0.7;
/// A segment is held out ahead or behind if its cosine with that direction is above this.
const HELD_OUT: f64 = 0.9;

/// How one joint between two segments bends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RestHinge {
    /// The unit axis about which a right-handed rotation bends the joint.
    pub axis: DVec3,
    /// The angle between the two segments at rest.
    pub rest_degrees: f64,
    /// Whether the axis is that of the bend at rest, and not the expected one.
    pub follows_rest: bool,
}

/// The hinge of each joint between these segments, which are vectors from joint to joint at rest.
///
/// `expected_bend` is the way that the end is expected to move as the first joint bends. Each later
/// joint is expected to bend against the one above it, since legs zigzag.
pub fn rest_hinges(segments: &[DVec3], expected_bend: DVec3) -> Vec<RestHinge> {
    let mut hinges: Vec<RestHinge> = Vec::new();
    for pair in segments.windows(2) {
        let along = pair[0].normalize();
        let rest_degrees = pair[0].angle_between(pair[1]).to_degrees();
        let rest_axis = pair[0].cross(pair[1]).normalize_or_zero();

        let expected_axis = hinges.last().map_or(along.cross(expected_bend), |above| -above.axis);
        let expected_axis = expected_axis.reject_from_normalized(along).try_normalize();
        let expected_axis = expected_axis.unwrap_or_else(|| along.any_orthonormal_vector());

        let is_clear = rest_degrees > CLEARLY_BENT_DEGREES;
        let is_slight_but_expected = hinges.is_empty()
            && rest_degrees > STRAIGHT_DEGREES
            && rest_axis.dot(expected_axis) > AGREEING;
        let follows_rest = rest_axis != DVec3::ZERO && (is_clear || is_slight_but_expected);
        let axis = if follows_rest { rest_axis } else { expected_axis };
        hinges.push(RestHinge { axis, rest_degrees, follows_rest });
    }
    hinges
}

/// The axis of a joint's limits: the one that was `fitted` to its segments, unless that would bend it
/// another way than its `hinge` in the anatomy does. Both are unit vectors.
pub fn limit_axis(fitted: Vec3, hinge: Option<Vec3>) -> Vec3 {
    hinge.filter(|hinge| f64::from(hinge.dot(fitted)) < AGREEING).unwrap_or(fitted)
}

/// The way that a limb's end usually moves as its first joint bends: back under a knee, and forward
/// from an elbow. A limb of no known role has a knee if it hangs down.
pub fn usual_bend(part: BodyPart, first_segment: DVec3, up: DVec3, forward: DVec3) -> DVec3 {
    let along = first_segment.normalize_or_zero();
    let has_knee = match part.role {
        Role::Arm | Role::Leg => part.is_leg_on_hips(),
        _ => along.dot(up) < -HANGING,
    };
    // A limb that is held out ahead has been rotated by a quarter turn, and its bend with it.
    let ahead = along.dot(forward);
    let elbow_bend = if ahead.abs() > HELD_OUT { up * ahead.signum() } else { forward };
    if has_knee { -elbow_bend } else { elbow_bend }
}
