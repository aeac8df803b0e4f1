//! Samples clips into a batch. Characters of one register that play the same clip are sampled
//! together, each at its own time.

use glam::{Quat, Vec3, Vec4};

use super::blend::blend_rows;
use super::{Batch, MemberMut};
use crate::blend::kernel::{blend_rotations, blend_vectors};
use crate::clip::{CurveGroup, KeyInterpolator, curves_within};
use crate::transform::Property;
use crate::wide::{Job, Lane, LaneMask, LaneRow, MAX_WIDTH, PoseRows, Q, RowPart, V3, lanes_of};
use crate::{Bone, Clip, Interpolation, PoseRead, PoseWrite, Transform};

/// Fewer characters than this in a register are sampled one by one, which gives the same bits.
const MIN_LANES: u32 = 3;

impl Batch {
    /// [`Clip::sample`] for each character, given its clip and its time. It is quickest where
    /// neighbours play the same clip.
    #[inline]
    pub fn sample<'a>(&mut self, clips: impl IntoIterator<Item = (&'a Clip, f32)>) {
        let mut playing = PlayingClips::default();
        for (lane, (clip, time)) in (0..self.len()).zip(clips) {
            playing.set(lane, clip, time, 1.0);
        }
        self.play(&playing);
    }

    /// Blends each character toward a clip, given the clip, the time and the weight. What the clip
    /// does not move is blended toward the rest pose, so a fade ends on the clip alone.
    #[inline]
    pub fn blend_clips<'a>(&mut self, clips: impl IntoIterator<Item = (&'a Clip, f32, f32)>) {
        let mut playing = PlayingClips::default();
        for (lane, (clip, time, weight)) in (0..self.len()).zip(clips) {
            if weight > 0.0 {
                playing.set(lane, clip, time, weight.min(1.0));
                playing.moved[lane] = clip.moved();
                playing.resting_lanes |= 1 << lane;
            }
        }
        self.play(&playing);
    }

    /// Not generic, so that the kernel is compiled once, in this crate.
    fn play(&mut self, playing: &PlayingClips<'_>) {
        self.instructions.run(SampleClipsJob {
            count: self.len(),
            bones: &mut self.bones,
            rest: self.skeleton.rest(),
            playing,
        });
    }
}

/// For each character: its clip's curves, the time in seconds, and the blend weight.
#[derive(Default)]
struct PlayingClips<'a> {
    groups: [&'a [CurveGroup]; MAX_WIDTH],
    times: [f32; MAX_WIDTH],
    weights: LaneRow,
    /// The characters that go toward the rest pose in what is not among their `moved`.
    resting_lanes: u16,
    moved: [&'a [(Bone, Property)]; MAX_WIDTH],
}

impl<'a> PlayingClips<'a> {
    #[inline]
    fn set(&mut self, lane: usize, clip: &'a Clip, time: f32, weight: f32) {
        self.groups[lane] = clip.groups();
        self.times[lane] = time;
        self.weights.0[lane] = weight;
    }
}

struct SampleClipsJob<'a> {
    bones: &'a mut PoseRows,
    count: usize,
    rest: &'a [Transform],
    playing: &'a PlayingClips<'a>,
}

impl Job for SampleClipsJob<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lane>(self, token: L::Token) {
        let Self { bones, playing, .. } = self;
        if playing.resting_lanes != 0 {
            rest_unmoved(bones, self.rest, RowPart::<L>::each(token, self.count), playing);
        }
        for part in RowPart::<L>::each(token, self.count) {
            let mut waiting = part.bits(L::mask(token, u64::MAX));
            while let Some(first) = lanes_of(waiting).next() {
                let groups = playing.groups[first];
                let same_clip =
                    lanes_of(waiting).filter(|&lane| std::ptr::eq(playing.groups[lane], groups));
                let lanes = same_clip.fold(0_u16, |bits, lane| bits | 1 << lane);
                waiting &= !lanes;
                for group in groups {
                    if lanes.count_ones() < MIN_LANES || group.interpolation == Interpolation::Cubic
                    {
                        sample_one_by_one(group, bones, lanes, playing);
                    } else {
                        sample_lanes(group, bones, part, lanes, playing);
                    }
                }
            }
        }
    }
}

/// Blends toward the rest pose each property that a character's clip has no curve for.
#[inline(always)]
fn rest_unmoved<L: Lane>(
    bones: &mut PoseRows,
    rest: &[Transform],
    parts: impl Iterator<Item = RowPart<L>> + Clone,
    playing: &PlayingClips<'_>,
) {
    let mut moved = playing.moved;
    for (bone, rest) in bones.bones().zip(rest) {
        let mut unmoved = [playing.resting_lanes; Property::ALL.len()];
        for lane in lanes_of(playing.resting_lanes) {
            while let Some((_, property)) = moved[lane].first().filter(|next| next.0 == bone) {
                unmoved[*property as usize] &= !(1 << lane);
                moved[lane] = &moved[lane][1..];
            }
        }
        let [rotations, translations, scales] = unmoved;
        for part in parts.clone() {
            let weight = part.number(&playing.weights);
            if rotations != 0 {
                let own = part.rotation(bones.rotation(bone));
                let blended = blend_rotations(own, Q::splat(part.token, rest.rotation), weight);
                part.set_rotation(
                    bones.rotation_mut(bone),
                    Q::select(part.mask(rotations), blended, own),
                );
            }
            if !bones.only_rotates(bone) {
                blend_rows(
                    part,
                    bones.translation_mut(bone),
                    rest.translation,
                    weight,
                    translations,
                );
                blend_rows(part, bones.scale_mut(bone), rest.scale, weight, scales);
            }
        }
    }
}

