use flexor::anatomy::SoleAnatomy;
use flexor::glam::{DMat3, DVec3, Vec2};
use flexor::wide::{Lane, Mask, Q, V3};
use flexor::{Bone, ModelPose, Quat, Vec3};

use super::{RestFigure, RigLimb};
use crate::values::ComponentChannels;
use crate::{Character, Pivot};

/// The heel lifts about the ball up to this many degrees; after that the foot goes onto its toe.
const BALL_ROLL: f32 = 45.0;

/// The sole of a foot. Points are in the end's own frame, from the end, in lengths of the leg.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foot {
    heel: Vec3,
    ball: Vec3,
    toe: Vec3,
    inner_edge: Vec3,
    outer_edge: Vec3,
    /// A positive turn about it lifts the heel.
    across: Vec3,
    /// A positive turn about it lifts the inner edge.
    lengthwise: Vec3,
    pub(crate) ball_bone: Option<Bone>,
    /// The same sole in the scene, at rest.
    pub(super) sole: SoleAnatomy,
}

/// What `roll` and `bank` do to the end, in its own frame before them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Roll {
    pub(crate) shift: Vec3,
    pub(crate) turn: Quat,
    /// The part of `turn` that the toes do not take.
    pub(crate) heel_lift: Quat,
}

impl Roll {
    const NONE: Self = Self { shift: Vec3::ZERO, turn: Quat::IDENTITY, heel_lift: Quat::IDENTITY };
}

impl RigLimb {
    pub(crate) fn roll(&self, values: &ComponentChannels) -> Roll {
        self.roll_by(values.roll_and_bank(), values)
    }

    pub(crate) fn roll_by(
        &self,
        Vec2 { x: degrees, y: bank }: Vec2,
        values: &ComponentChannels,
    ) -> Roll {
        let Some(foot) = self.foot.filter(|_| (degrees, bank) != (0.0, 0.0)) else {
            return Roll::NONE;
        };
        let on_ball = foot.on_ball(degrees);
        let steps = [
            (foot.ball, foot.across, on_ball),
            (if degrees < 0.0 { foot.heel } else { foot.toe }, foot.across, degrees - on_ball),
            (if bank < 0.0 { foot.inner_edge } else { foot.outer_edge }, foot.lengthwise, bank),
        ];
        let heel_lift = Quat::from_axis_angle(foot.across, on_ball.to_radians());
        let mut roll = Roll { heel_lift, ..Roll::NONE };
        for (pivot, axis, degrees) in steps {
            let (pivot, turn) =
                (pivot * self.end_scale(values), Quat::from_axis_angle(axis, degrees.to_radians()));
            roll.shift = pivot + turn * (roll.shift - pivot);
            roll.turn = turn * roll.turn;
        }
        roll
    }

    /// The shift and the turn of [`roll_by`](Self::roll_by) in each lane, for an end that is not scaled.
    #[inline(always)]
    pub(crate) fn roll_in_lanes<L: Lane>(&self, degrees: L, bank: L) -> (V3<L>, Q<L>) {
        let token = degrees.token();
        let (mut shift, mut rolled) = (V3::splat(token, Vec3::ZERO), Q::identity(token));
        let Some(foot) = &self.foot else { return (shift, rolled) };
        let on_ball = foot.on_ball(degrees);
        for ([below_zero, above_zero], axis, degrees) in [
            ([foot.ball; 2], foot.across, on_ball),
            ([foot.heel, foot.toe], foot.across, degrees - on_ball),
            ([foot.inner_edge, foot.outer_edge], foot.lengthwise, bank),
        ] {
            let turns = !degrees.is(0.0);
            if turns.any() {
                let pivots = (V3::splat(token, below_zero), V3::splat(token, above_zero));
                let pivot = V3::select(degrees.below(0.0), pivots.0, pivots.1);
                let turn = Q::from_axis_angle(V3::splat(token, axis), degrees * 1f32.to_radians());
                shift = V3::select(turns, pivot + turn * (shift - pivot), shift);
                rolled = turn * rolled;
            }
        }
        (shift, rolled)
    }

