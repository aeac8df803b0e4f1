use flexor::Error;
use rapier3d::prelude::InteractionGroups;

/// How a [`Ragdoll`](crate::Ragdoll) is put into a world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Given to every collider.
    pub collision_groups: InteractionGroups,
    /// Whether its bodies hit one another. The default is true.
    pub self_collision: bool,
    /// The torque with which a limp joint resists, as a fraction of what it would take to hold out
    /// all that hangs from it. It is what brings a body to rest. The default is 0.05.
    pub joint_friction: f32,
    /// The strength of the world's gravity, for `joint_friction`. The default is 9.81.
    pub gravity: f32,
    /// Slows every body's spin, in parts a second. The default is 1.
    pub angular_damping: f32,
    /// Solver substeps for the ragdoll and what it touches, beyond the world's own. Fewer let joints
    /// pass their limits on impact. The default is 20.
    pub extra_substeps: usize,
    /// Solver iterations in each substep, beyond the world's own. The default is 1.
    pub extra_iterations: usize,
    /// How far along its path a body looks for contacts. Rapier stops a body that outruns this by
    /// itself, which pulls its joints apart for a step. The default is 0.3.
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
