//! Which ragdoll a character has: its file's own, or one fitted to it. This needs no physics engine.

use flexor::ragdoll::{Profile, RagdollDescription};
use flexor_rig::fit_ragdoll;

use crate::Error;
use crate::rigging::RiggedCharacter;

/// The file's own ragdoll, or else one fitted to the rig and the skin.
pub(crate) fn ragdoll_of(rigged: &RiggedCharacter) -> Result<Profile, Error> {
    rigged.asset.check_ragdoll()?;
    let description = match own_ragdoll(rigged) {
        Some(own) => own.clone(),
        None => fitted_ragdoll(rigged).map_err(Error::new)?,
    };
    Profile::new(&rigged.character().skeleton, description).map_err(Error::new)
}

/// The file's bodies, if they serve as a ragdoll. Bodies with no joint, such as a capsule round a
/// whole avatar, serve only where no ragdoll can be fitted.
pub(crate) fn own_ragdoll(rigged: &RiggedCharacter) -> Option<&RagdollDescription> {
    let own = rigged.character().ragdoll.as_ref().filter(|own| own.mass() > 0.0)?;
    let serves = !own.joints.is_empty() || fitted_ragdoll(rigged).is_err();
    serves.then_some(own)
}

fn fitted_ragdoll(rigged: &RiggedCharacter) -> Result<RagdollDescription, flexor::Error> {
    fit_ragdoll(rigged.character(), rigged.rig.description())
}
