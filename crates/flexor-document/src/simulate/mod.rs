//! The steps of a bake that have a history: the ragdoll, and then the springs on top of it.

mod fall;
mod springs;

use std::sync::Arc;

use flexor::ragdoll::{Profile, RagdollDescription};
use flexor::spring::Springs;
use flexor::{Clip, Curve, Interpolation, ModelPose, Pose, Skeleton, Track, Vec3};
use flexor_rig::{Character, fit_ragdoll};

pub use self::springs::LiveSprings;
use crate::{Baked, Document, Error};

const OVERRIDDEN: &str = "the output still has its spring bones, and a viewer that simulates them will \
                          override the baked motion";

impl Document {
    /// Internal: it may change in any release.
    ///
    /// What someone who exports the bake should know, beyond the bake's own warnings.
    #[doc(hidden)]
    pub fn export_warnings(&self) -> Vec<String> {
        self.bake_settings().springs.then(|| OVERRIDDEN.to_owned()).into_iter().collect()
    }

    /// The character's spring bones.
    ///
    /// # Errors
    /// It has none, or they are broken.
    pub fn springs(&self) -> Result<Springs, Error> {
        self.asset().check_springs()?;
        let character = self.character();
        if character.springs.is_empty() {
            return Err(self.blame("has no spring bones to simulate (VRMC_springBone or VRM 0.x)"));
        }
        Springs::new(&character.skeleton, character.springs.clone())
            .map_err(|error| self.blame(error))
    }

    /// Internal: it may change in any release.
    ///
    /// Whether [`ragdoll`](Self::ragdoll) is the file's own. Bodies with no joint, such as a capsule
    /// round a whole avatar, count only where no ragdoll can be fitted.
    #[doc(hidden)]
    pub fn has_own_ragdoll(&self) -> bool {
        let usable = |own: &RagdollDescription| {
            own.mass() > 0.0 && (!own.joints.is_empty() || self.fitted().is_err())
        };
        self.character().ragdoll.as_ref().is_some_and(usable)
    }

    /// The file's own ragdoll, or else one fitted to the rig and the skin.
    ///
    /// # Errors
    /// The file's physics are broken, or it has none and is no biped or quadruped.
    pub fn ragdoll(&self) -> Result<Profile, Error> {
        self.asset().check_ragdoll()?;
        let own = self.character().ragdoll.clone().filter(|_| self.has_own_ragdoll());
        let profile = own
            .map_or_else(|| self.fitted(), Ok)
            .and_then(|ragdoll| Profile::new(&self.character().skeleton, ragdoll));
        profile.map_err(|error| self.blame(error))
    }

    fn fitted(&self) -> Result<RagdollDescription, flexor::Error> {
        fit_ragdoll(self.character(), self.rig().description())
    }

    /// Runs whatever simulations the settings ask for over a clip that the shot gave.
    pub(crate) fn simulate(&self, baked: &mut Baked) -> Result<(), Error> {
        let settings = self.bake_settings();
        if !settings.simulates() {
            return Ok(());
        }
        let springs = settings.springs.then(|| self.springs()).transpose()?;
        let mut frames = Frames::of(&self.character().skeleton, baked);
        let mut floor = None;
        if let Some(from) = settings.ragdoll_from {
            let profile = self.ragdoll()?;
            let height = *floor.insert(lowest_point(self.character(), &profile));
            let warnings = fall::simulate(&profile, &mut frames, from, height);
            baked.warnings.extend(warnings.map_err(|error| self.blame(error))?);
        }
        if let Some(springs) = springs {
            let looping = floor.is_none()
                && (self.shot().is_looping()
                    || (self.shot().base().is_some() && springs::ends_meet(&springs, &frames)));
            let weather = springs::Surroundings {
                wind: settings.wind.map_or(Vec3::ZERO, Vec3::from),
                floor,
                looping,
            };
            springs::simulate(&springs, &mut frames, weather).map_err(|error| self.blame(error))?;
        }
        baked.clip = frames
            .into_clip(&self.character().skeleton, &baked.clip)
            .map_err(|error| self.blame(error))?;
        Ok(())
    }
}

