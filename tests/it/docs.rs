//! The manual says what the binary does.

use regex::Regex;

use crate::support::{Repo, assert_has, project_file, read_project_file};

const COMMANDS: [&str; 12] = [
    "check",
    "status",
    "query",
    "report",
    "where",
    "keep",
    "init",
    "migrate",
    "fix",
    "snapshot",
    "explain",
    "completions",
];

fn help(command: &str) -> String {
    Repo::without_git()
        .alone(&format!("{command} --help"))
        .run()
        .stdout
}

fn flags(command: &str) -> Vec<String> {
    let listed = Regex::new(r"(?m)^ +(?:-\w, )?--([a-z-]+)").unwrap();
    listed
        .captures_iter(&help(command))
        .map(|flag| flag[1].to_owned())
        .filter(|flag| flag != "help")
        .collect()
}

/// The fenced blocks of one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?s)```{language}\n(.*?)```")).unwrap();
    fenced
        .captures_iter(&read_project_file(page))
        .map(|block| block[1].to_owned())
        .collect()
}

fn with_examples() -> Repo {
    let repo = Repo::new([("README.md", "")]);
    repo.git("remote set-url origin https://github.com/tools/would-deploy");
    let mut copy = std::process::Command::new("cp");
    // A clone also holds this copy of one of the example's Applications.
    let copied = ["examples", "tests/data/incident-settlement.yaml"].map(project_file);
    copy.arg("-R").args(copied).arg(&repo.root);
    assert!(copy.status().unwrap().success());
    repo
}

#[test]
fn the_readmes_first_command_prints_what_it_shows() {
    let commands = blocks("README.md", "sh").concat();
    let command = commands
        .lines()
        .find_map(|line| line.strip_prefix("cargo run -- "));
    let run = with_examples().alone(command.unwrap()).run();
    assert_eq!(run.code, 1);
    for excerpt in blocks("README.md", "text")[0].split("...\n") {
        assert_has(&run.stdout, excerpt.trim());
    }
}

#[test]
fn the_readme_replays_the_incident() {
    let repo = with_examples();
    let session = blocks("README.md", "console").concat();
    let steps: Vec<_> = session.split("$ would-deploy ").skip(1).collect();
    assert_eq!(steps.len(), 4);
    for step in steps {
        let (command, excerpt) = step.split_once('\n').unwrap();
        let mut invocation = repo.alone(command.split('#').next().unwrap());
        let folder = repo.root.join("examples/incident");
        invocation.command.current_dir(folder);
        assert_has(&invocation.run().stdout, excerpt.trim());
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([\w-]+))?\)").unwrap();
    let pages = std::fs::read_dir(project_file("docs")).unwrap();
    let pages = pages.map(|entry| entry.unwrap().path());
    for page in pages.chain([project_file("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap_or_default();
        for found in link.captures_iter(&text) {
            let target = match &found[1] {
                "" => page.clone(),
                file => page.with_file_name(file),
            };
            assert!(target.exists(), "{page:?} links to {}", &found[0]);
            if let Some(anchor) = found.get(2) {
                let target = std::fs::read_to_string(target).unwrap().to_lowercase();
                let headings = target.replace(['`', '\''], "").replace(' ', "-");
                let heading = format!("#-{}\n", anchor.as_str());
                assert!(headings.contains(&heading), "{page:?}: {}", &found[0]);
            }
        }
    }
}

#[test]
fn the_rules_page_is_current() {
    let page = Repo::without_git()
        .alone("explain --format markdown")
        .run()
        .stdout;
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project_file("docs/rules.md"), &page).unwrap();
    }
    assert!(
        page == read_project_file("docs/rules.md"),
        "run `UPDATE_DOCS=1 cargo test docs`"
    );
}

#[test]
fn the_configuration_on_its_page_is_accepted() {
    let repo = Repo::shop(Some("regexp:^main-"));
    repo.write(
        "would-deploy.toml",
        &blocks("docs/configuration.md", "toml")[0],
    );
    assert_eq!(repo.alone("check --offline").run().stderr, "");
}

#[test]
fn every_command_has_an_example_and_every_flag_is_documented() {
    let page = read_project_file("docs/commands.md");
    for command in COMMANDS {
        assert_has(&help(command), &format!("\n  would-deploy {command} "));
        flags(command)
            .iter()
            .for_each(|flag| assert_has(&page, &format!("`--{flag}")));
    }
}

#[test]
fn the_actions_inputs_mirror_the_flags() {
    let action = read_project_file("action.yml");
    let has_own_input = |flag: &String| !["save", "path"].contains(&flag.as_str());
    for flag in COMMANDS[..6]
        .iter()
        .flat_map(|command| flags(command))
        .filter(has_own_input)
    {
        assert_has(&action, &format!("\n  {flag}:\n"));
        assert_has(
            &action,
            &format!(
                "INPUT_{}: ${{{{ inputs.{flag} ",
                flag.to_uppercase().replace('-', "_")
            ),
        );
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(
            &Repo::without_git()
                .alone(&format!("completions {shell}"))
                .run()
                .stdout,
            "deploy-branch",
        );
    }
}

#[test]
fn installing_from_git_finds_one_package() {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "target"
    };
    let entries = walkdir::WalkDir::new(project_file(""))
        .into_iter()
        .filter_entry(is_searched)
        .flatten();
    assert_eq!(
        entries
            .filter(|entry| entry.file_name() == "Cargo.toml")
            .count(),
        1
    );
}
