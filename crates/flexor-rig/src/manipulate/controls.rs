//! Selecting and dragging a whole rig's handles.

use std::borrow::Cow;
use std::collections::BTreeMap;

use flexor::Vec3;
use flexor::glam::Vec2;

use super::{
    Camera, Color, Drag, DrawList, Emphasis, Manipulator, Marker, Orientation, Part, Tool,
};
use crate::{Edit, EditError, Kind, Posed, PosedHandle, Rig, Shot, Warning};

/// A press is only a click until the pointer has moved this many pixels.
const CLICK: f32 = 3.0;

type Placed<'a> = (Cow<'a, Marker>, Cow<'a, PosedHandle>);

/// What is under a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pick {
    /// A part of the selected handle's manipulator.
    Part(Part),
    /// A handle, by its path.
    Handle(String),
}

/// A drag so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dragged {
    /// The whole drag, as one edit.
    pub edit: Edit,
    /// The shot as it was at the press, with that edit applied.
    pub shot: Shot,
    /// What applying it warned of.
    pub warnings: Vec<Warning>,
}

/// A rig's handles under a pointer: which is selected, what is hovered, and the drag in progress.
///
/// It never changes the host's shot. During a drag, show [`dragged`](Self::dragged) in its place;
/// [`release`](Self::release) gives the result to keep as one undo step.
#[derive(Clone, Debug)]
pub struct Controls {
    /// The tool. A handle that does not allow it shows the first that it does allow.
    pub tool: Tool,
    /// The axes of arrows and rings.
    pub orientation: Orientation,
    /// Whether the other side gets each drag too.
    pub mirror: bool,
    /// Whether the whole body follows a move.
    pub pull: bool,
    rig: Rig,
    markers: BTreeMap<String, Marker>,
    selected: Option<String>,
    hovered: Option<Pick>,
    held: Option<Held>,
}

#[derive(Clone, Debug)]
struct Held {
    /// None where the host applies the edit itself.
    start: Option<Shot>,
    /// Each step replaces its operation.
    edit: Edit,
    drag: Drag,
    pressed_at: Vec2,
    has_moved: bool,
    latest: Option<Dragged>,
}

impl Held {
    fn step(&self, pointer: Vec2) -> Option<(Drag, Edit)> {
        (self.has_moved || pointer.distance(self.pressed_at) >= CLICK).then(|| {
            let mut drag = self.drag;
            let operation = drag.follow(pointer);
            (drag, Edit { operation, ..self.edit.clone() })
        })
    }
}

impl Controls {
    /// Controls for a rig, with nothing selected.
    pub fn new(rig: &Rig) -> Self {
        let mut markers = BTreeMap::new();
        for component in rig.components() {
            for handle in component.handles() {
                markers.insert(handle.path().to_owned(), Marker::new(rig, component, handle));
            }
        }
        Self {
            tool: Tool::default(),
            orientation: Orientation::default(),
            mirror: false,
            pull: false,
            rig: rig.clone(),
            markers,
            selected: None,
            hovered: None,
            held: None,
        }
    }

    /// Changes to another rig. Settings stay, and so does the selection if that rig has it too.
    pub fn set_rig(&mut self, rig: &Rig) {
        let (fresh, selected) = (Self::new(rig), self.selected.take());
        (self.rig, self.markers, self.hovered) = (fresh.rig, fresh.markers, None);
        self.select(selected.as_deref());
    }

    /// The path of the selected handle.
    pub fn selected(&self) -> Option<&str> {
        self.selected.as_deref()
    }

    /// Selects a handle by its path, or a component's end by the component's name, and cancels any
    /// drag. That may be any `bone:NAME`. A name that the rig lacks selects nothing.
    pub fn select(&mut self, name: Option<&str>) {
        let target = name.and_then(|name| self.rig.find_target(name).ok());
        let handle = target.map(|target| target.handle.unwrap_or(target.component.end_handle()));
        self.selected = handle.map(|handle| handle.path().to_owned());
        self.held = None;
    }

    /// The selected handle's manipulator.
    pub fn manipulator(&self, posed: &Posed, camera: &Camera) -> Option<Manipulator> {
        let path = self.selected()?;
        let handle = posed.handle(path)?;
        let of = |tool| Manipulator::new(&handle, tool, self.orientation, camera);
        let manipulator = [self.tool, Tool::Rotate, Tool::Move].into_iter().find_map(of)?;
        Some(manipulator.around(self.marker(path)?.radius()))
    }

