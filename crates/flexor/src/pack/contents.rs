//! A pack in memory: its parts, and how they are added.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::checks::{check_anatomy, check_animation, check_rest, check_spring_cost};
use super::{Animation, Event};
use crate::anatomy::Anatomy;
use crate::constraint::{Constraint, Constraints};
use crate::ragdoll::{Profile, RagdollDescription};
use crate::spring::{SpringDescription, Springs};
use crate::{Bone, Clip, Error, PackedClip, Skeleton, Skin};

/// An error lists at most this many of the clips that there are.
const MOST_LISTED: usize = 40;

/// One character's skeleton, anatomy, skins, physics and clips. Clones share their data.
///
/// Every part has been checked against the skeleton.
#[derive(Clone, Debug)]
pub struct Pack(Arc<Contents>);

#[derive(Clone, Debug)]
struct Contents {
    skeleton: Skeleton,
    anatomy: Anatomy,
    skins: Vec<Skin>,
    morphs: Vec<Morph>,
    springs: Option<Springs>,
    constraints: Option<Constraints>,
    ragdoll: Option<Profile>,
    animations: Vec<Animation>,
    /// Indices into `animations`.
    by_name: BTreeMap<String, usize>,
}

/// One morph target of one mesh. The pack has its weight, and the game has its shape.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Morph {
    /// What clips call it. The morphs of several meshes may share a name.
    pub name: String,
    /// The node that holds the mesh.
    pub bone: Bone,
    /// Its index among that mesh's morph targets.
    pub target: usize,
    /// Its weight at rest.
    pub weight: f32,
}

impl Morph {
    /// A morph that rests at 0.
    pub fn new(name: impl Into<String>, bone: impl Into<Bone>, target: usize) -> Self {
        Self { name: name.into(), bone: bone.into(), target, weight: 0.0 }
    }

    /// Sets [`weight`](Self::weight).
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }
}

/// Building.
impl Pack {
    /// A body with no skin, physics or clips yet.
    ///
    /// # Errors
    /// The anatomy names a bone that the skeleton lacks, has a number that is not finite, or has
    /// riders that make a cycle.
    pub fn new(skeleton: Skeleton, anatomy: Anatomy) -> Result<Self, Error> {
        check_rest(&skeleton)?;
        check_anatomy(&skeleton, &anatomy)?;
        Ok(Self(Arc::new(Contents {
            skeleton,
            anatomy,
            skins: Vec::new(),
            morphs: Vec::new(),
            springs: None,
            constraints: None,
            ragdoll: None,
            animations: Vec::new(),
            by_name: BTreeMap::new(),
        })))
    }

    /// Adds one to the end of the [`skins`](Self::skins).
    ///
    /// # Errors
    /// It has a joint that the skeleton lacks.
    pub fn with_skin(mut self, skin: Skin) -> Result<Self, Error> {
        for &joint in skin.joints() {
            self.skeleton().check(joint, "a joint of the skin")?;
        }
        self.contents_mut().skins.push(skin);
        Ok(self)
    }

    /// Adds one to the end of the [`morphs`](Self::morphs).
    ///
    /// # Errors
    /// Its bone is out of range, or its weight is not finite.
    pub fn with_morph(mut self, morph: Morph) -> Result<Self, Error> {
        let what = format!("morph `{}`", morph.name);
        self.skeleton().check(morph.bone, &format!("the node of {what}"))?;
        if !morph.weight.is_finite() || u32::try_from(morph.target).is_err() {
            return Err(Error::invalid(what, "has a weight or a target that is out of range"));
        }
        self.contents_mut().morphs.push(morph);
        Ok(self)
    }

    /// Sets the [`springs`](Self::springs). If no bone swings, it has none.
    ///
    /// # Errors
    /// As [`Springs::new`], or they take over 1,024 steps a frame, or have over a million pairs of a
    /// chain and a collider.
    pub fn with_springs(mut self, description: SpringDescription) -> Result<Self, Error> {
        check_spring_cost(self.skeleton(), &description)?;
        let springs = Springs::new(self.skeleton(), description)?;
        self.contents_mut().springs = (!springs.description().is_empty()).then_some(springs);
        Ok(self)
    }

    /// Sets the [`constraints`](Self::constraints).
    ///
    /// # Errors
    /// As [`Constraints::new`].
    pub fn with_constraints(mut self, constraints: &[Constraint]) -> Result<Self, Error> {
        let checked = Constraints::new(self.skeleton(), constraints)?;
        self.contents_mut().constraints = (!constraints.is_empty()).then_some(checked);
        Ok(self)
    }

