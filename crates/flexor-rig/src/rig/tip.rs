//! Where a chain ends, or a limb that has no hand or foot bone. Points are in the scene, at rest.

use flexor::Bone;
use flexor::glam::DVec3;

use super::entry::ComponentEntry;
use super::figure::SAME_PLACE;
use super::skin::skin_of;
use crate::{Character, Kind, RigError};

/// A last bone with nothing to measure goes on by this share of the segment before it.
const STRAIGHT_ON: f64 = 0.75;
/// Two directions are in line if the cosine between them is at least this: about 15 degrees.
const IN_LINE: f64 = 0.966;

/// The described tip; or else the child that best continues the last segment; or else a point
/// straight on.
pub(super) fn chain_tip(entry: &ComponentEntry<'_>) -> Result<DVec3, RigError> {
    let last = LastJoint::new(entry);
    let described = entry.finite_point("tip", entry.fields.tip)?;
    let described = described.filter(|&tip| last.has_length(tip - last.position));
    let at_child = || last.end_child().map(|child| entry.figure.position(child));
    Ok(described.or_else(at_child).unwrap_or_else(|| last.straight_on()))
}

/// `None` if the limb's last bone is its hand or foot. Otherwise as for a chain, except that the far
/// end of the skin comes before a point straight on.
pub(super) fn limb_tip(
    entry: &ComponentEntry<'_>,
    character: &Character,
) -> Result<Option<DVec3>, RigError> {
    let has_end_bone = match entry.kind {
        Kind::Limb => entry.bones.len() == 3,
        _ => entry.fields.tip.is_none(),
    };
    if has_end_bone {
        return Ok(None);
    }
    let last = LastJoint::new(entry);
    let described = entry.finite_point("tip", entry.fields.tip)?;
    let measured = || last.end_marker().or_else(|| last.end_of_skin(character));
    Ok(Some(described.or_else(measured).unwrap_or_else(|| last.straight_on())))
}

/// The joint that the last segment starts from.
struct LastJoint<'a> {
    entry: &'a ComponentEntry<'a>,
    position: DVec3,
}

impl<'a> LastJoint<'a> {
    fn new(entry: &'a ComponentEntry<'a>) -> Self {
        Self { entry, position: entry.figure.position(entry.last_bone()) }
    }

    fn has_length(&self, vector: DVec3) -> bool {
        vector.length() > SAME_PLACE * self.entry.figure.size
    }

    /// The vector to it from the nearest bone above that is in another place.
    fn arriving(&self) -> DVec3 {
        let figure = self.entry.figure;
        let last = self.entry.last_bone();
        let before = self.entry.bones.iter().rev().nth(1).copied();
        let carrier = before.filter(|&before| !figure.skeleton.is_below(last, before));
        let above = carrier.into_iter().chain(figure.skeleton.ancestors(last));
        let mut vectors = above.map(|above| self.position - figure.position(above));
        vectors.find(|&vector| self.has_length(vector)).unwrap_or(figure.up() * 0.1 * figure.size)
    }

    fn straight_on(&self) -> DVec3 {
        self.position + self.arriving() * STRAIGHT_ON
    }

    /// The child that lies most nearly straight on.
    fn end_child(&self) -> Option<Bone> {
        let figure = self.entry.figure;
        let arriving = self.arriving();
        let to = |child: Bone| figure.position(child) - self.position;
        let children = figure.skeleton.children(self.entry.last_bone()).iter().copied();
        children.filter(|&child| self.has_length(to(child))).min_by(|&one, &other| {
            to(one).angle_between(arriving).total_cmp(&to(other).angle_between(arriving))
        })
    }

    /// That child, or the last of the only children that go straight on from it.
    fn end_marker(&self) -> Option<DVec3> {
        let figure = self.entry.figure;
        let mut marker = self.end_child()?;
        let along = (figure.position(marker) - self.position).normalize();
        while let &[only] = figure.skeleton.children(marker) {
            let onward = figure.position(only) - figure.position(marker);
            if self.has_length(onward) && onward.normalize().dot(along) < IN_LINE {
                break;
            }
            marker = only;
        }
        Some(figure.position(marker)).filter(|&tip| self.has_length(tip - self.position))
    }

    /// Toward the middle of the skin that the bone moves, and as far that way as any of it goes.
    fn end_of_skin(&self, character: &Character) -> Option<DVec3> {
        let skin = skin_of(character, self.entry.figure.skeleton.subtree(self.entry.last_bone()));
        let vectors = skin.iter().map(|&point| point - self.position);
        let to_middle = vectors.clone().sum::<DVec3>() / skin.len().max(1) as f64;
        let along = self.has_length(to_middle).then(|| to_middle.normalize())?;
        let length = vectors.map(|vector| vector.dot(along)).fold(0.0, f64::max);
        Some(self.position + along * length)
    }
}
