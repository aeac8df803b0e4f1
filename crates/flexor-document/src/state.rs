//! The contents of a document at one step of its history.

use std::collections::BTreeSet;
use std::sync::Arc;

use flexor::{Bone, Clip};
use flexor_io::Format;
use flexor_rig::{Edit, RigDescription, Warning};

use crate::clip_names::{self, Replacement};
use crate::history::Replay;
use crate::performance::Performance;
use crate::rigging::{RigFault, RiggedCharacter};
use crate::{Baked, Base, Error, bake, parallel};

/// All that undo restores and that a shot file holds. A clone shares the character and the clips.
#[derive(Clone, Debug)]
pub(crate) struct DocumentState {
    pub(crate) rigged: Arc<RiggedCharacter>,
    /// The chosen clip. Its shot, like every other clip's, is always on the rig of `rigged`.
    pub(crate) performance: Performance,
    pub(crate) others: OtherClips,
    /// Whether an export leaves out the character's own clips.
    pub(crate) only_new: bool,
    /// The nodes whose meshes are not drawn.
    pub(crate) hidden_meshes: BTreeSet<Bone>,
}

/// The clips that are not chosen. They are shared, so that a step of the history copies none of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct OtherClips {
    clips: Arc<[Arc<Performance>]>,
    /// How many of them come before the chosen one.
    before: usize,
}

impl Replay for DocumentState {
    type Change = Arc<[Edit]>;

    fn replay(&mut self, edits: &Arc<[Edit]>) {
        _ = self.performance.apply(&mut edits.iter());
    }
}

impl DocumentState {
    /// A character in its rest pose, with no keys.
    pub(crate) fn new(rigged: RiggedCharacter) -> Self {
        Self {
            performance: Performance::new(&rigged),
            rigged: Arc::new(rigged),
            others: OtherClips::default(),
            only_new: false,
            hidden_meshes: BTreeSet::new(),
        }
    }

    /// Applies all of the edits, or none.
    pub(crate) fn apply(&mut self, edits: &[&Edit]) -> Result<Vec<Warning>, Error> {
        // A shot takes back one failed edit by itself, with no copy of its keys.
        let before = (edits.len() > 1).then(|| self.performance.clone());
        let result = self.performance.apply(&mut edits.iter().copied());
        if let Some(before) = before.filter(|_| result.is_err()) {
            self.performance = before;
        }
        result
    }

    /// Whether a node holds a mesh.
    pub(crate) fn has_mesh(&self, node: Bone) -> bool {
        self.rigged.character().meshes.iter().any(|mesh| mesh.bone == node)
    }

    /// Replaces the rig, and warns of any keys that no longer fit it.
    pub(crate) fn set_rig(
        &mut self,
        description: &RigDescription,
    ) -> Result<Vec<String>, RigFault> {
        self.rigged = Arc::new(self.rigged.with_rig(description)?);
        Ok(self.change_rig()?)
    }

    /// Puts the keys on another motion, and says what of a fitted clip has no counterpart.
    pub(crate) fn set_base(&mut self, base: Base) -> Result<Vec<String>, Error> {
        self.follow_clip(base.clip)?;
        self.performance.set_base(&self.rigged, base)
    }

    /// Goes over to the figure that a base clip moves, unless one is chosen, or has keys or other clips.
    pub(crate) fn follow_clip(&mut self, clip: Option<usize>) -> Result<(), Error> {
        let Some(owner) = self.clip_owner().following(clip)? else { return Ok(()) };
        if self.performance.clip_source.is_some() {
            self.performance.clip_source = Some(Arc::new(owner));
        } else if !self.performance.has_keys() && self.clip_count() == 1 {
            self.rigged = Arc::new(owner);
            self.performance.change_rig(&self.rigged)?;
        }
        Ok(())
    }

    /// Rigs the figure of this name, and warns of any keys that do not fit it.
    pub(crate) fn choose_figure(&mut self, name: &str) -> Result<Vec<String>, Error> {
        let figure = self.rigged.figures.named(name)?;
        let is_change = figure != self.rigged.figure;
        self.rigged = Arc::new(self.rigged.with_chosen_figure(figure)?);
        if is_change { self.change_rig() } else { Ok(Vec::new()) }
    }

    /// Moves every clip to the character's new rig, and warns of any keys that had to be dropped.
    fn change_rig(&mut self) -> Result<Vec<String>, Error> {
        let results = parallel::map(&self.shared_clips(), |clip| {
            let mut changed = Performance::clone(clip);
            let warnings = changed.change_rig(&self.rigged);
            let warnings = warnings.map_err(|error| self.blame(clip, error))?;
            Ok::<_, Error>((changed, warnings))
        });
        let mut clips = Vec::new();
        let mut all_warnings = Vec::new();
        for result in results {
            let (clip, warnings) = result?;
            let start = self.mention(&clip).unwrap_or_default();
            all_warnings.extend(warnings.iter().map(|warning| format!("{start}{warning}")));
            clips.push(Arc::new(clip));
        }
        self.set_clips(clips, self.chosen());
        Ok(all_warnings)
    }

