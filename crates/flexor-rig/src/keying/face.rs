//! What an edit does to the keys of the `face` component.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::looping::{closed, opened};
use crate::face_names::other_side;
use crate::pose_edit::{check_numbers, no_key_error};
use crate::shot::face::{FaceKey, FaceReader};
use crate::shot::time::KeyTime;
use crate::{Ease, Edit, EditError, Operation, Shot, Side, Warning, WarningKind};

/// As [`Shot::apply`], for an edit on the face.
pub(super) fn apply(shot: &mut Shot, edit: &Edit) -> Result<Vec<Warning>, EditError> {
    let mut warnings = Vec::new();
    let keys = edited_keys(shot, edit, &mut warnings)?;
    let edited = closed(&Shot { face_keys: keys.into(), ..opened(shot) })?;
    if let [first, .., last] = &*edited.face_keys
        && edited.shot_loop.as_ref().is_some_and(|of| of.extent.last == last.frame)
        && last.frame.nearest_frame() == edit.frame
        && last.offsets != first.offsets
    {
        warnings.push(Warning::new(Edit::FACE, edit.frame, WarningKind::LastKeyReplaced));
    }
    *shot = edited;
    Ok(warnings)
}

/// Whether an edit of the whole pose has anything to do to the face.
pub(super) fn is_reached_by(shot: &Shot, edit: &Edit) -> bool {
    shot.rig().is_face(Edit::FACE)
        && match edit.operation {
            Operation::Key | Operation::Reset | Operation::CopyFrom(_) => true,
            Operation::Flip | Operation::MirrorFrom(_) => !shot.face_keys.is_empty(),
            Operation::DeleteKey | Operation::MoveKey(_) => {
                !shown_at(&shot.face_keys, edit.frame).is_empty()
            }
            _ => false,
        }
}

