//! One step of one joint in each lane. Lanes may be strands of one character, or many characters.
//!
//! A branch on [`Mask::any`] only skips work whose result no lane would select, so a lane's result
//! does not depend on its neighbours.

use glam::{Affine3A, Vec3};

use crate::wide::{Lane, Mask, Q, V3};

const TINY: f32 = 1e-30;

/// An affine matrix in each lane.
#[derive(Clone, Copy)]
pub(super) struct Frame<L: Lane> {
    pub(super) axes: [V3<L>; 3],
    pub(super) origin: V3<L>,
}

impl<L: Lane> Frame<L> {
    #[inline(always)]
    pub(super) fn splat(token: L::Token, matrix: &Affine3A) -> Self {
        let (axes, origin) = (matrix.matrix3, matrix.translation);
        Self {
            axes: [
                V3::splat(token, axes.x_axis.into()),
                V3::splat(token, axes.y_axis.into()),
                V3::splat(token, axes.z_axis.into()),
            ],
            origin: V3::splat(token, origin.into()),
        }
    }

    #[inline(always)]
    pub(super) fn vector(&self, vector: V3<L>) -> V3<L> {
        let [x, y, z] = vector.to_array();
        self.axes[0] * x + self.axes[1] * y + self.axes[2] * z
    }

    #[inline(always)]
    pub(super) fn point(&self, point: V3<L>) -> V3<L> {
        self.origin + self.vector(point)
    }

    /// The rows of the inverse times the determinant, and the determinant: Cramer's rule.
    #[inline(always)]
    fn cofactors(&self) -> ([V3<L>; 3], L) {
        let [x, y, z] = self.axes;
        let rows = [y.cross(z), z.cross(x), x.cross(y)];
        (rows, x.dot(rows[0]))
    }

    /// Where it takes a plane's normal, at length 1, or zero if it is flat.
    #[inline(always)]
    pub(super) fn normal(&self, normal: V3<L>) -> V3<L> {
        let (axes, determinant) = self.cofactors();
        let scale = determinant.constant(0.0);
        let scale = L::select(determinant.abs().below(TINY), scale, determinant.recip());
        (Self { axes, ..*self }.vector(normal) * scale).normalize()
    }

    /// As [`size_of`](super::collider::size_of).
    #[inline(always)]
    pub(super) fn size(&self) -> L {
        let [x, y, z] = self.axes;
        (x.length_squared() + y.length_squared() + z.length_squared()).sqrt()
    }

    /// This matrix after the inverse of `other`.
    #[inline(always)]
    pub(super) fn undoing(&self, other: &Self) -> Self {
        let (rows, determinant) = other.cofactors();
        let (x, y, z) = (rows[0].to_array(), rows[1].to_array(), rows[2].to_array());
        let scale = determinant.recip();
        let axes = [
            self.vector(V3::new(x[0], y[0], z[0]) * scale),
            self.vector(V3::new(x[1], y[1], z[1]) * scale),
            self.vector(V3::new(x[2], y[2], z[2]) * scale),
        ];
        Self { axes, origin: self.origin - Self { axes, ..*self }.vector(other.origin) }
    }

    #[inline(always)]
    pub(super) fn finite_or(&self, other: &Self) -> Self {
        let finite = (self.size() + self.origin.length_squared()).below(f32::MAX);
        let axes = [
            V3::select(finite, self.axes[0], other.axes[0]),
            V3::select(finite, self.axes[1], other.axes[1]),
            V3::select(finite, self.axes[2], other.axes[2]),
        ];
        Self { axes, origin: V3::select(finite, self.origin, other.origin) }
    }

    /// The unit direction that the matrix takes to `direction`.
    #[inline(always)]
    fn direction_within(&self, direction: V3<L>, fallback: V3<L>) -> V3<L> {
        let (rows, determinant) = self.cofactors();
        let within =
            V3::new(rows[0].dot(direction), rows[1].dot(direction), rows[2].dot(direction));
        let flat = determinant.abs().below(TINY);
        V3::select(flat, fallback, (within * determinant.recip()).normalize())
    }

