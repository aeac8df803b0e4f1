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

impl RigDescription {
    /// Sets [`forward`](Self::forward).
    #[must_use]
    pub fn with_forward(self, forward: impl Into<[f32; 3]>) -> Self {
        Self { forward: Some(forward.into()), ..self }
    }

    /// Sets [`up`](Self::up).
    #[must_use]
    pub fn with_up(self, up: impl Into<[f32; 3]>) -> Self {
        Self { up: Some(up.into()), ..self }
    }

    /// Adds a component, in place of any with exactly this name.
    #[must_use]
    pub fn with_component(
        mut self,
        name: impl Into<String>,
        component: ComponentDescription,
    ) -> Self {
        self.components.insert(name.into(), component);
        self
    }

    /// Moves or rotates one bone's joint at rest.
    #[must_use]
    pub fn with_rest(mut self, bone: impl Into<String>, change: RestChange) -> Self {
        self.rest.insert(bone.into(), change);
        self
    }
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
    /// Its joints, from the body outward. Other bones may lie between them, and one that hangs
    /// elsewhere is posed as if it hung from the joint before it. `root` lists every top bone that it carries. An empty list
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
    /// Where a chain ends, or a limb with no hand or foot bone: a point that its last bone carries.
    /// The default is that bone's child, or for a limb else the far end of its skin. A fold that has
    /// one has a segment for every bone.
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
    /// The degrees that a head turns to either side on its neck. It nods through three quarters of
    /// that. The default is 90, and 180 sets no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<f32>,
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

    /// Sets [`role`](Self::role).
    #[must_use]
    pub fn with_role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Sets [`side`](Self::side).
    #[must_use]
    pub fn with_side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// Sets [`place`](Self::place).
    #[must_use]
    pub fn with_place(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    /// Sets [`number`](Self::number).
    #[must_use]
    pub fn with_number(self, number: u16) -> Self {
        Self { number: Some(number), ..self }
    }

    /// Sets [`mix`](Self::mix).
    #[must_use]
    pub fn with_mix(self, mix: Mix) -> Self {
        Self { mix: Some(mix), ..self }
    }

    /// Sets [`twist_bones`](Self::twist_bones).
    #[must_use]
    pub fn with_twist_bones(
        self,
        twist_bones: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self { twist_bones: Some(twist_bones.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets [`followers`](Self::followers).
    #[must_use]
    pub fn with_followers(self, followers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { followers: Some(followers.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets [`carried_by`](Self::carried_by).
    #[must_use]
    pub fn with_carried_by(self, carried_by: impl Into<String>) -> Self {
        Self { carried_by: Some(carried_by.into()), ..self }
    }

    /// Sets [`blade`](Self::blade).
    #[must_use]
    pub fn with_blade(self, blade: impl Into<String>) -> Self {
        Self { blade: Some(blade.into()), ..self }
    }

    /// Sets [`ball`](Self::ball).
    #[must_use]
    pub fn with_ball(self, ball: impl Into<String>) -> Self {
        Self { ball: Some(ball.into()), ..self }
    }

    /// Sets [`tip`](Self::tip).
    #[must_use]
    pub fn with_tip(self, tip: impl Into<[f32; 3]>) -> Self {
        Self { tip: Some(tip.into()), ..self }
    }

    /// Sets [`bends_toward`](Self::bends_toward).
    #[must_use]
    pub fn with_bends_toward(self, bends_toward: impl Into<[f32; 3]>) -> Self {
        Self { bends_toward: Some(bends_toward.into()), ..self }
    }

    /// Sets [`heel`](Self::heel).
    #[must_use]
    pub fn with_heel(self, heel: impl Into<[f32; 3]>) -> Self {
        Self { heel: Some(heel.into()), ..self }
    }

    /// Sets [`toe`](Self::toe).
    #[must_use]
    pub fn with_toe(self, toe: impl Into<[f32; 3]>) -> Self {
        Self { toe: Some(toe.into()), ..self }
    }

    /// Sets [`sole`](Self::sole).
    #[must_use]
    pub fn with_sole(self, sole: [impl Into<[f32; 3]>; 2]) -> Self {
        Self { sole: Some(sole.map(Into::into)), ..self }
    }

    /// Sets [`range`](Self::range).
    #[must_use]
    pub fn with_range(self, degrees: f32) -> Self {
        Self { range: Some(degrees), ..self }
    }

    /// Shows a mesh for one handle, in place of its default shape.
    #[must_use]
    pub fn with_shape(mut self, handle: impl Into<String>, shape: ControlShape) -> Self {
        self.shapes.insert(handle.into(), shape);
        self
    }

    /// Internal: it may change in any release.
    ///
    /// Takes from `other` each field, and each handle's shape, that this one leaves out.
    #[doc(hidden)]
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        let mut shapes = other.shapes;
        shapes.extend(self.shapes);
        Self {
            kind: self.kind.or(other.kind),
            role: self.role.or(other.role),
            side: self.side.or(other.side),
            place: self.place.or(other.place),
            number: self.number.or(other.number),
            bones: self.bones.or(other.bones),
            mix: self.mix.or(other.mix),
            twist_bones: self.twist_bones.or(other.twist_bones),
            followers: self.followers.or(other.followers),
            carried_by: self.carried_by.or(other.carried_by),
            blade: self.blade.or(other.blade),
            ball: self.ball.or(other.ball),
            tip: self.tip.or(other.tip),
            bends_toward: self.bends_toward.or(other.bends_toward),
            heel: self.heel.or(other.heel),
            toe: self.toe.or(other.toe),
            sole: self.sole.or(other.sole),
            range: self.range.or(other.range),
            shapes,
        }
    }
}

/// The kinds of component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// An arm, a leg, a wing or a fin of one or two segments. A third bone is its hand or foot.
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
    /// Whether its bones are joints that no other such component may have. An `aim` or a `bone` can
    /// go on any bone.
    pub fn owns_joints(self) -> bool {
        matches!(self, Self::Limb | Self::Fold | Self::Chain)
    }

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
    /// Solve to the goal, then rotate the joints on top of that.
    FkOnIk,
    /// Rotate the joints, then move the end from there by the goal.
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

impl ControlShape {
    /// A mesh of these vertices and triangles.
    pub fn new(points: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self { points, triangles }
    }
}
