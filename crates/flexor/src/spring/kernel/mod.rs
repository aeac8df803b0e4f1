//! What a pass does to one joint in each lane. The lanes are the strands of one character, or the
//! characters of a batch.
//!
//! Tails are simulated in *simulation space*. It has the world's axes, and its origin is the
//! character's position at the current step, which keeps `f32` precise however far out the character
//! stands. So the space itself moves from step to step, and what was stored a step ago must first be
//! brought into the new one.

mod matrix;
mod swing;

pub(super) use self::matrix::matrix_size;
use self::swing::{SwingLimit, SwingingBone, nearest_on_segment};
use super::collider::ColliderKind;
use crate::wide::{Lane, LaneMask, LaneMatrix, LaneRow, LaneTransform, Q, V3};

/// What one pass over the strands does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PassKind {
    /// Puts each tail where its bone points, with no speed.
    Restart,
    /// Takes one fixed step.
    Step,
    /// Swings the bones part of the way to where the next step would put them, and stores no tail.
    /// Unlike a blend of the last two steps, this does not lag behind the pose.
    Preview,
}

/// The settings of one row of joints, with a strand in each lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct JointSettingRows {
    /// The tail, in the bone's own space.
    pub(super) tail: [LaneRow; 3],
    /// One over the bone's length in the rest pose, or 0 where the bone does not swing.
    pub(super) inverse_rest_length: LaneRow,
    /// One minus the drag.
    pub(super) inertia: LaneRow,
    /// Multiplied by the duration of a step, as `gravity` is.
    pub(super) stiffness: LaneRow,
    pub(super) gravity: [LaneRow; 3],
    pub(super) hit_radius: LaneRow,
    /// The cosine and sine of the angle limit.
    pub(super) cone: [LaneRow; 2],
    /// A unit axis in the bone's own space, or zero for none.
    pub(super) hinge: [LaneRow; 3],
    /// The sine of the angle by which it may leave the hinge's plane.
    pub(super) max_lean_sin: LaneRow,
    /// The middle of the limit, in the bone's own space, at any length.
    pub(super) limit_center: [LaneRow; 3],
    /// Whether any lane has had a cone or a hinge.
    pub(super) has_limits: bool,
}

impl JointSettingRows {
    /// The limit of the joints that `read` picks. `local` is the pose's transform for the bone.
    #[inline(always)]
    fn limit<L: Lane>(
        &self,
        local: &LaneTransform<L>,
        read: &impl Fn(&LaneRow) -> L,
    ) -> SwingLimit<L> {
        SwingLimit::new(
            local.rotation * read_vector(&self.limit_center, read).times(local.scale),
            local.rotation * read_vector(&self.hinge, read),
            [(*read)(&self.cone[0]), (*read)(&self.cone[1])],
            (*read)(&self.max_lean_sin),
        )
    }
}

/// What a pass changes of a joint.
pub(super) struct JointMotion<L: Lane> {
    /// The tail after the last step, in that step's simulation space.
    pub(super) tail: V3<L>,
    /// The tail one step earlier, in the same space.
    pub(super) previous_tail: V3<L>,
    /// From the pose's rotation to the one shown, in the parent's space.
    pub(super) swing: Q<L>,
}

impl<L: Lane> JointMotion<L> {
    #[inline(always)]
    pub(super) fn is_finite(&self) -> L::Mask {
        (self.swing.dot(self.swing) + self.tail.length_squared()).below(f32::MAX)
    }
}

/// What all the joints down a strand have in common during one pass.
pub(super) struct StrandPass<L: Lane> {
    pub(super) kind: PassKind,
    /// The fraction of a step that a preview shows.
    pub(super) phase: L,
    /// Takes a stationary point from the last step's simulation space to this one's.
    pub(super) from_last_step: LaneMatrix<L>,
    /// Wind, multiplied by the duration of a step.
    pub(super) force: V3<L>,
}

