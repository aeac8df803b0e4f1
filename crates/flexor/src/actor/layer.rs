//! Clips that play on top of an actor's own, on all of it or a part.

use crate::anatomy::{Anatomy, BodyPart, Role};
use crate::ik::body_hierarchy;
use crate::pack::{Animation, Pack};
use crate::player::find_clip;
use crate::{Bone, BoneMask, Error, Skeleton};

/// Which bones a layer moves, and whether it replaces their pose or adds to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    region: Region,
    /// What an additive layer's clips are measured from.
    reference: Option<Reference<String>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Region {
    WholeBody,
    UpperBody,
    Parts(Vec<BodyPart>),
    Mask(BoneMask),
}

/// `T` names a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reference<T> {
    OwnStart,
    StartOf(T),
}

impl Reference<usize> {
    /// The clip from whose first pose `own` is measured.
    pub(super) fn animation<'a>(self, pack: &'a Pack, own: &'a Animation) -> &'a Animation {
        match self {
            Self::OwnStart => own,
            Self::StartOf(index) => &pack.animations()[index],
        }
    }
}

impl Layer {
    /// Every bone. Unless it is additive, its root motion takes over too.
    pub fn whole_body() -> Self {
        Self { region: Region::WholeBody, reference: None }
    }

    /// The spine and all that it carries, but for any legs. The layer comes in by degrees up the
    /// spine.
    pub fn upper_body() -> Self {
        Self { region: Region::UpperBody, reference: None }
    }

    /// These parts of the anatomy, and all that they carry.
    pub fn parts(parts: impl IntoIterator<Item = BodyPart>) -> Self {
        Self { region: Region::Parts(parts.into_iter().collect()), reference: None }
    }

    /// Each bone by its weight in a mask.
    pub fn masked(mask: BoneMask) -> Self {
        Self { region: Region::Mask(mask), reference: None }
    }

    /// Adds how each clip differs from its own first pose, as for a flinch or a breath.
    #[must_use]
    pub fn additive(self) -> Self {
        Self { reference: Some(Reference::OwnStart), ..self }
    }

    /// Adds how each clip differs from the first pose of this one, as for aiming up or down.
    #[must_use]
    pub fn additive_from(self, clip: &str) -> Self {
        Self { reference: Some(Reference::StartOf(clip.to_owned())), ..self }
    }
}

/// A layer with its bones and its reference clip found.
#[derive(Clone, Debug)]
pub(super) struct BoundLayer {
    pub(super) name: String,
    pub(super) mask: BoneMask,
    pub(super) reference: Option<Reference<usize>>,
    /// Whether it replaces the whole pose, and so the root motion and the ground contacts too.
    pub(super) takes_over: bool,
}

impl BoundLayer {
    pub(super) fn new(pack: &Pack, name: &str, layer: Layer) -> Result<Self, Error> {
        let invalid = |problem: String| Error::invalid(format!("layer `{name}`"), problem);
        let skeleton = pack.skeleton();
        let anatomy = pack.anatomy();
        let body = body_hierarchy(skeleton, anatomy)?;
        let takes_over = layer.region == Region::WholeBody && layer.reference.is_none();
        let mask = match layer.region {
            Region::WholeBody => BoneMask::all(skeleton),
            Region::Mask(mask) if mask.skeleton().has_bones_of(skeleton) => mask,
            Region::Mask(_) => return Err(invalid("has a mask of another skeleton".to_owned())),
            Region::UpperBody => {
                let spine: Vec<Bone> =
                    anatomy.trunk().filter(|&bone| Some(bone) != anatomy.hips).collect();
                if spine.is_empty() {
                    return Err(invalid("is for the upper body, but there is no spine".to_owned()));
                }
                let rising = (1..).map(|count| count as f32 / spine.len() as f32);
                let legs = anatomy.limbs_of(Role::Leg).filter_map(|leg| top_of(anatomy, leg.part));
                let tops = spine.iter().copied().zip(rising).chain(legs.map(|top| (top, 0.0)));
                mask_of(skeleton, &body, tops)?
            }
            Region::Parts(parts) => {
                let top = |&part: &BodyPart| {
                    let missing = || invalid(format!("is for `{part}`, which the anatomy lacks"));
                    Ok((top_of(anatomy, part).ok_or_else(missing)?, 1.0))
                };
                mask_of(skeleton, &body, parts.iter().map(top).collect::<Result<Vec<_>, Error>>()?)?
            }
        };
        let reference = match layer.reference {
            Some(Reference::StartOf(clip)) => Some(Reference::StartOf(find_clip(pack, &clip)?)),
            Some(Reference::OwnStart) => Some(Reference::OwnStart),
            None => None,
        };
        Ok(Self { name: name.to_owned(), mask, reference, takes_over })
    }
}

/// The bone that carries the rest of a part.
fn top_of(anatomy: &Anatomy, part: BodyPart) -> Option<Bone> {
    let of_limb = anatomy.limb(part).and_then(|limb| limb.blade.or(limb.bones().next()));
    let of_chain = anatomy.chain(part).and_then(|chain| chain.bones.first().copied());
    of_limb.or(of_chain).or(match part.role {
        Role::Head => anatomy.head,
        Role::Hips => anatomy.hips,
        _ => None,
    })
}

/// Gives each top bone's weight to all that it carries in `body`. A later one wins.
fn mask_of(
    skeleton: &Skeleton,
    body: &Skeleton,
    tops: impl IntoIterator<Item = (Bone, f32)>,
) -> Result<BoneMask, Error> {
    let mut mask = BoneMask::none(skeleton);
    for (top, weight) in tops {
        for &bone in body.subtree(top) {
            mask = mask.with_bone(bone, weight)?;
        }
    }
    Ok(mask)
}
