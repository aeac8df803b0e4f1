//! Changing the rest pose without the skin moving.
//!
//! When a bone's rest model matrix goes from `old` to `new`, a point `p` in its space stays where it
//! is in model space if it becomes `new⁻¹ * old * p`. That matrix is the bone's *change of basis*.
//! It is applied to all that is stored in a bone's space: inverse binds, rigid meshes, the keys of
//! the bone's children, and springs.

use std::collections::BTreeMap;

use flexor::glam::{DAffine3, Vec4};
use flexor::spring::{ColliderShape, SpringDescription};
use flexor::{
    Affine3A, Bone, Clip, Curve, Error, Interpolation, IntoQuat, Keyable, ModelPose, Quat,
    Skeleton, Skin, Track, Transform, Vec3,
};
use serde::{Deserialize, Serialize};

use crate::{Character, Mesh};

/// A new rest position or orientation for one joint, in model space. The default changes neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RestChange {
    /// Where the joint is to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<[f32; 3]>,
    /// Its orientation, as a quaternion x, y, z, w.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f32; 4]>,
}

impl RestChange {
    /// Sets [`position`](Self::position).
    #[must_use]
    pub fn with_position(self, position: impl Into<Vec3>) -> Self {
        Self { position: Some(position.into().to_array()), ..self }
    }

    /// Sets [`rotation`](Self::rotation).
    #[must_use]
    pub fn with_rotation(self, rotation: impl IntoQuat) -> Self {
        Self { rotation: Some(rotation.into_quat().to_array()), ..self }
    }
}

impl Character {
    /// The character with some joints moved or turned at rest. All other joints stay where they
    /// are in model space. Meshes and clips are rewritten as by
    /// [`with_rest_pose`](Self::with_rest_pose).
    ///
    /// # Errors
    /// A name is not that of a bone, a value is not finite, a rotation has length 0, or a joint that
    /// changes is scaled to nothing.
    pub fn with_rest_changes(&self, changes: &BTreeMap<String, RestChange>) -> Result<Self, Error> {
        let skeleton = &self.skeleton;
        let old = ModelPose::rest(skeleton);
        let mut wanted = BTreeMap::new();
        for (name, change) in changes {
            let bone = skeleton.find(name).ok_or_else(|| unknown_bone(skeleton, name))?;
            wanted.insert(bone, changed_matrix(skeleton, &old, bone, change)?);
        }
        let mut rest = skeleton.rest().to_vec();
        let mut model: Vec<_> = old.matrices().iter().map(Affine3A::as_daffine3).collect();
        for &bone in skeleton.order() {
            let parent = skeleton.parent(bone);
            let old_parent = parent.map_or(DAffine3::IDENTITY, |parent| old[parent].as_daffine3());
            let new_parent = parent.map_or(DAffine3::IDENTITY, |parent| model[parent.index()]);
            let old_matrix = old[bone].as_daffine3();
            let target = wanted.get(&bone).copied().unwrap_or(old_matrix);

            // A parent that was only held in place has moved by rounding. Its children keep their
            // local transforms exactly, unless that error has grown too large.
            let parent_changes = parent.is_some_and(|parent| wanted.contains_key(&parent));
            let tolerance = 1e-6 * old_parent.matrix3.x_axis.length();
            let parent_drifted = !new_parent.abs_diff_eq(old_parent, tolerance);
            let parent_moved = new_parent != old_parent && (parent_changes || parent_drifted);
            if target != old_matrix || parent_moved {
                let local = &mut rest[bone.index()];
                let is_rotated = target.matrix3 != old_matrix.matrix3
                    || new_parent.matrix3 != old_parent.matrix3;
                let target_in_parent = new_parent.inverse() * target;
                local.translation = target_in_parent.translation.as_vec3();
                if is_rotated {
                    local.rotation = rotation_given_scale(target_in_parent, local.scale);
                }
                model[bone.index()] = new_parent * local.to_matrix().as_daffine3();
            }
        }
        self.with_rest_pose(&rest)
    }

    /// The character with these local transforms as its rest pose, and its skin and rigid meshes
    /// where they were: the inverse binds are rewritten.
    ///
    /// Clips are rewritten to keep their offsets from the rest pose. Each deforms the skin
    /// as it did, except that a joint which was moved now bends at its new place.
    ///
    /// # Errors
    /// There is not one finite transform for each bone, or a joint that changes is scaled to nothing.
    pub fn with_rest_pose(&self, rest: &[Transform]) -> Result<Self, Error> {
        let mut character = Self { skeleton: self.skeleton.with_rest(rest)?, ..self.clone() };
        let rebase = Rebase::between(&self.skeleton, &character.skeleton)?;
        for skin in &mut character.skins {
            *skin = rebase.skin(skin)?;
        }
        let meshes = character.meshes.iter_mut().chain(&mut character.hidden_meshes);
        for mesh in meshes.filter(|mesh| mesh.skin.is_none()) {
            rebase.rigid_mesh(mesh);
        }
        for clip in &mut character.clips {
            *clip = rebase.clip(clip)?;
        }
        rebase.springs(&mut character.springs);
        Ok(character)
    }
}

