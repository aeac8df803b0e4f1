//! Where the parts of a manipulator are. Drawing, picking and dragging all read this one layout, so
//! what is drawn is what acts.

use std::f32::consts::TAU;

use flexor::glam::Vec2;
use flexor::{Quat, Vec3};

use super::Camera;
use super::draw::pixels_from_line;
use crate::{Handle, PosedHandle};

/// The shortest that an arrow is drawn.
const MIN_ARROW_PIXELS: f32 = 72.0;
/// The longest that an arrow is drawn.
const MAX_ARROW_PIXELS: f32 = 130.0;
/// In a small view, an arrow is at most this share of the view's shorter side.
const MAX_VIEW_SHARE: f32 = 0.35;
/// An arrow's length, as a multiple of the radius of the handle's shape.
const SHAPE_CLEARANCE: f32 = 1.6;
/// How far from a line still counts as on it.
const PICK_PIXELS: f32 = 7.0;
/// Half the width of a cube.
pub(super) const CUBE_PIXELS: f32 = 5.5;
/// The radius of the collar that stands for an axis seen end on.
pub(super) const COLLAR_PIXELS: f32 = 16.0;
/// Where a shaft starts, as a share of its length.
pub(super) const SHAFT_START: f32 = 0.2;
/// The sine of the angle from the line of sight within which an axis is end on, or a ring edge on.
const GRAZING_SINE: f32 = 0.2;
const RING_SEGMENTS: usize = 64;

/// What a drag does to a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tool {
    /// Arrows, and a cube that moves in the view plane.
    #[default]
    Move,
    /// Rings.
    Rotate,
    /// Cubes. They always lie along the handle's own axes, since those are what scale.
    Scale,
}

/// Which axes arrows and rings follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Orientation {
    /// The handle's own as it stands: X along the bone, or as [`Manipulator::lettered_for`] has them.
    #[default]
    Local,
    /// The handle's own in the rest pose.
    Rest,
    /// The handle's rest axes, as the joints above it carry them.
    Parent,
    /// The scene's.
    World,
}

/// A part of a manipulator that can be grabbed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The red arrow, ring or cube.
    X,
    /// The green one.
    Y,
    /// The blue one.
    Z,
    /// The centre cube, which moves in the view plane or scales evenly; or the outer ring, which
    /// turns in the view plane.
    View,
}

impl Part {
    /// Every part, in the order in which ties are picked.
    pub const ALL: [Self; 4] = [Self::View, Self::X, Self::Y, Self::Z];
}

/// Arrows, rings or cubes on one handle, as one camera sees them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Manipulator {
    pub(super) tool: Tool,
    pub(super) camera: Camera,
    /// In the scene.
    pub(super) center: Vec3,
    /// From the manipulator's axes to the scene's.
    pub(super) axes: Quat,
    /// Whether those are the handle's own axes, and not the scene's.
    pub(super) has_own_axes: bool,
    /// Which of those axes [`Part::X`], [`Part::Y`] and [`Part::Z`] each lie along.
    pub(super) part_axes: [u8; 3],
    /// The length of an arrow and the radius of a ring, in the scene.
    pub(super) size: f32,
}

impl Manipulator {
    /// The manipulator of a tool, unless the handle does not allow that tool or is behind the eye.
    pub fn new(
        handle: &PosedHandle,
        tool: Tool,
        orientation: Orientation,
        camera: &Camera,
    ) -> Option<Self> {
        let center = handle.position;
        camera.project(center).filter(|_| tool.suits(handle))?;
        let axes = match (tool, orientation) {
            (Tool::Scale, _) | (_, Orientation::Local) => handle.rotation,
            (_, Orientation::Rest) => handle.rest_rotation,
            (_, Orientation::Parent) => handle.parent_rotation,
            (_, Orientation::World) => Quat::IDENTITY,
        };
        let has_own_axes = tool == Tool::Scale || orientation != Orientation::World;
        let part_axes = [0, 1, 2];
        let unsized_one =
            Self { tool, camera: *camera, center, axes, has_own_axes, part_axes, size: 0.0 };
        Some(unsized_one.around(0.2 * handle.size))
    }

    /// The same manipulator, with its parts named and coloured as the handle's channels are
    /// [labelled](crate::Channel::label). On hips, a root or a head that rests square with the figure,
    /// X is then left, Y up and Z forward. Other handles keep X along the bone.
    #[must_use]
    pub fn lettered_for(mut self, handle: &Handle) -> Self {
        if let Some(figure_axes) = handle.figure_axes.filter(|_| self.has_own_axes) {
            for (own, letter) in (0..3).zip(figure_axes) {
                self.part_axes[letter] = own;
            }
        }
        self
    }

    /// A part's direction in the manipulator's axes.
    pub(super) fn unit(&self, part: Part) -> Option<Vec3> {
        let letter = [Part::X, Part::Y, Part::Z].iter().position(|&own| own == part)?;
        Some(Vec3::AXES[usize::from(self.part_axes[letter])])
    }

