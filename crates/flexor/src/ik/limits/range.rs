//! Limits in a joint's own frame, where X runs along the bone and Z is the hinge. A joint rotation
//! is split into a twist about X followed by a swing, and each is bounded by itself.
//!
//! Two forms of angle avoid trigonometry:
//!
//! - A *half angle* is the `Vec2` of `(cos(angle / 2), sin(angle / 2))`, as a quaternion holds it.
//! - A *step* is `2 tan(angle / 2)`. It is nearly the angle when small, and `(axis * step, 2)` is
//!   its quaternion.

use std::f32::consts::PI;

use glam::{Quat, Vec2, Vec3A};

/// The least and greatest step about an axis that has no limit.
const UNBOUNDED: [f32; 2] = [-1e9, 1e9];

/// A step grows without bound toward half a turn. It is cut off at this, about 169 degrees.
const MAX_STEP: f32 = 20.0;

/// An arc of angles. It is kept as a middle and a spread, so it may be wider than half a turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct AngleRange {
    /// A half angle.
    middle: Vec2,
    /// The half angle from the middle to either end.
    spread: Vec2,
}

impl AngleRange {
    pub(super) const FULL: Self = Self { middle: Vec2::X, spread: Vec2::Y };

    pub(super) fn new([min, max]: [f32; 2]) -> Self {
        let spread = (max - min) / 2.0;
        let spread = if spread >= PI { Vec2::Y } else { Vec2::from_angle(spread / 2.0) };
        Self { middle: Vec2::from_angle((min + max) / 4.0), spread }
    }

    /// Whether it holds only one angle.
    #[inline]
    pub(super) fn is_fixed(&self) -> bool {
        self.spread.y == 0.0
    }

    /// Whether it holds every angle.
    #[inline]
    fn is_full(&self) -> bool {
        self.spread.x == 0.0
    }

    /// A half angle as measured from the middle, the short way round.
    #[inline]
    fn offset(&self, half_angle: Vec2) -> Vec2 {
        let offset = Vec2::new(self.middle.dot(half_angle), self.middle.perp_dot(half_angle));
        if offset.x < 0.0 { -offset } else { offset }
    }

    /// The steps from a half angle down to one end and up to the other.
    #[inline]
    fn room(&self, half_angle: Vec2) -> [f32; 2] {
        if self.is_full() {
            return UNBOUNDED;
        }
        let offset = self.offset(half_angle);
        let negated = Vec2::new(offset.x, -offset.y);
        [-step_between(negated, self.spread), step_between(offset, self.spread)]
    }

    /// The half angle at `place`, which runs from -1 at one end to 1 at the other.
    fn at(&self, place: f32) -> Vec2 {
        self.middle.rotate(Vec2::from_angle(self.spread.to_angle() * place))
    }

    /// The nearest half angle within the range.
    #[inline]
    fn clamp(&self, half_angle: Vec2) -> Vec2 {
        // This compares the tangents of the offset and the spread, without dividing.
        let offset = self.offset(half_angle);
        if offset.y.abs() * self.spread.x <= self.spread.y * offset.x {
            return half_angle;
        }
        self.middle.rotate(Vec2::new(self.spread.x, self.spread.y.copysign(offset.y)))
    }
}

/// How the bone's direction may change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SwingRange {
    Free,
    /// Holds the half angle from X to the cone's edge.
    Cone(Vec2),
    /// About Z.
    Hinge(AngleRange),
}

impl SwingRange {
    pub(super) fn cone(angle: f32) -> Self {
        if angle >= PI { Self::Free } else { Self::Cone(Vec2::from_angle(angle / 2.0)) }
    }

    /// Whether it allows only one direction.
    fn is_fixed(&self) -> bool {
        match self {
            Self::Free => false,
            Self::Cone(edge) => edge.y == 0.0,
            Self::Hinge(range) => range.is_fixed(),
        }
    }
}

/// The joint rotations that are allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JointRange {
    pub(super) swing: SwingRange,
    pub(super) twist: AngleRange,
}

