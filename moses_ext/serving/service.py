"""What both protocols ask of the server. Requests wait in one bounded queue, and are translated in blocks."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from hmac import compare_digest
from itertools import islice
from typing import NamedTuple, TypeVar

from moses_ext.errors import InputError
from moses_ext.serving.limits import (
    MAX_CHARACTERS,
    MAX_TEXTS,
    MAX_WAITING_CHARACTERS,
    MAX_WAITING_REQUESTS,
    Refusal,
)
from moses_ext.serving.live_model import TEXT_NAME, LiveModel
from moses_ext.serving.workers import Workers
from moses_ext.translation.remote import is_held_up_by_gil
from moses_ext.translation.result import Result
from moses_ext.translation.translator import translate_block
from moses_ext.util.parallel import blocks

R = TypeVar("R")

_BLOCK = 16
_GATHERING_SECONDS = 0.004


class _Job(NamedTuple):
    texts: Sequence[str]
    done: asyncio.Future[list[str]]


class Service:
    """Its methods run on the event loop, and the work on `threads` others, each of which may have a process."""

    def __init__(self, live: LiveModel, threads: int, key: str | None) -> None:
        self.live, self._key = live, key
        self._pool, self._idle_threads = ThreadPoolExecutor(threads), threads
        self._threads = threads
        self._workers = Workers(live.served, threads) if threads > 1 and is_held_up_by_gil(live.model) else None
        self._timer: asyncio.TimerHandle | None = None
        self._jobs: deque[_Job] = deque()
        self.waiting_requests = self._waiting_characters = 0

    async def translate(self, texts: Sequence[str]) -> list[str]:
        """A text may have several lines."""
        with self._admitted(texts):
            jobs = [_Job(block, asyncio.get_running_loop().create_future()) for block in blocks(texts, _BLOCK)]
            self._jobs += jobs
            self._start_soon()
            translated = [await jobs[0].done] if len(jobs) == 1 else await asyncio.gather(*(job.done for job in jobs))
        return [text for block in translated for text in block]

    async def translate_in_full(self, line: str, entries: int) -> Result:
        """With its word links, and with runners-up to make `entries` in all."""
        with self._admitted([line]):
            return await self._on_a_thread(partial(self._result, line, entries))

    async def correct(self, source: str, target: str, key: object, links: str | None = None) -> None:
        if not self._key:
            raise Refusal(403, "This server takes no corrections, since it was started without --api-key.")
        if not isinstance(key, str) or not compare_digest(key.encode(errors="replace"), self._key.encode()):
            raise Refusal(403, "Changing the model needs the server's key, and this request does not have it.")
        if not (source.strip() and target.strip()):
            raise Refusal(400, "A correction needs text in both languages.")
        with self._admitted([source, target]):
            await asyncio.to_thread(self.live.correct, source, target, links)

    @property
    def takes_corrections(self) -> bool:
        return bool(self._key)

    @contextmanager
    def _admitted(self, texts: Sequence[str]) -> Iterator[None]:
        size = sum(map(len, texts))
        if len(texts) > MAX_TEXTS or size > MAX_CHARACTERS:
            raise Refusal(413, f"A request can have {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters. Split it.")
        try:
            "".join(texts).encode()
        except UnicodeEncodeError:
            raise Refusal(400, "The text holds half of a surrogate pair, which is no character.") from None
        if self.waiting_requests >= MAX_WAITING_REQUESTS or self._waiting_characters + size > MAX_WAITING_CHARACTERS:
            raise Refusal(429, "The server's queue is full. Try again in a moment.")
        self.waiting_requests += 1
        self._waiting_characters += size
        try:
            yield
        finally:
            self.waiting_requests -= 1
            self._waiting_characters -= size

    def _on_a_thread(self, work: Callable[[], R]) -> asyncio.Future[R]:
        return asyncio.get_running_loop().run_in_executor(self._pool, work)

    def _start_soon(self) -> None:
        """A block costs less than its texts one by one. Under load, clients who were just answered are waited for."""
        is_under_load = self._idle_threads < self._threads
        if not is_under_load or sum(len(job.texts) for job in islice(self._jobs, _BLOCK)) >= _BLOCK // 2:
            self._start_blocks()
        elif not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._start_blocks)

    def _start_blocks(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._idle_threads and self._jobs:
            jobs = [self._jobs.popleft()]
            while self._jobs and sum(len(job.texts) for job in (*jobs, self._jobs[0])) <= _BLOCK:
                jobs.append(self._jobs.popleft())
            self._idle_threads -= 1
            work = partial(self._translations, [job.texts for job in jobs])
            self._on_a_thread(work).add_done_callback(partial(self._finish, jobs))

    def _finish(self, jobs: Sequence[_Job], work: asyncio.Future[list[list[str] | InputError]]) -> None:
        self._idle_threads += 1
        self._start_soon()
        failure = work.exception()
        for job, outcome in zip(jobs, [failure] * len(jobs) if failure else work.result(), strict=True):
            if job.done.done():
                continue
            if isinstance(outcome, BaseException):
                job.done.set_exception(outcome)
            else:
                job.done.set_result(outcome)

    def _translations(self, groups: Sequence[Sequence[str]]) -> list[list[str] | InputError]:
        """One request's bad text does not fail the others of its block."""
        try:
            texts = iter(self._translated([text for own in groups for text in own]))
        except InputError as error:
            return [error] if len(groups) == 1 else [self._translations([own])[0] for own in groups]
        return [[next(texts) for _ in own] for own in groups]

    def _translated(self, texts: Sequence[str]) -> list[str]:
        if not self._workers:
            return self.live.translate(texts)
        self.live.current()  # this process follows the folder too, for its warnings and to let go of replaced parts
        return self._workers.translate(texts)

    def _result(self, line: str, entries: int) -> Result:
        engine, choice = self.live.current()
        choice = replace(choice.listing_at_least(entries), text_only=False, keeps_runners_up=entries > 1)
        (result,) = translate_block(engine, [(1, line)], choice, TEXT_NAME)
        return replace(result, runners_up=result.runners_up[: max(entries - 1, 0)])

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        if self._workers:
            self._workers.close()
        self.live.close()
