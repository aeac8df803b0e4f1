//! A living character: it plays a [`Pack`]'s clips, keeps its feet on the ground, looks, reaches,
//! falls and gets up. It finds its limbs in the pack's anatomy, and is driven in world space.
//!
//! ```
//! use flexor::actor::Actor;
//! use flexor::ik::{Hit, Probe};
//! use flexor::pack::Pack;
//! use flexor::Vec3;
//!
//! fn walk_across_a_floor(pack: &Pack) -> Result<Vec3, Box<dyn std::error::Error>> {
//!     let floor = |ray: Probe| Some(Hit::new(ray.origin.with_y(0.0), Vec3::Y));
//!     let mut hero = Actor::new(pack).with_gaits("move", &["Idle", "Walk", "Run"])?;
//!     hero.play("move")?;
//!     hero.set_speed(1.4)?;
//!     hero.look_at([3.0, 1.6, 5.0])?;
//!     for _ in 0..60 {
//!         hero.update(1.0 / 60.0, floor);
//!     }
//!     Ok(hero.placement().translation)
//! }
//! ```
//!
//! Build one actor, and clone it for each character. An update neither allocates nor panics, and
//! writes no NaN. A clone goes on to give the same bits, so it can be kept for rollback.

mod building;
mod commands;
#[cfg(feature = "crowd")]
mod crowd;
mod fall;
mod frame;
mod get_up;
mod hand;
mod layer;
mod look;
mod parts;
mod poses;
mod results;
mod settings;
mod state;
mod world;

#[cfg(feature = "crowd")]
pub use crowd::ActorCrowd;
pub use hand::Reach;
pub use layer::Layer;
pub use settings::{ActorSettings, Movement};
pub use state::{Actor, Control};

#[cfg(doc)]
use crate::pack::Pack;
pub use crate::player::{Play, Player};
