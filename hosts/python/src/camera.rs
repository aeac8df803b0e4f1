use flexor::glam::Vec2;
use flexor_rig::manipulate;
use pyo3::prelude::*;

use crate::convert::{Any, FloatTriple, affine, direction, floats, invalid, matrix, vector};

#[pyclass(name = "Camera", frozen, module = "flexor._native")]
pub(crate) struct PyCamera(pub(crate) manipulate::Camera);

#[pymethods]
impl PyCamera {
    #[new]
    fn new(view: &Any<'_>, projection: &Any<'_>, size: &Any<'_>) -> PyResult<Self> {
        let (view, projection) = (affine(view, "view")?, matrix(projection, "projection")?);
        let camera = manipulate::Camera::from_matrices(
            view.as_mat4(),
            projection.as_mat4(),
            viewport(size)?,
        );
        camera.map(Self).ok_or_else(|| {
            invalid(
                "these matrices make no camera: `view` may not mirror, shear or scale unevenly, \
                 and `projection` must look along -Z with Y up",
            )
        })
    }

    #[staticmethod]
    fn look_at(
        eye: &Any<'_>,
        target: &Any<'_>,
        up: &Any<'_>,
        field_of_view: f32,
        size: &Any<'_>,
    ) -> PyResult<Self> {
        let mut camera = manipulate::Camera::default();
        (camera.target, camera.up) = (vector(target, "target")?, direction(up, "up")?);
        let back = vector(eye, "eye")? - camera.target;
        if back.try_normalize().is_none() {
            return Err(invalid("`eye` and `target` must be apart"));
        }
        if !(0.01..=179.0).contains(&field_of_view) {
            return Err(invalid("`field_of_view` runs from 0.01 to 179 degrees"));
        }
        (camera.distance, camera.field_of_view) = (back.length(), field_of_view);
        camera.viewport = viewport(size)?;
        camera.look_from(back);
        Ok(Self(camera))
    }

    fn project(&self, point: &Any<'_>) -> PyResult<Option<(f32, f32)>> {
        Ok(self.0.project(vector(point, "point")?).map(Into::into))
    }

    fn ray(&self, pixel: &Any<'_>) -> PyResult<(FloatTriple, FloatTriple)> {
        let ray = self.0.ray(floats(pixel, "pixel")?.into());
        Ok((ray.origin.into(), ray.direction.into()))
    }

    fn pixel_size(&self, point: &Any<'_>) -> PyResult<f32> {
        Ok(self.0.pixel_size(vector(point, "point")?))
    }
}

fn viewport(size: &Any<'_>) -> PyResult<Vec2> {
    let size = Some(Vec2::from(floats(size, "size")?)).filter(|size| size.min_element() > 0.0);
    size.ok_or_else(|| invalid("`size` needs a width and a height above 0"))
}
