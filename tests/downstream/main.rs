//! Builds a user's project of three crates, `physics`, `app` and `old`, as its owner would.

#[path = "../support/project.rs"]
mod project;

use project::{Project, ROOT};

/// `physics` is of edition 2021, has no `std`, and knows the library by another name.
fn project() -> Project {
    let runtime = format!("{ROOT}/runtime");
    let manifest = |name, edition, dependencies| {
        format!("[package]\nname = '{name}'\nedition = '{edition}'\n\n[dependencies]\n{dependencies}\n")
    };
    let physics = format!("ad = {{ package = 'sparse-jacobian', path = {runtime:?} }}");
    let app = format!("physics = {{ path = '../physics' }}\nsparse-jacobian = {{ path = {runtime:?} }}");
    let project =
        Project::new("downstream", "[workspace]\nmembers = ['physics', 'app', 'old']\nresolver = '3'");
    project.write("physics/Cargo.toml", &manifest("physics", 2021, physics));
    project.write("physics/src/lib.rs", include_str!("physics.rs"));
    project.write("app/Cargo.toml", &manifest("app", 2024, app));
    project.write("app/src/main.rs", include_str!("app.rs"));
    project.write(
        "old/Cargo.toml",
        &manifest("old", 2015, format!("sparse-jacobian = {{ path = {runtime:?} }}")),
    );
    project.write("old/src/lib.rs", include_str!("old.rs"));
    project
}

fn cargo(project: &Project, arguments: &str) -> String {
    let output = project.cargo(arguments).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "cargo {arguments}:\n{errors}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_project_of_three_crates_runs_and_passes_strict_lints() {
    let project = project();
    let printed = cargo(&project, "run --offline --quiet --package app");
    let expected = [
        "forces: [26.0, 54.0, -3.0, 12.0, 2.0] [6.0, 8.0, 54.0, -1.0, 4.0, 3.0, 1.0]",
        "chain: [2.0, 16.0] [-6.0, 6.0, -24.0, 24.0]",
        "decay: [-8.0] [-8.0]",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
    cargo(&project, "build --offline --quiet --package old");
    cargo(&project, "clippy --offline --quiet --workspace --exclude old -- -D warnings -D clippy::pedantic");
}
