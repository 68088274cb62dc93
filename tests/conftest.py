import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No test may reach a real cloud account, its metadata address or a developer's Dagster instance.
for name in [name for name in os.environ if name.startswith(("AWS_", "DAGSTER_", "DIFF_"))]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    DAGSTER_DISABLE_TELEMETRY="true",
)

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """Real files from other projects, which are kept outside this one."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the outside sample files are not in ../shared/samples")
    return folder


@pytest.fixture
def project(tmp_path):
    from tests.support import Folder

    return Folder(tmp_path / "project")
