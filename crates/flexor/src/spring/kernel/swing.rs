//! The geometry of one bone's step. Its *head* is its origin, which the pose and the bones above it
//! fix. Its *tail* is a particle that stays at the bone's length from the head.
//!
//! A branch on `any()` only skips work whose result no lane would select, so a lane's result does not
//! depend on its neighbours.

use glam::Vec3;

use crate::wide::{Lane, LaneMask, LaneMatrix, LaneTransform, Q, V3};

/// The least divisor, which keeps a quotient by zero finite.
const TINY: f32 = 1e-30;

/// A vector shorter than this fraction of the length that it is compared with has no direction.
const NEGLIGIBLE: f32 = 1e-6;

/// One bone on its way through a step. Points and vectors are in simulation space, unless their
/// names say otherwise.
pub(super) struct SwingingBone<L: Lane> {
    head: V3<L>,
    /// From the head to the tail as the pose has it, in the parent's space.
    posed_in_parent: V3<L>,
    /// The same in simulation space, at length 1.
    posed_direction: V3<L>,
    length: L,
    /// Its length over its length at rest. Radii and forces are multiplied by this.
    pub(super) scale: L,
    pub(super) tail: V3<L>,
}

impl<L: Lane> SwingingBone<L> {
    /// The bone with its tail where the pose has it. `local` is the pose's transform for the bone.
    #[inline(always)]
    pub(super) fn new(
        parent: &LaneMatrix<L>,
        local: &LaneTransform<L>,
        tail_in_bone: V3<L>,
        inverse_rest_length: L,
    ) -> Self {
        let posed_in_parent = local.rotation * tail_in_bone.times(local.scale);
        let head = parent.point(local.translation);
        let posed = parent.vector(posed_in_parent);
        let length = posed.length();
        Self {
            head,
            posed_in_parent,
            posed_direction: posed * length.at_least(TINY).recip(),
            length,
            scale: length * inverse_rest_length,
            tail: head + posed,
        }
    }

    /// False for a bone that is not a joint, or that the pose has scaled to nothing.
    #[inline(always)]
    pub(super) fn has_length(&self) -> L::Mask {
        self.scale.above(NEGLIGIBLE)
    }

    /// Puts the tail where a swing from the pose, given in the parent's space, takes it.
    #[inline(always)]
    pub(super) fn set_swing(&mut self, parent: &LaneMatrix<L>, swing: Q<L>) {
        self.tail = self.head + parent.vector(swing * self.posed_in_parent);
    }

    /// Verlet integration, as in `VRMC_springBone`: the tail repeats the part `inertia` of its last
    /// move, and the forces push it. `stiffness` and `force` are already multiplied by the step's
    /// duration.
    #[inline(always)]
    pub(super) fn integrate(
        &mut self,
        previous_tail: V3<L>,
        last_tail: V3<L>,
        inertia: L,
        stiffness: L,
        force: V3<L>,
    ) {
        let push = (self.posed_direction * stiffness + force) * self.scale;
        self.point_at(last_tail + (last_tail - previous_tail) * inertia + push);
    }

    /// Puts the tail at the bone's length from the head, toward a point.
    #[inline(always)]
    pub(super) fn point_at(&mut self, point: V3<L>) {
        let shortest = self.length * NEGLIGIBLE;
        let direction = (point - self.head).normalize_or(shortest, self.posed_direction);
        self.tail = self.head + direction * self.length;
    }

    /// As [`point_at`](Self::point_at), in some lanes only.
    #[inline(always)]
    fn point_at_where(&mut self, lanes: L::Mask, point: V3<L>) {
        let untouched = self.tail;
        self.point_at(point);
        self.tail = V3::select(lanes, self.tail, untouched);
    }

    /// Pushes the tail out of a sphere. `from` is the tail of a step ago, measured from the sphere's
    /// centre of a step ago.
    ///
    /// A tail that has passed the centre within this step goes back to where it entered. Otherwise a
    /// fast collider would tunnel through the hair.
    #[inline(always)]
    pub(super) fn keep_outside(&mut self, center: V3<L>, from: V3<L>, radius: L) {
        let to = self.tail - center;
        let radius_squared = radius * radius;
        let is_inside = to.length_squared().lt(radius_squared);
        let changed_sides = from.dot(to).below(0.0);
        if !(is_inside | changed_sides).any() {
            return;
        }
        let mut hit = is_inside;
        let mut outward = to;
        if changed_sides.any() {
            // Seen from the sphere, the tail is on it where |from + path * t|² = radius². That is
            // a t² + 2 b t + c = 0, and the smaller root is where it enters.
            let path = to - from;
            let from_squared = from.length_squared();
            let a = path.length_squared();
            let b = from.dot(path);
            let c = from_squared - radius_squared;
            let discriminant = b * b - a * c;
            // A tail that began within half the radius of the centre has no side to go back to.
            let began_outside = (radius_squared * 0.25).lt(from_squared);
            let crossed = changed_sides & discriminant.above(0.0) & began_outside;
            let entry = ((-b - discriminant.at_least(0.0).sqrt()) / a.at_least(TINY)).at_least(0.0);
            outward = V3::select(crossed, from + path * entry, to);
            hit = hit | crossed;
        }
        let outward = outward.normalize_or(radius * NEGLIGIBLE, self.posed_direction);
        self.point_at_where(hit, center + outward * radius);
    }

