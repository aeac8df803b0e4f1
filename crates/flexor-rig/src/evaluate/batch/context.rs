//! One component in a batch: which characters it acts on, its channels as lanes, and its space and pin
//! in each character.

use flexor::even_scale::even_size_of_matrix;
use flexor::glam::{DQuat, Vec4};
use flexor::wide::{Lane, Q, RowPart, V3};
use flexor::{Bone, Quat, Vec3};

use super::lanes::{LaneSet, LaneStep, Similarity, SimilarityRows};
use super::poses::{BoneChange, PosingBatch};
use crate::evaluate::schedule::ScheduledComponent;
use crate::evaluate::space::{LocatedSpace, PosePair, attachment, bone_of_space};
use crate::rig::RestFigure;
use crate::scene::NEGLIGIBLE;
use crate::values::{ComponentChannels, Hold, ResolvedSpace, Setting};

/// A pin's [`weight`](Hold::weight) for the position and for the rotation. Both are 0 with no pin.
pub(super) struct PinWeights<L> {
    pub(super) position: L,
    pub(super) rotation: L,
}

impl ScheduledComponent<'_> {
    /// Four numbers from each character's channels, as four registers. One transpose moves four numbers
    /// as quickly as one, so callers pick them in fours.
    #[inline(always)]
    pub(super) fn gather<L: Lane>(
        &self,
        register: RowPart<L>,
        pick: impl Fn(&ComponentChannels) -> Vec4,
    ) -> [L; 4] {
        L::from_quads(
            register.token,
            #[inline(always)]
            |lane| pick(self.channels[register.first() + lane]),
        )
    }

    #[inline(always)]
    pub(super) fn gather_vector<L: Lane>(
        &self,
        register: RowPart<L>,
        pick: impl Fn(&ComponentChannels) -> Vec3,
    ) -> V3<L> {
        let [x, y, z, _] = self.gather(register, |values| pick(values).extend(0.0));
        V3::new(x, y, z)
    }

    /// Four numbers from each character's pin, or zeros if it has none.
    #[inline(always)]
    pub(super) fn gather_pin<L: Lane>(
        &self,
        register: RowPart<L>,
        pick: impl Fn(&Hold) -> Vec4,
    ) -> [L; 4] {
        self.gather(register, |values| values.hold.as_ref().map_or(Vec4::ZERO, &pick))
    }

    #[inline(always)]
    pub(super) fn pin_weights<L: Lane>(&self, register: RowPart<L>) -> PinWeights<L> {
        let [position, rotation, ..] = self
            .gather_pin(register, |hold| Vec4::new(hold.weight, hold.rotation_weight(), 0.0, 0.0));
        PinWeights { position, rotation }
    }

    /// Takes the component along with the bone that carries it in place of its parent, if it has one.
    pub(super) fn follow_carrier(&self, posing: &mut PosingBatch<'_>, lanes: LaneSet) {
        let Some(carrier) = self.component.carrier else { return };
        let top = self.component.tops[0];
        let lanes = lanes.and(posing.moved(carrier) | posing.moved(top));
        if lanes.bits != 0 {
            posing.update_both(carrier, lanes);
            posing.update_base(top, lanes);
            let mut carried = SimilarityRows::default();
            lanes.run(&mut FollowCarrier { posing, carrier, top, carried: &mut carried });
            posing.change(top, BoneChange::Place(&carried), lanes);
        }
    }

    /// Those of `lanes` in which the component may change the pose. Characters whose channels ask for
    /// an uneven scale are left to be evaluated alone.
    pub(super) fn acting_lanes(&self, posing: &mut PosingBatch<'_>, lanes: LaneSet) -> LaneSet {
        let tops = &self.component.tops;
        let tops_moved = tops.iter().fold(0, |moved, &top| moved | posing.moved(top));
        let lanes = lanes.filter(|lane| {
            let values = self.channels[lane];
            let may_drift = match values.space {
                ResolvedSpace::Parent if tops.len() == 1 => 0,
                space => tops_moved | space.bone().map_or(0, |bone| posing.moved(bone)),
            };
            may_drift >> lane & 1 == 1 || !values.is_base()
        });
        posing.alone |= lanes.filter(|lane| !self.keeps_scales_even(self.channels[lane])).bits;
        lanes.and(!posing.alone)
    }

    /// A single bone may take one scale on all axes. A limb may only change its segments' lengths,
    /// which moves joints and scales no bone. The segment that ends at a limb's tip would be scaled.
    fn keeps_scales_even(&self, values: &ComponentChannels) -> bool {
        let Some(limb) = self.component.limb() else {
            let scale = values.joints[0].scale;
            return scale == Vec3::splat(scale.x);
        };
        let may_grow = |joint: usize| {
            values.joints[joint].scale.x != 1.0 || values.settings[Setting::Stretch] > 0.0
        };
        if limb.ends_at_point() && may_grow(limb.segment_count() - 1) {
            return false;
        }
        values.joints.iter().all(|joint| joint.scale.y == 1.0 && joint.scale.z == 1.0)
            && values.joints.get(limb.segment_count()).is_none_or(|end| end.scale.x == 1.0)
    }
}

