string customer
fairx_allocation/Task task
