//! The order in which components act.
//!
//! A component waits for those that move what it hangs from, the bone of its space, or the bone that
//! it is pinned to. Spaces and pins are channels, so the order can differ between the frames of a shot
//! and between the characters of a crowd. The scheduler therefore orders up to 16 of those at once, as
//! the *lanes* of a bit mask, and hands out each component with the lanes in which it is ready.
//!
//! It tries the waiting components in rounds, by id. So one lane's order depends on that lane's
//! channels alone, and a round in which nothing is ready means a cycle.

use flexor::wide::{MAX_WIDTH, lanes_of};

use crate::channels::Channels;
use crate::error::EditError;
use crate::rig::{Component, ComponentId, Rig, followed_bones};
use crate::values::{ComponentChannels, ResolvedSpace};

/// The channels of each lane that is in use.
pub(super) type LaneChannels<'a> = [Option<&'a Channels>; MAX_WIDTH];

/// Which components are scheduled. Each scope includes those that act with no channels of their own,
/// such as a leg that stays planted when the hips move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EvaluationScope {
    /// Those that may change the pose. The pose must start as the base pose.
    Pose,
    /// Those that have been set, even if they change nothing.
    Set,
    /// Those, and every described component. An evaluation keeps each one's context.
    All,
    /// One component and those that it waits for. An evaluation keeps its context.
    UpTo(ComponentId),
}

/// Hands out components in an order in which they can act. It keeps its memory between uses.
#[derive(Debug, Default)]
pub(super) struct Scheduler {
    /// By id.
    waiting: Vec<WaitingComponent>,
    /// The next of those to try in this round.
    cursor: usize,
    has_advanced: bool,
    /// While starting: for every id, the lanes in which that component is in scope.
    lanes_by_id: Vec<u16>,
}

#[derive(Clone, Copy, Debug)]
struct WaitingComponent {
    id: ComponentId,
    /// The lanes in which it has yet to act.
    lanes: u16,
}

/// A component, with its channels in some lanes.
pub(super) struct ScheduledComponent<'a> {
    pub(super) component: &'a Component,
    pub(super) lanes: u16,
    /// Every entry is safe to read, but only those of `lanes` mean anything.
    pub(super) channels: [&'a ComponentChannels; MAX_WIDTH],
    /// The lanes in which its space is `world`, which the root moves.
    in_world: u16,
    /// The lanes in which its space or its pin follows a bone.
    pub(super) follows_a_bone: u16,
}

impl Scheduler {
    /// Starts over, for the lanes that have channels. They must be this rig's.
    pub(super) fn start(&mut self, rig: &Rig, channels: &LaneChannels<'_>, scope: EvaluationScope) {
        self.mark_scope(rig, channels, scope);
        self.waiting.clear();
        self.waiting.reserve(self.lanes_by_id.len());
        self.collect_marked();
        if let EvaluationScope::UpTo(id) = scope {
            self.keep_what_it_waits_for(rig, channels, id);
        }
        self.cursor = 0;
        self.has_advanced = false;
    }

    fn mark_scope(&mut self, rig: &Rig, channels: &LaneChannels<'_>, scope: EvaluationScope) {
        self.lanes_by_id.clear();
        self.lanes_by_id.resize(rig.components().len() + rig.skeleton().bone_count(), 0);
        let includes_idle = matches!(scope, EvaluationScope::Set | EvaluationScope::All);
        let mut in_use = 0;
        let mut with_any_marked = 0;
        for (lane, channels) in channels.iter().enumerate() {
            let Some(channels) = channels else { continue };
            in_use |= 1 << lane;
            for (id, values) in channels.iter() {
                let is_marked =
                    includes_idle || values.space != ResolvedSpace::Parent || !values.is_base();
                self.lanes_by_id[id] |= u16::from(is_marked) << lane;
                with_any_marked |= u16::from(is_marked) << lane;
            }
        }

        // A component with no channels of its own only answers what others do.
        let unkeyed = if scope == EvaluationScope::Pose { with_any_marked } else { in_use };
        for (component, lanes) in rig.components().iter().zip(&mut self.lanes_by_id) {
            if scope == EvaluationScope::All || component.acts_unkeyed() {
                *lanes |= unkeyed;
            }
        }
        if let EvaluationScope::UpTo(id) = scope {
            self.lanes_by_id[id] = in_use;
        }
    }

    fn collect_marked(&mut self) {
        let marked = self.lanes_by_id.iter().enumerate().filter(|(_, lanes)| **lanes != 0);
        self.waiting.extend(marked.map(|(id, &lanes)| WaitingComponent { id, lanes }));
    }

