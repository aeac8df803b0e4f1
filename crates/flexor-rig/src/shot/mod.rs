//! Keys over time, on a rig.

mod bake;
mod between;
mod stored;
pub(crate) mod track;

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Clip, InstructionSet, Pose, Vec3};
use rayon::prelude::*;

pub use bake::{BakeOptions, Baked};
pub use stored::Keys;
use track::{Approach, Track};

use crate::evaluate::{Instant, Keep, evaluate, order};
use crate::posed::handle_places;
use crate::rig::{ComponentId, Rig};
use crate::values::Values;
use crate::{Channels, Ease, EditError, Pivot, Posed};

/// How many frames one thread takes at a time. Every lane width divides it.
const BLOCK: usize = 32;

/// A rig with keys, over the rest pose or a clip.
///
/// [`apply`](Self::apply) changes the keys, and everything else only reads them: any frame can be
/// evaluated alone, in any order, on any thread. Clones share their keys until one is edited, so a
/// stack of them makes an undo history.
#[derive(Clone, Debug)]
pub struct Shot {
    pub(crate) rig: Rig,
    pub(crate) base: BasePose,
    pub(crate) fps: Option<f32>,
    pub(crate) looping: bool,
    pub(crate) tracks: BTreeMap<ComponentId, Arc<Track>>,
}

#[derive(Clone, Debug)]
pub(crate) enum BasePose {
    Rest,
    Clip(Clip),
    /// `moved` is the base as a host has moved it, before any component acts.
    Fixed {
        pose: Pose,
        moved: Option<Pose>,
    },
}

/// A key, as a timeline shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyMark {
    /// Its frame.
    pub frame: u32,
    /// Its timing.
    pub ease: Ease,
    /// Whether it holds the FK channels. Only in a layered limb can this or `ik` be false.
    pub fk: bool,
    /// Whether it holds the IK channels and the settings.
    pub ik: bool,
}

/// A pin, as a timeline shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PinMark {
    /// The frames that it holds.
    pub frames: std::ops::RangeInclusive<u32>,
    /// The part that it holds.
    pub pivot: Pivot,
    /// The bone that it holds on to, if it is not the scene.
    pub to: Option<flexor::Bone>,
}

impl Shot {
    /// The highest frame that can have a key, and the most frames in a bake.
    pub const MAX_FRAME: u32 = 10_000_000;

    /// A shot with no keys, over the rest pose.
    pub fn new(rig: Rig) -> Self {
        Self { rig, base: BasePose::Rest, fps: None, looping: false, tracks: BTreeMap::new() }
    }

    /// The rig.
    pub fn rig(&self) -> &Rig {
        &self.rig
    }

    /// The clip that the keys ride on.
    pub fn base(&self) -> Option<&Clip> {
        if let BasePose::Clip(clip) = &self.base { Some(clip) } else { None }
    }

    /// Puts the keys on a clip, which holds its last pose, or with `None` on the rest pose.
    pub fn set_base(&mut self, clip: Option<Clip>) {
        self.base = clip.map_or(BasePose::Rest, BasePose::Clip);
        self.settle_every_key();
    }

    /// The rate that numbers the frames: the one that was set, else the base clip's own, else 30.
    pub fn fps(&self) -> f32 {
        self.fps.or_else(|| self.base()?.frame_rate()).unwrap_or(30.0)
    }

    /// Sets the rate that numbers the frames. Keys stay on their frames.
    ///
    /// # Errors
    /// The rate is not from 0.01 to 10,000.
    pub fn set_fps(&mut self, fps: f32) -> Result<(), EditError> {
        let retimes_base = self.base().is_some() && checked_fps(fps)? != self.fps();
        self.fps = Some(checked_fps(fps)?);
        if retimes_base {
            self.settle_every_key();
        }
        Ok(())
    }

    /// Whether the shot loops; see [`set_looping`](Self::set_looping).
    pub fn is_looping(&self) -> bool {
        self.looping
    }

    /// The last key's frame, if there is a key.
    pub fn last_key(&self) -> Option<u32> {
        self.extent().map(|(_, last)| last)
    }

    /// Until the last key or the end of the base clip, whichever is later.
    pub fn seconds(&self) -> f32 {
        let keyed = self.last_key().map_or(0.0, |frame| f64::from(frame) / f64::from(self.fps()));
        self.base().map_or(0.0, Clip::seconds).max(keyed as f32)
    }

    /// The names of the components that have keys.
    pub fn keyed_components(&self) -> impl Iterator<Item = &str> {
        self.tracks.keys().map(|&id| self.rig.get(id).name())
    }

