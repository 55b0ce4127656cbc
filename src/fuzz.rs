//! What the targets in `.fuzz/` run. The tests below keep the inputs that once failed.

use jiff::{SignedDuration, Timestamp};

use crate::forecast::{Forecaster, Options, Question, Siblings};
use crate::go::glob::Glob;
use crate::go::range::Range;
use crate::go::regexp::Regexp;
use crate::go::semver::{Library, Version};
use crate::model::{Image, Period, Purpose, Strategy};
use crate::registry::Registry;
use crate::registry::snapshot::Snapshot;
use crate::render::appset::Engine;
use crate::render::appset::template::{Element, Rendering};
use crate::render::literal;
use crate::text::shortlist::{self, Shortlist};
use crate::text::{Location, yaml};
use crate::updater::{self, KnownInstallation, image_list, releases};

/// A pattern, and after the last line break the text to try it on.
fn pattern_and_text(input: &str) -> (&str, &str) {
    input.rsplit_once('\n').unwrap_or((input, "main-32e4b43"))
}

/// No name can make a request leave its repository's path.
pub fn image_list(input: &str) {
    for release in [releases::OLDEST, releases::NEWEST] {
        let listings =
            image_list::parse_list(input, &Location::default(), releases::behaviour(release));
        for package in listings
            .iter()
            .filter_map(|listing| listing.image.package())
        {
            let path = format!("/v2/{}/tags/list", package.path);
            if let Ok(url) = url::Url::parse(&format!("https://{}{path}", package.host)) {
                assert_eq!(
                    (url.path(), url.username(), url.query()),
                    (path.as_str(), "", None)
                );
            }
        }
    }
}

/// A short pattern that Go accepts has a translation that runs.
pub fn regexp(input: &str) {
    let (pattern, text) = pattern_and_text(input);
    let Ok(regexp) = Regexp::new(pattern) else {
        return;
    };
    let may_be_too_large = pattern.len() > 200 || pattern.contains('{');
    assert!(regexp.compiled().is_some() || may_be_too_large);
    assert!(
        !(regexp.needs_whitespace() && regexp.is_match(text)) || text.contains(char::is_whitespace)
    );
}

/// A pattern without metacharacters matches only itself, and a star at its end loses no match.
pub fn glob(input: &str) {
    let (pattern, text) = pattern_and_text(input);
    let Some(matches) = Glob::new(pattern).map(|glob| glob.matches(text)) else {
        return;
    };
    assert!(pattern.contains(['*', '?', '[', '\\']) || matches == (pattern == text));
    assert!(!matches || Glob::new(&format!("{pattern}*")).is_some_and(|wider| wider.matches(text)));
}

/// Another alternative loses no version.
pub fn range(input: &str) {
    let (written, tag) = pattern_and_text(input);
    releases::shipped_by_chart(written);
    for library in [Library::V3_2, Library::V3_3, Library::V3_4] {
        let Some(version) = Version::parse(tag, library) else {
            continue;
        };
        let admits =
            |text: &str| Range::parse(text, library).is_some_and(|range| range.admits(&version));
        assert!(!admits(written) || admits(&format!("9.9.9 || {written}")));
    }
}

/// Neither syntax, nor the reading of what is literal, panics or runs without end.
pub fn template(input: &str) {
    let document = |text| yaml::parse("set.yaml", text).documents.remove(0);
    let parameters = document("{name: shop, path: {basename: web}, list: [a, 1], on: true}");
    let source = yaml::Node::scalar(input, &parameters.at);
    for spec in ["goTemplate: true", "goTemplate: false"] {
        let engine = Engine::for_set(&document(spec));
        let mut element = Element::new(parameters.clone());
        Rendering::new(&engine, &element).tree(&source);
        element.is_partial = true;
        Rendering::new(&engine, &element).patch(&source);
    }
    literal::manifests("chart.yaml", input);
}

