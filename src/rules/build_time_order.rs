use std::collections::BTreeSet;

use jiff::Timestamp;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{
    Build, CLOCK_SKEW, Dropped, EARLIEST_REAL_DATE, Evidence, Level, Loss, Ranked, Strategy, Tag,
    Topic,
};
use crate::text::wording::{code, moment};

pub static RULE: Rule = Rule {
    id: "build-time-order",
    level: Level::Warning,
    summary: "Build dates do not order these images",
    explanation: "newest-build sorts by the `created` date inside each image, not by push time. \
        Reproducible builds pin that date, a fully cached build repeats an old one, and a wrong \
        clock sets it in the future. Ties go to the alphabetically last tag.",
    remedy: "Give each build its real date (with `SOURCE_DATE_EPOCH`, the commit's), or use \
        sortable tags with `alphabetical` or `semver`.",
    sample: r"
 # Tags: main-001@1970-01-01 main-002@1970-01-01
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.update-strategy: newest-build
+AIU/web.update-strategy: alphabetical
 AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    if subject.subscription.strategy() != Strategy::NewestBuild {
        return None;
    }
    let evidence = subject.evidence()?;
    let winner = subject.forecast.pick.winner()?;
    let built = winner.built?;
    let builds = &evidence.catalog.builds;
    let is_other_image = |tag: &str| match (builds.get(tag), builds.get(&winner.tag)) {
        (Some(other), Some(own)) => digests(other).is_disjoint(&digests(own)),
        _ => false,
    };
    let is_tied = |rival: &&Ranked| rival.date() == Some(built) && is_other_image(&rival.tag);

    let date = moment(built);
    let (kind, problem) = if built < EARLIEST_REAL_DATE {
        (
            "placeholder",
            format!("its date, {date}, is a placeholder, so names decide"),
        )
    } else if winner.pushed.unwrap_or(subject.now).duration_until(built) > CLOCK_SKEW {
        (
            "future",
            format!("it is dated {date}, after its push, and beats every build until then"),
        )
    } else if let Some(rival) = evidence.selection.ranked.iter().find(is_tied) {
        let rival = code(&rival.tag);
        (
            "tie",
            format!("only by name: the different image {rival} has the same date"),
        )
    } else {
        let (newest, why) =
            newest_loser(evidence, winner.pushed?).filter(|(tag, _)| is_other_image(tag))?;
        (
            "overtaken",
            format!("{} was pushed later, and {why}", code(newest)),
        )
    };
    let message = format!("{}, but {problem}.", subject.would_deploy(&winner.tag));
    Some(Raised::new(subject.subscription.strategy_at(), message).detail(kind))
}

/// An index and a tag of one of its own children are one image.
fn digests(build: &Build) -> BTreeSet<&String> {
    let children = build
        .artifact
        .children()
        .iter()
        .filter(|child| child.is_runnable());
    children
        .map(|child| &child.digest)
        .chain([&build.digest])
        .collect()
}

/// The last candidate pushed, if that came after the winner, and why it lost.
fn newest_loser(evidence: &Evidence, winner_pushed: Timestamp) -> Option<(&Tag, String)> {
    let ranked = evidence.selection.ranked.iter();
    let older = ranked
        .filter_map(|rival| Some((&rival.tag, format!("is dated {}", moment(rival.date()?)))));
    let undated = evidence
        .selection
        .lost
        .iter()
        .filter(|(_, loss)| *loss == Loss::Dropped(Dropped::NoDate));
    let losers = older.chain(undated.map(|(tag, loss)| (tag, loss.to_string())));
    let pushed = |(tag, _): &(&Tag, String)| evidence.inventory.pushed(tag);
    losers
        .filter(|loser| pushed(loser) > Some(winner_pushed))
        .max_by_key(pushed)
}
