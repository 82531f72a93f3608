name: Echo canceller on a recording
description: >
  A synthetic telephone call plays through normalised LMS. The filter finds the echo path, loses it
  when the near end talks too, from sample 1,000 to 1,200, and has to find it again.
# weightspace evolve echo-recording --at 0:2000:21 --expect misalignment --decibels
constants:
  taps: 16
  path: 0.5 * (-0.7)^arange(taps) # the echo path that the call was made with; the rule does not use it
weights:
  w: { size: taps, start: 0 }
table:
  file: call.csv # for a stereo .wav file of your own, the columns are { far: 0, microphone: 1 }
  columns: { far: far, microphone: microphone }
  order: cycle
let:
  u: delay(far, taps)
  e: microphone - dot(w, u)
  misalignment: dot(w - path, w - path) / dot(path, path)
update:
  w: e * u / (0.001 + dot(u, u))
rate: 0.5
