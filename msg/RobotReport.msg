# A robot's whole state, sent on every change and as a heartbeat.

uint8 IDLE=0
uint8 DRIVING=1  # to a task or on an errand; revocable
uint8 ARRIVED=2  # at the first stop, waiting for the grant
uint8 WORKING=3
uint8 CARRYING=4
uint8 DROPPING=5

uint8 NO_OUTCOME=0
uint8 DONE=1
uint8 FAILED=2
uint8 CANCELLED=3

string robot
string incarnation # new each time that the agent starts
uint64 sequence    # rises with each report of one incarnation
string journal     # the allocator's journal that the agent follows; empty until it has heard one

Place pose
Place[<=1] goal  # where it is driving
float64 odometer # metres since the agent started
float64[<=1] charge # from 0 to 1; empty without a battery or a reading
uint8 phase
string task      # the task and attempt in hand; empty if none
uint32 attempt
bool unconfirmed # it waits at a stop for a person
bool docked
bool charging
string hindrance    # why it can take no work; empty if it can
string errand_fault # why its errand has failed

uint8 outcome # how its last attempt ended; repeated until there is a newer one
string outcome_task
uint32 outcome_attempt
string outcome_detail

RobotFeatures features
RobotFeatures[<=8] neighbors # what it has heard from those it subscribes to, nearest first
string[<=32] silent          # those that it subscribes to and does not hear
