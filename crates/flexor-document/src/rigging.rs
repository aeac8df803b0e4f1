//! A character together with its rig, before it has any keys.

use std::sync::Arc;

use flexor::Clip;
use flexor_io::{Asset, ReadOptions};
use flexor_rig::{Character, FoundRig, Rig, RigDescription, RigError, Role};

use crate::Error;
use crate::figures::Figures;
use crate::origin::Origin;

/// A character with its rig: the one that a document animates, or one that lends it clips.
#[derive(Clone, Debug)]
pub(crate) struct RiggedCharacter {
    /// The file as it was read.
    pub(crate) asset: Asset,
    pub(crate) origin: Origin,
    pub(crate) figures: Arc<Figures>,
    /// Which of them is rigged.
    pub(crate) figure: usize,
    /// Whether that one was asked for, and so no longer follows the clip.
    pub(crate) figure_is_chosen: bool,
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

    /// Finds a character's figures, and rigs the likeliest.
    pub(crate) fn new(asset: Asset, origin: Origin) -> Result<Self, Error> {
        let figures = Arc::new(Figures::find(asset.character()));
        Self::of_figure(asset, origin, figures, 0)
    }

    /// Builds the rig that was found for a figure. A component that cannot be built is left out with a
    /// warning, so that the character still opens and a rig file can put it right.
    fn of_figure(
        asset: Asset,
        origin: Origin,
        figures: Arc<Figures>,
        figure: usize,
    ) -> Result<Self, Error> {
        let mut found = figures.found(figure).clone();
        let mut warnings = asset.warnings().to_vec();
        loop {
            let description = &mut found.description;
            let fault = match build_rig(&asset, description) {
                Ok((rig, reposed)) => {
                    let found = Arc::new(found);
                    return Ok(Self {
                        asset,
                        origin,
                        figures,
                        figure,
                        figure_is_chosen: false,
                        found,
                        warnings,
                        rig,
                        reposed,
                    });
                }
                Err(fault) => fault,
            };
            if *description == RigDescription::default() {
                return Err(fault.error.in_file(origin.path()));
            }
            warnings.push(format!("left out of the rig that was found: {}", fault.error.cause()));
            let removed = fault.component().and_then(|name| description.components.remove(name));
            if removed.is_none() {
                // With no one component at fault, the extras go before the body does.
                let count = description.components.len();
                description.components.retain(|_, fields| fields.role != Some(Role::Other));
                if description.components.len() == count {
                    *description = RigDescription::default();
                }
            }
        }
    }

    /// The same character with another figure rigged, as that was found.
    pub(crate) fn with_figure(&self, figure: usize) -> Result<Self, Error> {
        if figure == self.figure {
            return Ok(self.clone());
        }
        Self::of_figure(self.asset.clone(), self.origin.clone(), self.figures.clone(), figure)
    }

    /// As [`with_figure`](Self::with_figure), and no clip then changes the figure.
    pub(crate) fn with_chosen_figure(&self, figure: usize) -> Result<Self, Error> {
        Ok(Self { figure_is_chosen: true, ..self.with_figure(figure)? })
    }

    /// Whether the figure is left for a clip to decide. Correcting a rig settles on its figure.
    fn follows_clips(&self) -> bool {
        self.figures.count() > 1
            && !self.figure_is_chosen
            && *self.rig.description() == self.found.description
    }

    /// The character with the figure rigged that one of its clips moves, if that is a change.
    pub(crate) fn following(&self, clip: Option<usize>) -> Result<Option<Self>, Error> {
        let clip = clip.and_then(|index| self.character().clips.get(index));
        let figure =
            clip.filter(|_| self.follows_clips()).and_then(|clip| self.figures.of_clip(clip));
        figure
            .filter(|&other| other != self.figure)
            .map(|other| self.with_figure(other))
            .transpose()
    }

    /// The clip that is taken when none is named.
    pub(crate) fn default_clip(&self) -> Option<usize> {
        let figure = (!self.follows_clips()).then_some(self.figure);
        self.figures.default_clip(&self.character().clips, figure)
    }

    /// The rigs of the other figures that one of its clips moves.
    pub(crate) fn others_moved_by(&self, clip: &Clip) -> Vec<Rig> {
        if self.figures.count() == 1 {
            return Vec::new();
        }
        let counts = self.figures.moved_by(clip).into_iter().enumerate();
        let others = counts.filter(|&(figure, count)| figure != self.figure && count > 0);
        others.filter_map(|(figure, _)| Some(self.with_figure(figure).ok()?.rig)).collect()
    }

    /// The figure's name, if the file has others.
    pub(crate) fn figure_among_several(&self) -> Option<&str> {
        (self.figures.count() > 1).then(|| self.figures.name(self.figure))
    }

    /// The same character with another rig.
    pub(crate) fn with_rig(&self, description: &RigDescription) -> Result<Self, RigFault> {
        if description.rest == self.rig.description().rest {
            return Ok(Self { rig: Rig::new(self.character(), description)?, ..self.clone() });
        }
        let (rig, reposed) = build_rig(&self.asset, description)?;
        Ok(Self { rig, reposed, ..self.clone() })
    }

    /// The same character with only what it takes to lend its clips, since a shot may have hundreds.
    pub(crate) fn into_lender(self) -> Self {
        Self { asset: self.asset.motion_and_shape(), ..self }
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
