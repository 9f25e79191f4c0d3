"""The shipped configuration and the docs say what the settings do."""

import runpy
from pathlib import Path

import pytest
import yaml

from radar_despeckle import topics
from radar_despeckle.nodes._gpr.settings import MosaickerNodeSettings
from radar_despeckle.nodes._navtech import settings

ROOT = Path(__file__).parents[1]
PARAMETERS = yaml.safe_load((ROOT / "config" / "pipeline.yaml").read_text())
NODES = {
    "navtech_converter": settings.ConverterNodeSettings,
    "despeckler": settings.DespecklerNodeSettings,
    "edge_mapper": settings.EdgeMapperNodeSettings,
    "detector": settings.DetectorNodeSettings,
    "gpr_mosaicker": MosaickerNodeSettings,
    "player": settings.PlayerSettings,
}


@pytest.mark.parametrize("node", NODES)
def test_pipeline_yaml_holds_every_parameter_at_its_default(node):
    shared = PARAMETERS["/**"]["ros__parameters"]
    own = PARAMETERS.get(f"/**/{node}", {}).get("ros__parameters", {})
    defaults = NODES[node]().values()
    assert set(shared) == settings.SHARED_PARAMETERS
    assert {name: value for name, value in shared.items() if name in defaults} | own == defaults


def test_the_rviz_view_shows_topics_that_exist():
    view = yaml.safe_load((ROOT / "config" / "pipeline.rviz").read_text())
    displays = view["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert {topics.CARTESIAN, topics.DESPECKLED_CARTESIAN, topics.EDGES_CARTESIAN} <= shown
    assert shown <= {value for name, value in vars(topics).items() if name.isupper()}


@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("*.md")), ids=lambda page: page.name)
def test_settings_tables_are_current(page):
    updated = runpy.run_path(str(ROOT / "scripts" / "update_docs.py"))["updated"]
    assert updated(page.read_text()) == page.read_text(), "run make docs"
