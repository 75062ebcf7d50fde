"""Keeps Python's type names, which recent versions of Typer print, out of `--help`."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup


def _without_types(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if isinstance(parameter, TyperArgument) or parameter.is_flag:
            vars(parameter)["display_type_rich"] = lambda ctx: None
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Spell each argument as its metavar does, which shows if it is optional or repeats."""
        return ["[OPTIONS]", *(str(p.metavar) for p in self.params if isinstance(p, TyperArgument))]


class CommandGroup(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))
