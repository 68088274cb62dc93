"""Where alerts go. An address is a secret, so no error here quotes one, nor anything that a library said about one."""

import hashlib
import logging
import os
import re
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from crawl_pipeline.alerts.messages import Message
from crawl_pipeline.alerts.splitting import parts_for
from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.settings import AlertSettings

TIMEOUT_SECONDS = 10
# A run from cron may be the day's only chance to send, so a transient failure is retried.
RETRY_PAUSES = (0.5, 1.5)
# Apprise gives a service's HTTP status only in the log that comes with its result.
_LOGGED_STATUS = re.compile(r"\b(?:error|status|code|HTTP)\W{1,2}([45]\d\d)\b", re.IGNORECASE)


class DeliveryError(PipelineError):
    """Why a message did not get through."""


class MessageRefusedError(DeliveryError):
    """The receiver is up, and may well take another message."""


@dataclass(frozen=True)
class Receiver(ABC):
    name: str
    setting: str = field(repr=False)

    @property
    def id(self) -> str:
        """A hash of the setting as written, so that it stays the same when a variable's value changes."""
        return _slow_hash(self.setting)

    def address(self) -> str:
        def value(variable: re.Match[str]) -> str:
            if found := os.environ.get(variable[1], "").strip():
                return found
            raise DeliveryError(f"the environment variable {variable[1]} is not set.")

        return re.sub(r"\$\{(\w+)\}", value, self.setting.strip())

    def send(self, message: Message) -> None:
        # These libraries log the addresses that they are given.
        for name in ("apprise", "urllib3", "requests_oauthlib", "oauthlib"):
            logger = logging.getLogger(name)
            logger.propagate = False
            logger.handlers = [logging.NullHandler()]
        self._send(self.address(), message)

    @abstractmethod
    def _send(self, address: str, message: Message) -> None: ...


class Webhook(Receiver):
    def _send(self, address: str, message: Message) -> None:
        status = self._post(address, message)
        for pause in RETRY_PAUSES:
            if _is_transient(status):
                time.sleep(pause)
                status = self._post(address, message)
        if not 200 <= status < 300:
            advice = " Give the address that it redirects to." if 300 <= status < 400 else ""
            error = MessageRefusedError if status in (400, 409, 413, 422) else DeliveryError
            raise error(f"it answered HTTP {status}.{advice}")

    def _post(self, address: str, message: Message) -> int:
        import requests

        try:
            with requests.post(
                address,
                json=message.as_json(),
                headers={"Idempotency-Key": message.idempotency_key, "User-Agent": "crawl-pipeline"},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,  # Following one would turn the POST into a GET, which looks like success.
                stream=True,  # The body is never read, so an endless one cannot block the run.
            ) as response:
                return int(response.status_code)
        except requests.Timeout:
            cause = f"it did not answer within {TIMEOUT_SECONDS} seconds."
        except requests.exceptions.SSLError:
            cause = "no trusted TLS connection could be made."
        except ValueError:
            cause = "its address is not an http:// or https:// URL."
        except OSError:
            cause = "it cannot be reached."
        raise DeliveryError(cause)


class AppriseService(Receiver):
    def _send(self, address: str, message: Message) -> None:
        import apprise

        asset = apprise.AppriseAsset(
            app_id="crawl-pipeline",
            app_desc="crawl-pipeline",
            image_url_mask="",
            image_url_logo="",
            interpret_emojis=False,
            async_mode=False,
        )
        services = apprise.Apprise(asset=asset)
        if not services.add(address) or len(services) != 1:
            raise DeliveryError("it is not one URL that apprise knows, like slack://... or mailtos://...")
        service = services[0]
        parts = [(message.title, message.text)]
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # The address sets no `overflow` of its own.
            parts = parts_for(service, message)
            # Apprise still splits a part that the service's own markup makes too long.
            service.overflow_mode = apprise.OverflowMode.SPLIT
        kind = apprise.NotifyType.INFO if message.type == "test" else apprise.NotifyType.FAILURE
        for title, text in parts:
            self._send_part(services, text, title, kind, apprise.NotifyFormat.TEXT)

    def _send_part(self, services: Any, *arguments: Any) -> None:
        for pause in (*RETRY_PAUSES, None):
            with services.notify(*arguments) as result:
                if result:
                    return
                statuses = [int(found) for entry in result.logs() for found in _LOGGED_STATUS.findall(entry.message)]
            if pause is None or not any(map(_is_transient, statuses)):
                break
            time.sleep(pause)
        cause = f"answered HTTP {statuses[-1]}" if statuses else "cannot be reached, or refused the message"
        raise DeliveryError(f"{services[0].service_name} {cause}.")


def _is_transient(status: int) -> bool:
    return status == 429 or status >= 500


@cache
def _slow_hash(secret: str) -> str:
    """The hash is slow and short, so that a password cannot be recovered from it."""
    return hashlib.scrypt(secret.encode(), salt=b"crawl-pipeline", n=2**14, r=8, p=1).hex()[:10]


def receivers_of(settings: AlertSettings) -> list[Receiver]:
    receivers: list[Receiver] = [
        AppriseService(f"entry {settings.urls.index(url) + 1} of `alerts.urls`", url)
        for url in dict.fromkeys(settings.urls)
    ]
    return [*receivers, Webhook("`alerts.webhook`", settings.webhook)] if settings.webhook else receivers
