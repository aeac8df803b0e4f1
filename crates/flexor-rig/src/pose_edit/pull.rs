//! The whole body following a dragged handle, while planted ends stay where they are.
//!
//! Full-body IK runs on a [`ProxyBody`], and its result is written back as ordinary edits.

use flexor::glam::DVec3;
use flexor::sort::CompactSort;

use super::component::ComponentEditor;
use super::placement::ScenePlacement;
use super::proxy::{ProxyBody, PullTarget};
use super::store::{ComponentChange, LimbLayers, PoseStore};
use crate::rig::{Component, HandleKind, Rig};
use crate::values::{ComponentChannels, ResolvedSpace, Setting};
use crate::{Channels, EditError};

/// An end that is this near to a position is at it, in sizes of its component.
const AT_POSITION: f64 = 1e-5;
/// How many times the hips are moved to bring planted ends back within reach.
const REPLANT_PASSES: usize = 24;
/// Each of those moves is this many times the worst miss, so that a few passes are enough.
const REPLANT_OVERSHOOT: f64 = 1.2;

/// Brings the body to where these ends can reach their targets. The caller then moves the ends.
pub(super) fn pull_body(
    rig: &Rig,
    store: &mut dyn PoseStore,
    targets: &[PullTarget<'_>],
) -> Result<(), EditError> {
    let Some(hips) = rig.hips() else { return Ok(()) };
    let targets: Vec<PullTarget<'_>> =
        targets.iter().copied().filter(|target| is_limb_on(rig, target.component, hips)).collect();
    let dragged: Vec<&Component> = targets.iter().map(|target| target.component).collect();
    let start = store.snapshot();
    let planted = planted_limbs(rig, hips, &start.channels, &dragged);
    let involved = between(rig, hips, &[&planted[..], &dragged[..]].concat());

    let proxy = ProxyBody::new(rig, &start, &involved)?;
    let is_reached = |target: &PullTarget<'_>| {
        proxy.end_position(target.component).distance(target.position)
            <= AT_POSITION * target.component.size
    };
    if targets.iter().all(is_reached) {
        return Ok(());
    }
    let solved = proxy
        .solve(&planted, &targets)
        .map_err(|error| EditError::invalid("pull", format!("cannot move this body: {error}")))?;

    // A planted spine moves too, if it switches space at this frame.
    let can_move = |component: &&Component| {
        !is_among(component, &planted) || dragged.iter().any(|limb| rig.carries(component, limb))
    };
    let movable: Vec<&Component> = involved.iter().copied().filter(can_move).collect();
    store.prepare_for_pull(&movable, &dragged)?;
    for component in involved.iter().filter(|component| !is_among(component, &planted)) {
        let editor = store.snapshot().editor(component)?;
        let values = solved_channels(&editor, &proxy, &solved, component.id == hips.id);
        let change = ComponentChange { before: &editor, values, layers: LimbLayers::Ik };
        store.resolve_pins(&change)?;
        store.write(&change)?;
    }
    replant(store, hips, &planted, &proxy)
}

fn is_among(component: &Component, components: &[&Component]) -> bool {
    components.iter().any(|other| other.id == component.id)
}

/// Whether it is a limb or a chain that the hips carry.
fn is_limb_on(rig: &Rig, component: &Component, hips: &Component) -> bool {
    component.limb().is_some() && rig.carries(hips, component)
}

/// The limbs whose ends stay behind when the body moves, apart from those that are dragged.
fn planted_limbs<'a>(
    rig: &'a Rig,
    hips: &Component,
    channels: &Channels,
    dragged: &[&Component],
) -> Vec<&'a Component> {
    let is_planted = |component: &Component| {
        let values = channels.of(component);
        let goes_by_goal = component.is_layered() || values.settings[Setting::Path] >= 1.0;
        let is_pinned = values.hold.is_some_and(|hold| hold.to.is_none() && hold.weight >= 1.0);
        is_pinned || (values.space == ResolvedSpace::World && goes_by_goal)
    };
    let limbs = rig.components().iter().filter(|component| is_limb_on(rig, component, hips));
    limbs.filter(|limb| !is_among(limb, dragged) && is_planted(limb)).collect()
}

/// The hips, these limbs, and every component on the way from one to the other, hips first.
fn between<'a>(rig: &'a Rig, hips: &Component, limbs: &[&Component]) -> Vec<&'a Component> {
    let is_between = |component: &&Component| {
        let carries_a_limb =
            is_among(component, limbs) || limbs.iter().any(|limb| rig.carries(component, limb));
        component.id == hips.id || (carries_a_limb && rig.carries(hips, component))
    };
    let mut between: Vec<&Component> = rig.components().iter().filter(is_between).collect();
    between
        .order_by_key(|one| (one.id != hips.id, rig.carriers_of(one.bones()[0]).count(), one.id));
    between
}

/// A component's channels with its joints as the proxy's were solved. A hand or foot keeps the
/// orientation that it had, and a layered limb leaves its FK layer alone.
fn solved_channels(
    editor: &ComponentEditor<'_>,
    proxy: &ProxyBody<'_>,
    solved: &[ScenePlacement],
    is_hips: bool,
) -> ComponentChannels {
    let component = editor.component;
    let end_joint = component.limb().map(|limb| limb.segment_count());
    let mut values = editor.reconciled_values();
    for (joint, solved) in proxy.joints.iter().zip(solved) {
        let HandleKind::Joint(index) = joint.handle else { continue };
        if joint.component.id != component.id {
            continue;
        }
        if is_hips {
            values = editor.moved(&values, joint.handle, solved.position);
        }
        if Some(index) == end_joint {
            values = editor.rotated_to(&values, index, joint.start.rotation);
        } else if !component.is_layered() {
            values = editor.rotated_to(&values, index, solved.rotation);
        }
    }
    values
}

/// The solver stops near its goals, and a straight leg cannot make up the rest. The hips do.
fn replant(
    store: &mut dyn PoseStore,
    hips: &Component,
    planted: &[&Component],
    proxy: &ProxyBody<'_>,
) -> Result<(), EditError> {
    for _ in 0..REPLANT_PASSES {
        let pose = store.snapshot();
        let mut worst_miss = DVec3::ZERO;
        for component in planted {
            let editor = pose.editor(component)?;
            let miss = proxy.end_position(component) - editor.end_placement().position;
            let is_out_of_reach = miss.length() > AT_POSITION * component.size
                && editor.overreach(&editor.values) > 0.0;
            if is_out_of_reach && miss.length() > worst_miss.length() {
                worst_miss = miss;
            }
        }
        if worst_miss == DVec3::ZERO {
            break;
        }
        let editor = pose.editor(hips)?;
        let handle = HandleKind::Joint(0);
        let position = editor.placement(&editor.values, handle).position;
        let target = position + worst_miss * REPLANT_OVERSHOOT;
        let values = editor.moved(&editor.reconciled_values(), handle, target);
        store.write(&ComponentChange { before: &editor, values, layers: LimbLayers::Ik })?;
    }
    Ok(())
}
