//! The tree to first order. The Jacobian `J` says how small steps `x` of the joints move the
//! targets, so a pass looks for steps, each within its bounds, such that `J x = e`, the targets'
//! errors.
//!
//! A row is a target's three equations, and a column is one degree of freedom of one joint. Rows
//! are scaled by their weight over the tree's length and columns by their joint's mobility, so
//! nothing in the system has a unit. Columns are stored sparsely, since a joint moves only the
//! targets below it.

use glam::{Mat3A, Quat, Vec3A};

use super::posed::{LENGTHS_PER_RADIAN, PosedTree};

/// How readily a free top moves, in lengths, for each radian that it would rotate.
const TOP_TRAVEL: f32 = 0.25;

/// One degree of freedom: one way in which one joint can move.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JacobianColumn {
    /// What a step of 1 does: a rotation in the joint's parent frame, or a change of its offset.
    motion: Vec3A,
    joint: u32,
    translates: bool,
    /// The step is fixed at a bound.
    pub(super) at_bound: bool,
    /// The start and the end of its entries in the system's list.
    entries: [u32; 2],
    /// The least and the greatest step.
    bounds: [f32; 2],
    pub(super) step: f32,
}

impl JacobianColumn {
    /// Its entries, by rising row.
    #[inline]
    pub(super) fn entries<'a>(&self, all: &'a [JacobianEntry]) -> &'a [JacobianEntry] {
        &all[self.entries[0] as usize..self.entries[1] as usize]
    }

    /// Whether both rotate one joint, or both translate it.
    #[inline]
    pub(super) fn moves_with(&self, other: &Self) -> bool {
        self.joint == other.joint && self.translates == other.translates
    }

    /// Takes the step, or as much as its bounds allow. Returns whether it is now at a bound.
    #[inline]
    pub(super) fn set_step(&mut self, step: f32) -> bool {
        let [min, max] = self.bounds;
        self.at_bound = step < min || step > max;
        self.step = step.max(min).min(max);
        self.at_bound
    }
}

/// What a step of 1 in one column does to one row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JacobianEntry {
    pub(super) effect: Vec3A,
    pub(super) row: usize,
}

/// One target's three equations.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JacobianRow {
    pub(super) error: Vec3A,
    /// The Lagrange multiplier `λ`. The steps are `Jᵀ λ`.
    pub(super) multiplier: Vec3A,
    /// Where the target's joint is, in tree space.
    position: Vec3A,
    /// From that joint's translation, and from its rotation, to the row's units. One of the two is
    /// 0.
    position_scale: f32,
    rotation_scale: f32,
}

/// How much of a [`LinearSystem`]'s memory is in use.
#[derive(Clone, Copy, Default)]
pub(crate) struct SystemSize {
    pub(super) columns: usize,
    pub(super) entries: usize,
    pub(super) rows: usize,
}

/// The system `J x = e`, in borrowed memory.
pub(crate) struct LinearSystem<'a> {
    /// One for each degree of freedom: at most [`columns_for`](Self::columns_for) the joints.
    pub(crate) columns: &'a mut [JacobianColumn],
    /// One for each column and each target that it can change.
    pub(crate) entries: &'a mut [JacobianEntry],
    /// One for each target.
    pub(crate) rows: &'a mut [JacobianRow],
    /// Working memory: [`blocks_for`](Self::blocks_for) the targets.
    pub(crate) blocks: &'a mut [Mat3A],
    /// Working memory: [`numbers_for`](Self::numbers_for) selective damping, and otherwise none.
    pub(crate) numbers: &'a mut [f32],
    pub(crate) used: SystemSize,
}

