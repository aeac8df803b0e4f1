//! The pack that a game loads.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use flexor::pack::{self, Animation};

use crate::boundary::{
    Array, Bone, Bool, New, Out, OutArray, Report, Result, Text, Transform, Vec3, Weight, Write,
    c_string,
};
use crate::pose::Pose;
use crate::ragdoll::profile::Ragdoll;
use crate::skeleton::{Skeleton, item};
use crate::skin::Skin;
use crate::springs::set::Springs;

handle! {
    /// All that a game needs to animate one character: its skeleton, anatomy, skins, springs,
    /// ragdoll and packed clips. `flexor bake -o hero.flexor` writes one. It never changes.
    constant struct Pack as "pack" {
        pub(crate) skeleton: Skeleton,
        pub(crate) inner: pack::Pack,
        pub(crate) names: Names,
    }
}

/// Names as C reads them. Each keeps its address for as long as any clone has it.
#[derive(Clone, Default)]
pub(crate) struct Names(Arc<BTreeMap<String, Arc<CString>>>);

impl Names {
    pub(crate) fn add(&mut self, name: &str) {
        let names = Arc::make_mut(&mut self.0);
        names.entry(name.to_owned()).or_insert_with(|| Arc::new(c_string(name)));
    }

    pub(crate) fn text(&self, name: &str) -> Text {
        self.0.get(name).map_or(Text::NONE, |text| Text::from(&**text))
    }

    pub(crate) fn event(&self, event: &pack::Event) -> Event {
        Event { name: self.text(&event.name), seconds: event.time }
    }
}

growable! {
    /// How many of each thing a pack has, and how its character stands.
    struct PackInfo as "pack_info" {
        /// In its skeleton.
        bone_count: u32 = 0,
        /// Each has its own joints and inverse binds.
        skin_count: u32 = 0,
        /// The morph targets of all its meshes.
        morph_count: u32 = 0,
        /// No two have the same name.
        clip_count: u32 = 0,
        /// The rigid bodies of its ragdoll, or 0 if it has none.
        body_count: u32 = 0,
        /// From its feet toward the sky, in model space.
        up: Vec3 = Vec3::ZERO,
        /// The way that it faces.
        forward: Vec3 = Vec3::ZERO,
        /// Its pelvis, or FLEXOR_NO_BONE.
        hips: Bone = Bone::NONE,
        /// Its skull, or FLEXOR_NO_BONE.
        head: Bone = Bone::NONE,
    }
}

growable! {
    /// One clip of a pack.
    struct PackClip as "pack_clip" {
        /// How long it lasts.
        seconds: f32 = 0.0,
        /// It lasts as long as the pack.
        name: Text = Text::NONE,
        /// Whether it ends as it starts.
        looping: Bool = Bool::FALSE,
        /// Its travel from start to end over its length, in model space.
        velocity: Vec3 = Vec3::ZERO,
        /// How many times a foot is on the ground.
        contact_count: u32 = 0,
        /// How many events it has.
        event_count: u32 = 0,
    }
}

growable! {
    /// One morph target of one mesh. The pack has its weight, and the program has its shape.
    struct Morph as "morph" {
        /// The node that holds the mesh.
        bone: Bone = Bone::NONE,
        /// It lasts as long as the pack. The morphs of several meshes may share one.
        name: Text = Text::NONE,
        /// Its index among that mesh's morph targets.
        target: u32 = 0,
        /// Its weight at rest.
        weight: f32 = 0.0,
    }
}

fixed! {
    /// A named instant of a clip, such as "footfall leg.L".
    struct Event {
        /// It lasts as long as the pack or the actor that gave it.
        name: Text,
        /// Its time in its clip.
        seconds: f32,
    }
}

fixed! {
    /// One stay of a foot on the ground, in seconds.
    struct Contact {
        /// The foot, or the last bone of a leg that has none.
        foot: Bone,
        start: f32,
        /// It is past the clip's end if the stay crosses the seam of a loop.
        end: f32,
    }
}

impl Pack {
    pub(crate) fn new(inner: pack::Pack) -> Self {
        let mut names = Names::default();
        inner.morphs().iter().for_each(|morph| names.add(&morph.name));
        for animation in inner.animations() {
            names.add(animation.name());
            animation.events().iter().for_each(|event| names.add(&event.name));
        }
        Self { skeleton: inner.skeleton().clone().into(), inner, names }
    }

    fn animation(&self, clip: u32) -> Result<&Animation> {
        item(self.inner.animations(), clip, &"clip")
    }
}

