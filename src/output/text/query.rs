//! The answer for each image of the target.

use super::{image, parts, snippet, table};
use crate::model::{Analysis, Finding};
use crate::output::{answer, cause, status};

pub fn blocks(analysis: &Analysis, explains: bool) -> Vec<String> {
    let briefs = |findings: Vec<&Finding>| {
        cause::group(findings)
            .iter()
            .map(snippet::brief)
            .collect::<String>()
    };
    let mut blocks = Vec::new();
    for (assessment, findings) in analysis.with_findings() {
        let rows = answer::rows(assessment, analysis.asked_tag.as_deref());
        blocks.push(image::title(assessment) + &image::rows(&rows) + &image::chart(assessment));
        blocks.extend(explains.then(|| image::explanation(assessment)));
        blocks.push(briefs(findings));
    }
    blocks.push(table::render(&status::pinned_table(analysis)));
    blocks.push(briefs(
        analysis
            .findings
            .iter()
            .filter(|finding| finding.subscription.is_none())
            .collect(),
    ));
    blocks.extend(parts::unknowns(analysis));
    blocks.push(parts::notes(analysis));
    blocks
}
