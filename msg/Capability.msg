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
float64 battery     # watt-hours; 0 if it never runs down
float64 idle_power  # watts
float64 drive_power # watts on top of that while it drives
float64 reserve     # the part of the battery that no task may use
Place[<=1] home    # where it goes under `return_home`
