//! One frame of a timeline, as the store that an edit of a pose writes to.

use super::key_writer::KeyWriter;
use super::pins::PinEditor;
use super::timeline::Timeline;
use super::{looping, repair, retime, spaces};
use crate::pose_edit::{ComponentChange, LimbLayers, PoseSnapshot, PoseStore, apply_edit};
use crate::rig::Component;
use crate::shot::track::{Approach, KeyTrack};
use crate::values::ResolvedSpace;
use crate::{Ease, Edit, EditError, Pin, Warning};

/// Keys an edit at its frame. After an error the timeline may be half changed.
pub(super) fn apply(timeline: &mut Timeline, edit: &Edit) -> Result<Vec<Warning>, EditError> {
    let rig = timeline.shot.rig().clone();
    let seam = timeline.shot.seam();
    let mut store = FrameStore { timeline, frame: edit.frame, ease: edit.ease };
    let warnings = apply_edit(&rig, &mut store, edit)?;
    if let Some(seam) = seam {
        looping::keep_closed(timeline, seam, edit.frame)?;
    }
    Ok(warnings)
}

struct FrameStore<'a> {
    timeline: &'a mut Timeline,
    frame: u32,
    /// For the keys that are written at that frame.
    ease: Option<Ease>,
}

impl FrameStore<'_> {
    fn key_writer(&mut self) -> KeyWriter<'_> {
        KeyWriter::new(self.timeline, self.frame).with_ease(self.ease)
    }
}

impl PoseStore for FrameStore<'_> {
    fn snapshot(&self) -> PoseSnapshot {
        self.snapshot_at(self.frame)
    }

    fn snapshot_at(&self, frame: u32) -> PoseSnapshot {
        self.timeline.snapshot(frame, Approach::Leaving)
    }

    fn has_channels(&self, component: &Component) -> bool {
        self.timeline.track(component).is_some()
    }

    fn write(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        self.key_writer().write(change)
    }

    fn write_together(&mut self, changes: &[ComponentChange<'_>]) -> Result<(), EditError> {
        for change in changes {
            self.resolve_pins(change)?;
            self.key_writer().put(change);
        }
        let components: Vec<&Component> = changes.iter().map(ComponentChange::component).collect();
        repair::space_switches(self.timeline, &components, self.frame..=self.frame)?;
        for component in components {
            repair::reconcile_key(self.timeline, component, self.frame)?;
            repair::after_key(self.timeline, component, self.frame)?;
        }
        Ok(())
    }

    fn resolve_pins(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        PinEditor::new(self.timeline, change.component()).make_way_for(change, self.frame)
    }

    /// A component holds its first and last keys for ever. So in a direction in which it has no key,
    /// it is keyed as it stands at the dragged limb's next key. The pull then reaches no further in
    /// time than the drag does.
    fn prepare_for_pull(
        &mut self,
        component: &Component,
        dragged: &[&Component],
    ) -> Result<(), EditError> {
        for limb in dragged {
            for key_beside in [KeyTrack::key_before, KeyTrack::key_after] {
                let beside = |keyed| key_beside(self.timeline.track(keyed)?, self.frame);
                if let (Some(frame), None) = (beside(limb), beside(component)) {
                    let editor = self.timeline.editor(component, frame)?;
                    let unchanged = ComponentChange::keeping_pose(&editor, LimbLayers::Both);
                    KeyWriter::new(self.timeline, frame).write(&unchanged)?;
                }
            }
        }
        Ok(())
    }

    fn switch_space(&mut self, component: &Component, to: ResolvedSpace) -> Result<(), EditError> {
        spaces::switch_from_key(self.timeline, component, self.frame, to)
    }

    fn pin(&mut self, component: &Component, pin: &Pin) -> Result<(), EditError> {
        PinEditor::new(self.timeline, component).add(self.frame, pin, self.ease)
    }

    fn unpin(&mut self, component: &Component) -> Result<(), EditError> {
        PinEditor::new(self.timeline, component).remove(self.frame)
    }

    fn delete(&mut self, components: &[&Component]) -> Result<(), EditError> {
        retime::delete_keys(self.timeline, components, self.frame)
    }

    fn move_to(&mut self, components: &[&Component], frame: u32) -> Result<(), EditError> {
        retime::move_keys(self.timeline, components, self.frame, frame)
    }
}
