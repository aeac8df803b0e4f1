"""The peers, their versions, and how each gets from its registry to bench/target/peers."""

import json
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
TARGET = BENCH / "target"
PEERS = TARGET / "peers"


def call(*command: str | Path) -> None:
    """Runs a tool, keeping its chatter off our standard output."""
    subprocess.run(command, check=True, cwd=BENCH, stdout=sys.stderr)


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=BENCH, text=True).strip()


@dataclass(frozen=True)
class Peer(ABC):
    name: str
    version: str
    # Its place in bench/target/peers, where the programs look for it.
    folder: str
    # What to ask the registry for, with exact versions.
    packages: tuple[str, ...]

    def install(self) -> None:
        """Does nothing if these very packages were installed to the end."""
        place = PEERS / self.folder
        receipt = PEERS / f"{self.folder}.installed"
        wanted = "\n".join(self.packages)
        if place.exists() and receipt.exists() and receipt.read_text() == wanted:
            return
        print(f"Installing {self.name} {self.version}", file=sys.stderr)
        PEERS.mkdir(parents=True, exist_ok=True)
        receipt.unlink(missing_ok=True)
        if place.is_symlink():
            place.unlink()
        elif place.exists():
            shutil.rmtree(place)
        self.fetch(place)
        receipt.write_text(wanted)

    @abstractmethod
    def fetch(self, place: Path) -> None:
        """Creates `place` with the peer in it."""

    @abstractmethod
    def runtime(self) -> str:
        """The compiler or interpreter that runs it, with its version."""


class OzzCrate(Peer):
    def fetch(self, place: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            manifest = Path(folder) / "Cargo.toml"
            manifest.write_text(
                '[workspace]\n[package]\nname = "fetch"\nedition = "2024"\n[lib]\npath = "lib.rs"\n'
                f"[dependencies]\n{self.packages[0]}\n"
            )
            found = output("cargo", "metadata", "--format-version=1", "--manifest-path", manifest)
        crate = next(each for each in json.loads(found)["packages"] if each["name"] == self.name)
        shutil.copytree(Path(crate["manifest_path"]).parent, place)
        # It was written for a nightly Rust in which this method of a SIMD mask had another name.
        source = place / "src/math.rs"
        source.write_text(source.read_text("utf-8").replace(".to_int()", ".to_simd()"), "utf-8")
        # Cargo hides the warnings of a crate from a registry, but not those of a copy.
        source = place / "src/lib.rs"
        source.write_text("#![allow(warnings)]\n" + source.read_text("utf-8"), "utf-8")

    def runtime(self) -> str:
        return "Rust " + output("rustc", "--version").split()[1]


class NodePackage(Peer):
    def fetch(self, place: Path) -> None:
        place.mkdir()
        call("npm", "install", "--prefix", place, "--no-audit", "--no-fund", *self.packages)

    def runtime(self) -> str:
        return "Node.js " + output("node", "--version").removeprefix("v")


class PythonPackage(Peer):
    def fetch(self, place: Path) -> None:
        # The Blender add-on's checks keep an environment with bpy, which is large enough to share.
        shared = BENCH.parent / "target" / f"{self.folder}-venv"
        if self.is_in(shared):
            place.symlink_to(shared)
            return
        # Each release of bpy is built for one version of Python.
        call(shutil.which("python3.11") or sys.executable, "-m", "venv", place)
        call(place / "bin/python", "-m", "pip", "install", "--quiet", *self.packages)

    def is_in(self, environment: Path) -> bool:
        python = environment / "bin/python"
        if not python.exists():
            return False
        listed = subprocess.run([python, "-m", "pip", "freeze"], capture_output=True, text=True)
        return set(self.packages) <= set(listed.stdout.split())

    def runtime(self) -> str:
        return output(PEERS / self.folder / "bin/python", "--version")


OZZ = OzzCrate("ozz-animation-rs", "0.11.0", "ozz-animation-rs", ('ozz-animation-rs = "=0.11.0"',))
THREE = NodePackage("three.js", "0.188.0", "three", ("three@0.188.0",))
THREE_VRM = NodePackage(
    "three-vrm", "3.5.5", "three-vrm", ("@pixiv/three-vrm-springbone@3.5.5", *THREE.packages)
)
MINK = PythonPackage("mink", "1.3.0", "mink", ("mink==1.3.0",))
BLENDER = PythonPackage("Blender", "4.5.18", "bpy", ("bpy==4.5.18",))
