//! Changing the rest pose without the skin moving.

use std::collections::BTreeMap;

use flexor::glam::{DAffine3, DQuat, Vec4};
use flexor::spring::{ColliderShape, SpringDescription};
use flexor::{
    Affine3A, Bone, Clip, Curve, Error, Interpolation, Keyable, ModelPose, Quat, Skeleton, Skin,
    Track, Transform, Vec3,
};
use serde::{Deserialize, Serialize};

use crate::Character;

/// A new rest place for one joint, in the scene.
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

impl Character {
    /// The character with some joints moved or turned at rest. All other joints stay where they
    /// are in the scene, and all else is as for [`with_rest_pose`](Self::with_rest_pose).
    ///
    /// # Errors
    /// A name is no bone's, a value is not finite, a rotation has length 0, or a joint that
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
            let before = parent.map_or(DAffine3::IDENTITY, |parent| old[parent].as_daffine3());
            let after = parent.map_or(DAffine3::IDENTITY, |parent| model[parent.index()]);
            let target = wanted.get(&bone).copied().unwrap_or(old[bone].as_daffine3());
            let parent_changes = parent.is_some_and(|parent| wanted.contains_key(&parent));
            let drifted = !after.abs_diff_eq(before, 1e-6 * before.matrix3.x_axis.length());
            if target != old[bone].as_daffine3() || (after != before && (parent_changes || drifted))
            {
                let local = &mut rest[bone.index()];
                let turned = target.matrix3 != old[bone].as_daffine3().matrix3
                    || after.matrix3 != before.matrix3;
                let matrix = after.inverse() * target;
                local.translation = matrix.translation.as_vec3();
                if turned {
                    local.rotation = rotation_under(matrix, local.scale);
                }
                model[bone.index()] = after * local.to_matrix().as_daffine3();
            }
        }
        self.with_rest_pose(&rest)
    }

    /// The character with these local transforms as its rest pose, and its skin and rigid meshes
    /// where they were: the inverse binds are rewritten.
    ///
    /// Clips are rewritten to make the same turns and moves from the new rest. One deforms the skin
    /// as it did, except that a joint which was moved now bends at its new place.
    ///
    /// # Errors
    /// There is not one finite transform for each bone, or a joint that changes is scaled to nothing.
    pub fn with_rest_pose(&self, rest: &[Transform]) -> Result<Self, Error> {
        let mut character = Self { skeleton: self.skeleton.with_rest(rest)?, ..self.clone() };
        let change = Change::between(&self.skeleton, &character.skeleton)?;
        for skin in &mut character.skins {
            let binds = skin.joints().iter().zip(skin.inverse_binds());
            let binds = binds
                .map(|(&joint, bind)| (change.carry(joint) * bind.as_daffine3()).as_affine3a());
            *skin = Skin::new(&character.skeleton, skin.joints().to_vec(), binds.collect())?;
        }
        for mesh in character.meshes.iter_mut().filter(|mesh| mesh.skin.is_none()) {
            let carry = change.carry(mesh.bone);
            if carry != DAffine3::IDENTITY {
                let for_normals = carry.matrix3.inverse().transpose();
                mesh.positions
                    .iter_mut()
                    .for_each(|at| *at = carry.transform_point3(at.as_dvec3()).as_vec3());
                mesh.normals
                    .iter_mut()
                    .for_each(|n| *n = (for_normals * n.as_dvec3()).normalize_or_zero().as_vec3());
            }
        }
        for clip in &mut character.clips {
            *clip = change.clip(clip)?;
        }
        change.springs(&mut character.springs);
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
        let turn = (rotation.as_dquat() * model.rotation(bone).as_dquat().inverse()).normalize();
        matrix = DAffine3 { translation: matrix.translation, ..DAffine3::from_quat(turn) * matrix };
    }
    Ok(matrix)
}

/// The rotation of a local matrix whose own scale is known, signs included.
fn rotation_under(matrix: DAffine3, scale: Vec3) -> Quat {
    let signs = scale.signum().as_dvec3();
    let (_, rotation, _) = (matrix * DAffine3::from_scale(signs)).to_scale_rotation_translation();
    if rotation.is_finite() { rotation.normalize().as_quat() } else { Quat::IDENTITY }
}

/// Two rest poses of one skeleton.
struct Change<'a> {
    old: &'a Skeleton,
    new: Skeleton,
    /// For each bone, from its old space to its new one, with the scene held still.
    carries: Vec<DAffine3>,
}

