//! What is buried and what touches, measured on a biped's skinned triangles. It shares no code with the fit.

use flexor::anatomy::{BodyPart, LimbAnatomy, Role, Side};
use flexor::{Bone, ModelPose, Vec3};
use flexor_rig::{Character, Rig};

use super::triangles::{Triangles, sort_by_place};

/// How many points stand for the area of both forearms and hands, and for that of the left shin and foot.
const SPOTS: usize = 160;
/// The most vertices of a hand that are tried for a touch, beside as many points over its area as [`SPOTS`].
const HAND_VERTICES: usize = 400;

/// Sides are 0 for the left and 1 for the right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Trunk,
    Head,
    Thigh(usize),
    /// With the foot.
    Shin(usize),
    UpperArm(usize),
    Forearm(usize),
    Hand(usize),
    Floor,
}

use Part::{Floor, Forearm, Hand, Head, Shin, Thigh, Trunk, UpperArm};

const BODY: [Part; 6] = [Trunk, Head, Thigh(0), Thigh(1), Shin(0), Shin(1)];
const ARMS: [Part; 4] = [Forearm(0), Forearm(1), Hand(0), Hand(1)];

/// A point on a triangle: its vertices and their weights.
type Spot = ([u32; 3], Vec3);

pub(crate) struct Skin<'a> {
    character: &'a Character,
    /// Those of [`BODY`], and then those of [`ARMS`].
    triangles: Vec<(Part, Vec<[u32; 3]>)>,
    parts: Vec<Option<Part>>,
    /// Spread evenly by area, without those that are inside at rest.
    arm_spots: Vec<Spot>,
    leg_spots: Vec<Spot>,
    hand_vertices: [Vec<u32>; 2],
    hand_spots: [Vec<Spot>; 2],
    /// Each shoulder, and how far its hand's skin can get from it.
    reaches: [(Bone, f32); 2],
    pub(crate) height: f32,
}

fn limb(rig: &Rig, role: Role, side: usize) -> Option<&LimbAnatomy> {
    rig.anatomy().limb(BodyPart::new(role).with_side([Side::Left, Side::Right][side]))
}

/// By bone. Hair on springs, tails and wings are no part.
fn parts_by_bone(character: &Character, rig: &Rig) -> Option<Vec<Option<Part>>> {
    let anatomy = rig.anatomy();
    let mut named: Vec<(Bone, Option<Part>)> = Vec::new();
    for side in 0..2 {
        let leg = limb(rig, Role::Leg, side)?.bones();
        named.extend(leg.zip([Thigh(side), Shin(side)].map(Some)));
        let arm = limb(rig, Role::Arm, side)?;
        // An arm of one bone has only a forearm.
        let parts = [UpperArm(side), Forearm(side), Hand(side)].map(Some);
        let fingers =
            anatomy.chains_of(Role::Finger).filter(|finger| finger.limb == Some(arm.part));
        named.extend(fingers.map(|finger| (finger.bones[0], Some(Hand(side)))));
        named.extend(arm.bones().zip(parts.into_iter().skip(usize::from(arm.joints.len() == 1))));
    }
    named.extend(anatomy.head.map(|head| (head, Some(Head))));
    named.extend(anatomy.trunk().map(|bone| (bone, Some(Trunk))));
    let loose = [Role::Tail, Role::Wing].into_iter().flat_map(|role| rig.components_of(role));
    named.extend(loose.map(|part| (part.bones()[0], None)));
    let springs = character.springs.chains.iter().flat_map(|chain| chain.swinging());
    named.extend(springs.map(|joint| (joint.bone, None)));

    let parents = anatomy.parents(rig.skeleton());
    let part_of = |bone| {
        let mut upward = std::iter::successors(Some(bone), |bone: &Bone| parents[bone.index()]);
        upward.find_map(|bone| named.iter().find(|(other, _)| *other == bone))?.1
    };
    Some(rig.skeleton().bones().map(part_of).collect())
}

