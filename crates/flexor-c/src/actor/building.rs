use std::ffi::CString;
use std::sync::Arc;

use flexor::actor;

use crate::blend::Mask;
use crate::boundary::{
    Array, Bool, Identity, New, Out, Read, Result, Seconds, Text, Weight, Write, c_string,
};
use crate::pack::{Names, Pack};
use crate::skeleton::Skeleton;

handle! {
    /// One living character. It plays a pack's clips, keeps its feet on the ground, looks, reaches,
    /// falls and gets up. Points, speeds and rays are in the world. What it is told holds until it is
    /// told otherwise, and shows in the next update.
    #[derive(Clone)]
    locked struct Actor as "actor" {
        pub(super) skeleton: Skeleton,
        pub(super) inner: actor::Actor,
        /// Those of the pack, and of the gaits.
        pub(super) names: Names,
        /// The same for clones, until one of them is given more gaits or layers.
        identity: Identity,
        warnings: Arc<CString>,
        /// The last crowd update that listed it.
        pub(super) listed_in: Option<Identity>,
        /// Room for the ragdoll's bodies on their way in.
        pub(super) bodies: Vec<flexor::ragdoll::BodyState>,
    }
}

enumeration! {
    /// Who moves an actor through the world.
    enum Movement as "MOVEMENT" {
        /// Each update adds the clips' root motion to its placement, and sets that on the ground.
        ROOT_MOTION = 0,
        /// The program does, as with a character controller. An update only reports the root motion.
        PROGRAM = 1,
    }
}

growable! {
    /// How an actor behaves. Times are in seconds, and 0 makes the change at once.
    struct ActorSettings as "actor_settings" {
        /// The default is its own root motion.
        movement: Movement = Movement::ROOT_MOTION,
        /// The time in which gaits make nine tenths of a change of speed. The default is 0.4.
        speed_smoothing: Seconds = Seconds(defaults().speed_smoothing),
        /// The time in which the head turns to a target, or lets one go. The default is 0.4.
        look_fade: Seconds = Seconds(defaults().look_fade),
        /// The time in which a hand takes hold or lets go. The default is 0.3.
        reach_fade: Seconds = Seconds(defaults().reach_fade),
        /// The time in which the feet leave the ground or take to it. The default is 0.15.
        feet_fade: Seconds = Seconds(defaults().feet_fade),
        /// The time in which a fallen body joins the clip that gets up. The default is 0.4.
        get_up_fade: Seconds = Seconds(defaults().get_up_fade),
    }
}

fn defaults() -> actor::ActorSettings {
    actor::ActorSettings::default()
}

growable! {
    /// Clips that play on top of an actor's own.
    struct Layer as "layer" {
        /// Whether it moves only the spine and what that carries. Otherwise it moves every bone.
        upper_body: Bool = Bool::FALSE,
        /// With `additive`, the clip from whose first pose its clips are measured, or NULL for each
        /// one's own.
        reference: Text = Text::NONE,
        /// Whether it adds to the pose, as for a flinch. Otherwise it replaces it.
        additive: Bool = Bool::FALSE,
        /// How much of it shows. The default is 1.
        weight: Weight = Weight(1.0),
    }
}

impl Actor {
    /// Takes the result of a builder, which leaves the actor as it was if it fails.
    fn rebuild(
        &mut self,
        build: impl FnOnce(actor::Actor) -> std::result::Result<actor::Actor, flexor::Error>,
    ) -> Result {
        self.inner = build(self.inner.clone())?;
        self.identity = Identity::unique();
        Ok(())
    }
}

export!(
    /// An actor at the world's origin, in the rest pose. It has feet, a look and hands if the pack's
    /// character has legs, a head and arms. `settings` may be NULL.
    fn flexor_actor_new(pack: &Pack, settings: Option<ActorSettings>, actor: New<Actor>) -> Result {
        let given = settings.unwrap_or_default();
        let movement = match given.movement {
            Movement::ROOT_MOTION => actor::Movement::RootMotion,
            _ => actor::Movement::Program,
        };
        let settings = defaults()
            .with_movement(movement)
            .with_speed_smoothing(given.speed_smoothing.0)
            .with_look_fade(given.look_fade.0)
            .with_reach_fade(given.reach_fade.0)
            .with_feet_fade(given.feet_fade.0)
            .with_get_up_fade(given.get_up_fade.0);
        let inner = actor::Actor::new(&pack.inner).with_settings(settings)?;
        let warnings: String = inner.warnings().iter().map(|line| format!("{line}\n")).collect();
        let body_count = pack.inner.ragdoll().map_or(0, |ragdoll| ragdoll.bodies().len());
        actor.set(Actor {
            skeleton: pack.skeleton.clone(),
            inner,
            names: pack.names.clone(),
            identity: Identity::unique(),
            warnings: Arc::new(c_string(&warnings)),
            listed_in: None,
            bodies: vec![Default::default(); body_count],
        })
    }

    /// Why it does without a part that its character has, such as an arm that cannot be solved: a
    /// line for each, or an empty string. It lasts as long as the actor.
    fn flexor_actor_warnings(actor: Read<Actor>, warnings: Out<Text>) -> Result {
        warnings.set(&*actor.warnings)
    }

    /// Names a blend of clips by speed, such as an idle, a walk and a run, which then plays as one
    /// clip does. Their feet are kept in phase.
    fn flexor_actor_add_gaits(
        actor: Write<Actor>,
        name: &str,
        clips: Array<Text>,
        count: u32,
    ) -> Result {
        let mut names = Vec::new();
        for (index, clip) in clips.items(&"clips", count)?.iter().enumerate() {
            names.push(clip.required(&format_args!("clips[{index}]"))?);
        }
        actor.rebuild(|inner| inner.with_gaits(name, &names))?;
        actor.names.add(name);
        Ok(())
    }

    /// Adds a layer over the body and any earlier layers. `layer` and `mask` may be NULL. A mask
    /// takes the place of `upper_body`.
    fn flexor_actor_add_layer(
        actor: Write<Actor>,
        name: &str,
        layer: Option<Layer>,
        mask: Option<Read<Mask>>,
    ) -> Result {
        let given = layer.unwrap_or_default();
        let region = match mask {
            Some(mask) => actor::Layer::masked(mask.of(&actor.skeleton)?.clone()),
            None if given.upper_body.get() => actor::Layer::upper_body(),
            None => actor::Layer::whole_body(),
        };
        let layer = match (given.additive.get(), given.reference.optional(&"layer.reference")?) {
            (true, Some(reference)) => region.additive_from(reference),
            (true, None) => region.additive(),
            (false, None) => region,
            (false, Some(_)) => refuse!(Invalid, "layer.reference is set, but not layer.additive"),
        };
        actor.rebuild(|inner| inner.with_layer(name, layer))?;
        Ok(actor.inner.layer(name)?.set_weight(given.weight.0)?)
    }

    /// Another character in the same state, which goes on to give the same bits. The two share their
    /// pack and solvers. Add gaits and layers first.
    fn flexor_actor_clone(actor: Read<Actor>, clone: New<Actor>) -> Result {
        clone.set(actor.clone())
    }

    /// Gives an actor the state of a clone, as for a rollback.
    fn flexor_actor_copy(actor: Write<Actor>, from: Read<Actor>) -> Result {
        if actor.identity != from.identity {
            refuse!(Mismatch, "the two are not clones of one actor");
        }
        actor.inner.clone_from(&from.inner);
        Ok(())
    }
);
