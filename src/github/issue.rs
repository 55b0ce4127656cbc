//! The one issue that holds the latest report.

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

use super::writer::{Writer, worded};
use crate::model::Analysis;
use crate::net::api;
use crate::output::{failure, markdown};

const MARKER: &str = "<!-- would-deploy:report -->";
const TITLE: &str = "would-deploy: registry report";
/// Bytes, which is the stricter reading of GitHub's limit.
const LARGEST_BODY: usize = 65_535;
const MOST_PAGES: u32 = 50;

/// Only what we use, since GitHub sends null for much, such as the author of a deleted account.
#[derive(Deserialize)]
struct Issue {
    number: u64,
    html_url: Url,
    body: Option<String>,
    user: Option<Account>,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Account {
    login: String,
}

/// The issue's address.
pub async fn post(writer: &Writer, analysis: &Analysis) -> Result<Url> {
    let body = format!(
        "{MARKER}\n{}",
        markdown::render(analysis, LARGEST_BODY - MARKER.len() - 1)
    );
    let (github, route) = (
        &writer.github,
        format!(
            "/repos/{}/{}/issues",
            writer.repository.owner, writer.repository.name
        ),
    );
    let login = own_login(writer).await?;
    let search = async || find(writer, &route, login.as_deref()).await;
    let issue: Issue = match search().await? {
        Some(Issue { number, .. }) => {
            let route = format!("{route}/{number}");
            let send = async || github.patch(&route, Some(&json!({"body": body}))).await;
            let look = async || {
                let issue: Issue = github.get(&route, None::<&()>).await.map_err(worded)?;
                Ok((issue.body.as_ref() == Some(&body)).then_some(issue))
            };
            writer.write(send, look).await?
        }
        None => {
            writer
                .write(
                    async || {
                        github
                            .post(&route, Some(&json!({"title": TITLE, "body": body})))
                            .await
                    },
                    search,
                )
                .await?
        }
    };
    Ok(issue.html_url)
}

/// `None` for the token of a workflow or an App, which may not ask who it is.
async fn own_login(writer: &Writer) -> Result<Option<String>> {
    match writer
        .github
        .get::<Account, _, ()>("/user", None)
        .await
        .map_err(api::failure_of)
    {
        Ok(user) => Ok(Some(user.login)),
        Err(cause) if cause.refusal().is_some_and(|answer| answer.status == 403) => Ok(None),
        Err(cause) => Err(anyhow!(failure::github(&cause))),
    }
}

/// Anyone can paste the marker into an issue, so the author must be the token's own account
/// too, or where that is not known a bot, whose name no person can take.
async fn find(writer: &Writer, route: &str, login: Option<&str>) -> Result<Option<Issue>> {
    let is_ours = |issue: &Issue| {
        let has_marker = issue
            .body
            .as_ref()
            .is_some_and(|body| body.trim_start().starts_with(MARKER));
        let author = issue.user.as_ref().map_or("", |user| &user.login);
        has_marker
            && login.map_or(author.ends_with("[bot]"), |login| login == author)
            && issue.pull_request.is_none()
    };
    for number in 1..=MOST_PAGES {
        let mut query = vec![
            ("state", "open".to_owned()),
            ("per_page", "100".to_owned()),
            ("page", number.to_string()),
        ];
        query.extend(login.map(|login| ("creator", login.to_owned())));
        let page: octocrab::Page<Issue> = writer
            .github
            .get(route, Some(&query))
            .await
            .map_err(worded)?;
        let found = page.items.into_iter().find(is_ours);
        if found.is_some() || page.next.is_none() {
            return Ok(found);
        }
    }
    bail!("there are more than {MOST_PAGES} pages of open issues")
}
