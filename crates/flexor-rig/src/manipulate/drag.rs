//! From a pointer's travel to one total operation.

use flexor::glam::Vec2;
use flexor::{Quat, Vec3};

use super::manipulator::SHAFT_START;
use super::{Manipulator, Part, Projection, Tool};
use crate::Operation;

/// The pointer travel that multiplies a size by e, where there is no shaft to follow.
const PIXELS_TO_GROW: f32 = 120.0;
/// One drag scales by no more than this, up or down.
const MAX_SCALE_FACTOR: f32 = 100.0;
/// A point dragged toward its arrow's vanishing point stops at this many times its first depth.
const MAX_DEPTH_RATIO: f32 = 20.0;
/// This close to a ring's centre, in pixels, the pointer has no steady angle.
const DEAD_ZONE_PIXELS: f32 = 3.0;

/// One part of a manipulator, held by a pointer.
///
/// Each [`follow`](Self::follow) gives the whole change since the grab. Apply it to the pose as it
/// was at the grab, never on top of the last one: then no error builds up, and dropping the drag
/// cancels it exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drag {
    pub(super) manipulator: Manipulator,
    pub(super) part: Part,
    /// From the manipulator's centre to the point that was grabbed, in the scene.
    pub(super) grab_offset: Vec3,
    pub(super) amount: DragAmount,
    grabbed_at: Vec2,
}

/// The whole change since the grab, in the form that suits the tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DragAmount {
    /// In the scene.
    Offset(Vec3),
    /// Radians, with whole turns kept.
    Angle(f32),
    Factor(f32),
}

impl Manipulator {
    /// Takes hold of a part, with the pointer at this pixel.
    pub fn grab(&self, part: Part, pointer: Vec2) -> Drag {
        let axis = self.axis(part);
        let grab_offset = match self.tool {
            Tool::Rotate => {
                let toward_viewer = -self.sight().reject_from_normalized(axis);
                let radial = self.ring_direction(part, pointer).unwrap_or(toward_viewer);
                radial.normalize_or(axis.any_orthonormal_vector()) * self.ring_radius(part)
            }
            _ if part == Part::View || self.is_end_on(part) => Vec3::ZERO,
            _ => axis * self.distance_along(axis, pointer),
        };
        let amount = match self.tool {
            Tool::Move => DragAmount::Offset(Vec3::ZERO),
            Tool::Rotate => DragAmount::Angle(0.0),
            Tool::Scale => DragAmount::Factor(1.0),
        };
        Drag { manipulator: *self, part, grab_offset, amount, grabbed_at: pointer }
    }

    /// How far along an axis lies the point that is drawn nearest to the pointer.
    ///
    /// The point at distance `t` is drawn `s = k t / (1 + r t)` pixels from the centre, where `k` is
    /// the pixels for each unit at the centre and `r` is the [`depth_rate`](Self::depth_rate).
    /// Solving for the distance gives `t = s / (k - s r)`.
    fn distance_along(&self, axis: Vec3, pointer: Vec2) -> f32 {
        let pixel_rate = self.pixel_rate(axis);
        let s = (pointer - self.center_pixel()).dot(pixel_rate.normalize_or_zero());
        let k = pixel_rate.length();
        s / (k - s * self.depth_rate(axis)).max(k / MAX_DEPTH_RATIO)
    }

    fn center_pixel(&self) -> Vec2 {
        self.camera.project(self.center).unwrap_or_default()
    }

    /// How fast the centre's pixel would change if the centre moved at this velocity in the scene.
    /// Going deeper draws it toward the vanishing point, which is the second term.
    fn pixel_rate(&self, velocity: Vec3) -> Vec2 {
        let in_camera_axes = self.camera.rotation.inverse() * velocity;
        let sideways = Vec2::new(in_camera_axes.x, -in_camera_axes.y) / self.length_of_pixels(1.0);
        let from_vanishing_point = self.center_pixel() - self.camera.target_pixel();
        sideways - from_vanishing_point * self.depth_rate(velocity)
    }

    /// How fast the centre's depth would grow at this velocity, as a share of that depth.
    fn depth_rate(&self, velocity: Vec3) -> f32 {
        match self.camera.projection {
            Projection::Perspective => {
                velocity.dot(self.camera.forward()) / self.camera.scaling_depth(self.center)
            }
            Projection::Orthographic => 0.0,
        }
    }

