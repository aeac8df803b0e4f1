//! The figures of one file: which there are, which a name means, and which a clip moves.

use flexor::{Bone, Clip, Skeleton};
use flexor_rig::{
    Character, FoundRig, RigDescription, Role, find_figures, moved_bones, moves_named_curves,
};

use crate::Error;
use crate::text::same_name;

/// Every figure of a file, the likeliest first. There is at least one.
#[derive(Debug)]
pub(crate) struct Figures {
    skeleton: Skeleton,
    all: Vec<Figure>,
}

#[derive(Debug)]
struct Figure {
    found: FoundRig,
    /// That of its top node.
    name: String,
    /// The bones of its parts, and all that they hang from, in order of index.
    bones: Vec<Bone>,
}

impl Figures {
    pub(crate) fn find(character: &Character) -> Self {
        let skeleton = character.skeleton.clone();
        let figure = |found: FoundRig| {
            let bones = bones_of(&found.description, &skeleton);
            let top = bones.iter().find(|&&bone| skeleton.parent(bone).is_none());
            let top_name = || top.map(|&bone| skeleton.name(bone).to_owned());
            Figure {
                name: found.figure.clone().or_else(top_name).unwrap_or_default(),
                bones,
                found,
            }
        };
        Self { all: find_figures(character).into_iter().map(figure).collect(), skeleton }
    }

    pub(crate) fn count(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn found(&self, figure: usize) -> &FoundRig {
        &self.all[figure].found
    }

    pub(crate) fn name(&self, figure: usize) -> &str {
        &self.all[figure].name
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|figure| figure.name.as_str())
    }

    /// The figure of this name in any case, or else the only one that has a node of this name.
    pub(crate) fn named(&self, wanted: &str) -> Result<usize, Error> {
        let exact = self.names().position(|name| name == wanted);
        let named = exact.or_else(|| self.names().position(|name| same_name(name, wanted)));
        let by_node = || {
            let node = self.skeleton.find(wanted)?;
            let mut owners = (0..self.count()).filter(|&figure| self.share(figure, &[node]) > 0);
            owners.next().filter(|_| owners.next().is_none())
        };
        named.or_else(by_node).ok_or_else(|| {
            let names: Vec<String> = self.names().map(|name| format!("{name:?}")).collect();
            Error::new(format!("there is no figure {wanted:?}: the file has {}", names.join(", ")))
        })
    }

    /// The figure that has most of a rig's bones.
    pub(crate) fn of_rig(&self, description: &RigDescription) -> usize {
        let bones = bones_of(description, &self.skeleton);
        (0..self.count()).rev().max_by_key(|&figure| self.share(figure, &bones)).unwrap_or(0)
    }

    /// For each figure, how many of its bones a clip moves.
    pub(crate) fn moved_by(&self, clip: &Clip) -> Vec<usize> {
        let moved = moved_bones(clip, &self.skeleton);
        (0..self.count()).map(|figure| self.share(figure, &moved)).collect()
    }

    /// The likeliest figure of which a clip moves at least half as many bones as of any other.
    pub(crate) fn of_clip(&self, clip: &Clip) -> Option<usize> {
        let counts = self.moved_by(clip);
        let most = *counts.iter().max().filter(|&&most| most > 0)?;
        counts.iter().position(|&count| 2 * count >= most)
    }

    /// The first clip that moves `figure`, or with `None` any figure. Failing that it is the first that
    /// moves anything, and then just the first.
    pub(crate) fn default_clip(&self, clips: &[Clip], figure: Option<usize>) -> Option<usize> {
        let moves_figure = |clip: &Clip| match figure {
            Some(figure) => self.moved_by(clip)[figure] > 0,
            None => self.of_clip(clip).is_some(),
        };
        let moves =
            |clip: &Clip| !moved_bones(clip, &self.skeleton).is_empty() || moves_named_curves(clip);
        let moving = clips.iter().position(moves_figure).or_else(|| clips.iter().position(moves));
        moving.or((!clips.is_empty()).then_some(0))
    }

    /// How many of these bones are a figure's.
    fn share(&self, figure: usize, bones: &[Bone]) -> usize {
        bones.iter().filter(|bone| self.all[figure].bones.binary_search(bone).is_ok()).count()
    }
}

/// The root component is left out if there is any other, since it may hold every top node of the file.
fn bones_of(description: &RigDescription, skeleton: &Skeleton) -> Vec<Bone> {
    let components = description.components.values().zip(description.body_parts());
    let only_root = description.components.len() == 1;
    let parts = components.filter(|(_, part)| only_root || part.role != Role::Root);
    let mut is_own = vec![false; skeleton.bone_count()];
    for name in parts.flat_map(|(fields, _)| fields.bones.iter().flatten()) {
        let mut next = skeleton.find(name);
        while let Some(bone) = next.filter(|bone| !is_own[bone.index()]) {
            is_own[bone.index()] = true;
            next = skeleton.parent(bone);
        }
    }
    skeleton.bones().filter(|bone| is_own[bone.index()]).collect()
}
