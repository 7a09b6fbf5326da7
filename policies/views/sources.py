"""For each setting of a level: the value in effect, and which levels it comes from."""

from dataclasses import dataclass

from policies import resolve
from policies.forms.policy import memory_lock
from policies.forms.wording import in_words
from policies.models import Level, Repository
from policies.policy_fields import SWITCHES, read_policy
from policies.resolve import Chain, Policy
from policies.vocabulary import Mode


@dataclass(frozen=True)
class Source:
    in_effect: str
    # The higher level that decides or narrows the value. None where the level itself does.
    above: Policy | None = None
    # Whether nothing that is chosen at this level can change it.
    locked: bool = False


def source_of(level: Level, setting: str) -> Source:
    chain = level.chain
    if setting == "memory":
        return _memory(level)
    if setting in SWITCHES:
        off = {one for policy in chain for one in getattr(policy, f"{setting}_off")}
        words = in_words(setting, [one for one in SWITCHES[setting] if one not in off])
        summary = ", ".join(words) if off else "All"
        return Source(summary or "None", _first_above(chain, f"{setting}_off"))
    if setting == "excluded_paths":
        count = len(resolve.excluded_paths(chain))
        return Source(f"{count} pattern{'' if count == 1 else 's'}", _first_above(chain, setting))
    if setting == "retention_days" and any(policy.retention_days for policy in chain):
        return _winner(chain, setting, resolve.retention_days(chain))
    if setting == "review":
        return _winner(chain, setting, resolve.review(chain))
    return Source(", ".join(in_words(setting, read_policy(level)[setting])))


def _memory(level: Level) -> Source:
    source = resolve.switch(level.chain)
    if lock := memory_lock(level):
        return Source(in_words("memory", lock.memory)[0], lock, locked=True)
    if isinstance(level, Repository) and source.memory == Mode.DISABLED:
        return Source(str(Mode.DISABLED.label), source, locked=True)
    return Source(in_words("memory", level.policy.memory)[0])


def _winner(chain: Chain, setting: str, value: object) -> Source:
    winner = next(policy for policy in reversed(chain) if getattr(policy, setting) == value)
    return Source(in_words(setting, value)[0], None if winner is chain[-1] else winner)


def _first_above(chain: Chain, attribute: str) -> Policy | None:
    return next((policy for policy in chain[:-1] if getattr(policy, attribute)), None)
