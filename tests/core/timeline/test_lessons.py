import numpy as np
import pytest

from articulens.core.audio.buffer import Audio
from articulens.core.audio.decoding import read_audio
from articulens.core.base.errors import ArticulensWarning, InputError
from articulens.core.base.options import ClipOptions, LessonOptions
from articulens.core.base.tasks import run_task
from articulens.core.base.track import Label, Track
from articulens.core.phonetics.synthesis import synthesize_track
from articulens.core.timeline.clips import Clip
from articulens.core.timeline.lessons import build_lesson, render_lesson_audio, retime_clips
from articulens.core.timeline.time_map import GAP_FRAME_COUNT


def make_clip(symbols, edges, frame_count, tone_hz=None):
    """Synthesize a clip by rule, with a tone in place of its speech."""
    phones = list(map(Label, symbols.split(), edges, edges[1:]))
    times = np.arange(frame_count * 160) / 16000
    tone = np.sin(2 * np.pi * (tone_hz or 0) * times) * (times > edges[0]) * (times < edges[-1]) / 2
    audio = Audio(tone.astype(np.float32), 16000) if tone_hz else None
    return Clip(symbols, synthesize_track(phones, frame_count, "en"), audio)


def retime(*clips, **options):
    return run_task(retime_clips(clips, LessonOptions(**options)))


def test_a_lesson_without_options_is_the_recording_itself():
    clip = make_clip("m ɑ", [0.3, 0.4, 0.7], 100, 200)
    (retimed,) = retime(clip)
    assert retimed.track is clip.track
    assert run_task(render_lesson_audio([retimed])) is clip.audio


def test_movement_phones_and_audio_follow_one_map_through_normal_slow_normal():
    clip = make_clip("ɑ p ɑ", [0.3, 0.45, 0.55, 0.7], 100, 200)
    (retimed,) = retime(clip, repeat=True, speed=0.25, trim_start=0.2, trim_end=0.8)
    track, audio = retimed.track, run_task(render_lesson_audio([retimed]))
    assert len(track) == 60 + 240 + 60 + 2 * GAP_FRAME_COUNT == audio.frame_count
    stops = [phone for phone in track.phones if phone.text == "p"]
    assert [(p.start, p.end) for p in stops] == [
        pytest.approx(span) for span in [(0.25, 0.35), (2.1, 2.5), (4.25, 4.35)]
    ]
    assert all(track["La"][round(70 * p.start + 30 * p.end)] <= 0 for p in stops)
    power, times = audio.samples**2, np.arange(len(audio.samples)) / audio.rate
    is_slow_pass = (times > 1.1) & (times < 3.5)
    assert np.average(times[is_slow_pass], weights=power[is_slow_pass]) == pytest.approx(
        2.3, abs=0.01
    )


def test_trimming_to_the_speech_drops_long_silences_and_no_speech(examples):
    speech = read_audio(examples / "amiable.wav", 16000).samples
    audio = Audio(np.pad(speech, 32000), 16000)
    (retimed,) = retime(Clip("padded", Track.at_rest(audio.frame_count), audio), trim=True)
    trimmed = run_task(render_lesson_audio([retimed])).samples
    assert len(trimmed) < len(speech) + 8000
    assert trimmed @ trimmed == pytest.approx(speech @ speech, rel=0.002)


@pytest.mark.parametrize(("start", "end"), [(2, 0), (0.5, 0.4)])
def test_an_empty_trim_range_is_refused(start, end):
    with pytest.raises(InputError, match=r"1\.00 s"):
        retime(make_clip("ɑ", [0.3, 0.6], 100), trim_start=start, trim_end=end)


def test_a_slower_second_clip_is_aligned_phone_by_phone():
    model = make_clip("ʃ i p s", [0.2, 0.35, 0.55, 0.65, 0.8], 100)
    learner = make_clip("s ɪ p s", [0.9, 1.3, 1.45, 1.7, 1.85], 220)
    first, second = (retimed.track for retimed in retime(model, learner, hear="first"))
    assert len(first) == len(second) == 100
    assert [phone.start for phone in second.phones] == pytest.approx(
        [phone.start for phone in first.phones], abs=0.035
    )


def test_two_recordings_play_in_turn_each_at_its_own_pace():
    model, learner = (
        make_clip("m ɑ", [0.2, 0.3, 0.6], 80, 200),
        make_clip("m ɑ", [0.3, 0.5, 1], 120, 300),
    )
    samples = run_task(render_lesson_audio(retime(model, learner))).samples
    assert np.allclose(samples[: 80 * 160], model.audio.samples)
    assert np.allclose(samples[(80 + GAP_FRAME_COUNT) * 160 :], learner.audio.samples)


def test_an_edit_in_the_slow_pass_maps_back_to_the_recording():
    (retimed,) = retime(make_clip("ɑ", [0.3, 0.6], 100), repeat=True, speed=0.5)
    change = np.zeros(len(retimed.time_map))
    change[100 + GAP_FRAME_COUNT + 80 : 100 + GAP_FRAME_COUNT + 100] = -0.3
    assert np.flatnonzero(retimed.time_map.map_change_to_source(change, 100)).tolist() == [
        *range(40, 50)
    ]


@pytest.mark.parametrize("rate", [16000, 22050])
@pytest.mark.parametrize("timing", [{}, {"speed": 0.25}, {"speed": 0.9}, {"repeat": True}])
@pytest.mark.parametrize(("start", "end"), [(0.21, 0.6), (0.204, 0.596)])
def test_no_sample_outside_the_trim_plays(rate, timing, start, end):
    times = np.arange(rate) / rate
    audio = Audio(((times < start) | (times >= end)).astype(np.float32), rate)
    clip = Clip("private", Track.at_rest(100), audio)
    clips = retime(clip, trim_start=start, trim_end=end, **timing)
    assert not run_task(render_lesson_audio(clips)).samples.any()


def test_resampling_for_a_comparison_reads_no_sample_outside_the_trim():
    samples = np.r_[np.ones(1600), np.zeros(3200), np.ones(3200)].astype(np.float32)
    first = Clip("private", Track.at_rest(100), Audio(samples, 8000))
    second = Clip("model", Track.at_rest(50), Audio(np.zeros(24000, np.float32), 48000))
    clips = retime(first, second, trim_start=0.2, trim_end=0.6)
    assert not run_task(render_lesson_audio(clips)).samples.any()


def test_audio_past_the_end_of_the_track_is_left_out():
    clip = Clip("short", Track.at_rest(40), Audio(np.ones(16000, np.float32), 16000))
    assert run_task(render_lesson_audio(retime(clip))).duration == 0.4


@pytest.mark.parametrize(("name", "value"), [("trim", True), ("sounds", "ipa"), ("hear", "second")])
def test_an_option_that_needs_a_missing_recording_gets_a_warning(name, value):
    first, second = make_clip("ɑ", [0.3, 0.6], 100, 200), Clip("bare", Track.at_rest(100), None)
    options = ClipOptions(compare="bare.csv", **{name: value})
    with pytest.warns(ArticulensWarning, match=f"`{name}` was not applied, because bare"):
        run_task(build_lesson(first, options, second))
