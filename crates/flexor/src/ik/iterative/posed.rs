//! A tree of rigid links in one pose, with its targets: what every iterative method works on.

use glam::{Affine3A, Quat, Vec3A};

use super::tree::JointTree;

/// A radian of missed rotation counts as this fraction of the tree's length.
pub(super) const LENGTHS_PER_RADIAN: f32 = 0.25;

/// What a solver changes in a joint.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkLocal {
    /// The joint rotation: its child frame's rotation in its parent frame.
    pub(crate) rotation: Quat,
    /// From the joint above, in that one's child frame. For the top, from where the input has it.
    pub(crate) offset: Vec3A,
}

/// A place to save every joint's [`LinkLocal`].
#[derive(Clone, Copy)]
pub(crate) enum SaveSlot {
    Input,
    BeforePass,
    Best,
}

/// A bone's axes in a link's frame. A mirror is held as a half turn and a negative scale.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoneAxes {
    pub(super) rotation: Quat,
    /// Along each axis. All three have one sign.
    pub(super) scale: Vec3A,
}

/// One joint, and the rigid link below it, during a solve.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TreeLink {
    /// The joint's parent frame, in the child frame of the joint above.
    pub(crate) parent_frame: Quat,
    pub(crate) local: LinkLocal,
    /// The joint's child frame in tree space, as of the last [`PosedTree::update_links`].
    pub(crate) rotation: Quat,
    pub(crate) position: Vec3A,
    pub(super) saved: [LinkLocal; 3],
    /// The part of the input's rotation that lies beyond lenient limits. `parent_frame` includes
    /// it.
    pub(super) excess: Option<Quat>,
    pub(super) bone_axes: BoneAxes,
    /// The distance from the top, along the bones.
    pub(crate) depth: f32,
    /// How long the offset may become, or 0 without stretch.
    pub(super) max_offset: f32,
    /// A bit for each active target at this joint or below it.
    pub(super) targets_carried: u64,
    /// Those of them that rotating this joint changes: all but its own position.
    pub(super) targets_moved: u64,
}

impl TreeLink {
    /// As the input pose has it.
    #[inline]
    pub(super) fn input(&self) -> LinkLocal {
        self.saved[SaveSlot::Input as usize]
    }
}

/// Where a joint's child frame should be, or how it should be rotated, in tree space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LinkGoal {
    Position(Vec3A),
    Rotation(Quat),
}

/// Half of a [`Goal`](crate::ik::Goal): its position or its rotation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeTarget {
    pub(super) joint: usize,
    /// What the real bones are to meet.
    pub(super) given: LinkGoal,
    /// What the rigid links must meet for that. It differs under shear, and for a very distant
    /// goal.
    pub(crate) goal: LinkGoal,
    pub(super) strength: f32,
    /// What its miss counts for at present. It is *active* while this is above 0.
    pub(super) weight: f32,
}

impl TreeTarget {
    pub(crate) fn new(joint: usize, goal: LinkGoal, strength: f32) -> Self {
        Self { joint, given: goal, goal, strength, weight: strength }
    }

    pub(super) fn is_rotation(&self) -> bool {
        matches!(self.goal, LinkGoal::Rotation(_))
    }
}

/// A [`JointTree`] in one pose. Lengths are in tree space.
pub(crate) struct PosedTree<'a> {
    pub(crate) tree: &'a JointTree,
    /// One for each joint of the tree.
    pub(crate) links: &'a mut [TreeLink],
    /// At most 64.
    pub(crate) targets: &'a mut [TreeTarget],
    /// From tree space to model space, and back.
    pub(super) to_model: Affine3A,
    pub(super) from_model: Affine3A,
    /// The longest way from the top to a joint.
    pub(crate) length: f32,
    /// A miss that counts as reached.
    pub(crate) tolerance: f32,
    /// How far writing the pose and reading it again may move a joint.
    pub(super) rounding: f32,
    /// Some bone has an uneven scale, so the links are only near the real bones.
    pub(crate) is_sheared: bool,
    /// Limits have trapped a warm solve, so the method is to look for a way out by restarts.
    pub(crate) is_trapped: bool,
    /// The solve leaves the tree [behind](super::following) its goal.
    pub(crate) is_behind: bool,
}

