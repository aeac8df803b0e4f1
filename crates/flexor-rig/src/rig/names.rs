//! From the names in an edit to the parts of a rig.

use super::Rig;
use super::component::{Component, Handle};
use super::figure::same_name;
use crate::edit::bone_target;
use crate::face_names::{other_side, settings_named};
use crate::values::ResolvedSpace;
use crate::{Edit, EditError, Space};

/// What an edit is on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EditTarget<'a> {
    pub(crate) component: &'a Component,
    /// The handle, if one was named after the component.
    pub(crate) handle: Option<&'a Handle>,
}

impl<'a> EditTarget<'a> {
    /// The handle that was named, or the one that has the component's own name.
    pub(crate) fn handle_or_own(self) -> Option<&'a Handle> {
        let own =
            || self.component.handles.iter().find(|handle| handle.name == self.component.name);
        self.handle.or_else(own)
    }
}

impl Rig {
    pub(super) fn component_named(&self, name: &str) -> Option<&Component> {
        let is_named = |component: &&Component| same_name(&component.name, name);
        match bone_target(name) {
            Some(bone) => Some(self.component_of_bone(self.figure().bone_named(bone)?)),
            None => self.components().iter().find(is_named),
        }
    }

    /// Internal: it may change in any release.
    ///
    /// As [`component`](Self::component).
    ///
    /// # Errors
    /// Nothing has that name. The message gives the nearest.
    #[doc(hidden)]
    pub fn find_component(&self, name: &str) -> Result<&Component, EditError> {
        if let Some(bone) = bone_target(name) {
            return Ok(self.component_of_bone(self.figure().find_bone(bone)?));
        }
        let names = self.components().iter().map(Component::name);
        self.component_named(name).ok_or_else(|| EditError::unknown("component", name, names))
    }

    /// Whether this name means the [face](Self::face). It does not if that is empty, or if a described
    /// component has taken the name.
    pub fn is_face(&self, name: &str) -> bool {
        same_name(name, Edit::FACE)
            && !self.face().is_empty()
            && self.component_named(name).is_none()
    }

    /// The face's setting that is this one on the other side, as `blinkRight` is to `blinkLeft`.
    pub fn face_partner(&self, setting: &str) -> Option<String> {
        other_side(&self.face().settings(), setting).map(|(_, partner)| partner)
    }

    /// The face's settings that an edit or a stored key means by this name. There is at least one.
    pub(crate) fn find_face_settings(&self, name: &str) -> Result<Vec<&str>, EditError> {
        let settings = settings_named(self.face(), name);
        if !settings.is_empty() {
            return Ok(settings);
        }
        let known = self.face().settings().into_iter().map(|(setting, _)| setting);
        Err(EditError::unknown("setting", name, known))
    }

    /// What `on` names in an edit: `COMPONENT`, `COMPONENT.HANDLE` or `bone:NAME`.
    pub(crate) fn find_target(&self, on: &str) -> Result<EditTarget<'_>, EditError> {
        if bone_target(on).is_some() || self.component_named(on).is_some() {
            return Ok(EditTarget { component: self.find_component(on)?, handle: None });
        }
        let split = on
            .rsplit_once('.')
            .and_then(|(name, handle)| Some((self.component_named(name)?, handle)));
        if let Some((component, name)) = split {
            let handle = component.handles.iter().find(|handle| handle.answers_to(name));
            let unknown =
                || EditError::unknown("handle", on, component.handles.iter().map(Handle::path));
            return Ok(EditTarget { component, handle: Some(handle.ok_or_else(unknown)?) });
        }
        if same_name(on, Edit::FACE) {
            let problem = match self.face().is_empty() {
                true => "has nothing to set: the character has no morph targets or expressions",
                false => "is keyed only in a shot",
            };
            return Err(EditError::invalid(Edit::FACE, problem));
        }
        let mut names: Vec<String> = self.components().iter().map(|own| own.name.clone()).collect();
        names.extend(self.is_face(Edit::FACE).then(|| Edit::FACE.to_owned()));
        names.extend(
            self.components().iter().flat_map(Component::handles).map(|own| own.path.clone()),
        );
        // A bone's bare name is the likeliest slip, so then only `bone:NAME` is suggested.
        if let Some(bone) = self.figure().bone_named(on) {
            names = vec![format!("bone:{}", self.skeleton().name(bone))];
        }
        Err(EditError::unknown("component or handle", on, names))
    }

    /// The space with its bone looked up.
    pub(crate) fn resolve_space(&self, space: &Space) -> Result<ResolvedSpace, EditError> {
        Ok(match space {
            Space::World => ResolvedSpace::World,
            Space::Parent => ResolvedSpace::Parent,
            Space::Hips => {
                let missing =
                    || EditError::invalid("space", "cannot be `hips`, since the rig has none");
                ResolvedSpace::Hips(self.hips().ok_or_else(missing)?.bones[0])
            }
            Space::Bone(name) => ResolvedSpace::Bone(self.figure().find_bone(name)?),
        })
    }

    /// The space with its bone named again.
    pub(crate) fn named_space(&self, space: ResolvedSpace) -> Space {
        match space {
            ResolvedSpace::World => Space::World,
            ResolvedSpace::Parent => Space::Parent,
            ResolvedSpace::Hips(_) => Space::Hips,
            ResolvedSpace::Bone(bone) => Space::Bone(self.skeleton().name(bone).to_owned()),
        }
    }
}
