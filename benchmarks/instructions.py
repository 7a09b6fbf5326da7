"""Lists what `context --check` reports in clones, with each line, to be judged by reading.

python -m benchmarks.instructions CLONE [CLONE ...]
"""

import sys
from pathlib import Path

from facts.citations import GitTree
from facts.decoding import file_text
from facts.git import Git
from facts.instructions.files import find_instructions
from facts.instructions.links import real_path
from facts.instructions.removals import Removals
from facts.instructions.stale import find_stale


def main() -> None:
    for clone in map(Path, sys.argv[1:]):
        head = Git(clone).run("rev-parse", "HEAD").strip()
        with GitTree(clone, head) as tree:
            found = find_stale(tree, Removals(clone, None, head))
            print(f"{clone} at {head[:8]}: {len(found)} in {len(find_instructions(tree))} files")
            for one in found:
                text = file_text(tree.read(real_path(tree, one.path)) or b"") or ""
                line = text.split("\n")[one.line - 1]
                print(f"  {one.path}:{one.line}: {one.detail}\n      {line.strip()[:200]}")


if __name__ == "__main__":
    main()
