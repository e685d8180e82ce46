"""The line for a person whose quota has run out."""

from datetime import datetime

from offhand.hooks.event import Event
from offhand.hooks.mod_calls import Reply


def refused(event: Event) -> Reply:
    if event.fields["error"] != "rate_limit":
        return None
    ends = [
        limit["resetsAt"] for limit in event.fields["limits"] if limit["percentUsed"] >= 100 and "resetsAt" in limit
    ]
    until = f" until {datetime.fromisoformat(max(ends)).astimezone():%a %H:%M}" if ends else ""
    return {"line": f"Claude is at its limit{until}. /off TASK still works, on cheap models."}
