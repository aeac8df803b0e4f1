//! Updating many actors at once, with actors as SIMD lanes.

use std::sync::Arc;

use super::frame;
use super::parts::SharedParts;
use super::poses::{ActorPoses, ClipBlend};
use super::state::Actor;
use crate::batch::{Batch, Crowd};
use crate::ik::{Goal, Grounding, GroundingFrame, GroundingState, Hit, LookAt, Probe};
use crate::{BoneMask, InstructionSet, PoseWrite};

/// Fewer actors than this are quicker one by one.
const MIN_LANES: usize = 4;

/// The working memory for updating many clones of one [`Actor`] together. It needs the `crowd`
/// feature, which is on by default.
///
/// Each actor gets the same bits as from its own [`update`](Actor::update). The actors stay yours, so
/// they can join and leave at any time. For several threads, give each its own `ActorCrowd` and its
/// own part of the list.
#[derive(Clone, Debug)]
pub struct ActorCrowd {
    parts: Arc<SharedParts>,
    /// The poses of one batch, and two spare sets for layers.
    poses: Batch,
    spares: [Batch; 2],
}

impl ActorCrowd {
    /// For the clones of this actor.
    pub fn new(actor: &Actor) -> Self {
        Self::with_instructions(actor.parts.clone(), InstructionSet::best())
    }

    /// The same, run with other instructions than the widest that the processor has.
    #[must_use]
    pub fn with_instruction_set(self, instructions: InstructionSet) -> Self {
        Self::with_instructions(self.parts, instructions)
    }

    fn with_instructions(parts: Arc<SharedParts>, instructions: InstructionSet) -> Self {
        let crowd = Crowd::new(parts.pack.skeleton(), Batch::CAPACITY);
        let poses = crowd.with_instruction_set(instructions).batches()[0].clone();
        Self { parts, spares: [poses.clone(), poses.clone()], poses }
    }

    /// [`Actor::update`] for each actor. `ground` is also given the actor's index in the list.
    /// Actors that are not clones of this crowd's own are updated too, one by one.
    pub fn update(
        &mut self,
        actors: &mut [Actor],
        seconds: f32,
        mut ground: impl FnMut(usize, Probe) -> Option<Hit>,
    ) {
        self.update_all(actors, seconds, &mut ground);
    }

    /// Not generic, so that it is compiled once, in this crate.
    fn update_all(
        &mut self,
        actors: &mut [Actor],
        seconds: f32,
        ground: &mut dyn FnMut(usize, Probe) -> Option<Hit>,
    ) {
        let Self { parts, poses, spares } = self;
        let runs = actors.chunk_by_mut(|a, b| Arc::ptr_eq(&a.parts, &b.parts));
        let mut first = 0;
        for batch in runs.flat_map(|run| run.chunks_mut(Batch::CAPACITY)) {
            if batch.len() >= MIN_LANES && Arc::ptr_eq(&batch[0].parts, parts) {
                poses.resize(batch.len());
                spares.iter_mut().for_each(|spare| spare.resize(batch.len()));
                let mut ground = |place: usize, probe| ground(first + place, probe);
                frame::update(parts, batch, poses, spares, seconds, &mut ground);
            } else {
                for (index, actor) in (first..).zip(batch.iter_mut()) {
                    actor.update_alone(seconds, &mut |probe| ground(index, probe));
                }
            }
            first += batch.len();
        }
    }
}

impl ActorPoses for Batch {
    fn visit(&mut self, place: usize, change: impl FnOnce(&mut dyn PoseWrite)) {
        if let Some(mut pose) = self.pose_mut(place) {
            change(&mut pose);
        }
    }

    fn blend_clips<'a>(&mut self, clips: impl Iterator<Item = ClipBlend<'a>>) {
        self.blend_packed(clips);
    }

    fn blend_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask) {
        Batch::blend_masked(self, other, weights, mask);
    }

    fn make_additive(&mut self, reference: &Self) {
        Batch::make_additive(self, reference);
    }

    fn add_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask) {
        self.add_layer_masked(other, weights, mask);
    }

    fn ground<'a, G: FnMut(Probe) -> Option<Hit>>(
        &mut self,
        solver: &Grounding,
        actors: impl Iterator<Item = (&'a mut GroundingState, GroundingFrame, G)>,
    ) {
        solver.solve_batch(self, actors);
    }

    fn look(&mut self, solver: &LookAt, actors: &mut [Actor], goal_of: impl Fn(&Actor) -> Goal) {
        let outcomes = solver.solve_batch(self, actors.iter().map(goal_of));
        for (actor, outcome) in actors.iter_mut().zip(outcomes.iter()) {
            actor.now.look_outcome = Some(outcome);
        }
    }

    fn store(&mut self, actors: &mut [Actor]) {
        self.update_models(actors.iter_mut().map(|actor| &mut actor.model));
        self.write_poses(actors.iter_mut().map(|actor| &mut *actor.pose));
    }
}
