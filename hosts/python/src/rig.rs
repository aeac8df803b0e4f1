use flexor::Bone;
use flexor_document::RigFile;
use flexor_rig::{
    Allowed, Channel, Channels, Character, ControlShape, Handle, PosedHandle, RigDescription, Unit,
    find_rig_with_up,
};
use pyo3::prelude::*;

use crate::character::character;
use crate::convert::{
    self, Any, FloatTriple, Record, direction, failed, floats, from_json, invalid, to_json,
    unit_rotation, vector, vectors, word,
};
use crate::skeleton::PySkeleton;

type PlainMesh = (Vec<FloatTriple>, Vec<(u32, u32, u32)>);

/// A rig, and whether its soles were measured from a skin.
#[pyclass(name = "Rig", frozen, module = "flexor._native")]
pub(crate) struct PyRig(pub(crate) flexor_rig::Rig, pub(crate) bool);

#[pymethods]
impl PyRig {
    #[new]
    fn new(skeleton: &PySkeleton, description: &str, is_json: bool) -> PyResult<Self> {
        Self::build(&skeleton.0, &RigDescription::default(), description, is_json)
    }

    #[staticmethod]
    fn find(
        py: Python<'_>,
        skeleton: &PySkeleton,
        up: &Any<'_>,
        meshes: Vec<Any<'_>>,
    ) -> PyResult<(Self, Vec<String>)> {
        let (character, up) = (character(&skeleton.0, &meshes)?, direction(up, "up")?);
        let mut found = py.detach(|| find_rig_with_up(&character, up));
        // What cannot be built is left out, so that a correction can put it right.
        let rig = loop {
            let error = match flexor_rig::Rig::new(&character, &found.description) {
                Ok(rig) => break rig,
                Err(error) => error,
            };
            let components = &mut found.description.components;
            if error.component.as_ref().and_then(|name| components.remove(name)).is_none() {
                return Err(invalid(error));
            }
            found.notes.push(format!("left out of the rig that was found: {error}"));
        };
        Ok((Self::described(&skeleton.0, &Self(rig, !meshes.is_empty()).whole())?, found.notes))
    }

    fn corrected(&self, corrections: &str, is_json: bool) -> PyResult<Self> {
        Self::build(self.0.skeleton(), &self.whole(), corrections, is_json)
    }

    fn with_shape(&self, handle: &str, shape: Option<&str>) -> PyResult<Self> {
        let (component, handle) = self.0.find_handle(handle).map_err(invalid)?;
        let mut description = self.whole();
        let Some(fields) = description.components.get_mut(component.name()) else {
            return Err(invalid(format!("{:?} is not a described component", component.name())));
        };
        // A shape may be stored under another spelling of its handle.
        fields.shapes.retain(|name, _| {
            let stored = self.0.find_handle(&format!("{}.{name}", component.name()));
            stored.is_ok_and(|(_, stored)| stored.path() != handle.path())
        });
        if let Some(shape) = shape {
            fields.shapes.insert(handle.name().to_owned(), from_json(shape)?);
        }
        Self::described(self.0.skeleton(), &description)
    }

    fn text(&self) -> PyResult<String> {
        RigFile::text_of(&self.whole()).map_err(failed)
    }

    fn description(&self) -> PyResult<String> {
        to_json(&self.whole())
    }

    fn skeleton(&self) -> PySkeleton {
        PySkeleton(self.0.skeleton().clone())
    }

    fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.description(), other.0.description())
    }

    fn component_names(&self) -> Vec<&str> {
        self.0.components().iter().map(flexor_rig::Component::name).collect()
    }

    fn component<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Record<'py>> {
        let component = self.0.find_component(name).map_err(invalid)?;
        let handles = component.handles().iter().map(|handle| handle_record(py, handle));
        let channels = component.channels().iter().map(|channel| channel_record(py, channel));
        Ok(record!(py, {
            name: component.name(),
            kind: word(component.kind())?,
            role: component.role().name(),
            side: component.side().map(|side| side.name()),
            place: component.part().place.map(|place| place.name()),
            bones: component.bones().iter().map(|bone| bone.index()).collect::<Vec<_>>(),
            mix: word(component.mix())?,
            size: component.size(),
            has_foot: component.has_foot(),
            default_space: Channels::new(&self.0).space(name).map(String::from),
            other_side: self.0.other_side(component).map(flexor_rig::Component::name),
            handles: handles.collect::<PyResult<Vec<_>>>()?,
            end_handle: component.end_handle().path(),
            channels: channels.collect::<PyResult<Vec<_>>>()?,
        }))
    }

    fn shape(&self, handle: &str) -> PyResult<PlainMesh> {
        let (component, handle) = self.0.find_handle(handle).map_err(invalid)?;
        Ok(plain(ControlShape::of(&self.0, component, handle)))
    }

    fn axes(&self) -> (FloatTriple, FloatTriple) {
        (self.0.up().into(), self.0.forward().into())
    }
}

impl PyRig {
    /// A description that builds the same rig on the skeleton alone.
    pub(crate) fn whole(&self) -> RigDescription {
        if self.1 { self.0.measured_description() } else { self.0.description().clone() }
    }

    fn described(skeleton: &flexor::Skeleton, description: &RigDescription) -> PyResult<Self> {
        let character = Character::new(skeleton.clone());
        flexor_rig::Rig::new(&character, description).map(|rig| Self(rig, false)).map_err(invalid)
    }

    fn build(
        skeleton: &flexor::Skeleton,
        under: &RigDescription,
        given: &str,
        is_json: bool,
    ) -> PyResult<Self> {
        // A dict goes the way of a file, but its errors have no line.
        let text =
            if is_json { RigFile::text_of(&from_json(given)?) } else { Ok(given.to_owned()) };
        let file = text.and_then(|text| RigFile::parse("rig", &text));
        let rig = file.and_then(|file| file.build(&Character::new(skeleton.clone()), under));
        rig.map(|rig| Self(rig, false))
            .map_err(|error| if is_json { invalid(error.cause()) } else { failed(error) })
    }
}

fn handle_record<'py>(py: Python<'py>, handle: &Handle) -> PyResult<Record<'py>> {
    Ok(record!(py, {
        name: handle.name(),
        path: handle.path(),
        bone: handle.bone().map(Bone::index),
        moves: handle.allows().moves,
        rotates: handle.allows().rotates,
        scales: handle.allows().scales,
    }))
}

fn channel_record<'py>(py: Python<'py>, channel: &Channel) -> PyResult<Record<'py>> {
    let side = if channel.is_fk() { "fk" } else { "ik" };
    Ok(record!(py, {
        name: channel.name(),
        default: channel.default_value(),
        minimum: *channel.range().start(),
        maximum: *channel.range().end(),
        unit: match channel.unit() {
            Unit::Degrees => "degrees",
            Unit::Length => "length",
            _ => "factor",
        },
        role: if channel.is_setting() { "setting" } else { side },
        is_pose: channel.is_pose(),
    }))
}

fn plain(shape: ControlShape) -> PlainMesh {
    let points = shape.points.into_iter().map(Into::into).collect();
    (points, shape.triangles.into_iter().map(Into::into).collect())
}

#[pyfunction]
pub(crate) fn shape_from_mesh(
    points: &Any<'_>,
    triangles: &Any<'_>,
    position: &Any<'_>,
    rotation: &Any<'_>,
) -> PyResult<PlainMesh> {
    let points = vectors(points, "points")?;
    let triangles = convert::triangles(triangles, points.len())?;
    let rotation = unit_rotation(floats(rotation, "rotation")?, "rotation")?;
    let handle = PosedHandle::new("", Allowed::ALL, vector(position, "position")?, rotation);
    Ok(plain(ControlShape::from_mesh(&points, &triangles, &handle)))
}
