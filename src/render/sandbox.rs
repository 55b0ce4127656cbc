//! A scratch folder in which a renderer runs without our environment, and within limits.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::confinement::{Confinement, Limits};
use crate::model::RenderFailure;
use crate::repo::{Running, Scratch};
use crate::text::encoding;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const LARGEST_OUTPUT: u64 = 64 << 20;
const MOST_MEMORY: u64 = 768 << 20;
const MEMORY_CHECK_EVERY: Duration = Duration::from_millis(20);
const NETWORK_SETTINGS: [&str; 8] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
/// Nothing can listen on port 0, so a download that we failed to foresee fails.
const DEAD_PROXY: &str = "http://127.0.0.1:0";

pub struct Sandbox {
    scratch: Scratch,
    program: &'static str,
    executable: PathBuf,
    allows_remote: bool,
}

fn failure(error: io::Error) -> RenderFailure {
    RenderFailure::Scratch(error.to_string())
}

impl Sandbox {
    pub fn new(program: &'static str, allows_remote: bool) -> Result<Self, RenderFailure> {
        let sandbox = Self {
            executable: which::which(program).map_err(|_| RenderFailure::NotInstalled(program))?,
            program,
            scratch: Scratch::new().map_err(failure)?,
            allows_remote,
        };
        fs::create_dir(sandbox.files()).map_err(failure)?;
        Ok(sandbox)
    }

    pub fn files(&self) -> PathBuf {
        self.scratch.path().join("repository")
    }

