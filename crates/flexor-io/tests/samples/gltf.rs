use base64::Engine;
use serde_json::{Value, json};

/// A glTF document and its one buffer.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) json: Value,
    pub(crate) binary: Vec<u8>,
}

pub(crate) fn data_uri(bytes: &[u8]) -> String {
    let data = base64::engine::general_purpose::STANDARD.encode(bytes);
    format!("data:application/octet-stream;base64,{data}")
}

/// A picture of one red pixel.
pub(crate) fn picture(format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(1, 1, [255, 0, 0].into()).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

impl Sample {
    /// `Upper` at (0, 1, 0) and `Löwer` 1 along its X, in a second turned a quarter about Z. A
    /// triangle's vertices follow the first, both and the second, and a morph weight goes from 0 to 1.
    pub(crate) fn arm() -> Self {
        let json = json!({
            "asset": { "version": "2.0" }, "scene": 0, "scenes": [{ "nodes": [0, 2] }],
            "nodes": [
                { "name": "Upper", "translation": [0, 1, 0], "children": [1] },
                { "name": "Löwer", "translation": [1, 0, 0] },
                { "name": "Skin", "mesh": 0, "skin": 0 },
            ],
            "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut arm = Self { json, binary: Vec::new() };
        let positions = arm.floats("VEC3", &[0., 1., 0., 1., 1., 0., 2., 1., 0.5]);
        let joints = arm.accessor("VEC4", 5121, 3, &[0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0]);
        let weights = arm.floats("VEC4", &[1., 0., 0., 0., 0.5, 0.5, 0., 0., 1., 0., 0., 0.]);
        let bind = |x: f32| [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., -x, -1., 0., 1.];
        let binds = arm.floats("MAT4", &[bind(0.0), bind(1.0)].concat());
        let (times, half) = (arm.floats("SCALAR", &[0.0, 1.0]), std::f32::consts::FRAC_1_SQRT_2);
        let turns = arm.floats("VEC4", &[0., 0., 0., 1., 0., 0., half, half]);
        let attributes = json!({ "POSITION": positions, "JOINTS_0": joints, "WEIGHTS_0": weights });
        let primitive = json!({ "attributes": attributes, "targets": [{ "POSITION": positions }] });
        arm.json["meshes"] = json!([{ "name": "Sleeve", "primitives": [primitive] }]);
        arm.json["skins"] = json!([{ "joints": [0, 1], "inverseBindMatrices": binds }]);
        arm.json["animations"] = json!([{
            "name": "Lift",
            "channels": [
                { "sampler": 0, "target": { "node": 0, "path": "rotation" } },
                { "sampler": 1, "target": { "node": 2, "path": "weights" } },
            ],
            "samplers": [{ "input": times, "output": turns }, { "input": times, "output": times }],
        }]);
        arm
    }

    /// The arm as a VRM with two morphs. `Wide` doubles each position, and its clip takes it from 0
    /// to 1. `Shut` is sparse, and moves the last vertex 1 along Z.
    pub(crate) fn face() -> Self {
        let mut arm = Self::arm();
        let indices = json!({ "bufferView": arm.view(&[2]), "componentType": 5121 });
        let offset = [0_f32, 0.0, 1.0].map(f32::to_le_bytes);
        let values = json!({ "bufferView": arm.view(offset.as_flattened()) });
        let sparse = json!({ "count": 1, "indices": indices, "values": values });
        let shut = json!({ "componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse });
        let shut = arm.push("accessors", shut);
        let weights = arm.floats("SCALAR", &[0., 0., 1., 0.]);
        let binds =
            |index: u8, weight: f32| json!([{ "node": 2, "index": index, "weight": weight }]);
        let preset = json!({
            "happy": { "morphTargetBinds": binds(0, 0.5), "overrideBlink": "blend" },
            "blink": { "morphTargetBinds": binds(1, 1.0) },
            "lookLeft": { "morphTargetBinds": binds(0, 1.0) },
        });
        let outer = json!({ "inputMaxValue": 60, "outputScale": 1 });
        let look_at = json!({ "type": "expression", "rangeMapHorizontalOuter": outer });
        let vrm = json!({ "expressions": { "preset": preset }, "lookAt": look_at });
        arm.with("/meshes/0/primitives/0/targets", json!([{ "POSITION": 0 }, { "POSITION": shut }]))
            .with("/meshes/0/extras", json!({ "targetNames": ["Wide", "Shut"] }))
            .with("/animations/0/samplers/1/output", weights)
            .with("/extensions", json!({ "VRMC_vrm": vrm }))
    }

    pub(crate) fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub(crate) fn view(&mut self, bytes: &[u8]) -> usize {
        let view =
            json!({ "buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len() });
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.binary.len().into();
        self.push("bufferViews", view)
    }

    pub(crate) fn accessor(
        &mut self,
        kind: &str,
        component: u32,
        count: usize,
        bytes: &[u8],
    ) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }),
        )
    }

    pub(crate) fn floats(&mut self, kind: &str, numbers: &[f32]) -> usize {
        let width = [("VEC3", 3), ("VEC4", 4), ("MAT4", 16)]
            .iter()
            .find(|k| k.0 == kind)
            .map_or(1, |k| k.1);
        let bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
        self.accessor(kind, 5126, numbers.len() / width, &bytes)
    }

    /// Sets the value at a JSON pointer, whose last key may be new.
    pub(crate) fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let parent = self.json.pointer_mut(parent).unwrap();
        match key.parse::<usize>() {
            Ok(index) => parent[index] = value.into(),
            Err(_) => parent[key] = value.into(),
        }
        self
    }

    pub(crate) fn text_with_uri(&self, uri: &str) -> String {
        format!("{:#}", self.clone().with("/buffers/0/uri", uri).json)
    }

    pub(crate) fn text(&self) -> String {
        self.text_with_uri(&data_uri(&self.binary))
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            word(2),
            word(28 + json.len() + self.binary.len()),
            word(json.len()),
            *b"JSON",
        ];
        [header.as_flattened(), &json, &word(self.binary.len()), b"BIN\0", &self.binary].concat()
    }
}
