//! The rig's components, and its evaluation.

use flexor::anatomy::{Place, Role, Side};
use flexor::{PoseRead, PoseWrite};
use flexor_document::RigFile;
use flexor_rig::Kind;

use super::{Document, invalid};
use crate::boundary::{Array, Bone, Bool, Out, Quat, Read, Report, Result, Text, Vec3, Write};
use crate::pose::Pose;
use crate::skeleton::item;

enumeration! {
    /// What a component of a rig is.
    enum ComponentKind as "COMPONENT" {
        /// One bone that moves freely.
        BONE = 0,
        /// Two segments: an arm or a leg.
        LIMB = 1,
        /// Three or more segments that fold together.
        FOLD = 2,
        /// A spine, neck, tail or finger.
        CHAIN = 3,
        /// A head that can look at a target.
        AIM = 4,
    }
}

enumeration! {
    /// What a component is for, whatever it is called. A later library may give further values.
    enum ComponentRole as "ROLE" {
        /// Anything else, such as a tentacle, an ear or a prop.
        OTHER = 0,
        /// What carries the whole character through the scene.
        ROOT = 1,
        /// The pelvis.
        HIPS = 2,
        /// The back, from the hips to the chest.
        SPINE = 3,
        /// From the chest to the head.
        NECK = 4,
        /// The skull.
        HEAD = 5,
        /// A tail.
        TAIL = 6,
        /// A limb that ends in a hand.
        ARM = 7,
        /// A limb that the figure stands on, fore or hind.
        LEG = 8,
        /// A wing.
        WING = 9,
        /// A fin.
        FIN = 10,
        /// The collarbone.
        CLAVICLE = 11,
        /// A finger or a thumb.
        FINGER = 12,
        /// The front of a foot.
        TOES = 13,
    }
}

enumeration! {
    /// Which side of the body a component is on.
    enum ComponentSide as "SIDE" {
        /// The middle of the body.
        NONE = 0,
        /// The character's own left.
        LEFT = 1,
        /// The character's own right.
        RIGHT = 2,
    }
}

enumeration! {
    /// Which of a quadruped's legs, or which of a hand's fingers, a component is.
    enum ComponentPlace as "PLACE" {
        /// None of these, as for a biped's leg.
        NONE = 0,
        /// A foreleg, or its toes.
        FORE = 1,
        /// A quadruped's hind leg.
        HIND = 2,
        /// The thumb.
        THUMB = 3,
        /// The finger next to the thumb.
        INDEX = 4,
        /// The middle finger.
        MIDDLE = 5,
        /// The ring finger.
        RING = 6,
        /// The finger farthest from the thumb.
        LITTLE = 7,
    }
}

impl ComponentRole {
    fn of(role: Role) -> Self {
        match role {
            Role::Root => Self::ROOT,
            Role::Hips => Self::HIPS,
            Role::Spine => Self::SPINE,
            Role::Neck => Self::NECK,
            Role::Head => Self::HEAD,
            Role::Tail => Self::TAIL,
            Role::Arm => Self::ARM,
            Role::Leg => Self::LEG,
            Role::Wing => Self::WING,
            Role::Fin => Self::FIN,
            Role::Clavicle => Self::CLAVICLE,
            Role::Finger => Self::FINGER,
            Role::Toes => Self::TOES,
            _ => Self::OTHER,
        }
    }
}

impl ComponentSide {
    fn of(side: Option<Side>) -> Self {
        match side {
            Some(Side::Left) => Self::LEFT,
            Some(Side::Right) => Self::RIGHT,
            None => Self::NONE,
        }
    }
}

impl ComponentPlace {
    fn of(place: Option<Place>) -> Self {
        match place {
            Some(Place::Fore) => Self::FORE,
            Some(Place::Hind) => Self::HIND,
            Some(Place::Thumb) => Self::THUMB,
            Some(Place::Index) => Self::INDEX,
            Some(Place::Middle) => Self::MIDDLE,
            Some(Place::Ring) => Self::RING,
            Some(Place::Little) => Self::LITTLE,
            _ => Self::NONE,
        }
    }
}

growable! {
    /// A part of a rig that is keyed as one. Its bones are what a solver for that part takes.
    struct Component as "component" {
        /// What it is.
        kind: ComponentKind = ComponentKind::BONE,
        /// Whether it is a leg.
        has_foot: Bool = Bool::FALSE,
        /// How many `bones` there are.
        bone_count: u32 = 0,
        /// Such as "arm.L".
        name: Text = Text::NONE,
        /// Its joints, from the body outward.
        bones: Array<Bone> = Array::NONE,
        /// What it is for.
        role: ComponentRole = ComponentRole::OTHER,
        /// Which side it is on.
        side: ComponentSide = ComponentSide::NONE,
        /// Which leg or finger it is.
        place: ComponentPlace = ComponentPlace::NONE,
        /// Tells it from others of the same role, side and place, from front to back. It is 0 for the
        /// only or the main one.
        number: u32 = 0,
    }
}

