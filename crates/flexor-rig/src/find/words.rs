//! Splits a bone's name into words, however its maker joined them.

use std::collections::BTreeSet;

/// Japanese names, as MMD has them. A longer term comes before any that it contains.
const JAPANESE: &[(&str, &str)] = &[
    ("左", "left"),
    ("右", "right"),
    ("全ての親", "root"),
    ("捩", "twist"),
    ("手首", "wrist"),
    ("足首", "ankle"),
    ("つま先", "toe"),
    ("足先", "toe"),
    ("親指", "thumb"),
    ("人差指", "index"),
    ("人指", "index"),
    ("中指", "middle finger"),
    ("薬指", "ring"),
    ("小指", "little"),
    ("上半身", "spine"),
    ("ひじ", "elbow"),
    ("肘", "elbow"),
    ("ひざ", "knee"),
    ("膝", "knee"),
    ("肩", "shoulder"),
    ("腕", "arm"),
    ("足", "leg"),
    ("首", "neck"),
    ("頭", "head"),
    ("尻尾", "tail"),
    ("しっぽ", "tail"),
    ("髪", "hair"),
    ("袖", "sleeve"),
    ("スカート", "skirt"),
    ("ＩＫ", "ik"),
    ("先", "end"),
];

/// Short for a quadruped's legs. `lf` may also mean only left, so `rf` means only right.
const CORNERS: &[(&str, [&str; 2])] = &[
    ("fl", ["front", "left"]),
    ("fr", ["front", "right"]),
    ("bl", ["back", "left"]),
    ("br", ["back", "right"]),
    ("hl", ["back", "left"]),
    ("hr", ["back", "right"]),
    ("lb", ["back", "left"]),
    ("rb", ["back", "right"]),
];

/// The words of a name in lower case, without its namespace. Words that were run together, as in
/// `lowerarm` or `lhand`, come apart if all of them are in `vocabulary`.
pub(super) fn words(name: &str, vocabulary: &BTreeSet<&str>) -> Vec<String> {
    let mut name = name.rsplit([':', '|']).next().unwrap_or(name).to_owned();
    if !name.is_ascii() {
        for (term, english) in JAPANESE {
            name = name.replace(term, &format!(" {english} "));
        }
    }
    let mut words = Vec::new();
    for token in tokens(&name) {
        if let Some((_, spelt_out)) = CORNERS.iter().find(|corner| corner.0 == token) {
            words.extend(spelt_out.map(str::to_owned));
            continue;
        }
        match compound(&token, vocabulary, 4) {
            Some(parts) => words.extend(parts.into_iter().map(str::to_owned)),
            None => words.push(token),
        }
    }
    words
}

/// Breaks at punctuation, around numbers, and at capitals: `LHipJoint2` is l, hip, joint, 2.
fn tokens(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        let starts_word = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        let capital = letter.is_uppercase() && (before.is_lowercase() || starts_word);
        if capital || letter.is_numeric() != before.is_numeric() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn compound<'a>(token: &'a str, vocabulary: &BTreeSet<&str>, most: usize) -> Option<Vec<&'a str>> {
    const LONGEST_WORD: usize = 12;
    if vocabulary.contains(token) {
        return Some(vec![token]);
    }
    let cuts = (1..token.len().min(LONGEST_WORD + 1)).rev().filter(|_| most > 1);
    cuts.filter_map(|cut| token.split_at_checked(cut)).find_map(|(first, rest)| {
        let rest = vocabulary.contains(first).then(|| compound(rest, vocabulary, most - 1))??;
        Some([vec![first], rest].concat())
    })
}