/// The height of the rest pose's lowest vertex, or with no mesh that of the ragdoll's lowest point.
fn lowest_point(character: &Character, profile: &Profile) -> f32 {
    let rest = ModelPose::rest(&character.skeleton);
    let figure =
        character.meshes.iter().filter(|mesh| mesh.skin.is_some() || character.skins.is_empty());
    let vertices =
        figure.flat_map(|mesh| character.posed_positions(mesh, &rest)).map(|vertex| vertex.y);
    let shapes = profile
        .bodies()
        .iter()
        .flat_map(|body| &body.shapes)
        .map(|shape| -shape.reach(Vec3::NEG_Y));
    vertices.reduce(f32::min).or_else(|| shapes.reduce(f32::min)).unwrap_or(0.0)
}

/// A baked clip as a pose for each frame. There is at least one.
struct Frames {
    poses: Vec<Pose>,
    times: Arc<[f32]>,
}

impl Frames {
    fn of(skeleton: &Skeleton, baked: &Baked) -> Self {
        let time = |frame: usize| (frame as f64 / f64::from(baked.fps)) as f32;
        let times: Arc<[f32]> = (0..baked.frames.max(1)).map(time).collect();
        let pose = |&time: &f32| {
            let mut pose = skeleton.rest_pose();
            baked.clip.sample(time, &mut pose);
            pose
        };
        Self { poses: times.iter().map(pose).collect(), times }
    }

    fn seconds(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// The pose at any time, held at both ends.
    fn at(&self, time: f32) -> Pose {
        let next = self.times.partition_point(|&key| key <= time);
        let mut pose = self.poses[next.saturating_sub(1)].clone();
        if (1..self.times.len()).contains(&next) {
            let (from, to) = (self.times[next - 1], self.times[next]);
            flexor::blend(&mut pose, &self.poses[next], (time - from) / (to - from));
        }
        pose
    }

    /// Keys every property that `source` keyed or that leaves the rest pose.
    fn into_clip(self, skeleton: &Skeleton, source: &Clip) -> Result<Clip, flexor::Error> {
        let mut tracks: Vec<Track> = skeleton.bones().map(Track::new).collect();
        source.tracks().iter().for_each(|track| tracks[track.bone.index()] = track.clone());
        for (track, rest) in tracks.iter_mut().zip(skeleton.rest()) {
            let bone = track.bone;
            let locals = || self.poses.iter().map(|pose| pose[bone]);
            if track.translation.is_some()
                || locals().any(|local| local.translation != rest.translation)
            {
                track.translation = Some(self.curve(locals().map(|local| local.translation))?);
            }
            if track.rotation.is_some() || locals().any(|local| local.rotation != rest.rotation) {
                // Each key takes the sign nearest to the last, for readers that do not choose the short way.
                let same_side = |last: &mut flexor::Quat, local: flexor::Transform| {
                    *last = if last.dot(local.rotation) < 0.0 {
                        -local.rotation
                    } else {
                        local.rotation
                    };
                    Some(*last)
                };
                track.rotation = Some(self.curve(locals().scan(rest.rotation, same_side))?);
            }
            if track.scale.is_some() {
                track.scale = Some(self.curve(locals().map(|local| local.scale))?);
            }
        }
        tracks.retain(|track| track.key_times().next().is_some());
        let clip = Clip::new(source.name(), tracks).lasting(source.seconds());
        Ok(clip.with_frame_rate(source.frame_rate().unwrap_or(f32::NAN)))
    }

    fn curve<T: flexor::Keyable>(
        &self,
        values: impl Iterator<Item = T>,
    ) -> Result<Curve<T>, flexor::Error> {
        Curve::new(Interpolation::Linear, self.times.clone(), values.collect())
    }
}

/// From 0 at 0 to 1 at 1, level at both.
fn ease(fraction: f32) -> f32 {
    flexor::wide::Lane::smoothstep(fraction)
}
