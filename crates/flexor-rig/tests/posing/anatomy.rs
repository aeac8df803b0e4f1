//! What a rig knows of its body, whatever its components are called.

use flexor::anatomy::JointKind;
use flexor::ik::{Fold, Goal, TwoBone};
use flexor::{Bone, ModelPose, Pose, Skeleton, Transform, Vec3};
use flexor_rig::{
    BodyPart, Character, ComponentDescription, Edit, Kind, Operation, RestChange, Rig,
    RigDescription, Role, Shot, find_rig,
};

use super::fixture::{assert_same, dog, person};
use crate::harness::variants;

fn part_of(rig: &Rig, component: &str) -> BodyPart {
    rig.component(component).unwrap().part()
}

fn positions(skeleton: &Skeleton, pose: &Pose) -> Vec<Vec3> {
    let model = ModelPose::new(skeleton, pose);
    skeleton.bones().map(|bone| model.position(bone)).collect()
}

#[test]
fn the_anatomy_holds_the_persons_measurements() {
    let plan = person();
    let bone = |name: &str| plan.skeleton.find(name);
    let rig = Rig::new(&Character::new(plan.skeleton.clone()), &plan.description).unwrap();
    let anatomy = rig.anatomy();
    assert_eq!(anatomy.hips, bone("Hips"));
    assert_eq!(anatomy.head, bone("Head"));
    assert_eq!(anatomy.trunk().count(), 4);
    assert!(anatomy.floor.abs() < 1e-6);

    let leg = anatomy.limb(part_of(&rig, "leg.R")).unwrap();
    assert_eq!(leg.joints[1].kind, JointKind::Knee);
    let sole = leg.sole.unwrap();
    assert_same(
        &[leg.joints[1].hinge.unwrap(), leg.end, sole.heel, sole.ball],
        &[[1.0, 0.0, 0.0], [-0.1, 0.2, 0.0], [-0.1, 0.0, -0.05], [-0.1, 0.0, 0.15]].map(Vec3::from),
        1e-6,
    );
    for (chain, limb) in [("index.L", "arm.L"), ("clavicle.R", "arm.R"), ("toes.L", "leg.L")] {
        assert_eq!(anatomy.chain(part_of(&rig, chain)).unwrap().limb, Some(part_of(&rig, limb)));
    }
}

#[test]
fn the_finder_states_the_parts_that_the_usual_names_give() {
    for character in [flexor_io::mannequin(), flexor_io::dog()] {
        let stated = find_rig(&character).description;
        let mut named = stated.clone();
        for fields in named.components.values_mut() {
            assert!(fields.role.take().is_some());
            fields.side = None;
            fields.place = None;
        }
        let [stated, named] = [stated, named].map(|one| Rig::new(&character, &one).unwrap());
        assert_eq!(stated.anatomy(), named.anatomy());
        assert!(stated.components().iter().all(|one| one.part().to_string() == one.name()));
    }
}

#[test]
fn unusual_names_pair_by_their_stems() {
    let mut plan = person();
    plan.add("spur.{}", Kind::Bone, &["ToeTip.{}"], |_, _| {});
    plan.add("claw.{}", Kind::Bone, &["Thumb.{}"], |_, _| {});
    let arm = plan.description.components.remove("arm.L").unwrap();
    let description = plan.description.with_component("Arm2.l", arm);
    let rig = Rig::new(&Character::new(plan.skeleton), &description).unwrap();
    let partner = |name| rig.partner(rig.component(name).unwrap()).map(|other| other.name());
    assert_eq!(partner("spur.L"), Some("spur.R"));
    assert_eq!(partner("claw.R"), Some("claw.L"));
    assert_eq!(partner("arm.R"), None);
    assert_eq!(part_of(&rig, "arm2.L").to_string(), "arm2.L");
}

#[test]
fn two_legs_on_a_side_are_told_apart_by_which_is_in_front() {
    let mut plan = dog();
    let character = Character::new(plan.skeleton.clone());
    let by_name = Rig::new(&character, &plan.description).unwrap();
    for leg in by_name.components_of(Role::Leg) {
        let fields = plan.description.components.remove(leg.name()).unwrap();
        let fields = fields.with_role(Role::Leg).with_side(leg.side().unwrap());
        plan.description.components.insert(format!("limb {}", leg.bones()[0].index()), fields);
    }
    assert_eq!(Rig::new(&character, &plan.description).unwrap().anatomy(), by_name.anatomy());
}

