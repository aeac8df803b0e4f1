//! A character's constraints as `VRMC_node_constraint`.

use flexor::constraint::{Constraint, ConstraintKind, Constraints};
use flexor::{Skeleton, Vec3};
use serde_json::json;

use super::builder::Builder;
use crate::error::{Error, Result};
use crate::gltf::extensions::{AIM_AXES, NODE_CONSTRAINT, ROLL_AXES};

pub(super) fn write(
    builder: &mut Builder,
    skeleton: &Skeleton,
    constraints: &[Constraint],
) -> Result<()> {
    Constraints::new(skeleton, constraints)?;
    for constraint in constraints {
        let name_of = |axis: Vec3, choices: &[(&'static str, Vec3)]| {
            let same = choices.iter().find(|(_, known)| known.abs_diff_eq(axis.normalize(), 1e-5));
            same.map(|(name, _)| *name).ok_or_else(|| {
                let place = format!("node `{}`", skeleton.name(constraint.bone));
                Error::invalid("a file's constraint must have its axis along X, Y or Z").at(place)
            })
        };
        let (kind, mut fields) = match constraint.kind {
            ConstraintKind::Roll(axis) => {
                ("roll", json!({ "rollAxis": name_of(axis.abs(), &ROLL_AXES)? }))
            }
            ConstraintKind::Aim(axis) => ("aim", json!({ "aimAxis": name_of(axis, &AIM_AXES)? })),
            _ => ("rotation", json!({})),
        };
        fields["source"] = constraint.source.index().into();
        fields["weight"] = constraint.weight.into();
        builder.declare_extension(NODE_CONSTRAINT);
        builder.json["nodes"][constraint.bone.index()]["extensions"][NODE_CONSTRAINT] =
            json!({ "specVersion": "1.0", "constraint": { kind: fields } });
    }
    Ok(())
}
