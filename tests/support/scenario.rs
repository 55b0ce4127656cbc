//! Small whole repositories, written as TOML. `tests/data/scenarios/README.md` describes the fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::http::Reply;
use super::package::{self, Build};
use super::{Hub, Repo, Run, read_project_file};

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum FileChange {
    Text(String),
    /// Pairs of old and new text.
    Edits(Vec<String>),
    Delete(bool),
}

type FileChanges = BTreeMap<String, FileChange>;
type Files = BTreeMap<String, String>;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub name: String,
    /// Where the right answer comes from.
    why: String,
    from: Option<String>,
    /// It takes the history and the branches of `from` too.
    inherits: bool,
    /// It needs helm and kustomize.
    pub renders: bool,
    files: FileChanges,
    change: Option<FileChanges>,
    packages: BTreeMap<String, Vec<Build>>,
    first: Vec<String>,
    args: Option<String>,
    stdin: String,
    history: Vec<Commit>,
    /// `owner/repository branch` to the commits that it holds.
    branches: BTreeMap<String, Vec<String>>,
    /// Programs that die at once.
    crashing: Vec<String>,
    /// It runs in a clone of depth 1.
    shallow: bool,
    /// The token may not list package versions.
    without_versions: bool,
    /// Tags whose indexes have lost their children.
    gutted: Vec<String>,
    /// Leaves out `--at`.
    now: bool,

    pub exit: Option<i32>,
    pub raises: Option<Vec<String>>,
    pub includes: Vec<String>,
    pub quiet: Vec<String>,
    pub is_calm: bool,
    pub near_miss: Option<String>,
    pub images: Option<Vec<String>>,
    pub picks: BTreeMap<String, String>,
    pub fields: BTreeMap<String, Value>,
    pub unresolved: Vec<String>,
    pub shows: Vec<String>,
    pub never_shows: Vec<String>,
    pub at: Option<String>,
    pub says: Vec<String>,
    pub never_says: Vec<String>,

    #[serde(skip)]
    starting_files: Files,
}

#[derive(Clone, Deserialize)]
struct Commit {
    at: String,
    message: String,
    files: FileChanges,
}

fn apply(files: &mut Files, changes: &FileChanges) {
    for (path, change) in changes {
        match change {
            FileChange::Text(text) => drop(files.insert(path.clone(), text.clone())),
            FileChange::Delete(_) => drop(files.remove(path)),
            FileChange::Edits(edits) => {
                let text = files.get_mut(path).unwrap_or_else(|| panic!("no {path}"));
                for pair in edits.chunks(2) {
                    assert!(text.contains(&pair[0]), "{path} lacks {:?}", pair[0]);
                    *text = text.replace(&pair[0], &pair[1]);
                }
            }
        }
    }
}

fn parse(file: &str) -> Vec<Scenario> {
    let text = read_project_file(&format!("tests/data/scenarios/{file}.toml"));
    let mut tables: BTreeMap<String, Vec<Scenario>> = toml::from_str(&text).unwrap();
    tables.remove("case").unwrap()
}

impl Scenario {
    /// A repository with the files of one case of `starts.toml`.
    pub fn start(name: &str) -> Repo {
        let starts = Self::resolved(parse("starts"));
        Repo::new(
            &starts
                .iter()
                .find(|case| case.name == name)
                .unwrap()
                .starting_files,
        )
    }

    /// The cases of one file, each with what it inherits.
    pub fn load(file: &str) -> Vec<Self> {
        let mut cases = parse("starts");
        let start_count = cases.len();
        cases.extend(parse(file));
        Self::resolved(cases).split_off(start_count)
    }

    fn resolved(mut cases: Vec<Self>) -> Vec<Self> {
        let mut earlier: BTreeMap<String, Self> = BTreeMap::new();
        for case in &mut cases {
            if let Some(name) = &case.from {
                let parent = earlier
                    .get(name)
                    .unwrap_or_else(|| panic!("no case {name}"));
                case.starting_files = parent.starting_files.clone();
                if case.inherits {
                    case.history.clone_from(&parent.history);
                    case.branches.clone_from(&parent.branches);
                }

                for (name, builds) in &parent.packages {
                    case.packages.entry(name.clone()).or_insert(builds.clone());
                }
            }
            apply(&mut case.starting_files, &case.files);
            earlier.insert(case.name.clone(), case.clone());
        }
        cases
    }

    /// With the JSON answer, and the default output where the case asks about that.
    pub fn perform(&self) -> (Repo, Run, String) {
        let mut files = self.starting_files.clone();
        let repo = Repo::new(&files);
        repo.redate("2026-08-01T00:00:00Z", "start");
        for later in &self.history {
            commit(&repo, &mut files, &later.files);
            repo.redate(&later.at, &later.message);
        }
        for program in ["helm", "kustomize"] {
            if self.crashing.iter().any(|name| name == program) {
                repo.fake_program(program, "kill -9 $$");
            } else if self.renders {
                repo.lend(program);
            }
        }
        let base = if self.change.is_some() {
            " --base main"
        } else {
            ""
        };
        let arguments = self.args.as_deref().unwrap_or("check").to_owned() + base;
        if let Some(change) = &self.change {
            repo.git("checkout -b change");
            commit(&repo, &mut files, change);
            if self.shallow {
                std::fs::write(
                    repo.root.join(".git/shallow"),
                    repo.git("rev-parse HEAD") + "\n",
                )
                .unwrap();
                repo.git("branch --delete --force main");
            }
        }

        let pushes =
            |(name, builds): (&String, &Vec<Build>)| (name.clone(), package::pushes(builds));
        let hub = Hub::new(self.packages.iter().map(pushes));
        hub.state().branches.clone_from(&self.branches);
        hub.state().gutted.extend(self.gutted.iter().cloned());
        if self.without_versions {
            hub.refuse(
                "/versions",
                Reply::error(403, "Resource not accessible by integration"),
            );
        }
        let time = if self.now { "" } else { "--at 2026-08-21" };
        let invoke = |arguments: &str| {
            let is_local = arguments.contains("--offline") || arguments.contains("--snapshot");
            if is_local {
                repo.alone(arguments)
            } else if self.packages.is_empty() {
                repo.alone(&format!("{arguments} --offline"))
            } else {
                repo.against(&hub, &format!("{arguments} {time}"))
            }
        };
        for command in &self.first {
            let run = invoke(command).run();
            assert_eq!(run.code, 0, "{command}: {}", run.shown());
        }
        let invocation = invoke(&arguments).stdin(&self.stdin);
        let run = if self.exit == Some(2) {
            invocation.run()
        } else {
            invocation.json()
        };
        let wants_text = !self.shows.is_empty() || !self.never_shows.is_empty();
        let text = wants_text.then(|| {
            invoke(&arguments)
                .stdin(&self.stdin)
                .run()
                .stdout
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        });
        (repo, run, text.unwrap_or_default())
    }
}

fn commit(repo: &Repo, files: &mut Files, changes: &FileChanges) {
    apply(files, changes);
    for path in changes.keys().filter(|path| !files.contains_key(*path)) {
        std::fs::remove_file(repo.root.join(path)).unwrap();
    }
    repo.commit(&*files);
}
