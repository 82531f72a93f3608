name: Polyak averaging
description: >
  At a constant rate the weights never stop jittering, but their running average converges. Its
  variance falls as 1 / n, nearly as fast as that of least squares on all the data so far.
# weightspace evolve polyak --at 1:10000:9:log --expect 'dot(v, v)' --expect 'dot(average, average)' --decibels
constants: { taps: 2 }
weights:
  v: { size: taps, start: 1 } # distance from the true weights
  average: { size: taps, start: 1 }
data:
  s: normal(zeros(taps), 1)
  noise: normal(0, 1)
update:
  v: (noise - dot(v, s)) * s
  average: (v - average) / ((n + 1) * rate)
rate: 0.05
