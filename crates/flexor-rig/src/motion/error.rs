//! Why a tool for whole clips refuses.

use flexor::anatomy::BodyPart;

use super::body_plan::BodyPlan;

/// Why a clip could not be fitted or repeated, or its feet locked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MotionError {
    /// The clip's own character lacks these parts, given by their usual names.
    #[error("the clip's character has no {}", with_advice(.0))]
    SourceLacks(Vec<String>),
    /// The character that is to move lacks these parts, given by their usual names.
    #[error("the character has no {}", with_advice(.0))]
    TargetLacks(Vec<String>),
    /// One character walks on two legs and the other on four.
    #[error(
        "the clip is from a {}, but the character has no {}; a clip only fits a character with as many legs",
        if *.source_is_biped { "biped" } else { "quadruped" },
        with_advice(.missing)
    )]
    #[non_exhaustive]
    OtherBuild {
        /// Whether it is the clip's character that has two.
        source_is_biped: bool,
        /// The parts that the clip needs, by their usual names.
        missing: Vec<String>,
    },
    /// The result would be too large to hold.
    #[error("{0}")]
    TooLong(String),
    /// An edit that it is made of was refused.
    #[error(transparent)]
    Edit(#[from] crate::EditError),
    /// A curve could not be made.
    #[error("the clip cannot be made: {0}")]
    Curve(String),
}

impl From<flexor::Error> for MotionError {
    fn from(error: flexor::Error) -> Self {
        Self::Curve(error.to_string())
    }
}

/// The missing parts, and the lines of a rig file that would give the last of them.
fn with_advice(missing: &[String]) -> String {
    let example = missing.last().map_or("hips", String::as_str);
    let is_leg_of = |plan: BodyPlan| plan.legs().iter().any(|leg| leg.to_string() == example);
    let fields = if is_leg_of(BodyPlan::Biped) {
        r#"kind = "limb" and bones = ["THIGH", "SHIN", "FOOT"]"#
    } else if is_leg_of(BodyPlan::Quadruped) {
        r#"kind = "fold" and bones = ["UPPER", "LOWER", "CANNON", "FOOT"]"#
    } else {
        r#"kind = "bone" and bones = ["PELVIS"]"#
    };
    format!(
        "{} (a rig file supplies each, as in [components.{example:?}] with {fields})",
        missing.join(", ")
    )
}

/// What messages call parts of the body that a rig has no component for.
pub(super) fn usual_names(parts: &[BodyPart]) -> Vec<String> {
    parts.iter().map(BodyPart::to_string).collect()
}
