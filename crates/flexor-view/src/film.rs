//! Pictures of a whole motion.

use std::collections::BTreeMap;
use std::fmt;

use flexor::{Clip, ModelPose, Quat, Vec3};
use flexor_rig::manipulate::{Camera, DrawList, Projection};

use crate::picture::encode_gif;
use crate::scene::bounds;
use crate::{Appearance, Error, Ground, Picture, Scene, Stage, Theme};

/// The share of the picture left clear on each side of the motion.
const MARGIN: f32 = 0.08;
/// How many poses are skinned to frame a motion. The others count by their joints.
const SKINNED_POSES: usize = 32;
/// Viewers slow down a GIF that is any faster.
const FASTEST_GIF: f32 = 50.0;
/// The most pixels in all the frames of a GIF, which is made in memory.
const GIF_PIXELS: u64 = 2_000_000_000;
const SECONDS_BETWEEN_GHOSTS: f32 = 0.15;

/// Where a character is seen from, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Around it, from its front toward its left.
    pub around: f32,
    /// Up from level.
    pub above: f32,
}

impl View {
    /// From the front left and a little above.
    pub const THREE_QUARTER: Self = Self { around: 35.0, above: 14.0 };

    /// Turns a camera to this view of a stage's character.
    pub fn aim(self, camera: &mut Camera, stage: &Stage) {
        let around = Quat::from_rotation_y(self.around.to_radians());
        let above = Quat::from_rotation_x(-self.above.to_radians());
        camera.rotation = stage.orientation() * around * above;
        camera.up = stage.orientation() * Vec3::Y;
    }
}

/// How a [`Film`] is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// The width and height of one frame, in pixels.
    pub size: [usize; 2],
    /// Where the camera is.
    pub view: View,
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The colours of the surroundings.
    pub theme: Theme,
    /// Whether bones show through the meshes.
    pub bones: bool,
    /// How many earlier poses show behind the figure.
    pub ghosts: usize,
    /// Whether the camera travels with the figure, instead of holding the whole route in view.
    pub follow: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self {
            size: [800, 600],
            view: View::THREE_QUARTER,
            projection: Projection::Perspective,
            theme: Theme::DARK,
            bones: false,
            ghosts: 0,
            follow: false,
        }
    }
}

impl Look {
    /// Checks the size of a GIF of this many frames at `fps`, before any pose is made for it.
    ///
    /// # Errors
    /// Its frames would have more than 2,000,000,000 pixels in all.
    pub fn check_gif(&self, frames: usize, fps: f32) -> Result<(), Error> {
        let [width, height] = self.size;
        let frames = frames.div_ceil(gif_stride(fps));
        let pixels = (width as u64).saturating_mul(height as u64).max(1);
        let most = (GIF_PIXELS / pixels).max(1) as usize;
        if frames > most { Err(Error::LongGif { frames, width, height, most }) } else { Ok(()) }
    }
}

/// How many of a film's frames there are to one of its GIF's.
fn gif_stride(fps: f32) -> usize {
    (fps / FASTEST_GIF).ceil().max(1.0) as usize
}

type Overlay<'a> = Box<dyn Fn(usize, &Camera) -> DrawList + 'a>;

/// A motion and a camera that holds all of it.
pub struct Film<'a> {
    stage: &'a Stage,
    poses: Vec<ModelPose>,
    /// Has the named curves that play with the poses, and no tracks.
    named_curves: Clip,
    fps: f32,
    look: Look,
    ground: Ground,
    /// How far the camera has travelled at each frame.
    travel: Vec<Vec3>,
    /// The points of the frames that are skinned, by frame.
    skinned: BTreeMap<usize, Vec<Vec3>>,
    /// What else must be in view, less the travel.
    framed: Vec<Vec3>,
    overlay: Option<Overlay<'a>>,
}

/// What all the frames of a film share.
struct FilmSet {
    /// Before it has travelled.
    camera: Camera,
    /// The floor, unless the camera travels.
    backdrop: Option<Picture>,
}

impl<'a> Film<'a> {
    /// A film of these poses, played at `fps`.
    pub fn new(stage: &'a Stage, poses: Vec<ModelPose>, fps: f32, look: Look) -> Self {
        let fps = if fps.is_finite() && fps > 0.0 { fps } else { 30.0 };
        let travel = match look.follow {
            true => route(stage, &poses, fps),
            false => vec![Vec3::ZERO; poses.len()],
        };
        let stride = poses.len().div_ceil(SKINNED_POSES).max(1);
        let frames = (0..poses.len()).step_by(stride).chain(poses.len().checked_sub(1));
        let skinned = frames.map(|frame| (frame, stage.points(&poses[frame]))).collect();
        let ground = stage.ground_under(points_of(stage, &poses, &skinned).map(|(_, point)| point));
        let framed = Vec::new();
        let named_curves = Clip::new("", Vec::new());
        let mut film = Self {
            stage,
            poses,
            named_curves,
            fps,
            look,
            ground,
            travel,
            skinned,
            framed,
            overlay: None,
        };
        // The floor under the figure stays in view, so that a leap reads as one.
        let middle = bounds(film.points_in_view()).map(|(low, high)| (low + high) / 2.0);
        film.framed.extend(middle.map(|at| at - ground.rotation * Vec3::Y * ground.locate(at).1));
        film
    }

