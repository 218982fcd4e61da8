import logging
import os
import re
from typing import cast

import dj_database_url

from inputs.errors import BadInput
from keepset import environment, tasks
from operations import logs
from operations.home import bucket, ensure_not_moved, private_home, secret_key

environment.load_secrets()
KEEPSET_HOME = private_home()
KEEPSET_BUCKET = bucket()
# A file or folder of signing keys, for machines that share no home.
KEEPSET_KEYS = os.environ.get("KEEPSET_KEYS", "")
SECRET_KEY = os.environ.get("KEEPSET_SECRET_KEY") or secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("KEEPSET_HOSTS", "").split()]

_public = environment.public_url()
KEEPSET_PUBLIC_URL = _public.geturl()
if KEEPSET_PUBLIC_URL:
    ALLOWED_HOSTS.append(re.sub(r":\d+$", "", _public.netloc))
    CSRF_TRUSTED_ORIGINS = [KEEPSET_PUBLIC_URL]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # It asks for HSTS preloading, which binds a whole domain for good. That is for its owner.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
# How many proxies add to X-Forwarded-For. Keepset speaks no TLS, so HTTPS means at least one.
KEEPSET_PROXIES = environment.whole("KEEPSET_PROXIES", int(_public.scheme == "https"))
KEEPSET_METRICS_TOKEN = environment.token("KEEPSET_METRICS_TOKEN")
# How many failures are let through. See accounts/limits.py.
KEEPSET_FAILURES = {
    "password for a name from an address": "10 per 15 minutes",
    "password from an address": "50 per 15 minutes",
    "password for a name": "100 per hour",
    "password from a known browser": "10 per 15 minutes",
    "link from an address": "20 per 15 minutes",
    "token from an address": "20 per 5 minutes",
}

KEEPSET_TASKS, KEEPSET_SWEEPS = tasks.TASKS, tasks.SWEEPS
# All that webhooks may call: `host` for HTTPS, or `host:port`.
KEEPSET_WEBHOOK_HOSTS = (
    os.environ.get("KEEPSET_WEBHOOK_HOSTS", "").lower().replace(",", " ").split()
)
# All that customers may import from, besides uploads.
KEEPSET_IMPORT_FOLDERS = [
    one for one in os.environ.get("KEEPSET_IMPORT_FOLDERS", "").split(os.pathsep) if one
]
KEEPSET_IMPORT_USERS = os.environ.get("KEEPSET_IMPORT_USERS", "").replace(",", " ").split()
KEEPSET_IMPORT_BUCKETS = os.environ.get("KEEPSET_IMPORT_BUCKETS", "").replace(",", " ").split()
KEEPSET_IMPORT_HUB = environment.hub_names("KEEPSET_IMPORT_HUB")
# Sent for customers' imports. The operator's own HF_TOKEN never is.
KEEPSET_HUB_TOKEN = environment.token("KEEPSET_HUB_TOKEN")
KEEPSET_UPLOAD_LIMIT_MB = environment.whole("KEEPSET_UPLOAD_LIMIT_MB", 2000)
# Drafts a new project's reasons: `API/MODEL`, or a YAML file of a model's settings.
KEEPSET_MODEL = os.environ.get("KEEPSET_MODEL", "")
# All that customers may call models at: names such as `openai,anthropic`, or a YAML file.
KEEPSET_PROVIDERS = os.environ.get("KEEPSET_PROVIDERS", "")
# How long an expert may take back an answer.
KEEPSET_UNDO_S = 5
# The longest that a builder's live vote or replay is held back, so that both arrive alike.
KEEPSET_REPLAY_DELAY_S = 60
REDIS_URL = os.environ.get("REDIS_URL", "")
# How long a dead worker's jobs wait for another.
KEEPSET_LEASE_S = environment.number("KEEPSET_LEASE_S", 30, least=1)
# How long a server, a worker or a job waits for a database that is away.
KEEPSET_DATABASE_WAIT_S = environment.number("KEEPSET_DATABASE_WAIT_S", 300)
# How often jobs that a full disk or a bucket's outage has stopped are tried again.
KEEPSET_RESUME_S = environment.number("KEEPSET_RESUME_S", 300, least=1)
# The most that this machine keeps of clips, thumbnails and models' pictures.
KEEPSET_CACHE_GB = environment.number("KEEPSET_CACHE_GB", 10)
# How many judgments a process has under way, nearly all of them waiting on a model.
KEEPSET_JUDGE_THREADS = int(environment.number("KEEPSET_JUDGE_THREADS", 200, least=1))
# How long a judgment waits for a model that is away. With no broker, someone may be at a terminal.
KEEPSET_MODEL_OUTAGE_S = environment.number("KEEPSET_MODEL_OUTAGE_S", 3600 * bool(REDIS_URL))
# Whether decoding is done in further processes. A worker turns it off, since Celery has its own.
KEEPSET_PROCESSES = True

SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": KEEPSET_HOME / "keepset.sqlite3",
}
DATABASE_URL = os.environ.get("DATABASE_URL")
if not DATABASE_URL:
    ensure_not_moved()
try:
    DATABASES = {"default": dj_database_url.parse(DATABASE_URL) if DATABASE_URL else SQLITE}
except ValueError:
    # The cause would repeat the password.
    raise BadInput("DATABASE_URL is not like postgres://user:password@host/name.") from None
if DATABASES["default"]["ENGINE"] == SQLITE["ENGINE"]:
    DATABASES["default"]["ENGINE"] = "jobs.sqlite"
    # Taking the write lock at BEGIN gives SQLite what select_for_update gives PostgreSQL.
    # Without recursive triggers, REPLACE would delete a log entry unnoticed.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA recursive_triggers=ON;"
        " PRAGMA cache_size=-32768",
    }
else:
    # A kept connection is tested before each request, so that none fails after a restart.
    DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    # Without these, a machine that vanishes holds each of its callers for many minutes.
    _timeouts = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": 25_000,
    }
    _given = cast(dict[str, object], DATABASES["default"].get("OPTIONS", {}))
    DATABASES["default"]["OPTIONS"] = _timeouts | _given
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "jobs",
    "accounts",
    "records",
    "rubrics",
    "episodes",
    "checks",
    "judgments",
    "reviews",
    "evaluators",
    "contests",
    "batches",
    "batches.submissions",
    "batches.evaluating",
    "audits",
    "exports",
    "web",
    "keepset",
]
MIDDLEWARE = [
    "operations.serving.middleware.observe",
    "operations.serving.middleware.answer_probes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "operations.serving.middleware.bound_bodies",
    "operations.serving.middleware.bound_methods",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "episodes.outages.AnswerLater",
]
ROOT_URLCONF = "keepset.urls"
WSGI_APPLICATION = "keepset.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"

KEEPSET_API_RATE = environment.whole("KEEPSET_API_RATE", 200, least=1)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "accounts.negotiation.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["accounts.authentication.SharedThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{KEEPSET_API_RATE}/second"},
    "EXCEPTION_HANDLER": "accounts.rest.explain",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Keepset",
    "DESCRIPTION": "Enter an evaluator in a contest, and judge episodes with it.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "persistAuthorization": False},
    "POSTPROCESSING_HOOKS": [],
}

TIME_ZONE = "UTC"
USE_I18N = False
KEEPSET_LOG_FORMAT = environment.choice("KEEPSET_LOG_FORMAT", "text", ["text", "json"])
_level = environment.choice(
    "KEEPSET_LOG_LEVEL",
    "info" if KEEPSET_LOG_FORMAT == "json" else "error",
    ["debug", "info", "warning", "error"],
)
logging.captureWarnings(KEEPSET_LOG_FORMAT == "json")
LOGGING = logs.configuration(KEEPSET_LOG_FORMAT, _level.upper())
