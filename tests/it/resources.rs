//! ImageUpdaters as a real API server judged them under each release's CRD.

use serde_json::{Value, json};

use crate::support::manifests::PREFIX;
use crate::support::{Repo, read_project_file};

fn edited(start: &Value, case: &Value, number: usize, version: &str) -> String {
    let mut spec = start.clone();
    if ["1.0.2", "1.1.0"].contains(&version) {
        spec["namespace"] = format!("n{number}").into();
    }
    let path = format!("/{}", case["edit"].as_str().unwrap().replace('.', "/"));
    let (parent, key) = path.rsplit_once('/').unwrap();
    let holder = spec.pointer_mut(parent).unwrap().as_object_mut().unwrap();
    match case.get("value") {
        Some(value) => holder.insert(key.to_owned(), value.clone()),
        None => holder.remove(key),
    };
    let metadata = json!({"name": "shop", "namespace": format!("n{number}")});
    json!({"apiVersion": format!("{PREFIX}/v1alpha1"), "kind": "ImageUpdater", "metadata": metadata, "spec": spec}).to_string()
}

#[test]
fn each_is_refused_pruned_or_accepted_as_the_api_server_did() {
    let lines: Vec<Value> = read_project_file("tests/data/resources.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let (start, cases) = (&lines[0]["start"], &lines[1..]);
    for version in cases[0]["expect"].as_object().unwrap().keys() {
        let repo = Repo::new(cases.iter().enumerate().map(|(number, case)| {
            (
                format!("{number}.yaml"),
                edited(start, case, number, version),
            )
        }));
        let rows = repo
            .alone(&format!("check --offline --controller-version {version}"))
            .json()
            .rows("findings", "file rule");
        for (number, case) in cases.iter().enumerate() {
            let raises = |rule: &str| rows.contains(&format!("{number}.yaml {rule}"));
            let got = match (raises("invalid-resource"), raises("unknown-key")) {
                (true, _) => "rejected",
                (false, true) => "pruned",
                (false, false) => "accepted",
            };
            assert_eq!(got, case["expect"][version], "{version}: {case}");
        }
    }
}
