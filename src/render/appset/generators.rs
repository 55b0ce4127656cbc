//! Generators: each yields the parameters of one Application after another.

use std::collections::{HashMap, HashSet};

use serde_json::Value as Json;

use super::clusters;
use super::element::Element;
use super::engine::Engine;
use super::git::GitGenerator;
use super::template::Rendering;
use crate::model::{SetFailure, SetFault, labels};
use crate::render::context::Context;
use crate::text::yaml::{Field, Node};
use crate::text::{Located, Location};

const MOST_ELEMENTS: usize = 20_000;

pub struct Generation<'a> {
    context: &'a Context<'a>,
    engine: &'a Engine,
    /// The first thing that went wrong.
    pub failure: Option<Located<SetFailure>>,
}

impl<'a> Generation<'a> {
    pub fn new(context: &'a Context<'a>, engine: &'a Engine) -> Self {
        Self {
            context,
            engine,
            failure: None,
        }
    }

    pub fn run_all(&mut self, spec: &Node) -> Vec<Element> {
        let mut all = Vec::new();
        for generator in spec.items_at("generators") {
            // Only a generator at the top has a say in the template: one inside another has none.
            let template = generator
                .children()
                .find_map(|body| body.get("template"))
                .map(without_blanks);
            for mut element in self.run(generator) {
                element.template = template.clone().unwrap_or(element.template);
                all.push(element);
            }
        }
        all
    }

    /// One element stands for all that cannot be told.
    fn give_up(&mut self, failure: SetFailure, at: &Location) -> Vec<Element> {
        self.failure.get_or_insert(Located::new(failure, at));
        vec![Element::unknown(at)]
    }

    fn refuse(&mut self, fault: SetFault, at: &Location) -> Vec<Element> {
        self.give_up(SetFailure::Refused(fault), at)
    }

    fn run(&mut self, generator: &Node) -> Vec<Element> {
        let Some(field) = generator
            .fields()
            .iter()
            .find(|field| field.key != "selector")
        else {
            return Vec::new();
        };
        let (body, at) = (&field.value, &field.at);
        let mut elements = match field.key.as_str() {
            "list" => self.list(body),
            "git" => self.git(body, at),
            "matrix" => self.matrix(body, at),
            "merge" => self.merge(body, at),
            "clusters" => self.clusters(body, at),
            other => self.outside(other, body, at),
        };
        if let Some(selector) = generator.get("selector") {
            elements.retain(|element| element.is_partial || is_selected(element, selector));
        }
        elements
    }

    fn clusters(&mut self, body: &Node, at: &Location) -> Vec<Element> {
        let Some(mut elements) = clusters::elements(&self.context.argo_cd.clusters, body) else {
            let labels = Node::map(Vec::from_iter(clusters::known_labels(body)), at);
            let mut elements = self.outside("clusters", body, at);
            for element in &mut elements {
                element.parameters = element.parameters.merged(&labels);
            }
            return elements;
        };
        elements
            .iter_mut()
            .for_each(|element| add_values(self.engine, body, element));
        elements
    }

    /// Of what a cluster or an API would give, only the generator's own literal `values` are known.
    fn outside(&mut self, name: &str, body: &Node, at: &Location) -> Vec<Element> {
        let is_literal =
            |field: &&Field| field.value.text().is_some_and(|text| !text.contains("{{"));
        let values = body
            .fields_at("values")
            .iter()
            .filter(is_literal)
            .cloned()
            .collect();
        let parameters = Node::map(vec![Field::new("values", Node::map(values, at))], at);
        let unknown = self.give_up(SetFailure::OutsideGenerator(name.to_owned()), at);
        unknown
            .into_iter()
            .map(|element| Element {
                parameters: parameters.clone(),
                ..element
            })
            .collect()
    }

    fn list(&mut self, body: &Node) -> Vec<Element> {
        let is_templated = |key: &str| {
            body.get(key)
                .is_some_and(|node| node.is_map() || node.is_unknown())
        };
        if is_templated("elements") || is_templated("elementsYaml") {
            return self.give_up(SetFailure::TemplatedList, &body.at);
        }
        if let Some(field) = body
            .items_at("elements")
            .iter()
            .find_map(non_string)
            .filter(|_| !self.engine.is_go)
        {
            return self.refuse(SetFault::NotAString(field.key.to_string()), &field.at);
        }
        let from_yaml = body
            .get("elementsYaml")
            .map(Node::embedded)
            .unwrap_or_default();
        let all = body
            .items_at("elements")
            .iter()
            .chain(from_yaml.iter().flat_map(Node::items));
        all.cloned().map(Element::new).collect()
    }

    fn git(&mut self, body: &Node, at: &Location) -> Vec<Element> {
        let generator = GitGenerator {
            context: self.context,
            engine: self.engine,
            body,
        };
        let results = match generator.run() {
            Ok(results) => results,
            Err(failure) => return self.give_up(failure, at),
        };
        let elements = results.into_iter().flat_map(|result| match result {
            Ok(mut element) => {
                add_values(self.engine, body, &mut element);
                vec![element]
            }
            Err(failure) => self.give_up(failure, &body.at),
        });
        elements.collect()
    }

