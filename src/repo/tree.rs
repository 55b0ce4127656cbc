//! The files of a working directory or of a git revision. Nothing is read from outside it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::content::Content;
use super::git::{Git, GitError};
use super::objects::Objects;
use crate::model::{FileFailure, Unreadable};
use crate::text::yaml::Node;
use crate::text::{Location, encoding, paths};

const LARGEST_FILE: u64 = 32 << 20;
const NEVER_DEPLOYED: [&str; 3] = [".git", "node_modules", ".terraform"];

/// A clone is cheap, and can be given other substitutes.
#[derive(Debug, Clone)]
pub struct Tree {
    pub root: PathBuf,
    /// What a scan looks at: in a checkout, all that git does not ignore.
    listed: Arc<BTreeSet<String>>,
    /// Every file of a commit, or those that a sparse checkout leaves out.
    objects: Arc<Objects>,
    /// `None` for the working directory.
    commit: Option<String>,
    /// Contents that stand in for files: standard input, or edits that are being tried.
    substitutes: Arc<BTreeMap<String, Content>>,
    read: Arc<Mutex<HashMap<String, Content>>>,
}

/// Equal for trees that show one state of one repository, substitutes apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TreeId(usize);

fn is_deployable(path: &str) -> bool {
    !path.is_empty()
        && !path
            .split('/')
            .any(|part| NEVER_DEPLOYED.contains(&part) || part == "..")
}

fn failure(error: io::Error) -> FileFailure {
    FileFailure::Io(error.to_string())
}

impl Tree {
    /// `named` are the paths asked for, which are read even if git ignores them.
    pub fn working(root: &Path, git: Option<&Git>, named: &[String]) -> Self {
        let left_out = git
            .filter(|git| git.is_sparse())
            .and_then(|git| Objects::left_out(git).ok());
        let mut tree = Self {
            root: root.to_owned(),
            listed: Arc::default(),
            objects: Arc::new(left_out.unwrap_or_default()),
            commit: None,
            substitutes: Arc::default(),
            read: Arc::default(),
        };
        let list_files = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        tree.listed = Arc::new(match git.map(|git| git.run(&list_files)) {
            Some(Ok(listing)) => listing
                .split('\0')
                .filter(|path| is_deployable(path))
                .map(str::to_owned)
                .collect(),
            Some(Err(_)) => tree.files_under("").into_iter().collect(),
            None => BTreeSet::new(),
        });
        let is_unlisted =
            |path: &&String| !tree.is_listed(path) && tree.listed_under(path).next().is_none();
        let mut unlisted = tree.submodules();
        unlisted.extend(named.iter().filter(is_unlisted).cloned());
        let files: Vec<String> = unlisted
            .iter()
            .flat_map(|path| tree.files_under(path))
            .collect();
        Arc::make_mut(&mut tree.listed).extend(files);
        tree
    }

    pub fn at(git: &Git, commit: &str) -> Result<Self, GitError> {
        let objects = Objects::of_commit(git, commit)?;
        Ok(Self {
            root: git.root.clone(),
            listed: Arc::new(
                objects
                    .paths()
                    .filter(|path| is_deployable(path))
                    .cloned()
                    .collect(),
            ),
            objects: Arc::new(objects),
            commit: Some(commit.to_owned()),
            substitutes: Arc::default(),
            read: Arc::default(),
        })
    }

    pub fn of_files(files: BTreeMap<String, Vec<u8>>) -> Self {
        Self {
            root: PathBuf::new(),
            listed: Arc::new(files.keys().cloned().collect()),
            objects: Arc::default(),
            commit: Some(String::new()),
            substitutes: Arc::new(
                files
                    .into_iter()
                    .map(|(path, bytes)| (path, bytes.into()))
                    .collect(),
            ),
            read: Arc::default(),
        }
    }

    pub fn id(&self) -> TreeId {
        TreeId(Arc::as_ptr(&self.listed).addr())
    }

    pub fn substitutes(&self) -> &BTreeMap<String, Content> {
        &self.substitutes
    }

    pub fn substitutes_mut(&mut self) -> &mut BTreeMap<String, Content> {
        Arc::make_mut(&mut self.substitutes)
    }

