import os
import shutil

import pytest


def need(program):
    """The program's path. Without it a test is skipped, or in CI fails."""
    if path := shutil.which(program):
        return path
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must install {program}")
    pytest.skip(f"install {program}; .ci/run shows how")
