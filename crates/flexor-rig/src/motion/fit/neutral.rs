//! A character standing square with its feet flat, from which its motion is measured, and its floor.
//!
//! Usually that is the stored pose. But many files are stored on a frame of a walk, turned or sunk,
//! and a capture has no skin to show where its soles are. Vectors are in the scene, and constants
//! give lengths in leg lengths.

use std::borrow::Cow;

use flexor::glam::DVec3;
use flexor::{Bone, Clip, Pose};

use super::facing::{forward_in, straight_ahead, yaw_between};
use super::footing::Footing;
use super::grazing::raise_head;
use super::puppet::{Puppet, rotate_by};
use super::squaring::{flatten_feet, is_upright};
use super::standing::{Origin, standing_pose};
use super::surface::Surface;
use crate::motion::body_plan::leg_pairs;
use crate::motion::error::MotionError;
use crate::motion::leg_motion::LegMotion;
use crate::motion::sole::{TrackedLeg, last_bone, rest_floor, rest_scene};
use crate::rotation::exceeds_rounding;
use crate::scene::ScenePose;
use crate::{Character, Rig};

/// How much is read: the frames of a clip that is fitted, and a target's own clips and their frames.
const SOURCE_FRAMES: usize = 400;
const TARGET_CLIPS: usize = 8;
const TARGET_FRAMES: usize = 24;
/// A clip stands on the floor that its skin shows if its feet dip no more than this, or hover this.
const MAX_DIP: f64 = 0.1;
const MAX_HOVER: f64 = 0.03;
/// Two heights within this are one floor.
pub(super) const SAME_FLOOR: f64 = 0.15;
/// Where the soles are a guess, feet that come this near the floor are on it.
const GUESSED_SOLE: f64 = 0.35;
/// Skin that is modelled this far under the soles, such as a shadow or a base, is no part of the body.
const BURIED: f64 = 0.05;

/// A character in its neutral pose.
pub(super) struct NeutralPose<'a> {
    /// The character and its rig, with that as their rest pose.
    pub(super) character: Cow<'a, Character>,
    pub(super) rig: Rig,
    pub(super) puppet: Puppet,
    /// For poses of a puppet.
    pub(super) surface: Surface,
    /// Those of [`leg_pairs`], in that order.
    pub(super) legs: Vec<TrackedLeg>,
    /// The height of the ground under each leg.
    pub(super) floors: Vec<f64>,
    pub(super) origin: Origin,
    /// Whether it stands as a person does.
    pub(super) is_upright: bool,
    /// What a source's feet do in its clip.
    pub(super) footing: Option<Footing>,
}

impl<'a> NeutralPose<'a> {
    /// For the character that is to move. Its own clips, if it has any, show how it stands.
    pub(super) fn of_target(character: &'a Character, rig: &Rig) -> Result<Self, MotionError> {
        let clips = own_clips(character);
        let mut frames: Vec<ScenePose> =
            clips.clone().flat_map(|clip| sampled(rig, clip)).collect();
        let rates = clips.map(|clip| (TARGET_FRAMES - 1) as f32 / clip.seconds());
        let stored = Puppet::new(character, rig, false)?;
        let (mut pose, origin) = standing_pose(character, &stored, &mut frames);
        raise_head(&stored, &mut pose, &mut frames);
        let first_clip = frames.chunks_mut(TARGET_FRAMES).next().unwrap_or_default();
        let forward = straight_ahead(rig, first_clip, origin == Origin::Stored);
        let rest = placed(&stored, pose, origin, forward);
        let mut neutral = Self::new(character, rig, rest, origin, forward)?;
        let floor = neutral.target_floor(frames.chunks_mut(TARGET_FRAMES).zip(rates));
        neutral.floors.fill(floor);
        Ok(neutral)
    }

