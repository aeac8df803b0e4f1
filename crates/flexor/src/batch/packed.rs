//! Samples packed clips into a batch. Each character's clip is decoded with its tracks as lanes, and
//! the results are transposed so that the characters are.

use glam::{Quat, Vec3A};

use super::blend::blend_rows;
use super::{Batch, MemberMut};
use crate::blend::kernel::{blend_rotations, blend_vectors};
use crate::clip::packed::{FramePair, PAGE_BONES, Page, PageRotations};
use crate::transform::Property;
use crate::wide::{Job, Lane, LaneMask, LaneRow, MAX_WIDTH, PoseRows, Q, RowPart, lanes_of};
use crate::{Bone, PackedClip, Transform};

/// The most lanes that a register has.
const WIDEST_REGISTER: usize = 8;

impl Batch {
    /// [`PackedClip::sample`] for each character, given its clip and its time. The cost does not
    /// depend on what neighbours play.
    #[inline]
    pub fn sample_packed<'a>(&mut self, clips: impl IntoIterator<Item = (&'a PackedClip, f32)>) {
        self.blend_packed(clips.into_iter().map(|(clip, time)| (clip, time, 1.0)));
    }

    /// [`PackedClip::blend_into`] for each character, given its clip, its time and the weight.
    #[inline]
    pub fn blend_packed<'a>(
        &mut self,
        clips: impl IntoIterator<Item = (&'a PackedClip, f32, f32)>,
    ) {
        let mut given = [None; MAX_WIDTH];
        given[..self.len()].iter_mut().zip(clips).for_each(|(place, clip)| *place = Some(clip));
        self.play_packed(&given);
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn play_packed(&mut self, given: &[Option<(&PackedClip, f32, f32)>; MAX_WIDTH]) {
        let mut playing = PlayingClips::default();
        for (lane, given) in given.iter().enumerate() {
            let Some((clip, time, weight)) = given.filter(|&(_, _, weight)| weight > 0.0) else {
                continue;
            };
            if clip.skeleton().fingerprint() == self.skeleton.fingerprint() {
                playing.lanes |= 1 << lane;
                playing.pages[lane] = clip.pages();
                playing.frames[lane] = clip.frames_at(time);
                playing.weights.0[lane] = weight.min(1.0);
            } else {
                clip.blend_into(time, weight, &mut MemberMut::new(&mut self.bones, lane));
            }
        }
        if playing.lanes != 0 {
            let count = self.len();
            let rest = self.skeleton.rest();
            self.instructions.run(SamplePackedJob {
                bones: &mut self.bones,
                count,
                rest,
                playing: &playing,
            });
        }
    }
}

/// What each character plays. All the clips were packed for the batch's skeleton.
#[derive(Default)]
struct PlayingClips<'a> {
    /// The characters that play anything. The others have a weight of 0.
    lanes: u16,
    pages: [&'a [Page]; MAX_WIDTH],
    frames: [FramePair<'a>; MAX_WIDTH],
    weights: LaneRow,
}

struct SamplePackedJob<'a> {
    bones: &'a mut PoseRows,
    count: usize,
    rest: &'a [Transform],
    playing: &'a PlayingClips<'a>,
}

impl Job for SamplePackedJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(mut self, token: L::Token) {
        let mut decoded = [[Quat::from_array([0.0; 4]); PAGE_BONES]; WIDEST_REGISTER];
        for page in 0..self.rest.len().div_ceil(PAGE_BONES) {
            self.rest_vectors::<L>(token, page);
            self.play_vectors(page);
            for part in RowPart::<L>::each(token, self.count) {
                self.play_rotations(part, page, &mut decoded);
            }
        }
    }
}

impl SamplePackedJob<'_> {
    /// The bones of a page, each with its place in it.
    #[inline(always)]
    fn bones_of(&self, page: usize) -> impl Iterator<Item = (usize, Bone)> + use<> {
        let first = page * PAGE_BONES;
        (0..PAGE_BONES.min(self.rest.len() - first))
            .map(move |place| (place, Bone::new(first + place)))
    }

    /// Blends toward the rest pose each translation and scale that a character's clip has no track for.
    #[inline(always)]
    fn rest_vectors<L: Lane>(&mut self, token: L::Token, page: usize) {
        let playing = self.playing;
        let overwrites = playing.weights.0[..self.count].iter().all(|&weight| weight == 1.0);
        for (place, bone) in self.bones_of(page) {
            if self.bones.only_rotates(bone) {
                continue;
            }
            if overwrites {
                self.bones.restore_translation_and_scale(bone);
                continue;
            }
            let mut translated = 0;
            let mut scaled = 0;
            for lane in lanes_of(playing.lanes) {
                let page = &playing.pages[lane][page];
                translated |= ((page.translated >> place & 1) as u16) << lane;
                scaled |= ((page.scaled >> place & 1) as u16) << lane;
            }
            let rest = &self.rest[bone.index()];
            for part in RowPart::<L>::each(token, self.count) {
                let weight = part.number(&playing.weights);
                blend_rows(
                    part,
                    self.bones.translation_mut(bone),
                    rest.translation,
                    weight,
                    playing.lanes & !translated,
                );
                blend_rows(
                    part,
                    self.bones.scale_mut(bone),
                    rest.scale,
                    weight,
                    playing.lanes & !scaled,
                );
            }
        }
    }

    /// Few bones have such tracks, so they go one character at a time.
    #[inline(always)]
    fn play_vectors(&mut self, page: usize) {
        let playing = self.playing;
        for lane in lanes_of(playing.lanes) {
            playing.pages[lane][page].decode_vectors(
                &playing.frames[lane],
                #[inline(always)]
                |place, property, value| {
                    let bone = Bone::new(page * PAGE_BONES + place);
                    let rows = match property {
                        Property::Scale => self.bones.scale_mut(bone),
                        _ => self.bones.translation_mut(bone),
                    };
                    let own = Vec3A::from_array(LaneRow::get(rows, lane));
                    let blended = blend_vectors(own.into(), value.into(), playing.weights.0[lane]);
                    LaneRow::set(rows, lane, blended.to_array());
                },
            );
        }
    }

    #[inline(always)]
    fn play_rotations<L: Lane>(
        &mut self,
        part: RowPart<L>,
        page: usize,
        decoded: &mut [PageRotations; WIDEST_REGISTER],
    ) {
        let playing = self.playing;
        let is_playing = part.mask(playing.lanes);
        if !is_playing.any() {
            return;
        }
        for lane in lanes_of(part.bits(is_playing)) {
            playing.pages[lane][page].write_rotations::<L>(
                part.token,
                &playing.frames[lane],
                &mut decoded[lane % L::WIDTH],
            );
        }
        let weight = part.number(&playing.weights);
        let overwrites = weight.is(1.0).all();
        for (place, bone) in self.bones_of(page) {
            let mut rotation = Q::from_array(L::from_quads(
                part.token,
                #[inline(always)]
                |lane| decoded[lane][place].into(),
            ));
            let rows = self.bones.rotation_mut(bone);
            if !overwrites {
                let own = part.rotation(rows);
                rotation = Q::select(is_playing, blend_rotations(own, rotation, weight), own);
            }
            part.set_rotation(rows, rotation);
        }
    }
}
