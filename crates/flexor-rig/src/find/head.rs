//! Which bone is the head.

use flexor::{Bone, Vec3};

use super::body::{Body, Limb, Role};
use super::label::Part;
use super::tree::{Tree, best, mean};

/// Where a head is looked for.
struct Search<'a> {
    tree: &'a Tree,
    body: &'a Body,
    /// Between the shoulders, or the hips of a figure with no arms.
    origin: Vec3,
    /// The way the trunk runs.
    onward: Vec3,
    /// The trunk's length.
    size: f32,
    chest: Option<Bone>,
}

pub(super) fn find_head(tree: &Tree, body: &Body) -> Option<Bone> {
    let [legs, arms] = body.roles();
    // A centaur's head is above its arms.
    let arms = if body.of(Role::Arm).next().is_some() { Role::Arm } else { arms };
    let [hips, shoulders] = [legs, arms].map(|role| body.between(tree, role));
    let origin = shoulders.or(hips)?;
    let trunk = origin - hips.unwrap_or(origin);
    let tops: Vec<_> =
        body.of(if shoulders.is_some() { arms } else { legs }).map(|limb| limb.top).collect();
    let search = Search {
        tree,
        body,
        origin,
        onward: trunk.normalize_or((body.up + body.forward).normalize()),
        size: trunk.length().max(0.5 * tree.scale),
        chest: tree.common(&tops).filter(|&chest| tree[chest].at.distance(origin) < tree.scale),
    };
    search.by_name().or_else(|| search.by_shape(hips.is_some()))
}

