"""The check of the repository's structure finds what it is meant to."""

import subprocess

import pytest
from structure import Crate, links


def cycles(folder, files):
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(code)
    return list(Crate(folder).cycles())


@pytest.mark.parametrize(
    "back",
    [
        "use crate::a::A;",
        "use crate::A;",
        "use crate::{c::C, a::{self, A as Other}};",
        "use super::a::*;",
        "fn f(_: crate::a::A) {}",
        "pub(crate) use crate::A;",
    ],
)
def test_a_cycle_is_found_however_it_is_named(tmp_path, back):
    files = {"lib.rs": "pub use a::A;", "a.rs": "use crate::b::B;", "b.rs": back, "c.rs": ""}
    assert len(cycles(tmp_path, files)) == 1


def test_a_cycle_is_found_through_children_and_among_them(tmp_path):
    files = {
        "lib.rs": "",
        "a/mod.rs": "pub use y::Y;",
        "a/x.rs": "use super::Y; use crate::b::B;",
        "a/y.rs": "use super::x::X;",
        "b.rs": "use crate::c::C;",
        "c.rs": "use crate::a::Y;",
    }
    assert sorted(map(len, cycles(tmp_path, files))) == [2, 3]


def test_comments_strings_and_parents_make_no_cycle(tmp_path):
    files = {
        "lib.rs": "",
        "a/mod.rs": "use crate::b::B; use x::X; struct A;",
        "a/x.rs": "use super::A;",
        "b.rs": '/// See [`crate::a::A`].\nconst B: &str = "crate::a::A";',
    }
    assert cycles(tmp_path, files) == []


def test_a_link_is_found(tmp_path):
    (tmp_path / "file").write_text("")
    (tmp_path / "link").symlink_to("file")
    subprocess.run("git init -q && git add .", shell=True, cwd=tmp_path, check=True)
    assert links(tmp_path) == ["link"]
