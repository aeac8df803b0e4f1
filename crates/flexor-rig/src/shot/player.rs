//! Evaluates a shot a block of frames at a time, in memory that it keeps from one block to the next.

use std::collections::BTreeMap;

use flexor::{Bone, InstructionSet, Transform};

use super::track::{Approach, Reader};
use super::{BasePose, Shot};
use crate::evaluate::{Evaluation, Keep, evaluate};
use crate::rig::ComponentId;
use crate::values::{ComponentChannels, ResolvedSpace};

pub(crate) struct Player<'a> {
    shot: &'a Shot,
    /// If given, only this component and what it depends on are evaluated.
    only: Option<ComponentId>,
    /// The components that can act.
    defaults: BTreeMap<ComponentId, ComponentChannels>,
    /// One for each of those.
    parts: Vec<PlayedComponent<'a>>,
    /// For what the parts last followed.
    order: Option<Vec<ComponentId>>,
    instants: Vec<Evaluation>,
    /// How many of the instants are in this block.
    cued: usize,
}

struct PlayedComponent<'a> {
    keys: Option<Reader<'a>>,
    /// Its space and the bone that it is pinned to, at the last frame.
    follows: (ResolvedSpace, Option<Bone>),
}

impl<'a> Player<'a> {
    pub(crate) fn new(shot: &'a Shot, only: Option<ComponentId>) -> Self {
        let (defaults, seam) = (shot.acting(only), shot.seam());
        let part = |(&id, values): (&ComponentId, &ComponentChannels)| {
            let read = |track| Reader::new(track, &shot.rig.get(id).defaults, seam);
            let keys = shot.tracks.get(&id).map(|track| read(track));
            PlayedComponent { keys, follows: (values.space, None) }
        };
        let parts = defaults.iter().map(part).collect();
        Self { shot, only, defaults, parts, order: None, instants: Vec::new(), cued: 0 }
    }

    /// Adds a frame to the block, over `base` or else the shot's own base. Give a base for every
    /// frame of a player, or for none.
    pub(crate) fn cue(&mut self, frame: f64, base: Option<&[Transform]>) {
        let shot = self.shot;
        if self.cued == self.instants.len() {
            let (pose, values) = (shot.still_base(), self.defaults.clone());
            self.instants.push(Evaluation::new(&shot.rig, pose, values, Vec::new()));
        }
        let instant = &mut self.instants[self.cued];
        self.cued += 1;
        match (base, &shot.base) {
            (Some(base), _) => instant.scenes.base.pose_mut().copy_from_slice(base),
            (None, BasePose::Clip(clip)) => {
                clip.sample(shot.seconds_at(frame), instant.scenes.base.pose_mut());
            }
            (None, BasePose::Rest | BasePose::Fixed { .. }) => {}
        }
        instant.start_from(shot.moved());
        for (part, values) in self.parts.iter_mut().zip(instant.values.values_mut()) {
            let Some(keys) = &mut part.keys else { continue };
            keys.read(frame, Approach::Leaving, values);
            let follows = (values.space, values.hold.and_then(|hold| hold.to));
            if part.follows != follows {
                (part.follows, self.order) = (follows, None);
            }
        }
        let order = self.order.get_or_insert_with(|| shot.order(&instant.values, self.only));
        instant.order.clone_from(order);
    }

    /// Ends the block, and gives its instants before they are evaluated.
    pub(crate) fn take_block(&mut self) -> &mut [Evaluation] {
        &mut self.instants[..std::mem::take(&mut self.cued)]
    }

    /// Ends the block, and evaluates it.
    pub(crate) fn evaluate(&mut self, instructions: InstructionSet) -> &mut [Evaluation] {
        let (rig, keep) = (&self.shot.rig, self.only.map_or(Keep::PoseOnly, Keep::ContextOf));
        let block = self.take_block();
        evaluate(rig, block, instructions, keep);
        block
    }

    /// Evaluates these frames as one block, over the shot's own base.
    pub(crate) fn play(
        &mut self,
        frames: impl IntoIterator<Item = f64>,
        instructions: InstructionSet,
    ) -> &mut [Evaluation] {
        frames.into_iter().for_each(|frame| self.cue(frame, None));
        self.evaluate(instructions)
    }
}
