use std::collections::BTreeMap;

use flexor::{InstructionSet, Pose};

use super::{ComponentContext, Evaluation, Keep, Posed, ScenePoses, evaluate, order};
use crate::rig::{Component, ComponentId};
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
        self.check(base, moved)?;
        Ok(self.posed(base, moved))
    }

    /// Refuses poses with another number of bones, and components that wait for each other.
    pub(crate) fn check(&self, base: &Pose, moved: Option<&Pose>) -> Result<(), EditError> {
        let wanted = self.rig.skeleton().bone_count();
        for (field, given) in [("base", base.len()), ("moved", moved.map_or(wanted, |m| m.len()))] {
            if given != wanted {
                let problem = format!("has {given} bones, but the rig has {wanted}");
                return Err(EditError::invalid(field, problem));
            }
        }
        self.order_of_all().map(drop)
    }

    /// The pose, with every handle.
    pub(crate) fn posed(&self, base: &Pose, moved: Option<&Pose>) -> Posed {
        Posed::new(&self.rig, self.run(base, moved, None))
    }

    /// What a component needs of the others. `None` if it is scaled to nothing.
    pub(crate) fn context_of(
        &self,
        component: &Component,
        base: &Pose,
        moved: Option<&Pose>,
    ) -> Option<ComponentContext> {
        self.run(base, moved, Some(component.id)).contexts.remove(&component.id)
    }

    /// The figure once a component, and all that it depends on, have acted.
    pub(crate) fn evaluate_up_to(
        &self,
        component: &Component,
        base: &Pose,
        moved: Option<&Pose>,
    ) -> ScenePoses {
        self.run(base, moved, Some(component.id)).scenes
    }

    /// An order for the components that are set or act unkeyed.
    pub(crate) fn order(&self) -> Result<Vec<ComponentId>, EditError> {
        let values = self.with_defaults(Component::acts_unkeyed);
        order::order(&self.rig, &values, values.keys().copied())
    }

    /// An order for those and every described component.
    pub(crate) fn order_of_all(&self) -> Result<Vec<ComponentId>, EditError> {
        let values = self.with_defaults(|_| true);
        order::order(&self.rig, &values, values.keys().copied())
    }

    fn with_defaults(
        &self,
        includes: impl Fn(&Component) -> bool,
    ) -> BTreeMap<ComponentId, ComponentChannels> {
        let mut values = self.values.clone();
        for component in self.rig.components().iter().filter(|component| includes(component)) {
            values.entry(component.id).or_insert_with(|| component.defaults.clone());
        }
        values
    }

    fn run(&self, base: &Pose, moved: Option<&Pose>, only: Option<ComponentId>) -> Evaluation {
        let mut values = self.with_defaults(|component| only.is_none() || component.acts_unkeyed());
        if let Some(id) = only {
            values.entry(id).or_insert_with(|| self.rig.get(id).defaults.clone());
        }
        let wanted = || values.keys().copied().filter(|&id| only.is_none_or(|only| only == id));
        let order = order::order(&self.rig, &values, wanted());
        let order = order.unwrap_or_else(|_| wanted().collect());
        let mut instant = Evaluation::new(&self.rig, base.clone(), values, order);
        instant.start_from(moved);
        let keep = only.map_or(Keep::Contexts, Keep::ContextOf);
        evaluate(&self.rig, std::slice::from_mut(&mut instant), InstructionSet::ONE_LANE, keep);
        instant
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
