//! Why a tool for whole clips refuses.

use flexor::anatomy::{BodyPart, Role};

use super::body_plan::BodyPlan;

/// Why a clip could not be fitted, changed or repeated, or its feet locked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MotionError {
    /// The clip's own character lacks these parts, given by their usual names.
    #[error("the clip's character has no {}", with_advice(.0))]
    SourceLacks(Vec<String>),
    /// The character that is to move lacks these parts, given by their usual names.
    #[error("the character has no {}", with_advice(.0))]
    TargetLacks(Vec<String>),
    /// The two characters walk on different numbers of legs.
    #[error(
        "the clip is from a {}, but the character has no {}; a clip only fits a character with as many legs",
        figure_with(*.source_legs),
        with_advice(.missing)
    )]
    #[non_exhaustive]
    OtherBuild {
        /// Whether it is the clip's character that has two.
        source_is_biped: bool,
        /// How many legs the clip's character has.
        source_legs: usize,
        /// The parts that the clip needs, by their usual names.
        missing: Vec<String>,
    },
    /// The character has no legs, and so no feet to lock.
    #[error(
        "the character has no legs, so there are no feet to lock (if it has some that were not found, a rig file supplies each, as in {})",
        example_table("leg.L")
    )]
    NoFeet,
    /// A range of frames runs backward, or goes past the clip's end.
    #[error(
        "the range {first}:{last} {} clip {clip:?}, which has frames 0 to {last_of_clip}",
        if .first > .last { "runs backward in" } else { "goes outside" }
    )]
    #[non_exhaustive]
    Range {
        /// The clip's name.
        clip: String,
        /// The first frame that was asked for.
        first: u32,
        /// The last.
        last: u32,
        /// The clip's own last frame.
        last_of_clip: usize,
    },
    /// No pose comes round again in the clip of this name.
    #[error(
        "clip {0:?} has no cycle: none of its poses comes round again, moving the same way (a range must hold at least one whole cycle)"
    )]
    NoCycle(String),
    /// A clip cannot be played at this speed.
    #[error("the speed must be from 0.01 to 100, not {0}")]
    Speed(f32),
    /// There is no bone to take the root motion.
    #[error("the character has no root bone on the floor to take the travel")]
    NoRoot,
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

impl MotionError {
    /// Internal: it may change in any release.
    ///
    /// What the clip's character is, such as "quadruped", if the other has another number of legs.
    #[doc(hidden)]
    pub fn other_build(&self) -> Option<String> {
        let Self::OtherBuild { source_legs, .. } = self else { return None };
        Some(figure_with(*source_legs))
    }
}

fn figure_with(legs: usize) -> String {
    match legs {
        2 => "biped".to_owned(),
        4 => "quadruped".to_owned(),
        _ => format!("figure with {legs} legs"),
    }
}

/// The missing parts, and the lines of a rig file that would give the last of them.
fn with_advice(missing: &[String]) -> String {
    let example = missing.last().map_or("hips", String::as_str);
    format!("{} (a rig file supplies each, as in {})", missing.join(", "), example_table(example))
}

/// The lines of a rig file that would give the part with this usual name.
fn example_table(example: &str) -> String {
    let is = |role: Role| example.starts_with(role.name());
    let fields = if is(Role::Leg) {
        r#"kind = "limb" and bones = ["THIGH", "SHIN", "FOOT"]"#
    } else if BodyPlan::Quadruped.legs().iter().any(|leg| leg.to_string() == example) {
        r#"kind = "fold" and bones = ["UPPER", "LOWER", "CANNON", "FOOT"]"#
    } else if is(Role::Wing) || is(Role::Fin) || is(Role::Arm) {
        r#"kind = "limb" and bones = ["UPPER", "LOWER", "END"]"#
    } else if is(Role::Hips) {
        r#"kind = "bone" and bones = ["PELVIS"]"#
    } else {
        r#"kind = "chain" and bones = ["FIRST", "SECOND", "THIRD"]"#
    };
    format!("[components.{example:?}] with {fields}")
}

/// What messages call parts of the body that a rig has no component for.
pub(super) fn usual_names(parts: &[BodyPart]) -> Vec<String> {
    parts.iter().map(BodyPart::to_string).collect()
}
