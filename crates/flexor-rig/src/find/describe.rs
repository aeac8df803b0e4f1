//! Turns what was found into components, each of which says what part of the body it is.

use std::collections::BTreeSet;

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::bends::ClipPoses;
use super::fingers::{curl_directions, find_fingers};
use super::found_body::{FoundBody, FoundChain, FoundLimb, FoundTrunk, LimbType};
use super::labels::NamedPart;
use super::tree::BoneTree;
use crate::{Character, ComponentDescription, Kind, RigDescription};

/// Collects components, and sees that no bone is a joint of two.
pub(super) struct DescriptionWriter<'a> {
    character: &'a Character,
    tree: &'a BoneTree,
    body: &'a FoundBody,
    /// The pose in which the figure was recognised, and that `tree` has. It may be a clip's.
    pose: &'a ModelPose,
    rest: &'a ModelPose,
    clips: ClipPoses,
    description: RigDescription,
    /// The bones that components have taken.
    claimed: BTreeSet<Bone>,
}

impl<'a> DescriptionWriter<'a> {
    pub(super) fn new(
        character: &'a Character,
        tree: &'a BoneTree,
        body: &'a FoundBody,
        pose: &'a ModelPose,
        rest: &'a ModelPose,
    ) -> Self {
        let description =
            RigDescription::default().with_forward(rounded(body.forward)).with_up(rounded(body.up));
        Self {
            character,
            tree,
            body,
            pose,
            rest,
            clips: ClipPoses::new(character),
            description,
            claimed: BTreeSet::new(),
        }
    }

    pub(super) fn claimed_bones(&self) -> Vec<Bone> {
        self.claimed.iter().copied().collect()
    }

    /// Adds the root, which may share its bones with other components.
    pub(super) fn finish(mut self, root_bones: &[Bone]) -> RigDescription {
        if !root_bones.is_empty() {
            let part = BodyPart::new(Role::Root);
            let root =
                ComponentDescription::new(Kind::Bone, self.names(root_bones)).with_part(part);
            self.description.components.insert(part.to_string(), root);
        }
        // Loose bones go by their own names, and pair where those end in `.L` and `.R`.
        let parts = self.description.body_parts();
        for (fields, part) in self.description.components.values_mut().zip(parts) {
            if fields.role.is_none() {
                *fields = std::mem::take(fields).with_part(part);
            }
        }
        self.description
    }

