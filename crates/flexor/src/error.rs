/// Why something could not be built. Nothing that runs every frame returns one.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An index names no bone.
    #[error("{what} is bone {index}, but the skeleton has {count} bones")]
    BoneOutOfRange {
        /// Where the index was given.
        what: String,
        /// The index.
        index: usize,
        /// How many bones there are.
        count: usize,
    },
    /// A bone is its own ancestor.
    #[error("bone `{bone}` is its own ancestor")]
    Cycle {
        /// A bone on the cycle.
        bone: String,
    },
    /// A bone of a chain does not hang from the one before it.
    #[error("bone `{bone}` is not below `{above}`, so they are not a chain")]
    NotAChain {
        /// The bone that is out of place.
        bone: String,
        /// The bone listed before it.
        above: String,
    },
    /// Two lists that must match in length do not.
    #[error("{what}: expected {expected}, found {found}")]
    CountMismatch {
        /// What was counted.
        what: String,
        /// The count that fits.
        expected: usize,
        /// The count that was given.
        found: usize,
    },
    /// A value that belongs to a bone cannot be used.
    #[error("bone `{bone}`: {field} {problem}")]
    InvalidBone {
        /// The bone.
        bone: String,
        /// Which of its values.
        field: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// A value that belongs to no one bone cannot be used.
    #[error("{what} {problem}")]
    Invalid {
        /// Which value.
        what: String,
        /// What is wrong with it.
        problem: String,
    },
}
