use flexor::actor::{self, ActorCrowd, Control};
use flexor::crowd::Batch;
use flexor::ik;

use super::building::Actor;
use super::commands::Play;
use crate::boundary::{
    Array, Handles, Identity, New, Out, OutArray, Read, Result, Seconds, Transform, UserData, Write,
};
use crate::ik::ground_query::{GroundQuery, Probe, checked};
use crate::ragdoll::convert::RigidState;

handle! {
    /// The working memory to update many clones of one actor together, as SIMD lanes. For several
    /// threads, give each its own crowd and its own part of the list.
    locked struct Crowd as "crowd" {
        inner: ActorCrowd,
        /// One batch of actors lies here, side by side, while these stand in for them.
        stand_ins: Vec<actor::Actor>,
    }
}

/// Casts a ray for the actor at this index. A hit that is not finite is no hit.
fn cast(query: &GroundQuery, user: UserData, actor: usize, probe: ik::Probe) -> Option<ik::Hit> {
    let hit = query.ask(user, &Probe { actor: actor as u32, ..probe.into() });
    checked(hit).ok().flatten()
}

export!(
    /// Moves on in time, and makes the new pose. `query` casts rays in the world. It may be NULL, and
    /// where it finds nothing the feet stay as the animation has them.
    fn flexor_actor_update(
        actor: Write<Actor>,
        seconds: Seconds,
        query: GroundQuery,
        user: UserData,
    ) -> Result {
        actor.inner.update(seconds.0, |probe| cast(&query, user, 0, probe));
        Ok(())
    }

    /// Goes limp, and copies out each body of the pack's ragdoll, in the world, with the velocity that
    /// the animation gave it. Start the physics engine from those. FLEXOR_ERROR_NOT_FOUND says that the
    /// pack has no ragdoll.
    fn flexor_actor_fall(
        actor: Write<Actor>,
        bodies: OutArray<RigidState>,
        capacity: u32,
    ) -> Result {
        let mut room = bodies.room(capacity, actor.bodies.len())?;
        room.fill(actor.inner.fall()?.iter());
        Ok(())
    }

    /// Where the physics engine has a fallen actor's bodies. Give them before each update.
    fn flexor_actor_set_bodies(
        actor: Write<Actor>,
        bodies: Array<RigidState>,
        count: u32,
    ) -> Result {
        let Actor { inner, bodies: own, .. } = &mut *actor;
        if inner.control() != Control::Fallen {
            refuse!(Invalid, "the actor has not fallen");
        }
        if count as usize != own.len() {
            refuse!(Mismatch, "count is {count}, but the ragdoll has {} bodies", own.len());
        }
        for (body, given) in own.iter_mut().zip(bodies.items(&"bodies", count)?) {
            *body = given.into();
        }
        Ok(inner.set_bodies(own)?)
    }

    /// Gets up by a clip from where it lies, and then goes back to what it was playing. Take the
    /// ragdoll out of the physics engine, and put any character controller at the new `placement`.
    /// That, `play` and `query` may be NULL.
    fn flexor_actor_get_up(
        actor: Write<Actor>,
        clip: &str,
        play: Option<Play>,
        query: GroundQuery,
        user: UserData,
        placement: Option<Out<Transform>>,
    ) -> Result {
        let play = play.unwrap_or_default().of(clip);
        let placed = actor.inner.get_up(play, |probe| cast(&query, user, 0, probe))?;
        placement.map_or(Ok(()), |out| out.set(placed))
    }

    /// A crowd for the clones of this actor.
    fn flexor_crowd_new(actor: Read<Actor>, crowd: New<Crowd>) -> Result {
        let stand_ins = vec![actor.inner.clone(); Batch::CAPACITY];
        crowd.set(Crowd { inner: ActorCrowd::new(&actor.inner), stand_ins })
    }

    /// Does flexor_actor_update for each actor, with the same bits. A probe's `actor` is the index of
    /// the one that asks. The list may change from call to call, and any that are not clones of the
    /// crowd's own are updated one by one. If another thread takes one of them during the call, that
    /// gives FLEXOR_ERROR_BUSY with only some of them updated.
    fn flexor_crowd_update(
        crowd: Write<Crowd>,
        actors: Handles<Actor>,
        count: u32,
        seconds: Seconds,
        query: GroundQuery,
        user: UserData,
    ) -> Result {
        let count = count as usize;
        let this_call = Identity::unique();
        for index in 0..count {
            if actors.write(index)?.listed_in.replace(this_call) == Some(this_call) {
                refuse!(Busy, "actors[{index}] is listed twice");
            }
        }

        let Crowd { inner, stand_ins } = &mut *crowd;
        for first in (0..count).step_by(Batch::CAPACITY) {
            let batch = &mut stand_ins[..Batch::CAPACITY.min(count - first)];
            let mut held = [const { None }; Batch::CAPACITY];
            for (place, slot) in held[..batch.len()].iter_mut().enumerate() {
                *slot = Some(actors.write(first + place)?);
            }
            let mut trade_places = |batch: &mut [actor::Actor]| {
                for (stand_in, actor) in batch.iter_mut().zip(held.iter_mut().flatten()) {
                    std::mem::swap(stand_in, &mut actor.inner);
                }
            };
            trade_places(batch);
            inner.update(batch, seconds.0, |place, probe| cast(&query, user, first + place, probe));
            trade_places(batch);
        }
        Ok(())
    }
);
