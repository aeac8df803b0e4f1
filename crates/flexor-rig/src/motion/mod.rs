//! Whole clips: fitting one to another character, repeating it, locking its feet, finding its faults.

mod check;
mod contacts;
mod fit;
mod lock;
mod reach;
mod repeat;
mod sole;
mod take;

pub use check::{Checked, Fault, FaultKind, check_rig, check_shot};
pub use fit::{Fitted, fit_clip};
pub use lock::{Locked, lock_feet};
pub use repeat::repeat_clip;

/// Why a clip could not be fitted or repeated, or its feet locked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MotionError {
    /// The clip's own character lacks these components.
    #[error("the clip's character has no {}", supply(.0))]
    SourceLacks(Vec<String>),
    /// The character that is to move lacks these components.
    #[error("the character has no {}", supply(.0))]
    TargetLacks(Vec<String>),
    /// One character walks on two legs and the other on four.
    #[error(
        "the clip is from a {}, but the character has no {}; a clip only fits a character with as many legs",
        if *.source_is_biped { "biped" } else { "quadruped" },
        supply(.missing)
    )]
    #[non_exhaustive]
    OtherBuild {
        /// Whether it is the clip's character that has two.
        source_is_biped: bool,
        /// The components that the clip needs.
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

/// The missing components, and the lines of a rig file that would give the last of them.
fn supply(missing: &[String]) -> String {
    let example = missing.last().map_or("hips", String::as_str);
    let fields = match example.split('.').next() {
        Some("leg") => r#"kind = "limb" and bones = ["THIGH", "SHIN", "FOOT"]"#,
        Some("hind" | "fore") => {
            r#"kind = "fold" and bones = ["UPPER", "LOWER", "CANNON", "FOOT"]"#
        }
        _ => r#"kind = "bone" and bones = ["PELVIS"]"#,
    };
    format!(
        "{} (a rig file supplies each, as in [components.{example:?}] with {fields})",
        missing.join(", ")
    )
}
