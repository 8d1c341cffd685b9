import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from manikin import EXAMPLE, InputError
from manikin.body.decency import bared
from manikin.body.postures import POSTURES
from manikin.core.parsing import BARE, CLOTH, Label, Part, among
from manikin.core.phrase import Phrase
from manikin.core.pose import Joint, mirror_order
from manikin.formats.pictures import parsing_image
from manikin.humanmoe.colouring import colour_map
from manikin.humanmoe.faces import face_sized
from manikin.humanmoe.guide import draw_guide
from manikin.humanmoe.lighting import lit
from manikin.humanmoe.tailoring import tailored
from manikin.humanmoe.windows import CLASSES
from manikin.imaging.colours import basic_name, to_lab
from manikin.imaging.dye import from_bytes
from manikin.imaging.ops import dilate, look_up
from manikin.jobs.drawing import working_window
from manikin.jobs.generate import SIZE, plan
from manikin.jobs.invent_face import with_face

PROMPT = "a woman in a green t-shirt, purple trousers and red boots"
QUICK = {"steps": 2, "guidance": 1, "experts": "none"}


def planned(manikin, prompt, pose="stand"):
    return plan(prompt, POSTURES[pose], None, SIZE, None, 0, {"steps": 2}, True, manikin.reader, manikin.lifter)


def colour(result, label):
    return basic_name(to_lab(np.median(np.asarray(result.image)[result.parsing == label], 0)))


@pytest.fixture(scope="module")
def result(manikin):
    return manikin.generate(PROMPT, pose="stand", seed=3)


def test_a_prompt_alone_gives_that_person(manikin, result):
    assert result.image.size == (256, 512) and not result.notes
    assert [colour(result, label) for label in (Label.TOP, Label.PANTS, Label.FOOTWEAR)] == ["green", "purple", "red"]
    reading = manikin.read(result.image)
    assert reading.front > 0.9
    for label in (Label.TOP, Label.PANTS, Label.FACE):
        assert (reading.parsing[result.parsing == label] == label).mean() > 0.6


def test_a_seed_repeats_and_is_saved(manikin, cli):
    assert (
        cli("generate", PROMPT + " é", "--seed", 5, "--count", 2, "--steps", 2, "--experts", "face", "-o", "a.png")[0]
        == 0
    )
    first, second = Image.open("a-1.png"), Image.open("a-2.png")
    saved = json.loads(second.info["manikin"])
    assert saved.pop("job") == "generate" and (saved["seed"], saved["experts"]) == (6, "face")
    assert second.info["parameters"].startswith(PROMPT + " é\nSeed: 6, Size: 256x512")
    assert b"/trainedAlgorithmicMedia" in Path("a-2.png").read_bytes()
    assert manikin.generate(**saved).image.tobytes() == second.tobytes() != first.tobytes()


def test_sleeves_and_hems_follow_the_words(manikin):
    def covered(prompt, *parts):
        layout = planned(manikin, prompt).brief.layout
        return among(layout.labels[among(layout.parts, *parts) & (layout.labels > 0)], *CLOTH).mean()

    sleeves = [covered(f"a {words} dress", Part.L_ARM) for words in ("sleeveless", "short-sleeved", "long-sleeved")]
    hems = [
        covered(f"a {words} skirt", Part.SKIRT, Part.L_LEG, Part.R_LEG) for words in ("mini", "knee-length", "long")
    ]
    assert sleeves[0] < 0.1 < sleeves[1] < 0.6 < 0.85 < sleeves[2]
    assert hems[0] + 0.1 < hems[1] < hems[2] - 0.1


@pytest.mark.parametrize(
    "prompt", ["", "a man in boots", "a barefoot woman in a crop top and a mini skirt", "an open vest"]
)
def test_everyone_is_dressed(manikin, prompt):
    assert not bared(planned(manikin, prompt).brief.layout)


def test_experts_are_independent_of_one_another(manikin):
    moe, brief = manikin.humanmoe, planned(manikin, PROMPT).brief
    brief = replace(brief, layout=brief.layout.seen_through(working_window(brief.layout, moe.scale)))
    first = moe.synthesise(brief)
    parts = moe.consult(CLASSES, brief, first)
    assert len(parts) == 5 and all(mask.any() for _, mask in parts)
    for (together, mask), (alone, _) in zip(
        parts[:3], moe.consult(["face"], brief, first) + moe.consult(["hands"], brief, first), strict=True
    ):
        assert (together[mask] == alone[mask]).all() and (together[mask] != first[mask]).mean() > 0.5
    assert (moe.synthesise(replace(brief, omit=("text", "pose", "parsing"))) != first).mean() > 0.2


def test_a_map_overrides_the_prompts_shapes(manikin, result):
    again = manikin.generate("a long yellow blouse and a hat", parsing=parsing_image(result.parsing), seed=0, **QUICK)
    assert (again.parsing == result.parsing).mean() > 0.99 and colour(again, Label.TOP) == "yellow"
    assert "sets every shape" in again.notes[0] and "hat" in again.notes[1]


