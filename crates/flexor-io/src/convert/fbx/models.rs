//! The models, and the attributes that make one a joint, a camera or a light.

use std::collections::BTreeMap;

use flexor::glam::DVec3;
use flexor_character::Character;
use serde_json::Value;

use super::extras::with_extras;
use super::hierarchy::{Content, Hierarchy};
use super::records::{Id, Objects, Properties, Record, SCENE};

/// FBX's number for a child that takes its parent's whole transform, as in glTF.
const INHERITS_PLAINLY: i32 = 1;
/// The height of a 35 mm frame. FBX gives a film's size in inches, and a lens's in millimetres.
const FILM_MILLIMETRES: f64 = 24.0;
const MILLIMETRES_IN_INCH: f64 = 25.4;

/// Adds every model, and returns their identifiers. `json` is the character in glTF.
pub(super) fn add(
    objects: &mut Objects,
    hierarchy: &Hierarchy<'_>,
    character: &Character,
    json: &Value,
) -> Vec<Id> {
    let visible = character.visible_nodes(&BTreeMap::new());
    let mut ids = Vec::new();
    for (model, local) in hierarchy.models.iter().zip(&hierarchy.rest) {
        let layout = &model.layout;
        let mut properties = Properties::default()
            .switch("RotationActive", true)
            .choice("RotationOrder", layout.rotation_order as i32)
            .choice("InheritType", INHERITS_PLAINLY)
            .integer("DefaultAttributeIndex", 0);
        for (name, degrees) in
            [("PreRotation", layout.pre_rotation), ("PostRotation", layout.post_rotation)]
        {
            if degrees != DVec3::ZERO {
                properties = properties.vector(name, ["Vector3D", "Vector", ""], degrees);
            }
        }
        let angles = model.to_angles()(local.rotation, DVec3::ZERO);
        for (name, value) in
            super::takes::TRANSFORM.into_iter().zip([local.translation, angles, local.scale])
        {
            properties = properties.vector(name, [name, "", "A"], value);
        }
        let visibility = f64::from(layout.is_visible.unwrap_or(visible[model.bone.index()]));
        properties = properties.with("Visibility", ["Visibility", "", "A"], &[visibility.into()]);
        if !model.is_added {
            properties = with_extras(properties, &json["nodes"][model.bone.index()]);
        }

        let node = |bone: flexor::Bone| &json["nodes"][bone.index()];
        let item =
            |list: &'_ Value, index: &Value| list[index.as_f64().unwrap_or(0.0) as usize].clone();
        let (kind, attribute) = match model.content {
            Content::Mesh(_) => ("Mesh", None),
            Content::Nothing if layout.is_lod_group => {
                ("LodGroup", Some(("LodGroup", Properties::default())))
            }
            Content::Nothing => ("Null", Some(("Null", Properties::default()))),
            Content::Limb => ("LimbNode", Some(("Skeleton", Properties::default()))),
            Content::Camera(bone) => {
                let camera = item(&json["cameras"], &node(bone)["camera"]);
                ("Camera", Some(("Camera", lens(&camera, hierarchy.scene.scale))))
            }
            Content::Light(bone) => {
                let [all, own] =
                    [json, node(bone)].map(|owner| &owner["extensions"]["KHR_lights_punctual"]);
                (
                    "Light",
                    Some((
                        "Light",
                        lamp(&item(&all["lights"], &own["light"]), hierarchy.scene.scale),
                    )),
                )
            }
        };
        let children = [
            Record::of("Version", 232),
            properties.record(),
            Record::of("Shading", true),
            Record::of("Culling", "CullingOff"),
        ];
        let id = objects.add(["Model", "Model", kind], &model.name, children);
        objects.connect(id, model.parent.map_or(SCENE, |parent| ids[parent]));
        if let Some((flags, properties)) = attribute {
            let children = [properties.record(), Record::of("TypeFlags", flags)];
            let attribute =
                objects.add(["NodeAttribute", "NodeAttribute", kind], &model.name, children);
            objects.connect(attribute, id);
        }
        ids.push(id);
    }
    ids
}

/// `metre` is a metre in the file's unit.
fn lens(camera: &Value, metre: f64) -> Properties {
    let is_flat = camera["type"] == "orthographic";
    let lens = &camera[if is_flat { "orthographic" } else { "perspective" }];
    let number = |name: &str| lens[name].as_f64().filter(|number| *number > 0.0);
    let aspect = number("aspectRatio").or(number("xmag").zip(number("ymag")).map(|(x, y)| x / y));
    let aspect = aspect.unwrap_or(16.0 / 9.0);
    let radians = number("yfov").unwrap_or(0.8);
    let film_height = FILM_MILLIMETRES / MILLIMETRES_IN_INCH;
    // An aperture mode of 3 says that the focal length and the film decide the view.
    let properties = Properties::default()
        .choice("CameraProjectionType", i32::from(is_flat))
        .choice("ApertureMode", 3)
        .number("FocalLength", 0.5 * FILM_MILLIMETRES / (0.5 * radians).tan())
        .double("FilmWidth", film_height * aspect)
        .double("FilmHeight", film_height)
        .double("FilmAspectRatio", aspect)
        .double("AspectWidth", 1080.0 * aspect)
        .double("AspectHeight", 1080.0)
        .double("NearPlane", metre * number("znear").unwrap_or(0.01))
        .double("FarPlane", metre * number("zfar").unwrap_or(1000.0))
        .double("OrthoZoom", 2.0 * number("xmag").unwrap_or(0.5));
    with_extras(properties, camera)
}

fn lamp(light: &Value, metre: f64) -> Properties {
    let kind = ["point", "directional", "spot"].iter().position(|kind| light["type"] == *kind);
    let color = serde_json::from_value(light["color"].clone()).unwrap_or([1.0; 3]);
    // FBX gives the whole width of a cone, and glTF half of it.
    let cone = |name: &str, default: f64| {
        2.0 * light["spot"][name].as_f64().unwrap_or(default).to_degrees()
    };
    let mut properties = Properties::default()
        .choice("LightType", kind.unwrap_or(0) as i32)
        .color("Color", color.into())
        .number("Intensity", 100.0 * light["intensity"].as_f64().unwrap_or(1.0))
        .number("InnerAngle", cone("innerConeAngle", 0.0))
        .number("OuterAngle", cone("outerConeAngle", std::f64::consts::FRAC_PI_4));
    if let Some(range) = light["range"].as_f64() {
        properties = properties
            .switch("EnableFarAttenuation", true)
            .number("FarAttenuationEnd", metre * range);
    }
    with_extras(properties, light)
}
