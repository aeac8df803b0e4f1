use glam::{Affine3A, Quat, Vec3A};

use super::tree::Tree;

/// A radian of missed rotation counts as this part of the figure's length.
pub(super) const RADIAN: f32 = 0.25;

/// What a solver changes in a joint.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    /// The plug's rotation in the socket.
    pub(crate) turn: Quat,
    /// From the joint above, in that one's plug. For the top, from where the input has it.
    pub(crate) offset: Vec3A,
}

/// A place to keep the joints' states.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Input,
    Undo,
    Best,
}

/// One joint during a solve.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    /// The socket's rotation in the plug of the joint above.
    pub(crate) mount: Quat,
    pub(crate) now: State,
    /// Where the plug is in the figure's space, as of the last [`Figure::place`].
    pub(crate) rotation: Quat,
    pub(crate) position: Vec3A,
    pub(super) kept: [State; 3],
    /// The part of the input's turn that lies beyond lenient limits. `mount` includes it.
    pub(super) excess: Option<Quat>,
    pub(super) axes: super::transfer::Axes,
    /// The distance from the top, along the bones.
    pub(crate) depth: f32,
    /// How long the offset may become, or 0 without stretch.
    pub(super) longest: f32,
    /// A bit for each target in play at this joint or below it.
    pub(super) carries: u64,
    /// Those of them that turning this joint changes.
    pub(super) moves: u64,
}

impl Link {
    /// The offset's length before any stretch.
    pub(super) fn input_length(&self) -> f32 {
        self.kept[Slot::Input as usize].offset.length()
    }
}

/// Where a plug should be, or how it should be turned, in the figure's space.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Aim {
    Point(Vec3A),
    Rotation(Quat),
}

/// Half of a goal: its position or its rotation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) joint: usize,
    pub(crate) asked: Aim,
    /// What the rigid links must meet for the real bones to meet `asked`.
    pub(crate) aim: Aim,
    pub(crate) strength: f32,
    /// What its miss counts for at present. At 0 it is out of play.
    pub(crate) weight: f32,
}

impl Target {
    pub(crate) fn new(joint: usize, aim: Aim, strength: f32) -> Self {
        Self { joint, asked: aim, aim, strength, weight: strength }
    }

    pub(crate) fn is_rotation(&self) -> bool {
        matches!(self.aim, Aim::Rotation(_))
    }
}

/// A tree in one pose. Its space has the axes of the top joint's parent and starts at that joint.
pub(crate) struct Figure<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) links: &'a mut [Link],
    /// At most 64.
    pub(crate) targets: &'a mut [Target],
    /// From the figure's space to model space, and back.
    pub(super) to_model: Affine3A,
    pub(super) from_model: Affine3A,
    /// The longest way from the top to a joint.
    pub(crate) length: f32,
    /// A miss that counts as reached.
    pub(crate) tolerance: f32,
    /// How far writing the pose and reading it again may move a joint.
    pub(super) rounding: f32,
    /// Some bone has an uneven scale, so the links are only near the real bones.
    pub(crate) sheared: bool,
}

