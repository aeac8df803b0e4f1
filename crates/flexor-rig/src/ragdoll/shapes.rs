//! Boxes and capsules round the skin.

use flexor::anatomy::Role;
use flexor::glam::Mat3;
use flexor::ragdoll::{Posture, RagdollDescription, Shape};
use flexor::sort::CompactSort;
use flexor::{Quat, Vec3};

use super::layout::{PlannedBody, RagdollLayout};
use super::skin::SkinPatch;

/// The share of the skin's area that may lie beyond each face of a box: ears, buckles and the like.
const OUTLYING_SHARE: f32 = 0.02;

/// With fewer vertices than this, the bones are a better guide than the skin.
const MIN_VERTICES: usize = 4;

/// No shape is thinner than twice this share of the longest limb.
const MIN_HALF_SIZE: f32 = 0.02;

/// A box at any angle.
#[derive(Clone, Copy)]
struct OrientedBox {
    /// From the box's axes to model space. X runs along its body.
    axes: Mat3,
    /// Its lowest and highest corner, in those axes and from the model's origin.
    low: Vec3,
    high: Vec3,
}

impl OrientedBox {
    fn volume(&self) -> f32 {
        (self.high - self.low).element_product()
    }
}

/// The trunk, hands and feet are boxes, which lie still on a floor. The rest are capsules.
pub(super) fn fit(layout: &RagdollLayout<'_>, body: &PlannedBody, skin: &[SkinPatch]) -> Shape {
    let mut bounds =
        tightest_box(layout, body, skin).unwrap_or_else(|| box_from_bones(layout, body));
    // A coarse mesh may have no vertex along most of a bone, so the box is made to reach both joints.
    if body.role != Role::Head && !body.is_hand_or_foot {
        for joint in [body.start, body.end] {
            let along = joint.dot(bounds.axes.x_axis);
            bounds.low.x = bounds.low.x.min(along);
            bounds.high.x = bounds.high.x.max(along);
        }
    }
    let center = bounds.axes * bounds.low.midpoint(bounds.high);
    let half_size =
        ((bounds.high - bounds.low) / 2.0).max(Vec3::splat(MIN_HALF_SIZE * layout.size));
    if body.is_trunk() || body.is_hand_or_foot {
        return Shape::cuboid(center, Quat::from_mat3(&bounds.axes).normalize(), half_size);
    }

    // A head is long from chin to crown on a person, but from nose to nape on a horse.
    let long_axis = if body.role == Role::Head { half_size.max_position() } else { 0 };
    let radius = (half_size.element_sum() - half_size[long_axis]) / 2.0;
    let half_segment = (half_size[long_axis] - radius).max(0.05 * radius);
    let to_end = bounds.axes.col(long_axis) * half_segment;
    Shape::capsule(center - to_end, center + to_end, radius)
}

/// The way a body points. One of no length goes on the way that its parent came.
fn direction_of(layout: &RagdollLayout<'_>, body: &PlannedBody) -> Vec3 {
    let span = body.end - body.start;
    let own = span.try_normalize().filter(|_| span.length() > 0.01 * layout.size);
    let from_parent = || (body.start - layout.bodies[body.parent?].start).try_normalize();
    own.or_else(from_parent).unwrap_or(layout.up)
}

/// Axes whose X is `along`, and whose Y is as near to `side` as it can be.
fn axes_along(along: Vec3, side: Vec3) -> Mat3 {
    let side = side.reject_from_normalized(along);
    let side = if side.length() > 0.1 { side.normalize() } else { along.any_orthonormal_vector() };
    Mat3::from_cols(along, side, along.cross(side))
}

/// The orientations that are worth trying for a body's box.
fn candidate_axes(layout: &RagdollLayout<'_>, body: &PlannedBody) -> Vec<Mat3> {
    let along = direction_of(layout, body);
    let left = layout.left();
    let spine_axis = if layout.posture == Posture::Upright { layout.up } else { layout.forward };
    let square_to_figure = axes_along(spine_axis, left);
    // A box is the same again after a quarter turn, so six steps of 15 degrees try every angle.
    let steps = |axes: Mat3, rotation: fn(f32) -> Mat3| {
        (0..6_u8).map(move |step| axes * rotation((15.0 * f32::from(step)).to_radians()))
    };
    if body.is_trunk() {
        vec![square_to_figure, axes_along(along, left)]
    } else if body.role == Role::Head {
        steps(square_to_figure, Mat3::from_rotation_y).collect()
    } else if body.is_hand_or_foot {
        // A hand lies along its own bones or along the forearm, and a foot lies on the floor.
        let forearm =
            body.parent.map_or(along, |parent| direction_of(layout, &layout.bodies[parent]));
        let starts = [
            axes_along(along, layout.forward),
            axes_along(forearm, layout.forward),
            axes_along(layout.up, left),
        ];
        starts.into_iter().flat_map(|axes| steps(axes, Mat3::from_rotation_x)).collect()
    } else {
        vec![axes_along(along, left)]
    }
}

