//! The name of a baked clip, which no other clip of an export has.

use flexor::Clip;

use crate::text::same_name;

/// What a clip is called if nobody names it.
pub(crate) const DEFAULT: &str = "flexor";

/// The name for a clip that joins `clips`. The default takes a number, unless it is to `replace`.
pub(crate) fn for_new_clip(clips: &[Clip], wanted: &str, replace: bool) -> String {
    let is_taken = clips.iter().any(|clip| same_name(clip.name(), wanted));
    let numbered = (wanted == DEFAULT && !replace && is_taken).then(|| free_names(clips, wanted));
    numbered.and_then(|mut names| names.next()).unwrap_or_else(|| wanted.to_owned())
}

/// `NAME-2`, `NAME-3` and so on, without those that a clip has in any letter case.
fn free_names(clips: &[Clip], name: &str) -> impl Iterator<Item = String> {
    let numbered = (2_usize..).map(move |number| format!("{name}-{number}"));
    numbered.filter(|name| !clips.iter().any(|clip| same_name(clip.name(), name)))
}

/// What becomes of the clips that have a new clip's name. Clips are given by index.
pub(crate) struct Replacement {
    /// The last of them, which is the one that the name has meant so far.
    pub(crate) removed: usize,
    /// Any others, which are kept under these names.
    pub(crate) renamed: Vec<(usize, String)>,
    /// The same in words.
    pub(crate) warning: String,
}

impl Replacement {
    /// `None` if no clip has the name. Clips with no name never replace one another.
    pub(crate) fn among(clips: &[Clip], name: &str) -> Option<Self> {
        let has_name = |&index: &usize| !name.is_empty() && clips[index].name() == name;
        let mut namesakes = (0..clips.len()).filter(has_name);
        let removed = namesakes.next_back()?;
        let renamed: Vec<_> = namesakes.zip(free_names(clips, name)).collect();
        let mut warning = format!("in the output, the new clip replaces the clip {name:?}");
        for (index, new_name) in &renamed {
            warning += &format!("; clip {index} had that name too, and becomes {new_name:?}");
        }
        Some(Self { removed, renamed, warning })
    }
}
