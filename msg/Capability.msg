# What a robot can do. Latched on <robot>/capability.

string robot
float64 speed      # metres per second
float64 capability # level, compared with a task's difficulty
string[] skills
float64 payload    # kilograms
float64 radius     # metres
string group       # work is shared fairly within each group
float64 on_duty    # seconds since the allocator's journal began
float64 off_duty   # it starts no task after this; infinite without shifts
Place[<=1] home    # where it goes under `return_home`
