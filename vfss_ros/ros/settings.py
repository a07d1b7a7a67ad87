"""The pipeline's settings, and those that only a node has."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from vfss_ros.settings import MAX_CAMERAS, NameList, Settings, Texts
from vfss_ros.spatial.planning import MAX_STEP
from vfss_ros.vocabulary.spelling import clean_name
from vfss_ros.vocabulary.store import Corrections


def _check_cameras(cameras: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name.strip() for name in cameras if name.strip())
    for name in names:
        if names.count(name) > 1 or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,39}", name):
            raise ValueError(f"{name[:40]!r} must be there once, and be a word such as front_left")
    return names


def _check_costs(costs: tuple[str, ...]) -> tuple[str, ...]:
    pairs = tuple(cost.strip() for cost in costs if cost.strip())
    for pair in pairs:
        if not re.fullmatch(r"[^=]+=\s*[0-9]{1,2}", pair):
            raise ValueError(f"{pair[:40]!r} must be a group and a cost of 0 to 99, as rough=50")
    return pairs


class NodeSettings(Settings):
    """Every ROS parameter of the node."""

    cameras: Annotated[Texts, AfterValidator(_check_cameras)] = Field(
        (), max_length=MAX_CAMERAS, frozen=True
    )
    """Names of several cameras, each of which goes before its topics, as in `front/image` and
    `~/front/mask`. Empty: one camera."""
    remote_tagger: bool = Field(default=False, frozen=True)
    """Send keyframes to a `tagger_node` for their names, in place of `tagger`."""
    vocabulary_file: str = Field("", frozen=True)
    """The file that keeps ids, pins and blocks across restarts. Empty: one in `~/.ros/vfss_ros`
    that is named after the node."""
    groups_file: str = Field("", frozen=True)
    """A YAML file that changes the planner's groups."""
    obstacle_groups: NameList = ("obstacle", "living", "hazard", "unknown")
    """The groups in `~/planner/obstacles`."""
    group_costs: Annotated[Texts, AfterValidator(_check_costs)] = ("rough=50",)
    """The cost in `~/planner/grid`, from 0 to 99, of groups that are no obstacle."""
    max_step: float = Field(MAX_STEP, ge=0.01, le=1.0)
    """Metres that the robot can drive up or down."""
    base_frame: str = Field("", frozen=True)
    """A frame of the robot that lies on the ground, with z up. Empty: `base_footprint` if TF has
    it, or else `base_link`."""
    odom_frame: str = Field("odom", min_length=1, frozen=True)
    """The fixed frame of `~/planner/grid`."""
    calibration: Literal["auto", "raw", "rectified"] = "auto"
    """Whether the image goes with `K` and `D` of its `camera_info`, or with `P`. Where they differ,
    `auto` tells by the straight edges in view."""
    planner_confidence: float = Field(0.3, ge=0.0, le=1.0)
    """The least confidence at which ground is traversable."""
    max_rate: float = Field(0.0, ge=0.0, le=1000.0)
    """The most frames of a camera to segment a second. 0 takes all."""
    jpeg_quality: int = Field(85, ge=1, le=100)
    """Quality of `~/overlay/compressed`."""
    autostart: bool = Field(default=True, frozen=True)
    """Configure and activate at start. Turn it off under a lifecycle manager."""

    @property
    def corrections(self) -> Corrections:
        """`pins` and `blocks`."""
        return Corrections(self.pins, self.blocks)

    @property
    def costs_by_group(self) -> dict[str, int]:
        """`group_costs` as a table."""
        pairs = (pair.split("=") for pair in self.group_costs)
        return {clean_name(group): int(cost) for group, cost in pairs}


def to_parameter_value(value: Any) -> Any:
    """Return a setting's value as ROS takes it, where an empty list would have no type."""
    return (list(value) or [""]) if isinstance(value, list | tuple) else value


def allowed_values(schema: dict[str, Any]) -> str:
    """Say in words what a parameter accepts."""
    if "minimum" in schema and "maximum" in schema:
        return f"{schema['minimum']:g} to {schema['maximum']:g}"
    kinds = {"array": "a list of strings", "boolean": "true, false"}
    kind = kinds.get(schema["type"], f"a {schema['type']}")
    return ", ".join(schema.get("enum", [schema.get("const", kind)]))
