"""What the two session tools do over stdio."""

from facts.types import Json
from memoryportal.client.sessions.resume import resume_session
from memoryportal.client.sessions.save import save_checkpoint
from memoryportal.client.workspace import Workspace
from memoryportal.protocol.session_tools import RESUME, SAVE, trim_reply


def save(workspace: Workspace, arguments: Json) -> Json:
    return trim_reply(SAVE, save_checkpoint(workspace, arguments))


def resume(workspace: Workspace, arguments: Json) -> Json:
    return trim_reply(RESUME, resume_session(workspace, arguments))
