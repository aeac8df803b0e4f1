//! Which way joints bend, from the rest pose and from what the limb is.

use flexor::glam::DVec3;
use flexor::ik::kernel::HINGE_ZONE;

use super::RestFigure;

/// Below this many degrees a rest bend says nothing.
const STRAIGHT: f64 = 2.0;
/// Above this many degrees a rest bend is believed, whatever anatomy says.
const CLEARLY_BENT: f64 = 15.0;

/// What a limb is, going by its component's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Arm,
    Leg,
    Hind,
    Fore,
    Other,
}

impl Role {
    pub(super) fn of(name: &str) -> Self {
        let name = name.to_lowercase();
        let roles =
            [("arm", Self::Arm), ("hind", Self::Hind), ("fore", Self::Fore), ("leg", Self::Leg)];
        roles
            .into_iter()
            .find(|(word, _)| name.contains(word))
            .map_or(Self::Other, |(_, role)| role)
    }

    pub(super) fn stands(self) -> bool {
        matches!(self, Self::Leg | Self::Hind | Self::Fore)
    }

    /// The way the end goes as the first joint bends: knees point forward, and elbows back.
    pub(super) fn bends_toward(self, figure: &RestFigure, first_segment: DVec3) -> DVec3 {
        let hangs = first_segment.normalize_or_zero().dot(figure.up()) < -0.7;
        let (usual, when_held_out) = match self {
            Self::Leg | Self::Hind => (-figure.forward(), -figure.up()),
            Self::Other if hangs => (-figure.forward(), -figure.up()),
            Self::Arm | Self::Fore | Self::Other => (figure.forward(), figure.up()),
        };
        let ahead = first_segment.normalize_or_zero().dot(figure.forward());
        // A limb held out ahead has been turned a quarter, and its bend with it.
        if ahead.abs() > 0.9 { when_held_out * ahead.signum() } else { usual }
    }
}

/// The hinge of each joint between segments, and the limb's `hinge_zone`.
pub(super) fn limb_hinges(segments: &[DVec3], toward: DVec3) -> (Vec<DVec3>, f32) {
    let mut hinges: Vec<DVec3> = Vec::new();
    let mut zone = HINGE_ZONE;
    for pair in segments.windows(2) {
        let along = pair[0].normalize();
        let degrees = pair[0].angle_between(pair[1]).to_degrees();
        let at_rest = pair[0].cross(pair[1]).normalize_or_zero();
        // A leg zigzags: each joint bends against the one above it.
        let expected = hinges.last().map_or(along.cross(toward), |above| -*above);
        let expected = expected.reject_from_normalized(along).try_normalize();
        let expected = expected.unwrap_or_else(|| along.any_orthonormal_vector());
        let agrees = hinges.is_empty() && degrees > STRAIGHT && at_rest.dot(expected) > 0.7;
        if at_rest != DVec3::ZERO && (degrees > CLEARLY_BENT || agrees) {
            hinges.push(at_rest);
        } else {
            if hinges.is_empty() && degrees <= CLEARLY_BENT {
                // The rest pose's own kink is no sign of which way to bend.
                zone = zone.max(1.1 * (degrees / 2.0).to_radians().sin() as f32);
            }
            hinges.push(expected);
        }
    }
    (hinges, zone)
}

/// The axis that each segment of a chain curls about.
pub(super) fn chain_hinges(
    figure: &RestFigure,
    segments: &[DVec3],
    toward: Option<DVec3>,
) -> Vec<DVec3> {
    let along = segments.iter().sum::<DVec3>().normalize_or(figure.up());
    let lies_level = along.dot(figure.forward()).abs() > along.dot(figure.up()).abs()
        || along.dot(figure.left()).abs() > 0.7;
    let toward = toward.unwrap_or(if lies_level { -figure.up() } else { figure.forward() });
    vec![along.cross(toward).normalize_or(figure.left()); segments.len()]
}
