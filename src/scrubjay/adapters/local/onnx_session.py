"""Runs an ONNX graph: a lone text on two threads, and a batch as one text to each core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from scrubjay.ports.embedder import Vectors

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when onnxruntime is imported.

import onnxruntime

T = TypeVar("T")
Run = Callable[[Sequence[int]], Vectors]
"""From a text's tokens to a vector for each, or to one for all if the graph pools them."""

POOLED_OUTPUT = "sentence_embedding"
_CORES = min(os.cpu_count() or 1, 8)


class OnnxSession:
    def __init__(self, weights: Path) -> None:
        # A helper thread costs some CPU, which Lambda rations.
        has_helper = _CORES > 1 and "AWS_LAMBDA_FUNCTION_NAME" not in os.environ
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 2 if has_helper else 1
        options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._has_helper = has_helper
        self._inputs = [item.name for item in self._session.get_inputs()]
        outputs = [item.name for item in self._session.get_outputs()]
        self.output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]

    def each(self, work: Callable[[Run, str], T], texts: Sequence[str]) -> list[T]:
        if len(texts) < 2:
            return [work(self._run, text) for text in texts]
        # Left to help, the helper would only compete for the cores. It gets texts of its own, one always waiting.
        lanes = [self._run] * (_CORES - 1) + ([self._run_on_helper] * 2 if self._has_helper else [self._run])
        free = SimpleQueue[Run]()
        for lane in lanes:
            free.put(lane)

        def in_a_lane(text: str) -> T:
            run = free.get()
            try:
                return work(run, text)
            finally:
                free.put(run)

        with ThreadPoolExecutor(len(lanes)) as pool:
            return list(pool.map(in_a_lane, texts))

    def _run(self, tokens: Sequence[int]) -> Vectors:
        output: Vectors = self._session.run([self.output], self._feed(tokens))[0][0]
        return output

    def _run_on_helper(self, tokens: Sequence[int]) -> Vectors:
        feed, done = self._feed(tokens), SimpleQueue[tuple[list[Vectors], None, str]]()
        self._session.run_async([self.output], feed, lambda *outcome: done.put(outcome), None)
        outputs, _, error = done.get()
        if error:
            raise RuntimeError(error)
        output: Vectors = outputs[0][0]
        return output

    def _feed(self, tokens: Sequence[int]) -> dict[str, NDArray[np.int64]]:
        # One text a run: padding is slower, and a quantised model's output would depend on the rest of the batch.
        values = {"input_ids": tokens, "attention_mask": [1] * len(tokens), "token_type_ids": [0] * len(tokens)}
        return {name: np.array([values[name]], np.int64) for name in self._inputs}