    /// What is under a pointer: the manipulator first, then handles, nearest first (see
    /// [`Touch`](super::Touch)).
    pub fn pick(&self, posed: &Posed, camera: &Camera, pointer: Vec2) -> Option<Pick> {
        if let Some(part) = self.manipulator(posed, camera).and_then(|shown| shown.pick(pointer)) {
            return Some(Pick::Part(part));
        }
        let touched = self
            .shown(posed, camera)
            .filter_map(|(marker, handle)| Some((marker.touch(&handle, camera, pointer)?, handle)));
        let first = touched.reduce(|best, next| if next.0 < best.0 { next } else { best });
        first.map(|(_, handle)| Pick::Handle(handle.name.clone()))
    }

    /// Highlights what is under the pointer, and gives it. Pass `None` when the pointer has left.
    pub fn hover(
        &mut self,
        posed: &Posed,
        camera: &Camera,
        pointer: Option<Vec2>,
    ) -> Option<&Pick> {
        self.hovered = pointer.and_then(|pointer| self.pick(posed, camera, pointer));
        self.hovered.as_ref()
    }

    /// Presses the pointer, and gives what it hit. A part of the manipulator is grabbed. A handle is
    /// selected, and with the move tool grabbed to move in the view plane. A miss changes nothing.
    pub fn press(
        &mut self,
        shot: &Shot,
        frame: u32,
        camera: &Camera,
        pointer: Vec2,
    ) -> Option<Pick> {
        let pick = self.grab(&shot.evaluate(frame as f32), camera, pointer);
        if let Some(held) = &mut self.held {
            (held.start, held.edit.frame) = (Some(shot.clone()), frame);
        }
        pick
    }

    /// As [`press`](Self::press), for a host that has [`Channels`](crate::Channels) and no shot. It
    /// goes on with [`follow`](Self::follow), and ends with [`cancel`](Self::cancel).
    pub fn grab(&mut self, posed: &Posed, camera: &Camera, pointer: Vec2) -> Option<Pick> {
        self.held = None;
        let pick = self.pick(posed, camera, pointer)?;
        if let Pick::Handle(path) = &pick {
            self.select(Some(path));
        }
        let manipulator = self.manipulator(posed, camera);
        let drag = manipulator.and_then(|manipulator| match pick {
            Pick::Part(part) => Some(manipulator.grab(part, pointer)),
            Pick::Handle(_) => {
                (manipulator.tool() == Tool::Move).then(|| manipulator.grab(Part::View, pointer))
            }
        });
        self.held = drag.zip(self.selected.clone()).map(|(drag, path)| {
            let mut edit = Edit::new(0, path, drag.operation());
            edit.mirror = self.mirror && self.has_other_side(&edit.on);
            edit.pull = self.pull && drag.manipulator.tool() == Tool::Move;
            Held { start: None, edit, drag, pressed_at: pointer, has_moved: false, latest: None }
        });
        Some(pick)
    }

    /// Moves the pressed pointer. It gives nothing if nothing is held, or the press is still a click.
    ///
    /// # Errors
    /// The shot refuses the edit. The drag stays as it was at its last step.
    pub fn drag(&mut self, pointer: Vec2) -> Result<Option<&Dragged>, EditError> {
        let Some(held) = &mut self.held else { return Ok(None) };
        if let Some(((drag, edit), mut shot)) = held.step(pointer).zip(held.start.clone()) {
            let warnings = shot.apply(&edit)?;
            (held.drag, held.has_moved) = (drag, true);
            held.latest = Some(Dragged { edit, shot, warnings });
        }
        Ok(held.latest.as_ref())
    }

    /// Moves the pointer after a [`grab`](Self::grab), and gives the whole drag as one edit, to apply
    /// to the channels as they were then. There is none while the press is still a click.
    pub fn follow(&mut self, pointer: Vec2) -> Option<Edit> {
        let held = self.held.as_mut()?;
        let (drag, edit) = held.step(pointer)?;
        (held.drag, held.has_moved) = (drag, true);
        Some(edit)
    }

    /// Whether a press has hold of something.
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// The drag in progress, once the pointer has moved.
    pub fn dragged(&self) -> Option<&Dragged> {
        self.held.as_ref()?.latest.as_ref()
    }

    /// Ends the drag and gives its result. A click has none.
    pub fn release(&mut self) -> Option<Dragged> {
        self.held.take()?.latest
    }

