"""Every output of the scan chain. The nodes, `enhance` and the player take theirs from here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from radar_despeckle import topics
from radar_despeckle.errors import RadarError
from radar_despeckle.formats.bags.message_fields import CLOUD, IMAGE
from radar_despeckle.navtech.stages.despeckler import Despeckler
from radar_despeckle.navtech.stages.edge_mapper import EdgeMapper
from radar_despeckle.navtech.stages.network_stage import NetworkStage
from radar_despeckle.pipelines.scan import ScanResults


class Output(NamedTuple):
    name: str  # in `enhance --outputs`, and its folder
    topic: str
    kind: str  # of message
    node: str
    network: type[NetworkStage] | None  # to load before anything is written
    make: Callable[[ScanResults], Any]


# fmt: off
OUTPUTS = {output.name: output for output in (
    Output("raw_cartesian", topics.CARTESIAN, IMAGE, "navtech_converter", None,
           lambda r: r.cartesian(r.raw)),
    Output("polar", topics.DESPECKLED_POLAR, IMAGE, "despeckler", Despeckler,
           lambda r: r.despeckled),
    Output("cartesian", topics.DESPECKLED_CARTESIAN, IMAGE, "despeckler", Despeckler,
           lambda r: r.cartesian(r.despeckled_scan)),
    Output("edges_polar", topics.EDGES_POLAR, IMAGE, "edge_mapper", EdgeMapper,
           lambda r: r.edges),
    Output("edges", topics.EDGES_CARTESIAN, IMAGE, "edge_mapper", EdgeMapper,
           lambda r: r.cartesian(r.edge_scan)),
    Output("detections", topics.DETECTIONS, CLOUD, "detector", Despeckler,
           lambda r: r.detections),
)}
# fmt: on
TOPICS = tuple(output.topic for output in OUTPUTS.values())


def outputs_named(names: str) -> list[Output]:
    """From names with commas between them, in the table's order."""
    chosen = {name.strip() for name in names.split(",")}
    if unknown := sorted(chosen - OUTPUTS.keys()):
        raise RadarError(f"there is no output '{unknown[0]}': choose from {', '.join(OUTPUTS)}")
    return [output for name, output in OUTPUTS.items() if name in chosen]
