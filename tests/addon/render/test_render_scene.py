import bpy
import numpy as np
import pytest
import skia

from articulens.addon.render.writing import render_scene
from articulens.core.base.color import color_to_bytes
from articulens.core.base.errors import InputError, OutputError
from articulens.core.base.options import PictureOptions
from articulens.core.base.tasks import run_task
from articulens.core.scene.styles import load_style


def read_png(path):
    return skia.Image.open(str(path)).toarray(colorType=skia.kRGBA_8888_ColorType)


def has_color(pixels, color, tolerance=0):
    return (
        np.abs(pixels[..., :3] - np.array([*color_to_bytes(color)[:3]])).max(-1) <= tolerance
    ).any()


def test_blenders_own_render_animation_gives_the_same_video(
    scene, import_speech, decode_video, tmp_path, require_graphics
):
    require_graphics()
    import_speech(size="192x108")
    scene.frame_start, scene.frame_end, scene.display.render_aa = 2, 7, "FXAA"
    run_task(render_scene(scene, tmp_path / "rasterized.mp4", "mp4", PictureOptions()))
    scene.render.filepath = str(tmp_path / "blender.mp4")
    bpy.ops.render.render(animation=True)
    (times, rasterized, samples), (blender_times, rendered, blender_samples) = (
        decode_video(tmp_path / name) for name in ("rasterized.mp4", "blender.mp4")
    )
    assert blender_times == pytest.approx(times)
    assert np.median(np.abs(rasterized - rendered)) <= 2
    assert (np.abs(rasterized - rendered).max(axis=3) > 64).mean() < 0.01
    correlation = np.correlate(blender_samples[0, :8000], samples[0, :8000], "full")
    assert abs(correlation.argmax() - 7999) < 480
    assert correlation.max() > 0.5 * (samples[0, :8000] ** 2).sum() > 0


@pytest.mark.parametrize("engine", [None, "workbench"])
def test_a_scenes_own_colour_management_is_kept_and_not_applied(
    scene, import_speech, tmp_path, engine
):
    import_speech(size="128x72")
    view, output = scene.view_settings, scene.render.image_settings
    scene.display_settings.display_device = "Display P3"
    view.view_transform, view.look, view.exposure = "AgX", "AgX - Punchy", 2
    scene.frame_set(7)

    def get_settings():
        return view.view_transform, view.look, view.exposure, output.file_format, output.color_mode

    before = get_settings()
    run_task(render_scene(scene, tmp_path / "a.png", "png", PictureOptions(engine=engine)))
    assert has_color(
        read_png(tmp_path / "a.png"), load_style("textbook").part_styles["tongue"].fill, 1
    )
    assert (get_settings(), scene.frame_current) == (before, 7)
    assert scene.display_settings.display_device == "Display P3"


def test_a_marker_switches_the_camera_only_during_the_render(
    scene, import_speech, decode_video, tmp_path
):
    first_camera = import_speech(size="64x36").camera
    scene.collection.objects.link(distant_camera := first_camera.copy())
    distant_camera.location.z, scene.frame_end = 50, 4
    for frame, camera in (1, first_camera), (3, distant_camera):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    run_task(render_scene(scene, tmp_path / "a.mp4", "mp4", PictureOptions()))
    assert [frame.mean() > 250 for frame in decode_video(tmp_path / "a.mp4")[1]] == [0, 0, 1, 1]
    assert scene.camera == first_camera


def test_png_frames_can_be_transparent_and_the_size_is_limited(scene, import_speech, tmp_path):
    import_speech(size="64x36")
    scene.frame_end, transparent_options = 2, PictureOptions(transparent=True)
    run_task(render_scene(scene, tmp_path / "frames", "frames", transparent_options))
    alphas = [read_png(frame)[..., 3] for frame in (tmp_path / "frames").iterdir()]
    assert [(alpha[0, 0], alpha[18, 48]) for alpha in alphas] == [(0, 255)] * 2
    with pytest.raises(OutputError, match="cannot be transparent"):
        run_task(render_scene(scene, tmp_path / "a.mp4", "mp4", transparent_options))
    scene.render.resolution_x, scene.frame_end = 4097, 1
    with pytest.raises(InputError, match="between 4 and 4096"):
        run_task(render_scene(scene, tmp_path / "a.mp4", "mp4", PictureOptions()))
    assert [file.name for file in tmp_path.iterdir()] == ["frames"]


def test_ctrl_c_leaves_the_earlier_video_and_the_scene_unchanged(scene, import_speech, tmp_path):
    import_speech(size="64x36")
    (path := tmp_path / "a.mp4").write_text("earlier")
    task = render_scene(scene, path, "mp4", PictureOptions())
    for _ in range(6):
        next(task)
    with pytest.raises(KeyboardInterrupt):
        task.throw(KeyboardInterrupt)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    assert scene.frame_current == 1
