//! What a character's named curves drive: morph targets, VRM expressions and gaze.

use std::collections::BTreeMap;
use std::sync::Arc;

use flexor::{Bone, Vec3};

/// A character's morph targets and the expressions that mix them, on any part of the body.
///
/// Each has a name, by which a clip's [named curves](flexor::Clip::named_curves) drive it. No
/// expression has the name of a morph.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Face {
    /// Every morph target of every node. Those of one node are together, in the file's order.
    pub morphs: Vec<Morph>,
    /// A VRM's expressions.
    pub expressions: Vec<Expression>,
    /// How a VRM's eyes follow the curves [`GAZE_YAW`](Self::GAZE_YAW) and
    /// [`GAZE_PITCH`](Self::GAZE_PITCH).
    pub gaze: Option<Gaze>,
}

impl Face {
    /// The curve of how many degrees the eyes look to the character's left of where the head faces.
    pub const GAZE_YAW: &str = "gaze.yaw";
    /// The curve of how many degrees they look down.
    pub const GAZE_PITCH: &str = "gaze.pitch";

    /// Whether it has no morph and no expression.
    pub fn is_empty(&self) -> bool {
        self.morphs.is_empty() && self.expressions.is_empty()
    }

    /// The name and the rest value of each expression, and then of each morph. No name comes twice.
    pub fn settings(&self) -> Vec<(&str, f32)> {
        let expressions = self.expressions.iter().map(|expression| (&*expression.name, 0.0));
        let morphs = self.morphs.iter().map(|morph| (&*morph.name, morph.weight));
        let mut seen = std::collections::BTreeSet::new();
        expressions.chain(morphs).filter(|(name, _)| seen.insert(*name)).collect()
    }

    /// The weight of each of [`morphs`](Self::morphs), given values by name. What has no value is at
    /// rest. A morph that expressions drive takes their sum, unless its own value is greater.
    pub fn morph_weights(&self, values: &BTreeMap<String, f32>) -> Vec<f32> {
        let mut mixed = vec![0.0; self.morphs.len()];
        for (expression, strength) in self.expressions.iter().zip(self.strengths(values)) {
            for &(morph, weight) in &expression.morphs {
                if let Some(sum) = mixed.get_mut(morph) {
                    *sum += strength * weight;
                }
            }
        }
        let weight = |(morph, sum): (&Morph, f32)| {
            let own = values.get(&morph.name).copied().unwrap_or(morph.weight);
            if sum > 0.0 { own.max(sum.min(f32::MAX)) } else { own }
        };
        self.morphs.iter().zip(mixed).map(weight).collect()
    }

    /// How far each expression shows, from 0 to 1, once the others have overridden it.
    fn strengths(&self, values: &BTreeMap<String, f32>) -> Vec<f32> {
        let asked = |expression: &Expression| {
            let own = values.get(&expression.name).copied().unwrap_or(0.0);
            let looked = self.gaze.map_or(0.0, |gaze| gaze.strength(&expression.name, values));
            let value = own.max(looked).clamp(0.0, 1.0);
            if expression.is_binary { f32::from(value > 0.5) } else { value }
        };
        let asked: Vec<f32> = self.expressions.iter().map(asked).collect();
        let taken = |group: fn(&Expression) -> Override| -> f32 {
            let all = self.expressions.iter().zip(&asked);
            all.map(|(expression, &strength)| group(expression).share(strength)).sum()
        };
        let from_blink = taken(|expression| expression.overrides_blink);
        let from_gaze = taken(|expression| expression.overrides_gaze);
        let from_mouth = taken(|expression| expression.overrides_mouth);
        let shown = |(expression, &strength): (&Expression, &f32)| {
            let taken = match &*expression.name {
                "blink" | "blinkLeft" | "blinkRight" => from_blink,
                "lookUp" | "lookDown" | "lookLeft" | "lookRight" => from_gaze,
                "aa" | "ih" | "ou" | "ee" | "oh" => from_mouth,
                _ => 0.0,
            };
            if expression.is_binary && taken > 0.0 {
                return 0.0;
            }
            strength * (1.0 - taken).max(0.0)
        };
        self.expressions.iter().zip(&asked).map(shown).collect()
    }
}

/// One morph target of one node. Its shape is in the node's meshes, as a [`MorphTarget`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Morph {
    /// The node whose meshes it changes.
    pub bone: Bone,
    /// What a clip calls it. Morphs of several nodes may share a name, and then move together. Where
    /// a file's clips move them apart, each is called `NODE/NAME`.
    pub name: String,
    /// What its file calls it, which may be nothing.
    pub given_name: String,
    /// Its weight at rest. The meshes' positions include that much of it.
    pub weight: f32,
}

impl Morph {
    /// A morph that rests at 0.
    pub fn new(bone: Bone, name: impl Into<String>) -> Self {
        let name = name.into();
        Self { bone, given_name: name.clone(), name, weight: 0.0 }
    }

    /// Sets [`weight`](Self::weight).
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }
}

/// How one morph changes one mesh, at a weight of 1. It lists only the vertices that change.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MorphTarget {
    /// An index into [`Face::morphs`].
    pub morph: usize,
    /// A vertex's index, and what is added to its position before skinning.
    pub positions: Arc<[(u32, Vec3)]>,
    /// The same for normals.
    pub normals: Arc<[(u32, Vec3)]>,
}

