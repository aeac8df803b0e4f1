//! Adding a root bone to a character that has none.

use flexor::{Bone, Error, ModelPose, Skeleton, Skin, Transform};

use crate::Character;

impl Character {
    /// The character with one more bone, the last, between `children` and the parent that they share.
    ///
    /// It rests on that parent, so every pose and clip stays as it is. It is a joint of each skin that it
    /// carries, which makes it part of the skeleton in an engine, and it moves no vertex.
    ///
    /// # Errors
    /// There are no children, or they are not bones of one parent.
    pub fn with_root_above(&self, children: &[Bone], name: &str) -> Result<Self, Error> {
        let old = &self.skeleton;
        let are_bones = children.iter().all(|child| child.index() < old.bone_count());
        let first = children.first().filter(|_| are_bones).map(|&first| old.parent(first));
        let Some(parent) =
            first.filter(|&first| children.iter().all(|&one| old.parent(one) == first))
        else {
            return Err(Error::invalid("a new root", "must go above bones of one parent"));
        };
        let root = Bone::new(old.bone_count());
        let parent_of = |bone| if children.contains(&bone) { Some(root) } else { old.parent(bone) };
        let parents = old.bones().map(parent_of).chain([parent]);
        let parents: Vec<_> = parents.map(|parent| parent.map(Bone::index)).collect();
        let names: Vec<&str> = old.bones().map(|bone| old.given_name(bone)).chain([name]).collect();
        let skeleton =
            Skeleton::named(&parents, &[old.rest(), &[Transform::IDENTITY]].concat(), &names)?;

        let rest = ModelPose::rest(&skeleton);
        let with_root = |skin: &Skin| {
            let joints = skin.joints().iter().zip(skin.inverse_binds());
            let carried = joints.filter(|(joint, _)| skeleton.is_below(**joint, root));
            let Some((&top, &of_top)) =
                carried.min_by_key(|(joint, _)| skeleton.ancestors(**joint).count())
            else {
                return Ok(skin.clone());
            };
            // At rest it would put a vertex where the highest joint does.
            let inverse_bind =
                Some(rest[root].inverse() * rest[top] * of_top).filter(|one| one.is_finite());
            let inverse_binds =
                [skin.inverse_binds(), &[inverse_bind.unwrap_or_default()]].concat();
            Skin::new(&skeleton, [skin.joints(), &[root]].concat(), inverse_binds)
        };
        let skins = self.skins.iter().map(with_root).collect::<Result<_, _>>()?;
        Ok(Self { skeleton, skins, ..self.clone() })
    }
}
