//! The rest pose that a shot was made on. Keys are offsets from it, so if the character's file comes
//! to have another, they no longer put the body where they did.

use std::collections::BTreeMap;

use flexor::{ModelPose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::rigging::RiggedCharacter;

/// A bone has moved if it is off by more than this fraction of the figure's size, or this many degrees.
/// Both are well above the rounding of a character that is exported again unchanged.
const MOVE_TOLERANCE: f32 = 5e-4;
const TURN_TOLERANCE: f32 = 0.1;

/// Numbers are stored to the nearest multiple of this, which keeps rounding noise out of a diff.
const PRECISION: f64 = 1e-6;

/// How many bones a warning names.
const NAMED_BONES: usize = 6;

/// By name, each bone of the rig's components in model space: its position, then its rotation as x, y,
/// z, w. It is empty for a shot that does not record its rest pose.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct StoredRest(BTreeMap<String, [f32; 7]>);

/// How far one bone is from where it was.
struct BoneChange<'a> {
    name: &'a str,
    metres: f32,
    degrees: f32,
}

impl StoredRest {
    /// The rest pose with the rig's own changes made, so that it is the same once an export in place
    /// has put those into the file.
    pub(crate) fn of(rigged: &RiggedCharacter) -> Self {
        let skeleton = rigged.rig.skeleton();
        let model = ModelPose::rest(skeleton);
        // Adding 0 turns -0 into 0.
        let rounded =
            |number: f32| ((f64::from(number) / PRECISION).round() * PRECISION) as f32 + 0.0;
        let mut stored = BTreeMap::new();
        for &bone in rigged.rig.components().iter().flat_map(|component| component.bones()) {
            let [x, y, z] = model.position(bone).to_array();
            let turn = model.rotation(bone);
            let numbers = [x, y, z, turn.x, turn.y, turn.z, turn.w];
            if numbers.iter().all(|number| number.is_finite()) {
                stored.insert(skeleton.name(bone).to_owned(), numbers.map(rounded));
            }
        }
        Self(stored)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A warning that says where the character's rest pose is no longer this one, if it is not.
    pub(crate) fn compare(&self, rigged: &RiggedCharacter) -> Option<String> {
        let now = Self::of(rigged);
        let tolerance = (MOVE_TOLERANCE * now.size()).max(4.0 * PRECISION as f32);
        let mut changes = Vec::new();
        for (name, before) in &self.0 {
            let Some(after) = now.0.get(name) else { continue };
            let metres = position(before).distance(position(after));
            let turn = rotation(after) * rotation(before).conjugate();
            let degrees = 2.0 * turn.xyz().length().atan2(turn.w.abs()).to_degrees();
            if metres > tolerance || degrees > TURN_TOLERANCE {
                changes.push(BoneChange { name, metres, degrees });
            }
        }
        let farthest = changes.iter().max_by(|a, b| a.metres.total_cmp(&b.metres))?;
        let places = first_in_each_branch(&changes, rigged);
        let mut named: Vec<_> = places.iter().take(NAMED_BONES).map(|at| at.describe()).collect();
        if places.len() > NAMED_BONES {
            named.push(format!("{} more", places.len() - NAMED_BONES));
        }
        let mut warning = format!(
            "the rest pose of {} has changed since the shot was saved, so the motion may differ: at {}",
            rigged.origin.path().display(),
            named.join(", "),
        );
        if farthest.metres > tolerance {
            warning += &format!("; the farthest off is {}", farthest.describe());
        }
        Some(warning)
    }

    /// The diagonal of the box round the bones.
    fn size(&self) -> f32 {
        let positions = || self.0.values().map(position);
        let corners = positions().reduce(Vec3::min).zip(positions().reduce(Vec3::max));
        corners.map_or(0.0, |(low, high)| low.distance(high))
    }
}

impl BoneChange<'_> {
    fn describe(&self) -> String {
        format!("{:?} ({:.1} cm, {:.1} degrees)", self.name, 100.0 * self.metres, self.degrees)
    }
}

/// The changed bones that have no changed bone above them. The others may only have been carried along.
fn first_in_each_branch<'a>(
    changes: &'a [BoneChange<'a>],
    rigged: &RiggedCharacter,
) -> Vec<&'a BoneChange<'a>> {
    let skeleton = rigged.rig.skeleton();
    let by_name: BTreeMap<_, _> = changes.iter().map(|change| (change.name, change)).collect();
    let mut in_changed_branch = vec![false; skeleton.bone_count()];
    let mut firsts = Vec::new();
    for &bone in skeleton.order() {
        let is_carried = skeleton.parent(bone).is_some_and(|up| in_changed_branch[up.index()]);
        let change = by_name.get(skeleton.name(bone)).copied();
        in_changed_branch[bone.index()] = is_carried || change.is_some();
        firsts.extend(change.filter(|_| !is_carried));
    }
    firsts
}

fn position(numbers: &[f32; 7]) -> Vec3 {
    Vec3::from_slice(&numbers[..3])
}

fn rotation(numbers: &[f32; 7]) -> Quat {
    Quat::from_slice(&numbers[3..])
}