    /// Drops the drag. The host's shot was never touched, so nothing is left of it.
    pub fn cancel(&mut self) {
        self.held = None;
    }

    /// The handles, far ones first, then the manipulator or the drag.
    pub fn draw(&self, posed: &Posed, camera: &Camera) -> DrawList {
        let mut list = DrawList::default();
        self.draw_handles(posed, camera, &mut list);
        self.draw_manipulator(posed, camera, &mut list);
        list
    }

    /// Internal: it may change in any release.
    ///
    /// Adds only the handles to a list.
    #[doc(hidden)]
    pub fn draw_handles(&self, posed: &Posed, camera: &Camera, list: &mut DrawList) {
        self.draw_tethers(posed, list);
        let mut shown: Vec<_> = self.shown(posed, camera).collect();
        shown.sort_by(|a, b| camera.depth(b.1.position).total_cmp(&camera.depth(a.1.position)));
        for (marker, handle) in shown {
            let emphasis = match &self.hovered {
                _ if self.selected() == Some(&handle.name) => Emphasis::Selected,
                Some(Pick::Handle(hovered)) if *hovered == handle.name => Emphasis::Hovered,
                _ => Emphasis::Plain,
            };
            marker.draw(&handle, camera, emphasis, list);
        }
    }

    /// Internal: it may change in any release.
    ///
    /// Adds only the manipulator or the drag to a list.
    #[doc(hidden)]
    pub fn draw_manipulator(&self, posed: &Posed, camera: &Camera, list: &mut DrawList) {
        let held = self.held.as_ref();
        match (held.filter(|held| held.has_moved), self.manipulator(posed, camera)) {
            (Some(held), _) => held.drag.draw(list),
            (None, Some(manipulator)) => {
                let hovered =
                    if let Some(Pick::Part(part)) = self.hovered { Some(part) } else { None };
                manipulator.draw(held.map(|held| held.drag.part()).or(hovered), list);
            }
            (None, None) => {}
        }
    }

    /// The corners of the boxes that fit a handle's shape, or every handle's, for a camera to frame.
    pub fn bounds(&self, posed: &Posed, path: Option<&str>) -> Vec<Vec3> {
        let chosen = self.placed(posed).filter(|(_, own)| path.is_none_or(|path| path == own.name));
        chosen.flat_map(|(marker, handle)| marker.corners(&handle)).collect()
    }

    /// Faint lines that tie each pole to its joint, and each target to its head.
    fn draw_tethers(&self, posed: &Posed, list: &mut DrawList) {
        for component in self.rig.components() {
            let tied = match (component.kind(), component.handles()) {
                (Kind::Aim, [head, target]) => [head, target],
                (Kind::Limb | Kind::Fold, [_, joint, .., pole]) => [joint, pole],
                _ => continue,
            };
            let ends = tied.iter().filter_map(|handle| Some(posed.handle(handle.path())?.position));
            list.line(ends, 1.0, Color::of_side(component.name()).faded(0.35));
        }
    }

    fn has_other_side(&self, path: &str) -> bool {
        let other = self.rig.find_target(path).ok().and_then(|own| own.component.other_name());
        other.is_some_and(|other| self.rig.component(&other).is_some())
    }

    fn marker(&self, path: &str) -> Option<Cow<'_, Marker>> {
        self.markers.get(path).map(Cow::Borrowed).or_else(|| {
            let bone = self.rig.component(path)?;
            Some(Cow::Owned(Marker::new(&self.rig, bone, bone.end_handle())))
        })
    }

    /// The pose's handles, and the selected one if it is a bone that nothing else names.
    fn placed<'a>(&'a self, posed: &'a Posed) -> impl Iterator<Item = Placed<'a>> {
        let is_extra = |path: &&str| posed.handles().iter().all(|handle| handle.name != *path);
        let extra = self.selected().filter(is_extra).and_then(|path| posed.handle(path));
        let handles = posed.handles().iter().map(Cow::Borrowed).chain(extra.map(Cow::Owned));
        handles.filter_map(|handle| Some((self.marker(&handle.name)?, handle)))
    }

    fn shown<'a>(
        &'a self,
        posed: &'a Posed,
        camera: &'a Camera,
    ) -> impl Iterator<Item = Placed<'a>> {
        self.placed(posed).filter(|(marker, handle)| {
            self.selected() == Some(&handle.name) || !marker.is_crowded(handle, camera)
        })
    }
}
