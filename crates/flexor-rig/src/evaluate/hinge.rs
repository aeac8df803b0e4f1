//! Keeping a knee, an elbow or a hock on its own side.
//!
//! An FK offset is keyed at one frame and then plays over others, where the clip may be straighter or
//! more bent. It would carry the joint through straight, or through shut, and a solve would then
//! deepen the bend on that wrong side. So a key also notes the plane that each hinge was posed in, as
//! [`HingeValues`]. FK stops at the two ends of that plane's half turn, and a solve bends in it.
//!
//! Vectors are in limb space, before the limb's FK. Angles are radians.

use std::f32::consts::{PI, TAU};

use flexor::Vec3;
use flexor::glam::Vec2;
use flexor::ik::kernel::Segment;
use flexor::wide::{Lane, LaneMask, Q, V3};

use crate::rig::{LimbSolver, RigLimb};
use crate::values::HingeValues;

/// A joint shows a plane of its own once the sine of its bend is this far past the limb's hinge zone.
const CLEAR_BEND: f32 = 0.174;
/// A clip that bends a joint backward by more than 15 degrees means to. This is the sine.
const CLEARLY_BACKWARD: f32 = 0.259;
/// FK stops a knee or an elbow this near to shut, so that it still has a side.
const DEEPEST_BEND: f32 = 179.5 * PI / 180.0;
/// A folding leg's solve takes no joint past 175 degrees.
const DEEPEST_FOLD: f32 = 175.0 * PI / 180.0;
/// A joint may pass its limit by this much, so that rounding does not move one that is on it.
const LIMIT_MARGIN: f32 = 2e-5;
/// A `slack` of more degrees than this is on its way to setting no limit.
const WIDE_SLACK: f32 = 90.0;
/// A `plane` shorter than this has no direction.
const NO_PLANE: f32 = 1e-3;
/// Two bends whose axes have a larger dot product are on the same side.
const SAME_SIDE: f32 = 0.8;
/// A key whose plane is within 60 degrees of the base pose's is kept on the same side as that. This is
/// the cosine. Its own plane takes over as the cosine falls by [`ROUND_FADE`] more.
const SAME_HALF: f32 = 0.5;
const ROUND_FADE: f32 = 0.7;
/// A plane whose cosine with the base pose's is within this of zero is sideways. A limit comes in over
/// [`SIDEWAYS_FADE`] more.
const SIDEWAYS: f32 = 0.3;
const SIDEWAYS_FADE: f32 = 0.6;
/// A joint that is up to this far round has passed through shut, and not back through straight.
const PAST_SHUT: f32 = 225.0 * PI / 180.0;
/// A base pose that bends a joint by less than this beyond its rest bend is as good as the rest pose.
const AS_AT_REST: f32 = 5.0 * PI / 180.0;
/// A solve first opens a joint that is bent further than this.
const NEARLY_SHUT: f32 = 150.0 * PI / 180.0;

/// A two-bone solve keeps the end this many times as far out as a shut joint has it. That leaves the
/// joint a fraction of a degree open, so it still has a side.
const SHORT_OF_SHUT: f32 = 1.0001;

/// The target of a two-bone solve, moved out if the joint would have to shut to reach it.
#[inline(always)]
pub(super) fn short_of_shut<L: Lane>(segments: &[Segment<L>], target: V3<L>) -> V3<L> {
    let [upper, lower] = [segments[0].vector, segments[1].vector];
    let least = (upper.length() - lower.length()) * SHORT_OF_SHUT;
    let least = (least * least).min((upper + lower).length_squared());
    let is_too_near = target.length_squared().lt(least);
    if !is_too_near.any() {
        return target;
    }
    let direction = target.normalize_or(least.constant(LIMIT_MARGIN), (upper + lower).normalize());
    V3::select(is_too_near, direction * least.sqrt(), target)
}

/// A hinge joint before its own FK rotation.
#[derive(Clone, Copy)]
pub(crate) struct HingeJoint<L: Lane> {
    /// The directions of the segments above and below it.
    upper: V3<L>,
    lower: V3<L>,
    /// The anatomy's axis, at right angles to `upper`.
    hinge: V3<L>,
    /// The axis that the base pose bends about, which `plane` is measured from.
    base_axis: V3<L>,
}

