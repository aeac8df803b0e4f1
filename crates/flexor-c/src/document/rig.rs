//! The rig's components, and its evaluation.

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
