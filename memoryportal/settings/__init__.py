"""Settings, by topic. All that an operator can change comes from the environment."""

from memoryportal.settings.accounts import *  # noqa: F403
from memoryportal.settings.core import *  # noqa: F403
from memoryportal.settings.web import *  # noqa: F403
