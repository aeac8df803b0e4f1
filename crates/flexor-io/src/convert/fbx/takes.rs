//! Clips as takes.
//!
//! FBX holds rotations as Euler angles, and each reader gets from key to key in its own way. So whatever
//! changes has a key on every frame.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use flexor::glam::DVec3;
use flexor::{Clip, Vec3};
use flexor_character::{Character, shown_by_curve};
use serde_json::Value;

use super::extras::with_extras;
use super::hierarchy::Hierarchy;
use super::records::{Id, Objects, Properties, Record};
use crate::convert::instants::{self, Instant};
use crate::error::Result;
use crate::precise::{extent, pose_at};

/// The properties that place a model, and the usual names of their curves.
pub(super) const TRANSFORM: [&str; 3] = ["Lcl Translation", "Lcl Rotation", "Lcl Scaling"];
const CURVE_NAMES: [&str; 3] = ["T", "R", "S"];
/// FBX's unit of time.
const TICKS_IN_SECOND: f64 = 46_186_158_000.0;
/// The flags of a key that runs straight to the next, and of one that holds until it.
const LINEAR: i32 = 0x4;
const CONSTANT: i32 = 0x2;
/// The default weights of a key's two tangents, packed into the bits of one number.
const TANGENT_WEIGHTS: u32 = 0x0d05_0d05;
/// Changes smaller than these are rounding: a part of the scene's size, degrees, and a scale.
const STILL_TRANSLATION: f64 = 2e-7;
const STILL_DEGREES: f32 = 2e-5;
const STILL_SCALE: f32 = 5e-7;

pub(super) fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_IN_SECOND).round() as i64
}

/// A take that has been added.
pub(super) struct Take<'a> {
    pub(super) name: String,
    clip: &'a Clip,
    layer: Id,
    instants: Vec<Instant>,
}

/// Adds takes, and notes what they do to the models.
pub(super) struct Animator<'a> {
    hierarchy: &'a Hierarchy<'a>,
    character: &'a Character,
    ids: &'a [Id],
    /// The models that any clip moves. Each has keys in every take, so none keeps another take's pose.
    keyed: BTreeSet<usize>,
    /// The least translation, rotation and scale that count as a change.
    tolerances: [f32; 3],
    /// The models that a take moves from where they rest in their parents.
    pub(super) sliding: BTreeSet<usize>,
    /// The models that should have shear.
    pub(super) sheared: BTreeSet<usize>,
}

impl<'a> Animator<'a> {
    pub(super) fn new(
        hierarchy: &'a Hierarchy<'a>,
        character: &'a Character,
        ids: &'a [Id],
    ) -> Self {
        let tracks = character.clips.iter().flat_map(Clip::tracks);
        let mut keyed: BTreeSet<usize> =
            tracks.filter_map(|track| hierarchy.owners[track.bone.index()]).collect();
        // A take with no curve has no length.
        keyed.extend(Some(0).filter(|_| keyed.is_empty() && !hierarchy.models.is_empty()));
        let size = extent(hierarchy.rest.iter().map(|local| local.translation));
        let tolerances = [(STILL_TRANSLATION * size) as f32, STILL_DEGREES, STILL_SCALE];
        let sheared =
            (0..hierarchy.rest.len()).filter(|&model| hierarchy.rest[model].lacks_shear).collect();
        Self { hierarchy, character, ids, keyed, tolerances, sliding: BTreeSet::new(), sheared }
    }

