//! What springs remember between frames, and the rules for it.
//!
//! [`SpringRecord`] is the definition: plain data for each bone, which is also what is saved. The
//! states that programs hold are two layouts of it, each arranged for its own kernel. One character's
//! has strands as lanes, and a crowd member's is gathered into one lane of its batch. Both keep a
//! [`SpringClock`], and both convert to a record and back.

use glam::{Affine3A, Quat, Vec3};

use super::description::SpringDescription;
use super::layout::StrandLayout;
use super::schedule::FrameSchedule;
use crate::Transform;
use crate::wide::{Lane, LaneTransform, Q};

/// Whether a state can go on from its last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Continuity {
    /// It has seen no pose.
    #[default]
    New,
    /// The next pose has no connection with the last, as after a teleport.
    Cut,
    /// The next pose follows from the last.
    Running,
}

/// Which springs a state belongs to, and where it is in time. The default belongs to none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SpringClock {
    /// The fingerprint of the layout that the state is sized for.
    fingerprint: u64,
    pub(super) continuity: Continuity,
    /// The time since the last step, as a fraction of a step.
    pub(super) phase: f32,
}

impl SpringClock {
    /// Whether the state was made for these strands. One that was not starts afresh.
    #[inline]
    pub(super) fn fits(&self, layout: &StrandLayout) -> bool {
        self.fingerprint == layout.fingerprint
    }

    /// Whether the state has been stepped with these strands, and so has rotations to show.
    #[inline]
    pub(super) fn has_output(&self, layout: &StrandLayout) -> bool {
        self.fits(layout) && self.continuity != Continuity::New
    }

    /// Makes the next frame restart the tails, from the swings that the bones have.
    #[inline]
    pub(super) fn cut(&mut self) {
        if self.continuity == Continuity::Running {
            self.continuity = Continuity::Cut;
        }
    }

    /// Moves on by a frame, and returns the passes that it takes. If the frame is a cut, the caller
    /// must use the new pose as the last frame's too.
    #[inline]
    pub(super) fn advance(
        &mut self,
        description: &SpringDescription,
        seconds: f32,
    ) -> FrameSchedule {
        let is_cut = self.continuity != Continuity::Running;
        let schedule = FrameSchedule::new(description, seconds, self.phase, is_cut);
        self.continuity = Continuity::Running;
        self.phase = schedule.phase();
        schedule
    }
}

/// All that one character's springs remember.
pub(super) struct SpringRecord {
    pub(super) clock: SpringClock,
    /// The origin of the last step's simulation space, in the world.
    pub(super) origin: Vec3,
    /// In the order of [`StrandLayout::carriers`].
    pub(super) carriers: Vec<CarrierRecord>,
    /// In the order of [`StrandLayout::bones`].
    pub(super) bones: Vec<StrandBoneRecord>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CarrierRecord {
    /// Its local transform in the last frame's pose.
    pub(super) local: Transform,
    /// Its matrix at the last step, in that step's simulation space.
    pub(super) matrix: Affine3A,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StrandBoneRecord {
    /// Its local transform in the last frame's animation, which is what it swings about.
    pub(super) local: Transform,
    /// Its tail after the last step, in that step's simulation space.
    pub(super) tail: Vec3,
    /// Its tail one step earlier, in the same space.
    pub(super) previous_tail: Vec3,
    /// From the animation's rotation to the output, in the parent's space.
    pub(super) swing: Quat,
    /// The local rotation that `apply` writes.
    pub(super) output: Quat,
    /// The local rotation that the last frame's pose held, which may have been an earlier output.
    pub(super) input: Quat,
}

impl SpringRecord {
    /// A state that has seen no pose.
    pub(super) fn new(layout: &StrandLayout) -> Self {
        Self {
            clock: SpringClock { fingerprint: layout.fingerprint, ..SpringClock::default() },
            origin: Vec3::ZERO,
            carriers: vec![CarrierRecord::default(); layout.carriers.len()],
            bones: vec![StrandBoneRecord::default(); layout.bones.len()],
        }
    }
}

/// Whether a pose's transform for a strand's bone can be simulated: its rotation has some length,
/// and every square is finite. A frame with one that cannot is refused whole.
#[inline(always)]
pub(super) fn can_simulate<L: Lane>(local: &LaneTransform<L>) -> L::Mask {
    let rotation_squared = local.rotation.dot(local.rotation);
    let total =
        rotation_squared + local.translation.length_squared() + local.scale.length_squared();
    rotation_squared.above(1e-12) & total.below(f32::MAX)
}

/// What a state remembers of a bone's local rotation on the last frame. The fields are those of
/// [`StrandBoneRecord`].
pub(super) struct LastRotations<L: Lane> {
    pub(super) animated: Q<L>,
    pub(super) input: Q<L>,
    pub(super) output: Q<L>,
}

impl<L: Lane> LastRotations<L> {
    /// The rotation that the bone is to swing about, given the one in the new pose.
    ///
    /// A program may keep one pose from frame to frame, with no clip rewriting this bone. The pose then
    /// holds the springs' own output, and swinging about that would add each swing to the last. So a
    /// rotation that equals the last output, or the last input, means that the animation has not moved.
    #[inline(always)]
    pub(super) fn animated_rotation(&self, given: Q<L>, has_output: L::Mask) -> Q<L> {
        let is_unchanged = are_equal(given, self.output) | are_equal(given, self.input);
        Q::select(has_output & is_unchanged, self.animated, given)
    }
}

#[inline(always)]
fn are_equal<L: Lane>(a: Q<L>, b: Q<L>) -> L::Mask {
    ((a.vector() - b.vector()).length_squared() + (a.w() - b.w()).abs()).below(f32::MIN_POSITIVE)
}

/// A transform as the ten numbers that states store: rotation, translation, scale.
#[inline(always)]
pub(super) fn transform_to_array(local: Transform) -> [f32; 10] {
    let [x, y, z, w] = local.rotation.to_array();
    let Transform { translation, scale, .. } = local;
    [x, y, z, w, translation.x, translation.y, translation.z, scale.x, scale.y, scale.z]
}

/// The inverse of [`transform_to_array`].
pub(super) fn transform_from_array(numbers: [f32; 10]) -> Transform {
    Transform {
        rotation: Quat::from_slice(&numbers),
        translation: Vec3::from_slice(&numbers[4..]),
        scale: Vec3::from_slice(&numbers[7..]),
    }
}
