//! One component's turn in a batch: which characters it acts on, and its space and pin in each.

use flexor::glam::{DMat3, DQuat, Vec4};
use flexor::wide::{Lane, MAX_WIDTH, Part, Q, V3};
use flexor::{Bone, Quat, Vec3};

use super::lanes::{Lanes, Placed, PlacedRows, Step};
use super::layer::EVEN;
use super::scenes::{Change, Memory, Scenes};
use crate::rig::{Component, RestFigure};
use crate::values::{ComponentChannels, Hold, ResolvedSpace};

/// A component with each character's channels for it.
pub(super) struct Turn<'a> {
    pub(super) figure: &'a RestFigure,
    pub(super) component: &'a Component,
    /// The lanes that take no part have the defaults.
    pub(super) values: [&'a ComponentChannels; MAX_WIDTH],
}

/// [`Context`](crate::evaluate::Context) for each character.
#[derive(Clone, Debug, Default)]
pub(super) struct Context {
    /// Takes what the parent carries to where the space carries it.
    pub(super) drift: PlacedRows,
    /// Takes an offset into the scene.
    pub(super) axes: PlacedRows,
    /// A pin's place and frame, in the lanes that have one.
    pub(super) held: PlacedRows,
    pub(super) has_pins: bool,
}

impl Context {
    /// How far the space and an offset take a point.
    #[inline(always)]
    pub(super) fn shift<L: Lane>(&self, part: Part<L>, zero: V3<L>, offset: V3<L>) -> V3<L> {
        (self.drift.get(part).point(zero) - zero) + self.axes.get(part).vector(offset)
    }
}

impl Turn<'_> {
    /// Four of each character's numbers.
    #[inline(always)]
    pub(super) fn four<L: Lane>(
        &self,
        part: Part<L>,
        pick: impl Fn(&ComponentChannels) -> Vec4,
    ) -> [L; 4] {
        L::from_quads(
            part.token,
            #[inline(always)]
            |lane| pick(self.values[part.first() + lane]),
        )
    }

    #[inline(always)]
    pub(super) fn vector<L: Lane>(
        &self,
        part: Part<L>,
        pick: impl Fn(&ComponentChannels) -> Vec3,
    ) -> V3<L> {
        let [x, y, z, _] = self.four(part, |values| pick(values).extend(0.0));
        V3::new(x, y, z)
    }

    /// Four numbers of each character's pin, or zeros if it has none.
    #[inline(always)]
    pub(super) fn of_pin<L: Lane>(&self, part: Part<L>, pick: impl Fn(&Hold) -> Vec4) -> [L; 4] {
        self.four(part, |values| values.hold.as_ref().map_or(Vec4::ZERO, &pick))
    }

    /// Takes the component along with the bone that carries it in place of its parent.
    pub(super) fn follow_carrier(&self, scenes: &mut Scenes<'_>, lanes: Lanes) {
        let Some(carrier) = self.component.carrier else { return };
        let top = self.component.tops[0];
        let lanes = lanes.and(scenes.moved(carrier) | scenes.moved(top));
        if lanes.bits != 0 {
            scenes.need_carry(carrier, lanes);
            scenes.need_base(top, lanes);
            let mut to = PlacedRows::default();
            lanes.run(&mut Carried { memory: scenes.memory, carrier, top, to: &mut to });
            scenes.change(top, Change::Put(&to), lanes);
        }
    }

    /// The lanes in which the component may change the pose. It marks those that ask for a scale
    /// that is not even.
    pub(super) fn acting(&self, scenes: &mut Scenes<'_>, lanes: Lanes) -> Lanes {
        let component = self.component;
        let moved = component.tops.iter().fold(0, |moved, &top| moved | scenes.moved(top));
        let lanes = lanes.filter(|lane| {
            let values = self.values[lane];
            let drifts = match values.space {
                ResolvedSpace::Parent if component.tops.len() == 1 => 0,
                space => moved | space.bone().map_or(0, |bone| scenes.moved(bone)),
            };
            drifts >> lane & 1 == 1 || !values.is_base()
        });
        scenes.rare |= lanes.filter(|lane| !self.scales_evenly(self.values[lane])).bits;
        lanes.and(!scenes.rare)
    }

    fn scales_evenly(&self, values: &ComponentChannels) -> bool {
        let Some(limb) = self.component.limb() else {
            return values.joints[0].scale == Vec3::splat(values.joints[0].scale.x);
        };
        values.joints.iter().all(|joint| (joint.scale.y, joint.scale.z) == (1.0, 1.0))
            && values.joints.get(limb.segment_count()).is_none_or(|end| end.scale.x == 1.0)
    }

    pub(super) fn find_context(
        &self,
        scenes: &mut Scenes<'_>,
        context: &mut Context,
        lanes: Lanes,
    ) {
        let top = Some(self.component.tops[0]).filter(|_| !self.component.is_root());
        let parent = top.and_then(|top| scenes.skeleton.parent(top));
        for (space, lanes) in lanes.groups(|lane| self.values[lane].space) {
            top.into_iter().chain(space.bone()).for_each(|bone| scenes.need_carry(bone, lanes));
            let rests_on = if space == ResolvedSpace::Parent { parent } else { space.bone() };
            let Some(from_rest) = axes_from_rest(self.figure, rests_on) else {
                scenes.rare |= lanes.bits;
                continue;
            };
            let memory = &*scenes.memory;
            lanes.run(&mut Anchor { memory, top, parent, space, from_rest, context });
        }
        let pinned = lanes.filter(|lane| self.values[lane].hold.is_some());
        context.has_pins = pinned.bits != 0;
        for (to, lanes) in pinned.groups(|lane| self.values[lane].hold.and_then(|hold| hold.to)) {
            to.into_iter().for_each(|bone| scenes.need_posed(bone, lanes));
            lanes.run(&mut Held { turn: self, memory: scenes.memory, to, held: &mut context.held });
        }
    }
}

