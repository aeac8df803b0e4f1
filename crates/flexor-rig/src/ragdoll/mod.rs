//! Making a ragdoll for a rigged figure.

mod flesh;
mod limits;
mod segments;
mod shapes;
mod weight;

use flexor::Error;
use flexor::ragdoll::{Profile, RagdollBody, RagdollDescription, RagdollJoint};

use self::segments::Figure;
use crate::{Character, RigDescription};

/// A ragdoll for a biped or a quadruped: a body for the hips, the head, each segment of each limb,
/// and a few along the spine, neck and tail.
///
/// Shapes are fitted to the skin, or to the bones where there is none. Masses are those of as much
/// water, at [`life_scale`](RagdollDescription::life_scale). Every joint has limits and a drive.
///
/// # Errors
/// The rig has no hips or no limbs, or names a bone that the character lacks.
pub fn fit_ragdoll(
    character: &Character,
    rig: &RigDescription,
) -> Result<RagdollDescription, Error> {
    let figure = Figure::new(&character.skeleton, rig)?;
    let mut ragdoll = RagdollDescription::default();
    (ragdoll.forward, ragdoll.up, ragdoll.posture) = (figure.forward, figure.up, figure.posture);
    let (flesh, limits) = (flesh::gather(character, &figure), limits::of(&figure));
    for ((segment, flesh), limits) in figure.segments.iter().zip(&flesh).zip(limits) {
        let mut body =
            RagdollBody::new(segment.bone, 1.0).with_shape(shapes::fit(&figure, segment, flesh));
        body.followers.clone_from(&segment.followers);
        ragdoll.bodies.push(body);
        let parent = segment.parent.map(|parent| figure.segments[parent].bone);
        ragdoll.joints.extend(parent.map(|parent| RagdollJoint::new(parent, segment.bone, limits)));
    }
    shapes::ignore_overlaps(&mut ragdoll);
    weight::weigh(&mut ragdoll, &figure);
    let profile = Profile::new(&character.skeleton, ragdoll.clone())?;
    weight::add_drives(&mut ragdoll, &profile);
    Ok(ragdoll)
}
