name: Langevin dynamics
description: >
  Added noise makes gradient descent sample exp(-cost / T), both wells in their right shares. The
  gradient's own noise raises the temperature by rate sigma^2 / (2 batch), here from 0.25 to 0.35.
# weightspace equilibrium langevin --expect 'w > 0'
# weightspace equilibrium langevin --expect 'w > 0' --set batch=64
constants: { T: 0.25, sigma: 4 }
weights:
  w: { start: -1, range: [-2.5, 2.5] }
data:
  x: normal(0.2, sigma) # its mean tilts the wells
noise:
  kick: normal(0, 1) # drawn once a step, so that the batch does not average it away
loss: (w^2 - 1)^2 / 4 + x * w
update:
  w: -grad(w) + kick * sqrt(2 * T / rate)
batch: 4
rate: 0.05
