//! What all the clones of an actor share: the pack, the solvers built from it, and the layers.

use glam::Vec3;

use super::hand::Arm;
use super::layer::BoundLayer;
use super::settings::ActorSettings;
use crate::anatomy::{Role, Side};
use crate::ik::{Grounding, LimbSolver, LookAt};
use crate::pack::Pack;
use crate::{Error, ModelPose};

#[derive(Clone, Debug)]
pub(super) struct SharedParts {
    pub(super) pack: Pack,
    pub(super) settings: ActorSettings,
    pub(super) layers: Vec<BoundLayer>,
    pub(super) feet: Option<Grounding>,
    pub(super) look: Option<LookAt>,
    /// Left and right.
    pub(super) arms: [Option<Arm>; 2],
    /// Every limb that has a hand or a foot, to keep that out of the ground as the actor gets up.
    pub(super) limbs: Vec<LimbSolver>,
    /// Why a part that the anatomy has could not be given a solver.
    pub(super) warnings: Vec<Error>,
    /// How far the actor looks for the ground, above and below its origin, in model units.
    pub(super) step_height: f32,
}

/// The place of a side in a pair.
pub(super) fn side_index(side: Side) -> usize {
    usize::from(side == Side::Right)
}

impl SharedParts {
    pub(super) fn new(pack: &Pack) -> Self {
        let skeleton = pack.skeleton();
        let anatomy = pack.anatomy();
        let mut warnings = Vec::new();
        let first_leg = anatomy.limbs_of(Role::Leg).next();
        let feet = first_leg.map(|_| Grounding::from_anatomy(skeleton, anatomy));
        let feet = or_warn(feet, &mut warnings);
        let look = anatomy.head.map(|_| LookAt::from_anatomy(skeleton, anatomy));
        let look = or_warn(look, &mut warnings);
        let arms = [Side::Left, Side::Right].map(|side| {
            let arms = anatomy.limbs_of(Role::Arm).filter(|arm| arm.part.side == Some(side));
            let main_arm = arms.min_by_key(|arm| arm.part);
            or_warn(main_arm.map(|arm| Arm::new(skeleton, anatomy, arm)), &mut warnings)
        });
        let limbs = anatomy.limbs.iter().filter(|limb| limb.end_bone.is_some());
        let limbs = limbs.filter_map(|limb| LimbSolver::from_anatomy(skeleton, anatomy, limb).ok());

        // A figure can step as high as its hips, and one with no legs by half its size.
        let rest = ModelPose::rest(skeleton);
        let hips = anatomy.limbs_of(Role::Leg).filter_map(|leg| leg.bones().next());
        let hip_heights = hips.map(|hip| rest.position(hip).dot(anatomy.up) - anatomy.floor);
        let reaches = rest.matrices().iter().map(|bone| bone.translation.length());
        let half_size = 0.5 * reaches.fold(0.0, f32::max);
        let step_height = hip_heights.reduce(f32::max).filter(|&height| height > 0.0);
        Self {
            pack: pack.clone(),
            settings: ActorSettings::default(),
            layers: Vec::new(),
            feet,
            look,
            arms,
            limbs: limbs.collect(),
            warnings,
            step_height: step_height.unwrap_or(half_size),
        }
    }

    /// The point of the floor that is under the model's origin, in model space.
    pub(super) fn floor_point(&self) -> Vec3 {
        self.pack.anatomy().up * self.pack.anatomy().floor
    }
}

fn or_warn<T>(built: Option<Result<T, Error>>, warnings: &mut Vec<Error>) -> Option<T> {
    built?.map_err(|error| warnings.push(error)).ok()
}
