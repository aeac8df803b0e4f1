//! Turns what was found into components.

use std::collections::BTreeSet;

use flexor::{Bone, ModelPose, Skeleton, Vec3};

use super::body::{Body, Limb, Role};
use super::hand::{FINGERS, curl_directions, find_hand};
use super::label::{Part, Side};
use super::root::tops_of;
use super::tree::Tree;
use super::trunk::{Chain, Trunk};
use crate::{Character, ComponentDescription, Kind, RigDescription};

/// Collects components, and sees that no bone is a joint of two.
pub(super) struct Writer<'a> {
    character: &'a Character,
    /// The pose in which the figure was recognised, which need not be the rest pose.
    tree: &'a Tree,
    posed: &'a ModelPose,
    rest: &'a ModelPose,
    pub description: RigDescription,
    pub claimed: BTreeSet<Bone>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        character: &'a Character,
        tree: &'a Tree,
        posed: &'a ModelPose,
        rest: &'a ModelPose,
    ) -> Self {
        Self {
            character,
            tree,
            posed,
            rest,
            description: RigDescription::default(),
            claimed: BTreeSet::new(),
        }
    }

    fn skeleton(&self) -> &'a Skeleton {
        &self.character.skeleton
    }

    pub(super) fn names(&self, bones: &[Bone]) -> Vec<String> {
        bones.iter().map(|&bone| self.skeleton().name(bone).to_owned()).collect()
    }

    fn optional_names(&self, bones: &[Bone]) -> Option<Vec<String>> {
        (!bones.is_empty()).then(|| self.names(bones))
    }

    fn add(&mut self, name: &str, kind: Kind, bones: &[Bone]) -> Option<&mut ComponentDescription> {
        if bones.is_empty() || bones.iter().any(|bone| self.claimed.contains(bone)) {
            return None;
        }
        self.claimed.extend(bones);
        let component = ComponentDescription::new(kind, self.names(bones));
        Some(self.description.components.entry(name.to_owned()).or_insert(component))
    }

    /// Takes a direction that a bone carries from the recognised pose to the rest pose.
    fn at_rest(&self, bone: Bone, direction: Vec3) -> Option<[f32; 3]> {
        let local = self.posed[bone].matrix3.inverse() * direction;
        (self.rest[bone].matrix3 * local).try_normalize().map(rounded)
    }

    fn add_chain(&mut self, name: &str, chain: &Chain, bends_toward: Option<Vec3>) {
        let Some(&last) = chain.bones.last() else { return };
        let tip = chain
            .tip
            .filter(|&tip| self.tree.distance(tip, last) > 0.0)
            .map(|tip| self.rest.position(tip));
        let bends_toward = bends_toward.and_then(|way| self.at_rest(chain.bones[0], way));
        let linked = chain.bones.windows(2).all(|ends| self.skeleton().is_below(ends[1], ends[0]));
        if linked && let Some(component) = self.add(name, Kind::Chain, &chain.bones) {
            component.tip = tip.filter(|tip| tip.is_finite()).map(Vec3::into);
            component.bends_toward = bends_toward;
        }
    }

    pub(super) fn add_trunk(&mut self, trunk: &Trunk) {
        self.add("hips", Kind::Bone, trunk.hips.as_slice());
        self.add("head", Kind::Aim, trunk.head.as_slice());
        for (name, chain) in [("spine", &trunk.spine), ("neck", &trunk.neck), ("tail", &trunk.tail)]
        {
            self.add_chain(name, chain, None);
        }
    }

    pub(super) fn add_limb(&mut self, body: &Body, limb: &Limb) {
        let skeleton = self.skeleton();
        let (twist_bones, followers) = (self.twist_bones(body, limb), self.followers(limb));
        let girdle = limb.girdle.filter(|&girdle| skeleton.is_below(limb.upper(), girdle));
        let toes = limb.toes.filter(|&toes| skeleton.is_below(toes, limb.end()));
        let name_of = |bone: Bone| skeleton.name(bone).to_owned();
        let details = ComponentDescription {
            twist_bones: self.optional_names(&twist_bones),
            followers: self.optional_names(&followers),
            blade: girdle.filter(|_| limb.role == Role::Fore).map(name_of),
            ball: toes.map(name_of),
            bends_toward: self.learnt_bend(limb),
            ..ComponentDescription::default()
        };
        let kind = if limb.joints.len() > 3 { Kind::Fold } else { Kind::Limb };
        let component = self.is_poseable(limb).then(|| self.add(&limb.name(), kind, &limb.joints));
        let Some(component) = component.flatten() else { return };
        *component =
            ComponentDescription { kind: component.kind, bones: component.bones.take(), ..details };
        self.claimed.extend(twist_bones);
        match limb.role {
            Role::Arm => {
                self.add(&limb.side.name("clavicle"), Kind::Bone, girdle.as_slice());
                self.add_fingers(body, limb);
            }
            Role::Leg | Role::Hind => {
                self.add(&limb.side.name("toes"), Kind::Bone, toes.as_slice());
            }
            Role::Fore => {
                self.add(&limb.side.name("fore_toes"), Kind::Bone, toes.as_slice());
            }
        }
        self.claimed.extend(followers);
    }

    /// Exporters that keep only deforming bones leave limbs, and odd bones beside them, hanging from the
    /// root. Each goes with the nearest bone of the trunk.
    pub(super) fn carry_loose_parts(&mut self, body: &Body, trunk: &Trunk) {
        let (skeleton, tree) = (self.skeleton(), self.tree);
        let Some(hips) = trunk.hips else { return };
        let is_loose = |bone: Bone| {
            bone != hips && !skeleton.is_below(bone, hips) && !skeleton.is_below(hips, bone)
        };
        let top_of = |bone: Bone| {
            std::iter::once(bone)
                .chain(skeleton.ancestors(bone))
                .take_while(|&above| is_loose(above))
                .last()
        };
        let mut tops: BTreeSet<Bone> =
            body.limbs.iter().filter_map(|limb| top_of(limb.upper())).collect();
        let parents: BTreeSet<Bone> = tops.iter().filter_map(|&top| skeleton.parent(top)).collect();
        let beside = parents.into_iter().flat_map(|parent| skeleton.children(parent)).copied();
        let is_free =
            |bone: Bone| !skeleton.subtree(bone).iter().any(|below| self.claimed.contains(below));
        tops.extend(beside.filter(|&bone| {
            is_loose(bone) && is_free(bone) && tree[bone].joint && tree[bone].mass > 0.0
        }));

        let spine = trunk.spine.bones.iter().copied().filter(|&bone| skeleton.is_below(bone, hips));
        for top in tops {
            let distance = |bone: &Bone| tree.distance(*bone, top);
            let nearest = spine
                .clone()
                .chain([hips])
                .min_by(|one, other| distance(one).total_cmp(&distance(other)));
            let is_leg = |limb: &Limb| {
                matches!(limb.role, Role::Leg | Role::Hind) && top_of(limb.upper()) == Some(top)
            };
            let carrier = nearest.filter(|_| !body.limbs.iter().any(is_leg)).unwrap_or(hips);
            let name = skeleton.name(top).to_owned();
            self.add(&format!("loose {name}"), Kind::Bone, &[top]);
            let starts_there = |one: &&mut ComponentDescription| {
                one.bones.as_ref().and_then(|bones| bones.first()) == Some(&name)
            };
            if let Some(component) = self.description.components.values_mut().find(starts_there) {
                component.carried_by = Some(skeleton.name(carrier).to_owned());
            }
        }
    }

    /// Whether the file links its joints, and at rest keeps them apart.
    fn is_poseable(&self, limb: &Limb) -> bool {
        let segments = || limb.joints.windows(2);
        let length =
            |ends: &[Bone]| self.rest.position(ends[0]).distance(self.rest.position(ends[1]));
        let least = 1e-3 * segments().map(length).sum::<f32>();
        let linked =
            |ends: &[Bone]| self.skeleton().is_below(ends[1], ends[0]) || ends[1] == limb.end();
        segments().all(|ends| linked(ends) && length(ends) > least)
    }

    fn add_fingers(&mut self, body: &Body, arm: &Limb) {
        let hand = find_hand(self.character, self.tree, body, arm);
        let middle = body.between(self.tree, Role::Arm).filter(|_| body.of(Role::Arm).count() == 2);
        let on_left = middle.map_or(arm.side == Side::Left, |middle| {
            (self.tree[arm.upper()].at - middle).dot(body.up.cross(body.forward)) > 0.0
        });
        let curls = curl_directions(self.tree, &hand, arm, body.forward, on_left);
        for ((name, finger), curl) in FINGERS.into_iter().zip(hand).zip(curls) {
            self.add_chain(&arm.side.name(name), &finger.unwrap_or_default(), curl);
        }
    }

    /// Bones that lie along one of the limb's segments, in it or beside it.
    fn twist_bones(&self, body: &Body, limb: &Limb) -> Vec<Bone> {
        let tree = self.tree;
        let twists = |&bone: &Bone| {
            let node = tree[bone];
            let part = if body.named { node.label.part } else { Part::Unknown };
            let (tolerance, least) = if part == Part::Twist { (0.15, -0.02) } else { (0.04, 0.1) };
            let along_segment = limb.joints.windows(2).any(|ends| {
                let (offset, segment) =
                    (node.at - tree[ends[0]].at, tree[ends[1]].at - tree[ends[0]].at);
                let fraction = offset.dot(segment) / segment.length_squared();
                tree.links.is_below(bone, ends[0])
                    && !tree.within(bone, ends[1])
                    && (least..=1.0 - least).contains(&fraction)
                    && offset.distance(segment * fraction) < tolerance * segment.length()
            });
            let fleshed = if tree.weighed {
                node.mass > 0.0 && !node.mesh
            } else {
                !node.tip && !node.label.control
            };
            along_segment && part != Part::Extra && (fleshed || (part == Part::Twist && !node.tip))
        };
        let below = tree.links.subtree(limb.upper()).iter().copied();
        below.filter(|bone| !limb.joints.contains(bone)).filter(twists).collect()
    }

    /// Bones at the limb's end that move skin, but hang from above the body.
    fn followers(&self, limb: &Limb) -> Vec<Bone> {
        let (tree, end) = (self.tree, limb.end());
        let trunk = tree.links.parent(limb.top).unwrap_or(limb.top);
        let follows = |&bone: &Bone| {
            tree[bone].joint
                && tree[bone].mass > 0.0
                && tree.distance(bone, end) < 0.03 * tree.offset(end)
                && !tree.within(bone, trunk)
                && !tree.within(trunk, bone)
        };
        tops_of(tree, tree.links.bones().filter(follows))
    }

    /// Where the rest pose is no figure, anatomy cannot say how a limb bends, but the clips can.
    fn learnt_bend(&self, limb: &Limb) -> Option<[f32; 3]> {
        const SAMPLES: usize = 16;
        let [upper, middle, end] = *limb.joints.as_array().filter(|_| self.posed != self.rest)?;
        let clip = self.character.clips.first()?;
        let mut pose = self.skeleton().rest_pose();
        let bends = (0..SAMPLES).map(|sample| {
            clip.sample(clip.seconds() * sample as f32 / SAMPLES as f32, &mut pose);
            let model = ModelPose::new(self.skeleton(), &pose);
            let [top, joint, end] = [upper, middle, end].map(|bone| model.position(bone));
            model[upper].matrix3.inverse() * (end - joint).reject_from(joint - top)
        });
        (self.rest[upper].matrix3 * bends.sum::<Vec3>()).try_normalize().map(rounded)
    }
}

/// A direction to six places, so that a rig file shows no rounding noise.
pub(super) fn rounded(direction: Vec3) -> [f32; 3] {
    ((direction * 1e6).round() / 1e6 + Vec3::ZERO).into()
}
