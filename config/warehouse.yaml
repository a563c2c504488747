# The demo. Ten unlike robots carry goods from a receiving bay and a packing line to the racks.
map: maps/warehouse.yaml

robots:
  - {name: ada, x: 9.2, y: 1.5, speed: 1.2, capability: 5, skills: [lift], battery: 120}
  - {name: bo, x: 13, y: 1.5, speed: 1.1, capability: 4, skills: [lift], battery: 120}
  - {name: cy, x: 17, y: 1.5, speed: 1.0, capability: 3, battery: 120}
  - {name: di, x: 22, y: 1.5, speed: 0.9, capability: 3, skills: [lift], battery: 120}
  - {name: eli, x: 27, y: 1.5, speed: 1.2, capability: 2, battery: 120, charge: 0.3}
  - {name: fay, x: 9.2, y: 20.5, speed: 0.8, capability: 4, battery: 120}
  - {name: gus, x: 13, y: 20.5, speed: 1.0, capability: 1, battery: 120}
  - {name: hal, x: 17, y: 20.5, speed: 0.7, capability: 2, skills: [lift], battery: 120}
  - {name: ivy, x: 22, y: 20.5, speed: 1.1, capability: 5, battery: 120}
  - {name: jo, x: 27, y: 20.5, speed: 0.9, capability: 1, skills: [lift], battery: 120}

places:
  dock_1: [1.5, 7.5, 3.14]
  dock_2: [1.5, 11, 3.14]
  dock_3: [1.5, 14.5, 3.14]
  packing: [34.5, 9, 0]
  returns: [34.5, 13, 0]
  rack_a: [13, 6, -1.57]
  rack_b: [16, 7.3, 1.57]
  rack_c: [14.5, 11.7, 1.57]
  rack_d: [16, 14.7, -1.57]
  rack_e: [13, 16, 1.57]
  rack_f: [23, 6, -1.57]
  rack_g: [26, 7.3, 1.57]
  rack_h: [24.5, 10.3, -1.57]
  rack_i: [26, 14.7, -1.57]
  rack_j: [23, 16, 1.57]

parking: [
  [1.2, 5], [1.2, 17], [4.5, 9.3], [4.5, 11], [4.5, 12.7], [6.5, 10], [6.5, 12],
  [32.5, 11], [34.8, 6.5], [34.8, 15.5], [31, 11], [19.5, 1.5], [19.5, 20.5],
]
chargers: [[31, 1], [33, 1], [32, 21]]

demand:
  count: 100
  rate: 0.1
  pickups: [dock_1, dock_2, dock_3, packing, returns]
  drops: [rack_a, rack_b, rack_c, rack_d, rack_e, rack_f, rack_g, rack_h, rack_i, rack_j]
  duration: [2, 6]
  drop_duration: [2, 6]
  difficulty: [1, 8]
  skills: {lift: 0.2}
