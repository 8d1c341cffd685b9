"""A captured person: everything that re-posing needs, worked out once."""

import zlib
from dataclasses import dataclass, field, replace

from manikin.body.fit import Figure, fit_figure
from manikin.body.lifter import Lifter
from manikin.body.overlay import Overlay
from manikin.body.texture import Texture, make_texture
from manikin.body.view import View
from manikin.core.photo import Photo
from manikin.core.reading import Reading
from manikin.core.roles import Role


@dataclass(frozen=True, eq=False)
class Person:
    figure: Figure
    views: list[View]
    """In an order of their own, so that the order of the photos changes nothing."""
    overlays: list[Overlay]
    texture: Texture
    readings: list[Reading]
    """In the order in which the photos were given."""
    donors: dict[Role, "Person"] = field(default_factory=dict)
    """Those whose garments this person wears, each limited to what they give."""

    @staticmethod
    def capture(readings: list[Reading], lifter: Lifter) -> "Person":
        ordered = sorted(readings, key=lambda reading: (-round(reading.front), zlib.crc32(reading.cutout.data)))
        figure, stances = fit_figure(ordered, lifter)
        views = [View.of(reading, figure, stance) for reading, stance in zip(ordered, stances, strict=True)]
        return replace(Person.of(figure, views), readings=readings)

    @staticmethod
    def of(figure: Figure, views: list[View]) -> "Person":
        overlays, readings = [Overlay.of(view) for view in views], [view.reading for view in views]
        return Person(figure, views, overlays, make_texture(views, figure.hem), readings)

    @property
    def photos(self) -> list[Photo]:
        return [reading.photo for reading in self.readings]
