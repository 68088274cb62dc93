"""How alerts reach their receivers, and what must not travel with them."""

import json
import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from crawl_pipeline.alerts import claim, note_failed_run, notify, receivers
from crawl_pipeline.alerts.alert import Alert
from crawl_pipeline.alerts.messages import message_about
from crawl_pipeline.warehouse.project import Project
from tests.receivers import SECRET, Mailbox, Webhook
from tests.services.servers import free_ports

NOW = datetime.now(UTC)
TODAY = NOW.date().isoformat()
HOSTILE = "<!channel> <@U123> @everyone <at>boss</at> [pay](https://x.example) <b>\r\nBcc: spy@example.com\r\n\x1b[2J"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(receivers, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(claim, "WAIT_SECONDS", 0)
    monkeypatch.setattr("apprise.NotifyBase.throttle", lambda *_, **__: None)


def configure(project, webhook=None, urls=()):
    project.settings(f"[alerts]\nurls = {json.dumps(urls)}\n" + (f'webhook = "{webhook}"' if webhook else ""))


def fail(project, message="Out of memory.", site="example"):
    (project.day(TODAY, site) / "crawl.warc").touch()
    note_failed_run(Project.open(project.path), site, TODAY, message)


def drain(project, **later):
    return notify(Project.open(project.path), now=NOW + timedelta(**later))


@pytest.mark.parametrize("failures", [2, 4])
def test_a_webhook_that_answers_503_gets_the_alert_once_under_one_key(project, failures):
    with Webhook(failures) as hook:
        configure(project, hook.url)
        fail(project)
        faults = [fault for _ in range(3) for fault in drain(project)]
    assert faults == ["Cannot alert `alerts.webhook`: it answered HTTP 503. Its alerts stay in the outbox."] * (
        failures // 3
    )
    assert (len(hook.requests), len(hook.delivered)) == (failures + 1, 1)
    keys = {key for headers, body in hook.requests for key in (headers["Idempotency-Key"], body["idempotency_key"])}
    assert len(keys) == 1


def test_a_receiver_that_is_down_neither_blocks_nor_duplicates_the_others(project):
    with Webhook(6, 500) as chat, Webhook() as hook, Mailbox() as mailbox:
        configure(project, hook.url, [chat.url.replace("http", "json"), mailbox.url, mailbox.url])
        fail(project)
        (fault,) = drain(project)
        assert "entry 1 of `alerts.urls`" in fault
        assert [len(chat.delivered), len(hook.delivered), len(mailbox.messages)] == [0, 1, 1]
        assert [len(drain(project)) for _ in range(3)] == [1, 0, 0]
    assert [len(chat.delivered), len(hook.delivered), len(mailbox.messages)] == [1, 1, 1]
    assert mailbox.messages[0]["Subject"] == f"example {TODAY}: a run failed"


def test_a_refused_message_holds_no_other_up(project):
    with Webhook(1, 413) as hook:
        configure(project, hook.url)
        fail(project, site="a")
        fail(project, site="b")
        assert "HTTP 413" in drain(project)[0]
    assert hook.alerts == [("b", TODAY, ["failed_run"])]


def test_a_redirect_or_a_silence_is_no_delivery(project, monkeypatch):
    monkeypatch.setattr(receivers, "TIMEOUT_SECONDS", 0.2)
    fail(project)
    for hook, cause in ((Webhook(1, 302), "redirects to"), (Webhook(delay=1), "did not answer")):
        with hook:
            configure(project, hook.url)
            assert cause in drain(project)[0]


def test_a_receiver_that_stays_down_is_tried_less_often(project):
    with Webhook(3, 401) as hook:
        configure(project, hook.url)
        fail(project)
        tries = []
        for minutes in (0, 1, 20, 21, 34, 36):
            assert bool(drain(project, minutes=minutes)) == (minutes < 36)
            tries.append(len(hook.requests))
    assert tries == [1, 2, 3, 3, 3, 4]


def test_several_drainers_at_once_send_each_alert_once(project):
    with Webhook(delay=0.1) as hook:
        configure(project, hook.url)
        for site in "abc":
            fail(project, site=site)
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(drain, [project] * 6)) == [[]] * 6
    assert [site for site, *_ in hook.alerts] == ["a", "b", "c"]


