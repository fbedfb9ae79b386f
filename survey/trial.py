"""Fetches, marks and builds one published crate, for `run` and `cost`."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
ADAPTED = ["nalgebra", "ndarray"]
WRONG = 3
SECONDS_PER_PROGRAM = 120
# An empty crate that each surveyed one depends on. It turns on the features that some of them would turn on in the
# library's own dependencies, so that the library is built once.
ALIKE = """
[package]
name = "alike"
edition = "2024"
[lib]
path = "lib.rs"
[dependencies]
either = { version = "1", features = ["use_std"] }
libc = "0.2"
libm = "0.2"
num-complex = { version = "0.4", features = ["libm"] }
num-integer = { version = "0.1", features = ["i128"] }
num-traits = { version = "0.2", features = ["i128", "libm"] }
smallvec = { version = "1", features = ["const_new"] }
"""


@dataclass
class Crate:
    """An entry of crates.toml, which describes the fields."""

    name: str
    version: str
    round: int
    flags: list[str] = field(default_factory=list)
    only: list[str] = field(default_factory=list)
    features: list[str] | None = None
    dependencies: dict[str, list[str]] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    upgrades: dict[str, str] = field(default_factory=dict)
    tests: list[str] = field(default_factory=lambda: ["--tests"])
    test_names: list[str] = field(default_factory=list)
    fails: dict[str, str] = field(default_factory=dict)
    recorded: dict[str, str] = field(default_factory=dict)
    rounded: list[str] = field(default_factory=list)

    def drivers(self) -> dict[str, Path]:
        return {
            path.stem.rpartition("-")[2]: path
            for path in sorted(HERE.glob("drivers/*.rs"))
            if path.stem.rpartition("-")[0] == self.name
        }

    def feature_flags(self) -> list[str]:
        return [] if self.features is None else ["--no-default-features", f"--features={','.join(self.features)}"]

    def requirement(self, source: str) -> str:
        features = (
            "" if self.features is None else f", default-features = false, features = {json.dumps(self.features)}"
        )
        return f"{self.name} = {{ {source}{features} }}"


class Verdict(NamedTuple):
    """How a function does under `prepare` and under `compile`, and the reason for the first failure."""

    prepared: str
    compiled: str
    reason: str


class Trial:
    """One crate in a folder of its own: `crates/` has the sources to mark, and `driver/` the programs."""

    def __init__(self, crate: Crate, work: Path) -> None:
        self.crate = crate
        self.folder = work / crate.name
        self.driver = self.folder / "driver"
        self.sources = self.folder / "crates" / crate.name
        self.unmarked = self.folder / "unmarked" / crate.name
        self.alike = work / "alike"
        self.counts = self.folder / "counts"
        self.library_features: set[str] = set()

    def run(
        self, *command: str | Path, cwd: Path, check: bool = False, timeout: int | None = None
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            command, cwd=cwd, capture_output=True, text=True, errors="replace", timeout=timeout, check=False
        )
        with (self.folder / "log").open("a") as log:
            shown = (line for line in result.stdout.splitlines(keepends=True) if not line.startswith('{"'))
            log.write(f"$ {' '.join(map(str, command))}\n{''.join(shown)}{result.stderr}\n")
        if check and result.returncode:
            sys.exit(f"{self.crate.name}: `{' '.join(map(str, command))}` failed:\n{result.stderr}")
        return result

    def write_driver(self, *sections: str) -> None:
        head = '[package]\nname = "driver"\nedition = "2024"\n[workspace]\n[features]\nplain = []'
        (self.driver / "Cargo.toml").write_text("\n".join([head, *sections]) + "\n")
        shutil.copyfile(ROOT / "Cargo.lock", self.driver / "Cargo.lock")

    def patches(self, but: str = "") -> str:
        paths = (f'{name}.path = "{self.sources.with_name(name)}"' for name in self.crate.dependencies if name != but)
        return "\n".join(["[patch.crates-io]", *paths])

    def fetch(self) -> None:
        """Empties the folder, and copies the crate and the dependencies to mark."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.driver.mkdir(parents=True)
        crate = self.crate
        self.write_driver(
            f'[lib]\npath = "{HERE / "judge.rs"}"\n[dependencies]', crate.requirement(f'version = "={crate.version}"')
        )
        metadata = json.loads(self.run("cargo", "metadata", "--format-version=1", cwd=self.driver, check=True).stdout)
        for name in [*crate.dependencies, crate.name]:
            package = max(
                (p for p in metadata["packages"] if p["name"] == name), key=lambda p: p["version"] == crate.version
            )
            copy = self.sources.with_name(name)
            shutil.copytree(Path(package["manifest_path"]).parent, copy, copy_function=shutil.copyfile)
            # With flags of its own for rustc, a crate would build the library and all its dependencies anew.
            shutil.rmtree(copy / ".cargo", ignore_errors=True)
            shutil.copyfile(ROOT / "Cargo.lock", copy / "Cargo.lock")
            self.adapt_manifest(copy)
            needs = {d["name"] for d in package["dependencies"] if d["kind"] is None and not d["optional"]}
            self.library_features |= needs.intersection(ADAPTED)
        shutil.copytree(self.sources.parent, self.unmarked.parent)

    def adapt_manifest(self, copy: Path) -> None:
        """Drops the dev-dependencies that no test uses, and adds the upgrades and the patches."""
        files = (path for part in ("src", "tests") for path in (copy / part).rglob("*.rs"))
        code = re.sub(r"//.*", "", "".join(path.read_text(errors="replace") for path in files))

        def keep_if_used(table: re.Match[str]) -> str:
            return table[0] if re.search(rf"\b{table[1].replace('-', '_')}(::|;)", code) else ""

        manifest = (copy / "Cargo.toml").read_text()
        manifest = re.sub(r"(?m)^\[(?:target\..*)?dev-dependencies\.(.*)\]\n(?:[^\[\n].*\n|\n)*", keep_if_used, manifest)
        for dependency, version in self.crate.upgrades.items():
            manifest = re.sub(rf'(\[dependencies\.{dependency}\]\nversion = )".*"', rf'\1"{version}"', manifest)
        manifest += f'\n[dependencies.alike]\npath = "{self.alike}"\n{self.patches(but=copy.name)}\n'
        (copy / "Cargo.toml").write_text(manifest)

    def mark(self, tool: Path) -> str | None:
        """Returns the counts of items with and without a twin, or None if the command failed."""
        own = self.crate.flags + [f"--only={name}" for name in self.crate.only] + self.crate.feature_flags()
        for name, flags in [*self.crate.dependencies.items(), (self.crate.name, own)]:
            copy, features = self.sources.with_name(name), ",".join(sorted(self.library_features))
            self.run(
                "cargo",
                "add",
                "sparse-jacobian",
                "--path",
                ROOT / "runtime",
                f"--features={features}",
                cwd=copy,
                check=True,
            )
            result = self.run(tool, "differentiable", "--allow-no-vcs", *flags, cwd=copy)
            if result.returncode:
                return None
        counts = re.search(r"(?:marked (\d+)|nothing).*; (\d+) cannot", result.stderr)
        if counts:
            self.counts.write_text(f"{counts[1] or 0} / {counts[2]}")
        return counts and self.counts.read_text()

    def build(self, *arguments: str, cwd: Path) -> tuple[dict[str, str], dict[str, str]]:
        """Returns the programs that were built and the first error of each other one, by target."""
        result = self.run("cargo", "build", "--keep-going", "--message-format=json", *arguments, cwd=cwd)
        programs: dict[str, str] = {}
        errors: dict[str, str] = {"": result.stderr} if result.returncode else {}
        for event in (json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")):
            if event.get("executable") and event["profile"]["test"] == (cwd != self.driver):
                programs[event["target"]["name"]] = event["executable"]
            elif event["reason"] == "compiler-message" and event["message"]["level"] == "error":
                errors.setdefault(event["target"]["name"], event["message"]["message"])
                with (self.folder / "log").open("a") as log:
                    log.write(event["message"]["rendered"])
        return programs, errors

    def passing_tests(self, folder: Path) -> tuple[set[str], bool]:
        """Returns the tests that pass, and whether that is all of them."""
        programs, errors = self.build(*self.crate.tests, *self.crate.feature_flags(), cwd=folder)
        results = {
            name: self.run(program, *self.crate.test_names, cwd=folder, timeout=SECONDS_PER_PROGRAM)
            for name, program in programs.items()
        }
        passed = {
            f"{name}::{test}"
            for name, result in results.items()
            for test in re.findall(r"(?m)^test (.*) \.\.\. ok$", result.stdout)
        }
        return passed, not errors and not any(result.returncode for result in results.values())

    def own_tests(self) -> tuple[int, set[str]]:
        """Returns how many tests pass with the marks, and those that pass only without."""
        passed, is_all = self.passing_tests(self.sources)
        return len(passed), set() if is_all else self.passing_tests(self.unmarked)[0] - passed

    def compiled(self, program: str) -> tuple[str, str]:
        """Returns how one compiled plan does at distant points, and why it does not follow them as written."""
        try:
            result = self.run(program, "compiled", cwd=self.driver, timeout=SECONDS_PER_PROGRAM)
        except subprocess.TimeoutExpired:
            return "fails", "no answer"
        followed = result.stdout.strip().rpartition("\n")[2]
        return {0: followed, WRONG: "WRONG"}.get(result.returncode, "fails"), result.stderr.rpartition("compiling\n")[2]

    def judge(self, is_plain: bool) -> dict[str, Verdict]:
        """Returns the verdict on each function."""
        crate, drivers = self.crate, self.crate.drivers()
        for function, path in drivers.items():
            attributes = "" if is_plain else "#[sparse_jacobian] #[::sparse_jacobian::differentiable]"
            text = path.read_text().replace("#[sparse_jacobian]", attributes)
            program = (
                f'mod driver {{\n{text}\n#[path = "{HERE / "judge.rs"}"] pub mod judge;\n}}\nuse driver::judge::main;\n'
            )
            (self.driver / f"{function}.rs").write_text(program)
        self.write_driver(
            *(f'[[bin]]\nname = "{crate.name}-{function}"\npath = "{function}.rs"' for function in drivers),
            f'[dependencies]\nsparse-jacobian.path = "{ROOT / "runtime"}"',
            crate.requirement(f'path = "{self.sources}"'),
            *(f'{name} = {{ version = "{version}", default-features = false }}' for name, version in crate.needs.items()),
            *(
                f'{name}.path = "{self.sources.with_name(name)}"\n{name}.default-features = false'
                for name in crate.dependencies
            ),
            self.patches(),
        )
        programs, errors = self.build("--bins", *["--features=plain"] * is_plain, cwd=self.driver)
        verdicts = {}
        for function in drivers:
            name = f"{crate.name}-{function}"
            if name in programs:
                result = self.run(programs[name], cwd=self.driver, timeout=SECONDS_PER_PROGRAM)
                verdict = {0: "works", WRONG: "WRONG"}.get(result.returncode, "fails")
                is_compiled = verdict == "works" and not is_plain
                verdicts[function] = Verdict(verdict, *(self.compiled(programs[name]) if is_compiled else ("-", result.stderr)))
            else:
                verdicts[function] = Verdict("fails", "-", errors.get(name) or errors[""])
        return verdicts


def common_options(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crates", nargs="*", help="names of crates, or numbers of rounds")
    parser.add_argument("--work", type=Path, help="keep sources, logs and builds here, not in a temporary folder")
    return parser


def choose(words: list[str]) -> list[Crate]:
    """The crates with these names or in these rounds. With no words, all of them."""
    crates = [Crate(name, **entry) for name, entry in tomllib.loads((HERE / "crates.toml").read_text()).items()]
    if unknown := set(words) - {word for crate in crates for word in (crate.name, str(crate.round))}:
        sys.exit(f"crates.toml has no crate or round {', '.join(sorted(unknown))}")
    return [crate for crate in crates if not words or {crate.name, str(crate.round)} & set(words)]


@contextmanager
def workshop(kept: Path | None) -> Iterator[tuple[Path, Path]]:
    """Builds the command. Yields the folder to work in, which all builds share, and the command's path."""
    build = ["cargo", "build", "--quiet", "--package=cargo-differentiable", "--message-format=json-render-diagnostics"]
    events = subprocess.run(build, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    tool = next(Path(event["executable"]) for event in map(json.loads, events) if event.get("executable"))
    with tempfile.TemporaryDirectory() as temporary:
        work = (kept or Path(temporary)).resolve()
        os.environ.update(CARGO_TARGET_DIR=str(work / "target"), CARGO_INCREMENTAL="0")
        os.environ.update(CARGO_PROFILE_DEV_DEBUG="false", RUST_BACKTRACE="0")
        if not (work / "alike").exists():
            (work / "alike").mkdir(parents=True)
            (work / "alike" / "lib.rs").touch()
        (work / "alike" / "Cargo.toml").write_text(ALIKE)
        yield work, tool
