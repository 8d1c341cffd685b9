"""Draw a captured person in a new pose."""

from dataclasses import replace

from manikin.body.lifter import Lifter
from manikin.body.person import Person
from manikin.body.postures import Posture
from manikin.body.retarget import follow, strike
from manikin.body.rig import Bone
from manikin.body.shadow import cast_shadow, figure_feet
from manikin.body.solver import Stance
from manikin.body.warp import dressed_points, warp
from manikin.core.pose import Pose, Size
from manikin.formats.pictures import PhotoLike
from manikin.humanmoe.pipeline import HumanMoE
from manikin.jobs.background import make_background
from manikin.jobs.checks import Framing, parse_size
from manikin.jobs.figure import Drawn
from manikin.jobs.invent_face import with_face
from manikin.jobs.result import Result
from manikin.jobs.staging import frame, letterbox
from manikin.umfuse.model import UMFuse


def repose(
    person: Person,
    pose: Posture | Pose,
    lifter: Lifter,
    model: UMFuse | None,
    moe: HumanMoE,
    size: Size | None,
    framing: Framing | None,
    background: PhotoLike | None,
) -> Result:
    first = person.readings[0]
    canvas = (pose.size if isinstance(pose, Pose) else None) or first.photo.size
    size = parse_size(size or canvas)
    if isinstance(pose, Posture):
        turns, camera = strike(person, pose), None
    else:
        stance = follow(person, pose, lifter)
        turns, camera = stance.turns, letterbox(stance.camera, canvas, size)
        if pose.size is None and not pose.within(canvas).all():
            camera = None  # the joints belong to some larger canvas, of which the file says nothing
    if model and person.texture.face_is_made_up and turns[Bone.HEAD, 2, 2] > -0.3:
        person = with_face(person, moe)
    points = dressed_points(person, turns)
    if framing or camera is None:
        camera = frame(points, framing or "full", size)

    drawn = Drawn.of(person, warp(person, Stance(turns, camera), points, size), model)
    image = make_background(background, first, size)
    if image.mode == "RGB":
        cast_shadow(image, figure_feet(camera.project(points)), camera.scale)
    result = drawn.on(image)
    return replace(result, notes=result.notes + pose.notes) if isinstance(pose, Pose) else result
