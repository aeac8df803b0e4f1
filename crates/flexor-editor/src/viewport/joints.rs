//! The skeleton's joints at rest, to be picked and moved while the rig is being corrected.

use flexor::glam::Vec2;
use flexor::{Bone, ModelPose, Quat, Vec3};
use flexor_rig::manipulate::{Camera, Color, DrawList, Manipulator, Orientation, Tool};
use flexor_rig::{Allowed, PosedHandle};

use super::gesture::Gesture;
use super::overlay::{WHITE, name_tag};
use crate::session::Session;

/// How many points from a joint still count as on it.
const REACH: f32 = 10.0;
const PICKED: Color = Color::rgb(120, 230, 150);

fn rest(session: &Session) -> ModelPose {
    ModelPose::rest(session.stage().skeleton())
}

/// The joint that can be moved, and where it is.
pub(super) fn selected(session: &Session) -> Option<(Bone, Vec3)> {
    let joint = session.rigging.as_ref().filter(|rigging| rigging.picked.is_none())?.joint?;
    Some((joint, rest(session).position(joint)))
}

pub(super) fn manipulator(session: &Session, camera: &Camera) -> Option<Manipulator> {
    let mut handle = PosedHandle::new("joint", Allowed::MOVE, selected(session)?.1, Quat::IDENTITY);
    handle.size = 0.2 * session.stage().size();
    Manipulator::new(&handle, Tool::Move, Orientation::World, camera)
}

fn under(session: &Session, camera: &Camera, pixel: Vec2) -> Option<Bone> {
    let model = rest(session);
    let bones = session.stage().skeleton().order().iter();
    let distances = bones
        .filter_map(|&bone| Some((camera.project(model.position(bone))?.distance(pixel), bone)));
    let nearest =
        distances.filter(|(distance, _)| *distance < REACH).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, bone)| bone)
}

pub(super) fn press(session: &mut Session, camera: &Camera, pixel: Vec2) -> Gesture {
    let grabbed = manipulator(session, camera)
        .and_then(|arrows| Some(arrows.grab(arrows.pick(pixel)?, pixel)));
    if let Some(drag) = grabbed {
        return Gesture::Joint(drag, Vec3::ZERO);
    }
    let (Some(joint), Some(rigging)) = (under(session, camera, pixel), &mut session.rigging) else {
        return Gesture::Missed(pixel);
    };
    match &mut rigging.picked {
        Some(picked) if picked.contains(&joint) => picked.retain(|&other| other != joint),
        Some(picked) => picked.push(joint),
        None => rigging.joint = Some(joint),
    }
    Gesture::Idle
}

pub(super) fn draw(
    session: &Session,
    camera: &Camera,
    pointer: Option<Vec2>,
    gesture: &Gesture,
    list: &mut DrawList,
) {
    let model = rest(session);
    let skeleton = session.stage().skeleton();
    for bone in skeleton.bones() {
        list.dot(model.position(bone), 3.4, Color::rgb(20, 22, 28));
        list.dot(model.position(bone), 2.4, WHITE);
    }
    let picked = session.rigging.as_ref().and_then(|rigging| rigging.picked.as_deref());
    let own =
        session.component().map(|component| (component.bones(), Color::of_component(component)));
    if let Some((bones, color)) = picked.map(|bones| (bones, PICKED)).or(own) {
        list.line(bones.iter().map(|&bone| model.position(bone)), 3.0, color);
        bones.iter().for_each(|&bone| list.dot(model.position(bone), 5.5, color));
    }
    if let Gesture::Joint(drag, _) = gesture {
        return drag.draw(list);
    }
    if let Some(arrows) = manipulator(session, camera) {
        arrows.draw(pointer.and_then(|pointer| arrows.pick(pointer)), list);
    }
    if let Some(bone) = pointer.and_then(|pointer| under(session, camera, pointer)) {
        list.dot(model.position(bone), 5.0, WHITE);
        name_tag(model.position(bone), skeleton.name(bone), list);
    }
}
