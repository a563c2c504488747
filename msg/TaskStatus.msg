# Where a task stands. Times are seconds since the allocator's journal began.

string WAITING=waiting
string ASSIGNED=assigned     # a robot is on its way, and may yet be replaced
string WORKING=working       # the work has been granted
string CANCELLING=cancelling # until the robot confirms
string STRANDED=stranded     # the work may have begun; until the robot returns or an operator decides
string DONE=done
string FAILED=failed
string CANCELLED=cancelled

Task task
string status
string reason  # why it waits, is stranded or failed
string robot
uint32 attempt # counts the times that it has been assigned
float64 release # when the allocator learned of it
float64 ready  # from when it may start
float64 start  # when its work began; NaN before that
float64 end    # when it reached a final status; NaN before that
