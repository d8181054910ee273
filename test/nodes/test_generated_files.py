import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from olnt_ros.settings.files import read_settings
from olnt_ros.settings.nodes import DetectorNodeSettings, TrackerNodeSettings
from olnt_ros.settings.reference import NODES, current_texts
from olnt_ros.version import VERSION

ROOT = Path(__file__).parents[2]


def test_the_parameter_files_and_the_reference_page_are_current():
    for path, text in current_texts(ROOT).items():
        assert path.read_text("utf-8") == text, "run python -m olnt_ros.settings.reference"


def test_the_reference_page_has_every_setting():
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    for settings in NODES.values():
        assert all(definition.help in page for definition in settings.definitions().values())


@pytest.mark.parametrize(("name", "starts"), [("fixed_camera", True), ("mobile_robot", False)])
def test_the_command_reads_the_parameter_files_as_the_defaults(name, starts):
    expected = DetectorNodeSettings(), TrackerNodeSettings(start_tracks=starts)
    assert read_settings(ROOT / f"config/{name}.yaml") == expected


def test_the_manifest_has_the_version():
    assert ET.parse(ROOT / "package.xml").findtext("version") == VERSION