    /// For a clip's own character, with its pose on each frame.
    pub(super) fn of_source(
        character: &'a Character,
        rig: &Rig,
        poses: &[Pose],
        fps: f32,
    ) -> Result<Self, MotionError> {
        let step = poses.len().div_ceil(SOURCE_FRAMES).max(1);
        let kept = poses.iter().step_by(step);
        let mut frames: Vec<_> =
            kept.map(|pose| ScenePose::new(rig.skeleton(), pose.clone())).collect();
        let stored = Puppet::new(character, rig, false)?;
        let (mut pose, origin) = standing_pose(character, &stored, &mut frames);
        // One clip, such as a howl, may keep the head high throughout, so all of them are asked.
        let mut usual: Vec<_> = own_clips(character).flat_map(|clip| sampled(rig, clip)).collect();
        raise_head(&stored, &mut pose, if usual.is_empty() { &mut frames } else { &mut usual });
        if origin == Origin::Stored && character.meshes.is_empty() {
            flatten_feet(&stored, &mut pose, &mut frames);
        }
        let forward = straight_ahead(rig, &mut frames, origin == Origin::Stored);
        let mut rest = placed(&stored, pose, origin, forward);
        take_constant_size(&stored, poses, &mut rest);
        let mut neutral = Self::new(character, rig, rest, origin, forward)?;
        neutral.footing =
            Footing::new(&neutral.puppet, &neutral.legs, &mut frames, fps / step as f32);
        neutral.floors = neutral.source_floors();
        Ok(neutral)
    }

    fn new(
        character: &'a Character,
        rig: &Rig,
        rest: Pose,
        origin: Origin,
        forward: DVec3,
    ) -> Result<Self, MotionError> {
        let is_as_given = *rest == *character.skeleton.rest() && forward == rig.figure().forward();
        let reposed =
            if is_as_given { None } else { with_rest_pose(character, rig, &rest, forward) };
        let (character, rig) = match reposed {
            Some((character, rig)) => (Cow::Owned(character), rig),
            None => (Cow::Borrowed(character), rig.clone()),
        };
        let puppet = Puppet::new(&character, &rig, false)?;
        let all_legs = TrackedLeg::all(&rig);
        let tracked = |part| all_legs.iter().find(|leg| leg.component.part() == part).cloned();
        let mut legs: Vec<_> = leg_pairs(&rig).concat().into_iter().filter_map(tracked).collect();
        let mut surface = Surface::new(&character, &puppet);
        fit_soles_to_skin(&puppet, &mut surface, &mut legs);
        Ok(Self {
            is_upright: is_upright(&puppet, &mut puppet.rest()),
            floors: vec![0.0; legs.len()],
            footing: None,
            character,
            rig,
            puppet,
            surface,
            legs,
            origin,
        })
    }

    /// Whether it is a source whose clip is a walk or a run.
    pub(super) fn is_gait(&self) -> bool {
        self.footing.as_ref().is_some_and(|footing| footing.is_gait)
    }

    /// The height of the lowest sole in the neutral pose.
    pub(super) fn rest_floor(&self) -> f64 {
        rest_floor(&self.legs, self.rig.figure().up())
    }

    /// The height of the lowest ground under any foot, or 0 with no legs.
    pub(super) fn floor(&self) -> f64 {
        self.floors.iter().copied().reduce(f64::min).unwrap_or(0.0)
    }

    /// The mean length of its legs, or else the figure's size.
    pub(super) fn leg_length(&self) -> f64 {
        let sum: f64 = self.legs.iter().map(|leg| leg.length).sum();
        if self.legs.is_empty() { self.rig.figure().size } else { sum / self.legs.len() as f64 }
    }

    /// A motion with no frames yet, whose legs rest on this floor.
    pub(super) fn leg_motion(&self, fps: f32) -> LegMotion {
        let mut motion = LegMotion::new(&self.rig, fps);
        let rise = self.floor() - self.rest_floor();
        if rise.abs() > MAX_DIP * self.leg_length() {
            for leg in &mut motion.legs {
                leg.rest = leg.rest.with_foot_moved(motion.up * rise);
            }
        }
        motion
    }

    /// Whether the soles were modelled where they are stored, and so say where the floor is.
    fn has_modelled_soles(&self) -> bool {
        self.origin == Origin::Stored && !self.character.meshes.is_empty()
    }

