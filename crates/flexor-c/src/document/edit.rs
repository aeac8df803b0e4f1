//! Edits as C structs, scripts, and undo.

use flexor_document::Script;
use flexor_rig::{self as rig, Side};

use super::{Document, invalid};
use crate::boundary::{Array, Bool, Name, Quat, Result, Text, Vec3, Write};

enumeration! {
    /// What an edit does, and the fields that it reads. Edit scripts have the same operations.
    enum Operation as "OPERATION" {
        /// Keys the component, or the whole pose, as it stands.
        KEY = 0,
        /// Puts the handle at `vector`.
        MOVE_TO = 1,
        /// Moves the handle by `vector`.
        MOVE_BY = 2,
        /// Turns the handle to `rotation`.
        ROTATE_TO = 3,
        /// Turns the handle about the axis `vector`, by `value` degrees.
        ROTATE_BY = 4,
        /// Scales the handle by `vector`, in its own axes.
        SCALE_BY = 5,
        /// Gives the channel `name` the `value`.
        SET = 6,
        /// Makes the end follow `name`: "world", "parent", "hips" or "bone:NAME".
        SPACE = 7,
        /// Holds `pivot` still up to and including `other_frame`, on the bone `name` or, if that is
        /// NULL, in the scene.
        PIN = 8,
        /// Removes the pin that holds this frame.
        UNPIN = 9,
        /// Keys the base pose.
        RESET = 10,
        /// Removes the key at this frame.
        DELETE_KEY = 11,
        /// Moves the key at this frame to `other_frame`.
        MOVE_KEY = 12,
        /// Takes the channels of `other_frame`.
        COPY_FROM = 13,
        /// Makes the right side the mirror image of the left.
        MIRROR_FROM_LEFT = 14,
        /// Makes the left side the mirror image of the right.
        MIRROR_FROM_RIGHT = 15,
        /// Exchanges left and right.
        FLIP = 16,
    }
}

enumeration! {
    /// The timing of a key.
    enum Ease as "EASE" {
        /// What the key has, or smooth for a new one.
        UNCHANGED = 0,
        /// Out of this key and into the next, exactly on the line or arc.
        SMOOTH = 1,
        /// Through this key without stopping.
        SPLINE = 2,
        /// At an even speed to the next key.
        LINEAR = 3,
        /// Held until the next key.
        STEP = 4,
    }
}

enumeration! {
    /// The part of a limb's end that a pin holds.
    enum Pivot as "PIVOT" {
        /// Its position and its orientation.
        END = 0,
        /// The back of the sole.
        HEEL = 1,
        /// The ball of the foot.
        BALL = 2,
        /// The front of the sole.
        TOE = 3,
    }
}

growable! {
    /// One change to the keys. Positions and axes are in the scene. Angles are degrees, as they are
    /// in the channels.
    struct Edit as "edit" {
        /// The frame that it starts from and keys.
        frame: u32 = 0,
        /// The default is to key.
        operation: Operation = Operation::KEY,
        /// A position, an offset, an axis or a scale.
        vector: Vec3 = Vec3::ZERO,
        /// An orientation.
        rotation: Quat = Quat::IDENTITY,
        /// An angle, or a channel's value.
        value: f32 = 0.0,
        /// The second frame of an operation that has two.
        other_frame: u32 = 0,
        /// What a pin holds.
        pivot: Pivot = Pivot::END,
        /// Whether `fade` is given. Otherwise it is a tenth of a second, or none on a bone.
        has_fade: Bool = Bool::FALSE,
        /// Over how many frames a pin eases in and out.
        fade: u32 = 0,
        /// The key's timing.
        ease: Ease = Ease::UNCHANGED,
        /// The other side gets the mirrored edit too.
        mirror: Bool = Bool::FALSE,
        /// With a move: the whole body follows to reach, and planted feet stay put.
        pull: Bool = Bool::FALSE,
        /// A handle ("arm.L.wrist"), a component ("arm.L", "bone:Sword"), or "pose" for all.
        on: Text = Text::NONE,
        /// A channel, a space or a bone.
        name: Text = Text::NONE,
    }
}

