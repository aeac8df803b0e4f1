use flexor::actor::{self, Player, Reach};
use flexor::anatomy::Side;

use super::building::Actor;
use crate::boundary::{Bool, Read, Result, Seconds, Transform, Vec3, Weight, Write};
use crate::pose::Pose;

enumeration! {
    /// What a clip does at its end.
    enum Ending as "ENDING" {
        /// It goes round if the pack says that it loops, and otherwise holds its last pose.
        USUAL = 0,
        /// It goes round.
        LOOP = 1,
        /// It holds its last pose.
        HOLD = 2,
        /// It is a one-shot: it starts from its beginning, and fades back to what played before.
        RETURN = 3,
    }
}

growable! {
    /// How to play a clip or gaits.
    struct Play as "play" {
        /// How long the cross-fade takes. 0 is a cut, and the default is 0.2.
        fade: Seconds = Seconds(actor::Play::DEFAULT_FADE),
        /// How fast its clock runs: negative for backward. The default is 1.
        rate: f32 = 1.0,
        /// The default is what the pack says.
        ending: Ending = Ending::USUAL,
        /// Whether it starts at `start`, even if it is playing already.
        has_start: Bool = Bool::FALSE,
        /// The time in the clip.
        start: Seconds = Seconds(0.0),
    }
}

enumeration! {
    /// The character's own left or right hand.
    enum Hand as "HAND" {
        /// The left.
        LEFT = 0,
        /// The right.
        RIGHT = 1,
    }
}

by_value!(Hand);

enumeration! {
    /// What a hand takes hold of. A hand's grip is a frame in the hollow of its palm: Y runs through
    /// the fist and out on the thumb's side, as a sword's blade does, and Z along the fingers.
    enum Hold as "HOLD" {
        /// The palm goes on the point `grip.translation` of the world.
        POINT = 0,
        /// The grip goes on the frame `grip` of the world, such as a lever's.
        FRAME = 1,
        /// The fist closes on the handle that the other hand holds, `distance` along it.
        HANDLE = 2,
        /// The grip goes on the frame `grip` of the other hand's grip, such as a rifle's fore-end.
        HELD_PROP = 3,
    }
}

growable! {
    /// Where a hand is to be.
    struct HandGoal as "hand_goal" {
        /// The default is a point.
        hold: Hold = Hold::POINT,
        /// Its scale is not used.
        grip: Transform = Transform::IDENTITY,
        /// In world units. A sword's pommel is on the negative side.
        distance: f32 = 0.0,
        /// How far the hand goes from where the animation has it. The default is 1.
        weight: Weight = Weight(1.0),
    }
}

impl Play {
    pub(super) fn of(self, name: &str) -> actor::Play<'_> {
        let mut play = actor::Play::named(name).with_fade(self.fade.0).with_rate(self.rate);
        if self.has_start.get() {
            play = play.with_start(self.start.0);
        }
        match self.ending {
            Ending::LOOP => play.with_looping(true),
            Ending::HOLD => play.with_looping(false),
            _ => play,
        }
    }
}

impl From<Hand> for Side {
    fn from(hand: Hand) -> Self {
        if hand == Hand::LEFT { Self::Left } else { Self::Right }
    }
}

impl Actor {
    fn player(&mut self, layer: Option<&str>) -> Result<&mut Player> {
        match layer {
            Some(name) => self.inner.layer(name).map_err(|error| failure!(NotFound, "{error}")),
            None => Ok(self.inner.player_mut()),
        }
    }
}

