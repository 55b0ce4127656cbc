use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::{remedy, sentences};
use crate::model::family::Kind;
use crate::model::{Evidence, Family, Filter, Level, Setting, Tag, Topic};
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "missing-allow-tags",
    level: Level::Error,
    summary: "Every tag competes, from any branch",
    explanation: "Under newest-build or alphabetical, only `allow-tags` keeps other branches, pull \
        requests and moving tags from being deployed, and the controller logs such a deployment \
        as a success. It is a warning where the registry shows that all candidates come from one \
        branch or family, unless the change is what opens the filter. An explicit `any` is a \
        notice.",
    remedy: "Add an anchored filter for the branch that may deploy, or run `would-deploy fix \
        --deploy-branch main`.",
    sample: r"
 # Tags: main-1111111 main-2222222 develop-9999999
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Filter,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let (strategy, filter) = (subscription.strategy(), &subscription.selector.filter);
    if !strategy.ranks_every_tag() || !filter.is_open() || subscription.declaration.is_incomplete {
        return None;
    }
    let is_explicit = matches!(filter, Filter::Any);
    let cause = match subscription.settings.allow_tags {
        Some(_) if is_explicit => "`allow-tags: any`",
        Some(_) => "an empty `allow-tags`",
        None => "no `allow-tags`",
    };
    let name = subject.name();
    let evidence = subject.evidence();
    let common_family = evidence.and_then(common_family);
    let message = match (subject.forecast.pick.tag(), evidence, common_family) {
        (Some(pick), _, Some(family)) => format!(
            "{}. Every candidate is a {} build today, but with {cause} the \
             first tag of another kind will compete.",
            subject.would_deploy(pick),
            code(&family.name),
        ),
        (Some(pick), Some(evidence), None) => format!(
            "{}. {}{}. With {cause}, every tag competes.",
            subject.would_deploy(pick),
            sentences::census(&evidence.inventory),
            rival(evidence, pick).unwrap_or_default(),
        ),
        _ => format!(
            "{name} uses {} with {cause}, so every tag competes, from any branch.",
            strategy.name()
        ),
    };

    let raised = Raised::new(subscription.strategy_at(), message)
        .detail(subscription.image().identity())
        .remedy(remedy::better_filter(subject));
    if is_explicit {
        return Some(raised.level(Level::Notice));
    }
    let chosen = evidence.and_then(|evidence| evidence.advice.chosen());
    let edit = chosen.map(|option| remedy::set(subscription, Setting::AllowTags, &option.filter));
    let is_harmless_today = common_family.is_some() && subject.added_breach().is_none();
    Some(
        raised
            .level(is_harmless_today.then_some(Level::Warning))
            .exposure(subject.exposure_by_filter())
            .edit(edit),
    )
}

/// What a filter would deploy instead.
fn rival(evidence: &Evidence, pick: &str) -> Option<String> {
    let names_of_pick = evidence.inventory.names_of(pick);
    evidence.advice.options.iter().find_map(|option| {
        let tag = option
            .pick
            .as_deref()
            .filter(|tag| !names_of_pick.contains(tag))?;
        let families = series(option.families.iter().map(code), "or");
        Some(format!("; the newest from {families} is {}", code(tag)))
    })
}

/// The branch or family that every candidate build belongs to. Another name for a build is not
/// another build.
fn common_family(evidence: &Evidence) -> Option<&Family> {
    let inventory = &evidence.inventory;
    let may_be_an_alias =
        |tag: &str| inventory.is_kind(tag, Kind::Moving) && inventory.digest(tag).is_none();
    let is_image = |tag: &&Tag| !inventory.is_kind(tag, Kind::Signature) && !may_be_an_alias(tag);
    let candidates: Vec<&Tag> = evidence.selection.candidates().filter(is_image).collect();
    if inventory
        .mixed_branches(candidates.iter().copied())
        .is_some()
    {
        return None;
    }
    let families_of = |tag: &Tag| -> Vec<&Family> {
        inventory
            .names_of(tag)
            .into_iter()
            .filter_map(|name| inventory.family(name))
            .collect()
    };
    let is_shared = |family: &&Family| {
        candidates.iter().all(|tag| {
            families_of(tag)
                .iter()
                .any(|other| other.name == family.name)
        })
    };
    families_of(candidates.first()?)
        .into_iter()
        .filter(is_shared)
        .min_by_key(|family| family.moves)
}
