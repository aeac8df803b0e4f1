//! The rays that grounding asks for, and their answers.

use flexor::ik;

use crate::boundary::{Bool, Callback, Check, Result, UserData, Vec3};

/// One for the ankle and one for the toe of each leg.
pub(crate) const MOST_PROBES: usize = 2 * ik::Grounding::MAX_LEGS;

growable! {
    /// A ray that grounding asks the program to cast: in model space, or for an actor in the world.
    struct Probe as "probe" {
        /// One for each leg in order, then one for each toe. A solve casts several rays with each.
        index: u32 = 0,
        /// Straight above the foot, as high as it may step.
        origin: Vec3 = Vec3::ZERO,
        /// Straight down, at length 1.
        direction: Vec3 = Vec3::ZERO,
        /// A hit that is further than this is ignored.
        length: f32 = 0.0,
        /// In a crowd's update, the index of the actor that asks.
        actor: u32 = 0,
    }
}

growable! {
    /// Where a probe met the ground, in the probe's own space.
    struct Hit as "hit" {
        /// Whether it did. A foot with no ground stays on the animation's floor.
        found: Bool = Bool::FALSE,
        /// A point of the ground. It need not be exactly on the ray.
        point: Vec3 = Vec3::ZERO,
        /// The ground's normal there, at any length. The default is +Y.
        normal: Vec3 = Vec3::Y,
    }
}

pub(crate) type GroundQuery = Callback<Probe, Hit>;

c_name!(
    GroundQuery,
    "FlexorGroundQuery",
    "/** Casts one ray, on the thread that asked for the solve. `hit` arrives with its defaults. Both
 *  structs have the library's size, so use no field that lies beyond their `size`. It may call
 *  Flexor, but must not free a handle that the solve was given, and must return: no exception or
 *  longjmp may leave it. */
typedef void (*FlexorGroundQuery)(void *user, const FlexorProbe *probe, FlexorHit *hit);

"
    .to_owned()
);

impl From<ik::Probe> for Probe {
    fn from(ik::Probe { index, origin, direction, length, .. }: ik::Probe) -> Self {
        Self { index: index as u32, origin, direction, length, ..Self::default() }
    }
}

impl From<Hit> for Option<ik::Hit> {
    fn from(hit: Hit) -> Self {
        hit.found.then_some(ik::Hit::new(hit.point, hit.normal))
    }
}

pub(crate) fn cast(query: &GroundQuery, user: UserData, probe: ik::Probe) -> Hit {
    query.ask(user, &probe.into())
}

/// Passes on what the program's query answered, if that can be used.
pub(crate) fn checked(hit: Hit) -> Result<Option<ik::Hit>> {
    hit.check(&"the query's hit").map(|()| hit.into())
}
