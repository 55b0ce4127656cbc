//! Copies a chart into a sandbox, in a form that needs no download.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use super::super::job::Job;
use super::chart::{CHART_FILE, Chart};
use crate::model::RenderFailure;
use crate::render::options::is_override_file;
use crate::repo::{Content, Tree};
use crate::text::wording::pattern;
use crate::text::yaml::{Node, Parsed};
use crate::text::{Partial, paths};

static HELPER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b(include|template|define)\s+"([\w./-]+)""#));

const DEEPEST_ARCHIVE: usize = 4;
const READ_BY_HELM: [&str; 8] = [
    CHART_FILE,
    "templates",
    "charts",
    "crds",
    "values.yaml",
    "values.schema.json",
    "requirements.yaml",
    ".helmignore",
];

/// How much of a chart to render.
#[derive(Clone, Copy)]
pub enum Extent<'a> {
    Whole,
    /// Just the helpers, and the templates whose path passes this test.
    Only(&'a dyn Fn(&str) -> bool),
}

impl Extent<'_> {
    fn leaves_out(self, file: &str, below_chart: &str) -> bool {
        let is_helper = paths::name(below_chart).starts_with('_');
        let is_template = below_chart.split('/').any(|folder| folder == "templates") && !is_helper;
        matches!(self, Self::Only(is_wanted) if is_template && !is_wanted(file))
    }
}

/// The files that Helm reads of a chart and of those that it links.
pub fn chart_files(tree: &Tree, chart: &Chart) -> Vec<String> {
    let mut files = tree.files_under(&chart.folder);
    // Other environments' values often lie in the chart, and must not make its renders differ.
    let reads_files = |file: &String| {
        file.contains("templates/") && tree.text(file).is_ok_and(|text| text.contains("Files"))
    };
    let needs_every_file = files.iter().any(reads_files);
    files.retain(|file| {
        let below = paths::below(file, &chart.folder);
        let is_read =
            needs_every_file || READ_BY_HELM.contains(&below.split('/').next().unwrap_or(""));
        // Argo CD's override files are applied as options.
        is_read && below != "Chart.lock" && !is_override_file(below)
    });
    // What is listed may be a link to a folder.
    let through_links = |file: String| {
        if tree.is_file(&file) {
            vec![file]
        } else {
            tree.files_under(&file)
        }
    };
    let linked = chart
        .linked
        .iter()
        .flat_map(|(_, linked)| chart_files(tree, linked));
    files
        .into_iter()
        .flat_map(through_links)
        .chain(linked)
        .collect()
}

pub struct Staging<'a> {
    pub tree: &'a Tree,
    /// From [`chart_files`].
    pub files: &'a [String],
    pub extent: Extent<'a>,
    pub allows_remote: bool,
    /// Whether values are held to the schemas that need nothing from outside.
    pub keeps_schemas: bool,
}

impl Staging<'_> {
    pub fn add_chart(
        &self,
        chart: &Chart,
        target: &str,
        job: &mut Job,
    ) -> Result<(), RenderFailure> {
        for file in self
            .files
            .iter()
            .filter(|file| paths::is_within(file, &chart.folder))
        {
            let below = paths::below(file, &chart.folder);
            if !self.extent.leaves_out(file, below) {
                self.add_file(
                    &format!("{target}/{below}"),
                    self.tree.required(file)?,
                    0,
                    job,
                );
            }
        }
        job.put(
            &format!("{target}/{CHART_FILE}"),
            self.metadata(chart).to_string(),
        );
        for (name, linked) in &chart.linked {
            self.add_chart(linked, &format!("{target}/charts/{name}"), job)?;
        }
        Ok(())
    }

    /// An archive that holds a schema to leave out is unpacked. `depth` counts the archives around the file.
    fn add_file(&self, target: &str, content: Content, depth: usize, job: &mut Job) {
        if !self.holds_unwanted_schema(target, &content, depth) {
            let is_text = paths::is_yaml(target) || target.ends_with(".tpl");
            job.put(target, if is_text { content.as_utf8() } else { content });
        } else if let Some(folder) = target
            .strip_suffix(".tgz")
            .filter(|_| depth < DEEPEST_ARCHIVE)
        {
            for (path, member) in content.members() {
                let below_chart = path
                    .split_once('/')
                    .map_or(path.as_str(), |(_, below)| below);
                self.add_file(
                    &format!("{folder}/{below_chart}"),
                    member.clone(),
                    depth + 1,
                    job,
                );
            }
        }
    }

    fn holds_unwanted_schema(&self, path: &str, content: &Content, depth: usize) -> bool {
        if path.ends_with(".tgz") {
            let members = content.members();
            // Helm may read an archive that we cannot, and what it finds there is not confined.
            let is_opaque = depth >= DEEPEST_ARCHIVE || members.is_empty() && !self.keeps_schemas;
            return is_opaque
                || members
                    .iter()
                    .any(|(path, member)| self.holds_unwanted_schema(path, member, depth + 1));
        }
        path.ends_with("values.schema.json")
            && (!self.keeps_schemas || refers_outside(content.yaml(path)))
    }

    /// Dependencies that are here lose their address. The others are struck out, unless they are to be
    /// downloaded.
    fn metadata(&self, chart: &Chart) -> Json {
        let mut metadata = chart.metadata.to_json();
        let Some(Json::Array(dependencies)) = metadata.get_mut("dependencies") else {
            return metadata;
        };
        let absent: Vec<Json> = chart.absent.iter().map(Node::to_json).collect();
        dependencies.retain_mut(|dependency| {
            if absent.contains(dependency) {
                let address = dependency["repository"].as_str().unwrap_or("");
                return self.allows_remote && !address.starts_with("file:");
            }
            if let Json::Object(fields) = dependency {
                fields.remove("repository");
            }
            true
        });
        metadata
    }
}

/// A schema may refer to URLs, which Helm would fetch, or to files on this machine. Confined, it
/// would then fail where Argo CD succeeds.
fn refers_outside(schema: &Parsed) -> bool {
    let mut fields = schema.documents.iter().flat_map(Node::all_fields);
    fields.any(|field| match (field.key.as_str(), field.value.text()) {
        ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => !target.starts_with('#'),
        ("$schema", Some(dialect)) => !dialect.contains("://json-schema.org/"),
        _ => false,
    })
}

/// Definitions for the helpers that only an absent dependency can have. Labels are left out, and
/// the rest give unknown text.
pub fn absent_helpers(tree: &Tree, chart: &Chart) -> String {
    let mut used = BTreeSet::new();
    let mut defined = BTreeSet::new();
    for file in tree.files_under(&chart.folder) {
        if chart.absent.is_empty() || !file.contains("templates/") {
            continue;
        }
        for helper in HELPER.captures_iter(&tree.text(&file).unwrap_or_default()) {
            let names = if &helper[1] == "define" {
                &mut defined
            } else {
                &mut used
            };
            names.insert(helper[2].to_owned());
        }
    }
    let definition = |name: &String| {
        let body = if name.to_lowercase().contains("labels") {
            Partial::default()
        } else {
            Partial::unknown(name)
        };
        format!(r#"{{{{ define "{name}" }}}}{body}{{{{ end }}}}"#)
    };
    used.difference(&defined).map(definition).collect()
}