def test_the_claim_of_a_killed_drainer_expires(project, monkeypatch):
    script = "from crawl_pipeline import alerts; alerts.notify(alerts.Project.open())"
    with Webhook(1, delay=60) as hook:
        configure(project, hook.url)
        fail(project)
        with subprocess.Popen([sys.executable, "-c", script], cwd=project.path) as drainer:
            while not hook.requests and drainer.poll() is None:
                time.sleep(0.05)
            drainer.kill()
        hook.delay = 0
        assert (drain(project), len(hook.requests)) == ([], 1)
        later = time.time() + claim.LEASE_SECONDS
        monkeypatch.setattr(time, "time", lambda: later)
        assert drain(project) == []
    first, second = (headers["Idempotency-Key"] for headers, _ in hook.requests)
    assert first == second


def test_a_drainer_that_lost_its_claim_stops(project):
    warehouse = Project.open(project.path).warehouse
    with claim.claimed(warehouse, warehouse.root / "claims") as slow:
        assert slow.renew()
        slow.expire_at(0)
        with claim.claimed(warehouse, warehouse.root / "claims") as other:
            assert (slow.renew(), other.renew()) == (False, True)


def test_addresses_come_from_the_environment_and_may_be_rotated(project, monkeypatch):
    with Webhook() as hook, Mailbox() as mailbox:
        configure(project, f"http://127.0.0.1:{hook.port}/${{HOOK_TOKEN}}", ["${MAIL_URL}"])
        monkeypatch.setenv("MAIL_URL", mailbox.url)
        monkeypatch.delenv("HOOK_TOKEN", raising=False)
        assert "HOOK_TOKEN is not set" in drain(project)[0]
        fail(project)
        assert (len(drain(project)), len(mailbox.messages)) == (1, 1)
        for token in ("old", "new"):
            monkeypatch.setenv("HOOK_TOKEN", token)
            assert drain(project) == []
    assert (len(hook.delivered), len(mailbox.messages)) == (1, 1)


@pytest.mark.parametrize("webhook", ["{up}", "{down}", "127.0.0.1/{secret}", "http://[{secret}"])
def test_no_secret_reaches_a_message_log_or_file(project, caplog, capfd, webhook):
    caplog.set_level(1)
    with Webhook(99, 403) as hook:
        down = f"127.0.0.1:{free_ports(1)[0]}"
        urls = [
            hook.url.replace("http", "json"),
            f"json://{down}/{SECRET}",
            f"mailto://user:{SECRET}@{down}?from=a@example.com",
            f"unknown://{SECRET}",
            SECRET,
        ]
        configure(project, webhook.format(up=hook.url, down=f"http://{down}/{SECRET}", secret=SECRET), urls)
        fail(project)
        faults, trial = drain(project), project.cli("alerts", "test")
    logging.getLogger("elsewhere").debug("still logged")
    assert (len(faults), trial.code, trial.err.count("error: ")) == (6, 2, 6)
    assert "still logged" in caplog.text
    files = [f"{path}{path.read_text()}" for path in project.warehouse.rglob("*") if path.is_file()]
    assert SECRET not in "".join([*faults, *files, trial.out, trial.err, caplog.text, *capfd.readouterr()])


def test_crawled_text_stays_text_in_mail(project):
    with Mailbox() as mailbox:
        configure(project, urls=[mailbox.url])
        fail(project, HOSTILE)
        assert drain(project) == []
    (mail,) = mailbox.messages
    assert (mail.get_content_type(), mail["Bcc"], mailbox.recipients) == ("text/plain", None, ["team@example.com"])
    assert "boss" in mail.get_content()
    assert len(mail.get_content().splitlines()) == 1


@pytest.mark.parametrize(
    "url", ["slack://T000/B000/secret", "workflows://127.0.0.1/flow/signature", f"discord://{'1' * 18}/{'a' * 64}"]
)
def test_crawled_text_mentions_nobody_in_chat(project, monkeypatch, url):
    send = requests.adapters.HTTPAdapter.send
    with Webhook() as chat:

        def send_to_loopback(adapter, request, **options):
            request.url = f"http://127.0.0.1:{chat.port}{urlsplit(request.url).path}"
            return send(adapter, request, **options | {"proxies": {}})

        monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_to_loopback)
        configure(project, urls=[url])
        fail(project, HOSTILE)
        assert drain(project) == []
    payload = json.dumps(chat.delivered, ensure_ascii=False)
    assert "boss" in payload
    assert [markup for markup in ("<", "@everyone", "@U123", "](", '"mention"', "\\u001b") if markup in payload] == []


