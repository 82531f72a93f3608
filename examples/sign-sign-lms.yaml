name: Sign-sign LMS filter
description: >
  The tap moves by exactly the rate, with no multiplication. So it travels at a steady speed, and
  twice the distance takes twice as long, where LMS would add only a constant.
weights:
  v: 1 # distance from the true tap
data:
  s: normal(0, 1)
  noise: normal(0, 0.02)
update:
  v: sign(noise - v * s) * sign(s)
rule: sign
rate: 0.01
target: abs(v) < 0.025
