"""Names of the custom properties that .blend files store. Renaming one needs a migration."""

RIG_FORMAT_KEY = "articulens_format"
"""On a rig's controller: the version of the rig's stored format."""

ANIMATION_KEY = "articulens_performance"
"""On a rig's controller: its animation range, sound and source. On a sound: marks it as ours."""

LESSON_KEY = "articulens_lesson"
"""On a rig's collection: its clip, its time map and the lesson's options."""

OUTLINE_CHECKSUM_KEY = "articulens_fitted"
"""On a part's curve: a checksum of the rest outline that its shape keys were computed for."""

KEYED_FPS_KEY = "articulens_fps"
"""On a scene with speech: the frame rate that its keyframes were computed for."""

END_FRAME_KEY = "articulens_frame_end"
"""On a scene: the end frame that the add-on last set."""

MARKERS_KEY = "articulens_markers"
"""On a scene: the phone index and the original frame of each phone marker, interleaved."""

SETTINGS_KEY = "articulens"
BATCH_SETTINGS_KEY = "articulens_batch"
QUIZ_SETTINGS_KEY = "articulens_quiz"
"""On a scene: the property groups of the panel."""

ACTION_CHECKSUM_KEY = "articulens_checksum"
"""On an Action: a checksum of the keyframes as they were generated."""

ARCHIVED_KEY = "articulens_archived"
"""On an Action that a later import replaced: a short hash of its name at that time."""

DISPOSABLE_KEY = "articulens_disposable"
"""On an Action: marks it for deletion by the next import, as in a batch or the phone chart."""