    /// A film of a clip, at 30 frames a second.
    pub fn of_clip(stage: &'a Stage, clip: &Clip, look: Look) -> Self {
        const FPS: f32 = 30.0;
        let mut pose = stage.skeleton().rest_pose();
        let poses = (0..=(clip.seconds() * FPS).round() as usize).map(|frame| {
            clip.sample(frame as f32 / FPS, &mut pose);
            ModelPose::new(stage.skeleton(), &pose)
        });
        Self::new(stage, poses.collect(), FPS, look).with_named_curves_of(clip)
    }

    /// The same film, with the morphs and the visibility of a clip that starts on its first frame.
    #[must_use]
    pub fn with_named_curves_of(self, clip: &Clip) -> Self {
        Self { named_curves: clip.clone().with_tracks(Vec::new()), ..self }
    }

    fn appearance(&self, frame: usize) -> Appearance {
        // This is the time that a bake gives the frame, so a stepped key is not missed by rounding.
        let time = (frame as f64 / f64::from(self.fps)) as f32;
        self.stage.appearance(&self.named_curves.sample_named(time))
    }

    /// The same film, with a draw list over each frame.
    #[must_use]
    pub fn with_overlay(self, overlay: impl Fn(usize, &Camera) -> DrawList + 'a) -> Self {
        Self { overlay: Some(Box::new(overlay)), ..self }
    }

    /// The same film, also holding in view these points, each at a frame.
    #[must_use]
    pub fn including(mut self, points: impl IntoIterator<Item = (usize, Vec3)>) -> Self {
        let carried = |(frame, point): (usize, Vec3)| Some(point - self.travel.get(frame)?);
        self.framed.extend(points.into_iter().filter_map(carried));
        self
    }

    /// How many frames there are.
    pub fn frame_count(&self) -> usize {
        self.poses.len()
    }

    /// How many frames play in a second.
    pub fn fps(&self) -> f32 {
        self.fps
    }

    /// One frame.
    ///
    /// # Errors
    /// There is no such frame, or the size is out of range.
    pub fn still(&self, frame: usize) -> Result<Picture, Error> {
        self.draw(frame, &self.set()?)
    }

    /// Up to `count` frames, spread evenly from the first to the last, in rows. Each is numbered by
    /// what `number` gives for its index.
    ///
    /// # Errors
    /// There are no frames, or the sheet would be too large.
    pub fn sheet(&self, count: usize, number: impl Fn(usize) -> usize) -> Result<Picture, Error> {
        const GAP: usize = 2;
        let last = self.poses.len().saturating_sub(1);
        let count = count.clamp(1, last + 1);
        let rows = if count <= 4 { 1 } else { (count * 3 / 4).isqrt().max(2) };
        let columns = count.div_ceil(rows);
        let [across, down] = self.look.size.map(|side| side.saturating_add(GAP));
        let size = [across.saturating_mul(columns), down.saturating_mul(count.div_ceil(columns))];
        let theme = self.look.theme;
        let mut sheet = Picture::filled(size.map(|side| side - GAP), theme.floor)?;
        let set = self.set()?;
        for index in 0..count {
            let frame = (index as f64 * last as f64 / (count - 1).max(1) as f64).round() as usize;
            let mut picture = self.draw(frame, &set)?;
            picture.number(number(frame), theme.text);
            sheet.paste(&picture, [index % columns * across, index / columns * down]);
        }
        Ok(sheet)
    }

    /// The bytes of a looping GIF that plays at the film's own speed. Frames are dropped evenly from
    /// a film that is faster than a GIF can be. A last frame that repeats the first is left out.
    ///
    /// # Errors
    /// There are no frames, the size is out of range, or as [`Look::check_gif`].
    pub fn gif(&self) -> Result<Vec<u8>, Error> {
        self.look.check_gif(self.poses.len(), self.fps)?;
        let count = self.poses.len() - usize::from(self.closes());
        let stride = gif_stride(self.fps);
        let clock = |frame: usize| (frame as f64 * 100.0 / f64::from(self.fps)).round();
        let delay = |frame: usize| clock(frame.saturating_add(stride).min(count)) - clock(frame);
        let delays = (0..count).step_by(stride).map(|frame| delay(frame).max(2.0) as u16);
        let set = self.set()?;
        encode_gif(&delays.collect::<Vec<_>>(), |index| self.draw(index * stride, &set))
    }