/// No Terraform file, script or values file panics, and every place that is found lies in the text.
pub fn terraform(input: &str) {
    let lines = input.split('\n').count();
    for part in crate::render::terraform::read("main.tf", input)
        .into_iter()
        .flat_map(|module| module.parts)
    {
        assert!(
            part.value
                .all_fields()
                .all(|field| (1..=lines).contains(&field.at.line))
        );
    }
    updater::mentions::assigns_setting(input);
    updater::mentions::names_real_image(input);
    for values in yaml::parse("values.yaml", input).documents {
        for entry in crate::render::helm::argo::all_entries(&values) {
            assert!(crate::model::manifest::Kind::of(&entry.manifest()).is_some());
        }
    }
}

/// A dump is read or refused by name, and a provenance gives claims or none.
pub fn dump(input: &str) {
    if let Err(error) = crate::discovery::dump::parse("dump", input) {
        assert!(error.to_string().starts_with("dump"));
    }
    if let Ok(json) = serde_json::from_str(input) {
        crate::registry::provenance::layer_in(&json);
        crate::registry::provenance::in_statement(&json);
    }
}

/// A shortlist never loses a scope that covers a name, and no configuration panics.
pub fn config(input: &str) {
    let (glob, name) = pattern_and_text(input);
    if Glob::new(glob).is_some_and(|glob| glob.matches(name)) {
        let shortlist = Shortlist::new(vec![vec![vec![shortlist::literal_in(glob)]]]);
        assert!(shortlist.candidates(|| [name].into_iter()).contains(&0));
    }
    if let Ok(file) = crate::config::ConfigFile::parse("would-deploy.toml", input, &["stalled"]) {
        file.fetch.covers(name);
    }
    crate::config::plain_address(input);
}

/// Any text, as a repository's one manifest and its one Terraform file, is read without a panic.
pub fn repository(input: &str) {
    let files =
        ["apps/all.yaml", "main.tf"].map(|path| (path.to_owned(), input.as_bytes().to_vec()));
    let discovery = crate::discovery::discover(&crate::discovery::Revision {
        tree: crate::repo::Tree::of_files(files.into()),
        scope: crate::discovery::Scope::whole(),
        checkouts: Default::default(),
        pinned_controllers: Default::default(),
        identity: Default::default(),
        config: Default::default(),
        allows_remote: false,
        fetch: Default::default(),
        renders: Default::default(),
    });
    for subscription in &discovery.subscriptions {
        crate::gate::named_branches(subscription);
        subscription.declaration.spelling.ignore_for_one(
            &subscription.application,
            &subscription.settings,
            &["main-1".to_owned()],
        );
    }
}

/// Whatever opens as a snapshot gives an answer, with replay and suggestions, for a package in it.
pub fn snapshot(input: &str) {
    let Ok(snapshot) = Snapshot::parse("snapshot.json", input.as_bytes()) else {
        return;
    };
    let Some(name) = snapshot.packages.keys().next() else {
        return;
    };
    let installation = KnownInstallation::default().or_assume(releases::NEWEST);
    let mut subscription =
        updater::bare_subscription(Image::parse(name), &installation, None, false);
    subscription.selector.strategy = Strategy::NewestBuild;
    let now = snapshot.taken;
    let start = now
        .checked_sub(SignedDuration::from_hours(168))
        .unwrap_or(Timestamp::MIN);
    let options = Options {
        now,
        at: Some(now),
        recent: 60,
        is_exhaustive: false,
        is_recorded: true,
        purpose: Purpose::Report(Period { start, end: now }),
        families: Vec::new(),
        pushed: Vec::new(),
        asked_tag: None,
        asked_commit: None,
    };
    let Ok(forecaster) = Forecaster::new(Some(Registry::Snapshot(snapshot))) else {
        return;
    };
    let (answers, _) = forecaster.answer(
        &[Question::new(&subscription)],
        &[],
        &Siblings::default(),
        &options,
    );
    assert_eq!(answers.len(), 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_inputs_hold_each_targets_promise() {
        image_list("web=ghcr.io/acme/web:~1.2, ghcr.io/a/../b");
        regexp("^main-\\d+$\nmain-12");
        glob("main-*\nmain-12");
        range(">=1.0 <2.0\n1.2.3");
        template("{{ .name | upper }}-{{ path.basename }}");
        snapshot(include_str!("../tests/data/formats/snapshot-1.json"));
    }
}
