//! Texts that a pattern matches, made from its own parts.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

/// Stands where the pattern takes any word.
pub const ANY_WORD: char = '*';
const MOST_SAMPLES: usize = 64;
/// No tag is longer.
const LONGEST: usize = 128;

/// One for each way through the alternatives, as far as the limit goes.
pub fn samples(tree: &Hir) -> Vec<String> {
    let mut all = match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => vec![run_of(class, 1)],
        HirKind::Capture(group) => samples(&group.sub),
        HirKind::Repetition(repetition) => repeated(repetition),
        HirKind::Alternation(choices) => choices.iter().flat_map(samples).collect(),
        HirKind::Concat(parts) => parts.iter().fold(vec![String::new()], |starts, part| {
            let ends = samples(part);
            let joined =
                itertools::iproduct!(&ends, &starts).map(|(end, start)| format!("{start}{end}"));
            joined
                .filter(|text| text.len() <= LONGEST)
                .take(MOST_SAMPLES)
                .collect()
        }),
    };
    all.truncate(MOST_SAMPLES);
    all
}

fn repeated(Repetition { min, max, sub, .. }: &Repetition) -> Vec<String> {
    let (least, most) = (
        (*min as usize).min(LONGEST + 1),
        max.map_or(usize::MAX, |most| most as usize),
    );
    match sub.kind() {
        HirKind::Class(class)
            if most > least
                && most > 7
                && least <= 5
                && "gz".chars().all(|letter| holds(class, letter)) =>
        {
            vec![ANY_WORD.to_string()]
        }
        // As long as a short commit hash, or as a build number.
        HirKind::Class(class) if most > 1 => vec![run_of(
            class,
            if holds(class, 'a') { 7 } else { 2 }.clamp(least, most.max(least)),
        )],
        _ => {
            let once = samples(sub)
                .into_iter()
                .map(|text| text.repeat(least.max(1)));
            (least == 0)
                .then(String::new)
                .into_iter()
                .chain(once.filter(|_| most > 0))
                .collect()
        }
    }
}

fn holds(class: &Class, character: char) -> bool {
    match class {
        Class::Unicode(class) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&character)),
        Class::Bytes(class) => class
            .iter()
            .any(|range| (range.start().into()..=range.end().into()).contains(&character)),
    }
}

/// Digits and hexadecimal letters by turns, where the class has them, so that it looks like a hash.
fn run_of(class: &Class, length: usize) -> String {
    // A lone `.` mostly stands for itself.
    if length == 1 && holds(class, '.') && holds(class, '1') {
        return ".".to_owned();
    }
    let among = |characters: &str| -> Vec<char> {
        characters
            .chars()
            .filter(|character| holds(class, *character))
            .collect()
    };
    let mut usable = among("1a2b3c4d5e");
    if usable.is_empty() {
        usable = among("-._06789fghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    }
    usable.into_iter().cycle().take(length).collect()
}

#[cfg(test)]
mod tests {
    use crate::go::regexp::Regexp;

    #[test]
    fn a_sample_for_each_alternative() {
        let samples = |pattern| Regexp::new(pattern).unwrap().samples();
        assert_eq!(
            samples("^(main|develop)-[0-9a-f]{7,40}$"),
            ["main-1a2b3c4", "develop-1a2b3c4"]
        );
        assert_eq!(samples(r"^v?\d+\.\d+$"), ["12.12", "v12.12"]);
        assert_eq!(samples(r"^[a-z]+-\d{3}"), ["*-123"]);
        assert_eq!(samples("(?i)^dev$"), ["dev"]);
        assert_eq!(samples(&"(a1|b2)".repeat(40)).len(), 64);
    }
}