@given(st.text(st.sampled_from("<>@[]()\r\n\x85\u2028\x1b a:/")))
def test_no_text_adds_a_line_tag_link_or_mention(text):
    page = {"severity": "critical", "kind": "blocked", "label": "Blocked", "url": text, "detail": text}
    message = message_about([Alert("a@a", TODAY, {"size_ratio": text}, [page])], "warehouse")
    assert (len(message.title.splitlines()), len(message.text.splitlines())) == (1, 4)
    assert not any(markup in message.title + message.text for markup in ("<", "@a", "](", "\x1b"))
    assert message.alerts[0]["pages"] == [page]


def test_alerts_test_sends_a_trial_and_leaves_no_trace(project):
    assert "no receiver is set" in project.cli("alerts", "test").err
    with Webhook() as hook, Mailbox() as mailbox:
        configure(project, hook.url, [mailbox.url])
        result = project.cli("alerts", "test")
    assert (result.code, result.out.count("Sent a trial")) == (0, 2)
    assert (hook.delivered[0]["type"], mailbox.messages[0]["Subject"]) == ("test", "crawl-pipeline: trial alert")
    assert not project.warehouse.exists()


@pytest.mark.parametrize(("status", "tries"), [(429, 3), (500, 3), (503, 3), (401, 1), (404, 1)])
def test_a_busy_service_is_tried_again_at_once_and_one_that_refuses_is_not(project, status, tries):
    with Webhook(2, status) as chat:
        configure(project, urls=[chat.url.replace("http", "json")])
        fail(project)
        faults = drain(project)
    assert (len(chat.requests), len(chat.delivered)) == (tries, tries // 3)
    assert [f"HTTP {status}" in fault for fault in faults] == [True] * (tries == 1)


def long_message(url_length=60):
    pages = [
        {
            "severity": "critical",
            "kind": "title_changed",
            "label": "Title changed",
            "url": f"https://example.com/{number}/".ljust(url_length, "x"),
            "detail": "Zelte_für [alle] -> Tents*" * 7,
        }
        for number in range(10)
    ]
    alert = Alert("example", TODAY, {"size_ratio": "Many pages changed. " * 15}, pages, "https://r.example/report.html")
    return message_about([alert], "warehouse"), [alert.report_url, *(page["url"] for page in pages)]


@pytest.mark.parametrize("url_length", [60, 300])
def test_teams_gets_every_page_and_the_link_and_no_part_twice(monkeypatch, url_length):
    message, links = long_message(url_length)
    send = requests.adapters.HTTPAdapter.send

    def send_without_tls(adapter, request, **options):
        request.url = request.url.replace("https://127.0.0.1", "http://127.0.0.1")
        chat.failures = int(len(chat.requests) == 1)  # the second part meets a 429
        return send(adapter, request, **options)

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send_without_tls)
    with Webhook(status=429) as chat:
        receivers.AppriseService("Teams", f"workflows://127.0.0.1:{chat.port}/flow/signature").send(message)
    texts = [card["attachments"][0]["content"]["body"][-1]["text"] for card in chat.delivered]
    assert max(map(len, texts)) <= 1000 and len(chat.requests) == len(texts) + 1
    assert ["".join(texts).replace("\\", "").count(link) for link in links] == [1] * 11


@pytest.mark.parametrize(
    "limits",
    [
        {"body_maxlen": 160, "title_maxlen": 0},
        {"body_maxlen": 400, "maxlen_in_bytes": True},
        {"body_maxlen": 1024, "overflow_amalgamate_title": True},
        {"body_max_line_count": 10},
    ],
)
def test_a_message_too_long_for_its_service_is_split_at_line_ends(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(f"apprise.plugins.custom_json.NotifyJSON.{name}", value)
    message, links = long_message()
    with Webhook() as chat:
        receivers.AppriseService("chat", chat.url.replace("http", "json")).send(message)
    texts = [part["message"] for part in chat.delivered]
    assert 1 < len(texts) <= 8 and max(map(len, texts)) <= limits.get("body_maxlen", 10**6)
    assert [sum(link in text for text in texts) for link in links] == [1] * 11
    assert message.title in chat.delivered[0]["title"] + texts[0]


def test_text_messages_are_bounded_and_say_so(monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 160)
    message, links = long_message(300)
    with Webhook() as chat:
        receivers.AppriseService("SMS", chat.url.replace("http", "json")).send(message)
    texts = [part["message"] for part in chat.delivered]
    assert (len(texts), texts[-1]) == (12, "(cut short)") and links[0] in texts[0]
