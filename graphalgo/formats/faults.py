"""Bad rows: an error that places the first, or a count and a list of all."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from graphalgo.errors import DataError, counted, excerpt
from graphalgo.formats.options import OptionNeededError

_MOST_LISTED = 100


@dataclass
class Faults:
    origin: str
    skip: bool
    unit: str = "row"
    texts: Callable[[Collection[int]], Mapping[int, str]] | None = None  # looks lines up, once they are to be shown
    skipped: int = 0
    _listed: list[tuple[int, str]] = field(default_factory=list)

    def error(self, line: int, message: str) -> DataError:
        return DataError(self._shown([(line, message)])[0])

    def ask(self, line: int, message: str) -> OptionNeededError:
        return OptionNeededError(self._shown([(line, message)])[0])

    def reject(self, line: int, message: str, *, asks: bool = False) -> None:
        """Raise, unless bad rows are skipped. The caller then leaves the row out. `asks` if it names an option."""
        if not self.skip:
            raise (self.ask if asks else self.error)(line, message)
        self.skipped += 1
        if len(self._listed) < _MOST_LISTED:
            self._listed.append((line, message))

    def report(self) -> list[str]:
        listed = [f"skipped {shown}" for shown in self._shown(sorted(self._listed))]
        more = self.skipped - len(listed)
        return [*listed, f"skipped {counted(more, 'more bad row')}"] if more else listed

    def _shown(self, faults: list[tuple[int, str]]) -> list[str]:
        texts = self.texts({line for line, _ in faults}) if self.texts and faults else {}
        return [
            f"{self.origin}, {self.unit} {line}: {message}"
            + ("\n  " + excerpt(texts[line].replace("\t", " ")) if line in texts else "")
            for line, message in faults
        ]
