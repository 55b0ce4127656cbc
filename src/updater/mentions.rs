//! What a script or a program does with the settings that it mentions.

use std::sync::LazyLock;

use regex::Regex;

use super::annotations::IMAGE_LIST;
use crate::model::Image;
use crate::model::manifest::UPDATER_GROUP;
use crate::text::Partial;
use crate::text::comments::is_comment;
use crate::text::wording::pattern;

/// A setting's key with a value after it, or a JSON patch's path to one.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"argocd-image-updater\\*\.argoproj\\*\.io(?:~1|/(?:\{\{.*?\}\}|\$\{.*?\}|[\w./%{}$\\-])+["'`\]]*\s*(?::|=>|=[^=]))"#,
        r#"|\bimage_?[nN]ame["']?\s*[:=]\s*(?:["'`$\{]|f["']|[\w.-]+/|[a-z]\w*[.(])"#,
    ))
});
/// Such words stand in for a name that the reader is to supply.
const STAND_INS: [&str; 9] = [
    "example",
    "your",
    "my-",
    "myorg",
    "myapp",
    "changeme",
    "change-me",
    "placeholder",
    "replace",
];
/// A list may go on for so many lines after its key.
const LIST_LINES: usize = 3;

pub fn assigns_setting(text: &str) -> bool {
    text.lines()
        .any(|line| !is_comment(line) && ASSIGNMENT.is_match(line))
}

/// Whether it has a say in which tag is picked.
pub fn selects_tags(text: &str) -> bool {
    let keys = [
        "update-strategy",
        "updateStrategy",
        "allow-tags",
        "allowTags",
        "ignore-tags",
        "ignoreTags",
    ];
    keys.iter().any(|key| text.contains(key))
}

/// Whether an image list, or a resource's `imageName`, holds a literal image that is no mere example.
pub fn names_real_image(text: &str) -> bool {
    let lines: Vec<&str> = text.lines().filter(|line| !is_comment(line)).collect();
    let values = lines.iter().enumerate().filter_map(|(number, line)| {
        let (_, value) = line
            .split_once(IMAGE_LIST)
            .or_else(|| line.split_once("imageName"))?;
        let goes_on = !value.contains(|c: char| c.is_alphanumeric());
        let following = lines
            .iter()
            .skip(number + 1)
            .take(if goes_on { LIST_LINES } else { 0 });
        Some(following.fold(value.to_owned(), |value, line| value + " " + line))
    });
    values.into_iter().any(|value| {
        let value = Partial::from_template(&value);
        value
            .as_str()
            .split([' ', ',', '"', '\'', '`', '\\'])
            .any(is_real_image)
    })
}

fn is_real_image(word: &str) -> bool {
    let reference = word.rsplit('=').next().unwrap_or(word);
    let image = Image::parse(reference);
    let looks_like_one = reference.contains('/') || word.trim_start_matches('=').contains('=');
    let is_stand_in = STAND_INS
        .iter()
        .any(|stand_in| image.identity().contains(stand_in));
    looks_like_one
        && image.package().is_some()
        && !reference.contains(UPDATER_GROUP)
        && !is_stand_in
}
