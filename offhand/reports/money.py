"""Write amounts of money for people."""


def dollars(amount: float) -> str:
    if amount < 0:
        return f"-{dollars(-amount)}"
    places = 2 if amount >= 1 else 4
    return f"${abs(amount):,.{places}f}"


def share(part: float, whole: float) -> str:
    fraction = part / whole if whole else 0
    return f"{fraction:.0%}" if abs(fraction) >= 0.01 else f"{fraction:.1%}"
