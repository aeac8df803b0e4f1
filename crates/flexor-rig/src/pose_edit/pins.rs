//! What a pin holds, and whether an edit goes against it.

use flexor::{Quat, Vec3};

use super::component::ComponentEditor;
use super::placement::ScenePlacement;
use super::store::ComponentChange;
use crate::edit::bone_target;
use crate::rig::{Component, Rig};
use crate::rotation::angle_of;
use crate::values::Hold;
use crate::{EditError, Pin, Pivot};

/// An edit that moves a pinned point by less than this leaves it alone, in sizes of the component.
const SAME_POSITION: f64 = 3e-5;
/// The same for its orientation, in radians.
const SAME_ORIENTATION: f64 = 1e-4;

/// The hold that `pin` asks for, with no position or orientation yet.
///
/// Those are relative to the bone that it holds on to, and evaluation finds that bone only for a
/// component that has the hold. So store this first, then call [`ComponentEditor::placed_hold`].
pub(crate) fn unplaced_hold(
    rig: &Rig,
    component: &Component,
    pin: &Pin,
) -> Result<Hold, EditError> {
    if pin.pivot != Pivot::End && !component.has_foot() {
        let problem = format!("must be `end`, since {:?} has no foot", component.name());
        return Err(EditError::invalid("pivot", problem));
    }
    let mut hold = Hold::new(Vec3::ZERO, Quat::IDENTITY);
    hold.pivot = pin.pivot;
    if let Some(name) = &pin.to {
        hold.to = Some(rig.figure().find_bone(bone_target(name).unwrap_or(name))?);
    }
    Ok(hold)
}

impl ComponentEditor<'_> {
    /// `hold`, changed to hold `placement`. It must be on the same bone as the component's own pin.
    /// `frame` is only for the error.
    pub(crate) fn placed_hold(
        &self,
        mut hold: Hold,
        placement: ScenePlacement,
        frame: u32,
    ) -> Result<Hold, EditError> {
        let scene_to_bone = self.context.pin_space().inverse();
        hold.position = scene_to_bone.matrix.transform_point3(placement.position).as_vec3();
        hold.rotation = (scene_to_bone.rotation * placement.rotation).as_quat();
        if hold.is_usable() {
            Ok(hold)
        } else {
            Err(EditError::invalid("to", format!("is scaled to nothing at frame {frame}")))
        }
    }
}

/// How a change goes against a pin.
pub(crate) struct PinConflict {
    /// How far it moves the pinned point, in the scene. `None` if it only rotates the end.
    pub(crate) distance: Option<f64>,
    /// What the pin would have to hold to agree with it.
    pub(crate) placement: ScenePlacement,
}

impl ComponentChange<'_> {
    /// `None` if a pin on `pivot` would leave the change as it is.
    pub(crate) fn conflict_with_pin(&self, pivot: Pivot) -> Option<PinConflict> {
        let editor = self.before;
        let old = editor.pin_placement(&editor.values, pivot);
        let new = editor.pin_placement(&self.values, pivot);
        let old_end = editor.pin_placement(&editor.values, Pivot::End);
        let new_end = editor.pin_placement(&self.values, Pivot::End);

        // Rotating a foot about its ankle moves its heel, but counts as a rotation all the same.
        let tolerance = SAME_POSITION * editor.component.size;
        let moves = old.position.distance(new.position) > tolerance
            && old_end.position.distance(new_end.position) > tolerance;
        let rotates = editor.component.end_handle().allows().rotates
            && angle_of(old.rotation.inverse() * new.rotation) > SAME_ORIENTATION;
        let distance = moves.then(|| old.gap_to(new, editor.component.size));
        (moves || rotates).then_some(PinConflict { distance, placement: new })
    }
}