    /// A component's keys, by frame.
    pub fn key_marks(&self, component: &str) -> Vec<KeyMark> {
        let Some((component, track)) =
            self.rig.component(component).and_then(|one| Some((one, self.tracks.get(&one.id)?)))
        else {
            return Vec::new();
        };
        let mark = |frame| {
            let [ik, fk] = [&track.keys, &track.fk_keys]
                .map(|keys| Some(keys[track::index_at(keys, frame).ok()?].ease));
            KeyMark {
                frame,
                ease: ik.or(fk).unwrap_or_default(),
                fk: fk.is_some() || !component.is_layered(),
                ik: ik.is_some(),
            }
        };
        track.frames().into_iter().map(mark).collect()
    }

    /// A component's pins, by frame.
    pub fn pin_marks(&self, component: &str) -> Vec<PinMark> {
        let track =
            self.rig.component(component).and_then(|component| self.tracks.get(&component.id));
        let pins = track.into_iter().flat_map(|track| &track.pins);
        pins.map(|pin| PinMark {
            frames: pin.from..=pin.until,
            pivot: pin.hold.pivot,
            to: pin.hold.to,
        })
        .collect()
    }

    /// The keys sampled into channels. Frames may have fractions.
    pub fn channels(&self, frame: f32) -> Channels {
        Channels::from_values(&self.rig, self.values(f64::from(frame), Approach::Leaving, None))
    }

