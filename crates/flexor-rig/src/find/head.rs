//! Which bone is the head: by name where names are believed, and else by shape.

use flexor::{Bone, Vec3};

use super::choose::{best, mean};
use super::found_body::{FoundBody, FoundLimb, LimbType};
use super::labels::NamedPart;
use super::tree::BoneTree;

pub(super) fn find_head(tree: &BoneTree, body: &FoundBody) -> Option<Bone> {
    // A centaur's head is above its arms, not its forelegs.
    let arms = if body.has(LimbType::Arm) { LimbType::Arm } else { body.chest_limbs() };
    let hips = body.between_uppers(tree, body.hip_limbs());
    let shoulders = body.between_uppers(tree, arms);
    let origin = shoulders.or(hips)?;
    let trunk = origin - hips.unwrap_or(origin);
    let tops = body.tops_of(if shoulders.is_some() { arms } else { body.hip_limbs() });
    let is_near = |&chest: &Bone| tree[chest].position.distance(origin) < tree.limb_length;
    let search = HeadSearch {
        tree,
        body,
        origin,
        onward: trunk.normalize_or((body.up + body.forward).normalize()),
        trunk_length: trunk.length().max(0.5 * tree.limb_length),
        chest: tree.common_ancestor(&tops).filter(is_near),
    };
    let by_shape = || search.by_shape().filter(|&head| search.may_be_head(head));
    let unnamed = || by_shape().map(|head| search.skull(head)).or_else(|| search.by_weight());
    search.by_name().or_else(|| hips.and_then(|_| unnamed()))
}

/// Where a head is looked for.
struct HeadSearch<'a> {
    tree: &'a BoneTree,
    body: &'a FoundBody,
    /// Between the shoulders, or the hips of a figure with no arms.
    origin: Vec3,
    /// The way the trunk runs, from the hips.
    onward: Vec3,
    trunk_length: f32,
    /// The bone that both arms hang from.
    chest: Option<Bone>,
}

/// A node of the neck's path from which features, such as ears or eyes, spread to both sides.
struct FeatureFork {
    /// Its index in the path.
    index: usize,
    /// The middle of the features.
    centre: Vec3,
    feature_count: usize,
}

