//! Where the marks go.

use crate::fixture::{Fixture, MARK, SKIP, dependency, runtime, succeed};

macro_rules! files {
    ($fixture:literal: $($path:literal),*) => {
        [$(($path, include_str!(concat!("../fixtures/", $fixture, "/", $path)))),*]
    };
}

#[test]
fn a_crate_of_many_files_is_marked_once_and_then_differentiated() {
    let files = files!("layout": "src/lib.rs", "src/main.rs", "src/shapes/mod.rs", "src/shapes/disc.rs",
        "src/elsewhere/springs.rs", "src/unused.rs", "notes.txt");
    let manifest = format!("edition = '2024'\n[features]\nstiff = []\n[dependencies]\n{}", dependency());
    let fixture = Fixture::with_manifest("layout", &manifest, &files);
    assert_eq!(fixture.mark(""), "");
    assert_eq!(fixture.mark(""), "");
    // The disc's area is 3 r², and the force is 2 x³ or, when stiff, 20 x³.
    assert_eq!(fixture.cargo("run --quiet"), "[12.0, 54.0]\n");
    assert_eq!(fixture.cargo("run --quiet --features stiff"), "[12.0, 540.0]\n");
}

#[test]
fn what_cannot_have_a_twin_is_listed_with_its_reason() {
    let fixture = Fixture::new("refusals", &files!("refusals": "src/lib.rs"));
    let listed = fixture.mark("");
    let lines: Vec<_> = listed.lines().collect();
    let expected = [
        ("no twin: fn exponent (src/lib.rs:1)", "raw memory"),
        ("no twin: fn Probe::address (src/lib.rs:19)", "(at src/lib.rs:20)"),
    ];
    assert_eq!(lines.len(), 2 * expected.len(), "{listed}");
    for (pair, (title, reason)) in lines.chunks(2).zip(expected) {
        assert!(pair[0] == title && pair[1].contains(reason), "{listed}");
    }
    fixture.mark("");
}

#[test]
fn a_large_type_stays_unmarked_unless_unknowns_go_into_it() {
    let fixture = Fixture::new("constants", &files!("constants": "src/lib.rs"));
    let listed = fixture.mark("");
    let titles: Vec<_> = listed.lines().filter(|line| line.starts_with("constant")).collect();
    assert_eq!(titles, ["constant: struct Mesh (src/lib.rs:1)", "constant: struct Problem (src/lib.rs:15)"]);
}

#[test]
fn an_impl_of_an_imported_type_gets_its_path_if_that_is_visible() {
    let fixture = Fixture::new("imports", &files!("imports": "src/lib.rs", "src/shapes/mod.rs"));
    assert_eq!(fixture.mark(""), "");
}

#[test]
fn only_what_one_function_reaches_is_marked() {
    let fixture = Fixture::new("reach", &files!("reach": "src/lib.rs"));
    assert!(fixture.refusal("--allow-no-vcs --only other::energy").contains("no function `other::energy`"));
    fixture.mark("--only body::energy");
}

#[test]
fn a_model_that_fails_only_for_lack_of_marks_gets_them() {
    let source = format!(
        "{MARK}\nfn square(x: f64) -> f64 {{ x * x }}\n\n\
         #[sparse_jacobian::sparse_jacobian]\npub fn model(x: &[f64]) -> f64 {{ square(x[0]) }}\n"
    );
    Fixture::new("unfinished", &[("src/lib.rs", &source)]).mark("");
}

#[test]
fn line_ends_tabs_a_byte_order_mark_and_a_shebang_are_kept() {
    let windows = format!(
        "\u{feff}{MARK}\r\npub fn größe(x: f64) -> f64 {{ x }}\r\npub mod inner {{\r\n\t/// π·x\r\n\t{MARK}\r\n\t\
         pub fn a(x: f64) -> f64 {{ x }} {MARK} pub fn b(x: f64) -> f64 {{ x }}\r\n}}\r\n\
         pub fn raw(x: &[f64]) -> usize {{ x.as_ptr().addr() }}\r\n{MARK}\r\npub fn last(x: f64) -> f64 {{ x }}"
    );
    let script =
        format!("#!/usr/bin/env it's\n{MARK}\nfn f(x: f64) -> f64 {{ x }}\nfn main() {{ f(1.0); }}\n");
    let listed = Fixture::new("windows", &[("src/lib.rs", &windows), ("src/main.rs", &script)]).mark("");
    assert!(listed.starts_with("no twin: fn raw (src/lib.rs:6)"), "{listed}");
}

