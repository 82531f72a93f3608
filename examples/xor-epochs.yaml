name: XOR in shuffled epochs
description: >
  The rule of xor-line, with each of the four patterns once in an epoch. Their pushes then nearly
  cancel, and the weight never leaves the local optimum that it otherwise leaves in 306 steps.
# weightspace passage xor-epochs
# weightspace passage xor-epochs --order random
constants:
  delta: 0.01
  # The nine weights: first hidden unit, second hidden unit, output unit, each with its bias last.
  origin: [-4.22008, -11.10036, 14.04071, -10.23317, -16.53258, 7.55339, 12.55306, -9.82672, -7.3266]
  direction: [5.18621, 11.06691, -14.38274, 13.90098, 18.70687, -14.68532, -12.41133, -5.21962, 6.81519]
weights:
  v: { start: 1.2, range: [-0.5, 2] }
table:
  columns: [x1, x2, t]
  rows: [[0, 0, delta], [0, 1, 1 - delta], [1, 0, 1 - delta], [1, 1, delta]]
  order: shuffle
let:
  w: origin + v * direction
  h1: sigmoid(w[0] * x1 + w[1] * x2 + w[2])
  h2: sigmoid(w[3] * x1 + w[4] * x2 + w[5])
  z: w[6] * h1 + w[7] * h2 + w[8]
# Cross-entropy, less its floor
loss: softplus(z) - t * z + t * log(t) + (1 - t) * log(1 - t)
rate: 0.025
target: abs(v) < 0.1
