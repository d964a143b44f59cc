"""What the OpenAPI document says. Only `Options` is checked against it: a bad cell is not an error."""

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from wherefrom.models.requests import MAX_ALTERNATIVES

_DATE = "A date such as `2019-05-31 14:30:00`, or seconds since 1970."
_DETAIL = "Only with `details`."


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    always: bool = Field(False, description="Give a best guess where there is no evidence.")
    details: bool = Field(False, description="Add the place's gazetteer id, town, region and country.")
    within: str | SkipJsonSchema[None] = Field(
        None, max_length=200, description="Limit answers to a country, a region or `WEST,SOUTH,EAST,NORTH`."
    )
    alternatives: int = Field(0, ge=0, le=MAX_ALTERNATIVES, description="List this many likely places.")


class Item(BaseModel):
    """A photo or video. Every key is optional, usual synonyms are understood, and other keys come back."""

    model_config = ConfigDict(extra="allow")

    id: str | int | None = None
    owner: str | int | None = Field(None, description="An owner's items in one request inform each other.")
    title: str | None = None
    description: str | None = None
    tags: list[str] | str | None = Field(None, description="A list, or one text with separators.")
    machine_tags: list[str] | str | None = None
    taken: str | float | None = Field(None, description=_DATE)
    utc_offset: str | int | None = Field(None, description="Of `taken`: minutes east of UTC, or `+02:00`.")
    uploaded: str | float | None = Field(None, description=_DATE)
    camera: str | None = None
    location: str | None = None
    city: str | None = None
    county: str | None = None
    state: str | None = None
    country: str | None = None
    hometown: str | None = Field(None, description="The owner's.")
    accuracy: int | None = Field(None, description="Flickr's, from 1 to 16.")
    path: str | None = Field(None, description="Read as text, and never opened.")
    folder: str | None = Field(None, description="Read as text, and never opened.")
    latitude: float | str | None = Field(None, description="A known position is kept, and is evidence.")
    longitude: float | str | None = None


class Alternative(BaseModel):
    place: str | None
    latitude: float
    longitude: float
    radius_km: float
    probability: float = Field(description="That the item is inside this circle.")


class Answer(Item):
    """The item as it was sent, with its estimate. With no answer the position is null."""

    estimated_latitude: float | None
    estimated_longitude: float | None
    radius_km: float | None = Field(description="The true position is inside it 9 times in 10.")
    estimated_place: str | None
    estimated_by: str | None = Field(description="The source that decided, or `given`.")
    evidence: str | None = Field(description="The reasons for the answer, or for having none.")
    place_id: str | None = Field(None, description=_DETAIL)
    place_town: str | None = Field(None, description=_DETAIL)
    place_region: str | None = Field(None, description=_DETAIL)
    place_country: str | None = Field(None, description=_DETAIL)
    alternatives: list[Alternative] | None = Field(None, description="Only with `alternatives`.")


class Health(BaseModel):
    status: str
    version: str
    method: str


class Refusal(BaseModel):
    detail: str


LOCATE_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": "array", "items": Item.model_json_schema()},
            "example": [{"id": 1, "tags": ["lisboa", "tram 28"]}, {"id": 2, "title": "Paris, Texas"}],
        }
    },
}