export!(
    /// Fades to a clip or to gaits, by name, from whatever shows now. Asking again for the same thing
    /// is safe on every frame, unless it is a one-shot. `layer` is NULL for the body, and `play` may
    /// be NULL.
    fn flexor_actor_play(
        actor: Write<Actor>,
        layer: Option<&str>,
        name: &str,
        play: Option<Play>,
    ) -> Result {
        let play = play.unwrap_or_default();
        let player = actor.player(layer)?;
        match play.ending {
            Ending::RETURN => Ok(player.play_once(play.of(name))?),
            _ => Ok(player.play(play.of(name))?),
        }
    }

    /// Fades out all that a layer plays, or the body if `layer` is NULL, to show the pose beneath.
    fn flexor_actor_stop(actor: Write<Actor>, layer: Option<&str>, fade: Seconds) -> Result {
        actor.player(layer).map(|player| player.stop(fade.0))
    }

    /// How much of a layer shows, or of the body's clips if `layer` is NULL. At 0 nothing is sampled.
    fn flexor_actor_set_weight(actor: Write<Actor>, layer: Option<&str>, weight: Weight) -> Result {
        Ok(actor.player(layer)?.set_weight(weight.0)?)
    }

    /// The speed that gaits are to have, in world units a second.
    fn flexor_actor_set_speed(actor: Write<Actor>, speed: f32) -> Result {
        let set = actor.inner.set_speed(speed);
        set.map_err(|_| failure!(OutOfRange, "speed is {speed}, which is negative or too great"))
    }

    /// Gives it the pose that the program's own animation made. That shows wherever it plays no clip,
    /// and the feet, look, hands and springs are added to it.
    fn flexor_actor_set_pose(actor: Write<Actor>, pose: Read<Pose>) -> Result {
        let pose = pose.whole(&actor.skeleton, "pose")?;
        Ok(actor.inner.set_pose(pose)?)
    }

    /// Where its model's origin is in the world, as a continuation of its motion. The scale must be
    /// above 0 and even.
    fn flexor_actor_set_placement(actor: Write<Actor>, placement: Transform) -> Result {
        Ok(actor.inner.set_placement(placement.into())?)
    }

    /// Puts it somewhere new, with no swing of the hair or drag of the feet. That ends any fall.
    fn flexor_actor_teleport(actor: Write<Actor>, placement: Transform) -> Result {
        Ok(actor.inner.teleport(placement.into())?)
    }

    /// Turns its placement to its own left.
    fn flexor_actor_turn(actor: Write<Actor>, radians: f32) -> Result {
        Ok(actor.inner.turn(radians)?)
    }

    /// Whether it is on the ground, as it is at first. In a jump or a swim the feet keep to the
    /// animation, and no ray is cast.
    fn flexor_actor_set_grounded(actor: Write<Actor>, grounded: Bool) -> Result {
        actor.inner.set_grounded(grounded.get());
        Ok(())
    }

    /// Turns the head toward a point, as far as the neck allows. FLEXOR_ERROR_NOT_FOUND says that it
    /// has no head.
    fn flexor_actor_look_at(actor: Write<Actor>, target: Vec3) -> Result {
        Ok(actor.inner.look_at(target)?)
    }

    /// Gives the head back to the animation.
    fn flexor_actor_stop_looking(actor: Write<Actor>) -> Result {
        actor.inner.stop_looking();
        Ok(())
    }

    /// Puts a hand on a point or a prop. It eases there, and then follows with no lag.
    /// FLEXOR_ERROR_NOT_FOUND says that it has no such arm.
    fn flexor_actor_reach(actor: Write<Actor>, hand: Hand, goal: HandGoal) -> Result {
        let reach = match goal.hold {
            Hold::POINT => Reach::at(goal.grip.translation),
            Hold::FRAME => Reach::on(goal.grip.into()),
            Hold::HANDLE => Reach::on_handle(goal.distance),
            _ => Reach::on_held_prop(goal.grip.into()),
        };
        Ok(actor.inner.reach(hand.into(), reach.with_weight(goal.weight.0))?)
    }

    /// Gives a hand back to the animation.
    fn flexor_actor_let_go(actor: Write<Actor>, hand: Hand) -> Result {
        actor.inner.let_go(hand.into());
        Ok(())
    }

    /// The wind on its springs, in the world.
    fn flexor_actor_set_wind(actor: Write<Actor>, force: Vec3) -> Result {
        Ok(actor.inner.set_wind(force)?)
    }
);
