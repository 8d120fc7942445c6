"""The Celery app. Its one message carries nothing: it wakes a worker, which then takes jobs from the database."""

import logging
import sqlite3
from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

WAKE = "modeshift.wake"


@cache
def celery_app() -> "Celery":
    from celery import Celery

    app = Celery("modeshift", fixups=[])
    app.conf.update(
        task_default_queue="modeshift",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        **(_redis_options() if settings.REDIS_URL else _sqlite_options()),
    )
    return app


def _redis_options() -> dict:
    return {
        "broker_url": settings.REDIS_URL,
        "broker_transport_options": {
            "max_retries": 0,  # For publishing, which happens in a request. Workers retry for ever.
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
            "visibility_timeout": settings.JOB_LEASE_SECONDS,
        },
        "worker_pool": "prefork",
        "worker_prefetch_multiplier": 1,
        "worker_disable_prefetch": True,  # A busy worker leaves messages to idle ones.
    }


def _sqlite_options() -> dict:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.1  # As a transport option, this would be passed on to SQLAlchemy.
    path = settings.HOME / "broker.sqlite3"
    with closing(sqlite3.connect(path, timeout=30)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    return {
        "broker_url": f"sqla+sqlite:///{path}",
        "broker_transport_options": {"connect_args": {"timeout": 30}},
        "worker_pool": "threads",
        "worker_prefetch_multiplier": 0,
    }


def empty_embedded_broker() -> None:
    """Drop the messages that SQLite keeps after delivery, and create the broker's tables if they are missing."""
    if not settings.REDIS_URL:
        app = celery_app()
        with app.connection_for_write() as connection:
            connection.default_channel.queue_purge(app.conf.task_default_queue)


def count_messages() -> int:
    """How many messages wait. Raises if the broker does not answer."""
    app = celery_app()
    with app.connection_for_write() as connection:
        return connection.default_channel.queue_declare(app.conf.task_default_queue).message_count


def wake_worker() -> None:
    """Publish one message. Losing it does no harm, since idle workers also look for waiting jobs."""
    try:
        celery_app().send_task(WAKE, ignore_result=True)
    except Exception as error:
        logger.warning("The broker took no message: %s", error)
