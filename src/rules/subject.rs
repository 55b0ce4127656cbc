//! What rules look at.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;

use jiff::Timestamp;

use crate::model::{
    AssessedBuild, Assessment, Breach, Breaches, CustomFamily, Delivery, Evidence, Forecast, Level,
    Outcome, SavedTag, SettingProblem, Standing, State, Subscription, SubscriptionId,
};
use crate::text::wording::code;
use crate::text::{FileTexts, Location};

/// All that is known of one revision of the repository.
pub struct Facts<'a> {
    pub assessments: &'a [Assessment],
    pub builds: &'a [AssessedBuild],
    pub breaches: &'a Breaches,
    /// Present with a base.
    pub base_texts: Option<&'a FileTexts>,
    pub problems: &'a [SettingProblem],
    pub saved_tags: &'a [SavedTag],
    pub texts: &'a FileTexts,
    /// The levels that the configuration gives to rules.
    pub levels: BTreeMap<&'a str, Level>,
    pub families: &'a [CustomFamily],
    /// When the registry's contents are from.
    pub now: Timestamp,
    /// The time that the answer is for.
    pub day: Timestamp,
}

impl Facts<'_> {
    pub fn assessment(&self, id: SubscriptionId) -> Option<&Assessment> {
        self.assessments
            .iter()
            .find(|image| image.subscription.id == id)
    }
}

/// One subscription, with what was worked out for it.
pub struct Subject<'a> {
    pub subscription: &'a Subscription,
    pub forecast: &'a Forecast,
    pub delivery: &'a Delivery,
    pub state: Option<State>,
    pub has_base: bool,
    /// What its settings let in. What is new comes first, and then the most telling.
    pub breaches: &'a [Breach],
    /// The branches that it admits and those that the base did, if the base has its Application.
    pub admitted: Option<&'a [BTreeSet<String>; 2]>,
    pub assessment: &'a Assessment,
    pub families: &'a [CustomFamily],
    /// What it was in the base revision, if there is one that has it.
    pub before: Option<&'a Assessment>,
    /// The earlier subscriptions of the same Application that write to the same slot: one Helm
    /// parameter, or one Kustomize image.
    pub earlier: &'a [&'a Subscription],
    /// The earlier subscriptions, of any Application, that write to the same slot of the same file.
    pub earlier_writers: &'a [&'a Subscription],
    /// Another image of its Application is live.
    pub has_live_sibling: bool,
    /// The line that lists it serves another Application, where the image is live.
    pub line_works_elsewhere: bool,
    pub now: Timestamp,
}

/// One deployed build.
pub struct BuildSubject<'a> {
    pub build: &'a AssessedBuild,
    pub breach: Option<&'a Breach>,
    /// The subscription by which its Application tracks the image.
    pub tracker: Option<Subject<'a>>,
    pub has_base: bool,
}

impl BuildSubject<'_> {
    /// `application/alias` or `application/image`, quoted for a message.
    pub fn name(&self) -> String {
        self.tracker
            .as_ref()
            .map_or_else(|| code(self.build.deployed.name()), Subject::name)
    }
}

impl<'a> Subject<'a> {
    pub fn new(assessment: &'a Assessment, facts: &'a Facts<'a>) -> Self {
        Self {
            subscription: &assessment.subscription,
            forecast: &assessment.forecast,
            delivery: &assessment.delivery,
            state: assessment.state,
            has_base: facts.base_texts.is_some(),
            breaches: facts
                .breaches
                .of_settings
                .get(&assessment.subscription.id)
                .map_or(&[], Vec::as_slice),
            admitted: facts.breaches.admitted.get(&assessment.subscription.id),
            assessment,
            families: facts.families,
            before: assessment.before.as_deref(),
            earlier: &[],
            earlier_writers: &[],
            has_live_sibling: false,
            line_works_elsewhere: false,
            now: facts.now,
        }
    }

    /// The most telling breach that the change adds.
    pub fn added_breach(&self) -> Option<&'a Breach> {
        self.breaches
            .first()
            .filter(|breach| self.has_base && breach.is_new)
    }

    pub fn exposure(&self, is_added: bool) -> Exposure {
        let before = self.before.iter().map(|before| &before.subscription);
        Exposure {
            is_added,
            lines_in_base: before
                .flat_map(|before| [before.filter_at().clone(), before.strategy_at().clone()])
                .collect(),
        }
    }

    /// For a finding about the filter. `None` where it admits more than before, and all of that may deploy.
    pub fn exposure_by_filter(&self) -> Option<Exposure> {
        if self.added_breach().is_some() {
            return Some(self.exposure(true));
        }
        let [now, before] = self.admitted?;
        now.is_subset(before).then(|| self.exposure(false))
    }

    /// How the pick stands with the policy, by its names and by any origin that was looked up.
    pub fn standing_of_pick(&self) -> Option<Standing> {
        let lineage = self.forecast.lineage_of_pick(self.families)?;
        Some(lineage.standing(self.subscription.policy.as_ref()?))
    }

    /// `application/alias`, quoted for a message.
    pub fn name(&self) -> String {
        code(self.subscription.name())
    }

    /// "`shop/web` would deploy `main-32e4b43`"
    pub fn would_deploy(&self, tag: &str) -> String {
        format!("{} {} {}", self.name(), self.delivery.verb(), code(tag))
    }

    /// Present where the registry settled the pick; so never offline.
    pub fn evidence(&self) -> Option<&Evidence> {
        self.forecast.settled_evidence()
    }

    /// The subscription, unless a template leaves its settings in doubt.
    pub fn certain(&self) -> Option<&Subscription> {
        Some(self.subscription).filter(|subscription| subscription.is_certain())
    }
}

/// How a finding about what can reach an Application stands with the base.
pub struct Exposure {
    pub is_added: bool,
    /// Where the base would have had an ignore comment for it.
    pub lines_in_base: Vec<Location>,
}

/// The subscriptions that have something in common, so that a rule need not compare every pair.
#[derive(Default)]
pub struct Groups<'a> {
    members: Vec<Vec<&'a Subscription>>,
    /// For each assessment: its group, and its rank in that group.
    places: Vec<(usize, usize)>,
}

impl<'a> Groups<'a> {
    pub fn of<K: Hash + Eq>(facts: &Facts<'a>, key: impl Fn(&'a Subscription) -> K) -> Self {
        let mut groups = Self::default();
        let mut numbers = HashMap::new();
        for assessment in facts.assessments {
            let subscription = &assessment.subscription;
            // The controller skips an image that is not live, so it competes with nothing.
            let apart = matches!(assessment.delivery.outcome, Outcome::NotLive(_))
                .then_some(subscription.id);
            let number = *numbers
                .entry((key(subscription), apart))
                .or_insert_with(|| {
                    groups.members.push(Vec::new());
                    groups.members.len() - 1
                });
            groups.places.push((number, groups.members[number].len()));
            groups.members[number].push(subscription);
        }
        groups
    }

    /// The members of its group that come before the assessment at `position`.
    pub fn before(&self, position: usize) -> &[&'a Subscription] {
        let (number, rank) = self.places[position];
        &self.members[number][..rank]
    }
}