/// The smallest box round a body's skin, if it has enough skin to go by.
fn tightest_box(
    layout: &RagdollLayout<'_>,
    body: &PlannedBody,
    skin: &[SkinPatch],
) -> Option<OrientedBox> {
    if skin.len() < MIN_VERTICES {
        return None;
    }
    let boxes = candidate_axes(layout, body).into_iter().map(|axes| box_around(skin, axes));
    boxes.min_by(|a, b| a.volume().total_cmp(&b.volume()))
}

/// The box with these axes that leaves [`OUTLYING_SHARE`] of the skin beyond each face.
fn box_around(skin: &[SkinPatch], axes: Mat3) -> OrientedBox {
    let outlying_area = OUTLYING_SHARE * skin.iter().map(|patch| patch.area).sum::<f32>();
    // Goes inward through pairs of coordinate and area, until that much area has been passed.
    let face = |inward: &mut dyn Iterator<Item = &(f32, f32)>| {
        let mut passed = 0.0;
        for &(coordinate, area) in inward {
            passed += area;
            if passed >= outlying_area {
                return coordinate;
            }
        }
        0.0
    };
    let mut bounds = OrientedBox { axes, low: Vec3::ZERO, high: Vec3::ZERO };
    for axis in 0..3 {
        let mut sorted: Vec<(f32, f32)> =
            skin.iter().map(|patch| (patch.position.dot(axes.col(axis)), patch.area)).collect();
        sorted.order_by(|(a, _), (b, _)| a.total_cmp(b));
        bounds.low[axis] = face(&mut sorted.iter());
        bounds.high[axis] = face(&mut sorted.iter().rev());
    }
    bounds
}

/// A box of the usual build, for a body with no skin.
fn box_from_bones(layout: &RagdollLayout<'_>, body: &PlannedBody) -> OrientedBox {
    // Sizes are shares of the longest limb.
    let sized = |min_length: f32, half_width: f32, half_depth: f32| {
        let axes = axes_along(direction_of(layout, body), layout.left());
        let length = body.start.distance(body.end).max(min_length * layout.size);
        let start = axes.transpose() * body.start;
        let girth = Vec3::new(0.0, half_width, half_depth) * layout.size;
        OrientedBox { axes, low: start - girth, high: start + girth + Vec3::X * length }
    };
    let is_forearm_or_shin =
        layout.bodies.iter().any(|other| other.is_hand_or_foot && other.start == body.end);
    match body.role {
        Role::Hips | Role::Spine => sized(0.1, 0.17, 0.12),
        Role::Head => sized(0.26, 0.1, 0.11),
        Role::Neck => sized(0.0, 0.07, 0.07),
        Role::Tail => sized(0.0, 0.035, 0.035),
        _ if body.is_hand_or_foot => sized(0.15, 0.045, 0.03),
        _ if is_forearm_or_shin => sized(0.0, 0.05, 0.05),
        _ => sized(0.0, 0.065, 0.065),
    }
}

/// Marks bodies that overlap at rest, so that no engine pushes them apart.
pub(super) fn ignore_overlaps(ragdoll: &mut RagdollDescription) {
    for index in 0..ragdoll.bodies.len() {
        let body = &ragdoll.bodies[index];
        let others = ragdoll.bodies.iter().filter(|other| other.bone != body.bone);
        let touching = others.filter(|other| overlap(&body.shapes[0], &other.shapes[0]));
        ragdoll.bodies[index].ignored = touching.map(|other| other.bone).collect();
    }
}

/// Two convex shapes are apart if there is a direction along which they leave a gap: a separating
/// axis. This looks for one by hill climbing.
fn overlap(a: &Shape, b: &Shape) -> bool {
    // Stepping aside at the golden angle from the last try soon covers every side.
    const GOLDEN_ANGLE: f32 = 2.4;
    const STEP_DECAY: f32 = 0.96;
    const TRIES: u8 = 96;
    let gap = |direction: Vec3| -a.reach(direction) - b.reach(-direction);
    let mut best = (b.center() - a.center()).normalize_or(Vec3::X);
    for index in 0..TRIES {
        if gap(best) > 0.0 {
            return false;
        }
        let about_best = Quat::from_axis_angle(best, GOLDEN_ANGLE * f32::from(index));
        let aside = about_best * best.any_orthonormal_vector();
        let tried = (best + aside * STEP_DECAY.powi(index.into())).normalize();
        if gap(tried) > gap(best) {
            best = tried;
        }
    }
    true
}
