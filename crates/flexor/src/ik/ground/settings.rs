use glam::Vec3;

use crate::Error;

/// How a [`Grounding`](super::Grounding) behaves. Start from the default and change fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundingSettings {
    /// Up, in model space. The default is +Y.
    pub up: Vec3,
    /// The height in model space of the flat floor that the clips were made on. The default is 0.
    pub floor: f32,
    /// How far above or below that floor a foot may go, as a fraction of its leg's length. The
    /// default is 0.6.
    pub max_step: f32,
    /// The most that a foot tilts, in radians. The default is 45 degrees.
    pub max_tilt: f32,
    /// The lift at which a foot no longer tilts with the ground, as a fraction of its leg's length.
    /// The default is 0.15.
    pub swing_height: f32,
    /// The seconds in which the pelvis and feet make nine tenths of a sudden change. 0 turns
    /// smoothing off. The default is 0.25.
    pub smoothing: f32,
    /// Keeps a nearly straight knee from popping under a small offset, as a fraction of the leg's
    /// length. It never takes a foot further into the ground than `max_sink`. The default is 0.05.
    pub softness: f32,
    /// How far softness may leave a planted foot in the ground, as a fraction of its leg's length.
    /// The default is 0.
    pub max_sink: f32,
    /// How much of the slope between its fore and hind feet a quadruped's body takes, from 0 to 1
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
    /// The same settings, with `up` at length 1.
    pub(super) fn checked(self) -> Result<Self, Error> {
        let invalid =
            |name, problem| Error::Invalid { what: format!("grounding's {name}"), problem };
        for (name, value, least, most) in [
            ("floor", self.floor, -1e9, 1e9),
            ("max_step", self.max_step, 0.0, 10.0),
            ("max_tilt", self.max_tilt, 0.0, 1.5),
            ("swing_height", self.swing_height, 0.001, 10.0),
            ("smoothing", self.smoothing, 0.0, 1000.0),
            ("softness", self.softness, 0.0, 1.0),
            ("max_sink", self.max_sink, 0.0, 1.0),
            ("body_tilt", self.body_tilt, 0.0, 1.0),
        ] {
            if !(least..=most).contains(&value) {
                return Err(invalid(
                    name,
                    format!("is {value}, but must be from {least} to {most}"),
                ));
            }
        }
        let up = self.up.try_normalize();
        Ok(Self {
            up: up.ok_or_else(|| invalid("up", "is zero or not finite".to_owned()))?,
            ..self
        })
    }
}