impl<L: Lane> StrandPass<L> {
    /// Moves a joint's tail, and finds its swing.
    ///
    /// `parent` is in simulation space, and `local` is the pose's transform for the bone. `read` picks
    /// this joint's lanes from a row of `settings`. `collider` gives each collider that the joint
    /// can hit, by an index below `collider_count`.
    #[inline(always)]
    pub(super) fn run_joint(
        &self,
        parent: &LaneMatrix<L>,
        local: &LaneTransform<L>,
        motion: &mut JointMotion<L>,
        (settings, read): (&JointSettingRows, impl Fn(&LaneRow) -> L),
        (collider_count, collider): (usize, impl Fn(usize) -> PlacedCollider<L>),
    ) {
        let tail_in_bone = read_vector(&settings.tail, &read);
        let inverse_rest_length = read(&settings.inverse_rest_length);
        let mut bone = SwingingBone::new(parent, local, tail_in_bone, inverse_rest_length);
        if self.kind == PassKind::Restart {
            bone.set_swing(parent, motion.swing);
            motion.tail = bone.tail;
            motion.previous_tail = bone.tail;
            return;
        }

        // Integrate.
        let last_tail = self.from_last_step.point(motion.tail);
        bone.integrate(
            self.from_last_step.point(motion.previous_tail),
            last_tail,
            read(&settings.inertia),
            read(&settings.stiffness),
            read_vector(&settings.gravity, &read) + self.force,
        );

        // Collide, and limit. A limit acts at once on any move of the tail, as in
        // `VRMC_springBone_limit`, and so it prevails over colliders.
        let hit_radius = read(&settings.hit_radius) * bone.scale;
        let mut unlimited = bone.has_length();
        for index in 0..=collider_count {
            if settings.has_limits && unlimited.any() {
                bone.limit(parent, &settings.limit(local, &read), unlimited);
            }
            if index < collider_count {
                let before = bone.tail;
                collider(index).collide(&mut bone, last_tail, hit_radius);
                if settings.has_limits {
                    unlimited = (bone.tail - before).length_squared().above(0.0);
                }
            }
        }
        if self.kind == PassKind::Preview {
            bone.point_at(last_tail.lerp(bone.tail, self.phase));
            if settings.has_limits {
                bone.limit(parent, &settings.limit(local, &read), bone.has_length());
            }
        }

        if self.kind == PassKind::Step {
            motion.tail = bone.tail;
            motion.previous_tail = last_tail;
        }
        let swing = bone.swing(parent);
        motion.swing = Q::select(bone.has_length(), swing, Q::identity(last_tail.token()));
    }
}

#[inline(always)]
fn read_vector<L: Lane>([x, y, z]: &[LaneRow; 3], read: &impl Fn(&LaneRow) -> L) -> V3<L> {
    V3::new((*read)(x), (*read)(y), (*read)(z))
}

/// A collider in the current step's simulation space.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlacedCollider<L: Lane> {
    pub(super) kind: ColliderKind,
    pub(super) inside: bool,
    /// A point, then the capsule's segment from that point or the plane's normal.
    pub(super) now: [V3<L>; 2],
    /// The same at the last step.
    pub(super) before: [V3<L>; 2],
    pub(super) radius: L,
}

impl<L: Lane> PlacedCollider<L> {
    /// A sphere of no size, to fill a list with before the colliders are placed.
    #[inline(always)]
    pub(super) fn placeholder(token: L::Token) -> Self {
        let zeros = [V3::splat(token, glam::Vec3::ZERO); 2];
        let radius = L::splat(token, 0.0);
        Self { kind: ColliderKind::Sphere, inside: false, now: zeros, before: zeros, radius }
    }

    #[inline(always)]
    fn collide(&self, bone: &mut SwingingBone<L>, last_tail: V3<L>, hit_radius: L) {
        // A capsule acts as a sphere at the point of its segment that is nearest to the tail.
        let [center, center_before] = match self.kind {
            ColliderKind::Sphere => [self.now[0], self.before[0]],
            ColliderKind::Capsule => [
                nearest_on_segment(self.now, bone.tail),
                nearest_on_segment(self.before, last_tail),
            ],
            ColliderKind::Plane => return bone.keep_above(self.now[0], self.now[1], hit_radius),
        };
        if self.inside {
            bone.keep_inside(center, self.radius - hit_radius);
        } else {
            bone.keep_outside(center, last_tail - center_before, self.radius + hit_radius);
        }
    }
}

/// The pose's transform for a bone, a fraction of the way from the last frame to this one.
#[inline(always)]
pub(super) fn between_frames<L: Lane>(
    last: &LaneTransform<L>,
    next: &LaneTransform<L>,
    fraction: L,
) -> LaneTransform<L> {
    let last_weight = fraction.one_minus();
    let is_long_way = last.rotation.dot(next.rotation).below(0.0);
    let last_weight = L::select(is_long_way, -last_weight, last_weight);
    LaneTransform {
        translation: last.translation.lerp(next.translation, fraction),
        rotation: (last.rotation.scaled(last_weight) + next.rotation.scaled(fraction)).normalize(),
        scale: last.scale.lerp(next.scale, fraction),
    }
}
