//! Which of a file's bones are the rigged figure's, and what each is.

use flexor::Bone;
use flexor::anatomy::Role;

use crate::Rig;
use crate::motion::travel::main_bone;

/// The figure's bones. Every list is by bone index.
pub(super) struct Body {
    /// The role of each joint and twist bone. The root, props and unknown chains have none.
    roles: Vec<Option<Role>>,
    /// The bone itself if it has a role, or else the nearest one above it that has.
    owners: Vec<Option<Bone>>,
    /// Whether it has a role, or hangs from such a bone in the file's own hierarchy.
    is_on_joint: Vec<bool>,
    /// Whether the rig has no known part, so that the whole file is taken for the figure.
    is_whole_file: bool,
    pub(super) main: Option<Bone>,
}

impl Body {
    pub(super) fn of(rig: &Rig) -> Self {
        let skeleton = rig.skeleton();
        let mut roles = vec![None; skeleton.bone_count()];
        for component in rig.components() {
            let role =
                Some(component.role()).filter(|role| !matches!(role, Role::Root | Role::Other));
            let limb = rig.anatomy().limb(component.part());
            let twist_bones = limb.iter().flat_map(|limb| &limb.twist_bones);
            for bone in component.bones().iter().chain(twist_bones) {
                roles[bone.index()] = roles[bone.index()].or(role);
            }
        }

        // Downward from each bone that has a role, in the body's own hierarchy.
        let mut children = vec![Vec::new(); roles.len()];
        for (bone, parent) in skeleton.bones().zip(rig.anatomy().parents(skeleton)) {
            parent.inspect(|parent| children[parent.index()].push(bone));
        }
        let mut owners: Vec<_> =
            skeleton.bones().map(|bone| roles[bone.index()].map(|_| bone)).collect();
        let mut pending: Vec<Bone> = owners.iter().flatten().copied().collect();
        let is_whole_file = pending.is_empty();
        while let Some(bone) = pending.pop() {
            for &child in &children[bone.index()] {
                if owners[child.index()].is_none() {
                    owners[child.index()] = owners[bone.index()];
                    pending.push(child);
                }
            }
        }
        let mut is_on_joint = vec![false; roles.len()];
        for &bone in skeleton.order() {
            is_on_joint[bone.index()] = roles[bone.index()].is_some()
                || skeleton.parent(bone).is_some_and(|parent| is_on_joint[parent.index()]);
        }
        Self { roles, owners, is_on_joint, is_whole_file, main: main_bone(rig) }
    }

    pub(super) fn role(&self, bone: Bone) -> Option<Role> {
        self.roles[bone.index()]
    }

    /// The joint that a bone goes with, which may be itself.
    pub(super) fn owner(&self, bone: Bone) -> Option<Bone> {
        self.owners[bone.index()]
    }

    /// Whether a bone goes with the body in any clip. One that only rides on it must be keyed to.
    pub(super) fn holds(&self, bone: Bone) -> bool {
        self.is_whole_file || self.is_on_joint[bone.index()]
    }

    /// Whether it is held, or rides on the body.
    pub(super) fn has(&self, bone: Bone) -> bool {
        self.is_whole_file || self.owner(bone).is_some()
    }
}
