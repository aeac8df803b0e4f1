//! One frame of a timeline, as the store that an edit of a pose writes to.

use super::key_writer::{KeyWriter, PoseChange};
use super::mirrored_turns::TurnsBeforeMirror;
use super::pins::PinEditor;
use super::timeline::Timeline;
use super::{neighbours, repair, retime, spaces};
use crate::pose_edit::{ComponentChange, PoseSnapshot, PoseStore, apply_edit};
use crate::rig::{Component, ComponentId};
use crate::shot::time::KeyTime;
use crate::shot::track::Approach;
use crate::values::ResolvedSpace;
use crate::{Ease, Edit, EditError, Operation, Pin, Warning};

/// What came of an edit.
pub(super) struct Applied {
    pub(super) warnings: Vec<Warning>,
    /// The components that it keyed at its frame.
    pub(super) written: Vec<ComponentId>,
}

/// Keys an edit at `frame`, which is shown on the edit's own. After an error the timeline may be half
/// changed.
pub(super) fn apply(
    timeline: &mut Timeline,
    edit: &Edit,
    frame: KeyTime,
) -> Result<Applied, EditError> {
    let rig = timeline.shot.rig().clone();
    let pose_change = PoseChange::of(edit, &rig, || timeline.channels(frame, Approach::Leaving));
    let keeps_pose = matches!(pose_change, PoseChange::Kept);
    let kept = keeps_pose.then(|| timeline.channels(frame, Approach::Leaving));

    let is_mirror = matches!(edit.operation, Operation::MirrorFrom(_) | Operation::Flip);
    let sources = is_mirror.then(|| TurnsBeforeMirror::read(timeline, frame));

    let mut store =
        FrameStore { timeline, frame, ease: edit.ease, pose_change, written: Vec::new() };
    let mut warnings = apply_edit(&rig, &mut store, edit)?;
    let written = store.written;
    if let Some(sources) = sources {
        sources.reflect(timeline, &written)?;
    }

    if let Some(frames) = timeline.affected.clone() {
        let pinned = timeline.shot.tracks.iter().filter(|(_, track)| track.pins.len() > 1);
        for id in pinned.map(|(&id, _)| id).collect::<Vec<_>>() {
            PinEditor::new(timeline, rig.component_at(id)).ease_between_pins(&frames)?;
        }
    }
    if let Some(kept) = kept {
        neighbours::restore_pose(timeline, &kept, frame)?;
    }
    warnings.append(&mut timeline.warnings);
    Ok(Applied { warnings, written })
}

struct FrameStore<'a> {
    timeline: &'a mut Timeline,
    frame: KeyTime,
    /// For the keys that are written at that frame.
    ease: Option<Ease>,
    pose_change: PoseChange,
    written: Vec<ComponentId>,
}

impl FrameStore<'_> {
    fn key_writer(&mut self, component: &Component) -> KeyWriter<'_> {
        if !self.written.contains(&component.id) {
            self.written.push(component.id);
        }
        KeyWriter::new(self.timeline, self.frame)
            .with_ease(self.ease)
            .with_pose_change(self.pose_change)
    }
}

impl PoseStore for FrameStore<'_> {
    fn snapshot(&self) -> PoseSnapshot {
        self.timeline.snapshot(self.frame, Approach::Leaving)
    }

    fn snapshot_at(&self, frame: u32) -> PoseSnapshot {
        self.timeline.snapshot(frame.into(), Approach::Leaving)
    }

    fn has_channels(&self, component: &Component) -> bool {
        self.timeline.track(component).is_some()
    }

    fn write(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        self.key_writer(change.component()).write(change)
    }

    fn write_together(&mut self, changes: &[ComponentChange<'_>]) -> Result<(), EditError> {
        for change in changes {
            self.resolve_pins(change)?;
            self.key_writer(change.component()).put(change);
        }
        let components: Vec<&Component> = changes.iter().map(ComponentChange::component).collect();
        repair::space_switches(self.timeline, &components, self.frame.shown_with())?;
        for component in components {
            repair::reconcile_key(self.timeline, component, self.frame)?;
            repair::after_key(self.timeline, component, self.frame)?;
        }
        Ok(())
    }

    fn resolve_pins(&mut self, change: &ComponentChange<'_>) -> Result<(), EditError> {
        PinEditor::new(self.timeline, change.component()).make_way_for(change, self.frame)
    }

    fn prepare_for_pull(
        &mut self,
        moved: &[&Component],
        dragged: &[&Component],
    ) -> Result<(), EditError> {
        neighbours::hold_at_keys_of(self.timeline, moved, dragged, self.frame)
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
        retime::move_keys(self.timeline, components, self.frame, frame.into())
    }
}