impl LinearSystem<'_> {
    /// Three rotations and a stretch for each joint, and three translations of the top.
    pub(crate) const fn columns_for(joints: usize) -> usize {
        4 * joints + 3
    }

    /// Two lower triangles of 3 by 3 blocks.
    pub(crate) const fn blocks_for(targets: usize) -> usize {
        targets * (targets + 1)
    }

    /// Two square matrices, and three numbers for each column.
    pub(crate) const fn numbers_for(targets: usize, columns: usize) -> usize {
        2 * (3 * targets) * (3 * targets) + 3 * columns
    }

    /// Sets the system up for the tree as it stands.
    pub(super) fn linearize(&mut self, posed: &PosedTree, may_stretch: bool) {
        let active = posed.links[0].targets_carried;
        let up_to_last_active = (u64::BITS - active.leading_zeros()) as usize;
        self.used = SystemSize { columns: 0, entries: 0, rows: up_to_last_active };
        for (row, target) in self.rows.iter_mut().zip(&*posed.targets) {
            let scale = target.weight / posed.length;
            row.error = posed.error(target) * scale;
            row.position = posed.links[target.joint].position;
            let is_rotation = target.is_rotation();
            row.position_scale = if is_rotation { 0.0 } else { scale };
            row.rotation_scale = if is_rotation { target.weight * LENGTHS_PER_RADIAN } else { 0.0 };
        }
        if posed.tree.free_top {
            let mobility = TOP_TRAVEL * posed.length * posed.tree.top_mobility;
            for motion in Vec3A::AXES.map(|axis| axis * mobility) {
                self.add_translation(0, active, motion, motion, [f32::MIN, f32::MAX]);
            }
        }
        for joint in 0..posed.links.len() {
            if posed.can_help(joint) {
                self.add_rotations(posed, joint);
            }
            if may_stretch && posed.links[joint].max_offset > 0.0 {
                self.add_stretch(posed, joint);
            }
        }
    }

    /// A rotation about `axis` moves a point at `r` from the joint by `axis × r`, and rotates a
    /// frame by `axis` itself.
    #[inline]
    fn add_rotations(&mut self, posed: &PosedTree, index: usize) {
        let joint = &posed.tree.joints[index];
        let link = &posed.links[index];
        let parent_frame = posed.parent_frame(index);

        // The errors, as forces, put a torque on the joint. The bend axis decides where that is 0.
        let preferred_axis = || {
            let torque = |row: &JacobianRow| {
                (row.position - link.position).cross(row.error) * row.position_scale
                    + row.error * row.rotation_scale
            };
            let torque: Vec3A =
                set_bits(link.targets_moved).map(|row| torque(&self.rows[row])).sum();
            parent_frame.conjugate() * torque + joint.bend_axis * 1e-4
        };
        let mut freedoms = [(Vec3A::ZERO, [0.0; 2]); 3];
        let mut count = 0;
        joint.limits.range.for_each_freedom(link.local.rotation, preferred_axis, |axis, bounds| {
            freedoms[count] = (axis, bounds);
            count += 1;
        });

        let steps_per_radian = joint.mobility.recip();
        for &(axis, [min, max]) in &freedoms[..count] {
            let motion = axis * joint.mobility;
            let axis_in_tree = parent_frame * motion;
            let bounds = [min * steps_per_radian, max * steps_per_radian];
            let column =
                JacobianColumn { motion, joint: index as u32, bounds, ..JacobianColumn::default() };
            self.add_column(column, link.targets_moved, |row| {
                axis_in_tree.cross(row.position - link.position) * row.position_scale
                    + axis_in_tree * row.rotation_scale
            });
        }
    }

    fn add_stretch(&mut self, posed: &PosedTree, joint: usize) {
        let link = &posed.links[joint];
        let length = link.local.offset.length();
        let input_length = link.input().offset.length();
        // Least squares shares out a motion by the square of the mobility, so bones stretch in
        // proportion to their lengths.
        let mobility = (input_length * posed.length).sqrt();
        let motion = link.local.offset * (mobility / length);
        let motion_in_tree = posed.links[posed.tree.joints[joint].parent].rotation * motion;
        let min = (input_length - length).min(0.0) / mobility;
        let max = (link.max_offset - length).max(0.0) / mobility;
        self.add_translation(joint, link.targets_carried, motion, motion_in_tree, [min, max]);
    }

    /// `motion` is a change of the joint's offset, and `rows` has a bit for each target that it
    /// moves.
    fn add_translation(
        &mut self,
        joint: usize,
        rows: u64,
        motion: Vec3A,
        motion_in_tree: Vec3A,
        bounds: [f32; 2],
    ) {
        let joint = joint as u32;
        let column =
            JacobianColumn { motion, joint, translates: true, bounds, ..JacobianColumn::default() };
        self.add_column(column, rows, |row| motion_in_tree * row.position_scale);
    }

    #[inline(always)]
    fn add_column(
        &mut self,
        column: JacobianColumn,
        rows: u64,
        effect: impl Fn(&JacobianRow) -> Vec3A,
    ) {
        let SystemSize { columns: index, entries: start, .. } = self.used;
        let mut end = start;
        for row in set_bits(rows) {
            self.entries[end] = JacobianEntry { effect: effect(&self.rows[row]), row };
            end += 1;
        }
        self.columns[index] = JacobianColumn { entries: [start as u32, end as u32], ..column };
        self.used.columns = index + 1;
        self.used.entries = end;
    }

    /// Moves the tree by the steps that were found.
    pub(super) fn apply_steps(&self, posed: &mut PosedTree) {
        for columns in self.columns[..self.used.columns].chunk_by(JacobianColumn::moves_with) {
            let motion: Vec3A = columns.iter().map(|column| column.motion * column.step).sum();
            let joint = columns[0].joint as usize;
            if columns[0].translates {
                posed.links[joint].local.offset += motion;
            } else {
                // A step is 2 tan(angle / 2), so this is its quaternion, not normalised.
                let change = Quat::from_vec4(motion.extend(2.0));
                posed.set_joint_rotation(joint, change * posed.links[joint].local.rotation);
            }
        }
        posed.update_links();
    }
}

/// The indices of a mask's set bits, rising.
#[inline]
fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}
