"""A verdict's first word."""

from enum import StrEnum


class Status(StrEnum):
    OK = "OK"
    PARTIAL = "PARTIAL"
    FAIL = "FAIL"
    TIMEOUT = "TIMEOUT"
    BUDGET = "BUDGET"
    CONFLICT = "CONFLICT"
    BLOCKED = "BLOCKED"
    CONSENT = "CONSENT"
    RUNNING = "RUNNING"
    STOPPED = "STOPPED"