/// The face's keys as they are after an edit.
pub(super) fn edited_keys(
    shot: &Shot,
    edit: &Edit,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<FaceKey>, EditError> {
    check_numbers(edit)?;
    // An edit starts from what is seen, unless it is past the end of a loop and so lengthens it.
    let extent = shot.shot_loop.as_ref().map(|of| of.extent);
    let extent = extent.filter(|extent| edit.frame <= extent.last.nearest_frame());
    let open = opened(shot);
    let reader = FaceReader::new(if extent.is_some() { shot } else { &open });
    let seam = extent.filter(|extent| edit.frame == extent.last.nearest_frame());
    let mut keys = shot.face_keys.to_vec();
    let shown = shown_at(&keys, edit.frame);
    let own_time = keys[shown.clone()].last().map(|key| key.frame);
    let time = seam.map(|extent| extent.last).or(own_time).unwrap_or(edit.frame.into());

    let mut offsets = reader.offsets(time.frames());
    match &edit.operation {
        Operation::Set(changes) => {
            for (setting, value) in values_set(shot, edit, changes, warnings)? {
                let offset = value - reader.base_value(&setting, time.frames());
                offsets.insert(setting, offset);
            }
        }
        Operation::Key => {}
        Operation::Reset => offsets.clear(),
        Operation::CopyFrom(frame) => offsets = reader.offsets((*frame).into()),
        Operation::Flip => offsets = mirrored(shot, &offsets, None),
        Operation::MirrorFrom(side) => offsets = mirrored(shot, &offsets, Some(*side)),
        Operation::DeleteKey | Operation::MoveKey(_) => return retimed(keys, edit),
        other => {
            return Err(EditError::NotAllowed {
                on: edit.on.clone(),
                operation: other.name(),
                hint: "it takes set, key, reset, delete_key, move_key, copy_from, mirror_from and flip"
                    .to_owned(),
            });
        }
    }
    offsets.retain(|_, offset| *offset != 0.0);
    let offsets = Arc::new(offsets);
    // A loop's two ends are one pose.
    if let Some(extent) = seam {
        put(&mut keys, extent.first, offsets.clone(), None);
    }
    put(&mut keys, time, offsets, edit.ease);
    Ok(keys)
}

/// The value that a `set` gives each setting, under the setting's own name.
fn values_set(
    shot: &Shot,
    edit: &Edit,
    changes: &BTreeMap<String, f32>,
    warnings: &mut Vec<Warning>,
) -> Result<BTreeMap<String, f32>, EditError> {
    let mut values = BTreeMap::new();
    for (name, &value) in changes {
        let settings = shot.rig().find_face_settings(name)?;
        if !(0.0..=1.0).contains(&value) {
            return Err(EditError::invalid(name, format!("is {value}, but runs from 0 to 1")));
        }
        values.extend(settings.into_iter().map(|setting| (setting.to_owned(), value)));
    }
    if edit.mirror {
        let settings = shot.rig().face().settings();
        let partner =
            |(name, &value): (&String, &f32)| Some((other_side(&settings, name)?.1, value));
        let partners: Vec<_> = values.iter().filter_map(partner).collect();
        if partners.is_empty() {
            warnings.push(Warning::new(&edit.on, edit.frame, WarningKind::NoOtherSide));
        }
        for (name, value) in partners {
            values.entry(name).or_insert(value);
        }
    }
    Ok(values)
}

/// The offsets with one side's given to the other, or with `None` exchanged.
fn mirrored(
    shot: &Shot,
    offsets: &BTreeMap<String, f32>,
    from: Option<Side>,
) -> BTreeMap<String, f32> {
    let settings = shot.rig().face().settings();
    let offset_for = |&(name, _): &(&str, f32)| {
        let partner = other_side(&settings, name).filter(|(side, _)| Some(*side) != from);
        let source = partner.as_ref().map_or(name, |(_, partner)| partner);
        Some((name.to_owned(), *offsets.get(source)?))
    };
    settings.iter().filter_map(offset_for).collect()
}

/// The keys with those at the edit's frame deleted or moved.
fn retimed(mut keys: Vec<FaceKey>, edit: &Edit) -> Result<Vec<FaceKey>, EditError> {
    let taken: Vec<FaceKey> = keys.drain(shown_at(&keys, edit.frame)).collect();
    let Some(earliest) = taken.first().map(|key| key.frame.frames()) else {
        return Err(no_key_error(edit.operation.name(), edit.frame));
    };
    if let Operation::MoveKey(to) = edit.operation {
        if !shown_at(&keys, to).is_empty() {
            let problem = format!("to frame {to} would replace another key of {:?}", Edit::FACE);
            return Err(EditError::invalid("move_key", problem));
        }
        // A key that lies just before its frame cannot go to frame 0, so then all go a little later.
        let shift = (f64::from(to) - f64::from(edit.frame)).max(-earliest);
        for key in taken {
            let frame = KeyTime::from_frames(key.frame.frames() + shift);
            put(&mut keys, frame, key.offsets, Some(key.ease));
        }
    }
    Ok(keys)
}

/// Without an `ease` a key keeps what it has, and a new one is smooth.
fn put(
    keys: &mut Vec<FaceKey>,
    frame: KeyTime,
    offsets: Arc<BTreeMap<String, f32>>,
    ease: Option<Ease>,
) {
    match keys.binary_search_by_key(&frame, |key| key.frame) {
        Ok(index) => {
            keys[index] = FaceKey { frame, ease: ease.unwrap_or(keys[index].ease), offsets }
        }
        Err(index) => {
            keys.insert(index, FaceKey { frame, ease: ease.unwrap_or_default(), offsets })
        }
    }
}

/// The indices of the keys that a timeline shows on a frame.
fn shown_at(keys: &[FaceKey], frame: u32) -> Range<usize> {
    let start = keys.partition_point(|key| key.frame.nearest_frame() < frame);
    start..keys.partition_point(|key| key.frame.nearest_frame() <= frame)
}
