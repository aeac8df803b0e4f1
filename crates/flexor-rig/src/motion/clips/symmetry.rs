//! Which bone is the other side of which, and how the two differ in the neutral pose.
//!
//! Vectors are in the scene, in that pose. A bone in the middle of the body is its own other side.

use flexor::anatomy::Role;
use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Skeleton};

use crate::motion::error::MotionError;
use crate::motion::fit::swing;
use crate::motion::sole::{is_limb, last_bone};
use crate::rotation::from_axis_angle;
use crate::{Component, Rig};

/// Two bones are each other's image if they are within this share of the figure's size of it, and this
/// share of their distance from their parents.
const SAME_PLACE: f64 = 0.005;
const SAME_OFFSET: f64 = 0.1;
/// Shares of the figure's size: the shortest bone that shows a direction, and the least distance
/// between a left and a right joint that shows which way their parent's left is.
const MIN_LENGTH: f64 = 0.002;
const MIN_WIDTH: f64 = 0.03;
/// A point shows a bone's twist if it is this share of the bone's length off its line, on both sides.
const OFF_LINE: f64 = 0.15;
/// Two sides that seem to differ by more twist than this bend different ways, which says nothing.
const MAX_TWIST_RADIANS: f64 = 2.1;
/// How many of a bone's children are tried as the image of one.
const MOST_CANDIDATES: usize = 256;

pub(super) struct Symmetry {
    /// The rig, with the neutral pose as its rest pose.
    pub(super) rig: Rig,
    /// The bones, each under the one that really carries it.
    pub(super) body: Skeleton,
    /// For each bone, its other side, if it has one.
    others: Vec<Option<Bone>>,
    /// For each bone, the rotation that makes it lie as the image of its other side does.
    pub(super) corrections: Vec<DQuat>,
}

impl Symmetry {
    pub(super) fn new(rig: Rig) -> Result<Self, MotionError> {
        let skeleton = rig.skeleton();
        let carriers = rig.anatomy().parents(skeleton);
        let carriers: Vec<_> = carriers.iter().map(|carrier| carrier.map(Bone::index)).collect();
        let mut symmetry = Self {
            body: Skeleton::new(&carriers, skeleton.rest())?,
            others: vec![None; carriers.len()],
            corrections: vec![DQuat::IDENTITY; carriers.len()],
            rig,
        };
        symmetry.pair_components();
        symmetry.pair_children(Self::child_by_name);
        symmetry.find_corrections();
        symmetry.pair_children(|this, bone| this.child_by_name(bone).or(this.child_by_place(bone)));
        symmetry.find_corrections();
        Ok(symmetry)
    }

    pub(super) fn other(&self, bone: Bone) -> Option<Bone> {
        self.others[bone.index()]
    }

    /// Whether it has another side than itself.
    pub(super) fn is_sided(&self, bone: Bone) -> bool {
        self.other(bone).is_some_and(|other| other != bone)
    }

    pub(super) fn reflect(&self, vector: DVec3) -> DVec3 {
        vector.reflect(self.rig.figure().left())
    }

    fn pair(&mut self, one: Bone, other: Bone) {
        self.others[one.index()].get_or_insert(other);
        self.others[other.index()].get_or_insert(one);
    }

    fn pair_components(&mut self) {
        let rig = self.rig.clone();
        let mut pairs = Vec::new();
        for component in rig.components().iter().filter(|part| !part.is_root()) {
            let own = component.bones();
            let Some(partner) = rig.partner(component) else {
                let is_central = component.side().is_none() && is_of_body(&rig, component);
                pairs.extend(own.iter().filter(|_| is_central).map(|&bone| (bone, bone)));
                continue;
            };
            let others = partner.bones();
            if !is_limb(component) {
                pairs.extend(own.iter().copied().zip(others.iter().copied()));
                continue;
            }
            // Where one limb has more joints, each follows the one that is as far along the other.
            for (joint, &bone) in own.iter().enumerate() {
                let along = joint as f64 / (own.len() - 1).max(1) as f64;
                let other = others[(along * (others.len() - 1) as f64).round() as usize];
                self.others[bone.index()] = Some(other);
            }
            let limbs = [component, partner].map(|part| rig.anatomy().limb(part.part()));
            if let [Some(own), Some(other)] = limbs {
                pairs.extend(own.blade.zip(other.blade));
                pairs.extend(own.followers.iter().copied().zip(other.followers.iter().copied()));
            }
        }
        pairs.into_iter().for_each(|(one, other)| self.pair(one, other));

        // So are the bones that lead to a pair, up to the one that both hang from.
        let skeleton = rig.skeleton();
        for &bone in skeleton.order().iter().rev() {
            let other = self.other(bone).filter(|&other| other != bone);
            let parents = skeleton.parent(bone).zip(other.and_then(|other| skeleton.parent(other)));
            if let Some((one, other)) = parents
                && self.other(one).or(self.other(other)).is_none()
                && !skeleton.is_below(one, other)
                && !skeleton.is_below(other, one)
                && one != other
            {
                self.pair(one, other);
            }
        }
    }

