"""The user's own `PerformWork` server, if the robot has one."""

import fairx_allocation.action as action
from fairx_allocation.dispatch.execution import Execution, Work
from fairx_allocation.dispatch.messages import NO_WORK_SERVER, Phase
from fairx_allocation.model.robot import Robot
from fairx_allocation.ros import convert
from fairx_allocation.ros.actions import SUCCEEDED
from fairx_allocation.ros.hookup import Done, Hookup


class Worker:
    def __init__(self, hookup: Hookup, robot: Robot) -> None:
        self.link = hookup.link_to(action.PerformWork, f"{robot.name}/perform_work")
        self.expected = robot.work == "server"  # or from when one has been seen
        self._sent: object = None

    def watch(self, now: float) -> str:
        """Cancel what is left over, and return why it cannot be used now."""
        self.link.tidy(now)
        self.expected |= (ready := self.link.ready)
        if self.expected and not ready:
            self.link.forget()
            return NO_WORK_SERVER
        return "waits for its work server to stop" if self.link.unwinding else ""

    def check(self, execution: Execution, now: float) -> Done | None:
        """Return how the work at this stop ended, once, when it does."""
        task, stop = execution.order.task, (execution.order.ticket, execution.phase)
        if self.link.goal_id and stop != self._sent:
            self.link.drop()
        if not task or execution.work is not Work.SERVER:
            return None
        if stop != self._sent and self.link.ready:
            self._sent, goal = stop, self.link.kind.Goal
            which = goal.FIRST if execution.phase == Phase.WORKING else goal.DROP
            self.link.send(
                goal(task=convert.task_to_msg(task), attempt=execution.order.attempt, stop=which),
                now,
            )
        if self.link.goal_id and not self.link.ready:
            self.link.drop()
            return Done(f"{self.link.name} has gone during the work")
        if ending := self.link.poll(now):
            return Done("" if ending.how == SUCCEEDED else ending.describe(self.link.name))
        return None
