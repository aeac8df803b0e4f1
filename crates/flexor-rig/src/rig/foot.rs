//! The sole of a foot: where it is, and how the foot rocks on it.
//!
//! `roll` tips the foot lengthwise: back onto the heel when negative, and when positive onto the
//! ball and then the toe. `bank` tips it onto its outer edge when positive, and else its inner one.

use flexor::anatomy::SoleAnatomy;
use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::wide::{Lane, LaneMask, Q, V3};
use flexor::{Bone, Quat, Vec3};

use super::figure::RestFigure;
use super::skin::skin_of;
use crate::{Character, Pivot};

/// The heel lifts about the ball up to this many degrees; after that the foot goes onto its toe.
const BALL_ROLL: f32 = 45.0;

/// A sole, in the frame of the limb's end. Points are from the ankle, in lengths of the leg.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foot {
    heel: Vec3,
    ball: Vec3,
    toe: Vec3,
    inner_edge: Vec3,
    outer_edge: Vec3,
    /// A positive rotation about it lifts the heel.
    across: Vec3,
    /// A positive rotation about it lifts the inner edge.
    lengthwise: Vec3,
    pub(crate) ball_bone: Option<Bone>,
    /// The same sole in the scene, at rest.
    pub(super) sole: SoleAnatomy,
}

/// What `roll` and `bank` do to a limb's end, in the frame that it had before them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FootRoll {
    /// How far the ankle moves, in lengths of the leg.
    pub(crate) shift: Vec3,
    pub(crate) rotation: Quat,
    /// The part of the rotation that is about the ball, which the toes do not take.
    pub(crate) heel_lift: Quat,
}

impl FootRoll {
    pub(super) const NONE: Self =
        Self { shift: Vec3::ZERO, rotation: Quat::IDENTITY, heel_lift: Quat::IDENTITY };
}

/// What is known of a foot before it is measured. All is in the scene, at rest.
pub(super) struct FootHints<'a> {
    pub(super) ankle_bone: Bone,
    pub(super) followers: &'a [Bone],
    /// The frame of the limb's end.
    pub(super) ankle_frame: DQuat,
    pub(super) ball_bone: Option<Bone>,
    pub(super) heel: Option<DVec3>,
    pub(super) toe: Option<DVec3>,
    /// Two opposite corners of the sole.
    pub(super) corners: Option<[DVec3; 2]>,
    /// Away from the body's middle.
    pub(super) outward: DVec3,
    pub(super) leg_length: f64,
}

impl Foot {
    /// The sole of a leg that has no foot bone: its tip, which is in the scene at rest.
    pub(super) fn point(tip: DVec3) -> Self {
        Self {
            heel: Vec3::ZERO,
            ball: Vec3::ZERO,
            toe: Vec3::ZERO,
            inner_edge: Vec3::ZERO,
            outer_edge: Vec3::ZERO,
            across: Vec3::Z,
            lengthwise: Vec3::Y,
            ball_bone: None,
            sole: SoleAnatomy::new(tip.as_vec3(), tip.as_vec3()).with_ball(tip.as_vec3()),
        }
    }

    /// Three rotations in turn, each about a point of the sole: the ball, then the heel or the toe,
    /// then an edge. Angles are degrees, and `scale` is that of the limb's end.
    pub(super) fn rolled(&self, roll: f32, bank: f32, scale: Vec3) -> FootRoll {
        let on_ball = self.on_ball(roll);
        let steps = [
            (self.ball, self.across, on_ball),
            (if roll < 0.0 { self.heel } else { self.toe }, self.across, roll - on_ball),
            (if bank < 0.0 { self.inner_edge } else { self.outer_edge }, self.lengthwise, bank),
        ];
        let mut rolled = FootRoll::NONE;
        for (index, (pivot, axis, degrees)) in steps.into_iter().enumerate() {
            if degrees == 0.0 {
                continue;
            }
            let pivot = pivot * scale;
            let rotation = Quat::from_axis_angle(axis, degrees.to_radians());
            if index == 0 {
                rolled.heel_lift = rotation;
            }
            rolled.shift = pivot + rotation * (rolled.shift - pivot);
            rolled.rotation = rotation * rolled.rotation;
        }
        rolled
    }