    /// Adds a take with the curves of the models. `animation` is the clip in glTF.
    pub(super) fn add_take<'c>(
        &mut self,
        objects: &mut Objects,
        name: String,
        clip: &'c Clip,
        animation: &Value,
    ) -> Result<Take<'c>> {
        let instants = instants::frames_and_keys(clip, self.hierarchy.skeleton.bone_count())?;
        let end = instants.last().map_or(0, |last| ticks(last.seconds));
        let span = Properties::default()
            .time("LocalStart", 0)
            .time("LocalStop", end)
            .time("ReferenceStart", 0)
            .time("ReferenceStop", end);
        let stack = objects.add(
            ["AnimationStack", "AnimStack", ""],
            &name,
            [with_extras(span, animation).record()],
        );
        // Blender adds a layer's name to its actions' names, unless it is the take's own.
        let layer = objects.add(
            ["AnimationLayer", "AnimLayer", ""],
            &name,
            [Properties::default().record()],
        );
        objects.connect(layer, stack);
        let take = Take { name, clip, layer, instants };

        for (model, properties) in self.sample(&take).into_iter().enumerate() {
            let rest = &self.hierarchy.rest[model];
            let angles = self.hierarchy.models[model].to_angles()(rest.rotation, DVec3::ZERO);
            let at_rest = [rest.translation, angles, rest.scale].map(|value| value.as_vec3());
            for (property, values) in properties.into_iter().enumerate() {
                let tolerance = self.tolerances[property];
                let moves =
                    values.iter().any(|value| !value.abs_diff_eq(at_rest[property], tolerance));
                if moves && property == 0 {
                    self.sliding.insert(model);
                }
                // three.js rests a joint in its bind pose, which may lack the joint's scale.
                let is_scaled_joint =
                    self.hierarchy.models[model].layout.is_limb && rest.is_scaled();
                if moves || [false, self.keyed.contains(&model), is_scaled_joint][property] {
                    let target = (self.ids[model], TRANSFORM[property]);
                    let values: Vec<[f32; 3]> = values.iter().map(Vec3::to_array).collect();
                    let curves = Curves {
                        name: CURVE_NAMES[property],
                        parts: ["X", "Y", "Z"],
                        flags: LINEAR,
                        tolerance,
                    };
                    curves.add(objects, &take, target, &values);
                }
            }
        }
        self.add_visibility(objects, &take);
        Ok(take)
    }

    /// For each model that is a bone's own, its translation, angles and scale at each instant.
    fn sample(&mut self, take: &Take<'_>) -> Vec<[Vec<Vec3>; 3]> {
        let hierarchy = self.hierarchy;
        let own = hierarchy.models.iter().filter(|model| !model.is_added);
        let to_angles: Vec<_> = own.map(|model| model.to_angles()).collect();
        let rest = to_angles.iter().zip(&hierarchy.rest);
        let mut angles: Vec<DVec3> =
            rest.map(|(to_angles, rest)| to_angles(rest.rotation, DVec3::ZERO)).collect();
        let mut samples = vec![[const { Vec::new() }; 3]; angles.len()];
        for instant in &take.instants {
            let (locals, _) =
                hierarchy.locals(&pose_at(hierarchy.skeleton, take.clip, instant.sampled_at));
            for (model, local) in locals.iter().enumerate() {
                angles[model] = to_angles[model](local.rotation, angles[model]);
                for (values, value) in
                    samples[model].iter_mut().zip([local.translation, angles[model], local.scale])
                {
                    values.push(value.as_vec3());
                }
                self.sheared.extend(local.lacks_shear.then_some(model));
            }
        }
        samples
    }

    /// FBX's readers do not all hide what is below a hidden node, so each model has a curve of its own.
    fn add_visibility(&self, objects: &mut Objects, take: &Take<'_>) {
        if !take.clip.named_curves().keys().any(|name| shown_by_curve(name).is_some()) {
            return;
        }
        let at = |instant: &Instant| {
            self.character.visible_nodes(&take.clip.sample_named(instant.sampled_at))
        };
        let shown: Vec<Vec<bool>> = take.instants.iter().map(at).collect();
        let at_rest = self.character.visible_nodes(&BTreeMap::new());
        for (model, &id) in self.hierarchy.models.iter().zip(self.ids) {
            let bone = model.bone.index();
            if shown.iter().any(|all| all[bone] != at_rest[bone]) {
                let values: Vec<[f32; 1]> = shown.iter().map(|all| [all[bone].into()]).collect();
                let curves = Curves {
                    name: "Visibility",
                    parts: ["Visibility"],
                    flags: CONSTANT,
                    tolerance: 0.0,
                };
                curves.add(objects, take, (id, "Visibility"), &values);
            }
        }
    }
}

impl Take<'_> {
    pub(super) fn end(&self) -> i64 {
        self.instants.last().map_or(0, |last| ticks(last.seconds))
    }

    /// Animates a blend shape's channel, if the clip has a curve of this name.
    pub(super) fn add_weight(&self, objects: &mut Objects, curve: &str, channel: Id) {
        let Some(curve) = self.clip.named_curves().get(curve) else { return };
        let percent = |instant: &Instant| [100.0 * curve.sample(instant.sampled_at)];
        let values: Vec<[f32; 1]> = self.instants.iter().map(percent).collect();
        let curves = Curves {
            name: "DeformPercent",
            parts: ["DeformPercent"],
            flags: LINEAR,
            tolerance: 0.0,
        };
        curves.add(objects, self, (channel, "DeformPercent"), &values);
    }
}

/// How one property is animated: by a curve for each of its parts.
struct Curves<const N: usize> {
    name: &'static str,
    parts: [&'static str; N],
    flags: i32,
    /// The least difference that counts as a change.
    tolerance: f32,
}

impl<const N: usize> Curves<N> {
    /// There is a value for each of the take's instants.
    fn add(
        &self,
        objects: &mut Objects,
        take: &Take<'_>,
        (owner, property): (Id, &str),
        values: &[[f32; N]],
    ) {
        let keys = self.keys(values);
        let times: Rc<[i64]> = keys.iter().map(|&key| ticks(take.instants[key].seconds)).collect();
        let parts = self.parts.map(|part| format!("d|{part}"));
        let defaults = parts
            .iter()
            .zip(values[0])
            .fold(Properties::default(), |all, (part, value)| all.number(part, value.into()));
        let node = objects.add(
            ["AnimationCurveNode", "AnimCurveNode", ""],
            self.name,
            [defaults.record()],
        );
        objects.connect(node, take.layer);
        objects.connect_to_property(node, owner, property);
        for (index, part) in parts.iter().enumerate() {
            let children = [
                Record::of("Default", f64::from(values[0][index])),
                Record::of("KeyVer", 4008),
                Record::of("KeyTime", times.clone()),
                Record::of(
                    "KeyValueFloat",
                    keys.iter().map(|&key| values[key][index]).collect::<Vec<f32>>(),
                ),
                Record::of("KeyAttrFlags", vec![self.flags]),
                Record::of(
                    "KeyAttrDataFloat",
                    vec![0.0, 0.0, f32::from_bits(TANGENT_WEIGHTS), 0.0],
                ),
                Record::of("KeyAttrRefCount", vec![keys.len() as i32]),
            ];
            let curve = objects.add(["AnimationCurve", "AnimCurve", ""], "", children);
            objects.connect_to_property(curve, node, part);
        }
    }

    /// The instants that need a key: all but those within a run of equal values.
    fn keys(&self, values: &[[f32; N]]) -> Vec<usize> {
        let mut keys = vec![0];
        for index in 1..values.len() {
            let held = values[keys[keys.len() - 1]];
            let is_held = |value: &[f32; N]| {
                value.iter().zip(held).all(|(now, then)| (now - then).abs() <= self.tolerance)
            };
            if !(is_held(&values[index]) && values.get(index + 1).is_some_and(is_held)) {
                keys.push(index);
            }
        }
        keys
    }
}
