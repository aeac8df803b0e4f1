//! How chains are dealt into lanes.
//!
//! A *strand* is a chain with the bones between its joints. Strands with the same centre and
//! colliders stand side by side in a *block*, and each *row* of a block holds one bone of each.
//! A *carrier* is a bone that places a strand, a collider or a centre, or lies above such a bone.
//! Strands that hang from other strands run in a later *wave*.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use glam::{Affine3A, Vec3};

use super::{SpringChain, SpringDescription};
use crate::wide::MAX_WIDTH;
use crate::{Bone, Error, Skeleton};

#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Parents first. The first stands for the placement.
    pub(super) carriers: Vec<Carrier>,
    /// The carrier of each collider.
    pub(super) collider_carriers: Vec<usize>,
    pub(super) blocks: Vec<Block>,
    /// By bone.
    pub(super) slots: Vec<Slot>,
    /// For each row, the index of the slot in each lane that has one.
    slots_by_cell: Vec<[usize; MAX_WIDTH]>,
    pub(super) row_count: usize,
    /// Equal for layouts that can share a state, and never 0.
    pub(super) fingerprint: u64,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Carrier {
    pub(super) bone: Option<Bone>,
    pub(super) parent: usize,
    /// The first wave at which all that moves it has run.
    pub(super) wave: usize,
    /// Where it is in a strand, if it is.
    pub(super) cell: Option<Cell>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct Cell {
    pub(super) row: usize,
    pub(super) lane: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) wave: usize,
    /// A carrier.
    pub(super) center: Option<usize>,
    pub(super) colliders: Vec<usize>,
    pub(super) first_row: usize,
    /// Longest first.
    pub(super) strands: Vec<Strand>,
}

