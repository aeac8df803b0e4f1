//! How far each segment may turn.

use flexor::ik::{HumanoidLimits, Limits};
use flexor::ragdoll::Posture;
use flexor::{Bone, Error, Skeleton, Transform, Vec3};

use super::segments::{Figure, Limb, Role, Segment};

/// A joint that rests bent by more degrees than this shows which way it folds.
const CLEAR_BEND: f32 = 12.0;

/// How far an animal's leg folds at one joint, from straight, in degrees.
const FULL_FOLD: f32 = 130.0;

/// For each segment: a person's limits where they fit, and otherwise an animal's.
pub(super) fn of(figure: &Figure<'_>) -> Vec<Limits> {
    let mut limits: Vec<Limits> =
        figure.segments.iter().map(|segment| ball(figure, segment)).collect();
    for limb in &figure.limbs {
        let between = limb.segments.start + 1..limb.segments.end.saturating_sub(1);
        between.for_each(|index| limits[index] = hinge(figure, limb, index));
    }
    if figure.posture == Posture::Upright {
        // A figure that they cannot be fitted to keeps an animal's.
        for (segment, human) in humanoid(figure).unwrap_or_default() {
            limits[segment.index()] = human;
        }
    }
    limits
}

fn along(segment: &Segment) -> Vec3 {
    (segment.end - segment.start).normalize_or(Vec3::Y)
}

fn ball(figure: &Figure<'_>, segment: &Segment) -> Limits {
    let alike = figure.segments.iter().filter(|other| other.role == segment.role).count() as f32;
    let (cone, twist): (f32, f32) = match segment.role {
        Role::Hips | Role::Spine => (45.0 / alike.max(2.0), 30.0 / alike.max(2.0)),
        Role::Neck => (55.0 / alike, 30.0 / alike),
        Role::Head => (35.0, 25.0),
        Role::Tail => (40.0, 10.0),
        Role::Limb => (50.0, 15.0),
        Role::End => (35.0, 10.0),
    };
    let twist = twist.to_radians();
    Limits::cone(cone.to_radians()).with_twist(-twist, twist).with_bone_direction(along(segment))
}

/// A hinge that folds the way it rests bent. A straight leg folds back and forth in turn: a hind
/// leg's first joint backward, and a foreleg's or an arm's forward.
fn hinge(figure: &Figure<'_>, limb: &Limb, index: usize) -> Limits {
    let (upper, lower) = (along(&figure.segments[index - 1]), along(&figure.segments[index]));
    let first_way =
        if matches!(limb.stem.as_str(), "fore" | "arm") { figure.forward } else { -figure.forward };
    let first_way = limb.bends_toward.unwrap_or(first_way);
    let way = if (index - limb.segments.start) % 2 == 1 { first_way } else { -first_way };
    let resting = upper.cross(lower);
    let clear = resting.length() > CLEAR_BEND.to_radians().sin();
    let axis = if clear { resting } else { upper.cross(way) };
    let axis = axis.reject_from_normalized(lower).normalize_or(lower.any_orthonormal_vector());
    let bend = axis.dot(resting).atan2(upper.dot(lower));
    let (min, max) = (-bend, FULL_FOLD.to_radians() - bend);
    Limits::hinge(axis, min.min(0.0), max.max(0.0)).with_bone_direction(lower)
}

/// Limits are in model space, so they can be fitted to a skeleton of the segments alone, in which
/// every hand and foot hangs from its limb. Its bones are the segments' indices.
fn humanoid(figure: &Figure<'_>) -> Result<Vec<(Bone, Limits)>, Error> {
    let segments = &figure.segments;
    let parents: Vec<_> = segments.iter().map(|segment| segment.parent).collect();
    let offset = |segment: &Segment| {
        segment.start - segment.parent.map_or(Vec3::ZERO, |parent| segments[parent].start)
    };
    let rest: Vec<_> = segments.iter().map(offset).map(Transform::at).collect();
    let with = |roles: &[Role]| -> Vec<Bone> {
        (0..segments.len())
            .filter(|&index| roles.contains(&segments[index].role))
            .map(Bone::new)
            .collect()
    };
    let mut limits =
        HumanoidLimits::new(&Skeleton::new(&parents, &rest)?, figure.forward, figure.up);
    let (spine, neck) = (with(&[Role::Spine]), with(&[Role::Neck, Role::Head]));
    if !spine.is_empty() {
        limits = limits.spine(&spine);
    }
    if !neck.is_empty() {
        limits = limits.neck(&neck);
    }
    for limb in figure.limbs.iter().filter(|limb| limb.segments.len() == 3) {
        let bones = [0, 1, 2].map(|joint| Bone::new(limb.segments.start + joint));
        limits = match limb.stem.as_str() {
            "arm" => limits.arm(bones),
            "leg" => limits.leg(bones),
            _ => limits,
        };
    }
    limits.build()
}
