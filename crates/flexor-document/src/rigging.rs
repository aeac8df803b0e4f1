//! A character together with its rig, before it has any keys.

use std::sync::Arc;

use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Character, FoundRig, Rig, RigDescription, RigError, find_rig};

use crate::Error;
use crate::origin::Origin;

/// A character with its rig: the one that a document animates, or one that lends it clips.
#[derive(Clone, Debug)]
pub(crate) struct RiggedCharacter {
    /// The file as it was read.
    pub(crate) asset: Asset,
    pub(crate) origin: Origin,
    /// The rig that was found, before any correction.
    pub(crate) found: Arc<FoundRig>,
    /// What was amiss in reading the file, in building the rig that was found, and in putting a saved
    /// shot on it.
    pub(crate) warnings: Vec<String>,
    pub(crate) rig: Rig,
    /// The asset's character in the rig's rest pose, if the rig changes that.
    pub(crate) reposed: Option<Arc<Character>>,
}

impl RiggedCharacter {
    /// Reads a character, and finds its rig.
    pub(crate) fn open(origin: Origin, options: &ReadOptions) -> Result<Self, Error> {
        Self::new(origin.load(options)?, origin)
    }

    /// Finds a character's rig. A component that cannot be built is left out with a warning, so that
    /// the character still opens and a rig file can put it right.
    pub(crate) fn new(asset: Asset, origin: Origin) -> Result<Self, Error> {
        let mut found = find_rig(asset.character());
        let mut warnings = asset.warnings().to_vec();
        loop {
            let description = &mut found.description;
            let fault = match build_rig(&asset, description) {
                Ok((rig, reposed)) => {
                    let found = Arc::new(found);
                    return Ok(Self { asset, origin, found, warnings, rig, reposed });
                }
                Err(fault) => fault,
            };
            if *description == RigDescription::default() {
                return Err(fault.error.in_file(origin.path()));
            }
            warnings.push(format!("left out of the rig that was found: {}", fault.error.cause()));
            let removed = fault.component().and_then(|name| description.components.remove(name));
            if removed.is_none() {
                *description = RigDescription::default();
            }
        }
    }

    /// The same character with another rig.
    pub(crate) fn with_rig(&self, description: &RigDescription) -> Result<Self, RigFault> {
        if description.rest == self.rig.description().rest {
            return Ok(Self { rig: Rig::new(self.character(), description)?, ..self.clone() });
        }
        let (rig, reposed) = build_rig(&self.asset, description)?;
        Ok(Self { rig, reposed, ..self.clone() })
    }

    /// The character, in the rig's rest pose.
    pub(crate) fn character(&self) -> &Character {
        self.reposed.as_deref().unwrap_or(self.asset.character())
    }
}

/// The rig, and the character in its rest pose if that is not the file's.
fn build_rig(
    asset: &Asset,
    description: &RigDescription,
) -> Result<(Rig, Option<Arc<Character>>), RigFault> {
    if description.rest.is_empty() {
        return Ok((Rig::new(asset.character(), description)?, None));
    }
    let in_rest = |error| RigFault { error: Error::new(error), keys: vec!["rest".to_owned()] };
    let reposed = asset.character().with_rest_changes(&description.rest).map_err(in_rest)?;
    Ok((Rig::new(&reposed, description)?, Some(Arc::new(reposed))))
}

/// Why a description makes no rig.
#[derive(Debug)]
pub(crate) struct RigFault {
    pub(crate) error: Error,
    /// The keys that lead to the field at fault in a rig file, such as `components`, `arm.L`, `bones`.
    pub(crate) keys: Vec<String>,
}

impl RigFault {
    /// The component at fault, if it is one.
    fn component(&self) -> Option<&str> {
        self.keys.get(1).map(String::as_str)
    }
}

impl From<RigError> for RigFault {
    fn from(error: RigError) -> Self {
        let section = error.component.iter().flat_map(|name| ["components", name]);
        let keys = section.chain([error.field]).map(str::to_owned).collect();
        Self { error: Error::new(error), keys }
    }
}

impl From<Error> for RigFault {
    fn from(error: Error) -> Self {
        Self { error, keys: Vec::new() }
    }
}
