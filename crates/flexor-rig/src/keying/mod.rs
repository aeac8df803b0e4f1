//! The one place where pose data changes.

mod handles;
mod holding;
mod keying;
mod layered;
mod limb;
mod looping;
mod mirror;
mod pull;
mod rerig;
mod stage;
mod synced;
mod timing;

use keying::Sides;

use crate::rig::{Component, EditTarget, Rig};
use crate::shot::track::Approach;
use crate::{Edit, EditError, Operation, Pin, Shot, Warning, WarningKind};

/// An edit's operation, on one thing: there are two of these when it is mirrored.
struct Step<'a> {
    target: EditTarget<'a>,
    operation: Operation,
}

impl Shot {
    /// Applies an edit: it starts from the pose as evaluated at its frame, and keys the component there.
    /// What could only be done in part, such as a move out of reach, comes back as warnings.
    ///
    /// # Errors
    /// A name is unknown, the handle does not take the operation, a value is out of range, or
    /// components would follow each other in a cycle. The shot is then as it was.
    pub fn apply(&mut self, edit: &Edit) -> Result<Vec<Warning>, EditError> {
        check_numbers(edit)?;
        let (rig, mut edited) = (self.rig.clone(), self.clone());
        let mut warnings = Vec::new();
        if edit.on.eq_ignore_ascii_case(Edit::WHOLE_POSE) {
            edited.apply_to_pose(&rig, edit)?;
        } else {
            let steps = self.steps_of(&rig, edit, &mut warnings)?;
            if edit.operation.is_on_handle() {
                warnings.extend(edited.apply_to_handles(&steps, edit)?);
            } else {
                steps.iter().try_for_each(|step| edited.apply_to_component(&rig, step, edit))?;
            }
        }
        if let Some(extent) = self.extent() {
            edited.keep_loop_closed(edit.frame, extent)?;
        }
        *self = edited;
        Ok(warnings)
    }

    fn steps_of<'a>(
        &self,
        rig: &'a Rig,
        edit: &Edit,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Step<'a>>, EditError> {
        let target = handles::checked_target(rig.find_target(&edit.on)?, edit)?;
        let mut steps = vec![Step { target, operation: edit.operation.clone() }];
        if !edit.mirror || matches!(edit.operation, Operation::Flip | Operation::MirrorFrom(_)) {
            return Ok(steps);
        }
        if let Some(other) = rig.other_side(target.component) {
            let part = target.handle.unwrap_or(target.component.end_handle()).part;
            let handle = other
                .handles()
                .iter()
                .find(|handle| target.handle.is_some() && handle.part == part);
            let operation = self.reflection(target.component, other, edit.frame, false).operation(
                rig,
                part,
                &edit.operation,
            )?;
            steps.push(Step { target: EditTarget { component: other, handle }, operation });
        } else {
            warnings.push(Warning {
                on: edit.on.clone(),
                frame: edit.frame,
                kind: WarningKind::NoOtherSide,
            });
        }
        Ok(steps)
    }

    fn apply_to_component(
        &mut self,
        rig: &Rig,
        step: &Step<'_>,
        edit: &Edit,
    ) -> Result<(), EditError> {
        let (component, frame) = (step.target.component, edit.frame);
        match &step.operation {
            Operation::Set(changes) => {
                let stage = self.stage(component, frame, Approach::Leaving)?;
                let values = stage.with_set(&stage.settled(&stage.values), changes)?;
                let is_fk = |name: &String| {
                    component.channel(name).is_ok_and(|channel| channel.slot.is_fk())
                };
                let sides = if changes.keys().all(is_fk) { Sides::Fk } else { Sides::Ik };
                if changes
                    .keys()
                    .any(|name| component.channel(name).is_ok_and(|channel| !channel.is_setting()))
                {
                    self.release_if_moved(&stage, frame, &values)?;
                }
                self.write_key(&stage, frame, &values, sides, edit.ease)
            }
            Operation::Space(space) => {
                self.switch_space(component, frame, rig.follow(space)?, edit.ease)
            }
            Operation::Pin(pin) => self.pin(component, frame, pin, edit.ease),
            Operation::Unpin => self.unpin(component, frame),
            Operation::Flip | Operation::MirrorFrom(_) => {
                let lone = || {
                    EditError::invalid(
                        edit.operation.name(),
                        format!("needs a pair, and {:?} has no other side", component.name()),
                    )
                };
                let other = rig.other_side(component).ok_or_else(lone)?;
                self.apply_to_all(rig, &[component, other], edit, false)
            }
            _ => self.apply_to_all(rig, &[component], edit, false),
        }
    }

    fn apply_to_pose(&mut self, rig: &Rig, edit: &Edit) -> Result<(), EditError> {
        let mut values = self.values(f64::from(edit.frame), Approach::Leaving, None);
        for component in rig.components() {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        let order = crate::evaluate::order::order(rig, &values, values.keys().copied())?;
        let components: Vec<&Component> = order.into_iter().map(|id| rig.get(id)).collect();
        self.apply_to_all(rig, &components, edit, true)
    }

    /// The operations that suit one component, a pair or the whole pose alike.
    fn apply_to_all<'a>(
        &mut self,
        rig: &'a Rig,
        components: &[&'a Component],
        edit: &Edit,
        whole: bool,
    ) -> Result<(), EditError> {
        let (frame, ease) = (edit.frame, edit.ease);
        match edit.operation {
            Operation::Key | Operation::Reset => components.iter().try_for_each(|component| {
                let stage = self.stage(component, frame, Approach::Leaving)?;
                let values = if edit.operation == Operation::Key {
                    stage.values.clone()
                } else {
                    stage.values.reset()
                };
                let values = stage.settled(&values);
                self.release_if_moved(&stage, frame, &values)?;
                self.write_key(&stage, frame, &values, Sides::Both, ease)
            }),
            Operation::DeleteKey => self.delete_keys(components, frame),
            Operation::MoveKey(to) => self.move_keys(components, frame, to),
            Operation::CopyFrom(from) => self.copy_keys(components, from, frame, ease),
            Operation::MirrorFrom(side) => {
                self.reflect(&rig.mirrored_pairs(components, side), frame, false, ease)
            }
            Operation::Flip => self.reflect(&rig.flipped_pairs(components), frame, whole, ease),
            _ => Err(EditError::NotAllowed {
                on: edit.on.clone(),
                operation: edit.operation.name(),
                hint: "it takes key, reset, delete_key, move_key, copy_from, mirror_from and flip"
                    .to_owned(),
            }),
        }
    }
}

fn check_numbers(edit: &Edit) -> Result<(), EditError> {
    let name = edit.operation.name();
    let invalid = |field: &str, problem: &str| Err(EditError::invalid(field, problem));
    let is_usable = |vector: flexor::Vec3| {
        vector.abs().cmple(flexor::Vec3::splat(crate::values::LARGEST_VALUE)).all()
    };
    let late = format!("is past frame {}, the last that there can be", Shot::MAX_FRAME);
    match edit.operation {
        _ if edit.frame > Shot::MAX_FRAME => invalid("frame", &late),
        Operation::Pin(Pin { until: frame, .. })
        | Operation::MoveKey(frame)
        | Operation::CopyFrom(frame)
            if frame > Shot::MAX_FRAME =>
        {
            invalid(name, &late)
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
            if flexor::glam::DVec4::from(rotation.as_dquat()).try_normalize().is_none() =>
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
