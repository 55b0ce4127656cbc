//! Picks against a registry that we did not write: Debian's docker-registry, filled by crane.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::support::http::Reply;
use crate::support::package::{Version, sha256};
use crate::support::{Hub, Repo, assert_lacks, program, records};

struct Registry {
    process: Child,
    address: String,
    scratch: Repo,
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Registry {
    fn start() -> Self {
        let scratch = Repo::without_git();
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let storage = json!({"delete": {"enabled": true}, "filesystem": {"rootdirectory": scratch.home.join("storage")}});
        scratch.write(
            "config.yml",
            &json!({"version": 0.1, "storage": storage, "http": {"addr": address}}).to_string(),
        );
        let mut command = scratch.command(program("docker-registry"));
        let mut process = command
            .args(["serve", "config.yml"])
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        assert!(
            log.any(|line| line.contains("listening on")),
            "docker-registry did not start"
        );
        std::thread::spawn(move || log.count());
        Self {
            process,
            address,
            scratch,
        }
    }

    /// `{}` stands for the repository.
    fn crane(&self, arguments: &str) -> String {
        let arguments = arguments.replace("{}", &format!("{}/acme/web", self.address));
        let mut command: Command = self.scratch.command(program("crane"));
        let output = command.args(arguments.split(' ')).output().unwrap();
        assert!(
            output.status.success(),
            "crane {arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// crane cannot set a build date, so the image goes through a folder in the OCI layout.
    fn push(&self, tag: &str, architecture: &str, created: &str) {
        let blob = |kind: &str, body: serde_json::Value| {
            let (text, media_type) = (
                body.to_string(),
                format!("application/vnd.oci.image.{kind}.v1+json"),
            );
            let digest = sha256(text.as_bytes());
            self.scratch
                .write(&format!("{tag}/blobs/{}", digest.replace(':', "/")), &text);
            json!({"mediaType": media_type, "digest": digest, "size": text.len()})
        };
        let root = json!({"type": "layers", "diff_ids": []});
        let config = blob(
            "config",
            json!({"os": "linux", "architecture": architecture, "created": created, "rootfs": root}),
        );
        let manifest = blob(
            "manifest",
            json!({"schemaVersion": 2, "config": config, "layers": []}),
        );
        self.scratch.write(
            &format!("{tag}/index.json"),
            &json!({"schemaVersion": 2, "manifests": [manifest]}).to_string(),
        );
        self.scratch.write(
            &format!("{tag}/oci-layout"),
            r#"{"imageLayoutVersion": "1.0.0"}"#,
        );
        self.crane(&format!("push {tag} {{}}:{tag}"));
    }
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn build_dates_and_platforms_decide_and_the_order_of_pushes_does_not() {
    let registry = Registry::start();
    registry.push("develop-3c3c3c3", "amd64", "2026-08-20T12:00:00Z");
    registry.push("part-amd64", "amd64", "2026-08-20T10:00:00Z");
    registry.push("part-arm64", "arm64", "2026-08-20T10:05:00Z");
    registry.crane(
        "index append --manifest {}:part-amd64 --manifest {}:part-arm64 --tag {}:main-2b2b2b2",
    );
    registry.push("main-4d4d4d4", "arm64", "2026-08-20T14:00:00Z");
    registry.push("main-9e9e9e9", "amd64", "2026-08-19T10:00:00Z");

    let unused = Hub::web(&[""; 0]);
    let query = |flags: &str| {
        let address = format!("--registry registry.example=http://{}", registry.address);
        let arguments = format!(
            "query registry.example/acme/web {address} --update-strategy newest-build {flags}"
        );
        registry.scratch.against(&unused, &arguments).json()
    };
    let filtered = query("--allow-tags regexp:^main-");
    let image = &filtered.list("images")[0];
    assert_eq!(
        [&image["pick"]["tag"], &image["unfiltered"]["tag"]],
        ["main-2b2b2b2", "develop-3c3c3c3"]
    );
    assert_eq!(
        [&image["pick"]["digest"], &image["pick"]["built"]],
        [
            &registry.crane("digest {}:main-2b2b2b2"),
            "2026-08-20T10:00:00Z"
        ]
    );
    assert_eq!(query("--platforms linux/arm64").picks(), ["main-4d4d4d4"]);
}

#[test]
#[ignore = "needs docker-registry and crane"]
fn what_keep_keeps_still_pulls_once_the_rest_is_deleted() {
    let registry = Registry::start();
    let mut versions = Vec::new();
    for (day, tag) in (17..).zip(["main-1111111", "main-2222222", "main-3333333"]) {
        let (part, created) = (format!("part{day}"), format!("2026-08-{day}T10:00:00Z"));
        registry.push(&part, "amd64", &created);
        registry.crane(&format!(
            "index append --manifest {{}}:{part} --tag {{}}:{tag}"
        ));
        let version = |name: &str, tags| Version {
            digest: registry.crane(&format!("digest {{}}:{name}")),
            pushed: created.parse().unwrap(),
            tags,
        };
        versions.splice(
            ..0,
            [
                version(tag, vec![tag.to_owned()]),
                version(&part, Vec::new()),
            ],
        );
    }
    let (repo, hub) = crate::keep::production();
    hub.refuse(
        "/versions",
        Reply::json(200, &versions.iter().map(records::version).collect()),
    );
    let run = repo
        .against(&hub, "keep --rollbacks 1")
        .arg(format!("--registry=ghcr.io=http://{}", registry.address))
        .json();
    let rest = run.json["packages"][0]["rest"].as_array().unwrap();
    assert_eq!(rest.len(), 2);
    for version in rest {
        registry.crane(&format!(
            "delete {{}}@{}",
            version["digest"].as_str().unwrap()
        ));
    }
    assert_lacks(&registry.crane("ls {}"), "main-1111111");
    for tag in ["main-2222222", "main-3333333"] {
        registry.crane(&format!("pull --platform linux/amd64 {{}}:{tag} {tag}.tar"));
    }
}
