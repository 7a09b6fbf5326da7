"""Capture the evidence behind a citation, find it again in another tree, and review changes.

A citation's twins are the other places that had the same text when it was captured. They are
stored with the evidence, so that a copy is not later mistaken for the cited code.

Agent hooks import this package, so importing it loads the standard library only. Its records
are named tuples, since importing and building dataclasses would add a tenth to every hook.
"""

from facts.citations.capturing import capture
from facts.citations.evidence import Evidence
from facts.citations.git import Blob
from facts.citations.locating import Location, State, locate, overall, text_at
from facts.citations.parsing import (
    Assertion,
    Citation,
    ExcludedCitation,
    InvalidCitation,
    Quote,
    parse_citations,
)
from facts.citations.reviewing import Review, review, review_all
from facts.citations.trees import GitTree, Tree, WorkingTree
from facts.git import GitError

# Git could not read a tree, which says nothing about the evidence in it.
UnreadableTree = GitError

__all__ = [
    "Assertion",
    "Blob",
    "Citation",
    "Evidence",
    "ExcludedCitation",
    "GitTree",
    "InvalidCitation",
    "Location",
    "Quote",
    "Review",
    "State",
    "Tree",
    "UnreadableTree",
    "WorkingTree",
    "capture",
    "locate",
    "overall",
    "parse_citations",
    "review",
    "review_all",
    "text_at",
]
