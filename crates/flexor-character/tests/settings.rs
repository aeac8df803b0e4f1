//! A character that is put together with the `with_` methods.

use flexor::{Affine3A, Bone, Error, Influences, ModelPose, Quat, Skeleton, Skin, Transform, Vec3};
use flexor_character::{Character, Material, Mesh, RestChange};

#[test]
fn a_character_made_by_chained_settings_keeps_its_skin_still_when_its_rest_changes()
-> Result<(), Error> {
    let bone = Bone::new(0);
    let skeleton = Skeleton::new(&[None], &[Transform::IDENTITY])?;
    let name = skeleton.name(bone).to_owned();
    let skin = Skin::new(&skeleton, vec![bone], vec![Affine3A::IDENTITY])?;
    let mesh = Mesh::new(bone, Vec3::AXES.to_vec(), vec![[0, 1, 2]])
        .with_skin(0, Influences::new(1, vec![0; 3], vec![1.0; 3])?)
        .with_material(0);
    let material = Material::default().with_name("fur").with_alpha_cutoff(0.5);
    let character =
        Character::new(skeleton).with_skin(skin).with_mesh(mesh).with_material(material);
    assert_eq!(character.meshes[0].material, Some(0));
    assert_eq!(character.materials[0].name, "fur");
    assert_eq!(character.materials[0].alpha_cutoff, Some(0.5));

    let rotation = Quat::from_rotation_z(1.0);
    let change = RestChange::default().with_position([0.0, 2.0, 0.0]).with_rotation(rotation);
    let changed = character.with_rest_changes(&[(name, change)].into())?;
    let model = ModelPose::rest(&changed.skeleton);
    assert!(model.position(bone).abs_diff_eq(Vec3::Y * 2.0, 1e-5));
    assert!(model.rotation(bone).abs_diff_eq(rotation, 1e-5));
    let posed = changed.posed_positions(&changed.meshes[0], &model);
    assert!(posed.iter().zip(Vec3::AXES).all(|(posed, bound)| posed.abs_diff_eq(bound, 1e-5)));
    Ok(())
}
