"""Find a class again from the name that a file gives it, without running anything in the file."""

from typing import Any, ClassVar, Self

_CLASSES: dict[str, Any] = {}


class Registered:
    """Every subclass is known by its `saved_name`. Renaming one of tmlib's needs a migration."""

    saved_name: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        is_ours = cls.__module__.startswith("tmlib.")  # nobody else's may take the place of ours
        cls.saved_name = cls.__name__ if is_ours else f"user.{cls.__name__}"
        _CLASSES[cls.saved_name] = cls

    @classmethod
    def named(cls, kind: str) -> type[Self]:
        """Find a class by the name that a model file gives it.

        Parameters
        ----------
        kind : str
            Its `saved_name`.

        Returns
        -------
        type
            The latest subclass to be defined with that name.
        """
        found = _CLASSES.get(kind) or _CLASSES.get(f"user.{kind}")
        if found is None or not issubclass(found, cls):
            raise UnknownKind(kind)
        return found


class UnknownKind(LookupError):
    """A file names a class that has not been defined."""
