//! Made-up tags, what each changed, and whether that is what was meant. The output is searched for a tag,
//! and not compared as a whole, so a chart's random values, times and checksums never count as a change.

use crate::model::image::Reference;
use crate::model::{
    Application, Breakage, Image, Outcome, PackageName, Strategy, Subscription, UnknownCause,
    Workload, family,
};
use crate::render::Deployment;
use crate::render::objects::{FieldRole, PROBE_MARK, TagField};
use crate::text::{Partial, paths};

/// How many probes can be told apart in one render.
pub const MOST_AT_ONCE: usize = 1000;

/// The fields that hold the probe now and did not before.
pub fn changes(
    application: &Application,
    probe: &Probe,
    before: &Deployment,
    after: &Deployment,
) -> Vec<Workload> {
    let marked = after
        .fields()
        .filter(|field| field.text.contains(&probe.mark));
    let mut workloads: Vec<Workload> = marked
        .filter_map(|field| workload(application, field, before))
        .collect();
    workloads.sort();
    workloads.dedup();
    workloads
}

/// `None` if the field is as it was.
fn workload(application: &Application, field: &TagField, before: &Deployment) -> Option<Workload> {
    let mut alike = before.fields().filter(|old| old.is_same(field));
    // The items of a list share a path.
    let old = alike
        .clone()
        .find(|old| old.text == field.text)
        .or_else(|| alike.next())
        .map(|old| old.text.clone());
    let container = match &field.role {
        FieldRole::Container(name) => Some(name.clone()),
        FieldRole::Label(_) => return None,
        FieldRole::Other { .. } => None,
    };
    // A field may be a whole file, of which only the line matters.
    let line = field
        .text
        .lines()
        .find(|line| line.contains(PROBE_MARK))
        .unwrap_or(&field.text);
    (old.as_ref() != Some(&field.text)).then(|| Workload {
        application: application.name.to_string(),
        kind: field.kind.clone(),
        name: field.name.clone(),
        container,
        before: old,
        after: line.trim().to_owned(),
    })
}

/// A container whose image changed to another, with no probe in it.
pub fn stray_change(
    application: &Application,
    before: &Deployment,
    after: &Deployment,
) -> Option<Workload> {
    let unmarked = after
        .containers()
        .filter(|container| !container.text.contains(PROBE_MARK));
    let is_renamed = |change: &Workload| {
        change
            .before
            .as_ref()
            .is_some_and(|old| package_of(old) != package_of(&change.after))
    };
    unmarked
        .filter_map(|container| workload(application, container, before))
        .find(is_renamed)
}

pub fn package_of(reference: &str) -> Option<PackageName> {
    Image::parse(reference).package()
}

fn is_meant(reference: &str, subscription: &Subscription, probe: &Probe) -> bool {
    let (got, meant) = (Reference::split(reference), format!("image:{}", probe.tag));
    let meant = Reference::split(&meant);
    let is_same_build =
        got.digest == meant.digest && (got.tag == meant.tag || got.digest.is_some());
    Image::strict(reference).is_some()
        && package_of(reference) == subscription.image().package()
        && is_same_build
}

/// `None` where the probe is nowhere, and nothing else changed.
pub fn outcome(
    subscription: &Subscription,
    siblings: &[&Subscription],
    probe: &Probe,
    changes: &[Workload],
    [before, after]: [&Deployment; 2],
) -> Option<Outcome> {
    // A container that ran another listed image must not get this one.
    let ran_a_sibling = |change: &Workload| {
        let old = change.before.as_deref().and_then(package_of);
        old != subscription.image().package()
            && siblings
                .iter()
                .any(|sibling| old.is_some() && sibling.image().package() == old)
    };
    let (containers, fields): (Vec<_>, Vec<_>) = changes
        .iter()
        .partition(|change| change.container.is_some());
    let (right, wrong): (Vec<&Workload>, Vec<_>) = containers
        .into_iter()
        .partition(|change| is_meant(&change.after, subscription, probe) && !ran_a_sibling(change));
    if !wrong
        .iter()
        .all(|change| Partial::from_template(&change.after).is_known())
    {
        return Some(Outcome::Unknown(UnknownCause::Templated));
    }
    let in_step = |change: &Workload| right.first().is_some_and(|own| moves_in_step(change, own));
    let broken = wrong
        .iter()
        .copied()
        .find(|change| !in_step(change))
        .cloned();
    if let Some(change) = broken.or_else(|| stray_change(&subscription.application, before, after))
    {
        return Some(Outcome::Breaks(Breakage::Reference(Box::new(change))));
    }
    let refused_label = after.fields().find_map(|field| match &field.role {
        FieldRole::Label(name)
            if field.text.contains(&probe.mark) && field.text.contains(['@', ':']) =>
        {
            Some(name.clone())
        }
        _ => None,
    });
    if let Some(name) = refused_label {
        return Some(Outcome::Breaks(Breakage::Label(name)));
    }
    if let Some(sibling) = wrong.first() {
        return Some(Outcome::Unknown(UnknownCause::SharedTag(
            Image::parse(&sibling.after).identity(),
        )));
    }
    let is_named_to_operator = after
        .fields()
        .any(|field| field.is_operated() && is_meant(&field.text, subscription, probe));
    if !right.is_empty() || is_named_to_operator {
        return Some(Outcome::Reaches);
    }
    Some(Outcome::Unknown(UnknownCause::Elsewhere(
        fields.first()?.kind.clone(),
    )))
}

/// Whether another image of the same account had the same tag, and gets the same again.
fn moves_in_step(other: &Workload, own: &Workload) -> bool {
    let Some((other_before, own_before)) = other.before.as_deref().zip(own.before.as_deref())
    else {
        return false;
    };
    let [was, is, own_was, own_is] =
        [other_before, &other.after, own_before, &own.after].map(Reference::split);
    was.name == is.name
        && is.name != own_is.name
        && paths::parent(is.name) == paths::parent(own_is.name)
        && (was.tag, is.tag) == (own_was.tag, own_is.tag)
}

#[derive(Debug, Clone)]
pub struct Probe {
    pub tag: String,
    /// The part that no other probe has.
    pub mark: String,
}

impl Probe {
    /// It is shaped like `live`, the tag that runs, since charts compare versions and schemas check patterns.
    pub fn new(subscription: &Subscription, live: Option<&str>, number: usize) -> Self {
        let mark = format!("{PROBE_MARK}{:03}", number % MOST_AT_ONCE);
        let live = live.unwrap_or("");
        let last_stamp = family::tokens(live)
            .filter(|(_, token)| family::is_hash(token) || token.parse::<u64>().is_ok())
            .last();
        let tag = match (subscription.strategy(), last_stamp) {
            (Strategy::Digest, _) => format!(
                "{}@sha256:{mark:a<64}",
                subscription.constraint().unwrap_or("latest")
            ),
            (_, Some((start, stamp))) => {
                let width = if stamp.len() > 20 { stamp.len() } else { 0 };
                format!(
                    "{}{mark:a<width$}{}",
                    &live[..start],
                    &live[start + stamp.len()..]
                )
            }
            (Strategy::Semver, None) => format!("1.0.{mark}"),
            (_, None) => format!("build-{mark}"),
        };
        Self { tag, mark }
    }
}
