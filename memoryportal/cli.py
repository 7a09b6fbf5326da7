"""The `memoryportal` command. Each branch imports only what it runs, so that hooks start fast."""

import sys


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command == "manage":
        from memoryportal.management import manage

        manage(arguments)
        return 0
    from memoryportal.server.command import serve

    return serve(arguments)
