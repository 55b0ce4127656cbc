//! The controller's own configuration: its `registries.conf`, its flags and its commit message.

use crate::go::glob::Glob;
use crate::go::template::{self, Fault};
use crate::model::{Application, ConfigFault, Image, Release};
use crate::text::wording::{SLIP, nearest};
use crate::text::yaml::Node;
use crate::text::{Located, Partial, wording};

const REGISTRY_FIELDS: [&str; 11] = [
    "name",
    "api_url",
    "ping",
    "prefix",
    "default",
    "defaultns",
    "tagsortmode",
    "limit",
    "credentials",
    "credsexpire",
    "insecure",
];
const SORTED_BY_REGISTRY: [&str; 2] = ["latest-first", "latest-last"];
#[rustfmt::skip]
/// The flags of `argocd-image-updater run`, from cmd/run.go at v0.12.2 to v1.3.0. It exits at once on any other.
const IN_BOTH_LINES: [&str; 23] = [
    "argocd-namespace", "disable-kube-events", "docker-webhook-secret", "dry-run", "enable-webhook", "ghcr-webhook-secret",
    "git-commit-email", "git-commit-message-path", "git-commit-sign-off", "git-commit-signing-key", "git-commit-signing-method",
    "git-commit-user", "harbor-webhook-secret", "interval", "kubeconfig", "logformat", "loglevel", "once", "quay-webhook-secret",
    "registries-conf-path", "warmup-cache", "webhook-port", "webhook-ratelimit-allowed",
];
#[rustfmt::skip]
const BEFORE_1_0: [&str; 13] = [
    "application-namespace", "applications-api", "argocd-auth-token", "argocd-grpc-web", "argocd-insecure", "argocd-plaintext",
    "argocd-server-addr", "disable-kubernetes", "health-port", "match-application-label", "match-application-name",
    "max-concurrency", "metrics-port",
];
/// Each with the first release that has it.
#[rustfmt::skip]
const FROM_1_0: [(Release, &[&str]); 4] = [
    (Release(1, 0, 0), &[
        "enable-http2", "health-probe-bind-address", "leader-election", "leader-election-namespace", "max-concurrent-apps",
        "max-concurrent-reconciles", "metrics-bind-address", "metrics-secure",
    ]),
    (Release(1, 1, 0), &["cloudevents-webhook-secret"]),
    (Release(1, 2, 0), &["aliyun-acr-webhook-secret", "disable-tls", "tlsciphers", "tlsmaxversion", "tlsminversion", "watch-namespaces"]),
    (Release(1, 3, 0), &["acr-webhook-secret", "git-commit-method", "webhook-require-secret"]),
];

#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// The content of `registries.conf`.
    pub registries: Option<Node>,
    pub name_filters: Vec<Located<String>>,
    pub label_filter: Option<Located<String>>,
    /// Each without its dashes.
    pub flags: Vec<Located<String>>,
    pub commit_template: Option<Located>,
    /// Values that the chart passes over, because they stand at the wrong level.
    pub misplaced: Vec<Located<ConfigFault>>,
}

