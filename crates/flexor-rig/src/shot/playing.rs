use std::collections::BTreeMap;

use flexor::{InstructionSet, Pose, Vec3};
use rayon::prelude::*;

use super::player::Player;
use super::track::Approach;
use super::{BasePose, Shot};
use crate::EditError;
use crate::evaluate::{Evaluation, Keep, Posed, evaluate, handle_places, order};
use crate::rig::ComponentId;
use crate::values::ComponentChannels;

/// How many frames one thread takes at a time. Every lane width divides it.
pub(super) const BLOCK: usize = 16;

impl Shot {
    /// The pose at a frame, with its matrices and handles.
    pub fn evaluate(&self, frame: f32) -> Posed {
        let frame = f64::from(frame);
        let mut values = self.values(frame, Approach::Leaving, None);
        for component in self.rig.components() {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        Posed::new(&self.rig, self.evaluate_alone(self.base_pose(frame), values, None))
    }

    /// Only the pose at a frame: the cheap way for one character in a game.
    pub fn pose(&self, frame: f32) -> Pose {
        Player::new(self, None).play([frame.into()], InstructionSet::ONE_LANE)[0].pose().clone()
    }

    /// The pose at each of many frames, as lanes and across cores: a crowd that plays one shot, each
    /// character at its own frame. Each is the same as [`pose`](Self::pose) gives.
    pub fn poses(&self, frames: &[f32]) -> Vec<Pose> {
        let block = |player: &mut Player<'_>, frames: &[f32]| -> Vec<Pose> {
            let block = player.play(frames.iter().map(|&at| at.into()), InstructionSet::best());
            block.iter().map(|instant| instant.pose().clone()).collect()
        };
        let blocks = frames.par_chunks(BLOCK).map_init(|| Player::new(self, None), block);
        blocks.flatten_iter().collect()
    }

    /// Lays the keys over poses that a game has made, in place of the shot's own base: one frame for
    /// each pose. A pose with another number of bones, or with no frame, is left alone.
    pub fn pose_over(&self, frames: &[f32], poses: &mut [Pose]) {
        let fits = |pose: &Pose| pose.len() == self.rig.skeleton().bone_count();
        let block = |player: &mut Player<'_>, (poses, frames): (&mut [Pose], &[f32])| {
            for (pose, &frame) in poses.iter().zip(frames).filter(|(pose, _)| fits(pose)) {
                player.cue(frame.into(), Some(pose));
            }
            let fitting = poses.iter_mut().filter(|pose| fits(pose));
            for (pose, instant) in fitting.zip(player.evaluate(InstructionSet::best())) {
                pose.copy_from_slice(instant.pose());
            }
        };
        let blocks = poses.par_chunks_mut(BLOCK).zip(frames.par_chunks(BLOCK));
        blocks.for_each_init(|| Player::new(self, None), block);
    }

    /// Where one handle is at each of many frames. Only what it depends on is evaluated.
    ///
    /// # Errors
    /// There is no such handle.
    pub fn trail(&self, handle: &str, frames: &[f32]) -> Result<Vec<Vec3>, EditError> {
        let target = self.rig.find_target(handle)?;
        let (component, part) = (
            target.component,
            target.handle_or_own().unwrap_or(target.component.end_handle()).part,
        );
        let index = component.handles().iter().position(|handle| handle.part == part).unwrap_or(0);
        let mut player = Player::new(self, Some(component.id));
        let block = |frames: &[f32]| {
            let block = player.play(frames.iter().map(|&at| at.into()), InstructionSet::best());
            let position = |instant: &mut Evaluation| match instant.contexts.get(&component.id) {
                Some(context) => handle_places(component, context, &instant.values[&component.id])
                    [index]
                    .0
                    .as_vec3(),
                None => instant.scenes.posed.get(component.bones()[0]).position().as_vec3(),
            };
            block.iter_mut().map(position).collect::<Vec<_>>()
        };
        Ok(frames.chunks(BLOCK).flat_map(block).collect())
    }

    pub(crate) fn evaluate_alone(
        &self,
        base: Pose,
        values: BTreeMap<ComponentId, ComponentChannels>,
        only: Option<ComponentId>,
    ) -> Evaluation {
        let order = self.order(&values, only);
        let mut instant = self.instant(base, values, order);
        let keep = only.map_or(Keep::Contexts, Keep::ContextOf);
        evaluate(&self.rig, std::slice::from_mut(&mut instant), InstructionSet::ONE_LANE, keep);
        instant
    }

    fn instant(
        &self,
        base: Pose,
        values: BTreeMap<ComponentId, ComponentChannels>,
        order: Vec<ComponentId>,
    ) -> Evaluation {
        let mut instant = Evaluation::new(&self.rig, base, values, order);
        instant.start_from(self.moved());
        instant
    }

    pub(super) fn moved(&self) -> Option<&Pose> {
        if let BasePose::Fixed { moved, .. } = &self.base { moved.as_ref() } else { None }
    }

    /// Every change to a shot refuses cycles, so the fallback is never needed.
    pub(super) fn order(
        &self,
        values: &BTreeMap<ComponentId, ComponentChannels>,
        only: Option<ComponentId>,
    ) -> Vec<ComponentId> {
        let wanted = || values.keys().copied().filter(|&id| only.is_none_or(|only| only == id));
        order::order(&self.rig, values, wanted()).unwrap_or_else(|_| wanted().collect())
    }
}
