from django.apps import AppConfig

SENTENCES = {
    "session.create": "{actor} opened session {id}",
    "session.save": "{actor} saved checkpoint {number} of session {id}",
    "session.delete": "{actor} deleted {count:session} of {user}",
}


class HistoryConfig(AppConfig):
    name = "memoryportal.history"

    def ready(self) -> None:
        from audit import sentences
        from memoryportal.history.api.mcp import register_tools
        from memoryportal.history.holding import SessionHolding
        from policies import holdings

        sentences.register(SENTENCES)
        holdings.register(SessionHolding())
        register_tools()
