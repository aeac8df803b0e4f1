//! A figure as VRM's human bones, and its motion as VRM applications pass it from one figure to another.
//!
//! They share *normalised* poses: each bone's rotation from a T-pose that faces +Z, in the scene's
//! axes, and the position of the hips.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Clip, Curve, Interpolation, Skeleton, Track};
use serde_json::Value;

use super::instants::{self, Instant};
use crate::error::Result;
use crate::precise::{ScenePose, pose_at, rotation_of};

/// The hips of a figure that stands on its floor are at least this high, in metres.
const LOWEST_HIPS: f64 = 1e-3;

/// A VRM's or a VRM animation's extension.
pub(crate) const VRM_0: &str = "VRM";
pub(crate) const VRM_1: &str = "VRMC_vrm";
pub(crate) const VRM_ANIMATION: &str = "VRMC_vrm_animation";

pub(crate) fn has_extension(document: &Value, name: &str) -> bool {
    document["extensions"][name].is_object()
}

/// The name of every human bone that an animation may move, each after its parent's, with that name.
/// The eyes are not among them, since they follow the gaze.
pub(super) fn hierarchy() -> Vec<(String, Option<String>)> {
    let mut bones = vec![("hips".to_owned(), None)];
    let mut chain = |from: &str, side: &str, names: &[&str]| {
        let mut parent = from.to_owned();
        for name in names.iter().map(|name| format!("{side}{name}")) {
            bones.push((name.clone(), Some(std::mem::replace(&mut parent, name))));
        }
    };
    chain("hips", "", &["spine", "chest", "upperChest", "neck", "head", "jaw"]);
    for side in ["left", "right"] {
        chain("hips", side, &["UpperLeg", "LowerLeg", "Foot", "Toes"]);
        chain("upperChest", side, &["Shoulder", "UpperArm", "LowerArm", "Hand"]);
        for finger in FINGERS {
            chain(&format!("{side}Hand"), &format!("{side}{finger}"), &finger_joints(finger));
        }
    }
    bones
}

pub(super) const FINGERS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];

pub(super) fn finger_joints(finger: &str) -> [&'static str; 3] {
    match finger {
        "Thumb" => ["Metacarpal", "Proximal", "Distal"],
        _ => ["Proximal", "Intermediate", "Distal"],
    }
}

/// How one human bone lies on a figure that stands. Vectors are in the figure's scene.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    /// The bone that it turns with.
    pub(super) bone: Bone,
    /// Whether it is that bone. Otherwise the figure lacks it, and VRM demands it.
    pub(super) is_own: bool,
    pub(super) position: DVec3,
    /// The rotation that takes it from there to the T-pose.
    pub(super) to_t_pose: DQuat,
}

#[derive(Clone, Debug)]
pub(super) struct HumanBone {
    pub(super) name: String,
    /// An index into [`Humanoid::bones`].
    pub(super) parent: Option<usize>,
    pub(super) bone: Bone,
    pub(super) is_own: bool,
    /// From its parent in the T-pose, in VRM's axes. For the hips it is from the floor.
    pub(super) offset: DVec3,
    /// The rotation in the scene that `bone` has in the T-pose.
    t_rotation: DQuat,
}

#[derive(Clone, Debug)]
pub(crate) struct Humanoid {
    /// The hips, and then each bone after its parent.
    pub(super) bones: Vec<HumanBone>,
    /// From the scene's axes to VRM's, in which the figure faces +Z.
    facing: DQuat,
    floor: f64,
}

/// One instant of a humanoid, in VRM's axes.
pub(super) struct Normalised {
    pub(super) hips: DVec3,
    /// Each bone's, in its parent.
    pub(super) rotations: Vec<DQuat>,
}

