"""Every setting, declared once. ROS parameters, CLI options and the docs table derive from it."""

from contextlib import suppress
from typing import Annotated, Any, Literal, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from vfss_ros.errors import VfssError
from vfss_ros.plugins import BUILT_IN, find_plugin
from vfss_ros.vocabulary.spelling import clean_name, visible

MAX_CLASSES, MAX_CAMERAS = 1023, 16

Rotation = Literal["auto", "0", "90", "180", "270"]


def _clean_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Drop blanks and repeats, as in `a, b,` or the `[""]` that ROS needs for an empty list."""
    return tuple(dict.fromkeys(clean_name(name) for name in names if visible(name).strip()))


def _split(given: Any) -> Any:
    return given.split(",") if isinstance(given, str) else given


def _degrees(given: Any) -> Any:
    """Take numbers for what they are, and -90 for 270."""
    with suppress(TypeError, ValueError):
        return f"{float(given) % 360:g}"
    return given


Texts = Annotated[tuple[str, ...], BeforeValidator(_split)]
"""A list, which may be typed as `a,b`."""
NameList = Annotated[Texts, AfterValidator(_clean_names)]


class Settings(BaseModel):
    """How the pipeline runs. Fields that are not `frozen` may change while a stream runs."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, validate_assignment=True, use_attribute_docstrings=True
    )

    profile: Literal["auto", "realtime", "accurate", "paper"] = Field("auto", frozen=True)
    """`accurate` runs the full model on every frame. `realtime` runs a lighter one on keyframes and
    tracks between them. `paper` is RAM++ and CAT-Seg, for a GPU. `auto` is `realtime` for a stream
    on a CPU, and `accurate` otherwise."""
    device: Literal["auto", "cpu", "cuda"] = Field("auto", frozen=True)
    """Where the networks run. `auto` takes CUDA if it works."""
    cores: int = Field(0, ge=0, le=1024, frozen=True)
    """How many CPU cores to use. A node or a command stays on them. 0 takes all."""
    rotation: Annotated[Rotation, BeforeValidator(_degrees)] = Field("auto", frozen=True)
    """The degrees clockwise that set the camera's image upright. `auto` takes them from TF, or else
    from the picture. Masks are always as the image came."""
    tagger: str = Field(
        "auto", frozen=True, json_schema_extra={"enum": ["auto", *BUILT_IN["tagger"]]}
    )
    """What finds the names: one of these, or a plugin. `auto` is `lexicon`, or `ram` in the profile
    `paper`."""
    segmenter: str = Field(
        "auto", frozen=True, json_schema_extra={"enum": ["auto", *BUILT_IN["segmenter"]]}
    )
    """What places the names: one of these, or a plugin. `auto` is `dense`, or `catseg` in the
    profile `paper`."""
    text: Literal["plain", "caption", "class_adjectives", "instance_adjectives"] = Field(
        "plain", frozen=True
    )
    """What `vlm_model` adds to the names for the segmenter."""
    catseg_model: str = Field("", frozen=True)
    """A CAT-Seg checkpoint, by path or hub name. Empty: the official ViT-B/16 in the profile
    `paper`, and otherwise the shipped one for the default backbone."""
    ram_model: str = Field("", frozen=True)
    """A RAM++ checkpoint, by path or hub name. Empty: the official one."""
    cased_database: str = Field("", frozen=True)
    """A file from `vfss database`. Empty: the lexicon's words."""
    vlm_model: str = Field("HuggingFaceTB/SmolVLM-256M-Instruct", frozen=True)
    """An image-text-to-text model of transformers, by folder or hub name."""
    vlm_seconds: float = Field(20.0, ge=0.1, le=600.0, frozen=True)
    """When an answer of it is cut short."""
    classes: NameList = Field((), max_length=MAX_CLASSES, frozen=True)
    """A fixed list of names, which get the ids 1, 2, ... Empty: discover names."""
    discover: bool = True
    """Run the tagger. Without it, only `pins` are looked for."""
    pins: NameList = Field((), max_length=MAX_CLASSES)
    """Names that are always looked for."""
    blocks: NameList = Field((), max_length=MAX_CLASSES)
    """Names that are never used, even if pinned."""
    lexicon: str = Field("", frozen=True)
    """A file of names to discover, in place of the built-in ones."""
    extra_names: str = Field("", frozen=True)
    """A file of names to discover as well as the lexicon's."""
    tag_rate: float = Field(2.0, ge=0.01, le=30.0)
    """Keyframes a second while the view moves. A known view is tagged less often."""
    scene_change: float = Field(0.25, ge=0.0, le=1.0)
    """The share of the view that must be new to start a keyframe ahead of time."""
    forget_after: float = Field(10.0, ge=0.0, le=86400.0)
    """Seconds for which a name stays active, unseen."""
    max_label_delay: float = Field(2.5, ge=0.1, le=600.0)
    """Seconds by which a moving view's labels may be older than 1 / `tag_rate`. After that, no
    ground is traversable."""
    min_confidence: float = Field(0.1, ge=0.0, le=1.0)
    """Pixels below this confidence are unlabelled (0)."""

    @field_validator("*", mode="before")
    @classmethod
    def _take_any_letter_case(cls, given: Any, info: ValidationInfo) -> Any:
        is_choice = get_origin(cls.model_fields[info.field_name or ""].annotation) is Literal
        return given.strip().lower() if is_choice and isinstance(given, str) else given

    @field_validator("tagger", "segmenter")
    @classmethod
    def _check_plugin(cls, given: str, info: ValidationInfo) -> str:
        if (name := given.strip().lower()) != "auto":
            find_plugin(info.field_name or "", name)
        return name

    @classmethod
    def schemas(cls) -> dict[str, dict[str, Any]]:
        """Return each setting's JSON schema, with `frozen` added and its text on one line."""
        schemas: dict[str, dict[str, Any]] = cls.model_json_schema()["properties"]
        for name, schema in schemas.items():
            schema["description"] = " ".join(schema["description"].split())
            schema["frozen"] = bool(cls.model_fields[name].frozen)
        return schemas

    @property
    def chosen_tagger(self) -> str:
        """`tagger`, with `auto` resolved."""
        usual = "ram" if self.profile == "paper" else "lexicon"
        return usual if self.tagger == "auto" else self.tagger

    @property
    def chosen_segmenter(self) -> str:
        """`segmenter`, with `auto` resolved."""
        usual = "catseg" if self.profile == "paper" else "dense"
        return usual if self.segmenter == "auto" else self.segmenter

    @property
    def turns(self) -> int | None:
        """`rotation` in quarter turns, or None for `auto`."""
        return None if self.rotation == "auto" else int(self.rotation) // 90

    def __init__(self, **values: Any) -> None:
        """Check `values`, and name each wrong one in a `VfssError`."""
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = (
                f"{fault['loc'][0]}: {fault['msg']} (got {fault['input']!r:.60})"
                for fault in error.errors()
            )
            raise VfssError("; ".join(faults)) from None
