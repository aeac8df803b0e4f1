//! A limb of two segments whose own bones are scaled unevenly, as in a clip that squashes and
//! stretches, for any number of lanes.
//!
//! The lower segment's own scale only sets its length. The first joint's is another matter: it also
//! scales the lower segment, whose length then changes as the middle joint bends. So the limb is
//! solved in *stretched* space, which is limb space with that scale applied. There the first joint
//! rotates the limb rigidly, and the end moves on an ellipse about the middle joint.

use glam::Vec3;

use crate::wide::{Lane, Q, V3};

/// A result is kept only if it is within this fraction of the limb's length of what was planned.
pub(super) const STRETCHED_MISS: f32 = 2e-6;

/// A joint whose bend has a smaller sine is taken to bend about its hinge.
const STRAIGHT_SIN: f32 = 1e-3;

/// The uneven scales of a limb. Both are 1 in the other lanes.
#[derive(Clone, Copy)]
pub(super) struct LimbStretch<L: Lane> {
    pub(super) lanes: L::Mask,
    /// The first joint's scale, over its X.
    pub(super) upper: V3<L>,
    /// The scale of the end's parent.
    pub(super) lower: V3<L>,
}

impl<L: Lane> LimbStretch<L> {
    /// The lower segment, at the length that it will have once the end is `distance` out. All is in
    /// stretched space.
    ///
    /// In the bend plane, let the lower segment be `x` along the upper one and `y` across it. It has
    /// a length of `b` in limb space, where those two directions have squared lengths `A` and `C`. If
    /// the upper segment lies along an axis of its bone, they are still at right angles there. So
    ///
    /// ```text
    /// A x² + C y² = b²        x² + y² = k x² + m,  with k = 1 - A / C and m = b² / C
    /// d² = (a + x)² + y² = a² + 2 a x + k x² + m
    /// ```
    ///
    /// which is a quadratic in `x`. Also returns the lanes in which bending always brings the end nearer.
    #[inline(always)]
    pub(super) fn lower_at(
        &self,
        [upper, lower]: [V3<L>; 2],
        hinge: V3<L>,
        distance: L,
    ) -> (V3<L>, L::Mask) {
        let a_squared = upper.length_squared();
        let lower_squared = lower.length_squared();
        let normal = upper.cross(lower);
        let is_bent =
            (a_squared * lower_squared * (STRAIGHT_SIN * STRAIGHT_SIN)).lt(normal.length_squared());
        let across = V3::select(is_bent, normal, hinge).cross(upper);

        let b_squared = lower.over(self.upper).length_squared();
        let along_squared = upper.over(self.upper).length_squared() / a_squared;
        let over_c = across.length_squared() / across.over(self.upper).length_squared();
        let k = (along_squared * over_c).one_minus();
        let m = b_squared * over_c;
        let excess = distance * distance - a_squared - m;
        let x = excess / (a_squared.sqrt() + (a_squared + k * excess).at_least(0.0).sqrt());
        let longest_squared = b_squared / along_squared;
        let length_squared = k * (x * x).min(longest_squared) + m;

        let factor =
            L::select(self.lanes, (length_squared / lower_squared).sqrt(), x.constant(1.0));
        (lower * factor, (k * k * longest_squared).lt(a_squared))
    }

    /// The bend to make in limb space, given the one that took `fitted` to its place in stretched space.
    /// `lower` is in limb space. Also returns the lanes in which the end gets to that place.
    #[inline(always)]
    pub(super) fn bend_in_limb_space(
        &self,
        bend: Q<L>,
        fitted: V3<L>,
        lower: V3<L>,
    ) -> (Q<L>, L::Mask) {
        let rigid = bend.unnormalized_rotate(lower);
        let wanted = bend.unnormalized_rotate(fitted).over(self.upper);
        let over_squared = rigid.length_squared().recip();
        let arc =
            Q::new(rigid.cross(wanted) * over_squared, rigid.dot(wanted) * over_squared + 1.0);
        // The lower segment is about half the limb, and a square doubles a fraction.
        let arrives =
            (wanted.length_squared() * over_squared - 1.0).abs().below(2.0 * STRETCHED_MISS);
        (Q::select(self.lanes, arc * bend, bend), arrives)
    }

    /// The end's local rotation, given the one that would be right with even scales. It points the
    /// end's Y as that would, and its Z as nearly as shear allows. `parent` is the solved rotation of
    /// the end's parent in limb space, and need not be normalised.
    #[inline(never)]
    pub(super) fn end_rotation(&self, even: Q<L>, parent: Q<L>) -> Q<L> {
        let token = even.w().token();
        L::enabled(
            token,
            #[inline(always)]
            || {
                let parent = parent.normalize();
                let [x_axis, y_axis, z_axis] = [
                    V3::splat(token, Vec3::X),
                    V3::splat(token, Vec3::Y),
                    V3::splat(token, Vec3::Z),
                ];
                let y = self.unsheared(y_axis, even, parent).normalize();
                let x = y.cross(self.unsheared(z_axis, even, parent)).normalize();
                let swing = Q::unnormalized_arc(y_axis, y, x_axis).normalize();
                let twist =
                    Q::unnormalized_arc(x_axis, swing.inverse_rotate(x), y_axis).normalize();
                Q::select(self.lanes, even * swing * twist, even)
            },
        )
    }

    /// The direction in the end's space that the scales above it take to where `axis` should point.
    #[inline(always)]
    fn unsheared(&self, axis: V3<L>, end: Q<L>, parent: Q<L>) -> V3<L> {
        let in_limb_space = (parent * (end * axis)).over(self.upper);
        end.inverse_rotate(parent.inverse_rotate(in_limb_space).over(self.lower))
    }
}
