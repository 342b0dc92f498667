"""Whether any check could care about a payload."""


def wanted(raw: bytes) -> bool:
    return True
