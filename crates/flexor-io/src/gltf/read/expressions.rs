//! The expressions and the gaze of VRM 0.x and 1.0, and the expressions that a VRM animation lists.

use std::collections::{BTreeMap, BTreeSet};

use flexor::Bone;
use flexor_character::{Expression, Face, Gaze, GazeRange, Override};

use super::Reader;
use super::morphs::morphs_of;
use crate::error::Result;
use crate::gltf::json::Json;
use crate::gltf::named::{VRM_ANIMATION, listed_expressions};

impl Reader<'_> {
    /// Posing needs neither, so a part that is wrong is left out with a warning.
    pub(super) fn add_expressions(&mut self, face: &mut Face) {
        let root = Json::root(&self.document.json);
        let gaze;
        if let Some(vrm) = root.extension("VRMC_vrm").present() {
            for (name, json) in listed_expressions(&vrm) {
                let expression = self.expression(name, &json, face);
                face.expressions.push(expression);
            }
            gaze = vrm.get("lookAt").present().map(|look_at| gaze_of(&look_at));
        } else {
            let vrm = root.extension("VRM");
            let groups = vrm.get("blendShapeMaster").get("blendShapeGroups");
            let users = self.nodes_by_mesh();
            for json in self.or_warn(groups.objects()).into_iter().flatten() {
                let expression = self.older_expression(&json, &users, face);
                face.expressions.push(expression);
            }
            gaze = vrm.get("firstPerson").present().map(|person| older_gaze_of(&person));
        }
        let animated = listed_expressions(&root.extension(VRM_ANIMATION));
        face.expressions
            .extend(animated.iter().map(|(name, _)| Expression::new(*name, Vec::new())));
        let mut seen = BTreeSet::new();
        face.expressions.retain(|one| !one.name.is_empty() && seen.insert(one.name.clone()));
        face.gaze = gaze.and_then(|gaze| self.or_warn(gaze));
    }

    fn or_warn<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.warnings.push(format!("{error}; it is left out"))).ok()
    }

    fn expression(&mut self, name: &str, json: &Json<'_>, face: &Face) -> Expression {
        let nodes = self.document.list("nodes");
        let bound = |bind: &Json<'_>| {
            let bone = Bone::new(bind.get("node").index(&nodes)?);
            Ok((bound_morph(bind, bone, face)?, bind.get("weight").number()?))
        };
        let binds = self.or_warn(json.get("morphTargetBinds").objects()).into_iter().flatten();
        let morphs = binds.filter_map(|bind| self.or_warn(bound(&bind))).collect();
        let overrides = |field: &str| match json.get(field).text() {
            "block" => Override::Block,
            "blend" => Override::Blend,
            _ => Override::None,
        };
        let mut expression = Expression::new(name, morphs);
        expression.is_binary = json.value["isBinary"] == true;
        expression.overrides_blink = overrides("overrideBlink");
        expression.overrides_gaze = overrides("overrideLookAt");
        expression.overrides_mouth = overrides("overrideMouth");
        expression.changes_materials =
            json.get("materialColorBinds").len() + json.get("textureTransformBinds").len() > 0;
        expression
    }

    /// VRM 0.x binds a mesh, on whichever nodes it is, and gives weights from 0 to 100.
    fn older_expression(
        &mut self,
        json: &Json<'_>,
        nodes_by_mesh: &BTreeMap<usize, Vec<Bone>>,
        face: &Face,
    ) -> Expression {
        let meshes = self.document.list("meshes");
        let mut morphs = Vec::new();
        for bind in self.or_warn(json.get("binds").objects()).into_iter().flatten() {
            let bound = bind.get("mesh").index(&meshes).and_then(|mesh| {
                let weight = bind.get("weight").number_or(100.0)? / 100.0;
                let nodes = nodes_by_mesh.get(&mesh).map_or(&[][..], Vec::as_slice);
                self.numbers.spend(4 * nodes.len())?;
                nodes.iter().map(|&bone| Ok((bound_morph(&bind, bone, face)?, weight))).collect()
            });
            morphs.extend(self.or_warn::<Vec<_>>(bound).unwrap_or_default());
        }
        let name = Expression::preset(json.get("presetName").text());
        let mut expression = Expression::new(name.unwrap_or(json.get("name").text()), morphs);
        expression.is_binary = json.value["isBinary"] == true;
        expression.changes_materials = json.get("materialValues").len() > 0;
        expression
    }

    fn nodes_by_mesh(&self) -> BTreeMap<usize, Vec<Bone>> {
        let mut nodes: BTreeMap<usize, Vec<Bone>> = BTreeMap::new();
        for (index, node) in self.document.list("nodes").items().into_iter().flatten().enumerate() {
            if let Ok(mesh) = node.get("mesh").count() {
                nodes.entry(mesh).or_default().push(Bone::new(index));
            }
        }
        nodes
    }
}

/// The index in the face of the morph that a bind's `index` names on a node.
fn bound_morph(bind: &Json<'_>, bone: Bone, face: &Face) -> Result<usize> {
    let mut morphs = morphs_of(face, bone);
    let count = morphs.len();
    let index = bind.get("index");
    morphs.nth(index.count()?).ok_or_else(|| {
        index.fault(format!("morph target {} is out of range: the mesh has {count}", index.value))
    })
}

fn gaze_of(look_at: &Json<'_>) -> Result<Gaze> {
    let uses_expressions = look_at.get("type").text() == "expression";
    gaze_from(look_at, "rangeMap", ["inputMaxValue", "outputScale"], uses_expressions)
}

fn older_gaze_of(first_person: &Json<'_>) -> Result<Gaze> {
    let uses_expressions = first_person.get("lookAtTypeName").text() == "BlendShape";
    gaze_from(first_person, "lookAt", ["xRange", "yRange"], uses_expressions)
}

/// The two versions differ only in how the four ranges' names start, and in their fields' names.
fn gaze_from(
    owner: &Json<'_>,
    prefix: &str,
    [input, output]: [&str; 2],
    uses_expressions: bool,
) -> Result<Gaze> {
    let range = |direction: &str| -> Result<GazeRange> {
        let json = owner.get(&format!("{prefix}{direction}"));
        let mut range = GazeRange::default();
        range.gaze = json.get(input).number_or(range.gaze)?;
        range.eye = json.get(output).number_or(if uses_expressions { 1.0 } else { range.eye })?;
        Ok(range)
    };
    let mut gaze = Gaze::default();
    gaze.uses_expressions = uses_expressions;
    gaze.inward = range("HorizontalInner")?;
    gaze.outward = range("HorizontalOuter")?;
    gaze.down = range("VerticalDown")?;
    gaze.up = range("VerticalUp")?;
    Ok(gaze)
}
