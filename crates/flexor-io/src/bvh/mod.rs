//! BVH motion capture.

mod figure;
mod infer;
mod parse;
mod pose;
mod rest;
mod words;

use std::sync::Arc;

use flexor::{Bone, Clip, Curve, Interpolation, Quat, Skeleton, Track, Transform, Vec3};
use flexor_character::Character;

use self::figure::Figure;
use self::infer::Evidence;
use self::parse::{Capture, Channel, Joint, PARSED};
use self::pose::Added;
use crate::contents::Contents;
use crate::error::{Error, Result};
use crate::options::unit_name;
use crate::space::bare_skin;
use crate::text::{decode_text, ends_in_comment};
use crate::{ImportSettings, ReadOptions, RootPositions, UpAxis, limits};

/// How a capture's numbers become the scene's.
#[derive(Debug)]
struct Conversion {
    import: ImportSettings,
    added: Added,
    unit: f32,
    to_y_up: Quat,
    /// In the file's units and axes.
    rest: Vec<Transform>,
    notes: Vec<String>,
}

pub(crate) fn read(bytes: &[u8], clip_name: &str, options: &ReadOptions) -> Result<Contents> {
    let text =
        decode_text(bytes, |line| ends_in_comment(line) || line.trim_start().starts_with(';'))?;
    let capture = parse::parse(&text, options)?;
    // A long capture's text is larger than its clip.
    drop(text);
    let conversion = Conversion::new(&capture, &options.import);
    let skeleton = conversion.skeleton(&capture)?;
    let mut character = Character::new(skeleton.clone());
    character.skins.push(bare_skin(&skeleton, skeleton.bones().collect())?);
    if capture.frames > 0 {
        character.clips.push(conversion.clip(&capture, clip_name, options)?);
    }
    let mut contents = Contents::new(character);
    (contents.import, contents.notes) = (conversion.import, conversion.notes);
    contents.warnings = capture.warnings;
    Ok(contents)
}

impl Conversion {
    fn new(capture: &Capture, given: &ImportSettings) -> Self {
        let others = infer::joints_add(capture);
        let zero_pose = capture.zero_pose(Added { roots: false, others });
        let figure = Figure::new(capture, &zero_pose);
        let sample = |roots| {
            let positions =
                |frame| capture.positions(&capture.pose(frame, Added { roots, others }));
            capture.sample_frames().map(positions).collect()
        };
        let zero_pose = capture.positions(&zero_pose);
        let evidence =
            Evidence { figure: &figure, zero_pose, replaced: sample(false), added: sample(true) };
        let unit = given.unit.unwrap_or_else(|| infer::unit(figure.height));
        let up = given.up.unwrap_or_else(|| evidence.up());
        let root_positions =
            given.root_positions.unwrap_or_else(|| evidence.root_positions(up.vector()));
        let added = Added { roots: root_positions == RootPositions::Add, others };
        let samples = if added.roots { &evidence.added } else { &evidence.replaced };
        let (rest, rest_frame) = rest::rest_pose(capture, &figure, samples, (added, up.vector()));
        let import =
            ImportSettings { unit: Some(unit), up: Some(up), root_positions: Some(root_positions) };
        let mut notes = inferred(given, (unit, up, added), figure.height);
        notes.extend(rest_frame.map(|frame| {
            format!("the pose with no rotations is no standing figure, so frame {frame} is the rest pose")
        }));
        Self { import, added, unit: unit as f32, to_y_up: up.to_y_up(), rest, notes }
    }

    /// Only roots are turned, so the other joints keep their axes.
    fn convert(&self, joint: &Joint, mut local: Transform) -> Transform {
        local.translation *= self.unit;
        if joint.parent.is_none() {
            local.translation = self.to_y_up * local.translation;
            local.rotation = self.to_y_up * local.rotation;
        }
        local
    }

    fn skeleton(&self, capture: &Capture) -> Result<Skeleton> {
        let joints = &capture.joints;
        let parents: Vec<_> = joints.iter().map(|joint| joint.parent).collect();
        let names: Vec<_> = joints.iter().map(|joint| &joint.name).collect();
        let rest = joints.iter().zip(&self.rest).map(|(joint, local)| self.convert(joint, *local));
        let skeleton = Skeleton::named(&parents, &rest.collect::<Vec<_>>(), &names)?;
        limits::check_skeleton(&skeleton)?;
        Ok(skeleton)
    }

    fn clip(&self, capture: &Capture, name: &str, options: &ReadOptions) -> Result<Clip> {
        let rate = infer::frame_rate(capture.frame_time);
        let time = |frame: usize| if frame == 0 { 0.0 } else { (frame as f64 / rate) as f32 };
        let times: Arc<[f32]> = (0..capture.frames).map(time).collect();
        let mut tracks = Vec::new();
        for (index, joint) in capture.joints.iter().enumerate() {
            options.report(PARSED + (1.0 - PARSED) * index as f32 / capture.joints.len() as f32);
            if !joint.channels.is_empty() {
                let track = self.track(capture, Bone::new(index), &times);
                tracks
                    .push(track.map_err(|e| Error::from(e).at(format!("joint `{}`", joint.name)))?);
            }
        }
        Ok(Clip::new(name, tracks).lasting(time(capture.frames - 1)).with_frame_rate(rate as f32))
    }

    fn track(
        &self,
        capture: &Capture,
        bone: Bone,
        times: &Arc<[f32]>,
    ) -> Result<Track, flexor::Error> {
        let joint = &capture.joints[bone.index()];
        let local = |frame| self.convert(joint, capture.local(joint, frame, self.added));
        let locals: Vec<Transform> = (0..capture.frames).map(local).collect();
        let has =
            |kind: fn(usize) -> Channel| (0..3).any(|axis| joint.channels.contains(&kind(axis)));
        let vectors = |kind, part: fn(&Transform) -> Vec3| {
            let curve = || {
                Curve::new(Interpolation::Linear, times.clone(), locals.iter().map(part).collect())
            };
            has(kind).then(curve).transpose()
        };
        let mut track = Track::new(bone);
        track.translation = vectors(Channel::Position, |local| local.translation)?;
        track.scale = vectors(Channel::Scale, |local| local.scale)?;
        if has(Channel::Rotation) {
            let rotations = locals.iter().map(|local| local.rotation).collect();
            track.rotation = Some(Curve::new(Interpolation::Linear, times.clone(), rotations)?);
        }
        Ok(track)
    }
}

/// A line for each thing that was not given.
fn inferred(
    given: &ImportSettings,
    (unit, up, added): (f64, UpAxis, Added),
    height: f32,
) -> Vec<String> {
    let (name, metres) = (unit_name(unit), f64::from(height) * unit);
    let axis = up.to_string().to_uppercase();
    let unit = format!(
        "the unit is taken to be {name}, for a figure of about {metres:.1} m (a given unit overrides this)"
    );
    let up = format!("{axis} is taken to be up (a given up axis overrides this)");
    let roots =
        "the root's positions are taken to add to its offset (given root positions override this)";
    let others = "positions below the root are taken to add to their joints' offsets";
    let notes = [
        (given.unit.is_none(), unit),
        (given.up.is_none(), up),
        (given.root_positions.is_none() && added.roots, roots.to_owned()),
        (added.others, others.to_owned()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}
