import signal

import bpy
import pytest

from articulens.addon.render.frame_renderer import open_frame_renderer


def test_ctrl_c_within_one_of_blenders_handlers_still_stops_the_render(scene, import_speech):
    import_speech()
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    bpy.app.handlers.frame_change_pre.append(lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with open_frame_renderer(scene) as renderer:
            with pytest.raises(KeyboardInterrupt):
                renderer.render_frame(2)
            bpy.app.handlers.frame_change_pre.pop()
    finally:
        signal.signal(signal.SIGINT, previous_handler)
