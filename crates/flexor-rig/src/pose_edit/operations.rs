//! The way in: which code carries out each operation, and on which components.

use std::collections::BTreeMap;

use super::handles::{HandleEdit, edit_handles};
use super::mirror::{MirrorScope, Reflection, mirror};
use super::pairs::{MirrorPair, flipped_pairs, mirrored_pairs};
use super::store::{ComponentChange, LimbLayers, PoseStore};
use super::validate::{CheckedTarget, check_numbers, checked_target};
use crate::rig::{Component, Rig};
use crate::{Edit, EditError, Operation, Warning, WarningKind};

/// Carries out an edit on the instant that `store` keeps, and returns what it could do only in part.
pub(crate) fn apply_edit(
    rig: &Rig,
    store: &mut dyn PoseStore,
    edit: &Edit,
) -> Result<Vec<Warning>, EditError> {
    check_numbers(edit)?;
    if edit.on.eq_ignore_ascii_case(Edit::WHOLE_POSE) {
        let order = store.snapshot().channels.order_of_all()?;
        let components: Vec<&Component> =
            order.into_iter().map(|id| rig.component_at(id)).collect();
        edit_group(rig, store, &components, edit, MirrorScope::WholePose)?;
        return Ok(Vec::new());
    }

    let target = checked_target(rig, edit)?;
    let (CheckedTarget::Handle(component, _) | CheckedTarget::Component(component)) = target;
    let mut warnings = Vec::new();
    let mut reflection = None;
    if edit.mirror && !matches!(edit.operation, Operation::Flip | Operation::MirrorFrom(_)) {
        match rig.other_side(component) {
            Some(other) => {
                let pair = MirrorPair { from: component, to: other };
                reflection = Some(Reflection::new(&store.snapshot(), pair, MirrorScope::Part));
            }
            None => warnings.push(Warning::new(&edit.on, edit.frame, WarningKind::NoOtherSide)),
        }
    }

    match target {
        CheckedTarget::Handle(_, handle) => {
            let mut edits =
                vec![HandleEdit { component, handle, operation: edit.operation.clone() }];
            if let Some(reflection) = reflection {
                edits.push(HandleEdit {
                    component: reflection.pair.to,
                    handle: reflection.other_handle(handle),
                    operation: reflection.operation(rig, handle.kind, &edit.operation)?,
                });
            }
            warnings.extend(edit_handles(rig, store, &edits, edit)?);
        }
        CheckedTarget::Component(_) => {
            let mut edits = vec![(component, edit.clone())];
            if let Some(reflection) = reflection {
                let end = component.end_handle().kind;
                let operation = reflection.operation(rig, end, &edit.operation)?;
                edits.push((reflection.pair.to, Edit { operation, ..edit.clone() }));
            }
            for (component, edit) in &edits {
                edit_component(rig, store, component, edit)?;
            }
        }
    }
    Ok(warnings)
}

fn edit_component(
    rig: &Rig,
    store: &mut dyn PoseStore,
    component: &Component,
    edit: &Edit,
) -> Result<(), EditError> {
    match &edit.operation {
        Operation::Set(changes) => set_channels(store, component, changes),
        Operation::Space(space) => {
            let space = rig.resolve_space(space)?;
            let editor = store.snapshot().editor(component)?;
            store.write(&ComponentChange::keeping_pose(&editor, LimbLayers::Ik))?;
            store.switch_space(component, space)
        }
        Operation::Pin(pin) => store.pin(component, pin),
        Operation::Unpin => store.unpin(component),
        Operation::Flip | Operation::MirrorFrom(_) => {
            let Some(other) = rig.other_side(component) else {
                let problem = format!("needs a pair, and {:?} has no other side", component.name());
                return Err(EditError::invalid(edit.operation.name(), problem));
            };
            edit_group(rig, store, &[component, other], edit, MirrorScope::Part)
        }
        _ => edit_group(rig, store, &[component], edit, MirrorScope::Part),
    }
}

/// The operations that suit one component, a pair or the whole pose alike.
fn edit_group<'a>(
    rig: &'a Rig,
    store: &mut dyn PoseStore,
    components: &[&'a Component],
    edit: &Edit,
    scope: MirrorScope,
) -> Result<(), EditError> {
    match edit.operation {
        // Keying one component can move another between its keys, so all are read first.
        Operation::Key => copy_from(store, components, None),
        Operation::Reset => {
            for component in components {
                let editor = store.snapshot().editor(component)?;
                let values = editor.reconciled(&editor.values.reset());
                let change = ComponentChange { before: &editor, values, layers: LimbLayers::Both };
                store.resolve_pins(&change)?;
                store.write(&change)?;
            }
            Ok(())
        }
        Operation::DeleteKey => store.delete(components),
        Operation::MoveKey(frame) => store.move_to(components, frame),
        Operation::CopyFrom(frame) => copy_from(store, components, Some(frame)),
        Operation::MirrorFrom(side) => {
            mirror(store, &mirrored_pairs(rig, components, side), MirrorScope::Part)
        }
        Operation::Flip => mirror(store, &flipped_pairs(rig, components), scope),
        _ => Err(EditError::NotAllowed {
            on: edit.on.clone(),
            operation: edit.operation.name(),
            hint: "it takes key, reset, delete_key, move_key, copy_from, mirror_from and flip"
                .to_owned(),
        }),
    }
}

fn set_channels(
    store: &mut dyn PoseStore,
    component: &Component,
    changes: &BTreeMap<String, f32>,
) -> Result<(), EditError> {
    let editor = store.snapshot().editor(component)?;
    let values = editor.with_channels_set(&editor.reconciled_values(), changes)?;
    let channels = || changes.keys().filter_map(|name| component.channel(name).ok());
    let is_all_fk = channels().all(|channel| channel.is_fk());
    let layers = if is_all_fk { LimbLayers::Fk } else { LimbLayers::Ik };
    let change = ComponentChange { before: &editor, values, layers };
    // Settings work under a pin: a pinned foot still rolls.
    if !channels().all(|channel| channel.is_setting()) {
        store.resolve_pins(&change)?;
    }
    store.write(&change)
}

/// Gives components the channels that they have at another frame, or with `None` at the edit's own.
fn copy_from(
    store: &mut dyn PoseStore,
    components: &[&Component],
    frame: Option<u32>,
) -> Result<(), EditError> {
    let destination = store.snapshot();
    let mut editors = Vec::new();
    for component in components {
        editors.push(destination.editor(component)?);
    }
    let source = frame.map(|frame| store.snapshot_at(frame));
    let mut changes = Vec::new();
    for editor in &editors {
        let values = match &source {
            Some(source) => source.editor(editor.component)?.reconciled_values(),
            None => editor.reconciled_values(),
        };
        changes.push(ComponentChange { before: editor, values, layers: LimbLayers::Both });
    }
    store.write_together(&changes)
}
