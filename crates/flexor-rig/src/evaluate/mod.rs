//! From a base pose and channels to a pose. Evaluation reads the channels and never writes them.
//!
//! Components act one after another, in the order that `schedule` gives. Each finds its *context*
//! (its parent, its space and its pin, as the components before it left them), works out where its
//! bones go, and writes their local transforms. A limb's solve is `kernel`, which runs in SIMD lanes.
//!
//! There are two evaluators, because no one number format serves both uses:
//!
//! - `evaluator` keeps each bone as an `f64` affine matrix. That is exact under mirrored or uneven
//!   scale and far from the origin, so edits, bakes and single characters use it.
//! - `batch` keeps each bone as an `f32` position, rotation and even scale, with the characters of a
//!   crowd as lanes. That is several times quicker, but cannot hold a shear or a mirror, so it hands
//!   such characters to the first.
//!
//! They differ only in how they read and write bones. They share the order (`schedule`), the spaces
//! (`space`), the single bones and heads (`single`), the limb's solve (`kernel`), and the way from a
//! solved limb to its bones (`limb_bones`).

#[cfg(feature = "crowd")]
mod batch;
#[doc(hidden)]
pub mod benchmark;
mod buckle;
mod character;
mod context;
mod evaluator;
mod hinge;
pub(crate) mod kernel;
mod limb;
mod limb_base;
mod limb_bones;
mod neck;
mod posed;
mod schedule;
mod single;
mod space;
mod table;

use flexor::InstructionSet;

pub(crate) use context::{ComponentBase, ComponentContext};
pub(crate) use evaluator::{EvaluatedFrame, Evaluator};
pub(crate) use hinge::HingeJoint;
pub(crate) use limb::{LimbPose, SolvePurpose};
pub(crate) use limb_base::LimbBase;
pub(crate) use posed::handle_places;
pub use posed::{Posed, PosedHandle};
pub(crate) use schedule::EvaluationScope;
pub(crate) use single::{SingleBonePose, looking_along};
pub(crate) use space::ScenePoses;

use crate::rig::Rig;

/// How many rigs one [`Scratch`] keeps memory for.
const RIGS_KEPT: usize = 16;

/// The memory that [`Channels::evaluate_in_place`](crate::Channels::evaluate_in_place) and
/// `Rig::evaluate_batch` work in. Keep one for each thread.
///
/// It grows as it is first used, and no result depends on what it was used for before. It serves any
/// rig, and holds on to the last 16 that it evaluated one character of.
#[derive(Default)]
pub struct Scratch {
    /// One for each rig, the last used first.
    evaluators: Vec<Evaluator>,
    #[cfg(feature = "crowd")]
    batch: Box<batch::BatchEvaluator>,
    evaluated_alone: u64,
}

impl Scratch {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many times so far a character of a batch could not share lanes, and so took many times as
    /// long.
    pub fn evaluated_alone(&self) -> u64 {
        self.evaluated_alone
    }

    fn evaluator_for(&mut self, rig: &Rig) -> &mut Evaluator {
        match self.evaluators.iter().position(|evaluator| evaluator.rig().is_clone_of(rig)) {
            Some(index) => self.evaluators[..=index].rotate_right(1),
            None => {
                self.evaluators.truncate(RIGS_KEPT - 1);
                self.evaluators.insert(0, Evaluator::reserved_for_one_frame(rig));
            }
        }
        &mut self.evaluators[0]
    }
}

/// A clone has the same count, and grows memory of its own.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self { evaluated_alone: self.evaluated_alone, ..Self::default() }
    }
}

impl std::fmt::Debug for Scratch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Scratch");
        fields.field("evaluated_alone", &self.evaluated_alone).finish_non_exhaustive()
    }
}

/// The instructions to use for those asked for. Wide kernels overflow the stack if this crate is
/// compiled with no optimisation, so it then uses one lane, which gives the same bits.
fn runnable(instructions: InstructionSet) -> InstructionSet {
    if cfg!(unoptimized) { InstructionSet::ONE_LANE } else { instructions }
}
