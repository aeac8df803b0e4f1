//! What a body is made of: its limbs and chains, what each is for, and which way each joint bends.
//!
//! An [`Anatomy`] is plain data over [`Bone`](crate::Bone)s. `flexor-rig` makes one for any
//! character, and a game can also build its own:
//!
//! ```
//! use flexor::anatomy::{Anatomy, BodyPart, JointKind, Role, Side};
//! use flexor::{Bone, Skeleton, Transform, Vec3};
//!
//! let offsets = [[0.1, 0.9, 0.0], [0.0, -0.4, 0.0], [0.0, -0.4, 0.0]];
//! let skeleton = Skeleton::new(&[None, Some(0), Some(1)], &offsets.map(Transform::at))?;
//!
//! let left_leg = BodyPart::new(Role::Leg).with_side(Side::Left);
//! let anatomy = Anatomy::new(Vec3::Y, Vec3::Z)?;
//! let leg = anatomy.measure_limb(&skeleton, left_leg, &[0, 1, 2].map(Bone::new))?;
//! let anatomy = anatomy.with_limb(leg);
//!
//! // The leg rests straight, so its role decides: the knee will point forward.
//! let knee = anatomy.limb(left_leg).ok_or("no leg")?.joints[1];
//! assert_eq!(knee.kind, JointKind::Knee);
//! assert_eq!(knee.hinge, Some(Vec3::X));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Points and directions are in model space, with the skeleton at rest.

mod bending;
mod body;
mod part;

#[doc(hidden)]
pub use bending::{
    CLEARLY_BENT_DEGREES, RestHinge, STRAIGHT_DEGREES, limit_axis, rest_hinges, usual_bend,
};
pub use body::{Anatomy, ChainAnatomy, JointAnatomy, JointKind, LimbAnatomy, Rider, SoleAnatomy};
pub use part::{BodyPart, Place, Role, Side};