/// Samples a group of step or linear curves for the characters whose bits are in `lanes`.
#[inline(always)]
fn sample_lanes<L: Lane>(
    group: &CurveGroup,
    bones: &mut PoseRows,
    part: RowPart<L>,
    lanes: u16,
    playing: &PlayingClips<'_>,
) {
    // Find each character's two keys, once for all the group's curves.
    let mut from_keys = [0; MAX_WIDTH];
    let mut to_keys = [0; MAX_WIDTH];
    let mut fractions = LaneRow::default();
    let is_animated = group.times.len() > 1;
    for lane in lanes_of(if is_animated { lanes } else { 0 }) {
        let span = group.span_at(playing.times[lane]);
        from_keys[lane % L::WIDTH] = span.key;
        to_keys[lane % L::WIDTH] = span.next;
        fractions.0[lane] = span.fraction;
    }
    let token = part.token;
    let fraction = part.number(&fractions);
    let interpolator = KeyInterpolator::new(fraction);
    let is_on_key = fraction.is(0.0);
    let is_playing = part.mask(lanes);
    let weight = part.number(&playing.weights);
    // Where every lane plays the clip at full weight, the old pose need not be read.
    let overwrites = (is_playing & weight.is(1.0)).all();

    for (curves, is_scale) in [(&group.translations, false), (&group.scales, true)] {
        for &(bone, ref keys) in curves_within(curves, bones.bone_count()) {
            let already_has =
                if is_scale { PoseRows::has_scale } else { PoseRows::has_translation };
            if !is_animated && already_has(bones, bone, keys[0]) {
                continue;
            }
            let mut value = V3::splat(token, keys[0]);
            if is_animated {
                let from = gather_vectors(token, keys, &from_keys);
                let to = gather_vectors(token, keys, &to_keys);
                value = V3::select(is_on_key, from, interpolator.vector(from, to));
            }
            let rows = if is_scale { bones.scale_mut(bone) } else { bones.translation_mut(bone) };
            if !overwrites {
                let old = part.vector(rows);
                value = V3::select(is_playing, blend_vectors(old, value, weight), old);
            }
            part.set_vector(rows, value);
        }
    }
    for &(bone, ref keys) in curves_within(&group.rotations, bones.bone_count()) {
        let mut value = Q::splat(token, keys[0]);
        if is_animated {
            let from = gather_rotations(token, keys, &from_keys);
            let to = gather_rotations(token, keys, &to_keys);
            value = Q::select(is_on_key, from, interpolator.rotation(from, to));
        }
        let rows = bones.rotation_mut(bone);
        if !overwrites {
            let old = part.rotation(rows);
            value = Q::select(is_playing, blend_rotations(old, value, weight), old);
        }
        part.set_rotation(rows, value);
    }
}

/// In each lane, the key that `indices` gives for that lane.
#[inline(always)]
fn gather_vectors<L: Lane>(token: L::Token, keys: &[Vec3], indices: &[usize; MAX_WIDTH]) -> V3<L> {
    let [x, y, z, _] = L::from_quads(
        token,
        #[inline(always)]
        |lane| keys[indices[lane]].extend(0.0),
    );
    V3::new(x, y, z)
}

#[inline(always)]
fn gather_rotations<L: Lane>(token: L::Token, keys: &[Quat], indices: &[usize; MAX_WIDTH]) -> Q<L> {
    Q::from_array(L::from_quads(
        token,
        #[inline(always)]
        |lane| Vec4::from(keys[indices[lane]]),
    ))
}

#[inline(never)]
fn sample_one_by_one(
    group: &CurveGroup,
    bones: &mut PoseRows,
    lanes: u16,
    playing: &PlayingClips<'_>,
) {
    for lane in lanes_of(lanes) {
        let mut pose = MemberMut::new(bones, lane);
        let weight = playing.weights.0[lane];
        if weight < 1.0 {
            group.sample(playing.times[lane], &mut BlendingPose { pose, weight });
        } else {
            group.sample(playing.times[lane], &mut pose);
        }
    }
}

/// A pose that goes only part of the way to whatever is written to it.
struct BlendingPose<'a> {
    pose: MemberMut<'a>,
    weight: f32,
}

impl PoseRead for BlendingPose<'_> {
    fn bone_count(&self) -> usize {
        self.pose.bone_count()
    }

    fn local(&self, bone: Bone) -> Transform {
        self.pose.local(bone)
    }
}

impl PoseWrite for BlendingPose<'_> {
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