impl<'a> Skin<'a> {
    /// `None` unless it has two legs, and two arms with skin.
    pub(crate) fn new(character: &'a Character, rig: &Rig) -> Option<Self> {
        let by_bone = parts_by_bone(character, rig)?;
        let mut parts = Vec::new();
        let mut all: Vec<[u32; 3]> = Vec::new();
        for mesh in character.meshes.iter().filter(|mesh| mesh.skin.is_some()) {
            all.extend(mesh.triangles.iter().map(|one| one.map(|at| at + parts.len() as u32)));
            let bones = character.skins[mesh.skin?].joints();
            for (joints, weights) in mesh.influences.as_ref()?.vertices() {
                let strongest = joints.iter().zip(weights).max_by(|a, b| a.1.total_cmp(b.1))?;
                parts.push(by_bone[bones[usize::from(*strongest.0)].index()]);
            }
        }
        let rest = ModelPose::rest(&character.skeleton);
        let points = posed_points(character, &rest);
        let triangles_of = |part: Part| {
            let is_own = |one: &&[u32; 3]| {
                let [a, b, c] = one.map(|at| parts[at as usize]);
                Some(part) == if b == c { b } else { a }
            };
            let mut own: Vec<[u32; 3]> = all.iter().filter(is_own).copied().collect();
            sort_by_place(&mut own, &points);
            (part, own)
        };
        let triangles: Vec<_> = BODY.into_iter().chain(ARMS).map(triangles_of).collect();
        let spots_on = |wanted: &[Part]| {
            let lists = triangles.iter().filter(|(part, _)| wanted.contains(part));
            spread(&lists.flat_map(|(_, list)| list.clone()).collect::<Vec<_>>(), &points)
        };
        let hand_vertices = [0, 1].map(|side| {
            let own: Vec<u32> = (0..parts.len() as u32)
                .filter(|&at| parts[at as usize] == Some(Hand(side)))
                .collect();
            own.iter()
                .copied()
                .step_by(own.len().div_ceil(HAND_VERTICES).max(1))
                .collect::<Vec<_>>()
        });
        let reach = |side: usize| {
            let arm = limb(rig, Role::Arm, side)?;
            let joints: Vec<Vec3> = arm.bones().map(|bone| rest.position(bone)).collect();
            let length: f32 = joints.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
            let from_wrist =
                hand_vertices[side].iter().map(|&at| points[at as usize].distance(arm.end));
            // A hand that is bent or closed reaches about half as far.
            Some((arm.joints[0].bone, length + 0.5 * from_wrist.fold(0.0, f32::max)))
        };
        let heights = points.iter().map(|point| point.y);
        let mut skin = Self {
            character,
            arm_spots: spots_on(&ARMS),
            hand_spots: [0, 1].map(|side| spots_on(&[Hand(side)])),
            leg_spots: spots_on(&[Shin(0)]),
            reaches: [reach(0)?, reach(1)?],
            height: heights.clone().fold(f32::MIN, f32::max) - heights.fold(f32::MAX, f32::min),
            triangles,
            parts,
            hand_vertices,
        };
        let at_rest = skin.posed(&rest);
        let outside = |spots: &[Spot], parts: &[Part]| -> Vec<Spot> {
            spots.iter().filter(|spot| !at_rest.is_inside(spot, parts)).copied().collect()
        };
        let arm_spots = outside(&skin.arm_spots, &BODY);
        let leg_spots = outside(&skin.leg_spots, &[Thigh(1), Shin(1)]);
        skin.arm_spots = arm_spots;
        skin.leg_spots = leg_spots;
        let has_trunk = skin.parts.contains(&Some(Trunk));
        (has_trunk && !skin.arm_spots.is_empty()).then_some(skin)
    }

    pub(crate) fn posed(&self, model: &ModelPose) -> PosedSkin<'_> {
        let points = posed_points(self.character, model);
        let parts =
            self.triangles.iter().map(|(part, list)| (*part, Triangles::new(list, &points)));
        let shoulders = self.reaches.map(|(bone, _)| model.position(bone));
        PosedSkin { skin: self, parts: parts.collect(), points, shoulders }
    }
}

fn posed_points(character: &Character, model: &ModelPose) -> Vec<Vec3> {
    let skinned = character.meshes.iter().filter(|mesh| mesh.skin.is_some());
    skinned.flat_map(|mesh| character.posed_positions(mesh, model)).collect()
}

