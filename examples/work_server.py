"""Does a real robot's work at each stop: python3 examples/work_server.py [NAMESPACE/]ROBOT

The robots of `fairx up` never call it.
"""

import sys
import time

import rclpy
from fairx_allocation.action import PerformWork
from rclpy.action import ActionServer


def work(goal):
    order = goal.request
    print("loading" if order.stop == order.FIRST else "unloading", order.task.id, flush=True)
    time.sleep(1)  # run your conveyor, lift or camera here
    if order.task.weight > 20:
        goal.abort()
        return PerformWork.Result(message="too heavy for the lift")
    goal.succeed()
    return PerformWork.Result()


rclpy.init()
node = rclpy.create_node("work_server")
server = ActionServer(node, PerformWork, f"{sys.argv[1]}/perform_work", work)
rclpy.spin(node)
