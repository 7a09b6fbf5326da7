from tests.memoryportal.client.fixtures import dev, founder, machine, team  # noqa: F401
