//! Keeps helm and kustomize, which follow paths and URLs in a pull request's files, away from this
//! machine's files and network.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    /// The program sees its scratch folder and the system's libraries, and has no network.
    Full,
    /// The program is a version manager's shim, which must find its own files. It has no network,
    /// where the system can see to that.
    Shim,
    /// The system cannot confine it. Like a shim, it is handed only what we have parsed and
    /// written again, and no schema.
    None,
}

impl Confinement {
    pub fn of(program: &str) -> Self {
        static KNOWN: [OnceLock<Confinement>; 2] = [const { OnceLock::new() }; 2];
        *KNOWN[usize::from(program == "helm")].get_or_init(|| match which::which(program) {
            Ok(executable) if is_shim(program, &executable).unwrap_or(false) => Self::Shim,
            _ if system::is_supported() => Self::Full,
            _ => Self::None,
        })
    }

    /// Calls `start` so that a program which it starts is confined to `scratch`.
    pub fn apply<T: Send>(
        self,
        limits: &Limits<'_>,
        start: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        // A restriction holds for one thread and all that it starts, and can never be lifted.
        std::thread::scope(|scope| {
            let confined = scope.spawn(|| {
                system::restrict_this_thread(self, limits)?;
                start()
            });
            confined
                .join()
                .unwrap_or_else(|_| Err(io::Error::other("its thread failed")))
        })
    }
}

pub struct Limits<'a> {
    pub executable: &'a Path,
    pub scratch: &'a Path,
    pub allows_remote: bool,
}

/// A script, or a link to a program of another name, as asdf, mise, aqua and snap make.
fn is_shim(program: &str, executable: &Path) -> io::Result<bool> {
    let real = executable.canonicalize()?;
    let mut start = [0; 2];
    File::open(&real)?.read_exact(&mut start)?;
    let is_named_so = real
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(program));
    Ok(&start == b"#!" || !is_named_so)
}

#[cfg(target_os = "linux")]
mod system {
    use std::io;
    use std::path::PathBuf;

    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
        RulesetCreatedAttr, RulesetError, path_beneath_rules,
    };

    use super::{Confinement, Limits};

    /// The first to restrict TCP, in Linux 6.7. See https://docs.kernel.org/userspace-api/landlock.html.
    const LANDLOCK: ABI = ABI::V4;
    const LIBRARIES: [&str; 8] = [
        "/lib",
        "/lib64",
        "/usr/lib",
        "/usr/lib64",
        "/usr/local/lib",
        "/nix/store",
        "/etc/ld.so.cache",
        "/dev/urandom",
    ];
    /// A download needs names, certificates and git.
    const FOR_DOWNLOADS: [&str; 10] = [
        "/usr",
        "/bin",
        "/etc/ssl",
        "/etc/pki",
        "/etc/ca-certificates",
        "/etc/resolv.conf",
        "/etc/hosts",
        "/etc/nsswitch.conf",
        "/etc/gai.conf",
        "/etc/gitconfig",
    ];

    pub fn is_supported() -> bool {
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        ruleset
            .handle_access(AccessNet::from_all(LANDLOCK))
            .and_then(Ruleset::create)
            .is_ok()
    }

    pub fn restrict_this_thread(confinement: Confinement, limits: &Limits<'_>) -> io::Result<()> {
        restrict(confinement, limits).map_err(io::Error::other)
    }

    /// An older kernel enforces as much of it as it can.
    fn restrict(confinement: Confinement, limits: &Limits<'_>) -> Result<(), RulesetError> {
        if !limits.allows_remote {
            Ruleset::default()
                .handle_access(AccessNet::from_all(LANDLOCK))?
                .create()?
                .restrict_self()?;
        }
        if confinement != Confinement::Shim {
            let (read, all) = (AccessFs::from_read(LANDLOCK), AccessFs::from_all(LANDLOCK));
            Ruleset::default()
                .handle_access(all)?
                .create()?
                .add_rules(path_beneath_rules(readable(limits), read))?
                .add_rules(path_beneath_rules(
                    [limits.scratch, "/dev/null".as_ref()],
                    all,
                ))?
                .restrict_self()?;
        }
        Ok(())
    }

    fn readable(limits: &Limits<'_>) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = LIBRARIES.map(PathBuf::from).into();
        let mut programs = vec![limits.executable.to_owned()];
        if limits.allows_remote {
            paths.extend(FOR_DOWNLOADS.map(PathBuf::from));
            paths.extend(
                ["SSL_CERT_FILE", "SSL_CERT_DIR"]
                    .into_iter()
                    .filter_map(std::env::var_os)
                    .map(PathBuf::from),
            );
            programs.extend(which::which("git"));
        }
        // Conda and Homebrew keep a program's libraries beside its `bin`.
        for program in programs
            .iter()
            .filter_map(|program| program.canonicalize().ok())
        {
            let prefix = program.ancestors().nth(2);
            paths.extend(
                prefix
                    .into_iter()
                    .flat_map(|prefix| ["lib", "libexec"].map(|folder| prefix.join(folder))),
            );
            paths.push(program);
        }
        paths
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Confinement, Limits};

    pub fn is_supported() -> bool {
        false
    }

    pub fn restrict_this_thread(_: Confinement, _: &Limits<'_>) -> std::io::Result<()> {
        Ok(())
    }
}
