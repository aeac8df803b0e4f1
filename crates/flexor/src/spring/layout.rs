//! How chains are assigned to lanes, so that one register steps a joint of each of several chains.
//!
//! - A *strand* is a chain's swinging joints, with any bones that lie between them.
//! - Strands that have the same centre and colliders stand side by side in a *block*, one in each
//!   lane. The block's first *row* holds each strand's first bone, its second row the next, and so on.
//! - A *carrier* is a bone whose matrix the simulation needs: one that a strand hangs from, one with a
//!   collider, a centre, or an ancestor of any of those.
//! - A strand that hangs from another must be stepped after it, so blocks are sorted by *depth*: the
//!   number of strands above them.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::description::{SpringChain, SpringDescription};
use crate::sort::CompactSort;
use crate::wide::MAX_WIDTH;
use crate::{Bone, Error, Skeleton};

#[derive(Clone, Debug, Default)]
pub(super) struct StrandLayout {
    /// Parents first. The first has no bone, and stands for the character's placement in the world.
    pub(super) carriers: Vec<CarrierBone>,
    /// For each collider, the index of its carrier.
    pub(super) collider_carriers: Vec<usize>,
    pub(super) blocks: Vec<StrandBlock>,
    /// The bones of all the strands, sorted by bone.
    pub(super) bones: Vec<StrandBone>,
    /// For each row, the index in `bones` of the bone in each lane that has one.
    bones_by_cell: Vec<[usize; MAX_WIDTH]>,
    /// The number of rows in all the blocks.
    pub(super) row_count: usize,
    /// Equal for layouts that can share a state, and never 0.
    pub(super) fingerprint: u64,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct CarrierBone {
    pub(super) bone: Option<Bone>,
    /// The index of its parent among the carriers.
    pub(super) parent: usize,
    /// How many strands it is in or below. Its matrix is final once the blocks of less depth have run.
    pub(super) depth: usize,
    /// Where it is stored, if it is also a bone of a strand.
    pub(super) cell: Option<StrandCell>,
}

/// Where a strand's bone is stored.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct StrandCell {
    pub(super) row: usize,
    pub(super) lane: usize,
}

#[derive(Clone, Debug)]
pub(super) struct StrandBlock {
    pub(super) depth: usize,
    /// The index of the carrier that is the strands' centre, if they have one.
    pub(super) center: Option<usize>,
    /// Indices into the description's colliders.
    pub(super) colliders: Vec<usize>,
    first_row: usize,
    /// By lane, longest first.
    pub(super) strands: Vec<Strand>,
}

