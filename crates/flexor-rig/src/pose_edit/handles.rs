//! Moving, rotating and scaling handles, and saying when one falls short.

use flexor::glam::{DQuat, DVec3};

use super::component::ComponentEditor;
use super::limb::KeptTwist;
use super::proxy::PullTarget;
use super::pull::pull_body;
use super::store::{ComponentChange, LimbLayers, PoseStore};
use crate::rig::{Component, Handle, HandleKind, Rig};
use crate::rotation::angle_of;
use crate::values::ComponentChannels;
use crate::{Edit, EditError, Operation, Warning, WarningKind};

/// A handle that ends up farther from its target than this is reported, in sizes of its component.
const REPORTED_DISTANCE: f64 = 1e-4;
/// The same for its orientation, in radians.
const REPORTED_ANGLE: f64 = 1e-3;
/// Exactly 180 degrees has two shortest ways round. This fraction of it has only the way asked for.
const ALMOST_ALL: f64 = 1.0 - 5e-7;
/// A rotation whose axis has this cosine with the bone is all twist, which channels hold by themselves.
const EXACTLY_ALONG: f64 = 1.0 - 1e-9;
/// A swing of more than half a turn is made in steps of at most this many degrees. Each step has only
/// one short way, so the channels and the keys follow it round.
const SWING_STEP: f32 = 90.0;

/// A move, rotation or scale of one handle. A mirrored edit makes two.
#[derive(Clone)]
pub(super) struct HandleEdit<'a> {
    pub(super) component: &'a Component,
    pub(super) handle: &'a Handle,
    pub(super) operation: Operation,
}

/// A component's channels after a [`HandleEdit`], and how they fall short of it, if they do.
struct HandleOutcome {
    values: ComponentChannels,
    warning: Option<WarningKind>,
}

/// Carries out `handle_edits`, which `edit` was broken into.
pub(super) fn edit_handles(
    rig: &Rig,
    store: &mut dyn PoseStore,
    handle_edits: &[HandleEdit<'_>],
    edit: &Edit,
) -> Result<Vec<Warning>, EditError> {
    // Every target is fixed first, since a pull moves the handles that `MoveBy` is measured from.
    let mut targets = Vec::new();
    for handle_edit in handle_edits {
        targets.push(handle_edit.move_target(store)?);
    }
    if edit.pull {
        let mut pulled = Vec::new();
        for (&HandleEdit { component, handle, .. }, target) in handle_edits.iter().zip(&targets) {
            if handle.kind != HandleKind::Pole {
                pulled.extend(target.map(|position| PullTarget { component, position }));
            }
        }
        pull_body(rig, store, &pulled)?;
    }
    let mut warnings = Vec::new();
    for (handle_edit, target) in handle_edits.iter().zip(targets) {
        let mut warning = None;
        for step in handle_edit.steps(store)? {
            warning = match (warning, step.apply(rig, store, target)?) {
                (
                    Some(WarningKind::NeckRange { degrees: sum }),
                    Some(WarningKind::NeckRange { degrees }),
                ) => Some(WarningKind::NeckRange { degrees: sum + degrees }),
                (earlier, later) => earlier.or(later),
            };
        }
        warnings
            .extend(warning.map(|kind| Warning::new(handle_edit.handle.path(), edit.frame, kind)));
    }
    Ok(warnings)
}

impl HandleEdit<'_> {
    /// Where the handle is to go in the scene, if this is a move.
    fn move_target(&self, store: &dyn PoseStore) -> Result<Option<DVec3>, EditError> {
        Ok(match self.operation {
            Operation::MoveTo(target) => Some(target.as_dvec3()),
            Operation::MoveBy(offset) => {
                let editor = store.snapshot().editor(self.component)?;
                let position = editor.placement(&editor.values, self.handle.kind).position;
                Some(position + offset.as_dvec3())
            }
            _ => None,
        })
    }

    /// The edits that together make this one.
    fn steps(&self, store: &dyn PoseStore) -> Result<Vec<Self>, EditError> {
        let whole = || Ok(vec![self.clone()]);
        let Operation::RotateBy { axis, degrees } = self.operation else {
            return whole();
        };
        if degrees.abs() <= 180.0 {
            return whole();
        }
        let editor = store.snapshot().editor(self.component)?;
        let along_bone = editor.placement(&editor.values, self.handle.kind).rotation * DVec3::X;
        let is_twist = along_bone.dot(axis.as_dvec3().normalize()).abs() > EXACTLY_ALONG;
        // A head is stopped on the way round, whatever the axis.
        if is_twist && editor.context.neck_range(self.component).is_none() {
            return whole();
        }
        let count = (degrees.abs() / SWING_STEP).ceil();
        let step = Self { operation: Operation::rotate_by(axis, degrees / count), ..*self };
        Ok(vec![step; count as usize])
    }

    fn apply(
        &self,
        rig: &Rig,
        store: &mut dyn PoseStore,
        move_target: Option<DVec3>,
    ) -> Result<Option<WarningKind>, EditError> {
        let editor = store.snapshot().editor(self.component)?;
        let start = editor.reconciled_values();
        let drag = HandleDrag { editor: &editor, start: &start, handle: self.handle.kind };
        let HandleOutcome { values, warning } = match (&self.operation, move_target) {
            (_, Some(target)) => drag.move_to(target),
            (&Operation::RotateBy { axis, degrees }, _) => {
                drag.rotate_about(axis.as_dvec3().normalize(), f64::from(degrees))
            }
            (Operation::RotateTo(target), _) => {
                let rotation = target.as_dquat().normalize() * drag.orientation().inverse();
                drag.rotate(rotation, KeptTwist::default())
            }
            (&Operation::ScaleBy(scale), _) => {
                HandleOutcome { values: editor.scaled(&start, drag.joint(), scale), warning: None }
            }
            _ => return Ok(None),
        };

        let is_ik = self.handle.allows().moves && !matches!(self.operation, Operation::ScaleBy(_));
        let layers = if is_ik { LimbLayers::Ik } else { LimbLayers::Fk };
        let change = ComponentChange { before: &editor, values, layers };
        store.resolve_pins(&change)?;
        store.write(&change)?;

        let is_posed_alone = |&bone| store.has_channels(rig.component_of_bone(bone));
        let is_overlaid =
            self.component.limb().is_some() && self.component.bones().iter().any(is_posed_alone);
        Ok(warning.or(is_overlaid.then_some(WarningKind::Overlaid)))
    }
}