    /// The frame of a child with this local transform.
    #[inline(always)]
    pub(super) fn child(&self, local: &Local<L>) -> Self {
        let ([x, y, z], w) = (local.rotation.vector().to_array(), local.rotation.w());
        let (x2, y2, z2) = (x + x, y + y, z + z);
        let (xx, yy, zz, xy, xz, yz) = (x * x2, y * y2, z * z2, x * y2, x * z2, y * z2);
        let (wx, wy, wz) = (w * x2, w * y2, w * z2);
        let scale = local.scale.to_array();
        Self {
            axes: [
                self.vector(V3::new((yy + zz).one_minus(), xy + wz, xz - wy) * scale[0]),
                self.vector(V3::new(xy - wz, (xx + zz).one_minus(), yz + wx) * scale[1]),
                self.vector(V3::new(xz + wy, yz - wx, (xx + yy).one_minus()) * scale[2]),
            ],
            origin: self.point(local.translation),
        }
    }
}

/// A local transform in each lane.
#[derive(Clone, Copy)]
pub(super) struct Local<L: Lane> {
    pub(super) translation: V3<L>,
    pub(super) rotation: Q<L>,
    pub(super) scale: V3<L>,
}

impl<L: Lane> Local<L> {
    /// Whether the rotation has some length, and every square is finite.
    #[inline(always)]
    pub(super) fn is_usable(&self) -> L::Mask {
        let size = self.rotation.dot(self.rotation);
        let total = size + self.translation.length_squared() + self.scale.length_squared();
        size.above(1e-12) & total.below(f32::MAX)
    }

    #[inline(always)]
    pub(super) fn toward(&self, to: &Self, fraction: L) -> Self {
        let (from_rotation, to_rotation) = (self.rotation, to.rotation);
        let rest = fraction.one_minus();
        let rest = L::select(from_rotation.dot(to_rotation).below(0.0), -rest, rest);
        let rotation = Q::new(
            from_rotation.vector() * rest + to_rotation.vector() * fraction,
            from_rotation.w() * rest + to_rotation.w() * fraction,
        );
        Self {
            translation: self.translation.lerp(to.translation, fraction),
            rotation: rotation.normalize(),
            scale: self.scale.lerp(to.scale, fraction),
        }
    }
}

/// One bone on its way through a step. Points are in the world's axes.
pub(super) struct Swing<L: Lane> {
    head: V3<L>,
    /// From the head to the tail as the pose has it, in the parent's space.
    reach: V3<L>,
    /// The same in the world, at length 1.
    posed: V3<L>,
    length: L,
    /// How much larger the bone is than at rest.
    size: L,
    pub(super) tail: V3<L>,
}

impl<L: Lane> Swing<L> {
    /// `tail` is in the bone's own space.
    #[inline(always)]
    pub(super) fn new(
        parent: &Frame<L>,
        local: &Local<L>,
        tail: V3<L>,
        per_rest_length: L,
    ) -> Self {
        let ([x, y, z], scale) = (tail.to_array(), local.scale.to_array());
        let reach = local.rotation * V3::new(x * scale[0], y * scale[1], z * scale[2]);
        let (head, posed) = (parent.point(local.translation), parent.vector(reach));
        let length = posed.length();
        Self {
            head,
            reach,
            posed: posed * length.at_least(TINY).recip(),
            length,
            size: length * per_rest_length,
            tail: head + posed,
        }
    }

    /// Puts the tail where a turn in the parent's space takes it.
    #[inline(always)]
    pub(super) fn seat(&mut self, parent: &Frame<L>, turn: Q<L>) {
        self.tail = self.head + parent.vector(turn * self.reach);
    }

    /// Verlet's step. `stiffness` and `force` are already multiplied by the step's duration.
    #[inline(always)]
    pub(super) fn fly(&mut self, [before, last]: [V3<L>; 2], kept: L, stiffness: L, force: V3<L>) {
        let pushed = (self.posed * stiffness + force) * self.size;
        self.point_at(last + (last - before) * kept + pushed);
    }

    /// Puts the tail at the bone's length, toward a point.
    #[inline(always)]
    pub(super) fn point_at(&mut self, point: V3<L>) {
        let direction = (point - self.head).normalize_or(self.length * 1e-6, self.posed);
        self.tail = self.head + direction * self.length;
    }

    #[inline(always)]
    fn push(&mut self, hit: L::Mask, to: V3<L>) {
        let untouched = self.tail;
        self.point_at(to);
        self.tail = V3::select(hit, self.tail, untouched);
    }

    /// False for a bone that only rides along, or that the pose has scaled to nothing.
    #[inline(always)]
    pub(super) fn has_length(&self) -> L::Mask {
        self.size.above(1e-6)
    }