export!(
    /// Loads a pack from the bytes of a ".flexor" file, which need no alignment and are not needed
    /// afterward. Any that are cut, damaged or of a newer version give FLEXOR_ERROR_FILE.
    fn flexor_pack_new(bytes: Array<u8>, size: usize, pack: New<Pack>) -> Result {
        let loaded = pack::Pack::from_bytes(bytes.items(&"bytes", size as u64)?);
        pack.set(Pack::new(loaded.map_err(|error| failure!(File, "{error}"))?))
    }

    /// The same pack with one more event in a clip. The two share their clips' poses.
    fn flexor_pack_new_with_event(
        pack: &Pack,
        clip: u32,
        seconds: f32,
        name: &str,
        changed: New<Pack>,
    ) -> Result {
        let event = pack::Event::new(seconds, name);
        changed.set(Pack::new(pack.inner.clone().with_event(pack.animation(clip)?.name(), event)?))
    }

    /// Its counts, and how its character stands.
    fn flexor_pack_info(pack: &Pack, info: Report<PackInfo>) -> Result {
        let anatomy = pack.inner.anatomy();
        info.set(PackInfo {
            bone_count: pack.skeleton.bone_count() as u32,
            skin_count: pack.inner.skins().len() as u32,
            morph_count: pack.inner.morphs().len() as u32,
            clip_count: pack.inner.animations().len() as u32,
            body_count: pack.inner.ragdoll().map_or(0, |ragdoll| ragdoll.bodies().len() as u32),
            up: anatomy.up,
            forward: anatomy.forward,
            hips: anatomy.hips.into(),
            head: anatomy.head.into(),
            ..PackInfo::default()
        })
    }

    /// The pack's skeleton.
    fn flexor_skeleton_new_from_pack(pack: &Pack, skeleton: New<Skeleton>) -> Result {
        skeleton.set(pack.skeleton.clone())
    }

    /// One of the pack's skins.
    fn flexor_skin_new_from_pack(pack: &Pack, index: u32, skin: New<Skin>) -> Result {
        skin.set(Skin::new(&pack.skeleton, item(pack.inner.skins(), index, &"index")?.clone()))
    }

    /// The pack's spring bones. FLEXOR_ERROR_NOT_FOUND says that it has none.
    fn flexor_springs_new_from_pack(pack: &Pack, springs: New<Springs>) -> Result {
        let Some(found) = pack.inner.springs() else {
            refuse!(NotFound, "the pack has no spring bones");
        };
        springs.set(Springs::new(&pack.skeleton, found.clone()))
    }

    /// The pack's ragdoll, whose shapes and joints the program makes in its own physics engine.
    /// FLEXOR_ERROR_NOT_FOUND says that it has none.
    fn flexor_ragdoll_new_from_pack(pack: &Pack, ragdoll: New<Ragdoll>) -> Result {
        let Some(found) = pack.inner.ragdoll() else {
            refuse!(NotFound, "the pack has no ragdoll");
        };
        ragdoll.set(Ragdoll::new(&pack.skeleton, found.clone()))
    }

    /// One of the pack's morphs.
    fn flexor_pack_morph(pack: &Pack, index: u32, morph: Report<Morph>) -> Result {
        let found = item(pack.inner.morphs(), index, &"index")?;
        morph.set(Morph {
            bone: found.bone.into(),
            name: pack.names.text(&found.name),
            target: found.target as u32,
            weight: found.weight,
            ..Morph::default()
        })
    }

    /// The index of the clip that has this name.
    fn flexor_pack_find_clip(pack: &Pack, name: &str, clip: Out<u32>) -> Result {
        let found = pack.inner.find(name);
        clip.set(found.ok_or_else(|| failure!(NotFound, "there is no clip {name:?}"))? as u32)
    }

    /// A clip's name, length and travel.
    fn flexor_pack_clip(pack: &Pack, clip: u32, info: Report<PackClip>) -> Result {
        let animation = pack.animation(clip)?;
        info.set(PackClip {
            seconds: animation.seconds(),
            name: pack.names.text(animation.name()),
            looping: animation.is_looping().into(),
            velocity: animation.velocity(),
            contact_count: animation.contacts().len() as u32,
            event_count: animation.events().len() as u32,
            ..PackClip::default()
        })
    }

    /// Copies out a clip's ground contacts, in the order that the feet land.
    fn flexor_pack_contacts(
        pack: &Pack,
        clip: u32,
        contacts: OutArray<Contact>,
        capacity: u32,
    ) -> Result {
        let describe = |contact: &pack::Contact| Contact {
            foot: pack.inner.anatomy().limbs[contact.limb].bones().last().into(),
            start: contact.start,
            end: contact.end,
        };
        contacts.fill(capacity, pack.animation(clip)?.contacts().iter().map(describe))
    }

    /// Copies out a clip's events, in order of time.
    fn flexor_pack_events(
        pack: &Pack,
        clip: u32,
        events: OutArray<Event>,
        capacity: u32,
    ) -> Result {
        let all = pack.animation(clip)?.events().iter();
        events.fill(capacity, all.map(|event| pack.names.event(event)))
    }

    /// Blends the whole pose toward a clip's, which stays in place. A weight of 1 replaces it. A time
    /// outside the clip wraps round if that loops, and otherwise gives its first or last pose.
    fn flexor_pack_sample(
        pack: &Pack,
        clip: u32,
        seconds: f32,
        weight: Weight,
        pose: Write<Pose>,
    ) -> Result {
        let animation = pack.animation(clip)?;
        if weight.0 < 1.0 {
            pose.whole(&pack.skeleton, "pose")?;
        }
        let pose = pose.of(&pack.skeleton)?;
        animation.clip().blend_into(animation.clip_time(seconds), weight.0, pose);
        Ok(())
    }

    /// A clip's root motion between two times, in the character's model space at the first. A loop's
    /// laps add up.
    fn flexor_pack_travel(
        pack: &Pack,
        clip: u32,
        from: f32,
        to: f32,
        travel: Out<Transform>,
    ) -> Result {
        travel.set(pack.animation(clip)?.travel(from, to))
    }
);
