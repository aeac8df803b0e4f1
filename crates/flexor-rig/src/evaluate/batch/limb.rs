//! A limb, a folding leg or a chain: from the batch to the limb kernel, and back.
//!
//! Limb space here has the scene's own axes, since no bone above the limb is mirrored or uneven.

use flexor::Bone;
use flexor::wide::{Lane, Part, Row};

use super::lanes::{Lanes, Placed, PlacedRows};
use super::limb_load::Load;
use super::limb_read::Read;
use super::scenes::{Change, Memory, Scenes};
use super::turn::{Context, Turn};
use crate::evaluate::solve;
use crate::evaluate::table::Table;
use crate::rig::RigLimb;

/// What a limb is posed in.
#[derive(Clone, Debug, Default)]
pub(super) struct Bench {
    /// One block for each register that has a character to pose, in their order.
    pub(super) table: Table,
    /// The limb's length in the scene.
    pub(super) length: Row,
    /// A joint that would move by less than this keeps its translation's bits.
    pub(super) slack: Row,
    /// Where the bones go, in the order of [`bones_of`].
    pub(super) places: Vec<PlacedRows>,
    /// What keeps the toes down, in the lanes whose heel is `lifted`.
    pub(super) toes: PlacedRows,
    pub(super) lifted: u16,
}

/// A limb as it stands when its turn comes.
#[derive(Clone, Copy)]
pub(super) struct Standing<'a> {
    pub(super) limb: &'a RigLimb,
    pub(super) memory: &'a Memory,
}

impl Standing<'_> {
    /// The end or a follower. One that hangs elsewhere is where it would be if it hung from the limb.
    #[inline(always)]
    pub(super) fn at_end<L: Lane>(self, part: Part<L>, bone: Bone) -> Placed<L> {
        let carrier = carrier_of(self.limb);
        if bone == carrier {
            return self.memory.posed.get(part, bone);
        }
        self.memory.carry_of(part, carrier) * self.memory.base.get(part, bone)
    }
}

/// The last joint that hangs from the limb.
#[inline(always)]
fn carrier_of(limb: &RigLimb) -> Bone {
    let last = limb.joints.len() - 1;
    limb.joints[last - usize::from(!limb.joints[last].attached)].bone
}

/// The bones that a limb writes, parents first.
fn bones_of(limb: &RigLimb) -> impl Iterator<Item = Bone> {
    let segments = limb.joints.iter().enumerate().flat_map(|(index, joint)| {
        let riders = limb.riders.iter().filter(move |rider| rider.segment == index);
        std::iter::once(joint.bone).chain(riders.map(|rider| rider.bone))
    });
    limb.blade.into_iter().chain(segments).chain(limb.followers.iter().copied())
}

pub(super) fn pose(
    turn: &Turn<'_>,
    limb: &RigLimb,
    scenes: &mut Scenes<'_>,
    context: &Context,
    bench: &mut Bench,
    lanes: Lanes,
) {
    scenes.need_posed(carrier_of(limb), lanes);
    limb.riders.iter().for_each(|rider| scenes.need_posed(rider.bone, lanes));
    for &elsewhere in &turn.component.tops[1..] {
        scenes.need_base(carrier_of(limb), lanes);
        scenes.need_base(elsewhere, lanes);
    }
    let count = 1 + limb.joints.len() + limb.riders.len() + limb.followers.len();
    bench.places.resize_with(count.max(bench.places.len()), PlacedRows::default);
    bench.table.clear(limb.segment_count(), lanes.instructions.width());

    let standing = Standing { limb, memory: scenes.memory };
    let (skeleton, rows) = (scenes.skeleton, &*scenes.rows);
    let mut load = Load { turn, standing, skeleton, rows, context, bench, too_far: 0 };
    lanes.run(&mut load);
    scenes.rare |= load.too_far;
    solve(limb, &mut bench.table, lanes.instructions);
    bench.lifted = 0;
    lanes.run(&mut Read { turn, standing, bench, block: 0 });

    for (bone, place) in bones_of(limb).zip(&bench.places) {
        scenes.change(bone, Change::PutNear(place, &bench.slack), lanes);
    }
    if let Some(ball) = limb.foot.and_then(|foot| foot.ball_bone).filter(|_| bench.lifted != 0) {
        scenes.change(ball, Change::Turn(&bench.toes), lanes.and(bench.lifted));
    }
}
