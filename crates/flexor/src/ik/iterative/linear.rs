//! The figure to first order: find steps `x`, each within its bounds, such that `J x = e`.
//!
//! A row is a target's three equations. Rows are scaled by their weight over the figure's length and
//! columns by their joint's give, so nothing in the system has a unit.

use glam::{Mat3A, Quat, Vec3A};

use super::figure::{Figure, RADIAN, bits};

/// How readily a free top moves, in lengths, for each radian that it would turn.
const TOP_GIVE: f32 = 0.25;

/// One way in which one joint can move: a column of `J`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Freedom {
    /// What a step of 1 does: a turn in the joint's socket, or a change of its offset.
    motion: Vec3A,
    joint: u32,
    slides: bool,
    /// The step is fixed at a bound.
    pub(super) held: bool,
    entries: [u32; 2],
    pub(super) bounds: [f32; 2],
    pub(super) step: f32,
}

impl Freedom {
    /// Its entries, by rising row.
    #[inline]
    pub(super) fn column<'a>(&self, entries: &'a [Entry]) -> &'a [Entry] {
        &entries[self.entries[0] as usize..self.entries[1] as usize]
    }

    /// Whether both turn one joint, or both slide it.
    #[inline]
    pub(super) fn moves_with(&self, other: &Self) -> bool {
        self.joint == other.joint && self.slides == other.slides
    }

    /// Takes the step, or as much as its bounds allow. Returns whether a bound now holds it.
    #[inline]
    pub(super) fn take(&mut self, step: f32) -> bool {
        self.held = step < self.bounds[0] || step > self.bounds[1];
        self.step = step.max(self.bounds[0]).min(self.bounds[1]);
        self.held
    }
}

/// What a freedom does to one row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub(super) effect: Vec3A,
    pub(super) row: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Row {
    pub(super) error: Vec3A,
    pub(super) multiplier: Vec3A,
    /// Where the target's joint is.
    position: Vec3A,
    /// From a turn's effect on the joint to the row's units. One of the two is 0.
    by_position: f32,
    by_rotation: f32,
}

/// Borrowed memory for a system, and how much of it is in use.
pub(crate) struct System<'a> {
    /// Four for each joint, and three more.
    pub(crate) freedoms: &'a mut [Freedom],
    /// One for each freedom and each target that it can change.
    pub(crate) entries: &'a mut [Entry],
    /// One for each target.
    pub(crate) rows: &'a mut [Row],
    /// [`blocks_for`](Self::blocks_for) the targets.
    pub(crate) blocks: &'a mut [Mat3A],
    /// [`numbers_for`](Self::numbers_for) selective damping; otherwise none.
    pub(crate) numbers: &'a mut [f32],
    /// How many freedoms, entries and rows are in use.
    pub(crate) used: [usize; 3],
}

impl System<'_> {
    pub(crate) const fn blocks_for(targets: usize) -> usize {
        targets * (targets + 1)
    }

    pub(crate) const fn numbers_for(targets: usize, freedoms: usize) -> usize {
        2 * (3 * targets) * (3 * targets) + 3 * freedoms
    }

    /// Sets the system up for the figure as it stands.
    pub(super) fn linearize(&mut self, figure: &Figure, may_stretch: bool) {
        let in_play = figure.links[0].carries;
        self.used = [0, 0, (u64::BITS - in_play.leading_zeros()) as usize];
        for (row, target) in self.rows.iter_mut().zip(&*figure.targets) {
            let scale = target.weight / figure.length;
            row.error = figure.error(target.joint, target.aim) * scale;
            row.position = figure.links[target.joint].position;
            (row.by_position, row.by_rotation) =
                if target.is_rotation() { (0.0, target.weight * RADIAN) } else { (scale, 0.0) };
        }
        if figure.tree.free_top {
            let give = TOP_GIVE * figure.length * figure.tree.top_give;
            for motion in Vec3A::AXES.map(|axis| axis * give) {
                self.add_slide(0, in_play, [motion; 2], [f32::MIN, f32::MAX]);
            }
        }
        for joint in 0..figure.links.len() {
            if figure.is_useful(joint) {
                self.add_turns(figure, joint);
            }
            if may_stretch && figure.links[joint].longest > 0.0 {
                self.add_stretch(figure, joint);
            }
        }
    }

    #[inline]
    fn add_turns(&mut self, figure: &Figure, index: usize) {
        let (joint, link) = (&figure.tree.joints[index], &figure.links[index]);
        let socket = figure.socket(index);
        let mut turns = [(Vec3A::ZERO, [0.0; 2]); 3];
        let mut count = 0;
        let wish = || {
            let torque = |row: &Row| {
                (row.position - link.position).cross(row.error) * row.by_position
                    + row.error * row.by_rotation
            };
            let torque: Vec3A = bits(link.moves).map(|row| torque(&self.rows[row])).sum();
            socket.conjugate() * torque + joint.bend * 1e-4
        };
        joint.limits.range.freedoms(link.now.turn, wish, |axis, bounds| {
            turns[count] = (axis, bounds);
            count += 1;
        });
        let inertia = joint.give.recip();
        for &(axis, [low, high]) in &turns[..count] {
            let motion = axis * joint.give;
            let axis = socket * motion;
            let bounds = [low * inertia, high * inertia];
            let freedom = Freedom { motion, joint: index as u32, bounds, ..Freedom::default() };
            self.add(freedom, link.moves, |row| {
                axis.cross(row.position - link.position) * row.by_position + axis * row.by_rotation
            });
        }
    }

    fn add_stretch(&mut self, figure: &Figure, joint: usize) {
        let link = &figure.links[joint];
        let (length, input) = (link.now.offset.length(), link.input_length());
        // A bone's share of the stretch goes with the square of this, so with its length.
        let give = (input * figure.length).sqrt();
        let motion = link.now.offset * (give / length);
        let outside = figure.links[figure.tree.joints[joint].parent].rotation * motion;
        let bounds = [(input - length).min(0.0) / give, (link.longest - length).max(0.0) / give];
        self.add_slide(joint, link.carries, [motion, outside], bounds);
    }

    /// The motion is given as a change of the offset, then in the figure's space.
    fn add_slide(
        &mut self,
        joint: usize,
        rows: u64,
        [motion, outside]: [Vec3A; 2],
        bounds: [f32; 2],
    ) {
        let freedom =
            Freedom { motion, joint: joint as u32, slides: true, bounds, ..Freedom::default() };
        self.add(freedom, rows, |row| outside * row.by_position);
    }

    #[inline(always)]
    fn add(&mut self, freedom: Freedom, rows: u64, effect: impl Fn(&Row) -> Vec3A) {
        let [count, start, _] = self.used;
        let mut end = start;
        for row in bits(rows) {
            self.entries[end] = Entry { effect: effect(&self.rows[row]), row };
            end += 1;
        }
        self.freedoms[count] = Freedom { entries: [start as u32, end as u32], ..freedom };
        (self.used[0], self.used[1]) = (count + 1, end);
    }

    /// Moves the figure by the steps that were found.
    pub(super) fn apply(&self, figure: &mut Figure) {
        for freedoms in self.freedoms[..self.used[0]].chunk_by(Freedom::moves_with) {
            let motion: Vec3A = freedoms.iter().map(|freedom| freedom.motion * freedom.step).sum();
            let joint = freedoms[0].joint as usize;
            if freedoms[0].slides {
                figure.links[joint].now.offset += motion;
            } else {
                let turn = Quat::from_vec4(motion.extend(2.0));
                figure.set_turn(joint, turn * figure.links[joint].now.turn);
            }
        }
        figure.place();
    }
}
