use glam::{Quat, Vec3, Vec4};

use super::{Batch, MemberMut};
use crate::blend::kernel::{blend_rotations, blend_vectors};
use crate::clip::{Between, Timeline, within};
use crate::wide::{Job, Lane, MAX_WIDTH, Mask, Part, PoseRows, Q, Row, V3, lanes_of};
use crate::{Bone, Clip, Interpolation, PoseRead, PoseWrite, Transform};

/// Fewer characters than this in a register are sampled one by one, which gives the same bits.
const FEWEST_LANES: u32 = 3;

impl Batch {
    /// [`Clip::sample`] for each character, given its clip and its time. It is quickest where
    /// neighbours play the same clip.
    #[inline]
    pub fn sample<'a>(&mut self, clips: impl IntoIterator<Item = (&'a Clip, f32)>) {
        self.blend_clips(clips.into_iter().map(|(clip, time)| (clip, time, 1.0)));
    }

    /// Blends each character toward a clip, given the clip, the time and the weight. What the clip
    /// does not move stays as it is.
    #[inline]
    pub fn blend_clips<'a>(&mut self, clips: impl IntoIterator<Item = (&'a Clip, f32, f32)>) {
        let mut playing = Playing::default();
        for (lane, (clip, time, weight)) in (0..self.len()).zip(clips) {
            playing.timelines[lane] = if weight > 0.0 { clip.timelines() } else { &[] };
            (playing.times[lane], playing.weights.0[lane]) = (time, weight.min(1.0));
        }
        self.play(&playing);
    }

    fn play(&mut self, playing: &Playing<'_>) {
        self.instructions.run(Sample { count: self.len(), bones: &mut self.bones, playing });
    }
}

#[derive(Default)]
struct Playing<'a> {
    timelines: [&'a [Timeline]; MAX_WIDTH],
    times: [f32; MAX_WIDTH],
    weights: Row,
}

struct Sample<'a> {
    bones: &'a mut PoseRows,
    count: usize,
    playing: &'a Playing<'a>,
}

impl Job for Sample<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { bones, playing, .. } = self;
        for part in Part::<L>::each(token, self.count) {
            let mut waiting = part.bits(L::mask(token, u64::MAX));
            while let Some(first) = lanes_of(waiting).next() {
                let timelines = playing.timelines[first];
                let same = lanes_of(waiting)
                    .filter(|&lane| std::ptr::eq(playing.timelines[lane], timelines));
                let lanes = same.fold(0_u16, |bits, lane| bits | 1 << lane);
                waiting &= !lanes;
                for timeline in timelines {
                    if lanes.count_ones() < FEWEST_LANES
                        || timeline.interpolation == Interpolation::Cubic
                    {
                        sample_one_by_one(timeline, bones, lanes, playing);
                    } else {
                        sample_lanes(timeline, bones, part, lanes, playing);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn sample_lanes<L: Lane>(
    timeline: &Timeline,
    bones: &mut PoseRows,
    part: Part<L>,
    lanes: u16,
    playing: &Playing<'_>,
) {
    let (mut from, mut to, mut fractions) = ([0; MAX_WIDTH], [0; MAX_WIDTH], Row::default());
    let moves = timeline.times.len() > 1;
    for lane in lanes_of(if moves { lanes } else { 0 }) {
        let place = timeline.place(playing.times[lane]);
        (from[lane % L::WIDTH], to[lane % L::WIDTH]) = (place.key, place.next);
        fractions.0[lane] = place.fraction;
    }
    let (token, fraction) = (part.token, part.number(&fractions));
    let (between, on_key) = (Between::new(fraction), fraction.is(0.0));
    let (changes, weight) = (part.mask(lanes), part.number(&playing.weights));
    let replaces = (changes & weight.is(1.0)).all();

    for (curves, is_scale) in [(&timeline.translations, false), (&timeline.scales, true)] {
        for &(bone, ref keys) in within(curves, bones.bone_count()) {
            let has_already =
                if is_scale { PoseRows::has_scale } else { PoseRows::has_translation };
            if !moves && has_already(bones, bone, keys[0]) {
                continue;
            }
            let mut value = V3::splat(token, keys[0]);
            if moves {
                let (from, to) = (vectors(token, keys, &from), vectors(token, keys, &to));
                value = V3::select(on_key, from, between.vector(from, to));
            }
            let rows = if is_scale { bones.scale_mut(bone) } else { bones.translation_mut(bone) };
            if !replaces {
                let own = part.vector(rows);
                value = V3::select(changes, blend_vectors(own, value, weight), own);
            }
            part.set_vector(rows, value);
        }
    }
    for &(bone, ref keys) in within(&timeline.rotations, bones.bone_count()) {
        let mut value = Q::splat(token, keys[0]);
        if moves {
            let (from, to) = (rotations(token, keys, &from), rotations(token, keys, &to));
            value = Q::select(on_key, from, between.rotation(from, to));
        }
        let rows = bones.rotation_mut(bone);
        if !replaces {
            let own = part.rotation(rows);
            value = Q::select(changes, blend_rotations(own, value, weight), own);
        }
        part.set_rotation(rows, value);
    }
}

#[inline(always)]
fn vectors<L: Lane>(token: L::Token, keys: &[Vec3], places: &[usize; MAX_WIDTH]) -> V3<L> {
    let [x, y, z, _] = L::from_quads(
        token,
        #[inline(always)]
        |lane| keys[places[lane]].extend(0.0),
    );
    V3::new(x, y, z)
}

#[inline(always)]
fn rotations<L: Lane>(token: L::Token, keys: &[Quat], places: &[usize; MAX_WIDTH]) -> Q<L> {
    Q::from_array(L::from_quads(
        token,
        #[inline(always)]
        |lane| Vec4::from(keys[places[lane]]),
    ))
}

#[inline(never)]
fn sample_one_by_one(timeline: &Timeline, bones: &mut PoseRows, lanes: u16, playing: &Playing<'_>) {
    for lane in lanes_of(lanes) {
        let (mut pose, weight) = (MemberMut::new(bones, lane), playing.weights.0[lane]);
        if weight < 1.0 {
            timeline.sample(playing.times[lane], &mut Blending { pose, weight });
        } else {
            timeline.sample(playing.times[lane], &mut pose);
        }
    }
}

/// A pose that goes only part of the way to whatever is written to it.
struct Blending<'a> {
    pose: MemberMut<'a>,
    weight: f32,
}

impl PoseRead for Blending<'_> {
    fn bone_count(&self) -> usize {
        self.pose.bone_count()
    }

    fn local(&self, bone: Bone) -> Transform {
        self.pose.local(bone)
    }
}

impl PoseWrite for Blending<'_> {
    fn set_translation(&mut self, bone: Bone, to: Vec3) {
        let blended = blend_vectors(self.local(bone).translation.into(), to.into(), self.weight);
        self.pose.set_translation(bone, blended.into());
    }

    fn set_rotation(&mut self, bone: Bone, to: Quat) {
        let blended = blend_rotations(self.local(bone).rotation.into(), to.into(), self.weight);
        self.pose.set_rotation(bone, blended.into());
    }

    fn set_scale(&mut self, bone: Bone, to: Vec3) {
        let blended = blend_vectors(self.local(bone).scale.into(), to.into(), self.weight);
        self.pose.set_scale(bone, blended.into());
    }
}
