"""The C core's decode table, with the names that it came from."""

from dataclasses import dataclass

from steerwake.core.binding.decoding import Rule
from steerwake.core.signals import SIGNALS


@dataclass(frozen=True)
class DecodeTable:
    rules: tuple[Rule, ...]
    names: tuple[str, ...]  # of each rule's DBC signal
    buses: tuple[str, ...]  # those that the rules name, by index

    @property
    def sources(self) -> dict[str, str]:
        """The DBC signals that each of our signals comes from, joined by plus signs."""
        parts: dict[str, list[str]] = {}
        for rule, name in zip(self.rules, self.names, strict=True):
            if not rule.is_alternative:
                parts.setdefault(SIGNALS[rule.signal], []).append(name)
        return {signal: " + ".join(names) for signal, names in parts.items()}
