//! Runs the repositories in `tests/data/scenarios`, and holds each to exactly what it expects.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::scenario::Scenario;
use crate::support::{Repo, Run, assert_has, assert_lacks, project_file};

fn all_scenarios() -> Vec<Scenario> {
    let files = std::fs::read_dir(project_file("tests/data/scenarios")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    names
        .filter_map(|name| Some(name.strip_suffix(".toml")?.to_owned()))
        .filter(|name| name != "starts")
        .flat_map(|name| Scenario::load(&name))
        .collect()
}

/// `SCENARIO=word` runs only the cases with that word in their name.
fn run_all(with_renderers: bool) {
    let word = std::env::var("SCENARIO").unwrap_or_default();
    let mut cases = all_scenarios();
    cases.retain(|case| case.name.contains(&word));
    assert!(!cases.is_empty(), "no case has {word:?} in its name");
    let failed: Vec<String> = cases
        .into_par_iter()
        .filter(|case| case.renders == with_renderers)
        .filter_map(|case| {
            let panic = catch_unwind(AssertUnwindSafe(|| judge(&case))).err()?;
            Some(format!(
                "[{}] {}",
                case.name,
                panic.downcast_ref::<String>().map_or("", String::as_str)
            ))
        })
        .collect();
    assert!(failed.is_empty(), "{}", failed.join("\n\n"));
}

#[test]
fn repositories_that_need_no_renderer() {
    run_all(false);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn repositories_with_charts_and_overlays() {
    run_all(true);
}

#[test]
fn every_rule_has_a_case_that_raises_it_and_a_near_miss() {
    let cases = all_scenarios();
    let listing = Repo::without_git().alone("explain").run().stdout;
    for rule in listing.lines().map(|line| line.split(' ').next().unwrap()) {
        let mut raised = cases
            .iter()
            .flat_map(|case| case.raises.iter().flatten().chain(&case.includes));
        assert!(
            raised.any(|label| rule_of(label) == rule),
            "nothing raises {rule}"
        );
        let has_near_miss = cases.iter().any(|case| {
            case.near_miss
                .iter()
                .chain(&case.quiet)
                .any(|quiet| quiet == rule)
        });
        assert!(has_near_miss, "{rule} has no near miss");
    }
}

fn rule_of(label: &str) -> &str {
    label.split(':').next().unwrap()
}

fn judge(case: &Scenario) {
    let name = &case.name;
    let (repo, run, shown) = case.perform();
    let said = everything_said(&run);
    if let Some(exit) = case.exit {
        assert_eq!(run.code, exit, "{name}: {said}");
    }
    if let Some(raises) = &case.raises {
        let wanted: BTreeSet<String> = raises.iter().cloned().collect();
        let rows = run.rows("findings", "rule severity");
        let raised: BTreeSet<String> = rows.iter().map(|row| row.replace(' ', ":")).collect();
        assert_eq!(raised, wanted, "{name}: {said}");
    }
    let labels: Vec<String> = run
        .rows("findings", "rule severity")
        .iter()
        .map(|row| row.replace(' ', ":"))
        .collect();
    for wanted in &case.includes {
        assert!(
            labels
                .iter()
                .any(|label| label == wanted || rule_of(label) == wanted),
            "{name} lacks {wanted}: {said}"
        );
    }
    for label in labels.iter().filter(|label| !label.ends_with(":notice")) {
        assert!(
            !case.is_calm && !case.quiet.iter().any(|rule| rule == rule_of(label)),
            "{name} raises {label}: {said}"
        );
    }
    case.shows.iter().for_each(|text| assert_has(&shown, text));
    case.never_shows
        .iter()
        .for_each(|text| assert_lacks(&shown, text));
    if let Some(rule) = &case.near_miss {
        assert!(run.findings(rule).is_empty(), "{name}: {said}");
    }
    if let Some(images) = &case.images {
        let mut wanted = images.clone();
        wanted.sort();
        let rows = run.rows("images", "application alias strategy allow_tags current");
        assert_eq!(rows, wanted, "{name}");
    }
    for (image, wanted) in &case.picks {
        let pick = &run.image(image)["pick"];
        let status = format!("[{}]", pick["status"].as_str().unwrap());
        assert_eq!(pick["tag"].as_str().unwrap_or(&status), wanted, "{name}");
    }
    for (path, wanted) in &case.fields {
        assert_eq!(&cut_to(field(&run, path), wanted), wanted, "{name}: {path}");
    }
    let mut unresolved = run.rows("unresolved", "file");
    unresolved.dedup();
    assert_eq!(unresolved, case.unresolved, "{name}: {said}");
    if let Some((file, text)) = case.at.as_ref().and_then(|at| at.split_once(": ")) {
        let first_rule = rule_of(&case.raises.as_ref().unwrap_or(&case.includes)[0]);
        let finding = run.findings(first_rule)[0];
        let wanted = json!([file, repo.line_of(file, text)]);
        assert_eq!(json!([finding["file"], finding["line"]]), wanted, "{name}");
    }
    let said = format!("{name}: {said}");
    for text in &case.says {
        assert_has(&said[name.len()..], text);
    }
    for text in &case.never_says {
        assert_lacks(&said[name.len()..], text);
    }
}

/// `application/alias a.0.b` in that image, or `a.0.b` in the whole answer. Null is `-`.
fn field(run: &Run, key: &str) -> Value {
    let (root, path) = match key.rsplit_once(' ') {
        Some((image, path)) => (run.image(image), path),
        None => (&run.json, key),
    };
    let (path, wants_length) = path
        .strip_suffix(".length")
        .map_or((path, false), |list| (list, true));
    match root.pointer(&format!("/{}", path.replace('.', "/"))) {
        Some(Value::Array(items)) if wants_length => json!(items.len()),
        Some(Value::Null) => json!("-"),
        Some(value) => value.clone(),
        None => panic!("the answer has no {key}"),
    }
}

/// Drops the keys that a case does not name.
fn cut_to(got: Value, wanted: &Value) -> Value {
    match (got, wanted) {
        (got @ Value::Object(_), Value::Object(keys)) => keys
            .iter()
            .map(|(key, value)| {
                (
                    key.clone(),
                    cut_to(
                        got.get(key)
                            .unwrap_or_else(|| panic!("no {key} in {got}"))
                            .clone(),
                        value,
                    ),
                )
            })
            .collect(),
        (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => items
            .into_iter()
            .zip(wanted)
            .map(|(item, wanted)| cut_to(item, wanted))
            .collect(),
        (got, _) => got,
    }
}

fn everything_said(run: &Run) -> String {
    let findings = run.rows("findings", "rule file line new message");
    let unresolved = run.rows("unresolved", "reason");
    let reasons = run
        .list("images")
        .iter()
        .map(|image| &image["pick"]["reason"]);
    let sentences = reasons.chain(run.list("notes")).filter_map(Value::as_str);
    let mut lines = [findings, unresolved].concat();
    lines.extend(sentences.map(str::to_owned));
    format!("\n{}\n{}", lines.join("\n"), run.stderr)
}
