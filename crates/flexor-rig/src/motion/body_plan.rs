//! Which legs a figure walks on. A walk fits only between figures with the same plan.

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::glam::DVec3;
use flexor::sort::CompactSort;

use crate::Rig;
use crate::scene::ScenePose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodyPlan {
    Legless,
    Biped,
    Quadruped,
    /// Three or more pairs.
    ManyLegged,
}

impl BodyPlan {
    /// Only legs that have a sole and another side count.
    pub(super) fn of(rig: &Rig) -> Self {
        match leg_pairs(rig).len() {
            0 => Self::Legless,
            1 => Self::Biped,
            2 => Self::Quadruped,
            _ => Self::ManyLegged,
        }
    }

    /// The fewest legs that make this plan, as the parts that they usually are.
    pub(super) fn legs(self) -> Vec<BodyPart> {
        let leg = BodyPart::new(Role::Leg);
        let pairs = match self {
            Self::Legless => Vec::new(),
            Self::Biped => vec![leg],
            Self::Quadruped => vec![leg.with_place(Place::Hind), leg.with_place(Place::Fore)],
            Self::ManyLegged => (1..=3).map(|number| leg.with_number(number)).collect(),
        };
        pairs.into_iter().flat_map(left_and_right).collect()
    }

    /// Those of its [`legs`](Self::legs) that a rig lacks.
    pub(super) fn missing_from(self, rig: &Rig) -> Vec<BodyPart> {
        self.legs().into_iter().filter(|&leg| !has_sole(rig, leg)).collect()
    }
}

fn has_sole(rig: &Rig, leg: BodyPart) -> bool {
    rig.anatomy().limb(leg).is_some_and(|limb| limb.sole.is_some())
}

/// The left and right limbs of each pair with this role, from front to back.
pub(super) fn limb_pairs(rig: &Rig, role: Role) -> Vec<[BodyPart; 2]> {
    let anatomy = rig.anatomy();
    let left_limbs = anatomy.limbs_of(role).filter(|limb| limb.part.side == Some(Side::Left));
    let mut pairs: Vec<_> = left_limbs.map(|limb| left_and_right(limb.part)).collect();
    pairs.retain(|&[_, right]| anatomy.limb(right).is_some());
    pairs.order_by_key(|[left, _]| {
        (left.place != Some(Place::Fore), left.place == Some(Place::Hind), left.number)
    });
    pairs
}

/// The pairs of legs that the figure stands on, from front to back.
pub(super) fn leg_pairs(rig: &Rig) -> Vec<[BodyPart; 2]> {
    let mut pairs = limb_pairs(rig, Role::Leg);
    pairs.retain(|pair| pair.iter().all(|&leg| has_sole(rig, leg)));
    pairs
}

/// The other sides of the legs that have none.
pub(super) fn missing_partners(rig: &Rig) -> Vec<BodyPart> {
    let partners = rig.anatomy().limbs_of(Role::Leg).filter_map(|leg| leg.part.opposite());
    partners.filter(|&leg| !has_sole(rig, leg)).collect()
}

/// The legs that carry the hips: the last pair, or all of them if there are more than two pairs.
pub(super) fn hip_legs(rig: &Rig) -> Vec<BodyPart> {
    let pairs = leg_pairs(rig);
    pairs[usize::from(pairs.len() == 2)..].concat()
}

pub(super) fn left_and_right(part: BodyPart) -> [BodyPart; 2] {
    [Side::Left, Side::Right].map(|side| part.with_side(side))
}

/// Where two parts start, in the scene, if the rig has both.
pub(super) fn first_joints(
    rig: &Rig,
    scene: &mut ScenePose,
    parts: [BodyPart; 2],
) -> Option<[DVec3; 2]> {
    let mut start = |part| Some(scene.get(rig.component_for(part)?.bones()[0]).position());
    Some([start(parts[0])?, start(parts[1])?])
}
