use insta::assert_snapshot;

use crate::support::manifests::newest_build;
use crate::support::{Repo, assert_has};

fn fleet(members: &[(&str, &str)]) -> Repo {
    Repo::new(members.iter().map(|(name, filter)| {
        (
            format!("apps/{name}.yaml"),
            newest_build(
                name,
                "ghcr.io/acme/web",
                Some(*filter).filter(|filter| !filter.is_empty()),
            ),
        )
    }))
}

#[test]
fn the_policy_passes_as_it_stands_fits_the_next_service_and_stops_a_wrong_branch() {
    let repo = fleet(&[
        ("cart-dev", "regexp:^develop-"),
        ("cart-prod", "regexp:^main-"),
        ("tax-dev", "regexp:^develop-"),
        ("tax-prod", "regexp:^main-"),
    ]);
    assert_snapshot!(repo.alone("init --offline").run().shown());
    assert_has(
        &repo.read(".github/workflows/would-deploy.yml"),
        "pull_request",
    );
    let with = |name: &str| {
        repo.write(
            "apps/next.yaml",
            &newest_build(name, "ghcr.io/acme/web", Some("regexp:^develop-")),
        );
        repo.alone("check --offline").run().code
    };
    assert_eq!([with("fx-dev"), with("fx-prod")], [0, 1]);
}

#[test]
fn it_says_how_many_would_fail_and_offers_no_variant_as_a_branch() {
    let repo = fleet(&[
        ("cache", r"regexp:^\d+\.\d+-alpine$"),
        ("open", ""),
        ("shop", "regexp:^prod-"),
    ]);
    let shown = repo.alone("init --offline --dry-run").run().stdout;
    assert_has(&shown, "1 of 3 Applications would fail: `open`");
    assert_has(&shown, r#"deploy-branches = ["prod"]"#);
    assert!(!shown.contains("alpine"));
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn nothing_is_overwritten() {
    let repo = fleet(&[("shop", "regexp:^main-")]);
    repo.commit([
        ("would-deploy.toml", "deploy-branches = ['trunk']\n"),
        (".github/workflows/would-deploy.yml", "mine"),
    ]);
    assert_eq!(repo.alone("init --offline").run().code, 0);
    assert_eq!(repo.git("status --porcelain"), "");
}
