//! The private module under the `flexor` Python package, which holds the documented API.
//!
//! Edits, descriptions and bake settings come in as JSON. Records go out as dicts, whose keys are
//! the fields of the package's dataclasses.

/// A dict of these fields.
macro_rules! record {
    ($py:expr, { $($key:ident: $value:expr),* $(,)? }) => {{
        let dict = pyo3::types::PyDict::new($py);
        $(dict.set_item(pyo3::intern!($py, stringify!($key)), $value)?;)*
        dict
    }};
}

mod batch;
mod camera;
mod channels;
mod character;
mod controls;
mod convert;
mod crowd;
mod document;
mod grounding;
mod keying;
mod limits;
mod motion;
mod move_set;
mod pack;
mod posed;
mod rig;
mod skeleton;
mod solvers;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<camera::PyCamera>()?;
    module.add_class::<channels::PyChannels>()?;
    module.add_class::<controls::PyControls>()?;
    module.add_class::<crowd::PyCrowd>()?;
    module.add_class::<document::PyDocument>()?;
    module.add_class::<grounding::PyGrounding>()?;
    module.add_class::<grounding::PyGroundingState>()?;
    module.add_class::<motion::PyBaked>()?;
    module.add_class::<motion::PyClip>()?;
    module.add_class::<move_set::PyBakedSet>()?;
    module.add_class::<pack::PyPack>()?;
    module.add_class::<posed::PyPosed>()?;
    module.add_class::<rig::PyRig>()?;
    module.add_class::<skeleton::PyPose>()?;
    module.add_class::<skeleton::PySkeleton>()?;
    module.add_class::<solvers::PySolver>()?;
    module.add_function(wrap_pyfunction!(batch::model_matrices, module)?)?;
    module.add_function(wrap_pyfunction!(keying::key_edit, module)?)?;
    module.add_function(wrap_pyfunction!(keying::key_switches, module)?)?;
    module.add_function(wrap_pyfunction!(keying::settle_keys, module)?)?;
    module.add_function(wrap_pyfunction!(keying::show_edit, module)?)?;
    module.add_function(wrap_pyfunction!(limits::humanoid_limits, module)?)?;
    module.add_function(wrap_pyfunction!(rig::shape_from_mesh, module)?)
}
