import pytest

from tests.serve.running import serving


@pytest.fixture(scope="session")
def server(model, tmp_path_factory):
    """With the sample's model, and no learning."""
    folder = tmp_path_factory.mktemp("server")
    model.save(folder / "spamlogit.joblib")
    with serving(folder=folder) as running:
        yield running


@pytest.fixture
def learner(saved):
    with serving("--allow-learn") as running:
        yield running