    /// Bakes one of the clips, under the name that it has in an export.
    pub(crate) fn bake(
        &self,
        performance: &Performance,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Baked, Error> {
        let mut baked = bake::bake(&self.rigged, performance, progress)?;
        let own = self.kept_clip_names();
        let new = self.clip_names();
        let settings = &performance.bake;
        let name = clip_names::for_new_clip(&own, &new, &settings.name, settings.replace);
        if let Some(Replacement { removed, mut warning, .. }) =
            Replacement::among(&own, &new, &name)
        {
            if performance.clip_source.is_none() && performance.base.clip == Some(removed) {
                warning +=
                    "; that is the base clip, so a shot on the output starts from the new one";
            }
            baked.warnings.push(warning);
        }
        baked.clip = baked.clip.with_name(name);
        Ok(baked)
    }

    /// The names of the character's own clips, unless an export leaves those out.
    pub(crate) fn kept_clip_names(&self) -> Vec<&str> {
        self.rigged.character().clips.iter().filter(|_| !self.only_new).map(Clip::name).collect()
    }

    /// The character whose clips the base chooses among.
    pub(crate) fn clip_owner(&self) -> &RiggedCharacter {
        self.performance.clip_source.as_ref().unwrap_or(&self.rigged)
    }

    /// The clips that the base chooses among.
    pub(crate) fn base_clips(&self) -> &[Clip] {
        &self.clip_owner().character().clips
    }
}

/// The list of clips.
impl DocumentState {
    pub(crate) fn clip_count(&self) -> usize {
        self.others.clips.len() + 1
    }

    /// Whether the only clip is as it was when the character was opened, apart from its settings.
    pub(crate) fn is_blank(&self) -> bool {
        let Performance { base, clip_source, bake, .. } = &self.performance;
        // A capture opens with its clip as the base.
        let is_capture = self.rigged.asset.format() == Format::Bvh;
        self.clip_count() == 1
            && !self.performance.has_keys()
            && clip_source.is_none()
            && (base.clip.is_none() || (is_capture && *base == Base::clip(0)))
            && bake.name == clip_names::DEFAULT
    }

    /// The index of the chosen clip.
    pub(crate) fn chosen(&self) -> usize {
        self.others.before
    }

    /// Every clip, in order.
    pub(crate) fn clips(&self) -> impl Iterator<Item = &Performance> {
        let (before, after) = self.others.clips.split_at(self.others.before);
        before
            .iter()
            .map(Arc::as_ref)
            .chain([&self.performance])
            .chain(after.iter().map(Arc::as_ref))
    }

    pub(crate) fn clip(&self, index: usize) -> Result<&Performance, Error> {
        self.clips().nth(index).ok_or_else(|| {
            let last = self.clip_count() - 1;
            Error::new(format!("the shot has no clip {index}: its clips are numbers 0 to {last}"))
        })
    }

    pub(crate) fn clip_names(&self) -> Vec<&str> {
        self.clips().map(|clip| clip.bake.name.as_str()).collect()
    }

    /// Every clip, as a list to change and give to [`set_clips`](Self::set_clips).
    pub(crate) fn shared_clips(&self) -> Vec<Arc<Performance>> {
        let mut clips = self.others.clips.to_vec();
        clips.insert(self.chosen(), Arc::new(self.performance.clone()));
        clips
    }

    /// Replaces the list. `chosen` must be an index into it.
    pub(crate) fn set_clips(&mut self, mut clips: Vec<Arc<Performance>>, chosen: usize) {
        self.performance = Arc::unwrap_or_clone(clips.remove(chosen));
        self.others = OtherClips { clips: clips.into(), before: chosen };
    }

    pub(crate) fn choose(&mut self, index: usize) -> Result<(), Error> {
        self.clip(index)?;
        self.set_clips(self.shared_clips(), index);
        Ok(())
    }

    /// Puts a clip with a name of its own at an index, chooses it, and gives that index.
    pub(crate) fn insert(&mut self, index: usize, clip: Performance) -> Result<usize, Error> {
        refuse_empty(&clip.bake.name)?;
        let mut clips = self.shared_clips();
        clips.insert(index, Arc::new(clip));
        self.set_clips(clips, index);
        Ok(index)
    }

    pub(crate) fn remove(&mut self, index: usize) -> Result<(), Error> {
        self.clip(index)?;
        if self.clip_count() == 1 {
            return Err(Error::new("a shot's only clip cannot be deleted"));
        }
        let mut clips = self.shared_clips();
        clips.remove(index);
        let chosen = self.chosen() - usize::from(index < self.chosen());
        let chosen = chosen.min(clips.len() - 1);
        self.set_clips(clips, chosen);
        Ok(())
    }

    pub(crate) fn rename(&mut self, index: usize, name: &str) -> Result<(), Error> {
        if self.clip(index)?.bake.name == name {
            return Ok(());
        }
        if self.clip_count() > 1 {
            refuse_empty(name)?;
        }
        if self.clip_names().contains(&name) {
            return Err(Error::new(format!("the shot already has a clip {name:?}")));
        }
        let mut clips = self.shared_clips();
        name.clone_into(&mut Arc::make_mut(&mut clips[index]).bake.name);
        self.set_clips(clips, self.chosen());
        Ok(())
    }

    /// Says which clip an error is about, if there are several.
    pub(crate) fn blame(&self, clip: &Performance, error: Error) -> Error {
        if self.clip_count() > 1 { error.of_clip(&clip.bake.name) } else { error }
    }

    /// How a warning about a clip starts, if there are several.
    fn mention(&self, clip: &Performance) -> Option<String> {
        (self.clip_count() > 1).then(|| format!("{}: ", clip.bake.name))
    }
}

fn refuse_empty(name: &str) -> Result<(), Error> {
    match name.trim() {
        "" => Err(Error::new("a clip needs a name when the shot has several")),
        _ => Ok(()),
    }
}
