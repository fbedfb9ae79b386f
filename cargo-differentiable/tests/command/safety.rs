//! When the command refuses, and that it then changes nothing.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::fixture::{Fixture, succeed};

const SOURCE: &str = "#[sparse_jacobian::differentiable]\npub fn square(x: f64) -> f64 { x * x }\n";

#[test]
fn sources_that_git_could_not_bring_back_are_edited_only_when_told() {
    let fixture = Fixture::new("tracked", &[("src/lib.rs", SOURCE)]);
    assert!(fixture.refusal("").contains("--allow-no-vcs"));
    for arguments in
        ["init", "add .", "-c user.name=test -c user.email= commit --no-gpg-sign --message start"]
    {
        succeed(&mut fixture.command("git", arguments));
    }
    fixture.write("draft.txt", "");
    let message = fixture.refusal("");
    assert!(message.contains("--allow-dirty") && message.contains("draft.txt"), "{message}");
    assert_eq!(succeed(&mut fixture.tool("--dry-run")), "to mark: fn square (src/lib.rs:1)\n");
    fixture.assert_unmarked();

    fixture.assert_marked(&succeed(&mut fixture.tool("--allow-dirty")));
    for arguments in ["checkout .", "clean --force"] {
        succeed(&mut fixture.command("git", arguments));
    }
    fixture.assert_marked(&succeed(&mut fixture.tool("")));
}

#[test]
fn a_crate_that_does_not_build_is_left_as_it_is() {
    let model = "#[sparse_jacobian::sparse_jacobian]\npub fn model(x: &[f64]) -> f64 { x[0] }";
    let mistakes = [
        ("pub fn f(x: f64) -> f64 { y }".to_owned(), "cannot find value `y`"),
        ("pub fn f(x: f64) -> f64 { (x }".to_owned(), "mismatched closing delimiter"),
        (format!("{model}\npub fn f(x: f64) -> f64 {{ y }}"), "cannot find value `y`"),
    ];
    for (mistake, error) in mistakes {
        let fixture = Fixture::new("broken", &[("src/lib.rs", &format!("{SOURCE}{mistake}"))]);
        let message = fixture.refusal("--allow-no-vcs");
        assert!(message.contains("no file was changed") && message.contains(error), "{message}");
        assert!(!message.contains("copies"), "{message}");
    }
}

#[test]
fn a_crate_without_the_library_is_given_the_command_that_adds_it() {
    let fixture = Fixture::with_manifest("lacking", "edition = '2024'", &[("src/lib.rs", SOURCE)]);
    let message = fixture.refusal("--allow-no-vcs");
    let command = message.lines().find(|line| line.trim().starts_with("cargo add")).expect(&message);
    succeed(fixture.command("sh", "-c").arg(command));
    fixture.mark("");
}

/// Starts the command, and returns once it tries its first marks.
fn start(fixture: &Fixture) -> Child {
    let mut child = fixture.tool("--allow-no-vcs").stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(progress.any(|line| line.unwrap().contains("Trying 1 item")));
    child
}

/// Each build of this crate after the marks are on waits until the file `go` exists, or for half a minute.
fn gated(name: &str) -> Fixture {
    let script = r#"
        const LIBRARY: &str = include_str!("src/lib.rs");
        fn main() {
            let is_closed = |_: &u32| LIBRARY.contains("::differentiable") && !std::path::Path::new("go").exists();
            for _ in (0..3000).take_while(is_closed) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }"#;
    Fixture::new(name, &[("src/lib.rs", SOURCE), ("build.rs", script)])
}

#[test]
fn an_interrupted_run_changes_nothing_and_does_not_hinder_the_next() {
    let fixture = gated("interrupted");
    let mut child = start(&fixture);
    child.kill().unwrap();
    child.wait().unwrap();
    fixture.write("go", "");
    fixture.assert_unmarked();
    fixture.mark("");
}

#[test]
fn an_edit_during_the_run_is_not_overwritten() {
    let fixture = gated("edited");
    let child = start(&fixture);
    fixture.write("src/lib.rs", "// New work.\n");
    fixture.write("go", "");
    let message = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(message.contains("edited meanwhile"), "{message}");
    assert_eq!(fixture.read("src/lib.rs"), "// New work.\n");
}
