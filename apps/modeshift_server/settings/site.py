"""Settings that come from MODESHIFT_* environment variables; docs/deploying.md lists them."""

import os
from urllib.parse import urlsplit

import psutil
from django.core.exceptions import ImproperlyConfigured
from environ import Env

from modeshift_server.settings.home import make_home, stored_secret_key
from modeshift_server.settings.variables import positive, required, switch, text

HOME = make_home(text("HOME", "~/.modeshift"))
PRODUCTION = switch("PRODUCTION")
DEBUG = switch("DEBUG")
SECRET_KEY = text("SECRET_KEY") or ("" if PRODUCTION else stored_secret_key(HOME))
TIME_ZONE = text("TIME_ZONE", "UTC")

# The address that users type. Links that commands print begin with it.
SITE_URL = text("URL", "http://127.0.0.1:8000").rstrip("/")
if not SITE_URL.startswith(("http://", "https://")) or urlsplit(SITE_URL).path:
    raise ImproperlyConfigured(f"MODESHIFT_URL must be like https://host or http://host:port; got {SITE_URL!r}.")
ALLOWED_HOSTS = [
    urlsplit(SITE_URL).hostname,
    "localhost",
    "127.0.0.1",
    "[::1]",
    *text("ALLOWED_HOSTS").replace(",", " ").split(),
]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SITE_URL.startswith("https://")
if SECURE_SSL_REDIRECT:  # TLS ends at a proxy, which names the scheme and the client.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    ALLAUTH_TRUSTED_PROXY_COUNT = positive("PROXIES", 1)
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

if text("DATABASE_URL"):
    DATABASES = {"default": Env.db_url_config(text("DATABASE_URL"))}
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
REDIS_URL = text("REDIS_URL")
if REDIS_URL:
    CACHES = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": REDIS_URL}}
else:
    CACHES = {
        "default": {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": str(HOME / "cache")}
    }

MEDIA_ROOT = text("FILES", str(HOME / "files"))
STORAGES: dict[str, dict] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if text("S3_BUCKET"):
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": text("S3_BUCKET"),
            "endpoint_url": text("S3_ENDPOINT", None),
            "region_name": text("S3_REGION", None),
            "access_key": required("S3_ACCESS_KEY"),
            "secret_key": required("S3_SECRET_KEY"),
            "file_overwrite": False,
            "max_memory_size": 16 * 2**20,
        },
    }
WHITENOISE_USE_FINDERS = True

MAX_UPLOAD_BYTES = positive("MAX_UPLOAD_MB", 2048) * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20  # Of a request's body, files aside.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # A form may have several fields for each of a thousand signals.

# Without a mail server, an operator hands out password reset links.
SENDS_MAIL = bool(text("EMAIL_URL"))
if SENDS_MAIL:
    vars().update(Env.email_url_config(text("EMAIL_URL")))
    DEFAULT_FROM_EMAIL = required("EMAIL_FROM")

WEB_PROCESSES = positive("WEB_PROCESSES", min(8, os.cpu_count() or 1))
WORKER_SLOTS = positive("WORKER_SLOTS", max(2, (os.cpu_count() or 1) // 2))
JOB_CORES = positive("JOB_CORES", min(4, os.cpu_count() or 1))
JOB_SECONDS = positive("JOB_SECONDS", 24 * 3600)
JOB_MEMORY_BYTES = positive("JOB_MEMORY_MB", psutil.virtual_memory().total // 2**21) * 2**20
JOB_LEASE_SECONDS = positive("JOB_LEASE_SECONDS", 60 if PRODUCTION else 15)
TEAM_RUNNING_JOBS = positive("TEAM_RUNNING_JOBS", 32)
TEAM_QUEUED_JOBS = positive("TEAM_QUEUED_JOBS", 10_000)
TEAM_STORAGE_BYTES = positive("TEAM_STORAGE_GB", 100) * 2**30
STREAM_BYTES = positive("STREAM_MB", 1024) * 2**20

if PRODUCTION:
    _demands = {
        "MODESHIFT_DEBUG must be off": not DEBUG,
        "MODESHIFT_SECRET_KEY must be at least 50 random characters": len(SECRET_KEY) >= 50 and len({*SECRET_KEY}) > 9,
        "MODESHIFT_URL must begin with https://": SECURE_SSL_REDIRECT,
        "MODESHIFT_ALLOWED_HOSTS must not hold *": "*" not in ALLOWED_HOSTS,
        "MODESHIFT_DATABASE_URL must name a PostgreSQL database": "postgresql" in DATABASES["default"]["ENGINE"],
        "MODESHIFT_REDIS_URL must be set": REDIS_URL,
        "MODESHIFT_S3_BUCKET or MODESHIFT_FILES must name storage that every worker reaches": (
            text("S3_BUCKET") or text("FILES")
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
            "formatter": text("LOG_FORMAT", "json" if PRODUCTION else "text"),
        }
    },
    "root": {"handlers": ["stderr"], "level": text("LOG_LEVEL", "INFO" if PRODUCTION else "WARNING")},
    "loggers": {
        "django": {"handlers": [], "level": "NOTSET"},
        "celery": {"level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},
    },
}
