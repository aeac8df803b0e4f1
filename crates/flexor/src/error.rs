//! The two kinds of failure: [`Error`] while building, and [`Refused`] in a call made every frame.

/// Why something could not be built, or found by its name. No solve or update returns one.
///
/// Its text, in the message and in the fields, is for people. The wording may change in any release.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An index names no bone.
    #[error("{what} is bone {index}, but the skeleton has {count} bones")]
    #[non_exhaustive]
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
    #[non_exhaustive]
    Cycle {
        /// A bone on the cycle.
        bone: String,
    },
    /// A bone of a chain does not hang from the one before it.
    #[error("bone `{bone}` is not below `{above}`, so they are not a chain")]
    #[non_exhaustive]
    NotAChain {
        /// The bone that is out of place.
        bone: String,
        /// The bone listed before it.
        above: String,
    },
    /// Two lists that must match in length do not.
    #[error("{what}: expected {expected}, found {found}")]
    #[non_exhaustive]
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
    #[non_exhaustive]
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
    #[non_exhaustive]
    Invalid {
        /// Which value.
        what: String,
        /// What is wrong with it.
        problem: String,
    },
}

impl Error {
    /// An [`Invalid`](Self::Invalid). Internal: it may change in any release.
    #[doc(hidden)]
    pub fn invalid(what: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { what: what.into(), problem: problem.into() }
    }

    /// An [`InvalidBone`](Self::InvalidBone). Internal: it may change in any release.
    #[doc(hidden)]
    pub fn invalid_bone(bone: &str, field: &'static str, problem: impl Into<String>) -> Self {
        Self::InvalidBone { bone: bone.to_owned(), field, problem: problem.into() }
    }
}

/// Why a call that runs every frame did not take its input. Making one allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    /// A number is not finite or is out of its range, or a rotation has no length.
    #[error("a number is not finite, or is out of its range")]
    BadNumber,
    /// A pose has too few bones, or a list too few items.
    #[error("a pose or a list is too short")]
    TooShort,
    /// A parameter or a node belongs to another graph, or is not of the kind that the call needs. Or
    /// the call does not suit what an actor is doing.
    #[error("the call is for another graph, another kind of node, or an actor in another state")]
    Mismatch,
    /// An actor has no head, arm, skin or ragdoll for the call.
    #[error("the actor has no such part")]
    NoSuchPart,
}

impl Refused {
    /// This refusal as an error, unless the condition holds.
    pub(crate) fn unless(self, condition: bool) -> Result<(), Self> {
        if condition { Ok(()) } else { Err(self) }
    }
}

/// Refuses a list, named by `what`, whose length is not the one expected.
pub(crate) fn expect_count(what: &str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found {
        Ok(())
    } else {
        Err(Error::CountMismatch { what: what.to_owned(), expected, found })
    }
}
