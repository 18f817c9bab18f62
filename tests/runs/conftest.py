from contextlib import ExitStack

import pytest

from tests.runs.owner import Owner


@pytest.fixture
def owner(omp, project):
    """Call it with the model's script. Whatever still runs at the end is stopped."""
    with ExitStack() as stack:

        def serve(script, **options):
            offline = stack.enter_context(omp.offline(script, **options))
            return stack.enter_context(Owner(project, offline.env, offline.model))

        yield serve
