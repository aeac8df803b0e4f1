//! The list of lines, fills, dots and labels that a host draws over its scene.

use flexor::Vec3;
use flexor::anatomy::Side;
use flexor::glam::Vec2;

use super::Camera;
use crate::Component;

/// What is under the pointer or selected.
pub(super) const HIGHLIGHT: Color = Color::rgb(255, 255, 255);
/// Goes under lines, so that they show on a pale figure.
pub(super) const RIM: Color = Color([12, 14, 20, 130]);

/// Red, green and blue in sRGB, and an alpha that is not multiplied in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

impl Color {
    /// An opaque colour.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self([red, green, blue, 255])
    }

    /// The colour of a component's handles: blue for the character's left, red for its right and
    /// yellow for the middle.
    pub fn of_component(component: &Component) -> Self {
        match component.side() {
            Some(Side::Left) => Self::rgb(84, 190, 255),
            Some(Side::Right) => Self::rgb(255, 116, 128),
            None => Self::rgb(250, 204, 92),
        }
    }

    /// Internal: it may change in any release.
    ///
    /// The same colour with this share of its alpha.
    #[doc(hidden)]
    #[must_use]
    pub fn faded(self, share: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, (f32::from(alpha) * share).round() as u8])
    }

    /// The same colour, this many times as bright.
    #[must_use]
    pub(crate) fn shaded(self, brightness: f32) -> Self {
        let [red, green, blue, _] = self.0.map(|part| (f32::from(part) * brightness).round() as u8);
        Self([red, green, blue, self.0[3]])
    }
}

/// One thing to draw. Its points are in the scene, or in pixels after [`DrawList::project`].
/// Widths, radii and offsets are always in pixels.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Primitive<Point = Vec3> {
    /// A line through the points in turn.
    #[non_exhaustive]
    Line {
        /// At least two points. A closed line repeats its first.
        points: Vec<Point>,
        /// Its thickness.
        width: f32,
        /// Its colour.
        color: Color,
    },
    /// A filled polygon that is convex as the camera sees it.
    #[non_exhaustive]
    Fill {
        /// Its corners, in either direction.
        points: Vec<Point>,
        /// Its colour.
        color: Color,
    },
    /// A disc that faces the viewer.
    #[non_exhaustive]
    Dot {
        /// Its middle.
        center: Point,
        /// Half its width.
        radius: f32,
        /// Its colour.
        color: Color,
    },
    /// A short readout.
    #[non_exhaustive]
    Label {
        /// The point that it belongs to.
        at: Point,
        /// From that point to the middle of the text, with Y down.
        offset: Vec2,
        /// What it says.
        text: String,
        /// Its colour.
        color: Color,
    },
}

/// What a host draws over its scene: each primitive over the last, with no depth test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrawList {
    primitives: Vec<Primitive>,
}

impl DrawList {
    /// The primitives in the scene, in drawing order.
    pub fn primitives(&self) -> &[Primitive] {
        &self.primitives
    }

    /// Adds a line through the points.
    pub fn line(&mut self, points: impl IntoIterator<Item = Vec3>, width: f32, color: Color) {
        let points: Vec<Vec3> = points.into_iter().collect();
        if points.len() >= 2 {
            self.primitives.push(Primitive::Line { points, width, color });
        }
    }

    /// Adds a filled convex polygon.
    pub fn fill(&mut self, points: impl IntoIterator<Item = Vec3>, color: Color) {
        let points: Vec<Vec3> = points.into_iter().collect();
        if points.len() >= 3 {
            self.primitives.push(Primitive::Fill { points, color });
        }
    }

    /// Adds a disc.
    pub fn dot(&mut self, center: Vec3, radius: f32, color: Color) {
        self.primitives.push(Primitive::Dot { center, radius, color });
    }

    /// Adds text, `offset` pixels from a point.
    pub fn label(&mut self, at: Vec3, offset: Vec2, text: impl Into<String>, color: Color) {
        self.primitives.push(Primitive::Label { at, offset, text: text.into(), color });
    }

    /// Adds another list, on top.
    pub fn append(&mut self, other: Self) {
        self.primitives.extend(other.primitives);
    }

    /// The primitives in pixels, for a 2D painter. What lies behind the eye is cut away.
    pub fn project(&self, camera: &Camera) -> Vec<Primitive<Vec2>> {
        let mut projected = Vec::with_capacity(self.primitives.len());
        for primitive in &self.primitives {
            match *primitive {
                Primitive::Line { ref points, width, color } => {
                    for points in visible_runs(camera, points) {
                        projected.push(Primitive::Line { points, width, color });
                    }
                }
                Primitive::Fill { ref points, color } => {
                    if let Some(points) = points.iter().map(|&at| camera.project(at)).collect() {
                        projected.push(Primitive::Fill { points, color });
                    }
                }
                Primitive::Dot { center, radius, color } => {
                    if let Some(center) = camera.project(center) {
                        projected.push(Primitive::Dot { center, radius, color });
                    }
                }
                Primitive::Label { at, offset, ref text, color } => {
                    if let Some(at) = camera.project(at) {
                        projected.push(Primitive::Label { at, offset, text: text.clone(), color });
                    }
                }
            }
        }
        projected
    }
}

/// How many pixels a pointer is from a line in the scene. It is infinite if none of the line is seen.
pub(super) fn pixels_from_line(camera: &Camera, points: &[Vec3], pointer: Vec2) -> f32 {
    let from_segment = |ends: &[Vec2]| {
        let along = ends[1] - ends[0];
        let share = (pointer - ends[0]).dot(along) / along.length_squared().max(1e-12);
        pointer.distance(ends[0] + along * share.clamp(0.0, 1.0))
    };
    let runs = visible_runs(camera, points);
    runs.iter().flat_map(|run| run.windows(2)).map(from_segment).fold(f32::INFINITY, f32::min)
}

/// The parts of a line that are ahead of the eye, in pixels.
fn visible_runs(camera: &Camera, points: &[Vec3]) -> Vec<Vec<Vec2>> {
    let mut runs = Vec::new();
    let mut run = Vec::with_capacity(points.len());
    let mut last: Option<Vec3> = None;
    for &point in points {
        let ahead = camera.is_ahead(point);
        if let Some(last) = last.filter(|&last| camera.is_ahead(last) != ahead) {
            // Cut at twice the near plane's depth, so that rounding cannot put the cut behind it.
            let from = camera.depth(last);
            let to = camera.depth(point);
            let share = (2.0 * camera.near() - from) / (to - from);
            run.extend(camera.project(last.lerp(point, share.clamp(0.0, 1.0))));
            if !ahead {
                runs.push(std::mem::take(&mut run));
            }
        }
        run.extend(camera.project(point));
        last = Some(point);
    }
    runs.push(run);
    runs.retain(|run| run.len() >= 2);
    runs
}
