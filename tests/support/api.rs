//! The routes of GitHub's REST API that we call, with the limits that GitHub documents for them.

use serde_json::{Value, json};

use super::http::{Reply, Request};
use super::hub::{State, TOKEN};
use super::package::Version;

const LARGEST_TEXT: usize = 65_535;
const MOST_ANNOTATIONS: usize = 50;

use super::records;

impl State {
    pub(super) fn api(&mut self, request: &Request) -> Reply {
        if !request.header("authorization").ends_with(TOKEN) {
            return Reply::error(401, "Bad credentials");
        }
        let segments: Vec<&str> = request.path.split('/').skip(1).collect();
        match (request.method.as_str(), segments.as_slice()) {
            ("GET", ["user"]) => Reply::error(403, "Resource not accessible by integration"),
            ("GET", ["users", owner]) => {
                let kind = if self.users.contains(*owner) {
                    "User"
                } else {
                    "Organization"
                };
                Reply::json(200, &records::account(owner, kind))
            }
            ("GET", [kind, owner, "packages", "container", name, "versions"])
                if (*kind == "users") == self.users.contains(*owner) =>
            {
                self.versions(&format!("{owner}/{}", name.replace("%2F", "/")), request)
            }
            ("GET", ["repos", _, _, "commits", _, "check-runs"]) => {
                Reply::json(200, &json!({"check_runs": self.check_runs}))
            }
            ("GET", ["repos", owner, name, "compare", range]) => {
                let (branch, commit) = range.split_once("...").unwrap();
                self.compare(&format!("{owner}/{name} "), branch, commit)
            }
            ("GET", ["repos", _, _, "issues"]) => {
                let open = self.issues.iter().filter(|issue| issue["state"] == "open");
                Reply::json(200, &open.cloned().collect())
            }
            (_, ["repos", _, _, "check-runs", number @ ..]) => {
                access(&mut self.check_runs, number.first(), request)
            }
            (_, ["repos", _, _, "issues", number @ ..]) => {
                access(&mut self.issues, number.first(), request)
            }
            _ => Reply::error(404, "Not Found"),
        }
    }

    /// `base` is a branch or a commit. Each branch lists the commits that it holds, oldest first.
    fn compare(&self, repository: &str, base: &str, commit: &str) -> Reply {
        let lines = || {
            self.branches
                .iter()
                .filter(|(name, _)| name.starts_with(repository))
                .map(|(_, commits)| commits)
        };
        let up_to = |name: &str| {
            lines().find_map(|commits| {
                Some(&commits[..=commits.iter().position(|id| id.starts_with(name))?])
            })
        };
        let held = self
            .branches
            .get(&format!("{repository}{base}"))
            .map(Vec::as_slice)
            .or_else(|| up_to(base));
        match held {
            Some(held) if held.iter().any(|id| id.starts_with(commit)) => {
                Reply::json(200, &json!({"status": "behind"}))
            }
            Some(held) if up_to(commit).is_some_and(|other| other.starts_with(held)) => {
                Reply::json(200, &json!({"status": "ahead"}))
            }
            Some(_) if up_to(commit).is_some() => Reply::json(200, &json!({"status": "diverged"})),
            _ => Reply::error(404, "Not Found"),
        }
    }

    fn versions(&self, name: &str, request: &Request) -> Reply {
        let Some(package) = self.packages.get(name) else {
            return Reply::error(404, "Package not found.");
        };
        let is_shown =
            |version: &&Version| !version.tags.iter().any(|tag| self.lagging.contains(tag));
        let mut shown: Vec<&Version> = package.versions.iter().filter(is_shown).collect();
        if !self.lists_oldest_first {
            shown.reverse();
        }
        let (size, number) = (
            request.number("per_page").unwrap_or(30).min(100),
            request.number("page").unwrap_or(1),
        );
        let listed = |version: &&Version| records::version(version);
        let reply = Reply::json(
            200,
            &shown
                .iter()
                .skip((number - 1) * size)
                .take(size)
                .map(listed)
                .collect(),
        );
        let link = |page: usize| {
            format!(
                "<http://{}{}?per_page={size}&page={page}>",
                request.header("host"),
                request.path
            )
        };
        match shown.len().div_ceil(size) {
            last if number < last => reply.with(
                "link",
                format!(
                    r#"{}; rel="next", {}; rel="last""#,
                    link(number + 1),
                    link(last)
                ),
            ),
            _ => reply,
        }
    }
}

/// Creates, reads or updates a check run or an issue. Annotations add up under the record's `annotations`.
fn access(records: &mut Vec<Value>, number: Option<&&str>, request: &Request) -> Reply {
    let index = number.map_or(records.len(), |number| number.parse::<usize>().unwrap() - 1);
    if request.method == "GET" {
        return Reply::json(200, &records[index]);
    }
    let mut sent = request.json();
    let batch = sent
        .pointer_mut("/output/annotations")
        .map(Value::take)
        .unwrap_or(json!([]));
    let is_too_long = |text: &Value| text.as_str().is_some_and(|text| text.len() > LARGEST_TEXT);
    if batch.as_array().unwrap().len() > MOST_ANNOTATIONS
        || is_too_long(&sent["body"])
        || is_too_long(&sent["output"]["summary"])
    {
        return Reply::error(422, "Validation Failed");
    }
    if number.is_none() {
        records.push(if request.path.ends_with("issues") {
            records::issue(index + 1, "github-actions[bot]", "")
        } else {
            records::check_run(index + 1)
        });
    }
    let record = &mut records[index];
    record
        .as_object_mut()
        .unwrap()
        .append(sent.as_object_mut().unwrap());
    if let Some(annotations) = record["annotations"].as_array_mut() {
        annotations.extend_from_slice(batch.as_array().unwrap());
        record["output"]["annotations_count"] = annotations.len().into();
        record["output"]["annotations_url"] = record["url"].clone();
    }
    Reply::json(if number.is_none() { 201 } else { 200 }, record)
}
