//! The bake of all of a shot's clips.

use std::path::Path;

use flexor_io::Export;

use crate::export::NewClip;
use crate::performance::Performance;
use crate::state::DocumentState;
use crate::{Baked, Error, parallel};

/// What [`Document::bake_all`](crate::Document::bake_all) gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BakedSet {
    /// Each clip that was baked, in the shot's order. There is at least one.
    pub clips: Vec<Baked>,
    /// Why each of the others could not be. An error names its clip.
    pub failures: Vec<Error>,
    /// What each of `clips` was baked from, so that an export does not depend on later edits.
    performances: Vec<Performance>,
    /// The index in `clips` of the chosen clip, or 0 if that failed.
    chosen: usize,
}

impl BakedSet {
    /// `name_file` completes an error.
    pub(crate) fn of(
        state: &DocumentState,
        name_file: &dyn Fn(Error) -> Error,
        progress: &(dyn Fn(f32) + Sync),
    ) -> Result<Self, Error> {
        let performances: Vec<_> = state.clips().collect();
        let results = match performances[..] {
            [only] => vec![state.bake(only, &mut |done| progress(done))],
            _ => parallel::map_with_progress(&performances, progress, |performance| {
                state.bake(performance, &mut |_| {})
            }),
        };
        let mut set =
            Self { clips: Vec::new(), failures: Vec::new(), performances: Vec::new(), chosen: 0 };
        for (index, (performance, result)) in performances.into_iter().zip(results).enumerate() {
            match result {
                Ok(baked) => {
                    if index == state.chosen() {
                        set.chosen = set.clips.len();
                    }
                    set.clips.push(baked);
                    set.performances.push(performance.clone());
                }
                Err(error) => set.failures.push(name_file(state.blame(performance, error))),
            }
        }
        if set.clips.is_empty() { Err(set.failures.swap_remove(0)) } else { Ok(set) }
    }

    /// The failures, and then every clip's warnings. In a shot of several, each starts with its clip.
    pub fn warnings(&self) -> Vec<String> {
        let is_alone = self.clips.len() == 1 && self.failures.is_empty();
        let mut all: Vec<_> =
            self.failures.iter().map(|error| format!("left out: {error}")).collect();
        for baked in &self.clips {
            let start = if is_alone { String::new() } else { format!("{}: ", baked.clip.name()) };
            all.extend(baked.warnings.iter().map(|warning| format!("{start}{warning}")));
        }
        all
    }

    /// Internal: the name that the shot has for one of the [`clips`](Self::clips).
    #[doc(hidden)]
    pub fn name_in_shot(&self, index: usize) -> &str {
        &self.performances[index].bake.name
    }

    pub(crate) fn new_clips(&self) -> Vec<NewClip<'_>> {
        self.performances.iter().zip(self.clips.iter().map(|baked| &baked.clip)).collect()
    }

    /// The clips that a file of this name holds, and a warning if that is not all of them.
    pub(crate) fn new_clips_for(&self, path: &Path) -> (Vec<NewClip<'_>>, Option<String>) {
        let all = self.new_clips();
        match all.get(self.chosen) {
            Some(&(performance, clip)) if all.len() > 1 && Export::holds_one_clip(path) => {
                let warning = format!(
                    "BVH holds one clip, so it has {:?} and none of the shot's other {}; \
                     choose another clip to write that one",
                    clip.name(),
                    all.len() - 1
                );
                (vec![(performance, clip)], Some(warning))
            }
            _ => (all, None),
        }
    }
}
