//! Limits in a joint's own frame, where X runs along the bone and Z is the hinge.
//!
//! An angle is held as the cosine and sine of its half, as a quaternion holds it, so clamping
//! needs no trigonometry.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3A};

/// An arc of angles. It is kept as a middle and a spread, so it may be wider than half a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AngleRange {
    middle: Vec2,
    spread: Vec2,
}

impl AngleRange {
    pub(crate) const FULL: Self = Self { middle: Vec2::X, spread: Vec2::Y };

    pub(crate) fn new([min, max]: [f32; 2]) -> Self {
        let spread = (max - min) / 2.0;
        let spread = if spread >= PI { Vec2::Y } else { Vec2::from_angle(spread / 2.0) };
        Self { middle: Vec2::from_angle((min + max) / 4.0), spread }
    }

    #[inline]
    pub(crate) fn is_fixed(&self) -> bool {
        self.spread.y == 0.0
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.spread.x == 0.0
    }

    /// The half angle from the middle, the short way round.
    #[inline]
    fn offset(&self, half: Vec2) -> Vec2 {
        let offset = Vec2::new(self.middle.dot(half), self.middle.perp_dot(half));
        if offset.x < 0.0 { -offset } else { offset }
    }

    #[inline]
    fn clamp(&self, half: Vec2) -> Vec2 {
        let offset = self.offset(half);
        if offset.y.abs() * self.spread.x <= self.spread.y * offset.x {
            return half;
        }
        self.middle.rotate(Vec2::new(self.spread.x, self.spread.y.copysign(offset.y)))
    }
}

/// How the bone's direction may change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Swing {
    Free,
    /// Holds half of the widest angle from X.
    Cone(Vec2),
    Hinge(AngleRange),
}

impl Swing {
    pub(crate) fn cone(angle: f32) -> Self {
        if angle >= PI { Self::Free } else { Self::Cone(Vec2::from_angle(angle / 2.0)) }
    }
}

/// The rotations allowed to a joint: a twist about X, followed by a swing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TurnRange {
    pub(crate) swing: Swing,
    pub(crate) twist: AngleRange,
}

impl TurnRange {
    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        matches!(self.swing, Swing::Free) && self.twist.is_full()
    }

    /// Clamps the swing and the twist of a unit quaternion, each by itself.
    #[inline]
    pub(crate) fn clamp(&self, turn: Quat) -> Quat {
        if self.is_free() {
            return turn;
        }
        if let Swing::Hinge(range) = self.swing {
            let (bend, twist) = self.split_hinge(turn);
            return about_z(range.clamp(bend)) * about_x(self.twist.clamp(twist));
        }
        let (mut swing, twist) = split_ball(turn);
        if let Swing::Cone(edge) = self.swing {
            let sine = Vec2::new(swing.y, swing.z).length();
            if sine * edge.x > edge.y * swing.w {
                let shrink = edge.y / sine;
                swing = Quat::from_xyzw(0.0, swing.y * shrink, swing.z * shrink, edge.x);
            }
        }
        swing * about_x(self.twist.clamp(twist))
    }

    /// The half angles of a hinge's bend and twist.
    #[inline]
    fn split_hinge(&self, turn: Quat) -> (Vec2, Vec2) {
        if self.twist.is_fixed() {
            let bend = turn * about_x(self.twist.middle).conjugate();
            return (unit(bend.w, bend.z), self.twist.middle);
        }
        let bone = turn * Vec3A::X;
        let flat = bone.truncate().length();
        let bend =
            if bone.x >= 0.0 { unit(flat + bone.x, bone.y) } else { unit(bone.y, flat - bone.x) };
        let twist = about_z(bend).conjugate() * turn;
        (bend, unit(twist.w, twist.x))
    }
}

/// The swing, whose `w` is not negative, and the twist's half angle.
#[inline]
fn split_ball(turn: Quat) -> (Quat, Vec2) {
    let twist = unit(turn.w, turn.x);
    (turn * about_x(twist).conjugate(), twist)
}

#[inline]
fn unit(cos: f32, sin: f32) -> Vec2 {
    let length = (cos * cos + sin * sin).sqrt();
    if length > 1e-12 { Vec2::new(cos, sin) / length } else { Vec2::X }
}

#[inline]
fn about_x(half: Vec2) -> Quat {
    Quat::from_xyzw(half.y, 0.0, 0.0, half.x)
}

#[inline]
fn about_z(half: Vec2) -> Quat {
    Quat::from_xyzw(0.0, 0.0, half.y, half.x)
}
