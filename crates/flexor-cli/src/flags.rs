//! The libraries' advice, in terms of this command's flags.

/// Their advice, and what is said here instead.
const ADVICE: [(&str, &str); 11] = [
    ("choose a base clip first", "choose one with --clip"),
    ("apply that file to the clip's character", "give that file with --clip-rig"),
    ("apply that file to the character", "give that file with --rig"),
    ("apply it as edits", "give it with --edits"),
    ("apply it as a rig", "give it with --rig"),
    ("make the bake longer", "make it longer with `--seconds`"),
    ("(a given unit overrides this)", "(--unit overrides this)"),
    ("(a given up axis overrides this)", "(--up overrides this)"),
    ("(given root positions override this)", "(--root-positions overrides this)"),
    ("allow outside files", "pass --allow-outside-files"),
    ("on top of a base clip.", "on top of a clip with `--clip`."),
];

/// The same message, naming the flag that does what it advises.
pub(crate) fn with_flag(message: &str) -> String {
    let reworded = |(theirs, ours): (&str, &str)| {
        message.rsplit_once(theirs).map(|(before, after)| [before, ours, after].concat())
    };
    ADVICE.into_iter().find_map(reworded).unwrap_or_else(|| message.to_owned())
}
