//! What a pass does to one joint in each lane, whether lanes are strands or characters.

use super::collider::Form;
use super::columns::Columns;
use super::kernel::{Frame, Local, Swing, nearest_on_line, turn_between};
use super::set::SettingsRow;
use crate::wide::{Lane, MAX_WIDTH, Q, V3};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    /// Puts the tails, at rest, where the bones point.
    Seat,
    Step,
    /// Turns the bones part of the way to where the next step would put them, and keeps the tails.
    /// Unlike a blend of the last two steps, this does not lag behind the pose.
    Show,
}

/// What all the joints down a strand have in common.
pub(super) struct Joints<L: Lane> {
    pub(super) work: Work,
    /// The part of a step that is shown.
    pub(super) phase: L,
    /// Takes a point that keeps still from the last step's space to this one's.
    pub(super) carry: Frame<L>,
    /// Multiplied by the duration of a step.
    pub(super) force: V3<L>,
}

pub(super) struct Motion<L: Lane> {
    pub(super) tail: V3<L>,
    pub(super) tail_before: V3<L>,
    /// From the pose's rotation to the one shown, in the parent's space.
    pub(super) turn: Q<L>,
}

/// A collider in the space of the tails.
#[derive(Clone, Copy)]
pub(super) struct Obstacle<L: Lane> {
    pub(super) form: Form,
    pub(super) inside: bool,
    /// A point, then the capsule's line or the plane's normal.
    pub(super) now: [V3<L>; 2],
    pub(super) before: [V3<L>; 2],
    pub(super) radius: L,
}

impl<L: Lane> Joints<L> {
    /// Moves the tail and finds the bone's turn. `read` picks this joint's lanes from a column of
    /// `settings`, and `obstacle` gives each of the `obstacles` that it can hit.
    #[inline(always)]
    pub(super) fn swing(
        &self,
        parent: &Frame<L>,
        local: &Local<L>,
        motion: &mut Motion<L>,
        (settings, read): (&SettingsRow, impl Fn(&[f32; MAX_WIDTH]) -> L),
        (obstacles, obstacle): (usize, impl Fn(usize) -> Obstacle<L>),
    ) {
        let per_rest_length = read(settings.per_rest_length.column(0));
        let mut swing = Swing::new(parent, local, vector(&settings.tail, &read), per_rest_length);
        if self.work == Work::Seat {
            swing.seat(parent, motion.turn);
            (motion.tail, motion.tail_before) = (swing.tail, swing.tail);
            return;
        }
        let last = self.carry.point(motion.tail);
        swing.fly(
            [self.carry.point(motion.tail_before), last],
            read(settings.kept_speed.column(0)),
            read(settings.stiffness.column(0)),
            vector(&settings.gravity, &read) + self.force,
        );
        let hit_radius = swing.scaled(read(settings.hit_radius.column(0)));
        for index in 0..obstacles {
            obstacle(index).collide(&mut swing, last, hit_radius);
        }
        if self.work == Work::Show {
            swing.point_at(last.lerp(swing.tail, self.phase));
        }
        if settings.limited {
            let cone = [read(settings.cone.column(0)), read(settings.cone.column(1))];
            swing.limit(parent, local.rotation * vector(&settings.hinge, &read), cone);
        }
        if self.work == Work::Step {
            (motion.tail, motion.tail_before) = (swing.tail, last);
        }
        let turn = turn_between(swing.directions(parent));
        motion.turn = Q::select(swing.has_length(), turn, Q::identity(last.token()));
    }
}

#[inline(always)]
fn vector<L: Lane>(columns: &Columns<3>, read: &impl Fn(&[f32; MAX_WIDTH]) -> L) -> V3<L> {
    V3::new((*read)(columns.column(0)), (*read)(columns.column(1)), (*read)(columns.column(2)))
}

impl<L: Lane> Motion<L> {
    #[inline(always)]
    pub(super) fn is_finite(&self) -> L::Mask {
        (self.turn.dot(self.turn) + self.tail.length_squared()).below(f32::MAX)
    }
}

impl<L: Lane> Obstacle<L> {
    #[inline(always)]
    fn collide(&self, swing: &mut Swing<L>, last: V3<L>, hit_radius: L) {
        let (core, core_before) = match self.form {
            Form::Sphere => (self.now[0], self.before[0]),
            Form::Capsule => {
                (nearest_on_line(self.now, swing.tail), nearest_on_line(self.before, last))
            }
            Form::Plane => return swing.keep_above(self.now[0], self.now[1], hit_radius),
        };
        if self.inside {
            swing.keep_in(core, self.radius - hit_radius);
        } else {
            swing.keep_out(core, last - core_before, self.radius + hit_radius);
        }
    }
}

/// Whether a pose's rotation is one that the springs left there, or have seen there before.
#[inline(always)]
pub(super) fn is_stale<L: Lane>(given: Q<L>, shown: Q<L>, seen: Q<L>) -> L::Mask {
    same(given, shown) | same(given, seen)
}

#[inline(always)]
fn same<L: Lane>(a: Q<L>, b: Q<L>) -> L::Mask {
    ((a.vector() - b.vector()).length_squared() + (a.w() - b.w()).abs()).below(f32::MIN_POSITIVE)
}