fn unknown_bone(skeleton: &Skeleton, name: &str) -> Error {
    let names = skeleton.bones().map(|bone| skeleton.name(bone));
    let nearest =
        names.min_by_key(|other| strsim::levenshtein(&name.to_lowercase(), &other.to_lowercase()));
    let hint = nearest.map_or(String::new(), |nearest| format!("; the nearest is `{nearest}`"));
    Error::invalid(format!("`rest`: `{name}`"), format!("is not a bone{hint}"))
}

fn invalid(skeleton: &Skeleton, bone: Bone, field: &'static str, problem: &str) -> Error {
    Error::invalid_bone(skeleton.name(bone), field, problem)
}

/// The bone's model matrix with the change made.
fn changed_matrix(
    skeleton: &Skeleton,
    model: &ModelPose,
    bone: Bone,
    change: &RestChange,
) -> Result<DAffine3, Error> {
    let mut matrix = model[bone].as_daffine3();
    if !matrix.inverse().is_finite() {
        return Err(invalid(skeleton, bone, "rest transform", "is scaled to nothing"));
    }
    if let Some(position) = change.position.map(Vec3::from) {
        if !position.is_finite() {
            return Err(invalid(skeleton, bone, "rest position", "is not finite"));
        }
        matrix.translation = position.as_dvec3();
    }
    if let Some(rotation) = change.rotation {
        let rotation = Vec4::from(rotation).try_normalize().map(Quat::from_vec4);
        let rotation = rotation.ok_or_else(|| {
            invalid(skeleton, bone, "rest rotation", "has length 0 or is not finite")
        })?;
        let delta = (rotation.as_dquat() * model.rotation(bone).as_dquat().inverse()).normalize();
        matrix =
            DAffine3 { translation: matrix.translation, ..DAffine3::from_quat(delta) * matrix };
    }
    Ok(matrix)
}

/// The rotation of a local matrix. The signs of `scale` say which of its axes are mirrored, which a
/// decomposition alone cannot tell.
fn rotation_given_scale(matrix: DAffine3, scale: Vec3) -> Quat {
    let signs = scale.signum().as_dvec3();
    let unmirrored = matrix * DAffine3::from_scale(signs);
    let (_, rotation, _) = unmirrored.to_scale_rotation_translation();
    if rotation.is_finite() { rotation.normalize().as_quat() } else { Quat::IDENTITY }
}

/// Rewrites data that was made for one rest pose of a skeleton to suit another.
struct Rebase<'a> {
    old: &'a Skeleton,
    new: Skeleton,
    /// For each bone, its change of basis: from its old space to its new one.
    old_to_new: Vec<DAffine3>,
}

impl<'a> Rebase<'a> {
    fn between(old: &'a Skeleton, new: &Skeleton) -> Result<Self, Error> {
        let old_model = ModelPose::rest(old);
        let new_model = ModelPose::rest(new);
        let change_of_basis = |bone: Bone| {
            let was_singular = !old_model[bone].as_daffine3().inverse().is_finite();
            if old_model[bone] == new_model[bone] || was_singular {
                return Ok(DAffine3::IDENTITY);
            }
            let matrix = new_model[bone].as_daffine3().inverse() * old_model[bone].as_daffine3();
            if !matrix.is_finite() {
                return Err(invalid(old, bone, "rest transform", "is scaled to nothing"));
            }
            Ok(matrix)
        };
        let old_to_new = old.bones().map(change_of_basis).collect::<Result<_, _>>()?;
        Ok(Self { old, new: new.clone(), old_to_new })
    }

    fn old_to_new(&self, bone: Bone) -> DAffine3 {
        self.old_to_new.get(bone.index()).copied().unwrap_or(DAffine3::IDENTITY)
    }

    /// Keeps each joint's skinning matrix at rest, since `new * (new⁻¹ * old * inverse_bind)` is
    /// `old * inverse_bind`.
    fn skin(&self, skin: &Skin) -> Result<Skin, Error> {
        let joints = skin.joints().iter().zip(skin.inverse_binds());
        let inverse_binds = joints.map(|(&joint, inverse_bind)| {
            (self.old_to_new(joint) * inverse_bind.as_daffine3()).as_affine3a()
        });
        Skin::new(&self.new, skin.joints().to_vec(), inverse_binds.collect())
    }

