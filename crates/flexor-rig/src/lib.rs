//! Character rigs with no IK/FK switch.
//!
//! [`find_rig`] describes a [`Character`]'s components, a [`Rig`] is built from that, and a [`Shot`]
//! keys it. [`Edit`]s change the keys; evaluation only reads them.
//!
//! ```
//! use flexor::Vec3;
//! use flexor_rig::{BakeOptions, Edit, Operation, Rig, Shot, find_rig};
//!
//! let character = flexor_io::mannequin();
//! let rig = Rig::new(&character, &find_rig(&character).description)?;
//! let mut shot = Shot::new(rig);
//!
//! // Drag the wrist, then turn the shoulder of the same arm.
//! let target = Vec3::new(0.35, 1.3, 0.3);
//! shot.apply(&Edit::new(0, "arm.L.wrist", Operation::MoveTo(target)))?;
//! let turn = Operation::rotate_by(Vec3::Z, 40.0);
//! shot.apply(&Edit::new(24, "arm.L.shoulder", turn))?;
//!
//! let wrist = shot.evaluate(0.0).handle("arm.L.wrist").ok_or("no wrist")?;
//! assert!(wrist.position.distance(target) < 1e-5);
//! assert_eq!(shot.bake(&BakeOptions::default())?.frames, 25);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Positions and axes are in the scene, angles are degrees, and `.L` and `.R` are the character's own
//! left and right.

// Some of what one character and a crowd share has only the crowd to call it.
#![cfg_attr(not(feature = "crowd"), allow(dead_code))]

mod body_shape;
mod channels;
mod description;
mod edit;
mod error;
mod evaluate;
mod face_names;
mod find;
mod keying;
pub mod manipulate;
mod motion;
mod named_fit;
mod pose_edit;
mod ragdoll;
mod rig;
mod rotation;
mod scene;
mod shot;
mod trigonometry;
mod values;

pub use channels::{ChannelKey, Channels, ComponentKey};
pub use description::{
    BodyPart, ComponentDescription, ControlShape, Kind, Mix, Place, RigDescription, Role,
};
pub use edit::{Ease, Edit, Operation, Pin, Pivot, Side, Space};
#[doc(hidden)]
pub use error::nearest_name;
pub use error::{EditError, RigError, Warning, WarningKind};
#[doc(hidden)]
pub use evaluate::benchmark;
pub use evaluate::{Posed, PosedHandle, Scratch};
pub use find::{FoundRig, find_figures, find_rig, find_rig_with_up};
pub use flexor_character::{
    Character, Expression, Face, Gaze, GazeRange, Image, Material, Mesh, Morph, MorphTarget,
    Override, RestChange,
};
#[doc(hidden)]
pub use keying::{HostCurves, HostKey, HostPin, HostTrack, HostedShot};
#[doc(hidden)]
pub use motion::{
    AddedFaults, Plays, added_faults, added_shape_faults, check_repeat, closing_gap, lead_in,
    moved_bones, moves_named_curves, repeat_figures,
};
pub use motion::{
    Checked, Fault, FaultKind, FitOptions, Fitted, Locked, MotionError, check_rig, check_shot,
    fit_clip, fit_clip_with, lock_feet, repeat_clip,
};
pub use motion::{
    ClipMotion, Cycled, GroundContact, Travel, cycle_clip, floor_root, last_frame_of, measure_clip,
    mirror_clip, move_travel, speed_clip, trim_clip,
};
#[doc(hidden)]
pub use motion::{
    FoundCycle, InPlace, before_lock, check_body_plans, check_cycle, find_cycle, in_place, is_loop,
    place_for_root,
};
pub use ragdoll::fit_ragdoll;
pub use rig::{Allowed, Component, Handle, Rig};
pub use shot::{BakeOptions, BakedShot, KeyMark, Keys, PinMark, Shot, ShotSampler};
pub use values::{Channel, Hold, Unit};
