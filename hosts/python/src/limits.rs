//! `flexor.ik.Limits`, whose angles are degrees.

use flexor::ik::{HumanoidLimits, Limits};
use flexor::{Bone, Vec3};
use pyo3::prelude::*;

use crate::convert::{Any, FloatTriple, Record, floats, invalid, vector};
use crate::skeleton::PySkeleton;

pub(crate) fn read_limits(given: &Any<'_>) -> PyResult<Limits> {
    let field = |name: &str| given.getattr(name).map(|value| Some(value).filter(|v| !v.is_none()));
    let range = |name: &str| -> PyResult<_> {
        field(name)?.map(|range| Ok(floats::<2>(&range, name)?.map(f32::to_radians))).transpose()
    };
    let axis = |name: &str| field(name)?.map(|axis| vector(&axis, name)).transpose();
    let cone = field("cone")?.map_or(Ok(180.0), |cone| cone.extract::<f32>())?;
    let mut limits = match axis("hinge_axis")?.zip(range("hinge")?) {
        Some((axis, [least, most])) => Limits::hinge(axis, least, most),
        None => Limits::cone(cone.to_radians()),
    };
    if let Some([least, most]) = range("twist")? {
        limits = limits.with_twist(least, most);
    }
    limits = axis("cone_center")?.map_or(limits, |centre| limits.with_cone_center(centre));
    Ok(axis("bone_direction")?.map_or(limits, |along| limits.with_bone_direction(along)))
}

/// `parts` are named as the methods of [`HumanoidLimits`].
#[pyfunction]
pub(crate) fn humanoid_limits<'py>(
    py: Python<'py>,
    skeleton: &PySkeleton,
    forward: &Any<'_>,
    up: &Any<'_>,
    parts: Vec<(String, Vec<usize>)>,
    backward_bend: f32,
) -> PyResult<Vec<(usize, Record<'py>)>> {
    let (forward, up) = (vector(forward, "forward")?, vector(up, "up")?);
    let mut person = HumanoidLimits::new(&skeleton.0, forward, up);
    for (part, indices) in parts {
        let bones: Vec<Bone> = indices.into_iter().map(Bone::new).collect();
        person = match (part.as_str(), &bones[..]) {
            ("arm", &[top, middle, end]) => person.arm([top, middle, end]),
            ("leg", &[top, middle, end]) => person.leg([top, middle, end]),
            ("clavicle", &[bone]) => person.clavicle(bone),
            ("spine", bones) => person.spine(bones),
            ("neck", bones) => person.neck(bones),
            _ => return Err(invalid(format!("each {part} needs 3 bones, not {}", bones.len()))),
        };
    }
    let limits = person.backward_bend(backward_bend.to_radians()).build().map_err(invalid)?;
    let degrees = |range: Option<[f32; 2]>| range.map(|[a, b]| (a.to_degrees(), b.to_degrees()));
    let triple = |vector: Option<Vec3>| vector.map(FloatTriple::from);
    let one = |(bone, limits): (Bone, Limits)| {
        let fields = record!(py, {
            cone: limits.cone_angle().map(f32::to_degrees),
            cone_center: triple(limits.cone_center()),
            hinge: degrees(limits.hinge_range()),
            hinge_axis: triple(limits.hinge_axis()),
            twist: degrees(limits.twist_range()),
            bone_direction: triple(limits.bone_direction()),
        });
        Ok((bone.index(), fields))
    };
    limits.into_iter().map(one).collect()
}
