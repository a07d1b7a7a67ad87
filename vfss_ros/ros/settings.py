"""The pipeline's settings, and those that only a node has."""

from typing import Any

from pydantic import Field

from vfss_ros.settings import Settings


class NodeSettings(Settings):
    """Every ROS parameter of the node."""

    max_rate: float = Field(
        0.0, ge=0.0, le=1000.0, description="The most frames to segment a second. 0 takes all."
    )
    jpeg_quality: int = Field(85, ge=1, le=100, description="Quality of `~/overlay/compressed`.")
    autostart: bool = Field(
        default=True,
        frozen=True,
        description="Configure and activate at start. Turn it off under a lifecycle manager.",
    )


def parameter_schemas() -> dict[str, dict[str, Any]]:
    """Return each parameter's JSON schema, with `frozen` added."""
    return {
        name: {**schema, "frozen": bool(NodeSettings.model_fields[name].frozen)}
        for name, schema in NodeSettings.model_json_schema()["properties"].items()
    }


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
