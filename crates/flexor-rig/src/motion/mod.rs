//! Whole clips: fitting one to another character, cutting or repeating it, locking its feet, finding its faults.
//!
//! They share three steps. `sole` finds a leg's heel, ball and toe in a pose, `leg_motion` does so on
//! every frame, and `contacts` works out from that when each foot is down.

mod body_plan;
mod check;
mod clips;
mod contacts;
mod correction;
mod curves;
mod error;
mod fit;
mod gait;
mod lead_in;
mod leg_motion;
mod lock;
mod moved;
mod repeat;
mod series;
mod sides;
mod sole;
mod travel;

#[doc(hidden)]
pub use check::{AddedFaults, added_faults, added_shape_faults, check_cycle, check_repeat};
pub use check::{Checked, Fault, FaultKind, check_rig, check_shot};
pub use clips::{
    ClipMotion, Cycled, GroundContact, Travel, cycle_clip, floor_root, last_frame_of, measure_clip,
    mirror_clip, move_travel, speed_clip, trim_clip,
};
#[doc(hidden)]
pub use clips::{FoundCycle, InPlace, find_cycle, in_place, is_loop, place_for_root};
pub use error::MotionError;
pub use fit::{FitOptions, Fitted, fit_clip, fit_clip_with};
pub use lock::{Locked, lock_feet};
pub use repeat::repeat_clip;
#[doc(hidden)]
pub use {
    fit::check_body_plans, lead_in::closing_gap, lead_in::lead_in, lock::before_lock,
    moved::moved_bones, moved::moves_named_curves, repeat::Plays, repeat::repeat_figures,
};
