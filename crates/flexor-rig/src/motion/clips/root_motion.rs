//! Moving a clip's travel onto the root bone or the hips, or taking it out.
//!
//! The bones above the body are its *carriers*. They are posed anew, and whatever hangs from them is
//! then put back where it was in the scene.

use std::fmt;
use std::str::FromStr;

use flexor::anatomy::Role;
use flexor::glam::{DAffine3, DVec3};
use flexor::sort::CompactSort;
use flexor::{Bone, Clip};
use serde::{Deserialize, Serialize};

use super::resample::resampled;
use super::root_path::{RootPath, floor_root};
use crate::motion::curves::scene_at;
use crate::motion::error::MotionError;
use crate::motion::fit::{BodyBones, bones_that_move_skin};
use crate::motion::moved::moved_bones;
use crate::motion::sole::TrackedLeg;
use crate::motion::travel::largest_size;
use crate::scene::{ScenePose, SceneTransform};
use crate::shot::jumps::times_of_jumps;
use crate::{Character, Rig};

/// How many of a clip's poses show where its floor is, and what goes along with the figure.
const SAMPLES: usize = 24;
/// A prop goes along if it travels at least this share of the way that the figure does.
const GOES_ALONG: f64 = 0.5;
/// Shares of the rig's largest component: a floor that is this near to height 0 is there, and a bone
/// that would move less than this keeps its translation.
const SAME_FLOOR: f64 = 0.15;
const ROUNDING: f64 = 1e-7;

/// Which bone has a clip's travel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Travel {
    /// The one that has it now.
    #[default]
    Keep,
    /// The level travel and the heading are on a root bone on the floor.
    Root,
    /// It is all on the hips, and the bones above them rest.
    Hips,
    /// It is taken out, so that the clip plays in place.
    None,
}

impl Travel {
    /// Every choice.
    pub const ALL: [Self; 4] = [Self::Keep, Self::Root, Self::Hips, Self::None];

    /// As files and the command line spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Root => "root",
            Self::Hips => "hips",
            Self::None => "none",
        }
    }
}

impl fmt::Display for Travel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Travel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|one| one.name().eq_ignore_ascii_case(text));
        found.ok_or_else(|| "it must be keep, root, hips or none".to_owned())
    }
}

/// The clip with its travel on another bone, or with none. No joint of the body moves relative to the
/// hips, and only [`Travel::None`] moves any in the scene: to where the figure rests.
///
/// The root follows the hips without their sway. Under a steady walk or run it has one speed and one
/// rate of turn, so it loops as the clip does. A root bone that moves skin is never left behind.
///
/// # Errors
/// [`Travel::Root`] is asked of a rig with no [`floor_root`], or the clip has too many frames.
pub fn move_travel(
    character: &Character,
    rig: &Rig,
    clip: &Clip,
    travel: Travel,
) -> Result<Clip, MotionError> {
    let root = match travel {
        Travel::Keep => return Ok(clip.clone()),
        Travel::Root => Some(floor_root(rig).ok_or(MotionError::NoRoot)?),
        Travel::Hips | Travel::None => None,
    };
    let path = RootPath::of(rig, clip);
    let moves_skin = bones_that_move_skin(character);
    let goes_along = (travel == Travel::None).then(|| going_along(rig, clip, &path));
    let changes = changes_of(character, rig, clip, root, &moves_skin, goes_along.as_deref());
    if changes.is_empty() {
        return Ok(clip.clone());
    }

    let figure = rig.figure();
    let root_height = root.map_or(0.0, |root| match moves_skin[root.index()] {
        true => figure.position(root).dot(figure.up()),
        false => floor_of(rig, clip).unwrap_or(figure.position(root).dot(figure.up())),
    });
    let start = path.at(0.0);
    let in_place =
        SceneTransform { matrix: DAffine3 { translation: path.rest, ..start.matrix }, ..start };
    let slack = ROUNDING * largest_size(rig);
    let holds = holds_of(rig, clip);
    let mut change = |time: f32, old: &mut ScenePose| {
        // Under a body that only jumps from pose to pose, so does the root.
        let held = holds.as_ref().map(|all| all[all.partition_point(|&hold| hold <= time) - 1]);
        let on_path = path.at(held.unwrap_or(time));
        let mut new = old.clone();
        for &(bone, change) in &changes {
            let (position, rotation) = match change {
                Change::Rest => {
                    let rest = rig.skeleton().rest()[bone.index()];
                    let local = &mut new.pose_mut()[bone.index()];
                    local.translation = rest.translation;
                    local.rotation = rest.rotation;
                    continue;
                }
                Change::FollowPath => (
                    on_path.position() + figure.up() * root_height,
                    on_path.rotation * figure.rest(bone).rotation,
                ),
                Change::Stay => (old.get(bone).position(), old.get(bone).rotation),
                Change::LoseTravel => {
                    let placed = in_place * on_path.inverse() * old.get(bone);
                    (placed.position(), placed.rotation)
                }
            };
            new.place(bone, position, rotation, slack);
        }
        new.into_pose()
    };
    let bones: Vec<Bone> = changes.iter().map(|&(bone, _)| bone).collect();
    resampled(rig, clip, &bones, &mut change)
}

/// What becomes of a bone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    /// A carrier keeps still in its parent.
    Rest,
    FollowPath,
    /// It is where it was in the scene.
    Stay,
    /// The same, less the travel.
    LoseTravel,
}