impl Edit {
    fn build(&self, place: Name<'_>) -> Result<rig::Edit> {
        let on = self.on.required(&format_args!("{place}.on"))?;
        let operation = self.operation(&format_args!("{place}.name"))?;
        let ease = match self.ease {
            Ease::SMOOTH => Some(rig::Ease::Smooth),
            Ease::SPLINE => Some(rig::Ease::Spline),
            Ease::LINEAR => Some(rig::Ease::Linear),
            Ease::STEP => Some(rig::Ease::Step),
            _ => None,
        };
        Ok(rig::Edit::new(self.frame, on, operation)
            .with_mirror(self.mirror.get())
            .with_pull(self.pull.get())
            .with_ease(ease))
    }

    fn operation(&self, name: Name<'_>) -> Result<rig::Operation> {
        Ok(match self.operation {
            Operation::KEY => rig::Operation::Key,
            Operation::MOVE_TO => rig::Operation::MoveTo(self.vector),
            Operation::MOVE_BY => rig::Operation::MoveBy(self.vector),
            Operation::ROTATE_TO => rig::Operation::RotateTo(self.rotation.unit()),
            Operation::ROTATE_BY => rig::Operation::rotate_by(self.vector, self.value),
            Operation::SCALE_BY => rig::Operation::ScaleBy(self.vector),
            Operation::SET => rig::Operation::set(self.name.required(name)?, self.value),
            Operation::SPACE => {
                rig::Operation::Space(self.name.required(name)?.parse().map_err(invalid)?)
            }
            Operation::PIN => {
                let pivot = match self.pivot {
                    Pivot::END => rig::Pivot::End,
                    Pivot::HEEL => rig::Pivot::Heel,
                    Pivot::BALL => rig::Pivot::Ball,
                    _ => rig::Pivot::Toe,
                };
                let mut pin = rig::Pin::until(self.other_frame).with_pivot(pivot);
                if let Some(bone) = self.name.optional(name)? {
                    pin = pin.with_bone(bone);
                }
                if self.has_fade.get() {
                    pin = pin.with_fade(self.fade);
                }
                rig::Operation::Pin(pin)
            }
            Operation::UNPIN => rig::Operation::Unpin,
            Operation::RESET => rig::Operation::Reset,
            Operation::DELETE_KEY => rig::Operation::DeleteKey,
            Operation::MOVE_KEY => rig::Operation::MoveKey(self.other_frame),
            Operation::COPY_FROM => rig::Operation::CopyFrom(self.other_frame),
            Operation::MIRROR_FROM_LEFT => rig::Operation::MirrorFrom(Side::Left),
            Operation::MIRROR_FROM_RIGHT => rig::Operation::MirrorFrom(Side::Right),
            _ => rig::Operation::Flip,
        })
    }
}

export!(
    /// Applies edits in order: all of them, or none. A target that is out of reach is a warning.
    fn flexor_document_apply(document: Write<Document>, edits: Array<Edit>, count: u32) -> Result {
        let edits = edits.convert(&"edits", count, |edit, name| edit.build(name))?;
        document.change(|document| document.apply_all(&edits))
    }

    /// Applies the text of an edit script. `name` stands for the file in messages.
    fn flexor_document_apply_script(document: Write<Document>, name: &str, text: &str) -> Result {
        let script = Script::parse(name, text).map_err(invalid)?;
        document.change(|document| document.apply_script(&script))
    }

    /// Takes back the last step. FLEXOR_ERROR_NOT_FOUND says that there is none.
    fn flexor_document_undo(document: Write<Document>) -> Result {
        if !document.inner.undo() {
            refuse!(NotFound, "there is nothing to undo");
        }
        document.change_quietly(|_| Ok(()))
    }

    /// Makes the last undone step again. FLEXOR_ERROR_NOT_FOUND says that there is none.
    fn flexor_document_redo(document: Write<Document>) -> Result {
        if !document.inner.redo() {
            refuse!(NotFound, "there is nothing to redo");
        }
        document.change_quietly(|_| Ok(()))
    }
);