impl MorphTarget {
    /// A target that leaves the normals as they are.
    pub fn new(morph: usize, positions: impl Into<Arc<[(u32, Vec3)]>>) -> Self {
        Self { morph, positions: positions.into(), normals: Arc::default() }
    }

    /// Sets [`normals`](Self::normals).
    #[must_use]
    pub fn with_normals(self, normals: impl Into<Arc<[(u32, Vec3)]>>) -> Self {
        Self { normals: normals.into(), ..self }
    }
}

/// A VRM expression: one setting from 0 to 1 that drives several morphs.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Expression {
    /// One of [`PRESETS`](Self::PRESETS), or the file's own name for it.
    pub name: String,
    /// An index into [`Face::morphs`], and that morph's weight when the expression is at 1.
    pub morphs: Vec<(usize, f32)>,
    /// Whether it shows in full above 0.5, and otherwise not at all.
    pub is_binary: bool,
    /// What it does to `blink`, `blinkLeft` and `blinkRight`.
    pub overrides_blink: Override,
    /// What it does to `lookUp`, `lookDown`, `lookLeft` and `lookRight`.
    pub overrides_gaze: Override,
    /// What it does to `aa`, `ih`, `ou`, `ee` and `oh`.
    pub overrides_mouth: Override,
    /// Whether it also changes a material's colour or slides its texture. Only VRM applications
    /// show that.
    pub changes_materials: bool,
}

impl Expression {
    /// The names that VRM 1.0 gives a meaning. Those of VRM 0.x are read as these.
    pub const PRESETS: [&str; 18] = [
        "happy",
        "angry",
        "sad",
        "relaxed",
        "surprised",
        "aa",
        "ih",
        "ou",
        "ee",
        "oh",
        "blink",
        "blinkLeft",
        "blinkRight",
        "lookUp",
        "lookDown",
        "lookLeft",
        "lookRight",
        "neutral",
    ];

    /// An expression that overrides nothing.
    pub fn new(name: impl Into<String>, morphs: Vec<(usize, f32)>) -> Self {
        Self { name: name.into(), morphs, ..Self::default() }
    }

    /// The preset that a name of VRM 0.x or 1.0 means, in any letter case.
    pub fn preset(name: &str) -> Option<&'static str> {
        let name = name.to_ascii_lowercase();
        let current = match &*name {
            "joy" => "happy",
            "sorrow" => "sad",
            "fun" => "relaxed",
            "a" => "aa",
            "i" => "ih",
            "u" => "ou",
            "e" => "ee",
            "o" => "oh",
            "blink_l" => "blinkLeft",
            "blink_r" => "blinkRight",
            other => other,
        };
        Self::PRESETS.into_iter().find(|preset| preset.eq_ignore_ascii_case(current))
    }
}

/// How an expression holds back a group of others, so that a smile's shut eyes do not also blink.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Override {
    /// It leaves them alone.
    #[default]
    None,
    /// They are off while it shows at all.
    Block,
    /// They fade out as it fades in.
    Blend,
}

impl Override {
    /// The share that an expression of this strength takes from the group.
    fn share(self, strength: f32) -> f32 {
        match self {
            Self::None => 0.0,
            Self::Block => f32::from(strength > 0.0),
            Self::Blend => strength,
        }
    }
}

/// How far the eyes move for a gaze, as a VRM's `lookAt` says. The default is VRM's usual one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gaze {
    /// Whether it drives the expressions `lookUp`, `lookDown`, `lookLeft` and `lookRight`, and not
    /// the eye bones.
    pub uses_expressions: bool,
    /// An eye's turn toward the nose. Expressions do not use it.
    pub inward: GazeRange,
    /// An eye's turn away from the nose.
    pub outward: GazeRange,
    /// The turn down.
    pub down: GazeRange,
    /// The turn up.
    pub up: GazeRange,
}

impl Gaze {
    /// How far the gaze among `values` asks for an expression.
    fn strength(self, expression: &str, values: &BTreeMap<String, f32>) -> f32 {
        let degrees = |curve: &str| values.get(curve).copied().unwrap_or(0.0);
        match expression {
            _ if !self.uses_expressions => 0.0,
            "lookLeft" => self.outward.map(degrees(Face::GAZE_YAW)),
            "lookRight" => self.outward.map(-degrees(Face::GAZE_YAW)),
            "lookDown" => self.down.map(degrees(Face::GAZE_PITCH)),
            "lookUp" => self.up.map(-degrees(Face::GAZE_PITCH)),
            _ => 0.0,
        }
    }
}

/// How an eye follows the gaze in one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GazeRange {
    /// The degrees of gaze at which the eye stops.
    pub gaze: f32,
    /// The degrees that the eye bone has then turned, or the expression's value there.
    pub eye: f32,
}

impl Default for GazeRange {
    fn default() -> Self {
        Self { gaze: 90.0, eye: 10.0 }
    }
}

impl GazeRange {
    /// What the eye does for so many degrees of gaze. A gaze the other way gives 0.
    pub fn map(self, degrees: f32) -> f32 {
        if degrees > 0.0 { (degrees / self.gaze.max(0.0)).min(1.0) * self.eye } else { 0.0 }
    }
}
