//! Manifests for tests to start from. In any file of a `Repo`, `AIU` stands for the annotations' prefix.

use serde_json::Value;

pub const PREFIX: &str = "argocd-image-updater.argoproj.io";
pub const MAIN_ONLY: &str = "regexp:^main-[0-9a-f]{7,40}$";

/// A Helm Application. `current` is its `image.tag` parameter.
pub fn application(
    name: &str,
    annotations: &[(impl AsRef<str>, impl AsRef<str>)],
    current: Option<&str>,
) -> String {
    let line = |(key, value): &(_, _)| {
        format!(
            "    AIU/{}: {}\n",
            AsRef::as_ref(key),
            Value::from(AsRef::<str>::as_ref(value))
        )
    };
    let annotations: String = annotations.iter().map(line).collect();
    let parameters = current.map_or(String::new(), |tag| {
        format!("{{name: image.tag, value: '{tag}'}}")
    });
    format!(
        "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
  namespace: argocd
  annotations:
{annotations}spec:
  source:
    repoURL: https://github.com/acme/charts
    path: chart
    helm:
      parameters: [{parameters}]
"
    )
}

/// One image, aliased `web`, whose strategy is on line 8.
pub fn newest_build(name: &str, image: &str, filter: Option<&str>) -> String {
    let list = format!("web={image}");
    let settings = [
        ("image-list", list.as_str()),
        ("web.update-strategy", "newest-build"),
    ];
    application(
        name,
        &settings
            .into_iter()
            .chain(filter.map(|filter| ("web.allow-tags", filter)))
            .collect::<Vec<_>>(),
        None,
    )
}

/// `shop/web`, on `ghcr.io/acme/web`.
pub fn shop(filter: Option<&str>) -> String {
    newest_build("shop", "ghcr.io/acme/web", filter)
}

/// The incident's `apps/settlement.yaml`, with a filter on both of its images if one is given.
pub fn settlement(filter: Option<&str>) -> String {
    let example = super::read_project_file("tests/data/incident-settlement.yaml");
    let with_filter = |line: &str| match (line.split_once("update-strategy"), filter) {
        (Some((key_start, _)), Some(filter)) => format!("{line}{key_start}allow-tags: {filter}\n"),
        _ => line.to_owned(),
    };
    example.split_inclusive('\n').map(with_filter).collect()
}
