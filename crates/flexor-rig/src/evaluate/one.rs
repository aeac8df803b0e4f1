use std::collections::BTreeMap;

use flexor::Pose;

use super::{Posed, order};
use crate::rig::ComponentId;
use crate::values::ComponentChannels;
use crate::{Channels, EditError};

impl Channels {
    /// The pose that these channels make of a base pose.
    ///
    /// # Errors
    /// The pose is not one of this rig's, or components follow each other in a cycle.
    pub fn evaluate(&self, base: &Pose) -> Result<Posed, EditError> {
        self.evaluate_over(base, None)
    }

    /// As [`evaluate`](Self::evaluate), where the host has itself moved some bones: `moved` is the
    /// base with them where they now stand. That counts as a component's doing would, so a limb in
    /// `world` space stays planted under a moved parent. With a rig of one component, this evaluates
    /// it alone from its parent and its space.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate).
    pub fn evaluate_moved(&self, base: &Pose, moved: &Pose) -> Result<Posed, EditError> {
        self.evaluate_over(base, Some(moved))
    }

    fn evaluate_over(&self, base: &Pose, moved: Option<&Pose>) -> Result<Posed, EditError> {
        let (shot, values) = (self.keyless_shot(base, moved)?, self.checked()?);
        Ok(Posed::new(&self.rig, shot.evaluate_alone(base.clone(), values, None)))
    }

    /// Every component's values, if they can be evaluated.
    pub(crate) fn checked(&self) -> Result<BTreeMap<ComponentId, ComponentChannels>, EditError> {
        let mut values = self.values.clone();
        for component in self.rig.components() {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        order::order(&self.rig, &values, values.keys().copied())?;
        Ok(values)
    }
}
