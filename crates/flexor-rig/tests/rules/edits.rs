//! Seeded edits of every kind.

use flexor::Quat;
use flexor_rig::{Component, Ease, Edit, Operation, Pin, Pivot, Role, Shot, Side, Space};

use super::LAST_FRAME;
use crate::harness::Random;

/// Edits are this many frames apart, so that the way between two keys takes some time.
pub(super) const FRAME_STEP: u32 = 6;

fn below(random: &mut Random, count: usize) -> usize {
    (random.between(0.0, count as f32) as usize).min(count - 1)
}

fn pick<T: Clone>(random: &mut Random, items: &[T]) -> T {
    items[below(random, items.len())].clone()
}

fn random_frame(random: &mut Random) -> u32 {
    below(random, (LAST_FRAME / FRAME_STEP) as usize + 1) as u32 * FRAME_STEP
}

pub(super) fn random_edit(random: &mut Random, shot: &Shot) -> Edit {
    let rig = shot.rig();
    let is_main = |one: &&Component| {
        use Role::{Arm, Head, Hips, Leg, Neck, Root, Spine};
        matches!(one.role(), Arm | Leg | Hips | Spine | Neck | Head | Root)
    };
    let components: Vec<&Component> = rig.components().iter().filter(is_main).collect();
    let component = pick(random, &components);
    let frame = random_frame(random);
    let ease =
        pick(random, &[None, None, Some(Ease::Smooth), Some(Ease::Spline), Some(Ease::Linear)]);
    let edit = match below(random, 10) {
        0..=4 => handle_edit(random, shot, component, frame),
        5..=7 => component_edit(random, shot, component, frame),
        _ => {
            let operations = [
                Operation::Key,
                Operation::Key,
                Operation::Key,
                Operation::Reset,
                Operation::DeleteKey,
                Operation::MoveKey(random_frame(random)),
                Operation::CopyFrom(random_frame(random)),
                Operation::MirrorFrom(pick(random, &[Side::Left, Side::Right])),
                Operation::Flip,
            ];
            let on = pick(random, &[component.name(), Edit::WHOLE_POSE]);
            Edit::new(frame, on, pick(random, &operations))
        }
    };
    edit.with_ease(ease)
}

fn handle_edit(random: &mut Random, shot: &Shot, component: &Component, frame: u32) -> Edit {
    let handle = pick(random, &component.handles().iter().collect::<Vec<_>>());
    let posed = shot.evaluate(frame as f32).handle(handle.path()).unwrap();
    let shift = random.direction() * random.between(0.0, 0.25) * component.size();
    let axis = random.direction();
    let degrees = random.between(0.0, 40.0);
    let mut operations = Vec::new();
    if handle.allows().moves {
        operations.extend([Operation::MoveBy(shift), Operation::MoveTo(posed.position + shift)]);
    }
    if handle.allows().rotates {
        let turned = Quat::from_axis_angle(axis, degrees.to_radians()) * posed.rotation;
        operations.extend([Operation::rotate_by(axis, degrees), Operation::RotateTo(turned)]);
    }
    if handle.allows().scales && below(random, 3) == 0 {
        operations.push(Operation::ScaleBy(flexor::Vec3::splat(random.between(0.9, 1.1))));
    }
    let operation = pick(random, &operations);
    let moves = matches!(operation, Operation::MoveBy(_) | Operation::MoveTo(_));
    let edit = Edit::new(frame, handle.path(), operation);
    edit.with_pull(moves && below(random, 4) == 0).with_mirror(below(random, 6) == 0)
}

fn component_edit(random: &mut Random, shot: &Shot, component: &Component, frame: u32) -> Edit {
    let rig = shot.rig();
    let other = pick(random, &rig.components().iter().collect::<Vec<_>>());
    let bone = rig.skeleton().name(*other.bones().last().unwrap()).to_owned();
    let pin = Pin::until((frame + FRAME_STEP * below(random, 4) as u32).min(LAST_FRAME));
    let pivot = pick(random, &[Pivot::End, Pivot::Heel, Pivot::Toe]);
    let spaces = [Space::World, Space::Parent, Space::Hips, Space::Bone(bone.clone())];
    let mut operations = vec![
        Operation::Space(pick(random, &spaces)),
        Operation::Space(pick(random, &spaces)),
        Operation::Pin(pin.clone()),
        Operation::Pin(pick(random, &[pin.clone().with_bone(bone), pin.with_pivot(pivot)])),
        Operation::Unpin,
    ];
    for setting in component.channels().iter().filter(|channel| channel.is_setting()).take(9) {
        let value = match setting.name() {
            "softness" => random.between(0.0, 0.1),
            "pitch" => random.between(-0.5, 0.5),
            "path" | "pole_hold" | "stretch" | "look" => pick(random, &[0.0, 1.0, 0.5]),
            _ => random.between(-20.0, 30.0),
        };
        if setting.name() == "path" || below(random, 2) == 0 {
            operations.push(Operation::set(setting.name(), value));
        }
    }
    Edit::new(frame, component.name(), pick(random, &operations))
}

/// One line, for a failure's message.
pub(super) fn summary(edit: &Edit) -> String {
    let Edit { frame, on, operation, mirror, pull, ease, .. } = edit;
    let mirror = if *mirror { " mirror" } else { "" };
    let pull = if *pull { " pull" } else { "" };
    format!("{frame} {on} {operation:?}{mirror}{pull} {ease:?}")
}
