//! The settings of the component "face".

use super::Document;
use crate::boundary::{Out, Read, Result, Text};
use crate::skeleton::item;

export!(
    /// How many settings the component "face" has: the character's VRM expressions, and then its
    /// morph targets. An edit on "face" with FLEXOR_OPERATION_SET keys one by name, from 0 to 1.
    fn flexor_document_face_count(document: Read<Document>, count: Out<u32>) -> Result {
        count.set(document.mirror.face.len() as u32)
    }

    /// The name of one of the face's settings, and its value at a frame.
    fn flexor_document_face_setting(
        document: Read<Document>,
        index: u32,
        frame: f32,
        name: Out<Text>,
        value: Out<f32>,
    ) -> Result {
        name.set(item(&document.mirror.face, index, &"index")?)?;
        value.set(document.inner.shot().face_settings(frame)[index as usize].1)
    }
);
