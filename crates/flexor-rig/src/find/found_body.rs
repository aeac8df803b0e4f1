//! What the finder has made out so far: the limbs, the trunk, and how the figure stands.

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::{Bone, Vec3};

use super::choose::mean;
use super::labels::{BoneLabel, NamedPart};
use super::pairs::{BranchPair, LimbBranch};
use super::tree::BoneTree;

pub(super) const BOTH_SIDES: [Side; 2] = [Side::Left, Side::Right];

/// The pairs of limbs that the finder knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LimbType {
    Arm,
    /// A biped's.
    Leg,
    Fore,
    Hind,
    /// One of three pairs or more, from 1 at the front.
    NumberedLeg(u16),
    /// A further pair of arms, or wings or fins, with its [number](BodyPart::number).
    Other(Role, u16),
}

impl LimbType {
    pub(super) fn part(self, side: Side) -> BodyPart {
        let leg = BodyPart::new(Role::Leg).with_side(side);
        match self {
            Self::Arm => BodyPart::new(Role::Arm).with_side(side),
            Self::Leg => leg,
            Self::Fore => leg.with_place(Place::Fore),
            Self::Hind => leg.with_place(Place::Hind),
            Self::NumberedLeg(number) => leg.with_number(number),
            Self::Other(role, number) => BodyPart::new(role).with_number(number).with_side(side),
        }
    }

    pub(super) fn role(self) -> Role {
        self.part(Side::Left).role
    }
}

#[derive(Clone, Debug)]
pub(super) struct FoundLimb {
    pub limb_type: LimbType,
    pub side: Side,
    /// Where its branch leaves the trunk.
    pub top: Bone,
    /// The clavicle, shoulder blade or half pelvis.
    pub girdle: Option<Bone>,
    /// From the hip or shoulder to the ankle or wrist.
    pub joints: Vec<Bone>,
    /// The last of `joints` is no bone of the limb, and only says where it ends.
    pub ends_in_point: bool,
    /// The bone at the ball of the foot.
    pub toes: Option<Bone>,
    /// The farthest node of its branch.
    pub tip: Bone,
}

impl FoundLimb {
    /// `joints` are at least two indices into the branch's path.
    pub(super) fn on_branch(
        tree: &BoneTree,
        limb_type: LimbType,
        side: Side,
        branch: LimbBranch<'_>,
        joints: &[usize],
    ) -> Self {
        let LimbBranch { top, path, labels } = branch;
        let first = joints[0];
        let named_girdle = (0..first).find(|&index| labels[index].part == NamedPart::Girdle);
        let girdle = named_girdle.or(first.checked_sub(1));

        let after_end = joints[joints.len() - 1] + 1;
        let is_toe =
            |&index: &usize| labels[index].part == NamedPart::Toe && !labels[index].is_marker;
        let next =
            Some(after_end).filter(|&index| index < path.len() && !tree[path[index]].is_marker);
        // The path may go on into a heel, with the toes beside it.
        let is_toes = |&&child: &&Bone| {
            tree[child].label.part == NamedPart::Toe && !tree[child].label.is_marker
        };
        let beside = tree.children(path[after_end - 1]).iter().find(is_toes).copied();
        let named = (after_end..path.len()).find(is_toe).map(|index| path[index]);
        let toes = named.or(beside).or(next.map(|index| path[index]));
        let ends_in_point = joints.len() == 2 || tree.is_end_point(path[after_end - 1]);
        Self {
            limb_type,
            side,
            top,
            girdle: girdle.map(|index| path[index]),
            joints: joints.iter().map(|&index| path[index]).collect(),
            ends_in_point,
            toes: toes.filter(|_| limb_type.role() == Role::Leg && !ends_in_point),
            tip: path[path.len() - 1],
        }
    }

    /// The hip or shoulder.
    pub(super) fn upper(&self) -> Bone {
        self.joints[0]
    }

    /// The ankle or wrist.
    pub(super) fn end(&self) -> Bone {
        self.joints[self.joints.len() - 1]
    }

    /// Its joints, and its end if that is a bone.
    pub(super) fn bones(&self) -> &[Bone] {
        &self.joints[..self.joints.len() - usize::from(self.ends_in_point)]
    }