/// An upright leg of segments of 0.4, whose joints bend by these degrees, a knee's way being positive.
fn upright_leg(bends: &[f32], has_foot: bool) -> Skeleton {
    let mut offsets = vec![Vec3::new(0.0, 1.3, 0.0)];
    let mut lean = bends[0] / 2.0;
    for bend in bends.iter().chain([&0.0]) {
        let (sin, cos) = lean.to_radians().sin_cos();
        offsets.push(Vec3::new(0.0, -cos, sin) * 0.4);
        lean -= bend;
    }
    offsets.extend(has_foot.then_some(Vec3::new(0.0, -0.05, 0.15)));
    let parents: Vec<_> = (0..offsets.len()).map(|index| index.checked_sub(1)).collect();
    Skeleton::new(&parents, &offsets.into_iter().map(Transform::at).collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_rig_and_the_solvers_bend_alike_from_any_rest_bend() {
    let knees = [-40.0, -16.0, -14.0, -9.0, -5.0, -2.5, -1.0, 0.0, 1.0, 2.5, 5.0, 14.0, 16.0, 40.0];
    let hocks = [None, Some(-12.0), Some(0.0), Some(4.0), Some(12.0)];
    for (knee, hock) in knees.into_iter().flat_map(|knee| hocks.map(|hock| (knee, hock))) {
        for has_foot in [false, true] {
            let bends: Vec<f32> = [knee].into_iter().chain(hock).collect();
            let skeleton = upright_leg(&bends, has_foot);
            let joints: Vec<Bone> = (0..bends.len() + 2).map(Bone::new).collect();
            let target = Vec3::new(0.0, 1.3 - 0.28 * (bends.len() + 1) as f32, 0.0);
            eprintln!("bent by {bends:?}, with a foot: {has_foot}");

            let kind = if hock.is_some() { Kind::Fold } else { Kind::Limb };
            let leg = ComponentDescription::new(kind, joints.iter().map(|&one| skeleton.name(one)));
            let description =
                RigDescription::default().with_component("a", leg.with_role(Role::Leg));
            let rig = Rig::new(&Character::new(skeleton.clone()), &description).unwrap();
            let mut shot = Shot::new(rig);
            shot.apply(&Edit::new(0, "a.ankle", Operation::MoveTo(target))).unwrap();
            let by_rig = positions(&skeleton, &shot.pose(0.0));
            assert!(by_rig[1].z * if knee < -15.0 { -1.0 } else { 1.0 } > 0.1, "{}", by_rig[1]);

            let mut pose = skeleton.rest_pose();
            let goal = Goal::at(target);
            match joints[..] {
                [hip, knee, ankle] => {
                    TwoBone::new(&skeleton, [hip, knee, ankle]).unwrap().solve(&mut pose, goal)
                }
                _ => Fold::new(&skeleton, &joints).unwrap().solve(&mut pose, goal),
            };
            let by_solver = positions(&skeleton, &pose);
            assert_same(&by_solver[..joints.len()], &by_rig[..joints.len()], 1e-4);
        }
    }
}

#[test]
fn a_rig_makes_its_descriptions_rest_changes_once() {
    let plan = person();
    for variant in variants(&plan.skeleton) {
        let elbow = variant.point([0.45, 1.5, -0.03]);
        let mut change = RestChange::default();
        change.position = Some(elbow.into());
        change.rotation = Some([0.1, 0.2, 0.3, 0.9]);
        let description = plan.description.clone().with_rest("Forearm.L", change);
        let character = Character::new(variant.skeleton.clone());
        let changed = character.with_rest_changes(&description.rest).unwrap();
        assert_ne!(changed.skeleton, character.skeleton);
        for given in [&character, &changed] {
            let rig = Rig::new(given, &description).unwrap();
            assert!(rig.skeleton() == &changed.skeleton, "as {}", variant.name);
        }
    }
    let unknown = plan.description.with_rest("Forarm.L", RestChange::default());
    let error = Rig::new(&Character::new(plan.skeleton), &unknown).unwrap_err();
    assert!(error.to_string().contains("Forearm.L"), "{error}");
}
