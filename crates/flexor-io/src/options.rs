use std::fmt::{self, Debug, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::file_system::{FileSystem, default_files};

/// How to read a file.
#[derive(Clone)]
pub struct ReadOptions {
    pub(crate) files: Arc<dyn FileSystem>,
    pub(crate) import: ImportSettings,
    pub(crate) outside_files: bool,
    shares: bool,
    progress: Option<Arc<dyn Fn(f32) + Send + Sync>>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            files: default_files(),
            import: ImportSettings::default(),
            outside_files: false,
            shares: false,
            progress: None,
        }
    }
}

impl ReadOptions {
    /// Where paths lead, in place of the disk. What is opened with these options is saved there too.
    #[must_use]
    pub fn with_files(self, files: impl FileSystem + 'static) -> Self {
        Self { files: Arc::new(files), ..self }
    }

    /// Internal: as [`with_files`](Self::with_files), for a file system that is shared already.
    #[doc(hidden)]
    #[must_use]
    pub fn with_shared_files(self, files: Arc<dyn FileSystem>) -> Self {
        Self { files, ..self }
    }

    /// Overrides what a BVH or FBX file declares or suggests.
    #[must_use]
    pub fn with_import(self, import: ImportSettings) -> Self {
        Self { import, ..self }
    }

    /// Internal: what [`with_outside_files`](Self::with_outside_files) has set.
    #[doc(hidden)]
    pub fn allows_outside_files(&self) -> bool {
        self.outside_files
    }

    /// Allows buffers and images from outside the model's folder, and those within it that are
    /// hidden or do not look like a part of the model. Leave it off for a stranger's
    /// file, which could otherwise have any of the user's files copied into an export.
    #[must_use]
    pub fn with_outside_files(self, outside_files: bool) -> Self {
        Self { outside_files, ..self }
    }

    /// Calls `progress` from time to time with the fraction that is done, which ends at 1.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(f32) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(progress)), ..self }
    }

    /// Where paths lead.
    pub fn files(&self) -> &Arc<dyn FileSystem> {
        &self.files
    }

    /// Internal: lets a shot name a character on a network share. It is for a shot that the program
    /// itself wrote, such as a recovery copy.
    #[doc(hidden)]
    #[must_use]
    pub fn with_shares(self) -> Self {
        Self { shares: true, ..self }
    }

    /// Internal: whether [`with_shares`](Self::with_shares) was called.
    #[doc(hidden)]
    pub fn allows_shares(&self) -> bool {
        self.shares
    }

    /// The import settings that were given.
    pub fn import(&self) -> &ImportSettings {
        &self.import
    }

    pub(crate) fn report(&self, fraction: f32) {
        if let Some(progress) = &self.progress {
            progress(fraction.clamp(0.0, 1.0));
        }
    }
}

impl Debug for ReadOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("ReadOptions");
        fields.field("import", &self.import).field("outside_files", &self.outside_files);
        fields.field("files", &self.files).finish_non_exhaustive()
    }
}

/// How a BVH or FBX file's numbers become metres with Y up. A field left out is taken from an FBX
/// file's header, and inferred from a BVH file's figure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ImportSettings {
    /// Metres for each of the file's units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<f64>,
    /// The file's axis that points up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub up: Option<UpAxis>,
    /// What a BVH root's position channels mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_positions: Option<RootPositions>,
}

impl ImportSettings {
    /// Sets [`unit`](Self::unit), in metres.
    #[must_use]
    pub fn with_unit(self, unit: f64) -> Self {
        Self { unit: Some(unit), ..self }
    }

    /// Sets [`up`](Self::up).
    #[must_use]
    pub fn with_up(self, up: UpAxis) -> Self {
        Self { up: Some(up), ..self }
    }

    /// Sets [`root_positions`](Self::root_positions).
    #[must_use]
    pub fn with_root_positions(self, root_positions: RootPositions) -> Self {
        Self { root_positions: Some(root_positions), ..self }
    }

    /// Whether nothing is set.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.unit.map_or(Ok(()), |unit| check_unit(unit).map(drop))
    }
}

pub(crate) const UNITS: [(&str, &str, f64); 6] = [
    ("m", "metres", 1.0),
    ("cm", "centimetres", 0.01),
    ("mm", "millimetres", 0.001),
    ("in", "inches", 0.0254),
    ("dm", "decimetres", 0.1),
    ("ft", "feet", 0.3048),
];

/// Internal: it may change in any release.
///
/// The metres in a unit that is given as `m`, `dm`, `cm`, `mm`, `in`, `ft` or a number of metres.
///
/// # Errors
/// The text is none of those.
#[doc(hidden)]
pub fn parse_unit(text: &str) -> Result<f64> {
    let text = text.trim().to_lowercase().replace("meter", "metre");
    let named = UNITS
        .iter()
        .find(|(short, long, _)| text == *short || (text.len() >= 4 && long.starts_with(&text)));
    let unit = named.map(|unit| unit.2).or_else(|| text.parse().ok());
    check_unit(unit.ok_or_else(|| {
        Error::invalid(format!(
            "`{text}` is no unit: give m, dm, cm, mm, in, ft, or metres as in 0.01"
        ))
    })?)
}

pub(crate) fn unit_name(unit: f64) -> String {
    let named = UNITS.iter().find(|named| named.2 == unit);
    named.map_or_else(|| format!("{unit:.6} m"), |named| named.1.to_owned())
}

fn check_unit(unit: f64) -> Result<f64> {
    if (1e-9..=1e9).contains(&unit) {
        Ok(unit)
    } else {
        Err(Error::invalid(format!("a unit must be from 1e-9 to 1e9 metres, not {unit}")))
    }
}

/// Defines an enum whose values are written as words, and read in any letter case.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(into = "String", try_from = "String")]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $word,)* })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                match text.trim().trim_start_matches('+').to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)*
                    _ => Err(Error::invalid(format!("`{text}` is none of {}", [$($word),*].join(", ")))),
                }
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(text: String) -> Result<Self> {
                text.parse()
            }
        }
    };
}

words! {
    /// The axis of a file that points up.
    UpAxis {
        /// `x`
        X = "x",
        /// `y`
        Y = "y",
        /// `z`
        Z = "z",
        /// `-x`
        NegativeX = "-x",
        /// `-y`
        NegativeY = "-y",
        /// `-z`
        NegativeZ = "-z",
    }
}

words! {
    /// What the position channels of a BVH root mean.
    RootPositions {
        /// `replace`: they are the root's position, and its `OFFSET` is only its rest.
        Replace = "replace",
        /// `add`: they are measured from its `OFFSET`.
        Add = "add",
    }
}
