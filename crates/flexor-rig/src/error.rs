//! Why a rig could not be built or an edit was refused, and what an edit could do only in part.

use std::fmt;

/// Why a description makes no rig. Its wording is for people, and may change in any release.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct RigError {
    /// The component at fault, if it is one component's.
    pub component: Option<String>,
    /// The field at fault, as the rig file names it.
    pub field: &'static str,
    /// What is wrong with it.
    pub problem: String,
}

impl fmt::Display for RigError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(component) = &self.component {
            write!(formatter, "component {component:?}, ")?;
        }
        write!(formatter, "`{}`: {}", self.field, self.problem)
    }
}

/// Why an edit, or any other change to a shot or to channels, was refused. They are as they were.
///
/// Its text, in the message and in the fields, is for people. The wording may change in any release.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// Nothing has that name.
    #[error("there is no {what} {name:?}{}", suggestion(.nearest.as_deref()))]
    #[non_exhaustive]
    Unknown {
        /// What was looked for: a component, handle, bone or setting.
        what: &'static str,
        /// The name that was given.
        name: String,
        /// The most similar name that there is.
        nearest: Option<String>,
    },
    /// The handle or component does not take the operation.
    #[error("{on:?} does not take `{operation}`; {hint}")]
    #[non_exhaustive]
    NotAllowed {
        /// The handle or component.
        on: String,
        /// The operation, as an edit script names it.
        operation: &'static str,
        /// What would work.
        hint: String,
    },
    /// A value cannot be used.
    #[error("`{field}` {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The operation or setting that it was given for.
        field: String,
        /// What is wrong with it.
        problem: String,
    },
    /// Components would follow each other in a ring.
    #[error("{}a cycle: {}", at_frame(*.frame), ring(.components))]
    #[non_exhaustive]
    Cycle {
        /// A frame at which they would, in a shot.
        frame: Option<u32>,
        /// Each follows the next, and the last follows the first.
        components: Vec<String>,
    },
}

impl EditError {
    pub(crate) fn invalid(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { field: field.into(), problem: problem.into() }
    }

    /// If this is a cycle, the same one at a frame.
    pub(crate) fn with_cycle_at(self, frame: u32) -> Self {
        match self {
            Self::Cycle { components, .. } => Self::Cycle { frame: Some(frame), components },
            other => other,
        }
    }

    pub(crate) fn unknown(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self::Unknown { what, name: name.to_owned(), nearest: nearest_name(name, known) }
    }
}

/// Internal: the known name most like `name`, ignoring case. It may change in any release.
#[doc(hidden)]
pub fn nearest_name(
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<String> {
    /// The time that a comparison takes grows with the product of the two lengths.
    const COMPARED_CHARACTERS: usize = 100;

    let comparable =
        |text: &str| text.chars().take(COMPARED_CHARACTERS).collect::<String>().to_lowercase();
    let name = comparable(name);
    let distance = |known: &str| strsim::osa_distance(&name, &comparable(known));
    known
        .into_iter()
        .min_by_key(|known| distance(known.as_ref()))
        .map(|known| known.as_ref().into())
}

fn suggestion(nearest: Option<&str>) -> String {
    nearest.map(|nearest| format!("; did you mean {nearest:?}?")).unwrap_or_default()
}

fn at_frame(frame: Option<u32>) -> String {
    frame.map(|frame| format!("frame {frame} would have ")).unwrap_or_default()
}

fn ring(components: &[String]) -> String {
    let names: Vec<_> =
        components.iter().chain(components.first()).map(|name| format!("{name:?}")).collect();
    names.join(" follows ")
}

/// Something that was done, but not quite as asked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Warning {
    /// The handle or component.
    pub on: String,
    /// The frame; the first, if there are several.
    pub frame: u32,
    /// What happened.
    pub kind: WarningKind,
}

impl Warning {
    pub(crate) fn new(on: &str, frame: u32, kind: WarningKind) -> Self {
        Self { on: on.to_owned(), frame, kind }
    }
}

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum WarningKind {
    /// The handle moved as near to its target as it could.
    #[non_exhaustive]
    OutOfReach {
        /// From the target, in scene units.
        distance: f32,
    },
    /// The handle rotated as near as it could. A layered limb cannot take every orientation.
    #[non_exhaustive]
    OutOfTurn {
        /// The angle that is left to the target.
        degrees: f32,
    },
    /// The head stopped at its neck's range.
    #[non_exhaustive]
    NeckRange {
        /// The angle that is left to the target.
        degrees: f32,
    },
    /// A pin now ends sooner, so that the end has time to get to its next place.
    #[non_exhaustive]
    PinShortened {
        /// The last frame that it holds.
        until: u32,
    },
    /// A pin holds until just before a key that is far away, so the end must rush there.
    #[non_exhaustive]
    Hurried {
        /// From the pin to the key, in scene units.
        distance: f32,
        /// The key's frame.
        key: u32,
    },
    /// The edit was to be mirrored, but there is no other side.
    NoOtherSide,
    /// One of the limb's joints has `bone:NAME` keys too. They act after the limb, so its bones are not
    /// where its handles are.
    Overlaid,
    /// The key is on a loop's last frame, where the first pose plays in its place.
    LastKeyReplaced,
    /// A scale would need shear, which a clip cannot hold. Joints are exact; the skin is near.
    Shear,
    /// The body takes a pin out of its limb's reach, so the end is pulled off it.
    #[non_exhaustive]
    PinLost {
        /// The farthest that it gets from the pin, in scene units.
        distance: f32,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at frame {}: ", self.on.escape_debug(), self.frame)?;
        match self.kind {
            WarningKind::OutOfReach { distance } => {
                write!(formatter, "the target is out of reach by {distance:.4}")
            }
            WarningKind::OutOfTurn { degrees } => {
                write!(formatter, "the layers leave it {degrees:.2} degrees from the target")
            }
            WarningKind::NeckRange { degrees } => write!(
                formatter,
                "the head stops at its neck's range, {degrees:.1} degrees short; turn the body too, \
                 or give the head a larger `range` in a rig file"
            ),
            WarningKind::PinShortened { until } => {
                write!(
                    formatter,
                    "the pin now lets go at frame {until}, so that the end eases here"
                )
            }
            WarningKind::Hurried { distance, key } => write!(
                formatter,
                "the end must rush {distance:.4} from the pin to its key at frame {key}; \
                 end the pin sooner, or move that key"
            ),
            WarningKind::NoOtherSide => formatter.write_str("there is no other side to mirror to"),
            WarningKind::Overlaid => formatter.write_str(
                "one of its joints also has bone:NAME keys, which move the bones away from this \
                 handle; use the component's own handles for its joints",
            ),
            WarningKind::LastKeyReplaced => formatter.write_str(
                "this is now the loop's last frame, which shows the first pose; the key plays once \
                 there is a later one",
            ),
            WarningKind::PinLost { distance } => {
                write!(
                    formatter,
                    "the pin goes out of reach, and the end is pulled {distance:.4} off it"
                )
            }
            WarningKind::Shear => formatter.write_str(
                "this scale needs shear, which a clip cannot hold; the joints are exact and the \
                 thickness is the nearest fit",
            ),
        }
    }
}
