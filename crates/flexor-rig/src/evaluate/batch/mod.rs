//! A rig on a whole [`Batch`], with characters as lanes from its rows to its rows, in `f32`.
//!
//! Each step does what the evaluation of one character does, for bones whose scale is even. A
//! character that turns out to need more gets its base pose back, and is evaluated alone.

mod lanes;
mod layer;
mod limb;
mod limb_load;
mod limb_read;
mod queue;
mod scenes;
mod single;
mod turn;

use flexor::crowd::{Batch, MemberMut};
use flexor::wide::{MAX_WIDTH, lanes_of};
use flexor::{Bone, InstructionSet, PoseWrite};
use lanes::{Lanes, PlacedRows};
use limb::Bench;
use queue::Queue;
use scenes::{Memory, Scenes};
use turn::{Context, Turn};

use super::order::{followed, order};
use super::{Evaluation, Keep, evaluate};
use crate::rig::{Component, Rig};
use crate::{Channels, EditError};

type Characters<'a> = [Option<&'a Channels>; MAX_WIDTH];

/// The memory that [`Rig::evaluate_batch`] works in. Keep one for each thread.
///
/// It serves any rig, grows as it is first used, and carries nothing from one call to the next.
#[derive(Clone, Default)]
pub struct Scratch {
    parts: Box<Parts>,
    evaluated_alone: u64,
}

#[derive(Clone, Default)]
struct Parts {
    queue: Queue,
    memory: Memory,
    context: Context,
    bench: Bench,
    carry: PlacedRows,
}

impl Scratch {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times so far a character could not share lanes, and took many times as long.
    pub fn evaluated_alone(&self) -> u64 {
        self.evaluated_alone
    }
}

impl std::fmt::Debug for Scratch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Scratch");
        fields.field("evaluated_alone", &self.evaluated_alone).finish_non_exhaustive()
    }
}

impl Rig {
    /// [`Channels::evaluate`] for each character of a batch, in place: its pose there is its base
    /// pose. A character that `channels` has no item for is left alone.
    ///
    /// A character's result has the same bits for any instruction set or place in a batch, and agrees
    /// with [`Channels::evaluate`] to rounding. Once `scratch` has grown, nothing is allocated, except
    /// for a chain of more than 32 bones or a character that is
    /// [evaluated alone](Scratch::evaluated_alone): one with an uneven or mirrored scale in or above a
    /// component that acts, with a thickness or a scaled hand or foot, or whose `root` waits for
    /// another component.
    ///
    /// ```
    /// use flexor::crowd::Crowd;
    /// use flexor_rig::{Channels, Rig, Scratch, find_rig};
    ///
    /// let character = flexor_io::mannequin();
    /// let rig = Rig::new(&character, &find_rig(&character).description)?;
    /// let crouch = rig.channel_key("hips", "move.y")?;
    /// let mut characters = vec![Channels::new(&rig); 100];
    /// let (mut crowd, mut scratch) = (Crowd::new(rig.skeleton(), 100), Scratch::new());
    ///
    /// for batch in crowd.batches_mut() {
    ///     let channels = &mut characters[batch.characters()];
    ///     channels.iter_mut().try_for_each(|channels| channels.set_at(crouch, -0.2))?;
    ///     batch.rest();
    ///     rig.evaluate_batch(batch, channels.iter(), &mut scratch)?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The batch has another number of bones, and nothing is done. Or a character's channels are
    /// another rig's, or follow each other in a cycle: it keeps its base pose, and the rest are posed.
    #[inline]
    pub fn evaluate_batch<'a>(
        &self,
        batch: &mut Batch,
        channels: impl IntoIterator<Item = &'a Channels>,
        scratch: &mut Scratch,
    ) -> Result<(), EditError> {
        let mut characters = Characters::default();
        characters[..batch.len()]
            .iter_mut()
            .zip(channels)
            .for_each(|(own, given)| *own = Some(given));
        self.evaluate_characters(batch, &characters, scratch)
    }

    fn evaluate_characters(
        &self,
        batch: &mut Batch,
        characters: &Characters<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), EditError> {
        let (given, wanted) = (batch.rows().bone_count(), self.skeleton().bone_count());
        if given != wanted {
            let problem = format!("has {given} bones, but the rig has {wanted}");
            return Err(EditError::invalid("batch", problem));
        }
        let all = Lanes { instructions: super::runnable(batch.instructions()), bits: u16::MAX };
        let given = all.filter(|lane| characters[lane].is_some());
        let own = given.filter(|lane| characters[lane].is_some_and(|one| one.rig.is(self)));
        let mut result = lanes_of(given.bits & !own.bits).next().map_or(Ok(()), |lane| {
            let character = batch.characters().start + lane;
            Err(EditError::invalid(
                "channels",
                format!("of character {character} are another rig's"),
            ))
        });
        for lane in lanes_of(scratch.parts.evaluate(self, batch, characters, own)) {
            scratch.evaluated_alone += 1;
            scratch.parts.memory.restore(batch, lane);
            if let Some((channels, mut pose)) = characters[lane].zip(batch.pose_mut(lane)) {
                result = result.and(evaluate_alone(channels, &mut pose));
            }
        }
        result
    }
}

