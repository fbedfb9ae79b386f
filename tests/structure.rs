//! Imports go in one direction: each top-level module names only those that come before it.

use std::fs;
use std::path::{Path, PathBuf};

/// Each folder, with those that it may import. It may also import what they may.
const RUNTIME: &[(&str, &[&str])] = &[
    ("base", &[]),
    ("sparse", &["base"]),
    ("ops", &["base"]),
    ("ir", &["ops"]),
    ("autodiff", &["ir", "sparse"]),
    ("lower", &["ir"]),
    ("active", &["ops"]),
    ("backend", &["lower", "active"]),
    ("trace", &["active", "ir", "sparse"]),
    ("support", &["trace"]),
    ("numerics", &["support"]),
    ("calls", &["support"]),
    ("plan", &["calls", "autodiff", "backend"]),
    ("array", &["plan"]),
    ("interop", &["plan"]),
    ("nlp", &["plan"]),
    ("generated", &["plan"]),
];

const MACROS: &[(&str, &[&str])] = &[
    ("known", &[]),
    ("keys", &["known"]),
    ("syntax", &["keys"]),
    ("errors", &["syntax"]),
    ("lints", &["errors"]),
    ("resolve", &["lints"]),
    ("normalize", &["resolve"]),
    ("depth", &["normalize"]),
    ("options", &["depth"]),
    ("analyze", &["options"]),
    ("check", &["analyze"]),
    ("rewrite", &["check"]),
    ("twin", &["rewrite"]),
    ("emit", &["twin"]),
    ("expand", &["emit"]),
];

fn may_import(layers: &[(&str, &[&str])], from: &str, to: &str) -> bool {
    let (_, direct) =
        layers.iter().find(|(name, _)| *name == from).unwrap_or_else(|| panic!("list `{from}`"));
    from == to || direct.iter().any(|lower| may_import(layers, lower, to))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The names at the crate's root that `source` uses, where `depth` times `super::` leads to the root.
fn roots(source: &str, depth: usize) -> Vec<String> {
    // Neither `proc_macro_crate` nor the example in an error message is this crate.
    // In a module of the file's own, which is indented, the first `super` is the file.
    let from_root = |line: &str| {
        let supers = "super::".repeat(depth + usize::from(line.starts_with(' ')));
        line.replace("$crate::__", "")
            .replace("_crate::", "")
            .replace("= crate::module", "")
            .replace(&supers, "crate::")
    };
    let code: String = source.lines().filter(|line| !line.trim().starts_with("//")).map(from_root).collect();
    let first = |path: &str| path.trim().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    let mut names: Vec<String> = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut nesting = 0;
        let is_between = |c| {
            nesting += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && nesting == 0
        };
        match path.strip_prefix('{') {
            Some(list) => names.extend(list.split(';').next().unwrap().split(is_between).map(first)),
            None => names.push(first(path)),
        }
    }
    // An exported macro is at the root wherever it is defined.
    names.retain(|name| !name.is_empty() && !name.starts_with("__"));
    names
}

fn upward_imports(package: &str, layers: &[(&str, &[&str])]) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(package).join("src");
    let mut found = Vec::new();
    for file in files(&root) {
        let module = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> =
            module.iter().map(|part| part.to_str().unwrap()).filter(|&p| p != "mod").collect();
        // A unit test may run the whole pipeline.
        if parts == ["lib"] || parts.contains(&"tests") {
            continue;
        }
        for name in roots(&fs::read_to_string(&file).unwrap(), parts.len()) {
            if !may_import(layers, parts[0], &name) {
                found.push(format!("{} imports {name}", module.display()));
            }
        }
    }
    found
}

#[test]
fn the_runtime_imports_in_one_direction() {
    assert_eq!(upward_imports("runtime", RUNTIME), [""; 0]);
}

#[test]
fn the_macros_import_in_one_direction() {
    assert_eq!(upward_imports("macros", MACROS), [""; 0]);
}

#[test]
fn every_way_to_name_a_module_is_seen() {
    let source =
        "use crate::{a::{x, y}, b};\nuse super::super::c::Z;\nuse super::near;\n// crate::no\ncrate::d::f();";
    assert_eq!(roots(source, 2), ["a", "b", "c", "d"]);
    assert!(may_import(RUNTIME, "lower", "base") && !may_import(RUNTIME, "ir", "lower"));
}
