"""What a command printed, and how it ended."""
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(repr=False)
class Result:
    exit: int
    out: str
    err: str
    snapshot: str = ""

    @staticmethod
    def read(folder: Path, failure: str) -> "Result":
        """Reads what a machine left in its exchange folder. Raises `failure` if the command never ended."""
        out, err, status, snapshot = ((folder / name).read_text(errors="replace") if (folder / name).exists() else ""
                                      for name in ("out", "err", "exit", "snapshot"))
        if not status:
            raise AssertionError(f"{failure}\n--- output\n{out[-4000:]}\n--- errors\n{err[-4000:]}")
        return Result(int(status), out, err, snapshot)

    def check(self, status: int = 0) -> "Result":
        if self.exit != status:
            raise AssertionError(f"expected exit {status}, got {self}")
        return self

    def json(self) -> Any:
        try:
            return json.loads(self.out)
        except ValueError as error:
            raise AssertionError(f"the output is not JSON ({error}); {self}") from None

    def __repr__(self) -> str:
        return f"exit {self.exit}\n--- output\n{self.out[-4000:]}\n--- errors\n{self.err[-4000:]}"
