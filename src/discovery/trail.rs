//! Where git keeps one image's tag, and how to read it from any version of that file.

use super::revision::Revision;
use crate::config::plain_address;
use crate::model::{Current, Deployed, FileFormat, Subscription};
use crate::render::layers::Layer;
use crate::repo::{Git, Tree};
use crate::text::encoding;
use crate::text::yaml::{self, Node};
use crate::updater::current::{self, Tracked};

pub struct Trail<'a> {
    pub git: &'a Git,
    pub file: String,
    /// The repository's address for a browser.
    pub address: Option<String>,
    tree: &'a Tree,
    reader: Reader<'a>,
}

enum Reader<'a> {
    /// As the controller writes it.
    Written(Tracked<'a>, FileFormat),
    /// From the value that these steps lead to, which is where today's file has it.
    Pinned(Vec<Step>),
}

/// An item of a list, or a document, goes by its name where it has one, since others come and go.
enum Step {
    Key(String),
    Named(String),
    Position(usize),
}

impl<'a> Trail<'a> {
    /// `None` unless the controller writes to a repository whose checkout is at hand.
    pub fn of_subscription(revision: &'a Revision, subscription: &'a Subscription) -> Option<Self> {
        let to = subscription.destination.as_ref()?;
        let is_here =
            revision.identity.is_url(&to.url) && revision.identity.is_revision(&to.branch);
        let here = || {
            Some((
                revision.checkouts.git().filter(|_| is_here)?,
                &revision.tree,
            ))
        };
        let (git, tree) = revision
            .checkouts
            .git_of(&to.url, &to.branch)
            .or_else(here)?;
        Some(Self {
            git,
            tree,
            file: to.file.clone(),
            address: web_address(&to.url),
            reader: Reader::Written(subscription.into(), to.format),
        })
    }

    /// `None` unless a value in this repository spells out the build.
    pub fn of_pinned(revision: &'a Revision, deployed: &Deployed) -> Option<Self> {
        let (current, git) = (&deployed.current, revision.checkouts.git()?);
        let documents = Node::list(revision.tree.documents(&current.at.file).ok()?, &current.at);
        let sets_it = |node: &&Node| {
            current::from_value(node).is_some_and(|set| {
                set.tag.is_some() && set.tag == current.tag
                    || set.digest.is_some() && set.digest == current.digest
            })
        };
        let value = documents
            .descendants()
            .filter(sets_it)
            .min_by_key(|node| node.at.line.abs_diff(current.at.line))?;
        let mut urls = deployed
            .application
            .sources
            .iter()
            .map(|source| source.url());
        Some(Self {
            git,
            tree: &revision.tree,
            file: current.at.file.to_string(),
            address: urls
                .find(|url| revision.identity.is_url(url))
                .and_then(web_address),
            reader: Reader::Pinned(steps_to(value, &documents)?),
        })
    }

    pub fn tag_in(&self, bytes: &[u8]) -> Option<Current> {
        let documents = yaml::parse(&self.file, &encoding::text(bytes)).documents;
        match &self.reader {
            Reader::Written(tracked, format) => {
                tracked.in_layers(&Layer::of_file(*format, documents.first()?))
            }
            Reader::Pinned(steps) => {
                let all = Node::list(documents, &crate::text::Location::default());
                current::from_value(steps.iter().try_fold(&all, |node, step| step.take(node))?)
            }
        }
    }

    pub fn tag_today(&self) -> Option<Current> {
        self.tag_in(self.tree.content(&self.file).ok()?.bytes())
    }
}

impl Step {
    fn take<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        match self {
            Self::Key(key) => Some(&node.field_named(key)?.value),
            Self::Named(name) => node
                .items()
                .iter()
                .find(|item| name_of(item).as_ref() == Some(name)),
            Self::Position(position) => node.items().get(*position),
        }
    }
}

fn name_of(item: &Node) -> Option<String> {
    let name = item.text_at("name").or(item.text_at("metadata.name"))?;
    Some(format!("{} {name}", item.text_at("kind").unwrap_or("")))
}

fn steps_to(value: &Node, from: &Node) -> Option<Vec<Step>> {
    if std::ptr::eq(value, from) {
        return Some(Vec::new());
    }
    let by_key = from
        .fields()
        .iter()
        .map(|field| (Step::Key(field.key.to_string()), &field.value));
    let in_list = from.items().iter().enumerate().map(|(position, item)| {
        (
            name_of(item).map_or(Step::Position(position), Step::Named),
            item,
        )
    });
    by_key.chain(in_list).find_map(|(step, child)| {
        let mut steps = steps_to(value, child)?;
        steps.insert(0, step);
        Some(steps)
    })
}

/// It has nothing that could end a link in Markdown or HTML.
fn web_address(url: &str) -> Option<String> {
    let address = plain_address(url)?;
    let path = address.strip_prefix("https://")?.trim_end_matches(".git");
    path.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        .then(|| format!("https://{path}"))
}
