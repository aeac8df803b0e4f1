//! Which of a face's settings a name means, and which setting is its mirror image.

use crate::{Expression, Face, Side};

/// The ways in which a setting's name says its side, left first. The single letters only end a name.
const SIDE_WORDS: [[&str; 2]; 3] = [["Left", "Right"], ["left", "right"], ["LEFT", "RIGHT"]];
const SIDE_LETTERS: [[&str; 2]; 2] = [["L", "R"], ["l", "r"]];

/// The settings that a name means. Failing an exact match, it is the expression that is spelled
/// nearly so, or else every such morph, on whichever node.
pub(crate) fn settings_named<'a>(face: &'a Face, name: &str) -> Vec<&'a str> {
    let expressions = || face.expressions.iter().map(|expression| &*expression.name);
    let morphs = face.morphs.iter().map(|morph| &*morph.name);
    if let Some(exact) = expressions().chain(morphs).find(|&setting| setting == name) {
        return vec![exact];
    }
    let wanted = plain_spelling(name);
    let is_alike = |setting: &&str| plain_spelling(setting) == wanted;
    match expressions().find(is_alike) {
        Some(expression) => vec![expression],
        None => face.settings().into_iter().map(|(setting, _)| setting).filter(is_alike).collect(),
    }
}

/// A name without its node, the deformer that Maya puts before it, letter case or separators. The
/// names of VRM 0.x become those of 1.0.
fn plain_spelling(name: &str) -> String {
    // A morph with no name of its own goes by its node and its number.
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let own = name.rsplit_once('/').map(|(_, own)| own).filter(|own| !is_number(own));
    let own = own.unwrap_or(name).to_lowercase();
    let own = match own.split_once('.') {
        Some((deformer, shape)) if deformer.contains("blendshape") => shape,
        _ => &own,
    };
    Expression::preset(own).unwrap_or(own).to_lowercase().replace([' ', '_', '.'], "")
}

/// A setting's side and its like on the other side, if the face has one: `blinkLeft` and
/// `blinkRight`, or `smile.L` and `smile.R`.
pub(crate) fn other_side(settings: &[(&str, f32)], name: &str) -> Option<(Side, String)> {
    [(Side::Left, 0, 1), (Side::Right, 1, 0)].into_iter().find_map(|(side, own, other)| {
        let by_word = SIDE_WORDS.iter().map(|words| name.replace(words[own], words[other]));
        let by_letter = SIDE_LETTERS.iter().filter_map(|letters| {
            let stem = name.strip_suffix(letters[own])?;
            let is_apart = letters[own] == "L" || stem.ends_with([' ', '_', '.', '-']);
            is_apart.then(|| format!("{stem}{}", letters[other]))
        });
        let exists = |mirrored: &String| {
            mirrored != name && settings.iter().any(|(setting, _)| setting == mirrored)
        };
        Some((side, by_word.chain(by_letter).find(exists)?))
    })
}
