//! Figures that the tests of several solvers share. They stand on Y = 0 and face +Z.

use flexor::ik::{Fold, Grounding, Leg, TwoBone};
use flexor::{Bone, Error, Skeleton, Vec3};

use crate::harness::{Variant, figure};

impl Variant {
    /// A straight limb cannot show which way its figure faces, so it is told unless that is +Z.
    pub(crate) fn facing<T>(&self, limb: T, tell: fn(T, Vec3) -> Result<T, Error>) -> T {
        let forward = self.direction(Vec3::Z);
        if forward.abs_diff_eq(Vec3::Z, 1e-6) { limb } else { tell(limb, forward).unwrap() }
    }
}

/// A pelvis (0), two legs of hip, knee, ankle and toe (1 to 8), and a spine, neck and head (9 to 11).
pub(crate) fn biped() -> Skeleton {
    figure(&[
        ("pelvis", None, [0.0, 1.0, 0.0]),
        ("hip.L", Some(0), [0.1, 0.95, 0.0]),
        ("knee.L", Some(1), [0.1, 0.52, 0.04]),
        ("ankle.L", Some(2), [0.1, 0.1, 0.0]),
        ("toe.L", Some(3), [0.1, 0.02, 0.15]),
        ("hip.R", Some(0), [-0.1, 0.95, 0.0]),
        ("knee.R", Some(5), [-0.1, 0.52, 0.04]),
        ("ankle.R", Some(6), [-0.1, 0.1, 0.0]),
        ("toe.R", Some(7), [-0.1, 0.02, 0.15]),
        ("spine", Some(0), [0.0, 1.2, 0.0]),
        ("neck", Some(9), [0.0, 1.5, 0.0]),
        ("head", Some(10), [0.0, 1.6, 0.0]),
    ])
}

pub(crate) fn biped_leg(skeleton: &Skeleton, hip: usize) -> TwoBone {
    TwoBone::new(skeleton, [hip, hip + 1, hip + 2].map(Bone::new)).unwrap()
}

pub(crate) fn biped_grounding(skeleton: &Skeleton) -> Grounding {
    Grounding::biped(skeleton, Bone::new(0), [1, 5].map(|hip| biped_leg(skeleton, hip))).unwrap()
}

/// A body (0) and four legs of four joints each, the hind legs first. The paws are 4, 8, 12 and 16.
pub(crate) fn quadruped() -> Skeleton {
    let mut bones = vec![("body", None, [0.0, 0.7, -0.4])];
    for (x, z, knee) in [(0.1, -0.4, 0.1), (-0.1, -0.4, 0.1), (0.1, 0.4, -0.1), (-0.1, 0.4, -0.1)] {
        let mut parent = 0;
        for (y, ahead) in [(0.65, 0.0), (0.42, knee), (0.2, -0.6 * knee), (0.03, 0.0)] {
            bones.push(("", Some(parent), [x, y, z + ahead]));
            parent = bones.len() - 1;
        }
    }
    figure(&bones)
}

pub(crate) fn quadruped_leg(skeleton: &Skeleton, hip: usize) -> Fold {
    Fold::new(skeleton, &[hip, hip + 1, hip + 2, hip + 3].map(Bone::new)).unwrap()
}

pub(crate) fn quadruped_grounding(skeleton: &Skeleton) -> Grounding {
    let legs = |hips: [usize; 2]| hips.map(|hip| Leg::from(quadruped_leg(skeleton, hip)));
    Grounding::quadruped(skeleton, Bone::new(0), legs([1, 5]), legs([9, 13])).unwrap()
}