    fn skeleton(&self) -> &'a Skeleton {
        &self.character.skeleton
    }

    fn name(&self, bone: Bone) -> String {
        self.skeleton().name(bone).to_owned()
    }

    fn names(&self, bones: &[Bone]) -> Vec<String> {
        bones.iter().map(|&bone| self.name(bone)).collect()
    }

    /// Adds a component under this name, unless it has no bones or one of them is taken.
    fn add_named(&mut self, name: String, fields: ComponentDescription, bones: &[Bone]) -> bool {
        if bones.is_empty() || bones.iter().any(|bone| self.claimed.contains(bone)) {
            return false;
        }
        self.claimed.extend(bones);
        let fields = ComponentDescription { bones: Some(self.names(bones)), ..fields };
        self.description.components.entry(name).or_insert(fields);
        true
    }

    /// As [`add_named`](Self::add_named), under the part's usual name.
    fn add(&mut self, part: BodyPart, fields: ComponentDescription, bones: &[Bone]) -> bool {
        self.add_named(part.to_string(), fields.with_part(part), bones)
    }

    pub(super) fn add_trunk(&mut self, trunk: &FoundTrunk) {
        self.add(BodyPart::new(Role::Hips), of_kind(Kind::Bone), trunk.hips.as_slice());
        self.add(BodyPart::new(Role::Head), of_kind(Kind::Aim), trunk.head.as_slice());
        self.add_chain(BodyPart::new(Role::Spine), &trunk.spine, None);
        self.add_chain(BodyPart::new(Role::Neck), &trunk.neck, None);
        self.add_chain(BodyPart::new(Role::Tail), &trunk.tail, None);
    }

    /// `curl` is a direction in the recognised pose.
    fn add_chain(&mut self, part: BodyPart, chain: &FoundChain, curl: Option<Vec3>) {
        let Some(&last) = chain.bones.last() else { return };
        if !chain.bones.windows(2).all(|ends| self.skeleton().is_below(ends[1], ends[0])) {
            return;
        }
        let tip = chain.tip.filter(|&tip| self.tree.distance(tip, last) > 0.0);
        let tip = tip.map(|tip| self.rest.position(tip)).filter(|tip| tip.is_finite());
        let first = chain.bones[0];
        let local_curl = curl.map(|curl| self.pose[first].matrix3.inverse() * curl);
        let fields = ComponentDescription {
            tip: tip.map(Vec3::into),
            bends_toward: local_curl.and_then(|curl| self.direction_at_rest(first, curl)),
            ..of_kind(Kind::Chain)
        };
        self.add(part, fields, &chain.bones);
    }

    /// From a bone's own space to the scene at rest.
    fn direction_at_rest(&self, bone: Bone, local: Vec3) -> Option<[f32; 3]> {
        (self.rest[bone].matrix3 * local).try_normalize().map(rounded)
    }

    /// Adds the limb, and with it an arm's clavicle and fingers or a leg's toes.
    pub(super) fn add_limb(&mut self, limb: &FoundLimb) {
        if !self.is_poseable(limb) {
            return;
        }
        let skeleton = self.skeleton();
        let twist_bones = self.twist_bones(limb);
        let followers = self.followers(limb);
        let girdle = limb.girdle.filter(|&girdle| skeleton.is_below(limb.upper(), girdle));
        let toes = limb.toes.filter(|&toes| skeleton.is_below(toes, limb.end()));
        let is_foreleg = limb.limb_type == LimbType::Fore;
        let names_if_any = |bones: &[Bone]| (!bones.is_empty()).then(|| self.names(bones));
        let fields = ComponentDescription {
            twist_bones: names_if_any(&twist_bones),
            followers: names_if_any(&followers),
            blade: girdle.filter(|_| is_foreleg).map(|blade| self.name(blade)),
            ball: toes.map(|ball| self.name(ball)),
            bends_toward: self.bend_in_clip(limb),
            ..of_kind(if limb.joints.len() > 3 { Kind::Fold } else { Kind::Limb })
        };
        if !self.add(limb.part(), fields, &limb.joints) {
            return;
        }
        self.claimed.extend(twist_bones);
        if limb.limb_type == LimbType::Arm {
            let clavicle = BodyPart::new(Role::Clavicle).with_side(limb.side);
            self.add(clavicle, of_kind(Kind::Bone), girdle.as_slice());
            self.add_fingers(limb);
        } else {
            let part = BodyPart::new(Role::Toes).with_side(limb.side);
            let part = part.with_place(is_foreleg.then_some(Place::Fore));
            self.add(part, of_kind(Kind::Bone), toes.as_slice());
        }
        self.claimed.extend(followers);
    }

    /// Whether the file links its joints, and at rest keeps them apart.
    fn is_poseable(&self, limb: &FoundLimb) -> bool {
        let segments = || limb.joints.windows(2);
        let length =
            |ends: &[Bone]| self.rest.position(ends[0]).distance(self.rest.position(ends[1]));
        let least = 1e-3 * segments().map(length).sum::<f32>();
        let is_linked =
            |ends: &[Bone]| self.skeleton().is_below(ends[1], ends[0]) || ends[1] == limb.end();
        segments().all(|ends| is_linked(ends) && length(ends) > least)
    }

    fn add_fingers(&mut self, arm: &FoundLimb) {
        let Self { tree, body, .. } = *self;
        let fingers = find_fingers(self.character, tree, body, arm);
        // The palm's side goes by where the arm is, since a mirrored character keeps its names.
        let has_both_arms = body.limbs_of(LimbType::Arm).count() == 2;
        let is_on_left = match body.between_uppers(tree, LimbType::Arm) {
            Some(middle) if has_both_arms => {
                (tree[arm.upper()].position - middle).dot(body.left()) > 0.0
            }
            _ => arm.side == Side::Left,
        };
        let curls = curl_directions(tree, &fingers, arm, body.forward, is_on_left);
        for ((place, finger), curl) in Place::FINGERS.into_iter().zip(fingers).zip(curls) {
            let part = BodyPart::new(Role::Finger).with_place(place).with_side(arm.side);
            self.add_chain(part, &finger.unwrap_or_default(), curl);
        }
    }

    /// Bones that lie along one of the limb's segments, in it or beside it.
    fn twist_bones(&self, limb: &FoundLimb) -> Vec<Bone> {
        let tree = self.tree;
        let is_twist_bone = |&bone: &Bone| {
            let node = &tree[bone];
            let part = self.body.named_part(tree, bone);
            let is_named = part == NamedPart::Twist;
            // As fractions of the segment: how far beside it, and how near its ends, the bone may be.
            let tolerance = if is_named { 0.15 } else { 0.04 };
            let margin = if is_named { -0.02 } else { 0.1 };
            let lies_along = |ends: &[Bone]| {
                let offset = node.position - tree[ends[0]].position;
                let segment = tree[ends[1]].position - tree[ends[0]].position;
                let fraction = offset.dot(segment) / segment.length_squared();
                tree.is_below(bone, ends[0])
                    && !tree.is_within(bone, ends[1])
                    && (margin..=1.0 - margin).contains(&fraction)
                    && offset.distance(segment * fraction) < tolerance * segment.length()
            };
            let moves_skin = if tree.has_weights {
                node.weight > 0.0 && !node.holds_mesh
            } else {
                !node.is_marker && !node.label.is_control
            };
            limb.joints.windows(2).any(lies_along)
                && part != NamedPart::Extra
                && (moves_skin || (is_named && !node.is_marker))
        };
        let below = tree.hierarchy.subtree(limb.upper()).iter().copied();
        below.filter(|bone| !limb.joints.contains(bone)).filter(is_twist_bone).collect()
    }

    /// Bones at the limb's end that move skin, but hang from above the body.
    fn followers(&self, limb: &FoundLimb) -> Vec<Bone> {
        let tree = self.tree;
        let trunk = tree.parent(limb.top).unwrap_or(limb.top);
        let follows = |&bone: &Bone| {
            tree[bone].is_skin_joint
                && tree[bone].weight > 0.0
                && tree.distance(bone, limb.end()) < 0.03 * tree.offset(limb.end())
                && !tree.is_within(bone, trunk)
                && !tree.is_within(trunk, bone)
        };
        tree.topmost(&tree.bones().filter(follows).collect::<Vec<_>>())
    }

    /// The way that a two-bone limb bends in the clips. It is needed only where the limb's role cannot
    /// say, because the rest pose is no figure, or where the role is wrong.
    fn bend_in_clip(&self, limb: &FoundLimb) -> Option<[f32; 3]> {
        let bend = if self.pose == self.rest {
            self.clips.contrary_bend(limb, self.body, self.rest)
        } else {
            self.clips.mean_bend(limb)
        };
        self.direction_at_rest(limb.upper(), bend?)
    }

    /// Exporters that keep only deforming bones leave limbs, and other bones beside them, hanging from
    /// the root. A leg is made to go with the hips, and any other with the nearest bone of the trunk.
    pub(super) fn carry_loose_parts(&mut self, trunk: &FoundTrunk) {
        let Self { tree, body, .. } = *self;
        let skeleton = self.skeleton();
        let Some(hips) = trunk.hips else { return };
        let is_loose = |bone: Bone| {
            bone != hips && !skeleton.is_below(bone, hips) && !skeleton.is_below(hips, bone)
        };
        let loose_top = |limb: &FoundLimb| {
            let upward = std::iter::once(limb.upper()).chain(skeleton.ancestors(limb.upper()));
            upward.take_while(|&above| is_loose(above)).last()
        };
        let mut tops: BTreeSet<Bone> = body.limbs.iter().filter_map(loose_top).collect();
        let parents: BTreeSet<Bone> = tops.iter().filter_map(|&top| skeleton.parent(top)).collect();
        for &sibling in parents.into_iter().flat_map(|parent| skeleton.children(parent)) {
            let is_free = !skeleton.subtree(sibling).iter().any(|bone| self.claimed.contains(bone));
            let moves_skin = tree[sibling].is_skin_joint && tree[sibling].weight > 0.0;
            if is_loose(sibling) && is_free && moves_skin {
                tops.insert(sibling);
            }
        }

        let spine = trunk.spine.bones.iter().copied().filter(|&bone| skeleton.is_below(bone, hips));
        let carriers: Vec<Bone> = spine.chain([hips]).collect();
        for top in tops {
            let distance = |bone: &&Bone| tree.distance(**bone, top);
            let nearest = carriers.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let mut legs = body.limbs.iter().filter(|limb| limb.part().is_leg_on_hips());
            let is_leg = legs.any(|leg| loose_top(leg) == Some(top));
            let carrier = self.name(nearest.copied().filter(|_| !is_leg).unwrap_or(hips));

            let name = self.name(top);
            self.add_named(format!("loose {name}"), of_kind(Kind::Bone), &[top]);
            let starts_at_top = |fields: &&mut ComponentDescription| {
                fields.bones.as_ref().and_then(|bones| bones.first()) == Some(&name)
            };
            if let Some(fields) = self.description.components.values_mut().find(starts_at_top) {
                fields.carried_by = Some(carrier);
            }
        }
    }
}

fn of_kind(kind: Kind) -> ComponentDescription {
    ComponentDescription { kind: Some(kind), ..ComponentDescription::default() }
}

/// A direction to six places, so that a rig file shows no rounding noise.
pub(super) fn rounded(direction: Vec3) -> [f32; 3] {
    // Adding zero makes -0 into 0.
    ((direction * 1e6).round() / 1e6 + Vec3::ZERO).into()
}
