use flexor::glam::Vec2;
use flexor_rig::manipulate::{self, Color, DrawList, Orientation, Part, Pick, Primitive, Tool};
use pyo3::prelude::*;

use crate::camera::PyCamera;
use crate::convert::{Any, FloatTriple, Quadruple, Record, choose, floats, invalid, to_json};
use crate::posed::PyPosed;
use crate::rig::PyRig;

const TOOLS: [(&str, Tool); 3] =
    [("move", Tool::Move), ("rotate", Tool::Rotate), ("scale", Tool::Scale)];
const ORIENTATIONS: [(&str, Orientation); 4] = [
    ("local", Orientation::Local),
    ("rest", Orientation::Rest),
    ("parent", Orientation::Parent),
    ("world", Orientation::World),
];
const PARTS: [(&str, Part); 4] =
    [("x", Part::X), ("y", Part::Y), ("z", Part::Z), ("view", Part::View)];

#[pyclass(name = "Controls", module = "flexor._native")]
pub(crate) struct PyControls {
    rig: flexor_rig::Rig,
    controls: manipulate::Controls,
}

#[pymethods]
impl PyControls {
    #[new]
    fn new(rig: &PyRig) -> Self {
        Self { rig: rig.0.clone(), controls: manipulate::Controls::new(&rig.0) }
    }

    fn configure(
        &mut self,
        tool: &str,
        orientation: &str,
        mirror: bool,
        pull: bool,
    ) -> PyResult<()> {
        self.controls.tool = choose("tool", tool, &TOOLS)?;
        self.controls.orientation = choose("orientation", orientation, &ORIENTATIONS)?;
        (self.controls.mirror, self.controls.pull) = (mirror, pull);
        Ok(())
    }

    fn selected(&self) -> Option<&str> {
        self.controls.selected()
    }

    fn select(&mut self, name: Option<&str>) -> PyResult<()> {
        let found = name.map(|name| self.rig.find_handle(name)).transpose().map_err(invalid)?;
        self.controls.select(found.map(|(_, handle)| handle.path()));
        Ok(())
    }

    fn hover<'py>(
        &mut self,
        py: Python<'py>,
        posed: &PyPosed,
        camera: &PyCamera,
        pointer: Option<&Any<'_>>,
    ) -> PyResult<Option<Record<'py>>> {
        let pointer = pointer.map(pixel).transpose()?;
        let pick = self.controls.hover(&posed.posed, &camera.0, pointer).cloned();
        self.pick_record(py, pick)
    }

    fn press<'py>(
        &mut self,
        py: Python<'py>,
        posed: &PyPosed,
        camera: &PyCamera,
        pointer: &Any<'_>,
    ) -> PyResult<Option<Record<'py>>> {
        let pick = self.controls.grab(&posed.posed, &camera.0, pixel(pointer)?);
        self.pick_record(py, pick)
    }

    fn drag(&mut self, pointer: &Any<'_>) -> PyResult<Option<String>> {
        self.controls.follow(pixel(pointer)?).as_ref().map(to_json).transpose()
    }

    fn release(&mut self) {
        self.controls.cancel();
    }

    fn grip(&self, posed: &PyPosed, camera: &PyCamera, part: &str) -> PyResult<Option<(f32, f32)>> {
        let part = choose("part", part, &PARTS)?;
        let manipulator = self.controls.manipulator(&posed.posed, &camera.0);
        Ok(manipulator.and_then(|manipulator| manipulator.grip(part)).map(Into::into))
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        posed: &PyPosed,
        camera: &PyCamera,
        layers: (bool, bool),
        projected: bool,
    ) -> PyResult<Vec<(u8, Record<'py>)>> {
        let ((handles, manipulator), mut list) = (layers, DrawList::default());
        if handles {
            self.controls.draw_handles(&posed.posed, &camera.0, &mut list);
        }
        if manipulator {
            self.controls.draw_manipulator(&posed.posed, &camera.0, &mut list);
        }
        if projected {
            primitive_records::<_, (f32, f32)>(py, &list.project(&camera.0))
        } else {
            primitive_records::<_, FloatTriple>(py, list.primitives())
        }
    }
}

impl PyControls {
    fn pick_record<'py>(
        &self,
        py: Python<'py>,
        pick: Option<Pick>,
    ) -> PyResult<Option<Record<'py>>> {
        let (handle, part) = match &pick {
            Some(Pick::Handle(path)) => (Some(path.as_str()), None),
            Some(Pick::Part(part)) => {
                (self.selected(), PARTS.iter().find(|named| named.1 == *part).map(|named| named.0))
            }
            _ => return Ok(None),
        };
        Ok(Some(record!(py, { handle: handle, part: part })))
    }
}

fn pixel(pointer: &Any<'_>) -> PyResult<Vec2> {
    floats(pointer, "pointer").map(Vec2::from)
}

/// Each with its place in the package's list of Line, Fill, Dot and Label.
fn primitive_records<'py, Point: Copy, Tuple: From<Point> + IntoPyObject<'py>>(
    py: Python<'py>,
    primitives: &[Primitive<Point>],
) -> PyResult<Vec<(u8, Record<'py>)>> {
    let tuples = |points: &[Point]| points.iter().copied().map(Tuple::from).collect::<Vec<_>>();
    let shares = |color: &Color| Quadruple::from(color.0.map(|part| f32::from(part) / 255.0));
    let mut records = Vec::with_capacity(primitives.len());
    for primitive in primitives {
        let (kind, fields, color) = match primitive {
            Primitive::Line { points, width, color, .. } => {
                (0, record!(py, { points: tuples(points), width: width }), color)
            }
            Primitive::Fill { points, color, .. } => {
                (1, record!(py, { points: tuples(points) }), color)
            }
            Primitive::Dot { center, radius, color, .. } => {
                (2, record!(py, { center: Tuple::from(*center), radius: radius }), color)
            }
            Primitive::Label { at, offset, text, color, .. } => {
                let (at, offset) = (Tuple::from(*at), (offset.x, offset.y));
                (3, record!(py, { at: at, offset: offset, text: text }), color)
            }
            _ => continue,
        };
        fields.set_item(pyo3::intern!(py, "color"), shares(color))?;
        records.push((kind, fields));
    }
    Ok(records)
}