/// How far a joint is outside the angles that it may have.
struct Overshoot<L: Lane> {
    /// The axis of its plane.
    axis: V3<L>,
    /// The rotation about that axis which brings it back.
    correction: L,
    /// The length of the lower segment's direction within the plane.
    in_plane: L,
}

impl<L: Lane> HingeJoint<L> {
    #[inline(always)]
    pub(crate) fn new(limb: &RigLimb, upper: &Segment<L>, lower: V3<L>) -> Self {
        let upper_direction = upper.vector.normalize();
        let lower = lower.normalize();
        let hinge = upper.hinge.reject(upper_direction).normalize();
        let base_axis = forward_axis(limb, upper_direction.cross(lower), hinge);
        Self { upper: upper_direction, lower, hinge, base_axis }
    }

    /// The axis of the keyed plane. `channels` are a [`HingeValues::to_vector`].
    #[inline(always)]
    fn keyed_axis(&self, channels: V3<L>) -> V3<L> {
        let [forward, aside, _] = channels.to_array();
        let axis = self.base_axis * forward + self.upper.cross(self.base_axis) * aside;
        axis.normalize_or(forward.constant(NO_PLANE), self.base_axis)
    }

    /// The keyed plane, in a form that stays true as the limb rotates.
    #[inline(always)]
    pub(super) fn keyed_plane(&self, channels: V3<L>) -> KeyedPlane<L> {
        let [forward, aside, _] = channels.to_array();
        let axis = self.keyed_axis(channels);
        // Where the clip itself has the joint clearly backward, a key that is forward does not move it.
        let backward = -self.upper.cross(self.lower).dot(self.base_axis);
        let is_overruled = ((backward - CLEARLY_BACKWARD) * (1.0 / CLEAR_BEND)).smoothstep()
            * forward.at_least(0.0);
        KeyedPlane {
            cos: axis.dot(self.hinge),
            sin: axis.dot(self.upper.cross(self.hinge)),
            weight: ((forward * forward + aside * aside).sqrt() * 2.0).at_most(1.0)
                * is_overruled.one_minus(),
        }
    }

    /// The joint's FK `rotation`, cut short where it would leave its side.
    #[inline(always)]
    pub(super) fn kept_on_side(&self, limb: &RigLimb, rotation: Q<L>, channels: V3<L>) -> Q<L> {
        let [_, _, slack] = channels.to_array();
        let Overshoot { axis, correction, in_plane } = self.overshoot(limb, rotation, channels);
        // A segment that points along the axis has no angle about it.
        let correction = correction * (in_plane * 2.0).smoothstep();
        // A joint that is posed sideways is on neither side.
        let squareness = (axis.dot(self.base_axis).abs() - SIDEWAYS) * (1.0 / SIDEWAYS_FADE);
        let correction = correction * squareness.smoothstep();
        let corrects = correction.abs().above(0.0) & slack.below(HingeValues::FREE);
        Q::select(corrects, Q::from_axis_angle(axis, correction) * rotation, rotation)
    }

    /// The lanes that [`kept_open`](Self::kept_open) may change, found with no trigonometry.
    #[inline(always)]
    pub(super) fn may_pass_shut(&self, rotation: Q<L>, channels: V3<L>, rest_cos: f32) -> L::Mask {
        let [forward, _, slack] = channels.to_array();
        let is_more_bent = self.lower.dot(self.upper).below(rest_cos);
        // Near shut, this sine is the angle that is left.
        let sin = (rotation * self.lower).dot(self.base_axis.cross(self.upper));
        is_more_bent & sin.below(PI - DEEPEST_FOLD) & forward.above(0.0) & slack.above(WIDE_SLACK)
    }

