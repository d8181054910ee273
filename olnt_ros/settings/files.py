"""The nodes' parameter files, read without ROS."""

import contextlib
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Group
from olnt_ros.settings.nodes import DetectorNodeSettings, MergerSettings, TrackerNodeSettings

_LARGEST = 1 << 20  # bytes
_DEEPEST = 8
_NODES = ("detector", "tracker", "merger")
_EVERY_NODE = ("*", "**")
_FOREIGN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_EXAMPLE = "put settings under `/**/tracker:` or `/**/detector:`, then `ros__parameters:`"

_log = logging.getLogger(__name__)

Section = tuple[str, dict[str, Any]]  # a node's name, and its parameters


def read_settings(
    path: Path | None, namespace: str | None = None
) -> tuple[DetectorNodeSettings, TrackerNodeSettings]:
    """The defaults, with whatever a parameter file gives `detector` and `tracker`.

    A `namespace` chooses one camera from a rig's file.
    """
    with _parsed(path) as sections:
        if namespace:
            sections = _in_namespace(sections, "/" + namespace.strip("/"))
        return (
            _applied(DetectorNodeSettings(), "detector", sections),
            _applied(TrackerNodeSettings(), "tracker", sections),
        )


def read_merger_settings(path: Path | None) -> MergerSettings:
    with _parsed(path) as sections:
        return _applied(MergerSettings(), "merger", sections)


def read_text_setting(path: Path, node: str, name: str) -> str:
    """What ROS will give the node of this full name. The last section that fits it wins."""
    try:
        sections = list(_sections(_load(path, yaml.SafeLoader)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    values = [given[name] for pattern, given in sections if name in given and _fits(pattern, node)]
    return str(values[-1] or "").strip() if values else ""


def _in_namespace(sections: list[Section], namespace: str) -> list[Section]:
    nodes = [f"{namespace.rstrip('/')}/{node}" for node in ("detector", "tracker")]
    fitting = [s for s in sections if any(_fits(s[0], node) for node in nodes)]
    if not any(namespace.rpartition("/")[2] in name.split("/") for name, _ in fitting):
        names = ", ".join(name for name, _ in sections) or "none"
        raise InputError(f"no section of the parameter file names {namespace}: it has {names}")
    return fitting


def _fits(pattern: str, node: str) -> bool:
    wildcards = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = (wildcards.get(part, re.escape(f"/{part}")) for part in pattern.split("/")[1:])
    return bool(re.fullmatch("".join(parts), node))


@contextlib.contextmanager
def _parsed(path: Path | None) -> Iterator[list[Section]]:
    """A file's sections. An error in the block names the file."""
    try:
        sections = list(_sections(_load(path))) if path else []
        others = [name for name, _ in sections if _leaf(name) not in (*_NODES, *_EVERY_NODE)]
        if others and len(others) == len(sections):
            raise InputError(f"{others[0]} is not one of our nodes: {_EXAMPLE}")
        for name in others:
            if _leaf(name) != "selector":
                _log.warning("%s: ignored %s, which is neither detector nor tracker", path, name)
        yield sections
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None


def picture_paths(settings: DetectorNodeSettings) -> list[Path]:
    """The files that the detector will read."""
    return [Path(name) for name in (settings.reference_image, settings.ignore_image) if name]


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise InputError("ROS does not read YAML aliases: write the values out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else []:
            if str(key.value) in seen:
                raise InputError(f"line {key.start_mark.line + 1} repeats {key.value}: keep one")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load(path: Path, loader: type[yaml.SafeLoader] = _Loader) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
        if len(content) > _LARGEST:
            raise InputError("it is over 1 MB: give a parameter file")
        return yaml.load(content, loader) or {}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}): give a parameter file") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"line {line} is not YAML ({error.problem}): correct it") from None
    except yaml.YAMLError:
        raise InputError("it is not YAML text: save a parameter file as UTF-8") from None
    except (ValueError, LookupError, RecursionError):  # how PyYAML fails on 2020-13-45 or !!bool 2
        raise InputError("a value is not YAML: correct it, or put it in quotes") from None


def _sections(tree: Any, name: str = "", depth: int = 0) -> Iterator[Section]:
    if not isinstance(tree, dict) or depth > _DEEPEST:
        raise InputError(f"{name or 'the text'} is out of place: {_EXAMPLE}")
    for key, value in tree.items():
        if key != "ros__parameters":
            yield from _sections(value, f"{name}/{str(key).strip('/')}", depth + 1)
        elif name and isinstance(value, dict | None):
            yield name, value or {}
        else:
            raise InputError(f"ros__parameters is out of place: {_EXAMPLE}")


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]


def _applied(settings: Group, node: str, sections: list[Section]) -> Group:
    own = [name for name, _ in sections if _leaf(name) == node and "*" not in name]
    if len(set(own)) > 1:
        raise InputError(f"{own[0]} and {own[1]} are different cameras: choose with --namespace")
    definitions = settings.definitions()
    values = {}
    for name, parameters in sections:
        for key, value in parameters.items():
            meant = _leaf(name) == node or (_leaf(name) in _EVERY_NODE and key in definitions)
            if not meant or str(key).partition(".")[0] in _FOREIGN:
                continue
            default = definitions[key].default if key in definitions else None
            if isinstance(value, str) and type(default) in (int, float):
                with contextlib.suppress(ValueError):
                    value = float(value)  # ROS reads 1e-3 as a number; PyYAML does not
            values[key] = value
    return settings.changed(values)