impl Humanoid {
    /// `placements` are by name, include the hips, and describe the pose `standing`.
    pub(super) fn new(
        placements: &BTreeMap<String, Placement>,
        standing: &ScenePose,
        facing: DQuat,
        floor: f64,
    ) -> Self {
        let mut bones = Vec::new();
        // For each name, that bone or else the nearest above it.
        let mut nearest: BTreeMap<String, Option<(usize, Placement)>> = BTreeMap::new();
        for (name, parent) in hierarchy() {
            let parent = parent.and_then(|parent| *nearest.get(&parent)?);
            let Some(&placement) = placements.get(&name) else {
                nearest.insert(name, parent);
                continue;
            };
            let Placement { bone, is_own, position, to_t_pose } = placement;
            let offset = match parent {
                Some((_, above)) => facing * above.to_t_pose * (position - above.position),
                None => facing * position - DVec3::Y * floor,
            };
            nearest.insert(name.clone(), Some((bones.len(), placement)));
            let (parent, t_rotation) =
                (parent.map(|above| above.0), to_t_pose * standing.rotation(bone));
            bones.push(HumanBone { name, parent, bone, is_own, offset, t_rotation });
        }
        Self { bones, facing, floor }
    }

    /// A VRM or a VRM animation, whose rest pose is its T-pose. `None` for any other file.
    pub(crate) fn of_vrm(
        document: &Value,
        skeleton: &Skeleton,
        map: &BTreeMap<String, Bone>,
    ) -> Option<Self> {
        let is_current = [VRM_1, VRM_ANIMATION].iter().any(|name| has_extension(document, name));
        if !(is_current || has_extension(document, VRM_0)) || !map.contains_key("hips") {
            return None;
        }
        let rest = ScenePose::new(skeleton, skeleton.rest());
        let placed = |(name, &bone): (&String, &Bone)| {
            let (position, to_t_pose) = (rest.position(bone), DQuat::IDENTITY);
            (name.clone(), Placement { bone, is_own: true, position, to_t_pose })
        };
        // VRM 0.x faces -Z.
        let facing =
            if is_current { DQuat::IDENTITY } else { DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0) };
        Some(Self::new(&map.iter().map(placed).collect(), &rest, facing, 0.0))
    }

    /// A point of the scene in VRM's axes, from the floor.
    pub(super) fn to_vrm(&self, point: DVec3) -> DVec3 {
        self.facing * point - DVec3::Y * self.floor
    }

    pub(super) fn normalised(&self, scene: &ScenePose) -> Normalised {
        let turned = |human: &HumanBone| {
            self.facing * scene.rotation(human.bone) * (self.facing * human.t_rotation).inverse()
        };
        let in_parent = |human: &HumanBone| match human.parent {
            Some(parent) => turned(&self.bones[parent]).inverse() * turned(human),
            None => turned(human),
        };
        let hips = self.to_vrm(scene.position(self.bones[0].bone));
        Normalised { hips, rotations: self.bones.iter().map(in_parent).collect() }
    }

    /// Where a normalised pose puts each bone, in VRM's axes.
    pub(super) fn positions(&self, pose: &Normalised) -> Vec<DVec3> {
        let mut placed: Vec<(DVec3, DQuat)> = Vec::with_capacity(self.bones.len());
        for (human, &rotation) in self.bones.iter().zip(&pose.rotations) {
            placed.push(match human.parent.map(|parent| placed[parent]) {
                Some((origin, axes)) => (origin + axes * human.offset, axes * rotation),
                None => (pose.hips, rotation),
            });
        }
        placed.into_iter().map(|(position, _)| position).collect()
    }
}

