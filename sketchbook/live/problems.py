"""What is wrong with a show. Each error stays with its subject until that is mended."""

import logging
import os
import re
from contextlib import suppress

from sketchbook.folders import without_home

log = logging.getLogger(__name__)
THE_SHOW = "the show"


class Problems:
    """Any thread may use it: `shown` is replaced, and never changed."""

    def __init__(self) -> None:
        self.shown: dict[str, str] = {}
        self._logged: dict[str, set[str]] = {}
        self._dismissed: dict[str, str] = {}

    def note(self, text: str) -> None:
        """The terminal gets it once. An empty text says that its subject is well again."""
        subject = getattr(text, "subject", "") or THE_SHOW
        if not text:
            return self.clear(subject)
        if (kind := _kind_of(text)) not in self._logged.setdefault(subject, set()):
            self._logged[subject].add(kind)
            log.error("%s", f"{subject}: {text}" if subject.startswith("scene ") else text)
        if self._dismissed.get(subject) != kind:
            self.shown = self._without(subject) | {subject: _shortened(text)}

    def clear(self, subject: str = THE_SHOW) -> None:
        self._logged.pop(subject, None)
        self._dismissed.pop(subject, None)
        self.shown = self._without(subject)

    def dismiss(self, subject: str) -> None:
        """A sketch that fails in every tick does not bring it back."""
        if subject in self.shown:
            self._dismissed[subject] = _kind_of(self.shown[subject])
            self.shown = self._without(subject)

    def _without(self, subject: str) -> dict[str, str]:
        return {other: text for other, text in self.shown.items() if other != subject}


def _kind_of(text: str) -> str:
    """An index or a value in the message may differ from tick to tick."""
    place, _, cause = _shortened(text).partition(": ")
    return place + re.sub(r"-?\d[\d.e+-]*", "", cause)


def _shortened(text: str) -> str:
    with suppress(OSError):  # The folder may have been deleted under the show.
        text = text.replace(os.getcwd() + os.sep, "")
    return str(without_home(text))
