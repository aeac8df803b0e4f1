use flexor::glam::DMat4;
use flexor::{Bone, ModelPose, Quat, Transform, Vec3};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::convert::{
    Any, FloatTriple, MatrixRows, Quadruple, affine, choose, each, floats, index, invalid, rows,
    unit_rotation, vectors,
};

/// The floats of one bone in an array: translation, rotation and scale.
pub(crate) const RECORD: usize = 10;

/// A pose as an array holds it, bone after bone.
pub(crate) fn records(pose: &[Transform]) -> impl Iterator<Item = f32> {
    pose.iter().flat_map(|local| {
        let translation = local.translation.to_array();
        translation.into_iter().chain(local.rotation.to_array()).chain(local.scale.to_array())
    })
}

#[pyclass(name = "Pose", frozen, module = "flexor._native")]
pub(crate) struct PyPose(pub(crate) flexor::Pose);

#[pymethods]
impl PyPose {
    #[new]
    fn new(
        translations: &Any<'_>,
        rotations: Option<&Any<'_>>,
        scales: Option<&Any<'_>>,
    ) -> PyResult<Self> {
        let translations = vectors(translations, "translations")?;
        let count = translations.len();
        let rotations = rotations.map_or(Ok(vec![Quat::IDENTITY; count]), |given| {
            each(given, "rotations", |item, name| unit_rotation(floats(item, name)?, name))
        })?;
        let scales = scales.map_or(Ok(vec![Vec3::ONE; count]), |given| vectors(given, "scales"))?;
        for (name, given) in [("rotations", rotations.len()), ("scales", scales.len())] {
            if given != count {
                return Err(invalid(format!("there are {count} translations but {given} {name}")));
            }
        }
        let parts = translations.into_iter().zip(rotations).zip(scales);
        let join = |((translation, rotation), scale)| Transform { translation, rotation, scale };
        Ok(Self(parts.map(join).collect::<Vec<_>>().into()))
    }

    #[staticmethod]
    fn from_records(array: &Any<'_>) -> PyResult<Self> {
        let transforms = each(array, "array", |item, name| {
            let [x, y, z, i, j, k, w, scale @ ..] = floats::<RECORD>(item, name)?;
            let rotation = unit_rotation([i, j, k, w], name)?;
            Ok(Transform { translation: Vec3::new(x, y, z), rotation, scale: scale.into() })
        })?;
        Ok(Self(transforms.into()))
    }

    fn translations(&self) -> Vec<FloatTriple> {
        self.0.iter().map(|local| local.translation.into()).collect()
    }

    fn rotations(&self) -> Vec<Quadruple> {
        self.0.iter().map(|local| local.rotation.into()).collect()
    }

    fn scales(&self) -> Vec<FloatTriple> {
        self.0.iter().map(|local| local.scale.into()).collect()
    }

    fn matrices(&self) -> Vec<MatrixRows> {
        self.0.iter().map(|local| rows(local.to_matrix())).collect()
    }

    fn array<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        PyArray1::from_iter(py, records(&self.0)).reshape([self.0.len(), RECORD])
    }

    fn with_matrix(&self, bone: &Any<'_>, matrix: &Any<'_>, name: &str) -> PyResult<Self> {
        let mut pose = self.0.clone();
        pose[index(bone, "bone", self.0.len())?] = decompose(affine(matrix, name)?);
        Ok(Self(pose))
    }

    fn equals(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}

fn decompose(matrix: DMat4) -> Transform {
    let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
    let rotation = Some(rotation.normalize().as_quat()).filter(|turn| turn.is_finite());
    Transform {
        translation: translation.as_vec3(),
        rotation: rotation.unwrap_or_default(),
        scale: scale.as_vec3(),
    }
}

#[pyclass(name = "Skeleton", frozen, module = "flexor._native")]
pub(crate) struct PySkeleton(pub(crate) flexor::Skeleton);

