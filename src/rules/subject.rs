//! What rules look at.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::model::{
    Assessment, CustomFamily, Delivery, Evidence, Forecast, Inventory, Level, SavedTag,
    SettingProblem, Standing, State, Subscription, SubscriptionId,
};
use crate::text::FileTexts;
use crate::text::wording::code;

/// All that is known of one revision of the repository.
pub struct Facts<'a> {
    pub assessments: &'a [Assessment],
    /// The images that Applications run without tracking them.
    pub promoted: &'a [Assessment],
    pub has_base: bool,
    pub problems: &'a [SettingProblem],
    pub saved_tags: &'a [SavedTag],
    pub texts: &'a FileTexts,
    /// The levels that the configuration gives to rules.
    pub levels: BTreeMap<&'a str, Level>,
    pub families: &'a [CustomFamily],
    pub now: Timestamp,
}

impl Facts<'_> {
    pub fn assessment(&self, id: SubscriptionId) -> Option<&Assessment> {
        self.assessments
            .iter()
            .find(|one| one.subscription.id == id)
    }
}

/// One subscription, with what was worked out for it.
pub struct Subject<'a> {
    pub subscription: &'a Subscription,
    pub forecast: &'a Forecast,
    pub delivery: &'a Delivery,
    pub state: Option<State>,
    /// False where the Application runs the image, and people promote it by hand.
    pub is_tracked: bool,
    pub has_base: bool,
    pub families: &'a [CustomFamily],
    /// What it was in the base revision, if there is one that has it.
    pub before: Option<&'a Assessment>,
    /// The earlier subscriptions of the same Application that write to the same slot: one Helm
    /// parameter, or one Kustomize image.
    pub earlier: &'a [&'a Subscription],
    /// The earlier subscriptions, of any Application, that write to the same slot of the same file.
    pub earlier_writers: &'a [&'a Subscription],
    pub now: Timestamp,
}

impl<'a> Subject<'a> {
    pub fn new(assessment: &'a Assessment, facts: &'a Facts<'a>) -> Self {
        Self {
            subscription: &assessment.subscription,
            forecast: &assessment.forecast,
            delivery: &assessment.delivery,
            state: assessment.state,
            is_tracked: true,
            has_base: facts.has_base,
            families: facts.families,
            before: assessment.before.as_deref(),
            earlier: &[],
            earlier_writers: &[],
            now: facts.now,
        }
    }

    /// Whether there is a base, and the change sets the current tag.
    pub fn sets_current(&self) -> bool {
        let differs = |before: &Assessment| match before.subscription.current_tag() {
            Some(old) => Some(old) != self.subscription.current_tag(),
            None => self.subscription.certain_current().is_some(),
        };
        self.has_base && self.before.is_none_or(differs)
    }

    /// How a tag stands with the policy, by its names and by any origin that was looked up.
    pub fn standing(&self, tag: &str) -> Option<Standing> {
        let origin = if self.forecast.pick.tag() == Some(tag) {
            self.forecast.pick_origin.as_ref()
        } else {
            self.forecast
                .current_origin
                .as_ref()
                .filter(|_| self.subscription.current_tag() == Some(tag))
        };
        let policy = self.subscription.policy.as_ref()?;
        let known = self
            .forecast
            .evidence
            .as_ref()
            .map(|evidence| &evidence.inventory);
        Some(Inventory::holding(tag, known, self.families).standing_with(tag, origin, policy))
    }

    /// Its alias, quoted for a message.
    pub fn name(&self) -> String {
        code(self.subscription.short_name())
    }

    /// "`web` would deploy `main-32e4b43`"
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