impl Parts {
    /// Returns the lanes that must be evaluated alone.
    fn evaluate(
        &mut self,
        rig: &Rig,
        batch: &mut Batch,
        characters: &Characters<'_>,
        all: Lanes,
    ) -> u16 {
        let Self { queue, memory, context, bench, carry } = self;
        queue.fill(rig, characters, all);
        let Some(&(first, first_bits)) = queue.waiting.first() else { return 0 };
        let (scenes, centre) =
            (&mut Scenes::new(rig.skeleton(), batch.rows_mut(), memory), centre_of(rig));
        let mut act = |turn: &Turn<'_>, scenes: &mut Scenes<'_>, carry: &mut PlacedRows, lanes| {
            let lanes = turn.acting(scenes, lanes);
            if lanes.bits != 0 {
                turn.find_context(scenes, context, lanes);
                match turn.component.limb() {
                    Some(limb) => limb::pose(turn, limb, scenes, context, bench, lanes),
                    None => single::pose(turn, scenes, context, carry, lanes),
                }
            }
            lanes.bits
        };

        // The root goes first, so that the rest can be done near wherever it takes the character.
        let (root, mut carried) = (rig.get(first), 0);
        *carry = PlacedRows::default();
        if root.is_root() {
            let lanes = all.and(first_bits);
            let turn = turn_of(rig, root, characters, lanes);
            let follows = |lane: usize| followed(turn.values[lane]).chain(root.carrier).count() > 0;
            scenes.rare |= lanes.and(queue.above(rig, root)).bits | lanes.filter(follows).bits;
            scenes.start_posed(centre, lanes);
            carried = act(&turn, scenes, carry, lanes);
            queue.waiting[0].1 = 0;
        }
        scenes.start_posed(centre, all);
        scenes.start_base(centre, all, carry, carried);

        loop {
            let (mut advanced, mut left) = (0, 0);
            for index in 0..queue.waiting.len() {
                let (id, bits) = queue.waiting[index];
                let (component, mut lanes) = (rig.get(id), all.and(bits & !scenes.rare));
                if lanes.bits == 0 {
                    continue;
                }
                lanes = lanes.and(!queue.above(rig, component));
                let turn = turn_of(rig, component, characters, lanes);
                lanes = lanes.and(!queue.ahead(rig, &turn, lanes));
                turn.follow_carrier(scenes, lanes);
                act(&turn, scenes, carry, lanes);
                queue.waiting[index].1 &= !lanes.bits;
                (advanced, left) = (advanced | lanes.bits, left | (bits & !lanes.bits));
            }
            // A character that a whole round did nothing for has a cycle.
            scenes.rare |= left & !advanced;
            if left & !scenes.rare == 0 {
                return scenes.rare;
            }
        }
    }
}

fn evaluate_alone(channels: &Channels, pose: &mut MemberMut<'_>) -> Result<(), EditError> {
    let (rig, mut values) = (&channels.rig, channels.values.clone());
    for component in rig.components().iter().filter(|component| component.acts_unkeyed()) {
        values.entry(component.id).or_insert_with(|| component.defaults.clone());
    }
    let order = order(rig, &values, values.keys().copied())?;
    let mut base = rig.skeleton().rest_pose();
    base.copy_pose(pose);
    let mut instants = [Evaluation::new(rig, base, values, order)];
    evaluate(rig, &mut instants, InstructionSet::ONE_LANE, Keep::PoseOnly);
    pose.copy_pose(instants[0].pose());
    Ok(())
}

fn turn_of<'a>(
    rig: &'a Rig,
    component: &'a Component,
    characters: &Characters<'a>,
    lanes: Lanes,
) -> Turn<'a> {
    let mut values = [&component.defaults; MAX_WIDTH];
    for lane in lanes_of(lanes.bits) {
        let own = characters[lane].and_then(|channels| channels.values.get(&component.id));
        values[lane] = own.unwrap_or(&component.defaults);
    }
    Turn { figure: rig.figure(), component, values }
}

/// The bone that positions are measured from: the hips, as long as the root carries them.
fn centre_of(rig: &Rig) -> Bone {
    let (first, hips) = (rig.components().first(), rig.hips().map(|hips| hips.tops[0]));
    let root = first.filter(|first| first.is_root());
    let hips = hips.filter(|&hips| root.is_none_or(|root| root.moves(rig.skeleton(), hips)));
    hips.or(first.map(|first| first.tops[0])).unwrap_or(Bone::new(0))
}
