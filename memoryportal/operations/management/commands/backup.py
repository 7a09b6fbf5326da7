import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from memoryportal.operations.backups.saving import back_up, back_up_to_pipe
from policies.management.base import PortalCommand


class Command(PortalCommand):
    help = "Write the database and the secret key to one file. The portal may be running."
    migrates_first = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="or - for standard output")
        parser.add_argument(
            "--without-key", action="store_true", help="leave out the secret key; keep it elsewhere"
        )

    def handle(self, *args: Any, file: Path, without_key: bool, **options: Any) -> None:
        if str(file) == "-":
            if sys.stdout.isatty():
                raise CommandError("A backup is not text. Pipe it to a program, or name a file.")
            back_up_to_pipe(sys.stdout.buffer, with_key=not without_key)
            return
        manifest = back_up(file, with_key=not without_key)
        rows = sum(table.rows for table in manifest.tables.values())
        key = "but not the secret key" if without_key else "and the secret key"
        self.stdout.write(f"Wrote {rows:,} rows {key} to {file}. Keep it private.")