/// One handle, and the channels that its edit starts from.
struct HandleDrag<'a> {
    editor: &'a ComponentEditor<'a>,
    start: &'a ComponentChannels,
    handle: HandleKind,
}

impl HandleDrag<'_> {
    /// Only a joint's handle rotates or scales.
    fn joint(&self) -> usize {
        if let HandleKind::Joint(joint) = self.handle { joint } else { 0 }
    }

    fn orientation(&self) -> DQuat {
        self.editor.placement(self.start, self.handle).rotation
    }

    fn move_to(&self, target: DVec3) -> HandleOutcome {
        let values = self.editor.moved(self.start, self.handle, target);
        if self.editor.is_head() {
            let head = self.editor.bone_pose(&values);
            let gaze = head.frame * DVec3::Y;
            let miss = gaze.angle_between((target - head.position).normalize_or(gaze));
            return HandleOutcome { values, warning: self.turn_warning(miss) };
        }
        let miss = self.editor.placement(&values, self.handle).position.distance(target);
        let is_reported = miss > REPORTED_DISTANCE * self.editor.component.size;
        let warning = is_reported.then_some(WarningKind::OutOfReach { distance: miss as f32 });
        HandleOutcome { values, warning }
    }

    /// `axis` is a unit vector in the scene.
    fn rotate_about(&self, axis: DVec3, degrees: f64) -> HandleOutcome {
        let twist = self.editor.twist_to_keep(self.start, self.joint(), axis, degrees);
        let is_swing = twist.of_joint.is_none();
        let angle = if is_swing && degrees.abs() == 180.0 { degrees * ALMOST_ALL } else { degrees };
        self.rotate(DQuat::from_axis_angle(axis, angle.to_radians()), twist)
    }

    /// `rotation` is in the scene, about the handle.
    fn rotate(&self, rotation: DQuat, twist: KeptTwist) -> HandleOutcome {
        let values = self.editor.rotated(self.start, self.joint(), rotation, twist);
        let reached = self.editor.placement(&values, self.handle).rotation;
        let miss = angle_of(reached.inverse() * rotation * self.orientation());
        HandleOutcome { values, warning: self.turn_warning(miss) }
    }

    /// For a handle that is `miss` radians short of where it was to point.
    fn turn_warning(&self, miss: f64) -> Option<WarningKind> {
        let degrees = miss.to_degrees() as f32;
        (miss > REPORTED_ANGLE).then_some(if self.editor.is_head() {
            WarningKind::NeckRange { degrees }
        } else {
            WarningKind::OutOfTurn { degrees }
        })
    }
}
