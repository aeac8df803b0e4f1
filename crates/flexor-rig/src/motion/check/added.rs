//! Telling the faults that keys or a fit have added from those that a clip already had.

use std::collections::BTreeMap;

use flexor::sort::CompactSort;

use super::fault::{Fault, FaultKind};
use super::joints::JointChecker;
use super::seam::{Seam, worst};
use crate::motion::leg_motion::LegMotion;
use crate::motion::repeat::Plays;
use crate::motion::sides::counterpart_as_seen;
use crate::motion::travel::largest_size;
use crate::{Component, Rig, Shot};

/// A fault is the clip's own until it is this many times as bad as it was there.
pub(super) const WORSE_RATIO: f32 = 1.5;
/// Any small change can tip a clip's near miss over a limit, and is not to blame for it. So the earlier
/// motion is judged by limits that are this share of the usual ones.
pub(super) const NEAR_MISS: f64 = 0.67;

/// Internal: it may change in any release.
///
/// Faults that the original clip lacks, each list in order of time.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct AddedFaults {
    /// Those that the base clip has, and the clip that it was fitted from does not.
    pub by_fit: Vec<Fault>,
    /// Those that the shot has, and its base does not.
    pub by_keys: Vec<Fault>,
}

/// Internal: it may change in any release.
///
/// What frames 0 to `last_frame` have gained. The base clip is `plays` plays of one clip. If that was
/// fitted, `source` is the original at the shot's rate, played twice if `plays` is more than 1.
#[doc(hidden)]
pub fn added_faults(
    shot: &Shot,
    plays: impl Into<Plays>,
    source: Option<&Shot>,
    last_frame: u32,
) -> AddedFaults {
    let plays = plays.into();
    let has_keys = shot.last_key().is_some();
    if !has_keys && source.is_none() {
        return AddedFaults::default();
    }
    let rig = shot.rig();
    let seams = [Seam::of_loop(shot, last_frame), Seam::of_repeat(shot, plays, last_frame)];
    let faults_of = |shot: &Shot, last_frame: u32, tolerance: f64| {
        let mut joints = JointChecker::new(shot, last_frame).with_tolerance(tolerance);
        let motion = LegMotion::of_shot(shot, last_frame, &mut |scene| joints.add_frame(scene));
        let mut faults = joints.faults(&motion);
        for seam in seams.iter().flatten() {
            let of_seam = seam.faults(shot, tolerance);
            faults.retain(|fault| of_seam.is_empty() || !seam.has_pop(fault));
            faults.extend(of_seam);
        }
        faults
    };
    // Later plays only repeat what the fit did to the first one and its seam.
    let last_of_fit = source.map_or(0, |source| {
        let share = if plays.count > 1 { 0.75 } else { 1.0 };
        last_frame.min((share * source.seconds() * source.fps()).ceil() as u32)
    });

    let mut found = faults_of(shot, if has_keys { last_frame } else { last_of_fit }, 1.0);
    let mut by_keys = Vec::new();
    if has_keys && !found.is_empty() {
        let base = without_keys(shot);
        let known = KnownFaults::new(faults_of(&base, last_frame, NEAR_MISS), rig, rig);
        (found, by_keys) = found.into_iter().partition(|fault| known.explains(fault));
    }
    let mut by_fit = Vec::new();
    if let Some(source) = source.filter(|_| !found.is_empty()) {
        let of_source = faults_of(source, last_of_fit, NEAR_MISS);
        let known = KnownFaults::new(of_source, source.rig(), rig);
        found.retain(|fault| fault.frame <= Some(last_of_fit) && !known.explains(fault));
        by_fit = found;
    }
    AddedFaults { by_fit: with_one_seam(by_fit), by_keys: with_one_seam(by_keys) }
}

pub(super) fn without_keys(shot: &Shot) -> Shot {
    let mut base = Shot::new(shot.rig().clone());
    base.base = shot.base.clone();
    base.fps = shot.fps;
    // With no keys, a loop has nothing to close, and so cannot fail.
    base.set_looping(shot.is_looping()).ok();
    base
}

/// The faults in order of time, with only the worst of those at a seam.
fn with_one_seam(faults: Vec<Fault>) -> Vec<Fault> {
    let (seams, mut faults): (Vec<_>, Vec<_>) =
        faults.into_iter().partition(|fault| fault.kind == FaultKind::Seam);
    faults.extend(worst(seams));
    faults.order_by_key(|fault| fault.frame);
    faults
}

/// The faults of an earlier motion.
struct KnownFaults {
    /// By kind and by the later motion's name for the component. Each list is in order of last frame.
    lists: BTreeMap<(&'static str, String), Vec<Fault>>,
    /// The most frames from the start of one to its end.
    longest: u32,
    /// The later figure's size over the earlier one's.
    scale: f32,
}

/// A seam is one fault of the whole body, whichever component shows it most.
fn list_key(kind: FaultKind, component: Option<&str>) -> (&'static str, String) {
    let component = component.filter(|_| kind != FaultKind::Seam);
    (kind.name(), component.unwrap_or_default().to_owned())
}

impl KnownFaults {
    fn new(mut faults: Vec<Fault>, earlier: &Rig, later: &Rig) -> Self {
        faults.order_by_key(|fault| fault.last_frame);
        let length = |fault: &Fault| Some(fault.last_frame? - fault.frame?);
        let longest = faults.iter().filter_map(length).max().unwrap_or(0);
        let mut lists: BTreeMap<_, Vec<Fault>> = BTreeMap::new();
        for fault in faults {
            let component = fault.component.as_deref().and_then(|name| earlier.component(name));
            let same =
                component.and_then(|component| counterpart_as_seen(component, earlier, later));
            let key = list_key(fault.kind, same.map(Component::name));
            lists.entry(key).or_default().push(fault);
        }
        Self { lists, longest, scale: (largest_size(later) / largest_size(earlier)) as f32 }
    }

    /// Whether one is of the same kind and component, within a frame of this fault, and about as bad.
    fn explains(&self, fault: &Fault) -> bool {
        let key = list_key(fault.kind, fault.component.as_deref());
        let Some(list) = self.lists.get(&key) else { return false };
        let first = fault.frame.unwrap_or(0).saturating_sub(1);
        let last = fault.last_frame.unwrap_or(0) + 1;
        // Of these kinds, only a seam's amount is a distance.
        let scale = if fault.kind == FaultKind::Seam { self.scale } else { 1.0 };
        let later = &list[list.partition_point(|known| known.last_frame < Some(first))..];
        let mut near =
            later.iter().take_while(|known| known.last_frame <= Some(last + self.longest));
        near.any(|known| {
            known.frame <= Some(last) && fault.amount <= WORSE_RATIO * scale * known.amount
        })
    }
}
