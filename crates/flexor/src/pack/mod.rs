//! A pack: all that a game needs to animate one character, in one file.
//!
//! `flexor bake -o hero.flexor` writes one, and [`Pack::from_bytes`] loads it. A program can also
//! build its own, or add clips and events to one that it has loaded:
//!
//! ```
//! use flexor::anatomy::Anatomy;
//! use flexor::pack::{Event, Pack};
//! use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Transform, Vec3};
//!
//! let skeleton = Skeleton::new(&[None, Some(0)], &[Transform::at([0.0, 0.5, 0.0]); 2])?;
//! let keys = vec![Quat::IDENTITY, Quat::from_rotation_x(0.5)];
//! let curve = Curve::new(Interpolation::Linear, [0.0, 1.0], keys)?;
//! let bow = Clip::new("bow", vec![Track::new(Bone::new(0)).with_rotation(curve)]);
//!
//! let bytes = Pack::new(skeleton, Anatomy::new(Vec3::Y, Vec3::Z)?)?
//!     .with_clip(&bow)?
//!     .with_event("bow", Event::new(0.8, "applause"))?
//!     .to_bytes();
//!
//! let pack = Pack::from_bytes(&bytes)?;
//! let bow = pack.animation("bow")?;
//! let mut pose = pack.skeleton().rest_pose();
//! bow.clip().sample(0.5, &mut pose);
//! assert!(pose[Bone::new(0)].rotation.abs_diff_eq(Quat::from_rotation_x(0.25), 1e-3));
//! assert_eq!(bow.events_between(0.5, 1.0).count(), 1);
//! # Ok::<(), flexor::Error>(())
//! ```
//!
//! A pack has no meshes or materials. Its bones have the indices of the nodes of the GLB that the
//! same bake would write, and its skins and morphs are that file's.

mod animation;
mod checks;
mod contents;
mod file;
mod layout;
mod root_motion;
mod stored;

pub use animation::{Animation, Contact, Event};
pub use contents::{Morph, Pack};
pub use root_motion::RootMotion;
