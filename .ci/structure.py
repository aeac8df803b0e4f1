"""Refuses a symbolic link, a module cycle, and a library that the editor would compile again.

Two modules with the same parent form a cycle if each names something in the other, directly or
through further siblings. A name that a parent re-exports counts as one of the module that it comes
from. A module and its own children may name each other, since they are one subject.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

# The names from a crate's root down to a module or an item.
RustPath = tuple[str, ...]

NOT_CODE = re.compile(r"""//[^\n]*|r#".*?"#|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{\n.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\buse ([^;]+);")
PATH_IN_CODE = re.compile(r"\b\w+(?:::\w+)+")


def links(root: Path) -> list[str]:
    """The files that git holds as symbolic links, which Windows checks out as plain text."""
    listing = subprocess.check_output(["git", "ls-files", "--stage", "-z"], cwd=root, text=True)
    return [entry.split("\t")[1] for entry in listing.split("\0") if entry.startswith("120000")]


def imports(tree: str) -> Iterator[tuple[str, RustPath]]:
    """Each name that the text of a `use` binds, with its path."""
    groups: list[RustPath] = [()]
    path: RustPath = ()
    name = ""
    is_alias = False
    for token in [*re.findall(r"\w+|[{},*]", tree), ","]:
        if token == "{":
            groups.append(path)
            name = ""
        elif token in ("}", ","):
            if name:
                yield name, path
            if token == "}":
                groups.pop()
            path, name, is_alias = groups[-1], "", False
        elif token == "as":
            is_alias = True
        elif token == "self" and path:
            name = path[-1]
        else:
            name = token
            path = path if is_alias else (*path, token)


class Crate:
    """The modules of one crate, and the names that each imports."""

    def __init__(self, source: Path) -> None:
        self.code: dict[RustPath, str] = {}
        for file in sorted(source.rglob("*.rs")):
            module = file.relative_to(source).with_suffix("").parts
            if module[-1] in ("lib", "main", "mod"):
                module = module[:-1]
            code = INLINE_TESTS.sub("", NOT_CODE.sub("", file.read_text(encoding="utf-8")))
            self.code[module] = self.code.get(module, "") + code
        self.imports = {
            module: [bound for tree in USE.findall(code) for bound in imports(tree)]
            for module, code in self.code.items()
        }

    def owner(self, module: RustPath, path: RustPath) -> RustPath | None:
        """The module that defines what `path` names in `module`. None for another crate's item."""
        here = module
        for index, name in enumerate(path):
            imported = dict(self.imports[here]).get(name)
            if name == "crate":
                here = ()
            elif name == "super":
                here = here[:-1]
            elif (*here, name) in self.code:
                here = (*here, name)
            elif imported and imported[0] != name:
                return self.owner(here, imported + path[index + 1 :])
            elif name != "self":
                return here if index > 0 else None
        return here

    def dependencies(self) -> dict[RustPath, dict[RustPath, str]]:
        """For each module, the siblings that it or its children name, each with one example."""
        found: dict[RustPath, dict[RustPath, str]] = defaultdict(dict)
        for module, code in self.code.items():
            paths = [path for _, path in self.imports[module]]
            paths += [tuple(path.split("::")) for path in PATH_IN_CODE.findall(USE.sub("", code))]
            for path in paths:
                owner = self.owner(module, path) or ()
                for depth, (own, other) in enumerate(zip(module, owner, strict=False), start=1):
                    if own != other:
                        example = f"{'::'.join(module)} names {'::'.join(path)}"
                        found[module[:depth]].setdefault(owner[:depth], example)
                        break
        return found

    def cycles(self) -> Iterator[list[str]]:
        """Each cycle, as one example of each of its steps."""
        graph = self.dependencies()
        while True:
            try:
                TopologicalSorter(graph).prepare()
                return
            except CycleError as error:
                ring = error.args[1][::-1]
                yield [graph[user][used] for user, used in pairwise(ring)]
                del graph[ring[0]][ring[1]]


def built_with(root: Path, package: str) -> set[tuple[str, str]]:
    """Each crate that a package's build compiles, with its features."""
    tree = ["cargo", "tree", "--locked", "--package", package, "--edges", "normal,build"]
    tree += ["--prefix", "none", "--format", "{p}|{f}|"]
    lines = subprocess.check_output(tree, cwd=root, text=True).splitlines()
    return {(line.split("|")[0], line.split("|")[1]) for line in lines}


def compiled_twice(root: Path) -> Iterator[str]:
    """The crates that the editor cannot take from the command line's build."""
    editor = built_with(root, "flexor-editor")
    for crate, features in sorted(built_with(root, "flexor-cli") - editor):
        if wanted := [other for name, other in editor if name == crate]:
            yield (
                f"{crate} has the features [{features}] in flexor-cli but {wanted} in "
                "flexor-editor; match them in crates/flexor-cli/Cargo.toml"
            )


def faults(root: Path) -> Iterator[str]:
    for link in links(root):
        yield f"{link} is a symbolic link"
    for manifest in sorted([*root.glob("crates/*/Cargo.toml"), *root.glob("hosts/*/Cargo.toml")]):
        for cycle in Crate(manifest.parent / "src").cycles():
            yield f"{manifest.parent.relative_to(root)} has a module cycle: " + "; ".join(cycle)
    yield from compiled_twice(root)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
