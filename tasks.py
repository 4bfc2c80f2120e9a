"""Set up a fresh clone, then run a task: ``python tasks.py demo``, ``test`` or ``lint``.

It needs only the Python that ``.python-version`` names. Everything is installed into ``.venv``,
except for Xvfb and Qt's system libraries, which come from apt where they are missing.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
QT_PACKAGES = """
    libgl1 libegl1 libgl1-mesa-dri libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libgssapi-krb5-2 fonts-dejavu-core
""".split()  # noqa: SIM905


def call(*command: str | Path) -> None:
    print("+", *command, flush=True)
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)


def pinned_python() -> str:
    version = (ROOT / ".python-version").read_text("utf-8").strip()
    if sys.version.startswith(f"{version}."):
        return sys.executable
    return shutil.which(f"python{version}") or sys.exit(f"Run this with Python {version}.")


def install(extras: str, *groups: str) -> None:
    wanted = f"{extras} {groups}\n{(ROOT / 'pyproject.toml').read_text('utf-8')}"
    stamp = VENV / f"installed-{extras}"
    if stamp.exists() and stamp.read_text("utf-8") == wanted:
        return
    if not BIN.exists():
        call(pinned_python(), "-m", "venv", VENV)
    pip = (BIN / "python", "-m", "pip", "install", "--quiet")
    call(*pip, "--editable", f".[{extras}]", *(f"--group={group}" for group in groups))
    stamp.write_text(wanted, "utf-8")


def install_system(packages: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {
        word.strip(",") for line in lines if line.startswith("installed") for word in line.split()
    }
    if missing := [package for package in packages if package not in present]:
        apt = ["sudo"] * (os.geteuid() != 0) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        call(*apt, "update", "-qq")
        call(*apt, "install", "-qq", "--yes", "--no-install-recommends", *missing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["demo", "test", "lint"])
    parser.add_argument("--training", action="store_true", help="install torch, to test the recipe")
    args, rest = parser.parse_known_args()
    if args.task == "demo":
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            install_system(QT_PACKAGES)
        install("qt")
        call(BIN / "epartition", "demo", *rest)
        return
    groups = ["test", "docs", "training"] if args.training else ["test", "docs"]
    extras = "qt,cluster,formats,expansion" if shutil.which("c++") else "qt,cluster,formats"
    install(extras, *groups)
    pytest = (BIN / "pytest", "--numprocesses=2", *rest)
    if args.task == "lint":
        call(BIN / "ruff", "check")
        call(BIN / "ruff", "format", "--check")
        call(BIN / "mypy")
        call(BIN / "lint-imports")
        call(BIN / "mkdocs", "build", "--strict", "--quiet")
    elif sys.platform == "linux":
        install_system([*QT_PACKAGES, "xvfb", "xauth"])
        call("xvfb-run", "-a", "-s", "-screen 0 1600x1200x24", *pytest)
    else:
        call(*pytest)


if __name__ == "__main__":
    main()
