"""What programs, scripts and makefiles of users may rely on: names, parameters, flags and make targets.

    python tests/helpers/public_surface.py

Adds today's surface to project/stored/surface.json. What the file holds already is a promise, and stays as it is.
"""

import dataclasses
import inspect
import json
import re
import typing
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from moses_ext.cli import app

PROMISED = Path(__file__).parents[1] / "project" / "stored" / "surface.json"
MAKEFILE = Path(__file__).parents[2] / "Makefile"
PACKAGES = ("moses_ext", "moses_ext.evaluation", "moses_ext.neural", "sentctx", "tuning")
SHOWN_IN_THE_DOCS = ("moses_ext.submission.write_submission",)
# The other members of this class serve the package, as docs/python.md says.
MODEL_MEMBERS = ("copy_to", "dev_bleu")
REQUIRED = "(required)"


def parameters(function):
    """Each parameter's default, and its position if it can be given by position."""
    described = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        place = f"position {position}" if is_positional else "keyword"
        described[parameter.name] = f"{place}, {_default(parameter)}"
    return described


def _default(parameter):
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "any number"
    if parameter.default is parameter.empty:
        return REQUIRED
    return "a function" if inspect.isfunction(parameter.default) else repr(parameter.default)


def python_surface():
    names = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]
    surface = {}
    for name in (*names, *SHOWN_IN_THE_DOCS):
        module, _, attribute = name.rpartition(".")
        value = getattr(import_module(module), attribute)
        if inspect.isclass(value):
            surface |= _class_surface(name, value)
        elif callable(value):
            surface[name] = parameters(value)
        else:
            surface[name] = {}
    for function in ("explain", "similar", "run_experiment"):
        surface |= _fields_within(typing.get_type_hints(getattr(import_module("moses_ext"), function))["return"])
    surface |= _fields_within(import_module("moses_ext.evaluation").Report)
    return surface


def _class_surface(name, cls):
    if issubclass(cls, Exception):
        bases = [base for base in cls.__mro__[1:] if base not in Exception.__mro__]
        return {name: {}} | {f"{name} is a {base.__name__}": {} for base in bases}
    surface = {name: parameters(cls)}
    members = [member for member in vars(cls) if not member.startswith("_") and member not in surface[name]]
    for member in MODEL_MEMBERS if name == "moses_ext.Model" else members:
        value = getattr(cls, member)
        surface[f"{name}.{member}"] = parameters(value) if inspect.isroutine(value) and callable(value) else {}
    return surface


def _fields_within(hint):
    """The fields of the records that a function returns, which users read but do not import."""
    surface = {}
    inner = list(typing.get_args(hint))
    if dataclasses.is_dataclass(hint):
        fields = typing.get_type_hints(hint)
        surface |= {f"record {hint.__name__}.{field}": {} for field in fields}
        inner += fields.values()
    for part in inner:
        surface |= _fields_within(part)
    return surface


def command_surface():
    program = get_command(app)
    commands = {f"moses-ext {name}": command for name, command in program.commands.items()}
    return {name: _options(command) for name, command in {"moses-ext": program, **commands}.items()}


def _options(command):
    described = {}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        default = REQUIRED if parameter.required else repr(parameter.default)
        if parameter in arguments:
            described[f"argument {arguments.index(parameter)}"] = default
        else:
            kind = "switch" if parameter.is_flag else "value"
            described |= dict.fromkeys((*parameter.opts, *parameter.secondary_opts), f"{kind}, {default}")
    return described


def make_surface():
    text = MAKEFILE.read_text(encoding="utf-8").replace("\\\n", " ")
    targets = re.findall(r"^([a-z-]+):.*## ", text, re.MULTILINE)
    variables = " ".join(re.findall(r"^with(?:out)?_default := (.*)", text, re.MULTILINE)).split()
    return {f"make {name}": {} for name in (*targets, "CONFIG=", *(f"{variable}=" for variable in variables))}


def surface():
    """{name: {parameter or flag: how it is given}}."""
    return python_surface() | command_surface() | make_surface()


def breaks(promised, found):
    """The ways in which a program that was written against `promised` could fail under `found`."""
    problems = [f"{name} is gone" for name in promised if name not in found]
    for name in sorted(promised.keys() & found.keys()):
        old, new = promised[name], found[name]
        for parameter, description in old.items():
            if parameter not in new:
                problems.append(f"{name}: {parameter} is gone")
            elif not _accepts_as_before(description, new[parameter]):
                problems.append(f"{name}: {parameter} was {description} and is {new[parameter]}")
        added = [parameter for parameter in new if parameter not in old]
        problems += [f"{name}: {parameter} is new and required" for parameter in added if REQUIRED in new[parameter]]
    return problems


def _accepts_as_before(old, new):
    """A required parameter may get a default."""
    return new.startswith(old.removesuffix(REQUIRED)) if old.endswith(REQUIRED) else new == old


def main():
    promised = json.loads(PROMISED.read_bytes()) if PROMISED.exists() else {}
    for name, described in surface().items():
        promised[name] = described | promised.get(name, {})
    lines = [f" {json.dumps(name)}: {json.dumps(described)}" for name, described in sorted(promised.items())]
    PROMISED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
