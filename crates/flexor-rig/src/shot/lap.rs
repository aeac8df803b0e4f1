//! Playing a loop on past its length, with its travel carried.

use flexor::glam::{DQuat, DVec3};
use flexor::{Bone, Transform, Vec3};

use super::time::KeyTime;
use super::track::{KeyExtent, Tracks};
use crate::rig::{Component, ComponentId};
use crate::rotation::from_euler;
use crate::values::{ComponentChannels, ResolvedSpace};

/// What a looping shot knows beyond the keys that it plays. It is worked out again after each change.
#[derive(Clone, Debug)]
pub(crate) struct ShotLoop {
    /// The keys as they were made. Those that play are these, closed at the seam.
    pub(crate) keyed: Tracks,
    /// Its first and last frames, which differ.
    pub(crate) extent: KeyExtent,
    pub(crate) travel: LapTravel,
}

/// How far things go over the floor in one lap.
#[derive(Clone, Debug, Default)]
pub(crate) struct LapTravel {
    /// What the keys of the root and of the hips add, as offsets.
    pub(crate) of_body: Vec<(ComponentId, Vec3)>,
    /// The offset for any other component that is in `world` space.
    pub(crate) in_world: Vec3,
    /// What the base clip adds to bones' local translations.
    pub(crate) of_base: Vec<(Bone, Vec3)>,
    /// All of it together, in the scene.
    pub(crate) in_scene: Vec3,
    pub(crate) root_lever: Option<RootLever>,
}

/// The root turns about its rest place. In a later lap it must turn about where that lap began, or it
/// would swing the figure on an ever longer lever. Vectors are along the figure's axes, as offsets are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RootLever {
    pub(crate) root: ComponentId,
    /// The root's own frame at rest.
    pub(crate) axes: DQuat,
    /// The root's `orient` on the loop's first frame.
    pub(crate) first_orient: Vec3,
    /// How far one lap takes the figure from the root.
    pub(crate) travel: DVec3,
}

impl RootLever {
    /// The offset that takes back what the root's turn since the first frame does to one lap's travel.
    fn correction(&self, orient: Vec3) -> Vec3 {
        let turned = |orient| self.axes * from_euler(orient) * self.axes.inverse() * self.travel;
        (turned(self.first_orient) - turned(orient)).as_vec3()
    }
}

/// A time in a loop.
#[derive(Clone, Copy)]
pub(super) struct LapTime<'a> {
    /// Within the first lap.
    pub(super) frame: f64,
    /// How many laps came before, and the travel of each. `None` in the first.
    earlier: Option<(f32, &'a LapTravel)>,
}

impl<'a> LapTime<'a> {
    /// A shot that does not loop is always in its first lap.
    #[inline]
    pub(super) fn new(shot_loop: Option<&'a ShotLoop>, frame: f64) -> Self {
        let is_past = |of: &&ShotLoop| frame > of.extent.last.frames() && frame.is_finite();
        let Some(ShotLoop { extent, travel, .. }) = shot_loop.filter(is_past) else {
            return Self { frame, earlier: None };
        };
        let length = extent.last.frames() - extent.first.frames();
        let laps = ((frame - extent.last.frames()) / length).ceil();
        let frame = KeyTime::from_frames(frame - laps * length).min(extent.last).frames();
        Self { frame, earlier: Some((laps as f32, travel)) }
    }

    /// Moves a component's channels on by the earlier laps.
    #[inline]
    pub(super) fn carry(&self, component: &Component, values: &mut ComponentChannels) {
        let Some((laps, travel)) = self.earlier else { return };
        shift_offsets(component, values, travel.of(component, values.space) * laps);
        if let Some(lever) = travel.root_lever.filter(|lever| lever.root == component.id) {
            values.offsets.goal += lever.correction(values.offsets.orient) * laps;
        }
        if let Some(hold) = values.hold.as_mut().filter(|hold| hold.to.is_none()) {
            hold.position += travel.in_scene * laps;
        }
    }

    /// The same for the base pose.
    pub(super) fn carry_base(&self, pose: &mut [Transform]) {
        let Some((laps, travel)) = self.earlier else { return };
        for &(bone, shift) in &travel.of_base {
            pose[bone.index()].translation += shift * laps;
        }
    }
}

impl LapTravel {
    /// What one lap adds to a component's offsets in a space.
    pub(crate) fn of(&self, component: &Component, space: ResolvedSpace) -> Vec3 {
        match self.of_body.iter().find(|(id, _)| *id == component.id) {
            Some(&(_, own)) if space.bone().is_none() => own,
            None if space == ResolvedSpace::World => self.in_world,
            _ => Vec3::ZERO,
        }
    }
}

/// Moves the goal, and the pole if there is one.
pub(crate) fn shift_offsets(component: &Component, values: &mut ComponentChannels, shift: Vec3) {
    values.offsets.goal += shift;
    if component.limb().is_some_and(|limb| !limb.is_chain()) {
        values.offsets.pole += shift;
    }
}
