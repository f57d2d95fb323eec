"""Every phone of every language, alone and between vowels, measured on the evaluated rig."""

from dataclasses import dataclass

import bpy
import numpy as np
import pytest

from articulens.addon.blender.fcurves import create_channel_action
from articulens.addon.rig import UNITS_PER_MM, build_rig
from articulens.core.anatomy import tract
from articulens.core.animation.keyframes import Keyframes
from articulens.core.base.channels import CHANNELS
from articulens.core.phonetics.inventory import Phone, load_languages
from articulens.core.phonetics.synthesis import synthesize_track
from articulens.core.phonetics.timing import create_phone_labels

PART_NAMES = (
    *("tongue", "upper_teeth", "lower_teeth", "palate", "velum", "pharynx"),
    *("upper_lip", "lower_lip"),
)
MAX_CONTACT_GAP_MM = 0.5
MAX_FRICATIVE_GAP_MM = 3.5


@dataclass
class PhonePose:
    phone: Phone
    vowel: str
    is_release: bool
    """True for the release of an affricate, False for its closure and for other phones."""
    edges: dict

    def __repr__(self):
        return f"{self.phone.language} {self.vowel}{self.phone.symbol}{self.vowel}"

    def get_points(self, part):
        return self.edges[part][:, 0]

    def measure_distances(self, points, part):
        start, directions = self.edges[part][:, 0], np.diff(self.edges[part], axis=1)[:, 0]
        offsets = points[:, None] - start
        fractions = ((offsets * directions).sum(-1) / ((directions**2).sum(-1) + 1e-9)).clip(0, 1)
        return np.linalg.norm(offsets - fractions[..., None] * directions, axis=-1).min(1)

    def measure_gap(self, first_part, second_part):
        return self.measure_distances(self.get_points(first_part), second_part).min()

    def find_constriction(self):
        """Return the tongue's minimum gap to the roof of the mouth, and its places."""
        tongue = self.get_points("tongue")
        tongue = tongue[(tongue[:, 1] > -6) & (tongue[:, 0] > -68)]
        gaps = np.min(
            [self.measure_distances(tongue, p) for p in ("upper_teeth", "palate", "velum")], axis=0
        )
        closest = tongue[gaps < max(gaps.min(), 0) + 0.4, 0]
        places = tract.PLACES.items()
        return gaps.min(), {
            name
            for name, p in places
            if ((closest <= p.front + 1.5) & (closest >= p.back - 1)).any()
        }

    @property
    def apex(self):
        return max(self.get_points("tongue"), key=lambda point: point[0])


def read_boundary_edges(part, depsgraph):
    """Return the boundary edges of a part's fill, (edge_count, 2, 2) in millimetres."""
    mesh = (geometry := part.evaluated_get(depsgraph).evaluated_geometry()).mesh  # noqa: F841
    points = np.empty((len(mesh.vertices), 3), np.float32)
    ends = np.empty((len(mesh.edges), 2), np.int32)
    corner_edges = np.empty(len(mesh.loops), np.int32)
    mesh.vertices.foreach_get("co", points.ravel())
    mesh.edges.foreach_get("vertices", ends.ravel())
    mesh.loops.foreach_get("edge_index", corner_edges)
    edges = points[ends[np.bincount(corner_edges, minlength=len(ends)) == 1]] / UNITS_PER_MM
    return edges[(edges[..., 2] > edges[..., 2].max() - 1e-3).all(axis=1), :, :2]


@pytest.fixture(scope="module")
def phone_poses():
    cases, channel_values = [], []
    for code, language in load_languages().items():
        for symbol, phone in language.phones.items():
            for vowel in [""] if phone.is_vowel else ["", "i", "ɑ", "u"]:
                symbols = [vowel, symbol, vowel] if vowel else [symbol]
                phones = create_phone_labels(symbols, [0.15] * len(symbols), 0 if vowel else 0.15)
                track = synthesize_track(phones, 45, code)
                frames = [{"affricate": 17, "stop": 19}.get(phone.manner, 22)]
                if phone.manner == "affricate":
                    release_frames = np.flatnonzero(abs(track["airflow"] - 0.6) < 0.02)
                    frames.append(int(np.median(release_frames)))
                for is_release, frame in enumerate(frames):
                    cases.append((phone, vowel, bool(is_release)))
                    channel_values.append(track.to_array()[frame])
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    rig = build_rig(bpy.context.scene)
    parts = rig.parts
    for name in parts.keys() - PART_NAMES:
        parts[name].hide_viewport = True
    frames = np.arange(len(channel_values))
    keys = {
        name: Keyframes(frames, values)
        for name, values in zip(CHANNELS, np.transpose(channel_values), strict=True)
    }
    create_channel_action(rig.controller, "Sounds", keys, 0)
    results = []
    for frame, case in enumerate(cases):
        bpy.context.scene.frame_set(frame)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        results.append(
            PhonePose(
                *case, {name: read_boundary_edges(parts[name], depsgraph) for name in PART_NAMES}
            )
        )
    return results


