"""The public interface of live analysis: blocks of samples at any rate in, frames out."""

import av
import numpy as np

from ..audio.capture import check_sample_rate, convert_to_mono
from ..base.errors import InputError
from ..base.files import PathLike
from ..base.options import LANGUAGES, AnalysisOptions
from ..base.timing import SPEECH_RATE
from ..base.track import Track
from .registry import load_estimator
from .streaming import StreamingAnalyzer


class Live:
    """Analyse speech as it arrives. Each frame is returned at most 200 ms after its samples.

    The size of the blocks does not change the result, and memory use is constant.

    Args:
        method: "net" (the default), "gmm", "hmm" or "ann".
        model: The path of a trained model, to use in place of the shipped one.
        language: The code of the spoken language. By default it is detected.

    Raises:
        ArticulensError: `method` or `language` is unknown, or `model` cannot be read.

    >>> live = Live(method="ann")
    >>> len(live.feed(np.zeros(16000))) + len(live.close())
    100
    """

    def __init__(
        self, method: str | None = None, model: PathLike | None = None, language: str | None = None
    ) -> None:
        options = AnalysisOptions(method=method, model=model, language=language)
        estimator = load_estimator(options.method, options.model)
        # The first call in each language loads its tables, which must not delay the first word.
        for code in [language] if language else LANGUAGES:
            estimator.estimate(np.random.default_rng(0).random(SPEECH_RATE // 4, np.float32), code)
        self._analyzer = StreamingAnalyzer(estimator, language)
        self._resampler = av.AudioResampler("flt", "mono", SPEECH_RATE, threads=1)
        self._rate: int | None = None

    @property
    def frames(self) -> int:
        """The number of frames returned so far. Frame i belongs to the audio at i x 10 ms."""
        return self._analyzer.frame_count

    def get_missing_seconds(self) -> float:
        """Return the seconds of audio that `feed` needs before it returns further frames."""
        return self._analyzer.missing_sample_count / SPEECH_RATE

    def feed(self, samples: np.ndarray, rate: int = SPEECH_RATE) -> Track:
        """Analyse the next block of audio.

        Args:
            samples: (sample_count,) or (sample_count, channel_count), as signed integers or as
                floats with a full scale of 1. Channels are averaged.
            rate: The sample rate in Hz, from 4000 to 384000 and the same in every call.

        Returns:
            The frames that this block completes, often none. The track's times start at 0.

        Raises:
            ArticulensError: `samples` has another type or shape, or `rate` is out of range or
                differs from that of an earlier call.
        """
        check_sample_rate(rate)
        if self._rate not in (None, rate):
            raise InputError(
                "The sample rate went from {old_rate} to {rate} Hz between two blocks. Create a "
                "new `Live` for each `rate`.",
                old_rate=self._rate,
                rate=rate,
            )
        self._rate, mono = rate, convert_to_mono(samples)
        if not len(mono):
            return self._analyzer.feed(mono)
        frame = av.AudioFrame.from_ndarray(mono[None], "flt", "mono")
        frame.sample_rate = int(rate)
        blocks = [block.to_ndarray()[0] for block in self._resampler.resample(frame)]
        return self._analyzer.feed(np.concatenate([mono[:0], *blocks]))

    def close(self) -> Track:
        """End the analysis.

        Returns:
            The last frames, which were waiting for later audio as their context.
        """
        return self._analyzer.close()
