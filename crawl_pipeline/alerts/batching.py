"""Which alerts get a message of their own, and which share a digest."""

from datetime import date, datetime, timedelta

from crawl_pipeline.alerts.alert import MISSING_CRAWL, Alert

FEW = 3
# After this many messages about past days within the window, the rest come no more often than the interval.
ALLOWANCE = 5
WINDOW = timedelta(days=1)
INTERVAL = timedelta(hours=1)


def is_urgent(alert: Alert, now: datetime) -> bool:
    """Whether the alert is for a missing crawl, or within a day of today. Such alerts never wait for a digest."""
    return MISSING_CRAWL in alert.problems or abs(date.fromisoformat(alert.day) - now.date()) <= timedelta(days=1)


def batches(alerts: list[Alert], past_messages: list[datetime], now: datetime) -> list[list[Alert]]:
    """Groups the alerts to send now, one list a message.

    `past_messages` holds the times, within the last WINDOW, at which messages about past days were sent.
    """
    urgent = [[alert] for alert in alerts if is_urgent(alert, now)]
    past = [alert for alert in alerts if not is_urgent(alert, now)]
    allowance = ALLOWANCE - len(past_messages)
    if len(past) <= max(0, min(FEW, allowance)):
        return urgent + [[alert] for alert in past]
    if allowance > 0 or now - max(past_messages) >= INTERVAL:
        return [*urgent, past]
    return urgent
