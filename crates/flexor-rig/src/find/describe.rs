//! Turns what was found into components, each of which says what part of the body it is.

use std::sync::Arc;

use flexor::anatomy::{BodyPart, Place, Role, Side};
use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::chains::OtherChain;
use super::clips::ClipPoses;
use super::fingers::{curl_directions, find_fingers};
use super::found_body::{FoundBody, FoundChain, FoundLimb, FoundTrunk, LimbType};
use super::labels::NamedPart;
use super::riders::{DescribedBones, find_riders};
use super::root::WornMesh;
use super::skin::Bounds;
use super::tree::BoneTree;
use crate::{Character, ComponentDescription, Kind, RigDescription};

/// A leg's sole is the lowest this share of its length.
const SOLE_DEPTH: f32 = 0.06;

/// Collects components, and sees that no bone is a joint of two.
pub(super) struct DescriptionWriter<'a> {
    character: &'a Character,
    /// In the pose in which the figure was recognised, which may be a clip's.
    tree: &'a BoneTree,
    body: &'a FoundBody,
    rest: &'a ModelPose,
    clips: &'a ClipPoses,
    description: RigDescription,
    pub(super) described: DescribedBones,
}

impl<'a> DescriptionWriter<'a> {
    pub(super) fn new(
        character: &'a Character,
        tree: &'a BoneTree,
        body: &'a FoundBody,
        clips: &'a ClipPoses,
    ) -> Self {
        let description =
            RigDescription::default().with_forward(rounded(body.forward)).with_up(rounded(body.up));
        let rest = &tree.skin.rest;
        Self {
            character,
            tree,
            body,
            rest,
            clips,
            description,
            described: DescribedBones::default(),
        }
    }

    pub(super) fn claimed_bones(&self) -> Vec<Bone> {
        self.described.claimed.iter().copied().collect()
    }