    /// The pose at a frame, with its matrices and handles.
    pub fn evaluate(&self, frame: f32) -> Posed {
        let frame = f64::from(frame);
        let mut values = self.values(frame, Approach::Leaving, None);
        for component in self.rig.components() {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        Posed::new(&self.rig, self.evaluate_alone(self.base_pose(frame), values, None))
    }

    /// Only the pose at a frame: the cheap way for one character in a game.
    pub fn pose(&self, frame: f32) -> Pose {
        let frame = f64::from(frame);
        let mut instants = self.instants([(frame, self.base_pose(frame))].into_iter(), None);
        evaluate(&self.rig, &mut instants, InstructionSet::ONE_LANE, Keep::PoseOnly);
        instants.pop().map(|instant| instant.posed.into_pose()).unwrap_or_default()
    }

    /// The pose at each of many frames, as lanes and across cores: a crowd that plays one shot, each
    /// character at its own frame. Each is the same as [`pose`](Self::pose) gives.
    pub fn poses(&self, frames: &[f32]) -> Vec<Pose> {
        let frames: Vec<f64> = frames.iter().copied().map(f64::from).collect();
        self.pose_frames(&frames, InstructionSet::best())
            .into_iter()
            .map(|(pose, _)| pose)
            .collect()
    }

    /// Lays the keys over poses that a game has made, in place of the shot's own base: one frame for
    /// each pose. A pose with another number of bones, or with no frame, is left alone.
    pub fn pose_over(&self, frames: &[f32], poses: &mut [Pose]) {
        poses.par_chunks_mut(BLOCK).zip(frames.par_chunks(BLOCK)).for_each(|(poses, frames)| {
            let fits =
                |(pose, _): &(&mut Pose, &f32)| pose.len() == self.rig.skeleton().bone_count();
            let mut fitting: Vec<_> = poses.iter_mut().zip(frames).filter(fits).collect();
            let bases =
                fitting.iter_mut().map(|(pose, frame)| (f64::from(**frame), std::mem::take(*pose)));
            let mut instants = self.instants(bases, None);
            evaluate(&self.rig, &mut instants, InstructionSet::best(), Keep::PoseOnly);
            for ((pose, _), instant) in fitting.into_iter().zip(instants) {
                *pose = instant.posed.into_pose();
            }
        });
    }

    /// Where one handle is at each of many frames. Only what it depends on is evaluated.
    ///
    /// # Errors
    /// There is no such handle.
    pub fn trail(&self, handle: &str, frames: &[f32]) -> Result<Vec<Vec3>, EditError> {
        let target = self.rig.find_target(handle)?;
        let (component, part) = (
            target.component,
            target.handle_or_own().unwrap_or(target.component.end_handle()).part,
        );
        let index = component.handles().iter().position(|handle| handle.part == part).unwrap_or(0);
        let block = |frames: &[f32]| {
            let bases =
                frames.iter().map(|&frame| (f64::from(frame), self.base_pose(f64::from(frame))));
            let mut instants = self.instants(bases, Some(component.id));
            evaluate(
                &self.rig,
                &mut instants,
                InstructionSet::best(),
                Keep::ContextOf(component.id),
            );
            let position = |mut instant: Instant| match instant.contexts.get(&component.id) {
                Some(context) => handle_places(component, context, &instant.values[&component.id])
                    [index]
                    .0
                    .as_vec3(),
                None => instant.posed.get(component.bones()[0]).position().as_vec3(),
            };
            instants.into_iter().map(position).collect::<Vec<_>>()
        };
        Ok(frames.chunks(BLOCK).flat_map(block).collect())
    }

    /// Each frame's pose, with the components whose scale came out sheared.
    fn pose_frames(
        &self,
        frames: &[f64],
        instructions: InstructionSet,
    ) -> Vec<(Pose, Vec<ComponentId>)> {
        let block = |frames: &[f64]| {
            let mut instants =
                self.instants(frames.iter().map(|&frame| (frame, self.base_pose(frame))), None);
            evaluate(&self.rig, &mut instants, instructions, Keep::PoseOnly);
            instants.into_iter().map(|instant| (instant.posed.into_pose(), instant.sheared))
        };
        frames.par_chunks(BLOCK).flat_map_iter(block).collect()
    }

    pub(crate) fn extent(&self) -> Option<(u32, u32)> {
        let extents = self.tracks.values().filter_map(|track| track.extent());
        extents.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))
    }

    pub(crate) fn base_pose(&self, frame: f64) -> Pose {
        match &self.base {
            BasePose::Rest => self.rig.skeleton().rest_pose(),
            BasePose::Fixed { pose, .. } => pose.clone(),
            BasePose::Clip(clip) => {
                let mut pose = self.rig.skeleton().rest_pose();
                clip.sample((frame / f64::from(self.fps())) as f32, &mut pose);
                pose
            }
        }
    }

    /// The channels of every component that can act, and of `also`.
    pub(crate) fn values(
        &self,
        frame: f64,
        approach: Approach,
        also: Option<ComponentId>,
    ) -> BTreeMap<ComponentId, Values> {
        let seam = if self.looping { self.extent() } else { None };
        let sample = |(&id, track): (&ComponentId, &Arc<Track>)| {
            (id, track.sample(&self.rig.get(id).defaults, frame, approach, seam))
        };
        let mut values: BTreeMap<_, _> = self.tracks.iter().map(sample).collect();
        let unkeyed = self
            .rig
            .components()
            .iter()
            .filter(|component| component.acts_unkeyed() && !self.tracks.is_empty());
        for id in unkeyed.map(|component| component.id).chain(also) {
            values.entry(id).or_insert_with(|| self.rig.get(id).defaults.clone());
        }
        values
    }

    /// Instants ready to evaluate: whole, or as far as `only` needs.
    pub(crate) fn instants(
        &self,
        bases: impl Iterator<Item = (f64, Pose)>,
        only: Option<ComponentId>,
    ) -> Vec<Instant> {
        let mut instants: Vec<Instant> = Vec::with_capacity(bases.size_hint().0);
        for (frame, base) in bases {
            let values = self.values(frame, Approach::Leaving, only);
            let order = match instants.last() {
                Some(last) if order::is_same(&last.values, &values) => last.order.clone(),
                _ => self.order(&values, only),
            };
            instants.push(self.instant(base, values, order));
        }
        instants
    }

    pub(crate) fn evaluate_alone(
        &self,
        base: Pose,
        values: BTreeMap<ComponentId, Values>,
        only: Option<ComponentId>,
    ) -> Instant {
        let order = self.order(&values, only);
        let mut instant = self.instant(base, values, order);
        let keep = only.map_or(Keep::Contexts, Keep::ContextOf);
        evaluate(&self.rig, std::slice::from_mut(&mut instant), InstructionSet::ONE_LANE, keep);
        instant
    }

    fn instant(
        &self,
        base: Pose,
        values: BTreeMap<ComponentId, Values>,
        order: Vec<ComponentId>,
    ) -> Instant {
        let mut instant = Instant::new(&self.rig, base, values, order);
        if let BasePose::Fixed { moved: Some(moved), .. } = &self.base {
            instant.posed = crate::scene::Scene::new(self.rig.skeleton(), moved.clone());
        }
        instant
    }

    /// Every change to a shot refuses cycles, so the fallback is never needed.
    fn order(
        &self,
        values: &BTreeMap<ComponentId, Values>,
        only: Option<ComponentId>,
    ) -> Vec<ComponentId> {
        let wanted = || values.keys().copied().filter(|&id| only.is_none_or(|only| only == id));
        order::order(&self.rig, values, wanted()).unwrap_or_else(|_| wanted().collect())
    }
}

fn checked_fps(fps: f32) -> Result<f32, EditError> {
    if (0.01..=10_000.0).contains(&fps) {
        Ok(fps)
    } else {
        Err(EditError::invalid("fps", format!("is {fps}, but runs from 0.01 to 10000")))
    }
}