impl Setup {
    pub fn read_arguments(&mut self, arguments: &[Node]) {
        // The other commands have flags of their own.
        if !arguments
            .iter()
            .any(|argument| matches!(argument.text(), Some("webhook" | "test" | "-c")))
        {
            let flags = arguments.iter().filter_map(|argument| {
                let flag = argument
                    .text()?
                    .strip_prefix("--")?
                    .split(['=', ' '])
                    .next()?;
                Partial::from_template(flag)
                    .is_known()
                    .then(|| Located::new(flag, &argument.at))
            });
            self.flags.extend(flags);
        }
        for (position, argument) in arguments.iter().enumerate() {
            let text = argument.text().unwrap_or("");
            let (flag, holder, value) =
                match (text.split_once(['=', ' ']), arguments.get(position + 1)) {
                    (Some((flag, value)), _) => (flag, argument, value),
                    (None, Some(next)) => (text, next, next.text().unwrap_or("")),
                    (None, None) => continue,
                };
            match flag {
                _ if !Partial::from_template(value).is_known() => {}
                "--match-application-name" => {
                    self.name_filters.push(Located::new(value, &holder.at))
                }
                "--match-application-label" => {
                    self.label_filter = Some(Located::new(value, &holder.at))
                }
                _ => {}
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.registries.is_none()
            && self.name_filters.is_empty()
            && self.label_filter.is_none()
            && self.flags.is_empty()
            && self.commit_template.is_none()
            && self.misplaced.is_empty()
    }

    /// Whether it bears on which Applications are updated, or on how a registry is read.
    pub fn selects(&self) -> bool {
        self.registries.is_some() || !self.name_filters.is_empty() || self.label_filter.is_some()
    }

    /// `values` are those that argo-helm's chart gets.
    pub fn read_values(&mut self, values: &Node) {
        const UNDER_CONFIG: [&str; 7] = [
            "registries",
            "gitCommitUser",
            "gitCommitMail",
            "gitCommitTemplate",
            "logLevel",
            "sshConfig",
            "applicationsAPIKind",
        ];
        const AT_THE_TOP: [&str; 4] = ["extraArgs", "extraEnv", "authScripts", "serviceAccount"];
        self.registries = values
            .field("config.registries")
            .map(|list| Node::map(vec![list.clone()], &list.at));
        self.read_arguments(values.items_at("extraArgs"));
        let dotted = values
            .get("config")
            .and_then(|config| Some(config.field_named("git.commit-message-template")?.located()));
        self.commit_template = dotted.or(values.located("config.gitCommitTemplate"));
        let raised = UNDER_CONFIG.map(|key| (key.to_owned(), format!("config.{key}")));
        let lowered = AT_THE_TOP.map(|key| (format!("config.{key}"), key.to_owned()));
        let wrapped = (
            "argocd-image-updater.config".to_owned(),
            "config".to_owned(),
        );
        for (key, meant) in raised.into_iter().chain(lowered).chain([wrapped]) {
            if let Some(field) = values
                .field(&key)
                .filter(|field| !field.value.is_null() && !values.has(&meant))
            {
                self.misplaced.push(Located::new(
                    ConfigFault::Misplaced { key, meant },
                    &field.at,
                ));
            }
        }
    }

    /// Each registry's host, with where its credentials come from.
    pub fn credentials(&self) -> impl Iterator<Item = (&str, Located)> {
        self.entries()
            .iter()
            .filter_map(|entry| Some((entry.text_at("prefix")?, entry.located("credentials")?)))
    }

    /// `TemplateCommitMessage`, in Image Updater v1.3.0's pkg/argocd/git.go, gives the fields.
    pub fn template_fault(&self) -> Option<Located<ConfigFault>> {
        let Located { value, at } = self.commit_template.as_ref()?;
        let data = serde_json::json!({"AppName": "web", "AppChanges": [{"Image": "web", "OldTag": "1", "NewTag": "2"}]});
        let fault = match template::fault(value.known()?, &data)? {
            Fault::Parse(words) => ConfigFault::TemplateDoesNotParse(words),
            // Which labels an image has is not known here.
            Fault::Execute(_) if value.as_str().contains(".Labels") => return None,
            Fault::Execute(words) => ConfigFault::TemplateDoesNotExecute(words),
        };
        Some(Located::new(fault, at))
    }

    /// The filter that leaves the Application out.
    pub fn excluding_filter(&self, application: &Application) -> Option<&Located<String>> {
        let name = application.name.known()?;
        let is_named = self
            .name_filters
            .iter()
            .any(|filter| matches_name(&filter.value, name));
        let by_name = self.name_filters.first().filter(|_| !is_named);
        by_name.or(self
            .label_filter
            .as_ref()
            .filter(|filter| lacks_label(&filter.value, application)))
    }

    /// The mode under which the controller reads no dates or digests from the image's registry.
    pub fn sort_mode(&self, image: &Image) -> Option<Located> {
        let host = image.package()?.host;
        let entry = self
            .entries()
            .iter()
            .find(|entry| entry.text_at("prefix") == Some(&host))?;
        entry.located("tagsortmode").filter(|mode| {
            SORTED_BY_REGISTRY.contains(&mode.value.as_str().to_lowercase().as_str())
        })
    }

    fn entries(&self) -> &[Node] {
        self.registries
            .as_ref()
            .map_or(&[], |file| file.items_at("registries"))
    }

    /// Why `registries.conf` does not load.
    pub fn fault(&self) -> Option<Located<ConfigFault>> {
        let file = self.registries.as_ref()?;
        if file
            .text()
            .is_some_and(|text| Partial::from_template(text).is_known())
        {
            return Some(Located::new(ConfigFault::NotYaml, &file.at));
        }
        let second_default = self
            .entries()
            .iter()
            .filter(|entry| entry.is_true("default"))
            .nth(1);
        unknown_field(file, &["registries"])
            .or_else(|| {
                self.entries()
                    .iter()
                    .filter(|entry| entry.is_map())
                    .find_map(entry_fault)
            })
            .or(second_default.map(|entry| Located::new(ConfigFault::SecondDefault, &entry.at)))
    }
}

pub fn matches_name(pattern: &str, name: &str) -> bool {
    Glob::new(pattern).is_some_and(|glob| glob.matches(name))
}

/// Only `key=value` is judged. A selector that says more is taken to match.
fn lacks_label(selector: &str, application: &Application) -> bool {
    let is_simple = !selector.contains(['!', '(', ' ']);
    let mut wanted = selector
        .split(',')
        .filter_map(|requirement| requirement.split_once('='));
    let has = |key: &str, value: &str| {
        application
            .labels
            .get(key)
            .is_some_and(|label| label.could_be(value))
    };
    is_simple && wanted.any(|(key, value)| !has(key, value.trim_start_matches('=')))
}

fn unknown_field(node: &Node, known: &[&'static str]) -> Option<Located<ConfigFault>> {
    let field = node
        .fields()
        .iter()
        .find(|field| field.key.known().is_some_and(|key| !known.contains(&key)))?;
    let meant = wording::near(field.key.as_str(), known).copied();
    Some(Located::new(
        ConfigFault::UnknownField {
            key: field.key.to_string(),
            meant,
        },
        &field.at,
    ))
}

fn entry_fault(entry: &Node) -> Option<Located<ConfigFault>> {
    let missing = ["name", "api_url"].into_iter().find(|key| !entry.has(key));
    let is_unknown = |mode: &Located| {
        let name = mode.value.as_str().to_lowercase();
        Partial::from_template(&name).is_known()
            && !["", "none", "unsorted"]
                .iter()
                .chain(&SORTED_BY_REGISTRY)
                .any(|known| *known == name)
    };
    let mode = entry.located("tagsortmode").filter(is_unknown);
    unknown_field(entry, &REGISTRY_FIELDS)
        .or(missing.map(|key| Located::new(ConfigFault::MissingField(key), &entry.at)))
        .or(mode.map(|mode| mode.map(|name| ConfigFault::UnknownSortMode(name.to_string()))))
}

/// Whether a pattern that misses the name does so by a slip of the hand. Names that differ in a
/// number, as `web-1` and `web-2` do, are siblings.
pub fn nearly_matches(pattern: &str, name: &str) -> bool {
    let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let stem = pattern.trim_matches('*');
    let start: String = name.chars().take(stem.chars().count()).collect();
    let compared = if pattern.ends_with('*') { &start } else { name };
    let most_edits = if stem.len() < 10 { 1 } else { SLIP };
    let is_slip = nearest(stem, [compared]).is_some_and(|(_, edits)| edits <= most_edits);
    stem.len() > 2 && is_slip && letters(stem) != letters(compared)
}

/// Mirrors `ParseCredentialSource` in registry-scanner/pkg/image/credentials.go, as far as the kind and a
/// Secret's field go.
pub fn is_credential_source(written: &str) -> bool {
    let source = written
        .split_once('=')
        .map_or(written, |(_, source)| source);
    let is_kind =
        |kind: &str| ["secret", "pullsecret", "env", "ext"].contains(&kind.to_lowercase().as_str());
    matches!(source.split(':').collect::<Vec<_>>()[..], [kind, rest] if is_kind(kind) && !rest.is_empty() && (rest.contains('#') || !kind.eq_ignore_ascii_case("secret")))
}

/// Whether the release certainly has no such flag. A release after the newest known may have any new one.
pub fn lacks_flag(release: Release, flag: &str) -> bool {
    match FROM_1_0.iter().find(|(_, flags)| flags.contains(&flag)) {
        Some((first, _)) => release < *first,
        None if BEFORE_1_0.contains(&flag) => release.0 >= 1,
        None => !IN_BOTH_LINES.contains(&flag) && release <= super::releases::NEWEST,
    }
}
