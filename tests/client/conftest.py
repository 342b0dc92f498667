import os

import pytest

from tests.client.driver import Client
from tests.helpers import ROOT


@pytest.fixture(params=["latest", "2.0.77"])
def client(request, repo, home):
    program = ROOT / ".clients" / request.param / "node_modules/.bin/claude"
    if not program.exists():
        stop = pytest.fail if os.environ.get("HYGIENE_REQUIRE_CLIENTS") else pytest.skip
        stop(f"Claude Code ({request.param}) is absent. Run .ci/install-clients to test with the real client.")
    repo.commit("Start", {"README.md": "A project.\n"})
    return Client(program, repo, home)
