use flexor::glam::{DAffine3, DQuat, DVec3};
use flexor::ik::kernel::{Segment, end_of};
use flexor::{Bone, InstructionSet, Quat, Vec3};

use super::context::Places;
use super::kernel::{length_of, resting_pole, unsoftened};
use super::table::{Column, Table, row};
use super::{Context, Instant, LimbPose};
use crate::Mix;
use crate::rig::Limb;
use crate::scene::Placed;
use crate::values::{Setting, Values};

/// A limb's base pose in *limb space*: its parent's space made right-handed, with the first joint at
/// the origin and the limb's length as the unit. Whatever the file's units, handedness or distance from
/// the origin, the solve sees the same numbers.
#[derive(Clone, Debug)]
pub(crate) struct LimbBase {
    to_scene: Placed,
    from_scene: DAffine3,
    /// Each joint with its own frame, and then a chain's tip.
    pub(crate) joints: Vec<Spot>,
    /// These have their bones' rotations.
    pub(super) riders: Vec<Spot>,
    pub(super) followers: Vec<Spot>,
    pub(super) end_bone: Spot,
    pub(super) blade: Option<Spot>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub(crate) position: DVec3,
    pub(crate) rotation: DQuat,
}

impl LimbBase {
    pub(super) fn new(limb: &Limb, parent: Placed, instant: &mut Instant) -> Option<Self> {
        let from_parent = parent.inverse();
        let last = limb.joints.len() - 1;
        let carrier = limb.joints[last - usize::from(!limb.joints[last].attached)].bone;
        let hangs_elsewhere = |bone| {
            limb.followers.contains(&bone) || (bone == limb.joints[last].bone && bone != carrier)
        };
        let tip = limb.tip.map(|tip| instant.posed.get(carrier).matrix.transform_point3(tip));
        let mut spot_of = |bone: Bone| {
            let placed = if hangs_elsewhere(bone) {
                instant.carry_of(carrier) * instant.base.get(bone)
            } else {
                instant.posed.get(bone)
            };
            let position = from_parent.matrix.transform_point3(placed.position());
            Spot { position, rotation: from_parent.rotation * placed.rotation }
        };
        let mut joints: Vec<Spot> = limb.joints.iter().map(|joint| spot_of(joint.bone)).collect();
        let end_bone = joints[last];
        let riders = limb.riders.iter().map(|rider| spot_of(rider.bone)).collect();
        let followers: Vec<Spot> = limb.followers.iter().map(|&bone| spot_of(bone)).collect();
        joints[last].rotation = followers.first().unwrap_or(&end_bone).rotation;
        joints.iter_mut().zip(&limb.joints).for_each(|(spot, joint)| spot.rotation *= joint.frame);
        let tip = tip
            .map(|tip| Spot { position: from_parent.matrix.transform_point3(tip), ..joints[last] });
        joints.extend(tip);

        let origin = joints[0].position;
        let length: f64 =
            joints.windows(2).map(|pair| pair[0].position.distance(pair[1].position)).sum();
        let unit = length * parent.matrix.matrix3.determinant().signum();
        let matrix = parent.matrix
            * DAffine3::from_translation(origin)
            * DAffine3::from_scale(DVec3::splat(unit));
        let (to_scene, from_scene) = (Placed { matrix, ..parent }, matrix.inverse());
        let mut base = Self {
            to_scene,
            from_scene,
            joints,
            riders,
            followers,
            end_bone,
            blade: limb.blade.map(spot_of),
        };
        let spots = base
            .joints
            .iter_mut()
            .chain(&mut base.riders)
            .chain(&mut base.followers)
            .chain(&mut base.blade);
        spots
            .chain([&mut base.end_bone])
            .for_each(|spot| spot.position = (spot.position - origin) / unit);
        from_scene.is_finite().then_some(base)
    }

    pub(crate) fn point_in_scene(&self, point: DVec3) -> DVec3 {
        self.to_scene.matrix.transform_point3(point)
    }

    pub(crate) fn frame_in_scene(&self, frame: DQuat) -> DQuat {
        self.to_scene.rotation * frame
    }

    /// Points are brought near enough that their squares are finite in `f32`.
    pub(crate) fn point_from_scene(&self, point: DVec3) -> Vec3 {
        self.from_scene.transform_point3(point).clamp_length_max(1e12).as_vec3()
    }

    pub(crate) fn frame_from_scene(&self, frame: DQuat) -> Quat {
        (self.to_scene.rotation.inverse() * frame).as_quat()
    }

    /// The limb's length in the scene.
    pub(crate) fn unit(&self) -> f64 {
        self.to_scene.matrix.matrix3.determinant().abs().cbrt()
    }

