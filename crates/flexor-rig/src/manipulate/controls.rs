//! Selecting and dragging a whole rig's handles.

use std::borrow::Cow;
use std::collections::BTreeMap;

use flexor::Vec3;
use flexor::glam::Vec2;
use flexor::sort::CompactSort;

use super::{
    Camera, Color, Drag, DrawList, Emphasis, Manipulator, Marker, Orientation, Part, Tool,
};
use crate::{Edit, EditError, Kind, Posed, PosedHandle, Rig, Shot, Warning};

/// A press is only a click until the pointer has moved this many pixels.
const CLICK_PIXELS: f32 = 3.0;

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
    /// By the handle's path.
    markers: BTreeMap<String, Marker>,
    selected: Option<String>,
    hovered: Option<Pick>,
    press: Option<PointerPress>,
}

/// A pointer that is down, and has hold of a part of the manipulator.
#[derive(Clone, Debug)]
struct PointerPress {
    /// The shot as it was at the press. There is none if the host applies the edit itself.
    start: Option<Shot>,
    /// The frame, handle and options of the drag's edit. Each step replaces its operation.
    edit: Edit,
    drag: Drag,
    pressed_at: Vec2,
    /// Whether it has become a drag, and is no longer a click.
    has_moved: bool,
    latest: Option<Dragged>,
}

impl PointerPress {
    /// The drag with the pointer at this pixel, unless the press is still a click.
    fn drag_to(&self, pointer: Vec2) -> Option<Drag> {
        let is_drag = self.has_moved || pointer.distance(self.pressed_at) >= CLICK_PIXELS;
        is_drag.then(|| {
            let mut drag = self.drag;
            drag.follow(pointer);
            drag
        })
    }

    fn edit_of(&self, drag: &Drag) -> Edit {
        Edit { operation: drag.operation(), ..self.edit.clone() }
    }

    fn accept(&mut self, drag: Drag) {
        self.drag = drag;
        self.has_moved = true;
    }
}

