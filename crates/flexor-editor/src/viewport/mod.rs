//! The view of the character: its camera, and what is drawn.

mod follow;
mod gesture;
mod gpu;
mod joints;
mod overlay;
mod pointer;
mod scenery;
mod sway;

use eframe::egui::{Color32, Pos2, Rect, Sense, Ui, pos2};
use eframe::egui_wgpu::RenderState;
use flexor::glam::Vec2;
use flexor::{ModelPose, Vec3};
use flexor_rig::manipulate::{Camera, DrawList, Part, Projection};
use flexor_view::View;

use crate::session::Session;
use crate::widgets;
use follow::Follow;
use gesture::Gesture;
use gpu::Gpu;
use scenery::Scenery;
use sway::ViewportSprings;

/// What is drawn besides the figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shows {
    pub(crate) handles: bool,
    pub(crate) bones: bool,
    pub(crate) trails: bool,
    pub(crate) ghosts: bool,
    pub(crate) springs: bool,
}

#[derive(Debug)]
pub(crate) struct Viewport {
    pub(crate) shows: Shows,
    /// There is none while the camera is to stay where it is.
    follow: Option<Follow>,
    /// Its pixels are egui's points, from the corner of `rect`.
    camera: Camera,
    rect: Rect,
    is_framed: bool,
    gesture: Gesture,
    scenery: Scenery,
    sway: Option<ViewportSprings>,
    gpu: Option<Gpu>,
}

impl Viewport {
    pub(crate) fn new(adapter: Option<&RenderState>) -> Self {
        Self {
            shows: Shows {
                handles: true,
                bones: false,
                trails: true,
                ghosts: false,
                springs: false,
            },
            follow: Some(Follow::default()),
            camera: Camera::default(),
            rect: Rect::ZERO,
            is_framed: false,
            gesture: Gesture::Idle,
            scenery: Scenery::default(),
            sway: None,
            gpu: adapter.map(Gpu::new),
        }
    }

    /// Forgets all that was for the last character.
    pub(crate) fn start_afresh(&mut self) {
        self.is_framed = false;
        self.gesture = Gesture::Idle;
        self.scenery = Scenery::default();
        self.sway = None;
    }

    pub(crate) fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let response = widgets::named(response, "Viewport");
        self.rect = rect;
        self.camera.viewport = Vec2::new(rect.width(), rect.height()).max(Vec2::ONE);
        if !std::mem::replace(&mut self.is_framed, true) {
            View::THREE_QUARTER.aim(&mut self.camera, session.stage());
            self.frame_character(session);
        }
        if let Some(follow) = &mut self.follow {
            follow.update(&mut self.camera, session);
        }
        self.follow_pointer(ui, &response, session);

        let old = self.sway.take();
        let sways = self.shows.springs && session.rigging.is_none();
        self.sway = sways.then(|| ViewportSprings::advanced(old, ui.ctx(), session)).flatten();

        let painter = ui.painter_at(rect);
        if let Some(gpu) = &mut self.gpu {
            let (scene, is_new) = self.scenery.scene(session, self.shows, self.sway.as_ref());
            if is_new {
                gpu.upload(scene);
            }
            let picture = gpu.draw(&self.camera, ui.pixels_per_point());
            painter.image(
                picture,
                rect,
                Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        }
        let pointer = response.hover_pos().map(|pointer| self.pixel_of(pointer));
        let list = self.over_the_scene(session, pointer);
        overlay::paint(&painter, rect.min, list.project(&self.camera));
        overlay::caption(&painter, rect, session);
        overlay::axes(&painter, rect, &self.camera);
    }

    fn over_the_scene(&mut self, session: &mut Session, pointer: Option<Vec2>) -> DrawList {
        let mut list = DrawList::default();
        self.scenery.draw_floor_edge(&self.camera, &mut list);
        if session.rigging.is_some() {
            joints::draw(session, &self.camera, pointer, &self.gesture, &mut list);
            return list;
        }
        if self.shows.trails {
            self.scenery.draw_trail(session, &mut list);
        }
        if self.shows.handles && !session.is_playing() {
            let posed = session.posed();
            let pointer = pointer.filter(|_| matches!(self.gesture, Gesture::Idle));
            let hovered = session.controls.hover(&posed, &self.camera, pointer).cloned();
            list.append(session.controls.draw(&posed, &self.camera));
            overlay::name_hovered(hovered, &posed, &mut list);
        }
        list
    }

    /// The pose of the figure, with its springs.
    pub(crate) fn figure(&self, session: &Session) -> ModelPose {
        model_of(session, self.sway.as_ref())
    }

    pub(crate) fn frame_character(&mut self, session: &Session) {
        self.camera.frame(session.stage().points(&self.figure(session)), 0.1);
        self.set_following(self.is_following());
    }

    pub(crate) fn frame_selection(&mut self, session: &Session) {
        let Some(component) = session.component().filter(|_| session.rigging.is_none()) else {
            return self.frame_character(session);
        };
        let posed = session.posed();
        let bounds =
            |handle: &flexor_rig::Handle| session.controls.bounds(&posed, Some(handle.path()));
        self.camera.frame(component.handles().iter().flat_map(bounds), 0.25);
    }

    pub(crate) fn look_from(&mut self, view: View, session: &Session) {
        view.aim(&mut self.camera, session.stage());
    }

    pub(crate) fn is_following(&self) -> bool {
        self.follow.is_some()
    }

    /// It follows from where the character now is.
    pub(crate) fn set_following(&mut self, follows: bool) {
        self.follow = follows.then(Follow::default);
    }

    pub(crate) fn is_orthographic(&self) -> bool {
        self.camera.projection == Projection::Orthographic
    }

    pub(crate) fn switch_projection(&mut self) {
        self.camera.projection =
            if self.is_orthographic() { Projection::Perspective } else { Projection::Orthographic };
    }

    pub(crate) fn place_of(&self, point: Vec3) -> Option<Pos2> {
        Some(overlay::place(self.rect.min, self.camera.project(point)?))
    }

    pub(crate) fn place_of_part(&self, session: &Session, part: Part) -> Option<Pos2> {
        let manipulator = match session.rigging {
            Some(_) => joints::manipulator(session, &self.camera),
            None => session.controls.manipulator(&session.posed(), &self.camera),
        };
        Some(overlay::place(self.rect.min, manipulator?.grip(part)?))
    }

    fn pixel_of(&self, place: Pos2) -> Vec2 {
        Vec2::new(place.x - self.rect.min.x, place.y - self.rect.min.y)
    }
}

/// The pose that is seen, which is the rest pose while the rig is being corrected.
fn model_of(session: &Session, sway: Option<&ViewportSprings>) -> ModelPose {
    let skeleton = session.stage().skeleton();
    match sway {
        _ if session.rigging.is_some() => ModelPose::rest(skeleton),
        Some(sway) => ModelPose::new(skeleton, &sway.pose),
        None => ModelPose::new(skeleton, &session.constrained_pose(session.time())),
    }
}