    /// Sets the [`ragdoll`](Self::ragdoll).
    ///
    /// # Errors
    /// As [`Profile::new`].
    pub fn with_ragdoll(mut self, description: RagdollDescription) -> Result<Self, Error> {
        self.contents_mut().ragdoll = Some(Profile::new(self.skeleton(), description)?);
        Ok(self)
    }

    /// Adds an animation, in place of any that has its name.
    ///
    /// # Errors
    /// Its clip was packed for another skeleton, or it has a contact, an event or a morph curve that
    /// is out of range. The error names the clip.
    pub fn with_animation(mut self, animation: Animation) -> Result<Self, Error> {
        animation.clip().check_skeleton(self.skeleton())?;
        check_animation(&animation, self.anatomy().limbs.len(), self.morphs().len())?;
        let Contents { animations, by_name, .. } = self.contents_mut();
        let index = *by_name.entry(animation.name().to_owned()).or_insert(animations.len());
        match animations.get_mut(index) {
            Some(replaced) => *replaced = animation,
            None => animations.push(animation),
        }
        Ok(self)
    }

    /// Packs a clip to 1 mm, and adds it as it is: playing once, with any travel left in its poses.
    /// Each of its named curves animates the morphs of that name.
    ///
    /// # Errors
    /// It moves a bone that the skeleton lacks. The error names the clip.
    pub fn with_clip(self, clip: &Clip) -> Result<Self, Error> {
        let what = format!("a bone that clip `{}` moves", clip.name());
        for track in clip.tracks() {
            self.skeleton().check(track.bone, &what)?;
        }
        let mut animation = Animation::new(PackedClip::new(clip, self.skeleton())?);
        for (index, morph) in self.morphs().iter().enumerate() {
            if let Some(curve) = clip.named_curves().get(&morph.name) {
                animation = animation.with_morph_curve(index, curve.clone());
            }
        }
        self.with_animation(animation)
    }

    /// Adds an event to the clip of this name.
    ///
    /// # Errors
    /// There is no such clip, or the event is outside it.
    pub fn with_event(self, clip: &str, event: Event) -> Result<Self, Error> {
        let animation = self.animation(clip)?.clone().with_event(event);
        self.with_animation(animation)
    }

    fn contents_mut(&mut self) -> &mut Contents {
        Arc::make_mut(&mut self.0)
    }
}

/// Its parts.
impl Pack {
    /// The bones.
    pub fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }

    /// What the body is made of.
    pub fn anatomy(&self) -> &Anatomy {
        &self.0.anatomy
    }

    /// The joints and inverse binds of each skin.
    pub fn skins(&self) -> &[Skin] {
        &self.0.skins
    }

    /// The morph targets that clips can animate.
    pub fn morphs(&self) -> &[Morph] {
        &self.0.morphs
    }

    /// The spring bones, if it has any.
    pub fn springs(&self) -> Option<&Springs> {
        self.0.springs.as_ref()
    }

    /// The bones that follow others, if it has any.
    pub fn constraints(&self) -> Option<&Constraints> {
        self.0.constraints.as_ref()
    }

    /// The ragdoll, if it has one.
    pub fn ragdoll(&self) -> Option<&Profile> {
        self.0.ragdoll.as_ref()
    }

    /// The clips, in the order that they were added. No two have the same name.
    pub fn animations(&self) -> &[Animation] {
        &self.0.animations
    }

    /// The index of the animation that has this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.by_name.get(name).copied()
    }

    /// The animation that has this name.
    ///
    /// # Errors
    /// There is none. The error lists the names that there are.
    pub fn animation(&self, name: &str) -> Result<&Animation, Error> {
        self.find(name).map(|index| &self.animations()[index]).ok_or_else(|| {
            let listed = self.animations().iter().take(MOST_LISTED);
            let names: Vec<String> = listed.map(|one| format!("`{}`", one.name())).collect();
            let others = match self.animations().len() {
                0 => "no clips".to_owned(),
                count if count > MOST_LISTED => format!("{} and more", names.join(", ")),
                _ => names.join(", "),
            };
            Error::invalid(
                format!("clip `{name}`"),
                format!("is not in the pack, which has {others}"),
            )
        })
    }
}