    /// Adds the root, which may share its bones with other components.
    pub(super) fn finish(&mut self, root_bones: &[Bone]) -> RigDescription {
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
        std::mem::take(&mut self.description)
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

    /// Adds a component under this name, unless it has no bones, one of them is taken, or it could not be
    /// evaluated in any order with the others.
    fn add_named(&mut self, name: String, fields: ComponentDescription, bones: &[Bone]) -> bool {
        let is_free =
            |bone: &Bone| !self.described.claimed.contains(bone) && !self.tree.is_end_point(*bone);
        let is_run = fields.kind.is_some_and(Kind::owns_joints);
        let is_entangled = || is_run && self.described.is_entangled(self.skeleton(), bones);
        if bones.is_empty() || !bones.iter().all(is_free) || is_entangled() {
            return false;
        }
        self.described.claimed.extend(bones);
        if is_run {
            let run = Arc::from(bones);
            self.described.runs.extend(bones.iter().map(|&bone| (bone, Arc::clone(&run))));
        }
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

    pub(super) fn add_other_chain(&mut self, other: &OtherChain) {
        if let Some(fields) = self.chain_fields(&other.chain, None) {
            self.add_named(other.name.clone(), fields.with_part(other.part), &other.chain.bones);
        }
    }

    fn add_chain(&mut self, part: BodyPart, chain: &FoundChain, curl: Option<Vec3>) {
        if let Some(fields) = self.chain_fields(chain, curl) {
            self.add(part, fields, &chain.bones);
        }
    }

    /// Whether each can be posed as hanging from the one before it: in the file, none is above an
    /// earlier one, or part of another limb.
    fn are_in_order(&self, bones: &[Bone]) -> bool {
        let skeleton = self.skeleton();
        let is_in_other_limb = |bone: Bone| {
            let mut uppers =
                self.body.limbs.iter().map(FoundLimb::upper).filter(|&upper| upper != bones[0]);
            uppers
                .any(|upper| skeleton.is_below(bone, upper) && !skeleton.is_below(bones[0], upper))
        };
        let is_in_order = |at: usize| {
            let holds_earlier =
                || bones[..at].iter().any(|&earlier| skeleton.is_below(earlier, bones[at]));
            skeleton.is_below(bones[at], bones[at - 1])
                || !(holds_earlier() || is_in_other_limb(bones[at]))
        };
        (1..bones.len()).all(is_in_order)
    }

    /// `curl` is a direction in the recognised pose.
    fn chain_fields(&self, chain: &FoundChain, curl: Option<Vec3>) -> Option<ComponentDescription> {
        let last = *chain.bones.last().filter(|_| self.are_in_order(&chain.bones))?;
        let tip = chain.tip.filter(|&tip| self.tree.distance(tip, last) > 0.0);
        let tip =
            tip.map(|tip| self.tree.position_in(self.rest, tip)).filter(|tip| tip.is_finite());
        let first = chain.bones[0];
        let local_curl = curl.map(|curl| self.tree.pose[first].matrix3.inverse() * curl);
        Some(ComponentDescription {
            tip: tip.map(Vec3::into),
            bends_toward: local_curl.and_then(|curl| self.direction_at_rest(first, curl)),
            ..of_kind(Kind::Chain)
        })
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
        let role = limb.limb_type.role();
        let twist_bones = self.twist_bones(limb);
        let followers = self.followers(limb);
        let girdle = limb.girdle.filter(|&girdle| self.tree.is_below(limb.upper(), girdle));
        let blade = girdle.filter(|&blade| skeleton.is_below(limb.upper(), blade));
        let toes = limb.toes.filter(|&toes| skeleton.is_below(toes, limb.end()));
        let is_foreleg = limb.limb_type == LimbType::Fore;
        let names_if_any = |bones: &[Bone]| (!bones.is_empty()).then(|| self.names(bones));
        let fields = ComponentDescription {
            twist_bones: names_if_any(&twist_bones),
            followers: names_if_any(&followers),
            blade: blade
                .filter(|_| is_foreleg && limb.joints.len() > 2)
                .map(|blade| self.name(blade)),
            ball: toes.map(|ball| self.name(ball)),
            tip: limb.ends_in_point.then(|| self.end_point(limb).into()),
            bends_toward: self.bend_in_clip(limb),
            ..of_kind(if limb.joints.len() > 3 { Kind::Fold } else { Kind::Limb })
        };
        let part = limb.part();
        if !self.add(part, fields, limb.bones()) {
            return;
        }
        self.described.claimed.extend(twist_bones);
        let beside = |role: Role| BodyPart::new(role).with_side(limb.side).with_number(part.number);
        if role == Role::Arm {
            self.add(beside(Role::Clavicle), of_kind(Kind::Bone), girdle.as_slice());
            self.add_fingers(limb);
        } else {
            let part = beside(Role::Toes).with_place(is_foreleg.then_some(Place::Fore));
            self.add(part, of_kind(Kind::Bone), toes.as_slice());
        }
        self.described.claimed.extend(&followers);
        self.described.followers.extend(followers);
    }

    /// Whether its joints are in order in the file, and at rest lie apart.
    fn is_poseable(&self, limb: &FoundLimb) -> bool {
        let place = |node: Bone| self.tree.position_in(self.rest, node);
        let lengths = || limb.joints.windows(2).map(|ends| place(ends[0]).distance(place(ends[1])));
        let least = 1e-3 * lengths().sum::<f32>();
        self.are_in_order(limb.bones()) && lengths().all(|length| length > least)
    }

    /// Where a limb with no end bone ends, at rest. A leg ends on its sole, as nearly below its last
    /// joint as that allows, so that a long toe does not make the knee seem bent.
    fn end_point(&self, limb: &FoundLimb) -> Vec3 {
        let Self { tree, body, rest, .. } = *self;
        let end = tree.position_in(rest, limb.end());
        let last = limb.bones()[limb.bones().len() - 1];
        let joint = rest.position(last);
        let hangs = (joint - end).normalize_or_zero().dot(body.up) > 0.7;
        if limb.limb_type.role() != Role::Leg || !hangs || !tree.is_at_rest {
            return end;
        }
        let shapes = tree.hierarchy.subtree(last).iter().filter_map(|&bone| tree.skin.shape(bone));
        let points = shapes.flat_map(|shape| &shape.points).copied();
        let lowest = points.clone().map(|point| point.dot(body.up)).fold(f32::INFINITY, f32::min);
        let sole_top = lowest + SOLE_DEPTH * tree.length(&limb.joints);
        let Some(sole) = Bounds::round(points.filter(|point| point.dot(body.up) < sole_top)) else {
            return end;
        };
        let inner = [sole.low, sole.high].map(|corner| corner.lerp(sole.centre(), 0.4));
        let on_sole = joint.max(inner[0]).min(inner[1]);
        on_sole + body.up * (lowest - on_sole.dot(body.up))
    }

    fn add_fingers(&mut self, arm: &FoundLimb) {
        let Self { tree, body, .. } = *self;
        let fingers = find_fingers(self.character, tree, body, arm);
        // The palm's side goes by where the arm is, since a mirrored character keeps its names.
        let has_both_arms = body.limbs_of(arm.limb_type).count() == 2;
        let is_on_left = match body.between_uppers(tree, arm.limb_type) {
            Some(middle) if has_both_arms => {
                (tree[arm.upper()].position - middle).dot(body.left()) > 0.0
            }
            _ => arm.side == Side::Left,
        };
        let curls = curl_directions(tree, &fingers, arm, body.forward, is_on_left);
        for ((place, finger), curl) in Place::FINGERS.into_iter().zip(fingers).zip(curls) {
            let part = BodyPart::new(Role::Finger).with_place(place).with_side(arm.side);
            let part = part.with_number(arm.part().number);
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
                tree.file.is_below(bone, ends[0])
                    && tree.is_below(bone, ends[0])
                    && !tree.is_within(bone, ends[1])
                    && (margin..=1.0 - margin).contains(&fraction)
                    && offset.distance(segment * fraction) < tolerance * segment.length()
            };
            let moves_skin = if tree.has_weights {
                node.weight > 0.0 && !node.holds_mesh
            } else {
                !node.is_marker && !node.label.is_control
            };
            limb.joints.len() > 2
                && limb.joints.windows(2).any(lies_along)
                && part != NamedPart::Extra
                && (moves_skin || (is_named && !node.is_marker))
        };
        let below = tree.hierarchy.subtree(limb.upper()).iter().copied();
        below.filter(|bone| !limb.joints.contains(bone)).filter(is_twist_bone).collect()
    }

    /// Bones at the limb's end that move skin, but hang from above the body.
    fn followers(&self, limb: &FoundLimb) -> Vec<Bone> {
        let tree = self.tree;
        let trunk = tree.file.parent(limb.top).unwrap_or(limb.top);
        let is_within = |bone: Bone, above: Bone| bone == above || tree.file.is_below(bone, above);
        let follows = |&bone: &Bone| {
            tree[bone].is_skin_joint
                && !limb.ends_in_point
                && tree[bone].weight > 0.0
                && tree.distance(bone, limb.end()) < 0.03 * tree.offset(limb.end())
                && !is_within(bone, trunk)
                && !is_within(trunk, bone)
                && !limb
                    .joints
                    .iter()
                    .any(|&joint| is_within(bone, joint) || is_within(joint, bone))
                && !self.described.claimed.contains(&bone)
        };
        tree.topmost(&tree.bones().filter(follows).collect::<Vec<_>>())
    }

    /// The way that a two-bone limb bends in the clips. It is needed only where the limb's role cannot
    /// say, because the rest pose is no figure, or where the role is wrong.
    fn bend_in_clip(&self, limb: &FoundLimb) -> Option<[f32; 3]> {
        let bend = if self.tree.is_at_rest {
            self.clips.contrary_bend(self.tree, limb, self.body)
        } else {
            self.clips.mean_bend(self.tree, limb)
        };
        self.direction_at_rest(limb.upper(), bend?)
    }

    /// Makes each bone that hangs elsewhere in the file go with its part of the body. One that starts
    /// no component becomes one, called `loose NAME`.
    pub(super) fn add_riders(&mut self, trunk: &FoundTrunk, worn: &[WornMesh]) {
        let riders = find_riders(self.tree, self.body, trunk, &self.described, worn);
        self.described.left_loose = riders.left_over;
        for (bone, carrier) in riders.carried {
            let name = self.name(bone);
            let carrier = self.name(carrier);
            self.add_named(format!("loose {name}"), of_kind(Kind::Bone), &[bone]);
            let starts_here = |fields: &&mut ComponentDescription| {
                fields.bones.as_ref().and_then(|bones| bones.first()) == Some(&name)
            };
            if let Some(fields) = self.description.components.values_mut().find(starts_here) {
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
