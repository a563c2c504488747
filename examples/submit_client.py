import rclpy
from fairx_allocation.msg import Place, Task
from fairx_allocation.srv import SubmitTasks

rclpy.init()
node = rclpy.create_node("orders")
client = node.create_client(SubmitTasks, "fleet/submit_tasks")
task = Task(id="order_17", at=Place(name="store"), drop=[Place(name="ward")])
assert client.wait_for_service(10), "no allocator answers"
rclpy.spin_until_future_complete(
    node, answer := client.call_async(SubmitTasks.Request(tasks=[task])), timeout_sec=10
)
print(answer.result())  # send it again unless it is "new" or "duplicate": that is harmless
