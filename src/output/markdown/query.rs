use super::page::Section;
use super::parts;
use super::parts::{name, unresolved};
use crate::model::{Analysis, Assessment};
use crate::output::escape::markdown_message;
use crate::output::{answer, cause, phrases, status};

pub fn sections(analysis: &Analysis, explains: bool) -> Vec<Option<Section>> {
    let mut sections = Vec::new();
    for (assessment, raised) in analysis.with_findings() {
        sections.push(facts(assessment, analysis.asked_tag.as_deref()));
        sections.push(Section::list(
            "",
            cause::group(raised).iter().map(parts::cause),
        ));
        if explains {
            sections.extend(explanation(assessment));
        }
    }
    sections.push(parts::table(&status::pinned_table(analysis)));
    let others: Vec<_> = analysis
        .findings
        .iter()
        .filter(|finding| finding.subscription.is_none())
        .collect();
    sections.push(Section::list(
        "",
        cause::group(others)
            .iter()
            .map(parts::cause)
            .chain(analysis.unresolved.iter().map(unresolved)),
    ));
    sections
}

fn facts(assessment: &Assessment, asked_tag: Option<&str>) -> Option<Section> {
    let Assessment {
        subscription,
        forecast,
        ..
    } = assessment;
    let verb = if forecast.pick.is_settled() {
        format!(" {}", assessment.delivery.verb())
    } else {
        ":".to_owned()
    };
    let pick = markdown_message(&phrases::pick(&forecast.pick));
    let heading = format!("## {}{verb} {pick}\n\n", name(subscription.name()));
    let mut rows = answer::rows(assessment, asked_tag);
    rows.push(("settings", phrases::settings(subscription)));
    rows.extend(
        forecast
            .inventory()
            .map(|inventory| ("families", phrases::families(&inventory.families, 8))),
    );
    let rows = rows
        .into_iter()
        .map(|(label, value)| vec![label.to_owned(), markdown_message(&value)]);
    Section::table(
        &heading,
        &["image", &name(subscription.image().identity())],
        rows,
    )
}

fn explanation(assessment: &Assessment) -> [Option<Section>; 3] {
    let funnel = answer::funnel(assessment)
        .into_iter()
        .map(|step| vec![step.tags_left.to_string(), step.label.to_owned()]);
    let rivals = answer::rivals(&assessment.forecast)
        .into_iter()
        .map(|(tag, reason)| format!("{} {}", name(tag), markdown_message(&reason)));
    let settings = answer::effective_settings(&assessment.subscription)
        .into_iter()
        .map(|setting| {
            let from = setting.at.map_or_else(|| "default".to_owned(), name);
            vec![setting.name.to_owned(), name(setting.value), from]
        });
    [
        Section::table("", &["Tags", "Step"], funnel),
        Section::list("Why others lost:\n\n", rivals),
        Section::table("", &["Setting", "Value", "From"], settings),
    ]
}
