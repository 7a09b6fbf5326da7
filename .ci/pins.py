"""Prints pip's installation report as a constraints file: names and versions, and no URLs."""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_bytes())
packages = [entry["metadata"] for entry in report["install"] if not entry["is_direct"]]
print("# Written by `make constraints`.")
for package in sorted(packages, key=lambda package: package["name"].lower()):
    print(f"{package['name']}=={package['version']}")
