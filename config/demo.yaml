# Eight unlike robots carry goods from three stations to anywhere in a 50 x 36 m hall.
robots:
  - {name: ada, x: 5, y: 5, speed: 1.5, capability: 5, skills: [lift]}
  - {name: bo, x: 18, y: 5, speed: 1.3, capability: 4, skills: [lift]}
  - {name: cy, x: 32, y: 5, speed: 1.2, capability: 3}
  - {name: di, x: 45, y: 5, speed: 1.0, capability: 3, skills: [lift]}
  - {name: eli, x: 5, y: 31, speed: 1.4, capability: 2}
  - {name: fay, x: 18, y: 31, speed: 0.9, capability: 4}
  - {name: gus, x: 32, y: 31, speed: 1.1, capability: 1}
  - {name: hal, x: 45, y: 31, speed: 0.8, capability: 2, skills: [lift]}

places:
  receiving: [6, 18]
  assembly: [28, 30]
  packing: [44, 10]

parking: [
  [4, 14], [4, 22], [9, 15], [9, 21],
  [24, 28], [24, 33], [32, 28], [32, 33],
  [41, 7], [41, 13], [47, 7], [47, 13],
  [18, 18], [32, 18],
]

demand:
  count: 95
  rate: 0.1
  area: [0, 0, 50, 36]
  pickups: [receiving, receiving, assembly, packing]
  spread: 2
  duration: [4, 12]
  difficulty: [1, 8]
  skills: {lift: 0.2}