#[test]
fn every_edition_is_marked_and_so_is_a_crate_without_std() {
    let source = format!(
        "#![no_std]\n{MARK}\nfn square(x: f64) -> f64 {{ x * x }}\n\
         pub mod inner {{ {MARK} pub fn quartic(x: f64) -> f64 {{ super::square(x * x) }} }}\n"
    );
    for edition in [2015, 2018, 2021] {
        let manifest = format!("edition = '{edition}'\n[dependencies]\n{}", dependency());
        Fixture::with_manifest(&format!("edition{edition}"), &manifest, &[("src/lib.rs", &source)]).mark("");
    }
}

#[test]
fn the_marks_use_the_name_that_the_crate_has_for_the_library() {
    let manifest = format!(
        "edition = '2024'\n[dependencies]\nad = {{ package = 'sparse-jacobian', path = {:?} }}",
        runtime()
    );
    let fixture =
        Fixture::with_manifest("renamed", &manifest, &[("src/lib.rs", "pub fn f(x: f64) -> f64 { x }\n")]);
    succeed(&mut fixture.tool("--allow-no-vcs"));
    assert_eq!(fixture.read("src/lib.rs"), "#[ad::differentiable]\npub fn f(x: f64) -> f64 { x }\n");
}

#[test]
fn a_file_that_the_build_script_shares_stays_unmarked() {
    let files = [
        ("build.rs", "include!(\"src/shared.rs\");\nfn main() { half(1.0); }\n"),
        ("src/shared.rs", "pub fn half(x: f64) -> f64 { x / 2.0 }\n"),
        ("src/lib.rs", &format!("pub mod shared;\n{MARK}\npub fn twice(x: f64) -> f64 {{ 2.0 * x }}\n")),
    ];
    assert!(Fixture::new("scripted", &files).mark("").starts_with("no twin: fn half"));
}

#[test]
fn the_members_of_a_workspace_are_marked_in_any_order() {
    let manifest = format!("edition = '2024'\n[dependencies]\n{}", dependency());
    let files = [
        ("src/lib.rs", &*format!("{MARK}\npub fn twice(x: f64) -> f64 {{ 2.0 * x * inner::half(2.0) }}\n")),
        ("inner/src/lib.rs", &format!("{MARK}\npub fn half(x: f64) -> f64 {{ x / 2.0 }}\n")),
        ("inner/Cargo.toml", &format!("[package]\nname = 'inner'\n{manifest}")),
    ];
    let fixture = Fixture::with_manifest("outer", &format!("{manifest}\ninner.path = 'inner'"), &files);
    succeed(&mut fixture.tool("--allow-no-vcs"));
    assert!(!fixture.read("inner/src/lib.rs").contains(MARK));
    fixture.mark("--package inner");
}

#[test]
fn a_provided_method_that_an_unmarked_impl_overrides_gets_no_twin() {
    let source = format!(
        "{MARK}\npub trait Law {{ {SKIP} fn force(&self, x: f64) -> f64 {{ x }} fn work(&self, x: f64) -> f64 {{ x }} }}
        pub struct Cubic;
        #[sparse_jacobian::differentiable(skip)]
        impl Law for Cubic {{ fn force(&self, x: f64) -> f64 {{ x * x * x }} }}"
    );
    let listed = Fixture::new("overridden", &[("src/lib.rs", &source)]).mark("");
    assert!(
        listed.contains("fn Law::force") && listed.contains("`impl Law for Cubic` overrides it"),
        "{listed}"
    );
}
