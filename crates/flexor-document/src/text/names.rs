use flexor_rig::nearest_name;

/// Whether two names differ in letter case at most.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The keyword that was meant, whatever its case and whether it has `-`, `_` or spaces.
pub(super) fn keyword(typed: &str, keywords: &[&'static str]) -> Option<&'static str> {
    let plain = |word: &str| word.trim().to_lowercase().replace(['-', '_', ' '], "");
    let exact = keywords.iter().find(|word| **word == typed);
    exact.or_else(|| keywords.iter().find(|word| plain(word) == plain(typed))).copied()
}

/// "; did you mean …?" with the nearest of the names, or nothing if there are none.
pub(crate) fn did_you_mean<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    let part = typed.to_lowercase();
    let longer = names.iter().filter(|name| part.len() > 2 && name.to_lowercase().contains(&part));
    let nearest = nearest_name(typed, longer).or_else(|| nearest_name(typed, &names));
    nearest.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default()
}