/// A handle where the pose has it, with the marker that shows it.
struct PlacedMarker<'a> {
    marker: Cow<'a, Marker>,
    handle: Cow<'a, PosedHandle>,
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
            press: None,
        }
    }

    /// Sets [`tool`](field@Self::tool).
    #[must_use]
    pub fn with_tool(self, tool: Tool) -> Self {
        Self { tool, ..self }
    }

    /// Sets [`orientation`](field@Self::orientation).
    #[must_use]
    pub fn with_orientation(self, orientation: Orientation) -> Self {
        Self { orientation, ..self }
    }

    /// Sets [`mirror`](field@Self::mirror).
    #[must_use]
    pub fn with_mirror(self, mirror: bool) -> Self {
        Self { mirror, ..self }
    }

    /// Sets [`pull`](field@Self::pull).
    #[must_use]
    pub fn with_pull(self, pull: bool) -> Self {
        Self { pull, ..self }
    }

    /// Changes to another rig. Settings stay, and so does the selection if that rig has it too.
    pub fn set_rig(&mut self, rig: &Rig) {
        let selected = self.selected.take();
        self.rig = rig.clone();
        self.markers = Self::new(rig).markers;
        self.hovered = None;
        self.select(selected.as_deref());
    }

    /// The path of the selected handle.
    pub fn selected(&self) -> Option<&str> {
        self.selected.as_deref()
    }

    /// Selects a handle by its path, or a component's end by the component's name, and cancels any
    /// drag. That may be any `bone:NAME`, or `face`, which has no handle to drag. A name that the rig
    /// lacks selects nothing.
    pub fn select(&mut self, name: Option<&str>) {
        let target = name.and_then(|name| self.rig.find_target(name).ok());
        let handle = target.map(|target| target.handle.unwrap_or(target.component.end_handle()));
        let face = name.filter(|name| self.rig.is_face(name)).map(|_| crate::Edit::FACE);
        self.selected = handle.map(|handle| handle.path()).or(face).map(str::to_owned);
        self.press = None;
    }

    /// The selected handle's manipulator.
    pub fn manipulator(&self, posed: &Posed, camera: &Camera) -> Option<Manipulator> {
        let path = self.selected()?;
        let handle = posed.handle(path)?;
        let of = |tool| Manipulator::new(&handle, tool, self.orientation, camera);
        let manipulator = [self.tool, Tool::Rotate, Tool::Move].into_iter().find_map(of)?;
        let target = self.rig.find_target(path).ok()?;
        let lettered =
            manipulator.lettered_for(target.handle.unwrap_or(target.component.end_handle()));
        Some(lettered.around(self.marker(path)?.radius()))
    }

    /// What is under a pointer: the manipulator first, then handles, nearest first (see
    /// [`Touch`](super::Touch)).
    pub fn pick(&self, posed: &Posed, camera: &Camera, pointer: Vec2) -> Option<Pick> {
        if let Some(part) = self.manipulator(posed, camera).and_then(|shown| shown.pick(pointer)) {
            return Some(Pick::Part(part));
        }
        let touches = self.shown_markers(posed, camera).filter_map(|placed| {
            let touch = placed.marker.touch(&placed.handle, camera, pointer)?;
            Some((touch, placed.handle))
        });
        let (_, handle) = touches.reduce(|best, next| if next.0 < best.0 { next } else { best })?;
        Some(Pick::Handle(handle.name.clone()))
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
        if let Some(press) = &mut self.press {
            press.start = Some(shot.clone());
            press.edit.frame = frame;
        }
        pick
    }

    /// As [`press`](Self::press), for a host that has [`Channels`](crate::Channels) and no shot. It
    /// goes on with [`follow`](Self::follow), and ends with [`cancel`](Self::cancel).
    pub fn grab(&mut self, posed: &Posed, camera: &Camera, pointer: Vec2) -> Option<Pick> {
        self.press = None;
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
        self.press = drag.zip(self.selected.clone()).map(|(drag, path)| {
            let mut edit = Edit::new(0, path, drag.operation());
            edit.mirror = self.mirror && self.has_other_side(&edit.on);
            edit.pull = self.pull && drag.manipulator.tool() == Tool::Move;
            PointerPress {
                start: None,
                edit,
                drag,
                pressed_at: pointer,
                has_moved: false,
                latest: None,
            }
        });
        Some(pick)
    }

    /// Moves the pressed pointer. It gives nothing if nothing is held, or the press is still a click.
    ///
    /// # Errors
    /// The shot refuses the edit. The drag stays as it was at its last step.
    pub fn drag(&mut self, pointer: Vec2) -> Result<Option<&Dragged>, EditError> {
        let Some(press) = &mut self.press else { return Ok(None) };
        if let Some(drag) = press.drag_to(pointer)
            && let Some(mut shot) = press.start.clone()
        {
            let edit = press.edit_of(&drag);
            let warnings = shot.apply(&edit)?;
            press.accept(drag);
            press.latest = Some(Dragged { edit, shot, warnings });
        }
        Ok(press.latest.as_ref())
    }

    /// Moves the pointer after a [`grab`](Self::grab), and gives the whole drag as one edit, to apply
    /// to the channels as they were then. There is none while the press is still a click.
    pub fn follow(&mut self, pointer: Vec2) -> Option<Edit> {
        let press = self.press.as_mut()?;
        let drag = press.drag_to(pointer)?;
        press.accept(drag);
        Some(press.edit_of(&drag))
    }

    /// Whether a press has hold of something.
    pub fn is_holding(&self) -> bool {
        self.press.is_some()
    }

    /// The drag in progress, once the pointer has moved.
    pub fn dragged(&self) -> Option<&Dragged> {
        self.press.as_ref()?.latest.as_ref()
    }

    /// Ends the drag and gives its result. A click has none.
    pub fn release(&mut self) -> Option<Dragged> {
        self.press.take()?.latest
    }

    /// Drops the drag. The host's shot was never touched, so nothing is left of it.
    pub fn cancel(&mut self) {
        self.press = None;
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
        let mut shown: Vec<_> = self.shown_markers(posed, camera).collect();
        let depth = |placed: &PlacedMarker<'_>| camera.depth(placed.handle.position);
        shown.order_by(|a, b| depth(b).total_cmp(&depth(a)));
        for PlacedMarker { marker, handle } in shown {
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
        let press = self.press.as_ref();
        if let Some(press) = press.filter(|press| press.has_moved) {
            press.drag.draw(list);
        } else if let Some(manipulator) = self.manipulator(posed, camera) {
            let pressed = press.map(|press| press.drag.part());
            let hovered = if let Some(Pick::Part(part)) = self.hovered { Some(part) } else { None };
            manipulator.draw(pressed.or(hovered), list);
        }
    }

    /// The corners of the boxes that fit a handle's shape, or every handle's, for a camera to frame.
    pub fn bounds(&self, posed: &Posed, path: Option<&str>) -> Vec<Vec3> {
        self.placed_markers(posed)
            .filter(|placed| path.is_none_or(|path| path == placed.handle.name))
            .flat_map(|placed| placed.marker.corners(&placed.handle))
            .collect()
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
            list.line(ends, 1.0, Color::of_component(component).faded(0.35));
        }
    }

    fn has_other_side(&self, path: &str) -> bool {
        let target = self.rig.find_target(path);
        target.is_ok_and(|target| self.rig.partner(target.component).is_some())
    }

    /// A handle's marker. That of a `bone:NAME` is made when it is needed.
    fn marker(&self, path: &str) -> Option<Cow<'_, Marker>> {
        self.markers.get(path).map(Cow::Borrowed).or_else(|| {
            let bone = self.rig.component(path)?;
            Some(Cow::Owned(Marker::new(&self.rig, bone, bone.end_handle())))
        })
    }

    /// The pose's handles, and also the selected one if it is a `bone:NAME`, which a pose does not list.
    fn placed_markers<'a>(&'a self, posed: &'a Posed) -> impl Iterator<Item = PlacedMarker<'a>> {
        let is_unlisted = |path: &&str| posed.handles().iter().all(|handle| handle.name != *path);
        let unlisted = self.selected().filter(is_unlisted).and_then(|path| posed.handle(path));
        let handles = posed.handles().iter().map(Cow::Borrowed).chain(unlisted.map(Cow::Owned));
        handles
            .filter_map(|handle| Some(PlacedMarker { marker: self.marker(&handle.name)?, handle }))
    }

    /// The markers that are drawn and can be picked: the selected one, and those that are not crowded.
    fn shown_markers<'a>(
        &'a self,
        posed: &'a Posed,
        camera: &'a Camera,
    ) -> impl Iterator<Item = PlacedMarker<'a>> {
        self.placed_markers(posed).filter(|PlacedMarker { marker, handle }| {
            self.selected() == Some(&handle.name) || !marker.is_crowded(handle, camera)
        })
    }
}