    /// Undoes [`paths::from_bytes`], unless the name really is spelt so.
    pub fn on_disk(&self, path: &str) -> PathBuf {
        let literal = self.root.join(path);
        if !path.contains('%') || literal.symlink_metadata().is_ok() {
            return literal;
        }
        self.root
            .join(OsString::from_vec(percent_decode_str(path).collect()))
    }

    fn submodules(&self) -> Vec<String> {
        let declared = self.text(".gitmodules").unwrap_or_default();
        let settings = declared.lines().filter_map(|line| line.split_once('='));
        settings
            .filter(|(key, _)| key.trim() == "path")
            .filter_map(|(_, path)| paths::join("", path.trim()))
            .collect()
    }

    /// The submodules whose files are not here.
    pub fn absent_submodules(&self) -> Vec<String> {
        let mut folders = self.submodules();
        folders.retain(|folder| self.listed_under(folder).next().is_none());
        folders
    }

    /// The commit of the submodule that holds the path.
    pub fn submodule_commit(&self, path: &str) -> Option<String> {
        let folder = self
            .submodules()
            .into_iter()
            .find(|folder| paths::is_within(path, folder) || path.contains(folder.as_str()))?;
        // With no commit before the colon, git reads the index.
        let name = format!("{}:{folder}", self.commit.as_deref().unwrap_or(""));
        Git {
            root: self.root.clone(),
        }
        .run(&["rev-parse", "--verify", "--quiet", &name])
        .ok()
    }

    pub fn listed(&self) -> impl Iterator<Item = &str> {
        self.listed.iter().map(String::as_str)
    }

    pub fn listed_under(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let prefix = paths::child(folder, "");
        let from_prefix = self.listed.range(prefix.clone()..).map(String::as_str);
        from_prefix.take_while(move |path| path.starts_with(&prefix))
    }

    pub fn is_listed(&self, path: &str) -> bool {
        self.listed.contains(path)
    }

    /// Every file at or below `path`, ignored ones included, by its path through `path`.
    pub fn files_under(&self, path: &str) -> Vec<String> {
        let Ok(real) = self.resolve(path) else {
            return Vec::new();
        };
        let in_objects = self
            .listed_under(&real)
            .chain([real.as_str()])
            .filter(|file| self.objects.contains(file));
        let substituted = self
            .substitutes
            .keys()
            .filter(|file| paths::is_within(file, &real));
        let mut files: BTreeSet<String> = in_objects
            .map(str::to_owned)
            .chain(substituted.cloned())
            .collect();
        if self.commit.is_none() {
            let is_wanted = |item: &walkdir::DirEntry| {
                item.depth() == 0 || !NEVER_DEPLOYED.iter().any(|name| item.file_name() == *name)
            };
            let items = WalkDir::new(self.on_disk(&real))
                .into_iter()
                .filter_entry(is_wanted);
            let on_disk = items.flatten().filter(|item| !item.file_type().is_dir());
            files.extend(on_disk.filter_map(|file| relative(&self.root, file.path())));
        }
        let through_path = |file: &String| match paths::below(file, &real) {
            "" => path.to_owned(),
            below => paths::child(path, below),
        };
        files.iter().map(through_path).collect()
    }

    /// The path without links.
    pub fn resolve(&self, path: &str) -> Result<String, FileFailure> {
        if self.commit.is_some() || self.objects.contains(path) || self.objects.has_folder(path) {
            return self.objects.resolve(path);
        }
        let real = match self.on_disk(path).canonicalize() {
            Ok(real) => real,
            Err(_) if self.substitutes.contains_key(path) => return Ok(path.to_owned()),
            Err(error) => {
                return Err(match error.kind() {
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => FileFailure::Missing,
                    _ => failure(error),
                });
            }
        };
        let inside = relative(&self.root, &real).filter(|real| !paths::is_within(real, ".git"));
        inside.ok_or(FileFailure::Outside)
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.resolve(path).is_ok_and(|real| {
            let is_on_disk = || self.commit.is_none() && self.on_disk(&real).is_file();
            self.objects.contains(&real) || self.substitutes.contains_key(&real) || is_on_disk()
        })
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let Ok(real) = self.resolve(path) else {
            return false;
        };
        let has_files = self.listed_under(&real).next().is_some();
        has_files || self.commit.is_none() && self.on_disk(&real).is_dir()
    }

