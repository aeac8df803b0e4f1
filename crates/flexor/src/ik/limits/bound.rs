use glam::{Mat3, Quat, Vec3, Vec3A};

use super::{AngleRange, Limits, Swing, TurnRange};
use crate::wide::Q;
use crate::{Bone, Error, ModelPose, Skeleton};

/// [`Limits`] fitted to one bone by [`Limits::bind`]. It works on that bone's local rotations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoundLimits {
    /// The joint's frame in the bone's parent: X is the cone's centre, Z the hinge.
    pub(crate) socket: Quat,
    /// The joint's frame in the bone: X is along the bone, Z the hinge.
    pub(crate) plug: Quat,
    /// Bounds the plug's rotation in the socket.
    pub(crate) range: TurnRange,
    direction: Vec3,
}

impl BoundLimits {
    /// `toward` is the bone that this one points at, unless the limits say otherwise.
    pub(crate) fn new(
        limits: &Limits,
        skeleton: &Skeleton,
        rest: &ModelPose,
        bone: Bone,
        toward: Option<Bone>,
    ) -> Result<Self, Error> {
        let invalid = |field, problem: String| skeleton.invalid(bone, field, &problem);
        if let Some((field, problem)) = limits.fault() {
            return Err(invalid(field, problem));
        }
        let direction = limits.along.unwrap_or_else(|| pointing(skeleton, rest, bone, toward));
        let rest_rotation = skeleton.rest()[bone.index()].rotation;
        // The axes that the local rotation turns: the bone's own, before its scale.
        let into_bone =
            Mat3::from_quat(rest_rotation.conjugate()) * into_parent(skeleton, rest, bone);
        let local = |direction: Vec3| {
            let flat = || invalid("rest transform", "is under a scale of 0".to_owned());
            (into_bone * direction.normalize()).try_normalize().ok_or_else(flat)
        };

        let along = local(direction)?;
        let twist = limits.twist.map_or(AngleRange::FULL, AngleRange::new);
        let (plug, lean, swing) = if let Some((axis, range)) = limits.hinge {
            let axis = local(axis)?;
            let square = along.reject_from_normalized(axis);
            if square.length() < 1e-3 && !twist.is_fixed() {
                return Err(invalid("hinge axis", "lies along the bone, as its twist does".into()));
            }
            let x = if square.length() < 1e-3 { axis.any_orthonormal_vector() } else { square };
            (frame(x.normalize(), axis), Quat::IDENTITY, Swing::Hinge(AngleRange::new(range)))
        } else {
            let side = along.any_orthonormal_vector();
            let centre = limits.centre.map_or(Ok(along), local)?;
            let lean = Q::<f32>::shortest_arc(along.into(), centre.into(), side.into()).into();
            (frame(along, side), lean, limits.cone.map_or(Swing::Free, Swing::cone))
        };
        let socket = (rest_rotation * lean * plug).normalize();
        Ok(Self {
            socket,
            plug,
            range: TurnRange { swing, twist },
            direction: direction.normalize(),
        })
    }

    /// Which way the bone points at rest, in model space: the axis of its twist.
    pub fn bone_direction(&self) -> Vec3 {
        self.direction
    }

    /// Whether a local rotation is within the limits, give or take 1e-4 radians.
    pub fn allows(&self, rotation: Quat) -> bool {
        self.excess(rotation) <= 1e-4
    }

    /// The angle, in radians, by which [`clamp`](Self::clamp) would turn a local rotation.
    pub fn excess(&self, rotation: Quat) -> f32 {
        let turn = self.turn(rotation.normalize());
        let change = turn.conjugate() * self.range.clamp(turn);
        2.0 * Vec3A::from(change.xyz()).length().atan2(change.w.abs())
    }

    /// Brings a local rotation within the limits. One that they allow comes back bit for bit; one
    /// that is no rotation comes back as some allowed one.
    pub fn clamp(&self, rotation: Quat) -> Quat {
        match crate::clip::unit_rotation(rotation) {
            Some(unit) if self.allows(unit) => unit,
            Some(unit) => {
                let clamped = self.local(self.range.clamp(self.turn(unit)));
                if clamped.dot(unit) < 0.0 { -clamped } else { clamped }
            }
            None => self.local(self.range.clamp(Quat::IDENTITY)),
        }
    }

    /// A local rotation as the plug's rotation in the socket.
    #[inline]
    pub(crate) fn turn(&self, local: Quat) -> Quat {
        self.socket.conjugate() * local * self.plug
    }

    /// The inverse of [`turn`](Self::turn).
    #[inline]
    pub(crate) fn local(&self, turn: Quat) -> Quat {
        (self.socket * turn * self.plug.conjugate()).normalize()
    }
}

/// Takes a model-space axis into the bone's parent at rest. A mirrored parent is negated, which
/// makes it a rotation, so angles keep their sense.
pub(crate) fn into_parent(skeleton: &Skeleton, rest: &ModelPose, bone: Bone) -> Mat3 {
    let parent = skeleton.parent(bone).map_or(Mat3::IDENTITY, |up| rest[up].matrix3.into());
    parent.inverse() * parent.determinant().signum()
}

fn frame(x: Vec3, z: Vec3) -> Quat {
    Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z)).normalize()
}

/// Which way a bone points at rest, in model space.
fn pointing(skeleton: &Skeleton, rest: &ModelPose, bone: Bone, toward: Option<Bone>) -> Vec3 {
    let from_here = |other: Bone| rest.position(other) - rest.position(bone);
    let distance = |other: &Bone| from_here(*other).length();
    let furthest = skeleton.subtree(bone).iter().copied();
    let furthest = furthest.max_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(bone);
    // Bones that share this one's position say nothing about direction.
    let apart = |other: &Bone| distance(other) > 1e-3 * distance(&furthest);
    let path = std::iter::once(furthest).chain(skeleton.ancestors(furthest));
    let child = path.take_while(|&step| step != bone).filter(apart).last();
    let below = toward.filter(apart).or(child).and_then(|next| from_here(next).try_normalize());
    let above = || skeleton.ancestors(bone).find_map(|up| (-from_here(up)).try_normalize());
    below.or_else(above).unwrap_or(Vec3::Y)
}
