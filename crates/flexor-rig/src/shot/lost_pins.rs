//! Finding where an end is pulled off its pin, because the body has taken the pin out of its reach.

use flexor::InstructionSet;

use super::Shot;
use super::player::{BLOCK, ShotPlayer};
use super::track::PinSpan;
use crate::evaluate::{ComponentContext, EvaluationScope};
use crate::pose_edit::ComponentEditor;
use crate::rig::Component;
use crate::values::ComponentChannels;

/// A pin is lost if its pivot is farther from it than this, in sizes of the component.
const LOST_DISTANCE: f64 = 0.01;
/// The same for a limb of one bone, which can only point at its pin. Planted at 45 degrees under level
/// hips, it is short by 0.41 of its length.
const LOST_BY_ONE_BONE: f64 = 0.5;

/// An unbroken run of frames on which a pin does not hold.
pub(crate) struct LostPin<'a> {
    pub(crate) component: &'a Component,
    pub(crate) first: u32,
    pub(crate) last: u32,
    /// The farthest that the pivot is from the pin, in scene units.
    pub(crate) distance: f64,
}

/// Those in frames 0 to `last_frame`, by component and then in order of time.
pub(crate) fn lost_pins(shot: &Shot, last_frame: u32) -> Vec<LostPin<'_>> {
    let mut lost: Vec<LostPin<'_>> = Vec::new();
    for (&id, track) in &shot.tracks {
        let component = shot.rig.component_at(id);
        // A single bone goes wherever it is pinned.
        if component.limb().is_none() || track.pins.is_empty() {
            continue;
        }
        let allowed = if component.only_aims() { LOST_BY_ONE_BONE } else { LOST_DISTANCE };
        let whole_frames =
            |pin: &PinSpan| pin.from.frames().ceil() as u32..=pin.until.frames() as u32;
        let held = track.pins.iter().flat_map(whole_frames);
        let mut frames: Vec<u32> = held.take_while(|&frame| frame <= last_frame).collect();
        frames.dedup();
        let mut player = ShotPlayer::new(shot);
        for frames in frames.chunks(BLOCK) {
            let times = frames.iter().copied().map(f64::from);
            let block = player.play(times, EvaluationScope::UpTo(id), InstructionSet::best());
            for ((&frame, evaluated), channels) in
                frames.iter().zip(block.frames).zip(block.channels)
            {
                let Some(context) = evaluated.context(id) else { continue };
                let distance = distance_from_pin(component, context, channels.of(component));
                if distance <= allowed * component.size {
                    continue;
                }
                match lost.last_mut() {
                    Some(run) if run.component.id == id && run.last + 1 == frame => {
                        run.last = frame;
                        run.distance = run.distance.max(distance);
                    }
                    _ => lost.push(LostPin { component, first: frame, last: frame, distance }),
                }
            }
        }
    }
    lost
}

fn distance_from_pin(
    component: &Component,
    context: &ComponentContext,
    values: &ComponentChannels,
) -> f64 {
    let Some(hold) = values.hold else { return 0.0 };
    let (pin, _) = context.pin_in_scene(&hold);
    let editor = ComponentEditor {
        component,
        context: context.clone(),
        values: values.clone(),
        is_over_clip: false,
    };
    editor.pin_placement(values, hold.pivot).position.distance(pin)
}
