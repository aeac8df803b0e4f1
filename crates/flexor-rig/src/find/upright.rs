//! Finding a rig in a scene whose up is not Y.

use flexor::{Quat, Transform, Vec3};

use super::describe::rounded;
use super::{FoundRig, find_rig};
use crate::Character;

/// As [`find_rig`], for a host whose scene has another axis up. Only the rest pose is looked at. An
/// `up` that is no direction counts as Y.
pub fn find_rig_with_up(character: &Character, up: Vec3) -> FoundRig {
    let turn = Quat::from_rotation_arc(up.normalize_or(Vec3::Y), Vec3::Y);
    let skeleton = &character.skeleton;
    let stood = |(bone, rest): (_, &Transform)| match skeleton.parent(bone) {
        Some(_) => *rest,
        None => Transform {
            translation: turn * rest.translation,
            rotation: turn * rest.rotation,
            ..*rest
        },
    };
    let rest: Vec<Transform> = skeleton.bones().zip(skeleton.rest()).map(stood).collect();
    let Ok(skeleton) = skeleton.with_rest(&rest) else { return find_rig(character) };
    let mut upright = character.clone();
    upright.skeleton = skeleton;
    upright.clips.clear();
    let mut found = find_rig(&upright);

    let back = |vector: [f32; 3]| turn.inverse() * Vec3::from(vector);
    let description = &mut found.description;
    for direction in [&mut description.forward, &mut description.up].into_iter().flatten() {
        *direction = rounded(back(*direction));
    }
    for fields in description.components.values_mut() {
        fields.bends_toward = fields.bends_toward.map(|toward| rounded(back(toward)));
        let points = [&mut fields.tip, &mut fields.heel, &mut fields.toe].into_iter().flatten();
        points.for_each(|point| *point = back(*point).into());
    }
    found
}
