import shutil

import bpy


def test_render_all_uses_the_scenes_style_and_does_not_change_the_scene(
    scene, import_speech, examples, tmp_path, read_video
):
    material = import_speech(size="96x54", fps=12).parts["tongue"].active_material
    material.diffuse_color = 0, 1, 0, 1
    shutil.copy(examples / "mandarin/a.ogg", tmp_path)
    (tmp_path / "bad.wav").touch()
    scene.articulens.method, scene.articulens_batch.source = "gmm", str(tmp_path)
    old_datablocks, video = set(bpy.data.user_map()), tmp_path / "videos/a.mp4"

    def render_and_get_mtime():
        assert bpy.ops.articulens.render_batch() == {"FINISHED"}
        return video.stat().st_mtime_ns

    first_mtime = render_and_get_mtime()
    assert (abs(read_video(video)[0] - (0, 255, 0)).max(axis=-1) < 60).any()
    assert render_and_get_mtime() == first_mtime
    material.diffuse_color = 0, 0, 1, 1
    assert render_and_get_mtime() != first_mtime
    assert set(bpy.data.user_map()) == old_datablocks


def test_render_all_reports_that_it_does_not_use_the_compare_words(scene, tmp_path, capfd):
    (tmp_path / "bad.wav").touch()
    scene.articulens.compare_text, scene.articulens_batch.source = "ship", str(tmp_path)
    bpy.ops.articulens.render_batch()
    assert "Warning: Render All did not use As It Should Be" in "".join(capfd.readouterr())
