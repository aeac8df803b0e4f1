//! An anatomy built by a game, and which way a solver with none takes a joint to bend.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::anatomy::{
    Anatomy, BodyPart, ChainAnatomy, JointKind, LimbAnatomy, Place, Rider, Role, Side,
};
use flexor::ik::{Goal, LimbSolver, TwoBone};
use flexor::{Bone, ModelPose, Quat, Skeleton, Transform, Vec3};

use crate::harness::{assert_near, figure};

/// A skeleton that grows limb by limb from a pelvis at height 1, and faces +Z.
struct Sketch {
    parents: Vec<Option<usize>>,
    rest: Vec<Transform>,
}

impl Sketch {
    fn new() -> Self {
        Self { parents: vec![None], rest: vec![Transform::at(Vec3::Y)] }
    }

    fn bone(&mut self, parent: Bone, offset: impl Into<Vec3>) -> Bone {
        self.parents.push(Some(parent.index()));
        self.rest.push(Transform::at(offset.into()));
        Bone::new(self.rest.len() - 1)
    }

    /// Two segments of 0.45 that hang from `top`, with the middle joint bent toward +Z.
    fn limb(&mut self, top: [f32; 3], degrees: f32) -> [Bone; 3] {
        let (sin, cos) = (degrees / 2.0).to_radians().sin_cos();
        let upper = self.bone(Bone::new(0), top);
        let middle = self.bone(upper, Vec3::new(0.0, -cos, sin) * 0.45);
        [upper, middle, self.bone(middle, Vec3::new(0.0, -cos, -sin) * 0.45)]
    }

    fn leg_with_toes(&mut self, top: [f32; 3], degrees: f32) -> [Bone; 3] {
        let leg = self.limb(top, degrees);
        self.bone(leg[2], [0.0, -0.05, 0.15]);
        leg
    }

    fn skeleton(&self, facing: Quat) -> Skeleton {
        let mut rest = self.rest.clone();
        rest[0].rotation = facing;
        Skeleton::new(&self.parents, &rest).unwrap()
    }

    /// How far ahead the middle joint goes as the limb shortens to 0.54: by Pythagoras, 0.36 either way.
    fn knee_ahead(&self, limb: [Bone; 3], facing: Quat) -> f32 {
        let skeleton = self.skeleton(facing);
        let top = ModelPose::rest(&skeleton).position(limb[0]);
        let mut pose = skeleton.rest_pose();
        let goal = Goal::at(top + facing * Vec3::NEG_Y * 0.54);
        assert!(TwoBone::new(&skeleton, limb).unwrap().solve(&mut pose, goal).reached());
        (ModelPose::new(&skeleton, &pose).position(limb[1]) - top).dot(facing * Vec3::Z)
    }

    #[track_caller]
    fn assert_bends(&self, limb: [Bone; 3], ahead: f32) {
        let turns = [0.0, PI, FRAC_PI_2].map(Quat::from_rotation_y);
        for facing in turns.into_iter().chain([Quat::from_rotation_x(FRAC_PI_2)]) {
            let found = self.knee_ahead(limb, facing);
            assert!((found - ahead).abs() < 1e-4, "{found} when rotated by {facing}");
        }
    }
}

const LEFT_HIP: [f32; 3] = [0.1, 0.0, 0.0];
const RIGHT_HIP: [f32; 3] = [-0.1, 0.0, 0.0];

#[test]
fn a_knee_that_rests_slightly_backward_bends_toward_the_toes_of_either_foot() {
    let mut sketch = Sketch::new();
    let with_toes = sketch.leg_with_toes(LEFT_HIP, -5.0);
    sketch.assert_bends(with_toes, 0.36);
    let without = sketch.limb(RIGHT_HIP, -5.0);
    sketch.assert_bends(with_toes, 0.36);
    sketch.assert_bends(without, 0.36);
}

#[test]
fn a_lone_upright_leg_faces_z_unless_its_knee_points_sideways() {
    let mut sketch = Sketch::new();
    let leg = sketch.limb(LEFT_HIP, -5.0);
    assert!((sketch.knee_ahead(leg, Quat::IDENTITY) - 0.36).abs() < 1e-4);
    assert!((sketch.knee_ahead(leg, Quat::from_rotation_y(FRAC_PI_2)) + 0.36).abs() < 1e-4);
}

#[test]
fn with_no_toes_a_figure_bends_as_it_rests_whichever_way_it_faces() {
    let mut sketch = Sketch::new();
    let leg = sketch.limb(LEFT_HIP, 5.0);
    sketch.limb(RIGHT_HIP, 5.0);
    sketch.assert_bends(leg, 0.36);
}

#[test]
fn a_hanging_arm_and_a_foreleg_keep_an_elbow_that_rests_slightly_back() {
    let mut sketch = Sketch::new();
    sketch.leg_with_toes(LEFT_HIP, 5.0);
    let arm = sketch.limb([0.2, 0.6, 0.0], -5.0);
    let foreleg = sketch.leg_with_toes([0.1, 0.0, 0.8], -5.0);
    sketch.assert_bends(arm, -0.36);
    sketch.assert_bends(foreleg, -0.36);
}

#[test]
fn a_clear_rest_bend_is_believed_against_the_toes() {
    let mut sketch = Sketch::new();
    let leg = sketch.leg_with_toes(LEFT_HIP, -20.0);
    sketch.assert_bends(leg, -0.36);
}

