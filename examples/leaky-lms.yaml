name: Leaky LMS filter
description: >
  A leak pulls each tap to r / (r + leak) of its true value: a small bias for a strong input, and
  nearly all of it for a weak one, whose tap would otherwise wander.
constants:
  leak: 0.1
  r: [1, 0.01] # input variances
  truth: [1, 1]
weights:
  w: { size: 2, start: 0 }
data:
  s: normal([0, 0], sqrt(r))
  noise: normal(0, 0.3)
loss: (dot(truth - w, s) + noise)^2 / 2 + leak * dot(w, w) / 2
rate: 0.05
