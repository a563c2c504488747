import rclpy
from fairx_allocation.msg import Place, Task
from fairx_allocation.srv import SubmitTasks

rclpy.init()
client = (node := rclpy.create_node("orders")).create_client(SubmitTasks, "fleet/submit_tasks")
if not client.wait_for_service(timeout_sec=30):
    raise SystemExit("no allocator answers in this namespace")
task = Task(id="order_17", at=Place(name="store"), drop=[Place(name="ward")])
for _ in range(3):  # DDS may drop a first answer, and the same task again is harmless
    answer = client.call_async(SubmitTasks.Request(tasks=[task]))
    rclpy.spin_until_future_complete(node, answer, timeout_sec=5)
    if answer.done():
        break
print(answer.result() or "no answer")
