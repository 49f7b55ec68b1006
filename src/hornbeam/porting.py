"""Writes the one error that translates a call which was written for another library."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hornbeam.param_checks import Check
from hornbeam.peer_names import ADVICE, DIFFERENCES, NAMES
from hornbeam.peer_objects import peer_callbacks, translate_callback
from hornbeam.peer_values import loss_argument, translate_value

# Who was called. An estimator's constructor takes only parameters, and its fit only data.
Caller = Literal["train", "constructor", "fit"]
_DATA_ARGUMENTS = (
    "sample_weight",
    "offset",
    "group",
    "time",
    "eval_set",
    "init_model",
    "callbacks",
)
_UNSURE = (LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Call:
    """The keyword arguments that a caller has no name for, or takes as parameters."""

    given: Mapping[str, Any]
    caller: Caller
    # Each of hornbeam's parameters, with the check of its value.
    checks: Mapping[str, Check]

    def refuse_what_is_foreign(self, callbacks: Any = None) -> None:
        """Raises one TypeError for all the unknown names and other libraries' callbacks."""
        unknown = [name for name in self.given if self.caller == "fit" or name not in self.checks]
        foreign = peer_callbacks(callbacks)
        if not unknown and not foreign:
            return
        # An estimator's get_params lists all that it was not given, as None.
        unset = [name for name in unknown if self.given[name] is None]
        unset = unset if len(unset) > 1 else []
        lines = [f"unknown parameter {x!r}{self._hint(x)}" for x in unknown if x not in unset]
        if unset:
            lines.append(f"unknown parameters {', '.join(map(repr, unset))}; drop them, being None")
        params, unsure = self.translated()
        for line, replacement in map(translate_callback, foreign):
            lines.append(line)
            params |= replacement
        raise TypeError("\n".join([*lines, *self._summary(params, unsure)]))

    def translated(self) -> tuple[dict[str, Any], list[str]]:
        """Gives hornbeam's parameters for the call, and the names whose values it cannot carry."""
        params: dict[str, Any] = {}
        unsure, in_loss = [], loss_argument(self.given)
        for name, given in self.given.items():
            ours = NAMES.get(name, name)
            if ours not in self.checks or given is None or name == in_loss:
                continue
            try:
                if (value := translate_value(name, ours, self.given)) is None:
                    continue
                self.checks[ours](value)
                is_sure = params.setdefault(ours, value) is value or params[ours] == value
            except _UNSURE:
                is_sure = False
            if not is_sure:
                unsure.append(name)
        return params, unsure

    def _summary(self, params: dict[str, Any], unsure: list[str]) -> list[str]:
        shown = {name: value for name, value in params.items() if not _holds_code(value)}
        lines = []
        if shown:
            whose = "Give the estimator's constructor" if self.caller == "fit" else "That makes"
            lines.append(f"{whose} these parameters: {shown!r}")
        if left_out := [*unsure, *(name for name in params if name not in shown)]:
            lines.append(f"Carry over by hand: {', '.join(left_out)}")
        if len(shown) > 2 and "preset" not in shown and self.caller != "fit":
            lines.append("Add preset='plain' to keep tuned values, or try no parameters at all.")
        return lines

    def _hint(self, name: str) -> str:
        ours = NAMES.get(name, name)
        if name == loss_argument(self.given):
            return "; here it is the argument of the loss"
        if name in ADVICE:
            return f"; {ADVICE[name]}"
        if ours not in (*self.checks, *_DATA_ARGUMENTS):
            return self._nearest(name)
        hint = ""
        if ours != name:
            hint = f"; hornbeam's name is {ours!r}"
            if self._is_needless(name, ours):
                return f"{hint}, but with this value you can drop it"
            hint += f", {DIFFERENCES[ours]}" if ours in DIFFERENCES else ""
        if self.caller == ("fit" if ours in self.checks else "constructor"):
            hint += f"; give it to {'the constructor' if self.caller == 'fit' else 'fit'}"
        return hint

    def _is_needless(self, name: str, ours: str) -> bool:
        try:
            return translate_value(name, ours, self.given) is None
        except _UNSURE:
            return False

    def _nearest(self, name: str) -> str:
        from difflib import get_close_matches

        nearest = get_close_matches(name, [*self.checks, *_DATA_ARGUMENTS], n=1)
        return f"; did you mean {nearest[0]!r}?" if nearest else ""


def _holds_code(value: Any) -> bool:
    """Whether a value's repr could not be pasted into a program."""
    return " at 0x" in repr(value)
