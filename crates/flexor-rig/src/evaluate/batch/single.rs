//! The root, a free bone and a head: [`SinglePose`](crate::evaluate::SinglePose) in lanes.

use flexor::Vec3;
use flexor::glam::Vec4;
use flexor::wide::{Lane, Mask, Part, Q, V3};

use super::lanes::{Lanes, Placed, PlacedRows, Step};
use super::layer::Layer;
use super::scenes::{Change, Scenes};
use super::turn::{Context, Turn};
use crate::evaluate::context::GAZE_DISTANCE;
use crate::evaluate::kernel::{blend, euler, toward};
use crate::rig::Mechanism;
use crate::values::Setting;

/// Poses a component that is no limb. `carry` is left with the turn and scale that it made.
pub(super) fn pose(
    turn: &Turn<'_>,
    scenes: &mut Scenes<'_>,
    context: &Context,
    carry: &mut PlacedRows,
    lanes: Lanes,
) {
    let mut to = PlacedRows::default();
    for &bone in turn.component.bones() {
        scenes.need_posed(bone, lanes);
        let posed = &scenes.memory.posed;
        lanes.run(&mut Single { turn, posed, context, bone, carry, to: &mut to });
        scenes.change(bone, Change::Put(&to), lanes);
    }
}

struct Single<'a> {
    turn: &'a Turn<'a>,
    posed: &'a Layer,
    context: &'a Context,
    bone: flexor::Bone,
    carry: &'a mut PlacedRows,
    to: &'a mut PlacedRows,
}

impl Step for Single<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let Self { turn, context, .. } = *self;
        let (token, bone) = (part.token, self.posed.get(part, self.bone));
        let (origin, zero) = match &turn.component.body {
            Mechanism::Root { pivot, frame } => (
                self.posed.get(part, None).position + V3::splat(token, pivot.as_vec3()),
                Q::splat(token, frame.as_quat()),
            ),
            Mechanism::Bone(single) | Mechanism::Aim(single) => {
                (bone.position, bone.rotation * Q::splat(token, single.frame.as_quat()))
            }
            Mechanism::Limb(_) => return,
        };
        let is_head = matches!(turn.component.body, Mechanism::Aim(_));
        let ahead = if is_head { (GAZE_DISTANCE * turn.component.size) as f32 } else { 0.0 };
        let ahead = zero * V3::splat(token, Vec3::Y * ahead);

        // The target is measured from `origin`.
        let [x, y, z, mut look] =
            turn.four(part, |values| values.offsets.goal.extend(values.settings[Setting::Look]));
        let mut target = ahead + context.shift(part, origin + ahead, V3::new(x, y, z));
        let [x, y, z, scale] = turn.four(part, |values| {
            let joint = values.joints[0];
            (if is_head { joint.rotate } else { values.offsets.orient }).extend(joint.scale.x)
        });
        let unturned = if is_head { zero } else { context.drift.get(part).rotation * zero };
        let mut frame = unturned * euler(V3::new(x, y, z));
        if context.has_pins {
            let [weight, turn_weight, ..] =
                turn.of_pin(part, |hold| Vec4::new(hold.weight, hold.turn_weight(), 0.0, 0.0));
            let (held, holds) = (context.held.get(part), weight.above(0.0));
            target = V3::select(holds, toward(target, held.position - origin, weight), target);
            look = look + look.one_minus() * weight;
            if !is_head {
                frame = blend(frame, held.rotation, turn_weight);
            }
        }
        if is_head {
            if look.above(0.0).any() {
                frame = blend(frame, looking_along(frame, target), look);
            }
            target = V3::splat(token, Vec3::ZERO);
        }

        let rotation = (frame * zero.inverse()).normalize();
        let carry = Placed { position: target, rotation, scale };
        let arm = bone.position - origin;
        let position = bone.position + (target + (carry.vector(arm) - arm));
        self.to.set(part, Placed { position, rotation: rotation * bone.rotation, scale });
        self.carry.set_where(part, chosen, carry);
    }
}

/// Turns a head about its neck and then nods it, so that it looks along `gaze` without tilting.
#[inline(always)]
fn looking_along<L: Lane>(head: Q<L>, gaze: V3<L>) -> Q<L> {
    let token = gaze.token();
    let [x, y, z] = (head.inverse() * gaze).normalize().to_array();
    let level = (y * y + z * z).sqrt();
    let turn = L::select(level.below(1e-6), level.constant(0.0), z.atan2(y));
    head * Q::from_axis_angle(V3::splat(token, Vec3::X), turn)
        * Q::from_axis_angle(V3::splat(token, Vec3::Z), -x.atan2(level))
}
