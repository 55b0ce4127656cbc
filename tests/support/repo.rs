//! A scratch git repository, inside a scratch home folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{Hub, Invocation, manifests, program, read_project_file};

pub struct Repo {
    pub root: PathBuf,
    pub home: PathBuf,
    _folder: TempDir,
}

impl Repo {
    /// The files are committed on `main`, and `origin` is `acme/deploy`.
    pub fn new(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let repo = Self::without_git();
        repo.git("init --initial-branch=main");
        repo.git("remote add origin https://github.com/acme/deploy");
        repo.commit(files);
        repo
    }

    pub fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let repo = Self {
            root: home.join("deploy"),
            home,
            _folder: folder,
        };
        fs::create_dir(&repo.root).unwrap();
        fs::create_dir(repo.home.join("bin")).unwrap();
        repo.lend("git");
        repo
    }

    /// The incident's two Applications. Those of `settlement` get the filter, if there is one.
    pub fn incident(filter: Option<&str>) -> Self {
        let anomaly = read_project_file("tests/data/incident-anomaly.yaml");
        Self::new([
            ("apps/settlement.yaml", manifests::settlement(filter)),
            ("apps/anomaly.yaml", anomaly),
        ])
    }

    pub fn shop(filter: Option<&str>) -> Self {
        Self::new([("shop.yaml", manifests::shop(filter))])
    }

    /// Puts an installed program on the binary's PATH, which otherwise holds git alone.
    pub fn lend(&self, name: &str) {
        std::os::unix::fs::symlink(program(name), self.home.join("bin").join(name)).unwrap();
    }

    /// Puts a shell script on the binary's PATH.
    pub fn fake_program(&self, name: &str, script: &str) {
        // Written by a child, since a handle that another thread's fork inherits would make the file busy.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$2" && chmod +x "$2""#;
        let status = Command::new("sh")
            .args(["-c", write, "sh", script])
            .arg(self.home.join("bin").join(name))
            .status();
        assert!(status.unwrap().success());
    }

    /// It renders one Pod of `ghcr.io/acme/web`, whatever it is given.
    pub fn fake_kustomize(&self, tag: &str) {
        self.fake_program("kustomize", &format!("echo '{{kind: Pod, spec: {{containers: [{{image: \"ghcr.io/acme/web:{tag}\"}}]}}}}'"));
    }

    pub fn write_bytes(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn write(&self, path: &str, text: &str) {
        self.write_bytes(path, text.replace("AIU", manifests::PREFIX));
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn line_of(&self, path: &str, part: &str) -> u64 {
        self.read(path)
            .lines()
            .position(|line| line.contains(part))
            .unwrap() as u64
            + 1
    }

    /// Gives the commit's id, which is the same on every run.
    pub fn commit(
        &self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> String {
        files
            .into_iter()
            .for_each(|(path, text)| self.write(path.as_ref(), text.as_ref()));
        self.git("add --all");
        self.git("commit --allow-empty --message=change");
        self.git("rev-parse HEAD")
    }

    /// Gives the last commit another time and message.
    pub fn redate(&self, time: &str, message: &str) {
        let mut git = self.command(program("git"));
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "--amend",
            "--allow-empty",
        ]);
        git.args(["--date", time, "--message", message])
            .env("GIT_COMMITTER_DATE", time);
        assert!(git.output().unwrap().status.success());
    }

    /// A command that sees none of the caller's variables or settings.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.root)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", self.home.join("bin"));
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &self.home);
        command
    }

    pub fn git(&self, arguments: &str) -> String {
        let mut git = self.command(program("git"));
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [
                ("NAME", "test"),
                ("EMAIL", "test@example.com"),
                ("DATE", "2026-08-20T00:00:00Z"),
            ];
            git.envs(identity.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(
            output.status.success(),
            "git {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// A run that asks no registry.
    pub fn alone(&self, arguments: &str) -> Invocation<'_> {
        let is_local = [
            "--offline",
            "--snapshot",
            "--help",
            "explain",
            "completions",
        ];
        assert!(
            arguments.split(' ').any(|word| is_local.contains(&word)),
            "`{arguments}` could leave this machine"
        );
        Invocation::new(self, arguments)
    }

    /// A run with a valid token, in which `hub` stands in for GHCR and GitHub.
    pub fn against(&self, hub: &Hub, arguments: &str) -> Invocation<'_> {
        Invocation::new(self, arguments)
            .arg(format!("--registry=ghcr.io={}", hub.registry_url))
            .env("GITHUB_API_URL", &hub.api_url)
            .env("GITHUB_TOKEN", super::TOKEN)
    }
}