impl Figure<'_> {
    /// The same links, with other targets.
    pub(crate) fn with_targets<'b>(&'b mut self, targets: &'b mut [Target]) -> Figure<'b> {
        Figure { links: self.links, targets, ..*self }
    }

    /// A target that lies `share` of the way from where its joint now is to this one.
    pub(crate) fn part_way(&self, target: &Target, share: f32) -> Target {
        let link = &self.links[target.joint];
        let aim = match target.asked {
            Aim::Point(point) => Aim::Point(link.position.lerp(point, share)),
            Aim::Rotation(rotation) => {
                Aim::Rotation(link.rotation.slerp(rotation, share).normalize())
            }
        };
        Target::new(target.joint, aim, target.strength)
    }

    /// Brings every link's position and rotation up to date.
    pub(crate) fn place(&mut self) {
        let top = &mut self.links[0];
        let (mut rotation, mut position) = (top.mount * top.now.turn, top.now.offset);
        (top.rotation, top.position) = (rotation, position);
        for (index, joint) in self.tree.joints.iter().enumerate().skip(1) {
            // Most links hang from the one before, whose place is still in registers.
            if joint.parent + 1 != index {
                Link { rotation, position, .. } = self.links[joint.parent];
            }
            let link = &mut self.links[index];
            position += rotation * link.now.offset;
            rotation *= link.mount * link.now.turn;
            (link.rotation, link.position) = (rotation, position);
        }
    }

    /// The rotation of a joint's socket in the figure's space.
    #[inline]
    pub(crate) fn socket(&self, joint: usize) -> Quat {
        let mount = self.links[joint].mount;
        if joint == 0 { mount } else { self.links[self.tree.joints[joint].parent].rotation * mount }
    }

    /// Sets a joint's turn, which need not be of unit length, as nearly as its limits allow.
    #[inline]
    pub(crate) fn set_turn(&mut self, joint: usize, turn: Quat) {
        self.links[joint].now.turn = self.tree.joints[joint].limits.range.clamp(turn.normalize());
    }

    pub(crate) fn keep(&mut self, slot: Slot) {
        self.links.iter_mut().for_each(|link| link.kept[slot as usize] = link.now);
    }

    pub(crate) fn restore(&mut self, slot: Slot) {
        self.links.iter_mut().for_each(|link| link.now = link.kept[slot as usize]);
        self.place();
    }

    /// Repeats `share` of what each joint has turned since the last call, unless some joint has
    /// turned by more than `max_turn` radians.
    pub(crate) fn coast(&mut self, share: f32, max_turn: f32) {
        let change = |link: &Link| {
            let before = link.kept[Slot::Undo as usize].turn;
            link.now.turn - before * before.dot(link.now.turn).signum()
        };
        let coasts =
            share > 0.0 && self.links.iter().all(|link| 2.0 * change(link).length() < max_turn);
        for joint in 0..self.links.len() {
            let link = &mut self.links[joint];
            let (turn, change) = (link.now.turn, change(link));
            link.kept[Slot::Undo as usize].turn = turn;
            if coasts && change.length_squared() > 0.0 {
                self.set_turn(joint, turn + change * share);
            }
        }
        if coasts {
            self.place();
        }
    }

    /// What is left to do for an aim: a move, or an axis of rotation scaled to count as one.
    #[inline]
    pub(crate) fn error(&self, joint: usize, aim: Aim) -> Vec3A {
        let link = &self.links[joint];
        match aim {
            Aim::Point(point) => point - link.position,
            Aim::Rotation(rotation) => {
                let turn = rotation * link.rotation.conjugate();
                Vec3A::from(turn.xyz()) * (2.0 * RADIAN * self.length).copysign(turn.w)
            }
        }
    }

    #[inline]
    pub(crate) fn meets(&self, target: &Target, tolerance: f32) -> bool {
        self.error(target.joint, target.aim).length_squared() <= tolerance * tolerance
    }

    /// Whether every target in play is met.
    pub(crate) fn reached(&self) -> bool {
        self.targets.iter().all(|target| target.weight == 0.0 || self.meets(target, self.tolerance))
    }

    /// The root of the sum of the squared, weighted misses, as a part of the figure's length.
    pub(crate) fn miss(&self) -> f32 {
        let squared = |target: &Target| {
            (self.error(target.joint, target.aim) * (target.weight / self.length)).length_squared()
        };
        self.targets.iter().map(squared).sum::<f32>().sqrt()
    }

    /// Notes in each link which targets in play depend on it.
    pub(super) fn mark_targets(&mut self) {
        self.links.iter_mut().for_each(|link| (link.carries, link.moves) = (0, 0));
        for (index, target) in self.targets.iter().enumerate() {
            let bit = u64::from(target.weight > 0.0) << index;
            let link = &mut self.links[target.joint];
            link.carries |= bit;
            link.moves |= if target.is_rotation() { bit } else { 0 };
        }
        for (index, joint) in self.tree.joints.iter().enumerate().skip(1).rev() {
            let carries = self.links[index].carries;
            self.links[joint.parent].carries |= carries;
            self.links[joint.parent].moves |= carries;
        }
    }

    /// Whether turning the joint is allowed, and changes a target in play.
    #[inline]
    pub(super) fn is_useful(&self, joint: usize) -> bool {
        self.links[joint].moves != 0 && self.tree.joints[joint].give > 0.0
    }

    /// Whether the joint may turn without moving any other joint's target.
    pub(crate) fn is_leaf(&self, joint: usize) -> bool {
        let above = |end| self.tree.path_up(end).skip(1).any(|above| above == joint);
        self.tree.joints[joint].give > 0.0 && !self.targets.iter().any(|other| above(other.joint))
    }

    /// Turns each leaf to its rotation, as nearly as its limits allow.
    pub(crate) fn orient_leaves(&mut self) {
        for index in 0..self.targets.len() {
            let Target { joint, aim: Aim::Rotation(rotation), .. } = self.targets[index] else {
                continue;
            };
            if self.is_leaf(joint) {
                let socket = self.socket(joint);
                self.set_turn(joint, socket.conjugate() * rotation);
                self.links[joint].rotation = socket * self.links[joint].now.turn;
            }
        }
    }
}

/// The indices of a mask's set bits, rising.
#[inline]
pub(super) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        index
    })
}
