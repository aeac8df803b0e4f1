//! `VRMC_node_constraint`.

use flexor::constraint::{Constraint, Constraints};
use flexor::{Skeleton, Vec3};

use super::Reader;
use crate::error::{Error, Result};
use crate::gltf::extensions::{AIM_AXES, NODE_CONSTRAINT, ROLL_AXES};
use crate::gltf::json::Json;

impl Reader<'_> {
    /// Every pose that is shown or baked depends on the constraints, so a fault in them is an error.
    pub(super) fn constraints(&mut self, skeleton: &Skeleton) -> Result<Vec<Constraint>> {
        let nodes = self.document.list("nodes");
        let mut constraints = Vec::new();
        for (index, node) in nodes.objects()?.enumerate() {
            if node.value["extensions"][NODE_CONSTRAINT].is_null() {
                continue;
            }
            let given = node.extension(NODE_CONSTRAINT).get("constraint");
            match constraint(&given, index, &nodes).map_err(|error| error.at(node.label()))? {
                Some(constraint) => constraints.push(constraint),
                None => self.warnings.push(format!(
                    "{}: its constraint is no roll, aim or rotation, and is not applied",
                    node.label()
                )),
            }
        }
        let checked = Constraints::new(skeleton, &constraints);
        checked.map_err(|error| Error::from(error).at(NODE_CONSTRAINT))?;
        Ok(constraints)
    }
}

fn constraint(given: &Json<'_>, node: usize, nodes: &Json<'_>) -> Result<Option<Constraint>> {
    let mut kinds = ["roll", "aim", "rotation"].into_iter();
    let Some((kind, fields)) = kinds.find_map(|kind| Some((kind, given.get(kind).present()?)))
    else {
        return Ok(None);
    };
    let source = fields.get("source").index(nodes)?;
    let constraint = match kind {
        "roll" => Constraint::roll(node, source, axis(&fields.get("rollAxis"), &ROLL_AXES)?),
        "aim" => Constraint::aim(node, source, axis(&fields.get("aimAxis"), &AIM_AXES)?),
        _ => Constraint::rotation(node, source),
    };
    Ok(Some(constraint.with_weight(fields.get("weight").number_or(1.0)?)))
}

/// One that is not given is X, as in three-vrm.
fn axis(name: &Json<'_>, choices: &[(&str, Vec3)]) -> Result<Vec3> {
    let chosen = choices.iter().find(|(known, _)| name.value.is_null() || *known == name.text());
    chosen.map(|(_, axis)| *axis).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(known, _)| *known).collect();
        name.fault(format!("is none of {}", names.join(", ")))
    })
}
