//! From a solved limb to its bones.

use flexor::glam::{DMat3, DQuat, DVec3};
use flexor::{Bone, Quat, Vec3};

use super::LimbBase;
use super::stance::Spot;
use super::table::{Column, row};
use crate::Mix;
use crate::rig::{InBetweenBone, RigLimb};
use crate::rotation::{from_axis_angle, total_twist, twist_about, twist_spread, unit};
use crate::scene::{ScenePose, is_sheared, stretch_along};
use crate::trigonometry::round;
use crate::values::{ComponentChannels, JointValues};

/// A joint that would move by less than this many limb lengths keeps its translation's bits.
const SLACK: f64 = 3e-6;

/// One instant of a limb, with the kernel's results in `column`.
pub(super) struct Solved<'a> {
    pub(super) limb: &'a RigLimb,
    pub(super) base: &'a LimbBase,
    pub(super) values: &'a ComponentChannels,
    pub(super) column: Column<'a>,
}

/// A bone that has been written, with its rotation in limb space, whose children are already in
/// their places because it has only turned. `None` for the bone is the scene.
type Carrier = Option<(Option<Bone>, DQuat)>;

impl Solved<'_> {
    /// Writes the bones. Returns whether a thickness came out sheared.
    pub(super) fn write(&self, scene: &mut ScenePose) -> bool {
        let (limb, stance) = (self.limb, &*self.base.stance);
        let top = limb.blade.unwrap_or(limb.joints[0].bone);
        let mut carrier = stance.is_even.then(|| (scene.skeleton().parent(top), DQuat::IDENTITY));
        let (mut position, mut blade_turn) = (DVec3::ZERO, DQuat::IDENTITY);
        if let Some((bone, spot)) = limb.blade.zip(stance.blade) {
            blade_turn = unit(self.column.rotation(row::OUT_BLADE).as_dquat());
            let rotation = blade_turn * spot.rotation;
            carrier = self.put(scene, bone, carrier, rotation, || spot.position);
            position = spot.position - blade_turn * spot.position;
        }
        let [stretch] = self.column.get(row::OUT_STRETCH);
        let mut thickness = Thickness::default();
        let mut riders = limb.riders.iter().zip(&stance.riders).peekable();
        let mut turn = self.turn(0);
        for (index, joint) in limb.joints.iter().enumerate() {
            let (start, own) = (stance.joints[index], self.values.joints[index]);
            let is_end = index == limb.segment_count();
            let rotation = turn * stance.bone_rotations[index];
            carrier = self.put(scene, joint.bone, carrier, rotation, || position);
            let frame = || self.base.frame_in_scene(turn * start.rotation);
            let wanted = (own.scale != Vec3::ONE)
                .then(|| stretch_along(frame(), written_scale(own, is_end)));
            thickness.apply(scene, joint.bone, wanted, joint.attached);
            let carried =
                |spot: &Spot, by: f64| position + turn * (spot.position - start.position) * by;
            if is_end {
                for (&bone, spot) in limb.followers.iter().zip(&stance.followers) {
                    self.put(scene, bone, None, turn * spot.rotation, || carried(spot, 1.0));
                    thickness.apply(scene, bone, wanted, false);
                }
                self.keep_toes_down(scene, frame);
                break;
            }
            let (length, next_turn) = (f64::from(own.scale.x * stretch), self.turn(index + 1));
            carrier = carrier.filter(|_| length == 1.0 && thickness.inherited.is_none());
            while let Some((rider, spot)) = riders.next_if(|(rider, _)| rider.segment == index) {
                let twist = self.twist_for(rider, [blade_turn, turn, next_turn]);
                self.put(scene, rider.bone, carrier, turn * twist * spot.rotation, || {
                    carried(spot, length)
                });
            }
            (position, turn) = (position + turn * stance.vector(index) * length, next_turn);
        }
        thickness.sheared
    }

    /// Puts a bone at a place in limb space. A child of `carrier` has only to turn.
    #[inline(always)]
    fn put(
        &self,
        scene: &mut ScenePose,
        bone: Bone,
        carrier: Carrier,
        rotation: DQuat,
        position: impl FnOnce() -> DVec3,
    ) -> Carrier {
        match carrier {
            Some((parent, above)) if parent == scene.skeleton().parent(bone) => {
                let turned = scene.turn(bone, above.inverse() * rotation);
                let kept = || above * unit(scene.pose()[bone].rotation.as_dquat());
                Some((Some(bone), if turned { rotation } else { kept() }))
            }
            _ => {
                self.place(scene, bone, Spot { position: position(), rotation });
                None
            }
        }
    }

    fn place(&self, scene: &mut ScenePose, bone: Bone, spot: Spot) {
        let (base, slack) = (self.base, SLACK * self.base.unit());
        scene.place(
            bone,
            base.point_in_scene(spot.position),
            base.frame_in_scene(spot.rotation),
            slack,
        );
    }

    /// A joint's turn from the base pose; one past the last segment is the end.
    #[inline(always)]
    fn turn(&self, joint: usize) -> DQuat {
        if joint < self.limb.segment_count() {
            return unit(self.column.rotation(row::of_joint(joint, row::OUT_TURN)).as_dquat());
        }
        let base = self.base.stance.joints[joint].rotation;
        unit(self.column.rotation(row::OUT_END).as_dquat()) * base.inverse()
    }

    /// A rider's turn about its segment, given the turns of the blade and of the segment's two ends.
    #[inline(always)]
    fn twist_for(&self, rider: &InBetweenBone, [blade, near, far]: [DQuat; 3]) -> DQuat {
        let (axis, mut degrees) = (self.base.stance.directions[rider.segment], 0.0);
        if rider.far_twist > 0.0 {
            let twist = twist_about(near.inverse() * far, axis);
            degrees += rider.far_twist * self.with_whole_turns(rider.segment + 1, twist);
        }
        if rider.own_twist > 0.0 {
            let twist = twist_about(blade.inverse() * near, axis);
            degrees -= rider.own_twist * self.with_whole_turns(0, twist);
        }
        from_axis_angle(axis, degrees.to_radians())
    }

    /// A joint's twist in degrees. Its rotation says it only to a whole turn; the channels say which.
    #[inline(always)]
    fn with_whole_turns(&self, joint: usize, twist: f64) -> f64 {
        let own = self.values.joints[joint].rotate;
        let is_layered_end = self.limb.mix != Mix::Synced && joint == self.limb.segment_count();
        let laid_on = if is_layered_end { total_twist(self.values.offsets.orient) } else { 0.0 };
        if (f64::from(own.x) + laid_on - twist).abs() + twist_spread(own) < 179.0 {
            return twist;
        }
        twist + 360.0 * round((total_twist(own) + laid_on - twist) / 360.0)
    }

    fn keep_toes_down(&self, scene: &mut ScenePose, end_frame: impl FnOnce() -> DQuat) {
        let Some(ball) = self.limb.foot.as_ref().and_then(|foot| foot.ball_bone) else { return };
        let heel_lift = self.limb.roll(self.values).heel_lift;
        if heel_lift != Quat::IDENTITY {
            let (placed, end_frame) = (scene.get(ball), end_frame());
            let back = end_frame * heel_lift.as_dquat().inverse() * end_frame.inverse();
            scene.place(ball, placed.position(), back * placed.rotation, f64::INFINITY);
        }
    }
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
    /// `None` is no stretch.
    inherited: Option<DMat3>,
    sheared: bool,
}

impl Thickness {
    #[inline]
    fn apply(&mut self, scene: &mut ScenePose, bone: Bone, wanted: Option<DMat3>, inherits: bool) {
        if !inherits {
            self.inherited = None;
        }
        if wanted.is_none() && self.inherited.is_none() {
            return;
        }
        let (wanted, inherited) = (wanted.unwrap_or_default(), self.inherited.unwrap_or_default());
        if !wanted.abs_diff_eq(inherited, 1e-9) {
            let written = inherited * scene.stretch(bone, inherited.inverse() * wanted);
            self.inherited = Some(written);
            self.sheared |= is_sheared(written, wanted);
        }
    }
}
