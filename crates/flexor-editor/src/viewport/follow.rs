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
    /// The time, the base clip's length and whether the rest pose is shown. Edits never move the
    /// camera; only a change of these does.
    seen: (f32, Option<f32>, bool),
}

impl Follow {
    pub(super) fn update(&mut self, camera: &mut Camera, session: &Session) {
        let now = (
            session.time(),
            session.shown().base().map(flexor::Clip::seconds),
            session.rigging.is_some(),
        );
        if std::mem::replace(&mut self.seen, now) == now && self.anchor.is_some() {
            return;
        }
        let rig = session.document().rig();
        let Some(&hips) = rig.component("hips").and_then(|hips| hips.bones().first()) else {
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