    /// Where a pivot is in the end's own frame, in lengths of the limb.
    pub(crate) fn pivot(&self, pivot: Pivot, values: &ComponentChannels) -> Vec3 {
        self.unscaled_pivot(pivot) * self.end_scale(values)
    }

    pub(crate) fn unscaled_pivot(&self, pivot: Pivot) -> Vec3 {
        self.foot.map_or(Vec3::ZERO, |foot| match pivot {
            Pivot::End => Vec3::ZERO,
            Pivot::Heel => foot.heel,
            Pivot::Ball => foot.ball,
            Pivot::Toe => foot.toe,
        })
    }

    fn end_scale(&self, values: &ComponentChannels) -> Vec3 {
        values.joints.get(self.segment_count()).map_or(Vec3::ONE, |end| end.scale)
    }
}

/// What is known of a foot before it is measured. Points are in the scene, at rest.
pub(super) struct FootHints {
    pub(super) ball_bone: Option<Bone>,
    pub(super) heel: Option<DVec3>,
    pub(super) toe: Option<DVec3>,
    pub(super) sole: Option<[DVec3; 2]>,
    /// Away from the body's middle.
    pub(super) outward: DVec3,
    pub(super) leg_length: f64,
}

impl Foot {
    /// How many degrees of a roll are about the ball.
    #[inline(always)]
    fn on_ball<L: Lane>(&self, roll: L) -> L {
        roll.at_least(0.0).at_most(if self.ball_bone.is_some() { BALL_ROLL } else { 0.0 })
    }

    /// [`Roll::heel_lift`] in each lane.
    #[inline(always)]
    pub(crate) fn heel_lift<L: Lane>(&self, roll: L) -> Q<L> {
        let across = V3::splat(roll.token(), self.across);
        Q::from_axis_angle(across, self.on_ball(roll) * 1f32.to_radians())
    }

    /// Measures the sole from the skin where there is one, and else from the bones.
    pub(super) fn new(
        figure: &RestFigure,
        character: &Character,
        limb: &RigLimb,
        hints: &FootHints,
    ) -> Self {
        let end = limb.segment_count();
        let ankle = figure.position(limb.joints[end].bone);
        let mut in_foot = vec![false; figure.skeleton.bone_count()];
        let mut bones = Vec::new();
        for &top in limb.followers.iter().chain([&limb.joints[end].bone]) {
            for &bone in figure.skeleton.subtree(top) {
                in_foot[bone.index()] = true;
                bones.push(figure.position(bone) - ankle);
            }
        }
        let ball = hints.ball_bone.map(|bone| figure.position(bone) - ankle);
        let level = |vector: DVec3| vector.reject_from_normalized(figure.up());
        let ahead = hints.toe.map(|toe| toe - ankle).or(ball).map(level);
        let ahead = ahead.filter(|ahead| ahead.length() > 0.02 * hints.leg_length);
        let ahead = ahead.map_or(figure.forward(), DVec3::normalize);
        let across = figure.up().cross(ahead);
        // Across, up and ahead, from the ankle.
        let axes = DMat3::from_cols(across, figure.up(), ahead);
        let in_axes = |points: Vec<DVec3>| {
            points.into_iter().map(|point| axes.transpose() * point).collect::<Vec<_>>()
        };
        let skin = skin_on(character, &in_foot).into_iter().map(|point| point - ankle).collect();
        let given = hints.sole.map(|corners| corners.map(|at| axes.transpose() * (at - ankle)));
        let given = given.map(|[one, other]| (one.min(other), one.max(other)));
        let (low, high) = given.or_else(|| sole_of_skin(&in_axes(skin))).unwrap_or_else(|| {
            sole_of_bones(&in_axes(bones), ankle.dot(figure.up()), hints.leg_length)
        });

        let middle = (low.x + high.x) / 2.0;
        let on_sole = |x: f64, z: f64| axes * DVec3::new(x, low.y, z);
        let heel = hints.heel.map_or(on_sole(middle, low.z), |heel| heel - ankle);
        let toe = hints.toe.map_or(on_sole(middle, high.z), |toe| toe - ankle);
        let outer_is_high = across.dot(hints.outward) >= 0.0;
        let (inner, outer) = if outer_is_high { (low.x, high.x) } else { (high.x, low.x) };
        let to_own = limb.rest_frame(figure, end).inverse();
        let own = |point: DVec3| (to_own * point / hints.leg_length).as_vec3();
        let ball = ball.unwrap_or(heel.lerp(toe, 0.75));
        let in_scene = |point: DVec3| (ankle + point).as_vec3();
        let sole = SoleAnatomy::new(in_scene(heel), in_scene(toe))
            .with_ball(in_scene(ball))
            .with_corners([low, high].map(|corner| in_scene(on_sole(corner.x, corner.z))))
            .with_ball_bone(hints.ball_bone);
        Self {
            heel: own(heel),
            ball: own(ball),
            toe: own(toe),
            inner_edge: own(on_sole(inner, 0.0)),
            outer_edge: own(on_sole(outer, 0.0)),
            across: (to_own * across).as_vec3(),
            lengthwise: (to_own * if outer_is_high { -ahead } else { ahead }).as_vec3(),
            ball_bone: hints.ball_bone,
            sole,
        }
    }
}

