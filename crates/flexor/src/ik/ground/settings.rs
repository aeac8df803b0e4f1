//! The settings of a grounding, and their ranges.

use glam::Vec3;

use crate::Error;

/// How a [`Grounding`](super::Grounding) behaves.
///
/// ```
/// use flexor::ik::GroundingSettings;
///
/// let settings = GroundingSettings::default().with_up([0.0, 0.0, 1.0]).with_max_step(0.4);
/// assert_eq!(settings.max_step, 0.4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundingSettings {
    /// Up, in model space. The default is +Y.
    pub up: Vec3,
    /// The height in model space of the flat floor that the clips were made on. The default is 0.
    pub floor: f32,
    /// How far above or below that floor a foot may go, as a fraction of its leg's length. A
    /// foot that is out from under the body may go further, as a slope of `max_tilt` does. The
    /// default is 0.6.
    pub max_step: f32,
    /// The most that a foot tilts, in radians. The default is 45 degrees.
    pub max_tilt: f32,
    /// The lift at which a foot no longer tilts with the ground, as a fraction of its leg's length.
    /// The default is 0.15.
    pub swing_height: f32,
    /// The seconds in which the pelvis makes nine tenths of a sudden change. Feet are quicker. 0
    /// turns off smoothing and looking ahead, so feet jump onto stairs. The default is 0.25.
    pub smoothing: f32,
    /// Keeps a nearly straight knee from popping under a small offset, as a fraction of the leg's
    /// length. It never takes a foot further into the ground than `max_sink`. The default is 0.05.
    pub softness: f32,
    /// How far softness may leave a planted foot in the ground, as a fraction of its leg's length.
    /// The default is 0.
    pub max_sink: f32,
    /// How much of the slope between its feet a body on more than two legs takes, from 0 to 1
    /// (the default).
    pub body_tilt: f32,
}

impl Default for GroundingSettings {
    fn default() -> Self {
        Self {
            up: Vec3::Y,
            floor: 0.0,
            max_step: 0.6,
            max_tilt: std::f32::consts::FRAC_PI_4,
            swing_height: 0.15,
            smoothing: 0.25,
            softness: 0.05,
            max_sink: 0.0,
            body_tilt: 1.0,
        }
    }
}

impl GroundingSettings {
    /// Sets [`up`](Self::up).
    #[must_use]
    pub fn with_up(self, up: impl Into<Vec3>) -> Self {
        Self { up: up.into(), ..self }
    }

    /// Sets [`floor`](Self::floor).
    #[must_use]
    pub fn with_floor(self, floor: f32) -> Self {
        Self { floor, ..self }
    }

    /// Sets [`max_step`](Self::max_step).
    #[must_use]
    pub fn with_max_step(self, max_step: f32) -> Self {
        Self { max_step, ..self }
    }

    /// Sets [`max_tilt`](Self::max_tilt).
    #[must_use]
    pub fn with_max_tilt(self, max_tilt: f32) -> Self {
        Self { max_tilt, ..self }
    }

    /// Sets [`swing_height`](Self::swing_height).
    #[must_use]
    pub fn with_swing_height(self, swing_height: f32) -> Self {
        Self { swing_height, ..self }
    }

    /// Sets [`smoothing`](Self::smoothing).
    #[must_use]
    pub fn with_smoothing(self, smoothing: f32) -> Self {
        Self { smoothing, ..self }
    }

    /// Sets [`softness`](Self::softness).
    #[must_use]
    pub fn with_softness(self, softness: f32) -> Self {
        Self { softness, ..self }
    }

    /// Sets [`max_sink`](Self::max_sink).
    #[must_use]
    pub fn with_max_sink(self, max_sink: f32) -> Self {
        Self { max_sink, ..self }
    }

    /// Sets [`body_tilt`](Self::body_tilt).
    #[must_use]
    pub fn with_body_tilt(self, body_tilt: f32) -> Self {
        Self { body_tilt, ..self }
    }

    /// How far a point of model space is above the floor.
    pub(super) fn height_of(&self, point: Vec3) -> f32 {
        point.dot(self.up) - self.floor
    }

    /// The same settings with `up` at length 1, or an error for the first that is out of range.
    pub(super) fn checked(self) -> Result<Self, Error> {
        let invalid =
            |name, problem| Error::Invalid { what: format!("grounding's {name}"), problem };
        for (name, value, min, max) in [
            ("floor", self.floor, -1e9, 1e9),
            ("max_step", self.max_step, 0.0, 10.0),
            ("max_tilt", self.max_tilt, 0.0, 1.5),
            ("swing_height", self.swing_height, 0.001, 10.0),
            ("smoothing", self.smoothing, 0.0, 1000.0),
            ("softness", self.softness, 0.0, 1.0),
            ("max_sink", self.max_sink, 0.0, 1.0),
            ("body_tilt", self.body_tilt, 0.0, 1.0),
        ] {
            if !(min..=max).contains(&value) {
                return Err(invalid(name, format!("is {value}, but must be from {min} to {max}")));
            }
        }
        let up = self.up.try_normalize();
        let up = up.ok_or_else(|| invalid("up", "is zero or not finite".to_owned()))?;
        Ok(Self { up, ..self })
    }
}
