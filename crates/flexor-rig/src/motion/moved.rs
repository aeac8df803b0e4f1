//! Which bones a clip moves. Exporters key every bone, so having a curve says nothing.

use flexor::{Bone, Clip, Curve, Interpolation, Keyable, ModelPose, Skeleton, Track, Vec3};

/// A bone moves if it rotates by this many radians, or is scaled by this fraction,
const MIN_CHANGE: f32 = 0.005;
/// or if it shifts by this share of the skeleton's size.
const MIN_SHIFT: f32 = 0.001;

/// Internal: it may change in any release.
///
/// The bones whose own transforms change in the course of a clip.
#[doc(hidden)]
pub fn moved_bones(clip: &Clip, skeleton: &Skeleton) -> Vec<Bone> {
    let mut bones: Vec<Bone> =
        first_keys(clip, skeleton).into_iter().map(|(bone, _)| bone).collect();
    bones.dedup();
    bones
}

/// Internal: it may change in any release.
///
/// Whether any of a clip's named curves changes, as a morph's weight does in a clip of a face.
#[doc(hidden)]
pub fn moves_named_curves(clip: &Clip) -> bool {
    let differs = |from: f32, to: f32| (to - from).abs() > MIN_CHANGE;
    clip.named_curves().values().any(|curve| start_if(Some(curve), differs).is_some())
}

/// For each curve that moves its bone, that bone and the time of the curve's first key.
pub(super) fn first_keys(clip: &Clip, skeleton: &Skeleton) -> Vec<(Bone, f32)> {
    let rest = ModelPose::rest(skeleton);
    let size = extent(skeleton.bones().map(|bone| rest.position(bone)));
    let of_track = |track: &Track| {
        let parent = skeleton.parent(track.bone).map(|parent| rest[parent]).unwrap_or_default();
        let starts = [
            start_if(track.translation.as_ref(), |from, to| {
                parent.transform_vector3(to - from).length() > MIN_SHIFT * size
            }),
            // The vector part of a rotation is the sine of half its angle.
            start_if(track.rotation.as_ref(), |from, to| {
                2.0 * (from.inverse() * to).xyz().length() > MIN_CHANGE
            }),
            start_if(track.scale.as_ref(), |from, to| {
                from.distance(to) > MIN_CHANGE * from.length()
            }),
        ];
        let bone = track.bone;
        starts.into_iter().flatten().map(move |time| (bone, time))
    };
    let tracks = clip.tracks().iter().filter(|track| track.bone.index() < skeleton.bone_count());
    tracks.flat_map(of_track).collect()
}

/// The time of a curve's first key, if any later one `differs` from it.
fn start_if<T: Keyable>(curve: Option<&Curve<T>>, differs: impl Fn(T, T) -> bool) -> Option<f32> {
    let curve = curve?;
    let per_key = if curve.interpolation() == Interpolation::Cubic { 3 } else { 1 };
    let mut values = curve.values().iter().skip(per_key / 2).step_by(per_key);
    let first = *values.next()?;
    values.any(|&value| differs(first, value)).then(|| curve.times()[0])
}

/// The longest side of the box round some points.
pub(super) fn extent(points: impl Iterator<Item = Vec3>) -> f32 {
    let grow = |(min, max): (Vec3, Vec3), point| (min.min(point), max.max(point));
    let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), grow);
    (max - min).max_element().max(0.0)
}
