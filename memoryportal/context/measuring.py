"""Computes the context breakdown from the mirror's files, a trial recall and the MCP tools."""

import json
from contextlib import nullcontext

from facts.actions.recall import Question, recall
from facts.delivery.text import estimate_tokens
from facts.mirrors.reading import code_at
from facts.types import Json
from memoryportal.mcp import registry
from memoryportal.protocol.window.breakdown import breakdown, tidy_path
from policies import access
from policies.actors import Actor
from policies.effective_policy import EffectivePolicy
from policies.errors import Invalid
from policies.models import Repository, Token
from policies.vocabulary import Kind, Right, Surface


def measure_context(
    actor: Actor,
    repository: Repository,
    *,
    path: str,
    surface: str,
    window: int,
    transport: str = "http",
) -> Json:
    access.require(actor, repository, Right.READ_FACTS)
    if actor.surface and surface not in ("", actor.surface):
        detail = f"surface: this token is bound to {actor.surface}. Leave the surface out."
        raise Invalid(detail, field="surface")
    path, surface = tidy_path(path), actor.surface or surface or Surface.CLI.value
    # Recalled as the person, because only an agent's recall extends a memory's expiry.
    recalled = recall(
        actor=Actor(actor.user),
        repository=repository,
        question=Question(paths=[path]),
        surface=surface,
    )
    # The tools that are listed depend on the surface, which only a token has.
    token = actor.token if actor.is_agent else Token(user=actor.user, surface=surface)
    tools = _tools(Actor(actor.user, token), local=transport == "stdio")
    verdict = EffectivePolicy.of(actor, repository).verdict(Kind.FACTS)
    is_off = actor.is_agent and not verdict.allowed
    with nullcontext() if is_off else code_at(repository).tree() as tree:
        found = breakdown(path, surface, window, tree, recalled.packed, tools)
    return found | {"notices": recalled.notices}


def _tools(actor: Actor, *, local: bool) -> list[Json]:
    # Imported late: the MCP library takes a second to load, which commands should not pay.
    from memoryportal.protocol.mcp_server import ALWAYS_LOADED

    found = []
    for tool in registry.offered_to(actor):
        meta = {"_meta": ALWAYS_LOADED[tool.name]} if tool.name in ALWAYS_LOADED else {}
        listed = json.dumps(tool.definition(local=local) | meta, separators=(",", ":"))
        found.append({"name": tool.name, "tokens": estimate_tokens(listed)})
    return found
