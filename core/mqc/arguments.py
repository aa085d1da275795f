"""Numbers that callers give. They often come from NumPy, whose types JSON can't store."""

from operator import index
from typing import Any

from mqc.errors import MqcError


def whole_number(value: Any, name: str) -> int:
    try:
        return index(value)
    except TypeError:
        raise MqcError(f"{name} is {value!r}, and must be a whole number.") from None


def store_plainly(record: Any) -> None:
    """For a frozen dataclass's `__post_init__`: gives its whole numbers and switches Python's own types."""
    for name, declared in record.__annotations__.items():
        if (value := getattr(record, name)) is not None and declared in (int, int | None):
            object.__setattr__(record, name, whole_number(value, name))
        elif declared is bool:
            object.__setattr__(record, name, bool(value))
