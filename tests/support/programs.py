"""Outside programs that tests run: ffmpeg, and vindex's own command line."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from vindex.cli import main

VINDEX = [sys.executable, "-m", "vindex"]
SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the evaluation data is not beside the checkout"
)


def program(name):
    """Its path. A missing one skips the test, except in CI, which installs them all."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def ffmpeg(arguments, output, cwd=None):
    command = [program("ffmpeg"), "-nostdin", "-y", "-v", "error", *shlex.split(arguments)]
    subprocess.run([*command, "-fflags", "+bitexact", output], cwd=cwd, check=True)
    return output


def vindex(*arguments, status=0, **options):
    done = subprocess.run(
        [*VINDEX, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def vindex_here(*arguments, status=0):
    """The command within this process, which spares it its imports and the loading of models."""
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def workers(pid):
    children = psutil.Process(pid).children(recursive=True)
    return [child for child in children if "vindex.system.workers" in child.cmdline()]


def in_own_mounts(script, *arguments):
    """Runs a shell script that may mount file systems, which vanish with it."""
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run(
        [*command, "mount -t tmpfs none /mnt"], capture_output=True, check=False
    ).returncode:
        pytest.skip("this user cannot make a mount namespace")
    prelude = f'vindex() {{ {shlex.join(VINDEX)} "$@"; }}\n'
    done = subprocess.run(
        [*command, prelude + script, "sh", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done