    /// Drops every component that `target` does not wait for, directly or through others.
    fn keep_what_it_waits_for(
        &mut self,
        rig: &Rig,
        channels: &LaneChannels<'_>,
        target: ComponentId,
    ) {
        // The candidates stay at the front of the list. Each one that is found to be needed moves, in
        // those lanes, to the back, where it is visited in its turn.
        let candidates = self.waiting.len();
        self.waiting.push(WaitingComponent { id: target, lanes: self.lanes_by_id[target] });
        self.lanes_by_id.fill(0);
        let mut visited = candidates;
        while let Some(&needed) = self.waiting.get(visited) {
            visited += 1;
            self.lanes_by_id[needed.id] |= needed.lanes;
            let needed = ScheduledComponent::new(rig, channels, needed);
            for index in 0..candidates {
                let candidate = self.waiting[index];
                let lanes = needed.lanes_waiting_for(rig, candidate);
                if lanes != 0 {
                    self.waiting[index].lanes &= !lanes;
                    self.waiting.push(WaitingComponent { id: candidate.id, lanes });
                }
            }
        }
        self.waiting.clear();
        self.collect_marked();
    }

    /// The next component that is ready in some lanes. `None` once all have acted, or those that are
    /// left wait for each other.
    pub(super) fn next<'a>(
        &mut self,
        rig: &'a Rig,
        channels: &LaneChannels<'a>,
    ) -> Option<ScheduledComponent<'a>> {
        loop {
            if self.cursor == self.waiting.len() {
                self.waiting.retain(|waiting| waiting.lanes != 0);
                self.cursor = 0;
                if !std::mem::take(&mut self.has_advanced) || self.waiting.is_empty() {
                    return None;
                }
            }
            let mut candidate = ScheduledComponent::new(rig, channels, self.waiting[self.cursor]);
            let mut blocked = 0;
            for &other in &self.waiting {
                blocked |= candidate.lanes_waiting_for(rig, other);
            }
            self.waiting[self.cursor].lanes = blocked;
            self.cursor += 1;
            candidate.lanes &= !blocked;
            if candidate.lanes != 0 {
                self.has_advanced = true;
                return Some(candidate);
            }
        }
    }

    /// After the last [`next`](Self::next): the lanes that have a cycle.
    pub(super) fn stuck_lanes(&self) -> u16 {
        self.waiting.iter().fold(0, |lanes, waiting| lanes | waiting.lanes)
    }

    /// After the last [`next`](Self::next): names the cycle of the first lane that has one.
    pub(super) fn refuse_cycle(
        &self,
        rig: &Rig,
        channels: &LaneChannels<'_>,
    ) -> Result<(), EditError> {
        let Some(lane) = lanes_of(self.stuck_lanes()).next() else { return Ok(()) };
        let lanes = 1 << lane;

        // Each stuck component waits for another, so following them leads into a cycle.
        let mut path: Vec<ComponentId> = Vec::new();
        let mut next = self.waiting.iter().find(|waiting| waiting.lanes & lanes != 0);
        while let Some(&WaitingComponent { id, .. }) = next {
            if let Some(start) = path.iter().position(|&earlier| earlier == id) {
                path.drain(..start);
                break;
            }
            path.push(id);
            let stuck = ScheduledComponent::new(rig, channels, WaitingComponent { id, lanes });
            next = self.waiting.iter().find(|&&other| stuck.lanes_waiting_for(rig, other) != 0);
        }
        let components =
            path.into_iter().map(|id| rig.component_at(id).name().to_owned()).collect();
        Err(EditError::Cycle { frame: None, components })
    }
}

impl<'a> ScheduledComponent<'a> {
    #[inline]
    fn new(rig: &'a Rig, channels: &LaneChannels<'a>, waiting: WaitingComponent) -> Self {
        let component = rig.component_at(waiting.id);
        let mut scheduled = Self {
            component,
            lanes: waiting.lanes,
            channels: [&component.defaults; MAX_WIDTH],
            in_world: 0,
            follows_a_bone: 0,
        };
        for lane in lanes_of(waiting.lanes) {
            let Some(channels) = channels[lane] else { continue };
            let values = channels.of(component);
            scheduled.channels[lane] = values;
            scheduled.in_world |= u16::from(values.space == ResolvedSpace::World) << lane;
            scheduled.follows_a_bone |= u16::from(followed_bones(values).next().is_some()) << lane;
        }
        scheduled
    }

    /// The lanes in which this component cannot act until `other` has. A component that follows one
    /// of its own bones waits for itself.
    #[inline]
    fn lanes_waiting_for(&self, rig: &Rig, other: WaitingComponent) -> u16 {
        let shared = self.lanes & other.lanes;
        if shared == 0 {
            return 0;
        }
        if rig.hangs_from(self.component, other.id) {
            return shared;
        }
        let other = rig.component_at(other.id);
        let may_follow = self.follows_a_bone | if other.is_root() { self.in_world } else { 0 };
        let mut waiting = 0;
        for lane in lanes_of(shared & may_follow) {
            let follows = self.component.follows(rig.skeleton(), self.channels[lane], other);
            waiting |= u16::from(follows) << lane;
        }
        waiting
    }
}

/// One character's or one frame's channels, or up to 16 frames', as the first lanes.
pub(super) fn in_lanes(channels: &[Channels]) -> LaneChannels<'_> {
    std::array::from_fn(|lane| channels.get(lane))
}
