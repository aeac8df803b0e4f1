//! The bone hierarchy, the bones' names and the rest pose.

mod walk;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::walk::MatrixWalk;
use crate::error::expect_count;
use crate::transform::unit_rotation;
use crate::{Bone, Error, Pose, Transform};

/// A hierarchy of named bones with a rest pose. Clones share their data.
///
/// Methods that take a [`Bone`] treat one that is out of range as a nameless root at the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Skeleton {
    hierarchy: Arc<Hierarchy>,
    names: Arc<BoneNames>,
    rest: Arc<[Transform]>,
    fingerprint: u64,
}

#[derive(Debug, PartialEq)]
struct Hierarchy {
    parents: Vec<Option<Bone>>,
    children: Vec<Vec<Bone>>,
    /// Depth first, so each bone's descendants follow it directly.
    order: Vec<Bone>,
    /// For each bone, the part of `order` that holds it and its descendants.
    spans: Vec<std::ops::Range<usize>>,
    walk: MatrixWalk,
    /// Every bone but the roots, with its parent, by depth.
    by_depth: Vec<[Bone; 2]>,
}

#[derive(Debug, PartialEq)]
struct BoneNames {
    /// By bone, as the program gave them.
    given: Vec<String>,
    /// By bone, as [`Skeleton::name`] returns them.
    unique: Vec<String>,
    /// The first bone that has each given name.
    bones: BTreeMap<String, Bone>,
}

impl Skeleton {
    /// Builds a skeleton from each bone's parent index and rest transform. Parents may come after
    /// their children, and there may be several roots. Rest rotations are normalised.
    ///
    /// # Errors
    /// The lists differ in length, a parent is out of range, a bone is its own ancestor, or a rest
    /// transform is not finite.
    pub fn new(parents: &[Option<usize>], rest: &[Transform]) -> Result<Self, Error> {
        Self::named(parents, rest, &vec![""; parents.len()])
    }