impl JointRange {
    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        matches!(self.swing, SwingRange::Free) && self.twist.is_full()
    }

    /// Whether it allows only one rotation.
    pub(crate) fn is_locked(&self) -> bool {
        self.swing.is_fixed() && self.twist.is_fixed()
    }

    #[inline]
    pub(crate) fn is_hinge(&self) -> bool {
        matches!(self.swing, SwingRange::Hinge(_))
    }

    /// Clamps the swing and the twist of a unit quaternion, each by itself.
    #[inline]
    pub(crate) fn clamp(&self, rotation: Quat) -> Quat {
        if self.is_free() {
            return rotation;
        }
        if let SwingRange::Hinge(range) = self.swing {
            let (bend, twist) = self.split_bend_twist(rotation);
            return about_z(range.clamp(bend)) * about_x(self.twist.clamp(twist));
        }
        let (mut swing, twist) = split_swing_twist(rotation);
        if let SwingRange::Cone(edge) = self.swing {
            let half_sin = Vec2::new(swing.y, swing.z).length();
            if half_sin * edge.x > edge.y * swing.w {
                let shrink = edge.y / half_sin;
                swing = Quat::from_xyzw(0.0, swing.y * shrink, swing.z * shrink, edge.x);
            }
        }
        swing * about_x(self.twist.clamp(twist))
    }

    /// Calls `each` with every axis in the parent frame about which `rotation` may change, and with
    /// the least and greatest step about it.
    ///
    /// A bone at its cone's centre has no outward axis of its own. It takes that from
    /// `preferred_axis`, the axis about which the solver would most like to rotate it.
    #[inline]
    pub(crate) fn for_each_freedom(
        &self,
        rotation: Quat,
        preferred_axis: impl FnOnce() -> Vec3A,
        mut each: impl FnMut(Vec3A, [f32; 2]),
    ) {
        let twist = match self.swing {
            SwingRange::Free if self.twist.is_full() => {
                return Vec3A::AXES.into_iter().for_each(|axis| each(axis, UNBOUNDED));
            }
            SwingRange::Hinge(range) => {
                let (bend, twist) = self.split_bend_twist(rotation);
                each(Vec3A::Z, range.room(bend));
                twist
            }
            SwingRange::Cone(edge) if edge.y == 0.0 => normalized(rotation.w, rotation.x),
            SwingRange::Cone(_) | SwingRange::Free => {
                let (swing, twist) = split_swing_twist(rotation);
                let half_sin = Vec2::new(swing.y, swing.z).length();
                // The swing's own axis, as its Y and Z, takes the bone toward the cone's edge.
                let outward = if half_sin > 1e-3 {
                    Vec2::new(swing.y, swing.z) / half_sin
                } else {
                    let preferred = preferred_axis();
                    normalized(preferred.y, preferred.z)
                };
                let mut outward_room = UNBOUNDED;
                let mut sideways_room = UNBOUNDED;
                if let SwingRange::Cone(edge) = self.swing {
                    let to_edge = |half_sin| step_between(Vec2::new(swing.w, half_sin), edge);
                    outward_room = [-to_edge(-half_sin), to_edge(half_sin)];
                    // A long step along the edge would leave the cone, so it is kept within its
                    // radius.
                    sideways_room = [-1.5 * edge.y, 1.5 * edge.y];
                }
                each(Vec3A::new(0.0, outward.x, outward.y), outward_room);

                // A rotation about X less the bone's direction goes round the cone and keeps the
                // twist. While the twist has room, that axis is tilted until it is perpendicular to
                // the bone, which rolls the bone least.
                let round_cone = Vec3A::new(half_sin, -outward.y * swing.w, outward.x * swing.w);
                let [down, up] = self.twist.room(twist);
                let tilt = (up.min(-down) * 4.0).min(1.0) * half_sin;
                each(round_cone + (rotation * Vec3A::X) * tilt, sideways_room);
                twist
            }
        };
        if !self.twist.is_fixed() {
            each(rotation * Vec3A::X, self.twist.room(twist));
        }
    }

    /// The turn from one allowed rotation to another, as an axis in the parent frame times radians.
    /// It goes the long way round where the short way would cross the gap in a range.
    pub(crate) fn turn_between(&self, from: Quat, to: Quat) -> Vec3A {
        let has_gap = match self.swing {
            SwingRange::Hinge(range) => !range.is_full(),
            SwingRange::Cone(_) => !self.twist.is_full(),
            SwingRange::Free => false,
        };
        // Of a rotation's two quaternions, the one nearer to the range's middle is reached from
        // there without crossing the gap.
        let origin = if has_gap { self.middle() } else { from };
        scaled_axis(to * from.conjugate() * (from.dot(origin) * to.dot(origin)).signum())
    }

    /// The rotation at the middle of the swing's range and of the twist's.
    pub(crate) fn middle(&self) -> Quat {
        let bend = if let SwingRange::Hinge(range) = self.swing { range.middle } else { Vec2::X };
        about_z(bend) * about_x(self.twist.middle)
    }

    /// The turn from the [`middle`](Self::middle) to a rotation, the short way round.
    pub(crate) fn turn_from_middle(&self, rotation: Quat) -> Vec3A {
        let turn = rotation * self.middle().conjugate();
        scaled_axis(turn * turn.w.signum())
    }

    /// A unit axis in the parent frame about which the [`middle`](Self::middle) may turn, unless
    /// the joint is locked.
    pub(crate) fn open_axis(&self) -> Vec3A {
        if self.swing.is_fixed() { self.middle() * Vec3A::X } else { Vec3A::Z }
    }

    /// An allowed rotation, picked by three numbers from -1 to 1: how far it swings, which way, and
    /// how far it twists. A bearing of 0 swings about `zero_bearing_axis`.
    pub(crate) fn sample(
        &self,
        [swing, bearing, twist]: [f32; 3],
        zero_bearing_axis: Vec3A,
    ) -> Quat {
        let twist = about_x(self.twist.at(twist));
        let widest_half_angle = match self.swing {
            SwingRange::Hinge(range) => return about_z(range.at(swing)) * twist,
            SwingRange::Cone(edge) => edge.to_angle(),
            SwingRange::Free => PI / 4.0,
        };
        // The square root spreads the samples evenly over the cone's area.
        let half_angle = Vec2::from_angle(widest_half_angle * swing.abs().sqrt());
        let first_axis = normalized(zero_bearing_axis.y, zero_bearing_axis.z);
        let vector = first_axis.rotate(Vec2::from_angle(bearing * PI)) * half_angle.y;
        Quat::from_xyzw(0.0, vector.x, vector.y, half_angle.x) * twist
    }

    /// The half angles of a hinge's bend about Z, and of its twist.
    #[inline]
    fn split_bend_twist(&self, rotation: Quat) -> (Vec2, Vec2) {
        if self.twist.is_fixed() {
            let bend = rotation * about_x(self.twist.middle).conjugate();
            return (normalized(bend.w, bend.z), self.twist.middle);
        }
        // The bend is the angle of the bone in the XY plane. Half the angle of (x, y), at length r,
        // lies along both (r + x, y) and (y, r - x); the one that does not cancel is used.
        let bone = rotation * Vec3A::X;
        let radius = bone.truncate().length();
        let bend = if bone.x >= 0.0 {
            normalized(radius + bone.x, bone.y)
        } else {
            normalized(bone.y, radius - bone.x)
        };
        let twist = about_z(bend).conjugate() * rotation;
        (bend, normalized(twist.w, twist.x))
    }
}