    pub fn content(&self, path: &str) -> Result<Content, FileFailure> {
        if let Some(content) = self.substitutes.get(path) {
            return Ok(content.clone());
        }
        let real = self.resolve(path)?;
        let known = self
            .substitutes
            .get(&real)
            .cloned()
            .or_else(|| self.already_read().get(path).cloned());
        match known {
            Some(content) => Ok(content),
            None => self.keep(path, self.read_start(&real)?),
        }
    }

    /// Takes what [`Self::read_start`] gave for the file's content, so that it is read and parsed once.
    pub fn keep(&self, path: &str, bytes: Vec<u8>) -> Result<Content, FileFailure> {
        if let Some(content) = self.substitutes.get(path) {
            return Ok(content.clone());
        }
        Self::check_size(&bytes)?;
        Ok(self
            .already_read()
            .entry(path.to_owned())
            .or_insert_with(|| bytes.into())
            .clone())
    }

    fn already_read(&self) -> MutexGuard<'_, HashMap<String, Content>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn text(&self, path: &str) -> Result<String, FileFailure> {
        self.content(path).map(|content| content.text())
    }

    /// The content of a file that must be there.
    pub fn required(&self, path: &str) -> Result<Content, Unreadable> {
        self.content(path)
            .map_err(|cause| Unreadable::new(cause, &Location::line_of(path, 1)))
    }

    /// The documents of a YAML file. One that does not exist has none.
    pub fn documents(&self, path: &str) -> Result<Vec<Node>, Unreadable> {
        let content = match self.required(path) {
            Err(Unreadable {
                value: FileFailure::Missing,
                ..
            }) => return Ok(Vec::new()),
            content => content?,
        };
        let parsed = content.yaml(path);
        match parsed.errors.first() {
            Some(error) => Err(Unreadable::new(
                FileFailure::Syntax(error.fault.clone()),
                &error.at,
            )),
            None => Ok(parsed.documents.clone()),
        }
    }

    pub fn document(&self, path: &str) -> Result<Option<Node>, Unreadable> {
        Ok(self.documents(path)?.into_iter().next())
    }

    /// Up to one byte past the size limit, of a path that has been resolved.
    pub fn read_start(&self, real: &str) -> Result<Vec<u8>, FileFailure> {
        if let Some(content) = self.substitutes.get(real) {
            return Ok(content.bytes().to_vec());
        }
        if self.commit.is_some() || self.objects.contains(real) {
            return self.objects.read(real, LARGEST_FILE + 1);
        }
        let path = self.on_disk(real);
        let metadata = path.metadata().map_err(failure)?;
        // Opening a pipe or a device would hang.
        if !metadata.is_file() {
            return Err(FileFailure::Missing);
        }
        let expected = usize::try_from(metadata.len().min(LARGEST_FILE) + 1).unwrap_or(0);
        let mut bytes = Vec::with_capacity(expected);
        let file = std::fs::File::open(path).map_err(failure)?;
        file.take(LARGEST_FILE + 1)
            .read_to_end(&mut bytes)
            .map_err(failure)?;
        Ok(bytes)
    }

    pub fn check_size(bytes: &[u8]) -> Result<(), FileFailure> {
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(FileFailure::TooLarge {
                limit_mib: LARGEST_FILE >> 20,
            });
        }
        Ok(())
    }
}

/// A file that the command line names outside the repository.
pub fn read_outside(path: &Path) -> Result<String, FileFailure> {
    std::fs::read(path)
        .map(|bytes| encoding::text(&bytes))
        .map_err(failure)
}

/// `path` as a repository path, if it lies within `root`.
pub fn relative(root: &Path, path: &Path) -> Option<String> {
    Some(paths::from_bytes(
        path.strip_prefix(root).ok()?.as_os_str().as_bytes(),
    ))
}
