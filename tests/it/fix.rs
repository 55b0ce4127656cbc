use insta::assert_snapshot;

use crate::support::manifests::{MAIN_ONLY, PREFIX, shop};
use crate::support::{Hub, Repo, assert_has};

const FIX: &str = "fix --at 2026-08-21 --deploy-branch main";

fn two_branches() -> Hub {
    Hub::web(&["main-1a1a1a1", "develop-2b2b2b2"])
}

#[test]
fn a_dry_run_shows_the_diff_and_the_picks_and_writes_nothing() {
    let repo = Repo::incident(None);
    assert_snapshot!(
        repo.against(&Hub::incident(), "fix --at 2026-08-21 --dry-run")
            .run()
            .shown()
    );
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn every_other_byte_stays_and_a_second_run_changes_nothing() {
    let saved = |filter| {
        let text = format!(
            "\u{feff}# 정산\nkind:   'Other'  # kept\n---\n{}",
            shop(filter)
        )
        .replace("AIU", PREFIX)
        .replace('\n', "\r\n");
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>()
    };
    let (repo, hub) = (Repo::without_git(), two_branches());
    repo.write_bytes("shop.yaml", saved(None));
    for closing in ["1 file changed.", "Nothing was changed, because"] {
        let run = repo.against(&hub, FIX).run();
        assert_has(&run.stdout, closing);
        assert_eq!(
            (
                run.code,
                std::fs::read(repo.root.join("shop.yaml")).unwrap()
            ),
            (0, saved(Some(MAIN_ONLY)))
        );
    }
}

#[test]
fn slips_in_a_filter_are_repaired() {
    let sound = shop(Some("regexp:^main-"));
    for faulty in [
        shop(Some("^main-")),
        shop(Some("regexp: ^main-")),
        sound.replace("allow-tags", "alow-tags"),
        shop(Some("^main-")).replace("allow-tags", "allowTags"),
    ] {
        let repo = Repo::new([("shop.yaml", &faulty)]);
        assert_eq!(repo.against(&two_branches(), FIX).run().code, 0, "{faulty}");
        assert_eq!(repo.read("shop.yaml"), sound.replace("AIU", PREFIX));
    }
}

#[test]
fn a_reset_strategy_is_restored() {
    let updater = "\
apiVersion: AIU/v1alpha1
kind: ImageUpdater
metadata: {name: shop}
spec:
  commonUpdateSettings: {updateStrategy: newest-build}
  applicationRefs:
    - namePattern: shop
      images:
        - alias: web
          imageName: ghcr.io/acme/web
          commonUpdateSettings:
            allowTags: regexp:^main-
";
    let repo = Repo::new([("updater.yaml", updater)]);
    assert_snapshot!(repo.against(&two_branches(), FIX).run().shown());
}

#[test]
fn an_unclear_branch_is_left_to_a_person() {
    let repo = Repo::shop(None);
    assert_snapshot!(
        repo.against(&two_branches(), "fix --at 2026-08-21")
            .run()
            .shown()
    );
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn a_template_that_environments_share_is_explained_and_left() {
    let set = "\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop}
spec:
  generators:
    - list: {elements: [{env: staging}, {env: production}]}
  template:
    metadata:
      name: shop-{{env}}
      annotations:
        AIU/image-list: web=ghcr.io/acme/web
        AIU/write-back-method: git
        AIU/web.update-strategy: newest-build
    spec:
      source: {repoURL: 'https://github.com/acme/charts', path: shop, helm: {}}
";
    let repo = Repo::new([("set.yaml", set)]);
    let run = repo.against(&two_branches(), FIX).run();
    assert_has(&run.stdout, "several Applications share");
    assert_eq!((run.code, repo.git("status --porcelain").as_str()), (1, ""));
}

#[test]
fn a_stray_byte_is_read_past_and_never_rewritten() {
    let repo = Repo::without_git();
    let saved = [b"# caf\xe9\n", shop(None).replace("AIU", PREFIX).as_bytes()].concat();
    repo.write_bytes("shop.yaml", &saved);
    let run = repo.against(&two_branches(), FIX).run();
    assert_has(&run.stdout, "not UTF-8");
    assert_eq!(
        (
            run.code,
            std::fs::read(repo.root.join("shop.yaml")).unwrap()
        ),
        (1, saved)
    );
}

#[test]
fn no_edit_is_made_without_a_pick_to_vouch_for() {
    for (filter, flags) in [("^mian-", ""), ("^main-", " --offline"), ("${TAGS}", "")] {
        let repo = Repo::shop(Some(filter));
        let run = repo
            .against(&two_branches(), &format!("{FIX}{flags}"))
            .run();
        assert_has(&run.stdout, "Nothing was changed, because");
    }
}
