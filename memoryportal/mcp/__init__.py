"""The agent tools. `tools`, `arguments` and `serving` serve both transports, without Django."""