/// The character's left, up and forward in a bone's space at rest, if that is evenly scaled.
fn axes_from_rest(figure: &RestFigure, bone: Option<Bone>) -> Option<(Quat, f32)> {
    let axes = DQuat::from_mat3(&figure.axes);
    let Some(rest) = bone.map(|bone| figure.rest(bone)) else { return Some((axes.as_quat(), 1.0)) };
    let scale = rest.matrix.matrix3.x_axis.length();
    let even = DMat3::from_quat(rest.rotation) * scale;
    // The bones above it may each have been a little uneven.
    let is_even = rest.matrix.matrix3.abs_diff_eq(even, 4.0 * f64::from(EVEN) * scale);
    (is_even && scale > 1e-9)
        .then(|| ((rest.rotation.inverse() * axes).as_quat(), scale.recip() as f32))
}

struct Carried<'a> {
    memory: &'a Memory,
    carrier: Bone,
    top: Bone,
    to: &'a mut PlacedRows,
}

impl Step for Carried<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, _: L::Mask) {
        let to = self.memory.carry_of(part, self.carrier) * self.memory.base.get(part, self.top);
        self.to.set(part, Placed::rigid(to.position, to.rotation));
    }
}

struct Anchor<'a> {
    memory: &'a Memory,
    /// `None` for the root.
    top: Option<Bone>,
    parent: Option<Bone>,
    space: ResolvedSpace,
    from_rest: (Quat, f32),
    context: &'a mut Context,
}

impl Step for Anchor<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let (memory, identity) = (self.memory, Placed::linear(part.token, Quat::IDENTITY, 1.0));
        let (mut drift, mut space) = (identity, identity);
        if let Some(top) = self.top {
            let (base, posed) = (memory.base.get(part, top), memory.posed.get(part, top));
            if self.space == ResolvedSpace::Parent {
                space = posed.since(base) * memory.base.get(part, self.parent);
            } else if let Some(bone) = self.space.bone() {
                drift = (memory.carry_of(part, bone) * base).since(posed);
                space = memory.posed.get(part, bone);
            } else {
                (drift, space) = (base.since(posed), memory.base.get(part, None));
            }
        }
        let axes = space * Placed::linear(part.token, self.from_rest.0, self.from_rest.1);
        self.context.drift.set_where(part, chosen, drift);
        self.context.axes.set_where(part, chosen, Placed { position: identity.position, ..axes });
    }
}

struct Held<'a> {
    turn: &'a Turn<'a>,
    memory: &'a Memory,
    to: Option<Bone>,
    held: &'a mut PlacedRows,
}

impl Step for Held<'_> {
    #[inline(always)]
    fn run<L: Lane>(&mut self, part: Part<L>, chosen: L::Mask) {
        let [x, y, z, _] = self.turn.of_pin(part, |hold| hold.position.extend(0.0));
        let rotation = Q::from_array(self.turn.of_pin(part, |hold| hold.rotation.into()));
        let hold = Placed::rigid(V3::new(x, y, z), rotation.normalize());
        self.held.set_where(part, chosen, self.memory.posed.get(part, self.to) * hold);
    }
}