    /// The FK `rotation` of a key that was made over the rest pose, less whatever a more bent base pose
    /// would carry it past shut. Such a key has a plane but no limit, and a crowd plays it over any clip.
    /// Over the rest pose nothing changes. `rest_cos` is the cosine of the bend there.
    #[inline(always)]
    pub(super) fn kept_open(
        &self,
        limb: &RigLimb,
        rotation: Q<L>,
        channels: V3<L>,
        rest_cos: f32,
    ) -> Q<L> {
        let [forward, _, slack] = channels.to_array();
        let inward = self.base_axis.cross(self.upper);
        let rotated = rotation * self.lower;
        let (x, y) = (rotated.dot(self.upper), rotated.dot(inward));

        // An offset is under half a turn, which tells a joint past shut from one past straight.
        let base_bend = self.lower.dot(inward).atan2(self.lower.dot(self.upper));
        let bend = y.atan2(x);
        let bend = bend + ((base_bend - bend) * (1.0 / TAU)).round() * TAU;
        let rest_sin = x.constant(1.0 - rest_cos * rest_cos).at_least(0.0).sqrt();
        let from_clip = base_bend - rest_sin.atan2(x.constant(rest_cos)) - AS_AT_REST;
        let most = base_bend.at_least(deepest_bend(limb)) + LIMIT_MARGIN;
        let excess = (bend - most).min(from_clip);

        // It fades for a key that is sideways, a segment along the axis, and a limit of the key's own.
        let weight = (forward * (1.0 / SAME_HALF)).smoothstep()
            * ((x * x + y * y).sqrt() * 2.0).smoothstep()
            * ((slack - WIDE_SLACK) * (1.0 / (HingeValues::FREE - WIDE_SLACK))).smoothstep();
        let opened = Q::from_axis_angle(self.base_axis, -excess * weight) * rotation;
        let opens = self.may_pass_shut(rotation, channels, rest_cos) & excess.above(0.0);
        Q::select(opens, opened, rotation)
    }

    /// The joint may go from straight to shut, as far beyond those as the base pose does, and `slack`
    /// further.
    #[inline(always)]
    fn overshoot(&self, limb: &RigLimb, rotation: Q<L>, channels: V3<L>) -> Overshoot<L> {
        // The side is the base pose's, unless the key is well round toward the other.
        let keyed = self.keyed_axis(channels);
        let is_round = (-keyed.dot(self.base_axis) + SAME_HALF) * (1.0 / ROUND_FADE);
        let axis = self.base_axis.lerp(keyed, is_round.smoothstep()).normalize();
        let along_base = axis.dot(self.base_axis);
        let base_bend =
            self.lower.dot(self.base_axis.cross(self.upper)).atan2(self.lower.dot(self.upper));
        let base_bend = L::select(base_bend.below(PAST_SHUT - TAU), base_bend + TAU, base_bend);

        // An offset is under half a turn, which tells a joint past shut from one past straight.
        let rotated = rotation * self.lower;
        let x = rotated.dot(self.upper);
        let y = rotated.dot(axis.cross(self.upper));
        let bend = y.atan2(x);
        let bend = bend + ((base_bend * along_base - bend) * (1.0 / TAU)).round() * TAU;

        let [_, _, slack] = channels.to_array();
        let slack = slack * (PI / 180.0) + LIMIT_MARGIN;
        let least = base_bend.at_most(0.0) * along_base.at_least(0.0) - slack;
        let most = base_bend.at_least(deepest_bend(limb)) + slack;
        let correction = bend.max(least).min(most) - bend;
        Overshoot { axis, correction, in_plane: (x * x + y * y).sqrt() }
    }
}

impl HingeJoint<f32> {
    /// The channels that go with the FK `rotation`, and leave it as it is.
    pub(crate) fn described(&self, limb: &RigLimb, rotation: Q<f32>) -> HingeValues {
        let bend = self.upper.cross(rotation * self.lower);
        let base_bend = self.upper.cross(self.lower);
        // A knee that the clip itself has backward was not posed that way.
        let is_inherited = base_bend.dot(self.hinge) < 0.0
            && base_bend.normalize().dot(bend.normalize()) > SAME_SIDE;
        let axis = if is_inherited {
            self.base_axis
        } else if clarity(limb, bend.length()) >= 1.0 {
            bend.normalize()
        } else {
            forward_axis(limb, bend, self.base_axis)
        };
        let plane = Vec2::new(axis.dot(self.base_axis), axis.dot(self.upper.cross(self.base_axis)));
        let plane = plane.clamp(Vec2::NEG_ONE, Vec2::ONE);
        let with_no_slack = Vec3::from((plane, 0.0)).into();
        let slack = self.overshoot(limb, rotation, with_no_slack).correction.abs().to_degrees();
        HingeValues { plane, slack: slack.min(HingeValues::FREE) }
    }
}

