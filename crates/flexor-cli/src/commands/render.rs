//! `flexor render`: draws a frame, a contact sheet or a GIF.

use std::path::{Path, PathBuf};

use flexor::ModelPose;
use flexor_document::front_end::{self, FileRole};
use flexor_document::{Baked, Document, Travel};
use flexor_rig::manipulate::{Controls, DrawList, Projection, Trail};
use flexor_rig::{Kind, Shot};
use flexor_view::{Film, Look, Picture, Stage, Theme, View};

use crate::options::{ShotArgs, finite};
use crate::{Result, outputs, terminal};

/// The handles are kept in view on at most this many frames, spread over the film.
const FRAMING_SAMPLES: usize = 32;
/// `--trails` leaves out a limb whose end never moves by more than this fraction of its size.
const STILL_LIMB: f32 = 0.02;

/// The highest rate at which the clips of a move set play, one after another.
const REEL_FPS: f32 = 30.0;
/// The size of each clip's picture on a sheet of a move set.
const SET_TILE: [usize; 2] = [240, 240];

#[derive(Debug, clap::Args)]
pub(crate) struct RenderArgs {
    /// The file to write: a .png for one frame or a contact sheet, or a .gif for the whole motion
    #[arg(short, long, value_name = "OUT.png|.gif", value_parser = picture_path)]
    output: PathBuf,
    #[command(flatten)]
    shot: ShotArgs,
    #[command(flatten, next_help_heading = "Picture")]
    picture: PictureArgs,
}

#[derive(Debug, clap::Args)]
struct PictureArgs {
    /// The frame that a PNG shows [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "sheet")]
    frame: Option<u32>,
    /// Make the PNG a contact sheet of N frames, from the first to the last [default N: 8]
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "8")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=400))]
    sheet: Option<u16>,
    /// The size of each frame, in pixels [default: 800x600; 400x400 on a sheet; 480x400 in a GIF]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[usize; 2]>,
    /// three-quarter, front, back, left, right, top, or degrees as AROUND,ABOVE
    #[arg(long, default_value = "three-quarter", value_parser = view, allow_hyphen_values = true)]
    view: View,
    /// Draw with no perspective
    #[arg(long)]
    orthographic: bool,
    /// Travel with the character, instead of holding its whole route in view
    #[arg(long)]
    follow: bool,
    /// Show the route of each hand and foot that moves
    #[arg(long)]
    trails: bool,
    /// Show the route of this handle, or of this component's end; it may be repeated
    #[arg(long, value_name = "HANDLE")]
    trail: Vec<String>,
    /// Show this many earlier poses behind the character
    #[arg(long, value_name = "N", default_value = "0")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=32))]
    ghosts: u8,
    /// Show the rig's handles
    #[arg(long)]
    handles: bool,
    /// Show the bones through the skin
    #[arg(long)]
    bones: bool,
    /// Use a light backdrop
    #[arg(long)]
    light: bool,
}

pub(crate) fn run(args: &RenderArgs) -> Result {
    let output = &args.output;
    let picture = &args.picture;
    let is_gif = has_extension(output, "gif");
    if is_gif && (picture.frame.is_some() || picture.sheet.is_some()) {
        let message = "--frame and --sheet are for a PNG; a GIF shows the whole motion\n";
        clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit();
    }
    let mut opened = args.shot.open_to_bake(output)?;
    outputs::check(&opened.document, &[(output, FileRole::Picture)])?;
    if opened.has_one_subject || opened.document.clip_names().len() == 1 {
        let chosen = opened.document.chosen_clip();
        render_clip(front_end::only_clip(&opened.document, chosen), picture, output)?;
    } else {
        let failures = render_move_set(opened.document.clone(), picture, output)?;
        opened.failures.extend(failures);
    }
    opened.finish()
}

