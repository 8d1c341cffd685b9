"""A captured person: everything that re-posing needs, worked out once."""

from dataclasses import dataclass

from manikin.body.fit import Figure, fit_figure
from manikin.body.lifter import Lifter
from manikin.body.overlay import Overlay
from manikin.body.texture import Texture, make_texture
from manikin.body.view import View
from manikin.core.photo import Photo
from manikin.core.reading import Reading


@dataclass(frozen=True, eq=False)
class Person:
    figure: Figure
    views: list[View]
    overlays: list[Overlay]
    texture: Texture

    @staticmethod
    def capture(readings: list[Reading], lifter: Lifter) -> "Person":
        figure, stances = fit_figure(readings, lifter)
        views = [View.of(reading, figure, stance) for reading, stance in zip(readings, stances, strict=True)]
        return Person(figure, views, [Overlay.of(view) for view in views], make_texture(views, figure.hem))

    @property
    def photos(self) -> list[Photo]:
        return [view.reading.photo for view in self.views]