impl Block {
    /// The rows used by the strand in this lane, and so by all that follow it.
    #[inline(always)]
    pub(super) fn rows(&self, lane: usize) -> Range<usize> {
        self.first_row..self.first_row + self.strands[lane].length
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Strand {
    /// The carrier that it hangs from.
    pub(super) anchor: usize,
    length: usize,
}

/// One bone of a strand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) bone: Bone,
    pub(super) cell: Cell,
    /// `None` for a bone that only rides along.
    pub(super) joint: Option<SlotJoint>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SlotJoint {
    pub(super) chain: usize,
    pub(super) index: usize,
    /// In the bone's own space.
    pub(super) tail: Vec3,
}

type Path = Vec<(Bone, Option<SlotJoint>)>;

impl Layout {
    pub(super) fn new(skeleton: &Skeleton, description: &SpringDescription) -> Result<Self, Error> {
        let chains = description.chains.iter().enumerate();
        let paths: Vec<Path> = chains.map(|(index, chain)| path(skeleton, index, chain)).collect();
        let waves = waves_below(skeleton, &paths)?;
        let wave = |bone: Option<Bone>| bone.map_or(0, |bone| waves[bone.index()]);

        let mut alike: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
        for (chain, path) in description.chains.iter().zip(&paths) {
            let Some(&(first, _)) = path.first() else { continue };
            let groups = chain.collider_groups.iter();
            let colliders: Vec<usize> =
                groups.flat_map(|&group| description.collider_groups[group].clone()).collect();
            // A centre that swings would chase itself, so the nearest steady bone stands in.
            let center = chain.center.map(|center| {
                std::iter::once(center)
                    .chain(skeleton.ancestors(center))
                    .find(|&b| wave(Some(b)) == 0)
            });
            alike.entry((wave(skeleton.parent(first)), center, colliders)).or_default().push(path);
        }

        let anchors = paths.iter().filter_map(|path| skeleton.parent(path.first()?.0));
        let centers = alike.keys().filter_map(|(_, center, _)| center.flatten());
        let holders = description.colliders.iter().map(|collider| collider.bone);
        let carried = with_ancestors(skeleton, anchors.chain(centers).chain(holders));
        let indices: BTreeMap<Bone, usize> = carried.iter().copied().zip(1..).collect();
        let carrier = |bone: Option<Bone>| bone.map_or(0, |bone| indices[&bone]);

        let (mut blocks, mut slots, mut row_count) = (Vec::new(), Vec::new(), 0);
        for ((wave, center, colliders), mut paths) in alike {
            paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
            for paths in paths.chunks(MAX_WIDTH) {
                let mut strands = Vec::new();
                for (lane, path) in paths.iter().enumerate() {
                    let anchor = carrier(skeleton.parent(path[0].0));
                    strands.push(Strand { anchor, length: path.len() });
                    for (row, &(bone, joint)) in (row_count..).zip(*path) {
                        slots.push(Slot { bone, cell: Cell { row, lane }, joint });
                    }
                }
                let (center, colliders) = (center.map(carrier), colliders.clone());
                blocks.push(Block { wave, center, colliders, first_row: row_count, strands });
                row_count += paths[0].len();
            }
        }
        slots.sort_by_key(|slot| slot.bone);
        let mut slots_by_cell = vec![[0; MAX_WIDTH]; row_count];
        for (index, slot) in slots.iter().enumerate() {
            slots_by_cell[slot.cell.row][slot.cell.lane] = index;
        }

        let bones = std::iter::once(None).chain(carried.iter().copied().map(Some));
        let carriers = bones.map(|bone| Carrier {
            bone,
            parent: carrier(bone.and_then(|bone| skeleton.parent(bone))),
            wave: wave(bone),
            cell: bone.and_then(|bone| find_slot(&slots, bone)).map(|slot| slot.cell),
        });
        let carriers: Vec<Carrier> = carriers.collect();
        let holders = description.colliders.iter().map(|collider| carrier(Some(collider.bone)));
        let collider_carriers: Vec<usize> = holders.collect();

        let mut hasher = DefaultHasher::new();
        (&carriers, collider_carriers.len()).hash(&mut hasher);
        slots.iter().for_each(|slot| (slot.bone, slot.cell).hash(&mut hasher));
        let fingerprint = hasher.finish() | 1;
        Ok(Self {
            carriers,
            collider_carriers,
            blocks,
            slots,
            slots_by_cell,
            row_count,
            fingerprint,
        })
    }

    #[inline(always)]
    pub(super) fn slot_at(&self, cell: Cell) -> usize {
        self.slots_by_cell[cell.row][cell.lane]
    }
}

pub(super) fn find_slot(slots: &[Slot], bone: Bone) -> Option<&Slot> {
    slots.binary_search_by_key(&bone, |slot| slot.bone).ok().map(|index| &slots[index])
}

/// Every bone from the chain's first joint to its last that swings.
fn path(skeleton: &Skeleton, chain_index: usize, chain: &SpringChain) -> Path {
    let mut path = Path::new();
    let swinging = chain.swinging();
    for (index, joint) in swinging.iter().enumerate() {
        let next = chain.joints.get(index + 1).map(|next| next.bone);
        let upward = std::iter::successors(next, |&bone| skeleton.parent(bone));
        let mut down: Vec<Bone> = upward.take_while(|&bone| bone != joint.bone).collect();
        down.reverse();
        let locals = down.iter().map(|bone| skeleton.rest()[bone.index()].to_matrix());
        let tail = match next {
            Some(_) => {
                locals.fold(Affine3A::IDENTITY, |above, local| above * local).translation.into()
            }
            None => chain.tip.unwrap_or_default(),
        };
        path.push((joint.bone, Some(SlotJoint { chain: chain_index, index, tail })));
        if index + 1 < swinging.len() {
            path.extend(down[..down.len() - 1].iter().map(|&bone| (bone, None)));
        }
    }
    path
}

/// For each bone, how many strands it is in or below.
fn waves_below(skeleton: &Skeleton, paths: &[Path]) -> Result<Vec<usize>, Error> {
    let mut waves = vec![0; skeleton.bone_count()];
    let mut taken = vec![false; skeleton.bone_count()];
    for path in paths {
        for (depth, &(bone, _)) in path.iter().enumerate() {
            if std::mem::replace(&mut taken[bone.index()], true) {
                let (bone, problem) =
                    (skeleton.name(bone).to_owned(), "overlaps another here".into());
                return Err(Error::InvalidBone { bone, field: "one spring chain", problem });
            }
            waves[bone.index()] = usize::from(depth == 0);
        }
    }
    for &bone in skeleton.order() {
        waves[bone.index()] += skeleton.parent(bone).map_or(0, |parent| waves[parent.index()]);
    }
    Ok(waves)
}

/// The bones and all that are above them, parents first.
fn with_ancestors(skeleton: &Skeleton, bones: impl Iterator<Item = Bone>) -> Vec<Bone> {
    let mut wanted = vec![false; skeleton.bone_count()];
    bones.for_each(|bone| wanted[bone.index()] = true);
    for &bone in skeleton.order().iter().rev() {
        if let Some(parent) = skeleton.parent(bone) {
            wanted[parent.index()] |= wanted[bone.index()];
        }
    }
    skeleton.order().iter().copied().filter(|bone| wanted[bone.index()]).collect()
}
