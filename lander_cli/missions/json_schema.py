"""A JSON Schema of mission files, by which editors complete and check their keys."""

from typing import Any

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.missions.catalogue import builtin_kind, builtin_missions
from lander_cli.physics import KINDS, kind_named

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}


def mission_schema(kind: str | None = None) -> Schema:
    """Return the schema of one kind, or of all.

    It has each key's type, bounds and default, but not the rules between keys.
    """
    if kind is not None and kind not in KINDS:
        raise LanderError(f"cannot be {quoted(kind)}", "--kind", suggest(kind, KINDS))
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "lander mission"}
    return heading | (_of_kind(kind) if kind else _of_any_kind())


def _of_any_kind() -> Schema:
    """Choose one kind's schema with `if`, so that an editor reports each fault just once.

    Without `kind`, a built-in base gives the kind. Another file as the base may be of any.
    """
    kinds: dict[str, Schema] = {name: {"$ref": f"#/definitions/{name}"} for name in KINDS}
    cases = [(_has("kind", [name]), kinds[name]) for name in KINDS]
    cases.append(({"required": ["kind"]}, {"properties": {"kind": {"enum": list(KINDS)}}}))
    for name in KINDS:
        bases = [base for base in builtin_missions() if builtin_kind(base) == name]
        cases.append((_has("base", bases), kinds[name]))
    from_a_file = {"required": ["base"], "properties": {"base": _TEXT}}
    cases.append((from_a_file, {"anyOf": list(kinds.values())}))
    schema: Schema = kinds["lander"]
    for condition, then in reversed(cases):
        schema = {"if": condition, "then": then, "else": schema}
    return schema | {"definitions": {name: _of_kind(name) for name in KINDS}}


def _has(key: str, values: list[str]) -> Schema:
    return {"required": [key], "properties": {key: {"enum": values}}}


def _of_kind(name: str) -> Schema:
    kind = kind_named(name)
    model = kind.settings.model_json_schema()
    schema: Schema = _as_toml(model, model["$defs"])
    keys, missions = schema["properties"], list(builtin_missions())
    step = {
        c.name: {"type": "number", "minimum": c.low, "maximum": c.high}
        for c in (*kind.controls, *kind.optional_controls)
    }
    step |= {"at": {"type": "number", "minimum": 0}, "when": _TEXT}
    steps = {"type": "object", "properties": step, "additionalProperties": False}
    keys["keys"]["additionalProperties"] = _or_unset(keys["keys"]["additionalProperties"])
    keys |= {
        "kind": {"const": name},
        "name": _TEXT,
        "base": _or_unset(_TEXT | {"examples": missions}),
        "pilot": _or_unset(_TEXT | {"examples": [*kind.pilots, "law.py:guide"]}),
        "expect": _or_unset(keys["expect"]),
        "script": _or_unset({"type": "array", "items": steps}),
    }
    # An engine has controls of its own.
    keys["script"], own_steps = _or_unset({"type": "array"}), keys["script"]
    return schema | {
        "if": {"required": ["engine_protocol"]},
        "else": {"properties": {"script": own_steps}},
    }


def _as_toml(schema: Any, definitions: Schema, whole: bool = False) -> Any:
    """Convert pydantic's schema to the draft that editors read, and let `false` unset a key, as in
    TOML.

    A table may leave its keys to a base. An array's entries replace the base's, so are `whole`.
    """
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _as_toml(definitions[schema["$ref"].rpartition("/")[2]], definitions, whole)
    if (options := schema.get("anyOf", [])) and options[-1] == {"type": "null"}:
        given = options[0] if len(options) == 2 else {"anyOf": options[:-1]}
        return _or_unset(_as_toml(given, definitions))
    converted: Schema = {}
    for word, value in schema.items():
        if word == "properties":
            converted[word] = {key: _as_toml(each, definitions) for key, each in value.items()}
        elif word == "anyOf":
            converted[word] = [_as_toml(option, definitions) for option in value]
        elif word == "prefixItems":
            converted["items"] = value[0]
        elif word in ("items", "additionalProperties"):
            converted[word] = _as_toml(value, definitions, whole=word == "items")
        elif value is not None and word not in ("$defs", "title") and (whole or word != "required"):
            converted[word] = value
    return converted


def _or_unset(schema: Schema) -> Schema:
    """Also allow `false`.

    Use one schema where possible, since an editor lists a key once for each.
    """
    if "type" not in schema or "enum" in schema:
        return {"anyOf": [schema, {"const": False}]}
    return schema | {"type": [schema["type"], "boolean"], "not": {"const": True}}