/// A VRM animation's tracks on a VRM, as the format defines them. A bone that the VRM lacks hands its
/// rotation to those below it. `None` if either has its hips on the floor, which gives the travel no scale.
pub(crate) fn play(
    clip: &Clip,
    (source_skeleton, source): (&Skeleton, &Humanoid),
    (skeleton, target): (&Skeleton, &Humanoid),
) -> Result<Option<Vec<Track>>> {
    let [from_height, to_height] = [source, target].map(|figure| figure.bones[0].offset.y);
    if from_height.min(to_height) < LOWEST_HIPS {
        return Ok(None);
    }
    let bones = skeleton.bone_count().max(source_skeleton.bone_count());
    let instants = instants::frames_and_keys(clip, bones)?;
    let mut motion = Motion::sample(source, source_skeleton, clip, &instants, |_, _, _| {});
    let rest = ScenePose::new(skeleton, skeleton.rest());
    let mut tracks = Vec::new();
    let own_bone = |human: &HumanBone| {
        target.bones.iter().find(|own| own.name == human.name).map(|own| own.bone)
    };
    for (index, human) in source.bones.iter().enumerate() {
        if let Some(parent) =
            human.parent.filter(|&parent| own_bone(&source.bones[parent]).is_none())
        {
            let (above, own) = motion.rotations.split_at_mut(index);
            own[0].iter_mut().zip(&above[parent]).for_each(|(own, above)| *own = *above * *own);
        }
        let (Some(bone), rotations) = (own_bone(human), &motion.rotations[index]) else { continue };
        let parent = skeleton.parent(bone);
        // From the axes of the bone's parent, at rest, to VRM's.
        let axes = target.facing * parent.map_or(DQuat::IDENTITY, |parent| rest.rotation(parent));
        let at_rest = rotation_of(&skeleton.rest()[bone.index()]);
        let local =
            |turn: &flexor::Quat| (axes.inverse() * turn.as_dquat() * axes * at_rest).as_quat();
        let mut track = Track::new(bone);
        if turns(rotations) {
            track.rotation = Some(motion.curve(rotations.iter().map(local).collect())?);
        }
        let slides = |track: &Track| track.bone == human.bone && track.translation.is_some();
        if human.parent.is_none() && clip.tracks().iter().any(slides) {
            let to_parent = parent.map(|parent| rest.matrices[parent.index()].inverse());
            let local = |hips: &flexor::Vec3| {
                let in_scene = target.facing.inverse() * hips.as_dvec3() * to_height / from_height;
                to_parent.unwrap_or_default().transform_point3(in_scene).as_vec3()
            };
            track.translation = Some(motion.curve(motion.hips.iter().map(local).collect())?);
        }
        tracks.push(track);
    }
    tracks.retain(|track| track.key_times().next().is_some());
    Ok(Some(tracks))
}

/// Whether a bone ever leaves the T-pose by more than rounding.
pub(super) fn turns(rotations: &[flexor::Quat]) -> bool {
    rotations.iter().any(|rotation| rotation.xyz().length() > 1e-6)
}

/// A clip as normalised poses.
pub(super) struct Motion {
    times: Arc<[f32]>,
    pub(super) hips: Vec<flexor::Vec3>,
    /// For each human bone, at each time.
    pub(super) rotations: Vec<Vec<flexor::Quat>>,
}

impl Motion {
    /// `inspect` sees each pose as it is, in the scene, and normalised.
    pub(super) fn sample(
        humanoid: &Humanoid,
        skeleton: &Skeleton,
        clip: &Clip,
        instants: &[Instant],
        mut inspect: impl FnMut(&flexor::Pose, &ScenePose, &Normalised),
    ) -> Self {
        let mut hips = Vec::new();
        let mut rotations = vec![Vec::new(); humanoid.bones.len()];
        for instant in instants {
            let pose = pose_at(skeleton, clip, instant.sampled_at);
            let scene = ScenePose::new(skeleton, &pose);
            let normalised = humanoid.normalised(&scene);
            inspect(&pose, &scene, &normalised);
            hips.push(normalised.hips.as_vec3());
            for (keys, rotation) in rotations.iter_mut().zip(normalised.rotations) {
                keys.push(rotation.as_quat());
            }
        }
        let times = instants.iter().map(|instant| instant.seconds as f32).collect();
        Self { times, hips, rotations }
    }

    /// A curve with a value at each of its times.
    pub(super) fn curve<T: flexor::Keyable>(&self, values: Vec<T>) -> Result<Curve<T>> {
        Ok(Curve::new(Interpolation::Linear, self.times.clone(), values)?)
    }
}
