//! Writing files so that neither a crash nor Ctrl-C leaves one half-written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::{Builder, TempDir};

/// The scratch folders in use. Holding the lock also holds off an interrupt.
static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn lock() -> MutexGuard<'static, Vec<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The process groups of the programs that are running.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

fn groups() -> MutexGuard<'static, Vec<Pid>> {
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A program that ends, with all that it has started, when this is dropped or on an interrupt.
pub struct Running(pub Child);

impl Running {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut groups = groups();
        let child = command.process_group(0).spawn()?;
        groups.push(Pid::from_child(&child));
        Ok(Self(child))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        // Both fail only where nothing is left to end.
        let _ = kill_process_group(group, Signal::KILL);
        let _ = self.0.wait();
        groups().retain(|other| *other != group);
    }
}

/// On a signal, lets a write in progress finish, ends the programs that we run, clears away scratch
/// folders and exits.
pub fn exit_cleanly_on_interrupt() {
    // Without the handler an interrupt still ends the program, and a rename is still atomic.
    let _ = ctrlc::set_handler(|| {
        let folders = lock();
        let groups = groups();
        for group in groups.iter() {
            let _ = kill_process_group(*group, Signal::KILL);
        }
        for folder in folders.iter() {
            let _ = fs::remove_dir_all(folder);
        }
        std::process::exit(130);
    });
}

/// Replaces the file in one step, keeping its owner, its permissions and any link to it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_file(path, &|file| file.write_all(bytes))
}

/// The same, for what is too large to hold in memory first.
pub fn replace_file(
    path: &Path,
    write: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = path.metadata().ok();
    if existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file())
    {
        return write(&mut File::create(path)?);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| *folder != Path::new(""));

    let _uninterrupted = lock();
    let mut file = Builder::new()
        .prefix(".would-deploy-")
        .make_in(folder.unwrap_or(Path::new(".")), |path| {
            File::create_new(path)
        })?;
    write(&mut file)?;
    if let Some(metadata) = existing {
        // Only root may give a file away, so anyone else must write into the one that is there.
        if fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid())).is_err() {
            return io::copy(&mut file.reopen()?, &mut File::create(&path)?).map(drop);
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}

/// A temporary folder that is removed when dropped, or on an interrupt.
pub struct Scratch {
    path: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut in_use = lock();
        let folder = Builder::new().prefix("would-deploy-").tempdir()?;
        let path = folder.path().canonicalize()?;
        in_use.push(path.clone());
        Ok(Self {
            path,
            _folder: folder,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        lock().retain(|path| *path != self.path);
    }
}