    /// Height 0, unless a skin's soles rest elsewhere and none of its clips stands at 0. `clips` has
    /// the poses of each, and how many of them make a second.
    fn target_floor<'b>(&self, clips: impl Iterator<Item = (&'b mut [ScenePose], f32)>) -> f64 {
        let is_zero = |height: f64| height.abs() < SAME_FLOOR * self.leg_length();
        let soles = self.rest_floor();
        if self.character.meshes.is_empty() || is_zero(soles) {
            return if self.has_modelled_soles() { soles } else { 0.0 };
        }
        let footings =
            clips.filter_map(|(clip, fps)| Footing::new(&self.puppet, &self.legs, clip, fps));
        let grounds: Vec<f64> = footings.filter(|one| one.stands).map(|one| one.ground).collect();
        if grounds.iter().copied().any(is_zero) {
            0.0
        } else if self.has_modelled_soles() {
            soles
        } else {
            let elsewhere = grounds.first().copied().filter(|&ground| !is_zero(ground - soles));
            elsewhere.unwrap_or(if grounds.is_empty() { soles.min(0.0) } else { soles })
        }
    }

    /// The ground that the clip's feet stand on. If they never do, as in a jump or a swim, it is the
    /// one that the character is stored on.
    fn source_floors(&self) -> Vec<f64> {
        let stored = if self.has_modelled_soles() { self.rest_floor() } else { 0.0 };
        let stored_floors = vec![stored; self.legs.len()];
        let Some(footing) = &self.footing else { return stored_floors };
        let length = self.leg_length();
        let above = (footing.ground - stored) / length;
        let is_zero = |height: f64| height.abs() < SAME_FLOOR * length;
        let has_skin = !self.character.meshes.is_empty();
        // A fall starts on the floor, and getting up ends there, wherever the feet go in between.
        let is_at_an_end = |floor: &f64| {
            footing.end_grounds.iter().any(|ground| (ground - floor).abs() < MAX_DIP * length)
        };
        let at_an_end = [stored, 0.0].into_iter().find(is_at_an_end);
        if let Some(floor) = at_an_end.filter(|_| has_skin && !footing.is_gait) {
            return vec![floor; self.legs.len()];
        }
        let is_evident = footing.stands
            || (footing.bears_body
                && (above < 0.0 || (is_zero(footing.ground) && !is_zero(stored))));
        let by_ankles = footing.feet.iter().map(|foot| foot.ground_by_ankle);
        let by_ankles = by_ankles.fold(f64::INFINITY, f64::min);
        let is_on_stored =
            |ground: f64| (-MAX_DIP..MAX_HOVER).contains(&((ground - stored) / length));
        let keeps_stored = if has_skin {
            is_on_stored(footing.ground) || is_on_stored(by_ankles) || !is_evident
        } else {
            above.abs() > GUESSED_SOLE && !is_evident
        };
        if keeps_stored {
            return stored_floors;
        }
        if has_skin {
            let ground = by_ankles.min(footing.ground + MAX_DIP * length).max(footing.ground);
            return vec![ground; self.legs.len()];
        }
        // Each guessed sole is off by its own amount. A foot that is far higher never lands.
        let own_ground = |ground: f64| {
            if ground - by_ankles < GUESSED_SOLE * length { ground } else { by_ankles }
        };
        footing.feet.iter().map(|foot| own_ground(foot.ground_by_ankle)).collect()
    }
}

/// Makes a leg with no foot stand on its skin, which goes on past the point where it ends. Skin that
/// is then far under the soles is left out of the surface.
fn fit_soles_to_skin(puppet: &Puppet, surface: &mut Surface, legs: &mut [TrackedLeg]) {
    let up = puppet.rig.figure().up();
    let mut rest = puppet.rest();
    for leg in &mut *legs {
        let Some(limb) = puppet.limb(leg.component.part()) else { continue };
        let skin = surface.lowest(&mut rest, surface.stump(puppet, limb));
        leg.thicken_sole((leg.sole_height(&leg.rest, up) - skin).clamp(0.0, leg.length));
    }
    if let Some(leg) = legs.first() {
        surface.cut_below(&puppet.rig, rest_floor(legs, up) - BURIED * leg.length);
    }
}

/// Those of a character's clips that are read to see how it stands.
fn own_clips(character: &Character) -> impl Iterator<Item = &Clip> + Clone {
    character.clips.iter().filter(|clip| clip.seconds() > 0.0).take(TARGET_CLIPS)
}

