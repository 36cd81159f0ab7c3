"""The `dqview` script, which becomes the program that is in the package's folder.

The program finds its libraries from its own place, and pip puts scripts at no fixed distance from
packages. This module is outside the package because importing that takes longer than most commands.
"""

import os
import sys

# An empty entry stands for /etc/terminfo.
_SYSTEM_TERMINFO = ":/lib/terminfo:/usr/share/terminfo"


def _callers_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE=C.UTF-8 to a C locale, in which the program is to print ASCII."""
    try:
        with open("/proc/self/environ", "rb") as file:
            return dict(
                entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry[1:]
            )
    except OSError:
        return dict(os.environb)


def main() -> None:
    package = os.path.join(os.path.dirname(os.path.abspath(__file__)), "dqview")
    program = os.path.join(package, "dqview")
    environment = _callers_environment()
    # Where there is no /proc, as in a chroot, the loader must be told the program's folder.
    environment[b"LD_ORIGIN_PATH"] = os.fsencode(package)
    environment[b"TERMINFO_DIRS"] = os.fsencode(
        f"{os.environ.get('TERMINFO_DIRS', '')}:{_SYSTEM_TERMINFO}:{package}/terminfo"
    )
    try:
        os.execve(program, [program, *sys.argv[1:]], environment)
    except OSError as error:
        print(f"dqview: {program}: {error.strerror}", file=sys.stderr)
        sys.exit(2)  # 1 would say that the data failed
