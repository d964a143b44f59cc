"""Which thread answers a request, and with which others."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from wherefrom.models.requests import Request
from wherefrom.web.api.answering import Answerer
from wherefrom.web.api.records import Record, answer_json

SMALL_BODY_BYTES = 32_000
_MOST_AT_ONCE = 256


@dataclass(frozen=True)
class _Job:
    records: Sequence[Record]
    request: Request
    answer: Future[bytes] = field(default_factory=Future)


class Lanes:
    """A thread for large requests and one for small ones, so that neither the server nor a small one waits.

    Placing 30 items costs little more than placing one. So requests of one item that arrive while the
    thread is busy are answered together. None is held back to wait for company.
    """

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._large, self._small = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._waiting: deque[_Job] = deque()
        self._feeding: asyncio.Task[None] | None = None

    async def answer(self, records: Sequence[Record], request: Request, *, body_bytes: int) -> bytes:
        if body_bytes > SMALL_BODY_BYTES or len(records) > _MOST_AT_ONCE:
            return await asyncio.wrap_future(self._large.submit(self._answer, records, request))
        job = _Job(records, request)
        self._waiting.append(job)
        if self._feeding is None or self._feeding.done():
            self._feeding = asyncio.create_task(self._feed_small_lane())
        return await asyncio.wrap_future(job.answer)

    def close(self) -> None:
        for lane in (self._large, self._small):
            lane.shutdown(wait=False, cancel_futures=True)

    def _answer(self, records: Sequence[Record], request: Request) -> bytes:
        return answer_json(records, self._answerer.answer(records, request))

    async def _feed_small_lane(self) -> None:
        while self._waiting:
            jobs = [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_AT_ONCE))]
            await asyncio.wrap_future(self._small.submit(self._answer_all, jobs))

    def _answer_all(self, waiting: Sequence[_Job]) -> None:
        sharing: defaultdict[Request, list[_Job]] = defaultdict(list)
        alone: list[_Job] = []
        for job in waiting:
            if job.answer.set_running_or_notify_cancel():
                (sharing[job.request] if self._answerer.can_share(job.records) else alone).append(job)
        for request, jobs in sharing.items():
            try:
                estimates = self._answerer.answer_each([job.records[0] for job in jobs], request)
            except Exception:
                alone += jobs  # so that an error reaches only the request that caused it
                continue
            for job, estimate in zip(jobs, estimates, strict=True):
                job.answer.set_result(answer_json(job.records, [estimate]))
        for job in alone:
            try:
                job.answer.set_result(self._answer(job.records, job.request))
            except Exception as error:
                job.answer.set_exception(error)
