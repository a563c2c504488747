# What a robot tells its neighbours: where and when it will next be free.

string robot
float32 x       # metres, in the map frame
float32 y
float32 free_in # seconds
float32 speed   # metres per second