    fn pair_children(&mut self, find: fn(&Self, Bone) -> Option<Bone>) {
        let skeleton = self.rig.skeleton().clone();
        for &bone in skeleton.order() {
            if let Some(other) = self.other(bone).is_none().then(|| find(self, bone)).flatten() {
                self.pair(bone, other);
            }
        }
    }

    /// The bones with no other side yet that hang where a bone's image would.
    fn candidates(&self, bone: Bone) -> impl Iterator<Item = Bone> {
        let skeleton = self.rig.skeleton();
        let parent = skeleton.parent(bone).map(|parent| self.other(parent).unwrap_or(parent));
        let children = parent.map_or(skeleton.order(), |parent| skeleton.children(parent));
        let is_free =
            move |&other: &Bone| skeleton.parent(other) == parent && self.other(other).is_none();
        children.iter().copied().take(MOST_CANDIDATES).filter(is_free)
    }

    fn child_by_name(&self, bone: Bone) -> Option<Bone> {
        let name = |bone: Bone| self.rig.skeleton().given_name(bone);
        self.candidates(bone).find(|&other| differ_in_side(name(bone), name(other)))
    }

    fn child_by_place(&self, bone: Bone) -> Option<Bone> {
        let skeleton = self.rig.skeleton();
        let figure = self.rig.figure();
        let parent = skeleton.parent(bone)?;
        // Above the body, the middle is not where the parent is.
        let is_in_body = self.other(parent).is_some();
        let offset = |bone: Bone| match skeleton.parent(bone).filter(|_| is_in_body) {
            Some(parent) => figure.position(bone) - figure.position(parent),
            None => figure.position(bone) - self.rig.centre(),
        };
        let image = self.reflect(self.corrections[parent.index()] * offset(bone));
        let share = if is_in_body { SAME_OFFSET } else { 0.0 };
        let tolerance = SAME_PLACE * figure.size + share * image.length();
        let miss = |other: Bone| offset(other).distance(image);
        let nearest =
            self.candidates(bone).map(miss).reduce(f64::min).filter(|&miss| miss < tolerance)?;
        // Helper bones often share a position. Then the right one has the most similar name.
        let tied = self
            .candidates(bone)
            .filter(|&other| miss(other) <= nearest + MIN_LENGTH * figure.size);
        let found = tied
            .min_by_key(|&other| strsim::levenshtein(skeleton.name(other), skeleton.name(bone)));
        found.filter(|&other| other != bone || is_in_body)
    }

    fn find_corrections(&mut self) {
        for &bone in self.body.clone().order() {
            let carrier = self.body.parent(bone);
            let inherited =
                carrier.map_or(DQuat::IDENTITY, |above| self.corrections[above.index()]);
            self.corrections[bone.index()] = self.correction(bone, inherited).unwrap_or(inherited);
        }
    }

