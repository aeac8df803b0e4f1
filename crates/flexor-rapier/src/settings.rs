//! The choices that a program has when it inserts a ragdoll.

use flexor::Error;
use rapier3d::prelude::InteractionGroups;

/// How a [`Ragdoll`](crate::Ragdoll) is put into a world. Start from [`default`](Self::default), and
/// chain the `with_` methods.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The groups of every collider. By default it is in all groups, and collides with all.
    pub collision_groups: InteractionGroups,
    /// Whether its bodies hit one another. The default is true.
    pub self_collision: bool,
    /// The torque with which a limp joint resists, as a fraction of the torque that would hold
    /// all the bodies below it out level. It brings a ragdoll to rest. The default is 0.05.
    pub joint_friction: f32,
    /// The strength of the world's gravity, for `joint_friction`. The default is 9.81.
    pub gravity: f32,
    /// Rapier's angular damping for every body: the rate, per second, at which its spin decays. The
    /// default is 1.
    pub angular_damping: f32,
    /// Solver substeps for the ragdoll and what it touches, beyond the world's own. Fewer let joints
    /// pass their limits on impact. The default is 20.
    pub extra_substeps: usize,
    /// Solver iterations in each substep, beyond the world's own. The default is 1.
    pub extra_iterations: usize,
    /// How far along its path a body looks for contacts, in the world's units: rapier's soft CCD
    /// prediction. Rapier stops a body that outruns this by itself, which pulls its joints apart for
    /// a step. The default is 0.3.
    pub look_ahead: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            collision_groups: InteractionGroups::all(),
            self_collision: true,
            joint_friction: 0.05,
            gravity: 9.81,
            angular_damping: 1.0,
            extra_substeps: 20,
            extra_iterations: 1,
            look_ahead: 0.3,
        }
    }
}

impl Settings {
    /// Sets [`collision_groups`](field@Self::collision_groups).
    #[must_use]
    pub fn with_collision_groups(self, collision_groups: InteractionGroups) -> Self {
        Self { collision_groups, ..self }
    }

    /// Sets [`self_collision`](field@Self::self_collision).
    #[must_use]
    pub fn with_self_collision(self, self_collision: bool) -> Self {
        Self { self_collision, ..self }
    }

    /// Sets [`joint_friction`](field@Self::joint_friction).
    #[must_use]
    pub fn with_joint_friction(self, joint_friction: f32) -> Self {
        Self { joint_friction, ..self }
    }

    /// Sets [`gravity`](field@Self::gravity).
    #[must_use]
    pub fn with_gravity(self, gravity: f32) -> Self {
        Self { gravity, ..self }
    }

    /// Sets [`angular_damping`](field@Self::angular_damping).
    #[must_use]
    pub fn with_angular_damping(self, angular_damping: f32) -> Self {
        Self { angular_damping, ..self }
    }

    /// Sets [`extra_substeps`](field@Self::extra_substeps).
    #[must_use]
    pub fn with_extra_substeps(self, extra_substeps: usize) -> Self {
        Self { extra_substeps, ..self }
    }

    /// Sets [`extra_iterations`](field@Self::extra_iterations).
    #[must_use]
    pub fn with_extra_iterations(self, extra_iterations: usize) -> Self {
        Self { extra_iterations, ..self }
    }

    /// Sets [`look_ahead`](field@Self::look_ahead).
    #[must_use]
    pub fn with_look_ahead(self, look_ahead: f32) -> Self {
        Self { look_ahead, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let numbers = [
            ("joint_friction", self.joint_friction),
            ("gravity", self.gravity),
            ("look_ahead", self.look_ahead),
            ("angular_damping", self.angular_damping),
        ];
        match numbers.into_iter().find(|(_, value)| !(value.is_finite() && *value >= 0.0)) {
            Some((name, value)) => Err(Error::invalid(
                format!("the ragdoll setting `{name}`"),
                format!("is {value}, but must be finite and not negative"),
            )),
            None => Ok(()),
        }
    }
}
