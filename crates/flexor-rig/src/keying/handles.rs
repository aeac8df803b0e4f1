//! Moving, turning and scaling handles.

use flexor::Bone;
use flexor::glam::{DQuat, DVec3};

use super::Step;
use super::keying::Sides;
use super::stage::Spin;
use crate::rig::{EditTarget, Handle, HandleKind};
use crate::rotation::angle_of;
use crate::shot::track::Approach;
use crate::{Edit, EditError, Operation, Shot, Warning, WarningKind};

/// A handle that ends up farther from its target than this fraction of its component's size is reported.
const REPORTED_MISS: f64 = 1e-4;

fn takes(handle: &Handle, operation: &Operation) -> bool {
    match operation {
        Operation::MoveTo(_) | Operation::MoveBy(_) => handle.allows().moves,
        Operation::RotateBy { .. } | Operation::RotateTo(_) => handle.allows().rotates,
        _ => handle.allows().scales,
    }
}

/// The target with a handle if the operation is a handle's, and with none if it is a component's.
pub(super) fn checked_target<'a>(
    target: EditTarget<'a>,
    edit: &Edit,
) -> Result<EditTarget<'a>, EditError> {
    let (component, operation) = (target.component, &edit.operation);
    let refusal =
        |hint| EditError::NotAllowed { on: edit.on.clone(), operation: operation.name(), hint };
    if !operation.is_on_handle() {
        let hint = || refusal(format!("that is for the whole component, {:?}", component.name()));
        return if target.handle.is_none() { Ok(target) } else { Err(hint()) };
    }
    if let Some(handle) = target.handle_or_own().filter(|handle| takes(handle, operation)) {
        return Ok(EditTarget { component, handle: Some(handle) });
    }
    let able = component.handles().iter().filter(|handle| takes(handle, operation));
    let able: Vec<String> = able.map(|handle| format!("{:?}", handle.path())).collect();
    Err(refusal(match able.len() {
        0 => format!("no handle of {:?} does", component.name()),
        _ => format!("use {}", able.join(" or ")),
    }))
}

impl Shot {
    pub(super) fn apply_to_handles(
        &mut self,
        steps: &[Step<'_>],
        edit: &Edit,
    ) -> Result<Vec<Warning>, EditError> {
        // Each move's target is fixed first, since a pull moves the handles that it is measured from.
        let mut targets = Vec::new();
        for step in steps {
            targets.push(match step.operation {
                Operation::MoveTo(to) => Some(to.as_dvec3()),
                Operation::MoveBy(by) => {
                    let stage = self.stage(step.target.component, edit.frame, Approach::Leaving)?;
                    Some(stage.place(&stage.values, handle_of(step).part).0 + by.as_dvec3())
                }
                _ => None,
            });
        }
        if edit.pull {
            let reaches = steps
                .iter()
                .zip(&targets)
                .filter(|(step, _)| handle_of(step).part != HandleKind::Pole);
            let reaches: Vec<_> =
                reaches.filter_map(|(step, to)| Some((step.target.component, (*to)?))).collect();
            self.pull(edit.frame, &reaches, edit.ease)?;
        }
        let mut warnings = Vec::new();
        for (step, to) in steps.iter().zip(targets) {
            let kind = self.apply_to_handle(step, to, edit)?;
            warnings.extend(kind.map(|kind| Warning {
                on: handle_of(step).path().to_owned(),
                frame: edit.frame,
                kind,
            }));
        }
        Ok(warnings)
    }

    fn apply_to_handle(
        &mut self,
        step: &Step<'_>,
        to: Option<DVec3>,
        edit: &Edit,
    ) -> Result<Option<WarningKind>, EditError> {
        let (component, part) = (step.target.component, handle_of(step).part);
        let stage = self.stage(component, edit.frame, Approach::Leaving)?;
        let start = stage.settled(&stage.values);
        let joint = if let HandleKind::Joint(joint) = part { joint } else { 0 };
        let frame = stage.place(&start, part).1;
        let turned = |turn: DQuat, spin| {
            let values = stage.turned(&start, joint, turn, spin);
            let miss = angle_of(stage.place(&values, part).1.inverse() * turn * frame);
            (
                values,
                (miss > 1e-3).then(|| WarningKind::OutOfTurn { degrees: miss.to_degrees() as f32 }),
            )
        };
        let (values, warning) = match (&step.operation, to) {
            (_, Some(to)) => {
                let values = stage.moved(&start, part, to);
                let miss = stage.place(&values, part).0.distance(to);
                (
                    values,
                    (miss > REPORTED_MISS * component.size)
                        .then_some(WarningKind::OutOfReach { distance: miss as f32 }),
                )
            }
            (&Operation::RotateBy { axis, degrees }, _) => {
                let (axis, degrees) = (axis.as_dvec3().normalize(), f64::from(degrees));
                let spin = stage.spin(&start, joint, axis, degrees);
                // Half a turn has two short ways. A hair less has only the one that was asked for.
                let played = if degrees.abs() == 180.0 && spin.of_joint.is_none() {
                    degrees * (1.0 - 5e-7)
                } else {
                    degrees
                };
                let (values, warning) =
                    turned(DQuat::from_axis_angle(axis, played.to_radians()), spin);
                (
                    values,
                    warning.or((degrees.abs() > 180.0 && spin.of_joint.is_none())
                        .then_some(WarningKind::ShortWay)),
                )
            }
            (Operation::RotateTo(to), _) => {
                turned(to.as_dquat().normalize() * frame.inverse(), Spin::default())
            }
            (&Operation::ScaleBy(scale), _) => (stage.scaled(&start, joint, scale), None),
            _ => (start.clone(), None),
        };
        let is_ik =
            handle_of(step).allows().moves && !matches!(step.operation, Operation::ScaleBy(_));
        self.release_if_moved(&stage, edit.frame, &values)?;
        self.write_key(
            &stage,
            edit.frame,
            &values,
            if is_ik { Sides::Ik } else { Sides::Fk },
            edit.ease,
        )?;
        let is_keyed_alone =
            |&bone: &Bone| self.tracks.contains_key(&self.rig.component_of_bone(bone).id);
        let is_overlaid =
            component.limb().is_some() && component.bones().iter().any(is_keyed_alone);
        Ok(warning.or(is_overlaid.then_some(WarningKind::Overlaid)))
    }
}

fn handle_of<'a>(step: &Step<'a>) -> &'a Handle {
    step.target.handle.unwrap_or(step.target.component.end_handle())
}