impl StrandBlock {
    /// The rows that the strand in this lane uses. No later lane uses more.
    #[inline(always)]
    pub(super) fn rows(&self, lane: usize) -> Range<usize> {
        self.first_row..self.first_row + self.strands[lane].length
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Strand {
    /// The index of the carrier that it hangs from.
    pub(super) anchor: usize,
    length: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct StrandBone {
    pub(super) bone: Bone,
    pub(super) cell: StrandCell,
    /// `None` for a bone between two joints, which does not swing.
    pub(super) joint: Option<StrandJoint>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct StrandJoint {
    /// The index of its chain in the description.
    pub(super) chain: usize,
    /// Its index among that chain's joints.
    pub(super) index: usize,
    /// The point that swings, in the bone's own space.
    pub(super) tail: Vec3,
}

/// A strand's bones from the body outward, before they are assigned to a lane.
type StrandPath = Vec<(Bone, Option<StrandJoint>)>;

/// What strands must have in common to share a block. Blocks run in this type's order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BlockKey {
    depth: usize,
    /// The inner `None` is the placement.
    center: Option<Option<Bone>>,
    colliders: Vec<usize>,
}

impl StrandLayout {
    pub(super) fn new(skeleton: &Skeleton, description: &SpringDescription) -> Result<Self, Error> {
        let chains = description.chains.iter().enumerate();
        let paths: Vec<StrandPath> =
            chains.map(|(index, chain)| strand_path(skeleton, index, chain)).collect();
        let depths = strand_depths(skeleton, &paths)?;
        let groups = group_strands(skeleton, description, &paths, &depths);

        // Find the carriers.
        let anchors = paths.iter().filter_map(|path| skeleton.parent(path.first()?.0));
        let centers = groups.keys().filter_map(|key| key.center.flatten());
        let collider_bones = description.colliders.iter().map(|collider| collider.bone);
        let needed = with_ancestors(skeleton, anchors.chain(centers).chain(collider_bones.clone()));
        let indices: BTreeMap<Bone, usize> = needed.iter().copied().zip(1..).collect();
        let carrier_of = |bone: Option<Bone>| bone.map_or(0, |bone| indices[&bone]);

        let mut layout = Self::default();
        for (key, mut paths) in groups {
            paths.order_by_key(|path| std::cmp::Reverse(path.len()));
            for paths in paths.chunks(MAX_WIDTH) {
                layout.add_block(skeleton, &key, paths, carrier_of);
            }
        }
        layout.index_bones();

        let carrier_bones = std::iter::once(None).chain(needed.iter().copied().map(Some));
        let carriers = carrier_bones.map(|bone| CarrierBone {
            bone,
            parent: carrier_of(bone.and_then(|bone| skeleton.parent(bone))),
            depth: bone.map_or(0, |bone| depths[bone.index()]),
            cell: bone.and_then(|bone| layout.find(bone)).map(|found| found.cell),
        });
        layout.carriers = carriers.collect();
        layout.collider_carriers = collider_bones.map(|bone| carrier_of(Some(bone))).collect();
        layout.fingerprint = layout.hash();
        Ok(layout)
    }

    /// The index in [`bones`](Self::bones) of the bone that is stored in a cell.
    #[inline(always)]
    pub(super) fn bone_at(&self, cell: StrandCell) -> usize {
        self.bones_by_cell[cell.row][cell.lane]
    }

    pub(super) fn find(&self, bone: Bone) -> Option<&StrandBone> {
        let index = self.bones.binary_search_by_key(&bone, |listed| listed.bone).ok()?;
        Some(&self.bones[index])
    }

    /// Assigns strands, longest first, to the lanes of new rows.
    fn add_block(
        &mut self,
        skeleton: &Skeleton,
        key: &BlockKey,
        paths: &[&StrandPath],
        carrier_of: impl Fn(Option<Bone>) -> usize,
    ) {
        let first_row = self.row_count;
        let mut strands = Vec::new();
        for (lane, path) in paths.iter().enumerate() {
            let anchor = carrier_of(skeleton.parent(path[0].0));
            strands.push(Strand { anchor, length: path.len() });
            for (row, &(bone, joint)) in (first_row..).zip(*path) {
                self.bones.push(StrandBone { bone, cell: StrandCell { row, lane }, joint });
            }
        }
        self.blocks.push(StrandBlock {
            depth: key.depth,
            center: key.center.map(carrier_of),
            colliders: key.colliders.clone(),
            first_row,
            strands,
        });
        self.row_count += paths[0].len();
    }

    fn index_bones(&mut self) {
        self.bones.order_by_key(|listed| listed.bone);
        self.bones_by_cell = vec![[0; MAX_WIDTH]; self.row_count];
        for (index, StrandBone { cell, .. }) in self.bones.iter().enumerate() {
            self.bones_by_cell[cell.row][cell.lane] = index;
        }
    }

    /// A hash of all that gives a state its shape. It is odd, so it is never a default state's 0.
    fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.carriers, self.collider_carriers.len()).hash(&mut hasher);
        self.bones.iter().for_each(|listed| (listed.bone, listed.cell).hash(&mut hasher));
        hasher.finish() | 1
    }
}

/// Every bone from the chain's first joint to its last that swings.
fn strand_path(skeleton: &Skeleton, chain_index: usize, chain: &SpringChain) -> StrandPath {
    let mut path = StrandPath::new();
    let swinging = chain.swinging();
    for (index, joint) in swinging.iter().enumerate() {
        // The bones below this joint, down to and including the next joint.
        let next = chain.joints.get(index + 1).map(|next| next.bone);
        let upward = std::iter::successors(next, |&bone| skeleton.parent(bone));
        let mut to_next: Vec<Bone> = upward.take_while(|&bone| bone != joint.bone).collect();
        to_next.reverse();

        let tail = if next.is_some() {
            let locals = to_next.iter().map(|bone| skeleton.rest()[bone.index()].to_matrix());
            locals.fold(Affine3A::IDENTITY, |above, local| above * local).translation.into()
        } else {
            chain.tip.unwrap_or_default()
        };
        path.push((joint.bone, Some(StrandJoint { chain: chain_index, index, tail })));
        if index + 1 < swinging.len() {
            let between = &to_next[..to_next.len() - 1];
            path.extend(between.iter().map(|&bone| (bone, None)));
        }
    }
    path
}

/// For each bone, how many strands it is in or below. Strands that overlap are refused.
fn strand_depths(skeleton: &Skeleton, paths: &[StrandPath]) -> Result<Vec<usize>, Error> {
    let mut depths = vec![0; skeleton.bone_count()];
    let mut is_taken = vec![false; skeleton.bone_count()];
    for path in paths {
        for (index, &(bone, _)) in path.iter().enumerate() {
            if std::mem::replace(&mut is_taken[bone.index()], true) {
                return Err(skeleton.invalid(bone, "one spring chain", "overlaps another here"));
            }
            depths[bone.index()] = usize::from(index == 0);
        }
    }
    for &bone in skeleton.order() {
        depths[bone.index()] += skeleton.parent(bone).map_or(0, |parent| depths[parent.index()]);
    }
    Ok(depths)
}

/// Sorts the strands into those that can share a block.
fn group_strands<'a>(
    skeleton: &Skeleton,
    description: &SpringDescription,
    paths: &'a [StrandPath],
    depths: &[usize],
) -> BTreeMap<BlockKey, Vec<&'a StrandPath>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (chain, path) in description.chains.iter().zip(paths) {
        let Some(&(first, _)) = path.first() else { continue };
        let depth = skeleton.parent(first).map_or(0, |anchor| depths[anchor.index()]);
        // A centre that swings would chase itself, so the nearest steady bone above it stands in.
        let center = chain.center.map(|center| {
            let mut upward = std::iter::once(center).chain(skeleton.ancestors(center));
            upward.find(|bone| depths[bone.index()] == 0)
        });
        let collider_groups = chain.collider_groups.iter();
        let colliders = collider_groups
            .flat_map(|&group| &description.collider_groups[group])
            .copied()
            .collect();
        groups.entry(BlockKey { depth, center, colliders }).or_default().push(path);
    }
    groups
}

/// The bones and all their ancestors, parents first.
fn with_ancestors(skeleton: &Skeleton, bones: impl Iterator<Item = Bone>) -> Vec<Bone> {
    let mut is_wanted = vec![false; skeleton.bone_count()];
    bones.for_each(|bone| is_wanted[bone.index()] = true);
    for &bone in skeleton.order().iter().rev() {
        if let Some(parent) = skeleton.parent(bone) {
            is_wanted[parent.index()] |= is_wanted[bone.index()];
        }
    }
    skeleton.order().iter().copied().filter(|bone| is_wanted[bone.index()]).collect()
}
