//! The real `action.yml` and the example workflows under `act`, with local stand-ins for outside actions.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::http::Reply;
use crate::support::manifests::{MAIN_ONLY, settlement};
use crate::support::{
    Hub, Repo, TOKEN, assert_has, assert_lacks, program, project_file, read_project_file,
};

/// The repository that hosts the Action.
const ACTION: &str = "tools/would-deploy";
const ACTION_FILES: [&str; 9] = [
    "action.yml",
    ".github",
    "Cargo.toml",
    "Cargo.lock",
    "src",
    "templates",
    "benches",
    "README.md",
    "examples",
];

const ACTION_TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/action-build");

/// Each outside action's script. `$STORE` outlives the job.
const STAND_INS: [(&str, &str, &str); 3] = [
    (
        "cache/restore",
        "path key restore-keys",
        r#"for saved in "$STORE/${RESTORE_KEYS:-$KEY}"*; do if [ -d "$saved" ]; then mkdir -p "$FILES"; cp -R "$saved/." "$FILES"; fi; done"#,
    ),
    (
        "cache/save",
        "path key",
        r#"mkdir -p "$STORE/$KEY"; cp -R "$FILES/." "$STORE/$KEY""#,
    ),
    ("upload-artifact", "path name", r#"cp "$FILES" "$STORE/""#),
];

struct Runner {
    repo: Repo,
    hub: Hub,
}

impl Runner {
    fn new(repo: Repo) -> Self {
        for (name, inputs, script) in STAND_INS {
            let inputs: Value = inputs
                .split(' ')
                .map(|input| (input, json!({"description": input})))
                .collect();
            let env = json!({"FILES": "${{ inputs.path }}", "KEY": "${{ inputs.key }}", "RESTORE_KEYS": "${{ inputs.restore-keys }}"});
            let runs = json!({"using": "composite", "steps": [{"shell": "bash", "run": script, "env": env}]});
            repo.write(
                &format!("../actions/{name}/action.yml"),
                &json!({"name": name, "inputs": inputs, "runs": runs}).to_string(),
            );
        }
        ["store", "actions/would-deploy"]
            .iter()
            .for_each(|folder| std::fs::create_dir(repo.home.join(folder)).unwrap());
        let copy = Command::new("cp")
            .arg("-Rp")
            .args(ACTION_FILES.map(project_file))
            .arg(repo.home.join("actions/would-deploy"))
            .status();
        assert!(copy.unwrap().success());
        Self {
            repo,
            hub: Hub::incident(),
        }
    }

    /// Serves the binary under test as the release of this source.
    fn with_release(self) -> Self {
        let folder = self.repo.home.join("release");
        let mut package = Command::new("bash");
        package
            .arg(project_file(".github/action/package.sh"))
            .arg(env!("CARGO_BIN_EXE_would-deploy"))
            .arg(&folder);
        package.envs([("GZIP", "-1"), ("GITHUB_REPOSITORY", ACTION)]);
        assert!(package.output().unwrap().status.success());
        let route = format!(
            "/{ACTION}/releases/download/v{}/",
            env!("CARGO_PKG_VERSION")
        );
        self.hub.intercept(
            move |request, usual| match request.path.strip_prefix(&route) {
                Some(name) => Reply::bytes(200, std::fs::read(folder.join(name)).unwrap()),
                None => usual(),
            },
        );
        self
    }

    /// Runs a workflow as the release ships it, but for the inputs that point it at the stand-in. Gives the log.
    fn act(&self, example: &str, event: &str, payload: &Value, last_step: &str) -> (bool, String) {
        let shipped = self.repo.read(format!("../release/{example}.yml"));

        let our_step = Regex::new(&format!(
            r"(uses: {ACTION}@.*\n(?: +(?:id|continue-on-error): .*\n)?)(?: +with:\n)?"
        ))
        .unwrap();
        let mut inputs = format!(
            "${{1}}        with:\n          registry: ghcr.io={}\n",
            self.hub.registry_url
        );
        if example != "query" {
            inputs += "          at: '2026-08-21'\n";
        }
        let workflow = our_step.replace(&shipped, inputs) + last_step;
        self.repo.write("../workflow.yml", &workflow);
        self.repo.write("../event.json", &payload.to_string());

        let home = self.repo.home.display();
        let mut act = self.repo.command(program("act"));
        act.args([
            event,
            "--workflows",
            "../workflow.yml",
            "--eventpath",
            "../event.json",
            "--platform",
            "ubuntu-latest=-self-hosted",
        ]);
        act.args([
            "--no-cache-server",
            "--artifact-server-addr",
            "127.0.0.1",
            "--container-daemon-socket",
            "-",
            "--action-offline-mode",
        ]);
        act.arg(format!("--secret=GITHUB_TOKEN={TOKEN}"))
            .arg(format!("--env=STORE={home}/store"));
        act.args(
            ["GITHUB_API_URL", "GITHUB_SERVER_URL"]
                .map(|name| format!("--env={name}={}", self.hub.api_url)),
        );
        let uses = Regex::new(r"uses: (\w+)/([\w-]+)\S*(@\S+)").unwrap();
        let every_use = read_project_file("action.yml") + &workflow;
        let local = |used: regex::Captures<'_>| {
            format!(
                "--local-repository={}/{}{}={home}/actions/{}",
                &used[1], &used[2], &used[3], &used[2]
            )
        };
        act.args(
            uses.captures_iter(&every_use)
                .filter(|used| &used[2] != "checkout")
                .map(local)
                .collect::<BTreeSet<_>>(),
        );

        let toolchain = std::env::vars().filter(|(name, _)| {
            ["PATH", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"].contains(&name.as_str())
        });
        act.envs(toolchain)
            .env("ACT_DISABLE_VERSION_CHECK", "1")
            .env("CARGO_NET_OFFLINE", "true");
        act.env("CARGO_TARGET_DIR", ACTION_TARGET);
        let output = act.output().unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    }

    fn pull_request(&self, filter: Option<&str>) -> (bool, String) {
        let base = self.repo.git("rev-parse HEAD");
        let head = self
            .repo
            .commit([("apps/settlement.yaml", settlement(filter))]);
        let payload = json!({"pull_request": {"base": {"sha": base, "ref": "main"}, "head": {"sha": head, "ref": "change"}}});
        self.act("check", "pull_request", &payload, "")
    }
}

/// The Action compiles most crates just as the tests did, so starting from those saves minutes.
fn reuse_compiled_crates() {
    let ours = Path::new(env!("CARGO_BIN_EXE_would-deploy"));
    let theirs = Path::new(ACTION_TARGET).join("debug");
    if !theirs.exists() {
        std::fs::create_dir_all(&theirs).unwrap();
        let folders = ["build", "deps", ".fingerprint"].map(|name| ours.with_file_name(name));
        let mut copy = Command::new("cp");
        copy.arg("-Rp").args(folders).arg(theirs);
        assert!(copy.status().unwrap().success());
    }
}

#[test]
#[ignore = "needs act"]
fn a_pull_request_gets_its_check_run_and_the_next_one_a_warm_cache() {
    let runner = Runner::new(Repo::incident(Some(MAIN_ONLY))).with_release();
    let (passed, log) = runner.pull_request(None);
    assert!(!passed, "{log}");
    assert_lacks(&log, "Compiling");
    let posted = runner
        .hub
        .state()
        .check_runs
        .first()
        .unwrap_or_else(|| panic!("{log}"))
        .clone();
    assert_eq!(
        [&posted["conclusion"], &posted["head_sha"]],
        ["failure", &runner.repo.git("rev-parse HEAD")]
    );
    assert_eq!(
        posted["annotations"][0]["start_line"],
        runner
            .repo
            .line_of("apps/settlement.yaml", "backend.update-strategy")
    );
    assert_has(
        posted["annotations"][0]["message"].as_str().unwrap(),
        "would deploy `develop-71ce7d9`",
    );

    runner.hub.state().requests.clear();
    let (passed, log) = runner.pull_request(Some(MAIN_ONLY));
    assert!(passed, "{log}");
    assert_eq!(runner.hub.state().check_runs[1]["conclusion"], "success");
    assert_eq!(runner.hub.requests("/blobs/").len(), 0);
}

#[test]
#[ignore = "needs act"]
fn a_query_takes_its_inputs_as_text_and_sets_the_outputs() {
    let runner = Runner::new(Repo::incident(None)).with_release();
    let filter = format!(
        "regexp:^main-|\"; touch {}/injected; echo \"$(true)",
        runner.repo.home.display()
    );
    let payload = json!({"inputs": {"target": "settlement/backend", "allow-tags": filter}});
    let last_step = "        id: query\n      - run: grep -c funnel '${{ steps.query.outputs.json }}' && echo 'Got ${{ steps.query.outputs.tag }}'\n";
    let (passed, log) = runner.act("query", "workflow_dispatch", &payload, last_step);
    assert!(
        passed && !runner.repo.home.join("injected").exists(),
        "{log}"
    );
    assert_has(&log, "| Got main-32e4b43");
    assert_has(&log, "## `settlement/backend` would deploy `main-32e4b43`");
}

#[test]
#[ignore = "needs act"]
fn the_schedule_posts_the_issue_and_uploads_the_page() {
    let runner = Runner::new(Repo::incident(None)).with_release();
    let (passed, log) = runner.act("report", "schedule", &json!({}), "");
    assert!(passed, "{log}");
    assert_has(
        runner.hub.state().issues[0]["body"].as_str().unwrap(),
        "2 of 3 images need attention",
    );
    assert_has(
        &runner.repo.read("../store/report.html"),
        "<h1>2 of 3 images need attention</h1>",
    );
}

#[test]
#[ignore = "needs act, and builds the binary again"]
fn without_a_sound_release_the_action_builds_itself_once() {
    reuse_compiled_crates();
    let runner = Runner::new(Repo::incident(None)).with_release();
    runner.repo.write("../release/SHA256SUMS", "");
    let (passed, log) = runner.pull_request(Some(MAIN_ONLY));
    assert!(passed, "{log}");
    ["does not match its checksum", "`dev` profile"]
        .iter()
        .for_each(|part| assert_has(&log, part));

    runner
        .hub
        .refuse("/releases/", Reply::error(404, "Not Found"));
    let (_, log) = runner.pull_request(None);
    assert_has(&log, "No release of would-deploy matches this source");
    assert_lacks(&log, "`dev` profile");
    assert_eq!(runner.hub.state().check_runs[1]["conclusion"], "failure");
}

#[test]
#[ignore = "needs act"]
fn the_manual_workflow_asks_where_a_commit_is() {
    let runner = Runner::new(Repo::incident(None)).with_release();
    let payload = json!({"inputs": {"command": "where", "target": "32e4b43"}});
    let (passed, log) = runner.act("query", "workflow_dispatch", &payload, "");
    assert!(passed, "{log}");
    assert_has(&log, "Commit 32e4b43 is in");
}

#[test]
#[ignore = "needs curl and jq"]
fn a_private_release_is_downloaded_with_the_token() {
    let runner = Runner::new(Repo::incident(None)).with_release();
    let folder = runner.repo.home.join("release");
    let files: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    runner
        .hub
        .refuse("/releases/download/", Reply::error(404, "Not Found"));
    runner.hub.intercept(move |request, usual| {
        let asset = |(id, file): (usize, &std::path::PathBuf)| json!({"id": id, "name": file.file_name().unwrap().to_str()});
        match request.path.rsplit_once('/').filter(|_| request.header("authorization").ends_with(TOKEN)) {
            Some((route, _)) if route.ends_with("/releases/tags") => Reply::json(200, &json!({"assets": files.iter().enumerate().map(asset).collect::<Value>()})),
            Some((route, id)) if route.ends_with("/releases/assets") => Reply::bytes(200, std::fs::read(&files[id.parse::<usize>().unwrap()]).unwrap()),
            _ => usual(),
        }
    });
    let (home, api) = (&runner.repo.home, &runner.hub.api_url);
    let mut download = Command::new("bash");
    download
        .arg(project_file(".github/action/download.sh"))
        .env("GITHUB_ACTION_PATH", project_file(""))
        .env("RUNNER_TEMP", home)
        .env("GITHUB_OUTPUT", home.join("outputs"));
    download.envs([
        ("ACTION_REPOSITORY", ACTION),
        ("GITHUB_SERVER_URL", api),
        ("GITHUB_API_URL", api),
        ("RELEASE_TOKEN", TOKEN),
    ]);
    assert!(download.output().unwrap().status.success());
    assert_has(&runner.repo.read("../outputs"), "is-installed=true");
}
