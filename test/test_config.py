"""The shipped configuration and the docs say what the settings do."""

import importlib
import re
import runpy
from pathlib import Path

import pytest
import yaml

from radar_despeckle import topics
from radar_despeckle.nodes._gpr.settings import MosaickerNodeSettings
from radar_despeckle.nodes._navtech import settings

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
PARAMETERS = yaml.safe_load((ROOT / "config" / "pipeline.yaml").read_text())
SCAN_NODES = "navtech_converter", "despeckler", "edge_mapper", "detector", "odometry", "fuser"
OTHERS = {"gpr_mosaicker": MosaickerNodeSettings, "player": settings.PlayerSettings}


def defaults_of(node):
    if node in OTHERS:
        return OTHERS[node]().values()
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    module = importlib.import_module(f"radar_despeckle.nodes.{node}")
    declared = getattr(module, node.title().replace("_", "") + "Node").declared_parameters()
    values = settings.ScanNodeSettings().values()
    return {name: values[setting] for name, setting in declared.items()}


@pytest.mark.parametrize("node", [*SCAN_NODES, *OTHERS])
def test_pipeline_yaml_holds_every_parameter_at_its_default(node):
    shared = PARAMETERS["/**"]["ros__parameters"]
    own = PARAMETERS.get(f"/**/{node}", {}).get("ros__parameters", {})
    defaults = defaults_of(node)
    assert set(shared) == settings.SHARED_PARAMETERS
    assert {name: value for name, value in shared.items() if name in defaults} | own == defaults


def test_the_rviz_view_shows_topics_that_exist():
    view = yaml.safe_load((ROOT / "config" / "pipeline.rviz").read_text())
    displays = view["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    assert {topics.VIEW, topics.FUSED_VIEW, topics.SCAN, topics.MAP, topics.ODOMETRY} <= shown
    assert shown <= {value for name, value in vars(topics).items() if name.isupper()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_tables_are_current(page):
    updated = runpy.run_path(str(ROOT / "scripts" / "update_docs.py"))["updated"]
    assert updated(page.read_text()) == page.read_text(), "run make docs"


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")) + PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_shipped_configuration_has_no_broken_link():
    assert all(path.is_file() for path in (ROOT / "config").iterdir())
