//! Copies a batch's local poses out, to a slice of transforms for each character.

use glam::Quat;

use super::Batch;
use crate::wide::{Job, Lane, MAX_WIDTH, RowPart};
use crate::{Bone, Transform};

/// Where each character's transforms go. The slice is empty for a character that wants none.
type PoseOutputs<'a> = [&'a mut [Transform]; MAX_WIDTH];

impl Batch {
    /// Copies each character's pose into a slice, such as a [`Pose`](crate::Pose)'s. It is several times
    /// quicker than reading them one by one. Bones that a slice has no room for are left out.
    #[inline]
    pub fn write_poses<'a>(&self, poses: impl IntoIterator<Item = &'a mut [Transform]>) {
        let mut outputs = PoseOutputs::default();
        outputs[..self.len()].iter_mut().zip(poses).for_each(|(output, given)| *output = given);
        self.fill_poses(&mut outputs);
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn fill_poses(&self, outputs: &mut PoseOutputs<'_>) {
        self.instructions.run(WritePosesJob { batch: self, outputs });
    }
}

struct WritePosesJob<'a, 'b> {
    batch: &'a Batch,
    outputs: &'a mut PoseOutputs<'b>,
}

impl Job for WritePosesJob<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { batch, outputs } = self;
        let rest = batch.skeleton().rest();
        for part in RowPart::<L>::each(token, batch.len()) {
            let outputs = &mut outputs[part.first()..][..L::WIDTH];
            // Most translations and scales are at rest, and one copy gives all of those.
            for output in outputs.iter_mut() {
                let count = output.len().min(rest.len());
                output[..count].copy_from_slice(&rest[..count]);
            }
            for index in 0..rest.len() {
                let bone = Bone::new(index);
                let rotations = L::to_quads(part.rotation(batch.bones.rotation(bone)).to_array());
                for lane in 0..L::WIDTH {
                    if let Some(local) = outputs[lane].get_mut(index) {
                        local.rotation = Quat::from_vec4(rotations[lane]);
                    }
                }
                if batch.bones.only_rotates(bone) {
                    continue;
                }
                for (lane, output) in (part.first()..).zip(outputs.iter_mut()) {
                    if let Some(local) = output.get_mut(index) {
                        *local = batch.bones.get(bone, lane);
                    }
                }
            }
        }
    }
}
