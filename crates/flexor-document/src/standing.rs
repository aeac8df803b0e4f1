//! How a character stands, which a VRM animation of it is measured from.

use flexor::Clip;
use flexor_io::StandingBody;
use flexor_rig::{Rig, find_rig, fit_clip};

use crate::rigging::RiggedCharacter;

/// A stored pose may be a frame of a run, or be turned or sunk. A fit sees through that, so this is the
/// mannequin's rest pose, fitted. A body that takes no clip of the mannequin stands as it rests.
pub(crate) fn standing_body(rigged: &RiggedCharacter) -> StandingBody {
    let mannequin = flexor_io::mannequin();
    let mut pose = rigged.rig.skeleton().rest_pose();
    if let Ok(rig) = Rig::new(&mannequin, &find_rig(&mannequin).description) {
        let still = Clip::new("", Vec::new());
        if let Ok(fitted) = fit_clip(&still, (&mannequin, &rig), (rigged.character(), &rigged.rig))
        {
            fitted.clip.sample(0.0, &mut pose);
        }
    }
    StandingBody { anatomy: rigged.rig.anatomy().clone(), pose }
}