/// A component's space and pin, for each character.
#[derive(Debug, Default)]
pub(super) struct BatchContext {
    /// As [`LocatedSpace::drift`].
    pub(super) drift: SimilarityRows,
    /// Takes an offset's channels to a vector in the scene.
    axes: SimilarityRows,
    /// A pin's position and frame, in the lanes that have one.
    pub(super) pin: SimilarityRows,
    pub(super) has_pins: bool,
}

impl BatchContext {
    pub(super) fn find(
        &mut self,
        figure: &RestFigure,
        scheduled: &ScheduledComponent<'_>,
        posing: &mut PosingBatch<'_>,
        lanes: LaneSet,
    ) {
        let top = attachment(scheduled.component);
        for (space, lanes) in lanes.group_by(|lane| scheduled.channels[lane].space) {
            for bone in top.into_iter().chain(space.bone()) {
                posing.update_both(bone, lanes);
            }
            match RestAxes::in_bone(figure, bone_of_space(posing.skeleton, space, top)) {
                Some(rest_axes) => {
                    lanes.run(&mut FindSpace { posing, top, space, rest_axes, context: self });
                }
                None => posing.alone |= lanes.bits,
            }
        }

        let hold_of = |lane: usize| scheduled.channels[lane].hold.as_ref();
        let pinned = lanes.filter(|lane| hold_of(lane).is_some());
        self.has_pins = pinned.bits != 0;
        for (to, lanes) in pinned.group_by(|lane| hold_of(lane).and_then(|hold| hold.to)) {
            if let Some(bone) = to {
                posing.update_posed(bone, lanes);
            }
            lanes.run(&mut FindPin { scheduled, posing, to, pin: &mut self.pin });
        }
    }

    /// How far the space's drift and an offset take a target from its `neutral` place. Callers add this
    /// to a vector from a nearby joint, which loses less in `f32` than a difference of two positions.
    #[inline(always)]
    pub(super) fn shift<L: Lane>(
        &self,
        register: RowPart<L>,
        neutral: V3<L>,
        offset: V3<L>,
    ) -> V3<L> {
        let by_drift = self.drift.get(register).transform_point(neutral) - neutral;
        by_drift + self.axes.get(register).transform_vector(offset)
    }
}

/// The character's left, up and forward, in a bone's space at rest.
#[derive(Clone, Copy)]
struct RestAxes {
    rotation: Quat,
    scale: f32,
}

impl RestAxes {
    /// `None` for the bone is the scene. There are none if the bone is not evenly scaled.
    fn in_bone(figure: &RestFigure, bone: Option<Bone>) -> Option<Self> {
        let in_scene = DQuat::from_mat3(&figure.axes);
        let Some(bone) = bone else {
            return Some(Self { rotation: in_scene.as_quat(), scale: 1.0 });
        };
        let rest = figure.rest(bone);
        let size = even_size_of_matrix(rest.matrix.matrix3, rest.rotation)?;
        let rotation = (rest.rotation.inverse() * in_scene).as_quat();
        (size > NEGLIGIBLE).then(|| Self { rotation, scale: size.recip() as f32 })
    }
}

struct FollowCarrier<'a, 'b> {
    posing: &'a PosingBatch<'b>,
    carrier: Bone,
    top: Bone,
    carried: &'a mut SimilarityRows,
}

impl LaneStep for FollowCarrier<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, _: L::Mask) {
        let carried = self.posing.in_register(register).carried_by(self.top, self.carrier);
        self.carried.set(register, Similarity::rigid(carried.position, carried.rotation));
    }
}

struct FindSpace<'a, 'b> {
    posing: &'a PosingBatch<'b>,
    top: Option<Bone>,
    space: ResolvedSpace,
    rest_axes: RestAxes,
    context: &'a mut BatchContext,
}

impl LaneStep for FindSpace<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let LocatedSpace { drift, transform } =
            self.posing.in_register(register).locate(self.space, self.top);
        let at_rest =
            Similarity::linear(register.token, self.rest_axes.rotation, self.rest_axes.scale);
        let axes = Similarity { position: at_rest.position, ..transform * at_rest };
        self.context.drift.set_where(register, chosen, drift);
        self.context.axes.set_where(register, chosen, axes);
    }
}

struct FindPin<'a, 'b> {
    scheduled: &'a ScheduledComponent<'a>,
    posing: &'a PosingBatch<'b>,
    /// The bone that the pins hold on to, or `None` for the scene.
    to: Option<Bone>,
    pin: &'a mut SimilarityRows,
}

impl LaneStep for FindPin<'_, '_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, register: RowPart<L>, chosen: L::Mask) {
        let [x, y, z, _] = self.scheduled.gather_pin(register, |hold| hold.position.extend(0.0));
        let rotation =
            Q::from_array(self.scheduled.gather_pin(register, |hold| hold.rotation.into()));
        let in_bone = Similarity::rigid(V3::new(x, y, z), rotation.normalize());
        let bone = self.posing.in_register(register).posed(self.to);
        self.pin.set_where(register, chosen, bone * in_bone);
    }
}
