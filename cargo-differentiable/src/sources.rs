//! The crate's files: read once, written with attributes into the copy, and saved at the end.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::item::{Id, Item};
use crate::package::Package;
use crate::scan::scan;
use crate::wrapper::in_copy;

pub struct Sources {
    pub files: Vec<SourceFile>,
    pub items: Vec<Item>,
    folder: PathBuf,
}

pub struct SourceFile {
    pub path: PathBuf,
    /// Its canonical path in the copy.
    copied: PathBuf,
    /// Whether it is in the package's folder. Others may belong to crates without the library.
    pub is_own: bool,
    text: String,
}

pub struct Insertion {
    pub item: Id,
    pub attribute: String,
}

/// The files with attributes inserted.
pub struct Rendered<'a> {
    sources: &'a Sources,
    /// For each file, the offset in its original text and the new text of each insertion, in order.
    insertions: Vec<Vec<(usize, String)>>,
}

/// A byte of an original file. Every byte of an inserted attribute maps to the start of its item.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub file: usize,
    pub offset: usize,
    pub is_inserted: bool,
}

impl Sources {
    /// Reads the Rust files that rustc has put into `copy`, except those that a build script wrote.
    pub fn read(package: &Package, copy: &Path) -> Result<Self> {
        let (mut files, mut items) = (Vec::new(), Vec::new());
        let (root, folder) =
            (package.folder.ancestors().last().unwrap_or(&package.folder), package.folder.canonicalize()?);
        let generated = in_copy(copy, &package.target_folder);
        for copied in
            WalkDir::new(copy).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path)
        {
            if copied.extension().is_none_or(|extension| extension != "rs") || copied.starts_with(&generated)
            {
                continue;
            }
            // What is not text or not tokens is data for `include_bytes!`, or an error that rustc has reported.
            let Ok(text) = fs::read_to_string(&copied) else { continue };
            let Ok(tokens) = without_shebang(&text).parse() else { continue };
            scan(tokens, files.len(), &mut items);
            let path = root.join(copied.strip_prefix(copy)?).canonicalize()?;
            files.push(SourceFile {
                is_own: path.starts_with(&folder),
                path,
                copied: copied.canonicalize()?,
                text,
            });
        }
        Ok(Self { files, items, folder })
    }

    /// `path:line`, as the file was before any mark.
    pub fn location(&self, file: usize, offset: usize) -> String {
        let SourceFile { path, text, .. } = &self.files[file];
        let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        format!("{}:{line}", path.strip_prefix(&self.folder).unwrap_or(path).display())
    }

    /// The modules that a file under `src` stands for by its name.
    pub fn modules(&self, file: usize) -> Option<Vec<String>> {
        let path = self.files[file].path.strip_prefix(self.folder.join("src")).ok()?.with_extension("");
        let mut names: Vec<_> = path.iter().map(|name| name.to_string_lossy().into_owned()).collect();
        let is_root = names == ["lib"] || names == ["main"];
        names.pop_if(|last| is_root || last == "mod");
        Some(names)
    }

    pub fn render(&self, attributes: &[Insertion]) -> Rendered<'_> {
        let mut insertions = vec![Vec::new(); self.files.len()];
        for Insertion { item, attribute } in attributes {
            let Item { file, range, .. } = &self.items[*item];
            let separator = separator(&self.files[*file].text, range.start);
            insertions[*file].push((range.start, format!("{attribute}{separator}")));
        }
        insertions.iter_mut().for_each(|in_file| in_file.sort());
        Rendered { sources: self, insertions }
    }

    /// Replaces the real files, each in one step and only after all are written. Returns their number.
    pub fn save(&self, attributes: &[Insertion]) -> Result<usize> {
        let (rendered, mut staged) = (self.render(attributes), Vec::new());
        for (index, file) in self.files.iter().enumerate() {
            if !rendered.insertions[index].is_empty() {
                let new = file.stage(&rendered.text(index));
                let failed = || format!("cannot mark {}, so no file was changed", file.path.display());
                staged.push((new.with_context(failed)?.into_temp_path(), &file.path));
            }
        }
        let count = staged.len();
        for (new, path) in staged {
            new.persist(path).with_context(|| format!("cannot replace {}", path.display()))?;
        }
        Ok(count)
    }
}

impl SourceFile {
    /// Writes `text` beside the file.
    fn stage(&self, text: &str) -> Result<NamedTempFile> {
        ensure!(
            fs::read(&self.path)? == self.text.as_bytes(),
            "it was edited meanwhile; run this command again"
        );
        let permissions = fs::metadata(&self.path)?.permissions();
        ensure!(!permissions.readonly(), "it is read-only; make it writable");
        let mut new = NamedTempFile::new_in(self.path.with_file_name(""))?;
        new.write_all(text.as_bytes())?;
        new.as_file().set_permissions(permissions)?;
        new.as_file().sync_all()?;
        Ok(new)
    }
}

impl Rendered<'_> {
    /// Writes into the copy. Files that stay the same keep their time stamps.
    pub fn write(&self) -> Result<()> {
        for (index, file) in self.sources.files.iter().enumerate() {
            let text = self.text(index);
            if fs::read(&file.copied)? != text.as_bytes() {
                fs::write(&file.copied, text)?;
            }
        }
        Ok(())
    }

    /// The origin of a byte that rustc names.
    pub fn place(&self, path: &str, mut offset: usize) -> Option<Place> {
        let path = Path::new(path).canonicalize().ok()?;
        let file = self.sources.files.iter().position(|file| file.copied == path)?;
        for (start, inserted) in &self.insertions[file] {
            if offset < *start {
                break;
            } else if offset < start + inserted.len() {
                return Some(Place { file, offset: *start, is_inserted: true });
            }
            offset -= inserted.len();
        }
        Some(Place { file, offset, is_inserted: false })
    }

    fn text(&self, file: usize) -> String {
        let (original, mut text, mut done) = (&self.sources.files[file].text, String::new(), 0);
        for (start, inserted) in &self.insertions[file] {
            text.extend([&original[done..*start], inserted]);
            done = *start;
        }
        text + &original[done..]
    }
}

/// What follows a new attribute at `offset`: a line of its own if the item starts a line, and else a space.
fn separator(text: &str, offset: usize) -> String {
    let (before, after) = text.split_at(offset);
    let indentation = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
    if !indentation.trim().is_empty() {
        return " ".to_owned();
    }
    let line = after.split_once('\n').or(before.rsplit_once('\n')).map_or("", |(line, _)| line);
    format!("{}{indentation}", if line.ends_with('\r') { "\r\n" } else { "\n" })
}

/// The text with a first line such as `#!/usr/bin/env cargo` turned into a comment of the same length.
fn without_shebang(text: &str) -> String {
    let after = text.trim_start_matches('\u{feff}').strip_prefix("#!");
    let has_shebang = after.is_some_and(|after| !after.trim_start().starts_with('['));
    text.replacen("#!", "//", usize::from(has_shebang))
}
