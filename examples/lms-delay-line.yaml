name: LMS on a delay line
description: >
  Theory takes the input vectors to be independent, and with delayed = 0 this filter converges. On a
  true delay line of the same covariance, loud stretches of the signal last, and it blows up.
constants:
  taps: 64
  rho: 0.95 # correlation of neighbouring samples
  delayed: 1
  R: toeplitz(rho^arange(taps))
weights:
  v: { size: taps, start: 0.1 } # distance from the true taps
state:
  line: { size: taps, start: 0, next: shifted }
data:
  u: normal(0, 1)
  independent: mvnormal(zeros(taps), R)
  noise: normal(0, 0.1)
let:
  shifted: concat([rho * line[0] + sqrt(1 - rho^2) * u], line[0:taps - 1])
  s: if(delayed, shifted, independent)
update:
  v: (noise - dot(v, s)) * s
rate: 0.015