/// The step up from one half angle to another, or 0 if the second is the lower.
#[inline]
fn step_between(from: Vec2, to: Vec2) -> f32 {
    let cos = from.dot(to);
    if cos > 2.0 / MAX_STEP { 2.0 * from.perp_dot(to).max(0.0) / cos } else { MAX_STEP }
}

/// The swing-twist decomposition about X: the swing, whose `w` is not negative, and the twist's
/// half angle. The twist is the quaternion's own `w` and `x`, normalised.
#[inline]
fn split_swing_twist(rotation: Quat) -> (Quat, Vec2) {
    let twist = normalized(rotation.w, rotation.x);
    (rotation * about_x(twist).conjugate(), twist)
}

/// A quaternion's axis times its angle, which is over half a turn if `w` is negative.
fn scaled_axis(rotation: Quat) -> Vec3A {
    let vector = Vec3A::from(rotation.xyz());
    vector.normalize_or_zero() * (2.0 * vector.length().atan2(rotation.w))
}

/// `(x, y)` at length 1, or the X axis if it has no length.
#[inline]
fn normalized(x: f32, y: f32) -> Vec2 {
    let length = (x * x + y * y).sqrt();
    if length > 1e-12 { Vec2::new(x, y) / length } else { Vec2::X }
}

#[inline]
fn about_x(half_angle: Vec2) -> Quat {
    Quat::from_xyzw(half_angle.y, 0.0, 0.0, half_angle.x)
}

#[inline]
fn about_z(half_angle: Vec2) -> Quat {
    Quat::from_xyzw(0.0, 0.0, half_angle.y, half_angle.x)
}
