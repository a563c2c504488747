# Fifty robots carry soil samples and supplies around a 120 x 120 m field with three busy plots.
robots: field_robots.csv

places:
  orchard: [25, 90]
  nursery: [90, 95]
  greenhouse: [70, 35]

parking: [
  [15, 80], [25, 78], [35, 80], [13, 90], [25, 90], [37, 90], [15, 100], [25, 102], [35, 100],
  [80, 85], [90, 83], [100, 85], [78, 95], [90, 95], [102, 95], [80, 105], [90, 107], [100, 105],
  [60, 25], [70, 23], [80, 25], [58, 35], [70, 35], [82, 35], [60, 45], [70, 47], [80, 45],
  [20, 85], [30, 95], [85, 90], [95, 100], [65, 30], [75, 40], [55, 70],
]

demand:
  count: 600
  rate: 0.3
  area: [0, 0, 120, 120]
  pickups: [orchard, nursery, greenhouse]
  spread: 9
  duration: [5, 20]
  difficulty: [1, 10]
  skills: {probe: 0.25}
