//! Dropping a clip's keys, to within a distance.
//!
//! Bones are taken from the root down, and each is measured where its reduced parent has put it. A bone
//! that turns anyway also *corrects*: it turns back by whatever its parent is now out. So a bone's error
//! swings only its *group*, which is the joints below it as far as the next that correct. Beyond those
//! it is a plain shift. A bone may use only a share of the distance, which grows toward the leaves.

mod bone;
mod plan;
mod spans;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use flexor::sort::CompactSort;
use flexor::{Bone, Clip, Interpolation, ModelPose, Skeleton, Track, Vec3};

use self::bone::{BoneReducer, Placed};
use self::plan::Plan;

/// The share of the distance that is used. The rest is for rounding, and for the times between keys.
const USED: f64 = 0.98;
/// A group of more joints than this is stood for by the corners of its box.
const CORNERS: usize = 8;

/// The clip with fewer keys. No joint, nor any point 10 cm from one, strays from its place in the
/// clip by more than `metres`. Splines and named curves are left as they are.
///
/// The keys that stay may change a little, and rotations are rounded to 16 bits where the distance allows.
pub fn reduce_keys(skeleton: &Skeleton, clip: &Clip, metres: f32) -> Clip {
    let mut tracks: BTreeMap<Bone, Track> = BTreeMap::new();
    for track in clip.tracks() {
        let merged = tracks.entry(track.bone).or_insert_with(|| Track::new(track.bone));
        merged.translation = track.translation.clone().or(merged.translation.take());
        merged.rotation = track.rotation.clone().or(merged.rotation.take());
        merged.scale = track.scale.clone().or(merged.scale.take());
    }
    let distance = USED * f64::from(metres);
    let plan = Plan::new(skeleton, &tracks, distance);
    let times = all_times(clip);
    let positions = joint_positions(skeleton, clip, &times);

    // Each bone's place at each time is kept until its children are done.
    let scene = Rc::new(vec![Placed::default(); times.len()]);
    let roots = skeleton.bones().filter(|&bone| skeleton.parent(bone).is_none());
    let mut waiting: Vec<(Bone, Rc<Vec<Placed>>)> =
        roots.map(|root| (root, scene.clone())).collect();
    while let Some((bone, parent)) = waiting.pop() {
        let rest = skeleton.rest()[bone.index()];
        let mut reducer = BoneReducer::new(&times, &parent, tracks.get(&bone), rest);
        if let Some(track) = tracks.get_mut(&bone) {
            let group = plan.group(bone);
            let points =
                positions.chunks(skeleton.bone_count()).flat_map(|all| outline(all, bone, &group));
            reducer.reduce(track, points.collect(), plan.of(bone), distance);
        }
        let placed = Rc::new(reducer.into_placed());
        // The largest branch is taken last, so that few are waiting at any time.
        let mut children = skeleton.children(bone).to_vec();
        children.order_by_key(|&child| std::cmp::Reverse(skeleton.subtree(child).len()));
        waiting.extend(children.into_iter().map(|child| (child, placed.clone())));
    }
    clip.clone().with_tracks(tracks.into_values().collect())
}

/// The times of all keys, in order. A stepped curve strays most just before a key, so those count too.
fn all_times(clip: &Clip) -> Arc<[f32]> {
    let mut seen = BTreeSet::new();
    let mut times = BTreeSet::new();
    for track in clip.tracks() {
        let vectors = track.translation.iter().chain(&track.scale);
        let curves = vectors.map(|curve| (curve.times(), curve.interpolation()));
        let rotation = track.rotation.iter().map(|curve| (curve.times(), curve.interpolation()));
        for (keys, interpolation) in curves.chain(rotation) {
            let is_stepped = interpolation == Interpolation::Step;
            if seen.insert((keys.as_ptr(), is_stepped)) {
                let before = keys[1..].iter().filter(|_| is_stepped).map(|time| time.next_down());
                times.extend(keys.iter().copied().chain(before).map(f32::to_bits));
            }
        }
    }
    let mut times: Vec<f32> = times.into_iter().map(f32::from_bits).collect();
    times.order_by(f32::total_cmp);
    times.into()
}

/// Every joint in the scene, time after time.
fn joint_positions(skeleton: &Skeleton, clip: &Clip, times: &[f32]) -> Vec<Vec3> {
    let mut positions = Vec::with_capacity(times.len() * skeleton.bone_count());
    let mut pose = skeleton.rest_pose();
    let mut model = ModelPose::rest(skeleton);
    for &time in times {
        clip.sample(time, &mut pose);
        model.update(skeleton, &pose);
        positions.extend(skeleton.bones().map(|bone| model.position(bone)));
    }
    positions
}

/// Offsets from a bone's joint, among which is the one of its group that any error displaces most.
fn outline(positions: &[Vec3], bone: Bone, group: &[Bone]) -> Vec<Vec3> {
    let offsets = group.iter().map(|joint| positions[joint.index()] - positions[bone.index()]);
    if group.len() <= CORNERS {
        return offsets.collect();
    }
    let (low, high) =
        offsets.fold((Vec3::ZERO, Vec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
    let corner =
        |bits: usize| Vec3::from_array([0, 1, 2].map(|axis| [low, high][bits >> axis & 1][axis]));
    (0..CORNERS).map(corner).collect()
}
