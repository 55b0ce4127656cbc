//! The `git` program, for file lists, remotes and other revisions. It never touches the working tree.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::text::paths;

#[derive(Clone, Debug)]
pub struct Git {
    pub root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("could not run git: {0}")]
    CouldNotRun(#[from] std::io::Error),
    #[error("git said: {0}")]
    Failed(String),
}

impl Git {
    /// The repository that holds `path`.
    pub fn around(path: &Path) -> Option<Self> {
        let root = path
            .ancestors()
            .find(|folder| folder.join(".git").exists())?;
        Some(Self {
            root: root.to_owned(),
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        // In a container the checkout belongs to another user.
        command
            .arg("-c")
            .arg(format!("safe.directory={}", self.root.display()));
        command
            .args(["-c", "core.fsmonitor=false"])
            .env("GIT_TERMINAL_PROMPT", "0");
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        let output = output_of(self.command().args(arguments))?;
        Ok(paths::from_bytes(&output))
    }

    fn line(&self, arguments: &[&str]) -> Option<String> {
        let line = self.run(arguments).ok()?.trim().to_owned();
        (!line.is_empty()).then_some(line)
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        self.line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ])
    }

    /// Read from the commit itself, since a shallow clone hides its parents from `rev-parse`.
    pub fn parents(&self, commit: &str) -> Vec<String> {
        let object = self
            .run(&["cat-file", "commit", commit])
            .unwrap_or_default();
        let header = object.lines().take_while(|line| !line.is_empty());
        header
            .filter_map(|line| line.strip_prefix("parent "))
            .map(str::to_owned)
            .collect()
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Option<String> {
        self.line(&["merge-base", a, b])
    }

    pub fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let object = format!("{commit}:{path}");
        output_of(self.command().args(["cat-file", "blob", &object])).ok()
    }

    pub fn is_sparse(&self) -> bool {
        self.line(&["config", "--bool", "core.sparseCheckout"])
            .as_deref()
            == Some("true")
    }

    /// The commit's files that a partial clone has not downloaded.
    pub fn missing_objects(&self, commit: &str) -> Vec<String> {
        if self
            .line(&["config", "--get-regexp", r"^remote\..*\.promisor$"])
            .is_none()
        {
            return Vec::new();
        }
        let listing = self
            .run(&[
                "rev-list",
                "--objects",
                "--no-walk",
                "--missing=print",
                commit,
            ])
            .unwrap_or_default();
        listing
            .lines()
            .filter_map(|line| line.strip_prefix('?'))
            .map(str::to_owned)
            .collect()
    }

    pub fn is_shallow(&self) -> bool {
        self.line(&["rev-parse", "--is-shallow-repository"])
            .as_deref()
            == Some("true")
    }

    /// Runs a command that speaks to `origin`. `setting` is one piece of configuration, passed so that it
    /// never shows among the process's arguments.
    pub fn with_origin(
        &self,
        arguments: &[&str],
        names: &[&str],
        setting: Option<(&str, &str)>,
    ) -> Result<String, GitError> {
        let mut command = self.command();
        command.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=30"]);
        command
            .args(arguments)
            .args(["--end-of-options", "origin"])
            .args(names);
        if let Some((key, value)) = setting {
            command.env("GIT_CONFIG_COUNT", "1");
            command.env("GIT_CONFIG_KEY_0", key);
            command.env("GIT_CONFIG_VALUE_0", value);
        }
        Ok(paths::from_bytes(&output_of(&mut command)?))
    }

    pub fn remote_urls(&self) -> Vec<String> {
        let listed = self
            .run(&["config", "--get-regexp", r"^remote\..*\.url$"])
            .unwrap_or_default();
        let settings = listed.lines().filter_map(|line| line.split_once(' '));
        settings.map(|(_, url)| url.to_owned()).collect()
    }

    /// The checked-out branch and the remote's default one.
    pub fn branches(&self) -> Vec<String> {
        let branch_of = |name: &str| {
            let branch = self.line(&["symbolic-ref", "--short", name])?;
            Some(branch.trim_start_matches("origin/").to_owned())
        };
        ["HEAD", "refs/remotes/origin/HEAD"]
            .into_iter()
            .filter_map(branch_of)
            .collect()
    }

    pub(super) fn blobs(&self) -> Result<Blobs, GitError> {
        Ok(Blobs::start(self.command())?)
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>, GitError> {
    let output = command.output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(GitError::Failed(
            said.lines().next().unwrap_or("nothing").to_owned(),
        ));
    }
    Ok(output.stdout)
}

/// One `git cat-file --batch` process that hands out file contents.
#[derive(Debug)]
pub struct Blobs {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn start(mut git: Command) -> io::Result<Self> {
        git.args(["cat-file", "--batch"]);
        git.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = git.spawn()?;
        let replies = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, replies })
    }

    /// At most the first `limit` bytes.
    pub fn read(&mut self, id: &str, limit: u64) -> io::Result<Vec<u8>> {
        let missing = || io::Error::other("git does not have its content");
        let requests = self.child.stdin.as_mut().ok_or_else(missing)?;
        requests.write_all(format!("{id}\n").as_bytes())?;

        // The reply is `ID TYPE SIZE`, the content and a line break.
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = header
            .split_whitespace()
            .nth(2)
            .and_then(|size| size.parse().ok());
        let size: u64 = size.ok_or_else(missing)?;
        let mut bytes = Vec::new();
        (&mut self.replies)
            .take(size.min(limit))
            .read_to_end(&mut bytes)?;
        let unwanted = size.saturating_sub(limit) + 1;
        io::copy(&mut (&mut self.replies).take(unwanted), &mut io::sink())?;
        Ok(bytes)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes git's input first, which ends it.
        let _ = self.child.wait();
    }
}
