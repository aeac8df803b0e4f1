//! Keeps a travelling character in view.

use flexor::Vec3;
use flexor_rig::manipulate::Camera;

use super::model_of;
use crate::session::Session;

/// How far the hips go before the camera does, as a share of the figure's size. Swaying on the spot
/// then leaves the view still.
const SLACK: f32 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Follow {
    /// The place that the camera is tied to.
    anchor: Option<Vec3>,
    last_shown: ShownMoment,
}

/// The camera moves only when one of these changes, so an edit never moves it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ShownMoment {
    /// The frame, with its fraction.
    time: f32,
    /// The base clip's length, which tells one clip from another.
    base_seconds: Option<f32>,
    is_rest_pose: bool,
}

impl Follow {
    pub(super) fn update(&mut self, camera: &mut Camera, session: &Session) {
        let now = ShownMoment {
            time: session.time(),
            base_seconds: session.shown().base().map(flexor::Clip::seconds),
            is_rest_pose: session.rigging.is_some(),
        };
        if std::mem::replace(&mut self.last_shown, now) == now && self.anchor.is_some() {
            return;
        }
        let rig = session.document().rig();
        let Some(&hips) = rig.hips().and_then(|hips| hips.bones().first()) else {
            return;
        };
        let place = model_of(session, None).position(hips);
        let anchor = self.anchor.get_or_insert(place);
        let away = place - *anchor;
        let pulled = away - away.clamp_length_max(SLACK * session.stage().size());
        if pulled.is_finite() {
            *anchor += pulled;
            camera.target += pulled;
        }
    }
}
