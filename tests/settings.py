import atexit
import gc
import os
import shutil
import tempfile

# Set before the imports, which make many objects and little garbage.
gc.set_threshold(50_000)
os.environ["KEEPSET_HOME"] = tempfile.mkdtemp(prefix="keepset-test-")
os.environ.pop("REDIS_URL", None)
os.environ.pop("KEEPSET_BUCKET", None)
os.environ.pop("KEEPSET_KEYS", None)
# The tests keep every core busy, so threads inside numpy and scikit-learn would only spin.
os.environ["OMP_NUM_THREADS"] = "1"
atexit.register(shutil.rmtree, os.environ["KEEPSET_HOME"], ignore_errors=True)

from keepset.settings import *  # noqa: F403
from keepset.settings import DATABASES, KEEPSET_FAILURES, KEEPSET_HOME, REST_FRAMEWORK

KEEPSET_UNDO_S = KEEPSET_REPLAY_DELAY_S = 0
REST_FRAMEWORK["DEFAULT_THROTTLE_RATES"] = {"user": None}
KEEPSET_FAILURES = dict.fromkeys(KEEPSET_FAILURES, "1000000 per second")
KEEPSET_PROCESSES = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Threads cannot share an in-memory database as they share a file.
    DATABASES["default"]["TEST"] = {"NAME": str(KEEPSET_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# Otherwise each client would begin by listing all the static files.
WHITENOISE_AUTOREFRESH = True
