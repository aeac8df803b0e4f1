use flexor_rig::{Channel, Component, Hold, Space, Warning, WarningKind};
use pyo3::prelude::*;

use crate::convert::{
    Any, FloatTriple, Quadruple, Record, floats, from_json, from_word, invalid, unit_rotation,
    vector, word,
};
use crate::posed::PyPosed;
use crate::rig::PyRig;
use crate::skeleton::{PyPose, find_bone};

/// No method lets go of the GIL, so threads may share one.
#[pyclass(name = "Channels", module = "flexor._native")]
pub(crate) struct PyChannels {
    pub(crate) rig: flexor_rig::Rig,
    pub(crate) channels: flexor_rig::Channels,
}

#[pymethods]
impl PyChannels {
    #[new]
    fn new(rig: &PyRig) -> Self {
        Self { rig: rig.0.clone(), channels: flexor_rig::Channels::new(&rig.0) }
    }

    fn copy(&self) -> Self {
        Self { rig: self.rig.clone(), channels: self.channels.clone() }
    }

    fn get(&self, component: &str) -> PyResult<Vec<(&str, f32)>> {
        let names = self.component(component)?.channels().iter().map(Channel::name);
        Ok(names.zip(self.channels.values(component).into_iter().flatten()).collect())
    }

    fn set(&mut self, component: &str, values: Vec<(String, f32)>, clamp: bool) -> PyResult<()> {
        let (known, mut changed) = (self.component(component)?.channels(), self.channels.clone());
        for (name, value) in values {
            let channel = known.iter().find(|channel| channel.name().eq_ignore_ascii_case(&name));
            let value = channel.filter(|_| clamp).map_or(value, |channel| clamped(channel, value));
            changed.set(component, &name, value).map_err(invalid)?;
        }
        self.channels = changed;
        Ok(())
    }

    fn space(&self, component: &str) -> PyResult<Option<String>> {
        Ok(self.channels.space(self.component(component)?.name()).map(String::from))
    }

    fn set_space(&mut self, component: &str, space: &str) -> PyResult<()> {
        let space: Space = space.parse().map_err(invalid)?;
        self.channels.set_space(component, &space).map_err(invalid)
    }

    fn hold<'py>(&self, py: Python<'py>, component: &str) -> PyResult<Option<Record<'py>>> {
        let hold = self.channels.hold(self.component(component)?.name());
        hold.map(|hold| hold_record(py, &self.rig, &hold)).transpose()
    }

    fn set_hold(&mut self, component: &str, hold: Option<&Any<'_>>) -> PyResult<()> {
        let hold = hold.map(|given| read_hold(&self.rig, given)).transpose()?;
        self.channels.set_hold(component, hold).map_err(invalid)
    }

    fn evaluate(&self, base: Option<&PyPose>, moved: Option<&PyPose>) -> PyResult<PyPosed> {
        let base = self.base(base);
        let posed = match moved {
            Some(moved) => self.channels.evaluate_moved(&base, &moved.0),
            None => self.channels.evaluate(&base),
        };
        Ok(PyPosed { rig: self.rig.clone(), posed: posed.map_err(invalid)? })
    }

    fn apply<'py>(
        &mut self,
        py: Python<'py>,
        edit: &str,
        base: Option<&PyPose>,
        moved: Option<&PyPose>,
    ) -> PyResult<Vec<Record<'py>>> {
        let (base, edit) = (self.base(base), from_json(edit)?);
        let warnings = match moved {
            Some(moved) => self.channels.apply_moved(&base, &moved.0, &edit),
            None => self.channels.apply(&base, &edit),
        };
        warning_records(py, &warnings.map_err(invalid)?)
    }
}

impl PyChannels {
    fn component(&self, name: &str) -> PyResult<&Component> {
        self.rig.find_component(name).map_err(invalid)
    }

    fn base(&self, base: Option<&PyPose>) -> flexor::Pose {
        base.map_or_else(|| self.rig.skeleton().rest_pose(), |base| base.0.clone())
    }
}

/// From a `flexor.Hold`.
pub(crate) fn read_hold(rig: &flexor_rig::Rig, given: &Any<'_>) -> PyResult<Hold> {
    let rotation = unit_rotation(floats(&given.getattr("rotation")?, "rotation")?, "rotation")?;
    let mut hold = Hold::new(vector(&given.getattr("position")?, "position")?, rotation);
    let to = Some(given.getattr("to")?).filter(|to| !to.is_none());
    hold.to = to.map(|to| find_bone(rig.skeleton(), &to)).transpose()?;
    hold.pivot = from_word(&given.getattr("pivot")?.extract::<String>()?)?;
    hold.turns = given.getattr("turns")?.is_truthy()?;
    hold.weight = given.getattr("weight")?.extract()?;
    Ok(hold)
}

/// The fields of a `flexor.Hold`.
pub(crate) fn hold_record<'py>(
    py: Python<'py>,
    rig: &flexor_rig::Rig,
    hold: &Hold,
) -> PyResult<Record<'py>> {
    Ok(record!(py, {
        position: FloatTriple::from(hold.position),
        rotation: Quadruple::from(hold.rotation),
        to: hold.to.map(|bone| rig.skeleton().name(bone)),
        pivot: word(hold.pivot)?,
        turns: hold.turns,
        weight: hold.weight,
    }))
}

fn clamped(channel: &Channel, value: f32) -> f32 {
    value.clamp(*channel.range().start(), *channel.range().end())
}

pub(crate) fn warning_records<'py>(
    py: Python<'py>,
    warnings: &[Warning],
) -> PyResult<Vec<Record<'py>>> {
    let one = |warning: &Warning| {
        let (kind, amount) = match warning.kind {
            WarningKind::OutOfReach { distance, .. } => ("out-of-reach", Some(distance)),
            WarningKind::OutOfTurn { degrees, .. } => ("out-of-turn", Some(degrees)),
            WarningKind::NeckRange { degrees, .. } => ("neck-range", Some(degrees)),
            WarningKind::PinShortened { until, .. } => ("pin-shortened", Some(until as f32)),
            WarningKind::Hurried { distance, .. } => ("hurried", Some(distance)),
            WarningKind::PinLost { distance, .. } => ("pin-lost", Some(distance)),
            WarningKind::NoOtherSide => ("no-other-side", None),
            WarningKind::Overlaid => ("overlaid", None),
            WarningKind::LastKeyReplaced => ("last-key-replaced", None),
            WarningKind::Shear => ("shear", None),
            _ => ("other", None),
        };
        Ok(record!(py, {
            kind: kind,
            on: &warning.on,
            frame: warning.frame,
            amount: amount,
            message: warning.to_string(),
        }))
    };
    warnings.iter().map(one).collect()
}
