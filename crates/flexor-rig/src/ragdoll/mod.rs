//! Making a ragdoll for a rigged figure.
//!
//! `layout` chooses the bodies, `skin` shares the skin out among them, `shapes` fits a shape round
//! each share, `limits` bounds the joints, and `dynamics` gives masses and drives. Everything is in
//! model space, with the character at rest.
//!
//! A fall is chaotic: the last bit of any number here, or the order of the bodies, changes where a
//! saved shot's figure lands.

mod dynamics;
mod layout;
mod limits;
mod shapes;
mod skin;

use flexor::Error;
use flexor::ragdoll::{Profile, RagdollBody, RagdollDescription, RagdollJoint};

use self::layout::{RagdollLayout, refusal};
use crate::{Character, Rig, RigDescription};

/// A ragdoll for a figure of any build: a body for the hips, the head, each segment of each limb,
/// and a few along the spine, neck and tail.
///
/// Shapes are fitted to the skin, or to the bones where there is none. Masses are those of as much
/// water, at [`life_scale`](RagdollDescription::life_scale). Every joint has limits and a drive.
///
/// # Errors
/// The rig has no hips, spine, head or tail, or nothing but hips, or cannot be [built](Rig::new) on the character.
pub fn fit_ragdoll(
    character: &Character,
    rig: &RigDescription,
) -> Result<RagdollDescription, Error> {
    let rig = Rig::new(character, rig).map_err(|error| refusal(format!("is at fault: {error}")))?;
    let layout = RagdollLayout::new(&character.skeleton, &rig)?;
    let skin = skin::patches_by_body(character, &layout);
    let limits = limits::by_body(&layout);

    let mut ragdoll = RagdollDescription::default();
    ragdoll.forward = layout.forward;
    ragdoll.up = layout.up;
    ragdoll.posture = layout.posture;
    for (index, planned) in layout.bodies.iter().enumerate() {
        let shape = shapes::fit(&layout, planned, &skin[index]);
        // Its mass comes later, once all the shapes have given the figure's size.
        let mut body = RagdollBody::new(planned.bone, 1.0).with_shape(shape);
        body.followers.clone_from(&planned.followers);
        ragdoll.bodies.push(body);
        if let Some(parent) = planned.parent {
            let parent = layout.bodies[parent].bone;
            ragdoll.joints.push(RagdollJoint::new(parent, planned.bone, limits[index]));
        }
    }
    shapes::ignore_overlaps(&mut ragdoll);
    dynamics::set_masses(&mut ragdoll, &layout);
    let profile = Profile::new(&character.skeleton, ragdoll.clone())?;
    dynamics::add_drives(&mut ragdoll, &profile);
    Ok(ragdoll)
}
