//! Builds a user's project of two crates, `physics` and `app`, as its owner would.

use std::fs;
use std::path::Path;
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// `physics` is of edition 2021, and knows the library by another name.
fn write_project(project: &Path) {
    let runtime = Path::new(ROOT).join("runtime");
    let manifest = |name, edition, dependencies| {
        format!("[package]\nname = '{name}'\nedition = '{edition}'\n\n[dependencies]\n{dependencies}\n")
    };
    let physics = format!("ad = {{ package = 'sparse-jacobian', path = {runtime:?} }}");
    let app = format!("physics = {{ path = '../physics' }}\nsparse-jacobian = {{ path = {runtime:?} }}");
    let files = [
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['physics', 'app']\nresolver = '3'\n[profile.dev]\ndebug = false\n",
        ),
        // The same versions as this workspace's, which are at hand without a network.
        ("Cargo.lock", include_str!("../../Cargo.lock")),
        ("physics/Cargo.toml", &manifest("physics", 2021, physics)),
        ("physics/src/lib.rs", include_str!("physics.rs")),
        ("app/Cargo.toml", &manifest("app", 2024, app)),
        ("app/src/main.rs", include_str!("app.rs")),
    ];
    for (name, text) in files {
        let path = project.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

fn cargo(project: &Path, arguments: &str) -> String {
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .current_dir(project)
        .env("CARGO_TARGET_DIR", project.join("target"))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "cargo {arguments}:\n{errors}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_project_of_two_crates_runs_and_passes_strict_lints() {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("downstream");
    write_project(&project);
    let printed = cargo(&project, "run --offline --quiet --package app");
    let expected = [
        "forces: [26.0, 54.0, -3.0, 12.0, 2.0] [6.0, 8.0, 54.0, -1.0, 4.0, 3.0, 1.0]",
        "chain: [2.0, 16.0] [-6.0, 6.0, -24.0, 24.0]",
        "decay: [-8.0] [-8.0]",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
    cargo(&project, "clippy --offline --quiet --workspace -- -D warnings -D clippy::pedantic");
}
