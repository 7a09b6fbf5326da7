"""What the two session tools do over stdio."""

from memoryportal.client import Json
from memoryportal.client.sessions import resuming, saving
from memoryportal.client.workspace import Workspace
from memoryportal.history.tools import RESUME, SAVE, for_model


def save(workspace: Workspace, arguments: Json) -> Json:
    return for_model(SAVE, saving.save(workspace, arguments))


def resume(workspace: Workspace, arguments: Json) -> Json:
    return for_model(RESUME, resuming.resume(workspace, arguments))
