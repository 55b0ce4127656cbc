//! A pattern that fits a family's tags.

use super::family;
use super::image::Tag;

/// A scheme may have changed, so only the newest tags show what a family looks like.
const SAMPLE: usize = 10;

/// The pattern that fits most of the family's newest tags.
pub fn shape<'a>(
    name: &str,
    oldest_first: impl DoubleEndedIterator<Item = &'a Tag>,
) -> Option<String> {
    let shapes: Vec<String> = oldest_first
        .rev()
        .take(SAMPLE)
        .map(|tag| shape_of(tag, name))
        .collect();
    let frequency = |shape: &&String| shapes.iter().filter(|other| other == shape).count();
    shapes.iter().rev().max_by_key(frequency).cloned()
}

fn shape_of(tag: &str, name: &str) -> String {
    let literal = |text: &str| text.replace('.', "[.]");
    let (fixed, rest) = tag
        .strip_prefix(name)
        .map_or(("", tag), |rest| (name, rest));
    let mut shape = literal(fixed);
    for (start, token) in family::tokens(rest) {
        if start > 0 {
            shape += &literal(&rest[start - 1..start]);
        }
        shape += &shape_of_token(token);
    }
    shape
}

fn shape_of_token(token: &str) -> String {
    // A short or full hash may happen to be all digits; other long numbers are dates.
    let is_number =
        token.bytes().all(|byte| byte.is_ascii_digit()) && ![7, 40].contains(&token.len());
    if family::is_hash(token) && token.starts_with('g') {
        "g[0-9a-f]+".to_owned()
    } else if family::is_hash(token) && !is_number {
        format!("[0-9a-f]{{{},{}}}", token.len().min(7), token.len().max(40))
    } else if family::ARCHITECTURES.contains(&token) {
        token.to_owned()
    } else {
        let runs = token
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| {
            if run[0].is_ascii_digit() {
                "[0-9]+".into()
            } else {
                String::from_utf8_lossy(run)
            }
        })
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::shape_of;

    #[test]
    fn a_shape_keeps_the_words_and_frees_the_stamps() {
        for (tag, name, shape) in [
            ("main-1234567", "main", "main-[0-9a-f]{7,40}"),
            (
                "main-20260820-32e4b43",
                "main",
                "main-[0-9]+-[0-9a-f]{7,40}",
            ),
            (
                "release-1.2-e7b8295",
                "release-1.2",
                "release-1[.]2-[0-9a-f]{7,40}",
            ),
            ("v1.2.3", "version", "v[0-9]+[.][0-9]+[.][0-9]+"),
            ("87-qa", "qa", "[0-9]+-qa"),
        ] {
            assert_eq!(shape_of(tag, name), shape);
        }
    }
}
