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

    /// How far the angle may fall and rise, as steps (see [`step_between`]).
    #[inline]
    fn room(&self, half: Vec2) -> [f32; 2] {
        if self.is_full() {
            return UNBOUNDED;
        }
        let offset = self.offset(half);
        [
            -step_between(Vec2::new(offset.x, -offset.y), self.spread),
            step_between(offset, self.spread),
        ]
    }

    /// The half angle at `place`, which runs from -1 at one end to 1 at the other.
    fn at(&self, place: f32) -> Vec2 {
        self.middle.rotate(Vec2::from_angle(self.spread.to_angle() * place))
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

    #[inline]
    pub(crate) fn is_hinge(&self) -> bool {
        matches!(self.swing, Swing::Hinge(_))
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

    /// Calls `each` with every axis in the socket about which `turn` may change, and with the least
    /// and greatest step about it. A bone at its cone's centre has no outward axis of its own, and
    /// takes it from `wish`, the turn that it would like.
    #[inline]
    pub(crate) fn freedoms(
        &self,
        turn: Quat,
        wish: impl FnOnce() -> Vec3A,
        mut each: impl FnMut(Vec3A, [f32; 2]),
    ) {
        let twist = match self.swing {
            Swing::Free if self.twist.is_full() => {
                return Vec3A::AXES.into_iter().for_each(|axis| each(axis, UNBOUNDED));
            }
            Swing::Hinge(range) => {
                let (bend, twist) = self.split_hinge(turn);
                each(Vec3A::Z, range.room(bend));
                twist
            }
            Swing::Cone(edge) if edge.y == 0.0 => unit(turn.w, turn.x),
            Swing::Cone(_) | Swing::Free => {
                let (swing, twist) = split_ball(turn);
                let sine = Vec2::new(swing.y, swing.z).length();
                let out = if sine > 1e-3 {
                    Vec2::new(swing.y, swing.z) / sine
                } else {
                    let wish = wish();
                    unit(wish.y, wish.z)
                };
                let (outward, sideways) = match self.swing {
                    Swing::Cone(edge) => {
                        let room = |sine| step_between(Vec2::new(swing.w, sine), edge);
                        ([-room(-sine), room(sine)], [-1.5 * edge.y, 1.5 * edge.y])
                    }
                    _ => (UNBOUNDED, UNBOUNDED),
                };
                each(Vec3A::new(0.0, out.x, out.y), outward);
                // Going round the cone without twisting is a turn about X less the bone's direction.
                // While twist has room, the axis square to the bone is used, which rolls it least.
                let [down, up] = self.twist.room(twist);
                let square = (up.min(-down) * 4.0).min(1.0) * sine;
                let round = Vec3A::new(sine, -out.y * swing.w, out.x * swing.w);
                each(round + (turn * Vec3A::X) * square, sideways);
                twist
            }
        };
        if !self.twist.is_fixed() {
            each(turn * Vec3A::X, self.twist.room(twist));
        }
    }

    /// An allowed turn, picked by three numbers from -1 to 1. A swing's bearing starts at `side`.
    pub(crate) fn sample(&self, [swing, bearing, twist]: [f32; 3], side: Vec3A) -> Quat {
        let widest = match self.swing {
            Swing::Hinge(range) => return about_z(range.at(swing)) * about_x(self.twist.at(twist)),
            Swing::Cone(edge) => edge.to_angle(),
            Swing::Free => PI / 4.0,
        };
        let half = Vec2::from_angle(widest * swing.abs().sqrt());
        let axis = unit(side.y, side.z).rotate(Vec2::from_angle(bearing * PI)) * half.y;
        Quat::from_xyzw(0.0, axis.x, axis.y, half.x) * about_x(self.twist.at(twist))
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

const UNBOUNDED: [f32; 2] = [-1e9, 1e9];

/// The step up from one half angle to another, or 0. A step is twice the tangent of half a turn's
/// angle: nearly the angle when small, and a quaternion without trigonometry.
#[inline]
fn step_between(from: Vec2, to: Vec2) -> f32 {
    let cos = from.dot(to);
    if cos > 0.1 { 2.0 * from.perp_dot(to).max(0.0) / cos } else { 20.0 }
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
