use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::ik::kernel::{self, Segment, end_of};
use flexor::{Quat, Vec3};

use super::LimbBase;
use super::kernel::{curl, plane_of};
use super::limb_base::Spot;
use super::table::{Column, row};
use crate::Mix;
use crate::rig::{Limb, Shape};
use crate::rotation::{total_twist, twist_about};
use crate::scene::{Scene, is_sheared, stretch_along};
use crate::values::{JointValues, Setting, Values};

/// A joint that would move by less than this many limb lengths keeps its translation's bits.
const SLACK: f64 = 3e-6;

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
    pub(super) fn read(limb: &Limb, base: &LimbBase, values: &Values, column: &Column<'_>) -> Self {
        let mut segments = base.segments(limb, |index| values.joints[index].scale.x);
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
    pub(crate) fn frame(&self, limb: &Limb, base: &LimbBase, joint: usize) -> Quat {
        let joint = joint.min(limb.joints.len() - 1);
        self.segments
            .get(joint)
            .map_or(self.end_frame, |segment| Quat::from(segment.turn) * base.frame(joint))
    }

    /// The pose before pitch, bow, twist and curl.
    pub(crate) fn unshaped(&self, limb: &Limb, base: &LimbBase, values: &Values) -> Self {
        let (mut pose, settings) = (self.clone(), &values.settings);
        match limb.shape {
            Shape::TwoBone => {}
            Shape::Fold => {
                kernel::twist(
                    &mut pose.segments,
                    settings[Setting::Twist].to_radians() * -limb.outward,
                );
                kernel::bow(&mut pose.segments, settings[Setting::Bow].to_radians() * limb.outward);
                kernel::pitch(&mut pose.segments, -settings[Setting::Pitch]);
            }
            Shape::Chain(_) => {
                curl(&mut pose.segments, -settings[Setting::Curl], |index| base.frame(index).into())
            }
        }
        pose
    }

    /// The line to the end and the way that the second joint points. Call it on an unshaped pose.
    pub(crate) fn plane(&self, limb: &Limb) -> (Vec3, Vec3) {
        let (line, front) = plane_of(limb, &self.segments);
        (line.into(), front.into())
    }

    /// Radians about the line, from the plane of the bend round to a point. A point on the line has 0.
    pub(crate) fn swivel_to(&self, limb: &Limb, point: Vec3) -> f32 {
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
    pub(crate) fn shown_pole(&self, limb: &Limb, values: &Values) -> Vec3 {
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

    /// Writes the bones. Returns whether a thickness came out sheared.
    pub(super) fn write(
        &self,
        limb: &Limb,
        base: &LimbBase,
        values: &Values,
        scene: &mut Scene,
    ) -> bool {
        let slack = SLACK * base.unit();
        let place = |scene: &mut Scene, bone, spot: Spot| {
            scene.place(
                bone,
                base.point_in_scene(spot.position),
                base.frame_in_scene(spot.rotation),
                slack,
            );
        };
        let turns = self.turns(base);
        let mut position = DVec3::ZERO;
        if let Some((bone, spot)) = limb.blade.zip(base.blade) {
            let turn = self.blade.as_dquat().normalize();
            place(scene, bone, Spot { rotation: turn * spot.rotation, ..spot });
            position = spot.position - turn * spot.position;
        }
        let mut thickness = Thickness::default();
        let mut riders = limb.riders.iter().zip(&base.riders).peekable();
        for (index, joint) in limb.joints.iter().enumerate() {
            let (start, turn) = (base.joints[index], turns[index]);
            let is_end = index == limb.segment_count();
            let rotation = if is_end {
                base.end_bone.rotation
            } else {
                start.rotation * joint.frame.inverse()
            };
            place(scene, joint.bone, Spot { position, rotation: turn * rotation });
            let frame = base.frame_in_scene(turn * start.rotation);
            let wanted = stretch_along(frame, written_scale(values.joints[index], is_end));
            thickness.apply(scene, joint.bone, wanted, joint.attached);
            if is_end {
                for (&bone, spot) in limb.followers.iter().zip(&base.followers) {
                    let position = position + turn * (spot.position - start.position);
                    place(scene, bone, Spot { position, rotation: turn * spot.rotation });
                    thickness.apply(scene, bone, wanted, false);
                }
                self.keep_toes_down(limb, values, frame, scene);
                break;
            }
            let (vector, length) =
                (base.vector(index), f64::from(values.joints[index].scale.x * self.stretch));
            let axis = vector.normalize_or_zero();
            while let Some((rider, spot)) = riders.next_if(|(rider, _)| rider.segment == index) {
                let mut degrees = 0.0;
                if rider.far_twist > 0.0 {
                    degrees += rider.far_twist
                        * twist_of(
                            limb,
                            values,
                            index + 1,
                            turn.inverse() * turns[index + 1],
                            axis,
                        );
                }
                if rider.own_twist > 0.0 {
                    degrees -= rider.own_twist
                        * twist_of(limb, values, 0, self.blade.as_dquat().inverse() * turn, axis);
                }
                let rotation =
                    turn * DQuat::from_axis_angle(axis, degrees.to_radians()) * spot.rotation;
                place(
                    scene,
                    rider.bone,
                    Spot {
                        position: position + turn * (spot.position - start.position) * length,
                        rotation,
                    },
                );
            }
            position += turn * vector * length;
        }
        thickness.sheared
    }

    /// Each joint's turn from the base pose, the end's included.
    fn turns(&self, base: &LimbBase) -> Vec<DQuat> {
        let end = self.end_frame.as_dquat() * base.joints[self.segments.len()].rotation.inverse();
        let turns = self.segments.iter().map(|segment| Quat::from(segment.turn).as_dquat());
        turns.chain([end]).map(DQuat::normalize).collect()
    }

    fn keep_toes_down(&self, limb: &Limb, values: &Values, end_frame: DQuat, scene: &mut Scene) {
        let heel_lift = limb.roll(values).heel_lift;
        if let Some(ball) =
            limb.foot.and_then(|foot| foot.ball_bone).filter(|_| heel_lift != Quat::IDENTITY)
        {
            let (placed, back) =
                (scene.get(ball), end_frame * heel_lift.as_dquat().inverse() * end_frame.inverse());
            scene.place(ball, placed.position(), back * placed.rotation, f64::INFINITY);
        }
    }
}

/// A joint's twist in degrees. The rotation says it only to a whole turn; the channels say which.
fn twist_of(limb: &Limb, values: &Values, joint: usize, turn: DQuat, axis: DVec3) -> f64 {
    let mut about = total_twist(values.joints[joint].rotate);
    if limb.mix != Mix::Synced && joint == limb.segment_count() {
        about += total_twist(values.offsets.orient);
    }
    let twist = twist_about(turn, axis);
    twist + 360.0 * ((about - twist) / 360.0).round()
}

/// A segment's length moves the next joint and scales no bone, except as far as its thickness has
/// grown too: an even scale needs no shear.
fn written_scale(joint: JointValues, is_end: bool) -> Vec3 {
    let thickness = (joint.scale.y * joint.scale.z).sqrt();
    if is_end {
        joint.scale
    } else {
        joint.scale.with_x(joint.scale.x.clamp(thickness.min(1.0), thickness.max(1.0)))
    }
}

/// Gives each joint its own scale, by undoing what it inherits from those above.
#[derive(Default)]
struct Thickness {
    inherited: DMat3,
    sheared: bool,
}

impl Thickness {
    fn apply(&mut self, scene: &mut Scene, bone: flexor::Bone, wanted: DMat3, inherits: bool) {
        let inherited = if inherits { self.inherited } else { DMat3::IDENTITY };
        self.inherited = inherited;
        if !wanted.abs_diff_eq(inherited, 1e-9) {
            self.inherited = inherited * scene.stretch(bone, inherited.inverse() * wanted);
            self.sheared |= is_sheared(self.inherited, wanted);
        }
    }
}
