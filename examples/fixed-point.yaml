name: LMS in fixed point
description: >
  A step of less than half the last bit is rounded to nothing, so the tap stalls about bit / (2 rate)
  short of the truth, and a lower rate makes it worse. With dither = 1, rounding is unbiased.
# weightspace evolve fixed-point --at 0:200:11
# weightspace evolve fixed-point --at 0:200:11 --set dither=1
constants:
  bit: 2^-7 # the value of the last bit
  dither: 0
weights:
  v: 0.5 # distance from the true tap
data:
  s: choice([-1, 1])
  noise: uniform(-0.01, 0.01)
  shake: uniform(-0.5, 0.5)
let:
  step: rate * (noise - v * s) * s
update:
  v: bit * round(step / bit + dither * shake) / rate
rate: 0.03125
