//! One item of `applicationRefs`.

use crate::go::glob::Glob;
use crate::model::{Application, ApplicationId, labels};
use crate::text::Located;
use crate::text::shortlist::{self, Need};
use crate::text::yaml::Node;

#[derive(Debug)]
pub struct Reference {
    /// That of the Application which stands in where the reference matches none here.
    pub id: ApplicationId,
    pub pattern: Located,
    /// `None` for a malformed pattern.
    pub glob: Option<Glob>,
    pub node: Node,
}

impl Reference {
    pub fn read(node: &Node) -> Self {
        let pattern = node
            .located("namePattern")
            .unwrap_or_else(|| Located::new("", &node.at));
        Self {
            id: ApplicationId::fresh(),
            glob: Glob::new(pattern.value.as_str()),
            pattern,
            node: node.clone(),
        }
    }

    pub fn images(&self) -> &[Node] {
        self.node.items_at("images")
    }

    pub fn uses_annotations(&self) -> bool {
        self.node.is_true("useAnnotations")
    }

    /// The one name that the pattern can match, if it has no wildcard.
    pub fn exact_name(&self) -> Option<&str> {
        let pattern = self.pattern.value.as_str();
        (!pattern.contains(['*', '?', '[', ']', '\\'])).then_some(pattern)
    }

    /// What an Application must have for it to match.
    pub fn needs(&self) -> Vec<Need> {
        let wanted = labels::read(self.node.fields_at("labelSelectors.matchLabels"));
        let in_sets = self
            .node
            .items_at("labelSelectors.matchExpressions")
            .iter()
            .filter(|test| test.text_at("operator") == Some("In"))
            .map(|test| {
                test.texts_at("values")
                    .map(|value| shortlist::label(test.text_at("key").unwrap_or(""), value))
                    .collect()
            });
        let labels = wanted
            .iter()
            .map(|(key, value)| vec![shortlist::label(key, value.as_str())]);
        labels
            .chain(in_sets)
            .chain([vec![shortlist::literal_in(self.pattern.value.as_str())]])
            .collect()
    }

    pub fn matches(&self, application: &Application) -> bool {
        let selector = self.node.get("labelSelectors");
        self.matches_name(application)
            && selector.is_none_or(|selector| labels::selects(selector, &application.labels))
    }

    pub fn matches_name(&self, application: &Application) -> bool {
        let name = &application.name;
        // A reference that lists its own images stands for its Application by itself, and need not guess.
        let may_be_named = self.uses_annotations() && name.could_be(self.pattern.value.as_str());
        may_be_named
            || self
                .glob
                .as_ref()
                .is_some_and(|glob| glob.matches(name.as_str()))
    }

    /// The controller's score: the reference with the highest is tried first.
    pub fn specificity(&self) -> usize {
        let pattern = self.pattern.value.as_str();
        let outside_classes = pattern.split(['[', ']']).step_by(2).flat_map(str::chars);
        let literals = outside_classes.filter(|c| !"*?".contains(*c)).count();
        let exactness = if pattern.contains(['*', '?', '[', ']']) {
            0
        } else {
            1_000_000
        };
        let selector = self.node.get("labelSelectors");
        literals
            + exactness
            + selector.map_or(0, |selector| {
                10_000 + 100 * labels::requirement_count(selector)
            })
    }
}
