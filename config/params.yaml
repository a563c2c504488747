# Parameters of all nodes, at their defaults. Each node reads the ones that it knows, once, at its
# start; only `fairness.*` and `objective.*`, which come from the scenario, change live.
# The launch files set `scenario` and `name`. Seconds are simulated ones in a simulation,
# unless they say wall-clock.
/**:
  ros__parameters:
    # All nodes
    heartbeat: 1.0              # wall-clock seconds between repeated messages

    # Allocator and importance nodes
    policy: fairx               # a policy's name, a weights file, or module:Class
    lost_after: 10.0            # seconds of silence after which a robot is lost

    # Allocator node
    journal: ""                 # empty for $ROS_HOME/fairx/<namespace>/journal.db
    journal_tasks: 100000       # how many tasks the journal keeps
    lease: 5.0                  # seconds that a robot may drive without hearing more
    seed: 0                     # draws the tasks of a scenario that has `demand:`
    epsilon: 0.6                # warn when a robot's mean explainability is lower
    autostart: true             # false leaves configuring and activating to a lifecycle manager

    # Importance node
    importance_period: 2.0      # wall-clock seconds between rounds of masking
    importance_threshold: 0.1   # how much a neighbour must matter; 0 fills all of the policy's slots

    # Agent nodes
    swarm: false                # the robot is one of the swarm node's, not a real one
    pose_topic: amcl_pose       # the localiser's topic, under the robot's namespace
    dock_type: ""               # for a Nav2 docking server that knows several kinds of dock
    outside_goal_pause: 10.0    # seconds to hold back after someone else's goal
    goal_tolerance: 0.35        # metres; keep it above the navigation stack's own tolerance
    stall_timeout: 120.0        # seconds without progress before a goal fails
    neighbor_timeout: 5.0       # seconds until a silent neighbour is left out

    # Swarm node
    simulator: kinematic        # or gazebo
    time_scale: 1.0             # simulated seconds per real second