/// Evenly spaced poses of a clip.
fn sampled(rig: &Rig, clip: &Clip) -> Vec<ScenePose> {
    let pose_at = |frame: usize| {
        let mut pose = rig.skeleton().rest_pose();
        clip.sample(clip.seconds() * frame as f32 / (TARGET_FRAMES - 1) as f32, &mut pose);
        ScenePose::new(rig.skeleton(), pose)
    };
    (0..TARGET_FRAMES).map(pose_at).collect()
}

/// The character's pose for a standing one of its puppet, facing `forward`. Its hips are above the
/// stored ones, and its lowest ankle is as high as the stored one.
fn placed(puppet: &Puppet, mut pose: ScenePose, origin: Origin, forward: DVec3) -> Pose {
    let rig = &puppet.rig;
    let up = rig.figure().up();
    let facing = match origin {
        Origin::Stored => rig.figure().forward(),
        _ => forward_in(rig, &mut pose),
    };
    let turn = yaw_between(facing, forward, up);
    if origin != Origin::Stored || exceeds_rounding(turn) {
        rotate_by(&mut pose, puppet.body.top, turn);
        let legs = leg_pairs(rig).concat();
        let lowest_ankle = |pose: &mut ScenePose| {
            let ankles = legs.iter().filter_map(|&leg| puppet.limb(leg)).map(|leg| leg.end());
            ankles.map(|ankle| pose.get(ankle).position().dot(up)).reduce(f64::min).unwrap_or(0.0)
        };
        let mut stored = puppet.rest();
        let shift = puppet.hip_center(&mut stored) - puppet.hip_center(&mut pose);
        let rise = lowest_ankle(&mut stored) - lowest_ankle(&mut pose);
        puppet.move_body(&mut pose, shift.reject_from_normalized(up) + up * rise);
    }
    puppet.character_pose(&mut pose).into_pose()
}

/// A scale of the whole body that lasts all through a clip is the size that the figure has in it.
fn take_constant_size(puppet: &Puppet, poses: &[Pose], rest: &mut Pose) {
    let top = puppet.body.top;
    let Some(first) = poses.first() else { return };
    for bone in puppet.rig.skeleton().ancestors(top).chain([top]) {
        let scale = first[bone].scale;
        let is_same = |other: flexor::Vec3| (other / scale).abs_diff_eq(flexor::Vec3::ONE, 1e-3);
        if !is_same(rest[bone].scale) && poses.iter().all(|pose| is_same(pose[bone].scale)) {
            rest[bone].scale = scale;
        }
    }
}

/// The same character and rig on another rest pose, which the skin follows.
fn with_rest_pose(
    character: &Character,
    rig: &Rig,
    pose: &Pose,
    forward: DVec3,
) -> Option<(Character, Rig)> {
    let mut reposed = Character::new(rig.skeleton().with_rest(pose).ok()?);
    reposed.meshes.clone_from(&character.meshes);
    reposed.skins.clone_from(&character.skins);

    let mut description = rig.description().clone();
    description.forward = Some(forward.as_vec3().into());
    // The rig's skeleton has these changes already, and they must not undo the new pose.
    description.rest.clear();
    // A description's points and directions are in the scene, so they go with their bones.
    let mut before = rest_scene(rig);
    let mut after = ScenePose::new(rig.skeleton(), pose.clone());
    let mut motion_of =
        |bone: Bone| (after.get(bone) * before.get(bone).inverse()).matrix.as_affine3a();
    for (name, fields) in &mut description.components {
        let Some(component) = rig.component(name) else { continue };
        let of_first_bone = motion_of(component.bones()[0]);
        let of_last_bone = motion_of(last_bone(component));
        let points = [&mut fields.tip, &mut fields.heel, &mut fields.toe].into_iter().flatten();
        for point in points.chain(fields.sole.iter_mut().flatten()) {
            *point = of_last_bone.transform_point3((*point).into()).into();
        }
        if let Some(direction) = &mut fields.bends_toward {
            *direction = of_first_bone.transform_vector3((*direction).into()).into();
        }
    }
    let rig = Rig::new(&reposed, &description).ok()?;
    Some((reposed, rig))
}