impl PosedTree<'_> {
    /// Whether the solve was given the rest pose, and not a clip's or its own last result.
    pub(crate) fn starts_from_rest(&self) -> bool {
        self.tree.joints.iter().zip(&*self.links).all(|(joint, link)| {
            let from_rest = link.input().rotation.conjugate() * joint.rest_rotation;
            from_rest.xyz().length_squared() < 1e-11
        })
    }

    /// The same links, with other targets.
    pub(crate) fn with_targets<'b>(&'b mut self, targets: &'b mut [TreeTarget]) -> PosedTree<'b> {
        PosedTree { links: self.links, targets, ..*self }
    }

    /// A target that lies `fraction` of the way from where its joint now is to this one.
    pub(crate) fn part_way(&self, target: &TreeTarget, fraction: f32) -> TreeTarget {
        let link = &self.links[target.joint];
        let goal = match target.given {
            LinkGoal::Position(point) => LinkGoal::Position(link.position.lerp(point, fraction)),
            LinkGoal::Rotation(rotation) => {
                LinkGoal::Rotation(link.rotation.slerp(rotation, fraction).normalize())
            }
        };
        TreeTarget::new(target.joint, goal, target.strength)
    }

    /// Forward kinematics: brings every link's position and rotation up to date.
    pub(crate) fn update_links(&mut self) {
        let top = &mut self.links[0];
        let mut rotation = top.parent_frame * top.local.rotation;
        let mut position = top.local.offset;
        top.rotation = rotation;
        top.position = position;
        for (index, joint) in self.tree.joints.iter().enumerate().skip(1) {
            // Most links hang from the one before, whose place is still in registers.
            if joint.parent + 1 != index {
                TreeLink { rotation, position, .. } = self.links[joint.parent];
            }
            let link = &mut self.links[index];
            position += rotation * link.local.offset;
            rotation *= link.parent_frame * link.local.rotation;
            link.rotation = rotation;
            link.position = position;
        }
    }

    /// The rotation of a joint's parent frame in tree space.
    #[inline]
    pub(crate) fn parent_frame(&self, joint: usize) -> Quat {
        let frame = self.links[joint].parent_frame;
        if joint == 0 { frame } else { self.links[self.tree.joints[joint].parent].rotation * frame }
    }

    /// Sets a joint rotation, which need not be normalised, as nearly as the joint's limits allow.
    #[inline]
    pub(crate) fn set_joint_rotation(&mut self, joint: usize, rotation: Quat) {
        self.links[joint].local.rotation =
            self.tree.joints[joint].limits.range.clamp(rotation.normalize());
    }

    pub(crate) fn save(&mut self, slot: SaveSlot) {
        self.links.iter_mut().for_each(|link| link.saved[slot as usize] = link.local);
    }

    pub(crate) fn restore(&mut self, slot: SaveSlot) {
        self.links.iter_mut().for_each(|link| link.local = link.saved[slot as usize]);
        self.update_links();
    }

    /// Repeats `fraction` of what each joint has rotated since the last call, unless some joint has
    /// rotated by more than `max_angle` radians.
    pub(crate) fn apply_momentum(&mut self, fraction: f32, max_angle: f32) {
        // The difference of two near quaternions is half as long as the angle between them.
        let change = |link: &TreeLink| {
            let before = link.saved[SaveSlot::BeforePass as usize].rotation;
            link.local.rotation - before * before.dot(link.local.rotation).signum()
        };
        let applies =
            fraction > 0.0 && self.links.iter().all(|link| 2.0 * change(link).length() < max_angle);
        for joint in 0..self.links.len() {
            let link = &mut self.links[joint];
            let rotation = link.local.rotation;
            let change = change(link);
            link.saved[SaveSlot::BeforePass as usize].rotation = rotation;
            if applies && change.length_squared() > 0.0 {
                self.set_joint_rotation(joint, rotation + change * fraction);
            }
        }
        if applies {
            self.update_links();
        }
    }

    /// What is left to do for a target: a translation, or an axis of rotation scaled to count as
    /// one.
    #[inline]
    pub(super) fn error(&self, target: &TreeTarget) -> Vec3A {
        let link = &self.links[target.joint];
        match target.goal {
            LinkGoal::Position(point) => point - link.position,
            LinkGoal::Rotation(rotation) => {
                let change = rotation * link.rotation.conjugate();
                let scale = 2.0 * LENGTHS_PER_RADIAN * self.length;
                Vec3A::from(change.xyz()) * scale.copysign(change.w)
            }
        }
    }

    #[inline]
    fn is_within(&self, target: &TreeTarget, tolerance: f32) -> bool {
        self.error(target).length_squared() <= tolerance * tolerance
    }

    /// Whether every active target is within the tolerance, so that a method may stop.
    pub(super) fn has_converged(&self) -> bool {
        let is_done =
            |target: &TreeTarget| target.weight == 0.0 || self.is_within(target, self.tolerance);
        self.targets.iter().all(is_done)
    }

    /// Whether a target is met, as a later solve of the written pose would find too.
    pub(super) fn is_met(&self, target: &TreeTarget) -> bool {
        self.is_within(target, self.tolerance + self.rounding)
    }

    /// The root of the sum of the squared, weighted misses, as a fraction of the tree's length.
    pub(super) fn total_miss(&self) -> f32 {
        let squared = |target: &TreeTarget| {
            (self.error(target) * (target.weight / self.length)).length_squared()
        };
        self.targets.iter().map(squared).sum::<f32>().sqrt()
    }

    /// Notes in each link which active targets depend on it.
    pub(super) fn mark_active_targets(&mut self) {
        for link in self.links.iter_mut() {
            link.targets_carried = 0;
            link.targets_moved = 0;
        }
        for (index, target) in self.targets.iter().enumerate() {
            let bit = u64::from(target.weight > 0.0) << index;
            let link = &mut self.links[target.joint];
            link.targets_carried |= bit;
            link.targets_moved |= if target.is_rotation() { bit } else { 0 };
        }
        for (index, joint) in self.tree.joints.iter().enumerate().skip(1).rev() {
            let carried = self.links[index].targets_carried;
            self.links[joint.parent].targets_carried |= carried;
            self.links[joint.parent].targets_moved |= carried;
        }
    }

    /// Whether rotating the joint is allowed, and changes an active target.
    #[inline]
    pub(super) fn can_help(&self, joint: usize) -> bool {
        self.links[joint].targets_moved != 0 && self.tree.joints[joint].mobility > 0.0
    }

    /// Whether the joint may rotate without moving any other joint's target.
    pub(super) fn is_leaf(&self, joint: usize) -> bool {
        let is_below = |target: &TreeTarget| {
            self.tree.path_up(target.joint).skip(1).any(|above| above == joint)
        };
        self.tree.joints[joint].mobility > 0.0 && !self.targets.iter().any(is_below)
    }

    /// Gives each leaf its target's rotation, as nearly as its limits allow.
    pub(super) fn orient_leaves(&mut self) {
        for index in 0..self.targets.len() {
            let TreeTarget { joint, goal: LinkGoal::Rotation(rotation), .. } = self.targets[index]
            else {
                continue;
            };
            if self.is_leaf(joint) {
                let parent_frame = self.parent_frame(joint);
                self.set_joint_rotation(joint, parent_frame.conjugate() * rotation);
                self.links[joint].rotation = parent_frame * self.links[joint].local.rotation;
            }
        }
    }

    /// Whether the bones' lengths alone show that the positions cannot all be met.
    pub(super) fn is_out_of_reach(&self) -> bool {
        let points = self.targets.iter().filter_map(|target| match target.goal {
            LinkGoal::Position(point) => Some((target.joint, point)),
            LinkGoal::Rotation(_) => None,
        });
        let fixed_top = (!self.tree.free_top).then_some((0, Vec3A::ZERO));
        points.clone().enumerate().any(|(index, (joint, point))| {
            let mut earlier = points.clone().take(index).chain(fixed_top);
            earlier.any(|(other_joint, other_point)| {
                let [nearest, furthest] = self.distance_range(joint, other_joint);
                let apart = point.distance(other_point);
                apart > furthest + self.tolerance || apart < nearest - self.tolerance
            })
        })
    }

    /// How near and how far apart two joints can be, were no joint limited. They are nearest with
    /// every other bone between them folded back along the longest.
    fn distance_range(&self, mut one: usize, mut other: usize) -> [f32; 2] {
        let mut total = 0.0;
        let mut longest = 0.0f32;
        while one != other {
            let lower = if one > other { &mut one } else { &mut other };
            let length = self.links[*lower].local.offset.length();
            total += length;
            longest = longest.max(length);
            *lower = self.tree.joints[*lower].parent;
        }
        [2.0 * longest - total, total]
    }
}