    /// Pulls the tail into a sphere.
    #[inline(always)]
    pub(super) fn keep_inside(&mut self, center: V3<L>, radius: L) {
        let from_center = self.tail - center;
        let radius = radius.at_least(0.0);
        let hit = (radius * radius).lt(from_center.length_squared());
        if hit.any() {
            self.point_at_where(hit, center + from_center.normalize() * radius);
        }
    }

    /// Pushes the tail to at least `height` above the plane through `point` with this unit normal.
    #[inline(always)]
    pub(super) fn keep_above(&mut self, point: V3<L>, normal: V3<L>, height: L) {
        let depth = height - (self.tail - point).dot(normal);
        let hit = depth.above(0.0);
        if hit.any() {
            self.point_at_where(hit, self.tail + normal * depth);
        }
    }

    /// Brings the tail within a limit, in some lanes only: near enough to the plane of any hinge, and
    /// then near enough to the centre.
    #[inline(always)]
    pub(super) fn limit(&mut self, parent: &LaneMatrix<L>, limit: &SwingLimit<L>, lanes: L::Mask) {
        let SwingLimit { center, hinge, cone: [cos, sin], max_lean_sin } = *limit;
        let [_, swung] = self.directions_in_parent(parent);
        let has_hinge = hinge.length_squared().above(0.5);
        let in_plane = swung.reject(hinge).normalize_or(cos.constant(NEGLIGIBLE), center);
        let is_outside = in_plane.dot(center).lt(cos);
        // A tail that is opposite the centre may go either way round.
        let either_way =
            V3::select(has_hinge, hinge, axis_across(center)).cross(center).normalize();
        let outward = in_plane.reject(center).normalize_or(cos.constant(NEGLIGIBLE), either_way);
        let in_range = V3::select(is_outside, center * cos + outward * sin, in_plane);

        let lean_sin = swung.dot(hinge).max(-max_lean_sin).min(max_lean_sin);
        let lean_cos = (lean_sin * lean_sin).one_minus().at_least(0.0).sqrt();
        let limited = self.head + parent.vector(in_range * lean_cos + hinge * lean_sin);
        self.point_at_where(lanes & (is_outside | has_hinge), limited);
    }

    /// The shortest rotation from the posed direction to the tail's, in the parent's space.
    #[inline(always)]
    pub(super) fn swing(&self, parent: &LaneMatrix<L>) -> Q<L> {
        let [posed, swung] = self.directions_in_parent(parent);
        // A quaternion holds half its angle, and the bisector is at half the angle from `posed`.
        let sum = posed + swung;
        let bisector = sum.normalize();
        let swing = Q::new(posed.cross(bisector), posed.dot(bisector));
        // Within about 6 degrees of opposite, the bisector has lost its digits.
        let is_opposite = sum.length_squared().below(1e-2);
        if !is_opposite.any() {
            return swing;
        }
        Q::select(is_opposite, Q::shortest_arc(posed, swung, axis_across(posed)), swing)
    }

    /// The bone's unit direction in its parent's space: as posed, then as it has swung.
    #[inline(always)]
    fn directions_in_parent(&self, parent: &LaneMatrix<L>) -> [V3<L>; 2] {
        let posed = self.posed_in_parent.normalize();
        [posed, parent.inverse_direction(self.tail - self.head, posed)]
    }
}

/// The directions that a bone may take, in its parent's space.
pub(super) struct SwingLimit<L: Lane> {
    /// At length 1.
    center: V3<L>,
    /// At length 1 and at right angles to `center`, or zero for none.
    hinge: V3<L>,
    /// The cosine and sine of the greatest angle from `center`, which is about the hinge if there is one.
    cone: [L; 2],
    max_lean_sin: L,
}

impl<L: Lane> SwingLimit<L> {
    #[inline(always)]
    pub(super) fn new(center: V3<L>, hinge: V3<L>, cone: [L; 2], max_lean_sin: L) -> Self {
        let center = center.normalize();
        // Only the part of the hinge across the bone can swing it. A hinge along the bone is none.
        let no_hinge = center * max_lean_sin.constant(0.0);
        let hinge = hinge.reject(center).normalize_or(max_lean_sin.constant(1e-4), no_hinge);
        Self { center, hinge, cone, max_lean_sin }
    }
}

/// X or Y, whichever is well away from a unit direction.
#[inline(always)]
fn axis_across<L: Lane>(direction: V3<L>) -> V3<L> {
    let x = V3::splat(direction.token(), Vec3::X);
    let y = V3::splat(direction.token(), Vec3::Y);
    V3::select(direction.dot(x).abs().below(0.7), x, y)
}

/// The point of the segment from `start` to `start + line` that is nearest to `point`.
#[inline(always)]
pub(super) fn nearest_on_segment<L: Lane>([start, line]: [V3<L>; 2], point: V3<L>) -> V3<L> {
    let along = (point - start).dot(line) / line.length_squared().at_least(TINY);
    start + line * along.at_least(0.0).at_most(1.0)
}
