"""What every node needs: quality of service, parameters, clocks and safe callbacks."""

import math
import time
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from fairx_allocation.model.checks import FieldError, InputError, Settings, located

S = TypeVar("S", bound=Settings)

NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
STREAM = QoSProfile(depth=2000)


def read_parameters(node: Node, kind: type[S]) -> S:
    with located("parameters"):
        return kind(
            **{
                one.name: typed(one, declare(node, one.name, one, one.default))
                for one in fields(kind)
            }
        )


def declare(node: Node, name: str, field: Field[Any], default: Any, read_only: bool = True) -> Any:
    rules = field.metadata
    limits = f"{rules['low']:g} to {rules['high']:g}"
    descriptor = ParameterDescriptor(
        description=rules["about"],
        additional_constraints=limits if field.type in (int, float) else "",
        read_only=read_only,
        dynamic_typing=True,  # so that 5 will do for 5.0
    )
    return node.declare_parameter(name, default, descriptor).value


def typed(field: Field[Any], value: Any) -> Any:
    if field.type is float and type(value) is int:
        return float(value)
    if type(value) is not field.type:
        raise FieldError(
            field.name, f"must be of type {type(field.default).__name__}, got {value!r}"
        )
    return value


def is_simulated(node: Node) -> bool:
    return bool(node.get_parameter("use_sim_time").value)


def every(node: Node, seconds: float, callback: Callable[[], None]) -> Any:
    """Call back by the wall clock, so that heartbeats go on while simulated time stands still."""
    steady = Clock(clock_type=ClockType.STEADY_TIME)
    # Kilted would hand a TimerInfo to a callback that can take an argument.
    return node.create_timer(seconds, lambda: callback(), clock=steady)


def subscribe(
    node: Node, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile
) -> Any:
    """Subscribe such that a malformed message is refused with a warning."""

    said: tuple[str, float] | None = None

    def guarded(message: Any) -> None:
        nonlocal said
        try:
            callback(message)
        except InputError as error:
            if said != (latest := (str(error), time.monotonic() // 30)):  # most messages repeat
                said = latest
                node.get_logger().warning(f"refused a message on {topic}: {error}")

    return node.create_subscription(kind, topic, guarded, qos)


class Stopwatch:
    """Seconds that never go back: steady time, or simulated time where that is in use."""

    def __init__(self, node: Node, start: float = 0.0) -> None:
        self.simulated = is_simulated(node)
        self.clock = node.get_clock() if self.simulated else Clock(clock_type=ClockType.STEADY_TIME)
        self._elapsed = start
        self._last: float | None = None
        self.now()  # it runs from here, not from its first reading

    def now(self) -> float:
        reading = self.clock.now().nanoseconds / 1e9
        if self._last is not None:
            self._elapsed += max(0.0, reading - self._last)
        elif self.simulated:
            self._elapsed = max(self._elapsed, reading)
        self._last = reading or self._last  # zero means that no /clock has been heard yet
        return self._elapsed


class Alarms:
    """Calls back at a stopwatch's times, on one timer. Each callback must set its time again."""

    def __init__(self, node: Node, stopwatch: Stopwatch) -> None:
        self._node, self._stopwatch, self._closed = node, stopwatch, False
        self._times: dict[Callable[[], None], float] = {}
        self._timer = node.create_timer(1.0, self._ring, clock=stopwatch.clock)
        self._timer.cancel()

    def set(self, callback: Callable[[], None], when: float) -> None:
        if self._times.get(callback) != when:
            self._times[callback] = when
            self._wind()

    def _ring(self) -> None:
        now = self._stopwatch.now()
        for callback in [one for one, when in self._times.items() if when <= now]:
            del self._times[callback]
            callback()
        self._wind()

    def _wind(self) -> None:
        if self._closed:
            return
        if (when := min(self._times.values(), default=math.inf)) == math.inf:
            self._timer.cancel()
        else:
            seconds = min(max(when - self._stopwatch.now(), 1e-3), 3600.0)
            self._timer.timer_period_ns = math.ceil(seconds * 1e9)
            self._timer.reset()

    def close(self) -> None:
        self._times, self._closed = {}, True  # the executor may still ring it once more
        self._node.destroy_timer(self._timer)
