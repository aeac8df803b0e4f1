//! Tools that make one clip from another on the same character, and that measure a clip.
//!
//! `timing` trims and speeds up. `cycle` finds a loop, and `closing` closes its seam. `mirror` swaps
//! the sides that `symmetry` pairs. `root_path` is the way that a body goes, which `root_motion` moves
//! between bones and `measure` reports. They work on single curves, or else `resample` whole poses.
//!
//! `footing` says when the feet are down, by `stances` in a gait. `in_place` readies a clip for a pack,
//! by taking out its `game_path`.

mod closing;
mod cycle;
mod footing;
mod game_path;
mod in_place;
mod measure;
mod mirror;
mod resample;
mod root_motion;
mod root_path;
mod stances;
mod symmetry;
mod timing;

pub use cycle::{Cycled, FoundCycle, cycle_clip, find_cycle, is_loop};
pub use in_place::{InPlace, in_place};
pub use measure::{ClipMotion, GroundContact, measure_clip};
pub use mirror::mirror_clip;
pub use root_motion::{Travel, move_travel};
pub use root_path::{floor_root, place_for_root};
pub use timing::{last_frame_of, speed_clip, trim_clip};
