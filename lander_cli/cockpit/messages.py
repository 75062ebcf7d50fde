"""All that the page may say, each as one JSON object."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter

Share = Annotated[float, Field(ge=0, le=1)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Order(_Message):
    """A command with no arguments. The page sends `drawn` after each picture."""

    type: Literal["start", "pause", "restart", "slow", "blur", "save_tuning", "finish", "drawn"]


class Key(_Message):
    type: Literal["keydown", "keyup"]
    code: str


class Pointer(_Message):
    """The pointer's position as shares of the picture from its top left, or None once it is
    released.
    """

    type: Literal["pointer"]
    place: tuple[Share, Share] | None


class Tune(_Message):
    """False turns a switch off, or unsets an optional number."""

    type: Literal["tune"]
    key: str
    value: StrictBool | int | float


class View(_Message):
    """Whether the window is that of a phone held upright, or on its side."""

    type: Literal["view"]
    narrow: bool
    short: bool = False


Message = Order | Key | Pointer | Tune | View
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
