"""Prints the public interface. It leaves out all that varies with Python's or a library's version:
annotations, and the members that come from other packages."""

import ast
import dataclasses
import enum
import inspect
import re
from pathlib import Path

import hornbeam as hb
from hornbeam.cli.app import _application
from hornbeam.data.drift import Finding
from hornbeam.explanation import Explanation
from hornbeam.inspection.columns import ColumnSchema
from hornbeam.params import Params
from hornbeam.review.page import Report
from hornbeam.training.callbacks import State
from hornbeam.training.cross_validation import CrossValidation

BINDINGS = Path(__file__).parents[2] / "bindings"
ESTIMATORS = ["HornbeamClassifier", "HornbeamRanker", "HornbeamRegressor"]
# Users are given these, and never make them.
RESULTS = [hb.Model, Explanation, CrossValidation, Finding, State, ColumnSchema, Report]
OPERATORS = ["__getitem__", "__len__"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    text = str(inspect.Signature(bare))
    every_parameter = ", ".join(f"{name}=None" for name in Params())
    return text.replace(every_parameter, "PARAMETERS")


def members(owner):
    found = {}
    for base in reversed(owner.__mro__):
        if base.__module__.startswith("hornbeam."):
            found |= vars(base)
    if dataclasses.is_dataclass(owner):
        found |= dict.fromkeys(field.name for field in dataclasses.fields(owner))
    for name, value in sorted(found.items()):
        # scikit-learn puts methods of its own into its subclasses.
        is_foreign = type(value).__module__.startswith("sklearn")
        if is_foreign or (name.startswith("_") and name not in OPERATORS):
            continue
        if inspect.isfunction(value):
            yield f"    {name}{signature(value)}"
        else:
            yield f"    {name} = {value!r}" if isinstance(value, str | float) else f"    {name}"


def describe(path, value):
    if inspect.ismodule(value):
        for name in sorted(value.__all__):
            yield from describe(f"{path}.{name}", getattr(value, name))
    elif inspect.isclass(value):
        has_arguments = (
            value not in RESULTS
            and not issubclass(value, enum.Enum)
            and inspect.isfunction(value.__init__)
        )
        yield f"class {path}{signature(value.__init__) if has_arguments else ''}"
        yield from members(value)
    else:
        yield f"{path}{signature(value)}"


def python():
    for name in sorted([*hb.__all__, *ESTIMATORS, "dask", "duckdb", "polars"]):
        if (value := getattr(hb, name)) in (*RESULTS[1:], Params):  # described further on
            yield f"hb.{name}"
        else:
            yield from describe(f"hb.{name}", value)
    for result in RESULTS[1:]:
        yield from describe(result.__name__, result)
    for name in ESTIMATORS:
        yield f"hb.{name}.from_model{signature(getattr(hb, name).from_model)}"
    yield from spark()


def spark():
    """Read from the source, since importing it needs pyspark."""
    module = ast.parse(Path(hb.__file__).with_name("spark.py").read_text("utf-8"))
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            for argument in (*node.args.args, *node.args.kwonlyargs):
                argument.annotation = None
            yield f"hb.spark.{node.name}({ast.unparse(node.args)})"


def parameters():
    for field in dataclasses.fields(Params):
        yield f"{field.name} = {field.default!r}; plain: {field.metadata['plain']!r}"


def flags(command):
    for each in command.params:
        if each.param_type_name == "argument":
            yield f"    {each.metavar}"
        elif "--help" not in each.opts:
            value = "" if each.is_flag else " VALUE..." if each.multiple else " VALUE"
            required = " (required)" if each.required else ""
            yield f"    {', '.join([*each.opts, *each.secondary_opts])}{value}{required}"


def command_line():
    application = _application()
    yield "hornbeam"
    yield from flags(application)
    for name, command in sorted(application.commands.items()):
        yield f"hornbeam {name}"
        yield from flags(command)


def c_header():
    header = Path(hb.get_include(), "hornbeam.h").read_text("utf-8")
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    for declaration in re.findall(r"^(?:HORNBEAM_API |(?=enum |typedef ))([^;]*;)", code, re.M):
        yield " ".join(declaration.split())
    for name, fields in re.findall(r"^typedef struct (\w+) (\{.*?\})", code, re.M | re.DOTALL):
        yield f"struct {name} {' '.join(fields.split())};"
    yield from re.findall(r"^#define HORNBEAM_(?:VERSION\b|(?!API )\w+ .+)", code, re.M)


def java():
    for name in ("Model", "Reason"):
        source = (BINDINGS / "java" / "hornbeam" / f"{name}.java").read_text("utf-8")
        for declaration in re.findall(r"^ *public ([^{]*) \{", source, re.M):
            yield " ".join(declaration.split())


def javascript():
    """The exported types and functions, the fields, and the methods that have a comment."""
    source = (BINDINGS / "javascript" / "index.ts").read_text("utf-8")
    declared = r"^export (?!type \{)(.*)|\*/\n(  (?!constructor)\w.*)|^(  \w+: \w+;)$"
    for groups in re.findall(declared, source, re.M):
        yield "".join(groups).removesuffix(" {").removesuffix(";")


def interface():
    sections = {
        "Python": python(),
        "PARAMETERS": parameters(),
        "Command line": command_line(),
        "hornbeam.h": c_header(),
        "Java": java(),
        "JavaScript": javascript(),
    }
    return "\n\n".join("\n".join([f"# {title}", *lines]) for title, lines in sections.items())


if __name__ == "__main__":
    print(interface())
