//! The body of a fish or a snake: one line from the neck to the tip of the tail.
//!
//! With no legs to place them, hips may be anywhere along it. So two such bodies correspond by the
//! share of that line's length, however each is divided into neck, spine and tail.

use flexor::Bone;
use flexor::anatomy::{BodyPart, Role};

use crate::Rig;
use crate::motion::body_plan::BodyPlan;

pub(super) struct Backbone {
    /// From front to back, each bone with the share of the length at which its middle lies.
    pub(super) bones: Vec<(Bone, f64)>,
    pub(super) length: f64,
}

impl Backbone {
    /// Whether a part with this role belongs to it.
    pub(super) fn takes_in(role: Role) -> bool {
        matches!(role, Role::Neck | Role::Spine | Role::Hips | Role::Tail)
    }

    /// There is none for a figure with legs, wings or arms, or with no spine or tail.
    pub(super) fn of(rig: &Rig) -> Option<Self> {
        let anatomy = rig.anatomy();
        let has_only_fins = anatomy.limbs.iter().all(|limb| limb.part.role == Role::Fin);
        if BodyPlan::of(rig) != BodyPlan::Legless || !has_only_fins {
            return None;
        }
        let segments = |role: Role| {
            let Some(chain) = anatomy.chain(BodyPart::new(role)) else { return Vec::new() };
            let position = |&bone: &Bone| rig.figure().position(bone);
            let tip = chain.tip.map(|tip| tip.as_dvec3()).or(chain.bones.last().map(position));
            let ends = chain.bones[1..].iter().map(position).chain(tip);
            let with_length = |(bone, end)| (bone, position(&bone).distance(end));
            chain.bones.iter().copied().zip(ends).map(with_length).collect()
        };
        let mut bones: Vec<(Bone, f64)> = [segments(Role::Spine), segments(Role::Neck)].concat();
        bones.reverse();
        bones.extend(anatomy.hips.map(|hips| (hips, 0.0)));
        bones.extend(segments(Role::Tail));

        let length: f64 = bones.iter().map(|(_, length)| length).sum();
        let mut start = 0.0;
        for (_, place) in &mut bones {
            let own_length = *place;
            *place = (start + 0.5 * own_length) / length;
            start += own_length;
        }
        (length > 0.0).then_some(Self { bones, length })
    }

    /// Those of a source and a target, if both have one.
    pub(super) fn of_both(source: &Rig, target: &Rig) -> Option<(Self, Self)> {
        Self::of(source).zip(Self::of(target))
    }

    /// The two bones whose middles lie on either side of a share of the length, and how far it is from
    /// the first to the second.
    pub(super) fn around(&self, share: f64) -> ([Bone; 2], f64) {
        let next = self.bones.partition_point(|&(_, middle)| middle < share);
        let (first, from) = self.bones[next.saturating_sub(1)];
        let (second, to) = self.bones[next.min(self.bones.len() - 1)];
        ([first, second], if to > from { (share - from) / (to - from) } else { 0.0 })
    }
}
