//! What a rig is built from: which bones make which components, and what part of the body each is.

mod usual_names;

use std::collections::BTreeMap;

use flexor::anatomy::Side;
pub use flexor::anatomy::{BodyPart, Place, Role};
use flexor_character::RestChange;
use serde::{Deserialize, Serialize};

/// Which bones make which components: what a rig file holds, and what finding a rig gives.
///
/// Bones go by [`Skeleton::name`](flexor::Skeleton::name). Directions and points are in the scene,
/// with the character at rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RigDescription {
    /// The way the character faces. The default is +Z.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forward: Option<[f32; 3]>,
    /// From its feet toward the sky. The default is +Y.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<[f32; 3]>,
    /// Components by name.
    pub components: BTreeMap<String, ComponentDescription>,
    /// Changes to the rest pose, by bone. The skin stays where it is.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rest: BTreeMap<String, RestChange>,
}

/// One component of a [`RigDescription`]. A field left out has its default, or what was found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ComponentDescription {
    /// How it is posed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// What it is for. Without one, a usual name such as `hips`, `arm.L` or `fore.R` gives the role,
    /// the side, the place and the number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// Which side it is on. Two components that differ only in side make a mirrored pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    /// Which leg of a quadruped, or which finger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// Tells it from others that have the same role, side and place. By default they are numbered
    /// from front to back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u16>,
    /// Its joints, from the body outward. Other bones may lie between them, and the end of a limb or
    /// folding leg may hang elsewhere. `root` lists every top bone that it carries. An empty list
    /// removes the component.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bones: Option<Vec<String>>,
    /// How a limb or folding leg combines FK and IK.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mix: Option<Mix>,
    /// Bones that share the twist of the segment that they lie along.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twist_bones: Option<Vec<String>>,
    /// Bones that hang elsewhere but go with the end, such as a foot left on the root by an IK rig.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub followers: Option<Vec<String>>,
    /// The bone that it goes with, where the file hangs it from another, as when a limb hangs from the
    /// root. `""` is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried_by: Option<String>,
    /// A foreleg's shoulder blade, above its first joint, which follows the reach. `""` is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blade: Option<String>,
    /// A leg's bone at the ball of the foot, which stays flat as the heel lifts. `""` is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ball: Option<String>,
    /// Where a chain ends: a point that its last bone carries. The default is that bone's child.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tip: Option<[f32; 3]>,
    /// The way the end moves as a straight limb first bends, or as a chain curls. The default comes
    /// from the rest pose and anatomy: knees forward, elbows back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bends_toward: Option<[f32; 3]>,
    /// The back of a foot's sole, on which it rocks. The default comes from the skin or the bones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heel: Option<[f32; 3]>,
    /// The front of a foot's sole. The default comes from the skin or the bones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toe: Option<[f32; 3]>,
    /// Two opposite corners of a foot's sole, whose sides it banks on. The default comes from the skin
    /// or the bones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sole: Option<[[f32; 3]; 2]>,
    /// Meshes to show in place of the default shapes, by handle.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shapes: BTreeMap<String, ControlShape>,
}

impl ComponentDescription {
    /// A component of this kind on these bones.
    pub fn new(kind: Kind, bones: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let bones = bones.into_iter().map(Into::into).collect();
        Self { kind: Some(kind), bones: Some(bones), ..Self::default() }
    }

    /// Sets the role, the side, the place and the number, so that its name need not give them.
    #[must_use]
    pub fn with_part(self, part: BodyPart) -> Self {
        let number = (part.number > 0).then_some(part.number);
        Self { role: Some(part.role), side: part.side, place: part.place, number, ..self }
    }
}

/// The kinds of component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Two segments: an arm or a leg.
    Limb,
    /// Three or more segments that fold together.
    Fold,
    /// A spine, neck, tail or finger.
    Chain,
    /// A head that can look at a target.
    Aim,
    /// One bone that moves freely.
    Bone,
}

impl Kind {
    /// Whether a component of this kind can have this role.
    pub fn suits(self, role: Role) -> bool {
        match role {
            Role::Other => true,
            Role::Root => self == Self::Bone,
            _ => role.is_limb() == matches!(self, Self::Limb | Self::Fold),
        }
    }
}

/// How a limb combines its FK and IK channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Mix {
    /// Both describe the same pose, and every edit writes both.
    #[default]
    Synced,
    /// Solve to the goal, then turn the joints on top of that.
    FkOnIk,
    /// Turn the joints, then move the end from there by the goal.
    IkOnFk,
}

/// A mesh that stands for a handle, in the handle's own axes and in scene units.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ControlShape {
    /// Its vertices.
    pub points: Vec<[f32; 3]>,
    /// Indices into `points`.
    pub triangles: Vec<[u32; 3]>,
}