    /// Whether the motion ends in the pose in which it starts.
    fn closes(&self) -> bool {
        let [first, .., last] = &self.poses[..] else { return false };
        let mut pairs = self.stage.points(first).into_iter().zip(self.stage.points(last));
        pairs.all(|(start, end)| start.distance(end) < 1e-4 * self.stage.size())
            && self.appearance(0) == self.appearance(self.poses.len() - 1)
    }

    /// All that must be in view, less the travel.
    fn points_in_view(&self) -> impl Iterator<Item = Vec3> {
        let of_figure = points_of(self.stage, &self.poses, &self.skinned);
        of_figure
            .map(|(frame, point)| point - self.travel[frame])
            .chain(self.framed.iter().copied())
    }

    fn set(&self) -> Result<FilmSet, Error> {
        let mut camera = Camera::default();
        camera.viewport = self.look.size.map(|side| side as f32).into();
        camera.projection = self.look.projection;
        self.look.view.aim(&mut camera, self.stage);
        camera.frame(self.points_in_view(), MARGIN);
        let backdrop = || Picture::backdrop(&self.ground, &camera, &self.look.theme);
        let backdrop = (!self.look.follow).then(backdrop).transpose()?;
        Ok(FilmSet { camera, backdrop })
    }

    fn draw(&self, frame: usize, set: &FilmSet) -> Result<Picture, Error> {
        let pose = self.poses.get(frame).ok_or(Error::Frame { frame, count: self.poses.len() })?;
        let mut camera = set.camera;
        camera.target += self.travel[frame];
        let mut scene =
            Scene::new(self.ground, self.stage.figure_as(pose, &self.appearance(frame)));
        let gap = (self.fps * SECONDS_BETWEEN_GHOSTS).round().max(1.0) as usize;
        for age in 1..=self.look.ghosts.min(frame / gap) {
            let when = -(age as f32) / self.look.ghosts as f32;
            let earlier = frame - age * gap;
            let ghost = self.stage.ghost_as(&self.poses[earlier], &self.appearance(earlier), when);
            scene.layers.insert(0, ghost);
        }
        if self.look.bones && self.stage.has_meshes() {
            scene.layers.iter_mut().for_each(|layer| layer.opacity *= 0.6);
            scene.layers.push(self.stage.bones(pose));
        }
        if let Some(overlay) = &self.overlay {
            scene.overlay = overlay(frame, &camera);
        }
        match &set.backdrop {
            Some(backdrop) => Ok(backdrop.clone().with_scene(&scene, &camera, &self.look.theme)),
            None => Picture::of(&scene, &camera, &self.look.theme),
        }
    }
}

impl fmt::Debug for Film<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut film = formatter.debug_struct("Film");
        film.field("frames", &self.poses.len()).field("look", &self.look).finish_non_exhaustive()
    }
}

/// The figure's points, each with its frame: the skin where that is known, and else the joints. They
/// are not collected, since they would take as much memory as the poses.
fn points_of<'a>(
    stage: &'a Stage,
    poses: &'a [ModelPose],
    skinned: &'a BTreeMap<usize, Vec<Vec3>>,
) -> impl Iterator<Item = (usize, Vec3)> {
    let unskinned = poses.iter().enumerate().filter(|(frame, _)| !skinned.contains_key(frame));
    let joints = unskinned.flat_map(|(frame, pose)| stage.joints(pose).map(move |at| (frame, at)));
    let skins = skinned.iter().flat_map(|(&frame, skin)| skin.iter().map(move |&at| (frame, at)));
    joints.chain(skins)
}

/// Where the figure is over the floor at each frame, averaged over half a second so that the camera
/// does not sway with each step.
fn route(stage: &Stage, poses: &[ModelPose], fps: f32) -> Vec<Vec3> {
    let up = stage.orientation() * Vec3::Y;
    let mean = |points: &[Vec3]| points.iter().sum::<Vec3>() / points.len().max(1) as f32;
    let middle = |pose| mean(&stage.joints(pose).collect::<Vec<_>>()).reject_from_normalized(up);
    let middles: Vec<Vec3> = poses.iter().map(middle).collect();
    let smooth = |frame: usize| {
        let reach = ((fps / 4.0) as usize).min(frame).min(middles.len() - 1 - frame);
        mean(&middles[frame - reach..=frame + reach])
    };
    (0..middles.len()).map(smooth).collect()
}
