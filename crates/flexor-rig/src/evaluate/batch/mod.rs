//! The `f32` evaluator: a rig on a whole [`Batch`] of a crowd, in place, with characters as lanes.
//!
//! It holds a bone as a position, a rotation and one scale, measured from the middle of the body. A
//! character that turns out to need more than that gets its base pose back, and is evaluated *alone*,
//! by the `f64` evaluator.

mod context;
mod lanes;
mod limb;
mod poses;
mod single;

use flexor::Bone;
use flexor::crowd::Batch;
use flexor::wide::lanes_of;

use self::context::BatchContext;
use self::lanes::{LaneSet, SimilarityRows};
use self::limb::LimbWorkspace;
use self::poses::{BatchPoses, PosingBatch};
use super::character::check_bone_count;
use super::schedule::{EvaluationScope, LaneChannels, ScheduledComponent, Scheduler};
use super::{Scratch, runnable};
use crate::channels::Channels;
use crate::error::EditError;
use crate::rig::{RestFigure, Rig};

impl Rig {
    /// [`Channels::evaluate`] for each character of a batch, in place: its pose there is its base
    /// pose. A character that `channels` has no item for is left alone.
    ///
    /// A character's result has the same bits for any instruction set or place in a batch, and agrees
    /// with [`Channels::evaluate`] to rounding. Once `scratch` has grown, nothing is allocated, except
    /// for a chain of more than 32 bones.
    ///
    /// A character is [evaluated alone](Scratch::evaluated_alone), at many times the cost, if it has an
    /// uneven or mirrored scale in or above a component that acts, a thickness, a scaled hand or foot,
    /// `stretch` in a limb that has neither, or a `root` that waits for another component.
    ///
    /// ```
    /// use flexor::crowd::Crowd;
    /// use flexor_rig::{Channels, Rig, Scratch, find_rig};
    ///
    /// let character = flexor_io::mannequin();
    /// let rig = Rig::new(&character, &find_rig(&character).description)?;
    /// let crouch = rig.channel_key("hips", "move.y")?;
    /// let mut characters = vec![Channels::new(&rig); 100];
    /// let mut crowd = Crowd::new(rig.skeleton(), 100);
    /// let mut scratch = Scratch::new();
    ///
    /// for batch in crowd.batches_mut() {
    ///     let channels = &mut characters[batch.characters()];
    ///     channels.iter_mut().try_for_each(|channels| channels.set_at(crouch, -0.2))?;
    ///     batch.rest();
    ///     rig.evaluate_batch(batch, channels.iter(), &mut scratch)?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The batch has another number of bones, and nothing is done. Or a character's channels are
    /// another rig's, or follow each other in a cycle: it keeps its base pose, and the rest are posed.
    #[inline]
    pub fn evaluate_batch<'a>(
        &self,
        batch: &mut Batch,
        channels: impl IntoIterator<Item = &'a Channels>,
        scratch: &mut Scratch,
    ) -> Result<(), EditError> {
        let mut in_lanes = LaneChannels::default();
        for (lane, channels) in in_lanes[..batch.len()].iter_mut().zip(channels) {
            *lane = Some(channels);
        }
        self.evaluate_lanes(batch, in_lanes, scratch)
    }

    fn evaluate_lanes(
        &self,
        batch: &mut Batch,
        mut channels: LaneChannels<'_>,
        scratch: &mut Scratch,
    ) -> Result<(), EditError> {
        check_bone_count(self, "batch", batch.rows().bone_count())?;
        let mut result = Ok(());
        for (character, channels) in batch.characters().zip(&mut channels) {
            if channels.take_if(|channels| !channels.rig().is_clone_of(self)).is_some() {
                let problem = format!("of character {character} are another rig's");
                result = result.and(Err(EditError::invalid("channels", problem)));
            }
        }

        for lane in lanes_of(scratch.batch.evaluate(self, batch, &channels)) {
            scratch.evaluated_alone += 1;
            if let Some((channels, mut pose)) = channels[lane].zip(batch.pose_mut(lane)) {
                scratch.batch.poses.restore_base(lane, &mut pose);
                result = result.and(channels.evaluate_in_place(&mut pose, scratch));
            }
        }
        result
    }
}