    /// `path` is a repository path, so it cannot climb out.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<(), RenderFailure> {
        // A shim would take such a file for its own, and run whichever program it names.
        let is_managers =
            path.starts_with('.') || path.starts_with("mise") || path.starts_with("aqua");
        if is_managers && Confinement::of(self.program) == Confinement::Shim {
            return Err(RenderFailure::Unsupported("a version manager's file"));
        }
        let target = self.files().join(path);
        if let Some(folder) = target.parent() {
            fs::create_dir_all(folder).map_err(failure)?;
        }
        fs::write(target, bytes).map_err(failure)
    }

    /// What the program printed.
    pub fn run(&self, arguments: &[String]) -> Result<String, RenderFailure> {
        let program = self.program;
        let [output, errors] = ["output", "errors"].map(|name| self.scratch.path().join(name));
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::null());
        command.stdout(File::create(&output).map_err(failure)?);
        command.stderr(File::create(&errors).map_err(failure)?);

        let started = Instant::now();
        let limits = Limits {
            executable: &self.executable,
            scratch: self.scratch.path(),
            allows_remote: self.allows_remote,
        };
        let mut running = Confinement::of(program)
            .apply(&limits, || Running::start(&mut command))
            .map_err(|error| RenderFailure::CouldNotStart {
                program,
                cause: error.to_string(),
            })?;
        limit_resources(&running.0);
        let ending = self.wait_within_limits(&mut running.0);
        tracing::info!(
            "{program} {}: {} in {:.0?}",
            arguments.join(" "),
            ending
                .as_ref()
                .map_or("stopped".into(), ToString::to_string),
            started.elapsed()
        );
        let status = ending?;

        if fs::metadata(&output).map_err(failure)?.len() >= LARGEST_OUTPUT {
            return Err(RenderFailure::TooMuchOutput {
                program,
                limit_mib: LARGEST_OUTPUT >> 20,
            });
        }
        let printed = fs::read(if status.success() { output } else { errors });
        let printed = encoding::text(&printed.map_err(failure)?);
        if status.success() {
            Ok(printed)
        } else if ran_out_of_memory(&printed) {
            Err(self.too_much_memory())
        } else if printed.contains("no space left on device") {
            Err(failure(io::ErrorKind::StorageFull.into()))
        } else if status.code().is_none_or(|code| code > 1) || printed.trim().is_empty() {
            // Both programs refuse an input with 1 and a reason. Go exits with 2 on a panic.
            Err(RenderFailure::Died(program))
        } else {
            Err(RenderFailure::Failed {
                program,
                said: self.gist_of(&printed),
            })
        }
    }

    fn wait_within_limits(&self, child: &mut Child) -> Result<ExitStatus, RenderFailure> {
        let started = Instant::now();
        while started.elapsed() < TIME_LIMIT {
            if let Some(status) = child.wait_timeout(MEMORY_CHECK_EVERY).map_err(failure)? {
                return Ok(status);
            }
            // The kernel's cap misses one large allocation out of space that Go had reserved.
            if resident_bytes(child).is_some_and(|bytes| bytes > MOST_MEMORY) {
                return Err(self.too_much_memory());
            }
        }
        Err(RenderFailure::TimedOut {
            program: self.program,
            seconds: TIME_LIMIT.as_secs(),
        })
    }

    fn too_much_memory(&self) -> RenderFailure {
        RenderFailure::TooMuchMemory {
            program: self.program,
            limit_mib: MOST_MEMORY >> 20,
        }
    }

    fn command(&self) -> Command {
        let home = self.scratch.path().join("home");
        let inherited = |name: &'static str| Some((name, std::env::var_os(name)?));

        let mut command = Command::new(&self.executable);
        command
            .current_dir(self.files())
            .env_clear()
            .envs(inherited("PATH"));
        command
            .env("HOME", &home)
            .env("TMPDIR", self.scratch.path());
        command.envs(
            [
                "HELM_PLUGINS",
                "HELM_CACHE_HOME",
                "HELM_CONFIG_HOME",
                "HELM_DATA_HOME",
            ]
            .map(|name| (name, &home)),
        );
        command.env("KUBECONFIG", home.join("none"));
        // Helm spends a quarter of a short run collecting garbage. The limit keeps a long one under ours.
        command.envs([("GOGC", "400"), ("GOMEMLIMIT", "384MiB")]);
        // Each core has a render of its own, so more threads only cost time to start.
        command.env("GOMAXPROCS", "1");
        if Confinement::of(self.program) == Confinement::Shim {
            command.envs(
                std::env::vars_os()
                    .filter(|(name, _)| name.to_str().is_some_and(is_for_version_manager)),
            );
            command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        }
        command.env("GIT_TERMINAL_PROMPT", "0");
        if self.allows_remote {
            command.envs(NETWORK_SETTINGS.into_iter().filter_map(inherited));
        } else {
            command
                .env("HTTP_PROXY", DEAD_PROXY)
                .env("HTTPS_PROXY", DEAD_PROXY);
            command.env("GIT_ALLOW_PROTOCOL", "none");
        }
        command
    }

    /// The first paragraph of an error, on one line and without our scratch folder's name.
    fn gist_of(&self, errors: &str) -> String {
        let said = errors.replace(&format!("{}/", self.files().display()), "");
        let from_error = &said[said.find("Error").unwrap_or(0)..];
        let paragraph = from_error.split("\n\n").next().unwrap_or("");
        paragraph.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// Go's collector does not check every allocation, and crashes in its span queue where one is refused.
fn ran_out_of_memory(errors: &str) -> bool {
    [
        "out of memory",
        "cannot allocate memory",
        "runtime.(*spanQueue)",
    ]
    .iter()
    .any(|sign| errors.contains(sign))
}

fn is_for_version_manager(variable: &str) -> bool {
    let is_managers = ["ASDF_", "MISE_", "AQUA_", "PROTO_", "XDG_"]
        .iter()
        .any(|prefix| variable.starts_with(prefix));
    variable == "HOME" || is_managers && !variable.contains("TOKEN")
}

/// Only Linux tells.
fn resident_bytes(child: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let (_, figures) = status.split_once("VmRSS:")?;
    let kibibytes: u64 = figures.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes << 10)
}

/// Caps the program's memory and the size of what it writes.
#[cfg(target_os = "linux")]
fn limit_resources(child: &Child) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    for (resource, most) in [
        (Resource::Data, MOST_MEMORY),
        (Resource::Fsize, LARGEST_OUTPUT),
    ] {
        let limit = Rlimit {
            current: Some(most),
            maximum: Some(most),
        };
        // It fails where the program has already ended, or has a lower limit.
        let _ = prlimit(Some(Pid::from_child(child)), resource, limit);
    }
}

/// Other systems cannot set another process's limits.
#[cfg(not(target_os = "linux"))]
fn limit_resources(_: &Child) {}
