//! The name of a baked clip, which no other clip of an export has.

use crate::text::same_name;

/// What a clip is called if nobody names it.
pub(crate) const DEFAULT: &str = "flexor";

/// The name for a clip that joins the character's `own`, in a shot whose clips have the names `new`. The
/// default takes a number, unless it is to `replace`.
pub(crate) fn for_new_clip(own: &[&str], new: &[&str], wanted: &str, replace: bool) -> String {
    let is_taken = own.iter().any(|name| same_name(name, wanted));
    if wanted == DEFAULT && !replace && is_taken {
        numbered_names(wanted, &[own, new].concat()).next().unwrap_or_default()
    } else {
        wanted.to_owned()
    }
}

/// `wanted`, with a number if it is taken.
pub(crate) fn free_name(wanted: &str, taken: &[&str]) -> String {
    let numbered = taken.contains(&wanted).then(|| numbered_names(wanted, taken).next());
    numbered.flatten().unwrap_or_else(|| wanted.to_owned())
}

/// `NAME-2`, `NAME-3` and so on, without those that are taken in any letter case.
fn numbered_names(name: &str, taken: &[&str]) -> impl Iterator<Item = String> {
    let numbered = (2_usize..).map(move |number| format!("{name}-{number}"));
    numbered.filter(|name| !taken.iter().any(|other| same_name(other, name)))
}

/// What becomes of the character's own clips that have a new clip's name. Clips are given by index.
pub(crate) struct Replacement {
    /// The last of them, which is the one that the name has meant so far.
    pub(crate) removed: usize,
    /// Any others, which are kept under these names.
    pub(crate) renamed: Vec<(usize, String)>,
    /// The same in words.
    pub(crate) warning: String,
}

impl Replacement {
    /// `name` is one of the `new` names. `None` if none of the `own` clips has it. Clips with no name
    /// never replace one another.
    pub(crate) fn among(own: &[&str], new: &[&str], name: &str) -> Option<Self> {
        let mut namesakes = (0..own.len()).filter(|&index| !name.is_empty() && own[index] == name);
        let removed = namesakes.next_back()?;
        let taken = [own, new].concat();
        let renamed: Vec<_> = namesakes.zip(numbered_names(name, &taken)).collect();
        let mut warning = format!("in the output, the new clip replaces the clip {name:?}");
        for (index, new_name) in &renamed {
            warning += &format!("; clip {index} had that name too, and becomes {new_name:?}");
        }
        Some(Self { removed, renamed, warning })
    }
}

/// The words that programs call a clip by when nobody has named it.
const EMPTY_WORDS: [&str; 34] = [
    "4d",
    "action",
    "all",
    "anim",
    "animation",
    "animations",
    "animstack",
    "armature",
    "armatureaction",
    "base",
    "baselayer",
    "cinema",
    "clip",
    "com",
    "default",
    "empty",
    "flexor",
    "layer",
    "main",
    "mixamo",
    "mixamorig",
    "motion",
    "new",
    "nlatrack",
    "rig",
    "rigaction",
    "root",
    "scene",
    "skeleton",
    "stack",
    "take",
    "unnamed",
    "unreal",
    "untitled",
];

/// Whether a name tells nothing of its clip, as `mixamo.com`, `Take 001` and `Armature|Action.002` do not.
pub(crate) fn says_nothing(name: &str) -> bool {
    let is_empty_word = |word: &str| {
        let stem = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        stem.is_empty() || EMPTY_WORDS.iter().any(|known| stem.eq_ignore_ascii_case(known))
    };
    name.split(|letter: char| !letter.is_alphanumeric()).all(is_empty_word)
}

#[cfg(test)]
mod tests {
    use super::says_nothing;

    #[test]
    fn the_names_that_programs_give_say_nothing() {
        let given = ["", "mixamo.com", "Take 001", "Armature|mixamo.com|Layer0", "animation_0"];
        assert!(given.into_iter().all(says_nothing));
        let chosen = ["Walk", "Armature|Run", "Take Cover", "Rooted", "\u{8d70}\u{308b}"];
        assert!(!chosen.into_iter().any(says_nothing));
    }
}