    /// The second generator may use the first one's parameters.
    fn matrix(&mut self, body: &Node, at: &Location) -> Vec<Element> {
        let [first, second] = body.items_at("generators") else {
            return self.refuse(SetFault::MatrixNeedsTwo, at);
        };
        let mut elements = Vec::new();
        for outer in self.run(first) {
            let second = Rendering::new(self.engine, &outer).generator(second);
            for inner in self.run(&second) {
                if let Some(name) = (!self.engine.is_go)
                    .then(|| disagreement(&outer, &inner))
                    .flatten()
                {
                    return self.refuse(SetFault::HalvesDisagree(name), at);
                }
                elements.push(outer.over(&inner));
            }
            if elements.len() > MOST_ELEMENTS {
                return self.give_up(
                    SetFailure::TooManyElements {
                        limit: MOST_ELEMENTS,
                    },
                    at,
                );
            }
        }
        elements
    }

    /// Mirrors applicationset/generators/merge.go in Argo CD v3.5.1.
    fn merge(&mut self, body: &Node, at: &Location) -> Vec<Element> {
        let keys: Vec<&str> = body.texts_at("mergeKeys").collect();
        let generators = body.items_at("generators");
        if generators.len() < 2 {
            return self.refuse(SetFault::MergeNeedsTwo, at);
        } else if keys.is_empty() {
            return self.refuse(SetFault::NoMergeKeys, at);
        }
        let mut elements = Vec::new();
        let mut positions = HashMap::new();
        for (number, generator) in generators.iter().enumerate() {
            let mut seen = HashSet::new();
            for element in self.run(generator) {
                let key = self.merge_key(&element, &keys);
                if element.is_partial && number > 0 {
                    // It may override any parameter of any element.
                    return vec![Element::unknown(&body.at)];
                } else if element.is_partial {
                    elements.push(element);
                } else if !seen.insert(key.clone()) {
                    return self.refuse(SetFault::RepeatedMergeKey(key), at);
                } else if number == 0 {
                    positions.insert(key, elements.len());
                    elements.push(element);
                } else if let Some(position) = positions.get(&key) {
                    elements[*position] = element.over(&elements[*position]);
                }
            }
        }
        elements
    }

    /// Whole values are compared. Under `goTemplate`, a dotted key names nothing.
    fn merge_key(&self, element: &Element, keys: &[&str]) -> String {
        let flattened = element.flattened();
        let value = |key: &&str| match self.engine.is_go {
            true => element
                .parameters
                .field_named(key)
                .map(|field| field.value.to_json()),
            false => flattened
                .get(*key)
                .map(|parameter| parameter.value.as_str().into()),
        };
        keys.iter().map(value).collect::<Json>().to_string()
    }
}

/// A generator's `values` are templates over the element's other parameters.
fn add_values(engine: &Engine, generator: &Node, element: &mut Element) {
    if let Some(values) = generator.get("values") {
        let values = Field::new("values", Rendering::new(engine, element).tree(values));
        element.parameters = element
            .parameters
            .merged(&Node::map(vec![values], &generator.at));
    }
}

/// Without `goTemplate`, list.go takes only strings, and a map of them under `values`.
fn non_string(element: &Node) -> Option<&Field> {
    let own = element
        .fields()
        .iter()
        .filter(|field| field.key != "values");
    own.chain(element.fields_at("values"))
        .find(|field| !field.value.to_json().is_string())
}

/// Without `goTemplate`, `CombineStringMaps` refuses a parameter with two values.
fn disagreement(first: &Element, second: &Element) -> Option<String> {
    let second = second.flattened();
    let differs = |(name, parameter): &(String, Located)| {
        second.get(name).is_some_and(|other| {
            other.value != parameter.value && other.value.is_known() && parameter.value.is_known()
        })
    };
    first
        .flattened()
        .into_iter()
        .find(differs)
        .map(|(name, _)| name)
}

fn is_selected(element: &Element, selector: &Node) -> bool {
    let as_labels = element
        .flattened()
        .into_iter()
        .map(|(key, value)| (key, value.value));
    labels::selects(selector, &as_labels.collect())
}

/// A generator's template must spell out required fields, and leaves those that it does not
/// override empty.
fn without_blanks(template: &Node) -> Node {
    if !template.is_map() {
        return template.clone();
    }
    let is_filled = |field: &&Field| !field.value.is_null() && field.value.text() != Some("");
    let cleaned = |field: &Field| Field {
        value: without_blanks(&field.value),
        ..field.clone()
    };
    Node::map(
        template
            .fields()
            .iter()
            .filter(is_filled)
            .map(cleaned)
            .collect(),
        &template.at,
    )
}
