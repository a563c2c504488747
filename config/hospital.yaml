# One corridor of a hospital: medicines need a locked drawer, samples are urgent, linen is heavy.
# The door of the isolation room is too narrow for the two carts.
map: maps/hospital.yaml

robots:
  - {name: runner_1, place: hall_west, speed: 1.0, skills: [locked], payload: 5, group: runners}
  - {name: runner_2, place: hall_east, speed: 1.0, skills: [locked, cooled], payload: 5, group: runners}
  - {name: runner_3, x: 30, y: 5, speed: 1.0, skills: [cooled], payload: 5, group: runners}
  - {name: cart_1, x: 18, y: 3, speed: 0.6, radius: 0.45, payload: 80, group: carts}
  - {name: cart_2, x: 22, y: 3, speed: 0.6, radius: 0.45, payload: 80, group: carts}

places:
  pharmacy: [4, 3]
  laboratory: [12, 3]
  laundry: [20, 2]
  kitchen: [28, 2]
  isolation: [44, 3]
  ward_1: [4, 15]
  ward_2: [12, 15]
  ward_3: [20, 15]
  ward_4: [28, 15]
  ward_5: [36, 15]
  theatre: [44, 15]
  hall_west: [1.2, 9]
  hall_east: [46.8, 9]

parking: [hall_west, hall_east, [6.5, 5.5], [14.5, 5.5], [17.5, 5.5], [22.5, 5.5], [30.5, 5.5]]
tasks: hospital_tasks.csv
