name: A sharp minimum against a flat one
description: >
  Each exemplar shifts the loss sideways, so the gradient is noisiest where the loss curves most.
  The sharp minimum at -1 is the deeper, yet the learners leave it for the flat one at 1, and stay.
constants: { sharpness: 16 }
weights:
  w: { start: -1, range: [-2, 3] }
data:
  x: normal(0, 0.2)
let:
  u: w - x
loss: -log(2 * exp(-sharpness * (u + 1)^2 / 2) + exp(-(u - 1)^2 / 2))
rate: 0.08
target: abs(w - 1) < 0.2
