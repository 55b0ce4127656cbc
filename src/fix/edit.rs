//! Carries out edits on a file's bytes, leaving every other byte as it is.

use std::collections::BTreeMap;

use super::refusal::Refusal;
use super::splice::{Site, Splice};
use crate::model::Edit;
use crate::text::encoding;
use crate::text::yaml::{self, Node};

pub struct Edited<'a> {
    pub bytes: Vec<u8>,
    pub left_out: Vec<(&'a Edit, Refusal)>,
}

pub fn apply<'a>(file: &str, bytes: &[u8], edits: &[&'a Edit]) -> Result<Edited<'a>, Refusal> {
    let text = encoding::decode(bytes);
    if encoding::encode_like(bytes, &text) != bytes {
        return Err(Refusal::StrayBytes);
    }
    let parsed = yaml::parse(file, &text);
    if !parsed.errors.is_empty() {
        return Err(Refusal::NotPlainYaml);
    }

    let sites = sites(&text, &parsed.documents);
    let mut splices = Vec::new();
    let mut left_out = Vec::new();
    for edit in edits {
        let splice = |part| site_of(part, &sites)?.splice(part);
        match edit
            .parts()
            .into_iter()
            .map(splice)
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(parts) => splices.extend(parts),
            Err(refusal) => left_out.push((*edit, refusal)),
        }
    }
    let edited = spliced(&text, splices);
    let reparsed = yaml::parse(file, &edited);
    if !reparsed.errors.is_empty() || reparsed.documents.len() != parsed.documents.len() {
        return Err(Refusal::WouldBreakYaml);
    }
    Ok(Edited {
        bytes: encoding::encode_like(bytes, &edited),
        left_out,
    })
}

/// Each field, by its line and column.
fn sites<'a>(text: &'a str, documents: &'a [Node]) -> BTreeMap<(usize, u32), Site<'a>> {
    let mut sites = BTreeMap::new();
    for map in documents.iter().flat_map(Node::descendants) {
        for field in map.fields() {
            sites
                .entry((field.at.line, field.at.column))
                .or_insert(Site { text, map, field });
        }
    }
    sites
}

fn site_of<'a>(edit: &Edit, sites: &BTreeMap<(usize, u32), Site<'a>>) -> Result<Site<'a>, Refusal> {
    let site = match edit {
        Edit::AddPatch { .. } => sites.values().next(),
        _ => sites.get(&(edit.at().line, edit.at().column)),
    };
    site.copied().ok_or(Refusal::NotPlainYaml)
}

/// Of two that overlap, the later is made.
fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| range.start);
    let (mut pieces, mut untouched) = (Vec::new(), text.len());
    for (range, replacement) in splices.iter().rev() {
        if range.end <= untouched {
            pieces.extend([&text[range.end..untouched], replacement]);
            untouched = range.start;
        }
    }
    pieces.push(&text[..untouched]);
    pieces.into_iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NewValue;

    fn edited(text: &str, edit: impl Fn(crate::text::Location) -> Edit) -> String {
        let documents = yaml::parse("f", text).documents;
        let at = documents[0]
            .all_fields()
            .find(|field| field.key == "a")
            .unwrap()
            .at
            .clone();
        String::from_utf8(apply("f", text.as_bytes(), &[&edit(at)]).unwrap().bytes).unwrap()
    }

    #[test]
    fn a_new_field_follows_its_neighbour_in_the_same_style() {
        for (before, after) in [
            (
                "m:\r\n  a: x # c\r\n  z: 1",
                "m:\r\n  a: x # c\r\n  b: '^\\d'\r\n  z: 1",
            ),
            ("- 'a': \"x\"", "- 'a': \"x\"\n  'b': \"^\\\\d\""),
            (
                "a: >-\n  x\n\n# c\nz: 1\n",
                "a: >-\n  x\nb: '^\\d'\n\n# c\nz: 1\n",
            ),
            ("{é: 1, a: x}", "{é: 1, a: x, b: '^\\d'}"),
            (
                "{\n\t\"a\": \"x\"\n}",
                "{\n\t\"a\": \"x\",\n\t\"b\": \"^\\\\d\"\n}",
            ),
            ("a: x\nb:\nz: 1\n", "a: x\nb: '^\\d'\nz: 1\n"),
        ] {
            assert_eq!(
                edited(before, |beside| Edit::Set {
                    beside,
                    key: "b".into(),
                    value: NewValue::Text("^\\d".into())
                }),
                after
            );
        }
    }

    #[test]
    fn a_replaced_value_keeps_its_anchor_and_comment() {
        for (before, after) in [
            ("a: &n ' x' # c\n", "a: &n 'y' # c\n"),
            ("a: | # c\n  x\nz: 1\n", "a: y # c\nz: 1\n"),
        ] {
            assert_eq!(
                edited(before, |at| Edit::Replace {
                    at,
                    value: "y".into()
                }),
                after
            );
        }
    }
}