def test_a_pose_gives_the_size_and_the_place(manikin):
    pose = manikin.read(EXAMPLE[0]).pose
    result = manikin.generate(PROMPT, pose=pose, background="transparent", seed=0, **QUICK)
    assert result.image.size == (512, 768) and result.image.getpixel((0, 0))[3] == 0
    assert result.parsing[tuple(pose.points[0, ::-1].astype(int))] == Label.FACE


def test_a_bare_map_is_refused(manikin, result):
    for garment, place in ((Label.TOP, "chest"), (Label.PANTS, "hips")):
        bare = np.where(result.parsing == garment, np.uint8(Label.SKIN), result.parsing)
        with pytest.raises(InputError, match=place):
            manikin.generate("", parsing=parsing_image(bare))


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"experts": "feet"},
        {"steps": 0},
        {"guidance": float("nan")},
        {"background": "keep"},
        {"parsing": Image.new("L", (64, 128))},
    ],
)
def test_bad_options(manikin, options):
    with pytest.raises(InputError):
        manikin.generate(PROMPT, **options)


def test_a_face_that_no_photo_shows_comes_from_the_expert(manikin):
    person = manikin.capture(EXAMPLE[2])
    changed = (with_face(person, manikin.humanmoe).texture.fill != person.texture.fill).any(2)[::2, ::2]
    assert changed.sum() > 500 and among(person.texture.labels[changed], *BARE).mean() > 0.99
    assert any("face expert" in note for note in manikin.repose(person, "stand").notes)