    pub(crate) fn frame(&self, joint: usize) -> Quat {
        self.joints[joint].rotation.as_quat()
    }

    pub(super) fn vector(&self, segment: usize) -> DVec3 {
        self.joints[segment + 1].position - self.joints[segment].position
    }

    /// A segment of no length is given a very little, so that it has a direction.
    fn solvable_vector(&self, segment: usize, length: f32) -> Vec3 {
        let vector = self.vector(segment);
        let vector = if vector.length() < 1e-7 {
            self.joints[segment].rotation * DVec3::X * 1e-7
        } else {
            vector
        };
        vector.as_vec3() * length
    }

    /// The segments at the base pose, each as many times as long as `length` says.
    pub(crate) fn segments(&self, limb: &Limb, length: impl Fn(usize) -> f32) -> Vec<Segment<f32>> {
        let segment = |index: usize| {
            let (joint, vector) = (&limb.joints[index], self.solvable_vector(index, length(index)));
            Segment::new(
                vector.into(),
                (self.frame(index) * joint.next_hinge).into(),
                joint.next_bend,
            )
        };
        (0..limb.segment_count()).map(segment).collect()
    }

    /// A zero goal is the *unsoftened* end, or softness would move a limb that nobody touched.
    pub(super) fn zero(&self, limb: &Limb, values: &Values) -> Places {
        let (end, segments) = (self.joints[limb.segment_count()], self.segments(limb, |_| 1.0));
        let (vector, softness) = (end_of(&segments), values.settings[Setting::Softness]);
        let beyond = Vec3::from(unsoftened(vector, length_of(&segments), softness) - vector);
        let pole = if limb.is_chain() { Vec3::ZERO } else { resting_pole(limb, &segments).into() };
        Places {
            goal: self.point_in_scene(end.position + beyond.as_dvec3()),
            frame: self.frame_in_scene(end.rotation),
            pole: self.point_in_scene(pole.as_dvec3()),
        }
    }

    /// Writes what the kernel reads.
    pub(super) fn load(
        &self,
        limb: &Limb,
        context: &Context,
        values: &Values,
        mut column: Column<'_>,
    ) {
        let (zero, anchor) = (self.zero(limb, values), &context.anchor);
        for (row, zero, offset) in [
            (row::GOAL, zero.goal, values.offsets.goal),
            (row::POLE, zero.pole, values.offsets.pole),
        ] {
            let from =
                if limb.mix == Mix::IkOnFk { self.point_from_scene(zero) } else { Vec3::ZERO };
            column.set(row, self.point_from_scene(anchor.point(zero, offset)) - from);
        }
        column.set(row::SPACE_FRAME, self.frame_from_scene(anchor.frame(zero.frame)));
        column.set(row::ORIENT, values.offsets.orient);
        column.set(row::OVERREACH, [values.overreach]);
        column.set(row::FK_SHIFT, limb.roll_by(values.rolled, values).shift);
        column.set(row::SETTINGS, values.settings.0);
        let roll = limb.roll(values);
        column.set(row::ROLL_SHIFT, roll.shift);
        column.set(row::ROLL_TURN, roll.turn);
        column.set(row::BLADE, values.blade);
        column
            .set(row::BLADE_PIVOT, self.blade.map_or(Vec3::ZERO, |blade| blade.position.as_vec3()));
        if let Some(hold) = &values.hold {
            let (position, frame) = context.held(hold);
            column.set(row::PIN_POSITION, self.point_from_scene(position));
            column.set(row::PIN_FRAME, self.frame_from_scene(frame));
            column.set(row::PIN_PIVOT, limb.pivot(hold.pivot, values));
            column.set(row::PIN_WEIGHT, [hold.weight]);
            column.set(row::PIN_TURN_WEIGHT, [hold.turn_weight()]);
        }
        for index in 0..self.joints.len() {
            column.set(row::of_joint(index, row::FRAME), self.frame(index));
        }
        for (index, joint) in values.joints.iter().enumerate() {
            column.set(row::of_joint(index, row::ROTATE), joint.rotate);
            if index < limb.segment_count() {
                column.set(
                    row::of_joint(index, row::VECTOR),
                    self.solvable_vector(index, joint.scale.x),
                );
            }
        }
    }

    /// Evaluates one instant on one lane.
    pub(crate) fn solve(&self, limb: &Limb, context: &Context, values: &Values) -> LimbPose {
        let mut table = Table::new(limb.segment_count(), 1, 1);
        self.load(limb, context, values, table.column(0));
        super::solve(limb, &mut table, InstructionSet::ONE_LANE);
        LimbPose::read(limb, self, values, &table.column(0))
    }
}