impl Search<'_> {
    fn is_free(&self, bone: Bone) -> bool {
        !self.body.in_limb(self.tree, bone) && self.tree.carries(bone) && !self.tree.is_rider(bone)
    }

    /// How far beyond the shoulders it is, in trunk lengths.
    fn progress(&self, bone: Bone) -> f32 {
        let offset = (self.tree[bone].at - self.origin) / self.size;
        offset.dot(self.onward).max(offset.dot((self.onward + self.body.up).normalize_or_zero()))
    }

    /// How far to the left of the middle it is, in trunk lengths.
    fn aside(&self, bone: Bone) -> f32 {
        (self.tree[bone].at - self.origin).dot(self.body.up.cross(self.body.forward)) / self.size
    }

    fn on_chest(&self, bone: Bone) -> bool {
        self.chest.is_some_and(|chest| self.tree.links.is_below(bone, chest))
    }

    fn by_name(&self) -> Option<Bone> {
        let tree = self.tree;
        let is_head = |bone: Bone| {
            let label = tree[bone].label;
            label.part == Part::Head && label.side.is_none() && !label.tip
        };
        let usable = |bone: Bone| self.is_free(bone) || (self.on_chest(bone) && tree[bone].joint);
        let heads =
            tree.links.bones().filter(|&bone| self.body.named && is_head(bone) && usable(bone));
        let heads = heads.filter(|&bone| {
            self.on_chest(bone) || (self.progress(bone) > -0.2 && !tree[bone].mesh)
        });
        best(heads, |&bone| {
            let first = !tree.links.ancestors(bone).any(is_head);
            2.0 * f32::from(self.on_chest(bone))
                + 2.0 * f32::from(tree[bone].joint)
                + f32::from(first)
        })
    }

    fn by_shape(&self, has_legs: bool) -> Option<Bone> {
        let mut path = self.neck_path().filter(|_| has_legs)?;
        if self.ends_in_marker(&path) {
            path.pop();
        }
        let tree = self.tree;
        // Ears, eyes and hair come in pairs around the head, though they may hang from the snout.
        let paired = (0..path.len()).filter_map(|at| {
            let features = self.features(&path, at);
            let lateral: Vec<_> = features
                .iter()
                .chain(path.get(at + 1))
                .filter(|&&bone| self.aside(bone).abs() > 0.02)
                .collect();
            let on_left = lateral.iter().filter(|&&&bone| self.aside(bone) > 0.0).count();
            let centre =
                mean(lateral.iter().map(|&&bone| tree[bone].at)).unwrap_or(tree[path[at]].at);
            (features.len() > 3 || (0 < on_left && on_left < lateral.len())).then_some((
                at,
                centre,
                features.len(),
            ))
        });
        if let Some((fork, centre, _)) = best(paired, |&(at, _, count)| (count + at) as f32) {
            return best(path[..=fork].iter().copied(), |&bone| -tree[bone].at.distance(centre));
        }
        let own_mass = |bone: Bone| {
            let riders = tree.links.children(bone).iter().filter(|&&child| tree.is_rider(child));
            tree[bone].mass + riders.map(|&rider| tree[rider].mass).sum::<f32>()
        };
        let heaviest = path.iter().map(|&bone| own_mass(bone)).fold(0.0, f32::max);
        if tree.weighed && heaviest > 0.0 {
            return path.into_iter().rfind(|&bone| own_mass(bone) > 0.4 * heaviest);
        }
        let fork = (0..path.len()).rfind(|&at| !self.features(&path, at).is_empty());
        Some(path[fork.unwrap_or(path.len() - 1)])
    }

    /// The middle branch that goes farthest beyond the shoulders.
    fn neck_path(&self) -> Option<Vec<Bone>> {
        let tree = self.tree;
        let ends = tree.links.bones().filter(|&bone| self.is_free(bone) || tree[bone].tip);
        let ends = ends.filter(|&bone| {
            !self.body.in_limb(tree, bone) && (0.02..4.0).contains(&self.progress(bone))
        });
        let last = best(ends, |&bone| {
            let behind = (self.origin - tree[bone].at).dot(self.body.forward) / self.size;
            let extra = self.body.named && tree[bone].label.part == Part::Extra;
            let idle =
                !tree.carries(tree.links.parent(bone).filter(|_| tree[bone].tip).unwrap_or(bone));
            self.progress(bone).sqrt()
                + 0.01 * f32::from(tree[bone].joint)
                + f32::from(self.on_chest(bone))
                - 2.0 * self.aside(bone).abs()
                - 1.5 * behind.max(0.0)
                - 0.3 * f32::from(extra)
                - 3.0 * f32::from(idle)
        })?;
        let mut path = tree.lineage(last);
        path.retain(|&bone| {
            self.progress(bone) > -0.1
                && !self.body.limbs.iter().any(|limb| tree.within(limb.top, bone))
        });
        let path = tree.distinct(&path);
        (!path.is_empty()).then_some(path)
    }

    /// The branches that leave the path at an index, unless they are too small to be anything.
    fn features(&self, path: &[Bone], at: usize) -> Vec<Bone> {
        let tree = self.tree;
        let mut pending = tree.links.children(path[at]).to_vec();
        let mut features = Vec::new();
        while let Some(bone) = pending.pop() {
            let onward = path.get(at + 1).is_some_and(|&next| tree.within(next, bone));
            if tree.distance(bone, path[at]) < 0.01 * self.size && !path.contains(&bone) {
                pending.extend(tree.links.children(bone));
            } else if !onward && tree.extent(bone) > 0.05 * self.size && !tree.is_rider(bone) {
                features.push(bone);
            }
        }
        features
    }

    /// A rig that marks the ends of its feet is taken to mark the end of its head too.
    fn ends_in_marker(&self, path: &[Bone]) -> bool {
        let tree = self.tree;
        let [.., before, last] = *path else { return false };
        let marked = |limb: &Limb| {
            limb.toes.is_some_and(|toes| toes != limb.tip) && (tree[limb.tip].tip || !tree.weighed)
        };
        let has_neck = path.len() > 2 || tree.offset(last) > 1.3 * tree.offset(before);
        let spare =
            tree[last].height == 1 && has_neck && tree[before].mass >= 0.3 * tree[last].mass;
        tree[last].tip || (spare && self.body.limbs.iter().any(marked))
    }
}