    pub(super) fn part(&self) -> BodyPart {
        self.limb_type.part(self.side)
    }
}

/// A figure's limbs, and its axes in the scene.
#[derive(Clone, Debug)]
pub(super) struct FoundBody {
    pub limbs: Vec<FoundLimb>,
    pub up: Vec3,
    pub forward: Vec3,
    /// It stands on the scene's own floor, so Y is up.
    pub is_on_floor: bool,
    /// The limbs' names agree with their shape, so other names can be believed too.
    pub trusts_names: bool,
    /// How well it all fits; only for comparing.
    pub score: f32,
}

impl Default for FoundBody {
    fn default() -> Self {
        Self {
            limbs: Vec::new(),
            up: Vec3::Y,
            forward: Vec3::Z,
            is_on_floor: false,
            trusts_names: false,
            score: 0.0,
        }
    }
}

impl FoundBody {
    pub(super) fn limb(&self, limb_type: LimbType, side: Side) -> Option<&FoundLimb> {
        self.limbs_of(limb_type).find(|limb| limb.side == side)
    }

    pub(super) fn limbs_of(&self, limb_type: LimbType) -> impl Iterator<Item = &FoundLimb> {
        self.limbs.iter().filter(move |limb| limb.limb_type == limb_type)
    }

    pub(super) fn has(&self, limb_type: LimbType) -> bool {
        self.limbs_of(limb_type).next().is_some()
    }

    pub(super) fn legs(&self) -> impl Iterator<Item = &FoundLimb> {
        self.limbs.iter().filter(|limb| limb.limb_type.role() == Role::Leg)
    }

    pub(super) fn has_legs(&self) -> bool {
        self.legs().next().is_some()
    }

    /// Whether it has four legs or more.
    pub(super) fn has_rows_of_legs(&self) -> bool {
        self.legs().any(|leg| leg.limb_type != LimbType::Leg)
    }

    /// The type of the limbs that hang from the hips: the hindmost legs, which were added first.
    pub(super) fn hip_limbs(&self) -> LimbType {
        self.legs().next().map_or(LimbType::Leg, |leg| leg.limb_type)
    }

    /// The type of the limbs that hang from the chest.
    pub(super) fn chest_limbs(&self) -> LimbType {
        let wings = LimbType::Other(Role::Wing, 0);
        let fins = LimbType::Other(Role::Fin, 0);
        let types = [LimbType::Fore, LimbType::NumberedLeg(1), LimbType::Arm, wings, fins];
        types.into_iter().find(|&limb_type| self.has(limb_type)).unwrap_or(LimbType::Arm)
    }

    /// Adds both limbs of a pair. Until the facing is decided, the one toward [`left`](Self::left) is
    /// called left.
    pub(super) fn add_pair(
        &mut self,
        tree: &BoneTree,
        pair: &BranchPair,
        limb_type: LimbType,
        joints: &[usize],
    ) {
        let across = pair.across(tree, joints[0]) + pair.across(tree, joints[1]) * 0.3;
        let left = self.toward_left_limbs(tree);
        let first_side = if across.dot(left) >= 0.0 { Side::Left } else { Side::Right };
        for (index, side) in [first_side, first_side.opposite()].into_iter().enumerate() {
            self.limbs.push(FoundLimb::on_branch(
                tree,
                limb_type,
                side,
                pair.branch(index),
                joints,
            ));
        }
        let is_named = |label: &&BoneLabel| label.family.is_some() && label.side.is_some();
        self.trusts_names |= pair.labels.iter().filter(is_named).count() >= 2.min(joints.len() - 1);
        self.part_branches(tree);
    }

    /// Several limbs may start from one bone, which then belongs to none of them.
    fn part_branches(&mut self, tree: &BoneTree) {
        let uppers: Vec<Bone> = self.limbs.iter().map(FoundLimb::upper).collect();
        for limb in &mut self.limbs {
            let upper = limb.upper();
            let is_shared = |bone: &Bone| {
                uppers.iter().any(|&other| other != upper && tree.is_within(other, *bone))
            };
            if is_shared(&limb.top) {
                let own = tree.hierarchy.ancestors(upper).take_while(|above| !is_shared(above));
                limb.top = own.last().unwrap_or(upper);
                limb.girdle = limb.girdle.filter(|girdle| !is_shared(girdle));
            }
        }
    }