impl HeadSearch<'_> {
    /// Whether it is a bone of the body that no limb has taken.
    fn is_free(&self, bone: Bone) -> bool {
        let tree = self.tree;
        !self.body.is_in_limb(tree, bone) && tree.may_deform(bone) && !tree.is_attachment(bone)
    }

    /// How far beyond the shoulders it is, in trunk lengths. A neck may also rise from a level trunk.
    fn progress(&self, bone: Bone) -> f32 {
        let offset = (self.tree[bone].position - self.origin) / self.trunk_length;
        let rising = (self.onward + self.body.up).normalize_or_zero();
        offset.dot(self.onward).max(offset.dot(rising))
    }

    /// How far to the left of the middle it is, in trunk lengths.
    fn leftward(&self, bone: Bone) -> f32 {
        (self.tree[bone].position - self.origin).dot(self.body.left()) / self.trunk_length
    }

    /// A claw or a control may be the farthest ahead, but lies to one side or moves no skin.
    fn may_be_head(&self, bone: Bone) -> bool {
        let Self { tree, body, .. } = *self;
        let upward = std::iter::once(bone).chain(tree.hierarchy.ancestors(bone));
        let mut neck = upward.take_while(|&own| !body.is_above_limb(tree, own));
        tree.may_deform(bone)
            && tree[bone].label.twin.is_none()
            && neck.all(|own| self.leftward(own).abs() < 0.4)
    }

    /// A bone that only groups the face lies where the head does, which has more skin.
    fn skull(&self, bone: Bone) -> Bone {
        let tree = self.tree;
        let is_skull = |&parent: &Bone| {
            (tree.offset(bone) < 0.08 * self.trunk_length || tree[bone].weight == 0.0)
                && tree[parent].weight > tree[bone].weight
                && tree.children(bone).len() > 2
                && !self.body.is_above_limb(tree, parent)
        };
        tree.parent(bone).filter(is_skull).unwrap_or(bone)
    }

    fn hangs_from_chest(&self, bone: Bone) -> bool {
        self.chest.is_some_and(|chest| self.tree.is_within(bone, chest))
    }

    fn by_name(&self) -> Option<Bone> {
        let tree = self.tree;
        let is_named_head = |bone: Bone| {
            let label = tree[bone].label;
            label.part == NamedPart::Head && label.side.is_none() && !label.is_marker
        };
        let is_candidate = |&bone: &Bone| {
            if self.hangs_from_chest(bone) {
                self.is_free(bone) || tree[bone].is_skin_joint
            } else {
                self.is_free(bone) && self.progress(bone) > -0.2 && !tree[bone].holds_mesh
            }
        };
        let named = tree.bones().filter(|&bone| self.body.trusts_names && is_named_head(bone));
        best(named.filter(is_candidate), |&bone| {
            let mut doubles = tree.children(bone).iter().copied().chain([bone]);
            let has_skin_in_place = doubles.any(|own| {
                tree.skin.shape(own).is_some()
                    && tree.distance(own, bone) < 0.02 * self.trunk_length
            });
            let is_topmost = !tree.hierarchy.ancestors(bone).any(is_named_head);
            2.0 * f32::from(self.hangs_from_chest(bone))
                + 2.0 * f32::from(tree[bone].is_skin_joint)
                + f32::from(is_topmost)
                + 1.2 * f32::from(has_skin_in_place)
                - 1.5 * f32::from(tree[bone].label.is_control)
        })
    }

    /// Along the neck's path: where features spread, or else where most skin is, or else the last fork.
    fn by_shape(&self) -> Option<Bone> {
        let tree = self.tree;
        let mut path = self.neck_path()?;

        if self.ends_in_marker(&path) {
            path.pop();
        }
        let forks = (0..path.len()).filter_map(|index| self.feature_fork(&path, index));
        if let Some(fork) = best(forks, |fork| (fork.feature_count + fork.index) as f32) {
            // Ears may hang from the neck, beside a head that has far more skin.
            let own = tree[path[fork.index]].weight;
            let is_heavier = |&&next: &&Bone| {
                own > 0.0
                    && tree.offset(next) > 0.05 * self.trunk_length
                    && !tree.is_lateral(next)
                    && tree[next].weight > 2.0 * own
                    && self.body.named_part(tree, next) != NamedPart::Extra
            };
            if let Some(&next) = path.get(fork.index + 1).filter(is_heavier) {
                return Some(next);
            }
            // The features are round the head, though they may hang from the snout.
            let nearness = |&bone: &Bone| -tree[bone].position.distance(fork.centre);
            return best(path[..=fork.index].iter().copied(), nearness);
        }

        let weight = |bone: Bone| {
            let attached = tree.children(bone).iter().filter(|&&child| tree.is_attachment(child));
            tree[bone].weight + attached.map(|&mesh| tree[mesh].weight).sum::<f32>()
        };
        let heaviest = path.iter().map(|&bone| weight(bone)).fold(0.0, f32::max);
        if tree.has_weights && heaviest > 0.0 {
            return path.into_iter().rfind(|&bone| weight(bone) > 0.4 * heaviest);
        }
        let last_fork = (0..path.len()).rfind(|&index| !self.features(&path, index).is_empty());
        Some(path[last_fork.unwrap_or(path.len() - 1)])
    }

    /// A hunched figure's head is no higher than its shoulders, but is the most skin between them.
    fn by_weight(&self) -> Option<Bone> {
        let tree = self.tree;
        let is_between = |&bone: &Bone| {
            self.hangs_from_chest(bone)
                && self.is_free(bone)
                && !self.body.is_above_limb(tree, bone)
                && tree[bone].weight > 0.0
                && self.progress(bone) > -0.2
                && self.leftward(bone).abs() < 0.05
                && self.body.named_part(tree, bone) != NamedPart::Extra
        };
        best(tree.bones().filter(is_between), |&bone| tree[bone].weight)
    }

    /// The middle branch that goes farthest beyond the shoulders.
    fn neck_path(&self) -> Option<Vec<Bone>> {
        let Self { tree, body, .. } = *self;
        let may_be_end = |&bone: &Bone| {
            (self.is_free(bone) || tree[bone].is_marker)
                && !tree.is_end_point(bone)
                && !body.is_in_limb(tree, bone)
                && !body.is_above_limb(tree, bone)
                && (0.02..4.0).contains(&self.progress(bone))
        };
        let end = best(tree.bones().filter(may_be_end), |&bone| {
            let node = &tree[bone];
            let behind = (self.origin - node.position).dot(body.forward) / self.trunk_length;
            let marked_bone = tree.parent(bone).filter(|_| node.is_marker).unwrap_or(bone);
            let is_extra = body.named_part(tree, marked_bone) == NamedPart::Extra;
            self.progress(bone).sqrt()
                + 0.01 * f32::from(node.is_skin_joint)
                + f32::from(self.hangs_from_chest(bone))
                - 2.0 * self.leftward(bone).abs()
                - 1.5 * behind.max(0.0)
                - 0.3 * f32::from(is_extra || tree.is_lateral(marked_bone))
                - 3.0 * f32::from(!tree.may_deform(marked_bone))
        })?;
        let mut path = tree.path_from_root(end);
        path.retain(|&bone| self.progress(bone) > -0.1 && !body.is_above_limb(tree, bone));
        let path = tree.distinct_nodes(&path);
        (!path.is_empty()).then_some(path)
    }

    fn feature_fork(&self, path: &[Bone], index: usize) -> Option<FeatureFork> {
        let tree = self.tree;
        let features = self.features(path, index);
        // The path itself may go on into one ear.
        let branches = features.iter().chain(path.get(index + 1)).copied();
        let lateral: Vec<Bone> =
            branches.filter(|&bone| self.leftward(bone).abs() > 0.02).collect();
        let on_left = lateral.iter().filter(|&&bone| self.leftward(bone) > 0.0).count();
        let is_on_both_sides = 0 < on_left && on_left < lateral.len();
        let centre = mean(lateral.iter().map(|&bone| tree[bone].position));
        (features.len() > 3 || is_on_both_sides).then(|| FeatureFork {
            index,
            centre: centre.unwrap_or(tree[path[index]].position),
            feature_count: features.len(),
        })
    }

    /// The branches that leave the path at an index, unless they are too small to be anything.
    fn features(&self, path: &[Bone], index: usize) -> Vec<Bone> {
        let tree = self.tree;
        let mut pending = tree.children(path[index]).to_vec();
        let mut features = Vec::new();
        while let Some(bone) = pending.pop() {
            let only_groups = tree.distance(bone, path[index]) < 0.01 * self.trunk_length
                && !path.contains(&bone);
            let continues_path =
                path.get(index + 1).is_some_and(|&next| tree.is_within(next, bone));
            let is_sizeable = tree.extent(bone) > 0.05 * self.trunk_length;
            if only_groups {
                pending.extend(tree.children(bone));
            } else if !continues_path
                && is_sizeable
                && !tree.is_attachment(bone)
                && !tree.is_end_point(bone)
            {
                features.push(bone);
            }
        }
        features
    }

    /// A rig that marks the ends of its feet is taken to mark the end of its head too.
    fn ends_in_marker(&self, path: &[Bone]) -> bool {
        let tree = self.tree;
        let [.., before, last] = *path else { return false };
        let is_marked = |limb: &FoundLimb| {
            limb.toes.is_some_and(|toes| toes != limb.tip)
                && !tree.is_end_point(limb.tip)
                && (tree[limb.tip].is_marker || !tree.has_weights)
        };
        let leaves_a_neck = path.len() > 2 || tree.offset(last) > 1.3 * tree.offset(before);
        let could_be_marker = !tree.has_bone_below(last)
            && leaves_a_neck
            && tree[before].weight >= 0.3 * tree[last].weight;
        tree[last].is_marker || (could_be_marker && self.body.limbs.iter().any(is_marked))
    }
}
