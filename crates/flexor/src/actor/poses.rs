//! The poses that a frame works on: one actor's, or a batch of a crowd's.

use super::state::Actor;
use crate::ik::{Goal, Grounding, GroundingFrame, GroundingState, Hit, LookAt, Probe};
use crate::{BoneMask, PackedClip, Pose, PoseWrite, add_layer_masked, blend_masked, make_additive};

/// A clip, a time in seconds, and the weight to blend it by. A weight of 0 costs nothing.
pub(super) type ClipBlend<'a> = (&'a PackedClip, f32, f32);

/// Each iterator has an item for each actor. Both implementations give the same bits.
pub(super) trait ActorPoses {
    /// Lends one actor's pose, for the work that is not done in lanes.
    fn visit(&mut self, place: usize, change: impl FnOnce(&mut dyn PoseWrite));

    fn blend_clips<'a>(&mut self, clips: impl Iterator<Item = ClipBlend<'a>>);

    fn blend_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask);

    fn make_additive(&mut self, reference: &Self);

    fn add_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask);

    fn ground<'a, G: FnMut(Probe) -> Option<Hit>>(
        &mut self,
        solver: &Grounding,
        actors: impl Iterator<Item = (&'a mut GroundingState, GroundingFrame, G)>,
    );

    /// Solves each actor's look, and notes its outcome.
    fn look(&mut self, solver: &LookAt, actors: &mut [Actor], goal_of: impl Fn(&Actor) -> Goal);

    /// Gives each actor its model matrices and its pose.
    fn store(&mut self, actors: &mut [Actor]);
}

impl ActorPoses for Pose {
    fn visit(&mut self, _: usize, change: impl FnOnce(&mut dyn PoseWrite)) {
        change(self);
    }

    fn blend_clips<'a>(&mut self, clips: impl Iterator<Item = ClipBlend<'a>>) {
        clips.for_each(|(clip, time, weight)| clip.blend_into(time, weight, self));
    }

    fn blend_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask) {
        weights.for_each(|weight| blend_masked(self, other, weight, mask));
    }

    fn make_additive(&mut self, reference: &Self) {
        make_additive(self, reference);
    }

    fn add_masked(&mut self, other: &Self, weights: impl Iterator<Item = f32>, mask: &BoneMask) {
        weights.for_each(|weight| add_layer_masked(self, other, weight, mask));
    }

    fn ground<'a, G: FnMut(Probe) -> Option<Hit>>(
        &mut self,
        solver: &Grounding,
        actors: impl Iterator<Item = (&'a mut GroundingState, GroundingFrame, G)>,
    ) {
        for (state, frame, ground) in actors {
            solver.solve(self, state, frame, ground);
        }
    }

    fn look(&mut self, solver: &LookAt, actors: &mut [Actor], goal_of: impl Fn(&Actor) -> Goal) {
        for actor in actors {
            actor.now.look_outcome = Some(solver.solve(self, goal_of(actor)));
        }
    }

    fn store(&mut self, actors: &mut [Actor]) {
        for actor in actors {
            actor.model.update(actor.parts.pack.skeleton(), self);
            actor.pose = std::mem::take(self);
        }
    }
}
