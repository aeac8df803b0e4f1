//! Between a batch's poses and its characters' states.

use glam::Vec4;

use super::lanes::{Numbers, States, gather};
use super::state::{Places, SEEN, SHOWN, When};
use crate::Bone;
use crate::spring::joint::is_stale;
use crate::spring::kernel::Local;
use crate::spring::layout::Layout;
use crate::wide::{Job, Lane, LocalsMut, MAX_WIDTH, Part, PoseRows, Q};

/// Gives a bit for each character whose pose can be used.
pub(super) struct Check<'a> {
    pub(super) layout: &'a Layout,
    pub(super) bones: &'a PoseRows,
    pub(super) count: usize,
}

impl Job for Check<'_> {
    type Output = u16;

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) -> u16 {
        let carried = self.layout.carriers.iter().filter_map(|carrier| carrier.bone);
        let mut unusable = 0;
        for bone in carried.chain(self.layout.slots.iter().map(|slot| slot.bone)) {
            for part in Part::<L>::each(token, self.count) {
                unusable |= part.bits(!local(self.bones, part, bone).is_usable());
            }
        }
        !unusable
    }
}

/// Reads a new frame, and takes the springs' own output back out of it.
pub(super) struct Admit<'a, 'b> {
    pub(super) layout: &'a Layout,
    pub(super) bones: &'a PoseRows,
    pub(super) count: usize,
    pub(super) numbers: &'a mut Numbers<'b>,
    /// A bit for each character that has seen a pose before.
    pub(super) started: u16,
}

impl Job for Admit<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let places = Places::of(self.layout);
        for part in Part::<L>::each(token, self.count) {
            let mut states = States { part, numbers: &mut *self.numbers };
            for (index, carrier) in self.layout.carriers.iter().enumerate() {
                if let Some(bone) = carrier.bone {
                    let now = local(self.bones, part, bone);
                    states.set_local(places.carrier(When::Now, index), &now);
                }
            }
            for (index, slot) in self.layout.slots.iter().enumerate() {
                let (now, at) = (local(self.bones, part, slot.bone), places.joint(index));
                let stale = part.mask(self.started)
                    & is_stale(
                        now.rotation,
                        states.rotation(at + SHOWN),
                        states.rotation(at + SEEN),
                    );
                let before = states.rotation(places.slot(When::Before, index));
                let rotation = Q::select(stale, before, now.rotation);
                states.set_rotation(at + SEEN, now.rotation);
                states.set_local(places.slot(When::Now, index), &Local { rotation, ..now });
            }
        }
    }
}

#[inline(always)]
fn local<L: Lane>(bones: &PoseRows, part: Part<L>, bone: Bone) -> Local<L> {
    let local = bones.local(part, bone);
    Local { translation: local.translation, rotation: local.rotation, scale: local.scale }
}

/// Writes the rotations that are shown.
pub(super) struct Apply<'a> {
    pub(super) layout: &'a Layout,
    pub(super) bones: &'a mut PoseRows,
    pub(super) count: usize,
    pub(super) numbers: [&'a [Vec4]; MAX_WIDTH],
}

impl Job for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let (places, bone_count) = (Places::of(self.layout), self.bones.bone_count());
        let given = super::bits(|lane| !self.numbers[lane].is_empty());
        for part in Part::<L>::each(token, self.count) {
            let mut poses = self.bones.part_mut(part);
            for (index, slot) in self.layout.slots.iter().enumerate() {
                if slot.joint.is_some() && slot.bone.index() < bone_count {
                    let shown = gather(part, &self.numbers, places.joint(index) + SHOWN);
                    poses.set_rotation(slot.bone, part.mask(given), Q::from_array(shown));
                }
            }
        }
    }
}
