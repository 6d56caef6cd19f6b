"""The base of syntax and plan nodes. Unlike a dataclass it costs nothing to declare, which counts at start-up."""

from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(eq_default=False)
class Record:
    """Its fields are its annotations, and are never assigned again. Records are equal only to themselves."""

    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.fields = (*cls.fields, *cls.__annotations__)

    def __init__(self, *values: Any, **named: Any) -> None:
        self.__dict__.update(zip(self.fields, values, strict=False), **named)

    def but(self, **changes: Any) -> Self:
        return type(self)(*[getattr(self, name) for name in self.fields], **changes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self.fields)})"
