//! Files that hold more than one skinned body: further figures, rigid parts, and what a figure wears.

use flexor::{Bone, Skeleton, Vec3};
use flexor_rig::{Character, find_figures, find_rig};

use super::found;
use super::sketch::sketch;

#[test]
fn each_of_two_figures_gets_its_own_rig() {
    let one = sketch(include_str!("skeletons/mixamo.txt")).0;
    let skeleton = &one.skeleton;
    let count = skeleton.bone_count();
    let parents = |shift: usize| {
        skeleton.bones().map(move |bone| Some(skeleton.parent(bone)?.index() + shift))
    };
    let names = |prefix: &'static str| {
        skeleton.bones().map(move |bone| format!("{prefix}{}", skeleton.name(bone)))
    };
    let mut rest = [skeleton.rest(), skeleton.rest()].concat();
    rest[count].translation.x += 2.0;
    let parents: Vec<_> = parents(0).chain(parents(count)).collect();
    let names: Vec<_> = names("A:").chain(names("B:")).collect();
    let mut both = Character::new(Skeleton::named(&parents, &rest, &names).unwrap());

    for is_skinned in [false, true] {
        for shift in [0, count].into_iter().filter(|_| is_skinned) {
            let skin = &one.skins[0];
            let joints: Vec<Bone> =
                skin.joints().iter().map(|bone| Bone::new(bone.index() + shift)).collect();
            let mut mesh = one.meshes[0].clone();
            mesh.skin = Some(both.skins.len());
            both.meshes.push(mesh);
            both.skins.push(
                flexor::Skin::new(&both.skeleton, joints, skin.inverse_binds().to_vec()).unwrap(),
            );
        }
        let figures = find_figures(&both);
        assert_eq!(figures.len(), 2);
        for (figure, prefix) in figures.iter().zip(["A:", "B:"]) {
            assert!(figure.figure.as_ref().unwrap().starts_with(prefix));
            assert!(figure.notes[0].starts_with("The file holds 2 figures"));
            assert_eq!(
                found(&figure.description, "arm.L")[0],
                format!("{prefix}mixamorig:LeftArm")
            );
            let mut bones = figure
                .description
                .components
                .values()
                .flat_map(|fields| fields.bones.iter().flatten());
            assert!(bones.all(|bone| bone.starts_with(prefix)));
        }
    }
}

#[test]
fn a_figure_of_rigid_parts_is_found_beside_a_skinned_one() {
    let robot = "\n. > @body 200,60,0 > @skull 200,110,0\n\
        body > @leg_left 212,60,0\nbody > @leg_right 188,60,0\n\
        body > @arm_left 230,105,0\nbody > @arm_right 170,105,0";
    let text = include_str!("bodies/no_hands_or_feet.txt");
    let mut character = sketch(&format!("{text}{robot}")).0;
    for mesh in character.meshes.iter_mut().filter(|mesh| mesh.skin.is_none()) {
        let is_limb = character.skeleton.name(mesh.bone).contains('_');
        let end = if is_limb { -0.6 } else { 0.45 };
        let corner = |x: f32, z: f32| [Vec3::new(x, 0.0, z), Vec3::new(x, end, z)];
        mesh.positions =
            [-0.08, 0.08].map(|x| [corner(x, -0.08), corner(x, 0.08)].concat()).concat();
    }
    let figures = find_figures(&character);
    assert_eq!(figures.len(), 2);
    assert_eq!(found(&figures[1].description, "leg.L"), ["leg_left"]);
    assert!(!found(&figures[0].description, "root").contains(&"body".to_owned()));
}

/// Neither half has four limbs, so neither is a figure that could leave the other out.
#[test]
fn a_rigid_figure_that_forks_at_the_hips_is_one_figure() {
    let text = ". > ^hips hips > @spine waist > @chest chest > @head head\n\
        chest > @upperarm.{L|R} shoulder > @forearm.{L|R} elbow > @hand.{L|R} wrist\n\
        hips > @pelvis 0,95,0\n\
        pelvis > @thigh.{L|R} hip > @shin.{L|R} knee > @foot.{L|R} ankle";
    let mut character = sketch(text).0;
    for mesh in &mut character.meshes {
        mesh.positions = [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::ONE].map(|to| 0.04 * to).to_vec();
    }
    let description = find_rig(&character).description;
    assert_eq!(found(&description, "leg.L"), ["thigh.L", "shin.L", "foot.L"]);
    assert_eq!(found(&description, "arm.R"), ["upperarm.R", "forearm.R", "hand.R"]);
}

#[test]
fn a_helmet_that_hangs_from_no_bone_goes_with_the_head() {
    let text = include_str!("bodies/no_hands_or_feet.txt")
        .replace(". > ~root", ". > ^scene origin > ~root");
    let mut character = sketch(&format!("{text}scene > ^helmet crown\nscene > ^shadow origin")).0;
    for name in ["helmet", "shadow"] {
        let corners = vec![Vec3::X * 0.1, Vec3::Z * 0.1, Vec3::NEG_X * 0.1];
        let node = character.skeleton.find(name).unwrap();
        character.meshes.push(flexor_rig::Mesh::new(node, corners, vec![[0, 1, 2]]));
    }
    let description = find_rig(&character).description;
    assert_eq!(found(&description, "loose helmet:carried_by"), ["head"]);
    assert!(!description.components.contains_key("loose shadow"));
    assert!(found(&description, "root").contains(&"shadow".to_owned()));
}

#[test]
fn a_helmet_beside_the_hips_under_a_root_goes_with_the_head() {
    let text = include_str!("bodies/no_hands_or_feet.txt");
    let mut character = sketch(&format!("{text}root > ^helmet crown")).0;
    let corners = vec![Vec3::X * 0.1, Vec3::Z * 0.1, Vec3::NEG_X * 0.1];
    let node = character.skeleton.find("helmet").unwrap();
    character.meshes.push(flexor_rig::Mesh::new(node, corners, vec![[0, 1, 2]]));
    assert_eq!(found(&find_rig(&character).description, "loose helmet:carried_by"), ["head"]);
}