/// The bones that need new tracks, each after its parent. `root` is the one that is to follow the path.
/// With `goes_along`, those bones lose their travel.
fn changes_of(
    character: &Character,
    rig: &Rig,
    clip: &Clip,
    root: Option<Bone>,
    moves_skin: &[bool],
    goes_along: Option<&[bool]>,
) -> Vec<(Bone, Change)> {
    let skeleton = rig.skeleton();
    let body = BodyBones::of(rig);
    let floor_root = floor_root(rig);
    let moved = moved_bones(clip, skeleton);
    let is_carrier = |bone: Bone| {
        let is_pelvis = body.is_near_hips(rig, bone)
            && floor_root.is_none_or(|root| skeleton.is_below(bone, root));
        skeleton.is_below(body.top, bone) && !is_pelvis && !moves_skin[bone.index()]
    };
    // A skinned mesh is placed by its joints, wherever its own node is.
    let only_holds_a_skin = |bone: Bone| {
        skeleton.children(bone).is_empty()
            && !moves_skin[bone.index()]
            && character.meshes.iter().any(|mesh| mesh.bone == bone)
    };

    // What each bone does in the scene, whether by a track of its own or by its parent's.
    let mut effects = vec![Change::Stay; skeleton.bone_count()];
    let mut changes = Vec::new();
    for &bone in skeleton.order() {
        let inherited =
            skeleton.parent(bone).map_or(Change::Stay, |parent| effects[parent.index()]);
        let is_carried = matches!(inherited, Change::Stay | Change::Rest | Change::FollowPath);
        let own = if Some(bone) == root {
            Change::FollowPath
        } else if is_carrier(bone) && is_carried {
            effects[bone.index()] = if moved.contains(&bone) { Change::Rest } else { inherited };
            changes.extend(moved.contains(&bone).then_some((bone, Change::Rest)));
            continue;
        } else if inherited == Change::LoseTravel || goes_along.is_some_and(|all| all[bone.index()])
        {
            Change::LoseTravel
        } else {
            Change::Stay
        };
        effects[bone.index()] = own;
        if own != inherited && !only_holds_a_skin(bone) {
            changes.push((bone, own));
        }
    }
    changes
}

/// For each bone, whether it is part of the figure or travels with it, as a prop may. Scenery does not.
fn going_along(rig: &Rig, clip: &Clip, path: &RootPath) -> Vec<bool> {
    let skeleton = rig.skeleton();
    let anatomy = rig.anatomy();
    let mut goes_along = vec![false; skeleton.bone_count()];
    let parts = rig.components().iter().filter(|part| part.role() != Role::Other);
    let own = parts.flat_map(|part| part.bones()).chain(anatomy.riders.iter().map(|one| &one.bone));
    for &bone in own.chain([&BodyBones::of(rig).top]) {
        // A bone takes along all that is below it, so a marked one needs no second visit.
        if !goes_along[bone.index()] {
            skeleton.subtree(bone).iter().for_each(|below| goes_along[below.index()] = true);
        }
    }
    let farthest = |time: f32| path.at(time).position().distance(path.positions[0]);
    let Some(time) =
        sample_times(clip).max_by(|&one, &other| farthest(one).total_cmp(&farthest(other)))
    else {
        return goes_along;
    };
    let way = path.at(time).position() - path.positions[0];
    let mut start = scene_at(rig, clip, path.from);
    let mut end = scene_at(rig, clip, time);
    for bone in skeleton.bones().filter(|_| way != DVec3::ZERO) {
        let moved = end.get(bone).position() - start.get(bone).position();
        goes_along[bone.index()] |= moved.dot(way) > GOES_ALONG * way.length_squared();
    }
    goes_along
}

fn sample_times(clip: &Clip) -> impl Iterator<Item = f32> {
    (0..=SAMPLES).map(|sample| clip.seconds() * sample as f32 / SAMPLES as f32)
}

/// Height 0, or that of the soles at rest if the clip's feet come nearer to that. It needs legs.
fn floor_of(rig: &Rig, clip: &Clip) -> Option<f64> {
    let legs = TrackedLeg::all(rig);
    let up = rig.figure().up();
    let lowest_at = |time: f32| {
        let mut pose = scene_at(rig, clip, time);
        legs.iter().map(|leg| leg.sole_height(&leg.sample(&mut pose), up)).reduce(f64::min)
    };
    let lowest = sample_times(clip).filter_map(lowest_at).reduce(f64::min)?;
    let at_rest = f64::from(rig.anatomy().floor);
    let is_at_zero =
        at_rest.abs() < SAME_FLOOR * largest_size(rig) || lowest.abs() < (lowest - at_rest).abs();
    Some(if is_at_zero { 0.0 } else { at_rest })
}

/// If the hips keep still between the clip's jumps, the time at which each of those holds starts.
fn holds_of(rig: &Rig, clip: &Clip) -> Option<Vec<f32>> {
    let hips = BodyBones::of(rig).hips;
    let place = |time: f32| scene_at(rig, clip, time).get(hips).position();
    let mut holds: Vec<f32> = [0.0].into_iter().chain(times_of_jumps(clip)).collect();
    holds.retain(|&time| time >= 0.0);
    holds.order_by(f32::total_cmp);
    let ends = holds.iter().copied().skip(1).chain([clip.seconds()]);
    let mut spans = holds.iter().zip(ends);
    let keeps_still = spans.all(|(&from, until)| place(from) == place(from.midpoint(until)));
    (holds.len() > 1 && keeps_still).then_some(holds)
}
