import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("OLNT_EXAMPLES", "50")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def missing():
    """Call with what a test lacks: it is skipped on a user's machine, and fails in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data(missing):
    """The folder of labelled video and camera bags."""
    folder = Path(os.environ.get("OLNT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "single").is_dir():
        missing(f"no labelled video in {folder}: set OLNT_DATA to its folder")
    return folder.resolve()
