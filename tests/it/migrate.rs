use insta::assert_snapshot;

use crate::support::scenario::Scenario;
use crate::support::{Hub, Repo, assert_has};

const EVERY_ANNOTATION: &str = "
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: team
  annotations:
    AIU/image-list: acme/web=ghcr.io/acme/web, ghcr.io/acme/job:~1.2, db=ghcr.io/acme/db
    AIU/ignore-tags: 1.10, on, 0123
    AIU/force-update: 'true'
    AIU/acme_web.update-strategy: latest
    AIU/acme_web.tag-match: 'regexp:^main-[0-9a-f]{7}$'
    AIU/acme_web.platforms: linux/arm64, linux/amd64
    AIU/acme_web.helm.image-tag: web.tag
    AIU/acme_web.kustomize.image-name: web
    AIU/db.helm.image-spec: db
    AIU/db.pull-secret: pullsecret:team/pull
    AIU/write-back-method: git:secret:team/git
    AIU/git-branch: main:updates
spec:
  source: {repoURL: https://github.com/acme/charts, path: shop, helm: {releaseName: shop}}
";

#[test]
fn every_annotation_finds_its_field() {
    let repo = Repo::new([("shop.yaml", EVERY_ANNOTATION)]);
    let migrate = |to: &str| {
        repo.alone(&format!(
            "migrate --to {to} --controller-version 0.16.0 --offline"
        ))
        .run()
        .shown()
    };
    assert_snapshot!(["1.0.2", "1.3.0"].map(migrate).join("\n"));
}

#[test]
fn a_template_keeps_its_annotations_where_the_release_can_read_them() {
    let repo = Scenario::start("set");
    assert_has(
        &repo.alone("migrate --to 1.3.0 --offline").run().stdout,
        "useAnnotations: true",
    );
    assert_has(
        &repo.alone("migrate --to 1.0.2 --offline").run().stdout,
        "namePattern: web-prod",
    );
}

#[test]
fn a_difference_is_named_with_its_remedy_and_nothing_is_written() {
    let semver = EVERY_ANNOTATION
        .replace("AIU/acme_web.update-strategy: latest", "")
        .replace("AIU/acme_web.tag-match", "other");
    let (repo, hub) = (
        Repo::new([("shop.yaml", semver)]),
        Hub::new(["web", "job", "db"].map(|name| {
            (
                format!("acme/{name}"),
                crate::support::package::daily(&["1.2.0", "1.3.0-rc.1"]),
            )
        })),
    );
    let run = repo
        .against(&hub, "migrate --to 1.3.0 --output out.yaml")
        .run();
    assert_eq!((run.code, repo.git("status --porcelain").as_str()), (1, ""));
    assert_has(
        &run.stderr,
        "picks `1.3.0-rc.1` today, and would pick `1.2.0`",
    );
    assert_has(&run.stderr, ">=0.0.0-0");
}

#[test]
fn only_its_own_untouched_file_is_replaced() {
    let repo = Repo::new([("shop.yaml", EVERY_ANNOTATION)]);
    let migrate = |file: &str| {
        repo.alone(&format!("migrate --to 1.2.2 --offline --output {file}"))
            .run()
            .code
    };
    assert_eq!(
        ["out.yaml", "out.yaml", "shop.yaml"].map(migrate),
        [0, 0, 2]
    );
    let edited = repo.read("out.yaml") + "# mine\n";
    repo.write("out.yaml", &edited);
    assert_eq!((migrate("out.yaml"), repo.read("out.yaml")), (2, edited));
}

#[test]
fn an_application_that_has_a_resource_already_is_left_to_it() {
    let repo = Repo::new([("shop.yaml", EVERY_ANNOTATION)]);
    repo.write(
        "done.yaml",
        &repo
            .alone("migrate --to 1.3.0 --offline")
            .run()
            .stdout
            .replace("migrated-applications", "done"),
    );
    assert_has(
        &repo.alone("migrate --to 1.3.0 --offline").run().stderr,
        "nothing to migrate",
    );
    repo.write(
        "tax.yaml",
        &EVERY_ANNOTATION.replace("name: shop", "name: tax"),
    );
    let run = repo
        .alone("migrate --to 1.3.0 --controller-version 1.3.0 --offline")
        .run();
    assert_eq!(
        (run.code, run.stdout.matches("namePattern").count()),
        (0, 1),
        "{}",
        run.shown()
    );
    assert_has(&run.stderr, "Nothing reads the annotations of `tax` today");
}
