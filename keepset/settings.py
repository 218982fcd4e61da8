import os

import dj_database_url

from keepset.home import bucket, home, secret_key

KEEPSET_HOME = home()
KEEPSET_BUCKET = bucket()
SECRET_KEY = os.environ.get("KEEPSET_SECRET_KEY") or secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("KEEPSET_HOSTS", "").split()]

# Tasks that look for finished or overdue work. Lower apps cannot call higher ones, so these do.
KEEPSET_SWEEPS = [
    "judgments.tasks.expire",
    "batches.tasks.watch_seats",
    "reviews.tasks.settle_unanswerable",
    "batches.tasks.find_duplicates",
    "audits.tasks.stock_replays",
    "batches.tasks.take_over",
    "batches.tasks.close_contests",
    "audits.tasks.count",
    "audits.tasks.conclude_spot_checks",
    "reports.webhooks.tasks.sweep",
    "episodes.outages.resume",
]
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
KEEPSET_UPLOAD_LIMIT_MB = int(os.environ.get("KEEPSET_UPLOAD_LIMIT_MB") or 2000)
# Drafts a new project's reasons: `API/MODEL`, or a YAML file of a model's settings.
KEEPSET_MODEL = os.environ.get("KEEPSET_MODEL", "")
# How long an expert may take back an answer.
KEEPSET_UNDO_S = 5
# The longest that a builder's live vote or replay is held back, so that both arrive alike.
KEEPSET_REPLAY_DELAY_S = 60
REDIS_URL = os.environ.get("REDIS_URL", "")
# How long a dead worker's jobs wait for another.
KEEPSET_LEASE_S = float(os.environ.get("KEEPSET_LEASE_S") or 30)
# How long a judgment waits for a model that is away. With no broker, someone may be at a terminal.
KEEPSET_MODEL_OUTAGE_S = float(os.environ.get("KEEPSET_MODEL_OUTAGE_S") or 3600 * bool(REDIS_URL))
# The local pool measures in further processes. Celery has its own.
KEEPSET_PROCESSES = not REDIS_URL

SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": KEEPSET_HOME / "keepset.sqlite3",
}
DATABASE_URL = os.environ.get("DATABASE_URL")
DATABASES = {"default": dj_database_url.parse(DATABASE_URL) if DATABASE_URL else SQLITE}
if DATABASES["default"]["ENGINE"] == SQLITE["ENGINE"]:
    # Taking the write lock at BEGIN gives SQLite what select_for_update gives PostgreSQL.
    # Without recursive triggers, REPLACE would delete a log entry unnoticed.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA recursive_triggers=ON;"
        " PRAGMA cache_size=-32768",
    }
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
    "audits",
    "reports",
    "keepset",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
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

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "accounts.negotiation.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "200/second"},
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
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "ERROR"},
    "loggers": {"django": {"level": "ERROR"}},
}
