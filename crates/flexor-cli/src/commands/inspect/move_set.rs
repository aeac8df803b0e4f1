//! What `inspect` says of each of a shot's clips.

use flexor_document::{Document, front_end};
use flexor_rig::ClipMotion;
use serde::Serialize;

/// A longer shot than this is not measured, since all of it would have to be evaluated.
pub(super) const MOST_MEASURED_FRAMES: u32 = 20_000;

#[derive(Debug, Serialize)]
pub(super) struct ShotClipReport {
    name: String,
    /// Whether it is the one that the rest of the report is about.
    chosen: bool,
    fps: f32,
    last_frame: u32,
    /// The name of its base clip.
    base: Option<String>,
    /// The file that that is fitted from.
    source: Option<String>,
    /// `None` if it has no length, or is very long.
    #[serde(flatten)]
    motion: Option<ClipMotion>,
}

impl ShotClipReport {
    pub(super) fn all(document: &Document) -> Vec<Self> {
        let report = |index: usize| {
            let alone = front_end::only_clip(document, index);
            let is_measured = (1..=MOST_MEASURED_FRAMES).contains(&alone.last_frame());
            Self {
                motion: is_measured.then(|| alone.measure().ok()).flatten(),
                name: alone.bake_settings().name.clone(),
                chosen: index == document.chosen_clip(),
                fps: alone.shot().fps(),
                last_frame: alone.last_frame(),
                base: alone.shot().base().map(|clip| clip.name().to_owned()),
                source: alone.clip_source().map(|path| path.display().to_string()),
            }
        };
        (0..document.clip_names().len()).map(report).collect()
    }

    pub(super) fn row(&self) -> Vec<String> {
        let base = match (&self.base, &self.source) {
            (Some(base), Some(source)) => format!("on {base:?} of {source}"),
            (Some(base), None) => format!("on {base:?}"),
            (None, _) => "on the rest pose".to_owned(),
        };
        let speed =
            self.motion.as_ref().map(|motion| format!("{:.2} m/s", motion.velocity.length()));
        vec![
            self.name.clone(),
            format!("frames 0 to {} at {} fps", self.last_frame, self.fps),
            speed.unwrap_or_default(),
            base,
            if self.chosen { "shown" } else { "" }.to_owned(),
        ]
    }
}
