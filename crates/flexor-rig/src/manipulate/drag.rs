//! From a pointer's travel to one total operation.

use flexor::glam::Vec2;
use flexor::{Quat, Vec3};

use super::manipulator::SHAFT_START;
use super::{Manipulator, Part, Projection, Tool};
use crate::Operation;

/// The pointer travel that multiplies a size by e, where there is no shaft to follow.
const PIXELS_TO_GROW: f32 = 120.0;
/// One drag scales by no more than this, up or down.
const MOST_SCALE: f32 = 100.0;
/// A point dragged toward its arrow's vanishing point stops at this many times its first depth.
const DEEPEST: f32 = 20.0;
/// This close to a ring's centre, in pixels, the pointer has no steady angle.
const DEAD_CENTER: f32 = 3.0;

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
    pub(super) arm: Vec3,
    pub(super) change: Change,
    grabbed_at: Vec2,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    Offset(Vec3),
    /// Radians, with whole turns kept.
    Angle(f32),
    Factor(f32),
}

impl Manipulator {
    /// Takes hold of a part, with the pointer at this pixel.
    pub fn grab(&self, part: Part, pointer: Vec2) -> Drag {
        let axis = self.axis(part);
        let arm = match self.tool {
            Tool::Rotate => {
                let nearest = -self.sight().reject_from_normalized(axis);
                let spoke = self.spoke(part, pointer).unwrap_or(nearest);
                spoke.normalize_or(axis.any_orthonormal_vector()) * self.ring_radius(part)
            }
            _ if part == Part::View || self.is_end_on(part) => Vec3::ZERO,
            _ => axis * self.along(axis, pointer),
        };
        let change = match self.tool {
            Tool::Move => Change::Offset(Vec3::ZERO),
            Tool::Rotate => Change::Angle(0.0),
            Tool::Scale => Change::Factor(1.0),
        };
        Drag { manipulator: *self, part, arm, change, grabbed_at: pointer }
    }

    /// How far along an axis lies the point that is drawn nearest to the pointer.
    ///
    /// The point at `t` is drawn `s = k t / (1 + r t)` pixels from the centre, where `k` is the
    /// pixels for each unit at the centre and `r` the share of the centre's depth that a unit adds.
    fn along(&self, axis: Vec3, pointer: Vec2) -> f32 {
        let (center, rate) = self.on_screen(axis);
        let s = (pointer - center).dot(rate.normalize_or_zero());
        let k = rate.length();
        s / (k - s * self.deepening(axis)).max(k / DEEPEST)
    }

    /// The centre's pixel, and how fast that would change as the centre moved in a direction.
    fn on_screen(&self, direction: Vec3) -> (Vec2, Vec2) {
        let camera = &self.camera;
        let center = camera.project(self.center).unwrap_or_default();
        let seen = camera.rotation.inverse() * direction;
        let sideways = Vec2::new(seen.x, -seen.y) / self.pixels(1.0);
        (center, sideways - (center - camera.target_pixel()) * self.deepening(direction))
    }

    fn deepening(&self, direction: Vec3) -> f32 {
        match self.camera.projection {
            Projection::Perspective => {
                direction.dot(self.camera.forward()) / self.camera.scaling_depth(self.center)
            }
            Projection::Orthographic => 0.0,
        }
    }

    /// The direction in a ring's plane that is drawn pointing from the centre to the pointer. Unlike
    /// a ray's hit on that plane, it still exists when the pointer is beyond the plane's horizon.
    fn spoke(&self, part: Part, pointer: Vec2) -> Option<Vec3> {
        let pixels = pointer - self.camera.project(self.center)?;
        if self.is_edge_on(part) || pixels.length() < DEAD_CENTER {
            return None;
        }
        let (axis, sight) = (self.axis(part), self.sight());
        let flat = self.camera.in_view_plane(pixels, self.center);
        (flat - sight * (flat.dot(axis) / sight.dot(axis))).try_normalize()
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
            self.change = match self.change {
                Change::Offset(_) => Change::Offset(self.offset(pointer, travel)),
                Change::Angle(last) => Change::Angle(self.angle(pointer, travel, last)),
                Change::Factor(_) => Change::Factor(self.factor(pointer, travel)),
            };
        }
        self.operation()
    }

    /// The whole change since the grab.
    pub fn operation(&self) -> Operation {
        match self.change {
            Change::Offset(offset) => Operation::MoveBy(offset),
            Change::Angle(angle) => {
                Operation::RotateBy { axis: self.axis(), degrees: angle.to_degrees() }
            }
            Change::Factor(factor) => {
                let scaled = self.part.unit().unwrap_or(Vec3::ONE);
                Operation::ScaleBy(Vec3::ONE - scaled + scaled * factor)
            }
        }
    }

    pub(super) fn axis(&self) -> Vec3 {
        self.manipulator.axis(self.part)
    }

    fn offset(&self, pointer: Vec2, travel: Vec2) -> Vec3 {
        let (manipulator, axis) = (&self.manipulator, self.axis());
        if self.part == Part::View {
            manipulator.camera.in_view_plane(travel, manipulator.center)
        } else if manipulator.is_end_on(self.part) {
            // Up the screen pushes away, and down pulls nearer.
            axis * axis.dot(manipulator.sight()).signum() * manipulator.pixels(-travel.y)
        } else {
            axis * (manipulator.along(axis, pointer) - manipulator.along(axis, self.grabbed_at))
        }
    }

    fn angle(&self, pointer: Vec2, travel: Vec2, last: f32) -> f32 {
        let (manipulator, axis) = (&self.manipulator, self.axis());
        if manipulator.is_edge_on(self.part) {
            // The near side rolls under the pointer like a wheel, for as many turns as it is pulled.
            let (_, rate) = manipulator.on_screen(axis.cross(self.arm));
            return travel.dot(rate) / rate.length_squared().max(1.0);
        }
        let Some(spoke) = manipulator.spoke(self.part, pointer) else { return last };
        let turned = Quat::from_axis_angle(axis, last) * self.arm;
        last + turned.cross(spoke).dot(axis).atan2(turned.dot(spoke))
    }

    fn factor(&self, pointer: Vec2, travel: Vec2) -> f32 {
        let (manipulator, axis) = (&self.manipulator, self.axis());
        let factor = if self.part == Part::View || manipulator.is_end_on(self.part) {
            ((travel.x - travel.y) / PIXELS_TO_GROW).exp()
        } else {
            let grabbed = self.arm.dot(axis);
            let lever = grabbed.max(SHAFT_START * manipulator.size);
            1.0 + (manipulator.along(axis, pointer) - grabbed) / lever
        };
        factor.clamp(1.0 / MOST_SCALE, MOST_SCALE)
    }
}
