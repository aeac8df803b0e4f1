//! Keeps an animal's leg from folding through itself, or backward, when it takes another's motion.
//!
//! Such a leg turns from its own rest pose. A dog's hock rests more bent than a horse's, so the turn
//! that nearly shuts the horse's would take the dog's through shut, and the turn that straightens the
//! dog's would take the horse's past straight. Vectors are in the scene.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use flexor::glam::DVec3;

use super::puppet::{PuppetLimb, rotate_to};
use crate::rotation::from_axis_angle;
use crate::scene::ScenePose;

/// A bend up to the first of these is left alone. A deeper one eases toward the second.
const FREE_BEND: f64 = 135.0 * PI / 180.0;
const MAX_BEND: f64 = 165.0 * PI / 180.0;
/// A joint straightens no further than this, unless it rests straighter.
const MIN_BEND: f64 = 3.0 * PI / 180.0;
/// A leg stays open by this share of the way from shut to straight,
const MIN_OPENING: f64 = 0.25;
/// unless that is more than this share of its span at rest.
const MIN_SHARE_OF_REST: f64 = 0.9;

/// The nearest that a leg's end may be asked to come to its hip. Any nearer, a joint would shut, and
/// the leg would whip round as the end went by.
pub(super) fn min_span(leg: &PuppetLimb) -> f64 {
    // With every joint shut, the segments go down and back up in turn.
    let shut = leg.segments.iter().fold(0.0, |sum, segment| segment.length() - sum).abs();
    let nearest = shut + MIN_OPENING * (leg.length() - shut);
    nearest.min(MIN_SHARE_OF_REST * leg.span().length())
}

/// The same for a person's leg, which may fold until its knee is nearly shut.
pub(super) fn min_span_of_person(leg: &PuppetLimb) -> f64 {
    let [thigh, shin] = [0, 1].map(|segment| leg.segments[segment].length());
    // The law of cosines.
    (thigh * thigh + shin * shin + 2.0 * thigh * shin * MAX_BEND.cos()).sqrt()
}

/// Makes each inner joint of a leg a pure hinge, within those bends. In a leg that is nearly straight,
/// a little sideways bend would have the solver fold it sideways.
pub(super) fn limit_bends(leg: &PuppetLimb, pose: &mut ScenePose) {
    let rotations: Vec<_> = leg.joints.iter().map(|&joint| pose.get(joint).rotation).collect();
    let mut rotation = rotations[0];
    for joint in 1..leg.segments.len() {
        let [upper, lower] = [joint - 1, joint].map(|at| rotations[at] * leg.segments[at]);
        let bend = bend_about(rotations[joint - 1] * leg.hinges[joint], upper, lower);
        let rest_bend = bend_about(leg.hinges[joint], leg.segments[joint - 1], leg.segments[joint]);
        let room = MAX_BEND - FREE_BEND;
        let allowed = if bend > FREE_BEND {
            FREE_BEND + room * ((bend - FREE_BEND) / room).tanh()
        } else {
            bend.max(rest_bend.min(MIN_BEND))
        };
        rotation *= from_axis_angle(leg.hinges[joint], allowed - rest_bend);
        rotate_to(pose, leg.joints[joint], rotation);
    }
}

/// The radians from one segment to the next about a hinge. No leg bends backward by a right angle, so
/// such a joint has gone through shut, and its bend is over half a turn.
fn bend_about(hinge: DVec3, upper: DVec3, lower: DVec3) -> f64 {
    let upper = upper.reject_from_normalized(hinge);
    let lower = lower.reject_from_normalized(hinge);
    let bend = hinge.dot(upper.cross(lower)).atan2(upper.dot(lower));
    if bend < -FRAC_PI_2 { bend + TAU } else { bend }
}