    /// The direction in a ring's plane that is drawn pointing from the centre to the pointer. Unlike
    /// a ray's hit on that plane, it still exists when the pointer is beyond the plane's horizon.
    fn ring_direction(&self, part: Part, pointer: Vec2) -> Option<Vec3> {
        let pixels = pointer - self.camera.project(self.center)?;
        if self.is_edge_on(part) || pixels.length() < DEAD_ZONE_PIXELS {
            return None;
        }
        let axis = self.axis(part);
        let sight = self.sight();
        // Sliding along the line of sight, into the ring's plane, does not change how it is drawn.
        let in_view_plane = self.camera.in_view_plane(pixels, self.center);
        (in_view_plane - sight * (in_view_plane.dot(axis) / sight.dot(axis))).try_normalize()
    }
}

impl Drag {
    /// The part that is held.
    pub fn part(&self) -> Part {
        self.part
    }

    /// Follows the pointer to a pixel, and gives the whole change since the grab.
    pub fn follow(&mut self, pointer: Vec2) -> Operation {
        let travel = pointer - self.grabbed_at;
        if travel.length_squared().is_finite() {
            self.amount = match self.amount {
                DragAmount::Offset(_) => DragAmount::Offset(self.offset(pointer, travel)),
                DragAmount::Angle(last) => DragAmount::Angle(self.angle(pointer, travel, last)),
                DragAmount::Factor(_) => DragAmount::Factor(self.factor(pointer, travel)),
            };
        }
        self.operation()
    }

    /// The whole change since the grab.
    pub fn operation(&self) -> Operation {
        match self.amount {
            DragAmount::Offset(offset) => Operation::MoveBy(offset),
            DragAmount::Angle(angle) => {
                Operation::RotateBy { axis: self.axis(), degrees: angle.to_degrees() }
            }
            DragAmount::Factor(factor) => {
                let scaled = self.manipulator.unit(self.part).unwrap_or(Vec3::ONE);
                Operation::ScaleBy(Vec3::ONE - scaled + scaled * factor)
            }
        }
    }

    pub(super) fn axis(&self) -> Vec3 {
        self.manipulator.axis(self.part)
    }

    fn offset(&self, pointer: Vec2, travel: Vec2) -> Vec3 {
        let manipulator = &self.manipulator;
        let axis = self.axis();
        if self.part == Part::View {
            manipulator.camera.in_view_plane(travel, manipulator.center)
        } else if manipulator.is_end_on(self.part) {
            // Up the screen pushes away, and down pulls nearer.
            let away = axis * axis.dot(manipulator.sight()).signum();
            away * manipulator.length_of_pixels(-travel.y)
        } else {
            let from = manipulator.distance_along(axis, self.grabbed_at);
            let to = manipulator.distance_along(axis, pointer);
            axis * (to - from)
        }
    }

    /// Adds the least step to the `last` angle that faces the pointer, so whole turns build up.
    fn angle(&self, pointer: Vec2, travel: Vec2, last: f32) -> f32 {
        let manipulator = &self.manipulator;
        let axis = self.axis();
        if manipulator.is_edge_on(self.part) {
            // The near side rolls under the pointer like a wheel, for as many turns as it is pulled.
            let pixels_per_radian = manipulator.pixel_rate(axis.cross(self.grab_offset));
            return travel.dot(pixels_per_radian) / pixels_per_radian.length_squared().max(1.0);
        }
        let Some(to) = manipulator.ring_direction(self.part, pointer) else { return last };
        let from = Quat::from_axis_angle(axis, last) * self.grab_offset;
        last + from.cross(to).dot(axis).atan2(from.dot(to))
    }

    fn factor(&self, pointer: Vec2, travel: Vec2) -> f32 {
        let manipulator = &self.manipulator;
        let axis = self.axis();
        let factor = if self.part == Part::View || manipulator.is_end_on(self.part) {
            ((travel.x - travel.y) / PIXELS_TO_GROW).exp()
        } else {
            let grabbed = self.grab_offset.dot(axis);
            // A grab close to the centre would make the least move a huge factor.
            let lever = grabbed.max(SHAFT_START * manipulator.size);
            1.0 + (manipulator.distance_along(axis, pointer) - grabbed) / lever
        };
        factor.clamp(1.0 / MAX_SCALE_FACTOR, MAX_SCALE_FACTOR)
    }
}
