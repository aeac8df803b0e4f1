//! How far each body may rotate against its parent.

use flexor::anatomy::{BodyPart, CLEARLY_BENT_DEGREES, Place, Role, limit_axis};
use flexor::ik::{HumanoidLimits, Limits};
use flexor::ragdoll::Posture;
use flexor::{Bone, Error, Skeleton, Transform, Vec3};

use super::layout::{LimbBodies, PlannedBody, RagdollLayout};

/// How far an animal's leg folds at one joint, from straight.
const FULL_FOLD_DEGREES: f32 = 130.0;

/// For each body: a person's limits where they fit, and otherwise an animal's.
pub(super) fn by_body(layout: &RagdollLayout<'_>) -> Vec<Limits> {
    let mut limits: Vec<Limits> =
        layout.bodies.iter().map(|body| ball_joint(layout, body)).collect();
    for limb in &layout.limbs {
        // Every joint of a limb but its first and its wrist or ankle is a hinge.
        let hinged =
            limb.bodies.start + 1..limb.bodies.end.saturating_sub(limb.has_end_bone().into());
        hinged.for_each(|body| limits[body] = hinge_joint(layout, limb, body));
    }
    if layout.posture == Posture::Upright {
        // A figure that they cannot be fitted to keeps an animal's.
        for (body, human) in humanoid_limits(layout).unwrap_or_default() {
            limits[body.index()] = human;
        }
    }
    limits
}

fn direction_of(body: &PlannedBody) -> Vec3 {
    (body.end - body.start).normalize_or(Vec3::Y)
}

fn ball_joint(layout: &RagdollLayout<'_>, body: &PlannedBody) -> Limits {
    let limits = |swing_degrees: f32, twist_degrees: f32| {
        let twist = twist_degrees.to_radians();
        Limits::cone(swing_degrees.to_radians())
            .with_twist(-twist, twist)
            .with_bone_direction(direction_of(body))
    };
    // A spine or a neck has one range, which its bodies share.
    let count = layout.bodies.iter().filter(|other| other.role == body.role).count() as f32;
    match body.role {
        Role::Hips | Role::Spine => limits(45.0 / count.max(2.0), 30.0 / count.max(2.0)),
        Role::Neck => limits(55.0 / count, 30.0 / count),
        Role::Head => limits(35.0, 25.0),
        Role::Tail => limits(40.0, 10.0),
        _ if body.is_hand_or_foot => limits(35.0, 10.0),
        _ => limits(50.0, 15.0),
    }
}

/// A hinge from straight to a full fold. Its axis is fitted to the two bodies, which may each span
/// several joints, and the anatomy decides which way it bends.
fn hinge_joint(layout: &RagdollLayout<'_>, limb: &LimbBodies<'_>, body: usize) -> Limits {
    let upper = direction_of(&layout.bodies[body - 1]);
    let lower = direction_of(&layout.bodies[body]);
    let part = limb.component.part();
    let has_elbow = part.role == Role::Arm || part.place == Some(Place::Fore);
    let usual_bend = if has_elbow { layout.forward } else { -layout.forward };
    let first_bend = limb.component.bends_toward.unwrap_or(usual_bend);
    let bends_toward = if (body - limb.bodies.start) % 2 == 1 { first_bend } else { -first_bend };

    // Its length is the sine of the bend at rest.
    let rest_axis = upper.cross(lower);
    let is_clearly_bent = rest_axis.length() > (CLEARLY_BENT_DEGREES as f32).to_radians().sin();
    let axis = if is_clearly_bent { rest_axis } else { upper.cross(bends_toward) };
    let axis = axis.reject_from_normalized(lower).normalize_or(lower.any_orthonormal_vector());
    let axis = limit_axis(axis, limb.hinge_of(layout.bodies[body].bone));

    // Limits are measured from rest, which they must include.
    let rest_bend = axis.dot(rest_axis).atan2(upper.dot(lower));
    let to_straight = (-rest_bend).min(0.0);
    let to_folded = (FULL_FOLD_DEGREES.to_radians() - rest_bend).max(0.0);
    Limits::hinge(axis, to_straight, to_folded).with_bone_direction(lower)
}

/// Limits are in model space, so they can be fitted to a skeleton of the bodies alone, in which every
/// hand and foot hangs from its limb. That skeleton's bones are the bodies' indices.
fn humanoid_limits(layout: &RagdollLayout<'_>) -> Result<Vec<(Bone, Limits)>, Error> {
    let bodies = &layout.bodies;
    let parents: Vec<Option<usize>> = bodies.iter().map(|body| body.parent).collect();
    let offset = |body: &PlannedBody| {
        body.start - body.parent.map_or(Vec3::ZERO, |parent| bodies[parent].start)
    };
    let rest: Vec<Transform> = bodies.iter().map(offset).map(Transform::at).collect();
    let skeleton = Skeleton::new(&parents, &rest)?;
    let with_roles = |roles: &[Role]| -> Vec<Bone> {
        skeleton.bones().filter(|body| roles.contains(&bodies[body.index()].role)).collect()
    };

    let mut limits = HumanoidLimits::new(&skeleton, layout.forward, layout.up);
    let spine = with_roles(&[Role::Spine]);
    if !spine.is_empty() {
        limits = limits.spine(&spine);
    }
    let neck = with_roles(&[Role::Neck, Role::Head]);
    if !neck.is_empty() {
        limits = limits.neck(&neck);
    }
    for limb in layout.limbs.iter().filter(|limb| limb.bodies.len() == 3 && limb.has_end_bone()) {
        let bones = [0, 1, 2].map(|joint| Bone::new(limb.bodies.start + joint));
        if let Some(hinge) = limb.hinge_of(bodies[bones[1].index()].bone) {
            limits = limits.with_hinge(bones[1], hinge);
        }
        // Only the main pair of each is a person's.
        let part = limb.component.part().with_side(None);
        if part == BodyPart::new(Role::Arm) {
            limits = limits.arm(bones);
        } else if part == BodyPart::new(Role::Leg) {
            limits = limits.leg(bones);
        }
    }
    limits.build()
}
