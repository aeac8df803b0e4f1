//! A request to play something.

use crate::Error;

/// What to play, and how. A plain name converts into one with the defaults.
///
/// ```
/// use flexor::actor::Play;
///
/// let hurried = Play::named("Walk").with_fade(0.5).with_rate(1.2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Play<'a> {
    pub(super) name: &'a str,
    pub(super) fade: f32,
    pub(super) rate: f32,
    pub(super) start: Option<f32>,
    pub(super) looping: Option<bool>,
}

/// No clip plays more than this many times as fast as it was made.
const MAX_RATE: f32 = 1000.0;

impl<'a> Play<'a> {
    /// The seconds that a cross-fade takes by default.
    pub const DEFAULT_FADE: f32 = 0.2;

    /// A clip of the pack, or a set of [gaits](super::Player::with_gaits).
    pub fn named(name: &'a str) -> Self {
        Self { name, fade: Self::DEFAULT_FADE, rate: 1.0, start: None, looping: None }
    }

    /// The seconds that the cross-fade takes. 0 is a cut.
    #[must_use]
    pub fn with_fade(self, seconds: f32) -> Self {
        Self { fade: seconds, ..self }
    }

    /// How fast its clock runs: 1 by default, and negative for backward.
    #[must_use]
    pub fn with_rate(self, rate: f32) -> Self {
        Self { rate, ..self }
    }

    /// Starts it this many seconds in, even if it is playing already.
    #[must_use]
    pub fn with_start(self, seconds: f32) -> Self {
        Self { start: Some(seconds), ..self }
    }

    /// Whether a clip goes round, or holds its last pose. By default it goes round if the pack says
    /// that it [is a loop](crate::pack::Animation::is_looping).
    #[must_use]
    pub fn with_looping(self, looping: bool) -> Self {
        Self { looping: Some(looping), ..self }
    }

    pub(crate) fn name(&self) -> &'a str {
        self.name
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        for (field, value, least, most) in [
            ("fade", self.fade, 0.0, 1e6),
            ("rate", self.rate, -MAX_RATE, MAX_RATE),
            ("start", self.start.unwrap_or(0.0), -1e6, 1e6),
        ] {
            if !(least..=most).contains(&value) {
                let problem = format!("is {value}, but must be from {least} to {most}");
                return Err(Error::invalid(format!("the {field} of `{}`", self.name), problem));
            }
        }
        Ok(())
    }
}

impl<'a> From<&'a str> for Play<'a> {
    fn from(name: &'a str) -> Self {
        Self::named(name)
    }
}

impl<'a> From<&'a String> for Play<'a> {
    fn from(name: &'a String) -> Self {
        Self::named(name)
    }
}
