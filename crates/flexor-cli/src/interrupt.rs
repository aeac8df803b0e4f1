//! Interrupts. One ends a command at once, unless temporary files exist: those are removed first.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use flexor_io::{Disk, FileSystem, Output};
use signal_hook::{consts, flag, low_level};

/// The disk, for a command whose last act is to write its outputs.
///
/// An interrupt before the first output is replaced leaves them all as they were. A later one is too
/// late, and the command finishes.
#[derive(Debug)]
pub(crate) struct TidyDisk;

impl FileSystem for TidyDisk {
    fn write_together(&self, outputs: &[Output<'_>]) -> Result<(), flexor_io::Error> {
        // A pipe can block for ever, so it is written while an interrupt still ends the command.
        let is_stream = |output: &Output<'_>| matches!(Disk.file_length(output.path), Ok(None));
        let (streams, files): (Vec<_>, Vec<_>) = outputs.iter().copied().partition(is_stream);
        Disk.write_together(&streams)?;

        let caught = catch_interrupts();
        let signal = || caught.load(Ordering::SeqCst);
        let written = Disk.write_together_unless(&files, &|| signal() != 0);
        if written.is_err() && signal() != 0 {
            // A shell stops its own loop only if the command has died of the signal.
            low_level::emulate_default_handler(signal() as i32).ok();
        }
        written
    }

    fn file_length(&self, path: &Path) -> io::Result<Option<u64>> {
        Disk.file_length(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        Disk.read(path, limit)
    }

    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        Disk.write(path, parts)
    }

    fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.resolve(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Disk.list(folder)
    }

    fn is_same_file(&self, first: &Path, second: &Path) -> bool {
        Disk.is_same_file(first, second)
    }
}

/// From now on an interrupt only stores its number in the result, which starts as 0. A signal that
/// cannot be caught keeps its usual effect.
fn catch_interrupts() -> Arc<AtomicUsize> {
    let caught = Arc::new(AtomicUsize::new(0));
    for &signal in consts::TERM_SIGNALS {
        flag::register_usize(signal, Arc::clone(&caught), signal as usize).ok();
    }
    // A hang-up lets the write finish, as it must under `nohup`. A limit on the size of files makes it
    // fail, as a full disk does.
    #[cfg(unix)]
    for signal in [consts::SIGHUP, consts::SIGXFSZ] {
        flag::register(signal, Arc::default()).ok();
    }
    caught
}
