//! A clip with left for right.
//!
//! What is reflected is how each bone has moved in the scene from the neutral pose, so bone axes do not
//! matter. The plane is the one between the figure's sides in that pose, and does not move.

use std::collections::BTreeMap;

use flexor::glam::{DAffine3, DMat3, DQuat, DVec3};
use flexor::{Bone, Clip, Curve, Error, Pose, Vec3};
use flexor_character::{shown_by_curve, visibility_curve};

use super::resample::resampled;
use super::symmetry::Symmetry;
use crate::face_names::other_side;
use crate::motion::curves::constant;
use crate::motion::error::MotionError;
use crate::motion::fit::{BodyBones, neutral_rig};
use crate::motion::moved::moved_bones;
use crate::scene::{ScenePose, SceneTransform};
use crate::{Character, Face, Rig};

/// A bone keeps its rest translation unless it is this share of the figure's size from its place.
const ROUNDING: f64 = 2e-6;
/// The plane goes through the top node if that is within this share of the figure's size of it.
const ON_PLANE: f64 = 0.04;

/// The clip's mirror image: each side does what the other did, and the travel and the face swap sides
/// too. The plane is the one between the figure's sides where it rests.
///
/// A prop that a hand holds stays in that hand. One that moves by itself is reflected.
///
/// # Errors
/// The clip has too many frames.
pub fn mirror_clip(character: &Character, rig: &Rig, clip: &Clip) -> Result<Clip, MotionError> {
    let mirror = Mirror::new(character, Symmetry::new(neutral_rig(character, rig)?)?, clip);
    let skeleton = rig.skeleton();
    let needs_track = |&bone: &Bone| {
        mirror.rules[bone.index()] != Rule::Unchanged
            || mirror.symmetry.body.parent(bone) != skeleton.parent(bone)
    };
    let bones: Vec<Bone> = skeleton.order().iter().copied().filter(needs_track).collect();
    let mirrored = resampled(rig, clip, &bones, &mut |_, pose| mirror.pose(pose, &bones))?;
    Ok(mirrored.with_named_curves(named_curves(&mirror.symmetry, &character.face, clip)?))
}

/// How a bone gets its place.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// It moves against its carrier as it did.
    Unchanged,
    /// It turns as the image of this bone, and slides against its carrier as that one's image does.
    Carried(Bone),
    /// It is where the image of this bone is in the scene.
    Loose(Bone),
    /// It is above the body, and its own move from rest is reflected.
    Above,
}

struct Mirror {
    symmetry: Symmetry,
    /// By bone.
    rules: Vec<Rule>,
    /// A point on the plane.
    centre: DVec3,
}

impl Mirror {
    fn new(character: &Character, mut symmetry: Symmetry, clip: &Clip) -> Self {
        let rig = symmetry.rig.clone();
        let figure = rig.figure();
        let body = symmetry.body.clone();
        let top = BodyBones::of(&rig).top;
        let moved = moved_bones(clip, rig.skeleton());
        let is_lone_limb = |bone: Bone| {
            rig.components()
                .iter()
                .any(|part| part.side().is_some() && part.bones().contains(&bone))
        };

        let hangs_beside_body =
            |bone: Bone| body.parent(bone).is_none_or(|above| body.is_below(top, above));

        let mut rules = vec![Rule::Unchanged; body.bone_count()];
        // Whether each bone is in the body or in one of its parts, or else in a prop.
        let mut is_in_part = vec![false; rules.len()];
        let mut is_in_prop = vec![false; rules.len()];
        for &bone in body.order() {
            let carrier = body.parent(bone);
            let is_carried = bone != top && carrier.is_some_and(|above| is_in_part[above.index()]);
            let other = symmetry.other(bone);
            is_in_prop[bone.index()] = carrier.is_some_and(|above| is_in_prop[above.index()]);
            rules[bone.index()] = match other {
                _ if is_in_prop[bone.index()] => Rule::Unchanged,
                _ if body.is_below(top, bone) && other.is_none() => Rule::Above,
                Some(other) if is_carried && !hangs_beside_body(other) => Rule::Carried(other),
                Some(other) => Rule::Loose(other),
                None if bone == top => Rule::Loose(bone),
                None if is_carried => {
                    let is_on_one_side = carrier.is_some_and(|above| symmetry.is_sided(above));
                    is_in_prop[bone.index()] = is_on_one_side || is_lone_limb(bone);
                    if is_in_prop[bone.index()] { Rule::Unchanged } else { Rule::Carried(bone) }
                }
                None if moved.contains(&bone) => {
                    let below = body.subtree(bone);
                    is_in_prop[bone.index()] =
                        below.iter().all(|&one| symmetry.other(one).is_none())
                            || character.meshes.iter().any(|mesh| mesh.bone == bone);
                    symmetry.corrections[bone.index()] = turned_over(character, &rig, bone);
                    Rule::Loose(bone)
                }
                None => Rule::Unchanged,
            };
            is_in_part[bone.index()] = is_carried || bone == top || other.is_some();
        }

        // A stored pose may sway the hips off the middle, where the top node still is.
        let hips = figure.position(top);
        let top_node = rig.skeleton().ancestors(top).last().map(|node| figure.position(node));
        let is_on_plane =
            |node: &DVec3| (*node - hips).dot(figure.left()).abs() < ON_PLANE * figure.size;
        Self { centre: top_node.filter(is_on_plane).unwrap_or(hips), symmetry, rules }
    }

