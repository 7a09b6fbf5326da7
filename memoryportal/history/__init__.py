"""Agent sessions and their checkpoints. No recall reads them: only a resume delivers one.

The local client shares `limits`, `digests`, `redaction` and `tools`, so those import no Django.
"""