#[test]
fn a_role_says_what_a_straight_limbs_joints_are_and_how_they_bend() {
    let mut sketch = Sketch::new();
    let bones = sketch.limb(LEFT_HIP, 0.0);
    let skeleton = sketch.skeleton(Quat::IDENTITY);
    let anatomy = Anatomy::new(Vec3::Y, Vec3::NEG_Z).unwrap();
    let leg = BodyPart::new(Role::Leg).with_side(Side::Left);
    // Facing -Z, the figure's left is -X, and a knee bends about its left.
    for (part, kind, hinge) in [
        (leg, JointKind::Knee, Vec3::NEG_X),
        (leg.with_place(Place::Fore), JointKind::Elbow, Vec3::X),
    ] {
        let limb = anatomy.measure_limb(&skeleton, part, &bones).unwrap();
        assert_eq!(limb.joints[1].kind, kind);
        assert_eq!(limb.joints[1].hinge, Some(hinge));
        assert!(limb.end.abs_diff_eq(Vec3::new(0.1, 0.1, 0.0), 1e-6));
    }
}

#[test]
fn an_anatomy_is_built_part_by_part_and_refuses_bad_input() {
    let mut sketch = Sketch::new();
    let [upper, middle, _] = sketch.limb(LEFT_HIP, 0.0);
    let skeleton = sketch.skeleton(Quat::IDENTITY);
    let anatomy = Anatomy::new(Vec3::Y, Vec3::Z).unwrap().with_hips(Bone::new(0));
    let anatomy = anatomy.with_chain(ChainAnatomy::new(BodyPart::new(Role::Spine), &[upper]));
    assert_eq!(Vec::from_iter(anatomy.trunk()), [Bone::new(0), upper]);

    let fin = BodyPart::new(Role::Fin).with_number(2).with_side(Side::Right);
    assert_eq!(fin.opposite().unwrap().to_string(), "fin2.L");
    assert_eq!(anatomy.measure_limb(&skeleton, fin, &[upper, middle]).unwrap().joints.len(), 1);
    for bones in [&[upper][..], &[upper, upper], &[upper, Bone::new(99)]] {
        assert!(anatomy.measure_limb(&skeleton, fin, bones).is_err());
    }
    assert!(Anatomy::new(Vec3::Y, Vec3::Y).is_err());
    assert!(Anatomy::new(Vec3::NAN, Vec3::Z).is_err());
}

#[test]
fn a_straight_arms_elbow_points_away_from_the_toes_whichever_way_they_face() {
    for forward in [Vec3::Z, Vec3::NEG_Z, Vec3::X] {
        for along in [Vec3::Y.cross(forward), Vec3::NEG_Y] {
            let shoulder = Vec3::Y * 1.5 + Vec3::Y.cross(forward) * 0.2;
            let skeleton = figure(&[
                ("hips", None, [0.0, 1.0, 0.0]),
                ("knee", Some(0), [0.0, 0.5, 0.0]),
                ("ankle", Some(1), [0.0, 0.1, 0.0]),
                ("toe", Some(2), (forward * 0.15).into()),
                ("shoulder", Some(0), shoulder.into()),
                ("elbow", Some(4), (shoulder + along * 0.25).into()),
                ("wrist", Some(5), (shoulder + along * 0.5).into()),
            ]);
            let mut pose = skeleton.rest_pose();
            let arm = TwoBone::new(&skeleton, [4, 5, 6].map(Bone::new)).unwrap();
            arm.solve(&mut pose, Goal::at(shoulder + along * 0.3));
            let elbow = ModelPose::new(&skeleton, &pose).position(Bone::new(5));
            assert_near(elbow, shoulder + along * 0.15 - forward * 0.2, 1e-4);
        }
    }
}

#[test]
fn a_limb_solver_takes_a_leg_whose_paw_hangs_from_the_root() {
    let [root, hip, knee, paw] = [0, 1, 2, 3].map(Bone::new);
    for paws_parent in [knee, root] {
        let skeleton = figure(&[
            ("root", None, [0.0; 3]),
            ("hip", Some(0), [0.0, 1.0, 0.0]),
            ("knee", Some(1), [0.0, 0.5, 0.0]),
            ("paw", Some(paws_parent.index()), [0.0; 3]),
        ]);
        // It has no hinge, so its role and the figure's facing decide.
        let leg =
            LimbAnatomy::new(BodyPart::new(Role::Leg), &[hip, knee], Vec3::ZERO).with_end_bone(paw);
        let anatomy = Anatomy::new(Vec3::Y, Vec3::NEG_Z).unwrap().with_rider(Rider::new(paw, knee));
        let solver = LimbSolver::from_anatomy(&skeleton, &anatomy, &leg).unwrap();
        assert_eq!(matches!(solver, LimbSolver::TwoBone(_)), paws_parent == knee);
        let mut pose = skeleton.rest_pose();
        assert!(solver.solve(&mut pose, Goal::at([0.0, 0.4, 0.0])).reached());
        let model = ModelPose::new(&skeleton, &pose);
        assert_near(model.position(knee), [0.0, 0.7, -0.4], 1e-4);
        assert_near(model.position(paw), [0.0, 0.4, 0.0], 1e-4);
    }
}