/// The vertices that these bones mostly move, at rest.
fn skin_on(character: &Character, bones: &[bool]) -> Vec<DVec3> {
    let model = ModelPose::rest(&character.skeleton);
    let is_chosen = |bone: &Bone| bones.get(bone.index()) == Some(&true);
    let mut points = Vec::new();
    for mesh in &character.meshes {
        let skin =
            mesh.skin.and_then(|skin| character.skins.get(skin)).zip(mesh.influences.as_ref());
        let chosen: Vec<bool> = match skin {
            Some((skin, influences)) => {
                let share = |(joint, weight): (&u16, &f32)| {
                    if skin.joints().get(usize::from(*joint)).is_some_and(is_chosen) {
                        *weight
                    } else {
                        0.0
                    }
                };
                let mostly = |(joints, weights): (&[u16], &[f32])| {
                    joints.iter().zip(weights).map(share).sum::<f32>() > 0.5
                };
                influences.vertices().map(mostly).collect()
            }
            None => vec![is_chosen(&mesh.bone); mesh.positions.len()],
        };
        if chosen.contains(&true) {
            let posed = character.posed_positions(mesh, &model).into_iter().zip(chosen);
            points.extend(
                posed
                    .filter(|(point, chosen)| *chosen && point.is_finite())
                    .map(|(point, _)| point.as_dvec3()),
            );
        }
    }
    points
}

/// The box round the lowest part of a foot's skin.
fn sole_of_skin(points: &[DVec3]) -> Option<(DVec3, DVec3)> {
    let (low, high) = box_round(points.iter().copied())?;
    let sole_top = low.y + 0.4 * (high.y - low.y);
    box_round(points.iter().copied().filter(|point| point.y <= sole_top))
        .filter(|_| points.len() >= 4)
}

/// A box with a human foot's proportions, on the floor if the foot is near it.
fn sole_of_bones(bones: &[DVec3], ankle_height: f64, leg_length: f64) -> (DVec3, DVec3) {
    let (low, high) = box_round(bones.iter().copied()).unwrap_or_default();
    let floor = if (0.0..0.25 * leg_length).contains(&ankle_height) { -ankle_height } else { 0.0 };
    let reach = if bones.len() > 2 { high.z } else { high.z * 1.4 };
    let reach = if reach > 0.02 * leg_length { reach } else { 0.2 * leg_length };
    (
        DVec3::new(-0.22 * reach, low.y.min(floor), -0.3 * reach),
        DVec3::new(0.22 * reach, 0.0, reach),
    )
}

fn box_round(points: impl Iterator<Item = DVec3>) -> Option<(DVec3, DVec3)> {
    points
        .map(|point| (point, point))
        .reduce(|(low, high), (point, _)| (low.min(point), high.max(point)))
}
