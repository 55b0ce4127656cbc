//! Secrets that a setting names in one namespace, and that the repository makes only in another.

use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::controller::Installations;
use super::result::Discovery;
use super::scan::Survey;
use crate::model::manifest::objects;
use crate::model::{Application, ProblemKind, SettingProblem};
use crate::render::kustomize::kustomization_in;
use crate::repo::Tree;
use crate::text::wording::pattern;
use crate::text::yaml::Node;
use crate::text::{Located, paths};

const MAKERS: [&str; 6] = [
    "Secret",
    "SealedSecret",
    "ExternalSecret",
    "SopsSecret",
    "VaultStaticSecret",
    "OnePasswordItem",
];
const SEARCHED: [&str; 8] = ["yaml", "yml", "json", "tf", "tpl", "sh", "md", ""];

/// `pullsecret:NAMESPACE/NAME`, `secret:NAMESPACE/NAME#KEY` or `git:secret:NAMESPACE/NAME`.
static NAMED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:git:|pull)?secret:([a-z0-9-]+)/([a-z0-9.-]+)(?:#.*)?$"));
/// A tool that copies Secrets between namespaces, or a way to make one that is not followed here.
static MAY_MAKE_IT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)reflect|replicat|kubed|kyverno|Cluster\w*Secret|PushSecret|secretGenerator|create\s+secret|kubernetes_secret|secretsync",
    )
});

pub fn made_elsewhere(
    survey: &Survey<'_>,
    installations: &Installations,
    discovery: &Discovery,
) -> Vec<SettingProblem> {
    let of_images = discovery.subscriptions.iter().flat_map(|subscription| {
        let settings = [
            &subscription.settings.pull_secret,
            &subscription.write.back.method,
        ]
        .into_iter()
        .flatten();
        settings
            .map(|setting| {
                (
                    Application::clone(&subscription.application),
                    setting.clone(),
                )
            })
            .filter(|(_, setting)| setting.value.as_str().contains("secret:"))
    });
    let of_registries = installations.setups().flat_map(|setup| setup.credentials());
    let of_registries = of_registries.map(|(_, setting)| {
        (
            Application::named("argocd-image-updater".into(), &setting.at),
            setting,
        )
    });
    let by_secret = of_images
        .chain(of_registries)
        .filter_map(|(application, setting)| {
            let (_, [namespace, name]) = NAMED.captures(setting.value.known()?.trim())?.extract();
            Some((
                (namespace.to_owned(), name.to_owned()),
                (application, setting.at.clone()),
            ))
        });
    let by_secret = by_secret.into_group_map();
    let tree = survey.context.tree;
    let Ok(names) = aho_corasick::AhoCorasick::new(by_secret.keys().map(|(_, name)| name)) else {
        return Vec::new();
    };
    let searched = tree
        .listed()
        .filter(|path| !by_secret.is_empty() && SEARCHED.contains(&paths::extension(path).as_str()))
        .collect_vec();
    let mentioning = |path: &&str| {
        let text = crate::text::encoding::text(&tree.read_start(path).ok()?);
        (names.is_match(&text) && text.to_lowercase().contains("secret"))
            .then(|| (path.to_string(), text))
    };
    let files: Vec<(String, String)> = searched.par_iter().filter_map(mentioning).collect();
    let problems = by_secret.into_iter().filter_map(|((wanted, name), users)| {
        let made = only_elsewhere(tree, &files, &wanted, &name)?;
        let kind = ProblemKind::SecretElsewhere { name, wanted, made };
        Some(
            users
                .into_iter()
                .map(move |(application, at)| SettingProblem::new(&application, &at, kind.clone())),
        )
    });
    problems.flatten().collect()
}

/// The first other namespace, where the Secret is made and nothing may make it in the wanted one.
fn only_elsewhere(
    tree: &Tree,
    files: &[(String, String)],
    wanted: &str,
    name: &str,
) -> Option<Located<String>> {
    let mut made = None;
    for (path, text) in files.iter().filter(|(_, text)| text.contains(name)) {
        (!MAY_MAKE_IT.is_match(text)).then_some(())?;
        let may_hold_one = MAKERS.iter().any(|kind| {
            text.contains(&format!("kind: {kind}")) || text.contains(&format!("\"{kind}\""))
        });
        if !may_hold_one {
            continue;
        }
        // A template may make it anywhere.
        let documents = tree
            .documents(path)
            .ok()
            .filter(|_| !path.contains("templates/"))?;
        for maker in documents
            .iter()
            .flat_map(objects)
            .filter(|object| makes(object, name))
        {
            let kustomization = kustomization_in(tree, paths::parent(path))
                .and_then(|file| tree.document(&file).ok()?);
            let namespace = kustomization
                .and_then(|node| node.located("namespace"))
                .or(maker.located("metadata.namespace"))?;
            let other = namespace
                .value
                .known()
                .filter(|namespace| *namespace != wanted && !namespace.contains('$'))?;
            made.get_or_insert(Located::new(other, &namespace.at));
        }
    }
    made
}

fn makes(object: &Node, name: &str) -> bool {
    let names = [
        "spec.target.name",
        "spec.destination.name",
        "spec.template.metadata.name",
        "metadata.name",
    ];
    object
        .text_at("kind")
        .is_some_and(|kind| MAKERS.contains(&kind))
        && names.iter().find_map(|path| object.text_at(path)) == Some(name)
}
