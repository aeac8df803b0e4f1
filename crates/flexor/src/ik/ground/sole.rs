//! The shape of a foot, and the patch of ground that it covers in a pose.

use glam::{Affine3A, Vec3};

use super::GroundingSettings;
use super::leg::{Leg, LegPose};
use crate::anatomy::SoleAnatomy;

/// A shoe is taken to be this high at the heel and the toe, as a fraction of its length.
const SHOE_HEIGHT: f32 = 0.25;
/// A foot that is shorter than this fraction of its leg is a point.
const SHORTEST_FOOT: f32 = 0.02;
/// A footprint is larger than its foot on each side by this fraction of the leg.
const MARGIN: f32 = 0.005;

/// The points that bound a foot: on each side, the top and bottom of the heel, the ball, and the
/// bottom and top of the toe.
pub(super) type ShoePoints = [Vec3; 10];
/// The points from this one on go with the toe's bone, and the others with the ankle's.
const FIRST_TOE_POINT: usize = 6;
/// A ball that is higher than this fraction of the foot's length is the top of a hoof.
const HOOF: f32 = 0.35;

#[derive(Clone, Copy, Debug)]
pub(super) enum Sole {
    /// It touches the ground straight below the leg's end, by this fraction of the leg's length.
    Point { depth: f32 },
    /// Each point is in the space of the bone that it goes with.
    /// All of a hoof goes with the toe's.
    Shoe { points: ShoePoints, is_hoof: bool },
}

impl Sole {
    /// The leg's measured sole, or else one that its bones suggest. `rest` is the leg at rest.
    pub(super) fn of(leg: &Leg, rest: &LegPose, settings: &GroundingSettings) -> Self {
        let up = settings.up;
        let point = Self::Point { depth: settings.height_of(rest.ankle) / rest.length };
        let Some(sole) = leg.sole.or_else(|| sole_from_bones(leg, rest, settings)) else {
            return point;
        };
        let heel_to_toe = (sole.toe - sole.heel).reject_from_normalized(up);
        if heel_to_toe.length() < SHORTEST_FOOT * rest.length {
            return point;
        }
        let ahead = heel_to_toe.normalize();
        let across = up.cross(ahead);
        let outline = [sole.corners[0], sole.corners[1], sole.heel, sole.toe];
        let [back, front] = extent(&outline, ahead);
        let [right, left] = extent(&outline, across);
        let [bottom, _] = extent(&outline, up);
        let top = bottom + SHOE_HEIGHT * (front - back);
        let ball = sole.ball.dot(ahead).max(back).min(front);

        let is_hoof = rest.toe.is_some_and(|toe| toe.dot(up) - bottom > HOOF * (front - back));

        let profile = [(back, top), (back, bottom), (ball, bottom), (front, bottom), (front, top)];
        let points: ShoePoints = std::array::from_fn(|index| {
            let (along, height) = profile[index / 2];
            let point = ahead * along + up * height + across * [left, right][index % 2];
            bone_of(index, is_hoof, rest).inverse().transform_point3(point)
        });
        if points.iter().all(|point| point.is_finite()) {
            Self::Shoe { points, is_hoof }
        } else {
            point
        }
    }

    /// The foot where the animation has it.
    pub(super) fn posed(&self, leg: &LegPose, settings: &GroundingSettings) -> PosedFoot {
        let up = settings.up;
        let (points, footprint) = match self {
            Self::Point { depth } => {
                ([leg.ankle - up * (depth * leg.length); 10], Footprint::default())
            }
            Self::Shoe { points, is_hoof } => {
                let posed = |index| bone_of(index, *is_hoof, leg).transform_point3(points[index]);
                let points = std::array::from_fn(posed);
                (points, Footprint::round(&points, leg, up))
            }
        };
        let heel = points[2].midpoint(points[3]);
        let toe = points[6].midpoint(points[7]);
        let lift = extent(&points, up)[0] - settings.floor;
        PosedFoot {
            points,
            footprint,
            heel,
            toe,
            lift,
            is_point: matches!(self, Self::Point { .. }),
        }
    }
}

