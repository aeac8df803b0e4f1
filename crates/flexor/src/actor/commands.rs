//! What a program tells an actor. Each call takes effect in the next update.

use glam::{Quat, Vec3};

use super::hand::Reach;
use super::parts::side_index;
use super::state::{Actor, Phase};
use super::world::{Placement, is_usable_point};
use crate::anatomy::Side;
use crate::player::{Play, Player};
use crate::pose::copy_usable_bones;
use crate::{Error, PoseRead, Refused, Transform};

impl Actor {
    /// [`Player::play`] on the body: fades to a clip or to gaits, by name.
    ///
    /// # Errors
    /// As [`Player::play`].
    pub fn play<'a>(&mut self, play: impl Into<Play<'a>>) -> Result<(), Error> {
        self.player_mut().play(play)
    }

    /// [`Player::play_once`] on the body: plays a clip once, and fades back.
    ///
    /// # Errors
    /// As [`Player::play_once`].
    pub fn play_once<'a>(&mut self, play: impl Into<Play<'a>>) -> Result<(), Error> {
        self.player_mut().play_once(play)
    }

    /// The body's player, to ask what it is playing.
    pub fn player(&self) -> &Player {
        &self.players[0]
    }

    /// The body's player, to stop it or to set its weight over the [given pose](Self::set_pose).
    pub fn player_mut(&mut self) -> &mut Player {
        &mut self.players[0]
    }

    /// The player of a [layer](Self::with_layer).
    ///
    /// # Errors
    /// There is no layer of that name.
    pub fn layer(&mut self, name: &str) -> Result<&mut Player, Error> {
        let index = self.parts.layers.iter().position(|layer| layer.name == name);
        let missing = || Error::invalid(format!("layer `{name}`"), "is not one of the actor's");
        Ok(&mut self.players[1 + index.ok_or_else(missing)?])
    }

    /// The speed that gaits are to have, on the body and on every layer, in world units a second.
    ///
    /// # Errors
    /// It is negative or not finite. The last speed stays.
    pub fn set_speed(&mut self, speed: f32) -> Result<(), Refused> {
        self.player_mut().set_speed(speed)?;
        self.now.speed = speed;
        Ok(())
    }

    /// Gives it the pose that your own animation made. That shows wherever the actor plays no clip,
    /// and the feet, look, hands and springs are added to it.
    ///
    /// # Errors
    /// A bone is missing or not finite. Such a bone keeps its last transform, and the others are
    /// copied.
    pub fn set_pose(&mut self, pose: &(impl PoseRead + ?Sized)) -> Result<(), Refused> {
        copy_usable_bones(pose, &mut self.given_pose)
    }

    /// Where its model's origin is in the world, as a continuation of its motion. Its height may jump
    /// by a stair at a time.
    ///
    /// # Errors
    /// A number is not finite, or the scale is not positive and even. The last placement stays.
    pub fn set_placement(&mut self, placement: Transform) -> Result<(), Refused> {
        self.now.placement = Placement::new(placement)?;
        Ok(())
    }

    /// Puts it somewhere new, with no swing of the hair or drag of the feet. That ends any fall, and
    /// any clip by which it is getting up.
    ///
    /// # Errors
    /// As [`set_placement`](Self::set_placement).
    pub fn teleport(&mut self, placement: Transform) -> Result<(), Refused> {
        self.set_placement(placement)?;
        if let Phase::GettingUp(_) = self.now.phase {
            self.player_mut().cancel_one_shot(0.0);
        }
        self.now.has_history = false;
        self.now.frame_seconds = 0.0;
        self.now.phase = Phase::Animated;
        self.now.feet.reset();
        self.springs.teleport();
        Ok(())
    }

    /// Turns its placement to its own left, by this many radians.
    ///
    /// # Errors
    /// The angle is not finite.
    pub fn turn(&mut self, radians: f32) -> Result<(), Refused> {
        Refused::BadNumber.unless(radians.is_finite())?;
        let turn = Quat::from_axis_angle(self.pack().anatomy().up, radians);
        self.now.placement = self.now.placement.moved(Transform::IDENTITY.with_rotation(turn));
        Ok(())
    }

    /// Whether it is on the ground, as it is by default. Say no for a jump or a swim: the feet then
    /// keep to the animation, the placement keeps its height, and no ray is cast.
    pub fn set_grounded(&mut self, is_grounded: bool) {
        self.now.is_grounded = is_grounded;
    }

    /// Turns the head toward a point, as far as the neck allows.
    ///
    /// # Errors
    /// The point is not finite, or the actor has no head. The last target stays.
    pub fn look_at(&mut self, target: impl Into<Vec3>) -> Result<(), Refused> {
        let target = target.into();
        Refused::NoSuchPart.unless(self.parts.look.is_some())?;
        Refused::BadNumber.unless(is_usable_point(target))?;
        self.now.gaze.target = Some(target);
        Ok(())
    }

    /// Gives the head back to the animation.
    pub fn stop_looking(&mut self) {
        self.now.gaze.target = None;
    }

    /// Puts a hand on a point or a prop. It eases there, and then follows with no lag, so call this
    /// on each frame for something that moves. To ease from one thing to another, let go between.
    ///
    /// # Errors
    /// A number is not finite, an arm is missing, or each hand would follow the other. The last reach
    /// stays.
    pub fn reach(&mut self, side: Side, reach: Reach) -> Result<(), Refused> {
        let own = side_index(side);
        let other = side_index(side.opposite());
        Refused::NoSuchPart.unless(self.parts.arms[own].is_some())?;
        if reach.follows_other_hand() {
            Refused::NoSuchPart.unless(self.parts.arms[other].is_some())?;
            let others = self.now.hands[other].wanted;
            Refused::Mismatch.unless(!others.is_some_and(|reach| reach.follows_other_hand()))?;
        }
        self.now.hands[own].wanted = Some(reach.checked()?);
        Ok(())
    }

    /// Gives a hand back to the animation.
    pub fn let_go(&mut self, side: Side) {
        self.now.hands[side_index(side)].wanted = None;
    }

    /// The wind on its springs, as [`Step::force`](crate::spring::Step::force).
    ///
    /// # Errors
    /// It is not finite. The last wind stays.
    pub fn set_wind(&mut self, force: impl Into<Vec3>) -> Result<(), Refused> {
        let force = force.into();
        Refused::BadNumber.unless(is_usable_point(force))?;
        self.now.wind = force;
        Ok(())
    }
}
