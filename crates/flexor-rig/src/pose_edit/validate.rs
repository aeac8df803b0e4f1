//! Refusing an edit whose numbers cannot be used, or whose target does not take it.

use flexor::Vec3;
use flexor::glam::DVec4;

use crate::edit::MAX_FRAME;
use crate::rig::{Component, Handle, Rig};
use crate::values::LARGEST_VALUE;
use crate::{Edit, EditError, Operation, Pin};

/// What an edit is on, unless that is the whole pose.
#[derive(Clone, Copy)]
pub(super) enum CheckedTarget<'a> {
    /// For a move, rotation or scale.
    Handle(&'a Component, &'a Handle),
    /// For every other operation.
    Component(&'a Component),
}

/// Refuses frames, vectors, angles and factors that are out of range, and `pull` without a move.
pub(crate) fn check_numbers(edit: &Edit) -> Result<(), EditError> {
    let name = edit.operation.name();
    let invalid = |field: &str, problem: &str| Err(EditError::invalid(field, problem));
    let too_late = |field: &str| {
        invalid(field, &format!("is past frame {MAX_FRAME}, the last that there can be"))
    };
    let is_usable = |vector: Vec3| vector.abs().cmple(Vec3::splat(LARGEST_VALUE)).all();
    if edit.frame > MAX_FRAME {
        return too_late("frame");
    }
    match edit.operation {
        Operation::Pin(Pin { until: frame, .. })
        | Operation::MoveKey(frame)
        | Operation::CopyFrom(frame)
            if frame > MAX_FRAME =>
        {
            too_late(name)
        }
        Operation::MoveTo(vector) | Operation::MoveBy(vector) if !is_usable(vector) => {
            invalid(name, "needs finite numbers of at most 1e9")
        }
        Operation::MoveTo(_) | Operation::MoveBy(_) => Ok(()),
        _ if edit.pull => invalid("pull", "goes only with move_to or move_by"),
        Operation::RotateBy { axis, .. } if axis.as_dvec3().try_normalize().is_none() => {
            invalid("axis", "needs finite numbers, not all zero")
        }
        Operation::RotateBy { degrees, .. } if !(-1e5..=1e5).contains(&degrees) => {
            invalid("degrees", "runs from -100000 to 100000")
        }
        Operation::RotateTo(rotation)
            if DVec4::from(rotation.as_dquat()).try_normalize().is_none() =>
        {
            invalid(name, "needs finite numbers, not all zero")
        }
        Operation::ScaleBy(scale)
            if !scale.to_array().iter().all(|factor| (1e-3..=1e3).contains(factor)) =>
        {
            invalid(name, "runs from 0.001 to 1000")
        }
        _ => Ok(()),
    }
}

/// Looks up what an edit is on, and refuses it if that does not take the operation.
pub(super) fn checked_target<'a>(
    rig: &'a Rig,
    edit: &Edit,
) -> Result<CheckedTarget<'a>, EditError> {
    let target = rig.find_target(&edit.on)?;
    let component = target.component;
    let operation = &edit.operation;
    let refuse = |hint| {
        Err(EditError::NotAllowed { on: edit.on.clone(), operation: operation.name(), hint })
    };
    if !operation.is_on_handle() {
        return match target.handle {
            None => Ok(CheckedTarget::Component(component)),
            Some(_) => refuse(format!("that is for the whole component, {:?}", component.name())),
        };
    }
    if let Some(handle) = target.handle_or_own().filter(|handle| takes(handle, operation)) {
        return Ok(CheckedTarget::Handle(component, handle));
    }
    let alternatives: Vec<String> = component
        .handles()
        .iter()
        .filter(|handle| takes(handle, operation))
        .map(|handle| format!("{:?}", handle.path()))
        .collect();
    if alternatives.is_empty() {
        refuse(format!("no handle of {:?} does", component.name()))
    } else {
        refuse(format!("use {}", alternatives.join(" or ")))
    }
}

/// Whether a handle allows a move, rotation or scale.
fn takes(handle: &Handle, operation: &Operation) -> bool {
    match operation {
        Operation::MoveTo(_) | Operation::MoveBy(_) => handle.allows().moves,
        Operation::RotateBy { .. } | Operation::RotateTo(_) => handle.allows().rotates,
        _ => handle.allows().scales,
    }
}
