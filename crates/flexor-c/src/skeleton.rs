use std::ffi::CString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use crate::boundary::{Array, Bone, Name, New, Out, Result, Text, Transform, c_string};

handle! {
    /// A hierarchy of named bones with a rest pose. It never changes. Two skeletons with the same
    /// parents can stand for each other, so one clip serves characters of different proportions.
    #[derive(Clone)]
    constant struct Skeleton as "skeleton" {
        inner: flexor::Skeleton,
        /// A hash of the parents.
        hierarchy: u64,
        names: Arc<[CString]>,
    }
}

impl From<flexor::Skeleton> for Skeleton {
    fn from(inner: flexor::Skeleton) -> Self {
        let mut hasher = DefaultHasher::new();
        inner.bones().for_each(|bone| inner.parent(bone).hash(&mut hasher));
        let names = inner.bones().map(|bone| c_string(inner.name(bone))).collect();
        Self { inner, hierarchy: hasher.finish(), names }
    }
}

impl Deref for Skeleton {
    type Target = flexor::Skeleton;

    fn deref(&self) -> &flexor::Skeleton {
        &self.inner
    }
}

impl Skeleton {
    pub(crate) fn bone(&self, bone: Bone, name: Name<'_>) -> Result<flexor::Bone> {
        let count = self.bone_count();
        match usize::try_from(bone.0) {
            Ok(index) if index < count => Ok(flexor::Bone::new(index)),
            _ => refuse!(OutOfRange, "{name} is {}, but the skeleton has {count} bones", bone.0),
        }
    }

    pub(crate) fn optional_bone(&self, bone: Bone, name: Name<'_>) -> Result<Option<flexor::Bone>> {
        (bone != Bone::NONE).then(|| self.bone(bone, name)).transpose()
    }

    pub(crate) fn bone_list(
        &self,
        bones: Array<Bone>,
        count: u32,
        name: Name<'_>,
    ) -> Result<Vec<flexor::Bone>> {
        let listed = bones.items(name, count)?.iter().enumerate();
        listed.map(|(index, &bone)| self.bone(bone, &format_args!("{name}[{index}]"))).collect()
    }

    /// Checks that the argument `name`, which was made for `other`, can be used with this one.
    pub(crate) fn fits(&self, other: &Self, name: &str) -> Result {
        let own = self.bone_count();
        let theirs = other.bone_count();
        if own != theirs {
            refuse!(Mismatch, "{name} was made for a skeleton of {theirs} bones, not {own}");
        }
        if self.hierarchy != other.hierarchy {
            refuse!(Mismatch, "{name} was made for a skeleton whose bones have other parents");
        }
        Ok(())
    }
}

/// The item at an index that C gave.
pub(crate) fn item<'a, T>(items: &'a [T], index: u32, name: Name<'_>) -> Result<&'a T> {
    let count = items.len();
    items
        .get(index as usize)
        .ok_or_else(|| failure!(OutOfRange, "{name} is {index}, but there are {count}"))
}

export!(
    /// Builds a skeleton from each bone's parent (FLEXOR_NO_BONE for a root) and its local
    /// transform at rest. Parents may come after their children. `names` may be NULL, and so may
    /// any name.
    fn flexor_skeleton_new(
        parents: Array<Bone>,
        rest: Array<Transform>,
        names: Array<Text>,
        count: u32,
        skeleton: New<Skeleton>,
    ) -> Result {
        if i32::try_from(count).is_err() {
            refuse!(OutOfRange, "count is {count}, which is more than a FlexorBone can number");
        }
        let parent = |(index, &parent): (usize, &Bone)| match parent.0 {
            ..-1 => refuse!(OutOfRange, "parents[{index}] is {}", parent.0),
            number => Ok(usize::try_from(number).ok()),
        };
        let parents = parents.items(&"parents", count)?.iter().enumerate();
        let parents = parents.map(parent).collect::<Result<Vec<_>>>()?;
        let rest: Vec<_> = rest.items(&"rest", count)?.iter().map(|&local| local.into()).collect();
        let mut given = vec![""; parents.len()];
        if !names.is_null() {
            for (index, name) in names.items(&"names", count)?.iter().enumerate() {
                given[index] = name.optional(&format_args!("names[{index}]"))?.unwrap_or_default();
            }
        }
        skeleton.set(flexor::Skeleton::named(&parents, &rest, &given)?.into())
    }

    /// How many bones there are.
    fn flexor_skeleton_bone_count(skeleton: &Skeleton, count: Out<u32>) -> Result {
        count.set(skeleton.bone_count() as u32)
    }

    /// A bone's parent, or FLEXOR_NO_BONE for a root.
    fn flexor_skeleton_parent(skeleton: &Skeleton, bone: Bone, parent: Out<Bone>) -> Result {
        parent.set(skeleton.parent(skeleton.bone(bone, &"bone")?))
    }

    /// A name that no other bone has: the given one, or "#N" after the index where that is empty or
    /// taken. It lasts as long as the skeleton.
    fn flexor_skeleton_name(skeleton: &Skeleton, bone: Bone, name: Out<Text>) -> Result {
        name.set(&skeleton.names[skeleton.bone(bone, &"bone")?.index()])
    }

    /// The bone that has this name.
    fn flexor_skeleton_find(skeleton: &Skeleton, name: &str, bone: Out<Bone>) -> Result {
        let found = skeleton.find(name);
        bone.set(found.ok_or_else(|| failure!(NotFound, "there is no bone {name:?}"))?)
    }
);
