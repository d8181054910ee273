"""The parameter files and the reference page's tables, written from the settings' definitions.

After changing a setting, run `python -m olnt_ros.settings.reference` in the checkout.
"""

import json
import re
import textwrap
from pathlib import Path

from olnt_ros.settings.definition import Settings
from olnt_ros.settings.nodes import (
    READ_ONLY,
    CameraSettings,
    DetectorNodeSettings,
    MergerSettings,
    SelectorSettings,
    TrackerNodeSettings,
)

NODES: dict[str, Settings] = {
    "detector": DetectorNodeSettings(),
    "tracker": TrackerNodeSettings(),
    "selector": SelectorSettings(),
    "merger": MergerSettings(),
    "camera": CameraSettings(),
}
_FILES: dict[str, dict[str, Settings]] = {
    "fixed_camera": {name: NODES[name] for name in ("detector", "tracker")},
    "mobile_robot": {
        "tracker": TrackerNodeSettings(start_tracks=False),
        "selector": NODES["selector"],
    },
}
# Launch arguments too. A value in the file would override them, so it is commented out.
_ARGUMENTS = {"mobile_robot": ("target_frame", "on_floor")}
_TABLE = re.compile(r"(<!-- parameters of (\w+) -->\n)(?:\|.*\n)*")


def parameter_file(launch: str, nodes: dict[str, Settings]) -> str:
    lines = [
        f"# The defaults of the {launch} launch file. Edit a copy, and pass it as params:=FILE,",
        "# or as --config FILE to the olnt command.",
    ]
    for node, settings in nodes.items():
        lines += ["", f"/**/{node}:", "  ros__parameters:"]
        for name, definition in settings.definitions().items():
            ranged = definition.limits or definition.choices
            comment = definition.help + (f" Give {definition.allowed}." if ranged else "")
            lines += [f"    # {line}" for line in textwrap.wrap(comment, 94)]
            off = "# " * (name in _ARGUMENTS.get(launch, ()))
            lines.append(f"    {off}{name}: {json.dumps(getattr(settings, name))}")
    return "\n".join(lines) + "\n"


def parameter_table(settings: Settings) -> str:
    rows = ["| Parameter | Default | Values | Meaning |", "|---|---|---|---|"]
    for name, definition in settings.definitions().items():
        meaning = definition.help + (" Read at the start only." if name in READ_ONLY else "")
        default = json.dumps(definition.default)
        rows.append(f"| `{name}` | `{default}` | {definition.allowed} | {meaning} |")
    return "\n".join(rows) + "\n"


def current_texts(root: Path) -> dict[Path, str]:
    """What each generated file of this checkout should hold."""
    texts = {root / f"config/{name}.yaml": parameter_file(name, _FILES[name]) for name in _FILES}
    page = root / "docs/reference.md"
    texts[page] = _TABLE.sub(
        lambda found: found[1] + parameter_table(NODES[found[2]]), page.read_text("utf-8")
    )
    return texts


if __name__ == "__main__":
    for path, text in current_texts(Path(__file__).parents[2]).items():
        path.write_text(text, "utf-8")
