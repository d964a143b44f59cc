"""Set up .venv if need be, then run one task. Needs only Python 3.11 or newer.

python3 run.py example    place the bundled table
python3 run.py test       run the tests; further arguments go to pytest
python3 run.py check      check style, types and the order of imports
python3 run.py scripts    check the page's scripts, with the npm packages that .ci/run installs
python3 run.py floors     check accuracy and the radius on the data folder given next
python3 run.py wheel      build the wheel, and run the example from it outside the checkout
python3 run.py lowest     the same on the lowest versions allowed, and import every module
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
# All but the one module that needs torch, whose usual build takes gigabytes.
IMPORT_ALL = """
import importlib, pkgutil, wherefrom
for module in pkgutil.walk_packages(wherefrom.__path__, "wherefrom."):
    if module.name not in ("wherefrom.__main__", "wherefrom.vision.siglip"):
        importlib.import_module(module.name)
"""


def run(*command, **options):
    if status := subprocess.run([str(part) for part in command], **{"cwd": ROOT, **options}).returncode:
        sys.exit(status)


def program(environment, name):
    return environment / ("Scripts" if os.name == "nt" else "bin") / name


def install(environment, requirement, *flags):
    print(f"Installing {requirement} into {environment}...", file=sys.stderr, flush=True)
    run(sys.executable, "-m", "venv", environment)
    pip = (program(environment, "python"), "-m", "pip", "--disable-pip-version-check")
    run(*pip, "install", "--quiet", *flags, requirement, stdout=sys.stderr)


def prepared(*, for_development):
    """The Python of .venv, installed again only when pyproject.toml or the checkout's path has changed."""
    state = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    note = ENVIRONMENT / "installed.txt"
    wanted = f"{state} dev" if for_development else state
    if not (note.exists() and note.read_text().startswith(wanted)):
        install(ENVIRONMENT, ".[dev]" if for_development else ".", "--editable")
        note.write_text(wanted)
    return program(ENVIRONMENT, "python")


def example(*arguments):
    run(prepared(for_development=False), "-m", "wherefrom", "locate", "--example", *arguments)


def test(*arguments):
    run(prepared(for_development=True), "-m", "pytest", *arguments)


def check():
    python = prepared(for_development=True)
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")
    run(program(ENVIRONMENT, "lint-imports"))


def scripts():
    npx = (shutil.which("npx") or "npx", "--prefix", "tests", "--no", "--")
    run(*npx, "biome", "ci", "--error-on-warnings")
    run(*npx, "tsc")


def floors(*folders):
    run(
        prepared(for_development=False),
        "-m",
        "benchmarks.floors",
        *(Path(each).resolve() for each in folders),
    )


def wheel():
    python = prepared(for_development=False)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(
            python, "-m", "pip", "--disable-pip-version-check", "wheel", "-q", "--no-deps", "-w", folder, ROOT
        )
        install(folder / "venv", next(folder.glob("*.whl")), "--no-compile")
        installed_example(folder)


def lowest():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        install(folder / "venv", "uv")
        python = program(folder / "venv", "python")
        flags = ("--quiet", "--resolution", "lowest-direct", "--only-binary", ":all:", "--python", python)
        # Only what pyproject.toml names is direct, so the package itself goes in afterwards.
        extras = ("--extra", "cluster", "--extra", "pandas", "--extra", "visual")
        run(python, "-m", "uv", "pip", "install", *flags, "-r", "pyproject.toml", *extras)
        install(folder / "venv", ROOT, "--no-deps")
        run(python, "-c", IMPORT_ALL, cwd=folder)
        installed_example(folder)


def installed_example(folder):
    empty_cache = {**os.environ, "WHEREFROM_CACHE": str(folder / "cache")}
    run(program(folder / "venv", "wherefrom"), "locate", "--example", cwd=folder, env=empty_cache)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (example, test, check, scripts, floors, wheel, lowest)}
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
