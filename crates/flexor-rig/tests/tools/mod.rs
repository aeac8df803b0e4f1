//! Fitting, foot locking, checks and ragdolls, which go by a rig's anatomy and never by its names.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod actions;
mod builds;
mod counterparts;
mod fitting;
mod mirrored;
mod real_fits;
mod renamed;
mod sketch;
mod stairs;
mod stored_poses;
mod whole_body;

use flexor::{Clip, Pose, PoseRecorder, Vec3};
use flexor_rig::{Character, Edit, Operation, Rig, RigDescription, Role, Shot, find_rig};

const LAST_FRAME: u32 = 48;

/// A character with a rig.
#[derive(Clone)]
struct RiggedFigure {
    character: Character,
    rig: Rig,
}

impl RiggedFigure {
    fn found(character: Character) -> Self {
        let rig = Rig::new(&character, &find_rig(&character).description).unwrap();
        Self { character, rig }
    }

    fn pair(&self) -> (&Character, &Rig) {
        (&self.character, &self.rig)
    }

    fn described(&self, description: &RigDescription) -> Self {
        let rig = Rig::new(&self.character, description).unwrap();
        Self { character: self.character.clone(), rig }
    }

    /// The same bones on another rest pose, with no skin.
    fn resting_in(&self, pose: &Pose) -> Self {
        let character = Character::new(self.rig.skeleton().with_rest(pose).unwrap());
        let rig = Rig::new(&character, self.rig.description()).unwrap();
        Self { character, rig }
    }

    /// With every segment of every leg this many times as long.
    fn with_legs_scaled(&self, factor: f32) -> Self {
        let mut pose = self.rig.skeleton().rest_pose();
        for leg in self.rig.components().iter().filter(|component| component.has_foot()) {
            for &joint in &leg.bones()[1..] {
                pose[joint].translation *= factor;
            }
        }
        self.resting_in(&pose)
    }

    /// Two steps with every foot, each of which creeps forward while it is down. Every other part
    /// rotates by an angle of its own, so that no two can be mistaken for each other.
    fn creeping_walk(&self) -> Clip {
        let mut shot = Shot::new(self.rig.clone());
        let rest = shot.evaluate(0.0);
        let hips = self.rig.hips().unwrap();
        let legs = || self.rig.components().iter().filter(|component| component.has_foot());
        let stride = self.rig.forward() * 0.4 * legs().next().unwrap().size();
        let mut put = |frame: u32, handle: &str, offset: Vec3| {
            let position = rest.handle(handle).unwrap().position + offset;
            shot.apply(&Edit::new(frame, handle, Operation::MoveTo(position))).unwrap();
        };
        let crouch = -self.rig.up() * 0.2 * stride.length();
        put(0, hips.name(), crouch);
        put(LAST_FRAME, hips.name(), crouch + stride * 2.2);
        for (index, leg) in legs().enumerate() {
            let foot = leg.end_handle().path();
            let delay = 8 * (index as u32 % 2);
            for step in [0, 1] {
                let start = 24 * step + delay + 4;
                let from = stride * 1.1 * step as f32;
                put(start, foot, from + stride * 0.1);
                put(start + 4, foot, from + stride * 0.5 + self.rig.up() * 0.3 * stride.length());
                put(start + 8, foot, from + stride);
            }
        }
        for (index, component) in self.rig.components().iter().enumerate() {
            if component.has_foot() || component.role() == Role::Root {
                continue;
            }
            let handle = component.handles()[0].path();
            shot.apply(&Edit::new(0, component.name(), Operation::Key)).unwrap();
            let rotate = Operation::rotate_by(self.rig.up(), 2.0 + index as f32);
            shot.apply(&Edit::new(LAST_FRAME, handle, rotate)).unwrap();
        }
        let mut recorder = PoseRecorder::new(self.rig.skeleton());
        for pose in poses_of(&shot) {
            recorder.record(&pose);
        }
        recorder.into_clip("walk", shot.fps()).unwrap()
    }

    fn playing(&self, clip: &Clip) -> Shot {
        let mut shot = Shot::new(self.rig.clone());
        shot.set_base(Some(clip.clone()));
        shot
    }
}

fn poses_of(shot: &Shot) -> Vec<Pose> {
    (0..=LAST_FRAME).map(|frame| shot.pose(frame as f32)).collect()
}
