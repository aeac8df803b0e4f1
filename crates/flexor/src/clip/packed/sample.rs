//! Samples a packed clip into one character's pose.

use bytemuck::bytes_of;
use glam::{Quat, Vec3, Vec3A};

use super::PackedClip;
use super::layout::{FramePair, PAGE_BONES, Page};
use crate::blend::kernel::nlerp;
use crate::transform::Property;
use crate::wide::{Job, Lane, Q, V3};
use crate::{Bone, PoseWrite, Transform};

impl PackedClip {
    /// Writes every bone's transform at `time` seconds. Times outside the clip give its first or last
    /// pose, and NaN the first. Bones that the pose lacks are skipped.
    #[inline]
    pub fn sample(&self, time: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        self.blend_into(time, 1.0, pose);
    }

    /// Moves `pose` toward the clip's pose at `time` seconds, as [`blend`](crate::blend) would, with no
    /// second pose. A weight of 0 or NaN costs nothing, and one of 1 or more is [`sample`](Self::sample).
    #[inline]
    pub fn blend_into(&self, time: f32, weight: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        if weight > 0.0 {
            match pose.as_transforms_mut() {
                Some(locals) => self.play(time, weight, 0, locals),
                None => self.play_through_copies(time, weight, pose),
            }
        }
    }

    /// For a pose that is not a slice.
    fn play_through_copies(&self, time: f32, weight: f32, pose: &mut (impl PoseWrite + ?Sized)) {
        let count = pose.bone_count().min(self.skeleton().bone_count());
        let mut locals = [Transform::IDENTITY; PAGE_BONES];
        for first in (0..count).step_by(PAGE_BONES) {
            let locals = &mut locals[..PAGE_BONES.min(count - first)];
            let bones = (first..).map(Bone::new);
            if weight < 1.0 {
                locals
                    .iter_mut()
                    .zip(bones.clone())
                    .for_each(|(local, bone)| *local = pose.local(bone));
            }
            self.play(time, weight, first / PAGE_BONES, locals);
            locals.iter().zip(bones).for_each(|(&local, bone)| pose.set_local(bone, local));
        }
    }

    /// `locals` start with the first bone of a page. Not generic, so that the kernel is compiled once,
    /// in this crate.
    fn play(&self, time: f32, weight: f32, first_page: usize, locals: &mut [Transform]) {
        let frames = &self.frames_at(time);
        let pages =
            self.pages().iter().zip(self.skeleton().rest().chunks(PAGE_BONES)).skip(first_page);
        for ((page, rest), locals) in pages.zip(locals.chunks_mut(PAGE_BONES)) {
            let count = rest.len().min(locals.len());
            let locals = &mut locals[..count];
            if weight < 1.0 {
                self.instructions.run(BlendPageJob { page, frames, rest, locals, weight });
            } else {
                self.instructions.run(SamplePageJob { page, frames, rest, locals });
            }
        }
    }
}

struct SamplePageJob<'a> {
    page: &'a Page,
    frames: &'a FramePair<'a>,
    rest: &'a [Transform],
    locals: &'a mut [Transform],
}

impl Job for SamplePageJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { page, frames, rest, locals } = self;
        for ((local, rest), &rotation) in locals.iter_mut().zip(rest).zip(page.held_rotations()) {
            // A copy of the whole takes fewer stores than one of each field.
            *local = *rest;
            local.rotation = rotation;
        }
        page.decode_rotations::<L>(
            token,
            frames,
            #[inline(always)]
            |place, rotation| {
                if let Some(local) = locals.get_mut(place) {
                    local.rotation = rotation;
                }
            },
        );
        page.decode_vectors(
            frames,
            #[inline(always)]
            |place, property, value| {
                if let Some(local) = locals.get_mut(place) {
                    *vector_mut(local, property) = value.into();
                }
            },
        );
    }
}

struct BlendPageJob<'a> {
    page: &'a Page,
    frames: &'a FramePair<'a>,
    rest: &'a [Transform],
    locals: &'a mut [Transform],
    /// Between 0 and 1, and neither.
    weight: f32,
}

impl Job for BlendPageJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { page, frames, rest, locals, weight } = self;
        let mut rotations = [Quat::from_array([0.0; 4]); PAGE_BONES];
        page.write_rotations::<L>(token, frames, &mut rotations);

        // What has no track goes toward the rest pose. Nearly all of that is there already.
        for (place, (local, rest)) in locals.iter_mut().zip(rest).enumerate() {
            if vectors_differ(local, rest) {
                if page.translated >> place & 1 == 0 {
                    blend_vector(&mut local.translation, rest.translation.into(), weight);
                }
                if page.scaled >> place & 1 == 0 {
                    blend_vector(&mut local.scale, rest.scale.into(), weight);
                }
            }
        }
        page.decode_vectors(
            frames,
            #[inline(always)]
            |place, property, value| {
                if let Some(local) = locals.get_mut(place) {
                    blend_vector(vector_mut(local, property), value, weight);
                }
            },
        );

        let weight = L::splat(token, weight);
        let mut registers = rotations.chunks_exact(L::WIDTH);
        let mut whole = locals.chunks_exact_mut(L::WIDTH);
        for (locals, rotations) in whole.by_ref().zip(registers.by_ref()) {
            blend_register(locals, rotations, weight);
        }
        let remainder = whole.into_remainder();
        if let Some(rotations) = registers.next().filter(|_| !remainder.is_empty()) {
            blend_register(remainder, rotations, weight);
        }
    }
}

/// Blends the rotations of at least one bone, and at most a register's worth.
#[inline(always)]
fn blend_register<L: Lane>(locals: &mut [Transform], rotations: &[Quat], weight: L) {
    let token = weight.token();
    let last = locals.len() - 1;
    let from = Q::from_array(L::from_quads(
        token,
        #[inline(always)]
        |lane| locals[lane.min(last)].rotation.into(),
    ));
    let to = Q::from_array(L::from_quads(
        token,
        #[inline(always)]
        |lane| rotations[lane].into(),
    ));
    let blended = L::to_quads(nlerp(from, to, weight).to_array());
    for lane in (0..L::WIDTH).rev() {
        locals[lane.min(last)].rotation = Quat::from_vec4(blended[lane]);
    }
}

#[inline(always)]
fn blend_vector(vector: &mut Vec3, to: Vec3A, weight: f32) {
    *vector = V3::from(*vector).lerp(to.into(), weight).into();
}

#[inline(always)]
fn vector_mut(local: &mut Transform, property: Property) -> &mut Vec3 {
    if property == Property::Scale { &mut local.scale } else { &mut local.translation }
}

/// Whether a translation or a scale differs. Bytes are quicker to compare than floats.
#[inline(always)]
fn vectors_differ(one: &Transform, other: &Transform) -> bool {
    (bytes_of(&one.translation) != bytes_of(&other.translation))
        | (bytes_of(&one.scale) != bytes_of(&other.scale))
}
