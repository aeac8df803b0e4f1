//! Baking, exporting and saving.

use flexor_document::Baked;

use super::{Document, file_fault, invalid, lines, on_workers};
use crate::boundary::{Bool, New, Result, Seconds, Text, Vec3, Write, nonzero};
use crate::clip::Clip;
use crate::pack::Pack;

growable! {
    /// How a shot becomes a clip. A saved shot holds these too.
    struct BakeSettings as "bake_settings" {
        /// How densely to sample, or 0 for the rate that numbers the frames. It never retimes.
        fps: f32 = 0.0,
        /// Whether `seconds` is given. Otherwise it runs to the last key or the base clip's end.
        has_seconds: Bool = Bool::FALSE,
        /// The clip's length.
        seconds: Seconds = Seconds(0.0),
        /// Whether the character's spring bones are simulated into the clip.
        springs: Bool = Bool::FALSE,
        /// A force on them, in the scene.
        wind: Vec3 = Vec3::ZERO,
        /// Whether the body is handed to physics.
        ragdoll: Bool = Bool::FALSE,
        /// The time at which it is.
        ragdoll_from: Seconds = Seconds(0.0),
        /// Whether an export gets the ragdoll as OMI physics, if the file has none of its own.
        write_ragdoll: Bool = Bool::FALSE,
        /// The clip's name. It replaces a namesake, but NULL or "flexor" takes a number.
        name: Text = Text::NONE,
        /// Whether keys are dropped. Otherwise there is one on every frame.
        has_reduce: Bool = Bool::FALSE,
        /// The millimetres by which a joint, or a point 10 cm from one, may then stray.
        reduce: f32 = 0.0,
    }
}

impl Document {
    fn bake(&self) -> Result<Baked> {
        on_workers(|| self.inner.bake())?.map_err(invalid)
    }
}

export!(
    /// Replaces all the settings of the bake.
    fn flexor_document_set_bake_settings(
        document: Write<Document>,
        settings: BakeSettings,
    ) -> Result {
        let mut built = flexor_document::BakeSettings::default()
            .with_fps((settings.fps != 0.0).then_some(settings.fps))
            .with_seconds(settings.has_seconds.then_some(settings.seconds.0))
            .with_reduce(settings.has_reduce.then_some(settings.reduce))
            .with_springs(settings.springs.get())
            .with_wind(nonzero(settings.wind).map(<[f32; 3]>::from))
            .with_ragdoll_from(settings.ragdoll.then_some(settings.ragdoll_from.0))
            .with_write_ragdoll(settings.write_ragdoll.get());
        if let Some(name) = settings.name.optional(&"settings.name")? {
            built = built.with_name(name);
        }
        document.change_quietly(|document| document.set_bake_settings(built))
    }

    /// Evaluates every frame into a clip.
    fn flexor_document_bake(document: Write<Document>, clip: New<Clip>) -> Result {
        let baked = document.bake()?;
        document.warnings = lines(&baked.warnings);
        clip.set(Clip::new(&document.mirror.skeleton, baked.clip))
    }

    /// Bakes, and writes the character with that clip as its last, in the format that the path ends
    /// in: ".gltf", ".fbx", ".bvh", ".vrma", ".flexor", or else GLB. The document's warnings name what the format
    /// cannot hold. If it fails, an existing file is left as it was.
    fn flexor_document_export(document: Write<Document>, path: &str) -> Result {
        let inner = &document.inner;
        let set = on_workers(|| inner.bake_all())?.map_err(invalid)?;
        let warnings = on_workers(|| inner.export_all(&set, path))?.map_err(file_fault)?;
        document.warnings = lines(set.warnings().iter().chain(&warnings));
        Ok(())
    }

    /// Bakes, and gives the pack that an export to a ".flexor" file would write. The document's
    /// warnings name what it cannot hold.
    fn flexor_document_pack(document: Write<Document>, pack: New<Pack>) -> Result {
        let baked = document.bake()?;
        let inner = &document.inner;
        let (built, warnings) = on_workers(|| inner.pack(&baked))?.map_err(invalid)?;
        document.warnings = lines(baked.warnings.iter().chain(&warnings));
        pack.set(Pack::new(built))
    }

    /// Writes the shot, which opens again to the same rig, keys and bake. It names the character's
    /// file, and does not copy it.
    fn flexor_document_save(document: Write<Document>, path: &str) -> Result {
        let inner = &mut document.inner;
        on_workers(|| inner.save(path))?.map_err(file_fault)?;
        document.change_quietly(|_| Ok(()))
    }
);