    /// Keeps a mesh that has no skin where it was in model space.
    fn rigid_mesh(&self, mesh: &mut Mesh) {
        let old_to_new = self.old_to_new(mesh.bone);
        if old_to_new == DAffine3::IDENTITY {
            return;
        }
        let normal_matrix = old_to_new.matrix3.inverse().transpose();
        for position in &mut mesh.positions {
            *position = old_to_new.transform_point3(position.as_dvec3()).as_vec3();
        }
        for normal in &mut mesh.normals {
            *normal = (normal_matrix * normal.as_dvec3()).normalize_or_zero().as_vec3();
        }
        for target in &mut mesh.targets {
            for (offsets, matrix) in
                [(&mut target.positions, old_to_new.matrix3), (&mut target.normals, normal_matrix)]
            {
                let turned =
                    |&(vertex, by): &(u32, Vec3)| (vertex, (matrix * by.as_dvec3()).as_vec3());
                *offsets = offsets.iter().map(turned).collect();
            }
        }
    }

    /// Keeps colliders, tips, hinges and the centres of limits where they were in model space.
    fn springs(&self, springs: &mut SpringDescription) {
        for collider in &mut springs.colliders {
            let old_to_new = self.old_to_new(collider.bone).as_affine3a();
            match &mut collider.shape {
                ColliderShape::Sphere { center, .. } => {
                    *center = old_to_new.transform_point3(*center);
                }
                ColliderShape::Capsule { from, to, .. } => {
                    *from = old_to_new.transform_point3(*from);
                    *to = old_to_new.transform_point3(*to);
                }
                ColliderShape::Plane { point, normal, .. } => {
                    *point = old_to_new.transform_point3(*point);
                    // The inverse transpose keeps it at right angles to the plane under an uneven scale.
                    let carried = old_to_new.matrix3.inverse().transpose().mul_vec3(*normal);
                    *normal = carried.normalize_or(*normal);
                }
                _ => {}
            }
        }
        for chain in &mut springs.chains {
            let mut old_to_new = Affine3A::IDENTITY;
            for joint in &mut chain.joints {
                old_to_new = self.old_to_new(joint.bone).as_affine3a();
                let settings = &mut joint.settings;
                for direction in settings.hinge.iter_mut().chain(&mut settings.limit_center) {
                    *direction = old_to_new.transform_vector3(*direction);
                }
            }
            // The tip is in the last joint's space.
            chain.tip = chain.tip.map(|tip| old_to_new.transform_point3(tip));
        }
    }

    fn clip(&self, clip: &Clip) -> Result<Clip, Error> {
        let tracks =
            clip.tracks().iter().map(|track| self.track(track)).collect::<Result<_, _>>()?;
        Ok(clip.clone().with_tracks(tracks))
    }

    /// Each key keeps its offset from the rest pose, measured in model space.
    fn track(&self, track: &Track) -> Result<Track, Error> {
        let mut track = track.clone();
        let index = track.bone.index();
        let Some((old, new)) = self.old.rest().get(index).zip(self.new.rest().get(index)) else {
            return Ok(track);
        };
        if old == new {
            return Ok(track);
        }
        let parent = self.old.parent(track.bone);
        let parent_old_to_new = parent.map_or(DAffine3::IDENTITY, |parent| self.old_to_new(parent));

        // A translation's offset from rest is a vector in the parent's space.
        let in_new_parent =
            |offset: Vec3| parent_old_to_new.transform_vector3(offset.as_dvec3()).as_vec3();
        let translation = |key: Vec3| new.translation + in_new_parent(key - old.translation);
        map_keys(&mut track.translation, translation, in_new_parent)?;

        // A rotation becomes `left * key * right`. `left` takes it into the parent's new space, and
        // `right` is chosen so that the old rest rotation becomes the new one. That is linear in the
        // key, so it serves for tangents too.
        let left = rotation_given_scale(parent_old_to_new, Vec3::ONE).as_dquat();
        let right = (left * old.rotation.as_dquat()).inverse() * new.rotation.as_dquat();
        let rotation = |key: Quat| (left * key.as_dquat() * right).as_quat();
        map_keys(&mut track.rotation, rotation, rotation)?;

        // A scale keeps its ratio to the rest scale.
        let ratio = Vec3::select(old.scale.cmpeq(Vec3::ZERO), Vec3::ONE, new.scale / old.scale);
        map_keys(&mut track.scale, |scale| scale * ratio, |tangent| tangent * ratio)?;
        Ok(track)
    }
}

/// Replaces each of a curve's values, and each tangent if it is cubic.
fn map_keys<T: Keyable>(
    curve: &mut Option<Curve<T>>,
    map_value: impl Fn(T) -> T,
    map_tangent: impl Fn(T) -> T,
) -> Result<(), Error> {
    let Some(curve) = curve else { return Ok(()) };
    let is_cubic = curve.interpolation() == Interpolation::Cubic;
    let values = curve.values().iter().enumerate().map(|(index, &value)| {
        // A cubic key is an in-tangent, a value and an out-tangent.
        let is_tangent = is_cubic && index % 3 != 1;
        if is_tangent { map_tangent(value) } else { map_value(value) }
    });
    *curve = Curve::new(curve.interpolation(), curve.times(), values.collect())?;
    Ok(())
}
