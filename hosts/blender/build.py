"""Builds the Blender extension from Flexor's wheels, one for each platform that it is to run on.

python hosts/blender/build.py target/wheels/flexor-*.whl -o flexor-blender.zip
"""

import argparse
import json
import os
import re
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
WHEEL_NAME = re.compile(r"flexor-(?P<version>\d+\.\d+\.\d+)-cp3\d+-abi3-(?P<platform>.+)\.whl")
# Blender's name for each platform, and the wheel tags that run on it.
PLATFORMS = {
    "linux-x64": r"(many)?linux.*x86_64",
    "linux-arm64": r"(many)?linux.*aarch64",
    "macos-x64": r"macosx.*(x86_64|universal2)",
    "macos-arm64": r"macosx.*(arm64|universal2)",
    "windows-x64": r"win_amd64",
    "windows-arm64": r"win_arm64",
}


def manifest(wheels: list[Path]) -> str:
    versions: set[str] = set()
    platforms: list[str] = []
    for wheel in wheels:
        name = WHEEL_NAME.fullmatch(wheel.name)
        if not name or not zipfile.is_zipfile(wheel):
            raise ValueError(f"{wheel} is not an abi3 wheel of flexor")
        own = [key for key, tag in PLATFORMS.items() if re.fullmatch(tag, name["platform"])]
        if not own:
            raise ValueError(f"{wheel} is for a platform that Blender does not run on")
        if set(own) & set(platforms):
            raise ValueError(f"{wheel} is a second wheel for {own[0]}")
        versions.add(name["version"])
        platforms += own
    if len(versions) > 1:
        raise ValueError(f"the wheels have different versions: {', '.join(sorted(versions))}")
    fields = {
        "schema_version": "1.0.0",
        "id": "flexor",
        "version": versions.pop(),
        "name": "Flexor",
        "tagline": "Rig bipeds and quadrupeds in a click, with no IK/FK switch",
        "maintainer": "The Flexor contributors",
        "type": "add-on",
        "tags": ["Animation", "Rigging"],
        "blender_version_min": "4.2.0",
        "license": ["SPDX:MIT", "SPDX:Apache-2.0"],
        "platforms": platforms,
        "wheels": [f"./wheels/{wheel.name}" for wheel in wheels],
    }
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())


def build(wheels: list[Path], output: Path) -> None:
    text = manifest(wheels)
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f"{output.name}.partial")
    try:
        with zipfile.ZipFile(
            partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as archive:
            archive.writestr("blender_manifest.toml", text)
            for path in sorted(
                [*HERE.glob("flexor_blender/*.py"), *HERE.parents[1].glob("LICENSE-*")]
            ):
                archive.write(path, path.name)
            for wheel in wheels:
                archive.write(wheel, f"wheels/{wheel.name}")
        os.replace(partial, output)
    finally:
        partial.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds Flexor's Blender extension.")
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("-o", "--output", type=Path, default=Path("flexor-blender.zip"))
    arguments = parser.parse_args()
    try:
        build(arguments.wheels, arguments.output)
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    print(arguments.output)


if __name__ == "__main__":
    main()