/// The memory that batches are evaluated in. It serves any rig.
#[derive(Default)]
pub(super) struct BatchEvaluator {
    scheduler: Scheduler,
    poses: BatchPoses,
    workspace: ComponentWorkspace,
}

/// What one component works in.
#[derive(Default)]
struct ComponentWorkspace {
    context: BatchContext,
    limb: LimbWorkspace,
    /// The rotation and scale that the last single handle gave its bones.
    single_motion: SimilarityRows,
}

impl BatchEvaluator {
    /// Returns the lanes that must be evaluated alone.
    fn evaluate(&mut self, rig: &Rig, batch: &mut Batch, channels: &LaneChannels<'_>) -> u16 {
        let Self { scheduler, poses, workspace } = self;
        scheduler.start(rig, channels, EvaluationScope::Pose);
        let mut next = scheduler.next(rig, channels);
        if next.is_none() && scheduler.stuck_lanes() == 0 {
            return 0;
        }
        let in_use =
            LaneSet::all(runnable(batch.instructions())).filter(|at| channels[at].is_some());
        let posing = &mut PosingBatch::new(rig.skeleton(), batch.rows_mut(), poses);
        let centre = centre_of(rig);

        // The root may take a character far away. It acts first, so that all the rest can be measured
        // from where the body then is. A root that follows a bone cannot.
        workspace.single_motion = SimilarityRows::default();
        let mut moved_by_root = 0;
        if let Some(root) = next.as_ref().filter(|first| first.component.is_root()) {
            let is_carried = root.component.carrier.is_some();
            posing.alone |= if is_carried { root.lanes } else { root.follows_a_bone & root.lanes };
            posing.start_posed(centre, in_use.and(root.lanes));
            moved_by_root = workspace.act(rig.figure(), root, posing, in_use.and(root.lanes));
            next = scheduler.next(rig, channels);
        }
        posing.start_posed(centre, in_use);
        posing.start_base(centre, in_use, &workspace.single_motion, moved_by_root);

        while let Some(scheduled) = &next {
            if scheduled.component.is_root() {
                posing.alone |= scheduled.lanes;
            }
            let lanes = in_use.and(scheduled.lanes & !posing.alone);
            scheduled.follow_carrier(posing, lanes);
            workspace.act(rig.figure(), scheduled, posing, lanes);
            next = scheduler.next(rig, channels);
        }
        // The `f64` evaluator names a cycle.
        posing.alone | scheduler.stuck_lanes()
    }
}

impl ComponentWorkspace {
    /// Poses a component in those of `lanes` in which it has something to do, and returns those.
    fn act(
        &mut self,
        figure: &RestFigure,
        scheduled: &ScheduledComponent<'_>,
        posing: &mut PosingBatch<'_>,
        lanes: LaneSet,
    ) -> u16 {
        let lanes = scheduled.acting_lanes(posing, lanes);
        if lanes.bits != 0 {
            self.context.find(figure, scheduled, posing, lanes);
            match scheduled.component.limb() {
                Some(limb) => self.limb.pose(scheduled, limb, posing, &self.context, lanes),
                None => {
                    single::pose(scheduled, posing, &self.context, &mut self.single_motion, lanes)
                }
            }
        }
        lanes.bits
    }
}

/// The bone that positions are measured from: the hips, as long as the root moves them.
fn centre_of(rig: &Rig) -> Bone {
    let first = rig.components().first();
    let root = first.filter(|first| first.is_root());
    let hips = rig.hips().map(|hips| hips.tops[0]);
    let hips = hips.filter(|&hips| root.is_none_or(|root| root.moves(rig.skeleton(), hips)));
    hips.or(first.map(|first| first.tops[0])).unwrap_or(Bone::new(0))
}
