//! Tools that make one clip from another on the same character, and that measure a clip.
//!
//! `timing` trims and speeds up. `cycle` finds a loop, and `closing` closes its seam. `mirror` swaps
//! the sides that `symmetry` pairs. `root_path` is the way that a body goes, which `root_motion` moves
//! between bones and `measure` reports. They work on single curves, or else `resample` whole poses.

mod closing;
mod cycle;
mod measure;
mod mirror;
mod resample;
mod root_motion;
mod root_path;
mod symmetry;
mod timing;

pub use cycle::{Cycled, cycle_clip, cycle_figures, is_loop};
pub use measure::{ClipMotion, GroundContact, measure_clip};
pub use mirror::mirror_clip;
pub use root_motion::{Travel, move_travel};
pub use root_path::{floor_root, place_for_root};
pub use timing::{last_frame_of, speed_clip, trim_clip};