impl<'a> Change<'a> {
    fn between(old: &'a Skeleton, new: &Skeleton) -> Result<Self, Error> {
        let (before, after) = (ModelPose::rest(old), ModelPose::rest(new));
        let carry = |bone: Bone| {
            let carry = after[bone].as_daffine3().inverse() * before[bone].as_daffine3();
            let was_nothing = !before[bone].as_daffine3().inverse().is_finite();
            match (before[bone] == after[bone] || was_nothing, carry.is_finite()) {
                (true, _) => Ok(DAffine3::IDENTITY),
                (false, true) => Ok(carry),
                (false, false) => Err(invalid(old, bone, "rest transform", "is scaled to nothing")),
            }
        };
        Ok(Self {
            old,
            new: new.clone(),
            carries: old.bones().map(carry).collect::<Result<_, _>>()?,
        })
    }

    fn carry(&self, bone: Bone) -> DAffine3 {
        self.carries.get(bone.index()).copied().unwrap_or(DAffine3::IDENTITY)
    }

    /// Keeps colliders, tips and hinges where they were in the scene.
    fn springs(&self, springs: &mut SpringDescription) {
        for collider in &mut springs.colliders {
            let carry = self.carry(collider.bone).as_affine3a();
            match &mut collider.shape {
                ColliderShape::Sphere { center, .. } => *center = carry.transform_point3(*center),
                ColliderShape::Capsule { from, to, .. } => {
                    [*from, *to] = [*from, *to].map(|end| carry.transform_point3(end));
                }
                ColliderShape::Plane { point, normal, .. } => {
                    (*point, *normal) =
                        (carry.transform_point3(*point), carry.transform_vector3(*normal));
                }
                _ => {}
            }
        }
        for chain in &mut springs.chains {
            let mut carry = Affine3A::IDENTITY;
            for joint in &mut chain.joints {
                carry = self.carry(joint.bone).as_affine3a();
                joint.settings.hinge =
                    joint.settings.hinge.map(|axis| carry.transform_vector3(axis));
            }
            chain.tip = chain.tip.map(|tip| carry.transform_point3(tip));
        }
    }

    fn clip(&self, clip: &Clip) -> Result<Clip, Error> {
        let tracks =
            clip.tracks().iter().map(|track| self.track(track)).collect::<Result<_, _>>()?;
        let rewritten = Clip::new(clip.name(), tracks).lasting(clip.seconds());
        Ok(rewritten.with_frame_rate(clip.frame_rate().unwrap_or(f32::NAN)))
    }

    /// Each curve keeps its departure from rest, as the scene sees it.
    fn track(&self, track: &Track) -> Result<Track, Error> {
        let mut track = track.clone();
        let index = track.bone.index();
        let Some((old, new)) = self.old.rest().get(index).zip(self.new.rest().get(index)) else {
            return Ok(track);
        };
        if old == new {
            return Ok(track);
        }
        let parent =
            self.old.parent(track.bone).map_or(DAffine3::IDENTITY, |parent| self.carry(parent));
        let axes = |offset: Vec3| parent.transform_vector3(offset.as_dvec3()).as_vec3();
        let moved = |at: Vec3| new.translation + axes(at - old.translation);
        rewrite(&mut track.translation, moved, axes)?;

        let before: DQuat = rotation_under(parent, Vec3::ONE).as_dquat();
        let after = (before * old.rotation.as_dquat()).inverse() * new.rotation.as_dquat();
        let turned = |rotation: Quat| (before * rotation.as_dquat() * after).as_quat();
        rewrite(&mut track.rotation, turned, turned)?;

        let ratio = Vec3::select(old.scale.cmpeq(Vec3::ZERO), Vec3::ONE, new.scale / old.scale);
        rewrite(&mut track.scale, |scale| scale * ratio, |tangent| tangent * ratio)?;
        Ok(track)
    }
}

fn rewrite<T: Keyable>(
    curve: &mut Option<Curve<T>>,
    value: impl Fn(T) -> T,
    tangent: impl Fn(T) -> T,
) -> Result<(), Error> {
    let Some(curve) = curve else { return Ok(()) };
    let cubic = curve.interpolation() == Interpolation::Cubic;
    let keys = curve.values().iter().enumerate();
    let values =
        keys.map(|(at, &key)| if cubic && at % 3 != 1 { tangent(key) } else { value(key) });
    *curve = Curve::new(curve.interpolation(), curve.times(), values.collect())?;
    Ok(())
}
