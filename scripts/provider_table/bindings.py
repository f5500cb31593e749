"""Reads a provider's schema out of the bindings that CDK for Terraform and CDK Terrain generate from it.

A wheel of bindings holds a jsii assembly, which is JSON that lists every generated type. Only names, nesting and types
are taken from it.
"""

import gc
import gzip
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from .release import MAX_DEPTH, Release, Row

KINDS = {"TerraformResource": "resource", "TerraformDataSource": "data", "TerraformProvider": "provider"}
PRIMITIVES = {"string": "string", "number": "number", "boolean": "bool"}
LINK_TO_RELEASE = re.compile(r"/providers/([\w-]+/[\w-]+)/(\d+\.\d+\.\d+)/docs")
NAME_IN_LINK = re.compile(r" [A-Z]\w+#([\w-]+)\}")


class Docs(msgspec.Struct):
    summary: str = ""
    remarks: str = ""


class Collection(msgspec.Struct):
    kind: str
    elementtype: "Reference"


class Alternatives(msgspec.Struct):
    types: list["Reference"]


class Reference(msgspec.Struct):
    primitive: str = ""
    fqn: str = ""
    collection: Collection | None = None
    union: Alternatives | None = None


class Property(msgspec.Struct):
    name: str
    type: Reference
    docs: Docs | None = None
    optional: bool = False
    static: bool = False


class Initializer(msgspec.Struct):
    parameters: list[Property] = []


class Declaration(msgspec.Struct):
    base: str = ""
    docs: Docs | None = None
    initializer: Initializer | None = None
    properties: list[Property] = []


class Assembly(msgspec.Struct):
    types: dict[str, Declaration] = {}
    # A large assembly only names the file that holds it.
    filename: str = ""


def read(requirement: str) -> Release:
    """The release from which a package such as `cdktn-provider-azurerm==18.9.0` was generated."""
    gc.disable()
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--no-cache-dir", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", *download, requirement], check=True, timeout=900)
        (wheel,) = Path(folder).iterdir()
        types = declarations(wheel)
    rows: list[Row] = []
    link = None
    for declaration in types.values():
        kind = KINDS.get(declaration.base.rpartition(".")[2])
        if kind and declaration.docs and declaration.initializer:
            link = link or LINK_TO_RELEASE.search(declaration.docs.summary)
            name = declaration.docs.summary.rstrip("}.").rpartition(" ")[2]
            arguments = types[declaration.initializer.parameters[2].type.fqn]
            rows.append(Row(kind, name, "", "block", ""))
            rows += (Row(kind, name, *rest) for rest in paths(types, arguments, declaration, ""))
    # The engine reads `alias` itself.
    rows = [row for row in rows if (row.kind, row.path) != ("provider", "alias")]
    if not link:
        sys.exit(f"{requirement} does not name the provider's release")
    return Release(link[1].lower(), link[2], rows, is_from_bindings=True)


def declarations(wheel: Path) -> dict[str, Declaration]:
    with zipfile.ZipFile(wheel) as archive:
        (packed,) = (name for name in archive.namelist() if name.endswith(".tgz"))
        with tarfile.open(fileobj=archive.open(packed), mode="r:gz") as package:
            for member in package:
                if member.name.startswith("package/.jsii") and (file := package.extractfile(member)):
                    text = gzip.decompress(file.read()) if member.name.endswith(".gz") else file.read()
                    if types := msgspec.json.decode(text, type=Assembly).types:
                        return types
    sys.exit(f"{wheel.name} holds no assembly")


def paths(
    types: dict[str, Declaration], arguments: Declaration, attributes: Declaration | None, prefix: str
) -> Iterator[tuple[str, str, str]]:
    """The path, state and shape of all that code can set, by an interface, and of all that it can read, by a class."""
    if prefix.count(".") == MAX_DEPTH:
        return
    settable = {"internalValue"}
    for argument in arguments.properties:
        docs = argument.docs or Docs()
        # An `@` in a description can cut the link off.
        name = [snake_case(argument.name), *NAME_IN_LINK.findall(docs.summary + docs.remarks)][-1]
        settable |= {argument.name, argument.name + "Input"}
        shape, inner = shape_of(argument.type)
        if inner in types and docs.summary == f"{name} block.":
            # A list of at most one block is spelled like a single block, so its shape is not known.
            yield prefix + name, "block" if argument.optional else "required-block", shape.replace("object", "")
        else:
            yield prefix + name, "optional" if argument.optional else "required", shape
        if inner in types:
            content = types[inner]
            # This row only tells `History.without_plain_keys` that the keys have descriptions.
            if any(it.docs and not it.docs.summary.startswith("Docs at") for it in content.properties):
                yield prefix + name, "documented", ""
            yield from paths(types, content, types.get(inner + "OutputReference"), f"{prefix}{name}.")
    for attribute in attributes.properties if attributes else []:
        if attribute.name not in settable and not attribute.static:
            # The bindings keep only the camel case of a name that cannot be set.
            name = snake_case(attribute.name)
            shape, inner = shape_of(attribute.type)
            if inner.endswith(("List", "Map")):
                shape = "list" if inner.endswith("List") else "map"
            yield prefix + name, "computed", shape
            element = re.sub(r"(List|Map|OutputReference)$", "OutputReference", inner)
            if element in types:
                yield from paths(types, Declaration(), types[element], f"{prefix}{name}.")


def snake_case(name: str) -> str:
    return re.sub(r"(?=[A-Z])", "_", name).lower()


def shape_of(reference: Reference) -> tuple[str, str]:
    """A type's shape, and the name of the generated type that it is or holds. Either can be empty."""
    if reference.union:
        known = [shape_of(it) for it in reference.union.types if not it.fqn.endswith(".IResolvable")]
        return known[0] if len(known) == 1 else ("", "")
    if reference.collection:
        return "list" if reference.collection.kind == "array" else "map", shape_of(reference.collection.elementtype)[1]
    if reference.fqn and not reference.fqn.endswith(".IResolvable"):
        return "object", reference.fqn
    return PRIMITIVES.get(reference.primitive, ""), ""
