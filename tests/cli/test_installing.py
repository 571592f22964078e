"""The lines that install the project, and the script behind them."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
PINS = SETTINGS["tool"]["uv"]["constraint-dependencies"]
BUILD_PINS = SETTINGS["tool"]["uv"]["build-constraint-dependencies"]
(UV_VERSION,) = (pin.removeprefix("uv==") for pin in PINS if pin.startswith("uv=="))
PLATFORMS = [
    ("linux", "x86_64"),
    ("linux", "aarch64"),
    ("darwin", "x86_64"),
    ("darwin", "arm64"),
    ("win32", "AMD64"),
]


def test_every_install_line_reads_the_same_in_any_shell_and_spares_the_system():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("book/**/*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    lines = re.findall(r"(?m)^python3 \.uv\.py .*", text)
    assert len(lines) >= 3
    assert [line for line in lines if not re.fullmatch(r'[\w .-]+("[\w ]+")?', line)] == []
    assert not re.findall(r"(?m)(?:^|`)(?:python3? -m )?pip3? install", text)


def applying(requirements, environment):
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate(environment):
            yield canonicalize_name(requirement.name), requirement.specifier


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_every_declared_dependency_has_one_pin_within_its_range(python):
    project = SETTINGS["project"]
    lists = *project["optional-dependencies"].values(), *SETTINGS["dependency-groups"].values()
    libraries = [each for names in (project["dependencies"], *lists) for each in names]
    for system, machine in PLATFORMS:
        environment = {"sys_platform": system, "platform_machine": machine}
        environment |= {"python_version": python, "python_full_version": f"{python}.9"}
        for declared, pins in (libraries, PINS), (SETTINGS["build-system"]["requires"], BUILD_PINS):
            pinned = list(applying(pins, environment))
            for name, admitted in applying(declared, environment):
                versions = [str(pin).removeprefix("==") for other, pin in pinned if other == name]
                found = [admitted.contains(version, prereleases=True) for version in versions]
                assert found == [True] or name == "onlinelearn", f"Run .ci/renew-pins for {name}."


def test_a_pin_is_one_version_and_no_address():
    pattern = r"[a-z0-9-]+==[\w.]+( ; [\w .'<>=!()]+)?"
    assert [pin for pin in PINS + BUILD_PINS if not re.fullmatch(pattern, pin)] == []
    assert "://" not in (CHECKOUT / "pyproject.toml").read_text(encoding="utf-8")


@pytest.fixture
def script(tmp_path):
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    return shutil.copy(CHECKOUT / ".uv.py", tmp_path)


def test_a_python_without_pip_is_told_what_it_needs(script):
    done = subprocess.run([sys.executable, "-I", "-S", script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "apt install python3-pip" in done.stderr


def stand_in_for_uv(project, version):
    if os.name != "posix":
        pytest.skip("The stand-in for uv is a shell script.")
    uv = project / ".uv" / "bin" / "uv"
    uv.parent.mkdir(parents=True)
    (project / ".uv" / f"uv-{version}.dist-info").mkdir()
    said = '"$UV_PROJECT" "$UV_PYTHON" "$@"'
    uv.write_text(f'#!/bin/sh\nprintf "%s\\n" {said}\nexit 7\n', encoding="utf-8")
    uv.chmod(0o755)


@pytest.mark.parametrize(
    ("command", "admitted", "python"),
    [("run", "<3.15", sys.executable), ("run", "<3.11", ""), ("pip", "<3.15", "")],
    ids=["our Python", "a Python that is too new", "no installing into our Python"],
)
def test_uv_gets_the_python_and_the_arguments_and_gives_the_exit_status(
    command, admitted, python, script, tmp_path, monkeypatch
):
    stand_in_for_uv(tmp_path, UV_VERSION)
    settings = tmp_path / "pyproject.toml"
    settings.write_bytes(settings.read_bytes().replace(b"<3.15", admitted.encode()))
    monkeypatch.delenv("UV_PYTHON", raising=False)
    done = subprocess.run([sys.executable, script, command, "not slow"], capture_output=True)
    assert done.returncode == 7
    said = os.fsdecode(done.stdout).splitlines()
    assert said == [str(tmp_path.resolve()), python, command, "not slow"]


def test_the_uv_of_an_older_checkout_gives_way_to_the_pinned_one(script, tmp_path):
    stand_in_for_uv(tmp_path, "0.1.0")
    (tmp_path / "pip.py").write_text("import sys; print(sys.argv[-1])", encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == [f"uv=={UV_VERSION}"]
    assert "pip could not install uv" in done.stderr
