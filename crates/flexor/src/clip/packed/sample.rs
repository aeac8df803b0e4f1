//! Samples a packed clip into one character's pose.

use glam::{Quat, Vec3};

use super::PackedClip;
use super::layout::{FramePair, PAGE_BONES, Page, PageRotations};
use crate::blend::kernel::{blend_rotations, blend_vectors};
use crate::transform::Property;
use crate::wide::{Job, Lane, Q};
use crate::{Bone, PoseWrite, Transform};

impl PackedClip {
    /// Writes every bone's transform at `time` seconds. Times outside the clip give its first or last
    /// pose, and NaN the first. Bones that the pose lacks are skipped.
    pub fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        let frames = self.frames_at(time);
        let mut rotations = [Quat::IDENTITY; PAGE_BONES];
        for (first, page, rest) in self.pages_within(pose.bone_count()) {
            self.decode(page, &frames, &mut rotations, None);
            for (place, (rest, &rotation)) in rest.iter().zip(&rotations).enumerate() {
                pose.set_local(Bone::new(first + place), Transform { rotation, ..*rest });
            }
            page.decode_vectors(&frames, |place, property, value| match property {
                _ if place >= rest.len() => {}
                Property::Scale => pose.set_scale(Bone::new(first + place), value),
                _ => pose.set_translation(Bone::new(first + place), value),
            });
        }
    }

    /// Moves `pose` toward the clip's pose at `time` seconds, as [`blend`](crate::blend) would, with no
    /// second pose. A weight of 0 or NaN costs nothing, and one of 1 or more is [`sample`](Self::sample).
    pub fn blend_into(&self, time: f32, weight: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        if weight >= 1.0 {
            return self.sample(time, pose);
        }
        if weight <= 0.0 || weight.is_nan() {
            return;
        }
        let blended = |from: Vec3, to: Vec3| blend_vectors(from.into(), to.into(), weight).into();
        let frames = self.frames_at(time);
        let mut rotations = [Quat::IDENTITY; PAGE_BONES];
        let mut own_rotations = [Quat::IDENTITY; PAGE_BONES];
        for (first, page, rest) in self.pages_within(pose.bone_count()) {
            for (place, (rest, rotation)) in rest.iter().zip(&mut own_rotations).enumerate() {
                let bone = Bone::new(first + place);
                let own = pose.local(bone);
                *rotation = own.rotation;
                if own.translation != rest.translation && page.translated >> place & 1 == 0 {
                    pose.set_translation(bone, blended(own.translation, rest.translation));
                }
                if own.scale != rest.scale && page.scaled >> place & 1 == 0 {
                    pose.set_scale(bone, blended(own.scale, rest.scale));
                }
            }
            self.decode(
                page,
                &frames,
                &mut rotations,
                Some((&own_rotations[..rest.len()], weight)),
            );
            for (place, &rotation) in rotations[..rest.len()].iter().enumerate() {
                pose.set_rotation(Bone::new(first + place), rotation);
            }
            page.decode_vectors(&frames, |place, property, value| {
                let bone = Bone::new(first + place);
                match property {
                    _ if place >= rest.len() => {}
                    Property::Scale => pose.set_scale(bone, blended(pose.local(bone).scale, value)),
                    _ => pose.set_translation(bone, blended(pose.local(bone).translation, value)),
                }
            });
        }
    }

    /// Each page that a pose has bones in: its first bone's index, its tracks, and those bones at rest.
    #[inline]
    fn pages_within(
        &self,
        bone_count: usize,
    ) -> impl Iterator<Item = (usize, &Page, &[Transform])> {
        let rest = self.skeleton().rest();
        let pages = self.pages().iter().zip(rest[..bone_count.min(rest.len())].chunks(PAGE_BONES));
        pages.enumerate().map(|(index, (page, rest))| (index * PAGE_BONES, page, rest))
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn decode(
        &self,
        page: &Page,
        frames: &FramePair<'_>,
        rotations: &mut PageRotations,
        blend_from: Option<(&[Quat], f32)>,
    ) {
        self.instructions.run(DecodeRotationsJob { page, frames, rotations, blend_from });
    }
}

struct DecodeRotationsJob<'a> {
    page: &'a Page,
    frames: &'a FramePair<'a>,
    rotations: &'a mut PageRotations,
    /// Rotations to blend from, and the weight of the decoded ones.
    blend_from: Option<(&'a [Quat], f32)>,
}

impl Job for DecodeRotationsJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        self.page.decode_rotations::<L>(token, self.frames, self.rotations);
        let Some((own, weight)) = self.blend_from else { return };
        for (own, rotations) in own.chunks(L::WIDTH).zip(self.rotations.chunks_exact_mut(L::WIDTH))
        {
            let from = Q::from_array(L::from_quads(
                token,
                #[inline(always)]
                |lane| own[lane.min(own.len() - 1)].into(),
            ));
            let to = Q::from_array(L::from_quads(
                token,
                #[inline(always)]
                |lane| rotations[lane].into(),
            ));
            let blended =
                L::to_quads(blend_rotations(from, to, L::splat(token, weight)).to_array());
            for (rotation, blended) in rotations.iter_mut().zip(blended) {
                *rotation = Quat::from_vec4(blended);
            }
        }
    }
}