    /// `None` for a bone whose joints do not show how it lies. Only the body's known parts are trusted.
    fn correction(&self, bone: Bone, inherited: DQuat) -> Option<DQuat> {
        let rig = &self.rig;
        let figure = rig.figure();
        let other = self.other(bone)?;
        let is_known =
            |part: &&Component| !part.is_root() && (is_of_body(rig, part) || bone != other);
        let component =
            rig.components().iter().filter(is_known).find(|part| part.bones().contains(&bone))?;
        // From the bone to a joint, and the image of the same on the other side.
        let spans = |joint: Bone| {
            let image = self.reflect(figure.position(self.other(joint)?) - figure.position(other));
            Some((figure.position(joint) - figure.position(bone), image))
        };
        let later = component.bones().iter().copied().skip_while(|&joint| joint != bone).skip(1);
        let children = self.body.children(bone).iter().copied();
        let starts_part = |&child: &Bone| {
            rig.components().iter().any(|part| is_of_body(rig, part) && part.bones()[0] == child)
        };
        let parts = children.filter(starts_part);

        let across = |child: Bone| {
            let (own, _) = spans(child)?;
            let width = own - spans(self.other(child)?)?.0;
            (width.length() > MIN_WIDTH * figure.size).then(|| (width, -self.reflect(width)))
        };
        let is_long = |(own, image): &(DVec3, DVec3)| {
            own.length().min(image.length()) > MIN_LENGTH * figure.size
        };
        if bone == other {
            let onward = || {
                later
                    .chain(parts.clone())
                    .filter(|&joint| !self.is_sided(joint))
                    .filter_map(spans)
                    .find(is_long)
            };
            let (own, image) = parts.clone().find_map(across).or_else(onward)?;
            return Some(swing(inherited * own, image) * inherited);
        }

        let mut points: Vec<(DVec3, DVec3)> = later.take(2).filter_map(spans).collect();
        points.extend(self.tips(component, bone, other).filter(|_| points.len() < 2));
        // A hand points at the middle of its fingers, and their spread shows its twist.
        if points.is_empty() {
            points = parts.filter_map(spans).collect();
            let sum = points
                .iter()
                .fold((DVec3::ZERO, DVec3::ZERO), |sum, one| (sum.0 + one.0, sum.1 + one.1));
            points.insert(
                0,
                (sum.0 / points.len().max(1) as f64, sum.1 / points.len().max(1) as f64),
            );
        }
        let (own, image) = points.first().copied().filter(is_long)?;
        let swung = swing(inherited * own, image) * inherited;
        Some(twist_onto(swung, image, &points[1..]) * swung)
    }

    /// From a bone and from its other side to the end of a limb that has no hand or foot there.
    fn tips(&self, limb: &Component, bone: Bone, other: Bone) -> Option<(DVec3, DVec3)> {
        let figure = self.rig.figure();
        let tip = |limb: &Component| {
            let anatomy = self.rig.anatomy().limb(limb.part())?;
            anatomy.end_bone.is_none().then(|| anatomy.end.as_dvec3())
        };
        let partner = self
            .rig
            .partner(limb)
            .filter(|partner| self.other(last_bone(limb)) == Some(last_bone(partner)))?;
        Some((
            tip(limb)? - figure.position(bone),
            self.reflect(tip(partner)? - figure.position(other)),
        ))
    }
}

/// Whether a component is surely part of the body, and no hair or cloth that is meant to hang to one side.
/// On a figure with no limbs, such as a snake or a rope, every chain is.
fn is_of_body(rig: &Rig, component: &Component) -> bool {
    component.role() != Role::Other || rig.anatomy().limbs.is_empty()
}

/// The rotation about the direction `along` that best takes each point, once `swung`, onto its image.
fn twist_onto(swung: DQuat, along: DVec3, points: &[(DVec3, DVec3)]) -> DQuat {
    let axis = along.normalize();
    let mut sin = 0.0;
    let mut cos = 0.0;
    for &(own, image) in points {
        let own = (swung * own).reject_from_normalized(axis);
        let image = image.reject_from_normalized(axis);
        if own.length().min(image.length()) > OFF_LINE * along.length() {
            sin += axis.dot(own.cross(image));
            cos += own.dot(image);
        }
    }
    let angle = f64::atan2(sin, cos);
    from_axis_angle(axis, if angle.abs() < MAX_TWIST_RADIANS { angle } else { 0.0 })
}

/// Whether two names differ only where one says left and the other right, by the word or its letter.
fn differ_in_side(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace("left", "l").replace("right", "r");
    let is_swap =
        |pair: &(char, char)| matches!(pair, ('l', 'r') | ('r', 'l') | ('左', '右') | ('右', '左'));
    if one.len().abs_diff(other.len()) > 2 {
        return false;
    }
    let [one, other] = [one, other].map(letters);
    let mut differences = one.chars().zip(other.chars()).filter(|(one, other)| one != other);
    one != other && one.len() == other.len() && differences.all(|pair| is_swap(&pair))
}
