use flexor::Affine3A;
use flexor_rig::{PosedHandle, Rig};
use pyo3::prelude::*;

use crate::convert::{Any, FloatTriple, MatrixRows, Quadruple, Record, from_word, invalid, rows};
use crate::skeleton::{PyPose, find_bone};

#[pyclass(name = "Posed", frozen, module = "flexor._native")]
pub(crate) struct PyPosed {
    pub(crate) rig: Rig,
    pub(crate) posed: flexor_rig::Posed,
}

#[pymethods]
impl PyPosed {
    fn pose(&self) -> PyPose {
        PyPose(self.posed.pose().clone())
    }

    fn model_matrices(&self) -> Vec<MatrixRows> {
        self.posed.model().matrices().iter().copied().map(rows).collect()
    }

    fn position(&self, bone: &Any<'_>) -> PyResult<FloatTriple> {
        Ok(self.posed.model().position(find_bone(self.rig.skeleton(), bone)?).into())
    }

    fn handles<'py>(&self, py: Python<'py>) -> PyResult<Vec<Record<'py>>> {
        self.posed.handles().iter().map(|handle| handle_record(py, handle)).collect()
    }

    fn handle<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Record<'py>> {
        let path = self.rig.find_handle(path).map_err(invalid)?.1.path();
        handle_record(py, &self.posed.handle(path).ok_or_else(|| not_posed(path))?)
    }

    fn pivot(&self, component: &str, pivot: &str) -> PyResult<FloatTriple> {
        self.rig.find_component(component).map_err(invalid)?;
        let point = self.posed.pivot(component, from_word(pivot)?);
        Ok(point.ok_or_else(|| not_posed(component))?.into())
    }
}

fn not_posed(name: &str) -> PyErr {
    invalid(format!("{name:?} has no place in this pose"))
}

fn handle_record<'py>(py: Python<'py>, handle: &PosedHandle) -> PyResult<Record<'py>> {
    Ok(record!(py, {
        path: &handle.name,
        position: FloatTriple::from(handle.position),
        rotation: Quadruple::from(handle.rotation),
        matrix: rows(Affine3A::from_rotation_translation(handle.rotation, handle.position)),
    }))
}
