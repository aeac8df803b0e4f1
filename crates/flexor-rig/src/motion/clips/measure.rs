//! What a game needs to know of a clip: how fast it goes, and when each foot is down.

use flexor::pack::Contact;
use flexor::{Bone, Clip, Vec3};
use serde::Serialize;

use super::cycle::is_loop;
use super::footing::Footing;
use super::root_path::RootPath;
use crate::Rig;
use crate::motion::sole::TrackedLeg;

/// A speed or a rate of turn below this is rounding, and is given as 0.
const ROUNDING: f32 = 1e-5;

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
        velocity: ((path.positions[last] - path.positions[0]) * per_second).as_vec3().map(denoised),
        turn_rate: denoised(((path.yaws[last] - path.yaws[0]).to_degrees() * per_second) as f32),
        loops: seconds > 0.0 && is_loop(rig, clip),
        ..ClipMotion::default()
    };
    if seconds > 0.0 && !TrackedLeg::all(rig).is_empty() {
        add_contacts(rig, clip, &mut motion);
    }
    motion
}

fn denoised(rate: f32) -> f32 {
    if rate.abs() < ROUNDING { 0.0 } else { rate }
}

fn add_contacts(rig: &Rig, clip: &Clip, motion: &mut ClipMotion) {
    let footing = Footing::of(rig, clip, motion.loops);
    let seconds = clip.seconds();
    motion.in_place_velocity = (footing.treadmill != Vec3::ZERO).then_some(footing.treadmill);
    for leg in TrackedLeg::all(rig) {
        let is_own = |stay: &&Contact| rig.anatomy().limbs[stay.limb].part == leg.component.part();
        let own = footing.contacts.iter().filter(is_own);
        let past_seam = own.clone().map(|stay| (0.0, stay.end - seconds));
        let spans = past_seam.chain(own.map(|stay| (stay.start, stay.end.min(seconds))));
        motion.contacts.extend(spans.filter(|(from, until)| from < until).map(|(from, until)| {
            let component = leg.component.name().to_owned();
            GroundContact { component, bone: leg.foot(), from, until }
        }));
    }
}