    /// The same manipulator, sized to clear a shape of this radius. It never gets too small or too
    /// large on the screen to use.
    #[must_use]
    pub fn around(self, radius: f32) -> Self {
        let pixel_size = self.camera.pixel_size(self.center);
        let pixels = (SHAPE_CLEARANCE * radius / pixel_size)
            .clamp(MIN_ARROW_PIXELS, MAX_ARROW_PIXELS)
            .min(MAX_VIEW_SHARE * self.camera.viewport.min_element())
            .max(1.0);
        Self { size: pixels * pixel_size, ..self }
    }

    /// What it does.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    /// The scene direction of a part's arrow, or of its ring's axis. [`Part::View`] points at the
    /// viewer.
    pub fn axis(&self, part: Part) -> Vec3 {
        self.unit(part).map_or(-self.camera.forward(), |unit| (self.axes * unit).normalize())
    }

    /// A pixel at which [`pick`](Self::pick) gives this part, for a host that drives it without a
    /// pointer. There is none if other parts cover it.
    pub fn grip(&self, part: Part) -> Option<Vec2> {
        let line = self.line(part);
        // Start from the middle of the line, which other parts are least likely to cover.
        let points = line.iter().cycle().skip(line.len() / 2).take(line.len());
        let mut pixels = points.filter_map(|&point| self.camera.project(point));
        pixels.find(|&pixel| self.pick(pixel) == Some(part))
    }

    /// The part under a pointer: the centre cube if it is on that, else the closest within reach.
    pub fn pick(&self, pointer: Vec2) -> Option<Part> {
        let from_center = self.camera.project(self.center)?.distance(pointer);
        if self.tool != Tool::Rotate && from_center <= 1.6 * CUBE_PIXELS {
            return Some(Part::View);
        }
        let misses =
            Part::ALL.map(|part| (part, pixels_from_line(&self.camera, &self.line(part), pointer)));
        let within_reach = misses.into_iter().filter(|(_, miss)| *miss <= PICK_PIXELS);
        within_reach.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(part, _)| part)
    }

    /// The line along which a part lies, in the scene.
    pub(super) fn line(&self, part: Part) -> Vec<Vec3> {
        let axis = self.axis(part);
        match (self.tool, part) {
            (Tool::Rotate, Part::View) => self.circle(axis, self.ring_radius(part)),
            (Tool::Rotate, _) => self.near_side(self.circle(axis, self.size)),
            (_, Part::View) => vec![self.center; 2],
            _ if self.is_end_on(part) => {
                self.circle(self.camera.forward(), self.length_of_pixels(COLLAR_PIXELS))
            }
            _ => [SHAFT_START, 1.0].map(|share| self.center + axis * self.size * share).into(),
        }
    }

    /// Whether an axis points nearly along the line of sight, so that its arrow has no length to drag.
    pub(super) fn is_end_on(&self, part: Part) -> bool {
        self.axis(part).cross(self.sight()).length() < GRAZING_SINE
    }

    /// Whether a ring is drawn as nearly a line, so that the pointer has no angle in its plane.
    pub(super) fn is_edge_on(&self, part: Part) -> bool {
        self.axis(part).dot(self.sight()).abs() < GRAZING_SINE
    }

    /// In the scene. The outer ring is far enough from the others for each to be picked.
    pub(super) fn ring_radius(&self, part: Part) -> f32 {
        match part {
            Part::View => self.size + self.length_of_pixels(2.0 * PICK_PIXELS + 2.0),
            _ => self.size,
        }
    }

    /// The direction in which the centre is seen, in the scene.
    pub(super) fn sight(&self) -> Vec3 {
        self.camera.sight(self.center)
    }

    /// The scene length of this many pixels at the centre.
    pub(super) fn length_of_pixels(&self, count: f32) -> f32 {
        count * self.camera.pixel_size(self.center)
    }

    /// A closed circle about the centre, starting from its farthest point.
    pub(super) fn circle(&self, axis: Vec3, radius: f32) -> Vec<Vec3> {
        let side = axis.cross(self.sight()).normalize_or(axis.any_orthonormal_vector());
        let far = side.cross(axis).normalize();
        let side = axis.cross(far);
        let point = |step: usize| {
            let (sin, cos) = (TAU * step as f32 / RING_SEGMENTS as f32).sin_cos();
            self.center + (far * cos + side * sin) * radius
        };
        (0..=RING_SEGMENTS).map(point).collect()
    }

    /// What is left of a ring when a ball of its size hides its far side.
    fn near_side(&self, mut ring: Vec<Vec3>) -> Vec<Vec3> {
        ring.retain(|&point| (point - self.center).dot(self.sight()) <= 0.15 * self.size);
        ring
    }
}

impl Tool {
    /// Internal: it may change in any release.
    ///
    /// Whether a handle allows this tool.
    #[doc(hidden)]
    pub fn suits(self, handle: &PosedHandle) -> bool {
        match self {
            Self::Move => handle.allows.moves,
            Self::Rotate => handle.allows.rotates,
            Self::Scale => handle.allows.scales,
        }
    }
}
