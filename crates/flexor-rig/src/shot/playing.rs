//! A shot's poses at any frames.

pub(super) mod threads;

use flexor::{InstructionSet, Pose, Vec3};

use super::Shot;
use super::player::{BLOCK, ShotPlayer};
use crate::error::EditError;
use crate::evaluate::{EvaluationScope, Posed, handle_places};

impl Shot {
    /// The pose at a frame, with its matrices and handles.
    pub fn evaluate(&self, frame: f32) -> Posed {
        self.channels(frame).posed(&self.base_pose(frame.into()), None)
    }

    /// Only the pose at a frame. It allocates; to play a shot with no allocation, use a
    /// [`ShotSampler`](crate::ShotSampler) and
    /// [`Channels::evaluate_in_place`](crate::Channels::evaluate_in_place).
    pub fn pose(&self, frame: f32) -> Pose {
        let mut player = ShotPlayer::new(self);
        let block = player.play([frame.into()], EvaluationScope::Pose, InstructionSet::ONE_LANE);
        block.frames[0].pose().clone()
    }

    /// The pose at each of many frames, as lanes and across cores: a crowd that plays one shot, each
    /// character at its own frame. Each is the same as [`pose`](Self::pose) gives.
    pub fn poses(&self, frames: &[f32]) -> Vec<Pose> {
        let shares = frames.chunks(threads::share_of(frames.len(), BLOCK)).collect();
        let poses = threads::map(shares, &|frames| self.poses_on_this_thread(frames));
        poses.into_iter().flatten().collect()
    }

    fn poses_on_this_thread(&self, frames: &[f32]) -> Vec<Pose> {
        let mut player = ShotPlayer::new(self);
        let mut poses = Vec::with_capacity(frames.len());
        for frames in frames.chunks(BLOCK) {
            let frames = frames.iter().copied().map(f64::from);
            let block = player.play(frames, EvaluationScope::Pose, InstructionSet::best());
            poses.extend(block.frames.iter().map(|frame| frame.pose().clone()));
        }
        poses
    }

    /// Lays the keys over poses that a game has made, in place of the shot's own base: one frame for
    /// each pose. A pose with another number of bones, or with no frame, is left alone.
    pub fn pose_over(&self, frames: &[f32], poses: &mut [Pose]) {
        let share = threads::share_of(frames.len().min(poses.len()), BLOCK);
        let shares = frames.chunks(share).zip(poses.chunks_mut(share)).collect();
        threads::map(shares, &|(frames, poses)| self.pose_over_on_this_thread(frames, poses));
    }

    fn pose_over_on_this_thread(&self, frames: &[f32], poses: &mut [Pose]) {
        let fits = |pose: &Pose| pose.len() == self.rig().skeleton().bone_count();
        let mut player = ShotPlayer::new(self);
        for (frames, poses) in frames.chunks(BLOCK).zip(poses.chunks_mut(BLOCK)) {
            for (&frame, pose) in frames.iter().zip(&*poses).filter(|(_, pose)| fits(pose)) {
                player.add_frame(frame.into(), Some(pose));
            }
            let block = player.evaluate_block(EvaluationScope::Pose, InstructionSet::best());
            for (pose, frame) in poses.iter_mut().filter(|pose| fits(pose)).zip(block.frames) {
                pose.copy_from_slice(frame.pose());
            }
        }
    }

    /// Where one handle is at each of many frames. Only what it depends on is evaluated.
    ///
    /// # Errors
    /// There is no such handle.
    pub fn trail(&self, handle: &str, frames: &[f32]) -> Result<Vec<Vec3>, EditError> {
        let (component, handle) = self.rig().find_handle(handle)?;
        let index = component.handles().iter().position(|own| own.kind == handle.kind).unwrap_or(0);
        let scope = EvaluationScope::UpTo(component.id);
        let mut player = ShotPlayer::new(self);
        let mut trail = Vec::with_capacity(frames.len());
        for frames in frames.chunks(BLOCK) {
            let frames = frames.iter().copied().map(f64::from);
            let block = player.play(frames, scope, InstructionSet::best());
            for (frame, channels) in block.frames.iter_mut().zip(block.channels) {
                let position = match frame.context(component.id) {
                    Some(context) => {
                        handle_places(component, context, channels.of(component))[index].0
                    }
                    // It is scaled to nothing, so all its handles are at its first bone.
                    None => frame.scenes.posed.get(component.bones()[0]).position(),
                };
                trail.push(position.as_vec3());
            }
        }
        Ok(trail)
    }
}