fn bone_of(point: usize, is_hoof: bool, leg: &LegPose) -> Affine3A {
    if point < FIRST_TOE_POINT && !is_hoof { leg.ankle_matrix } else { leg.toe_matrix }
}

/// The least and the most that the points reach along an axis.
fn extent(points: &[Vec3], axis: Vec3) -> [f32; 2] {
    let along = points.iter().map(|point| point.dot(axis));
    along.fold([f32::MAX, f32::MIN], |[least, most], along| [least.min(along), most.max(along)])
}

/// A sole on the floor with a human foot's proportions, out to the farthest bone below the ankle.
fn sole_from_bones(leg: &Leg, rest: &LegPose, settings: &GroundingSettings) -> Option<SoleAnatomy> {
    let skeleton = leg.skeleton();
    let ankle = leg.last_bone();
    let position = |&bone| Vec3::from(skeleton.model_matrix(skeleton.rest(), bone).translation);
    let bones = skeleton.subtree(ankle).iter().filter(|&&bone| bone != ankle).map(position);
    let level = bones.clone().map(|point| (point - rest.ankle).reject_from_normalized(settings.up));
    let reach = level.max_by(|a, b| a.length().total_cmp(&b.length()))?;
    // With only a ball near the floor, the toes go on past it.
    let is_low = |&point: &Vec3| settings.height_of(point) < 0.4 * settings.height_of(rest.ankle);
    let reach = if bones.filter(is_low).count() < 2 { reach * 1.4 } else { reach };
    let under_ankle = rest.ankle - settings.up * settings.height_of(rest.ankle);
    let heel = under_ankle - reach * 0.3;
    let toe = under_ankle + reach;
    let half_width = settings.up.cross(reach) * 0.22;
    Some(SoleAnatomy::new(heel, toe).with_corners([heel - half_width, toe + half_width]))
}

/// A foot in one pose, in model space.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PosedFoot {
    pub(super) points: ShoePoints,
    pub(super) footprint: Footprint,
    /// The middles of the sole's two ends.
    pub(super) heel: Vec3,
    pub(super) toe: Vec3,
    /// How far its lowest point is above the animation's floor. It is negative in the floor.
    pub(super) lift: f32,
    pub(super) is_point: bool,
}

/// The level rectangle under a foot, from its ankle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Footprint {
    pub(super) middle: Vec3,
    /// From the middle to the front edge, and to the left edge.
    pub(super) to_front: Vec3,
    pub(super) to_left: Vec3,
}

impl Footprint {
    fn round(points: &ShoePoints, leg: &LegPose, up: Vec3) -> Self {
        // A foot may point straight down, but seldom lies on its side.
        let left = (points[2] - points[3]).reject_from_normalized(up).try_normalize();
        let ahead = left.map_or(points[4] - points[2], |left| left.cross(up));
        let ahead = ahead.reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
        let left = up.cross(ahead);

        let points = points.map(|point| point - leg.ankle);
        let [back, front] = extent(&points, ahead);
        let [right_edge, left_edge] = extent(&points, left);
        // The ankle leads a hoof that is curled back. It is taken to be as thick as the foot is wide.
        let ankle_radius = (left_edge - right_edge) * 0.5;
        let back = back.min(-ankle_radius);
        let front = front.max(ankle_radius);
        let margin = MARGIN * leg.length;
        Self {
            middle: ahead * back.midpoint(front) + left * right_edge.midpoint(left_edge),
            to_front: ahead * ((front - back) * 0.5 + margin),
            to_left: left * ((left_edge - right_edge) * 0.5 + margin),
        }
    }

    /// The same, with its ends moved out by `length`.
    pub(super) fn lengthened(self, length: f32) -> Self {
        Self { to_front: self.to_front + self.to_front.normalize_or_zero() * length, ..self }
    }

    /// The two at the back, then the two at the front.
    pub(super) fn corners(self) -> [Vec3; 4] {
        let back = self.middle - self.to_front;
        let front = self.middle + self.to_front;
        [back + self.to_left, back - self.to_left, front + self.to_left, front - self.to_left]
    }
}