    /// As [`new`](Self::new), with a name for each bone. Names may be empty or repeated.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn named(
        parents: &[Option<usize>],
        rest: &[Transform],
        names: &[impl AsRef<str>],
    ) -> Result<Self, Error> {
        expect_count("bone names", parents.len(), names.len())?;
        let names = BoneNames::new(names.iter().map(|name| name.as_ref().to_owned()).collect());
        let hierarchy = Hierarchy::new(parents, &names)?;
        let rest = checked_rest(rest, &names)?;
        let fingerprint = fingerprint(&hierarchy.parents, &rest);
        Ok(Self { hierarchy: Arc::new(hierarchy), names: Arc::new(names), rest, fingerprint })
    }

    /// The same bones with another rest pose.
    ///
    /// # Errors
    /// There is not one finite transform for each bone.
    pub fn with_rest(&self, rest: &[Transform]) -> Result<Self, Error> {
        let rest = checked_rest(rest, &self.names)?;
        let fingerprint = fingerprint(&self.hierarchy.parents, &rest);
        Ok(Self { rest, fingerprint, ..self.clone() })
    }

    /// A hash of the parents and the rest pose. Packed clips store it, so it must never change.
    #[inline]
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// The rest pose's own allocation, so that two users can tell by address that theirs is the same.
    pub(crate) fn shared_rest(&self) -> Arc<[Transform]> {
        Arc::clone(&self.rest)
    }

    /// How many bones there are.
    #[inline]
    pub fn bone_count(&self) -> usize {
        self.rest.len()
    }

    /// Every bone, by index.
    pub fn bones(&self) -> impl DoubleEndedIterator<Item = Bone> + ExactSizeIterator + use<> {
        (0..self.bone_count()).map(Bone::new)
    }

    /// Every bone, depth first: parents before their children.
    #[inline]
    pub fn order(&self) -> &[Bone] {
        &self.hierarchy.order
    }

    /// The bone's parent, unless it is a root.
    #[inline]
    pub fn parent(&self, bone: Bone) -> Option<Bone> {
        self.hierarchy.parents.get(bone.index()).copied().flatten()
    }

    /// The bone's children, by index.
    pub fn children(&self, bone: Bone) -> &[Bone] {
        self.hierarchy.children.get(bone.index()).map_or(&[], Vec::as_slice)
    }

    /// The bone's parent, then that one's parent, up to a root.
    pub fn ancestors(&self, bone: Bone) -> impl Iterator<Item = Bone> + '_ {
        std::iter::successors(self.parent(bone), |&bone| self.parent(bone))
    }

    /// The bone and everything below it, parents first.
    pub fn subtree(&self, bone: Bone) -> &[Bone] {
        self.hierarchy
            .spans
            .get(bone.index())
            .map_or(&[], |span| &self.hierarchy.order[span.clone()])
    }

    /// Whether `bone` hangs from `above`, at any depth. A bone is not below itself.
    pub fn is_below(&self, bone: Bone, above: Bone) -> bool {
        match (self.hierarchy.spans.get(bone.index()), self.hierarchy.spans.get(above.index())) {
            (Some(inner), Some(outer)) => outer.start < inner.start && inner.start < outer.end,
            _ => false,
        }
    }

    /// A name that no other bone has. It is the given name, unless that is empty, belongs to an
    /// earlier bone or has the form `#N`. Then it is `#` and the bone's index.
    pub fn name(&self, bone: Bone) -> &str {
        self.names.unique.get(bone.index()).map_or("", String::as_str)
    }

    /// The name as it was given, which may be empty or shared.
    pub fn given_name(&self, bone: Bone) -> &str {
        self.names.given.get(bone.index()).map_or("", String::as_str)
    }

    /// The bone with this [`name`](Self::name). `#N` finds bone N whatever it is called.
    pub fn find(&self, name: &str) -> Option<Bone> {
        match index_in_name(name) {
            Some(index) => (index < self.bone_count()).then(|| Bone::new(index)),
            None => self.names.bones.get(name).copied(),
        }
    }

    /// Each bone's local transform at rest, by index.
    #[inline]
    pub fn rest(&self) -> &[Transform] {
        &self.rest
    }

    /// A new pose, at rest.
    pub fn rest_pose(&self) -> Pose {
        Pose::from(self.rest.to_vec())
    }

    /// Checks that the bones are in range, and that each is below the one before.
    pub(crate) fn check_chain(&self, bones: &[Bone], what: &str) -> Result<(), Error> {
        bones.iter().try_for_each(|&bone| self.check(bone, what).map(drop))?;
        match bones.windows(2).find(|pair| !self.is_below(pair[1], pair[0])) {
            Some(&[above, bone]) => Err(self.not_a_chain(bone, above)),
            _ => Ok(()),
        }
    }

    /// Returns the bone if it is in range. `what` says in the error where it was given.
    pub(crate) fn check(&self, bone: Bone, what: &str) -> Result<Bone, Error> {
        let index = bone.index();
        let count = self.bone_count();
        if index < count {
            Ok(bone)
        } else {
            Err(Error::BoneOutOfRange { what: what.to_owned(), index, count })
        }
    }

    /// Returns the value of a bone's setting, named by `field`, if it is within the range.
    pub(crate) fn check_range(
        &self,
        bone: Bone,
        field: &'static str,
        value: f32,
        range: std::ops::RangeInclusive<f32>,
    ) -> Result<f32, Error> {
        if range.contains(&value) {
            return Ok(value);
        }
        let (least, most) = range.into_inner();
        Err(self.invalid(bone, field, &format!("is {value}, but must be from {least} to {most}")))
    }

    #[inline]
    pub(crate) fn walk(&self) -> &MatrixWalk {
        &self.hierarchy.walk
    }

    /// Every bone but the roots, with its parent, breadth first.
    #[inline]
    pub(crate) fn by_depth(&self) -> &[[Bone; 2]] {
        &self.hierarchy.by_depth
    }

    /// Whether both have the same hierarchy, whatever their names and rest poses.
    pub(crate) fn has_bones_of(&self, other: &Self) -> bool {
        self.hierarchy.parents == other.hierarchy.parents
    }

    pub(crate) fn invalid(&self, bone: Bone, field: &'static str, problem: &str) -> Error {
        Error::invalid_bone(self.name(bone), field, problem)
    }

    pub(crate) fn not_a_chain(&self, bone: Bone, above: Bone) -> Error {
        Error::NotAChain { bone: self.name(bone).to_owned(), above: self.name(above).to_owned() }
    }
}

