"""Cracks as markers that rviz2 shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

if TYPE_CHECKING:
    from radar_despeckle.gpr.cracks.finder import Crack

_ABOVE_THE_MAP = 0.02  # metres; at its true depth the slice would hide it


def crack_markers(cracks: Sequence["Crack"], origin: complex, header: Header) -> MarkerArray:
    """A line and a label for each, from yellow to red with confidence. They replace all before."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for number, crack in enumerate(cracks):
        colour = ColorRGBA(r=1.0, g=min(2 - 2 * crack.confidence, 1.0), b=0.0, a=1.0)
        shared = {"header": header, "id": number, "color": colour}
        line = Marker(ns="cracks", type=Marker.LINE_STRIP, **shared)
        line.points = [_point(place - origin) for place in crack.course.tolist()]
        line.scale.x = 0.05
        label = Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, **shared)
        label.pose.position, label.scale.z = _point(crack.position - origin), 0.25
        label.text = f"{crack.length:.1f} m long\n{crack.depth:.2f} m down"
        markers += [line, label]
    return MarkerArray(markers=markers)


def _point(place: complex) -> Point:
    return Point(x=place.real, y=place.imag, z=_ABOVE_THE_MAP)