    #[inline(always)]
    pub(super) fn scaled(&self, rest_length: L) -> L {
        rest_length * self.size
    }

    /// Keeps the tail `radius` from `core`. `from` is the last tail, less the core of a step ago.
    #[inline(always)]
    pub(super) fn keep_out(&mut self, core: V3<L>, from: V3<L>, radius: L) {
        let (to, radius_squared) = (self.tail - core, radius * radius);
        let (within, changed_sides) =
            (to.length_squared().lt(radius_squared), from.dot(to).below(0.0));
        if !(within | changed_sides).any() {
            return;
        }
        let (mut hit, mut outward) = (within, to);
        if changed_sides.any() {
            // The tail's path as the collider sees it enters where |from + path * t| = radius.
            let path = to - from;
            let (a, b, start) = (path.length_squared(), from.dot(path), from.length_squared());
            let discriminant = b * b - a * (start - radius_squared);
            // A tail that began deep inside has no side to go back to.
            let crossed =
                changed_sides & discriminant.above(0.0) & (radius_squared * 0.25).lt(start);
            let entry = ((-b - discriminant.at_least(0.0).sqrt()) / a.at_least(TINY)).at_least(0.0);
            outward = V3::select(crossed, from + path * entry, to);
            hit = hit | crossed;
        }
        self.push(hit, core + outward.normalize_or(radius * 1e-6, self.posed) * radius);
    }

    #[inline(always)]
    pub(super) fn keep_in(&mut self, core: V3<L>, radius: L) {
        let (to, radius) = (self.tail - core, radius.at_least(0.0));
        let hit = (radius * radius).lt(to.length_squared());
        if hit.any() {
            self.push(hit, core + to.normalize() * radius);
        }
    }

    #[inline(always)]
    pub(super) fn keep_above(&mut self, point: V3<L>, normal: V3<L>, height: L) {
        let depth = height - (self.tail - point).dot(normal);
        let hit = depth.above(0.0);
        if hit.any() {
            self.push(hit, self.tail + normal * depth);
        }
    }

    /// The bone's unit direction in its parent's space: as posed, then as it has swung.
    #[inline(always)]
    pub(super) fn directions(&self, parent: &Frame<L>) -> [V3<L>; 2] {
        let posed = self.reach.normalize();
        [posed, parent.direction_within(self.tail - self.head, posed)]
    }

    /// Brings the tail into the plane of `hinge`, which is in the parent's space or zero, and into
    /// the cone with this cosine and sine.
    #[inline(always)]
    pub(super) fn limit(&mut self, parent: &Frame<L>, hinge: V3<L>, [cos, sin]: [L; 2]) {
        let [posed, swung] = self.directions(parent);
        let hinge = hinge.reject(posed).normalize_or(cos.constant(1e-4), posed * cos.constant(0.0));
        let flat = swung.reject(hinge).normalize_or(cos.constant(1e-6), posed);
        let outside = flat.dot(posed).lt(cos);
        let edge = posed * cos + flat.reject(posed).normalize() * sin;
        let limited = self.head + parent.vector(V3::select(outside, edge, flat));
        self.push(outside | hinge.length_squared().above(0.5), limited);
    }
}

/// The point of the line from `start` along `line` that is nearest to `point`.
#[inline(always)]
pub(super) fn nearest_on_line<L: Lane>([start, line]: [V3<L>; 2], point: V3<L>) -> V3<L> {
    let along = (point - start).dot(line) / line.length_squared().at_least(TINY);
    start + line * along.at_least(0.0).at_most(1.0)
}

/// The shortest turn between unit vectors: through their bisector, except where they nearly oppose.
#[inline(always)]
pub(super) fn turn_between<L: Lane>([from, to]: [V3<L>; 2]) -> Q<L> {
    let sum = from + to;
    let half = sum.normalize();
    let turn = Q::new(from.cross(half), from.dot(half));
    let opposed = sum.length_squared().below(1e-2);
    if !opposed.any() {
        return turn;
    }
    let (x, y) = (V3::splat(from.token(), Vec3::X), V3::splat(from.token(), Vec3::Y));
    let aside = V3::select(from.dot(x).abs().below(0.7), x, y);
    Q::select(opposed, Q::shortest_arc(from, to, aside), turn)
}
