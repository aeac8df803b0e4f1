//! A document's faults: all of them for a check, and for a bake those that it has added.

use flexor::sort::CompactSort;
use flexor_io::limits;
use flexor_rig::{
    AddedFaults, Checked, Fault, FaultKind, Plays, Shot, added_faults, added_shape_faults,
    check_cycle, check_repeat, mirror_clip, repeat_figures,
};

use crate::Error;
use crate::base::frames_in;
use crate::performance::Performance;
use crate::rigging::RiggedCharacter;

/// Refuses a shot that has too many frames to check.
pub(crate) fn check_length(performance: &Performance) -> Result<(), Error> {
    let shot = &performance.shot;
    let frames = performance.bake.frames_at(shot, shot.fps());
    let checked = limits::check_output(frames, shot.rig().skeleton().bone_count());
    checked.map_err(|error| Error::new(format!("the shot is too long to check: {error}")))
}

/// The rig's faults, and then the motion's in order of time. Frames past the limit are left out.
pub(crate) fn check(rigged: &RiggedCharacter, performance: &Performance) -> Checked {
    let mut performance = performance.clone();
    if check_length(&performance).is_err() {
        let last_frame = limits::most_frames(rigged.rig.skeleton().bone_count()) - 1;
        performance.bake.seconds = Some(last_frame as f32 / performance.shot.fps());
    }
    let mut checked = performance.check(rigged);
    let plays = performance.plays;
    check_repeat(&performance.shot, plays, performance.last_frame(), &mut checked.faults);
    if performance.base.cycle && checked.faults.iter().all(|fault| fault.kind != FaultKind::Seam) {
        checked.faults.extend(check_cycle(&performance.shot, performance.last_frame()));
    }
    if let Ok(Some(source)) = source_of_fit(&performance) {
        // Only the source shows that a limb should move, or that the figure should keep to the floor.
        let is_new = |fault: &Fault| {
            matches!(fault.kind, FaultKind::Frozen | FaultKind::OffFloor)
                && checked
                    .faults
                    .iter()
                    .all(|known| (known.kind, &known.bone) != (fault.kind, &fault.bone))
        };
        let mut of_fit = added_to_shape(rigged, &performance, Some(&source)).by_fit;
        of_fit.retain(is_new);
        checked.faults.extend(of_fit);
    } else if performance.base.clip.is_some_and(|clip| rigged.asset.has_other_channels(clip))
        || performance.shot.base().is_some_and(flexor_rig::moves_named_curves)
    {
        // A clip of a face moves no bone.
        checked.faults.retain(|fault| fault.kind != FaultKind::Frozen);
    }
    checked.faults.order_by_key(|fault| fault.frame);
    checked
}

/// A warning for each kind of fault that the fit or the keys gave a component.
pub(crate) fn warnings_of_added(
    rigged: &RiggedCharacter,
    performance: &Performance,
) -> Vec<String> {
    if !performance.has_keys() && performance.clip_source.is_none() {
        return Vec::new();
    }
    let source = match check_length(performance).and_then(|()| source_of_fit(performance)) {
        Ok(source) => source,
        Err(error) => return vec![format!("no faults were looked for: {error}")],
    };
    let plays = performance.plays;
    let added = added_faults(&performance.shot, plays, source.as_ref(), performance.last_frame());
    let of_shape = added_to_shape(rigged, performance, source.as_ref());
    let by_fit = in_words("the fit", &[of_shape.by_fit, added.by_fit].concat());
    let by_keys = in_words("the edits", &[of_shape.by_keys, added.by_keys].concat());
    [by_fit, by_keys].concat()
}

fn added_to_shape(
    rigged: &RiggedCharacter,
    performance: &Performance,
    source: Option<&Shot>,
) -> AddedFaults {
    let source = performance.clip_source.as_deref().map(RiggedCharacter::character).zip(source);
    added_shape_faults(rigged.character(), &performance.shot, source, performance.last_frame())
}

/// The clip that the base was fitted from, on its own rig, with one seam if the base has any.
fn source_of_fit(performance: &Performance) -> Result<Option<Shot>, Error> {
    let Some((source, index)) = performance.clip_source.as_ref().zip(performance.base.clip) else {
        return Ok(None);
    };
    let mut clip = performance.part.of(&source.character().clips[index])?;
    if performance.base.mirror {
        clip = mirror_clip(source.character(), &source.rig, &clip).map_err(Error::new)?;
    }
    let plays = Plays { count: performance.plays.count.min(2), ..performance.plays };
    let fps = performance.shot.fps();
    let frames = frames_in(f64::from(clip.seconds()) * f64::from(plays.count), fps);
    limits::check_output(frames, source.rig.skeleton().bone_count())?;
    let mut shot = Shot::new(source.rig.clone());
    shot.set_fps(fps).map_err(Error::new)?;
    shot.set_base(Some(repeat_figures(&[&source.rig], &clip, plays).map_err(Error::new)?));
    Ok(Some(shot))
}

/// Names the first fault of each kind in each component, and counts the others.
fn in_words(cause: &str, faults: &[Fault]) -> Vec<String> {
    let mut firsts: Vec<(&Fault, usize)> = Vec::new();
    for fault in faults {
        let is_like =
            |first: &Fault| first.kind == fault.kind && first.component == fault.component;
        match firsts.iter_mut().find(|(first, _)| is_like(first)) {
            Some((_, others)) => *others += 1,
            None => firsts.push((fault, 0)),
        }
    }
    let warning = |(fault, others): (&Fault, usize)| {
        let Fault { bone, message, .. } = fault;
        let component = fault.component.as_deref().unwrap_or(bone);
        let frame = fault.frame.unwrap_or(0);
        let kind = fault.kind.name();
        let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
        let article = if kind.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
        format!(
            "{component} at frame {frame}: {cause} added {article} `{kind}` fault: {bone} {message}{more}"
        )
    };
    firsts.into_iter().map(warning).collect()
}
