//! Gives a character the rest pose that a description asks for, unless it has that already.

use std::borrow::Cow;

use flexor::{ModelPose, Skeleton};

use crate::{Character, RigDescription, RigError};

/// A joint that moves by less than this fraction of its distance from the origin was only rounded.
const POSITION_ROUNDING: f32 = 2e-6;
/// The same for a joint's axes, as a fraction of their length.
const AXES_ROUNDING: f32 = 1e-5;

/// The character with the description's `rest`. One that has it already is returned as it is, since
/// making the changes again would add rounding.
pub(super) fn with_described_rest<'a>(
    character: &'a Character,
    description: &RigDescription,
) -> Result<Cow<'a, Character>, RigError> {
    if description.rest.is_empty() {
        return Ok(Cow::Borrowed(character));
    }
    let change = |character: &Character| {
        character.with_rest_changes(&description.rest).map_err(|error| RigError {
            component: None,
            field: "rest",
            problem: format!("cannot be changed: {error}"),
        })
    };
    // The skeleton alone is tried first, which spares a copy of the meshes and clips.
    let trial = change(&Character::new(character.skeleton.clone()))?;
    if rest_alike(&character.skeleton, &trial.skeleton) {
        return Ok(Cow::Borrowed(character));
    }
    change(character).map(Cow::Owned)
}

fn rest_alike(one: &Skeleton, other: &Skeleton) -> bool {
    let one_rest = ModelPose::rest(one);
    let other_rest = ModelPose::rest(other);
    let mut magnitudes = vec![0.0; one.bone_count()];
    one.order().iter().all(|&bone| {
        // A position is a sum down the skeleton, so it is rounded as coarsely as the largest above it.
        let above = one.parent(bone).map_or(0.0, |parent| magnitudes[parent.index()]);
        let magnitude = one_rest.position(bone).length().max(above);
        magnitudes[bone.index()] = magnitude;
        let [axes, other_axes] = [&one_rest, &other_rest].map(|rest| rest[bone].matrix3);
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        one_rest
            .position(bone)
            .abs_diff_eq(other_rest.position(bone), POSITION_ROUNDING * magnitude)
            && axes.abs_diff_eq(other_axes, AXES_ROUNDING * scale)
    })
}
