"""Settings that come from MODESHIFT_* environment variables; docs/deploying.md lists them."""

import os
from urllib.parse import urlsplit

import environ
import psutil
from django.core.exceptions import ImproperlyConfigured

from modeshift_server.settings.home import make_home, stored_secret_key

env = environ.Env()
env.prefix = "MODESHIFT_"

HOME = make_home(env.str("HOME", "~/.modeshift"))
PRODUCTION = env.bool("PRODUCTION", False)
DEBUG = env.bool("DEBUG", False)
SECRET_KEY = env.str("SECRET_KEY", "") or ("" if PRODUCTION else stored_secret_key(HOME))
TIME_ZONE = env.str("TIME_ZONE", "UTC")

# The address that users type. Links that commands print begin with it.
SITE_URL = env.str("URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname, "localhost", "127.0.0.1", "[::1]", *env.list("ALLOWED_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SITE_URL.startswith("https://")
if SECURE_SSL_REDIRECT:  # TLS ends at a proxy, which names the scheme and the client.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = env.int("PROXIES", 1)
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "modeshift.sqlite3"}}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)

# Sign-in rate limits live in the cache, so every web process must see the same one.
REDIS_URL = env.str("REDIS_URL", "")
if REDIS_URL:
    CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}
else:
    CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": str(HOME / "cache")}
    }

MEDIA_ROOT = env.str("FILES", str(HOME / "files"))
STORAGES: dict[str, dict] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env.str("S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": env.str("S3_BUCKET"),
            "endpoint_url": env.str("S3_ENDPOINT", None),
            "region_name": env.str("S3_REGION", None),
            "access_key": env.str("S3_ACCESS_KEY"),
            "secret_key": env.str("S3_SECRET_KEY"),
            "file_overwrite": False,
            "max_memory_size": 16 * 2**20,
        },
    }
WHITENOISE_USE_FINDERS = True

MAX_UPLOAD_BYTES = env.int("MAX_UPLOAD_MB", 2048) * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20  # Of a request's body, files aside.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # A form may have several fields for each of a thousand signals.

# Without a mail server, an operator hands out password reset links.
SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    vars().update(env.email_url("EMAIL_URL"))
    DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM")

WEB_PROCESSES = env.int("WEB_PROCESSES", min(8, os.cpu_count() or 1))
WORKER_SLOTS = env.int("WORKER_SLOTS", max(2, (os.cpu_count() or 1) // 2))
JOB_CORES = env.int("JOB_CORES", min(4, os.cpu_count() or 1))
JOB_SECONDS = env.float("JOB_SECONDS", 24 * 3600)
JOB_MEMORY_BYTES = env.int("JOB_MEMORY_MB", psutil.virtual_memory().total // 2**21) * 2**20
JOB_LEASE_SECONDS = env.float("JOB_LEASE_SECONDS", 60 if PRODUCTION else 15)
TEAM_RUNNING_JOBS = env.int("TEAM_RUNNING_JOBS", 32)
TEAM_QUEUED_JOBS = env.int("TEAM_QUEUED_JOBS", 10_000)

if PRODUCTION:
    _demands = {
        "MODESHIFT_DEBUG must be off": not DEBUG,
        "MODESHIFT_SECRET_KEY must be at least 50 random characters": len(SECRET_KEY) >= 50 and len({*SECRET_KEY}) > 9,
        "MODESHIFT_URL must begin with https://": SECURE_SSL_REDIRECT,
        "MODESHIFT_ALLOWED_HOSTS must not hold *": "*" not in ALLOWED_HOSTS,
        "MODESHIFT_DATABASE_URL must name a PostgreSQL database": "postgresql" in DATABASES["default"]["ENGINE"],
        "MODESHIFT_REDIS_URL must be set": REDIS_URL,
        "MODESHIFT_S3_BUCKET or MODESHIFT_FILES must name storage that every worker reaches": (
            env.str("S3_BUCKET", "") or env.str("FILES", "")
        ),
    }
    if _unmet := [demand for demand, met in _demands.items() if not met]:
        raise ImproperlyConfigured(f"Unsafe settings for production: {'; '.join(_unmet)}.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "modeshift_server.logs.JsonFormatter"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": env.str("LOG_FORMAT", "json" if PRODUCTION else "text"),
        }
    },
    "root": {"handlers": ["stderr"], "level": env.str("LOG_LEVEL", "INFO" if PRODUCTION else "WARNING")},
    "loggers": {
        "django": {"handlers": [], "level": "NOTSET"},
        "celery": {"level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},
    },
}
