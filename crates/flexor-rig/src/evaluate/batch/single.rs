//! The root, a free bone and a head, in a batch. The formulas are [`SingleTarget`]'s.

use flexor::wide::{Lane, Q, RowPart, V3};
use flexor::{Bone, Vec3};

use super::context::BatchContext;
use super::lanes::{LaneSet, LaneStep, Similarity, SimilarityRows};
use super::poses::{BoneChange, PosingBatch};
use crate::evaluate::context::GAZE_DISTANCE;
use crate::evaluate::kernel::euler;
use crate::evaluate::neck::NeckRange;
use crate::evaluate::schedule::ScheduledComponent;
use crate::evaluate::single::{AimingHead, SinglePin, SingleTarget};
use crate::rig::Mechanism;
use crate::rotation::InLanes;
use crate::values::Setting;

/// Poses a component with a single handle. `motion` is left with what it did to its bones, about the
/// handle's old position.
pub(super) fn pose(
    scheduled: &ScheduledComponent<'_>,
    posing: &mut PosingBatch<'_>,
    context: &BatchContext,
    motion: &mut SimilarityRows,
    lanes: LaneSet,
) {
    let mut placed = SimilarityRows::default();
    for &bone in scheduled.component.bones() {
        posing.update_posed(bone, lanes);
        lanes.run(&mut PoseSingle {
            scheduled,
            posing,
            context,
            bone,
            motion,
            placed: &mut placed,
        });
        posing.change(bone, BoneChange::Place(&placed), lanes);
    }
}

struct PoseSingle<'a, 'b> {
    scheduled: &'a ScheduledComponent<'a>,
    posing: &'a PosingBatch<'b>,
    context: &'a BatchContext,
    bone: Bone,
    motion: &'a mut SimilarityRows,
    /// Where the bone goes.
    placed: &'a mut SimilarityRows,
}

impl LaneStep for PoseSingle<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let Self { scheduled, context, .. } = *self;
        let component = scheduled.component;
        let token = register.token;
        let poses = self.posing.in_register(register);
        let bone = poses.posed(self.bone);
        let is_head = matches!(component.mechanism, Mechanism::Aim(..));

        // The handle before it moves. Every point below is measured from it.
        let handle = match &component.mechanism {
            Mechanism::Root { pivot, frame } => Similarity::rigid(
                poses.posed(None).position + V3::splat(token, pivot.as_vec3()),
                Q::splat(token, frame.as_quat()),
            ),
            Mechanism::Bone(single) | Mechanism::Aim(single, _) => Similarity::rigid(
                bone.position,
                bone.rotation * Q::splat(token, single.frame.as_quat()),
            ),
            Mechanism::Limb(_) => return,
        };
        let at_handle = V3::splat(token, Vec3::ZERO);

        // What the channels ask for. Only a head's target is in its space, and not its rotation.
        let [x, y, z, look] = scheduled
            .gather(register, |values| values.offsets.goal.extend(values.settings[Setting::Look]));
        let gaze = if is_head { (GAZE_DISTANCE * component.size) as f32 } else { 0.0 };
        let neutral = handle.rotation * V3::splat(token, Vec3::Y * gaze);
        let point = neutral + context.shift(register, handle.position + neutral, V3::new(x, y, z));
        let [x, y, z, scale] = scheduled.gather(register, |values| {
            let joint = values.joints[0];
            let degrees = if is_head { joint.rotate } else { values.offsets.orient };
            degrees.extend(joint.scale.x)
        });
        let mut frame = handle.rotation;
        if !is_head {
            frame = context.drift.get(register).rotation * frame;
        }
        let asked = SingleTarget { point, frame: frame * euler(V3::new(x, y, z)), look };

        let mut pin = None;
        if context.has_pins {
            let held = context.pin.get(register);
            let weights = scheduled.pin_weights(register);
            pin = Some(SinglePin {
                position: held.position - handle.position,
                frame: held.rotation,
                weight: weights.position,
                rotation_weight: weights.rotation,
            });
        }
        let mut head = is_head.then_some(AimingHead { position: at_handle, neck: None });
        if let (Some(head), Mechanism::Aim(_, Some(neck))) = (&mut head, &component.mechanism) {
            let mut centre = handle.rotation;
            if component.carrier.is_none() {
                let parent = poses.posed(self.posing.skeleton.parent(self.bone));
                centre = parent.rotation * Q::splat(token, neck.centre.as_quat());
            }
            head.neck = Some(NeckRange { centre, degrees: neck.degrees });
        }
        let solved = asked.solve(InLanes::<L>(token), pin, head);

        // The bone goes with the handle. Only a root's bones are not at the handle itself.
        let motion = Similarity {
            position: if is_head { at_handle } else { solved.point },
            rotation: (solved.frame * handle.rotation.inverse()).normalize(),
            scale,
        };
        let to_bone = bone.position - handle.position;
        let shift = motion.position + (motion.transform_vector(to_bone) - to_bone);
        let rotation = motion.rotation * bone.rotation;
        self.placed.set(register, Similarity { position: bone.position + shift, rotation, scale });
        self.motion.set_where(register, chosen, motion);
    }
}
