name: Haykin's adaptive equaliser
description: >
  LMS undoes a channel that smears each symbol over three samples. Raising W from 2.9 to 3.5 spreads
  the input's eigenvalues from 6 to 47 times, and the filter learns more slowly and less well.
# weightspace evolve equaliser --at 0:1500:16 --decibels --walkers 10000
# weightspace evolve equaliser --at 0:1500:16 --decibels --walkers 10000 --set W=3.5
constants:
  W: 2.9 # the width of the channel's raised cosine
  side: (1 + cos(2 * pi / W)) / 2
  sigma2: 0.001 # noise variance
  channel: toeplitz(concat([1, side], zeros(11)))[1:12] # from 13 symbols to the 11 taps
weights:
  w: { size: 11, start: 0 }
data:
  symbol: choice([-1, 1])
  hiss: normal(0, sqrt(sigma2))
let:
  sent: delay(symbol, 8)
  u: delay(dot([side, 1, side], sent[1:4]) + hiss, 11)
  e: sent[7] - dot(w, u) # 7 is the delay to the middle of the channel and of the filter
# The mean of e^2 in closed form: what is left of the smear, and the noise that the filter lets through
loss: sum((dot(w, channel) - (arange(13) == 6))^2) + sigma2 * dot(w, w)
update:
  w: e * u
rate: 0.025