    /// The shift and the rotation of [`rolled`](Self::rolled) in each lane, at a scale of 1.
    #[inline(always)]
    pub(super) fn rolled_in_lanes<L: Lane>(&self, roll: L, bank: L) -> (V3<L>, Q<L>) {
        let token = roll.token();
        let mut shift = V3::splat(token, Vec3::ZERO);
        let mut rolled = Q::identity(token);
        let on_ball = self.on_ball(roll);
        for ([negative_pivot, positive_pivot], axis, degrees) in [
            ([self.ball; 2], self.across, on_ball),
            ([self.heel, self.toe], self.across, roll - on_ball),
            ([self.inner_edge, self.outer_edge], self.lengthwise, bank),
        ] {
            let rotates = !degrees.is(0.0);
            if rotates.any() {
                let negative_pivot = V3::splat(token, negative_pivot);
                let positive_pivot = V3::splat(token, positive_pivot);
                let pivot = V3::select(degrees.below(0.0), negative_pivot, positive_pivot);
                let radians = degrees * 1f32.to_radians();
                let rotation = Q::from_axis_angle(V3::splat(token, axis), radians);
                shift = V3::select(rotates, pivot + rotation * (shift - pivot), shift);
                rolled = rotation * rolled;
            }
        }
        (shift, rolled)
    }

    /// How many degrees of a roll are about the ball.
    #[inline(always)]
    fn on_ball<L: Lane>(&self, roll: L) -> L {
        roll.at_least(0.0).at_most(if self.ball_bone.is_some() { BALL_ROLL } else { 0.0 })
    }

    /// The part of a roll's rotation that is about the ball, in each lane.
    #[inline(always)]
    pub(crate) fn heel_lift<L: Lane>(&self, roll: L) -> Q<L> {
        let across = V3::splat(roll.token(), self.across);
        Q::from_axis_angle(across, self.on_ball(roll) * 1f32.to_radians())
    }

    pub(super) fn pivot(&self, pivot: Pivot) -> Vec3 {
        match pivot {
            Pivot::End => Vec3::ZERO,
            Pivot::Heel => self.heel,
            Pivot::Ball => self.ball,
            Pivot::Toe => self.toe,
        }
    }

    /// Measures the sole from the description, or else from the skin, or else from the bones.
    ///
    /// Points here are offsets from the ankle along the scene's axes, apart from `bounds`.
    pub(super) fn new(figure: &RestFigure, character: &Character, hints: &FootHints<'_>) -> Self {
        let ankle = figure.position(hints.ankle_bone);
        let ball = hints.ball_bone.map(|bone| figure.position(bone) - ankle);
        let toe = hints.toe.map(|toe| toe - ankle);

        // The foot's own axes: across, up, and ahead toward its toes.
        let ahead = toe.or(ball).map(|point| point.reject_from_normalized(figure.up()));
        let ahead = ahead.filter(|ahead| ahead.length() > 0.02 * hints.leg_length);
        let ahead = ahead.map_or(figure.forward(), DVec3::normalize);
        let across = figure.up().cross(ahead);
        let axes = DMat3::from_cols(across, figure.up(), ahead);

        let bounds = SoleBox::measure(figure, character, hints, axes);
        let on_sole = |across: f64, ahead: f64| axes * DVec3::new(across, bounds.low.y, ahead);
        let middle = (bounds.low.x + bounds.high.x) / 2.0;
        let heel = hints.heel.map_or(on_sole(middle, bounds.low.z), |heel| heel - ankle);
        let toe = toe.unwrap_or(on_sole(middle, bounds.high.z));
        let ball = ball.unwrap_or(heel.lerp(toe, 0.75));
        let across_is_outward = across.dot(hints.outward) >= 0.0;
        let inner = if across_is_outward { bounds.low.x } else { bounds.high.x };
        let outer = if across_is_outward { bounds.high.x } else { bounds.low.x };

        let in_scene = |point: DVec3| (ankle + point).as_vec3();
        let corners = [bounds.low, bounds.high].map(|corner| on_sole(corner.x, corner.z));
        let sole = SoleAnatomy::new(in_scene(heel), in_scene(toe))
            .with_ball(in_scene(ball))
            .with_corners(corners.map(in_scene))
            .with_ball_bone(hints.ball_bone);

        let to_end_frame = hints.ankle_frame.inverse();
        let in_end_frame = |point: DVec3| (to_end_frame * point / hints.leg_length).as_vec3();
        Self {
            heel: in_end_frame(heel),
            ball: in_end_frame(ball),
            toe: in_end_frame(toe),
            inner_edge: in_end_frame(on_sole(inner, 0.0)),
            outer_edge: in_end_frame(on_sole(outer, 0.0)),
            across: (to_end_frame * across).as_vec3(),
            lengthwise: (to_end_frame * if across_is_outward { -ahead } else { ahead }).as_vec3(),
            ball_bone: hints.ball_bone,
            sole,
        }
    }
}

