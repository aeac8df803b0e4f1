//! A character from a file, with its rig and its keys.

pub(crate) mod character;
pub(crate) mod edit;
pub(crate) mod face;
pub(crate) mod open;
pub(crate) mod output;
pub(crate) mod rig;
pub(crate) mod shot;

use std::ffi::CString;
use std::fmt::Display;

use flexor_rig::{Component, Handle};

use crate::boundary::{Bone, Result, Status, c_string};
use crate::skeleton::Skeleton;

handle! {
    /// A character with its rig, its keys and the settings of its bake, in metres with Y up. Each
    /// change is one step to undo. Handles that it gives are copies, which outlive it. Strings and
    /// arrays that it gives last until it is next passed as non-const.
    locked struct Document as "document" {
        inner: flexor_document::Document,
        mirror: Mirror,
        warnings: CString,
    }
}

/// The rig as C reads it.
struct Mirror {
    skeleton: Skeleton,
    components: Vec<(CString, Vec<Bone>)>,
    handles: Vec<CString>,
    /// The names of the face's settings.
    face: Vec<CString>,
}

impl Mirror {
    fn new(rig: &flexor_rig::Rig) -> Self {
        let components = rig.components().iter();
        let bones =
            |component: &Component| component.bones().iter().map(|&bone| bone.into()).collect();
        let paths = components.clone().flat_map(Component::handles).map(Handle::path);
        Self {
            skeleton: rig.skeleton().clone().into(),
            components: components.map(|it| (c_string(it.name()), bones(it))).collect(),
            handles: paths.map(c_string).collect(),
            face: rig.face().settings().into_iter().map(|(name, _)| c_string(name)).collect(),
        }
    }
}

type Attempt<T> = std::result::Result<T, flexor_document::Error>;

impl Document {
    fn new(inner: flexor_document::Document) -> Self {
        let warnings = lines(inner.warnings().iter().chain(inner.rig_notes()));
        Self { mirror: Mirror::new(inner.rig()), inner, warnings }
    }

    /// Makes a change that gives warnings.
    fn change<W: Display>(
        &mut self,
        change: impl FnOnce(&mut flexor_document::Document) -> Attempt<Vec<W>>,
    ) -> Result {
        self.warnings = lines(change(&mut self.inner).map_err(invalid)?);
        self.mirror = Mirror::new(self.inner.rig());
        Ok(())
    }

    /// Makes a change that may evaluate every frame.
    fn change_on_workers(
        &mut self,
        change: impl FnOnce(&mut flexor_document::Document) -> Attempt<Vec<String>> + Send,
    ) -> Result {
        let inner = &mut self.inner;
        let attempt = on_workers(|| change(inner))?;
        self.change(|_| attempt)
    }

    /// Makes a change that has nothing to say.
    fn change_quietly(
        &mut self,
        change: impl FnOnce(&mut flexor_document::Document) -> Attempt<()>,
    ) -> Result {
        self.change(|document| change(document).map(|()| Vec::<String>::new()))
    }
}

fn lines(items: impl IntoIterator<Item = impl Display>) -> CString {
    c_string(&items.into_iter().map(|item| format!("{item}\n")).collect::<String>())
}

fn invalid(error: impl Display) -> Status {
    failure!(Invalid, "{error}")
}

fn file_fault(error: impl Display) -> Status {
    failure!(File, "{error}")
}

/// Runs work on threads that end with it. Rayon's own would outlive the call, and crash a program
/// that unloads the library. Writing a file would leave thread-local memory on the caller's.
fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let mut threads = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new().spawn_handler(|worker| {
        threads.push(std::thread::Builder::new().stack_size(8 << 20).spawn(|| worker.run())?);
        Ok(())
    });
    let result = pool.build().map(|pool| pool.install(work));
    // The pool is gone, so they are ending. A panic in `work` has been passed on by `install`.
    threads.into_iter().for_each(|thread| drop(thread.join()));
    result.map_err(|error| failure!(Internal, "no thread could be started: {error}"))
}
