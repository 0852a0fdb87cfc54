"""The shape of a header field, for each pattern that looks for one."""

NAME = r"[!-9;-~]++"


def field_pattern(name: str = f"({NAME})") -> str:
    """From the start of its line. The last group is its value, with the lines that continue it."""
    return rf"{name}[ \t]*+:(.*+(?:\n[ \t].*+)*+)"