impl Hierarchy {
    fn new(parent_indices: &[Option<usize>], names: &BoneNames) -> Result<Self, Error> {
        let count = parent_indices.len();
        let mut children = vec![Vec::new(); count];
        let mut roots = Vec::new();
        for (index, parent) in parent_indices.iter().enumerate() {
            match *parent {
                None => roots.push(Bone::new(index)),
                Some(parent) if parent < count => children[parent].push(Bone::new(index)),
                Some(parent) => {
                    let what = format!("the parent of `{}`", names.unique[index]);
                    return Err(Error::BoneOutOfRange { what, index: parent, count });
                }
            }
        }

        // Depth first from the roots. A bone that this never reaches is on a cycle, or below one.
        let mut pending: Vec<Bone> = roots.iter().rev().copied().collect();
        let mut order = Vec::with_capacity(count);
        let mut spans = vec![0..0; count];
        while let Some(bone) = pending.pop() {
            spans[bone.index()] = order.len()..order.len() + 1;
            order.push(bone);
            pending.extend(children[bone.index()].iter().rev());
        }
        if let Some(unreached) = spans.iter().position(|span| span.is_empty()) {
            // Going up `count` parents from it is sure to end on the cycle itself.
            let on_cycle = (0..count).fold(unreached, |at, _| parent_indices[at].unwrap_or(at));
            return Err(Error::Cycle { bone: names.unique[on_cycle].clone() });
        }

        // Children first, widen each bone's span over its descendants.
        for bone in order.iter().rev() {
            if let Some(parent) = parent_indices[bone.index()] {
                spans[parent].end = spans[parent].end.max(spans[bone.index()].end);
            }
        }
        let walk =
            MatrixWalk::new(roots.iter().copied(), &children, |bone| spans[bone.index()].len());
        let below =
            |parent: Bone| children[parent.index()].iter().map(move |&child| [child, parent]);
        let mut by_depth: Vec<[Bone; 2]> = roots.iter().copied().flat_map(below).collect();
        for next in 0..count - roots.len() {
            by_depth.extend(below(by_depth[next][0]));
        }
        let parents = parent_indices.iter().map(|parent| parent.map(Bone::new)).collect();
        Ok(Self { parents, children, order, spans, walk, by_depth })
    }
}

impl BoneNames {
    fn new(given: Vec<String>) -> Self {
        let mut bones = BTreeMap::new();
        let mut unique = Vec::with_capacity(given.len());
        for (index, name) in given.iter().enumerate() {
            if name.is_empty() || index_in_name(name).is_some() || bones.contains_key(name) {
                unique.push(format!("#{index}"));
            } else {
                bones.insert(name.clone(), Bone::new(index));
                unique.push(name.clone());
            }
        }
        Self { given, unique, bones }
    }
}

fn fingerprint(parents: &[Option<Bone>], rest: &[Transform]) -> u64 {
    let parents = parents.iter().map(|parent| parent.map_or(u32::MAX, |bone| bone.index() as u32));
    let numbers = rest.iter().flat_map(|local| {
        let [translation, scale] = [local.translation, local.scale].map(|vector| vector.to_array());
        translation.into_iter().chain(local.rotation.to_array()).chain(scale)
    });
    // Adding 0 makes -0 positive, so that skeletons which are equal have one fingerprint.
    fnv1a(parents.chain(numbers.map(|number| (number + 0.0).to_bits())).flat_map(u32::to_le_bytes))
}

/// The 64-bit FNV-1a hash. A change to any one byte changes it.
pub(crate) fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The `N` of a name that has the form `#N`.
fn index_in_name(name: &str) -> Option<usize> {
    name.strip_prefix('#').filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// One finite transform for each bone, with its rotation normalised.
fn checked_rest(rest: &[Transform], names: &BoneNames) -> Result<Arc<[Transform]>, Error> {
    expect_count("rest transforms", names.unique.len(), rest.len())?;
    let check = |(local, name): (&Transform, &String)| {
        if !local.is_finite() {
            return Err(Error::invalid_bone(name, "rest transform", "is not finite"));
        }
        let rotation = unit_rotation(local.rotation)
            .ok_or_else(|| Error::invalid_bone(name, "rest rotation", "has length 0"))?;
        Ok(local.with_rotation(rotation))
    };
    rest.iter().zip(&names.unique).map(check).collect()
}