#[pymethods]
impl PySkeleton {
    #[new]
    fn new(names: Vec<String>, parents: Vec<Option<i64>>, rest: &PyPose) -> PyResult<Self> {
        let parent = |(bone, parent): (usize, Option<i64>)| {
            let below = || invalid(format!("`parents[{bone}]` must be an index, None or -1"));
            let parent = parent.filter(|&parent| parent != -1);
            parent.map(|parent| usize::try_from(parent).map_err(|_| below())).transpose()
        };
        let parents: Vec<_> =
            parents.into_iter().enumerate().map(parent).collect::<PyResult<_>>()?;
        flexor::Skeleton::named(&parents, &rest.0, &names).map(Self).map_err(invalid)
    }

    fn names(&self) -> Vec<&str> {
        self.0.bones().map(|bone| self.0.name(bone)).collect()
    }

    fn parents(&self) -> Vec<Option<usize>> {
        self.0.bones().map(|bone| self.0.parent(bone).map(Bone::index)).collect()
    }

    fn rest(&self) -> PyPose {
        PyPose(self.0.rest_pose())
    }

    fn index(&self, bone: &Any<'_>) -> PyResult<usize> {
        find_bone(&self.0, bone).map(Bone::index)
    }

    fn pose_from_matrices(&self, matrices: &Any<'_>, space: &str) -> PyResult<PyPose> {
        let in_model = choose("space", space, &[("model", true), ("local", false)])?;
        let mut matrices = each(matrices, "matrices", |item, name| affine(item, name))?;
        self.check_count("matrices", matrices.len())?;
        let mut pose = self.0.rest_pose();
        for &bone in self.0.order() {
            let parent = self.0.parent(bone).filter(|_| in_model);
            let above = parent.map_or(DMat4::IDENTITY, |parent| matrices[parent.index()]);
            let local = decompose(above.inverse() * matrices[bone.index()]);
            if !local.is_finite() {
                let name = self.0.name(bone);
                return Err(invalid(format!("the parent of {name:?} is scaled to nothing")));
            }
            pose[bone] = local;
            // Children are placed under what was kept, so that lost shear does not move them.
            matrices[bone.index()] = above
                * DMat4::from_scale_rotation_translation(
                    local.scale.as_dvec3(),
                    local.rotation.as_dquat().normalize(),
                    local.translation.as_dvec3(),
                );
        }
        Ok(PyPose(pose))
    }

    fn model_matrices(&self, pose: &PyPose) -> PyResult<Vec<MatrixRows>> {
        self.check_count("pose", pose.0.len())?;
        Ok(ModelPose::new(&self.0, &pose.0).matrices().iter().copied().map(rows).collect())
    }

    fn inverse_rest_matrices(&self) -> Vec<MatrixRows> {
        inverse_rest(&self.0).into_iter().map(rows).collect()
    }
}

impl PySkeleton {
    fn check_count(&self, name: &str, given: usize) -> PyResult<()> {
        match self.0.bone_count() {
            count if count == given => Ok(()),
            count => Err(invalid(format!("`{name}` is for {given} bones, but there are {count}"))),
        }
    }
}

/// A bone that is scaled to nothing gets the identity.
pub(crate) fn inverse_rest(skeleton: &flexor::Skeleton) -> Vec<flexor::Affine3A> {
    let model = ModelPose::rest(skeleton);
    let inverses = model.matrices().iter().map(|matrix| matrix.inverse());
    inverses.map(|inverse| if inverse.is_finite() { inverse } else { Default::default() }).collect()
}

/// A bone by name or by index.
pub(crate) fn find_bone(skeleton: &flexor::Skeleton, bone: &Any<'_>) -> PyResult<Bone> {
    let Ok(name) = bone.extract::<String>() else {
        return index(bone, "bone", skeleton.bone_count()).map(Bone::new);
    };
    skeleton.find(&name).ok_or_else(|| {
        let nearest = flexor_rig::nearest_name(&name, skeleton.bones().map(|b| skeleton.name(b)));
        let hint = nearest.map(|nearest| format!("; did you mean {nearest:?}?"));
        invalid(format!("there is no bone {name:?}{}", hint.unwrap_or_default()))
    })
}
