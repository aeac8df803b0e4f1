//! A base clip as a shot file holds it.

use flexor::Clip;
use flexor_rig::Travel;
use serde::{Deserialize, Serialize};

use crate::base::{LeadIn, find_clip};
use crate::performance::Performance;
use crate::{Base, Error};

/// The version of the shot format that added the clip tools, contacts and `travel`.
pub(crate) const CLIP_TOOLS_VERSION: u32 = 4;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredBase {
    /// The clip's name.
    clip: String,
    /// Tells apart clips of one name. The name decides if the file's clips have been reordered.
    #[serde(default)]
    index: u32,
    #[serde(default = "once")]
    repeat: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lead_in: Option<LeadIn>,
    /// Only a fitted clip has it. Left out, it is off in a shot of an earlier version, and else on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    contacts: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    range: Option<[u32; 2]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    cycle: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    mirror: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    speed: Option<f32>,
}

fn once() -> u32 {
    1
}

impl StoredBase {
    /// `clips` are those that the performance's base chooses among, and `version` is the shot's.
    pub(crate) fn of(performance: &Performance, clips: &[Clip], version: u32) -> Option<Self> {
        let base = &performance.base;
        let index = base.clip?;
        let states_contacts = performance.clip_source.is_some() && version >= CLIP_TOOLS_VERSION;
        Some(Self {
            clip: clips[index].name().to_owned(),
            index: index as u32,
            repeat: base.repeat,
            lead_in: stated_lead_in(performance),
            contacts: states_contacts.then_some(base.contacts),
            range: base.range.as_ref().map(|range| [*range.start(), *range.end()]),
            cycle: base.cycle,
            mirror: base.mirror,
            speed: Some(base.speed).filter(|&speed| speed != 1.0),
        })
    }

    /// The clip at the stored index if it still has the stored name, and else the one of that name.
    pub(crate) fn find_among(&self, clips: &[Clip], had_contacts: bool) -> Result<Base, Error> {
        let index = self.index as usize;
        let is_in_place = clips.get(index).is_some_and(|clip| clip.name() == self.clip);
        let index = if is_in_place { index } else { find_clip(clips, &self.clip)? };
        Ok(Base::clip(index)
            .with_repeat(self.repeat)
            .with_contacts(self.contacts.unwrap_or(had_contacts))
            .with_range(self.range.map(|[first, last]| first..=last))
            .with_cycle(self.cycle)
            .with_mirror(self.mirror)
            .with_speed(self.speed.unwrap_or(1.0)))
    }
}

/// Only a clip that has a lead-in needs it stated.
pub(crate) fn stated_lead_in(performance: &Performance) -> Option<LeadIn> {
    (performance.plays.later_from > 0.0).then_some(performance.lead_in)
}

/// Whether a clip has a setting that no version before [`CLIP_TOOLS_VERSION`] holds.
pub(crate) fn uses_clip_tools(performance: &Performance) -> bool {
    let base = &performance.base;
    base.changes_clip()
        || performance.bake.travel != Travel::Keep
        || (base.contacts && base.clip.is_some() && performance.clip_source.is_some())
}