/// Points at equal steps of area through a list of triangles.
fn spread(triangles: &[[u32; 3]], points: &[Vec3]) -> Vec<Spot> {
    let area = |one: &[u32; 3]| {
        let [a, b, c] = one.map(|at| points[at as usize]);
        (b - a).cross(c - a).length()
    };
    let step = triangles.iter().map(area).sum::<f32>() / SPOTS as f32;
    let mut spots = Vec::new();
    let mut total = 0.0;
    for triangle in triangles {
        total += area(triangle);
        while (spots.len() as f32 + 0.5) * step < total {
            // Multiples of two irrational numbers fill a square evenly, and this folds it onto a triangle.
            let [u, v] =
                [0.754_877_7, 0.569_840_3].map(|step| (0.5 + step * spots.len() as f32).fract());
            spots.push((*triangle, Vec3::new(1.0 - u.sqrt(), u.sqrt() * (1.0 - v), u.sqrt() * v)));
        }
    }
    spots
}

pub(crate) struct PosedSkin<'a> {
    skin: &'a Skin<'a>,
    points: Vec<Vec3>,
    parts: Vec<(Part, Triangles)>,
    shoulders: [Vec3; 2],
}

impl PosedSkin<'_> {
    fn point(&self, (triangle, weights): &Spot) -> Vec3 {
        (0..3).map(|at| self.points[triangle[at] as usize] * weights[at]).sum()
    }

    fn is_inside(&self, spot: &Spot, parts: &[Part]) -> bool {
        let point = self.point(spot);
        let own = self.parts.iter().filter(|(part, _)| parts.contains(part));
        own.map(|(_, triangles)| triangles.winding_number(point)).sum::<f32>() > 0.5
    }

    fn share_inside(&self, spots: &[Spot], parts: &[Part]) -> f32 {
        spots.iter().filter(|spot| self.is_inside(spot, parts)).count() as f32 / SPOTS as f32
    }

    /// The share of the forearms' and hands' area that is inside the trunk, the head or the legs.
    pub(crate) fn buried(&self) -> f32 {
        self.share_inside(&self.skin.arm_spots, &BODY)
    }

    /// The share of the left shin's and foot's area that is inside the right leg.
    pub(crate) fn legs_crossed(&self) -> f32 {
        self.share_inside(&self.skin.leg_spots, &[Thigh(1), Shin(1)])
    }

    /// The height of the lowest skin of any part.
    pub(crate) fn lowest(&self) -> f32 {
        let of_parts = self.points.iter().zip(&self.skin.parts).filter(|(_, part)| part.is_some());
        of_parts.map(|(point, _)| point.y).fold(f32::MAX, f32::min)
    }

    fn is_within(&self, point: Vec3, part: Part, limit: f32, floor: f32) -> bool {
        match self.parts.iter().find(|(other, _)| *other == part) {
            Some((_, triangles)) => triangles.is_within(point, limit),
            None => (point.y - floor).abs() <= limit,
        }
    }

    /// Whether a hand is within this share of the height of a part. `floor` is the floor's height.
    pub(crate) fn touches(&self, side: usize, part: Part, share: f32, floor: f32) -> bool {
        let vertices = self.skin.hand_vertices[side].iter().map(|&at| self.points[at as usize]);
        let mut points =
            vertices.chain(self.skin.hand_spots[side].iter().map(|spot| self.point(spot)));
        points.any(|point| self.is_within(point, part, share * self.skin.height, floor))
    }

    /// Whether there is a hand, on an arm that is long enough to touch the part.
    pub(crate) fn can_reach(&self, side: usize, part: Part, floor: f32) -> bool {
        !self.skin.hand_vertices[side].is_empty()
            && (matches!(part, Hand(_))
                || self.is_within(self.shoulders[side], part, self.skin.reaches[side].1, floor))
    }

    /// Each hand, with each part that it is within this share of the height of.
    pub(crate) fn contacts(&self, share: f32, floor: f32) -> Vec<(usize, Part)> {
        let pairs = (0..2).flat_map(|side| {
            BODY.into_iter().chain([Floor, Forearm(1 - side)]).map(move |part| (side, part))
        });
        let pairs = pairs.chain([(0, Hand(1))]);
        pairs.filter(|&(side, part)| self.touches(side, part, share, floor)).collect()
    }
}
