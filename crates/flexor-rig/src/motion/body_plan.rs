//! Which legs a figure walks on. A clip fits only between figures that walk on the same ones.

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::glam::DVec3;

use crate::Rig;
use crate::scene::ScenePose;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BodyPlan {
    Biped,
    Quadruped,
}

impl BodyPlan {
    /// The plan with the most legs that a rig has all the parts for.
    pub(super) fn of(rig: &Rig) -> Option<Self> {
        [Self::Quadruped, Self::Biped].into_iter().find(|plan| plan.missing_from(rig).is_empty())
    }

    /// The left and the right leg that hang from the hips.
    pub(super) fn hind_legs(self) -> [BodyPart; 2] {
        let place = (self == Self::Quadruped).then_some(Place::Hind);
        left_and_right(BodyPart::new(Role::Leg).with_place(place))
    }

    /// All its legs, starting with the [`hind_legs`](Self::hind_legs).
    pub(super) fn legs(self) -> Vec<BodyPart> {
        let mut legs = self.hind_legs().to_vec();
        if self == Self::Quadruped {
            legs.extend(left_and_right(BodyPart::new(Role::Leg).with_place(Place::Fore)));
        }
        legs
    }

    /// Which of the hips and the legs a rig lacks. A leg with no sole counts as missing.
    pub(super) fn missing_from(self, rig: &Rig) -> Vec<BodyPart> {
        let has_sole = |leg| rig.anatomy().limb(leg).is_some_and(|limb| limb.sole.is_some());
        let hips = rig.hips().is_none().then_some(BodyPart::new(Role::Hips));
        hips.into_iter().chain(self.legs().into_iter().filter(|&leg| !has_sole(leg))).collect()
    }

    pub(super) fn mean_leg_length(self, rig: &Rig) -> f64 {
        let legs = self.legs();
        let components = legs.iter().filter_map(|&leg| rig.component_for(leg));
        components.map(|leg| f64::from(leg.size())).sum::<f64>() / legs.len() as f64
    }

    /// Midway between the hip joints, in the scene. Unlike the hips bone, which a rigger may have put
    /// anywhere, it means the same on every character.
    pub(super) fn hip_center(self, rig: &Rig, scene: &mut ScenePose) -> DVec3 {
        let [left, right] = first_joints(rig, scene, self.hind_legs()).unwrap_or_default();
        left.midpoint(right)
    }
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