    /// The image of a pose, in which only `bones` differ. Each comes after its parent.
    fn pose(&self, old: &mut ScenePose, bones: &[Bone]) -> Pose {
        let body = &self.symmetry.body;
        let mut wanted = vec![SceneTransform::IDENTITY; body.bone_count()];
        for &bone in body.order() {
            wanted[bone.index()] = self.image(bone, old, &wanted);
        }

        let skeleton = old.skeleton().clone();
        let mut locals = old.pose().clone();
        for &bone in bones {
            if let Rule::Carried(source) | Rule::Loose(source) = self.rules[bone.index()] {
                locals[bone] = skeleton.rest()[bone.index()];
                locals[bone].scale *= self.stretch(bone, source, old);
            }
        }
        let mut new = ScenePose::new(&skeleton, locals);
        let slack = ROUNDING * self.symmetry.rig.figure().size;
        for &bone in bones {
            new.place(bone, wanted[bone.index()].position(), wanted[bone.index()].rotation, slack);
        }
        new.into_pose()
    }

    /// Where a bone is to be, given where its carrier is `wanted`.
    fn image(&self, bone: Bone, old: &mut ScenePose, wanted: &[SceneTransform]) -> SceneTransform {
        let symmetry = &self.symmetry;
        let figure = symmetry.rig.figure();
        let carrier = symmetry.body.parent(bone);
        let (source, position) = match self.rules[bone.index()] {
            Rule::Unchanged => {
                let change = carrier.map(|above| wanted[above.index()] * old.get(above).inverse());
                return change.unwrap_or(SceneTransform::IDENTITY) * old.get(bone);
            }
            Rule::Above => {
                let moved = old.get(bone).position() - figure.position(bone);
                (bone, figure.position(bone) + symmetry.reflect(moved))
            }
            Rule::Loose(source) => {
                (source, self.centre + symmetry.reflect(old.get(source).position() - self.centre))
            }
            Rule::Carried(source) => {
                // Where a bone would be if it only went with a carrier that is placed so.
                let held = |bone: Bone, carrier: Bone, placed: SceneTransform| {
                    (placed * figure.rest(carrier).inverse())
                        .matrix
                        .transform_point3(figure.position(bone))
                };
                let own = carrier.map(|above| held(bone, above, wanted[above.index()]));
                let of_source =
                    symmetry.body.parent(source).map(|above| held(source, above, old.get(above)));
                let slid = of_source.map_or(DVec3::ZERO, |held| old.get(source).position() - held);
                (source, own.unwrap_or_default() + symmetry.reflect(slid))
            }
        };
        let motion = old.get(source) * figure.rest(source).inverse();
        let reflection = self.reflection();
        let correction = symmetry.corrections[bone.index()];
        let rest = figure.rest(bone);
        // A mirror reverses the sense of a rotation.
        let turn =
            DQuat::from_vec4((-symmetry.reflect(motion.rotation.xyz())).extend(motion.rotation.w));
        let axes = reflection * motion.matrix.matrix3 * reflection * DMat3::from_quat(correction);
        SceneTransform {
            matrix: DAffine3::from_mat3_translation(axes * rest.matrix.matrix3, position),
            rotation: turn * correction * rest.rotation,
        }
    }

