//! Boxes and capsules round the skin.

use flexor::glam::Mat3;
use flexor::ragdoll::{Posture, RagdollDescription, Shape};
use flexor::{Quat, Vec3};

use super::flesh::Patch;
use super::segments::{Figure, Role, Segment};

/// The part of the skin's area that may lie beyond each face of a box: ears, buckles and the like.
const OUTLYING: f32 = 0.02;

/// With fewer vertices than this, the bones are a better guide than the skin.
const FEWEST_VERTICES: usize = 4;

/// A box whose X axis runs along its segment.
#[derive(Clone, Copy)]
struct Fit {
    axes: Mat3,
    least: Vec3,
    greatest: Vec3,
}

/// The trunk, hands and feet are boxes, which lie still. The rest are capsules.
pub(super) fn fit(figure: &Figure<'_>, segment: &Segment, flesh: &[Patch]) -> Shape {
    let mut fit = if flesh.len() < FEWEST_VERTICES {
        from_bones(figure, segment)
    } else {
        let volume = |fit: &Fit| (fit.greatest - fit.least).element_product();
        let fits = frames(figure, segment).into_iter().map(|axes| around(flesh, axes));
        fits.min_by(|a, b| volume(a).total_cmp(&volume(b)))
            .unwrap_or_else(|| from_bones(figure, segment))
    };
    // A coarse mesh may have no vertex along most of a bone.
    if !matches!(segment.role, Role::Head | Role::End) {
        for joint in [segment.start, segment.end].map(|joint| joint.dot(fit.axes.x_axis)) {
            (fit.least.x, fit.greatest.x) = (fit.least.x.min(joint), fit.greatest.x.max(joint));
        }
    }
    let center = fit.axes * fit.least.midpoint(fit.greatest);
    let half_size = ((fit.greatest - fit.least) / 2.0).max(Vec3::splat(0.02 * figure.size));
    if matches!(segment.role, Role::Hips | Role::Spine | Role::End) {
        return Shape::cuboid(center, Quat::from_mat3(&fit.axes).normalize(), half_size);
    }
    let long = if segment.role == Role::Head { half_size.max_position() } else { 0 };
    let radius = (half_size.element_sum() - half_size[long]) / 2.0;
    let reach = fit.axes.col(long) * (half_size[long] - radius).max(0.05 * radius);
    Shape::capsule(center - reach, center + reach, radius)
}

fn direction(figure: &Figure<'_>, segment: &Segment) -> Vec3 {
    let onward = || {
        segment
            .parent
            .and_then(|parent| (segment.start - figure.segments[parent].start).try_normalize())
    };
    let along = segment.end - segment.start;
    along
        .try_normalize()
        .filter(|_| along.length() > 0.01 * figure.size)
        .or_else(onward)
        .unwrap_or(figure.up)
}

fn frame(along: Vec3, side: Vec3) -> Mat3 {
    let side = Some(side.reject_from_normalized(along)).filter(|side| side.length() > 0.1);
    let side = side.map_or(along.any_orthonormal_vector(), Vec3::normalize);
    Mat3::from_cols(along, side, along.cross(side))
}

/// The orientations that are worth trying.
fn frames(figure: &Figure<'_>, segment: &Segment) -> Vec<Mat3> {
    let (along, left) = (direction(figure, segment), figure.left());
    let upright = figure.posture == Posture::Upright;
    let level = frame(if upright { figure.up } else { figure.forward }, left);
    let turns = |axes: Mat3, turn: fn(f32) -> Mat3| {
        (0..6_u8).map(move |step| axes * turn((15.0 * f32::from(step)).to_radians()))
    };
    match segment.role {
        Role::Hips | Role::Spine => vec![level, frame(along, left)],
        Role::Head => turns(level, Mat3::from_rotation_y).collect(),
        Role::End => {
            let forearm =
                segment.parent.map_or(along, |parent| direction(figure, &figure.segments[parent]));
            let rolled = [along, forearm]
                .into_iter()
                .flat_map(|axis| turns(frame(axis, figure.forward), Mat3::from_rotation_x));
            rolled.chain(turns(frame(figure.up, left), Mat3::from_rotation_x)).collect()
        }
        _ => vec![frame(along, left)],
    }
}

fn around(flesh: &[Patch], axes: Mat3) -> Fit {
    let spare = OUTLYING * flesh.iter().map(|patch| patch.1).sum::<f32>();
    let edge = |patches: &mut dyn Iterator<Item = &(f32, f32)>| {
        let mut passed = 0.0;
        let mut inward = patches.skip_while(|patch| {
            passed += patch.1;
            passed < spare
        });
        inward.next().map_or(0.0, |patch| patch.0)
    };
    let (mut least, mut greatest) = (Vec3::ZERO, Vec3::ZERO);
    for axis in 0..3 {
        let mut along: Vec<(f32, f32)> =
            flesh.iter().map(|&(at, area)| (at.dot(axes.col(axis)), area)).collect();
        along.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        (least[axis], greatest[axis]) = (edge(&mut along.iter()), edge(&mut along.iter().rev()));
    }
    Fit { axes, least, greatest }
}

/// A box of the usual build, with sizes as parts of the longest limb.
fn from_bones(figure: &Figure<'_>, segment: &Segment) -> Fit {
    let ends_limb =
        figure.segments.iter().any(|other| other.role == Role::End && other.start == segment.end);
    let (shortest, half_width, half_depth) = match segment.role {
        Role::Hips | Role::Spine => (0.1, 0.17, 0.12),
        Role::Head => (0.26, 0.1, 0.11),
        Role::Neck => (0.0, 0.07, 0.07),
        Role::Tail => (0.0, 0.035, 0.035),
        Role::Limb if ends_limb => (0.0, 0.05, 0.05),
        Role::Limb => (0.0, 0.065, 0.065),
        Role::End => (0.15, 0.045, 0.03),
    };
    let axes = frame(direction(figure, segment), figure.left());
    let length = segment.start.distance(segment.end).max(shortest * figure.size);
    let (start, girth) =
        (axes.transpose() * segment.start, Vec3::new(0.0, half_width, half_depth) * figure.size);
    Fit { axes, least: start - girth, greatest: start + girth + Vec3::X * length }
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

/// Climbs toward the direction along which two convex shapes leave the widest gap.
fn overlap(a: &Shape, b: &Shape) -> bool {
    let gap = |direction: Vec3| -a.reach(direction) - b.reach(-direction);
    let mut best = (b.center() - a.center()).normalize_or(Vec3::X);
    for round in 0..96_u8 {
        if gap(best) > 0.0 {
            return false;
        }
        // Turning by the golden angle tries every side, in steps that shrink.
        let aside =
            Quat::from_axis_angle(best, 2.4 * f32::from(round)) * best.any_orthonormal_vector();
        let tried = (best + aside * 0.96_f32.powi(round.into())).normalize();
        if gap(tried) > gap(best) {
            best = tried;
        }
    }
    true
}