fn render_clip(mut document: Document, picture: &PictureArgs, output: &Path) -> Result {
    let is_gif = has_extension(output, "gif");
    // A picture replaces no clip, so the bake is not to warn that its name does.
    let unnamed = document.bake_settings().clone().with_name("");
    document.set_bake_settings(unnamed)?;
    // Trails, and the frames of a PNG, are at the shot's own rate whatever the bake's is.
    let own_frames = document.last_frame() as usize + 1;
    let own_fps = document.shot().fps();
    flexor_io::limits::check_output(own_frames, document.rig().skeleton().bone_count())?;
    let look = picture.look(is_gif);
    if is_gif {
        let fps = document.bake_settings().fps.unwrap_or(own_fps);
        look.check_gif((document.seconds() * fps) as usize + 1, fps)?;
    }
    // Trails and handles stay on a figure whose travel is taken out.
    let is_in_place = document.bake_settings().travel == Travel::None;
    let in_place = is_in_place.then(|| front_end::as_exported(&document)).transpose()?;
    let shot = in_place.as_ref().unwrap_or(document.shot());
    let trails = picture.trails(shot, document.last_frame())?;
    let baked = terminal::during("baking", || document.bake())?;
    terminal::warn(&baked.warnings);
    let stage = stage(&document);
    terminal::warn(stage.warnings());

    // A PNG's frames are numbered as keys are, however densely the clip was sampled.
    let fps = if is_gif { baked.fps } else { own_fps };
    let frames = if is_gif { baked.frames } else { own_frames };
    let seconds = baked.clip.seconds();
    let named_curves = baked.clip.clone().with_tracks(Vec::new());
    let film = Film::new(&stage, poses(&stage, baked, fps, frames), fps, look)
        .with_named_curves_of(&named_curves);
    let film = annotate(film, shot, &trails, picture.handles);
    let bytes =
        terminal::during(format_args!("drawing {}", output.display()), || match picture.sheet {
            _ if is_gif => film.gif(),
            Some(count) => film.sheet(count.into(), |frame| frame)?.png(),
            None => film.still(picture.frame.unwrap_or(0) as usize)?.png(),
        });
    let bytes = bytes.map_err(|error| format!("{}: {error}", output.display()))?;
    outputs::write(&[(output, bytes)])?;
    let all = terminal::count(frames, "frame");
    let what = match picture.sheet {
        _ if is_gif => format!("{seconds:.2} s"),
        Some(count) => format!("{} of {all}", frames.min(count.into())),
        None => format!("frame {} of {all}", picture.frame.unwrap_or(0)),
    };
    terminal::note(format_args!("wrote {}: {what}", output.display()));
    Ok(())
}

/// A GIF plays the clips one after another, and a PNG is a sheet with one frame of each: its middle one,
/// unless `--frame` says. Gives the clips that could not be baked.
fn render_move_set(
    mut document: Document,
    picture: &PictureArgs,
    output: &Path,
) -> Result<Vec<flexor_document::Error>> {
    if picture.handles || picture.trails || !picture.trail.is_empty() {
        return Err("handles and trails are drawn for one clip; pick it with --clip".into());
    }
    // A picture replaces no clip, so the bake is not to warn that a name does.
    document.set_only_new(true);
    let mut set = terminal::during("baking", || document.bake_all())?;
    let failures = std::mem::take(&mut set.failures);
    terminal::warn(set.warnings());
    let stage = stage(&document);
    terminal::warn(stage.warnings());

    let is_gif = has_extension(output, "gif");
    let mut look = picture.look(is_gif);
    let fps = set.clips.iter().map(|baked| baked.fps).fold(0.0, f32::max).min(REEL_FPS);
    let frames_of = |baked: &Baked| (baked.clip.seconds() * fps).round() as usize + 1;
    let is_reel = is_gif || picture.sheet.is_some();
    let names: Vec<_> = set.clips.iter().map(|baked| baked.clip.name().to_owned()).collect();
    let mut all_poses = Vec::new();
    if is_reel {
        let frames = set.clips.iter().map(frames_of).sum();
        flexor_io::limits::check_output(frames, stage.skeleton().bone_count())?;
        for baked in set.clips {
            let frames = frames_of(&baked);
            all_poses.extend(poses(&stage, baked, fps, frames));
        }
    } else {
        for baked in &set.clips {
            let asked = picture.frame.map(|frame| frame as f32 / baked.fps);
            let mut pose = stage.skeleton().rest_pose();
            baked.clip.sample(asked.unwrap_or(baked.clip.seconds() / 2.0), &mut pose);
            all_poses.push(ModelPose::new(stage.skeleton(), &pose));
        }
        look.size = picture.size.unwrap_or(SET_TILE);
        look.ghosts = 0;
        look.follow = true;
    }
    // At one frame a second, a camera that follows is not smoothed from one clip into the next.
    let film = Film::new(&stage, all_poses, if is_reel { fps } else { 1.0 }, look);
    let tiles = picture.sheet.map_or(names.len(), usize::from);
    let bytes = terminal::during(format_args!("drawing {}", output.display()), || match is_gif {
        true => film.gif(),
        false => film.sheet(tiles, |index| index)?.png(),
    });
    let bytes = bytes.map_err(|error| format!("{}: {error}", output.display()))?;
    outputs::write(&[(output, bytes)])?;
    let numbered = names.iter().enumerate().map(|(index, name)| format!("{index} {name}"));
    let listed = numbered.collect::<Vec<_>>().join(", ");
    terminal::note(format_args!("wrote {}: clips {listed}", output.display()));
    Ok(failures)
}

