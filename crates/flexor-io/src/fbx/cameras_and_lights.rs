//! Cameras, and lights as `KHR_lights_punctual` has them.

use std::f32::consts::{FRAC_PI_2, PI};

use flexor::{Quat, Vec3};
use serde_json::{Value, json};
use ufbx::{LightType, MirrorAxis, ProjectionMode};

use super::properties::extras;
use super::vector;
use crate::dressing::Aimed;

/// What a camera gets where its file says nothing that glTF can use: radians, and metres.
const USUAL_VIEW: f32 = 0.7;
const USUAL_NEAR: f32 = 0.1;
const USUAL_FAR: f32 = 1000.0;

/// `metres` is the length of the unit that ufbx gives the camera's distances in.
pub(super) fn camera(node: &ufbx::Node, camera: &ufbx::Camera, metres: f64) -> Aimed {
    let length = |value: f64| positive(value * metres);
    let near = length(camera.near_plane).unwrap_or(USUAL_NEAR);
    let far = length(camera.far_plane).filter(|&far| far > near);
    let mut json = if camera.projection_mode == ProjectionMode::Orthographic {
        let ufbx::Vec2 { x, y } = camera.orthographic_size;
        let [across, up] = [x, y].map(|size| length(size / 2.0).unwrap_or(1.0));
        let far = far.unwrap_or(USUAL_FAR.max(near.next_up()));
        let lens = json!({ "xmag": across, "ymag": up, "znear": near, "zfar": far });
        json!({ "type": "orthographic", "orthographic": lens })
    } else {
        let view = positive(camera.field_of_view_deg.y.to_radians()).filter(|&view| view < PI);
        let mut lens = json!({ "yfov": view.unwrap_or(USUAL_VIEW), "znear": near });
        for (name, value) in [("zfar", far), ("aspectRatio", positive(camera.aspect_ratio))] {
            if let Some(value) = value {
                lens[name] = value.into();
            }
        }
        json!({ "type": "perspective", "perspective": lens })
    };
    describe(&mut json, node, &camera.element);
    // An FBX camera looks along +X, with +Y up.
    let turn = if node.adjust_mirror_axis == MirrorAxis::X { FRAC_PI_2 } else { -FRAC_PI_2 };
    Aimed { json, rotation: Quat::from_rotation_y(turn) }
}

/// FBX gives an intensity no unit. Its usual 100 becomes 1. `unit` is the file's, in metres.
pub(super) fn light(
    node: &ufbx::Node,
    light: &ufbx::Light,
    unit: f64,
    warnings: &mut Vec<String>,
) -> Aimed {
    let color =
        vector(light.color).to_array().map(|part| if part > 0.0 { part.min(1.0) } else { 0.0 });
    let intensity = positive(light.intensity).filter(|_| light.cast_light).unwrap_or(0.0);
    let mut json = json!({ "type": "point", "color": color, "intensity": intensity });
    match light.type_ {
        LightType::Point => {}
        LightType::Directional => json["type"] = "directional".into(),
        LightType::Spot => {
            // FBX measures a cone from side to side, and glTF from its axis.
            let half = |degrees: f64| positive(degrees.to_radians() / 2.0);
            let widest = FRAC_PI_2.next_down();
            let outer = half(light.outer_angle).unwrap_or(PI / 4.0).min(widest);
            let inner = half(light.inner_angle).unwrap_or(0.0).min(outer.next_down());
            json["type"] = "spot".into();
            json["spot"] = json!({ "innerConeAngle": inner, "outerConeAngle": outer });
        }
        LightType::Area | LightType::Volume => warnings.push(format!(
            "light `{}`: glTF has no area or volume lights, so it becomes a point",
            node.element.name
        )),
    }
    let property = |name| light.element.props.find_prop(name);
    let ends = property("EnableFarAttenuation").is_some_and(|switch| switch.value_int != 0);
    let end =
        property("FarAttenuationEnd").filter(|_| ends && light.type_ != LightType::Directional);
    if let Some(range) = end.and_then(|end| positive(end.value_vec4.x * unit)) {
        json["range"] = range.into();
    }
    describe(&mut json, node, &light.element);
    let direction = vector(light.local_direction).normalize_or(Vec3::NEG_Y);
    Aimed { json, rotation: Quat::from_rotation_arc(Vec3::NEG_Z, direction) }
}

fn describe(json: &mut Value, node: &ufbx::Node, own: &ufbx::Element) {
    json["name"] = (*node.element.name).into();
    if let extras @ Value::Object(_) = extras([own]) {
        json["extras"] = extras;
    }
}

fn positive(value: f64) -> Option<f32> {
    Some(value as f32).filter(|value| value.is_normal() && *value > 0.0)
}
