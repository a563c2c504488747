"""The allocator's answers to its clients."""

import json
from collections.abc import Callable
from typing import Any

import fairx_allocation.srv as srv
from fairx_allocation.dispatch.records import FINAL
from fairx_allocation.dispatch.tasks import Conflict
from fairx_allocation.explain.answers import Question
from fairx_allocation.journal.allocator import Allocator
from fairx_allocation.journal.questions import answer
from fairx_allocation.model.checks import InputError
from fairx_allocation.model.task import Task
from fairx_allocation.report.feed import Feed
from fairx_allocation.ros import convert, views

ASKED = 0.05  # seconds of explaining before an answer
BATCH = 20  # tasks; for more at once, the answer goes out before the decision and the statuses


class Services:
    def __init__(
        self,
        allocator: Allocator,
        feed: Feed,
        now: Callable[[], float],
        step: Callable[..., None],
        narrate: Callable[..., None],
    ) -> None:
        self.allocator, self.book, self.feed = allocator, allocator.book, feed
        self.now, self.step, self.narrate = now, step, narrate
        self.all = (
            (srv.SubmitTasks, "submit_tasks", self._submit),
            (srv.GetTask, "get_task", self._get_task),
            (srv.Explain, "explain", self._explain),
            (srv.GetStatus, "get_status", self._get_status),
            (srv.GetHistory, "get_history", self._get_history),
            (srv.CommandTask, "command_task", self._command),
            (srv.PauseRobots, "pause_robots", self._pause),
        )

    def _submit(self, request: Any, response: Any) -> Any:
        tasks: dict[int, Task] = {}
        results: dict[int, bool | InputError] = {}
        for index, message in enumerate(request.tasks):
            try:
                tasks[index] = convert.task_from_msg(message, self.book.site.places)
            except InputError as error:
                results[index] = error
        answers = self.allocator.submit(list(tasks.values()), self.now(), request.dry_run)
        results |= zip(tasks, answers, strict=True)
        self.step(answer_first=len(tasks) > BATCH)
        for index, message in enumerate(request.tasks):
            verdict, reason = self._verdict(message.id, results[index])
            response.results.append(verdict)
            response.reasons.append(reason)
        return response

    def _verdict(self, task_id: str, new: bool | InputError) -> tuple[str, str]:
        verdicts = srv.SubmitTasks.Response
        if isinstance(new, InputError):
            return verdicts.CONFLICTING if isinstance(new, Conflict) else verdicts.REFUSED, str(new)
        if self.allocator.fault:
            return verdicts.UNCONFIRMED, self.allocator.fault
        if new:
            return verdicts.NEW, ""
        if (known := self.book.tasks.all.get(task_id)) and known.status in FINAL:
            return verdicts.DUPLICATE, f"it is {known.status.value} already"
        return verdicts.DUPLICATE, ""

    def _get_task(self, request: Any, response: Any) -> Any:
        self.narrate(ASKED)
        if record := self.allocator.journal.record(request.id):
            response.found, response.status = True, views.task_status(record)
            if stored := self.allocator.journal.explanation(record):
                response.explanation = [convert.explanation_to_msg(stored.explanation)]
        return response

    def _explain(self, request: Any, response: Any) -> Any:
        self.narrate(ASKED)
        question = Question(request.name, request.instead_of, *request.at)
        try:
            record, why = answer(
                self.allocator.journal, question, self.now(), lambda: self.book.site
            )
        except InputError as error:
            response.refusal = str(error)
            return response
        response.status = [views.task_status(record)] if record else []
        response.explanation = [convert.explanation_to_msg(why)] if why else []
        return response

    def _get_status(self, request: Any, response: Any) -> Any:
        views.fill_status(response, self.allocator, self.now(), request.brief)
        return response

    def _get_history(self, request: Any, response: Any) -> Any:
        self.narrate()
        bookmark = request.journal, request.task, request.event, request.time
        response.json = json.dumps(self.feed.after(*bookmark, self.now()))
        return response

    def _command(self, request: Any, response: Any) -> Any:
        self.step()
        try:
            record = self.allocator.command(request.id, request.command, self.now())
        except InputError as error:
            response.reason = str(error)
            return response
        self.step()
        fault = self.allocator.fault
        response.accepted, response.status = not fault, views.task_status(record)
        response.reason = fault and f"{fault}; the command may still take effect if that ends"
        return response

    def _pause(self, request: Any, response: Any) -> Any:
        self.step()
        try:
            self.allocator.pause(request.robot, request.paused)
        except InputError as error:
            response.reason = str(error)
            return response
        response.accepted, response.reason = not self.allocator.fault, self.allocator.fault
        self.step()
        known = {*self.book.members, *self.allocator.expected}
        response.robots = sorted(filter(self.book.pauses.holds, known))
        return response
