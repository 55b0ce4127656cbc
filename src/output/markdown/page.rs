//! A Markdown page that fits a size limit by leaving out whole rows, from the end of each section.

use crate::text::wording::count;

/// Room for the line that says what was left out.
const NOTICE: usize = 120;

#[derive(Default)]
pub struct Section {
    head: String,
    rows: Vec<String>,
    tail: &'static str,
}

impl Section {
    /// Never cut.
    pub fn fixed(text: String) -> Self {
        Self {
            head: text + "\n",
            ..Self::default()
        }
    }

    /// Shown whole, or not at all.
    pub fn block(text: String) -> Self {
        Self {
            rows: vec![text + "\n"],
            ..Self::default()
        }
    }

    pub fn list(heading: &str, items: impl Iterator<Item = String>) -> Option<Self> {
        let rows: Vec<String> = items.map(|item| format!("- {item}\n")).collect();
        (!rows.is_empty()).then(|| Self {
            head: heading.to_owned(),
            rows,
            tail: "",
        })
    }

    pub fn table(
        heading: &str,
        columns: &[&str],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Option<Self> {
        let rows: Vec<String> = rows
            .map(|cells| format!("| {} |\n", cells.join(" | ")))
            .collect();
        (!rows.is_empty()).then(|| Self {
            head: format!(
                "{heading}| {} |\n|{}\n",
                columns.join(" | "),
                "---|".repeat(columns.len())
            ),
            rows,
            tail: "",
        })
    }

    /// The sections' rows, folded away under `summary`. Only the first keeps its head, such as a table's columns.
    pub fn fold(summary: &str, sections: Vec<Self>) -> Option<Self> {
        let mut sections = sections
            .into_iter()
            .filter(|section| !section.rows.is_empty());
        let Self { head, mut rows, .. } = sections.next()?;
        rows.extend(
            sections
                .flat_map(|section| section.rows)
                .map(|row| format!("\n{row}")),
        );
        Some(Self {
            head: format!("<details><summary>{summary}</summary>\n\n{head}"),
            rows,
            tail: "\n</details>\n",
        })
    }

    fn frame(&self) -> usize {
        self.head.len() + self.tail.len() + 1 + if self.rows.is_empty() { 0 } else { NOTICE }
    }

    fn size(&self) -> usize {
        self.rows.iter().map(String::len).sum()
    }

    fn within(&self, budget: usize) -> String {
        let mut used = 0;
        let fits = |row: &&String| {
            used += row.len();
            used <= budget
        };
        let kept: Vec<&str> = self
            .rows
            .iter()
            .take_while(fits)
            .map(String::as_str)
            .collect();
        let notice = match self.rows.len() - kept.len() {
            0 => String::new(),
            left_out => format!(
                "\n_{} left out to fit GitHub's size limit; the JSON output has them all._\n",
                count(left_out, "more row")
            ),
        };
        format!("{}{}{notice}{}", self.head, kept.concat(), self.tail)
    }
}

/// At most `limit` bytes. Small sections stay whole, and of the large ones the earlier get more room.
pub fn assemble(sections: &[Section], limit: usize) -> String {
    let mut room = limit.saturating_sub(sections.iter().map(Section::frame).sum());
    let floor = room / (2 * sections.len().max(1));
    let mut budgets: Vec<usize> = sections
        .iter()
        .map(|section| section.size().min(floor))
        .collect();
    room -= budgets.iter().sum::<usize>();
    // The first pass keeps one huge section from starving the next; the second hands out what is left.
    for divisor in [2, 1] {
        for (section, budget) in sections.iter().zip(&mut budgets) {
            let extra = (section.size() - *budget).min(room / divisor);
            *budget += extra;
            room -= extra;
        }
    }
    sections
        .iter()
        .zip(budgets)
        .map(|(section, budget)| section.within(budget))
        .collect::<Vec<_>>()
        .join("\n")
}
