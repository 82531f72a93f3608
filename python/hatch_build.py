"""Builds the engine in the checkout around this folder, and puts it into the wheel, laid out as its npm package is."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# cli.js runs the tasks of a sweep on Slurm. The packages load machine code, so they cannot be bundled.
ENGINE = [
    "LICENSE",
    "package.json",
    "examples",
    "dist/THIRD-PARTY-NOTICES.txt",
    "dist/cli.js",
    "dist/fonts",
    "dist/programs.bin",
    "dist/programs.js",
    "dist/server.js",
    "dist/worker.js",
    "node_modules/@koromix",
    "node_modules/@resvg",
    "node_modules/koffi",
]


class EngineHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root).resolve().parent
        if self.target_name != "wheel" or not (root / "scripts" / "ready.js").is_file():
            raise RuntimeError("weightspace is built as a wheel, in a checkout of the whole repository.")
        node = shutil.which(os.environ.get("WEIGHTSPACE_NODE") or "node")
        if node is None:
            raise RuntimeError(
                "Building weightspace needs Node.js 20.19 or later, with npm. Install it with "
                "`conda install -c conda-forge nodejs`, or from https://nodejs.org."
            )
        path = os.pathsep.join([os.path.dirname(node), os.environ.get("PATH", "")])
        subprocess.run([node, root / "scripts" / "ready.js"], env={**os.environ, "PATH": path}, check=True)
        if version == "editable":
            return
        build_data["force_include"].update({str(root / name): f"weightspace/engine/{name}" for name in ENGINE})
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
