//! Rewriting stored channels so that they give the same pose in another space.

use super::component::ComponentEditor;
use crate::rig::Component;
use crate::values::{ComponentChannels, ResolvedSpace, Setting};

/// Rewrites `stored` after its space has been changed. `old` is the component from before that
/// change, and `new` from after it.
pub(crate) fn switch_space(
    stored: &mut ComponentChannels,
    old: &ComponentEditor<'_>,
    new: &ComponentEditor<'_>,
) {
    let component = old.component;
    restate(component, stored, old.in_space_of(&old.reconciled_values(), new));
    // An end follows its space only as far as it goes by its goal, and a head by its target.
    if new.values.space != ResolvedSpace::Parent {
        for setting in [Setting::Path, Setting::Look] {
            if component.has_setting(setting) {
                stored.settings[setting] = 1.0;
            }
        }
    }
}

/// Replaces `stored` with channels that give the same pose. Its pin stays. A layered limb takes only
/// the IK offsets, since its FK layer may be stored apart.
pub(crate) fn restate(
    component: &Component,
    stored: &mut ComponentChannels,
    values: ComponentChannels,
) {
    if component.is_layered() {
        stored.offsets = values.offsets;
    } else {
        *stored = ComponentChannels { hold: stored.hold, ..values };
    }
}
