//! What can be tuned of an actor.

use crate::Error;

/// Who moves an actor through the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Movement {
    /// The actor does. Each update adds the clips' root motion to its placement, and sets that on
    /// the ground.
    #[default]
    RootMotion,
    /// The program does, as with a character controller. An update leaves the placement alone, and
    /// only reports the root motion.
    Program,
}

/// How an [`Actor`](super::Actor) behaves. Times are in seconds, and 0 makes the change at once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActorSettings {
    /// Who moves it.
    pub movement: Movement,
    /// The time in which gaits make nine tenths of a sudden change of speed. The default is 0.4.
    pub speed_smoothing: f32,
    /// The time in which the head turns to a new target, or lets one go. The default is 0.4.
    pub look_fade: f32,
    /// The time in which a hand takes hold or lets go. The default is 0.3.
    pub reach_fade: f32,
    /// The time in which the feet leave the ground or take to it. The default is 0.15.
    pub feet_fade: f32,
    /// The time in which a fallen body joins the clip that gets up. One that must roll over takes up
    /// to twice as long. The default is 0.4.
    pub get_up_fade: f32,
}

impl Default for ActorSettings {
    fn default() -> Self {
        Self {
            movement: Movement::RootMotion,
            speed_smoothing: 0.4,
            look_fade: 0.4,
            reach_fade: 0.3,
            feet_fade: 0.15,
            get_up_fade: 0.4,
        }
    }
}

impl ActorSettings {
    /// Sets [`movement`](Self::movement).
    #[must_use]
    pub fn with_movement(self, movement: Movement) -> Self {
        Self { movement, ..self }
    }

    /// Sets [`speed_smoothing`](Self::speed_smoothing).
    #[must_use]
    pub fn with_speed_smoothing(self, speed_smoothing: f32) -> Self {
        Self { speed_smoothing, ..self }
    }

    /// Sets [`look_fade`](Self::look_fade).
    #[must_use]
    pub fn with_look_fade(self, look_fade: f32) -> Self {
        Self { look_fade, ..self }
    }

    /// Sets [`reach_fade`](Self::reach_fade).
    #[must_use]
    pub fn with_reach_fade(self, reach_fade: f32) -> Self {
        Self { reach_fade, ..self }
    }

    /// Sets [`feet_fade`](Self::feet_fade).
    #[must_use]
    pub fn with_feet_fade(self, feet_fade: f32) -> Self {
        Self { feet_fade, ..self }
    }

    /// Sets [`get_up_fade`](Self::get_up_fade).
    #[must_use]
    pub fn with_get_up_fade(self, get_up_fade: f32) -> Self {
        Self { get_up_fade, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        for (name, seconds) in [
            ("speed_smoothing", self.speed_smoothing),
            ("look_fade", self.look_fade),
            ("reach_fade", self.reach_fade),
            ("feet_fade", self.feet_fade),
            ("get_up_fade", self.get_up_fade),
        ] {
            if !(0.0..=1000.0).contains(&seconds) {
                let problem = format!("is {seconds}, but must be from 0 to 1000");
                return Err(Error::invalid(format!("the actor's {name}"), problem));
            }
        }
        Ok(())
    }
}
