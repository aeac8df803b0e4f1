//! Following a foot's steps: whether it is planted, and where its swing will end.
//!
//! A foot is expected to go as far, and the same way, as it did from its last footprint but one to
//! its last. That needs no knowledge of the clip, and holds at any rate of playback. Vectors here are
//! level and in the model's axes, and movement is over the ground.

use glam::Vec3;

use super::sole::Footprint;

/// A foot can be planted below this lift. Here and below, the unit is the leg's length.
pub(super) const PLANTED_LIFT: f32 = 0.03;
/// A foot that slips more slowly than this, each second, is still.
const STILL: f32 = 0.5;
/// A shorter move is a shuffle, and says nothing of the next stride.
const SHORTEST_STRIDE: f32 = 0.15;
/// A foot that is this far off its expected way, plus [`STRAYING_SHARE`] of how far it has gone, is
/// going somewhere else.
const STRAYING: f32 = 0.2;
const STRAYING_SHARE: f32 = 0.2;

/// Whether a foot is planted, from how its lowest end and the body move over the ground.
pub(super) fn seems_planted(lift: f32, slip: Vec3, travel: Vec3, leg_length: f32) -> bool {
    // Where the clip's speed is not the character's, a planted foot slips. It still falls behind the
    // body, which a swinging one does not.
    let falls_behind =
        slip.dot(travel) < 0.7 * travel.length_squared() && slip.length() < 1.5 * travel.length();
    lift < PLANTED_LIFT * leg_length && (slip.length() < STILL * leg_length || falls_behind)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Stride {
    /// How far the ankle has gone since the footprint before this swing or stance.
    travelled: Vec3,
    has_left_ground: bool,
    /// While it is planted, the moment at which the foot has been flattest.
    flattest: Option<Flattest>,
    /// The last whole stride, and the footprint that it ended in.
    last: Option<(Vec3, Footprint)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Flattest {
    ankle_height: f32,
    travelled: Vec3,
    footprint: Footprint,
}

/// What is expected of the rest of a swing.
#[derive(Clone, Copy)]
pub(super) struct Swing {
    /// From the ankle to where it will stand.
    pub(super) remaining: Vec3,
    /// The unit direction of the whole stride.
    pub(super) direction: Vec3,
    /// The share of the stride that is done, from 0 to 1.
    pub(super) progress: f32,
    pub(super) footprint: Footprint,
}

impl Stride {
    pub(super) fn stand(&mut self, moved: Vec3, ankle_height: f32, footprint: Footprint) {
        self.travelled += moved;
        if self.flattest.is_none_or(|flattest| ankle_height <= flattest.ankle_height) {
            self.flattest = Some(Flattest { ankle_height, travelled: self.travelled, footprint });
        }
    }

    /// `None` before the first whole stride, and where the foot is going somewhere else.
    pub(super) fn swing(&mut self, moved: Vec3, leg_length: f32) -> Option<Swing> {
        self.travelled += moved;
        if let Some(Flattest { travelled, footprint, .. }) = self.flattest.take() {
            if self.has_left_ground && travelled.length() > SHORTEST_STRIDE * leg_length {
                self.last = Some((travelled, footprint));
            }
            self.has_left_ground = true;
            self.travelled -= travelled;
        }
        let (stride, footprint) = self.last?;
        let progress = (self.travelled.dot(stride) / stride.length_squared()).clamp(0.0, 1.0);
        let off_course = self.travelled.distance(stride * progress);
        let allowed = STRAYING * leg_length + STRAYING_SHARE * self.travelled.length();
        (off_course < allowed).then(|| Swing {
            remaining: stride - self.travelled,
            direction: stride.normalize(),
            progress,
            footprint,
        })
    }
}