/// A box round a sole, from the ankle. X is across the foot, Y is up and Z is ahead.
#[derive(Clone, Copy, Default)]
struct SoleBox {
    low: DVec3,
    high: DVec3,
}

impl SoleBox {
    /// `axes` are the box's own, in the scene.
    fn measure(
        figure: &RestFigure,
        character: &Character,
        hints: &FootHints<'_>,
        axes: DMat3,
    ) -> Self {
        let ankle = figure.position(hints.ankle_bone);
        let in_box_axes = |point: DVec3| axes.transpose() * (point - ankle);
        if let Some([one, other]) = hints.corners.map(|corners| corners.map(in_box_axes)) {
            return Self { low: one.min(other), high: one.max(other) };
        }
        let tops = hints.followers.iter().chain([&hints.ankle_bone]);
        let bones: Vec<Bone> =
            tops.flat_map(|&top| figure.skeleton.subtree(top)).copied().collect();
        let skin: Vec<DVec3> = skin_of(character, &bones).into_iter().map(in_box_axes).collect();
        Self::of_skin(&skin).unwrap_or_else(|| {
            let joints: Vec<DVec3> =
                bones.iter().map(|&bone| in_box_axes(figure.position(bone))).collect();
            Self::of_joints(&joints, ankle.dot(figure.up()), hints.leg_length)
        })
    }

    fn round(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        let boxes = points.map(|point| Self { low: point, high: point });
        boxes.reduce(|all, one| Self { low: all.low.min(one.low), high: all.high.max(one.high) })
    }

    /// The box round the lowest 40% of a foot's skin.
    fn of_skin(points: &[DVec3]) -> Option<Self> {
        let foot = Self::round(points.iter().copied()).filter(|_| points.len() >= 4)?;
        let sole_top = foot.low.y + 0.4 * (foot.high.y - foot.low.y);
        Self::round(points.iter().copied().filter(|point| point.y <= sole_top))
    }

    /// A box with a human foot's proportions, on the floor if the ankle is near it.
    fn of_joints(joints: &[DVec3], ankle_height: f64, leg_length: f64) -> Self {
        let foot = Self::round(joints.iter().copied()).unwrap_or_default();
        let is_near_floor = (0.0..0.25 * leg_length).contains(&ankle_height);
        let floor = if is_near_floor { -ankle_height } else { 0.0 };
        // With only an ankle and a ball, the toes go on past the last joint.
        let reach = if joints.len() > 2 { foot.high.z } else { foot.high.z * 1.4 };
        let reach = if reach > 0.02 * leg_length { reach } else { 0.2 * leg_length };
        Self {
            low: DVec3::new(-0.22 * reach, foot.low.y.min(floor), -0.3 * reach),
            high: DVec3::new(0.22 * reach, 0.0, reach),
        }
    }
}