def select_poses(phone_poses, symbols, language=None, is_release=None):
    matches = [
        pose
        for pose in phone_poses
        if pose.phone.symbol in symbols.split()
        and language in (None, pose.phone.language)
        and is_release in (None, pose.is_release)
    ]
    assert {pose.phone.symbol for pose in matches} == set(symbols.split())
    return matches


def test_lips_touch_for_p_b_and_m_only(phone_poses):
    for pose in phone_poses:
        if pose.phone.place != "labiodental":
            is_touching = pose.measure_gap("lower_lip", "upper_lip") < MAX_CONTACT_GAP_MM
            assert is_touching == (pose.phone.place == "bilabial"), pose


def test_the_lower_lip_is_on_the_upper_teeth_for_f_and_v(phone_poses):
    for pose in select_poses(phone_poses, "f v"):
        assert pose.measure_gap("lower_lip", "upper_teeth") < 1, pose


def test_the_tip_is_between_the_teeth_for_th(phone_poses):
    for pose in select_poses(phone_poses, "θ ð"):
        assert pose.apex[0] > 0, pose
        assert pose.get_points("lower_teeth")[:, 1].max() < pose.apex[1] < 0, pose


@pytest.mark.parametrize(
    ("symbols", "place", "excluded_places"),
    [
        ("t d n l tʰ", "alveolar", "palatal velar"),
        ("k ɡ kʰ ŋ", "velar", "dental alveolar postalveolar"),
        ("ts tsʰ", "dental", "postalveolar palatal velar"),
        ("tʃ dʒ ʈʂ ʈʂʰ tɕ tɕʰ", "postalveolar", "dental velar"),
    ],
)
def test_closures_are_made_at_their_place(phone_poses, symbols, place, excluded_places):
    for pose in select_poses(phone_poses, symbols, is_release=False):
        gap, places = pose.find_constriction()
        assert (
            gap < MAX_CONTACT_GAP_MM
            and place in places
            and not places & set(excluded_places.split())
        ), (
            pose,
            gap,
            places,
        )


@pytest.mark.parametrize(
    ("symbols", "language", "place"),
    [
        ("θ ð", "en", "dental"),
        ("s z", "en", "alveolar"),
        ("ʃ ʒ tʃ dʒ", "en", "postalveolar"),
        ("s ts tsʰ", "zh", "dental"),
        ("ʂ ʐ ʈʂ ʈʂʰ ɕ tɕ tɕʰ", "zh", "postalveolar"),
        ("x", "zh", "velar"),
    ],
)
def test_fricatives_and_released_affricates_leave_a_narrow_gap(
    phone_poses, symbols, language, place
):
    for pose in select_poses(phone_poses, symbols, language):
        if pose.is_release or pose.phone.manner == "fricative":
            gap, places = pose.find_constriction()
            assert 1 < gap < MAX_FRICATIVE_GAP_MM and place in places, (pose, gap, places)


def test_the_tongue_is_clear_of_the_roof_in_all_other_phones(phone_poses):
    for pose in phone_poses:
        phone = pose.phone
        if phone.manner in ("vowel", "approximant") or phone.place in (
            "bilabial",
            "labiodental",
            "glottal",
        ):
            assert pose.find_constriction()[0] > (1 if phone.manner == "nasal" else 2), pose


def test_the_teeth_are_nearly_closed_for_sibilants(phone_poses):
    for pose in select_poses(phone_poses, "s z ʃ ts ʂ ɕ"):
        assert pose.get_points("lower_teeth")[:, 1].max() > -4, pose


def test_the_tip_is_down_for_j_q_x_and_up_but_not_curled_back_for_zh_ch_sh_r(phone_poses):
    for pose in select_poses(phone_poses, "ɕ tɕ tɕʰ"):
        assert pose.apex[1] < 1, pose
    for pose in select_poses(phone_poses, "ʂ ʐ ʈʂ ʈʂʰ"):
        assert pose.apex[1] > 4 and -17 < pose.apex[0] < -10, pose


def test_lips_protrude_for_english_sh_and_r(phone_poses):
    def measure_protrusion(symbol):
        return select_poses(phone_poses, symbol, "en")[0].get_points("upper_lip")[:, 0].max()

    assert (
        min(measure_protrusion("ʃ"), measure_protrusion("tʃ"), measure_protrusion("ɹ"))
        > measure_protrusion("s") + 1.5
    )


def test_the_velopharyngeal_port_is_open_for_nasals_and_closed_for_obstruents(phone_poses):
    for pose in phone_poses:
        port = pose.measure_gap("velum", "pharynx")
        if pose.phone.manner == "nasal":
            assert port > 4, pose
        elif pose.phone.manner in ("stop", "affricate", "fricative"):
            assert port < MAX_CONTACT_GAP_MM, pose
