//! Changes to a shot as a whole.

use flexor_document::Base;

use super::{Document, lines, on_workers};
use crate::boundary::{Bool, Out, Read, Result, Write};
use crate::skeleton::item;

export!(
    /// Sets the rate that numbers the frames. Keys and pins keep their times.
    fn flexor_document_set_fps(document: Write<Document>, fps: f32) -> Result {
        document.change_quietly(|document| document.set_fps(fps))
    }

    /// Sets whether the keys are read as a loop. It changes none of them.
    fn flexor_document_set_looping(document: Write<Document>, looping: Bool) -> Result {
        document.change(|document| document.set_looping(looping.get()))
    }

    /// Puts the keys on a clip, played `repeat` times, each from where the last ended. The index is
    /// among the character's own clips, or those of the source that a clip was last fitted from.
    fn flexor_document_set_base_clip(document: Write<Document>, index: u32, repeat: u32) -> Result {
        item(document.inner.base_clips(), index, &"index")?;
        let base = Base::clip(index as usize).with_repeat(repeat);
        document.change_on_workers(|document| document.set_base(base).map(|()| Vec::new()))
    }

    /// Puts the keys on the rest pose, and forgets any source of fitted clips.
    fn flexor_document_clear_base_clip(document: Write<Document>) -> Result {
        document.change_quietly(flexor_document::Document::use_own_clips)
    }

    /// Puts the keys on a clip of another document's character, fitted to this one.
    fn flexor_document_fit_clip(
        document: Write<Document>,
        source: Read<Document>,
        index: u32,
    ) -> Result {
        let source = &source.inner;
        item(&source.character().clips, index, &"index")?;
        document.change_on_workers(|document| document.fit_clip_from(source, index as usize))
    }

    /// Pins each foot while it is on the ground. The warnings say what was done.
    fn flexor_document_lock_feet(document: Write<Document>) -> Result {
        document.change_on_workers(flexor_document::Document::lock_feet)
    }

    /// Counts the faults of the rig and the shot, such as pops and sliding feet. The warnings list
    /// them.
    fn flexor_document_check(document: Write<Document>, fault_count: Out<u32>) -> Result {
        let inner = &document.inner;
        let faults = on_workers(|| inner.try_check())?.map_err(super::invalid)?.faults;
        document.warnings = lines(&faults);
        fault_count.set(faults.len() as u32)
    }
);