growable! {
    /// Something of a rig that an edit can drag, as it is at one frame.
    struct RigHandle as "rig_handle" {
        /// Where it is in the scene.
        position: Vec3 = Vec3::ZERO,
        /// Its own frame, with X along the bone.
        rotation: Quat = Quat::IDENTITY,
        /// Whether it can be moved.
        moves: Bool = Bool::FALSE,
        /// Whether it can be rotated.
        rotates: Bool = Bool::FALSE,
        /// Whether it can be scaled.
        scales: Bool = Bool::FALSE,
    }
}

export!(
    /// Corrects the rig by the text of a rig file. Keys are kept where they still fit. `name`
    /// stands for the file in messages.
    fn flexor_document_apply_rig_file(document: Write<Document>, name: &str, text: &str) -> Result {
        let file = RigFile::parse(name, text).map_err(invalid)?;
        document.change_on_workers(|document| document.apply_rig_file(&file))
    }

    /// One of the rig's components, from the root outward.
    fn flexor_document_component(
        document: Read<Document>,
        index: u32,
        component: Report<Component>,
    ) -> Result {
        let found = item(document.inner.rig().components(), index, &"index")?;
        let (name, bones) = &document.mirror.components[index as usize];
        component.set(Component {
            kind: match found.kind() {
                Kind::Bone => ComponentKind::BONE,
                Kind::Limb => ComponentKind::LIMB,
                Kind::Fold => ComponentKind::FOLD,
                Kind::Chain => ComponentKind::CHAIN,
                Kind::Aim => ComponentKind::AIM,
                other => refuse!(Internal, "the component's kind has no name in C: {other:?}"),
            },
            has_foot: found.has_foot().into(),
            bone_count: bones.len() as u32,
            name: name.into(),
            bones: Array::lend(bones),
            role: ComponentRole::of(found.role()),
            side: ComponentSide::of(found.side()),
            place: ComponentPlace::of(found.part().place),
            number: found.part().number.into(),
            ..Component::default()
        })
    }

    /// The index of the component that has this name, such as "leg.L", in any letter case.
    fn flexor_document_find_component(
        document: Read<Document>,
        name: &str,
        index: Out<u32>,
    ) -> Result {
        let rig = document.inner.rig();
        let found = rig.component(name).and_then(|found| {
            rig.components().iter().position(|component| component.name() == found.name())
        });
        index.set(found.ok_or_else(|| failure!(NotFound, "there is no component {name:?}"))? as u32)
    }

    /// What edits call one of the rig's handles, such as "arm.L.wrist".
    fn flexor_document_handle_name(
        document: Read<Document>,
        index: u32,
        name: Out<Text>,
    ) -> Result {
        name.set(item(&document.mirror.handles, index, &"index")?)
    }

    /// Where a handle is at a frame, which may have a fraction. "bone:NAME" is a handle too.
    fn flexor_document_handle(
        document: Read<Document>,
        frame: f32,
        name: &str,
        handle: Report<RigHandle>,
    ) -> Result {
        let Some(found) = document.inner.shot().evaluate(frame).handle(name) else {
            refuse!(NotFound, "there is no handle {name:?}");
        };
        handle.set(RigHandle {
            position: found.position,
            rotation: found.rotation.into(),
            moves: found.allows.moves.into(),
            rotates: found.allows.rotates.into(),
            scales: found.allows.scales.into(),
            ..RigHandle::default()
        })
    }

    /// The value at a frame of one of a component's channels, such as "path" or "goal.x".
    fn flexor_document_channel(
        document: Read<Document>,
        frame: f32,
        component: &str,
        channel: &str,
        value: Out<f32>,
    ) -> Result {
        let Some(found) = document.inner.shot().channels(frame).get(component, channel) else {
            refuse!(NotFound, "there is no channel {channel:?} of a component {component:?}");
        };
        value.set(found)
    }

    /// Writes the pose at a frame, before any springs or ragdoll. Frames may have fractions, and be
    /// evaluated in any order and on any threads.
    fn flexor_document_evaluate(document: Read<Document>, frame: f32, pose: Write<Pose>) -> Result {
        pose.of(&document.mirror.skeleton)?.copy_pose(&document.inner.shot().pose(frame));
        Ok(())
    }

    /// Lays the channels of a frame over a pose that the program has made, in place of the base
    /// clip.
    fn flexor_document_evaluate_over(
        document: Read<Document>,
        frame: f32,
        pose: Write<Pose>,
    ) -> Result {
        let skeleton = &document.mirror.skeleton;
        pose.whole(skeleton, "pose")?;
        let base: Vec<_> = skeleton.bones().map(|bone| pose.local(bone)).collect();
        let posed =
            document.inner.shot().channels(frame).evaluate(&base.into()).map_err(invalid)?;
        pose.copy_pose(posed.pose());
        Ok(())
    }
);
