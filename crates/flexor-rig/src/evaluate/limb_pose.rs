use flexor::ik::kernel::{self, Segment, end_of};
use flexor::{Quat, Vec3};

use super::LimbBase;
use super::kernel::{curl, plane_of};
use super::table::{Column, row};
use crate::Mix;
use crate::rig::{LimbSolver, RigLimb};
use crate::values::{ComponentChannels, Setting};

/// A solved limb, in limb space.
#[derive(Clone, Debug)]
pub(crate) struct LimbPose {
    pub(crate) root: Vec3,
    pub(crate) blade: Quat,
    /// With their `length` channels but before `stretch`. Each one's turn is from the base pose.
    pub(crate) segments: Vec<Segment<f32>>,
    pub(crate) stretch: f32,
    pub(crate) end_frame: Quat,
    /// Where the channels asked the end to be, before any pin and roll.
    pub(crate) target: Vec3,
    /// The same after them, except that a chain's pin comes later. It may be out of reach.
    pub(crate) wanted: Vec3,
    /// Where the channels put the pole.
    pub(crate) pole: Vec3,
}

impl LimbPose {
    pub(super) fn read(base: &LimbBase, values: &ComponentChannels, column: &Column<'_>) -> Self {
        let mut segments: Vec<_> = base.stance.segments(|at| values.joints[at].scale.x).collect();
        for (index, segment) in segments.iter_mut().enumerate() {
            segment
                .turn_by(column.rotation(row::of_joint(index, row::OUT_TURN)).normalize().into());
        }
        let blade = column.rotation(row::OUT_BLADE).normalize();
        let pivot = column.vector(row::BLADE_PIVOT);
        Self {
            root: pivot - blade * pivot,
            blade,
            segments,
            stretch: column.get::<1>(row::OUT_STRETCH)[0],
            end_frame: column.rotation(row::OUT_END).normalize(),
            target: column.vector(row::OUT_TARGET),
            wanted: column.vector(row::OUT_WANTED),
            pole: column.vector(row::OUT_POLE),
        }
    }

    pub(crate) fn end(&self) -> Vec3 {
        self.root + Vec3::from(end_of(&self.segments)) * self.stretch
    }

    /// A joint's position; one past the last segment is the end.
    pub(crate) fn position(&self, joint: usize) -> Vec3 {
        let vectors = self.segments[..joint].iter().map(|segment| Vec3::from(segment.vector));
        self.root + vectors.sum::<Vec3>() * self.stretch
    }

    /// A joint's own frame; one past the last segment is the end.
    pub(crate) fn frame(&self, limb: &RigLimb, base: &LimbBase, joint: usize) -> Quat {
        let joint = joint.min(limb.joints.len() - 1);
        self.segments
            .get(joint)
            .map_or(self.end_frame, |segment| Quat::from(segment.turn) * base.frame(joint))
    }

    /// The pose before pitch, bow, twist and curl.
    pub(crate) fn unshaped(
        &self,
        limb: &RigLimb,
        base: &LimbBase,
        values: &ComponentChannels,
    ) -> Self {
        let (mut pose, settings) = (self.clone(), &values.settings);
        match limb.shape {
            LimbSolver::TwoBone => {}
            LimbSolver::Fold => {
                kernel::twist(
                    &mut pose.segments,
                    settings[Setting::Twist].to_radians() * -limb.outward,
                );
                kernel::bow(&mut pose.segments, settings[Setting::Bow].to_radians() * limb.outward);
                kernel::pitch(&mut pose.segments, -settings[Setting::Pitch]);
            }
            LimbSolver::Chain(_) => {
                curl(&mut pose.segments, -settings[Setting::Curl], |index| base.frame(index).into())
            }
        }
        pose
    }

    /// The line to the end and the way that the second joint points. Call it on an unshaped pose.
    pub(crate) fn plane(&self, limb: &RigLimb) -> (Vec3, Vec3) {
        let (line, front) = plane_of(limb, &self.segments);
        (line.into(), front.into())
    }

    /// Radians about the line, from the plane of the bend round to a point. A point on the line has 0.
    pub(crate) fn swivel_to(&self, limb: &RigLimb, point: Vec3) -> f32 {
        let (line, front) = self.plane(limb);
        let aside = (point - self.root).reject_from_normalized(line);
        if aside.length() < 1e-4 {
            0.0
        } else {
            line.dot(front.cross(aside)).atan2(front.dot(aside))
        }
    }

    /// Where the pole handle is shown: on the pole where that holds the limb, and else in the plane that
    /// the limb really has, so that touching it moves nothing. Call it on an unshaped pose.
    pub(crate) fn shown_pole(&self, limb: &RigLimb, values: &ComponentChannels) -> Vec3 {
        let holds = limb.mix != Mix::Synced || values.settings[Setting::PoleHold] >= 1.0;
        if holds || self.swivel_to(limb, self.pole).abs() <= 5e-6 {
            return self.pole;
        }
        let ((line, front), pole) = (self.plane(limb), self.pole - self.root);
        let least = (self.position(1) - self.root).dot(front) + 0.2;
        self.root
            + line * pole.dot(line)
            + front * pole.reject_from_normalized(line).length().max(least)
    }
}
