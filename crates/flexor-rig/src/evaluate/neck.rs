//! How far a head may turn on its neck. Angles are degrees.

use flexor::Vec3;

use crate::rotation::Arithmetic;

/// A head nods through this share of the angle that it turns through.
const NOD_SHARE: f64 = 0.75;
/// A head starts to let go of a target that is within this angle of straight behind it.
const LETTING_GO: f64 = 45.0;
/// A gaze that is past the range by less than this is left exactly alone.
const WITHIN_RANGE: f32 = 1e-3;

/// A neck at one instant.
#[derive(Clone, Copy)]
pub(crate) struct NeckRange<A: Arithmetic> {
    /// The head's frame when it is not turned on the neck: X is up the neck, and Y its gaze.
    pub(crate) centre: A::Rotation,
    /// How far it turns to either side.
    pub(crate) degrees: f64,
}

/// Where a head looks for a target.
pub(crate) struct LimitedGaze<A: Arithmetic> {
    pub(crate) direction: A::Vector,
    /// How far it follows, from 1 down to 0 for a target straight behind. Without that, the head
    /// would snap from one shoulder to the other as the target passed.
    pub(crate) attention: A::Number,
}

impl<A: Arithmetic> NeckRange<A> {
    /// The nearest to `gaze` that is in range. The range is an oval, widened to take in `head`, the
    /// frame that the clip and the keys give.
    #[inline(always)]
    pub(crate) fn limit(self, math: A, head: A::Rotation, gaze: A::Vector) -> LimitedGaze<A> {
        let ahead = math.axis(Vec3::Y);
        let zero = math.constant(0.0);
        let one = math.constant(1.0);
        let to_neck = math.inverse(self.centre);
        let in_neck = to_neck * gaze;
        let angle = angle_from_ahead(math, in_neck);

        let [up, _, aside] = math.coordinates(in_neck);
        let [up, _, aside] = math.coordinates(math.normalize(math.vector([up, zero, aside])));
        let oval = math.constant(self.degrees) * (one - math.constant(1.0 - NOD_SHARE) * up * up);
        let posed = angle_from_ahead(math, to_neck * (head * ahead));
        let range = math.if_below(oval - posed, 0.0, posed, oval);

        let at_edge =
            self.centre * (math.about_axis(math.vector([aside, zero, -up]), range) * ahead);
        let is_outside = math.if_below(angle - range, WITHIN_RANGE, zero, one);
        let letting_go = LETTING_GO.min((180.0 - self.degrees) / 2.0);
        let attention = (math.constant(180.0) - angle) * math.constant(1.0 / letting_go);
        LimitedGaze {
            direction: math.lerp(gaze, at_edge, is_outside),
            attention: math.if_below(attention, 1.0, attention, one),
        }
    }
}

#[inline(always)]
fn angle_from_ahead<A: Arithmetic>(math: A, direction: A::Vector) -> A::Number {
    let [up, ahead, aside] = math.coordinates(direction);
    math.atan2(math.sqrt(up * up + aside * aside), ahead)
}
