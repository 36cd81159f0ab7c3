"""Runs make, and puts the library and the `dqview` command into the wheel."""

import os
import subprocess
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run(["make", "--silent", f"-j{os.cpu_count()}"], cwd=self.root, check=True)
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
        build_data["force_include"]["build/libdqview.so"] = "dqview/libdqview.so"
        build_data["force_include"]["build/dqview"] = "dqview/dqview"
        build_data["force_include"]["python/_dqview_command.py"] = "_dqview_command.py"