/// A document's character, without its hidden meshes and facing as its rig does.
pub(crate) fn stage(document: &Document) -> Stage {
    let mut character = document.character().clone();
    character.meshes.retain(|mesh| !document.hidden_meshes().contains(&mesh.bone));
    Stage::new(&character).facing(document.rig().forward(), document.rig().up())
}

/// Puts trails, and perhaps the handles, over a film of the shot, and keeps them in view.
pub(crate) fn annotate<'a>(
    film: Film<'a>,
    shot: &'a Shot,
    trails: &[Trail],
    with_handles: bool,
) -> Film<'a> {
    // How many of the shot's frames there are to one of the film's.
    let step = shot.fps() / film.fps();
    let count = film.frame_count();
    let posed = move |frame: usize| shot.evaluate(frame as f32 * step);
    let controls = with_handles.then(|| Controls::new(shot.rig()));
    let mut routes = DrawList::default();
    let mut in_view = Vec::new();
    for trail in trails {
        trail.draw(&mut routes);
        let points = trail.points().iter().enumerate();
        in_view.extend(points.map(|(frame, &point)| ((frame as f32 / step) as usize, point)));
    }
    if let Some(controls) = &controls {
        for frame in (0..count).step_by(count.div_ceil(FRAMING_SAMPLES).max(1)) {
            let corners = controls.bounds(&posed(frame), None);
            in_view.extend(corners.into_iter().map(|corner| (frame, corner)));
        }
    }
    film.including(in_view).with_overlay(move |frame, camera| {
        let mut list = routes.clone();
        if let Some(controls) = &controls {
            list.append(controls.draw(&posed(frame), camera));
        }
        list
    })
}

/// It takes the bake, so that its memory is free for drawing.
fn poses(stage: &Stage, baked: Baked, fps: f32, frames: usize) -> Vec<ModelPose> {
    let mut pose = stage.skeleton().rest_pose();
    let at = |frame: usize| {
        baked.clip.sample(frame as f32 / fps, &mut pose);
        ModelPose::new(stage.skeleton(), &pose)
    };
    (0..frames).map(at).collect()
}

impl PictureArgs {
    fn look(&self, is_gif: bool) -> Look {
        let usual_size = match self.sheet {
            _ if is_gif => [480, 400],
            Some(_) => [400, 400],
            None => Look::default().size,
        };
        Look {
            size: self.size.unwrap_or(usual_size),
            view: self.view,
            projection: if self.orthographic {
                Projection::Orthographic
            } else {
                Projection::Perspective
            },
            theme: if self.light { Theme::LIGHT } else { Theme::DARK },
            bones: self.bones,
            ghosts: self.ghosts.into(),
            follow: self.follow,
        }
    }

    fn trails(&self, shot: &Shot, last_frame: u32) -> Result<Vec<Trail>> {
        let rig = shot.rig();
        let trail = |name: &str| Trail::new(shot, name, 0..=last_frame);
        let named =
            self.trail.iter().map(|name| trail(name).map_err(|error| format!("--trail: {error}")));
        let mut trails = named.collect::<std::result::Result<Vec<_>, _>>()?;
        let limbs =
            rig.components().iter().filter(|limb| matches!(limb.kind(), Kind::Limb | Kind::Fold));
        for limb in limbs.filter(|_| self.trails) {
            let moves = |trail: &Trail| {
                let points = trail.points();
                points.iter().any(|point| point.distance(points[0]) > STILL_LIMB * limb.size())
            };
            trails.extend(Some(trail(limb.name())?).filter(moves));
        }
        Ok(trails)
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn picture_path(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let is_picture = |path: &PathBuf| has_extension(path, "png") || has_extension(path, "gif");
    Some(text.into()).filter(is_picture).ok_or("the name must end in .png or .gif")
}

fn size(text: &str) -> std::result::Result<[usize; 2], String> {
    let longest = Picture::LONGEST_SIDE;
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=longest).contains(side));
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    let sides = side(width).zip(side(height)).map(<[usize; 2]>::from);
    sides.ok_or_else(|| format!("write it as 800x600, with each side from 1 to {longest}"))
}

fn view(text: &str) -> std::result::Result<View, String> {
    let (around, above) = match text.to_ascii_lowercase().as_str() {
        "three-quarter" => return Ok(View::THREE_QUARTER),
        "front" => (0.0, 0.0),
        "left" | "side" => (90.0, 0.0),
        "back" => (180.0, 0.0),
        "right" => (-90.0, 0.0),
        "top" => (0.0, 90.0),
        _ => {
            let hint = "use three-quarter, front, back, left, right, top, or degrees such as 60,20";
            let (around, above) = text.split_once(',').ok_or(hint)?;
            (finite(around)?, finite(above)?)
        }
    };
    Ok(View { around, above })
}
