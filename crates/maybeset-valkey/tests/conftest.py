import itertools

import pytest
from servers import PROGRAMS, Server


@pytest.fixture(params=PROGRAMS)
def flavour(request):
    return request.param


@pytest.fixture
def start(flavour, tmp_path):
    """Starts servers with the module and some settings. They stop with the test, and must not have crashed."""
    servers, numbers = [], itertools.count()

    def start(**settings):
        servers.append(Server(PROGRAMS[flavour], tmp_path / f"server-{next(numbers)}", settings))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
    for server in servers:
        for trouble in ("BUG REPORT", "a bug in maybeset", "== CRITICAL ==", "out of step"):
            assert trouble not in server.log(), server.log()


@pytest.fixture
def server(start):
    return start()
