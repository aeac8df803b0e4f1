use flexor::{PoseWrite, actor};

use super::building::Actor;
use super::commands::Hand;
use crate::boundary::{Bool, Matrix, Out, OutArray, Read, Report, Result, Text, Transform, Write};
use crate::ik::goal::{Outcome, report};
use crate::pack::Event;
use crate::pose::Pose;
use crate::skeleton::item;

enumeration! {
    /// What moves an actor's body.
    enum Control as "CONTROL" {
        /// Its clips, or the program's pose.
        ANIMATED = 0,
        /// The program's physics.
        FALLEN = 1,
        /// The clip that gets up.
        GETTING_UP = 2,
    }
}

growable! {
    /// An actor as of its last update.
    struct ActorInfo as "actor_info" {
        /// What moves its body.
        control: Control = Control::ANIMATED,
        /// The name of the body's one-shot, or else of its clip or gaits, or else NULL. It lasts as
        /// long as the actor.
        playing: Text = Text::NONE,
        /// Where its model's origin is in the world. Draw it there.
        placement: Transform = Transform::IDENTITY,
        /// How far the clips moved it in the update, in its model space before that.
        root_motion: Transform = Transform::IDENTITY,
        /// How many seconds into its clip it is. It is 0 for gaits.
        seconds: f32 = 0.0,
        /// Whether the body has a one-shot that has yet to end.
        has_one_shot: Bool = Bool::FALSE,
        /// Whether it has fallen with its belly toward the sky, to choose the clip that gets up.
        face_up: Bool = Bool::FALSE,
        /// How many events the update passed.
        event_count: u32 = 0,
    }
}

export!(
    /// Where it is, and what it is doing.
    fn flexor_actor_info(actor: Read<Actor>, info: Report<ActorInfo>) -> Result {
        let inner = &actor.inner;
        info.set(ActorInfo {
            control: match inner.control() {
                actor::Control::Fallen => Control::FALLEN,
                actor::Control::GettingUp => Control::GETTING_UP,
                _ => Control::ANIMATED,
            },
            playing: inner.player().playing().map_or(Text::NONE, |name| actor.names.text(name)),
            placement: inner.placement().into(),
            root_motion: inner.root_motion().into(),
            seconds: inner.player().time().unwrap_or(0.0),
            has_one_shot: inner.player().has_one_shot().into(),
            face_up: inner.lies_face_up().unwrap_or(false).into(),
            event_count: inner.events().count() as u32,
            ..ActorInfo::default()
        })
    }

    /// One of the events that the last update passed: the body's, and then each layer's.
    fn flexor_actor_event(actor: Read<Actor>, index: u32, event: Out<Event>) -> Result {
        let Some(found) = actor.inner.events().nth(index as usize) else {
            refuse!(OutOfRange, "index is {index}, but there are {}", actor.inner.events().count());
        };
        event.set(actor.names.event(found))
    }

    /// Copies out each bone's local transform.
    fn flexor_actor_pose(actor: Read<Actor>, pose: Write<Pose>) -> Result {
        pose.of(&actor.skeleton)?.copy_pose(actor.inner.pose());
        Ok(())
    }

    /// Copies out each bone's matrix in model space.
    fn flexor_actor_model_matrices(
        actor: Read<Actor>,
        matrices: OutArray<Matrix>,
        capacity: u32,
    ) -> Result {
        matrices.fill(capacity, actor.inner.model().matrices().iter().copied())
    }

    /// Copies out a matrix for each joint of one of the pack's skins, from the bind pose to model
    /// space, as a vertex shader takes them.
    fn flexor_actor_skinning_matrices(
        actor: Read<Actor>,
        skin: u32,
        matrices: OutArray<Matrix>,
        capacity: u32,
    ) -> Result {
        let skin = item(actor.inner.pack().skins(), skin, &"skin")?;
        matrices.room(capacity, skin.joints().len())?.fill(skin.matrices(actor.inner.model()));
        Ok(())
    }

    /// Copies out the weight of each of the pack's morphs.
    fn flexor_actor_morph_weights(
        actor: Read<Actor>,
        weights: OutArray<f32>,
        capacity: u32,
    ) -> Result {
        weights.fill(capacity, actor.inner.morph_weights().iter().copied())
    }

    /// A hand's grip in the world, where a held prop is drawn. `outcome` may be NULL. It gets what the
    /// arm reported of its goal. FLEXOR_ERROR_NOT_FOUND says that it has no such arm.
    fn flexor_actor_grip(
        actor: Read<Actor>,
        hand: Hand,
        grip: Out<Transform>,
        outcome: Option<Report<Outcome>>,
    ) -> Result {
        let Some(found) = actor.inner.grip(hand.into()) else {
            refuse!(NotFound, "the actor has no such arm");
        };
        grip.set(found)?;
        match actor.inner.reach_outcome(hand.into()) {
            Some(reported) => report(reported, outcome),
            None => outcome.map_or(Ok(()), |out| out.set(Outcome::default())),
        }
    }
);