    fn reflection(&self) -> DMat3 {
        let [x, y, z] = DVec3::AXES.map(|axis| self.symmetry.reflect(axis));
        DMat3::from_cols(x, y, z)
    }

    /// How `source` is scaled from rest, along those of `bone`'s axes that mirror its own.
    fn stretch(&self, bone: Bone, source: Bone, old: &ScenePose) -> Vec3 {
        let rest = old.skeleton().rest()[source.index()].scale;
        let factors =
            Vec3::select(rest.cmpeq(Vec3::ZERO), Vec3::ONE, old.pose()[source].scale / rest);
        if factors == Vec3::splat(factors.x) {
            return factors;
        }
        let figure = self.symmetry.rig.figure();
        let own = self.symmetry.corrections[bone.index()] * figure.rest(bone).rotation;
        let along = |axis: DVec3| {
            let in_source =
                figure.rest(source).rotation.inverse() * self.symmetry.reflect(own * axis);
            (in_source * in_source).as_vec3().dot(factors)
        };
        Vec3::from_array(DVec3::AXES.map(along))
    }
}

/// The rotation that comes nearest to reflecting a prop at rest. A blade, a shield or a book is the
/// same on both sides of its thinnest direction, so it is reflected in that too.
fn turned_over(character: &Character, rig: &Rig, prop: Bone) -> DQuat {
    let figure = rig.figure();
    let is_part = |bone: Bone| bone == prop || rig.skeleton().is_below(bone, prop);
    let rigid = character.meshes.iter().filter(|mesh| mesh.skin.is_none() && is_part(mesh.bone));
    let Some(mesh) = rigid.max_by_key(|mesh| mesh.positions.len()) else { return DQuat::IDENTITY };
    let low = mesh.positions.iter().copied().fold(Vec3::MAX, Vec3::min);
    let high = mesh.positions.iter().copied().fold(Vec3::MIN, Vec3::max);
    let axes = figure.rest(mesh.bone).matrix.matrix3;
    let sides = [0, 1, 2].map(|axis| axes.col(axis) * f64::from(high[axis] - low[axis]));
    let thinnest = DVec3::from_array(sides.map(DVec3::length)).min_position();
    let normal = axes.col(thinnest).normalize_or(figure.left());
    // Two reflections make the same rotation as half turns about their normals.
    DQuat::from_vec4(figure.left().extend(0.0)) * DQuat::from_vec4(-normal.extend(0.0))
}

/// The named curves that change: those with another side, and the gaze.
fn named_curves(
    symmetry: &Symmetry,
    face: &Face,
    clip: &Clip,
) -> Result<BTreeMap<String, Curve<f32>>, Error> {
    let skeleton = symmetry.rig.skeleton();
    let mut settings = face.settings();
    settings.extend(clip.named_curves().keys().map(|name| (name.as_str(), 0.0)));
    let mut curves = BTreeMap::new();
    for (name, curve) in clip.named_curves() {
        if name == Face::GAZE_YAW {
            let negated = curve.values().iter().map(|value| -value).collect();
            curves.insert(name.clone(), Curve::new(curve.interpolation(), curve.times(), negated)?);
        } else if let Some(node) = shown_by_curve(name) {
            let other = skeleton.find(node).and_then(|node| symmetry.other(node));
            let other = other.map(|other| visibility_curve(skeleton, other));
            let is_animated = |other: &String| clip.named_curves().contains_key(other);
            curves.extend(other.filter(is_animated).map(|other| (other, curve.clone())));
        } else if let Some((_, other)) = other_side(&settings, name) {
            curves.insert(other, curve.clone());
            // This side rests, unless the other has a curve for it.
            let rest =
                settings.iter().find(|(setting, _)| setting == name).map_or(0.0, |one| one.1);
            curves.entry(name.clone()).or_insert(constant(rest)?);
        }
    }
    Ok(curves)
}
