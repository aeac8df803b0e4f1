//! A handle as the viewer sees it and points at it.

use flexor::Vec3;
use flexor::glam::Vec2;

use super::draw::pixels_from_line;
use super::paint::{HOVERED, RIM};
use super::shape::{Standard, placement};
use super::wire::Wire;
use super::{Camera, Color, DrawList};
use crate::{Component, ControlShape, Handle, Kind, PosedHandle, Rig};

/// How many pixels beside a handle still count as on it.
const REACH: f32 = 5.0;
/// The smallest and largest radius of a ball, in pixels.
const BALL_SIZES: [f32; 2] = [3.5, 8.0];
/// A chain whose joints are closer than this many pixels is hidden, as fingers are from afar.
const CROWDED: f32 = 9.0;

/// How a handle stands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emphasis {
    /// In the colour of its side.
    #[default]
    Plain,
    /// Under the pointer.
    Hovered,
    /// Chosen.
    Selected,
}

/// A handle's ball or control shape, ready to draw and pick.
#[derive(Clone, Debug)]
pub struct Marker {
    color: Color,
    /// None for a ball.
    wire: Option<Wire>,
    bounds: [Vec3; 2],
    /// Between the joints of its chain, if it is in one.
    spacing: f32,
}

/// How a pointer meets a [`Marker`]. Of several, the least is the one to pick.
///
/// What the pointer is on goes before what it is beside. Of those it is on, the one that the line of
/// sight leaves first goes first: so near beats far, and a handle inside a shape beats that shape.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Touch {
    pixels_beside: f32,
    depth: f32,
}

impl Marker {
    /// The marker of a component's handle, with the shape that [`ControlShape::of`] gives.
    pub fn new(rig: &Rig, component: &Component, handle: &Handle) -> Self {
        let shape = ControlShape::of(rig, component, handle);
        let is_standard = handle.shape().is_none_or(|given| given.triangles.is_empty());
        let is_ball =
            is_standard && matches!(Standard::of(rig, component, handle), Standard::Ball(_));
        let is_chain = component.kind() == Kind::Chain;
        let spacing = component.size() / component.bones().len() as f32;
        Self {
            color: Color::of_side(component.name()),
            wire: (!is_ball).then(|| Wire::new(&shape)),
            bounds: shape.bounds().unwrap_or_default(),
            spacing: if is_chain && is_standard { spacing } else { f32::INFINITY },
        }
    }

    /// The corners of the box that fits its shape, in the scene.
    pub fn corners(&self, handle: &PosedHandle) -> [Vec3; 8] {
        let (placement, bounds) = (placement(handle), self.bounds);
        let corner =
            |at: usize| Vec3::new(bounds[at & 1].x, bounds[at >> 1 & 1].y, bounds[at >> 2].z);
        std::array::from_fn(|index| placement.transform_point3(corner(index)))
    }

    /// How far its shape reaches from the handle along any of the handle's axes.
    pub fn radius(&self) -> f32 {
        self.bounds[0].abs().max(self.bounds[1].abs()).max_element()
    }

    /// Whether it is too close to its neighbours on the screen to be told from them. Such a handle
    /// is best neither drawn nor picked, unless it is selected.
    pub(crate) fn is_crowded(&self, handle: &PosedHandle, camera: &Camera) -> bool {
        self.spacing < CROWDED * camera.pixel_size(handle.position)
    }

    /// How a pointer meets it, if it does.
    pub fn touch(&self, handle: &PosedHandle, camera: &Camera, pointer: Vec2) -> Option<Touch> {
        let (center, placement) = (handle.position, placement(handle));
        let pixels_beside = match &self.wire {
            None => camera.project(center)?.distance(pointer) - self.ball_pixels(center, camera),
            Some(wire) => {
                let exit = wire.exit(placement, camera.ray(pointer));
                if let Some(exit) = exit.filter(|&exit| camera.is_ahead(exit)) {
                    return Some(Touch { pixels_beside: 0.0, depth: camera.depth(exit) });
                }
                let lines = wire.outline(placement, camera);
                lines.iter().map(|line| pixels_from_line(camera, line, pointer)).reduce(f32::min)?
            }
        };
        let touch = Touch { pixels_beside: pixels_beside.max(0.0), depth: camera.depth(center) };
        (pixels_beside <= REACH).then_some(touch)
    }

    /// Adds it to a list.
    pub fn draw(
        &self,
        handle: &PosedHandle,
        camera: &Camera,
        emphasis: Emphasis,
        list: &mut DrawList,
    ) {
        let color = if emphasis == Emphasis::Plain { self.color } else { HOVERED };
        let grown = if emphasis == Emphasis::Hovered { 1.0 } else { 0.0 };
        let center = handle.position;
        let Some(wire) = &self.wire else {
            let radius = self.ball_pixels(center, camera) + grown;
            let glint = center + camera.in_view_plane(Vec2::splat(-0.16 * radius), center);
            list.dot(center, radius + 1.0, RIM);
            list.dot(center, radius, color.shaded(0.72));
            return list.dot(glint, 0.72 * radius, color);
        };
        let lines = wire.outline(placement(handle), camera);
        for (width, color) in [(2.8, RIM.faded(0.6)), (1.3, color)] {
            lines.iter().for_each(|line| list.line(line.iter().copied(), width + grown, color));
        }
    }

    fn ball_pixels(&self, center: Vec3, camera: &Camera) -> f32 {
        (self.radius() / camera.pixel_size(center)).clamp(BALL_SIZES[0], BALL_SIZES[1])
    }
}
