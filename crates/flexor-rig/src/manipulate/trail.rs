//! Motion trails.

use std::ops::RangeInclusive;

use flexor::Vec3;

use super::{Color, DrawList};
use crate::{EditError, Shot};

/// The route of one handle through a shot.
#[derive(Clone, Debug, PartialEq)]
pub struct Trail {
    points: Vec<Vec3>,
    /// The indices in `points` of the frames that are keyed.
    keys: Vec<usize>,
    color: Color,
}

impl Trail {
    /// The route of a handle, or of a component's end, over these frames.
    ///
    /// # Errors
    /// The rig has nothing of that name.
    pub fn new(shot: &Shot, name: &str, frames: RangeInclusive<u32>) -> Result<Self, EditError> {
        let target = shot.rig().find_target(name)?;
        let component = target.component;
        let handle = target.handle.unwrap_or(component.end_handle());
        let times: Vec<f32> = frames.clone().map(|frame| frame as f32).collect();
        let keyed = shot.key_marks(component.name()).into_iter().map(|key| key.frame);
        let keys = keyed.filter(|key| frames.contains(key));
        Ok(Self {
            points: shot.trail(handle.path(), &times)?,
            keys: keys.map(|key| (key - frames.start()) as usize).collect(),
            color: Color::of_component(component),
        })
    }

    /// Where the handle is at each frame.
    pub fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// Adds it to a list: a line with a bead at each frame, so that spacing shows speed, and a larger
    /// bead at each key.
    pub fn draw(&self, list: &mut DrawList) {
        const MOST_BEADS: usize = 120;
        // Stroking a line takes far more memory than its points do.
        const MOST_CORNERS: usize = 20_000;
        let stride = self.points.len().div_ceil(MOST_CORNERS).max(1);
        list.line(self.points.iter().step_by(stride).copied(), 2.0, self.color.faded(0.75));
        for &point in self.points.iter().step_by(self.points.len().div_ceil(MOST_BEADS).max(1)) {
            list.dot(point, 1.9, self.color);
        }
        for &point in self.keys.iter().filter_map(|&key| self.points.get(key)) {
            list.dot(point, 4.5, self.color);
            list.dot(point, 2.5, Color::rgb(255, 255, 255));
        }
    }
}