/// How far FK may bend a hinge of this limb.
#[inline(always)]
fn deepest_bend(limb: &RigLimb) -> f32 {
    if limb.solver == LimbSolver::TwoBone { DEEPEST_BEND } else { DEEPEST_FOLD }
}

/// The axis of a `bend`, given as its axis times its sine, but never against `forward`. It goes over
/// to `forward` as the bend becomes too slight to show a plane.
#[inline(always)]
fn forward_axis<L: Lane>(limb: &RigLimb, bend: V3<L>, forward: V3<L>) -> V3<L> {
    let along = bend.dot(forward);
    let reflected = (bend + forward * (along.abs() - along)).normalize();
    forward.lerp(reflected, clarity(limb, bend.length())).normalize()
}

/// How well a bend with this sine shows its plane: 0 near straight or shut, and 1 from about 15 degrees.
#[inline(always)]
fn clarity<L: Lane>(limb: &RigLimb, sin: L) -> L {
    // The zone bounds the sine of half the bend.
    ((sin - 2.0 * limb.hinge_zone) * (1.0 / CLEAR_BEND)).smoothstep()
}

/// The plane that a two-bone solve bends in, as an angle round the upper segment from its hinge.
#[derive(Clone, Copy)]
pub(super) struct KeyedPlane<L: Lane> {
    cos: L,
    sin: L,
    /// 0 where no key has given a plane, and otherwise 1.
    pub(super) weight: L,
}

impl<L: Lane> KeyedPlane<L> {
    #[inline(always)]
    pub(super) fn none(token: L::Token) -> Self {
        let zero = L::splat(token, 0.0);
        Self { cos: zero, sin: zero, weight: zero }
    }

    /// Its axis, or the segment's own hinge where it has no weight.
    #[inline(always)]
    pub(super) fn axis(&self, upper: &Segment<L>) -> V3<L> {
        let keyed = upper.hinge * self.cos + upper.vector.normalize().cross(upper.hinge) * self.sin;
        V3::select(self.weight.above(0.0), upper.hinge.lerp(keyed, self.weight), upper.hinge)
    }

    /// The axis that a folding leg closes about: the segment's own hinge, unless the key is well round
    /// toward the other side.
    #[inline(always)]
    pub(super) fn fold_axis(&self, upper: &Segment<L>) -> V3<L> {
        let is_round = ((-self.cos + SAME_HALF) * (1.0 / ROUND_FADE)).smoothstep() * self.weight;
        let axis = upper.hinge.lerp(self.axis(upper), is_round).normalize();
        V3::select(is_round.above(0.0), axis, upper.hinge)
    }

    /// Opens a nearly shut joint in this plane, if its end is to go out to `distance`. Such a joint
    /// shows no reliable plane of its own, nor a line to its end.
    #[inline(always)]
    pub(super) fn open(&self, segments: &mut [Segment<L>], distance: L, tolerance: L) {
        let upper = segments[0].vector;
        let lower = segments[1].vector;
        let lengths = upper.length() * lower.length();
        let opens = upper.dot(lower).lt(lengths * NEARLY_SHUT.cos())
            & ((upper + lower).length() + tolerance).lt(distance)
            & self.weight.above(0.0);
        if !opens.any() {
            return;
        }
        // The law of cosines: d² = a² + b² + 2ab cos(bend).
        let cos = (distance * distance - upper.length_squared() - lower.length_squared())
            * (lengths * 2.0).recip();
        let wanted = (cos * cos).one_minus().at_least(0.0).sqrt().atan2(cos).at_least(NEARLY_SHUT);
        let bend = upper.cross(lower).length().atan2(upper.dot(lower));
        let axis = self.axis(&segments[0]).normalize();
        let rotation = Q::from_axis_angle(axis, (wanted - bend).at_most(0.0) * self.weight);
        segments[1].rotate_by(Q::select(opens, rotation, Q::identity(distance.token())));
    }
}
