from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from memoryportal.operations.backups.saving import back_up
from memoryportal.operations.management.base import plain_errors


class Command(BaseCommand):
    help = "Write the database and the secret key to one file. The portal may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with plain_errors():
            manifest = back_up(file)
        rows = sum(table.rows for table in manifest.tables.values())
        self.stdout.write(f"Wrote {rows:,} rows and the secret key to {file}. Keep it private.")
