//! The scene and the trail, made again only when they would differ.

use flexor::{ModelPose, Vec3};
use flexor_rig::manipulate::{Camera, Color, DrawList, Projection, Trail};
use flexor_view::{Appearance, Ground, Layer, Scene};

use super::{Shows, ViewportSprings, model_of};
use crate::session::Session;

const GHOSTS_EACH_WAY: i32 = 2;
const SECONDS_BETWEEN_GHOSTS: f32 = 0.2;
/// A trail shows the block of this many frames that the current one is in, and those either side.
const TRAIL_BLOCK: u32 = 90;
/// How many poses of the base clip decide where the floor is.
const FLOOR_SAMPLES: u32 = 8;

/// A value, with the key that it was made for.
type Cached<Key, Value> = Option<(Key, Value)>;

#[derive(Debug, Default)]
pub(super) struct Scenery {
    scene: Cached<(u64, f32, Shows, bool, u64), Scene>,
    /// By the base clip's name and length, and the figure's size.
    ground: Cached<(Option<(String, f32)>, f32), Ground>,
    trail: Cached<(u64, String, u32), Trail>,
}

impl Scenery {
    /// The scene, and whether it differs from the last that was given.
    pub(super) fn scene(
        &mut self,
        session: &Session,
        shows: Shows,
        sway: Option<&ViewportSprings>,
    ) -> (&Scene, bool) {
        let swings = sway.map_or(0, |sway| sway.steps);
        let key = (session.version(), session.time(), shows, session.rigging.is_some(), swings);
        let kept = self.scene.take().filter(|(old, _)| *old == key);
        let is_new = kept.is_none();
        let scene = kept.unwrap_or_else(|| (key, self.make_scene(session, shows, sway)));
        (&self.scene.insert(scene).1, is_new)
    }

    fn make_scene(
        &mut self,
        session: &Session,
        shows: Shows,
        sway: Option<&ViewportSprings>,
    ) -> Scene {
        let stage = session.stage();
        let model = model_of(session, sway);
        let is_rigging = session.rigging.is_some();
        let mut scene = Scene::new(
            self.ground(session),
            stage.figure_as(&model, &appearance(session, session.time())),
        );
        if shows.ghosts && !is_rigging {
            scene.layers.splice(..0, ghosts(session));
        }
        if stage.has_meshes() && is_rigging {
            scene.layers[0].opacity = 0.45;
        }
        if stage.has_meshes() && (shows.bones || is_rigging) {
            scene.layers.push(stage.bones(&model));
        }
        scene
    }

    /// It lies under the whole base clip, and stays put while keys change.
    fn ground(&mut self, session: &Session) -> Ground {
        let document = session.document();
        let stage = session.stage();
        let clip = document.shot().base().filter(|_| session.rigging.is_none());
        let key = (clip.map(|clip| (clip.name().to_owned(), clip.seconds())), stage.size());
        if let Some((_, ground)) = self.ground.as_ref().filter(|(old, _)| *old == key) {
            return *ground;
        }
        let points = |(clip, step): (&flexor::Clip, u32)| {
            let mut pose = stage.skeleton().rest_pose();
            clip.sample(clip.seconds() * step as f32 / FLOOR_SAMPLES as f32, &mut pose);
            stage.points(&ModelPose::new(stage.skeleton(), &pose))
        };
        let samples =
            clip.into_iter().flat_map(|clip| (0..=FLOOR_SAMPLES).map(move |step| (clip, step)));
        let mut ground = stage.ground(&samples.flat_map(points).collect::<Vec<_>>());
        // Room to walk about in.
        ground.radius += stage.size();
        self.ground.insert((key, ground)).1
    }

    /// A floor seen exactly edge on is a line.
    pub(super) fn draw_floor_edge(&self, camera: &Camera, list: &mut DrawList) {
        let Some((_, ground)) = &self.ground else { return };
        let up = ground.rotation * Vec3::Y;
        if camera.projection == Projection::Orthographic && camera.forward().dot(up).abs() < 1e-3 {
            let aside = camera.forward().cross(up) * ground.radius;
            list.line(
                [ground.center - aside, ground.center + aside],
                1.5,
                Color::rgb(100, 107, 122),
            );
        }
    }

    pub(super) fn draw_trail(&mut self, session: &Session, list: &mut DrawList) {
        let last = session.document().last_frame().max(session.shown().last_key().unwrap_or(0));
        let Some(handle) = session.controls.selected().filter(|_| last > 0) else { return };
        let block = session.frame().min(last) / TRAIL_BLOCK;
        let key = (session.version(), handle.to_owned(), block);
        if self.trail.as_ref().is_none_or(|(old, _)| *old != key) {
            let frames =
                block.saturating_sub(1) * TRAIL_BLOCK..=last.min((block + 2) * TRAIL_BLOCK);
            self.trail = Trail::new(session.shown(), handle, frames).ok().map(|trail| (key, trail));
        }
        self.trail.iter().for_each(|(_, trail)| trail.draw(list));
    }
}

/// The face and the visible meshes at a frame. While the rig is corrected they are at rest.
fn appearance(session: &Session, frame: f32) -> Appearance {
    let values = session.rigging.is_none().then(|| session.shown().named_values(frame));
    session
        .stage()
        .appearance(&values.unwrap_or_default())
        .without(session.document().hidden_meshes())
}

/// The farthest first.
fn ghosts(session: &Session) -> Vec<Layer> {
    let stage = session.stage();
    let shot = session.shown();
    let span = 0.0..=session.document().last_frame() as f32;
    let ghost = |step: i32| {
        let frame = session.time() + step as f32 * SECONDS_BETWEEN_GHOSTS * shot.fps();
        let model = span
            .contains(&frame)
            .then(|| ModelPose::new(stage.skeleton(), &session.constrained_pose(frame)))?;
        Some(stage.ghost_as(
            &model,
            &appearance(session, frame),
            step as f32 / GHOSTS_EACH_WAY as f32,
        ))
    };
    (1..=GHOSTS_EACH_WAY).rev().flat_map(|step| [-step, step]).filter_map(ghost).collect()
}
