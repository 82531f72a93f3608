name: Oja's rule
description: >
  A Hebbian neuron finds the principal component, at length 1, and nothing normalises it. It starts
  on the other component, a saddle, which it leaves only by noise, to either side.
weights:
  w: { start: [0, 1], range: [-1.4, 1.4] }
data:
  x: uniform([-2, -1], [2, 1])
let:
  y: dot(w, x)
update:
  w: y * (x - y * w)
rate: 0.05
target:
  plus: norm(w - [1, 0]) < 0.2
  minus: norm(w + [1, 0]) < 0.2
