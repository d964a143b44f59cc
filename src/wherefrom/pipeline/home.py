"""The position of a home that is given by name."""

from dataclasses import replace

from wherefrom.errors import InputError
from wherefrom.pipeline.methods import DEFAULT_METHOD, method_class
from wherefrom.pipeline.queries import text_items
from wherefrom.request import Request

_WIDEST_HOME_KM = 100
_FAR_AHEAD = 2  # in fame, of a town that is the only one meant by its name
_ADVICE = "Give a town with its region or country, as in 'Cambridge, UK', or LAT,LON."


def with_home_placed(request: Request) -> Request:
    return replace(request, home=_position(request.home)) if isinstance(request.home, str) else request


def _position(name: str) -> tuple[float, float]:
    from wherefrom import gazetteer
    from wherefrom.gazetteer.area import named_area
    from wherefrom.gazetteer.schema import Kind

    item = text_items(name, as_tags=False)
    placed = method_class(DEFAULT_METHOD)().place(item, item.clear(), Request())
    latitude, longitude, radius_km, place = placed.row(0)[:4]
    if radius_km is not None and radius_km <= _WIDEST_HOME_KM:
        return latitude, longitude
    # In a caption, `Nice` and `Split` are mostly words. Here they are towns.
    index = gazetteer.load()
    town, *areas = (part.strip() for part in name.split(","))
    places, bearers = index.tables.places, index.bearers(town)
    for area in areas:
        try:
            bearers = bearers[named_area(index, area).places[bearers]]
        except InputError:
            bearers = bearers[:0]
    towns = bearers[places.kind[bearers] == Kind.TOWN]
    towns = towns[(-places.fame[towns]).argsort(kind="stable")]
    if len(towns) and places.kind[bearers[places.fame[bearers].argmax()]] < Kind.REGION:
        rivals = towns[places.fame[towns] > places.fame[towns[0]] - _FAR_AHEAD]
        if len(rivals) == 1:
            return float(places.latitude[towns[0]]), float(places.longitude[towns[0]])
        listed = "; ".join(index.labels_of(rivals[:5])["estimated_place"])
        raise InputError(f"The home {name!r} could be {listed}. {_ADVICE}")
    if radius_km is None:
        raise InputError(f"The home {name!r} is not a known place. {_ADVICE}")
    raise InputError(f"The home {name!r} says no more than {place}, within {radius_km:,.0f} km. {_ADVICE}")
