//! A limb as a list of rigid segments, and the swing that points it at a target.

use glam::Vec3;

use crate::wide::{Lane, Q, V3};

/// A vector shorter than this fraction of a bone is rounding error, and has no direction.
pub(super) const NEGLIGIBLE_LENGTH: f32 = 1e-6;

/// One rigid part of a limb, from a joint to the next, in limb space.
#[derive(Clone, Copy, Debug)]
pub struct Segment<L: Lane> {
    /// From its joint to the next.
    pub vector: V3<L>,
    /// The hinge of the joint at its far end. The last segment's is rotated along but not used.
    pub hinge: V3<L>,
    /// That joint's bend about the hinge in the rest pose, as `tan(bend / 2)`.
    pub rest_bend: L,
    /// The product of every rotation that it has been given since it was made.
    pub rotation: Q<L>,
    /// Working memory of a fold: the far joint's present bend, as `axis * tan(bend / 2)`.
    pub(super) bend: V3<L>,
    /// The fold tries the bends `bend_origin + amount * bend_slope`.
    pub(super) bend_origin: V3<L>,
    pub(super) bend_slope: V3<L>,
    pub(super) step: JointStep<L>,
}

/// What one step of a deep fold can do at a joint. Amounts are multiples of its `bend_slope`.
#[derive(Clone, Copy, Debug)]
pub(super) struct JointStep<L> {
    pub(super) max_amount: L,
    /// The radians that an amount of 1 turns the joint by, at its present rate.
    pub(super) spin: L,
    /// What an amount of 1 gains, in half the end's squared distance. It is negative if the end
    /// would go the wrong way.
    pub(super) leverage: L,
    /// The joint's distances from the first joint and from the end.
    pub(super) from_top: L,
    pub(super) to_end: L,
}

impl<L: Lane> Segment<L> {
    /// A segment that has not been rotated yet.
    #[inline(always)]
    pub fn new(vector: V3<L>, hinge: V3<L>, rest_bend: L) -> Self {
        let zero = V3::splat(vector.token(), Vec3::ZERO);
        let none = rest_bend.constant(0.0);
        Self {
            vector,
            hinge,
            rest_bend,
            rotation: Q::identity(vector.token()),
            bend: zero,
            bend_origin: zero,
            bend_slope: zero,
            step: JointStep {
                max_amount: none,
                spin: none,
                leverage: none,
                from_top: none,
                to_end: none,
            },
        }
    }

    /// Rotates the segment and its hinge by a unit quaternion.
    #[inline(always)]
    pub fn rotate_by(&mut self, rotation: Q<L>) {
        self.vector = rotation * self.vector;
        self.hinge = rotation * self.hinge;
        self.rotation = rotation * self.rotation;
    }
}

/// Rotates the segments as one rigid piece.
#[inline(always)]
pub fn rotate_all<L: Lane>(segments: &mut [Segment<L>], rotation: Q<L>) {
    for segment in segments {
        segment.rotate_by(rotation);
    }
}

/// The vector from the first joint to the end. There must be at least one segment.
#[inline(always)]
pub fn end_of<L: Lane>(segments: &[Segment<L>]) -> V3<L> {
    let mut end = segments[0].vector;
    for segment in &segments[1..] {
        end = end + segment.vector;
    }
    end
}

/// The shortest arc between two unit directions, not normalised, and the lanes in which it is made.
///
/// It is exactly the identity where it would move a point at `distance` by `tolerance` or less.
/// Between opposite directions it is about `fallback_axis`.
#[inline(always)]
pub(super) fn unnormalized_swing<L: Lane>(
    from: V3<L>,
    to: V3<L>,
    fallback_axis: V3<L>,
    distance: L,
    tolerance: L,
) -> (Q<L>, L::Mask) {
    let travel_squared = (to - from).length_squared() * (distance * distance);
    let swings = (tolerance * tolerance).lt(travel_squared);
    let arc = Q::unnormalized_arc(from, to, fallback_axis);
    (Q::select(swings, arc, Q::identity(from.token())), swings)
}

/// [`unnormalized_swing`] as a unit quaternion.
#[inline(always)]
pub(super) fn swing_between<L: Lane>(
    from: V3<L>,
    to: V3<L>,
    fallback_axis: V3<L>,
    distance: L,
    tolerance: L,
) -> Q<L> {
    let (swing, _) = unnormalized_swing(from, to, fallback_axis, distance, tolerance);
    swing.normalize()
}