def test_a_garments_name_gives_it_its_marks(manikin):
    layout = planned(manikin, "a man in a shirt").brief.layout
    flat, top = np.full((*layout.labels.shape, 3), 128, np.uint8), layout.labels == Label.TOP

    def marks(words, layout=layout):
        return np.abs(tailored(flat, layout, [Phrase(Label.TOP, words)], 0).astype(int) - flat).max(2)

    assert marks("plain shirt")[~dilate(top, 3)].max() <= 1 and marks("plain poncho").max() <= 1
    (left, neck), chest = layout.pose.points[Joint.NECK].astype(int), int(0.15 * layout.scale)
    placket = np.s_[neck + chest : neck + 2 * chest, left - 15 : left + 15]
    assert (marks("plain shirt") - marks("plain top"))[placket].max() > 30
    pocket = np.s_[neck + chest // 2 : neck + 3 * chest // 2, left + chest // 2 : left + chest]
    assert marks("denim shirt")[pocket].max() > marks("plain shirt")[pocket].max() + 30
    behind = replace(layout, pose=replace(layout.pose, points=layout.pose.points[mirror_order(Joint)]))
    assert (marks("plain shirt", behind) == marks("plain top", behind))[placket].all()


def test_a_hat_keeps_its_band_when_the_eyes_are_unknown(manikin):
    layout = planned(manikin, "a man in a fedora").brief.layout
    points, flat = layout.pose.points.copy(), np.full((*layout.labels.shape, 3), 128, np.uint8)
    points[[Joint.L_EYE, Joint.R_EYE]] = np.nan

    def band(pose):
        marked = tailored(flat, replace(layout, pose=pose), [Phrase(Label.HEADWEAR, "hat")], 0)
        return marked.mean((1, 2)).argmin() / layout.scale

    assert band(replace(layout.pose, points=points)) == pytest.approx(band(layout.pose), abs=0.025)


def test_a_skirt_falls_in_folds_from_any_side(manikin):
    for pose in ("stand", "side"):
        layout = planned(manikin, "a woman in a long skirt", pose).brief.layout
        flat, row = np.full((*layout.labels.shape, 3), 128, np.uint8), int(layout.pose.points[Joint.L_KNEE, 1])
        folds = tailored(flat, layout, [Phrase(Label.SKIRT, "plain skirt")], 0)[
            row, layout.labels[row] == Label.SKIRT, 1
        ]
        assert 4 <= np.count_nonzero(np.diff(folds > np.median(folds))) <= 30 and np.ptp(folds) > 25


def test_what_lies_behind_is_shaded_by_what_is_before_it(manikin):
    layout = planned(manikin, "a man in grey trousers").brief.layout
    row, columns = int(layout.pose.points[Joint.NECK, 1] + 0.25 * layout.scale), np.arange(layout.size[0])
    middle, flat = int(layout.pose.points[Joint.NECK, 0]), np.zeros((*layout.labels.shape, 3), np.float32)
    step = np.broadcast_to(np.float32(0.1) * (columns > middle), layout.labels.shape).copy()
    light = lit(flat, replace(layout, depth=step))[row, :, 0] - lit(flat, replace(layout, depth=0 * step))[row, :, 0]
    assert light[middle - 7] < -0.3 and abs(light[middle + 25]) < 0.05


def test_the_face_expert_sees_a_mans_face_at_the_size_of_a_womans(manikin):
    def length(layout):
        return (
            np.argwhere(layout.labels == Label.FACE)[:, 0].max() - layout.pose.points[Joint.L_EYE, 1]
        ) / layout.scale

    man, woman = (planned(manikin, f"a {who}").brief.layout for who in ("man", "woman"))
    assert length(man) > 1.08 * length(woman)
    assert length(face_sized(man)) == pytest.approx(length(face_sized(woman)), rel=0.03)


def test_a_beard_darkens_the_chin_alone(manikin):
    def light(who):
        made = planned(manikin, f"a {who} with brown hair and fair skin")
        layout = made.brief.layout
        colours = colour_map(layout, made.cloths, np.zeros(layout.labels.shape, np.float32), 0)
        return look_up(colours, layout.pose.points[Joint.NOSE] + layout.scale * np.array([(0, 0), (0, 0.075)]))[:, 0]

    nose, chin = light("man") - light("bearded man")
    assert nose == 0 and chin > 15


def test_short_hair_shows_the_ears(manikin):
    def beside(hair):
        layout = planned(manikin, f"a woman with {hair} hair").brief.layout
        return look_up(layout.labels, layout.pose.points[[Joint.L_EAR, Joint.R_EAR]]).tolist()

    assert beside("short") == [Label.FACE] * 2 and beside("long") == [Label.HAIR] * 2


def test_trousers_leave_no_gap_between_the_thighs(manikin):
    layout = planned(manikin, "a man in a t-shirt and trousers").brief.layout
    hips = layout.pose.points[[Joint.L_HIP, Joint.R_HIP]].mean(0)
    assert (look_up(layout.labels, hips + layout.scale * np.linspace((0, 0.03), (0, 0.18))) == Label.PANTS).all()


@pytest.mark.parametrize("pose", ["stand", "back", "walk-away"])
def test_a_map_alone_tells_a_back_from_a_front(manikin, pose):
    prompt = "a woman in a long red dress and black boots"
    made = planned(manikin, prompt, pose)
    labels = made.window.paste_classes(made.brief.layout.labels, SIZE)
    points = plan(
        prompt, None, labels, SIZE, None, 0, {}, True, manikin.reader, manikin.lifter
    ).brief.layout.pose.points
    assert (points[Joint.L_SHOULDER, 0] > points[Joint.R_SHOULDER, 0]) == (pose == "stand")


def test_a_hoodie_has_a_hood_beside_the_neck(manikin):
    def beside(garment):
        layout = planned(manikin, f"a man in a {garment}").brief.layout
        x, y = (layout.pose.points[Joint.NECK] + layout.scale * np.array([0.1, -0.1])).astype(int)
        return layout.labels[y, x]

    assert (beside("hoodie"), beside("sweatshirt")) == (Label.TOP, Label.BACKGROUND)


def test_a_hats_brim_follows_the_words(manikin):
    def width(hat):
        layout = planned(manikin, f"a woman in a {hat}", "side").brief.layout
        return (layout.labels == Label.HEADWEAR).any(0).sum() / layout.scale

    assert width("beanie") + 0.03 < width("fedora") < 0.35 < width("sun hat")


def test_sandals_bare_the_foot(manikin):
    def bare(shoes):
        layout = planned(manikin, f"a woman in shorts and {shoes}").brief.layout
        return (layout.labels[among(layout.parts, Part.L_FOOT, Part.R_FOOT) & (layout.labels > 0)] == Label.SKIN).mean()

    assert bare("shoes") + 0.2 < bare("sandals") < 0.8


def test_leather_gleams_on_its_ridges_alone(manikin):
    made = planned(manikin, "a man in a black leather jacket")
    layout = made.brief.layout
    folds = np.sin(np.indices(layout.labels.shape, np.float32)[0] / 4)
    gleam = colour_map(layout, made.cloths, folds, 0)[..., 0] - made.cloths[Label.OUTER].colour[0]
    jacket = layout.labels == Label.OUTER
    assert gleam[jacket & (folds > 0.9)].mean() > 10 and np.abs(gleam[jacket & (folds < 0)]).mean() < 0.1


def test_the_guide_gives_a_profile_its_features(manikin):
    layout = planned(manikin, "a man", "side").brief.layout
    tint = from_bytes(draw_guide(layout))[layout.labels == Label.FACE, 1]
    assert (tint > 0.5).sum() > 20  # the lips


@pytest.mark.parametrize(("prompt", "words"), [("a smiling man", "smiling man"), ("a man with no smile", "man")])
def test_a_smile_reaches_the_face_expert(manikin, prompt, words):
    made = planned(manikin, prompt)
    assert made.brief.phrases[0] == Phrase(Label.FACE, words) and not made.notes
