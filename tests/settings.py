"""The real settings, over a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="memoryportal-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["MEMORYPORTAL_HOME"] = _home
# Tests that want the model ask for the `with_model` fixture.
os.environ["MEMORYPORTAL_EMBEDDING_MODEL"] = "off"

from memoryportal.settings import *  # noqa: E402, F403
from memoryportal.settings import DATABASES, PASSWORD_HASHERS  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
# Otherwise each new test client would index all static files before its first request.
WHITENOISE_AUTOREFRESH = True
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, as in production, so that threads share it and erasure can be inspected.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
    # It is thrown away, so no commit need wait for the disk. Servers keep the real setting.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    # By default SQLite keeps only 128 compiled statements, and the tests repeat far more.
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 5000
