//! SARIF 2.1.0, for code scanning.

use std::collections::HashMap;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

use super::cause::Cause;
use super::unknowns::Unknown;
use super::{cause, escape, gap, notes, unknowns};
use crate::model::{Analysis, Level};
use crate::rules::{self, Rule};
use crate::text::Location;
use crate::text::hash::sha256_hex;

const PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    column_kind: &'static str,
    results: Vec<Alert>,
    invocations: [Invocation; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Tool {
    Driver {
        name: &'static str,
        version: &'static str,
        rules: Vec<Descriptor>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    id: &'static str,
    short_description: Message,
    full_description: Message,
    help: Message,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: &'static str,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    rule_id: &'static str,
    #[serde(flatten)]
    notification: Notification,
    partial_fingerprints: Fingerprints,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline_state: Option<&'static str>,
}

#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "primaryLocationLineHash")]
    for_github: String,
    #[serde(rename = "wouldDeploy/v1")]
    for_others: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
    #[serde(skip_serializing_if = "Option::is_none")]
    locations: Option<[ResultLocation; 1]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum ResultLocation {
    PhysicalLocation {
        artifact_location: Artifact,
        region: Region,
    },
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: u32,
}

pub fn render(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let run = Run {
        tool: Tool::Driver {
            name: "would-deploy",
            version: env!("CARGO_PKG_VERSION"),
            rules: rules::ALL.iter().copied().map(descriptor).collect(),
        },
        column_kind: "unicodeCodePoints",
        results: alerts(analysis),
        invocations: [Invocation {
            execution_successful: true,
            tool_execution_notifications: notifications(analysis),
        }],
    };
    let log = Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    };
    escape::json(&log, out)
}

fn level(level: Level) -> &'static str {
    if level == Level::Notice {
        "note"
    } else {
        level.name()
    }
}

fn descriptor(rule: &Rule) -> Descriptor {
    Descriptor {
        id: rule.id,
        short_description: Message {
            text: rule.summary.to_owned(),
        },
        full_description: Message {
            text: rule.explanation.to_owned(),
        },
        help: Message {
            text: format!("{} {}", rule.explanation, rule.remedy),
        },
        default_configuration: Configuration {
            level: level(rule.level),
        },
    }
}

fn notification(severity: Level, text: &str, at: Option<&Location>) -> Notification {
    let place = |at: &Location| ResultLocation::PhysicalLocation {
        artifact_location: Artifact {
            uri: utf8_percent_encode(&at.file, PATH).to_string(),
        },
        region: Region {
            start_line: at.line.max(1),
            start_column: at.column.max(1),
        },
    };
    // SARIF reads `[text](target)` in a message as a link.
    let text = escape::plain(text).replace("](", "]\\(");
    Notification {
        level: level(severity),
        message: Message { text },
        locations: at.map(|at| [place(at)]),
    }
}

fn alerts(analysis: &Analysis) -> Vec<Alert> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let alert = |cause: Cause<'_>| {
        let finding = cause.lead;
        // Free of files, lines and picks, so that an alert survives a move and a new build.
        let identity = sha256_hex(format!("{}\n{}", finding.rule, finding.subject()).as_bytes());
        let occurrence = occurrences.entry(identity.clone()).or_default();
        *occurrence += 1;
        let fingerprint = format!("{}:{occurrence}", &identity[..32]);
        let state = if finding.is_new() { "new" } else { "unchanged" };
        Alert {
            rule_id: finding.rule,
            notification: notification(
                finding.level,
                &cause.sentences().join(" "),
                Some(&finding.at),
            ),
            partial_fingerprints: Fingerprints {
                for_github: fingerprint.clone(),
                for_others: fingerprint,
            },
            baseline_state: analysis.comparison.is_some().then_some(state),
        }
    };
    cause::group(&analysis.findings)
        .into_iter()
        .map(alert)
        .collect()
}

fn notifications(analysis: &Analysis) -> Vec<Notification> {
    let warning =
        |unknown: Unknown<'_>| notification(Level::Warning, &unknown.text, Some(unknown.at));
    let old = analysis.unresolved.iter().filter(|item| !item.is_new);
    let old = old.map(|item| notification(Level::Warning, &gap::words(&item.gap), Some(&item.at)));
    let notes = analysis
        .gaps
        .iter()
        .map(gap::words)
        .chain(notes::all(analysis));
    unknowns::all(analysis)
        .into_iter()
        .map(warning)
        .chain(old)
        .chain(notes.map(|note| notification(Level::Notice, &note, None)))
        .collect()
}