    pub(super) fn left(&self) -> Vec3 {
        self.up.cross(self.forward)
    }

    /// Under a mirroring parent, the limbs that are called left are on the figure's right.
    pub(super) fn toward_left_limbs(&self, tree: &BoneTree) -> Vec3 {
        let joint = |side| {
            let limb = self.limb(self.limbs.first()?.limb_type, side)?;
            Some(tree[limb.joints[1]].position)
        };
        let across = joint(Side::Left).zip(joint(Side::Right)).map(|(left, right)| left - right);
        self.left() * across.map_or(1.0, |across| across.dot(self.left()).signum())
    }

    /// Halfway between the upper joints of a pair.
    pub(super) fn between_uppers(&self, tree: &BoneTree, limb_type: LimbType) -> Option<Vec3> {
        mean(self.limbs_of(limb_type).map(|limb| tree[limb.upper()].position))
    }

    /// Halfway between the ends of a pair.
    pub(super) fn between_ends(&self, tree: &BoneTree, limb_type: LimbType) -> Option<Vec3> {
        mean(self.limbs_of(limb_type).map(|limb| tree[limb.end()].position))
    }

    /// The first node of each branch of a pair.
    pub(super) fn tops_of(&self, limb_type: LimbType) -> Vec<Bone> {
        self.limbs_of(limb_type).map(|limb| limb.top).collect()
    }

    pub(super) fn is_in_limb(&self, tree: &BoneTree, bone: Bone) -> bool {
        self.limbs.iter().any(|limb| tree.is_within(bone, limb.top))
    }

    pub(super) fn is_above_limb(&self, tree: &BoneTree, bone: Bone) -> bool {
        self.limbs.iter().any(|limb| tree.is_within(limb.top, bone))
    }

    /// What a bone's name says that it is, if names can be believed.
    pub(super) fn named_part(&self, tree: &BoneTree, bone: Bone) -> NamedPart {
        if self.trusts_names { tree[bone].label.part } else { NamedPart::Unknown }
    }
}

/// Bones in a row, and the node at which the last of them ends.
#[derive(Clone, Debug, Default)]
pub(super) struct FoundChain {
    pub bones: Vec<Bone>,
    pub tip: Option<Bone>,
}

impl FoundChain {
    /// A path to a leaf. A leaf that only marks the end becomes the tip.
    pub(super) fn to_leaf(tree: &BoneTree, path: &[Bone]) -> Self {
        let mut bones = tree.distinct_nodes(path);
        let tip = bones.pop_if(|last| tree[*last].is_marker);
        Self { bones, tip }
    }

    /// A tail along a path, without a feather or a fin that goes on from it to one side.
    pub(super) fn of_tail(tree: &BoneTree, path: &[Bone]) -> Self {
        let has_twin = |bone: &Bone| tree[*bone].label.twin.is_some();
        let is_tail = |bone: &&Bone| has_twin(&path[0]) || !has_twin(bone);
        let length = path.iter().take_while(is_tail).count();
        Self::to_named_tip(tree, &path[..length])
    }

    /// As [`to_leaf`](Self::to_leaf), where a last bone that is named as a tip is one even if it has some skin.
    pub(super) fn to_named_tip(tree: &BoneTree, path: &[Bone]) -> Self {
        let mut chain = Self::to_leaf(tree, path);
        let is_tip = |last: &mut Bone| tree[*last].label.is_marker && !tree.has_bone_below(*last);
        if chain.bones.len() > 1 {
            chain.tip = chain.bones.pop_if(is_tip).or(chain.tip);
        }
        chain
    }
}

/// The bones along the middle of the body.
#[derive(Clone, Debug, Default)]
pub(super) struct FoundTrunk {
    pub hips: Option<Bone>,
    pub spine: FoundChain,
    pub neck: FoundChain,
    pub head: Option<Bone>,
    pub tail: FoundChain,
}
