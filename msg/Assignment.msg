# All that a robot should be doing, sent on every change and repeated to renew the lease.

string robot
string incarnation # the run of the agent that this is meant for
string journal     # an agent follows the first journal that it hears of
uint32 epoch       # counts the allocator's starts; with `sequence` it orders assignments
uint64 sequence
float64 lease      # seconds that the robot may drive to a task or errand without hearing more

Task[<=1] task
uint32 attempt
bool granted     # the work may start; it is never run twice
bool cancel      # stop granted work and confirm
bool paused      # stand still, and go on when it ends
uint8 confirmed  # the last phase, as in RobotReport, whose work a person has confirmed
float64 ready_in # seconds until the task's earliest start

string errand   # without a task: "parking", "charger", "home", or empty to stand still
Place[<=1] goal # of the errand
string dock     # the id of the charger's dock, if it has one

# Metres still to go, so that an agent needs no map to tell when it will be free.
float64 approach # to the first stop or the errand's goal
float64 carry    # from there to the drop
