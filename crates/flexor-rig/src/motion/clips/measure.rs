//! What a game needs to know of a clip: how fast it goes, and when each foot is down.

use flexor::{Bone, Clip, Vec3};
use serde::Serialize;

use super::cycle::is_loop;
use super::root_path::RootPath;
use crate::Rig;
use crate::motion::contacts::GroundContacts;
use crate::motion::curves::{Frames, scene_at};
use crate::motion::leg_motion::LegMotion;
use crate::motion::repeat::{Plays, repeat_figures};
use crate::motion::sole::TrackedLeg;

/// A loop of up to this many seconds is played three times, so that its contacts are found across the seam.
const SHORT_LOOP_SECONDS: f32 = 10.0;
/// A longer clip than this many frames is looked at less often.
const MOST_FRAMES: usize = 100_000;

/// How a clip moves a figure. Vectors are in the scene, in its units a second.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClipMotion {
    /// The body's mean velocity along the floor, from its start to its end.
    pub velocity: Vec3,
    /// How fast it turns about the vertical on average, in degrees a second to its left.
    pub turn_rate: f32,
    /// If the clip walks in place, the velocity at which to move it so that its feet do not slide.
    pub in_place_velocity: Option<Vec3>,
    /// Whether it ends in its first pose, once the travel is taken out.
    pub loops: bool,
    /// Each stay of a foot on the ground, by leg and then in order of time. One that crosses a loop's
    /// seam is listed twice: until the clip's end, and from 0.
    pub contacts: Vec<GroundContact>,
}

/// One stay of a foot on the ground.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroundContact {
    /// The name of the leg, such as `leg.L`.
    pub component: String,
    /// The foot, or the last bone of a leg that has none.
    #[serde(skip)]
    pub bone: Bone,
    /// When it lands, in seconds.
    pub from: f32,
    /// When it lifts.
    pub until: f32,
}

/// Measures a clip of the rig's character. A wait or a T-pose before its motion does not count.
pub fn measure_clip(rig: &Rig, clip: &Clip) -> ClipMotion {
    let path = RootPath::of(rig, clip);
    let seconds = f64::from(path.until - path.from);
    let per_second = if seconds > 0.0 { seconds.recip() } else { 0.0 };
    let last = path.positions.len() - 1;
    let mut motion = ClipMotion {
        velocity: ((path.positions[last] - path.positions[0]) * per_second).as_vec3(),
        turn_rate: ((path.yaws[last] - path.yaws[0]).to_degrees() * per_second) as f32,
        loops: seconds > 0.0 && is_loop(rig, clip),
        ..ClipMotion::default()
    };
    if seconds > 0.0 && !TrackedLeg::all(rig).is_empty() {
        add_contacts(rig, clip, &mut motion);
    }
    motion
}

fn add_contacts(rig: &Rig, clip: &Clip, motion: &mut ClipMotion) {
    let is_short_loop = motion.loops && clip.seconds() <= SHORT_LOOP_SECONDS;
    let repeated =
        is_short_loop.then(|| repeat_figures(&[rig], clip, Plays::from(3)).ok()).flatten();
    let plays = if repeated.is_some() { 3 } else { 1 };
    let steps = Frames::of(clip).last.clamp(1, MOST_FRAMES);
    let time = |step: usize| (f64::from(clip.seconds()) * step as f64 / steps as f64) as f32;

    let mut legs = LegMotion::new(rig, time(1).recip());
    for step in 0..=plays * steps {
        let pose = scene_at(rig, repeated.as_ref().unwrap_or(clip), time(step));
        legs.add_frame(rig, pose.into_pose());
    }
    let found = GroundContacts::find(&legs);
    motion.in_place_velocity = found.in_place_speed.map(|_| -found.ground_velocity.as_vec3());
    let middle = plays / 2 * steps;
    for (leg, contacts) in legs.legs.iter().zip(&found.of_leg) {
        for contact in contacts {
            let [first, last] =
                [contact.first, contact.last()].map(|step| step.saturating_sub(middle).min(steps));
            motion.contacts.extend((first < last).then(|| GroundContact {
                component: leg.component.name().to_owned(),
                bone: leg.foot(),
                from: time(first),
                until: time(last),
            }));
        }
    }
}
