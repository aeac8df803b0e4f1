//! The limbs that were found, and how the figure stands.

use flexor::{Bone, Vec3};

use super::label::{Label, Part, Side};
use super::tree::{Tree, mean};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Arm,
    Leg,
    Fore,
    Hind,
}

impl Role {
    pub(super) fn stem(self) -> &'static str {
        match self {
            Self::Arm => "arm",
            Self::Leg => "leg",
            Self::Fore => "fore",
            Self::Hind => "hind",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Limb {
    pub role: Role,
    pub side: Side,
    /// Where its branch leaves the trunk.
    pub top: Bone,
    /// The clavicle, shoulder blade or half pelvis.
    pub girdle: Option<Bone>,
    pub joints: Vec<Bone>,
    /// The bone at the ball of the foot.
    pub toes: Option<Bone>,
    /// The farthest node of its branch.
    pub tip: Bone,
}

impl Limb {
    /// `joints` are at least three indices into `path`, which `labels` describes.
    pub(super) fn on_path(
        tree: &Tree,
        (role, side): (Role, Side),
        top: Bone,
        (path, labels): (&[Bone], &[Label]),
        joints: &[usize],
    ) -> Self {
        let (first, last) = (joints[0], joints[joints.len() - 1]);
        let girdle =
            (0..first).find(|&at| labels[at].part == Part::Girdle).or(first.checked_sub(1));
        let named_toe =
            (last + 1..path.len()).find(|&at| labels[at].part == Part::Toe && !labels[at].tip);
        let next = Some(last + 1).filter(|&at| at < path.len() && !tree[path[at]].tip);
        Self {
            role,
            side,
            top,
            girdle: girdle.map(|at| path[at]),
            joints: joints.iter().map(|&at| path[at]).collect(),
            toes: named_toe.or(next).filter(|_| role != Role::Arm).map(|at| path[at]),
            tip: path[path.len() - 1],
        }
    }

    pub(super) fn upper(&self) -> Bone {
        self.joints[0]
    }

    pub(super) fn end(&self) -> Bone {
        self.joints[self.joints.len() - 1]
    }

    pub(super) fn name(&self) -> String {
        self.side.name(self.role.stem())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Body {
    pub limbs: Vec<Limb>,
    pub up: Vec3,
    pub forward: Vec3,
    /// The limbs' names agree with their shape, so other names can be believed too.
    pub named: bool,
    /// How well it all fits; only for comparing.
    pub score: f32,
}

impl Default for Body {
    fn default() -> Self {
        Self { limbs: Vec::new(), up: Vec3::Y, forward: Vec3::Z, named: false, score: 0.0 }
    }
}

impl Body {
    pub(super) fn limb(&self, role: Role, side: Side) -> Option<&Limb> {
        self.limbs.iter().find(|limb| limb.role == role && limb.side == side)
    }

    pub(super) fn of(&self, role: Role) -> impl Iterator<Item = &Limb> {
        self.limbs.iter().filter(move |limb| limb.role == role)
    }

    pub(super) fn is_quadruped(&self) -> bool {
        self.of(Role::Hind).next().is_some()
    }

    /// The roles of the limbs at the hips and at the chest.
    pub(super) fn roles(&self) -> [Role; 2] {
        if self.is_quadruped() { [Role::Hind, Role::Fore] } else { [Role::Leg, Role::Arm] }
    }

    /// Halfway between the upper joints of a pair.
    pub(super) fn between(&self, tree: &Tree, role: Role) -> Option<Vec3> {
        mean(self.of(role).map(|limb| tree[limb.upper()].at))
    }

    pub(super) fn in_limb(&self, tree: &Tree, bone: Bone) -> bool {
        self.limbs.iter().any(|limb| tree.within(bone, limb.top))
    }
}
