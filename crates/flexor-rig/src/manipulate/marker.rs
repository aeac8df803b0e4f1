//! A handle as the viewer sees it and points at it.

use flexor::Vec3;
use flexor::glam::{BVec3, Vec2};

use super::draw::{HIGHLIGHT, RIM, pixels_from_line};
use super::shape::{DefaultShape, placement};
use super::wire::Wireframe;
use super::{Camera, Color, DrawList};
use crate::{Component, ControlShape, Handle, Kind, PosedHandle, Rig};

/// How many pixels beside a handle still count as on it.
const PICK_PIXELS: f32 = 5.0;
/// The smallest radius at which a ball is drawn.
const MIN_BALL_PIXELS: f32 = 3.5;
/// The largest radius at which a ball is drawn.
const MAX_BALL_PIXELS: f32 = 8.0;
/// A chain whose joints are closer than this many pixels is hidden, as fingers are from afar.
const CROWDED_PIXELS: f32 = 9.0;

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
    /// A ball has none: it is drawn as a disc.
    wireframe: Option<Wireframe>,
    /// The lowest and highest corner of its shape, in the handle's axes.
    bounds: [Vec3; 2],
    /// The mean distance between the joints of its chain. It is infinite for a marker that is never
    /// hidden as crowded.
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
        let is_default = handle.shape().is_none_or(|given| given.triangles.is_empty());
        let is_ball =
            is_default && matches!(DefaultShape::of(rig, component, handle), DefaultShape::Ball(_));
        let is_chain = component.kind() == Kind::Chain;
        let spacing = component.size() / component.bones().len() as f32;
        Self {
            color: Color::of_component(component),
            wireframe: (!is_ball).then(|| Wireframe::new(&shape)),
            bounds: shape.bounds().unwrap_or_default(),
            spacing: if is_chain && is_default { spacing } else { f32::INFINITY },
        }
    }

    /// The corners of the box that fits its shape, in the scene.
    pub fn corners(&self, handle: &PosedHandle) -> [Vec3; 8] {
        let placement = placement(handle);
        let [low, high] = self.bounds;
        // Bits 0, 1 and 2 of a corner's index choose the high side along X, Y and Z.
        std::array::from_fn(|index| {
            let is_high = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            placement.transform_point3(Vec3::select(is_high, high, low))
        })
    }

    /// How far its shape reaches from the handle along any of the handle's axes.
    pub fn radius(&self) -> f32 {
        self.bounds[0].abs().max(self.bounds[1].abs()).max_element()
    }

    /// Whether it is too close to its neighbours on the screen to be told from them. Such a handle
    /// is best neither drawn nor picked, unless it is selected.
    pub(crate) fn is_crowded(&self, handle: &PosedHandle, camera: &Camera) -> bool {
        self.spacing < CROWDED_PIXELS * camera.pixel_size(handle.position)
    }

    /// How a pointer meets it, if it does.
    pub fn touch(&self, handle: &PosedHandle, camera: &Camera, pointer: Vec2) -> Option<Touch> {
        let center = handle.position;
        let placement = placement(handle);
        let pixels_beside = match &self.wireframe {
            None => camera.project(center)?.distance(pointer) - self.ball_pixels(center, camera),
            Some(wireframe) => {
                let exit = wireframe.exit_point(placement, camera.ray(pointer));
                if let Some(exit) = exit.filter(|&exit| camera.is_ahead(exit)) {
                    return Some(Touch { pixels_beside: 0.0, depth: camera.depth(exit) });
                }
                let lines = wireframe.outline(placement, camera);
                lines.iter().map(|line| pixels_from_line(camera, line, pointer)).reduce(f32::min)?
            }
        };
        let touch = Touch { pixels_beside: pixels_beside.max(0.0), depth: camera.depth(center) };
        (pixels_beside <= PICK_PIXELS).then_some(touch)
    }

    /// Adds it to a list.
    pub fn draw(
        &self,
        handle: &PosedHandle,
        camera: &Camera,
        emphasis: Emphasis,
        list: &mut DrawList,
    ) {
        let color = if emphasis == Emphasis::Plain { self.color } else { HIGHLIGHT };
        let extra_pixels = if emphasis == Emphasis::Hovered { 1.0 } else { 0.0 };
        let center = handle.position;
        if let Some(wireframe) = &self.wireframe {
            let lines = wireframe.outline(placement(handle), camera);
            // Every rim goes under every line.
            for (width, color) in [(2.8, RIM.faded(0.6)), (1.3, color)] {
                for line in &lines {
                    list.line(line.iter().copied(), width + extra_pixels, color);
                }
            }
        } else {
            // A brighter disc, up and to the left, makes the darker one look like a lit ball.
            let radius = self.ball_pixels(center, camera) + extra_pixels;
            let lit = center + camera.in_view_plane(Vec2::splat(-0.16 * radius), center);
            list.dot(center, radius + 1.0, RIM);
            list.dot(center, radius, color.shaded(0.72));
            list.dot(lit, 0.72 * radius, color);
        }
    }

    fn ball_pixels(&self, center: Vec3, camera: &Camera) -> f32 {
        (self.radius() / camera.pixel_size(center)).clamp(MIN_BALL_PIXELS, MAX_BALL_PIXELS)
    }
}
